//! The shared values that were last sent to a GPU. Most calls repeat their modulus, and sending it
//! again would cost a small batch as much as its launch.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use cudarc::driver::CudaStream;

use super::Allocation;
use super::memory::Pool;
use crate::{Error, lock};

const SLOTS: usize = 16;
const SLOT_SIZE: usize = 4096;

/// Slots that are used and refilled in the order of one stream.
pub(super) struct Recent {
    memory: Allocation,
    /// Those that no call holds, the least recently used first.
    idle: Mutex<VecDeque<Slot>>,
}

#[derive(Default)]
struct Slot {
    offset: usize,
    value: Vec<u8>,
}

/// A value on the GPU, which stays for the work that is queued while this lives.
pub(super) struct Held<'a> {
    recent: &'a Recent,
    slot: Slot,
}

impl Recent {
    pub fn new(pool: &Pool, stream: &Arc<CudaStream>) -> Result<Self, Error> {
        let slots = (0..SLOTS).map(|index| Slot {
            offset: index * SLOT_SIZE,
            value: Vec::new(),
        });
        Ok(Self {
            memory: pool.allocate(stream, SLOTS * SLOT_SIZE)?,
            idle: Mutex::new(slots.collect()),
        })
    }

    /// Finds `value` or sends it, unless there is no slot for it.
    pub fn hold(&self, value: &[u8]) -> Result<Option<Held<'_>>, Error> {
        if value.len() > SLOT_SIZE {
            return Ok(None);
        }
        let mut idle = lock(&self.idle);
        let found = idle.iter().rposition(|slot| are_equal(&slot.value, value));
        let Some(slot) = idle.remove(found.unwrap_or(0)) else {
            return Ok(None);
        };
        drop(idle);
        let mut held = Held { recent: self, slot };
        if found.is_none() {
            // If the copy fails, the slot is left empty.
            held.slot.value.clear();
            let copy = value.to_vec();
            let start = held.slot.offset;
            let place = self.memory.region().part(start..start + value.len());
            // SAFETY: a vector is pageable.
            unsafe { place.start_upload(&copy, &self.memory.stream) }?;
            held.slot.value = copy;
        }
        Ok(Some(held))
    }
}

/// A value may be a secret exponent, so the time must not show where two differ.
fn are_equal(left: &[u8], right: &[u8]) -> bool {
    let differences = left.iter().zip(right).map(|(left, right)| left ^ right);
    left.len() == right.len()
        && std::hint::black_box(differences.fold(0, |all, one| all | one)) == 0
}

impl Held<'_> {
    pub fn address(&self) -> u64 {
        self.recent.memory.address + self.slot.offset as u64
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        lock(&self.recent.idle).push_back(std::mem::take(&mut self.slot));
    }
}
