//! Conversions between binary numbers and the bases, as products with matrices.
//!
//! They are too few to keep those matrices in shared memory. So a loop reads them from global memory, a
//! slot of outputs in each pass, for `mma.sync`.

use super::bases::Bases;
use super::inner::Inner;
use super::matrix::{CORE, slot_bytes};
use super::prime::{Channel, GREATEST_WORD, Prime};
use super::product::{GREATEST_SUM, Products};
use super::shape::{QUAD, Shape};
use crate::ir::{Access, Array, Builder, Index, LongOp, Op, Word};
use crate::limbs::fixed::padded;
use crate::limbs::lanes::{Part, Row};
use crate::limbs::{Parts, Whole};
use std::sync::Arc;

pub struct Conversions {
    shape: Shape,
    bases: Arc<Bases>,
    routines: Inner,
}

impl Conversions {
    pub fn new(shape: Shape, bases: Arc<Bases>) -> Self {
        Self {
            shape,
            bases,
            routines: Inner::new(shape),
        }
    }

    fn own(&self, b: &Builder, x: &Row) -> Vec<Word> {
        x.resized(b, &self.shape.words.into()).own(b)
    }

    /// Gives `products` its words of the `modulus` in the first base, which are inverses. The result is not
    /// 0 if there is none for some channel of this lane, as its prime divides one of the quad's moduli.
    pub fn invert(&self, b: &Builder, products: &Products, modulus: &Row) -> Word {
        let routine = |own: &[Word]| {
            b.step("invert the moduli in the first base");
            let slots = to_quarters(b, own);
            let matrix = b.array(Array::Constant(self.bases.from_binary[0].clone()));
            let count = self.shape.slots[0].into();
            vec![Word::ZERO].iterate(b, count, |slot, fails| {
                let channel = channel(b, &self.bases.first, slot);
                let sums = times_matrix(b, &slots, matrix, slot);
                let [x, y] = sums.map(|sums| channel.canonical(channel.fold(sums)));
                let field = Field::new(channel);
                // One inverse serves both rows.
                let both = field.multiply(x, y);
                let inverse = field.invert(both);
                let inverses = [y, x].map(|other| field.multiply(inverse, other));
                products.shared.set_moduli(b, slot, &inverses);
                vec![b.or(fails[0], b.equal(both, Word::ZERO))]
            })
        };
        self.routines
            .call(b, "invert", &self.own(b, modulus), routine)[0]
    }

    /// The words of `x` in the second base.
    pub fn to_second_base(&self, b: &Builder, x: &Row) -> Vec<Word> {
        let routine = |own: &[Word]| {
            b.step("convert to the second base");
            let slots = to_quarters(b, own);
            let matrix = b.array(Array::Constant(self.bases.from_binary[1].clone()));
            in_a_queue(b, self.shape.slots[1], |slot| {
                let channel = channel(b, &self.bases.second, slot);
                times_matrix(b, &slots, matrix, slot).map(|sums| channel.fold(sums))
            })
        };
        let words = self.routines.call(b, "convert", &self.own(b, x), routine);
        words.iter().for_each(|&word| b.narrow(word, GREATEST_WORD));
        words
    }

    /// The integer with these `words` in the second base, in two's complement, with a word above the width.
    pub fn to_binary(&self, b: &Builder, products: &Products, words: &[Word]) -> Row {
        let quarter = self.shape.words / QUAD;
        let routine = |words: &[Word]| {
            let slots = products.with_alpha(b, words);
            b.step("convert to binary");
            let matrix = b.array(Array::Constant(self.bases.to_binary.clone()));
            let carries = [b.variable(Word::ZERO), b.variable(Word::ZERO)];
            let joined = in_a_queue(b, quarter + 1, |slot| {
                let sums = times_matrix(b, &slots, matrix, slot);
                [0, 1].map(|row| {
                    let mut total = [b.read(carries[row]), Word::ZERO];
                    for (sum, bits) in sums[row].into_iter().zip([0, 8, 16, 24]) {
                        (total, _) = b.multiply_add(sum, Word::Constant(1 << bits), total, None);
                    }
                    b.write(carries[row], total[1]);
                    total[0]
                })
            });
            let pairs = joined.chunks(2).map(|pair| exchange(b, [pair[0], pair[1]]));
            let (low, high): (Vec<Word>, Vec<Word>) = pairs.map(Into::into).unzip();
            let (high, _) = b.add_limbs(&high, &low[quarter..], None);
            let nothing = Part::new(b.group(), Vec::new());
            let (part, top) = nothing.settle(b, &[&low[..quarter], &high].concat());
            [part.words, vec![top]].concat()
        };
        let own = self.routines.call(b, "to_binary", words, routine);
        Row::from_own(b, &own, &(self.shape.words + 1).into())
    }
}

fn lane(b: &Builder) -> Word {
    b.emit(Op::Lane, &[], 31)
}

/// Swaps the second word of each lane of a quad's first row with the first of the lane two above it. So two
/// words of one row become one of each row, and the other way round.
fn exchange(b: &Builder, [first, second]: [Word; 2]) -> [Word; 2] {
    let lane = b.wrapping_add(b.group().first, b.group().index);
    let is_upper = b.shift_left(lane, 30);
    let sent = b.select(is_upper, first, second);
    let received = b.shuffle(sent, b.xor(lane, 2.into()), QUAD as u32);
    [
        b.select(is_upper, received, first),
        b.select(is_upper, second, received),
    ]
}

/// From half of the words of its `own` row, a lane's quarter of both rows, with two words in each slot.
fn to_quarters(b: &Builder, own: &[Word]) -> Vec<Word> {
    let (low, high) = own.split_at(own.len() / 2);
    let pairs = low.iter().zip(high);
    pairs
        .flat_map(|(&low, &high)| exchange(b, [low, high]))
        .collect()
}

/// The lane's channel in a run-time `slot` of a base.
fn channel<'a>(b: &'a Builder, primes: &[Prime], slot: Word) -> Channel<'a> {
    let mut multipliers = Vec::from_iter(primes.iter().map(|prime| prime.multiplier()));
    multipliers.resize(primes.len().next_multiple_of(QUAD), 0);
    let index = Index::from(b.element(b.digit(lane(b), 1, QUAD), slot, QUAD));
    Channel {
        b,
        multiplier: b.load(b.array(Array::Constant(multipliers)), index),
    }
}

/// For each row, the four sums of a run-time output `slot`.
fn times_matrix(
    b: &Builder,
    inputs: &[Word],
    matrix: crate::ir::ArrayId,
    slot: Word,
) -> [[Word; 4]; 2] {
    let slots = inputs.len() / 2;
    let start = b.long_element(b.long(LongOp::Table(matrix)), lane(b), 4);
    let start = b.long_element(start, slot, slot_bytes(slots));
    let cores = (0..2 * slots).flat_map(|core| b.fetch(Access::global(start, core * CORE), 1));
    let cores = Vec::from_iter(cores);
    let [low, high] = [&cores[..slots], &cores[slots..]].map(|cores| {
        let steps = inputs.chunks(4).zip(cores.chunks(2));
        steps.fold([Word::ZERO; 4], |sums, (left, right)| {
            b.warp_product(left, right, sums, GREATEST_SUM)
        })
    });
    [0, 2].map(|row| [low[row], low[row + 1], high[row], high[row + 1]])
}

/// The two words that a loop's `pass` makes for each of `slots`. Each pair pushes the others along, so
/// that they can stay in registers.
fn in_a_queue(b: &Builder, slots: usize, pass: impl FnOnce(Word) -> [Word; 2]) -> Vec<Word> {
    padded(&[], 2 * slots).iterate(b, slots.into(), |slot, queue| {
        [&queue[2..], &pass(slot)].concat()
    })
}

/// A channel of the first base, with its words fully reduced and in Montgomery's form.
struct Field<'a> {
    channel: Channel<'a>,
    prime: Word,
}

impl<'a> Field<'a> {
    fn new(channel: Channel<'a>) -> Self {
        Self {
            channel,
            prime: channel.multiple(1),
        }
    }

    fn multiply(&self, x: Word, y: Word) -> Word {
        self.channel.lessen(self.channel.multiply(x, y), self.prime)
    }

    /// `x` to the power p - 2, which is odd and has 31 bits.
    fn invert(&self, x: Word) -> Word {
        let b = self.channel.b;
        let exponent = b.wrapping_subtract(self.prime, 2.into());
        let state = vec![x, x, b.emit(Op::ReverseBits, &[exponent], u32::MAX)];
        let state = state.iterate(b, 30.into(), |_, state| {
            let square = self.multiply(state[1], state[1]);
            let bits = b.shift_left(state[2], 1);
            let power = b.select(bits, self.multiply(state[0], square), state[0]);
            vec![power, square, bits]
        });
        state[0]
    }
}
