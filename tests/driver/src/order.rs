//! Finds work on two streams that touches the same memory with nothing to order it.
//!
//! Each stream, each event and the host has a vector clock: how much of every stream's work is known
//! to be finished there. So a race is found whether or not a GPU would happen to lose it.

use std::collections::BTreeMap;
use std::ops::Range;

/// For each stream, how many of its operations are finished.
#[derive(Clone, Default)]
struct Clock(BTreeMap<usize, u64>);

impl Clock {
    fn learn(&mut self, other: &Self) {
        for (&stream, &count) in &other.0 {
            let known = self.0.entry(stream).or_default();
            *known = count.max(*known);
        }
    }

    fn is_after(&self, operation: &Operation) -> bool {
        self.0.get(&operation.stream) >= Some(&operation.number)
    }
}

/// Work that was queued on a stream.
#[derive(Clone)]
pub struct Operation {
    stream: usize,
    number: u64,
    name: String,
}

struct Access {
    operation: Operation,
    bytes: Range<u64>,
    is_write: bool,
}

#[derive(Default)]
pub struct Order {
    /// By the handle of a stream or an event.
    clocks: BTreeMap<usize, Clock>,
    host: Clock,
    accesses: Vec<Access>,
}

impl Order {
    /// A stream's clock, which is after all that the host has waited for.
    fn clock(&mut self, handle: usize) -> &mut Clock {
        let clock = self.clocks.entry(handle).or_default();
        clock.learn(&self.host);
        clock
    }

    pub fn queue(&mut self, stream: usize, name: &str) -> Operation {
        log(format_args!("stream {stream}: {name}"));
        let number = self.clock(stream).0.entry(stream).or_default();
        *number += 1;
        Operation {
            stream,
            number: *number,
            name: name.into(),
        }
    }

    pub fn access(&mut self, operation: &Operation, bytes: Range<u64>, is_write: bool) {
        let host = &self.host;
        self.accesses
            .retain(|access| !host.is_after(&access.operation));
        let clock = &self.clocks[&operation.stream];
        for earlier in &self.accesses {
            let overlaps = earlier.bytes.start.max(bytes.start) < earlier.bytes.end.min(bytes.end);
            if overlaps && (is_write || earlier.is_write) && !clock.is_after(&earlier.operation) {
                let Operation { stream, name, .. } = &earlier.operation;
                log(format_args!("RACE with `{name}` on stream {stream}"));
            }
        }
        let operation = operation.clone();
        self.accesses.push(Access {
            operation,
            bytes,
            is_write,
        });
    }

    pub fn record(&mut self, event: usize, stream: usize) {
        log(format_args!("stream {stream}: record event {event}"));
        let clock = self.clock(stream).clone();
        self.clocks.insert(event, clock);
    }

    pub fn wait(&mut self, stream: usize, event: usize) {
        log(format_args!("stream {stream}: wait for event {event}"));
        self.follow(stream, event);
    }

    /// What `stream` does next comes after what `other` has done so far.
    pub fn follow(&mut self, stream: usize, other: usize) {
        let clock = self.clock(other).clone();
        self.clock(stream).learn(&clock);
    }

    /// The host waits for a stream or an event.
    pub fn synchronize(&mut self, handle: usize) {
        log(format_args!("host: wait for {handle}"));
        let clock = self.clock(handle).clone();
        self.host.learn(&clock);
    }

    pub fn host_is_after(&self, operation: &Operation) -> bool {
        self.host.is_after(operation)
    }
}

pub fn log(line: std::fmt::Arguments<'_>) {
    eprintln!("driver: {line}");
}
