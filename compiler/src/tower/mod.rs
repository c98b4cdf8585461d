//! Arithmetic in a tower of extensions, written as operations on coefficients. A spec says only
//! what its products and inverses are; the methods are chosen here, before anything is lowered.
//!
//! An `adjoin` is held as several levels where it can be: `u^4 = 11` is `v^2 = 11` and then
//! `u^2 = v`, and `w^6 = w^3 + 1` is `v^2 = v + 1` and then `w^3 = v`. A member of a level is as many
//! blocks as its degree, each a member of the level below, so a member of a subfield is a prefix.

mod field;
mod inverse;
mod power;
mod product;

use std::borrow::Cow;

use carry_chain_syntax::{Binary, Error, Generator, Kind, Method, NodeId, Nodes, Spec, Unary};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Zero;

use field::Field;
use inverse::Frobenius;

/// `spec` in scalars, as everything else in the compiler needs it. The only members left are the base
/// and the value of each long power.
pub fn in_coefficients(spec: &Spec) -> Result<Cow<'_, Spec>, Error> {
    if spec.nodes.iter().all(|node| node.kind != Kind::Member) {
        return Ok(Cow::Borrowed(spec));
    }
    spec.in_coefficients(&mut Levels::new(spec)).map(Cow::Owned)
}

/// The extension by a generator g, for which g^`degree` is a polynomial of lower degree.
struct Level {
    degree: usize,
    /// How many coefficients a member of the level below has.
    block: usize,
    /// The blocks of that polynomial, from the constant one up to the last that is not 0.
    value: Vec<Vec<BigInt>>,
}

impl Level {
    /// How many coefficients a member has.
    fn length(&self) -> usize {
        self.degree * self.block
    }
}

/// A spec's tower, as it is held here.
struct Levels<'a> {
    spec: &'a Spec,
    levels: Vec<Level>,
    /// Where each coefficient is stored.
    order: Vec<usize>,
    /// It is worked out when an inverse first needs it.
    frobenius: Frobenius,
}

impl<'a> Levels<'a> {
    fn new(spec: &'a Spec) -> Self {
        let mut levels = Self {
            spec,
            levels: vec![],
            order: vec![0],
            frobenius: Frobenius::default(),
        };
        for generator in &spec.tower {
            levels.adjoin(generator);
        }
        levels
    }

    fn adjoin(&mut self, generator: &Generator) {
        let below = self.order.len();
        let blocks = Vec::from_iter(generator.value.chunks(below));
        // Its polynomial is one in this power of the generator.
        let powers = (0..blocks.len()).filter(|&power| !blocks[power].iter().all(Zero::is_zero));
        let stride = powers.fold(generator.degree, |stride, power| stride.gcd(&power));
        let in_order = |block: &&[BigInt]| {
            self.order
                .iter()
                .map(|&place| block[place].clone())
                .collect()
        };
        let mut value: Vec<Vec<BigInt>> = blocks.iter().step_by(stride).map(in_order).collect();

        let mut degrees = prime_factors(stride);
        if stride < generator.degree {
            degrees.insert(0, generator.degree / stride);
        }
        // Each level's generator is this power of the user's.
        let mut power = generator.degree;
        for degree in degrees {
            power /= degree;
            let block = self.order.len();
            let places = |digit| {
                self.order
                    .iter()
                    .map(move |place| place + digit * power * below)
            };
            self.order = (0..degree).flat_map(places).collect();
            self.levels.push(Level {
                degree,
                block,
                value,
            });

            let mut own_generator = vec![BigInt::ZERO; self.order.len()];
            own_generator[block] = 1.into();
            value = vec![own_generator];
        }
    }

    fn field<'b>(&'b self, nodes: &'b mut Nodes) -> Field<'b> {
        Field { tower: self, nodes }
    }

    /// `stored` in the order of the levels.
    fn held(&self, stored: &[NodeId]) -> Vec<NodeId> {
        self.order.iter().map(|&place| stored[place]).collect()
    }

    fn stored(&self, held: &[NodeId]) -> Vec<NodeId> {
        let mut stored = held.to_vec();
        for (&place, &coefficient) in self.order.iter().zip(held) {
            stored[place] = coefficient;
        }
        stored
    }
}

impl Method for Levels<'_> {
    fn unary(&mut self, nodes: &mut Nodes, op: Unary, x: &[NodeId]) -> Result<Vec<NodeId>, String> {
        let x = self.held(x);
        let result = match op {
            Unary::Inverse => self.field(nodes).invert(&x),
            _ => self.field(nodes).each(op, &x),
        };
        Ok(self.stored(&result))
    }

    fn binary(&mut self, nodes: &mut Nodes, op: Binary, x: &[NodeId], y: &[NodeId]) -> Vec<NodeId> {
        let x = self.held(x);
        let y = self.held(y);
        let mut field = self.field(nodes);
        let result = match op {
            Binary::Add => field.add(&x, &y),
            Binary::Subtract => field.subtract(&x, &y),
            Binary::Multiply => field.multiply(&x, &y),
            _ => unreachable!("{op:?} takes no members"),
        };
        self.stored(&result)
    }

    fn power(
        &mut self,
        nodes: &mut Nodes,
        x: &[NodeId],
        exponent: NodeId,
    ) -> Result<Vec<NodeId>, String> {
        let power = self.field(nodes).power(&self.held(x), exponent);
        Ok(self.stored(&power))
    }
}

/// The greatest first.
fn prime_factors(number: usize) -> Vec<usize> {
    let mut factors = vec![];
    let mut rest = number;
    for factor in 2..=number {
        while rest.is_multiple_of(factor) {
            factors.insert(0, factor);
            rest /= factor;
        }
    }
    factors
}

#[cfg(test)]
mod tests {
    use carry_chain_syntax::{Op, parse};

    use super::*;

    /// How many products of two coefficients `text` takes.
    fn products(text: &str) -> usize {
        let spec = parse(text).unwrap();
        let spec = in_coefficients(&spec).unwrap();
        let is_variable = |id| !matches!(spec.node(id).op, Op::Literal(_));
        let is_product = |op: &Op| matches!(*op, Op::Binary(Binary::Multiply, x, y) if is_variable(x) && is_variable(y));
        spec.nodes
            .iter()
            .filter(|node| is_product(&node.op))
            .count()
    }

    #[test]
    fn the_method_follows_the_cost() {
        let quartic = "mod babybear::Fq over 1 limb, adjoin u.pow(4) = 11";
        let cubic = "mod goldilocks::Fq over 2 limbs, adjoin x.pow(3) = x + 1";
        let complex = "mod bn254::Fq over 8 limbs, adjoin i.pow(2) = -1";
        let twelfth = &format!("{complex}, adjoin w.pow(6) = 9 + i");
        let direct = "mod bn254::Fq over 8 limbs, adjoin w.pow(12) = 18 * w.pow(6) - 82";
        for (field, in_product, in_square) in [
            (quartic, 16, 10),
            (cubic, 9, 6),
            (complex, 3, 2),
            (twelfth, 54, 36),
            (direct, 54, 36),
        ] {
            assert_eq!(products(&format!("a * b {field}")), in_product, "{field}");
            assert_eq!(products(&format!("a * a {field}")), in_square, "{field}");
        }
        assert_eq!(products(&format!("a * k {quartic}, k: base")), 4);
        assert_eq!(products(&format!("a * u {quartic}")), 0);
    }
}
