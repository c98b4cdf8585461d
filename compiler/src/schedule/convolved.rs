//! The schedules whose products are convolutions of bytes.

use super::candidates::Candidate;
use super::{Candidates, MultiplierKind, Reducer, Refusal, RingKind, Schedule};
use crate::limbs::lanes::convolution;
use crate::machine::tuned::convolution::{FEWEST_WORDS, KARATSUBA_FROM, LARGEST_BLOCK};
use crate::machine::tuned::ring::PRODUCTS_PER_RECIPROCAL;
use crate::machine::{BLOCK, WARP};

const WHAT: &str = "convolutions";

impl Candidates<'_> {
    /// If there is a long product: the schedule whose block just holds a factor, and the one whose
    /// block holds half of it, for Karatsuba's method.
    pub(super) fn offered_as_convolutions(&self) -> Vec<Candidate> {
        let work = &self.work;
        if work.factor < FEWEST_WORDS {
            return Vec::new();
        }
        let mut blocks = vec![work.factor.min(LARGEST_BLOCK).max(work.in_one_block)];
        let half = work.factor.div_ceil(2);
        if (KARATSUBA_FROM.max(work.in_one_block)..LARGEST_BLOCK).contains(&half) {
            blocks.push(half);
        }
        let offer = |block: usize| self.convolved(block.div_ceil(WARP).next_multiple_of(2));
        blocks.into_iter().map(offer).collect()
    }

    /// A warp holds each row, with an even count of `words` in a part, and multiplies on the tensor cores.
    pub fn convolved(&self, words: usize) -> Candidate {
        let machine = self.batch.machine;
        let each = convolution::bytes(words, self.spec.modulus.is_some());
        if !machine.has_mma() {
            let reason = "this GPU has no tensor cores that may be used";
            return Err(Refusal::new(WHAT, reason));
        } else if each * (BLOCK as usize / WARP) > machine.shared_bytes {
            return Err(Refusal::new(
                WHAT,
                "their factors do not fit in shared memory",
            ));
        }
        let base = self.across_lanes(WARP as u32, words);
        let base = base.map_err(|refusal| Refusal::new(WHAT, refusal.reason))?;
        // Barrett's reduction is made of products, as long division is not.
        let reducer = match self.work.products < PRODUCTS_PER_RECIPROCAL {
            true => Reducer::Division,
            false => Reducer::Barrett,
        };
        let ring = match base.ring {
            RingKind::Stored(Reducer::Montgomery) => RingKind::Rescaled,
            RingKind::Stored(_) => RingKind::Stored(reducer),
            RingKind::ByParity(_) => RingKind::ByParity(reducer),
            ring => ring,
        };
        Ok(Schedule {
            ring,
            multiplier: MultiplierKind::Convolution,
            ..base
        })
    }
}
