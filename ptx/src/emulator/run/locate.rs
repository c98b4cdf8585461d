//! Checks an address against the region that it names.

use super::Task;
use super::rows::{BITS, Lanes, join, truth};
use super::warp::Warp;
use crate::emulator::address::{Region, Space};
use crate::emulator::code::{Access, Value, ZERO};
use crate::emulator::{Buffer, Error, ErrorKind};

/// What holds a region.
#[derive(Clone, Copy)]
pub enum Storage<'a> {
    Buffer(&'a Buffer),
    /// The row of its first word.
    Local(usize),
}

/// Where one lane's access falls.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub storage: Storage<'a>,
    pub offset: usize,
    /// The bytes of the region that come after the access.
    room: usize,
}

/// How the accesses of all active lanes lie around that of the first.
pub enum Spread {
    /// At one address, as in a loop over an array.
    Uniform,
    /// In the same region, each this far past `lowest`. Other lanes repeat the first.
    Near { lowest: usize, distances: Lanes },
    /// Each must be checked alone.
    Scattered,
}

impl Warp<'_> {
    /// The space that one lane's access is in, and its address there.
    #[inline(always)]
    pub fn address(&self, access: &Access, [low, high]: Value, lane: usize) -> (Space, u64) {
        let address = join(self.rows.get(low).0[lane], self.rows.get(high).0[lane])
            .wrapping_add_signed(access.offset);
        let (space, mut address) = access
            .space
            .map_or_else(|| Space::of_generic(address), |space| (space, address));
        if space != Space::Global && high == ZERO {
            // A 32-bit base and its offset wrap together.
            address &= u64::from(u32::MAX);
        }
        (space, address)
    }

    #[inline(always)]
    pub fn locate<'t>(
        &self,
        access: &Access,
        base: Value,
        lane: usize,
        task: &Task<'t>,
        writes: bool,
    ) -> Result<Place<'t>, Error> {
        let address = self.address(access, base, lane);
        self.place(address, access.size() as u64, lane, task, writes)
    }

    #[inline(always)]
    pub fn place<'t>(
        &self,
        (space, address): (Space, u64),
        size: u64,
        lane: usize,
        task: &Task<'t>,
        writes: bool,
    ) -> Result<Place<'t>, Error> {
        let index = space.index(address);
        let in_buffer =
            |&(region, buffer): &(&'t Region, &'t Buffer)| (region, Storage::Buffer(buffer));
        let found = match space {
            Space::Global => task.grid.global.get(index).map(in_buffer),
            Space::Shared => {
                let regions = task.shared.iter();
                regions
                    .min_by_key(|(region, _)| region.distance(address))
                    .map(in_buffer)
            }
            Space::Constant => task.grid.constant.get(index).map(in_buffer),
            Space::Local => task
                .grid
                .code
                .locals
                .get(index)
                .map(|(region, first)| (region, Storage::Local(*first as usize))),
        };
        if let Some((region, storage)) = found
            && let offset = address.wrapping_sub(region.base)
            && let Some(room) = (region.size as u64).checked_sub(offset.saturating_add(size))
            && address & (size - 1) == 0
            && !(writes && space == Space::Constant)
        {
            return Ok(Place {
                storage,
                offset: offset as usize,
                room: room as usize,
            });
        }
        let (kind, message) = explain(space, address, size, found.map(|found| found.0), writes);
        Err(self.fail(kind, 1 << lane, message))
    }

    /// Checks every active lane at once, given the place of the first.
    #[inline(always)]
    pub fn spread(&self, access: &Access, [low, high]: Value, place: Place) -> Spread {
        let (active, low, high) = (
            self.rows.active,
            &self.rows.get(low).0,
            &self.rows.get(high).0,
        );
        let first = active.trailing_zeros() as usize % 32;
        let before = (place.offset as u64).min(low[first].into()) as u32;
        let after = (place.room as u64).min((!low[first]).into()) as u32;
        let (least, span) = (low[first] - before, before + after);
        let (mut differences, mut strays) = (0, 0);
        let distances = Lanes::from_fn(
            #[inline(always)]
            |lane| {
                let is_active = truth(active & BITS[lane] != 0);
                let difference = (low[lane] ^ low[first]) & is_active;
                let distance = (low[first] ^ difference).wrapping_sub(least);
                differences |= difference;
                strays |= (high[lane] ^ high[first]) & is_active | truth(distance > span);
                distance
            },
        );
        if strays != 0 || differences as usize & (access.size() - 1) != 0 {
            Spread::Scattered
        } else if differences == 0 {
            Spread::Uniform
        } else {
            Spread::Near {
                lowest: place.offset - before as usize,
                distances,
            }
        }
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
    if offset < 0 || (offset as u64).saturating_add(size) > *length as u64 {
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
