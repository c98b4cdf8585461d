//! How whole numbers come to the lanes that share a value, and go back.

use super::limbs::{Array, Limb};

/// Adjacent lanes that share each value. Lane j holds the limbs from `j * part` on, with zeros above the
/// number. The host, and a type without `lanes`, have groups of one.
#[derive(Clone, Copy, PartialEq)]
pub struct Group {
    /// How many there are.
    pub lanes: usize,
    /// The limbs of a value that each holds.
    pub part: usize,
    /// How many make each call together. That is more where a value is so short that each holds all of it.
    pub callers: u32,
}

/// A number of the width of `Limbs`: those limbs, an integer with `lanes`, or a reference to either.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not have the limbs `{Limbs}`",
    note = "pass such an array, or an integer with `lanes` of that width"
)]
pub trait Source<Limbs> {
    /// `u32` or `u64`.
    type Limb: Limb;

    /// As [`Group::deal`].
    fn deal<Own: Array<Self::Limb>>(&self, group: Group, blocks: usize) -> Own;
}

impl<L: Limb, const N: usize> Source<[L; N]> for [L; N] {
    type Limb = L;

    #[inline(always)]
    fn deal<Own: Array<L>>(&self, group: Group, blocks: usize) -> Own {
        group.deal(
            blocks,
            |place| if place < N { self[place] } else { L::ZERO },
        )
    }
}

impl<Limbs, T: Source<Limbs>> Source<Limbs> for &T {
    type Limb = T::Limb;

    #[inline(always)]
    fn deal<Own: Array<T::Limb>>(&self, group: Group, blocks: usize) -> Own {
        T::deal(self, group, blocks)
    }
}

/// An integer with `lanes`, as what another is cast to.
pub trait Cast {
    /// The integer that has the low ones of these words.
    fn from_words(word: impl Fn(usize) -> u32) -> Self;
}

impl Group {
    /// This lane's place in its group.
    #[inline(always)]
    pub fn lane(self) -> usize {
        warp::lane() as usize % self.lanes
    }

    /// A mask of the lanes that make each call with this one.
    #[inline(always)]
    fn members(self) -> u32 {
        u32::MAX >> (32 - self.callers) << (warp::lane() & (32 - self.callers))
    }

    #[inline(always)]
    fn wait(self) {
        if self.callers > 1 {
            warp::wait(self.members());
        }
    }

    /// What this lane holds of the number that has each `limb`: its part of each of `blocks` blocks, and
    /// then all that is above those.
    #[inline(always)]
    pub fn deal<L, Own: Array<L>>(self, blocks: usize, limb: impl Fn(usize) -> L) -> Own {
        let mut own = Own::ZERO;
        for (index, own) in own.flat_mut().iter_mut().enumerate() {
            let block = index / self.part;
            *own = limb(match block < blocks {
                true => (block * self.lanes + self.lane()) * self.part + index % self.part,
                false => index + blocks * self.part * (self.lanes - 1),
            });
        }
        own
    }

    /// The `limb` that a lane of this group has.
    #[inline(always)]
    pub fn of_lane<L: Limb>(self, limb: L, source: usize) -> L {
        if self.lanes == 1 {
            return limb;
        }
        let wide: u64 = limb.into();
        let shuffle = |word| u64::from(warp::shuffle(word, source, self.lanes, self.members()));
        let high = if L::BITS == 64 {
            shuffle((wide >> 32) as u32)
        } else {
            0
        };
        L::wrapping_from(shuffle(wide as u32) | high << 32)
    }

    /// All of the value that this lane has the part `own` of.
    #[inline(always)]
    pub fn gather<L: Limb, Whole: Array<L>>(self, own: &[L]) -> Whole {
        let mut whole = Whole::ZERO;
        for source in 0..self.lanes {
            for (index, &limb) in own.iter().enumerate() {
                let received = self.of_lane(limb, source);
                if let Some(limb) = whole.flat_mut().get_mut(source * self.part + index) {
                    *limb = received;
                }
            }
        }
        whole
    }

    /// Writes that value to `pointer`. Once this returns, every lane of the group can read all of it.
    ///
    /// # Safety
    ///
    /// `pointer` is valid for writes of a `Whole`, and only this group uses that memory meanwhile.
    #[inline(always)]
    pub unsafe fn store<L: Limb, Whole: Array<L>>(self, own: &[L], pointer: *mut L) {
        self.wait();
        if self.lanes == 1 || warp::is_private(pointer.cast()) {
            // SAFETY: the caller has promised room for it.
            unsafe { pointer.cast::<Whole>().write(self.gather(own)) };
            return self.wait();
        }
        for (index, &limb) in own.iter().enumerate() {
            let place = self.lane() * self.part + index;
            if place < ::core::mem::size_of::<Whole>() / ::core::mem::size_of::<L>() {
                // SAFETY: this is within that room, and no other lane writes it.
                unsafe { pointer.add(place).write(limb) };
            }
        }
        self.wait();
    }
}

#[cfg(target_arch = "nvptx64")]
mod warp {
    use ::core::arch::asm;

    #[inline(always)]
    pub fn lane() -> u32 {
        let lane;
        // SAFETY: it only reads a register that never changes.
        unsafe { asm!("mov.u32 {}, %laneid;", out(reg32) lane, options(pure, nomem, nostack)) };
        lane
    }

    #[inline(always)]
    pub fn shuffle(mut word: u32, source: usize, lanes: usize, members: u32) -> u32 {
        let segment = (32 - lanes as u32) << 8 | 31;
        // SAFETY: it only moves registers.
        unsafe {
            asm!(
                "shfl.sync.idx.b32 {0}, {0}, {1}, {2}, {3};",
                inout(reg32) word, in(reg32) source as u32, in(reg32) segment, in(reg32) members,
                options(nomem, nostack),
            );
        }
        word
    }

    /// Waits for the other `members`, and then sees what they have written.
    #[inline(always)]
    pub fn wait(members: u32) {
        // SAFETY: it changes nothing.
        unsafe { asm!("bar.warp.sync {};", in(reg32) members, options(nostack)) };
    }

    /// Whether it is in a variable of this thread's, which the other lanes cannot write their parts to.
    #[inline(always)]
    pub fn is_private(pointer: *mut u8) -> bool {
        let is_local: u32;
        // SAFETY: it only looks at the address.
        unsafe {
            asm!(
                "{{ .reg .pred local; isspacep.local local, {1}; selp.u32 {0}, 1, 0, local; }}",
                out(reg32) is_local, in(reg64) pointer as u64,
                options(pure, nomem, nostack),
            );
        }
        is_local != 0
    }
}

/// The host is a warp of one lane.
#[cfg(not(target_arch = "nvptx64"))]
mod warp {
    pub fn lane() -> u32 {
        0
    }

    pub fn shuffle(word: u32, _: usize, _: usize, _: u32) -> u32 {
        word
    }

    pub fn wait(_: u32) {}

    pub fn is_private(_: *mut u8) -> bool {
        true
    }
}
