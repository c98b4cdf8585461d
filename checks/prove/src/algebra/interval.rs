//! Closed intervals.

use super::{Dyadic, operator};

/// From `low` to `high`, both included. It is empty if they cross.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: Dyadic,
    pub high: Dyadic,
}

impl Interval {
    pub fn new(low: impl Into<Dyadic>, high: impl Into<Dyadic>) -> Self {
        let (low, high) = (low.into(), high.into());
        Self { low, high }
    }

    pub fn point(value: Dyadic) -> Self {
        Self::new(value.clone(), value)
    }

    /// The values of an unsigned number of `bits` bits.
    pub fn unsigned(bits: i64) -> Self {
        Self::new(0, Dyadic::ones(bits))
    }

    /// The values of a two's complement number of `bits` bits.
    pub fn signed(bits: i64) -> Self {
        Self::new(Dyadic::power(bits - 1).negated(), Dyadic::ones(bits - 1))
    }

    pub fn is_empty(&self) -> bool {
        self.low > self.high
    }

    /// Its only value.
    pub fn single(&self) -> Option<&Dyadic> {
        (self.low == self.high).then_some(&self.low)
    }

    pub fn is_within(&self, outer: &Self) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn intersection(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// The least interval that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The integers in it.
    pub fn integers(&self) -> Self {
        Self::new(self.low.ceil(), self.high.floor())
    }

    /// The floors of its values divided by 2^bits.
    pub fn quotients(&self, bits: i64) -> Self {
        Self::new(
            self.low.shifted(-bits).floor(),
            self.high.shifted(-bits).floor(),
        )
    }

    /// Each value plus `offset`.
    pub fn moved(&self, offset: &Dyadic) -> Self {
        Self::new(&self.low + offset, &self.high + offset)
    }

    /// Each value times `factor`.
    pub fn scaled(&self, factor: &Dyadic) -> Self {
        match factor.is_negative() {
            true => Self::new(&self.high * factor, &self.low * factor),
            false => Self::new(&self.low * factor, &self.high * factor),
        }
    }
}

operator!(Add, add, Interval, |x, y| Interval::new(
    &x.low + &y.low,
    &x.high + &y.high
));
operator!(Mul, mul, Interval, |x, y| x
    .scaled(&y.low)
    .hull(x.scaled(&y.high)));
