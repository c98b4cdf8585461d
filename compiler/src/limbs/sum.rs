//! Sums of multiples and products, gathered so that they are evaluated, or reduced, together.

use super::fixed::number::Number;
use num_bigint::BigInt;

pub use crate::analysis::uses::Sharing;

/// `x * y`, or its negation.
#[derive(Clone, Debug)]
pub struct Product<N = Number> {
    pub negative: bool,
    pub x: N,
    pub y: N,
    pub sharing: Sharing,
}

impl<N: PartialEq> Product<N> {
    pub fn is_square(&self) -> bool {
        self.x == self.y
    }
}

/// A sum that has not been computed yet.
#[derive(Clone, Debug)]
pub struct Sum<N = Number> {
    /// Numbers, each with a constant factor.
    pub multiples: Vec<(BigInt, N)>,
    pub products: Vec<Product<N>>,
}

impl<N> Default for Sum<N> {
    fn default() -> Self {
        let (multiples, products) = Default::default();
        Self {
            multiples,
            products,
        }
    }
}

impl<N: Clone> From<N> for Sum<N> {
    fn from(number: N) -> Self {
        Self::default().plus(1, number)
    }
}

impl<N: Clone> Sum<N> {
    pub fn product(x: N, y: N) -> Self {
        let (negative, sharing) = (false, Sharing::Nothing);
        Self {
            multiples: Vec::new(),
            products: vec![Product {
                negative,
                x,
                y,
                sharing,
            }],
        }
    }

    pub fn difference(x: &N, y: &N) -> Self {
        Self::from(x.clone()).plus(-1, y.clone())
    }

    /// This sum and `factor * number`.
    pub fn plus(mut self, factor: impl Into<BigInt>, number: N) -> Self {
        self.multiples.push((factor.into(), number));
        self
    }

    pub fn join(mut self, other: Self) -> Self {
        self.multiples.extend(other.multiples);
        self.products.extend(other.products);
        self
    }

    pub fn negate(mut self) -> Self {
        for (factor, _) in &mut self.multiples {
            *factor = -&*factor;
        }
        for product in &mut self.products {
            product.negative ^= true;
        }
        self
    }

    pub fn terms(&self) -> usize {
        self.multiples.len() + self.products.len()
    }
}
