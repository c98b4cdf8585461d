//! A modulus that is an operand: what is below it, and which words invert its lowest.

use super::{Definition, Facts};
use crate::algebra::{Dyadic, Interval, Modulus, Monomial, Poly, Var};
use std::collections::{BTreeSet, HashMap};

/// An inverse is checked for each value of this many low bits of the modulus.
const LOW_BITS: i64 = 6;
/// No more steps than this may go into an inverse.
const MAX_STEPS: usize = 400;
/// How many low bits of a value are followed.
const PRECISION: i64 = 96;
/// A number is looked for below this many times the modulus.
const MULTIPLES: u32 = 4;

#[derive(Default)]
pub struct Tables {
    /// The modulus, and its lowest word if that is odd.
    operand: Option<(Var, Option<Var>)>,
    /// Numbers that are below so many times the modulus.
    below: HashMap<Var, u32>,
    /// Words whose product with that lowest word is this constant modulo 2^32, or was not shown to be.
    inverses: HashMap<Var, Option<Dyadic>>,
}

/// A value that is congruent to `poly` modulo 2^`bits`.
#[derive(Clone, Default)]
struct LowBits {
    poly: Poly,
    bits: i64,
}

impl Facts {
    /// The modulus made of the inputs `words`. It is promised to be from 1 to `greatest`, and perhaps odd.
    pub fn input_modulus(&mut self, words: &[Poly], greatest: Dyadic, is_odd: bool) -> Poly {
        let modulus = self.input_number(words, Interval::new(1, greatest));
        let lowest = words[0].sole_var().filter(|_| is_odd);
        self.modulus.operand = modulus.sole_var().map(|var| (var, lowest));
        modulus
    }

    /// The input `number` is promised to be below `multiple` times the modulus.
    pub fn promise_below(&mut self, number: &Poly, multiple: u32) {
        let var = number.sole_var().filter(|&var| *number == var.into());
        self.modulus.below.extend(var.map(|var| (var, multiple)));
    }

    /// The parts of `modulus`, which is a positive constant or the operand.
    pub(super) fn factors(&self, modulus: &Poly) -> Vec<Modulus> {
        match (modulus.as_constant(), self.modulus.operand) {
            (Some(constant), _) => Modulus::factors(&constant),
            (None, Some((var, lowest))) if *modulus == var.into() => vec![Modulus::Operand {
                var,
                is_odd: lowest.is_some(),
            }],
            _ => unreachable!("a modulus is a constant or the operand"),
        }
    }

    pub(super) fn is_odd(&self, modulus: &Poly) -> bool {
        let is_odd = |factor: &Modulus| {
            matches!(
                factor,
                Modulus::Odd(_) | Modulus::Operand { is_odd: true, .. }
            )
        };
        self.factors(modulus).iter().all(is_odd)
    }

    /// `number` less a multiple of the modulus, if that is known to be negative.
    pub(super) fn excess_over_modulus(&self, number: Var) -> Option<Poly> {
        let multiple = Dyadic::from(*self.modulus.below.get(&number)?);
        Some(Poly::from(number) - Poly::from(self.modulus.operand?.0).scaled(&multiple))
    }

    /// Tries to show that a new number is below a small multiple of the modulus.
    pub(super) fn relate_to_modulus(&mut self, number: Var) {
        let Some((modulus, _)) = self.modulus.operand else {
            return;
        };
        let is_below = |&multiple: &u32| {
            let excess = Poly::from(number) - Poly::from(modulus).scaled(&multiple.into());
            self.samples(&excess).iter().all(Dyadic::is_negative)
                && self.is_within(&excess, &Interval::new(self.range(&excess).low, -1))
        };
        if !self.modulus.below.contains_key(&number)
            && let Some(multiple) = (1..=MULTIPLES).find(is_below)
        {
            self.modulus.below.insert(number, multiple);
        }
    }

    /// An upper bound on `value` that uses what is below the modulus, if it holds the modulus.
    pub(super) fn greatest_given_modulus(&self, value: &Poly) -> Option<Dyadic> {
        let modulus = self
            .modulus
            .operand
            .filter(|operand| value.contains(operand.0))?
            .0;
        let range = |var| &self.variable(var).range;
        let (mut slope, mut rest) = (Vec::new(), Vec::new());
        for (monomial, factor) in value.terms() {
            let without = |place: usize| {
                Monomial::from_vec([&monomial[..place], &monomial[place + 1..]].concat())
            };
            let rises =
                !factor.is_negative() && monomial.iter().all(|&var| !range(var).low.is_negative());
            let mut places = monomial.iter().enumerate();
            let below =
                places.find_map(|(place, var)| Some((place, *self.modulus.below.get(var)?)));
            match (monomial.iter().position(|&var| var == modulus), below) {
                (Some(place), _) => slope.push((without(place), factor.clone())),
                (None, Some((place, multiple))) if rises => {
                    slope.push((without(place), factor * Dyadic::from(multiple)));
                    rest.push((without(place), factor.negated()));
                }
                _ => rest.push((monomial.clone(), factor.clone())),
            }
        }
        let [slope, rest] = [slope, rest].map(|terms| Poly::from_iter(terms).range(range));
        Some((slope * range(modulus) + rest).high)
    }

    /// Looks among the words that multiply the modulus's lowest in `value` for one that inverts it.
    pub(super) fn find_inverses(&mut self, value: &Poly) {
        let Some((_, Some(lowest))) = self.modulus.operand else {
            return;
        };
        let partners = value
            .terms()
            .filter(|term| term.0.contains(&lowest))
            .flat_map(|term| term.0);
        for &word in partners {
            if !self.modulus.inverses.contains_key(&word) {
                let product = self.constant_product(word, lowest);
                self.modulus.inverses.insert(word, product);
            }
        }
    }

    /// `value` modulo 2^bits, in which a word and its inverse have cancelled.
    pub(super) fn low_bits(&self, value: &Poly, bits: i64) -> Poly {
        let lowest = self.modulus.operand.and_then(|operand| operand.1);
        let Some(lowest) = lowest.filter(|_| bits <= 32 && value.is_multiple_of_power(0)) else {
            return value.reduced(&Modulus::Power(bits));
        };
        let cancel = |(monomial, factor): (&Monomial, &Dyadic)| {
            let inverse = |&var: &Var| Some((var, self.modulus.inverses.get(&var)?.as_ref()?));
            let (mut rest, mut factor) = (monomial.clone(), factor.clone());
            if let Some(place) = monomial.iter().position(|&var| var == lowest) {
                let mut others =
                    Monomial::from_vec([&monomial[..place], &monomial[place + 1..]].concat());
                if let Some((place, (_, product))) = others
                    .iter()
                    .map(inverse)
                    .enumerate()
                    .find_map(|(place, found)| Some((place, found?)))
                {
                    others.remove(place);
                    (rest, factor) = (others, factor * product);
                }
            }
            (rest, factor)
        };
        Poly::from_iter(value.terms().map(cancel)).reduced(&Modulus::Power(bits))
    }

    /// What `word * odd` is modulo 2^32, if that is the same for every odd value of the input `odd`.
    ///
    /// For each value of its low bits, `word` is a polynomial in the rest of `odd`. Newton's steps
    /// double the power of 2 in every coefficient of the error, until none is left.
    fn constant_product(&self, word: Var, odd: Var) -> Option<Dyadic> {
        let product = Poly::from(word) * Poly::from(odd);
        let samples = Vec::from_iter(
            self.samples(&product)
                .iter()
                .map(|sample| sample.divide(32).1),
        );
        let constant =
            Some(&samples[0]).filter(|&first| samples.iter().all(|sample| sample == first))?;
        let (mut steps, mut waiting) = (BTreeSet::new(), vec![word, odd]);
        while let Some(var) = waiting.pop().filter(|_| steps.len() < MAX_STEPS) {
            match &self.variable(var).definition {
                _ if !steps.insert(var) => {}
                Definition::Free => {}
                Definition::Equal(value) => waiting.extend(value.vars()),
                Definition::Quotient(division) | Definition::Remainder(division) => {
                    waiting.extend(division.dividend.vars())
                }
            }
        }
        let error = product - Poly::constant(constant.clone());
        let vanishes = |low: i64| {
            let mut known = HashMap::new();
            for &var in &steps {
                let value = match var == odd {
                    true => LowBits {
                        poly: Poly::from(odd).shifted(LOW_BITS) + Poly::constant(low),
                        bits: PRECISION,
                    },
                    false => LowBits::defined(&self.variable(var).definition, &known),
                };
                known.insert(var, value);
            }
            let error = LowBits::of(&error, &known);
            error.bits >= 32 && error.poly.is_multiple_of_power(32)
        };
        (1..1 << LOW_BITS)
            .step_by(2)
            .all(vanishes)
            .then(|| constant.clone())
    }
}

/// The default says nothing, and so holds of any integer.
impl LowBits {
    fn of(value: &Poly, known: &HashMap<Var, Self>) -> Self {
        let fraction = value
            .terms()
            .map(|term| -term.1.trailing_zeros())
            .fold(0, i64::max);
        let (mut sum, mut bits) = (Poly::default(), PRECISION);
        for (monomial, factor) in value.shifted(fraction).terms() {
            let mut term = Poly::constant(factor.clone());
            for var in monomial {
                let own = known.get(var).cloned().unwrap_or_default();
                bits = bits.min(own.bits + factor.trailing_zeros());
                term = (term * own.poly).reduced(&Modulus::Power(PRECISION));
            }
            sum = sum + term;
        }
        let poly = sum.reduced(&Modulus::Power(bits));
        match bits >= fraction && poly.is_multiple_of_power(fraction) {
            true => Self {
                poly: poly.shifted(-fraction),
                bits: bits - fraction,
            },
            false => Self::default(),
        }
    }

    fn defined(definition: &Definition, known: &HashMap<Var, Self>) -> Self {
        let (division, is_quotient) = match definition {
            Definition::Free => return Self::default(),
            Definition::Equal(value) => return Self::of(value, known),
            Definition::Quotient(division) => (division, true),
            Definition::Remainder(division) => (division, false),
        };
        let Self { poly, bits } = Self::of(&division.dividend, known);
        let remainder = Poly::constant(poly.coefficient(&[]).divide(division.bits).1);
        let rest = &poly - &remainder;
        match (
            bits >= division.bits && rest.is_multiple_of_power(division.bits),
            is_quotient,
        ) {
            (true, true) => Self {
                poly: rest.shifted(-division.bits),
                bits: bits - division.bits,
            },
            (true, false) => Self {
                poly: remainder,
                bits: PRECISION,
            },
            (false, true) => Self::default(),
            (false, false) => Self {
                poly,
                bits: bits.min(division.bits),
            },
        }
    }
}
