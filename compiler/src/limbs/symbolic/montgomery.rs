//! Residues in Montgomery form, and `prepare`, for a modulus of symbolic width.

use num_bigint::BigInt;

use super::number::{Number, Numbers};
use super::prepared;
use super::width::Width;
use crate::ir::{Array, ArrayId, Family, Index, Word};

/// A modulus m of N limbs. Every residue has its width.
pub struct Ring {
    modulus: Number,
    /// -1/m mod 2^32
    factor: Word,
    source: Source,
}

/// Where R mod m comes from.
enum Source {
    Constant(BigInt),
    Operand,
    Prepared(Number),
}

impl Ring {
    pub fn constant(n: &mut Numbers, value: BigInt, width: &Width) -> Self {
        let low = value.iter_u32_digits().next().unwrap_or(0);
        let (modulus, factor) = (n.constant(&value), factor(n, low.into()));
        Self {
            modulus: n.wrap(&modulus, width),
            factor,
            source: Source::Constant(value),
        }
    }

    pub fn operand(n: &mut Numbers, modulus: &Number, width: &Width) -> Self {
        let low = n.word(modulus, 0.into());
        Self {
            factor: factor(n, low),
            modulus: n.wrap(modulus, width),
            source: Source::Operand,
        }
    }

    pub fn prepared(n: &mut Numbers, array: ArrayId, width: &Width) -> Self {
        let place = n.index(width) * prepared::NUMBERS + prepared::FACTOR;
        Self {
            modulus: Number::part(array, prepared::MODULUS, width),
            factor: n.b.load(array, place),
            source: Source::Prepared(Number::part(array, prepared::ONE, width)),
        }
    }

    /// `x mod m` for an `x` below 2m, and a mask that says whether it was below m.
    fn reduce(&self, n: &mut Numbers, x: &Number) -> (Number, Word) {
        let less = n.subtract(x, &self.modulus);
        let was_below = n.sign(&less);
        (n.select(was_below, x, &less).without_top(), was_below)
    }

    pub fn add(&self, n: &mut Numbers, x: &Number, y: &Number) -> Number {
        let sum = n.add(x, y);
        self.reduce(n, &sum).0
    }

    pub fn subtract(&self, n: &mut Numbers, x: &Number, y: &Number) -> Number {
        let difference = n.subtract(x, y);
        let (is_negative, zero) = (n.sign(&difference), n.zero(&x.width));
        let correction = n.select(is_negative, &self.modulus, &zero);
        n.add(&difference, &correction).without_top()
    }

    /// `x * y / R`, with a row of the reduction after each row of the product.
    pub fn multiply(&self, n: &mut Numbers, x: &Number, y: &Number) -> Number {
        let width = &self.modulus.width;
        let words = n.index(width);
        let sums = n.sums(words.clone() * 2);
        // What the cleared positions carry into the next: a mask, for 0 or 1.
        let carry = n.b.variable(Word::ZERO);
        n.unrolled(words.clone(), |n, row| {
            let word = n.word(y, row.clone());
            n.add_row(&sums, &row, x, &words, word);
            let ([even, odd], before) = (n.column(&sums, row.clone()), n.b.read(carry));
            let low = n.b.wrapping_add(even, odd);
            let low = n.b.wrapping_subtract(low, before);
            let multiple = n.b.wrapping_multiply(low, self.factor);
            n.add_row(&sums, &row, &self.modulus, &words, multiple);
            // This position now sums to 0 or to 2^32.
            let [even, odd] = n.column(&sums, row);
            let any = n.b.or(even, odd);
            let after = n.b.less(Word::ZERO, any);
            n.b.write(carry, after);
        });
        let [mut even, mut odd] = n.halves(&sums, words.clone(), width);
        // The total is below 2m.
        ([even.top, odd.top], even.tops, odd.tops) = (n.column(&sums, words * 2), (0, 1), (0, 1));
        let carry = n.b.read(carry);
        let total = n.chain(Family::Carry, &even, &odd, carry);
        self.reduce(n, &total).0
    }

    /// `x * 2^count`
    fn double(&self, n: &mut Numbers, x: &Number, count: Index) -> Number {
        let state = n.copy(x);
        n.repeat(count, |n, _| {
            let next = self.add(n, &state, &state);
            n.assign(&state, &next);
        });
        state
    }

    /// `x` times a plain `value` that is not negative, by doubling and adding.
    pub fn scale(&self, n: &mut Numbers, x: &Number, value: &BigInt) -> Number {
        let (bits, zero) = (value.bits(), n.zero(&x.width));
        if bits <= 4 {
            let start = if bits == 0 { zero } else { x.clone() };
            return (1..bits).rev().fold(start, |sum, above| {
                let twice = self.add(n, &sum, &sum);
                if value.bit(above - 1) {
                    self.add(n, &twice, x)
                } else {
                    twice
                }
            });
        }
        let (table, sum) = (
            n.b.array(Array::Constant(value.to_u32_digits().1)),
            n.copy(&zero),
        );
        n.repeat((bits as usize).into(), |n, pass| {
            let position = n.b.wrapping_subtract((bits as u32 - 1).into(), pass);
            let word = n.b.load(table, Index::from(position) / 32);
            let bit = n.b.funnel_right(word, word, position);
            let mask = n.b.shift_left(bit, 31);
            let (twice, term) = (self.add(n, &sum, &sum), n.select(mask, x, &zero));
            let next = self.add(n, &twice, &term);
            n.assign(&sum, &next);
        });
        sum
    }

    /// R mod m, which stands for 1.
    pub fn one(&self, n: &mut Numbers) -> Number {
        let width = &self.modulus.width;
        let (start, done) = match &self.source {
            Source::Prepared(one) => return one.clone(),
            // The modulus fills at least these words, and usually N is no more.
            Source::Constant(modulus) => {
                let words = modulus.bits().div_ceil(32) as usize;
                ((BigInt::from(1) << (32 * words)) % modulus, words)
            }
            Source::Operand => (1.into(), 0),
        };
        let start = n.constant(&start);
        let mut start = n.wrap(&start, width);
        if done == 0 {
            // The modulus may be 1.
            start = self.reduce(n, &start).0;
        }
        let count = (n.index(width) - done) * 32;
        self.double(n, &start, count)
    }

    /// The array that [`prepared`] describes.
    pub fn prepare(&self, n: &mut Numbers) -> ArrayId {
        let width = &self.modulus.width;
        let words = n.index(width);
        let array = n.b.array(Array::Scratch(prepared::length(words.clone())));
        let one = self.one(n);
        let r_squared = self.double(n, &one, words.clone() * 32);
        let shift = self.leading_zeros(n);
        let reciprocal = self.reciprocal(n, shift);
        let numbers = [
            (prepared::MODULUS, &self.modulus),
            (prepared::ONE, &one),
            (prepared::R_SQUARED, &r_squared),
            (prepared::RECIPROCAL, &reciprocal),
        ];
        for (place, number) in numbers {
            n.assign(&Number::part(array, place, width), number);
        }
        for (place, word) in [(prepared::FACTOR, self.factor), (prepared::SHIFT, shift)] {
            n.b.store(array, words.clone() * prepared::NUMBERS + place, word);
        }
        array
    }

    fn leading_zeros(&self, n: &mut Numbers) -> Word {
        let count = n.b.variable(Word::ZERO);
        n.unrolled(n.index(&self.modulus.width), |n, position| {
            let (word, below) = (n.word(&self.modulus, position), n.b.read(count));
            let own = n.b.emit(crate::ir::Op::LeadingZeros, &[word], 32);
            let is_zero = n.b.equal(word, Word::ZERO);
            let below = n.b.and(below, is_zero);
            let total = n.b.wrapping_add(own, below);
            n.b.write(count, total);
        });
        n.b.read(count)
    }

    /// The low words of (2^(2 * bits - shift) - 1) / m, by long division, a bit at a time.
    fn reciprocal(&self, n: &mut Numbers, shift: Word) -> Number {
        let zero = n.zero(&self.modulus.width);
        let (quotient, remainder) = (n.copy(&zero), n.copy(&zero));
        n.repeat(n.index(&zero.width) * 64, |n, pass| {
            let is_leading = n.b.less(pass, shift);
            let bit = n.b.not(is_leading);
            let twice = n.chain(Family::Carry, &remainder, &remainder, bit);
            let (next, was_below) = self.reduce(n, &twice);
            n.assign(&remainder, &next);
            let bit = n.b.not(was_below);
            let next = n.chain(Family::Carry, &quotient, &quotient, bit);
            n.assign(&quotient, &next);
        });
        quotient
    }
}

/// -1/low mod 2^32, for an odd `low`.
fn factor(n: &mut Numbers, low: Word) -> Word {
    // An odd number is its own inverse modulo 8, and each of Newton's steps doubles the good bits.
    let inverse = (0..4).fold(low, |inverse, _| {
        let near_one = n.b.wrapping_multiply(low, inverse);
        let correction = n.b.wrapping_subtract(2.into(), near_one);
        n.b.wrapping_multiply(inverse, correction)
    });
    n.b.wrapping_subtract(Word::ZERO, inverse)
}
