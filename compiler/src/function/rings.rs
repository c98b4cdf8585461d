//! Makes the ring that a schedule names.

use super::{Lanes, Own, modulus_of, shaped};
use crate::analysis::Width;
use crate::formula::Scalars;
use crate::ir::{Builder, Word};
use crate::limbs::bits::odd_mask;
use crate::limbs::lanes::convolution::Montgomery;
use crate::limbs::modular::negated_inverse_of_row;
use crate::limbs::{Integer, Number, Parts, Whole};
use crate::ring::Ring;
use crate::ring::modulus::{AnyModulus, Reducer};
use crate::ring::rescaled::Rescaled;
use crate::ring::setup::Setup;
use crate::ring::tensor::Fold;
use crate::schedule::{Holder, MultiplierKind, RingKind, Schedule};
use carry_chain_syntax::{Error, Shape, Spec};

type Results<N> = Result<Vec<Scalars<<N as Integer>::Limbs>>, Error>;

/// What a formula's residues are in.
pub enum Rings<N: Integer> {
    None,
    One(Box<dyn Ring<N>>),
    /// One of two, by the parity of the modulus. Each is set up in its own branch.
    ByParity(Box<Parity<N>>),
    /// There is no formula: the set-up is the result, as `prepare` asks.
    Prepared(N::Limbs),
}

pub struct Parity<N: Integer> {
    modulus: N::Limbs,
    radix: Width,
    working: usize,
    multiplier: MultiplierKind,
    even: Reducer,
}

/// The rings of a formula in one thread's registers.
pub fn in_thread(
    b: &Builder,
    spec: &Spec,
    schedule: &Schedule,
    fixed: &[Option<&Own>],
) -> Result<Rings<Number>, Error> {
    Ok(match (schedule.ring, schedule.multiplier) {
        (RingKind::Shaped(tuning), MultiplierKind::Integer) => {
            Rings::One(shaped::cheapest(spec, tuning)?)
        }
        (RingKind::Shaped(_), MultiplierKind::Fold(shape)) => {
            Rings::One(shaped::on_tensor_cores(b, spec, shape, fixed))
        }
        _ => Rings::for_any_modulus(b, spec, schedule, modulus_of(b, spec, fixed)),
    })
}

impl<N: Integer + 'static> Rings<N> {
    /// The rings that make no use of the shape of `modulus`, which may be prepared.
    pub fn for_any_modulus(
        b: &Builder,
        spec: &Spec,
        schedule: &Schedule,
        modulus: Option<N::Limbs>,
    ) -> Self {
        let Some(modulus) = modulus else {
            return Self::None;
        };
        let radix = Width::of(spec, &spec.limbs);
        let working = match (schedule.holder, schedule.multiplier) {
            (_, MultiplierKind::Fold(shape)) => shape.lanes * shape.words,
            (_, MultiplierKind::Convolution) => {
                Montgomery::radix(radix.at(0), b.group().capacity())
            }
            (Holder::Lanes { count, words }, _) => count as usize * words,
            (Holder::Thread, _) => radix.at(0),
        };
        let is_prepared = spec.operands.iter().any(|x| x.shape == Shape::Prepared);
        let stored = || match is_prepared {
            true => Setup::prepared(b, &modulus, &radix),
            false => Setup::new(b, modulus.resized(b, &radix)),
        };
        // A prepared modulus starts with itself.
        let alone = || match is_prepared {
            true => modulus.resized(b, &radix),
            false => modulus.clone(),
        };
        match schedule.ring {
            _ if spec.is_prepare() => Self::Prepared(prepare(b, spec, stored())),
            RingKind::Stored(Reducer::Montgomery) => Self::One(Box::new(multiplied_by::<N>(
                b,
                stored(),
                schedule.multiplier,
            ))),
            RingKind::Stored(reducer) => Self::One(Box::new(AnyModulus::new(b, stored(), reducer))),
            RingKind::Rescaled => {
                let ring = montgomery::<N>(b, &alone(), working, schedule.multiplier);
                Self::One(Box::new(Rescaled::new(ring, radix.at(0), spec.montgomery)))
            }
            RingKind::ByParity(even) => Self::ByParity(Box::new(Parity {
                modulus: alone(),
                radix,
                working,
                multiplier: schedule.multiplier,
                even,
            })),
            RingKind::Integers | RingKind::Shaped(_) => unreachable!("it serves any modulus"),
        }
    }

    /// What `formula` gives in the ring that suits the row.
    pub fn with_each(
        &self,
        b: &Builder,
        formula: impl Fn(Option<&dyn Ring<N>>) -> Results<N>,
    ) -> Results<N> {
        match self {
            Self::None => formula(None),
            Self::One(ring) => formula(Some(&**ring)),
            Self::ByParity(parity) => parity.branch(b, formula),
            Self::Prepared(words) => Ok(vec![vec![words.clone()]]),
        }
    }
}

/// The result of `prepare`. Across lanes it leaves out the numbers that the type's formulas never read,
/// since no compiler removes a shuffle.
fn prepare<L: Parts>(b: &Builder, spec: &Spec, mut setup: Setup<L>) -> L {
    if L::IS_SHARED {
        let convolves_as_stored =
            Lanes::of(spec).is_some_and(|lanes| lanes.convolves_as_stored(spec));
        setup.reciprocal = match convolves_as_stored {
            true => negated_inverse_of_row(b, &setup.modulus),
            false => setup.modulus.zeroed(),
        };
        if !spec.montgomery {
            setup.one = setup.modulus.zeroed();
            setup.r_squared = setup.modulus.zeroed();
        }
    }
    setup.words(b)
}

/// The ring of an odd `modulus`, with an R of `words` words.
fn montgomery<N: Integer>(
    b: &Builder,
    modulus: &N::Limbs,
    words: usize,
    multiplier: MultiplierKind,
) -> AnyModulus<N> {
    multiplied_by(
        b,
        Setup::new(b, modulus.resized(b, &words.into())),
        multiplier,
    )
}

/// The ring in Montgomery's form whose R is that of `setup`.
fn multiplied_by<N: Integer>(
    b: &Builder,
    setup: Setup<N::Limbs>,
    multiplier: MultiplierKind,
) -> AnyModulus<N> {
    let prepared_inverse = setup.is_prepared.then(|| setup.reciprocal.clone());
    let ring = AnyModulus::<N>::new(b, setup, Reducer::Montgomery);
    match multiplier {
        MultiplierKind::Integer | MultiplierKind::Residues(_) => ring,
        MultiplierKind::Fold(shape) => {
            ring.with_multiplier(b, |own| Box::new(Fold::new(b, shape, own)))
        }
        MultiplierKind::Convolution => {
            let words = ring.words();
            let inverse = match ring.modulus().value(b) {
                Some(constant) => Some(Montgomery::inverse_of_constant(b, constant, words)),
                None => prepared_inverse.map(|inverse| ring.own_words(b, &inverse)),
            };
            ring.with_multiplier(b, |own| Box::new(Montgomery::new(b, own, words, inverse)))
        }
    }
}

impl<N: Integer> Parity<N> {
    fn branch(
        &self,
        b: &Builder,
        formula: impl Fn(Option<&dyn Ring<N>>) -> Results<N>,
    ) -> Results<N> {
        let is_even = b.and(b.not(odd_mask(b, &self.modulus)), Word::ONE);
        let any_even = N::Limbs::agree(b, is_even);
        // The slow branch is first, so that no operand stays alive through the fast one.
        let mut cells = Ok(Vec::new());
        b.if_rare(any_even, || {
            let setup = Setup::new(b, self.modulus.resized(b, &self.radix));
            let results = formula(Some(&AnyModulus::new(b, setup, self.even)));
            let cells_of =
                |rows: &Scalars<N::Limbs>| Vec::from_iter(rows.iter().map(|x| x.cell(b)));
            cells = results.map(|results| results.iter().map(cells_of).collect());
        });
        let cells = cells?;
        let mut outcome = Ok(());
        b.if_less(any_even, 1, || {
            let ring = montgomery::<N>(b, &self.modulus, self.working, self.multiplier);
            outcome = formula(Some(&Rescaled::new(ring, self.radix.at(0), false))).map(|results| {
                for (row, cell) in results.iter().flatten().zip(cells.iter().flatten()) {
                    row.write(b, cell);
                }
            });
        });
        outcome?;
        let read = |cells: &Vec<_>| cells.iter().map(|cell| Whole::read(b, cell)).collect();
        Ok(cells.iter().map(read).collect())
    }
}
