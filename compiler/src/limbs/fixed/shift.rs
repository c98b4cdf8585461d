//! Shifts of exact integers. A run-time count moves words through selects, so that no address and
//! no branch depends on it.
//!
//! Where a function takes `words`, only that many low words of its result need be right.

use super::bits::{moved_by_selects, shifted_right};
use super::digits::shifted_left;
use super::number::Number;
use crate::analysis::range::{Range, capped};
use crate::ir::{Builder, Word};

/// `x << bits`
pub fn left_by(b: &mut Builder, x: &Number, bits: usize, words: usize) -> Number {
    if bits / 32 >= words || x.limbs.is_empty() {
        return Number::constant(0);
    }
    let range = x.range.shift_left(bits).clip(words);
    let moved = x.words(b, range.words().saturating_sub(bits / 32));
    let limbs = [
        vec![Word::ZERO; bits / 32],
        shifted_left(b, &moved, bits as u32 % 32),
    ]
    .concat();
    Number::new(b, &limbs, range)
}

/// `x >> bits`, which floors.
pub fn right_by(b: &mut Builder, x: &Number, bits: usize, words: usize) -> Number {
    let bits = bits.min(32 * x.limbs.len());
    let range = x.range.shift_right(bits).clip(words);
    let source = x.words(b, bits / 32 + range.words() + 1);
    let limbs = shifted_right(b, &source[bits / 32..], Word::Constant(bits as u32 % 32));
    Number::new(b, &limbs, range)
}

/// `x << count`, for a count that is not negative and a finite `words`.
pub fn left(b: &mut Builder, x: &Number, count: &Number, words: usize) -> Number {
    if let Some(bits) = count.range.constant() {
        return left_by(b, x, capped(bits), words);
    }
    let furthest = x
        .range
        .shift_left(capped(&count.range.high).min(32 * words));
    let range = x
        .range
        .union(&furthest)
        .union(&Range::new(0, 0))
        .clip(words);
    let source = x.words(b, range.words());
    let mut limbs = shifted_left(b, &source, count.limbs[0]);
    limbs.pop();
    limbs.reverse();
    let mut limbs = move_down(b, limbs, count, Word::ZERO);
    limbs.reverse();
    Number::new(b, &limbs, range)
}

/// `x >> count`, for a count that is not negative.
pub fn right(b: &mut Builder, x: &Number, count: &Number, words: usize) -> Number {
    if let Some(bits) = count.range.constant() {
        return right_by(b, x, capped(bits), words);
    }
    let range = x.range.shift_right_by(&count.range).clip(words);
    let sign = x.sign(b);
    let mut moved = move_down(b, x.limbs.clone(), count, sign);
    moved.resize(range.words() + 1, sign);
    let limbs = shifted_right(b, &moved, count.limbs[0]);
    Number::new(b, &limbs, range)
}

/// Moves `limbs` towards index 0 by `count / 32` places, with `fill` coming in behind.
fn move_down(b: &mut Builder, limbs: Vec<Word>, count: &Number, fill: Word) -> Vec<Word> {
    let stages = limbs.len().next_power_of_two().ilog2();
    let live = (count.range.magnitude_bits().saturating_sub(5)).min(stages as usize);
    // The shortest move goes first, so that words of padding stay known for longest.
    let limbs = moved_by_selects(b, limbs, count.limbs[0], 0..live as u32, fill);
    let mut beyond = count.limbs.clone();
    beyond[0] = b.shift_right(beyond[0], 5 + stages);
    let within = b.all_zero(&beyond);
    b.select_limbs(within, &limbs, &vec![fill; limbs.len()])
}
