//! Products of spread numbers modulo any modulus, even ones included, by long division.
//!
//! The modulus is shifted until its top bit is the group's top bit, and the running remainder with
//! it. Each step shifts that remainder up a word, adds a row of the product, and takes off a multiple
//! of the modulus that it estimates from the top words. The estimate is never too high and at most 1
//! too low, so one conditional subtraction ends the step.

use crate::ir::{Array, Builder, Index, Op, Word};
use crate::limbs::bits::bit_len;
use crate::limbs::lanes::{Group, Part};
use crate::limbs::{Limbs, Number, Sum, Whole, modular};
use crate::theory::division::reciprocal;

/// A modulus, ready to divide by.
#[derive(Clone)]
pub struct Divisor {
    group: Group,
    /// The shift that sets the modulus's top bit: whole parts, and bits besides.
    parts: Word,
    bits: Number,
    shifted: Part,
    /// 2^127 over the top two words, so nearly that a quotient below 2^33 errs by less than 1/8.
    reciprocal: Number,
}

impl Divisor {
    pub fn new(b: &Builder, part: &Part) -> Self {
        b.step("normalise the modulus");
        let (group, modulus) = (part.group, &part.words);
        let length = bit_len(b, modulus);
        let zeros = b.wrapping_subtract(Word::Constant(32 * group.words as u32), length);
        let any = modulus.iter().fold(Word::ZERO, |any, &x| b.or(any, x));
        let occupied = group.votes(b, any);
        let empty = b.emit(Op::LeadingZeros, &[occupied], 32);
        let top_lane = b.wrapping_subtract(31.into(), empty);
        let bits = group.shuffle(b, zeros, top_lane);
        // That lane's part is not 0. If the modulus is, this steers only selects.
        b.narrow(bits, 32 * group.words as u32 - 1);
        let mut divisor = Self {
            group,
            parts: b.wrapping_subtract(empty, Word::Constant(32 - group.lanes)),
            bits: Number::unsigned(b, &[bits]),
            shifted: part.zeroed(),
            reciprocal: Number::constant(0),
        };
        divisor.shifted.words = divisor.shift_up(b, modulus);
        let top = divisor.common_top(b, &divisor.shifted.words[group.words - 2..]);
        let limbs = reciprocal(b, top.limbs[0], top.limbs[1]);
        divisor.reciprocal = Number::unsigned(b, &limbs);
        divisor
    }

    /// `x 2^(32 count)`, reduced, for a reduced `x`.
    pub fn shift_words(&self, b: &Builder, x: &[Word], count: usize) -> Vec<Word> {
        self.divide(b, x, count, |_| None)
    }

    /// `start 2^(32 count) + x y`, reduced, for a reduced `start` and `x`, and any `y` of `count` words.
    pub fn multiply_add(
        &self,
        b: &Builder,
        start: &[Word],
        [x, y]: [&[Word]; 2],
        count: usize,
    ) -> Vec<Word> {
        let (group, x) = (self.group, self.shift_up(b, x));
        let x = Number::unsigned(b, &x);
        let words = b.array(Array::Scratch(group.words.into()));
        b.store_all(words, 0, y);
        let (lane, index) = (b.variable(Word::ZERO), b.variable(Word::ZERO));
        b.write(lane, Word::Constant(((count - 1) / group.words) as u32));
        b.write(index, Word::Constant(((count - 1) % group.words) as u32));
        self.divide(b, start, count, |_| {
            let (holder, place) = (b.read(lane), b.read(index));
            let word = b.load(words, Index::from(place));
            let word = group.shuffle(b, word, holder);
            let wraps = b.equal(place, Word::ZERO);
            let (holder, place) = (
                b.wrapping_add(holder, wraps),
                b.wrapping_add(place, Word::ONES),
            );
            let place = b.select(wraps, Word::Constant(group.words as u32 - 1), place);
            vec![holder, place].write(b, &vec![lane, index]);
            Some(Sum::product(&x, &Number::unsigned(b, &[word])))
        })
    }

    /// `count` steps from `start`, each of which may add a `row`.
    fn divide(
        &self,
        b: &Builder,
        start: &[Word],
        count: usize,
        row: impl FnOnce(Word) -> Option<Sum>,
    ) -> Vec<Word> {
        b.step("divide across lanes");
        let (modulus, words) = (&self.shifted, self.group.words);
        let (negated, _) = modulus.zeroed().subtract(b, modulus, Word::ZERO);
        let negated = Number::unsigned(b, &negated.words);
        let start = self.shift_up(b, start);
        let remainder = start.cell(b);
        b.repeat(count, |pass| {
            let raised = [vec![Word::ZERO], Vec::read(b, &remainder)].concat();
            let row = row(pass);
            // The dividend is below the modulus times 2^32, or with a row below twice that.
            let quotient_words = 1 + usize::from(row.is_some());
            let raised = Number::unsigned(b, &raised);
            let dividend = row.unwrap_or_default().plus(1, raised).exact(b);

            let top = self.common_top(b, &dividend.limbs[words - 1..]);
            let scaled = Sum::product(&top, &self.reciprocal).exact(b);
            let quotient = scaled.right_by(b, 95, quotient_words);
            let lowest = quotient.words(b, 1)[0];

            // Adding the negated modulus leaves the quotient in excess above the whole number.
            let sum = Sum::product(&negated, &quotient).plus(1, dividend);
            let sum = sum.evaluate(b, words + 2, None).words(b, words + 2);
            let (part, top) = modulus.settle(b, &sum);
            let top = b.wrapping_subtract(top, lowest);
            let reduced = modular::reduce_once(b, (part, top), modulus).words;
            reduced.write(b, &remainder);
        });
        let remainder = Vec::read(b, &remainder);
        self.shift_down(b, &remainder)
    }

    /// The last lane's `words`, in all lanes.
    fn common_top(&self, b: &Builder, words: &[Word]) -> Number {
        let words: Vec<Word> = words.iter().map(|&x| self.group.of_last(b, x)).collect();
        Number::unsigned(b, &words)
    }

    fn shift_up(&self, b: &Builder, x: &[Word]) -> Vec<Word> {
        let (words, x) = (self.group.words, Number::unsigned(b, x));
        let both = x.left(b, &self.bits, 2 * words).words(b, 2 * words);
        let lane = b.wrapping_subtract(self.group.index, self.parts);
        self.gather(b, &both, lane)
    }

    fn shift_down(&self, b: &Builder, x: &[Word]) -> Vec<Word> {
        let words = self.group.words;
        let raised = Number::unsigned(b, &[&vec![Word::ZERO; words], x].concat());
        let both = raised.right(b, &self.bits, 2 * words).words(b, 2 * words);
        let lane = b.wrapping_add(self.group.index, self.parts);
        let lane = b.wrapping_add(lane, 1.into());
        self.gather(b, &both, lane)
    }

    /// The low half of `both` from `lane`, joined with its high half from the lane below that.
    fn gather(&self, b: &Builder, both: &[Word], lane: Word) -> Vec<Word> {
        let (low, high) = both.split_at(self.group.words);
        let below = b.wrapping_subtract(lane, 1.into());
        let (low, high) = (
            self.group.fetch(b, low, lane),
            self.group.fetch(b, high, below),
        );
        low.into_iter().zip(high).map(|(x, y)| b.or(x, y)).collect()
    }
}
