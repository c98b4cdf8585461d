//! Which GPU a stream or an event belongs to, and which stream a default one's handle means.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::thread::{self, ThreadId};

use crate::gpu::{Code, INVALID_CONTEXT, INVALID_HANDLE};
use crate::order::Order;

pub const GPU_COUNT: usize = 2;

/// The handles below this are the default streams. The last is the calling thread's own.
const FIRST_HANDLE: usize = 3;
const PER_THREAD: usize = 2;

thread_local! {
    static CURRENT: Cell<Option<usize>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
pub struct Stream {
    /// The same on all threads.
    pub id: usize,
    pub ordinal: usize,
}

#[derive(Default)]
pub struct Streams {
    /// The GPU of each stream, and of each event.
    streams: BTreeMap<usize, usize>,
    events: BTreeMap<usize, usize>,
    /// Each GPU's legacy stream, and the streams of its threads.
    defaults: HashMap<(usize, Option<ThreadId>), usize>,
}

impl Streams {
    /// The GPU whose context is current on this thread.
    pub fn current() -> Result<usize, Code> {
        CURRENT.get().ok_or(INVALID_CONTEXT)
    }

    pub fn make_current(ordinal: Option<usize>) {
        CURRENT.set(ordinal);
    }

    pub fn new_stream(&mut self) -> Result<usize, Code> {
        let handle = self.next_handle();
        self.streams.insert(handle, Self::current()?);
        Ok(handle)
    }

    pub fn new_event(&mut self) -> Result<usize, Code> {
        let handle = self.next_handle();
        self.events.insert(handle, Self::current()?);
        Ok(handle)
    }

    fn next_handle(&self) -> usize {
        FIRST_HANDLE + self.streams.len() + self.events.len()
    }

    pub fn of_this_context(&self) -> Result<Vec<usize>, Code> {
        let current = Self::current()?;
        let own = self
            .streams
            .iter()
            .filter(|&(_, &ordinal)| ordinal == current);
        Ok(own.map(|(&id, _)| id).collect())
    }

    /// An event can be recorded only in its own context.
    pub fn check_event(&self, event: usize, stream: Stream) -> Result<(), Code> {
        if self.events.get(&event) == Some(&stream.ordinal) {
            Ok(())
        } else {
            Err(INVALID_HANDLE)
        }
    }

    /// The stream for work that is about to be queued on `handle`. A legacy stream waits for those
    /// of its threads, and they for it.
    pub fn resolve(&mut self, handle: usize, order: &mut Order) -> Result<Stream, Code> {
        if handle >= FIRST_HANDLE {
            let ordinal = *self.streams.get(&handle).ok_or(INVALID_HANDLE)?;
            return Ok(Stream {
                id: handle,
                ordinal,
            });
        }
        let ordinal = Self::current()?;
        let thread = (handle == PER_THREAD).then(|| thread::current().id());
        if !self.defaults.contains_key(&(ordinal, thread)) {
            let id = self.new_stream()?;
            self.defaults.insert((ordinal, thread), id);
        }
        let id = self.defaults[&(ordinal, thread)];
        for (&(other_ordinal, other_thread), &other) in &self.defaults {
            if other_ordinal == ordinal && other_thread.is_none() != thread.is_none() {
                order.follow(id, other);
            }
        }
        Ok(Stream { id, ordinal })
    }
}
