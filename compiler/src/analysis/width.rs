//! Counts of words, which may be known only in terms of the symbolic lengths.

use crate::ir::Index;
use crate::machine::tuned::limbs::TYPICAL_LENGTH;
use carry_chain_syntax::{Length, Span, Spec};
use std::collections::BTreeMap;

/// With more sums than this, a width is rounded up to one sum, so that formulas stay short.
const MOST_SUMS: usize = 4;

/// A factor for each symbolic length, by where it is written, and one for `None`, which is 1.
type Sum = BTreeMap<Option<(usize, usize)>, usize>;

/// The greatest of some sums.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Width(Vec<Sum>);

/// Whether `x <= y` for all lengths, each of which is at least 1.
fn is_at_most(x: &Sum, y: &Sum) -> bool {
    let mut lengths = x.iter().filter(|term| term.0.is_some());
    lengths.all(|(length, factor)| Some(factor) <= y.get(length)) && value(x, 1) <= value(y, 1)
}

fn value(sum: &Sum, length: usize) -> usize {
    let term = |(name, factor): (&Option<_>, &usize)| factor * name.map_or(1, |_| length);
    sum.iter().map(term).sum()
}

fn merged(mut x: Sum, y: &Sum, op: fn(usize, usize) -> usize) -> Sum {
    for (&name, &factor) in y {
        let own = x.entry(name).or_default();
        *own = op(*own, factor);
    }
    x
}

impl Width {
    /// The 32-bit words in `length` limbs.
    pub fn of(spec: &Spec, length: &Length) -> Self {
        let words = spec.limb_bits as usize / 32;
        match *length {
            Length::Literal(limbs) => (limbs as usize * words).into(),
            Length::Symbolic(Span { start, end }) => {
                Self(vec![[(None, 0), (Some((start, end)), words)].into()])
            }
        }
    }

    fn greatest(sums: impl Iterator<Item = Sum>) -> Self {
        let mut kept: Vec<Sum> = Vec::new();
        for sum in sums {
            if !kept.iter().any(|other| is_at_most(&sum, other)) {
                kept.retain(|other| !is_at_most(other, &sum));
                kept.push(sum);
            }
        }
        if kept.len() > MOST_SUMS {
            let above = |all, sum| merged(all, sum, usize::max);
            kept = vec![kept.iter().fold(Sum::new(), above)];
        }
        kept.sort();
        Self(kept)
    }

    /// At least the greater of the two.
    pub fn max(&self, other: &Self) -> Self {
        Self::greatest(self.0.iter().chain(&other.0).cloned())
    }

    /// At least the sum of the two.
    pub fn plus(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let pairs = (self.0.iter()).flat_map(|x| other.0.iter().map(move |y| (x, y)));
        Self::greatest(pairs.map(|(x, y)| merged(x.clone(), y, usize::saturating_add)))
    }

    /// Whether this is at most `other`, whatever the lengths.
    pub fn is_at_most(&self, other: &Self) -> bool {
        (self.0.iter()).all(|x| other.0.iter().any(|y| is_at_most(x, y)))
    }

    /// Its value when each symbolic length is `length`.
    pub fn at(&self, length: usize) -> usize {
        (self.0.iter().map(|sum| value(sum, length))).fold(0, usize::max)
    }

    /// The count by which to judge costs.
    pub fn typical(&self) -> usize {
        self.at(TYPICAL_LENGTH)
    }

    /// The count, unless it is symbolic.
    pub fn known(&self) -> Option<usize> {
        (self.at(0) == self.at(1) && self.0.len() == 1).then(|| self.at(0))
    }

    pub fn index(&self) -> Index {
        let spell = |sum: &Sum| {
            let lengths = sum.iter().filter_map(|(name, factor)| {
                name.map(|(start, end)| Index::Symbol(Span { start, end }) * *factor)
            });
            lengths.fold(Index::from(0), |total, term| total + term) + sum[&None]
        };
        let greatest = self.0.iter().map(spell);
        (greatest.reduce(|x, y| x.max(y))).expect("a width has a sum")
    }
}

impl From<usize> for Width {
    fn from(words: usize) -> Self {
        Self(vec![[(None, words)].into()])
    }
}

impl From<&Width> for Width {
    fn from(width: &Width) -> Self {
        width.clone()
    }
}

/// How many of an integer's low words its users read, or `None` if they need all of it.
pub type Needed<'a> = Option<&'a Width>;
