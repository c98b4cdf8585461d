//! Carry chains of symbolic length: chunks that hand the carry on in a variable.

use super::{Row, guarded, unrolled};
use crate::ir::{Array, Builder, Family, Index, Word};
use crate::limbs::Whole;
use crate::target::limbs::LONGEST_CHUNK;

/// Covers `0..count` with chunks, given to `chunk` as a start and a size. A link of the chain has
/// `words` words. `count` may depend on a loop's counter, but `bound`, which it never exceeds, may not.
pub fn chunks(
    b: &mut Builder,
    [count, bound]: [&Index; 2],
    words: usize,
    chunk: impl Fn(&mut Builder, Index, usize),
) {
    let size = (b.split.unwrap_or(LONGEST_CHUNK).min(LONGEST_CHUNK) / words).max(1);
    unrolled(b, bound.clone() / size, |b, pass| {
        let whole = |b: &mut Builder| chunk(b, pass.clone() * size, size);
        match count == bound {
            true => whole(b),
            false => guarded(b, pass.clone(), count.clone() / size, whole),
        }
    });
    // What is left is a sum of distinct powers of two.
    let left = match size.is_power_of_two() {
        true => count.clone(),
        false => count.clone() % size,
    };
    for piece in [4, 2, 1].into_iter().filter(|&piece| piece < size) {
        let rest = left.clone() % (2 * piece);
        guarded(b, (piece - 1).into(), rest.clone(), |b| {
            chunk(b, count.clone() - rest, piece)
        });
    }
}

/// `x + y` or `x - y`, with one more added or taken if `extra` is not 0. The word that comes with
/// it is 1 for a carry out, -1 for a borrow, and else 0.
pub fn chain(b: &mut Builder, family: Family, x: &Row, y: &Row, extra: Word) -> (Row, Word) {
    let link = |b: &mut Builder, x: &[Word], y: &[Word], before: Word| {
        let flag = b.flag(family, before);
        let (words, flag) = match family {
            Family::Carry => b.add_limbs(x, y, flag),
            Family::Borrow => b.subtract_limbs(x, y, flag),
        };
        (words, b.capture(flag))
    };
    if let Some((x, y)) = x.known().zip(y.known()) {
        let (words, carry) = link(b, &x, &y, extra);
        return (words.into(), carry);
    }
    let [x, y] = x.aligned(b, y);
    let count = x.width().index();
    let (array, carry) = (b.array(Array::Scratch(count.clone())), b.variable(extra));
    chunks(b, [&count; 2], 1, |b, start, size| {
        let [x, y] = [&x, &y]
            .map(|x| Vec::from_iter((0..size).map(|offset| x.word(b, start.clone() + offset))));
        let before = b.read(carry);
        let (words, after) = link(b, &x, &y, before);
        b.write(carry, after);
        b.store_all(array, start, &words);
    });
    // A width that is not known is not 0, so this is a captured flag.
    (Row::of(array, &x.width()), b.read(carry))
}
