//! Bit operations, shifts, comparisons and selects on words.

use super::Builder;
use crate::ir::{Op, Word};

/// The greatest word with no bit above the top bit of `max`.
fn smear(max: u32) -> u32 {
    u32::MAX.unbounded_shr(max.leading_zeros())
}

impl Builder {
    /// `!x`
    pub fn not(&self, x: Word) -> Word {
        self.emit(Op::Not, &[x], u32::MAX)
    }

    /// `x & y`
    pub fn and(&self, x: Word, y: Word) -> Word {
        let covers = |mask: Word, word| {
            let used = smear(self.max(word));
            mask.constant().is_some_and(|mask| mask & used == used)
        };
        if x == y || covers(y, x) {
            x
        } else if covers(x, y) {
            y
        } else {
            self.emit(Op::And, &[x, y], self.max(x).min(self.max(y)))
        }
    }

    /// `x | y`
    pub fn or(&self, x: Word, y: Word) -> Word {
        match (x, y) {
            (word, Word::ZERO) | (Word::ZERO, word) => word,
            (_, Word::ONES) | (Word::ONES, _) => Word::ONES,
            _ if x == y => x,
            _ => self.emit(Op::Or, &[x, y], smear(self.max(x) | self.max(y))),
        }
    }

    /// `x ^ y`
    pub fn xor(&self, x: Word, y: Word) -> Word {
        match (x, y) {
            (word, Word::ZERO) | (Word::ZERO, word) => word,
            (word, Word::ONES) | (Word::ONES, word) => self.not(word),
            _ if x == y => Word::ZERO,
            _ => self.emit(Op::Xor, &[x, y], smear(self.max(x) | self.max(y))),
        }
    }

    /// `x << count`, and 0 from 32 up.
    pub fn shift_left(&self, x: Word, count: impl Into<Word>) -> Word {
        let count = count.into();
        let exact_max = u64::from(self.max(x)) << self.max(count).min(32);
        let max = u32::try_from(exact_max).unwrap_or(u32::MAX);
        match count {
            Word::ZERO => x,
            Word::Constant(32..) => Word::ZERO,
            _ => self.emit(Op::ShiftLeft, &[x, count], max),
        }
    }

    /// `x >> count`, and 0 from 32 up.
    pub fn shift_right(&self, x: Word, count: impl Into<Word>) -> Word {
        let count = count.into();
        let max = self.max(x).unbounded_shr(count.constant().unwrap_or(0));
        match count {
            Word::ZERO => x,
            _ => self.emit(Op::ShiftRight, &[x, count], max),
        }
    }

    /// `x as i32 >> bits`, for fewer than 32 bits.
    pub fn shift_right_signed(&self, x: Word, bits: u32) -> Word {
        if bits == 0 || self.max(x) >> 31 == 0 {
            return self.shift_right(x, bits);
        }
        self.emit(Op::ShiftRightSigned, &[x, bits.into()], u32::MAX)
    }

    /// All ones if the top bit of `x` is set, else 0.
    pub fn sign_mask(&self, x: Word) -> Word {
        self.shift_right_signed(x, 31)
    }

    /// The smaller of `x` and `y`, unsigned.
    pub fn min(&self, x: Word, y: Word) -> Word {
        self.emit(Op::Min, &[x, y], self.max(x).min(self.max(y)))
    }

    /// The greater of `x` and `y`, unsigned.
    pub fn greater(&self, x: Word, y: Word) -> Word {
        self.select(self.less(x, y), y, x)
    }

    /// `x / divisor % count`, for powers of two.
    pub fn digit(&self, x: Word, divisor: usize, count: usize) -> Word {
        let quotient = self.shift_right(x, divisor.ilog2());
        self.and(quotient, Word::Constant(count as u32 - 1))
    }

    /// The high word of `high:low << (count % 32)`.
    pub fn funnel_left(&self, low: Word, high: Word, count: impl Into<Word>) -> Word {
        let count = count.into();
        let Some(bits) = count.constant().map(|count| count % 32) else {
            let max = u32::from(low != Word::ZERO || high != Word::ZERO).wrapping_neg();
            return self.emit(Op::FunnelLeft, &[low, high, count], max);
        };
        let max = u32::try_from(self.pair_max(low, high) >> (32 - bits)).unwrap_or(u32::MAX);
        match (low, high) {
            _ if bits == 0 => high,
            (Word::ZERO, _) => self.shift_left(high, bits),
            (_, Word::ZERO) => self.shift_right(low, 32 - bits),
            _ => self.emit(Op::FunnelLeft, &[low, high, bits.into()], max),
        }
    }

    /// The low word of `high:low >> (count % 32)`.
    pub fn funnel_right(&self, low: Word, high: Word, count: impl Into<Word>) -> Word {
        let count = count.into();
        let bits = count.constant().map(|count| count % 32);
        let exact_max = self.pair_max(low, high) >> bits.unwrap_or(0);
        let max = u32::try_from(exact_max).unwrap_or(u32::MAX);
        match (low, high, bits) {
            (_, _, Some(0)) => low,
            (Word::ZERO, _, Some(bits)) => self.shift_left(high, 32 - bits),
            (_, Word::ZERO, Some(bits)) => self.shift_right(low, bits),
            (_, _, Some(bits)) => self.emit(Op::FunnelRight, &[low, high, bits.into()], max),
            _ => self.emit(Op::FunnelRight, &[low, high, count], max),
        }
    }

    /// The word of these `bytes` of `high:low`, lowest first. Each is from 0 to 7.
    pub fn permute(&self, low: Word, high: Word, bytes: [u32; 4]) -> Word {
        let selector = bytes.iter().rfold(0, |above, byte| above << 4 | byte);
        self.emit(Op::Permute, &[low, high, selector.into()], u32::MAX)
    }

    /// All ones if `x == y`, else 0.
    pub fn equal(&self, x: Word, y: Word) -> Word {
        if x == y {
            return Word::ONES;
        }
        self.emit(Op::Equal, &[x, y], u32::MAX)
    }

    /// All ones if `x < y`, else 0.
    pub fn less(&self, x: Word, y: Word) -> Word {
        if x == y || y == Word::ZERO {
            return Word::ZERO;
        }
        self.emit(Op::Less, &[x, y], u32::MAX)
    }

    /// `x` if the top bit of `condition` is set, else `y`.
    pub fn select(&self, condition: Word, x: Word, y: Word) -> Word {
        match condition {
            _ if x == y || self.max(condition) >> 31 == 0 => y,
            Word::Constant(_) => x,
            _ => self.emit(Op::Select, &[condition, x, y], self.max(x).max(self.max(y))),
        }
    }

    /// The `|` of all `words`.
    pub fn any(&self, words: &[Word]) -> Word {
        words.iter().fold(Word::ZERO, |any, &x| self.or(any, x))
    }

    /// `x.leading_zeros()`
    pub fn leading_zeros(&self, x: Word) -> Word {
        self.emit(Op::LeadingZeros, &[x], 32)
    }

    fn pair_max(&self, low: Word, high: Word) -> u64 {
        u64::from(self.max(high)) << 32 | u64::from(self.max(low))
    }
}
