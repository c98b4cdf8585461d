//! Loads, stores and atomics. The common patterns move a row at a time, and the rest a lane at
//! a time.

use std::sync::PoisonError;

use super::Task;
use super::locate::{Place, Spread, Storage};
use super::rows::{Lanes, each, vectorized};
use super::warp::Warp;
use crate::emulator::buffer::{extract, insert};
use crate::emulator::code::{Access, Row, Value};
use crate::emulator::{Error, ErrorKind};

impl Access {
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.rows.len() * self.part_size
    }

    /// Each row with the offset of its part.
    #[inline(always)]
    fn parts(&self, start: usize) -> impl Iterator<Item = (Row, usize)> {
        let place = move |(index, &row): (usize, &Row)| (row, start + index * self.part_size);
        self.rows.iter().enumerate().map(place)
    }
}

impl Warp<'_> {
    /// Sets one lane of a row.
    #[inline(always)]
    fn put(&mut self, row: Row, lane: usize, word: u32) {
        self.rows.values[row as usize].0[lane] = word;
        self.rows.set[row as usize] |= 1 << lane;
    }

    /// Sets one lane of `to` to a word that came from `from`, which may have had no value.
    #[inline(always)]
    fn pass(&mut self, to: Row, from: Row, lane: usize, word: u32) {
        let unset = self.rows.unset(from) & 1 << lane;
        self.put(to, lane, word);
        if unset != 0 {
            self.leave_unset(to, unset, self.origin(from));
        }
    }

    pub fn load(&mut self, access: &Access, base: Value, task: &Task) -> Result<(), Error> {
        let active = self.rows.active;
        let place = self.locate(access, base, active.trailing_zeros() as usize, task, false)?;
        if access.part_size == 4
            && vectorized(
                #[inline(always)]
                || self.load_rows(access, base, place),
            )
        {
            return Ok(());
        }
        for lane in each(active) {
            let Place {
                storage, offset, ..
            } = self.locate(access, base, lane, task, false)?;
            for (row, at) in access.parts(offset) {
                match storage {
                    Storage::Buffer(buffer) => {
                        self.put(row, lane, buffer.load(at, access.part_size))
                    }
                    Storage::Local(first) => {
                        let from = (first + at / 4) as Row;
                        let word = extract(self.rows.get(from).0[lane], at, access.part_size);
                        self.pass(row, from, lane, word);
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether the load could be done a row at a time.
    #[inline(always)]
    fn load_rows(&mut self, access: &Access, base: Value, place: Place) -> bool {
        match (place.storage, self.spread(access, base, place)) {
            (_, Spread::Scattered) => return false,
            (Storage::Local(first), Spread::Uniform) => {
                for (row, at) in access.parts(place.offset) {
                    self.copy(row, (first + at / 4) as Row);
                }
            }
            (Storage::Local(first), Spread::Near { lowest, distances }) => {
                for (row, at) in access.parts(lowest) {
                    for lane in each(self.rows.active) {
                        let from = (first + (at + distances.0[lane] as usize) / 4) as Row;
                        self.pass(row, from, lane, self.rows.get(from).0[lane]);
                    }
                }
            }
            (Storage::Buffer(buffer), Spread::Uniform) => {
                for (row, at) in access.parts(place.offset) {
                    self.rows.write(row, &Lanes([buffer.load(at, 4); 32]));
                }
            }
            (Storage::Buffer(buffer), Spread::Near { lowest, distances }) => {
                for (row, at) in access.parts(lowest) {
                    let word =
                        |lane: usize| buffer.load(at.wrapping_add(distances.0[lane] as usize), 4);
                    self.rows.write(row, &Lanes::from_fn(word));
                }
            }
        }
        true
    }

    pub fn store(&mut self, access: &Access, base: Value, task: &Task) -> Result<(), Error> {
        let (active, size) = (self.rows.active, access.part_size);
        let place = self.locate(access, base, active.trailing_zeros() as usize, task, true)?;
        if size == 4
            && vectorized(
                #[inline(always)]
                || self.store_rows(access, base, place),
            )?
        {
            return Ok(());
        }
        for lane in each(active) {
            let Place {
                storage, offset, ..
            } = self.locate(access, base, lane, task, true)?;
            for (row, at) in access.parts(offset) {
                let value = self.rows.get(row).0[lane];
                match storage {
                    Storage::Buffer(buffer) => {
                        self.require(&[row])?;
                        buffer.store(at, size, value);
                    }
                    Storage::Local(first) if size == 4 => {
                        self.pass((first + at / 4) as Row, row, lane, value)
                    }
                    // Padding that has no value must not spoil the rest of its word.
                    Storage::Local(first) => {
                        let to = (first + at / 4) as Row;
                        self.put(to, lane, insert(self.rows.get(to).0[lane], at, size, value));
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether the store could be done a row at a time.
    #[inline(always)]
    fn store_rows(&mut self, access: &Access, base: Value, place: Place) -> Result<bool, Error> {
        match (place.storage, self.spread(access, base, place)) {
            (Storage::Local(first), Spread::Uniform) => {
                for (row, at) in access.parts(place.offset) {
                    self.copy((first + at / 4) as Row, row);
                }
            }
            (Storage::Buffer(buffer), Spread::Near { lowest, distances }) => {
                self.require(&access.rows)?;
                for (row, at) in access.parts(lowest) {
                    let words = &self.rows.get(row).0;
                    for lane in each(self.rows.active) {
                        buffer.store(at.wrapping_add(distances.0[lane] as usize), 4, words[lane]);
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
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
            let place = self.locate(access, base, lane, task, true)?;
            let Storage::Buffer(buffer) = place.storage else {
                return Err(self.fail(
                    ErrorKind::OutOfBounds,
                    1 << lane,
                    "an atomic cannot be in local memory",
                ));
            };
            let parts = || access.parts(place.offset).zip([0, 32]);
            let old = parts().fold(0, |old, ((_, at), shift)| {
                old | u64::from(buffer.load(at, size)) << shift
            });
            let [_, b, c, d] = self.rows.wide(update.sources)(lane);
            let new = (update.compute)(update.ty, [old, b, c, d]).unwrap_or(old);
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
