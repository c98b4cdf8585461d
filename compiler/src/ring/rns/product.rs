//! Montgomery's product, as two extensions with work on single words after each.
//!
//! 1. The tensor cores extend X from the second base to the first.
//! 2. There, each channel finds its digit of the quotient q = -X Y / m modulo M.
//! 3. The tensor cores extend q to the second base. A multiple of M comes with it, which does no harm.
//! 4. There, each channel finds its word of (X Y + q m) / M.
//!
//! Y is X itself, or a [`Factor`] that has been through step 1 already.

use super::bases::Bases;
use super::inner::Inner;
use super::memory::{Factor, Loaded, Shared, Writer, factor_words};
use super::prime::{Channel, GREATEST_WORD};
use super::shape::{QUAD, Routines, Shape};
use super::stream::{Stream, To};
use crate::ir::{Access, Builder, Device, Long, Slice, Word};
use std::ops::Range;

/// The greatest sum of products of bytes that any shape has.
pub const GREATEST_SUM: u32 = (1 << 26) - 1;

/// From this many slots, the sum for alpha is split in two, to shorten its chain of dependent products.
const TWO_CHAINS_FROM: usize = 11;

/// What a routine is asked to do with X.
#[derive(Clone, Copy)]
pub enum Task {
    Square,
    Multiply(Factor),
    /// Makes it a factor, in this place.
    Prepare(Factor),
}

/// A task as its routine sees it. A mask is a constant if all the routine's tasks agree on it.
#[derive(Clone, Copy)]
struct Request {
    multiplies: Word,
    prepares: Word,
    factor: Factor,
}

/// All that the products of one block need.
pub struct Products {
    pub shape: Shape,
    pub shared: Shared,
    pub stream: Stream,
    /// The start of the lane's scratch memory.
    pub scratch: Long,
    bias: u32,
    thread: Word,
    /// A 0 that ptxas cannot see through.
    zero: Word,
    routines: Inner,
}

impl Products {
    pub fn new(b: &Builder, shape: Shape, bases: &Bases, thread: Word, scratch: Long) -> Self {
        let stream = Stream::new(b, shape, bases, thread, shape.lanes_bytes());
        Self {
            shape,
            shared: Shared::new(b, shape, stream.extra(b), thread),
            stream,
            scratch,
            bias: bases.bias,
            thread,
            zero: b.and(b.wrapping_multiply_add(thread, thread, thread), Word::ONE),
            routines: Inner::new(shape),
        }
    }

    /// The channels of the second base.
    pub fn channels<'a>(&self, b: &'a Builder) -> impl Iterator<Item = Channel<'a>> + use<'a> {
        let [first, second] = self.shape.slots;
        let mut multipliers = self.shared.multipliers(b);
        (first..first + second).map(move |slot| multipliers.channel(slot))
    }

    /// Takes the `words` of the moduli in the second base.
    pub fn set_moduli(&self, b: &Builder, words: &[Word]) {
        let reduce =
            |(channel, pair): (Channel, &[Word])| [0, 1].map(|row| channel.canonical(pair[row]));
        let pairs = self.channels(b).zip(words.chunks(2)).map(reduce);
        for (slot, pair) in (self.shape.slots[0] as u32..).zip(pairs) {
            self.shared.set_moduli(b, slot.into(), &pair);
        }
    }

    /// The words of the product, or for [`Task::Prepare`] those of `x` again.
    pub fn run(&self, b: &Builder, task: Task, x: &[Word]) -> Vec<Word> {
        let (no, yes) = (Word::ZERO, Word::ONES);
        let (own_name, multiplies, prepares, factor) = match task {
            Task::Square => ("square", no, no, Factor([Word::ZERO; 2])),
            Task::Multiply(factor) => ("multiply", yes, no, factor),
            Task::Prepare(factor) => ("prepare", no, yes, factor),
        };
        let is_apart = self.shape.routines == Routines::Separate;
        let name = if is_apart { own_name } else { "product" };
        let arguments = [&[multiplies, prepares], &factor.0[..], x].concat();
        let words = self.routines.call(b, name, &arguments, |parameters| {
            let request = Request {
                multiplies: if is_apart { multiplies } else { parameters[0] },
                prepares: if is_apart { prepares } else { parameters[1] },
                factor: Factor([parameters[2], parameters[3]]),
            };
            self.product(b, request, &parameters[4..])
        });
        words.iter().for_each(|&word| b.narrow(word, GREATEST_WORD));
        words
    }

    fn product(&self, b: &Builder, request: Request, x: &[Word]) -> Vec<Word> {
        let rows = request.factor.accesses(b, self.scratch);
        let x = self.with_alpha(b, x);
        let digits = self.digits(b, request, rows, &x);
        let finish = || self.finish(b, request, rows, &x, &digits);
        match request.prepares {
            Word::ZERO => finish(),
            Word::ONES => x.clone(),
            prepares => {
                let results = Vec::from_iter(x.iter().map(|&word| b.variable(word)));
                b.if_less(prepares, 1, || {
                    (results.iter().zip(finish())).for_each(|(&cell, word)| b.write(cell, word));
                });
                results.iter().map(|&cell| b.read(cell)).collect()
            }
        }
    }

    /// `x`, with alpha in its last channel.
    pub fn with_alpha(&self, b: &Builder, x: &[Word]) -> Vec<Word> {
        b.step("find alpha");
        let mut fractions = self.shared.fractions(b);
        let chains = 1 + usize::from(self.shape.slots[1] >= TWO_CHAINS_FROM);
        let mut sums = [[Word::ZERO; 4]; 2];
        for (step, left) in x.chunks(4).enumerate() {
            let slots = 2 * step..2 * step + left.len() / 2;
            let right = Vec::from_iter(slots.map(|slot| fractions.word(slot)));
            sums[step % chains] = b.warp_product(left, &right, sums[step % chains], GREATEST_SUM);
        }
        let is_last = b.equal(b.digit(self.thread, 1, QUAD), (QUAD as u32 - 1).into());
        let mut words = x.to_vec();
        for (row, word) in words[x.len() - 2..].iter_mut().enumerate() {
            let [low, high] =
                [2 * row, 2 * row + 1].map(|at| b.wrapping_add(sums[0][at], sums[1][at]));
            let carried = b.shift_right(b.wrapping_add(low, self.bias.into()), 8);
            *word = b.select(
                is_last,
                b.shift_right(b.wrapping_add(high, carried), 8),
                *word,
            );
        }
        words
    }

    /// Steps 1 and 2. It also stores a factor, if that is the `request`.
    fn digits(&self, b: &Builder, request: Request, rows: [Access; 2], x: &[Word]) -> Vec<Word> {
        b.step("extend to the first base, and find the quotient there");
        let second = self.shape.slots[1];
        let stores = only_if(request.prepares, rows);
        let mut writers = stores.map(|rows| rows.map(|row| Writer::new(b, row)));
        for (row, writer) in writers.iter_mut().flatten().enumerate() {
            (0..second).for_each(|slot| writer.push(x[2 * slot + row]));
        }
        let mut inputs = Inputs::new(b, self, request, rows, To::First);
        let digit = |inputs: &mut Inputs, slot: usize, row: usize, sums: [Word; 4]| {
            let channel = inputs.channel(slot);
            let extended = channel.fold(sums);
            let own = channel.multiply(extended, inputs.modulus(slot, row));
            if let Some(writers) = &mut writers {
                writers[row].push(own);
            }
            channel.multiply(extended, inputs.factor(slot, row, own))
        };
        let digits = self.extend(b, &mut inputs, x, b.not(request.prepares), digit);
        writers.into_iter().flatten().for_each(Writer::finish);
        digits
    }

    /// Steps 3 and 4.
    fn finish(
        &self,
        b: &Builder,
        request: Request,
        rows: [Access; 2],
        x: &[Word],
        digits: &[Word],
    ) -> Vec<Word> {
        b.step("extend the quotient to the second base, and divide there");
        let mut inputs = Inputs::new(b, self, request, rows, To::Second);
        let word = |inputs: &mut Inputs, slot: usize, row: usize, sums: [Word; 4]| {
            let channel = inputs.channel(slot);
            let own = x[2 * slot + row];
            let factor = inputs.factor(slot, row, own);
            let (product, _) = b.multiply_add(own, factor, [Word::ZERO; 2], None);
            let modulus = inputs.modulus(slot, row);
            channel.reduce(b.multiply_add(channel.fold(sums), modulus, product, None).0)
        };
        self.extend(b, &mut inputs, digits, Word::ZERO, word)
    }

    /// Multiplies the bytes of `words` by an extension's matrix. Gives what `finish` makes of the four sums
    /// of each slot and row. For `goes_on`, see [`Stream::refill`].
    fn extend(
        &self,
        b: &Builder,
        inputs: &mut Inputs,
        words: &[Word],
        goes_on: Word,
        mut finish: impl FnMut(&mut Inputs, usize, usize, [Word; 4]) -> Word,
    ) -> Vec<Word> {
        let to = inputs.to;
        let chunks = self.shape.chunks(to);
        let is_read = to == To::Second || goes_on != Word::ZERO;
        let mut outputs = Vec::new();
        let mut anchored = 0;
        for (chunk, slots) in chunks.iter().enumerate() {
            let sums = self.start(b, to, chunk, words);
            inputs.load(slots.clone());
            b.device(Device::AwaitProducts);
            self.stream.release(b, chunk);
            self.stream.refill(b, to, chunk, goes_on);
            for (slot, sums) in slots.clone().zip(sums.chunks(8)) {
                for row in 0..2 {
                    let own = [0, 1, 4, 5].map(|at| sums[2 * row + at]);
                    outputs.push(finish(inputs, slot, row, own));
                }
            }
            if is_read && chunk + 1 < chunks.len() {
                anchored += self.anchor(b, &outputs[anchored..]);
            }
        }
        outputs
    }

    /// Starts the product for a `chunk`, and gives its sums.
    fn start(&self, b: &Builder, to: To, chunk: usize, words: &[Word]) -> Vec<Word> {
        let descriptor = self.stream.acquire(b, to, chunk);
        let slice = |(step, words): (usize, &[Word])| {
            // A slice takes two slots, so an odd last one starts a slot early, with zeros.
            let zeros = 4 - words.len();
            let mut left = [self.zero; 4];
            left[zeros..].copy_from_slice(words);
            let right = descriptor(2 * step - zeros / 2);
            Slice { left, right }
        };
        let slices = words.chunks(4).enumerate().map(slice).collect();
        let count = 8 * self.shape.chunks(to)[chunk].len();
        (b.warpgroup_products(vec![slices], count, GREATEST_SUM)).swap_remove(0)
    }

    /// Makes ptxas compute whole units of `words` before the next `wgmma`, and gives how many words that is.
    ///
    /// Left alone, it starts the products of all chunks first, runs out of registers for their sums, and
    /// then runs every `wgmma` of the kernel by itself. It keeps a store in its place, though none happens.
    fn anchor(&self, b: &Builder, words: &[Word]) -> usize {
        let never = Access::shared(self.stream.start(), 0).if_less(Word::ZERO, self.zero);
        words.chunks_exact(4).for_each(|unit| b.put(never, unit));
        words.len() / 4 * 4
    }
}

/// The accesses to `rows`, which happen only if `mask` is not 0.
fn only_if(mask: Word, rows: [Access; 2]) -> Option<[Access; 2]> {
    match mask {
        Word::ZERO => None,
        Word::ONES => Some(rows),
        _ => Some(rows.map(|row| row.if_less(mask, 0))),
    }
}

/// What the work after one extension reads from memory.
struct Inputs<'a> {
    b: &'a Builder,
    to: To,
    /// Where this base's slots start in shared memory, and in a factor.
    starts: [usize; 2],
    multipliers: Loaded<'a>,
    moduli: Loaded<'a>,
    multiplies: Word,
    factor: Option<[Loaded<'a>; 2]>,
}

impl<'a> Inputs<'a> {
    fn new(
        b: &'a Builder,
        products: &Products,
        request: Request,
        rows: [Access; 2],
        to: To,
    ) -> Self {
        let [first, second] = products.shape.slots;
        let loads = only_if(request.multiplies, rows);
        Self {
            b,
            to,
            starts: match to {
                To::First => [0, second],
                To::Second => [first, 0],
            },
            multipliers: products.shared.multipliers(b),
            moduli: products.shared.moduli(b),
            multiplies: request.multiplies,
            factor: loads.map(|rows| rows.map(|row| factor_words(b, row))),
        }
    }

    /// Starts the loads for these `slots`, so that they arrive while the tensor cores work.
    fn load(&mut self, slots: Range<usize>) {
        for slot in slots.clone() {
            for row in self.factor.iter_mut().flatten() {
                row.word(self.starts[1] + slot);
            }
        }
        for slot in slots {
            self.channel(slot);
            self.modulus(slot, 0);
        }
    }

    fn channel(&mut self, slot: usize) -> Channel<'a> {
        self.multipliers.channel(self.starts[0] + slot)
    }

    /// In the first base -2^64 p / (m M), and in the second the word of m.
    fn modulus(&mut self, slot: usize, row: usize) -> Word {
        self.moduli.word(2 * (self.starts[0] + slot) + row)
    }

    /// The word of the other factor, which in a square is X's `own`.
    fn factor(&mut self, slot: usize, row: usize, own: Word) -> Word {
        match &mut self.factor {
            Some(rows) => {
                (self.b).select(self.multiplies, rows[row].word(self.starts[1] + slot), own)
            }
            None => own,
        }
    }
}
