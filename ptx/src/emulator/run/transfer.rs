//! mbarriers, and the bulk copies that they count.
//!
//! A copy spoils its destination at once, and fills it only when a thread waits at its barrier. So a
//! kernel that reads too early, or that overwrites what is still being read, goes wrong here.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use super::locate::Storage;
use super::rows::{Lanes, each};
use super::warp::{Group, Warp};
use super::{JUNK, Task};
use crate::emulator::code::{Paced, Place, Row, Signal};
use crate::emulator::{Buffer, Error, ErrorKind};

/// One more than the most arrivals, or bytes, that a phase can wait for.
const COUNT_LIMIT: u32 = 1 << 20;

/// The mbarriers of a block.
#[derive(Default)]
pub struct Barriers<'a> {
    /// By their address.
    open: RefCell<HashMap<u64, Barrier<'a>>>,
    /// Whether one has changed since the stalled lanes last looked.
    pub has_changed: Cell<bool>,
}

struct Barrier<'a> {
    arrivals: u32,
    /// What the current phase still waits for.
    missing_arrivals: u32,
    missing_bytes: i64,
    parity: u32,
    copies: Vec<Copy<'a>>,
}

/// A copy that is under way.
struct Copy<'a> {
    to: (&'a Buffer, usize),
    from: (&'a Buffer, usize),
    bytes: usize,
    line: u32,
}

impl Barrier<'_> {
    fn advance(&mut self) {
        if self.missing_arrivals == 0 && self.missing_bytes == 0 {
            self.missing_arrivals = self.arrivals;
            self.parity ^= 1;
        }
    }

    fn finish_copies(&mut self) {
        for copy in std::mem::take(&mut self.copies) {
            for at in (0..copy.bytes).step_by(4) {
                let word = copy.from.0.load(copy.from.1 + at, 4);
                copy.to.0.store(copy.to.1 + at, 4, word);
            }
            self.missing_bytes -= copy.bytes as i64;
            self.advance();
        }
    }
}

impl Barriers<'_> {
    /// Checks that no copy outlives its block, and gets ready for another.
    pub fn finish_block(&self) -> Result<(), Error> {
        let barriers = self.open.take();
        let copies = barriers.values().flat_map(|barrier| &barrier.copies);
        copies.map(|copy| copy.line).min().map_or(Ok(()), |line| {
            let message = "the block ends, though no thread has waited for this copy";
            Err(Error::new(ErrorKind::Race, message).at(line))
        })
    }
}

impl Warp<'_> {
    /// Runs `paced` in each active lane, with that lane's word of `number`. Those that must wait stall.
    pub fn pace(&mut self, paced: &Paced, number: Row, task: &Task) -> Result<(), Error> {
        let mut stalled = 0;
        for lane in each(self.rows.active) {
            let number = self.rows.get(number).0[lane];
            stalled |= u32::from(!self.pace_lane(paced, number, lane, task)?) << lane;
        }
        if stalled != 0 {
            self.stalled.push(Group {
                at: self.at,
                lanes: stalled,
            });
            self.activate(self.rows.active & !stalled);
        }
        match paced.signal {
            Signal::Await { is_over } => self.rows.write(is_over, &Lanes([u32::MAX; 32])),
            _ => task.barriers.has_changed.set(true),
        }
        Ok(())
    }

    /// Lets the lanes that stalled try again.
    pub fn wake(&mut self) {
        while let Some(group) = self.stalled.pop() {
            self.park(group.at, group.lanes);
        }
    }

    /// Gives whether the lane can go on.
    fn pace_lane(
        &self,
        paced: &Paced,
        number: u32,
        lane: usize,
        task: &Task,
    ) -> Result<bool, Error> {
        let fail = |kind, message: &str| Err(self.fail(kind, 1 << lane, message));
        let address = self.address(&paced.barrier.access, paced.barrier.base, lane);
        self.place(address, 8, lane, task, true)?;
        if number >= COUNT_LIMIT {
            return fail(ErrorKind::Invalid, "an mbarrier counts only up to 2^20 - 1");
        }
        let mut open = task.barriers.open.borrow_mut();
        let Some(barrier) = open.get_mut(&address.1) else {
            if !matches!(paced.signal, Signal::Open) || number == 0 {
                let message = "no `mbarrier.init` with a count above 0 has made this barrier";
                return fail(ErrorKind::Invalid, message);
            }
            let barrier = Barrier {
                arrivals: number,
                missing_arrivals: number,
                missing_bytes: 0,
                parity: 0,
                copies: Vec::new(),
            };
            open.insert(address.1, barrier);
            return Ok(true);
        };
        match &paced.signal {
            Signal::Open => {
                let message = "this barrier is in use until an `mbarrier.inval`";
                return fail(ErrorKind::Invalid, message);
            }
            Signal::Close if !barrier.copies.is_empty() => {
                let message = "this barrier counts a copy that no thread has waited for";
                return fail(ErrorKind::Race, message);
            }
            Signal::Close => _ = open.remove(&address.1),
            Signal::Arrive if barrier.missing_arrivals == 0 => {
                let message = "this phase has had all of its arrivals, and may not have ended";
                return fail(ErrorKind::Race, message);
            }
            Signal::Arrive => {
                barrier.missing_bytes += i64::from(number);
                barrier.missing_arrivals -= 1;
                barrier.advance();
            }
            Signal::Await { .. } => {
                barrier.finish_copies();
                return Ok(barrier.parity != number % 2);
            }
            Signal::Copy { .. } if number == 0 || !number.is_multiple_of(16) => {
                let message = "a bulk copy moves a multiple of 16 bytes";
                return fail(ErrorKind::Misaligned, message);
            }
            Signal::Copy { to, from } => {
                let copy = Copy {
                    to: self.span(to, number, lane, task, true)?,
                    from: self.span(from, number, lane, task, false)?,
                    bytes: number as usize,
                    line: self.code.lines[self.at as usize],
                };
                for at in (0..copy.bytes).step_by(4) {
                    copy.to.0.store(copy.to.1 + at, 4, JUNK);
                }
                barrier.copies.push(copy);
            }
        }
        Ok(true)
    }

    /// The buffer that has the `bytes` at `place`, and where they start in it.
    fn span<'t>(
        &self,
        place: &Place,
        bytes: u32,
        lane: usize,
        task: &Task<'t>,
        writes: bool,
    ) -> Result<(&'t Buffer, usize), Error> {
        self.require(&place.base)?;
        let (space, address) = self.address(&place.access, place.base, lane);
        let first = self.place((space, address), 16, lane, task, writes)?;
        match first.storage {
            Storage::Buffer(buffer) if first.offset + bytes as usize <= buffer.len() => {
                Ok((buffer, first.offset))
            }
            _ => {
                let message = format!("a copy of {bytes} bytes runs past the end of its memory");
                Err(self.fail(ErrorKind::OutOfBounds, 1 << lane, message))
            }
        }
    }
}
