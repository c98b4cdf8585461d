//! Products across lanes.
//!
//! Two blocks are multiplied in a pass for each lane. In pass j, every lane multiplies its part of x
//! by lane j's part of y, keeps the high half and hands the low half to the lane below. What falls
//! out of the first lane is part j of the low block, and takes the place of that part of y.
//!
//! A square needs only half of those word products. With `x[j][i]` for word `i` of lane `j`, a pass
//! multiplies `x[k][i]` by `x[j][l]` twice if `l > i`, once if `l = i` and not at all if `l < i`. Over
//! all `j` and `k` that counts each pair rightly, and all lanes do the same work.

use super::row::{MOST_COMMON, Row};
use super::{Part, convolution};
use crate::ir::{Builder, Word};
use crate::limbs::fixed::product::{Method, add_product, square_rows};
use crate::limbs::fixed::{Columns, padded};
use crate::limbs::{Limbs, Parts, Whole};
use crate::machine::tuned::convolution::KARATSUBA_FROM;

/// Adds this lane's `x` times another lane's `part`, or for a square the share of that given above.
pub fn add_product_of_parts(
    b: &Builder,
    columns: &mut Columns,
    [x, part]: [&[Word]; 2],
    is_square: bool,
    method: Method,
) {
    if !is_square || b.group().lanes == 1 {
        return add_product(b, columns, x, part, method);
    }
    let words = x.len();
    // The bit that doubling pushes out of x.
    let top = b.sign_mask(x[words - 1]);
    columns.add(words, &padded(part, words - 1).masked(b, top), false);
    for (index, products) in square_rows(b, x).into_iter().enumerate() {
        let products = products.into_iter().take(words - index);
        columns.add_row(b, products.map(|(at, limb, _)| (at, limb, part[index])));
    }
}

/// The low and the high block of `x * y + addend`.
fn of_blocks(b: &Builder, x: &[Word], y: &[Word], addend: &[Word]) -> [Vec<Word>; 2] {
    let group = b.group();
    let words = group.words;
    let mut method = Method::for_limbs(words);
    // Beside the parts that wait, a second level spills.
    method.karatsuba = method.karatsuba.min(1);
    let is_last = b.equal(group.index, Word::Constant(group.lanes - 1));
    let next = b.wrapping_add(group.index, Word::ONE);
    let low = y.to_vec().cell(b);
    let start = padded(addend, words + 1);
    let high = group.for_each_lane(b, start, |lane, sum| {
        let waiting = Vec::read(b, &low);
        let part = group.shuffle_all(b, &waiting, lane);
        let mut columns = Columns::new(2 * words + 1);
        columns.add(0, &sum, false);
        add_product_of_parts(b, &mut columns, [x, &part], x == y, method);
        let total = columns.finish(b, 0);
        let (falling, kept) = total.split_at(words);
        let finished = group.shuffle_all(b, falling, Word::ZERO);
        Limbs::select(b, b.equal(group.index, lane), &finished, &waiting).write(b, &low);
        let received = group.shuffle_all(b, falling, next);
        let received = Limbs::select(b, is_last, &received.zeroed(), &received);
        b.add_limbs(kept, &received, None).0
    });
    let (high, _) = Part::new(group, Vec::new()).settle(b, &high);
    [Vec::read(b, &low), high.words]
}

/// `x * y` modulo 2^(32 `width`).
pub fn wrapping(b: &Builder, x: &Row, y: &Row, width: usize) -> Row {
    let [x, y] = [x, y].map(|row| row.window(b, 0, row.width.min(width)));
    let is_short = |row: &Row| row.is_common() && row.common.len() <= MOST_COMMON;
    let zero = Row::of_common(width, Vec::new());
    match (is_short(&x), is_short(&y)) {
        (true, true) => return Row::of_common(width, x.common.product(b, &y.common)),
        (true, false) => return add_multiple(b, &zero, &y, &x.common),
        (false, true) => return add_multiple(b, &zero, &x, &y.common),
        (false, false) => {}
    }
    let is_square = x == y;
    let x = x.resident(b);
    let y = if is_square { x.clone() } else { y.resident(b) };
    let capacity = b.group().capacity();
    let wanted = width.div_ceil(capacity);
    let has_halves = |row: &Row| row.blocks.len() == 2;
    if b.warp_memory().is_some()
        && capacity >= KARATSUBA_FROM
        && has_halves(&x)
        && has_halves(&y)
        && wanted == 4
        && x.common.is_empty()
        && y.common.is_empty()
    {
        // The three products share one routine.
        return b.seldom(|| karatsuba(b, &x, &y)).window(b, 0, width);
    }
    let mut total: Option<Row> = None;
    for (place, factor) in y.blocks.iter().enumerate() {
        let mut blocks = vec![padded(&[], factor.len()); place];
        let mut carried = Vec::new();
        for (index, block) in x.blocks.iter().enumerate().take(wanted - place) {
            let low;
            [low, carried] = match b.warp_memory() {
                None => of_blocks(b, block, factor, &carried),
                Some(memory) => {
                    let widths = [x.width - index * capacity, y.width - place * capacity];
                    let wanted = width - (index + place) * capacity;
                    convolution::of_blocks(b, memory, [block, factor, &carried], widths, wanted)
                }
            };
            blocks.push(low);
        }
        blocks.push(carried);
        let row = Row {
            width: blocks.len() * capacity,
            blocks,
            common: Vec::new(),
        };
        let row = row.window(b, 0, width);
        total = Some(total.map_or(row.clone(), |total| total.add(b, &row, Word::ZERO).0));
    }
    let mut total = total.unwrap_or(zero);
    // What is left are the products with the common words of each.
    let x_blocks = x.window(b, 0, x.width - x.common.len());
    for (long, short) in [(&x_blocks, &y), (&y, &x)] {
        if !short.common.is_empty() {
            let raised = long.raised(b, short.blocks.len() * capacity);
            total = add_multiple(b, &total, &raised, &short.common);
        }
    }
    total
}

/// The whole product of two blocks by two, from three products of blocks.
///
/// With halves x0, x1 and y0, y1, the middle term is `x0 y0 + x1 y1 - (x0 - x1) (y0 - y1)`. The
/// differences are multiplied as magnitudes, which fit a block as sums would not.
fn karatsuba(b: &Builder, x: &Row, y: &Row) -> Row {
    let capacity = b.group().capacity();
    let halves = |row: &Row| [0, capacity].map(|start| row.window(b, start as isize, capacity));
    let difference = |[low, high]: &[Row; 2]| {
        let (difference, is_negative) = low.subtract(b, high, Word::ZERO);
        let magnitude = Row::select(b, is_negative, &difference.negated(b), &difference);
        (magnitude, is_negative)
    };
    let sum = |x: &Row, y: &Row| x.add(b, y, Word::ZERO).0;
    let [x, y] = [x, y].map(halves);
    let (x_difference, x_sign) = difference(&x);
    let (y_difference, y_sign) = difference(&y);
    let cross = x_difference.product(b, &y_difference);
    let cross = cross.window(b, 0, 2 * capacity + 1);
    let middle = Row::select(b, b.xor(x_sign, y_sign), &cross, &cross.negated(b));
    let low = x[0].product(b, &y[0]);
    let middle = sum(&middle, &low);
    let high = x[1].product(b, &y[1]);
    let middle = sum(&middle, &high);
    let [first, second] = halves(&low);
    first.followed_by(b, &sum(&second.followed_by(b, &high), &middle))
}

/// `sum + x * factor` in the width of `sum`, for a short common `factor`.
pub fn add_multiple(b: &Builder, sum: &Row, x: &Row, factor: &[Word]) -> Row {
    let group = b.group();
    let width = sum.width;
    if factor.len() > group.words {
        let (low, high) = factor.split_at(group.words);
        let sum = add_multiple(b, sum, x, low);
        return add_multiple(b, &sum, &x.raised(b, low.len()), high);
    }
    let sum = sum.dealt(b, width);
    let x = x.window(b, 0, x.width.min(width)).dealt(b, width);
    let common = sum.common.add_product(b, &x.common, factor);
    if sum.blocks.is_empty() {
        return Row::of_common(width, common);
    }
    // Each lane's sum has as many words too many as the factor has, which belong a part further up.
    let mut kept = Vec::new();
    let mut excess = Vec::new();
    for (own, x) in sum.blocks.iter().zip(&x.blocks) {
        let mut words = padded(own, group.words + factor.len()).add_product(b, x, factor);
        excess.push(padded(&words.split_off(group.words), group.words));
        kept.push(words);
    }
    let roomy = Row::roomy(b, width);
    let excess = Row {
        width: excess.len() * group.capacity(),
        blocks: excess,
        common: Vec::new(),
    };
    let kept = Row {
        width: roomy,
        blocks: kept,
        common,
    };
    let passed_up = excess.window(b, -(group.words as isize), roomy);
    kept.add(b, &passed_up, Word::ZERO).0.window(b, 0, width)
}
