//! Products and squares of unsigned numbers, written out in full.

use super::columns::{Columns, Product};
use super::{Digits, looped, shifted_left};
use crate::ir::{Builder, Word};
use crate::limbs::Limbs;
use crate::machine::tuned::limbs::{KARATSUBA_FROM, SMALLEST_SQUARED_HALF};
use num_bigint::BigInt;

/// Karatsuba needs halves of at least this many limbs.
const SMALLEST_HALF: usize = 2;

/// How to multiply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Method {
    /// Levels of Karatsuba, each of which trades a quarter of the products for additions.
    pub karatsuba: u32,
    /// Whether a square multiplies by the doubled operand, rather than doubling the cross products.
    pub doubles_operand: bool,
}

impl Method {
    /// What is fastest for a whole product of two numbers of `limbs` limbs.
    pub fn for_limbs(limbs: usize) -> Self {
        Self {
            karatsuba: KARATSUBA_FROM.iter().filter(|&&from| limbs >= from).count() as u32,
            doubles_operand: false,
        }
    }
}

/// The products of `factor` with each of `limbs`, from `position` up.
pub fn row(position: usize, limbs: &[Word], factor: Word) -> impl Iterator<Item = Product> {
    (0..limbs.len()).map(move |at| (position + at, limbs[at], factor))
}

/// Adds `x * y`, which is a square if they are the same words.
pub fn add_product(b: &Builder, columns: &mut Columns, x: &[Word], y: &[Word], method: Method) {
    let (long, short) = if x.len() >= y.len() { (x, y) } else { (y, x) };
    let half = long.len().div_ceil(2);
    let is_whole = columns.len() + 1 >= long.len() + short.len();
    let is_balanced = half >= SMALLEST_HALF && short.len() + 1 >= long.len();
    let is_large = x != y || half >= SMALLEST_SQUARED_HALF;
    if looped::pays(x, y, 0..columns.len()) {
        columns.add(0, &looped::product(b, x, y, 0..columns.len()), false);
    } else if method.karatsuba > 0 && is_whole && is_balanced && is_large {
        columns.add(0, &karatsuba(b, x, y, half, method), false);
    } else if x != y {
        for (position, &factor) in short.iter().enumerate() {
            columns.add_row(b, row(position, long, factor));
        }
    } else if method.doubles_operand {
        for products in square_rows(b, x) {
            columns.add_row(b, products);
        }
    } else {
        let mut cross = Columns::new(columns.len().min(2 * x.len()));
        for (index, &factor) in x.iter().enumerate() {
            cross.add_row(b, row(2 * index + 1, &x[index + 1..], factor));
        }
        let cross = cross.finish(b, 0);
        // The square fits, so the bit that doubling would push out is 0.
        columns.add(0, &shifted_left(b, &cross, 1)[..cross.len()], false);
        columns.add_row(b, (0..x.len()).map(|at| (2 * at, x[at], x[at])));
    }
}

/// The rows of `x * x`: each limb times itself and twice the limbs above it.
pub fn square_rows(b: &Builder, x: &[Word]) -> Vec<Vec<Product>> {
    let doubled = shifted_left(b, x, 1);
    let rows = x.iter().enumerate().map(|(index, &factor)| {
        let mut limbs = vec![factor];
        if index + 1 < x.len() {
            // The bit that came up from this limb is no part of the limbs above it.
            limbs.push(b.shift_left(x[index + 1], 1));
            limbs.extend(&doubled[index + 2..]);
        }
        row(2 * index, &limbs, factor).collect()
    });
    rows.collect()
}

/// `x * y` in as many words as the two have together.
pub fn whole(b: &Builder, x: &[Word], y: &[Word], method: Method) -> Vec<Word> {
    let mut columns = Columns::new(x.len() + y.len());
    add_product(b, &mut columns, x, y, method);
    columns.finish(b, 0)
}

/// Adds `x * constant`, which may be negative, with no product for limbs that shifts can do.
pub fn add_multiple(b: &Builder, columns: &mut Columns, x: &[Word], constant: &BigInt) {
    let digits = Digits::sparse(constant);
    // These go first, so that the products can take them as addends.
    for power in digits.powers {
        let shifted = shifted_left(b, x, power.bits);
        columns.add(power.position, &shifted, power.negative);
    }
    add_product(b, columns, x, &digits.dense, Method::default());
}

/// Karatsuba and Ofman's method (1962). With B = 2^(32 `half`): `x y = low + ((x0 + x1)(y0 + y1) - low - high) B + high B^2`.
fn karatsuba(b: &Builder, x: &[Word], y: &[Word], half: usize, mut method: Method) -> Vec<Word> {
    method.karatsuba -= 1;
    let (x0, x1) = x.split_at(half);
    let (y0, y1) = y.split_at(half);
    let add = |low: &[Word], high: &[Word]| low.to_vec().add(b, &high.to_vec(), Word::ZERO);
    let first = add(x0, x1);
    let (y_sum, y_bit) = if x == y { first.clone() } else { add(y0, y1) };
    let (x_sum, x_bit) = first;
    // The hints let the prover take each level by itself.
    x_sum.hint(b);
    y_sum.hint(b);
    let low = whole(b, x0, y0, method);
    let high = whole(b, x1, y1, method);
    let mut middle = whole(b, &x_sum, &y_sum, method);
    // What the sums' carries add to their product. All of it is below 4 B^2.
    middle.push(b.and(x_bit, y_bit));
    for (bit, other) in [(x_bit, &y_sum), (y_bit, &x_sum)] {
        let (upper, _) = b.add_limbs(&middle[half..], &other.masked(b, b.negate(bit)), None);
        middle[half..].copy_from_slice(&upper);
    }
    // What is left is x0 y1 + x1 y0, so nothing is borrowed from above.
    let (middle, _) = b.subtract_limbs(&middle, &low, None);
    let (middle, _) = b.subtract_limbs(&middle, &high, None);
    middle.hint(b);
    let mut product = [low, high].concat();
    let (upper, _) = b.add_limbs(&product[half..], &middle, None);
    product.truncate(half);
    product.extend(&upper[..x.len() + y.len() - half]);
    product.hint(b);
    product
}
