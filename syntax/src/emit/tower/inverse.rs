//! Inverses, by norms: `x` times its other conjugates lies in the level below, so one inverse in
//! the prime field serves the whole tower.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::One;

use super::{Field, Level, Member};
use crate::{NodeId, Unary};

/// The most bits in the prime, which keeps the check that a tower is a field quick.
const WIDEST_PRIME: u64 = 1024;

impl Field<'_> {
    /// `1 / x`, or 0 for 0. The modulus is a constant prime.
    pub fn inverse(&mut self, x: &[NodeId]) -> Result<Member, String> {
        let prime = self.nodes.modulus().expect("it is a constant").clone();
        if prime.bits() > WIDEST_PRIME {
            return Err(format!(
                "in an extension, `.inv()` takes a modulus of up to {WIDEST_PRIME} bits"
            ));
        }
        for level in &self.levels[self.roots.len()..] {
            let Level { name, degree, .. } = level;
            let root = self.root_of_unity(level, &prime).ok_or_else(|| {
                let power = ["a square", "a cube", "a perfect power"][degree.min(&4) - 2];
                format!(
                    "`.inv()` needs a field, but the polynomial of `adjoin {name}` is reducible, since \
                     it leads to a root of what is {power} already: choose another value"
                )
            })?;
            self.roots.push(root);
        }
        Ok(self.invert(x))
    }

    /// `value^((q - 1) / degree)`, where the level below has `q` members. The level is a field if
    /// and only if that exponent is whole, and this is neither 0 nor 1.
    fn root_of_unity(&mut self, level: &Level, prime: &BigInt) -> Option<Member> {
        // The same power is that of the norm, in the smallest level that has such roots.
        let (mut value, degree) = (level.value.clone(), BigInt::from(level.degree));
        let exponent = |length: usize| {
            let units = prime.pow(length as u32) - 1u32;
            units.is_multiple_of(&degree).then(|| units / &degree)
        };
        while value.len() > 1 && exponent(self.level(value.len()).value.len()).is_some() {
            value = self.norm(&value).0;
        }
        let exponent = exponent(value.len())?;
        let root = match value[..] {
            [value] => vec![self.constant(self.nodes.constant(value)?.modpow(&exponent, prime))],
            _ => self.unrolled_power(&value, &exponent),
        };
        let is_trivial =
            matches!(*self.trimmed(&root), [x] if self.nodes.constant(x)? <= BigInt::one());
        (!is_trivial).then_some(root)
    }

    fn invert(&mut self, x: &[NodeId]) -> Member {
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

    /// The norm of `x` in the level below, and the factor that takes `x` to it.
    fn norm(&mut self, x: &[NodeId]) -> (Member, Member) {
        let n = &self.level(x.len()).value;
        let blocks: Vec<_> = x.chunks(n.len()).collect();
        let others = match blocks[..] {
            [a, b] => {
                let (aa, bb) = (self.multiply(a, a), self.multiply(b, b));
                let nbb = self.multiply(&bb, n);
                let conjugate = [a.to_vec(), self.each(Unary::Negate, b)].concat();
                return (self.subtract(&aa, &nbb), conjugate);
            }
            // The cofactors of the matrix that multiplies by `x`.
            [a, b, c] => {
                let nc = self.multiply(c, n);
                let minors = [[a, a, b, &nc], [c, &nc, a, b], [b, b, a, c]];
                let minor = |[p, q, r, s]: [&[NodeId]; 4]| {
                    let (left, right) = (self.multiply(p, q), self.multiply(r, s));
                    self.subtract(&left, &right)
                };
                minors.into_iter().flat_map(minor).collect()
            }
            _ => self.other_conjugates(x),
        };
        // Only the lowest block of `x * others` is not zero.
        let mut norm = self.multiply(blocks[0], &others[..n.len()]);
        for (block, other) in blocks[1..].iter().zip(others.chunks(n.len()).rev()) {
            let wrapped = self.multiply(block, n);
            let term = self.multiply(&wrapped, other);
            norm = self.add(&norm, &term);
        }
        (norm, others)
    }

    /// The product of what `x` becomes as its generator is multiplied by each root of unity but 1.
    fn other_conjugates(&mut self, x: &[NodeId]) -> Member {
        let Level { degree, value, .. } = self.level(x.len());
        let below = self
            .levels
            .iter()
            .take_while(|level| level.value.len() < value.len());
        let root = self.roots[below.count()].clone();
        let mut product = self.one(x.len());
        for turn in 1..*degree {
            let mut conjugate = vec![];
            for (power, block) in x.chunks(value.len()).enumerate() {
                let factor = self.unrolled_power(&root, &(turn * power % degree).into());
                conjugate.extend(self.multiply(block, &factor));
            }
            product = self.multiply(&product, &conjugate);
        }
        product
    }
}
