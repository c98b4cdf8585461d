//! What depends on the modulus alone. All of it is emitted, and what goes unused is dead code.

use crate::analysis::range::power_of_two;
use crate::ir::Builder;
use crate::ir::{Op, Word};
use crate::limbs::fixed::bits::{is_one, padded, shifted_up};
use crate::limbs::symbolic::prepared;
use crate::theory::division::{Divisor, constant_of, constant_words};
use num_bigint::BigInt;

/// The parts of a prepared value, as [`prepared`] describes them, and a divisor.
pub struct Setup {
    pub modulus: Vec<Word>,
    pub one: Vec<Word>,
    pub r_squared: Vec<Word>,
    pub reciprocal: Vec<Word>,
    pub factor: Word,
    pub shift: Word,
    pub divisor: Divisor,
    /// 1, or 0 if that is the modulus.
    pub plain_one: Word,
}

impl Setup {
    /// The set-up for the modulus in `limbs`. For a constant it emits nothing.
    pub fn new(b: &mut Builder, limbs: &[Word]) -> Self {
        let count = limbs.len();
        let divisor = Divisor::new(b, limbs, 1);
        let plain_one = plain_one(b, limbs);
        let [one, r_squared, reciprocal] = match constant_of(limbs) {
            Some(modulus) => {
                let square = power_of_two(64 * count);
                let shifted: BigInt = &modulus << b.max(divisor.shift);
                let one = power_of_two(32 * count) % &modulus;
                [one, &square % &modulus, (square - 1) / shifted]
                    .map(|value| constant_words(&value, count))
            }
            None => {
                let zeros = padded(&[], count);
                let start = shifted_up(b, &[plain_one], divisor.shift, count);
                let (_, one) = divisor.bring_down(b, &start, &zeros);
                let (_, r_squared) = divisor.bring_down(b, &one, &zeros);
                [
                    divisor.unshift(b, &one),
                    divisor.unshift(b, &r_squared),
                    divisor.long_reciprocal(b),
                ]
            }
        };
        Self {
            modulus: limbs.to_vec(),
            one,
            r_squared,
            reciprocal,
            factor: negated_inverse(b, limbs[0]),
            shift: divisor.shift,
            divisor,
            plain_one,
        }
    }

    /// The set-up that [`Self::words`] gave.
    pub fn prepared(b: &mut Builder, words: &[Word]) -> Self {
        let count = words.len().saturating_sub(prepared::WORDS) / prepared::NUMBERS;
        let (numbers, singles) = words.split_at(prepared::NUMBERS * count);
        let number = |place: usize| numbers[place * count..][..count].to_vec();
        let modulus = number(prepared::MODULUS);
        b.narrow(singles[prepared::SHIFT], 32 * count as u32 - 1);
        Self {
            one: number(prepared::ONE),
            r_squared: number(prepared::R_SQUARED),
            reciprocal: number(prepared::RECIPROCAL),
            factor: singles[prepared::FACTOR],
            shift: singles[prepared::SHIFT],
            divisor: Divisor::new(b, &modulus, 1),
            plain_one: plain_one(b, &modulus),
            modulus,
        }
    }

    /// The result of `prepare`.
    pub fn words(&self) -> Vec<Word> {
        let mut numbers: [&[Word]; prepared::NUMBERS] = Default::default();
        numbers[prepared::MODULUS] = &self.modulus;
        numbers[prepared::ONE] = &self.one;
        numbers[prepared::R_SQUARED] = &self.r_squared;
        numbers[prepared::RECIPROCAL] = &self.reciprocal;
        let mut singles = [Word::ZERO; prepared::WORDS];
        singles[prepared::FACTOR] = self.factor;
        singles[prepared::SHIFT] = self.shift;
        [&numbers.concat(), &singles[..]].concat()
    }
}

fn plain_one(b: &mut Builder, modulus: &[Word]) -> Word {
    let is_trivial = is_one(b, modulus);
    b.select(is_trivial, Word::ZERO, Word::Constant(1))
}

/// -1 / `odd`, modulo 2^32. Each of Newton's steps doubles the five bits that start out right.
pub fn negated_inverse(b: &mut Builder, odd: Word) -> Word {
    b.step("invert the modulus's lowest word");
    let triple = b.wrapping_multiply(odd, Word::Constant(3));
    let inverse = b.xor(triple, Word::Constant(2));
    let start = b.wrapping_subtract(Word::ZERO, inverse);
    (0..3).fold(start, |x, _| {
        let gain = b.emit(Op::MultiplyLow, &[odd, x, Word::Constant(2)], u32::MAX);
        b.wrapping_multiply(x, gain)
    })
}
