//! Sums of multiples and products, gathered so that they are evaluated, or reduced, together.

use super::Number;
use crate::analysis::Range;
use crate::analysis::uses::Sharing;
use num_bigint::BigInt;

/// `sign * x * y`, for a sign of 1 or -1.
#[derive(Clone, Debug)]
pub struct Product<N = Number> {
    pub sign: i32,
    pub x: N,
    pub y: N,
    pub sharing: Sharing,
}

impl<N: PartialEq> Product<N> {
    pub fn is_square(&self) -> bool {
        self.x == self.y
    }

    /// Both factors through `convert`, which sees the one of a square only once.
    pub fn factors<T: Clone>(&self, convert: impl Fn(&N) -> T) -> [T; 2] {
        let x = convert(&self.x);
        let y = (!self.is_square()).then(|| convert(&self.y));
        [x.clone(), y.unwrap_or(x)]
    }
}

/// A sum that has not been computed yet.
#[derive(Clone, Debug)]
pub struct Sum<N = Number> {
    /// Numbers, each with a constant factor.
    pub multiples: Vec<(BigInt, N)>,
    pub products: Vec<Product<N>>,
}

impl<N: PartialEq> Sum<N> {
    /// What it can be, given the `range` of each number.
    pub fn range_by(&self, range: impl Fn(&N) -> Range) -> Range {
        let multiples = (self.multiples.iter()).map(|(factor, x)| range(x).times(factor));
        let products = self.products.iter().map(|product| {
            let magnitude = match product.is_square() {
                true => range(&product.x).square(),
                false => range(&product.x).multiply(&range(&product.y)),
            };
            magnitude.times(&product.sign.into())
        });
        (multiples.chain(products)).fold(Range::new(0, 0), |sum, term| sum.add(&term))
    }

    /// The same sum of other numbers, if `convert` has one for each. It sees a square's only once.
    pub fn try_map<T: Clone>(&self, convert: impl Fn(&N) -> Option<T>) -> Option<Sum<T>> {
        let multiple = |(factor, x): &(BigInt, N)| Some((factor.clone(), convert(x)?));
        let product = |product: &Product<N>| {
            let [x, y] = product.factors(&convert);
            Some(Product {
                sign: product.sign,
                x: x?,
                y: y?,
                sharing: product.sharing,
            })
        };
        Some(Sum {
            multiples: self.multiples.iter().map(multiple).collect::<Option<_>>()?,
            products: self.products.iter().map(product).collect::<Option<_>>()?,
        })
    }
}

impl<N: Clone> Default for Sum<N> {
    fn default() -> Self {
        Self::of(Vec::new())
    }
}

impl<N: Clone> From<N> for Sum<N> {
    fn from(number: N) -> Self {
        Self::default().plus(1, number)
    }
}

impl<N: Clone> Sum<N> {
    pub fn of(products: Vec<Product<N>>) -> Self {
        Self {
            multiples: Vec::new(),
            products,
        }
    }

    /// The product of two numbers, which shares nothing.
    pub fn product(x: &N, y: &N) -> Self {
        Self::of(vec![Product {
            sign: 1,
            x: x.clone(),
            y: y.clone(),
            sharing: Sharing::Nothing,
        }])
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

    /// The sum times 1 or -1.
    pub fn signed(mut self, sign: i32) -> Self {
        self.multiples.iter_mut().for_each(|term| term.0 *= sign);
        self.products.iter_mut().for_each(|term| term.sign *= sign);
        self
    }

    /// -1 if every product is subtracted, and else 1.
    pub fn sign_of_products(&self) -> i32 {
        self.products.iter().map(|x| x.sign).max().unwrap_or(1)
    }

    pub fn terms(&self) -> usize {
        self.multiples.len() + self.products.len()
    }
}
