//! The schedule of a residue number system.

use super::candidates::Candidate;
use super::{Candidates, MultiplierKind, Reducer, Refusal, RingKind, Schedule, System};
use crate::analysis::secrets::{self, Secrecy};
use crate::machine::tuned::{lanes, residues};
use carry_chain_syntax::Modulus;

const WHAT: &str = "a residue number system";

impl Candidates<'_> {
    pub(super) fn offered_in_residues(&self) -> Option<Candidate> {
        self.spec.modulus.as_ref()?;
        let refusal = |reason| Some(Err(Refusal::new(WHAT, reason)));
        let work = &self.work;
        if self.radix < residues::FEWEST_WORDS || work.products < residues::FEWEST_PRODUCTS {
            return refusal("its products are too short or too few to repay the conversions");
        }
        let Some(system) = System::holding(self.radix) else {
            return refusal("its modulus is wider than the widest system");
        };
        let has_long_parts = system.words / 2 > lanes::LARGEST_PART;
        if has_long_parts && work.integer_quadratic > lanes::WIDEST_ALWAYS_ALONE {
            return refusal("two lanes would have to multiply or divide its long integers");
        }
        Some(self.in_residues(system))
    }

    /// Products are done in this `system`.
    pub fn in_residues(&self, system: System) -> Candidate {
        let spec = self.spec;
        let machine = self.batch.machine;
        let refusal = |reason| Err(Refusal::new(WHAT, reason));
        if !machine.has_wgmma() || system.shared_bytes() > machine.shared_bytes {
            return refusal("this GPU has no `wgmma` that may be used");
        } else if self.work.has_roots {
            return refusal("it takes square roots");
        } else if self.work.has_members {
            return refusal("it takes powers in an extension");
        } else if spec.across.is_some() || spec.table_operands().next().is_some() {
            return refusal("it works across rows, or reads a table of any length");
        } else if secrets::of_modulus(spec) != Secrecy::Public {
            return refusal("it would have to branch on a secret modulus");
        }
        match &spec.modulus {
            None => return refusal("it has no modulus"),
            Some(Modulus::Constant(modulus)) if !system.serves(modulus) => {
                return refusal("one of its primes divides the modulus");
            }
            Some(_) => {}
        }
        let base = self.across_lanes(2, system.words / 2);
        Ok(Schedule {
            ring: RingKind::Stored(match spec.montgomery {
                true => Reducer::Montgomery,
                false => Reducer::Division,
            }),
            multiplier: MultiplierKind::Residues(system),
            ..base.map_err(|refusal| Refusal::new(WHAT, refusal))?
        })
    }
}
