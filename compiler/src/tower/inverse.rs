//! Inverses, by norms: `x` times its other conjugates lies in the level below, so one inverse in
//! the prime field serves the whole tower.
//!
//! The method is Itoh and Tsujii's, from "A fast algorithm for computing multiplicative inverses in
//! GF(2^m) using normal bases" (1988). Levels of degree 2 and 3 have shorter formulas.

use std::cell::OnceCell;

use carry_chain_syntax::{NodeId, Tower, Unary};
use num_bigint::BigInt;

use super::Levels;
use super::field::{Field, Member};

/// The p-th power of each member that has one coefficient, a 1, all in the order of the levels.
pub type Frobenius = OnceCell<Vec<Vec<BigInt>>>;

impl Levels<'_> {
    fn frobenius(&self) -> &[Vec<BigInt>] {
        self.frobenius.get_or_init(|| {
            let stored = Tower::of(self.spec).frobenius();
            let row = |&of: &usize| {
                self.order
                    .iter()
                    .map(|&place| stored[of][place].clone())
                    .collect()
            };
            self.order.iter().map(row).collect()
        })
    }
}

impl Field<'_> {
    /// `1 / x`, or 0 for 0. The modulus is a constant prime, and the tower a field.
    pub fn invert(&mut self, x: &[NodeId]) -> Member {
        let inverse = match self.trimmed(x) {
            &[x] => vec![self.nodes.unary(Unary::Inverse, x)],
            x => {
                let (norm, others) = self.norm(x);
                let inverse = self.invert(&norm);
                self.multiply(&inverse, &others)
            }
        };
        self.padded(inverse, x.len())
    }

    /// The norm of `x` in the level below, and the product of its other conjugates.
    fn norm(&mut self, x: &[NodeId]) -> (Member, Member) {
        let level = self.level(x.len());
        if level.degree == 2 {
            return self.quadratic_norm(x);
        }
        // The columns of the matrix that multiplies by `x`.
        let mut columns = vec![x.to_vec()];
        for power in 1..level.degree {
            columns.push(self.times_generator(&columns[power - 1]));
        }
        let entry =
            |row: usize, column: usize| &columns[column][row * level.block..][..level.block];
        let others: Member = if level.degree == 3 {
            let cofactor = |column: usize| {
                let next = (column + 1) % 3;
                let last = (column + 2) % 3;
                let falling = self.multiply(entry(1, next), entry(2, last));
                let rising = self.multiply(entry(2, next), entry(1, last));
                self.subtract(&falling, &rising)
            };
            (0..3).flat_map(cofactor).collect()
        } else {
            self.conjugates(x, level.degree - 1)
        };
        // Only the lowest block of `x * others` is not zero.
        let mut norm = vec![self.constant(0); level.block];
        for (column, other) in others.chunks(level.block).enumerate() {
            let term = self.multiply(entry(0, column), other);
            norm = self.add(&norm, &term);
        }
        (norm, others)
    }

    /// Where `g^2 = n + t g`, the conjugate of `a + b g` is `(a + t b) - b g`.
    fn quadratic_norm(&mut self, x: &[NodeId]) -> (Member, Member) {
        let level = self.level(x.len());
        let (a, b) = x.split_at(level.block);
        let mut low = a.to_vec();
        if let Some(t) = level.value.get(1) {
            let t = self.constants(t);
            let tb = self.multiply(b, &t);
            low = self.add(a, &tb);
        }
        let n = self.constants(&level.value[0]);
        let a_low = self.multiply(a, &low);
        let bb = self.multiply(b, b);
        let nbb = self.multiply(&bb, &n);
        let conjugate = [low, self.each(Unary::Negate, b)].concat();
        (self.subtract(&a_low, &nbb), conjugate)
    }

    /// The product of the first `count` conjugates of `x` after itself.
    fn conjugates(&mut self, x: &[NodeId], count: usize) -> Member {
        if count == 1 {
            return self.conjugate(x, 1);
        }
        let (earlier, rest) = if count.is_multiple_of(2) {
            let half = self.conjugates(x, count / 2);
            let rest = self.conjugate(&half, count / 2);
            (half, rest)
        } else {
            (self.conjugates(x, count - 1), self.conjugate(x, count))
        };
        self.multiply(&earlier, &rest)
    }

    /// `x` to the power q^`turns`, where the level below has q members. That is a linear map.
    fn conjugate(&mut self, x: &[NodeId], turns: usize) -> Member {
        let length = x.len();
        let frobenius = &self.tower.frobenius()[..length];
        let prime = self.nodes.modulus().expect("it is a constant").clone();
        let raised = |member: &Vec<BigInt>| {
            let coefficient = |at: usize| {
                let terms = member
                    .iter()
                    .zip(frobenius)
                    .map(|(factor, image)| factor * &image[at]);
                terms.sum::<BigInt>() % &prime
            };
            Vec::from_iter((0..length).map(coefficient))
        };
        let mut images = frobenius.to_vec();
        for _ in 1..turns * self.level(length).block {
            images = images.iter().map(raised).collect();
        }
        let terms = x
            .iter()
            .zip(&images)
            .map(|(&factor, image)| (factor, self.constants(image)));
        let terms = Vec::from_iter(terms);
        self.combination(&terms, length)
    }
}
