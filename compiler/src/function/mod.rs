//! A formula as a function: set up once under a schedule, then applied any number of times, inside any
//! builder. It knows nothing of where its operands come from.

mod group;
mod inline;
mod residues;
mod rings;
mod shaped;

pub use group::{Condition, Lanes, Shortcut};
pub use inline::{lower, lower_tuned, width_note};
pub use shaped::{factor_weights, lower_by_factor, lower_for_host, plans};

use crate::analysis::Width;
use crate::analysis::secrets::has_secrets;
use crate::formula::{Scalars, lower_formula};
use crate::ir::{Builder, Scope, Special, Word};
use crate::limbs::lanes::convolution;
use crate::limbs::symbolic::prepared;
use crate::limbs::{Integer, Number, Parts, lanes};
use crate::machine::{BLOCK, WARP};
use crate::passes::Rules;
use crate::ring::rns;
use crate::schedule::{Holder, MultiplierKind, RingKind, Schedule, Work};
use carry_chain_syntax::{Error, Modulus, Shape, Spec};
use rings::Rings;
use std::rc::Rc;

/// An operand or a result in one thread: for each of its scalars, the words that the thread holds.
pub type Own = Scalars<Vec<Word>>;

/// A formula whose lengths are literals, ready to be applied.
pub struct Function<'a> {
    spec: &'a Spec,
    prefers_calls: bool,
    held: Rc<Held>,
}

enum Held {
    InThread(Rings<Number>),
    AcrossLanes(Rings<lanes::Number>),
    /// Each application sets up by itself.
    InResidues(Schedule, rns::Shape),
}

impl<'a> Function<'a> {
    /// Does what depends only on the operands that are `fixed`, which must include a modulus. Each
    /// application must give those again. Where `schedule` folds on the tensor cores, all the threads of
    /// a block set up together, and have the same fixed operands.
    pub fn set_up(
        b: &Builder,
        spec: &'a Spec,
        schedule: &Schedule,
        fixed: &[Option<&Own>],
    ) -> Result<Self, Error> {
        let held = match schedule.holder {
            Holder::Thread => Held::InThread(rings::in_thread(b, spec, schedule, fixed)?),
            Holder::Lanes { count, words } => {
                b.form_group(count, words);
                if schedule.multiplier == MultiplierKind::Convolution {
                    convolution::set_up(b, warp_memory(b, spec, words));
                }
                if let MultiplierKind::Residues(shape) = schedule.multiplier {
                    Held::InResidues(*schedule, shape)
                } else {
                    let modulus = modulus_of(b, spec, fixed);
                    Held::AcrossLanes(Rings::for_any_modulus(b, spec, schedule, modulus))
                }
            }
        };
        Self::holding(b, spec, schedule, Rc::new(held))
    }

    /// Another formula with the same clauses and fixed operands, under the same `schedule`. It shares
    /// this one's set-up, so it costs no code to make.
    pub fn beside<'b>(
        &self,
        b: &Builder,
        spec: &'b Spec,
        schedule: &Schedule,
    ) -> Result<Function<'b>, Error> {
        // Such a ring is chosen for its formula, and has no set-up.
        let is_shaped = matches!(schedule.ring, RingKind::Shaped(_));
        if is_shaped && !schedule.uses_tensor_cores() && !std::ptr::eq(spec, self.spec) {
            return Function::set_up(b, spec, schedule, &[]);
        }
        Function::holding(b, spec, schedule, self.held.clone())
    }

    fn holding(
        b: &Builder,
        spec: &'a Spec,
        schedule: &Schedule,
        held: Rc<Held>,
    ) -> Result<Self, Error> {
        Ok(Self {
            spec,
            prefers_calls: b.may_call && schedule.prefers_calls(&Work::of(spec)?),
            held,
        })
    }

    /// The results for these `operands`.
    pub fn apply(&self, b: &Builder, operands: &[Own]) -> Result<Vec<Own>, Error> {
        let apply = || match &*self.held {
            Held::InThread(rings) => apply(b, self.spec, rings, operands),
            Held::AcrossLanes(rings) => apply(b, self.spec, rings, operands),
            Held::InResidues(schedule, shape) => {
                residues::apply(b, self.spec, schedule, *shape, operands)
            }
        };
        if self.prefers_calls {
            b.seldom(apply)
        } else {
            apply()
        }
    }
}

fn apply<N>(b: &Builder, spec: &Spec, rings: &Rings<N>, operands: &[Own]) -> Result<Vec<Own>, Error>
where
    N: Integer<Limbs: Parts<Own = Vec<Word>>> + 'static,
{
    apply_in::<N>(b, spec, operands, |rows| {
        rings.with_each(b, |ring| lower_formula(b, spec, rows, ring))
    })
}

/// The thread's words of what `formula` makes of the rows of the `operands`.
fn apply_in<N>(
    b: &Builder,
    spec: &Spec,
    operands: &[Own],
    formula: impl FnOnce(&[Scalars<N::Limbs>]) -> Result<Vec<Scalars<N::Limbs>>, Error>,
) -> Result<Vec<Own>, Error>
where
    N: Integer<Limbs: Parts<Own = Vec<Word>>>,
{
    let rows = |(index, own): (usize, &Own)| {
        let width = scalar_width(spec, &spec.operands[index].element_shape());
        Vec::from_iter(own.iter().map(|words| Parts::from_own(b, words, &width)))
    };
    let operands = Vec::from_iter(operands.iter().enumerate().map(rows));
    let results = formula(&operands)?;
    let own = |rows: Scalars<N::Limbs>| rows.iter().map(|row| row.own(b)).collect();
    Ok(results.into_iter().map(own).collect())
}

/// The start of this warp's own shared memory, for convolutions with `words` words in a part.
fn warp_memory(b: &Builder, spec: &Spec, words: usize) -> Word {
    if b.borrows_memory {
        // The type's library gives each warp its place. Some lane may still read it for the last formula.
        b.barrier(Scope::Warp);
        return b.reserve(convolution::bytes(words, false));
    }
    let bytes = convolution::bytes(words, spec.modulus.is_some());
    let warp = b.shift_right(b.special(Special::Thread, BLOCK - 1), WARP.ilog2());
    b.element(b.reserve(bytes * (BLOCK as usize / WARP)), warp, bytes)
}

/// The row of the modulus: a constant, or one of the `fixed` operands.
fn modulus_of<L>(b: &Builder, spec: &Spec, fixed: &[Option<&Own>]) -> Option<L>
where
    L: Parts<Own = Vec<Word>>,
{
    Some(match spec.modulus.as_ref()? {
        Modulus::Constant(modulus) => Number::constant(modulus.clone()).limbs.into(),
        Modulus::Operand(index) => {
            let own = fixed[*index].expect("a modulus is fixed");
            L::from_own(
                b,
                &own[0],
                &scalar_width(spec, &spec.operands[*index].shape),
            )
        }
    })
}

/// The words of a scalar of this `shape`. A `bool` has one.
pub fn scalar_width(spec: &Spec, shape: &Shape) -> Width {
    match shape {
        Shape::Bool | Shape::Word => 1.into(),
        Shape::Limbs(length) => Width::of(spec, length),
        Shape::Prepared => {
            let modulus = Width::of(spec, &spec.limbs);
            (0..prepared::NUMBERS).fold(prepared::WORDS.into(), |all, _| modulus.plus(all))
        }
    }
}

/// A builder that keeps to the items of `spec`, and has its text as a heading.
pub fn builder(spec: &Spec) -> Builder {
    let mut b = Builder::default();
    b.split = rules(spec).split;
    b.constant_time = spec.constant_time;
    b.has_secrets = has_secrets(spec);
    b.may_guard = spec.split.is_none() && !spec.flag_free && !spec.constant_time;
    b.note(&spec.text);
    b
}

/// What the items of `spec` hold its inline code to.
pub fn rules(spec: &Spec) -> Rules {
    let words = |limbs: u32| (limbs * (spec.limb_bits / 32)) as usize;
    Rules {
        split: spec.split.map(words),
        flag_free: spec.flag_free,
        is_kernel: false,
    }
}
