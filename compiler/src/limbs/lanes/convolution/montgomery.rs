//! Montgomery's product as three convolutions, with an R of whole tiles: T = x y, then the low half q
//! of T times -1 / m, and then the high half of T + q m.
//!
//! The low half of that last sum is 0, so only its carry is needed. Three columns settle that.

use super::TILE_WORDS;
use super::carries::{exact_sum, settle};
use super::columns::{Sums, convolve};
use super::fragments::TILE_STEPS;
use super::memory::{Factor, Left, Memory, Right};
use crate::analysis::power_of_two;
use crate::ir::{Builder, RoutineId, Scope, Word};
use crate::limbs::fixed::constant_words;
use crate::limbs::lanes::Part;
use crate::limbs::lanes::row::{MOST_COMMON, Row};
use crate::limbs::modular::{negated_inverse_of_row, reduce_once};
use crate::limbs::{Limbs, Parts, Whole};
use crate::machine::tuned::convolution::{WIDEST_RESIDENT, WIDEST_UNCUT, WIDEST_WRITTEN};
use num_bigint::BigInt;
use std::cell::OnceCell;

/// The left areas of a product's own factor, the modulus and its inverse.
const OWN: usize = 0;
const MODULUS: usize = 1;
const INVERSE: usize = 2;

/// An odd modulus that a warp holds, ready for products.
pub struct Montgomery {
    /// For products that are written out, which may keep its fragments in registers.
    written: Reduction,
    /// For the one routine that all others call.
    called: Reduction,
    routine: OnceCell<RoutineId>,
}

#[derive(Clone)]
struct Reduction {
    memory: Memory,
    /// The tiles of R.
    tiles: usize,
    modulus: Part,
    left_modulus: Fixed,
    /// -1 / modulus, modulo R.
    left_inverse: Fixed,
    /// [`Memory::mirrored_entries`] of the modulus, if they are kept in registers.
    mirrored: Option<Vec<[Word; 2]>>,
}

/// A left factor of every product.
#[derive(Clone)]
enum Fixed {
    /// It has an area of its own.
    Kept(Left),
    /// It is put in the area [`OWN`] each time, for this many tiles of a product. That takes two fifths
    /// less memory, which counts in a user's kernel.
    Waiting(Factor, usize),
}

impl Fixed {
    /// This lane's `part` of the [`MODULUS`] or of the [`INVERSE`], as `number` says.
    fn new(b: &Builder, memory: &Memory, part: &[Word], number: usize, tiles: usize) -> Self {
        // Only the low half of a product by the inverse is wanted.
        let reach = if number == INVERSE { tiles } else { 2 * tiles };
        if b.borrows_memory {
            return Self::Waiting(Factor::new(b, part, tiles), reach);
        }
        memory.clear_round_left(b, number);
        Self::Kept(memory.put_left(b, &Factor::new(b, part, tiles), number, reach))
    }

    /// It can be read from here until the next factor is put in [`OWN`].
    fn ready(&self, b: &Builder, memory: &Memory) -> Left {
        match self {
            Self::Kept(left) => left.clone(),
            Self::Waiting(factor, reach) => {
                let left = memory.put_left(b, factor, OWN, *reach);
                b.barrier(Scope::Warp);
                left
            }
        }
    }
}

impl Montgomery {
    /// The words of R for a modulus of `words` words, in a block of `capacity`: whole tiles, and at most
    /// one fewer than the block has.
    pub fn radix(words: usize, capacity: usize) -> usize {
        words
            .next_multiple_of(TILE_WORDS)
            .max(capacity - TILE_WORDS)
    }

    /// This lane's part of -1 / `modulus`, in `radix` words.
    pub fn inverse_of_constant(b: &Builder, modulus: BigInt, radix: usize) -> Vec<Word> {
        let inverse = (-modulus).modinv(&power_of_two(32 * radix));
        let inverse = inverse.expect("the modulus is odd");
        b.group().deal(b, &constant_words(&inverse, radix))
    }

    /// For this lane's `part` of a modulus, and an R of `radix` words, as [`Self::radix`] gave.
    /// It comes after [`super::set_up`], and finds the `inverse` unless that is given.
    pub fn new(b: &Builder, part: Vec<Word>, radix: usize, inverse: Option<Vec<Word>>) -> Self {
        let tiles = radix / TILE_WORDS;
        let memory = Memory::at(b, b.warp_memory().expect("convolutions are set up"));
        let modulus = Part::new(b.group(), part);
        let left_modulus = Fixed::new(b, &memory, &modulus.words, MODULUS, tiles);
        let inverse = inverse.unwrap_or_else(|| invert(b, &memory, &modulus, &left_modulus, tiles));
        let left_inverse = Fixed::new(b, &memory, &inverse, INVERSE, tiles);
        b.barrier(Scope::Warp);
        let called = Reduction {
            memory,
            tiles,
            modulus,
            left_modulus,
            left_inverse,
            mirrored: None,
        };
        let mut written = called.clone();
        if let (Fixed::Kept(modulus), Fixed::Kept(inverse)) =
            (&mut written.left_modulus, &mut written.left_inverse)
        {
            written.mirrored = Some(memory.mirrored_entries(b, modulus));
            if tiles <= WIDEST_RESIDENT {
                let steps = TILE_STEPS * tiles;
                modulus.fragments.keep(b, steps + 1);
                inverse.fragments.keep(b, steps);
            }
        }
        Self {
            written,
            called,
            routine: OnceCell::new(),
        }
    }

    /// This lane's part of `x y / R`, from its parts of an `x` below the modulus and a `y` below R.
    pub fn product(&self, b: &Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        let is_wide = self.written.tiles > WIDEST_WRITTEN;
        if !(b.prefers_calls() || b.may_call && is_wide) {
            return self.written.product(b, x, y);
        }
        let routine = self.routine.get_or_init(|| {
            b.routine("montgomery", 2 * x.len(), |parameters| {
                let (x, y) = parameters.split_at(x.len());
                self.called.product(b, x, y)
            })
        });
        b.call(*routine, &[x, y].concat())
    }
}

impl Reduction {
    fn product(&self, b: &Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        b.note("a product: Montgomery's, as convolutions of bytes");
        let total = match self.tiles <= WIDEST_UNCUT {
            true => self.fused(b, x, y),
            false => self.after_the_product(b, x, y),
        };
        b.step("subtract the modulus, unless that borrows");
        reduce_once(b, total, &self.modulus).words
    }

    /// The high half of T waits as sums, to which those of q m are added.
    fn fused(&self, b: &Builder, x: &[Word], y: &[Word]) -> (Part, Word) {
        b.step("multiply on the tensor cores");
        let memory = &self.memory;
        let tiles = self.tiles;
        let [left, right] = Factor::pair(b, [x, y], [tiles; 2]);
        let left = memory.put_left(b, &left, OWN, 2 * tiles);
        let right = memory.put_right(b, &right, 2 * tiles);
        let mut low = Vec::from_iter(convolve(b, &left, &right, 0..2 * tiles, Vec::new()));
        let high = low.split_off(tiles);
        let low = with_top(b, settle(b, memory, low.into_iter(), Word::ZERO));
        let excess = low.word_at(b, TILE_WORDS * tiles);
        b.narrow(excess, 1 << 20);
        self.reduce(b, &low.block(b, 0), excess, high)
    }

    /// For a T whose sums would not fit in registers.
    fn after_the_product(&self, b: &Builder, x: &[Word], y: &[Word]) -> (Part, Word) {
        let words = TILE_WORDS * self.tiles;
        let [x, y] = [x, y].map(|part| Row::from_own(b, &part.to_vec(), &words.into()));
        let whole = x.product(b, &y);
        let (reduced, top) = self.reduce(b, &whole.block(b, 0), Word::ZERO, Vec::new());
        let high = whole.window(b, words as isize, words).part_of(b);
        reduced.add(b, &reduced.with(high), top)
    }

    /// `(T + q m) / R`, for a T that is `low` modulo R. Above that it has the small word `excess`, and
    /// the `high` sums.
    fn reduce(&self, b: &Builder, low: &[Word], excess: Word, high: Vec<Sums>) -> (Part, Word) {
        let memory = &self.memory;
        let tiles = self.tiles;
        b.step("find the multiple of the modulus");
        let right = memory.put_right(b, &Factor::new(b, low, tiles), tiles);
        let inverse = self.left_inverse.ready(b, memory);
        let quotient = low_product(b, memory, &inverse, &right, tiles, Word::ZERO);
        b.step("add it");
        let right = memory.put_right(b, &Factor::new(b, &quotient, tiles), 2 * tiles);
        let modulus = self.left_modulus.ready(b, memory);
        let carry = self.low_carry(b, &modulus, low, [&quotient, &right.moved]);
        let sums = convolve(b, &modulus, &right, tiles..2 * tiles, high);
        settle(b, memory, sums, exact_sum(b, excess, carry))
    }

    /// The carry out of the low half of T + q m, from this lane's part of the `low` half of T, of q,
    /// and of q moved up by two bytes.
    ///
    /// That half is exactly the carry times R. In units of its top byte, this adds up the top byte of
    /// T and the top three columns of q m. It leaves out less than 1 of T, 1 in each lane by rounding,
    /// and 1 for each 256 bytes of R in the lower columns. Those are less than 256 in all.
    fn low_carry(
        &self,
        b: &Builder,
        modulus: &Left,
        low: &[Word],
        [quotient, moved]: [&[Word]; 2],
    ) -> Word {
        let group = b.group();
        let words = TILE_WORDS * self.tiles;
        assert!(1 + 32 + (4 * words).div_ceil(256) < 256);
        let from_memory = || self.memory.mirrored_entries(b, modulus);
        let entries = self.mirrored.clone().unwrap_or_else(from_memory);
        let column = |factor: &[Word], half: usize, start: Word| {
            let pairs = factor.iter().zip(&entries);
            pairs.fold(start, |sum, (&word, entry)| {
                b.dot_of_bytes(word, entry[half], sum)
            })
        };
        let has_top = b.equal(
            group.index,
            Word::Constant(((words - 1) / group.words) as u32),
        );
        let weight = b.and(has_top, Word::Constant(1 << 24));
        let top_byte = b.dot_of_bytes(low[(words - 1) % group.words], weight, Word::ZERO);
        let third = column(moved, 1, Word::ZERO);
        let second = exact_sum(b, column(quotient, 0, Word::ZERO), b.shift_right(third, 8));
        let first = exact_sum(b, column(quotient, 1, top_byte), b.shift_right(second, 8));
        b.shift_right(exact_sum(b, b.warp_sum(first), 255.into()), 8)
    }
}

/// The row of a block and the word past it.
fn with_top(b: &Builder, (part, top): (Part, Word)) -> Row {
    Row {
        width: b.group().capacity() + 1,
        blocks: vec![part.words],
        common: vec![top],
    }
}

/// This lane's part of the first `tiles` tiles of `left * right + addend`, for a small common addend.
fn low_product(
    b: &Builder,
    memory: &Memory,
    left: &Left,
    right: &Right,
    tiles: usize,
    addend: Word,
) -> Vec<Word> {
    let sums = convolve(b, left, right, 0..tiles, Vec::new());
    let (part, _) = settle(b, memory, sums, addend);
    b.group().cut(b, &part.words, TILE_WORDS * tiles)
}

/// This lane's part of -1 / `modulus`, in `tiles` tiles.
///
/// Every lane takes the first of Newton's steps by itself. The rest are convolutions.
fn invert(b: &Builder, memory: &Memory, modulus: &Part, left: &Fixed, tiles: usize) -> Vec<Word> {
    let group = b.group();
    let lowest = with_top(b, (modulus.clone(), Word::ZERO)).words(b, MOST_COMMON);
    let x = negated_inverse_of_row(b, &lowest);
    let step = |x: &[Word], known: usize, tiles: usize| {
        let x = memory.put_right(b, &Factor::new(b, x, known), tiles);
        let factor = low_product(b, memory, &left.ready(b, memory), &x, tiles, 2.into());
        let factor = memory.put_left(b, &Factor::new(b, &factor, tiles), OWN, tiles);
        low_product(b, memory, &factor, &x, tiles, Word::ZERO)
    };
    let within_a_tile = (TILE_WORDS / MOST_COMMON).ilog2() as usize;
    let x = (group.deal(b, &x)).iterate(b, within_a_tile.into(), |_, x| step(&x, 1, 1));
    let halved = |&tiles: &usize| (tiles > 1).then(|| tiles.div_ceil(2));
    let lengths = Vec::from_iter(std::iter::successors(Some(tiles), halved));
    (lengths.windows(2)).rfold(x, |x, pair| step(&x, pair[1], pair[0]))
}
