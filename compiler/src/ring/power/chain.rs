//! Short addition chains: a few ways to cut an exponent into pieces are tried, and the best kept.

use num_bigint::BigUint;
use num_traits::{One, ToPrimitive};
use std::collections::BTreeMap;

/// The widest window of an exponent's bits.
const WIDEST_WINDOW: u64 = 6;

/// Exponents up to this one are also looked up in the power tree.
const LARGEST_IN_TREE: usize = 1 << 10;

/// Squares a power some times, and may then multiply it by another. Power 0 is the base, and each
/// step makes the next one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub source: usize,
    pub squares: usize,
    pub factor: Option<usize>,
}

impl Step {
    /// The same chain, with each square as a product of its own.
    pub fn one_at_a_time(steps: &[Self]) -> Vec<Self> {
        let mut products = Vec::new();
        // Where each power of `steps` is among those of `products`.
        let mut places = vec![0];
        for step in steps {
            let mut source = places[step.source];
            let factor = step.factor.map(|factor| Some(places[factor]));
            for other in std::iter::repeat_n(None, step.squares).chain(factor) {
                products.push(Self {
                    source,
                    squares: 0,
                    factor: other.or(Some(source)),
                });
                source = products.len();
            }
            places.push(source);
        }
        products
    }
}

/// Steps whose last power is the one wanted.
pub struct Chain {
    pub steps: Vec<Step>,
    /// The powers that later steps may use, by exponent.
    known: BTreeMap<BigUint, usize>,
}

impl Chain {
    /// The cheapest chain found for `exponent`, which is not 0.
    pub fn new(exponent: &BigUint) -> Self {
        let leading = run_from(exponent, exponent.bits());
        let longest = exponent.to_str_radix(2).split('0').map(str::len).max();
        let mut chains = Vec::new();
        for run in [1, leading as usize, longest.unwrap_or(1)] {
            let runs = power_tree(run);
            let sliding = |window| Self::sliding(exponent, window, &runs);
            chains.extend((1..=WIDEST_WINDOW).map(sliding));
        }
        let small = exponent.to_usize().filter(|&e| e <= LARGEST_IN_TREE);
        chains.extend(small.map(Self::from_tree));
        // A square costs about four fifths of a product.
        let work = |chain: &Self| 4 * chain.squares() + 5 * chain.products();
        let cost = |chain: &Self| (work(chain), chain.steps.len());
        chains.into_iter().min_by_key(cost).expect("a window")
    }

    pub fn squares(&self) -> usize {
        self.steps.iter().map(|step| step.squares).sum()
    }

    pub fn products(&self) -> usize {
        self.steps.iter().filter_map(|step| step.factor).count()
    }

    fn empty() -> Self {
        Self {
            steps: Vec::new(),
            known: BTreeMap::from([(BigUint::one(), 0)]),
        }
    }

    fn from_tree(exponent: usize) -> Self {
        let mut chain = Self::empty();
        for pair in power_tree(exponent).windows(2) {
            let before = BigUint::from(pair[0]);
            let added = BigUint::from(pair[1] - pair[0]);
            match before == added {
                true => chain.learn(&before, 1, None),
                false => chain.learn(&before, 0, Some(&added)),
            }
        }
        chain
    }

    /// Cuts `exponent` into odd windows of up to `window` bits, and runs of ones of the lengths in
    /// `runs`, which is an addition chain.
    fn sliding(exponent: &BigUint, window: u64, runs: &[usize]) -> Self {
        // Each piece, with the position of its lowest bit.
        let mut pieces: Vec<(BigUint, u64)> = Vec::new();
        let mut end = exponent.bits();
        while end > 0 {
            let ones = run_from(exponent, end);
            let run = runs.iter().map(|&run| run as u64).rfind(|&run| run <= ones);
            let Some(run) = run else {
                end -= 1;
                continue;
            };
            let lowest = (end.saturating_sub(window)..end).find(|&bit| exponent.bit(bit));
            let start = lowest.unwrap_or(end).min(end - run);
            let mut piece = BigUint::ZERO;
            (start..end).for_each(|bit| piece.set_bit(bit - start, exponent.bit(bit)));
            pieces.push((piece, start));
            end = start;
        }

        let mut chain = Self::empty();
        let mut wanted: Vec<&BigUint> = pieces.iter().map(|piece| &piece.0).collect();
        wanted.sort();
        let ones = |count: usize| (BigUint::one() << count) - 1u32;
        let longest = wanted[wanted.len() - 1].bits();
        for pair in runs.windows(2) {
            if longest > window && pair[1] as u64 <= longest {
                let added = pair[1] - pair[0];
                chain.learn(&ones(pair[0]), added, Some(&ones(added)));
            }
        }
        wanted.into_iter().for_each(|odd| chain.reach(odd));

        let mut source = chain.known[&pieces[0].0];
        let mut position = pieces[0].1;
        let factors = (pieces[1..].iter()).map(|(piece, at)| (chain.known.get(piece), *at));
        for (factor, at) in factors.chain([(None, 0)]) {
            let squares = (position - at) as usize;
            let factor = factor.copied();
            if squares > 0 {
                chain.steps.push(Step {
                    source,
                    squares,
                    factor,
                });
                (source, position) = (chain.steps.len(), at);
            }
        }
        // A piece that is the whole exponent is the largest, and so was made last.
        assert_eq!(source, chain.steps.len(), "a chain ends in its exponent");
        chain
    }

    /// Makes the power for a small `odd` exponent, from two known ones if it can.
    fn reach(&mut self, odd: &BigUint) {
        if self.known.contains_key(odd) {
            return;
        }
        let two = BigUint::from(2u32);
        self.learn(&BigUint::one(), 1, None);
        let mut smaller = self.known.range(..odd.clone()).map(|known| known.0);
        let part = smaller.find(|&part| self.known.contains_key(&(odd - part)));
        let part = part.cloned().unwrap_or(two);
        self.reach(&(odd - &part));
        self.learn(&(odd - &part), 0, Some(&part));
    }

    /// Makes the power for `(source << squares) + factor`, unless it is known.
    fn learn(&mut self, source: &BigUint, squares: usize, factor: Option<&BigUint>) {
        let exponent = (source << squares) + factor.cloned().unwrap_or_default();
        if !self.known.contains_key(&exponent) {
            self.steps.push(Step {
                source: self.known[source],
                squares,
                factor: factor.map(|factor| self.known[factor]),
            });
            self.known.insert(exponent, self.steps.len());
        }
    }
}

/// How many bits are set in a row just below position `end`.
fn run_from(exponent: &BigUint, end: u64) -> u64 {
    (0..end).rev().take_while(|&bit| exponent.bit(bit)).count() as u64
}

/// The path from 1 to `target` in Knuth's power tree: each number is the one before it plus an
/// earlier one.
fn power_tree(target: usize) -> Vec<usize> {
    let mut parents = vec![0; target + 1];
    let path = |parents: &[usize], end: usize| {
        let up = |&node: &usize| Some(parents[node]).filter(|&parent| parent > 0);
        let mut path: Vec<usize> = std::iter::successors(Some(end), up).collect();
        path.reverse();
        path
    };
    let mut queue = std::collections::VecDeque::from([1]);
    while let Some(node) = queue.pop_front() {
        for child in path(&parents, node).into_iter().map(|added| node + added) {
            if child <= target && parents[child] == 0 {
                parents[child] = node;
                queue.push_back(child);
            }
        }
    }
    path(&parents, target)
}

#[cfg(test)]
mod tests {
    use super::Chain;
    use carry_chain_testkit::Random;
    use num_bigint::BigUint;

    fn checked(exponent: &BigUint) -> Chain {
        let chain = Chain::new(exponent);
        let mut powers = vec![BigUint::from(1u32)];
        for step in &chain.steps {
            let factor = step.factor.map(|factor| powers[factor].clone());
            powers.push((&powers[step.source] << step.squares) + factor.unwrap_or_default());
        }
        assert_eq!(powers.last(), Some(exponent));
        chain
    }

    #[test]
    fn every_chain_ends_in_its_exponent() {
        let random = &mut Random::new(1);
        for small in 1..1200u32 {
            checked(&small.into());
        }
        for words in (1..10).cycle().take(200) {
            checked(&(random.number(words) + 1u32));
        }
    }

    #[test]
    fn chains_for_well_known_exponents_are_short() {
        let power = |bits: usize| BigUint::from(1u32) << bits;
        let length = |exponent: BigUint| {
            let chain = checked(&exponent);
            chain.squares() + chain.products()
        };
        assert_eq!(length(power(16) + 1u32), 17);
        assert_eq!(length(15u32.into()), 5);
        // The binary method takes 506 and 503 steps for these two inversions.
        assert!(length(power(255) - 21u32) <= 268);
        assert!(length(power(256) - power(32) - 979u32) <= 272);
    }
}
