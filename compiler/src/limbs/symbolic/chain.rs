//! Carry chains of symbolic length: chunks that hand the carry on in a variable.

use super::number::{Number, Numbers};
use crate::ir::{Family, Index, Word};

/// The most words of a chain in one statement. Each further statement costs two instructions.
const CHUNK: usize = 8;

/// Two tops below this can be added in a word.
const MAX_TOP: i64 = 1 << 29;

impl Numbers<'_> {
    /// Covers `0..count` with chunks, given to `chunk` as a start and a size. A link of the chain
    /// has `words` words. `count` may depend on a loop's counter, but `bound`, which it never
    /// exceeds, may not.
    pub fn chunks(
        &mut self,
        count: &Index,
        bound: &Index,
        words: usize,
        mut chunk: impl FnMut(&mut Numbers, Index, usize),
    ) {
        let split = self
            .spec
            .split
            .map(|limbs| (limbs * (self.spec.limb_bits / 32)) as usize);
        let size = (split.unwrap_or(CHUNK).min(CHUNK) / words).max(1);
        self.unrolled(bound.clone() / size, |n, pass| {
            let mut whole = |n: &mut Numbers| chunk(n, pass.clone() * size, size);
            if count == bound {
                whole(n)
            } else {
                n.if_less(pass.clone(), count.clone() / size, whole)
            }
        });
        // What is left is a sum of distinct powers of two.
        let left = if size.is_power_of_two() {
            count.clone()
        } else {
            count.clone() % size
        };
        for piece in [4, 2, 1].into_iter().filter(|&piece| piece < size) {
            let rest = left.clone() % (2 * piece);
            self.if_less((piece - 1).into(), rest.clone(), |n| {
                chunk(n, count.clone() - rest, piece)
            });
        }
    }

    /// `x + y` or `x - y`, exactly, with one more added or taken if `extra` is not 0.
    pub fn chain(&mut self, family: Family, x: &Number, y: &Number, extra: Word) -> Number {
        let [x, y] = [x, y].map(|x| {
            if x.tops.1 - x.tops.0 < MAX_TOP {
                x.clone()
            } else {
                self.settle(x)
            }
        });
        let (x, y) = self.align(&x, &y);
        let (count, array) = (self.index(&x.width), self.array(&x.width));
        let carry = self.b.variable(extra);
        self.chunks(&count, &count, 1, |n, start, size| {
            let mut load = |x| {
                (0..size)
                    .map(|offset| n.word(x, start.clone() + offset))
                    .collect::<Vec<_>>()
            };
            let (x, y, before) = (load(&x), load(&y), n.b.read(carry));
            let flag = n.b.flag(family, before);
            let (words, flag) = match family {
                Family::Carry => n.b.add_limbs(&x, &y, flag),
                Family::Borrow => n.b.subtract_limbs(&x, &y, flag),
            };
            let after = n.b.capture(flag);
            n.b.write(carry, after);
            n.b.store_all(array, start, &words);
        });
        // A width is never 0, so this is a captured flag: 1 for a carry, -1 for a borrow.
        let carry = self.b.read(carry);
        let (top, tops) = match family {
            Family::Carry => (
                self.b.wrapping_add(x.top, y.top),
                (x.tops.0 + y.tops.0, x.tops.1 + y.tops.1 + 1),
            ),
            Family::Borrow => (
                self.b.wrapping_subtract(x.top, y.top),
                (x.tops.0 - y.tops.1 - 1, x.tops.1 - y.tops.0),
            ),
        };
        Number {
            top: self.b.wrapping_add(top, carry),
            tops,
            ..Number::unsigned(array, &x.width)
        }
    }

    pub fn add(&mut self, x: &Number, y: &Number) -> Number {
        self.chain(Family::Carry, x, y, Word::ZERO)
    }

    pub fn subtract(&mut self, x: &Number, y: &Number) -> Number {
        self.chain(Family::Borrow, x, y, Word::ZERO)
    }
}
