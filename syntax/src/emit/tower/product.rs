//! Products and squares, each level by whichever method costs less.

use super::{Field, Level, Member};
use crate::NodeId;

/// What is assumed of a modulus that is an operand.
const USUAL_WORDS: usize = 8;

impl Field<'_> {
    /// `x * y`, as long as the longer.
    pub fn multiply(&mut self, x: &[NodeId], y: &[NodeId]) -> Member {
        let length = x.len().max(y.len());
        let mut factors = [self.trimmed(x), self.trimmed(y)];
        factors.sort_by_key(|factor| factor.len());
        let [x, y] = factors;
        let is_dense = |x: &[NodeId]| x.iter().all(|&id| self.nodes.constant(id).is_none());
        let product = if x.len() < y.len() {
            y.chunks(x.len())
                .flat_map(|block| self.multiply(x, block))
                .collect()
        } else if !(is_dense(x) && is_dense(y) && self.plan(x.len(), x == y).1) {
            self.schoolbook(x, y)
        } else if x == y && self.level(x.len()).degree == 2 {
            self.complex_square(x)
        } else {
            self.karatsuba(x, y)
        };
        self.padded(product, length)
    }

    /// The cost of a product of two members of `length` coefficients, and whether it is less with
    /// fewer products and more sums. Either way each coefficient is reduced about once.
    pub(super) fn plan(&self, length: usize, is_square: bool) -> (usize, bool) {
        let words = self
            .nodes
            .modulus()
            .map_or(USUAL_WORDS, |p| p.bits().div_ceil(32) as usize);
        // Rough counts of a GPU's issue slots, where a wide multiply takes two.
        let (product, addition) = (2 * words * words, 2 * words + 1);
        let products = if is_square {
            length * (length + 1) / 2
        } else {
            length * length
        };
        let schoolbook = products * product + (length - 1) * addition;
        if length == 1 {
            return (schoolbook, false);
        }
        let Level { degree, value, .. } = self.level(length);
        let pairs = degree * (degree - 1) / 2;
        let (products, sums, are_squares) = match (is_square, degree) {
            (true, 2) => (2, 3, false),
            (true, _) => (degree + pairs, 4 * pairs, true),
            (false, _) => (degree + pairs, 5 * pairs, false),
        };
        let split =
            products * self.plan(value.len(), are_squares).0 + sums * value.len() * addition;
        (split.min(schoolbook), split < schoolbook)
    }

    /// Each coefficient as one sum of products: `x` goes into a matrix, which `y` is multiplied by.
    fn schoolbook(&mut self, x: &[NodeId], y: &[NodeId]) -> Member {
        let (x, y) = if self.is_constant(y) { (y, x) } else { (x, y) };
        let mut terms = vec![vec![]; x.len()];
        for (place, &factor) in y.iter().enumerate() {
            if self.is_zero(factor) {
                continue;
            }
            let mut row = x.to_vec();
            if x == y {
                // A square has each product of two different coefficients twice.
                row[..place].fill(self.constant(0));
                let doubled = self.add(x, x);
                row[place + 1..].copy_from_slice(&doubled[place + 1..]);
            }
            for (terms, entry) in terms.iter_mut().zip(self.times_basis(row, place)) {
                terms.push((factor, entry));
            }
        }
        let dot = |pairs: Vec<(NodeId, NodeId)>| {
            let products: Vec<_> = pairs.into_iter().map(|(x, y)| self.product(x, y)).collect();
            self.sum(products)
        };
        terms.into_iter().map(dot).collect()
    }

    /// `x` times the member whose only coefficient is a 1 at `place`.
    fn times_basis(&mut self, mut x: Member, place: usize) -> Member {
        for level in self.levels.iter().rev() {
            let block = level.value.len();
            for _ in 0..place / block % level.degree {
                for member in x.chunks_mut(block * level.degree) {
                    member.rotate_right(block);
                    let wrapped = self.multiply(&member[..block], &level.value);
                    member[..block].copy_from_slice(&wrapped);
                }
            }
        }
        x
    }

    /// One product of blocks for each pair, where the schoolbook has two.
    fn karatsuba(&mut self, x: &[NodeId], y: &[NodeId]) -> Member {
        let Level { degree, value, .. } = self.level(x.len());
        let [x, y] = [x, y].map(|member| member.chunks(value.len()).collect::<Vec<_>>());
        let diagonal: Vec<_> = x.iter().zip(&y).map(|(x, y)| self.multiply(x, y)).collect();
        // The terms of each power of the generator.
        let mut powers = vec![vec![]; 2 * degree - 1];
        for i in 0..*degree {
            powers[2 * i].push((false, diagonal[i].clone()));
            for j in 0..i {
                let (left, right) = (self.add(x[j], x[i]), self.add(y[j], y[i]));
                powers[i + j].push((false, self.multiply(&left, &right)));
                powers[i + j].extend([i, j].map(|at| (true, diagonal[at].clone())));
            }
        }
        let total = |field: &mut Self, terms: &[(bool, Member)]| {
            field.total(
                &terms
                    .iter()
                    .map(|(subtracts, x)| (*subtracts, &x[..]))
                    .collect::<Vec<_>>(),
            )
        };
        for (low, terms) in powers.split_off(*degree).iter().enumerate() {
            let high = total(self, terms);
            powers[low].push((false, self.multiply(&high, value)));
        }
        powers.iter().flat_map(|terms| total(self, terms)).collect()
    }

    /// `(a + b g)^2` with two products, where `g^2 = n`.
    fn complex_square(&mut self, x: &[NodeId]) -> Member {
        let n = &self.level(x.len()).value;
        let (a, b) = x.split_at(n.len());
        let scaled = self.multiply(b, n);
        let (left, right) = (self.add(a, b), self.add(a, &scaled));
        // (a + b)(a + n b) = a^2 + n b^2 + (1 + n) a b
        let mixed = self.multiply(&left, &right);
        let one = self.one(n.len());
        let excess = self.add(n, &one);
        if excess.iter().all(|&id| self.is_zero(id)) {
            let doubled = self.add(a, a);
            return [mixed, self.multiply(&doubled, b)].concat();
        }
        let cross = self.multiply(a, b);
        let excess = self.multiply(&cross, &excess);
        [self.subtract(&mixed, &excess), self.add(&cross, &cross)].concat()
    }
}
