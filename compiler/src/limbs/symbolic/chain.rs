//! Carry chains of symbolic length: chunks that hand the carry on in a variable.

use super::Row;
use crate::ir::{Array, Builder, Family, Index, Word};
use crate::limbs::Whole;
use crate::machine::tuned::limbs::LONGEST_CHUNK;

/// Covers `0..count` with chunks, given to `chunk` as a start and a size. A link of the chain has
/// `words` words. `count` may depend on a loop's counter, but `bound`, which it never exceeds, may not.
pub fn chunks(
    b: &Builder,
    [count, bound]: [&Index; 2],
    words: usize,
    chunk: impl Fn(Index, usize),
) {
    let size = (b.split.unwrap_or(LONGEST_CHUNK).min(LONGEST_CHUNK) / words).max(1);
    b.unrolled(bound / size, |pass| match count == bound {
        true => chunk(Index::from(pass) * size, size),
        false => b.if_less(pass, count / size, || chunk(Index::from(pass) * size, size)),
    });
    // What is left is a sum of distinct powers of two.
    let left = match size.is_power_of_two() {
        true => count.clone(),
        false => count % size,
    };
    for piece in [4, 2, 1].into_iter().filter(|&piece| piece < size) {
        let rest = &left % (2 * piece);
        b.if_less(piece - 1, &rest, || chunk(count - &rest, piece));
    }
}

/// `x + y` or `x - y`, with one more added or taken if `extra` is not 0. The word that comes with
/// it is 1 for a carry out, -1 for a borrow, and else 0.
pub fn chain(b: &Builder, family: Family, x: &Row, y: &Row, extra: Word) -> (Row, Word) {
    let link = |x: &[Word], y: &[Word], before: Word| {
        let flag = b.flag(family, before);
        let (words, flag) = match family {
            Family::Carry => b.add_limbs(x, y, flag),
            Family::Borrow => b.subtract_limbs(x, y, flag),
        };
        (words, b.capture(flag))
    };
    if let Some((x, y)) = x.known().zip(y.known()) {
        let (words, carry) = link(&x, &y, extra);
        return (words.into(), carry);
    }
    let [x, y] = x.aligned(b, y);
    let count = x.width().index();
    let array = b.array(Array::Scratch(count.clone()));
    let carry = b.variable(extra);
    chunks(b, [&count; 2], 1, |start, size| {
        let [x, y] = [&x, &y].map(|x| x.part(b, start.clone(), &size.into()).words(b, size));
        let (words, after) = link(&x, &y, b.read(carry));
        b.write(carry, after);
        b.store_all(array, start, &words);
    });
    // A width that is not known is not 0, so this is a captured flag.
    (Row::of(array, &x.width()), b.read(carry))
}
