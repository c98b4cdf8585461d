//! Sorts the numbers of the rows by their keys: a stable radix sort, from the lowest digit up (Satish,
//! Harris and Garland, Designing efficient sorting algorithms for manycore GPUs, 2009).
//!
//! For each digit, every block counts its share of the keys, the counts are summed, and the block moves
//! its keys to where the sums say. There are as many values of a digit as threads in a block.
//!
//! The first pass leaves out each row whose key has no group. The later ones read how many are `live`.

use super::crew::{Draft, items_from, passes, share_of};
use crate::ir::{Access, Builder, Device, Long, Op, Scope, Special, Word};
use crate::machine::tuned::across::KEYS_PER_THREAD;
use crate::machine::{BLOCK, WARP};

pub const DIGIT_BITS: usize = BLOCK.ilog2() as usize;
/// How many values a digit has.
pub const DIGITS: usize = BLOCK as usize;
/// The keys that a block has at a time.
pub const TILE: usize = KEYS_PER_THREAD * BLOCK as usize;
const WARPS: usize = BLOCK as usize / WARP;

/// A thread, and its block.
struct Threads<'a> {
    b: &'a Builder,
    block: Word,
    thread: Word,
    warp: Word,
    lane: Word,
}

/// A block's share of the keys, in one pass.
struct Share<'a> {
    threads: Threads<'a>,
    keys: Long,
    groups: Word,
    shift: Word,
    /// A mask.
    is_first_pass: Word,
    /// A count for each value of the digit and each block, in that order.
    counts: Long,
    blocks: Word,
    first: Word,
    length: Word,
}

/// One of a thread's keys.
struct Key {
    position: Word,
    key: Word,
    digit: Word,
    /// A mask that says whether it is there, and has a group.
    is_live: Word,
}

/// Counts how often each value of the digit occurs in each block's share.
pub fn count(draft: &Draft) {
    let b = &draft.b;
    let share = Share::new(draft);
    let counters = b.reserve(4 * DIGITS);
    let own = word_in_shared(b, counters, share.threads.thread);
    b.put(own, &[Word::ZERO]);
    b.barrier(Scope::Block);
    share.each_tile(|keys| {
        for key in keys {
            let counter = word_in_shared(b, counters, key.digit);
            b.device(Device::AtomicAdd(only_if(counter, key.is_live), Word::ONE));
        }
    });
    b.barrier(Scope::Block);
    b.put(share.own_count(), &b.fetch(own, 1));
}

/// With a block for each value of the digit: replaces each of its `counts` by the sum of those before
/// it, and stores the sum of all in `totals`.
pub fn sum_counts(draft: &Draft) {
    let b = &draft.b;
    let threads = Threads::new(b);
    let counts = draft.pointer("counts");
    let blocks = draft.number("blocks");
    let totals = draft.pointer("totals");
    let counts = b.long_element(counts, b.wrapping_multiply(threads.block, blocks), 4);
    let so_far = b.variable(Word::ZERO);
    b.repeat(passes(b, blocks, BLOCK as usize), |pass| {
        let block = b.element(threads.thread, pass, BLOCK as usize);
        let count = word_in_global(b, counts, block).if_less(block, blocks);
        let (before, all) = threads.sum(b.fetch(count, 1)[0]);
        b.put(count, &[b.wrapping_add(b.read(so_far), before)]);
        b.write(so_far, b.wrapping_add(b.read(so_far), all));
    });
    let total = word_in_global(b, totals, threads.block);
    b.put(total.if_less(threads.thread, 1), &[b.read(so_far)]);
}

/// Moves the keys and their rows into the order of the digit. A tile is first put in that order in
/// shared memory, so that adjacent threads store adjacent words.
pub fn scatter(draft: &Draft) {
    let b = &draft.b;
    let share = Share::new(draft);
    let threads = &share.threads;
    let thread = threads.thread;
    let totals = draft.pointer("totals");
    let rows = draft.pointer("rows");
    let sorted_keys = draft.pointer("sorted_keys");
    let sorted_rows = draft.pointer("sorted_rows");
    let sorted_count = draft.pointer("sorted_count");

    let (lower_digits, live) = threads.sum(b.fetch(word_in_global(b, totals, thread), 1)[0]);
    let is_very_first = b.equal(b.or(threads.block, thread), Word::ZERO);
    b.put(
        only_if(Access::global(sorted_count, 0), is_very_first),
        &[live],
    );
    // Where the block's next key goes whose digit is the number of this thread.
    let next = b.variable(b.wrapping_add(lower_digits, b.fetch(share.own_count(), 1)[0]));

    let counters = b.reserve(4 * DIGITS * WARPS);
    let of_warp = b.element(counters, threads.warp, 4 * DIGITS);
    let of_digit = b.element(counters, thread, 4);
    let of_digit =
        Vec::from_iter((0..WARPS).map(|warp| Access::shared(of_digit, 4 * DIGITS * warp)));
    // For each digit, from a key's place in the ordered tile to its place in the output.
    let distances = b.reserve(4 * DIGITS);
    let tile = b.reserve(8 * TILE);
    let pair_at = |place: Word| Access::shared(b.element(tile, place, 8), 0);
    share.each_tile(|keys| {
        let row = |key: &Key| {
            let is_read = b.and(key.is_live, b.not(share.is_first_pass));
            let read = b.fetch(only_if(word_in_global(b, rows, key.position), is_read), 1);
            b.select(share.is_first_pass, key.position, read[0])
        };
        let own_rows = Vec::from_iter(keys.iter().map(row));
        for &counter in &of_digit {
            b.put(counter, &[Word::ZERO]);
        }
        b.barrier(Scope::Block);
        let ranks = Vec::from_iter(keys.iter().map(|key| threads.rank(key, of_warp)));
        b.barrier(Scope::Block);

        // Each counter becomes the place in the tile of that warp's first key with that digit.
        let counts = Vec::from_iter(of_digit.iter().flat_map(|&counter| b.fetch(counter, 1)));
        let count = (counts.iter()).fold(Word::ZERO, |sum, &count| b.wrapping_add(sum, count));
        let (mut place, length) = threads.sum(count);
        let distance = b.wrapping_subtract(b.read(next), place);
        b.put(word_in_shared(b, distances, thread), &[distance]);
        b.write(next, b.wrapping_add(b.read(next), count));
        for (&counter, count) in of_digit.iter().zip(counts) {
            b.put(counter, &[place]);
            place = b.wrapping_add(place, count);
        }
        b.barrier(Scope::Block);
        for ((key, rank), row) in keys.iter().zip(ranks).zip(own_rows) {
            let first = b.fetch(word_in_shared(b, of_warp, key.digit), 1)[0];
            let pair = pair_at(b.wrapping_add(first, rank));
            b.put(only_if(pair, key.is_live), &[key.key, row]);
        }
        b.barrier(Scope::Block);

        for index in 0..KEYS_PER_THREAD {
            let place = b.past(thread, index * BLOCK as usize);
            let pair = b.fetch(pair_at(place).if_less(place, length), 2);
            let distance = b.fetch(word_in_shared(b, distances, share.digit(pair[0])), 1);
            let position = b.wrapping_add(place, distance[0]);
            for (array, word) in [sorted_keys, sorted_rows].into_iter().zip(pair) {
                b.put(
                    word_in_global(b, array, position).if_less(place, length),
                    &[word],
                );
            }
        }
    });
}

impl<'a> Threads<'a> {
    fn new(b: &'a Builder) -> Self {
        let thread = b.special(Special::Thread, BLOCK - 1);
        Self {
            b,
            block: b.special(Special::Block, u32::MAX),
            thread,
            warp: b.digit(thread, WARP, WARPS),
            lane: b.digit(thread, 1, WARP),
        }
    }

    /// The sum of `word` over the earlier threads of the block, and over all of them.
    fn sum(&self, word: Word) -> (Word, Word) {
        let b = self.b;
        let mut in_warp = word;
        for distance in (0..WARP.ilog2()).map(|step| Word::Constant(1 << step)) {
            let source = b.wrapping_subtract(self.lane, distance);
            let earlier = b.shuffle(in_warp, source, WARP as u32);
            in_warp = b.wrapping_add(in_warp, b.select(source, Word::ZERO, earlier));
        }
        let sums = b.reserve(4 * WARPS);
        let own = word_in_shared(b, sums, self.warp);
        b.put(own.if_less((WARP as u32 - 2).into(), self.lane), &[in_warp]);
        b.barrier(Scope::Block);
        let mut before = b.wrapping_subtract(in_warp, word);
        let mut all = Word::ZERO;
        for (warp, sum) in (0..).zip(b.fetch(Access::shared(sums, 0), WARPS)) {
            let is_earlier = b.less(Word::Constant(warp), self.warp);
            before = b.wrapping_add(before, b.and(sum, is_earlier));
            all = b.wrapping_add(all, sum);
        }
        b.barrier(Scope::Block);
        (before, all)
    }

    /// How many earlier keys of the warp have the digit of `key`. The warp's `counters` have that for its
    /// keys before these 32, and then take these in.
    fn rank(&self, key: &Key, counters: Word) -> Word {
        let b = self.b;
        let mut peers = b.ballot(key.is_live);
        for bit in 0..DIGIT_BITS as u32 {
            let is_set = b.sign_mask(b.shift_left(key.digit, 31 - bit));
            peers = b.and(peers, b.not(b.xor(b.ballot(is_set), is_set)));
        }
        let ones = |lanes: Word| b.emit(Op::CountOnes, &[lanes], WARP as u32);
        let earlier_lanes = b.not(b.shift_left(Word::ONES, self.lane));
        let counter = word_in_shared(b, counters, key.digit);
        let rank = b.wrapping_add(b.fetch(counter, 1)[0], ones(b.and(peers, earlier_lanes)));
        b.barrier(Scope::Warp);
        let is_last = b.equal(b.shift_right(peers, self.lane), Word::ONE);
        b.put(only_if(counter, is_last), &[b.past(rank, 1)]);
        b.barrier(Scope::Warp);
        rank
    }
}

impl<'a> Share<'a> {
    /// Declares the parameters that [`count`] and [`scatter`] have in common.
    fn new(draft: &'a Draft) -> Self {
        let b = &draft.b;
        let threads = Threads::new(b);
        let keys = draft.pointer("keys");
        let all = draft.number("count");
        let live = Access::global(draft.pointer("live"), 0);
        let reciprocal = draft.number("reciprocal");
        let groups = draft.number("groups");
        let shift = draft.number("shift");
        let is_first_pass = b.equal(shift, Word::ZERO);
        let live = b.fetch(live.if_less(Word::ZERO, shift), 1)[0];
        let count = b.select(is_first_pass, all, live);
        let share = share_of(b, count, reciprocal, TILE);
        let first = b.wrapping_multiply(threads.block, share);
        Self {
            threads,
            keys,
            groups,
            shift,
            is_first_pass,
            counts: draft.pointer("counts"),
            blocks: b.special(Special::Blocks, u32::MAX),
            first,
            length: items_from(b, first, count, share),
        }
    }

    /// The block's count for the digit that is the number of this thread.
    fn own_count(&self) -> Access {
        let Threads {
            b, block, thread, ..
        } = self.threads;
        word_in_global(
            b,
            self.counts,
            b.wrapping_multiply_add(thread, self.blocks, block),
        )
    }

    fn digit(&self, key: Word) -> Word {
        let b = self.threads.b;
        b.digit(b.shift_right(key, self.shift), 1, DIGITS)
    }

    /// Calls `visit` with the thread's keys of each tile. A warp has adjacent keys, 32 at a time.
    fn each_tile(&self, visit: impl FnOnce(&[Key])) {
        let Threads { b, warp, lane, .. } = self.threads;
        let in_tile = b.element(lane, warp, KEYS_PER_THREAD * WARP);
        b.repeat(passes(b, self.length, TILE), |tile| {
            let offset = b.element(in_tile, tile, TILE);
            let left = b.wrapping_subtract(self.length, offset);
            let first = b.wrapping_add(self.first, offset);
            let start = b.long_element(self.keys, first, 4);
            let load = |ahead: usize| {
                let access = Access::global(start, 4 * ahead);
                let key = b.fetch(access.if_less((ahead as u32).into(), left), 1)[0];
                let exists = b.less(b.past(offset, ahead), self.length);
                Key {
                    position: b.past(first, ahead),
                    key,
                    digit: self.digit(key),
                    is_live: b.and(exists, b.less(key, self.groups)),
                }
            };
            let distances = (0..KEYS_PER_THREAD).map(|index| index * WARP);
            visit(&Vec::from_iter(distances.map(load)));
        });
    }
}

fn word_in_shared(b: &Builder, array: Word, index: Word) -> Access {
    Access::shared(b.element(array, index, 4), 0)
}

fn word_in_global(b: &Builder, array: Long, index: Word) -> Access {
    Access::global(b.long_element(array, index, 4), 0)
}

fn only_if(access: Access, mask: Word) -> Access {
    access.if_less(mask, 0)
}
