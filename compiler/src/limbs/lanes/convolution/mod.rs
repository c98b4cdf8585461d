//! Products on the tensor cores, with a warp for each number.
//!
//! Column c of a product is the sum of `left[c - k] * right[k]` over the bytes of two factors. A
//! *tile* is 128 adjacent columns, or as many bytes of a number. It is a product of matrices: write a
//! column as `r + s`, for one of 16 values of r and one of 8 of s. Then row r of the left matrix has
//! the bytes `left[r - k]`, column s of the right one has `right[s + k]`, and each `mma.sync` takes 32
//! values of k. Both are Toeplitz matrices, so a *fragment*, which is what one `mma.sync` reads of
//! either, serves every tile.
//!
//! Numbers come and go as the parts of a group of 32 lanes, so all else that lanes do applies to them.
//! Between those and fragments they cross the warp's shared memory, whose layout is in [`memory`].

mod carries;
mod columns;
mod fragments;
mod memory;
mod montgomery;

pub use memory::{bytes, set_up};
pub use montgomery::Montgomery;

use super::Part;
use crate::ir::{Builder, Family, Scope, Word};
use crate::limbs::Limbs;
use crate::machine::tuned::convolution::WIDEST_WRITTEN;
use carries::settle;
use columns::convolve;
use memory::{Factor, Memory};

/// The words in a tile.
pub const TILE_WORDS: usize = 32;

/// The low and the high block of `x * y + addend`, in the warp's memory at `start`. The factors have
/// no words past their `widths`, and only `wanted` words of the result are right.
pub(super) fn of_blocks(
    b: &Builder,
    start: Word,
    [x, y, addend]: [&[Word]; 3],
    widths: [usize; 2],
    wanted: usize,
) -> [Vec<Word>; 2] {
    let group = b.group();
    let [x_tiles, y_tiles] = widths.map(|words| words.div_ceil(TILE_WORDS).min(group.words));
    let tiles = wanted.div_ceil(TILE_WORDS).min(x_tiles + y_tiles);
    let product = |start: Word, x: &[Word], y: &[Word]| {
        let [left, right] = Factor::pair(b, [x, y], [x_tiles, y_tiles]);
        product(b, &Memory::at(b, start), [&left, &right], tiles)
    };
    let mut words = if b.prefers_calls() || b.may_call && x_tiles.min(y_tiles) > WIDEST_WRITTEN {
        let name = format!("convolve_{x_tiles}_by_{y_tiles}_to_{tiles}_tiles");
        let routine = b.routine_named(&name, 1 + 2 * group.words, |parameters| {
            let (x, y) = parameters[1..].split_at(group.words);
            product(parameters[0], x, y)
        });
        b.call(routine, &[&[start], x, y].concat())
    } else {
        product(start, x, y)
    };
    words.resize(2 * group.words, Word::ZERO);
    let [low, high] = [0, group.words].map(|at| Part::new(group, words[at..].to_vec()));
    if addend.is_empty() {
        return [low.words, high.words];
    }
    let (low, carry) = low.add(b, &low.with(addend.to_vec()), Word::ZERO);
    let (high, _) = high.chain(b, Family::Carry, &high.zeroed(), carry);
    [low.words, high.words]
}

/// This lane's part of each block that the first `tiles` tiles of a product reach.
fn product(b: &Builder, memory: &Memory, [left, right]: [&Factor; 2], tiles: usize) -> Vec<Word> {
    b.step("multiply on the tensor cores");
    let block = b.group().words;
    let left = memory.put_left(b, left, 0, tiles);
    let right = memory.put_right(b, right, tiles);
    let mut sums = convolve(b, &left, &right, 0..tiles, Vec::new());
    let (low, carried) = settle(b, memory, sums.by_ref().take(block), Word::ZERO);
    if tiles <= block {
        return low.words;
    }
    b.barrier(Scope::Warp);
    let (high, _) = settle(b, memory, sums, carried);
    [low.words, high.words].concat()
}
