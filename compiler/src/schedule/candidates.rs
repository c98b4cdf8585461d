//! The schedules that could run a spec, and why the others could not.

use super::{
    Batch, Engine, Holder, MultiplierKind, Reducer, RingKind, Schedule, Shape, Staging, Tuning,
    Work,
};
use crate::analysis::secrets::{self, Secrecy};
use crate::limbs::lanes::Share;
use crate::machine::tuned::ring::{
    MOST_WRITTEN_INSTRUCTIONS, PRODUCTS_PER_RECIPROCAL, PRODUCTS_PER_RESCALING, RESCALED_FROM,
    WIDEST_UNROLLED,
};
use crate::machine::tuned::theory::LONG_DIVISOR;
use crate::machine::tuned::{lanes, rows, tensor};
use carry_chain_syntax::{Error, Modulus, Shape as Storage, Spec};
use std::fmt;

/// Why some way of running a spec is not taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The way, such as "4 lanes".
    pub what: String,
    /// Why not.
    pub reason: String,
}

impl Refusal {
    pub(crate) fn new(what: impl fmt::Display, reason: impl fmt::Display) -> Self {
        Self {
            what: what.to_string(),
            reason: reason.to_string(),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.what, self.reason)
    }
}

pub(super) type Candidate = Result<Schedule, Refusal>;

/// Makes the schedules of one spec. Its methods refuse only what cannot work, so that tests can force
/// any of the rest.
pub struct Candidates<'a> {
    pub(super) spec: &'a Spec,
    pub(super) batch: &'a Batch,
    pub(super) work: Work,
    /// N, in words.
    pub(super) radix: usize,
}

/// The maker of schedules for `spec`, whose lengths are literals.
pub fn candidates<'a>(spec: &'a Spec, batch: &'a Batch) -> Result<Candidates<'a>, Error> {
    if let Some(&(span, _)) = spec.symbols.first() {
        return Err(Error::new(
            span,
            "a kernel needs a number here, such as `8`",
        ));
    }
    Ok(Candidates {
        spec,
        batch,
        work: Work::of(spec)?,
        radix: spec.words(&spec.limbs).expect("its lengths are literals"),
    })
}

impl Schedule {
    /// The schedule of inline code and of `emit ptx`: a row a thread, in the stored form, on any GPU.
    pub fn plain(spec: &Spec, tuning: Tuning) -> Result<Self, Error> {
        Ok(plain(spec, &Work::of(spec)?, tuning))
    }

    /// Whether `work` has so many products that each should be a call.
    pub(crate) fn prefers_calls(&self, work: &Work) -> bool {
        let part = match self.holder {
            Holder::Thread => work.modulus.min(WIDEST_UNROLLED),
            Holder::Lanes { words, .. } => words,
        };
        // A product and its reduction, with the additions and shuffles beside them.
        let instructions = match self.multiplier {
            MultiplierKind::Convolution => 8 * part * part + 80 * part + 80,
            // The shape of a constant saves steps, and a sum of its products is reduced once.
            _ if matches!(self.ring, RingKind::Shaped(_)) => 2 * part * part + 10 * part + 50,
            _ => 5 * part * part / 2 + 20 * part + 50,
        };
        work.written_products * instructions > MOST_WRITTEN_INSTRUCTIONS
    }
}

fn plain(spec: &Spec, work: &Work, tuning: Tuning) -> Schedule {
    let ring = match spec.modulus {
        None => RingKind::Integers,
        Some(Modulus::Constant(_)) if work.modulus <= WIDEST_UNROLLED && !spec.is_prepare() => {
            RingKind::Shaped(tuning)
        }
        _ if spec.montgomery => RingKind::Stored(Reducer::Montgomery),
        Some(Modulus::Operand(index))
            if work.products < PRODUCTS_PER_RECIPROCAL
                && spec.operands[index].shape != Storage::Prepared =>
        {
            RingKind::Stored(Reducer::Division)
        }
        _ => RingKind::Stored(Reducer::Barrett),
    };
    Schedule {
        holder: Holder::Thread,
        ring,
        multiplier: MultiplierKind::Integer,
        staging: Staging::Direct { rows: 1 },
    }
}

impl Candidates<'_> {
    /// Every schedule that is worth pricing, and the refusals of the rest.
    pub fn offered(&self) -> Vec<Candidate> {
        let mut offered = self.offered_in_one_thread();
        offered.extend(self.offered_across_lanes());
        offered.extend(self.offered_on_tensor_cores());
        offered.extend(self.offered_as_convolutions());
        offered.extend(self.offered_in_residues());
        offered
    }

    fn offered_in_one_thread(&self) -> Vec<Candidate> {
        if self.work.is_too_wide_for_a_thread() {
            let reason = "its numbers would not fit in its registers";
            return vec![Err(Refusal::new("a row a thread", reason))];
        }
        let mut offered = vec![Ok(self.in_one_thread())];
        if self.row_bytes().any(|bytes| bytes > 4 * rows::NARROW) {
            offered.push(Ok(self.in_tiles(rows::TILE_WORDS)));
        }
        offered
    }

    fn offered_across_lanes(&self) -> Vec<Candidate> {
        let work = &self.work;
        let is_linear = work.quadratic <= lanes::WIDEST_ALWAYS_ALONE;
        if is_linear && (work.in_one_block > 0 || work.widest <= lanes::WIDEST_SUMS_ALONE) {
            let reason = "its numbers are short enough for one thread";
            return vec![Err(Refusal::new("lanes", reason))];
        }
        let size = work.quadratic.max(work.in_one_block);
        let largest = match work.is_only_gcd {
            true => lanes::LARGEST_GCD_PART,
            false => lanes::LARGEST_PART,
        };
        let offer = |count: u32| {
            // With nothing to multiply, adjacent lanes take adjacent accesses to memory.
            let words = match is_linear {
                true => 4,
                false => size.div_ceil(count as usize).next_multiple_of(2),
            };
            let refusal = |reason| Err(Refusal::new(format!("{count} lanes"), reason));
            if count as usize * words >= 2 * if is_linear { work.widest } else { size } {
                return refusal("half of them would have no words".to_owned());
            } else if is_linear && count < lanes::FEWEST_FOR_SUMS {
                return refusal("their accesses would fill no cache line".to_owned());
            } else if words > largest && count < 32 {
                return refusal(format!("parts of {words} words would not fit in registers"));
            }
            let schedule = self.across_lanes(count, words.min(largest))?;
            let share = Share::of(work.widest, count as usize * words.min(largest));
            match share.blocks * words.min(largest) {
                own if own > lanes::MOST_OWN_WORDS && count < 32 => {
                    refusal(format!("each would hold {own} words of one number"))
                }
                _ => Ok(schedule),
            }
        };
        [2, 4, 8, 16, 32].map(offer).into()
    }

    fn offered_on_tensor_cores(&self) -> Option<Candidate> {
        let refusal = |reason| Some(Err(Refusal::new("the tensor cores", reason)));
        self.spec.modulus.as_ref()?;
        // Across rows, one matrix serves many of them.
        let fewest = (self.spec.across.as_ref()).map_or(tensor::FEWEST_PRODUCTS, |_| 1);
        if self.radix < tensor::FEWEST_WORDS || self.work.products < fewest {
            return refusal("its products are too short or too few to repay a matrix");
        }
        let engines = [Engine::Block, Engine::Warp];
        let ways = [1, 2].map(|lanes| engines.map(|engine| self.folded(engine, lanes)));
        let ways = ways.as_flattened();
        match ways.iter().flatten().next() {
            Some(schedule) if schedule.prefers_calls(&self.work) => {
                refusal("its products are too many to write out")
            }
            Some(&schedule) => Some(Ok(schedule)),
            None => ways.last().cloned(),
        }
    }

    /// Each thread loads and stores its own rows, and takes several if they are short.
    pub fn in_one_thread(&self) -> Schedule {
        let plain = plain(self.spec, &self.work, Tuning::default());
        let ring = match plain.ring {
            // A long divisor is as fast as its reciprocal, which takes long to find.
            RingKind::Stored(Reducer::Barrett) if self.radix >= LONG_DIVISOR => {
                self.for_plain_form(Reducer::Division)
            }
            RingKind::Stored(Reducer::Barrett) if self.radix >= RESCALED_FROM => {
                self.for_plain_form(Reducer::Barrett)
            }
            ring => ring,
        };
        let is_light = self.work.steps <= rows::MOST_REPEATED_STEPS && !self.work.has_loops;
        let staging = match is_light {
            true => Staging::for_short_rows(self.row_bytes().sum()),
            false => plain.staging,
        };
        Schedule {
            ring,
            staging,
            ..plain
        }
    }

    /// Each thread computes one row, which moves in tiles of this many words.
    pub fn in_tiles(&self, words: usize) -> Schedule {
        Schedule {
            staging: Staging::Tiles { words },
            ..self.in_one_thread()
        }
    }

    /// `count` lanes share each row, with an even count of `words` in a part.
    pub fn across_lanes(&self, count: u32, words: usize) -> Candidate {
        let has_prepared = (self.spec.operands.iter()).any(|x| x.shape == Storage::Prepared);
        if self.spec.is_prepare() || has_prepared {
            let reason = "a prepared modulus is for one thread";
            return Err(Refusal::new(format!("{count} lanes"), reason));
        }
        self.in_group(count, words)
    }

    /// The same where the operands are with those lanes already, as a type's values are.
    pub(crate) fn in_group(&self, count: u32, words: usize) -> Candidate {
        let what = format!("{count} lanes");
        let capacity = count as usize * words;
        if self.work.in_one_block > capacity {
            let reason = format!("they do not hold {} words at once", self.work.in_one_block);
            return Err(Refusal::new(what, reason));
        }
        let ring = match self.spec.modulus {
            None => RingKind::Integers,
            _ if !self.spec.montgomery => self.for_plain_form(Reducer::Division),
            _ if capacity > self.radix && self.repays_rescaling() => RingKind::Rescaled,
            _ => RingKind::Stored(Reducer::Montgomery),
        };
        Ok(Schedule {
            holder: Holder::Lanes { count, words },
            ring,
            multiplier: MultiplierKind::Integer,
            staging: Staging::Direct { rows: 1 },
        })
    }

    /// Products are reduced by `engine`, with 1 or 2 lanes for each row.
    pub fn folded(&self, engine: Engine, lanes: u32) -> Candidate {
        let spec = self.spec;
        let machine = self.batch.machine;
        assert!(lanes <= 2, "wider numbers are convolved");
        let words = self.radix.div_ceil(lanes as usize).next_multiple_of(4);
        let shape = Shape {
            engine,
            lanes: lanes as usize,
            words: words.max(tensor::FEWEST_WORDS),
        };
        let has_engine = match engine {
            Engine::Block => machine.has_wgmma(),
            Engine::Warp => machine.has_mma(),
        };
        let faults = [
            (!has_engine, "this GPU has none that may be used"),
            (
                !self.batch.has_one_modulus(spec),
                "each row has a modulus of its own",
            ),
            (!self.batch.has_odd_moduli(spec), "the modulus may be even"),
            (self.work.has_roots, "it takes square roots"),
            (
                shape.words > WIDEST_UNROLLED || shape.shared_bytes() > machine.shared_bytes,
                "its matrix is too large",
            ),
        ];
        if let Some((_, reason)) = faults.into_iter().find(|fault| fault.0) {
            return Err(Refusal::new("the tensor cores", reason));
        }
        let base = match lanes {
            1 => plain(spec, &self.work, Tuning::default()),
            _ => self.across_lanes(lanes, shape.words)?,
        };
        let ring = match base.ring {
            shaped @ RingKind::Shaped(_) => shaped,
            _ => RingKind::Rescaled,
        };
        Ok(Schedule {
            ring,
            multiplier: MultiplierKind::Fold(shape),
            ..base
        })
    }

    /// The ring of a plain formula, which uses `reducer` unless Montgomery's form is worth the trip.
    fn for_plain_form(&self, reducer: Reducer) -> RingKind {
        let may_look = matches!(self.spec.modulus, Some(Modulus::Operand(_)))
            && secrets::of_modulus(self.spec) == Secrecy::Public;
        match self.repays_rescaling() {
            true if self.batch.has_odd_moduli(self.spec) => RingKind::Rescaled,
            true if may_look => RingKind::ByParity(reducer),
            _ => RingKind::Stored(reducer),
        }
    }

    fn repays_rescaling(&self) -> bool {
        self.work.products > PRODUCTS_PER_RESCALING * self.work.residues
    }

    /// The bytes of a row of each result, and of each operand that is not shared.
    fn row_bytes(&self) -> impl Iterator<Item = usize> {
        let operands = self.spec.operand_columns().into_iter().enumerate();
        let own = operands.filter(|(index, _)| !self.batch.is_shared(*index));
        let columns = own
            .map(|(_, column)| column)
            .chain(self.spec.result_columns());
        columns.map(|column| column.size().max(1))
    }
}
