//! What is known of the numbers in a buffer, so that a call need not check them again.
//!
//! A range check leaves a fact on the memory that passed it, and a checked call leaves one on each
//! result that is a residue. Whatever may write memory first forgets the facts about it. Borrowing
//! does the rest: nothing writes rows between the look at their facts and the launch that reads them.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use num_bigint::BigUint;

use crate::lock;

/// Past this many facts about one buffer, the oldest is dropped.
const MOST_FACTS: usize = 64;

/// Something that is true of each number in a stretch of memory.
#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub addresses: Range<u64>,
    /// Bytes in a number.
    pub size: u64,
    pub claim: Claim,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    Below(BigUint),
    Above(BigUint),
    Odd,
    /// It is below the modulus of its row, or if it is lazy, below twice that.
    Reduced {
        pairing: Pairing,
        is_lazy: bool,
    },
}

/// Which modulus in another buffer goes with each number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pairing {
    pub first_row: u64,
    /// 0 if all rows share one.
    pub stride: usize,
    pub first_modulus: u64,
    /// Bytes in one modulus, and in all of them.
    pub modulus_size: usize,
    pub moduli_size: usize,
    /// The [`Known::version`] of the moduli's buffer.
    pub version: u64,
}

/// The facts about one allocation.
pub(crate) struct Known {
    facts: Mutex<Vec<Fact>>,
    version: AtomicU64,
}

impl Claim {
    fn implies(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Below(bound), Self::Below(wanted)) => bound <= wanted,
            (Self::Above(bound), Self::Above(wanted)) => bound >= wanted,
            (Self::Odd, Self::Above(wanted)) => *wanted == BigUint::ZERO,
            (
                Self::Reduced { pairing, is_lazy },
                Self::Reduced {
                    pairing: wanted, ..
                },
            ) if !is_lazy => pairing == wanted,
            _ => self == other,
        }
    }
}

impl Fact {
    /// Whether the two divide memory into numbers at the same places.
    fn lines_up_with(&self, other: &Self) -> bool {
        let distance = self.addresses.start.abs_diff(other.addresses.start);
        self.size == other.size && distance.is_multiple_of(self.size)
    }

    fn implies(&self, other: &Self) -> bool {
        self.addresses.start <= other.addresses.start
            && other.addresses.end <= self.addresses.end
            && self.lines_up_with(other)
            && self.claim.implies(&other.claim)
    }

    /// Whether the two are one fact about a longer stretch.
    fn continues(&self, other: &Self) -> bool {
        self.addresses.start <= other.addresses.end
            && other.addresses.start <= self.addresses.end
            && self.lines_up_with(other)
            && self.claim == other.claim
    }

    /// What is still true, of whole numbers, after `written` has changed.
    fn outside(&self, written: &Range<u64>) -> impl Iterator<Item = Self> {
        let Range { start, end } = self.addresses;
        let whole = |bytes: u64| bytes / self.size * self.size;
        let before = start..start + whole(written.start.saturating_sub(start));
        let after = end - whole(end.saturating_sub(written.end))..end;
        let parts = [before, after].into_iter().filter(|part| !part.is_empty());
        parts.map(|addresses| Self {
            addresses,
            ..self.clone()
        })
    }
}

impl Known {
    pub fn nothing() -> Self {
        Self {
            facts: Mutex::default(),
            version: AtomicU64::new(new_version()),
        }
    }

    /// Changes with every write, and is never that of another allocation.
    pub fn version(&self) -> u64 {
        self.version.load(Ordering::Relaxed)
    }

    pub fn implies(&self, wanted: &Fact) -> bool {
        lock(&self.facts).iter().any(|fact| fact.implies(wanted))
    }

    pub fn learn(&self, mut new: Fact) {
        let mut facts = lock(&self.facts);
        facts.retain(|old| {
            if old.continues(&new) {
                new.addresses.start = new.addresses.start.min(old.addresses.start);
                new.addresses.end = new.addresses.end.max(old.addresses.end);
            }
            !new.implies(old)
        });
        facts.push(new);
        let excess = facts.len().saturating_sub(MOST_FACTS);
        facts.drain(..excess);
    }

    pub fn forget(&self, written: Range<u64>) {
        self.version.store(new_version(), Ordering::Relaxed);
        let mut facts = lock(&self.facts);
        let overlaps = |fact: &mut Fact| {
            fact.addresses.start < written.end && written.start < fact.addresses.end
        };
        let spoilt: Vec<_> = facts.extract_if(.., overlaps).collect();
        facts.extend(spoilt.iter().flat_map(|fact| fact.outside(&written)));
    }
}

fn new_version() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[cfg(test)]
mod tests {
    use carry_chain_testkit::Random;

    use super::*;

    /// Follows real memory through writes and checks: nothing false may ever be known of it.
    #[test]
    fn what_is_known_is_true() {
        const BYTES: usize = 24;
        let random = &mut Random::new(1);
        let mut memory = [0u8; BYTES];
        let known = Known::nothing();
        let mut recalled = 0;
        for _ in 0..50_000 {
            let size = random.pick(&[1, 2, 3]);
            let start = random.below(BYTES - size);
            let end = start + size * (1 + random.below(((BYTES - start) / size).min(4)));
            let addresses = start as u64..end as u64;
            if random.below(8) == 0 {
                known.forget(addresses);
                memory[start..end].fill_with(|| random.pick(&[0, 0, 1, 200]));
                continue;
            }
            let bound = BigUint::from(random.pick(&[0u32, 1, 2, 300]));
            let claim =
                random.pick(&[Claim::Below(bound.clone()), Claim::Above(bound), Claim::Odd]);
            let mut numbers = memory[start..end].chunks(size).map(BigUint::from_bytes_le);
            let is_true = numbers.all(|number| match &claim {
                Claim::Below(bound) => number < *bound,
                Claim::Above(bound) => number > *bound,
                _ => number.bit(0),
            });
            let fact = Fact {
                addresses,
                size: size as u64,
                claim,
            };
            if known.implies(&fact) {
                assert!(is_true, "{fact:?} of {memory:?}");
                recalled += 1;
            } else if is_true {
                known.learn(fact.clone());
                assert!(known.implies(&fact));
            }
        }
        assert!(recalled > 500, "{recalled}");
    }

    #[test]
    fn a_write_spares_its_neighbours_and_parts_join_again() {
        let fact = |addresses| Fact {
            addresses,
            size: 4,
            claim: Claim::Odd,
        };
        let known = Known::nothing();
        known.learn(fact(0..40));
        known.forget(9..16);
        assert!(known.implies(&fact(0..8)) && known.implies(&fact(16..40)));
        assert!(!known.implies(&fact(8..12)));
        known.learn(fact(8..16));
        assert!(known.implies(&fact(0..40)));
    }
}
