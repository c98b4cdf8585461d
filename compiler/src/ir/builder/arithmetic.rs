//! Sums, differences and products of words.

use super::{Builder, Link};
use crate::ir::{Family, Flag, Instruction, Op, Word};

const WORD_MAX: u64 = u32::MAX as u64;

impl Builder {
    /// `x + y + carry`
    pub fn add(&self, x: Word, y: Word, carry: Option<Flag>) -> Link {
        let max = self.wide_max(x) + self.wide_max(y) + u64::from(carry.is_some());
        match (x, y, carry) {
            (word, Word::ZERO, None) | (Word::ZERO, word, None) => (word, None),
            (_, _, None) if max <= WORD_MAX => (self.emit(Op::Add, &[x, y], max as u32), None),
            _ => self.link(Op::Add, &[x, y], carry, max),
        }
    }

    /// `x - y - borrow`
    pub fn subtract(&self, x: Word, y: Word, borrow: Option<Flag>) -> Link {
        let taken = self.wide_max(y) + u64::from(borrow.is_some());
        let ample = x.constant().map(u64::from).filter(|&x| x >= taken);
        match (ample, borrow) {
            (_, None) if y == Word::ZERO => (x, None),
            (_, None) if x == y => (Word::ZERO, None),
            (Some(max), None) => (self.emit(Op::Subtract, &[x, y], max as u32), None),
            _ => self.link(Op::Subtract, &[x, y], borrow, ample.unwrap_or(u64::MAX)),
        }
    }

    /// [`Self::add`] for a carry, and [`Self::subtract`] for a borrow.
    pub fn add_or_subtract(&self, family: Family, x: Word, y: Word, flag: Option<Flag>) -> Link {
        match family {
            Family::Carry => self.add(x, y, flag),
            Family::Borrow => self.subtract(x, y, flag),
        }
    }

    /// `x + y`, wrapping.
    pub fn wrapping_add(&self, x: Word, y: Word) -> Word {
        match (x, y) {
            (Word::Constant(x), Word::Constant(y)) => Word::Constant(x.wrapping_add(y)),
            _ => self.add(x, y, None).0,
        }
    }

    /// `x - y`, wrapping.
    pub fn wrapping_subtract(&self, x: Word, y: Word) -> Word {
        match (x, y) {
            (Word::Constant(x), Word::Constant(y)) => Word::Constant(x.wrapping_sub(y)),
            _ => self.subtract(x, y, None).0,
        }
    }

    /// `-x`, wrapping. It makes a mask of a bit.
    pub fn negate(&self, x: Word) -> Word {
        self.wrapping_subtract(Word::ZERO, x)
    }

    /// `x * y`, wrapping.
    pub fn wrapping_multiply(&self, x: Word, y: Word) -> Word {
        self.wrapping_multiply_add(x, y, Word::ZERO)
    }

    /// `x * y + z`, wrapping.
    pub fn wrapping_multiply_add(&self, x: Word, y: Word, z: Word) -> Word {
        let max = (self.wide_max(x) * self.wide_max(y) + self.wide_max(z)).min(WORD_MAX);
        match (x, y) {
            (Word::ZERO, _) | (_, Word::ZERO) => z,
            (word, Word::ONE) | (Word::ONE, word) => self.wrapping_add(word, z),
            // ptxas makes poor code of a product with this literal.
            (word, Word::ONES) | (Word::ONES, word) if z == Word::ZERO => self.negate(word),
            _ => self.emit(Op::MultiplyLow, &[x, y, z], max as u32),
        }
    }

    /// `z` plus the products of each byte of `x` with the same of `y`, wrapping.
    pub fn dot_of_bytes(&self, x: Word, y: Word, z: Word) -> Word {
        let max = self.max(z).saturating_add(4 * 255 * 255);
        self.emit(Op::DotOfBytes, &[x, y, z], max)
    }

    /// `base + index * size`, wrapping.
    pub fn element(&self, base: Word, index: Word, size: usize) -> Word {
        self.wrapping_multiply_add(index, Word::Constant(size as u32), base)
    }

    /// `base + size`, wrapping.
    pub fn past(&self, base: Word, size: usize) -> Word {
        self.wrapping_add(base, Word::Constant(size as u32))
    }

    /// `x / divisor` and `x % divisor`, where `x` times the divisor is below 2^32.
    pub fn divide_small(&self, x: Word, divisor: usize) -> [Word; 2] {
        let divisor = divisor as u32;
        if divisor.is_power_of_two() {
            let quotient = self.shift_right(x, divisor.ilog2());
            return [quotient, self.and(x, Word::Constant(divisor - 1))];
        }
        // Rounded up, the reciprocal adds less than 1 / divisor to such a quotient.
        let reciprocal = Word::Constant(u32::MAX / divisor + 1);
        let quotient = self.multiply_high(x, reciprocal, Word::ZERO);
        let remainder = self.wrapping_multiply_add(quotient, divisor.wrapping_neg().into(), x);
        [quotient, remainder]
    }

    /// The high word of `x * y`, plus `z`.
    pub fn multiply_high(&self, x: Word, y: Word, z: Word) -> Word {
        self.emit(Op::MultiplyHigh, &[x, y, z], u32::MAX)
    }

    /// `x * y + z + carry` in two words, low first.
    pub fn multiply_add(&self, x: Word, y: Word, z: Pair, carry: Option<Flag>) -> Link<Pair> {
        let product = self.wide_max(x) * self.wide_max(y);
        // At most (2^32 - 1)^2 + (2^32 - 1) + 1, which fits.
        let low_max = product + self.wide_max(z[0]) + u64::from(carry.is_some());
        if product == 0 {
            let (sum, carry) = self.add_limbs(&z, &[], carry);
            return ([sum[0], sum[1]], carry);
        } else if low_max <= WORD_MAX {
            let (low, _) = self.link(Op::MultiplyLow, &[x, y, z[0]], carry, low_max);
            return ([low, z[1]], None);
        }
        let high_max = (low_max >> 32) + self.wide_max(z[1]);
        self.wide(Op::MultiplyWide, [[x, y], z], carry, high_max)
    }

    /// `x * y + z` modulo 2^64. With `signed`, the factors are two's complement.
    pub fn multiply_add_wrapping(&self, x: Word, y: Word, z: Pair, signed: bool) -> Pair {
        let op = match signed {
            true => Op::MultiplyWideSigned,
            false => Op::MultiplyWide,
        };
        self.wide(op, [[x, y], z], None, WORD_MAX).0
    }

    /// A wide product whose exact high word is at most `high_max`.
    fn wide(&self, op: Op, arguments: [Pair; 2], carry: Option<Flag>, high_max: u64) -> Link<Pair> {
        let [low, source] = [u32::MAX, high_max.min(WORD_MAX) as u32].map(|max| self.value(max));
        for half in [low, source] {
            self.facts.borrow_mut()[half.0 as usize].half = Some(half == source);
        }
        let mut line = Instruction::new(op, low, arguments.as_flattened(), self.step.get());
        (line.high, line.flag_in, line.sets_flag) = (Some(source), carry, high_max > WORD_MAX);
        let flag = self.append(line);
        let family = Family::Carry;
        // Even with no carry out, the one between the halves replaces the flag.
        self.last_flag.set(Some(Flag { source, family }));
        ([low, source].map(Word::Value), flag)
    }

    /// A flag as a word: 0 or 1 for a carry, 0 or all ones for a borrow.
    pub fn capture(&self, flag: Option<Flag>) -> Word {
        let family = flag.map_or(Family::Carry, |flag| flag.family);
        self.add_or_subtract(family, Word::ZERO, Word::ZERO, flag).0
    }

    /// A flag that is set if `word` is not 0.
    pub fn flag(&self, family: Family, word: Word) -> Option<Flag> {
        let (_, [x, y]) = family.setter(word);
        self.add_or_subtract(family, x, y, None).1
    }

    /// `x + y + carry` over the longer of the two.
    pub fn add_limbs(&self, x: &[Word], y: &[Word], carry: Option<Flag>) -> Link<Vec<Word>> {
        chain([x, y], carry, |x, y, carry| self.add(x, y, carry))
    }

    /// `x - y - borrow` over the longer of the two.
    pub fn subtract_limbs(&self, x: &[Word], y: &[Word], borrow: Option<Flag>) -> Link<Vec<Word>> {
        chain([x, y], borrow, |x, y, borrow| self.subtract(x, y, borrow))
    }

    /// `x + y`, wrapping, if the top bit of `condition` is set, else `x`. One predicate stands in for
    /// masking each limb of `y`.
    pub fn add_limbs_if(&self, condition: Word, x: &[Word], y: &[Word]) -> Vec<Word> {
        let link = |x, y, carry| self.link(Op::AddIf, &[x, y, condition], carry, u64::MAX);
        chain([x, y], None, link).0
    }

    fn wide_max(&self, word: Word) -> u64 {
        u64::from(self.max(word))
    }
}

type Pair = [Word; 2];

fn chain(
    [x, y]: [&[Word]; 2],
    mut flag: Option<Flag>,
    link: impl Fn(Word, Word, Option<Flag>) -> Link,
) -> Link<Vec<Word>> {
    let limb = |limbs: &[Word], index| limbs.get(index).copied().unwrap_or(Word::ZERO);
    let mut limbs = vec![Word::ZERO; x.len().max(y.len())];
    for (index, word) in limbs.iter_mut().enumerate() {
        (*word, flag) = link(limb(x, index), limb(y, index), flag);
    }
    (limbs, flag)
}
