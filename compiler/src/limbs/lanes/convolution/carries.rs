//! From the sums of columns to the words of a number.

use super::columns::Sums;
use super::memory::Memory;
use crate::ir::{Builder, Word};
use crate::limbs::lanes::Part;
use crate::limbs::{Limbs, Whole};

/// The number that the sums of up to a block of `tiles` make, plus the small common word `incoming`:
/// this lane's part of it, and the common word past the block.
pub fn settle(
    b: &Builder,
    memory: &Memory,
    mut tiles: impl Iterator<Item = Sums>,
    incoming: Word,
) -> (Part, Word) {
    let group = b.group();
    let mut past = 0;
    for tile in 0..group.words {
        let mut sums = tiles.next().unwrap_or([Word::ZERO; 4]);
        if tile == 0 {
            let is_first = b.equal(group.index, Word::ZERO);
            sums[0] = exact_sum(b, sums[0], b.and(incoming, is_first));
        }
        let pieces = join(b, sums);
        past = b.max(pieces[1]);
        memory.put_pieces(b, tile, pieces);
    }
    let ([low, high], top) = memory.take_pieces(b);
    b.narrow(top, past);
    let low = Part::new(group, low);
    let (part, top) = match b.has_secrets {
        true => low.add(b, &low.with(high), top),
        false => add_small(b, &low, &high, top),
    };
    b.narrow(top, past + 1);
    // A tile's sums cannot carry through the next, if that has none.
    (part, if past == 0 { Word::ZERO } else { top })
}

/// [`Part::add`], for words that are so `small` that a carry hardly ever leaves a lane.
fn add_small(b: &Builder, x: &Part, small: &Vec<Word>, top: Word) -> (Part, Word) {
    let (sum, carry) = x.words.add(b, small, Word::ZERO);
    let with_top = |part: &[Word], top: Word| [part, &[top]].concat();
    let mut words = with_top(&sum, top).replace_if(b, b.ballot(carry), || {
        b.step("pass a carry from lane to lane");
        let (part, carried) = x.settle(b, &with_top(&sum, carry));
        with_top(&part.words, b.wrapping_add(top, carried))
    });
    let top = words.pop().expect("it has a top word");
    (x.with(words), top)
}

/// The low 32 bits of the number that a word's `sums` make, and the rest.
fn join(b: &Builder, sums: Sums) -> [Word; 2] {
    let [first, third, second, fourth] = sums;
    let low_half = b.element(first, second, 1 << 8);
    let high_half = b.element(third, fourth, 1 << 8);
    let carried = |below: Word, bits: u32, sum: Word| exact_sum(b, sum, b.shift_right(below, bits));
    // Up to 256 products in a column, the halves do not wrap.
    let high = if b.max(low_half).max(b.max(high_half)) < 0xffff_0000 {
        b.shift_right(carried(low_half, 16, high_half), 16)
    } else {
        let top = [second, third, fourth]
            .into_iter()
            .fold(first, |below, sum| carried(below, 8, sum));
        b.shift_right(top, 8)
    };
    [b.element(low_half, high_half, 1 << 16), high]
}

/// `x + y`, whose bounds must show that it fits in a word.
pub fn exact_sum(b: &Builder, x: Word, y: Word) -> Word {
    let (sum, carry) = b.add(x, y, None);
    assert!(carry.is_none(), "a sum of columns fits in a word");
    sum
}
