//! Counts of words that are known only in terms of the symbolic lengths.

use carry_chain_syntax::{Length, Spec};

use crate::ir::{Index, IndexOp};

/// With more sums than this, a width is rounded up to one sum, so that formulas stay short.
const MAX_SUMS: usize = 4;

/// The greatest of some sums. A sum is a constant, then a factor for each of [`Spec::symbols`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Width(Vec<Vec<usize>>);

/// Whether `x <= y` for all lengths, each of which is at least 1.
fn is_at_most(x: &[usize], y: &[usize]) -> bool {
    x[1..].iter().zip(&y[1..]).all(|(x, y)| x <= y) && x.iter().sum::<usize>() <= y.iter().sum()
}

impl Width {
    pub fn constant(spec: &Spec, words: usize) -> Self {
        let mut sum = vec![0; 1 + spec.symbols.len()];
        sum[0] = words;
        Self(vec![sum])
    }

    pub fn of(spec: &Spec, length: &Length) -> Self {
        let mut width = Self::constant(spec, spec.words(length).unwrap_or(0));
        for (factor, symbol) in width.0[0][1..].iter_mut().zip(&spec.symbols) {
            if *length == Length::Symbolic(symbol.0) {
                *factor = spec.limb_bits as usize / 32;
            }
        }
        width
    }

    fn greatest(sums: impl Iterator<Item = Vec<usize>>) -> Self {
        let mut kept: Vec<Vec<usize>> = Vec::new();
        for sum in sums {
            if !kept.iter().any(|other| is_at_most(&sum, other)) {
                kept.retain(|other| !is_at_most(other, &sum));
                kept.push(sum);
            }
        }
        if kept.len() > MAX_SUMS {
            let greatest = |term: usize| kept.iter().map(|sum| sum[term]).fold(0, usize::max);
            kept = vec![(0..kept[0].len()).map(greatest).collect()];
        }
        kept.sort();
        Self(kept)
    }

    /// At least the greater of the two.
    pub fn max(&self, other: &Self) -> Self {
        Self::greatest(self.0.iter().chain(&other.0).cloned())
    }

    /// At least the sum of the two.
    pub fn plus(&self, other: &Self) -> Self {
        let add = |x: &[usize], y: &[usize]| x.iter().zip(y).map(|(x, y)| x + y).collect();
        Self::greatest(
            self.0
                .iter()
                .flat_map(|x| other.0.iter().map(move |y| add(x, y))),
        )
    }

    /// Whether this is at most `other`, whatever the lengths.
    pub fn is_at_most(&self, other: &Self) -> bool {
        self.0
            .iter()
            .all(|x| other.0.iter().any(|y| is_at_most(x, y)))
    }

    /// Its value when each length is 1.
    pub fn least(&self) -> usize {
        self.0
            .iter()
            .map(|sum| sum.iter().sum())
            .fold(0, usize::max)
    }

    pub fn index(&self, spec: &Spec) -> Index {
        let spell = |sum: &Vec<usize>| {
            let terms = spec
                .symbols
                .iter()
                .zip(&sum[1..])
                .filter(|(_, factor)| **factor > 0);
            terms.fold(Index::from(0), |total, (symbol, &factor)| {
                total + Index::Symbol(symbol.0) * factor
            }) + sum[0]
        };
        let greatest = self
            .0
            .iter()
            .map(spell)
            .reduce(|x, y| x.apply(IndexOp::Max, y));
        greatest.expect("a width has a sum")
    }
}
