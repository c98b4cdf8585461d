//! Sums, differences and products of words. A flag of `None` is known to be clear.

use super::Builder;
use crate::ir::{Family, Flag, Instruction, Op, Word};

const WORD_MAX: u64 = u32::MAX as u64;

impl Builder {
    /// `x + y + carry`, and the carry out.
    pub fn add(&mut self, x: Word, y: Word, carry: Option<Flag>) -> (Word, Option<Flag>) {
        let max = self.wide_max(x) + self.wide_max(y) + u64::from(carry.is_some());
        match (x, y, carry) {
            (word, Word::ZERO, None) | (Word::ZERO, word, None) => (word, None),
            (_, _, None) if max <= WORD_MAX => (self.emit(Op::Add, &[x, y], max as u32), None),
            _ => self.bounded_link(Op::Add, &[x, y], carry, max),
        }
    }

    /// `x - y - borrow`, and the borrow out.
    pub fn subtract(&mut self, x: Word, y: Word, borrow: Option<Flag>) -> (Word, Option<Flag>) {
        let taken = self.wide_max(y) + u64::from(borrow.is_some());
        let ample = x.constant().filter(|&x| u64::from(x) >= taken);
        match (ample, borrow) {
            (_, None) if y == Word::ZERO => (x, None),
            (_, None) if x == y => (Word::ZERO, None),
            (Some(max), None) => (self.emit(Op::Subtract, &[x, y], max), None),
            _ => {
                let max = ample.unwrap_or(u32::MAX);
                self.link(Op::Subtract, &[x, y], borrow, max, ample.is_none())
            }
        }
    }

    /// `x + y`, wrapping.
    pub fn wrapping_add(&mut self, x: Word, y: Word) -> Word {
        match (x, y) {
            (Word::Constant(x), Word::Constant(y)) => Word::Constant(x.wrapping_add(y)),
            _ => self.add(x, y, None).0,
        }
    }

    /// `x - y`, wrapping.
    pub fn wrapping_subtract(&mut self, x: Word, y: Word) -> Word {
        match (x, y) {
            (Word::Constant(x), Word::Constant(y)) => Word::Constant(x.wrapping_sub(y)),
            _ => self.subtract(x, y, None).0,
        }
    }

    /// `x * y`, wrapping.
    pub fn wrapping_multiply(&mut self, x: Word, y: Word) -> Word {
        match (x, y) {
            (word, Word::Constant(1)) | (Word::Constant(1), word) => word,
            // ptxas makes poor code of a product with this literal.
            (word, Word::ONES) | (Word::ONES, word) => self.wrapping_subtract(Word::ZERO, word),
            _ => {
                let max = (self.wide_max(x) * self.wide_max(y)).min(WORD_MAX);
                self.emit(Op::MultiplyLow, &[x, y], max as u32)
            }
        }
    }

    /// `x * y + addend + carry` in two words, low first, and the carry out.
    pub fn multiply_add(
        &mut self,
        x: Word,
        y: Word,
        addend: [Word; 2],
        carry: Option<Flag>,
    ) -> ([Word; 2], Option<Flag>) {
        let product = self.wide_max(x) * self.wide_max(y);
        if product == 0 {
            let (low, carry) = self.add(addend[0], Word::ZERO, carry);
            let (high, carry) = self.add(addend[1], Word::ZERO, carry);
            return ([low, high], carry);
        }
        // At most (2^32 - 1)^2 + (2^32 - 1) + 1, which fits.
        let low_max = product + self.wide_max(addend[0]) + u64::from(carry.is_some());
        let high_max = (low_max >> 32) + self.wide_max(addend[1]);
        if low_max <= WORD_MAX {
            let (low, _) = self.bounded_link(Op::MultiplyLow, &[x, y, addend[0]], carry, low_max);
            return ([low, addend[1]], None);
        }
        self.wide(Op::MultiplyWide, [x, y], addend, carry, high_max)
    }

    /// `x * y + addend` modulo 2^64, low word first. With `signed`, the factors are two's complement.
    pub fn multiply_add_wrapping(
        &mut self,
        x: Word,
        y: Word,
        addend: [Word; 2],
        signed: bool,
    ) -> [Word; 2] {
        let op = [Op::MultiplyWide, Op::MultiplyWideSigned][usize::from(signed)];
        self.wide(op, [x, y], addend, None, WORD_MAX).0
    }

    /// `x * y + z`, wrapping.
    pub fn wrapping_multiply_add(&mut self, x: Word, y: Word, z: Word) -> Word {
        match (x, y, z) {
            (_, _, Word::ZERO) => self.wrapping_multiply(x, y),
            (Word::ZERO, ..) | (_, Word::ZERO, _) => z,
            (word, Word::Constant(1), _) | (Word::Constant(1), word, _) => {
                self.wrapping_add(word, z)
            }
            _ => {
                let max = (self.wide_max(x) * self.wide_max(y) + self.wide_max(z)).min(WORD_MAX);
                self.emit(Op::MultiplyLow, &[x, y, z], max as u32)
            }
        }
    }

    /// A wide product whose exact high word is at most `high_max`.
    fn wide(
        &mut self,
        op: Op,
        [x, y]: [Word; 2],
        [z, w]: [Word; 2],
        flag_in: Option<Flag>,
        high_max: u64,
    ) -> ([Word; 2], Option<Flag>) {
        let halves = [u32::MAX, high_max.min(WORD_MAX) as u32].map(|max| self.value(max));
        self.halves[halves[0].0 as usize..].copy_from_slice(&[Some(false), Some(true)]);
        let flag = self.append(Instruction {
            high: Some(halves[1]),
            flag_in,
            sets_flag: high_max > WORD_MAX,
            ..Instruction::new(op, halves[0], &[x, y, z, w], self.step)
        });
        // Even with no carry out, the one between the halves replaces the flag.
        self.last_flag = Some(Flag {
            source: halves[1],
            family: Family::Carry,
        });
        (halves.map(Word::Value), flag)
    }

    /// A flag as a word: 0 or 1 for a carry, 0 or all ones for a borrow.
    pub fn capture(&mut self, flag: Option<Flag>) -> Word {
        match flag.map(|flag| flag.family) {
            None => Word::ZERO,
            Some(Family::Carry) => self.add(Word::ZERO, Word::ZERO, flag).0,
            Some(Family::Borrow) => self.subtract(Word::ZERO, Word::ZERO, flag).0,
        }
    }

    /// A flag that is set if `word` is not 0.
    pub fn flag(&mut self, family: Family, word: Word) -> Option<Flag> {
        match family {
            Family::Carry => self.add(word, Word::ONES, None).1,
            Family::Borrow => self.subtract(Word::ZERO, word, None).1,
        }
    }

    /// `x + y + carry` over the longer of the two, and the carry out.
    pub fn add_limbs(
        &mut self,
        x: &[Word],
        y: &[Word],
        carry: Option<Flag>,
    ) -> (Vec<Word>, Option<Flag>) {
        self.chain(Self::add, x, y, carry)
    }

    /// `x + y`, wrapping, if the top bit of `condition` is set, else `x`. One predicate stands in for
    /// masking each limb of `y`.
    pub fn add_limbs_if(&mut self, condition: Word, x: &[Word], y: &[Word]) -> Vec<Word> {
        let link =
            |b: &mut Self, x, y, flag| b.link(Op::AddIf, &[x, y, condition], flag, u32::MAX, true);
        self.chain(link, x, y, None).0
    }

    /// `x - y - borrow` over the longer of the two, and the borrow out.
    pub fn subtract_limbs(
        &mut self,
        x: &[Word],
        y: &[Word],
        borrow: Option<Flag>,
    ) -> (Vec<Word>, Option<Flag>) {
        self.chain(Self::subtract, x, y, borrow)
    }

    fn chain(
        &mut self,
        link: impl Fn(&mut Self, Word, Word, Option<Flag>) -> (Word, Option<Flag>),
        x: &[Word],
        y: &[Word],
        mut flag: Option<Flag>,
    ) -> (Vec<Word>, Option<Flag>) {
        let limb = |limbs: &[Word], index| limbs.get(index).copied().unwrap_or(Word::ZERO);
        let mut limbs = Vec::new();
        for index in 0..x.len().max(y.len()) {
            let word;
            (word, flag) = link(self, limb(x, index), limb(y, index), flag);
            limbs.push(word);
        }
        (limbs, flag)
    }

    /// A link of a carry chain whose exact result is at most `max`.
    fn bounded_link(
        &mut self,
        op: Op,
        arguments: &[Word],
        carry: Option<Flag>,
        max: u64,
    ) -> (Word, Option<Flag>) {
        let word_max = max.min(WORD_MAX) as u32;
        self.link(op, arguments, carry, word_max, max > WORD_MAX)
    }

    fn wide_max(&self, word: Word) -> u64 {
        u64::from(self.max(word))
    }
}
