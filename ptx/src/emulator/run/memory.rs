//! Loads, stores and atomics, each checked against the region that its address names.

use std::sync::PoisonError;

use super::Task;
use super::rows::{BITS, Lanes, each, join, truth};
use super::warp::Warp;
use crate::emulator::address::{Region, Space};
use crate::emulator::buffer::{extract, insert};
use crate::emulator::code::{Access, Row, Value, ZERO};
use crate::emulator::{Buffer, Error, ErrorKind};

/// Where a checked access starts.
#[derive(Clone, Copy)]
enum Place<'a> {
    Buffer(&'a Buffer, usize),
    /// In bytes from the first row.
    Local(usize),
}

impl Access {
    fn size(&self) -> usize {
        self.rows.len() * self.part_size
    }

    /// Each row with the offset of its part.
    fn parts(&self, start: usize) -> impl Iterator<Item = (Row, usize)> {
        let place = move |(index, &row): (usize, &Row)| (row, start + index * self.part_size);
        self.rows.iter().enumerate().map(place)
    }
}

impl Warp<'_> {
    /// Whether all active lanes have the same address, as in a loop over an array.
    fn is_uniform(&self, base: Value) -> bool {
        let (active, [low, high]) = (self.rows.active, base.map(|row| &self.rows.get(row).0));
        let first = active.trailing_zeros() as usize % 32;
        let mut differences = 0;
        for lane in 0..32 {
            differences |= (low[lane] ^ low[first] | high[lane] ^ high[first])
                & truth(active & BITS[lane] != 0);
        }
        differences == 0
    }

    #[inline(always)]
    fn locate<'t>(
        &self,
        access: &Access,
        [low, high]: Value,
        lane: usize,
        task: &Task<'t>,
        writes: bool,
    ) -> Result<Place<'t>, Error> {
        let address = join(self.rows.get(low).0[lane], self.rows.get(high).0[lane])
            .wrapping_add_signed(access.offset);
        let (space, mut address) = access
            .space
            .map_or_else(|| Space::of_generic(address), |space| (space, address));
        if space != Space::Global && high == ZERO {
            // A 32-bit base and its offset wrap together.
            address &= u64::from(u32::MAX);
        }
        let index = space.index(address);
        let in_buffer =
            |&(region, buffer): &(&'t Region, &'t Buffer)| (region, Place::Buffer(buffer, 0));
        let found = match space {
            Space::Global => task.grid.global.get(index).map(in_buffer),
            Space::Shared => task.shared.get(index).map(in_buffer),
            Space::Constant => task.grid.constant.get(index).map(in_buffer),
            Space::Local => task
                .grid
                .code
                .locals
                .get(index)
                .map(|(region, first)| (region, Place::Local(4 * *first as usize))),
        };
        let size = access.size() as u64;
        if let Some((region, place)) = found
            && let offset = address.wrapping_sub(region.base)
            && offset.saturating_add(size) <= region.size as u64
            && address & (size - 1) == 0
            && !(writes && space == Space::Constant)
        {
            return Ok(match place {
                Place::Buffer(buffer, _) => Place::Buffer(buffer, offset as usize),
                Place::Local(start) => Place::Local(start + offset as usize),
            });
        }
        let (kind, message) = explain(space, address, size, found.map(|found| found.0), writes);
        Err(self.fail(kind, 1 << lane, message))
    }

    /// Sets one lane of a row.
    #[inline]
    fn put(&mut self, row: Row, lane: usize, word: u32) {
        self.rows.values[row as usize].0[lane] = word;
        self.rows.set[row as usize] |= 1 << lane;
    }

    /// Sets one lane of `to` to a word that came from `from`, which may have had no value.
    fn pass(&mut self, to: Row, from: Row, lane: usize, word: u32) {
        let unset = self.rows.unset(from) & 1 << lane;
        self.put(to, lane, word);
        if unset != 0 {
            self.leave_unset(to, unset, self.origin(from));
        }
    }

    pub fn load(&mut self, access: &Access, base: Value, task: &Task) -> Result<(), Error> {
        let (active, size) = (self.rows.active, access.part_size);
        if size == 4 && self.is_uniform(base) {
            match self.locate(access, base, active.trailing_zeros() as usize, task, false)? {
                Place::Local(start) => access
                    .parts(start)
                    .for_each(|(row, at)| self.copy(row, (at / 4) as Row)),
                Place::Buffer(buffer, start) => {
                    for (row, at) in access.parts(start) {
                        self.rows.write(row, &Lanes([buffer.load(at, 4); 32]));
                    }
                }
            }
            return Ok(());
        }
        for lane in each(active) {
            match self.locate(access, base, lane, task, false)? {
                Place::Buffer(buffer, start) => access
                    .parts(start)
                    .for_each(|(row, at)| self.put(row, lane, buffer.load(at, size))),
                Place::Local(start) => {
                    for (row, at) in access.parts(start) {
                        let from = (at / 4) as Row;
                        self.pass(
                            row,
                            from,
                            lane,
                            extract(self.rows.get(from).0[lane], at, size),
                        );
                    }
                }
            }
        }
        Ok(())
    }

    pub fn store(&mut self, access: &Access, base: Value, task: &Task) -> Result<(), Error> {
        let (active, size) = (self.rows.active, access.part_size);
        if let Place::Local(start) =
            self.locate(access, base, active.trailing_zeros() as usize, task, true)?
            && size == 4
            && self.is_uniform(base)
        {
            access
                .parts(start)
                .for_each(|(row, at)| self.copy((at / 4) as Row, row));
            return Ok(());
        }
        let lacks_value = access.rows.iter().any(|&row| self.rows.unset(row) != 0);
        for lane in each(active) {
            match self.locate(access, base, lane, task, true)? {
                Place::Buffer(..) if lacks_value => return self.require(&access.rows),
                Place::Buffer(buffer, start) => access
                    .parts(start)
                    .for_each(|(row, at)| buffer.store(at, size, self.rows.get(row).0[lane])),
                Place::Local(start) => {
                    for (row, at) in access.parts(start) {
                        let to = (at / 4) as Row;
                        let word = insert(
                            self.rows.get(to).0[lane],
                            at,
                            size,
                            self.rows.get(row).0[lane],
                        );
                        // Padding that has no value must not spoil the rest of its word.
                        if size == 4 {
                            self.pass(to, row, lane, word)
                        } else {
                            self.put(to, lane, word)
                        }
                    }
                }
            }
        }
        Ok(())
    }

    pub fn atomic(&mut self, access: &Access, base: Value, task: &Task) -> Result<(), Error> {
        let Some(update) = &access.update else {
            return self.load(access, base, task);
        };
        self.require(update.sources.as_flattened())?;
        let _alone = task
            .grid
            .atomics
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let size = access.part_size;
        for lane in each(self.rows.active) {
            let Place::Buffer(buffer, start) = self.locate(access, base, lane, task, true)? else {
                return Err(self.fail(
                    ErrorKind::OutOfBounds,
                    1 << lane,
                    "an atomic cannot be in local memory",
                ));
            };
            let parts = || access.parts(start).zip([0, 32]);
            let old = parts().fold(0, |old, ((_, at), shift)| {
                old | u64::from(buffer.load(at, size)) << shift
            });
            let new = self.evaluate(update, lane, old).unwrap_or(old);
            for ((row, at), shift) in parts() {
                // Writing the old value back could undo a plain store, such as one that frees a lock.
                if new != old {
                    buffer.store(at, size, (new >> shift) as u32);
                }
                self.put(row, lane, (old >> shift) as u32);
            }
        }
        Ok(())
    }
}

#[cold]
fn explain(
    space: Space,
    address: u64,
    size: u64,
    region: Option<&Region>,
    writes: bool,
) -> (ErrorKind, String) {
    let access = format!("a {size}-byte {}", if writes { "store" } else { "load" });
    let Some(Region {
        name,
        base,
        size: length,
    }) = region
    else {
        let message = format!(
            "{access} at {address:#x} is out of bounds: no {} memory is there",
            space.name()
        );
        return (ErrorKind::OutOfBounds, message);
    };
    let offset = address.wrapping_sub(*base) as i64;
    let access = format!("{access} at offset {offset} of `{name}`");
    if offset < 0 || offset as u64 + size > *length as u64 {
        (
            ErrorKind::OutOfBounds,
            format!("{access} is out of bounds: it has {length} bytes"),
        )
    } else if !address.is_multiple_of(size) {
        (
            ErrorKind::Misaligned,
            format!("{access} is misaligned: the address {address:#x} is not a multiple of {size}"),
        )
    } else {
        (
            ErrorKind::OutOfBounds,
            format!("{access} is to memory that can only be read"),
        )
    }
}
