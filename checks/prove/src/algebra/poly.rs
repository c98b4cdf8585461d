//! Polynomials in integer variables, with dyadic coefficients.

use super::{Dyadic, Interval, Modulus, clock, operator};
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeSet;
use std::collections::btree_map::{BTreeMap, Entry};

/// An integer variable. Those made later compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var {
    pub index: u32,
    /// It is 0 or 1, and so equals its square.
    pub is_bit: bool,
}

/// A product of variables, the latest first.
pub type Monomial = SmallVec<[Var; 3]>;

/// A sum of terms, none of which has a coefficient of 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Poly(BTreeMap<Monomial, Dyadic>);

impl From<Var> for Poly {
    fn from(var: Var) -> Self {
        Self::from_iter([(smallvec![var], Dyadic::power(0))])
    }
}

impl FromIterator<(Monomial, Dyadic)> for Poly {
    fn from_iter<I: IntoIterator<Item = (Monomial, Dyadic)>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms
            .into_iter()
            .for_each(|(monomial, factor)| sum.add_term(monomial, factor));
        sum
    }
}

impl Poly {
    pub fn constant(value: impl Into<Dyadic>) -> Self {
        Self::from_iter([(Monomial::new(), value.into())])
    }

    /// The number whose 32-bit limbs are `words`, least significant first.
    pub fn pack(words: &[Self]) -> Self {
        let weighted = words
            .iter()
            .zip(0..)
            .map(|(word, index)| word.shifted(32 * index));
        weighted.flat_map(|word| word.0).collect()
    }

    fn add_term(&mut self, monomial: Monomial, factor: Dyadic) {
        clock::tick(1 + monomial.len() as u64);
        match self.0.entry(monomial) {
            _ if factor.is_zero() => {}
            Entry::Vacant(entry) => drop(entry.insert(factor)),
            Entry::Occupied(mut entry) => match entry.get() + factor {
                sum if sum.is_zero() => drop(entry.remove()),
                sum => *entry.get_mut() = sum,
            },
        }
    }

    pub fn terms(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&Monomial, &Dyadic)> + ExactSizeIterator {
        self.0.iter()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn coefficient(&self, monomial: &[Var]) -> Dyadic {
        self.0.get(monomial).cloned().unwrap_or_default()
    }

    pub fn as_constant(&self) -> Option<Dyadic> {
        self.0
            .keys()
            .all(Monomial::is_empty)
            .then(|| self.coefficient(&[]))
    }

    /// The `x` of `a*x + b`, if it is no more than that.
    pub fn sole_var(&self) -> Option<Var> {
        let mut monomials = self.0.keys().filter(|monomial| !monomial.is_empty());
        match (monomials.next()?.as_slice(), monomials.next()) {
            (&[var], None) => Some(var),
            _ => None,
        }
    }

    pub fn vars(&self) -> BTreeSet<Var> {
        self.0.keys().flatten().copied().collect()
    }

    pub fn contains(&self, var: Var) -> bool {
        self.0.keys().any(|monomial| monomial.contains(&var))
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Monomial::len).max().unwrap_or(0)
    }

    /// Whether every coefficient is an integer times 2^bits.
    pub fn is_multiple_of_power(&self, bits: i64) -> bool {
        self.0
            .values()
            .all(|factor| factor.is_multiple_of_power(bits))
    }

    /// Changes each coefficient.
    pub fn map(&self, change: impl Fn(&Monomial, &Dyadic) -> Dyadic) -> Self {
        let changed = self
            .0
            .iter()
            .map(|(monomial, factor)| (monomial.clone(), change(monomial, factor)));
        Self(changed.filter(|term| !term.1.is_zero()).collect())
    }

    pub fn scaled(&self, by: &Dyadic) -> Self {
        self.map(|_, factor| factor * by)
    }

    /// Times 2^bits.
    pub fn shifted(&self, bits: i64) -> Self {
        self.map(|_, factor| factor.shifted(bits))
    }

    /// Times the least power of two that makes its coefficients integers.
    pub fn without_twos(&self) -> Self {
        let zeros = self.0.values().map(Dyadic::trailing_zeros).min();
        self.shifted(-zeros.unwrap_or(0))
    }

    pub fn negated(&self) -> Self {
        self.map(|_, factor| factor.negated())
    }

    /// `1 - self`
    pub fn complement(&self) -> Self {
        Self::constant(1) - self
    }

    pub fn reduced(&self, modulus: &Modulus) -> Self {
        self.clone().into_reduced(modulus)
    }

    fn into_reduced(self, modulus: &Modulus) -> Self {
        let mut terms = self.without_powers_of_bits().0;
        terms.retain(|monomial, factor| {
            *factor = match *modulus {
                Modulus::Operand { var, is_odd }
                    if monomial.contains(&var) && (is_odd || factor.is_multiple_of_power(0)) =>
                {
                    Dyadic::default()
                }
                _ => modulus.reduce(std::mem::take(factor)),
            };
            !factor.is_zero()
        });
        Self(terms)
    }

    /// The product, in which a bit's square is still written as one.
    fn times(&self, other: &Self) -> Self {
        let pairs = self
            .0
            .iter()
            .flat_map(|left| other.0.iter().map(move |right| (left, right)));
        pairs
            .map(|(left, right)| (joined(left.0, right.0), left.1 * right.1))
            .collect()
    }

    fn without_powers_of_bits(self) -> Self {
        if !self.0.keys().any(|monomial| {
            monomial
                .windows(2)
                .any(|pair| pair[0] == pair[1] && pair[0].is_bit)
        }) {
            return self;
        }
        let once = |(mut monomial, factor): (Monomial, Dyadic)| {
            monomial.dedup_by(|next, last| next == last && next.is_bit);
            (monomial, factor)
        };
        self.0.into_iter().map(once).collect()
    }

    /// With `value` in place of `var`. The value may hold `var` itself. A carry's square is kept,
    /// since it must cancel as a square if the carry is replaced in turn.
    pub fn substitute(&self, var: Var, value: &Self) -> Self {
        let (mut sum, mut powers) = (Self::default(), Vec::<Self>::new());
        for (monomial, factor) in &self.0 {
            let rest: Monomial = monomial
                .iter()
                .copied()
                .filter(|&other| other != var)
                .collect();
            let power = monomial.len() - rest.len();
            if power == 0 {
                sum.add_term(rest, factor.clone());
                continue;
            }
            while powers.len() < power {
                powers.push(
                    powers
                        .last()
                        .map_or_else(|| value.clone(), |last| last.times(value)),
                );
            }
            for (own, weight) in &powers[power - 1].0 {
                sum.add_term(joined(&rest, own), factor * weight);
            }
        }
        sum
    }

    /// Visits the variables from the latest to the earliest, and replaces each by what `rule` gives
    /// for it and the terms that it leads. A variable that `rule` brings back is not visited again.
    pub fn rewrite(
        self,
        modulus: Option<&Modulus>,
        mut rule: impl FnMut(Var, &Self) -> Option<Self>,
    ) -> Self {
        // A term waits under its latest variable that is still to be visited, so a step costs only
        // the terms that it changes.
        let mut waiting: BTreeMap<Option<Var>, Self> = BTreeMap::new();
        let (mut terms, mut visited) = (self, None);
        loop {
            for (monomial, factor) in terms.0 {
                let next = monomial
                    .iter()
                    .copied()
                    .find(|&var| visited.is_none_or(|last| var < last));
                waiting.entry(next).or_default().add_term(monomial, factor);
            }
            (visited, terms) = waiting.pop_last().unwrap_or_default();
            if let Some(modulus) = modulus {
                terms = terms.into_reduced(modulus);
            }
            let Some(var) = visited else { return terms };
            if let Some(value) = (!terms.is_zero()).then(|| rule(var, &terms)).flatten() {
                terms = terms.substitute(var, &value);
            }
        }
    }

    pub fn evaluate<'a>(&self, value: impl Fn(Var) -> &'a Dyadic) -> Dyadic {
        let term = |(monomial, factor): (&Monomial, &Dyadic)| {
            monomial
                .iter()
                .fold(factor.clone(), |product, &var| product * value(var))
        };
        self.0
            .iter()
            .map(term)
            .fold(Dyadic::default(), |sum, term| sum + term)
    }

    /// An interval that holds its value, given one for each variable.
    pub fn range<'a>(&self, range: impl Fn(Var) -> &'a Interval) -> Interval {
        let terms = self
            .0
            .iter()
            .map(|(monomial, factor)| Self::monomial_range(monomial, &range).scaled(factor));
        terms.fold(Interval::point(Dyadic::default()), |sum, term| sum + term)
    }

    pub fn monomial_range<'a>(monomial: &[Var], range: impl Fn(Var) -> &'a Interval) -> Interval {
        let Some((&first, rest)) = monomial.split_first() else {
            return Interval::point(Dyadic::power(0));
        };
        let product = rest
            .iter()
            .fold(range(first).clone(), |product, &var| product * range(var));
        match rest {
            [second] if *second == first => Interval::new(product.low.max(0.into()), product.high),
            _ => product,
        }
    }
}

fn joined(left: &[Var], right: &[Var]) -> Monomial {
    let mut monomial: Monomial = left.iter().chain(right).copied().collect();
    monomial.sort_unstable_by(|first, second| second.cmp(first));
    monomial
}

operator!(Add, add, Poly, |x, y| {
    let mut sum = x.clone();
    y.0.iter()
        .for_each(|(monomial, factor)| sum.add_term(monomial.clone(), factor.clone()));
    sum
});
operator!(Sub, sub, Poly, |x, y| std::ops::Add::add(x, y.negated()));
operator!(Mul, mul, Poly, |x, y| x.times(y).without_powers_of_bits());
