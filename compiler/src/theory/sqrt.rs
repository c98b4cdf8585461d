//! Squares and square roots of residues.
//!
//! For p - 1 = q 2^s with q odd, x^((q + 1) / 2) is a root of x times x^q, and x^q is a power of a
//! root of unity. Its logarithm is found a few bits at a time, from a table that is read whole, so
//! that no branch and no address depends on x.

use crate::ir::Builder;
use crate::ir::{Array, ArrayId, Index, Word};
use crate::limbs::fixed::integer;
use crate::limbs::fixed::number::{Number, Truth};
use crate::limbs::fixed::shift;
use crate::limbs::fixed::sum::Sum;
use crate::ring::{Held, Reduced, Ring, Table};
use crate::theory::power::{constant_power, power};
use carry_chain_syntax::modular;
use num_bigint::BigUint;

/// The most bits of the logarithm that are found at once.
const WIDEST_DIGIT: usize = 4;

/// The most words in the table of roots of unity.
const LARGEST_TABLE: usize = 1 << 16;

/// The most factors of two in p - 1, for a prime of `words` words.
pub fn most_twos(words: usize) -> usize {
    LARGEST_TABLE / (4 * words) * 2
}

/// Euler's criterion, and true for 0.
pub fn is_square(b: &mut Builder, ring: &dyn Ring, x: &Number) -> Truth {
    let even = Sum::difference(&ring.modulus(), &Number::constant(1));
    // Only an invalid modulus is 0.
    let even = even.exact(b);
    let even = integer::wrap(b, &even, 32 * ring.words());
    let exponent = shift::right_by(b, &even, 1, usize::MAX);
    let (symbol, one) = (power(b, ring, x, &exponent), ring.one(b));
    let (is_one, is_zero) = (ring.equal(b, &symbol, &one), b.all_zero(&x.limbs));
    let mask = b.or(is_one.mask, is_zero);
    Truth::from_mask(b, mask)
}

/// The root of `x` modulo `prime` whose plain value is the smaller, or 0 if there is none.
pub fn sqrt(
    b: &mut Builder,
    ring: &dyn Ring,
    x: &Number,
    prime: &BigUint,
    montgomery: bool,
) -> Number {
    let twos = (prime - 1u32).trailing_zeros().unwrap_or(0) as usize;
    let root = match twos {
        0 => return x.clone(),
        1 => constant_power(b, ring, x, &((prime + 1u32) >> 2)),
        _ => {
            let shared = constant_power(b, ring, x, &(prime >> (twos + 1)));
            let root = ring.multiply(b, x, &shared);
            let error = ring.multiply(b, &root, &shared);
            Unity::new(b, ring, prime, twos).correct(b, &root, &error)
        }
    };
    let square = ring.multiply(b, &root, &root);
    let plain = match montgomery {
        true => ring.over_r(b, &root, Reduced::Fully),
        false => root.clone(),
    };
    let negated = ring.combine(b, &Sum::from(root.clone()).negate(), Reduced::Fully);
    b.step("choose the smaller root, or 0");
    let is_larger = integer::less(b, &Number::constant(prime >> 1), &plain).mask;
    let smaller = integer::select(b, is_larger, &negated, &root, usize::MAX);
    let exists = ring.equal(b, &square, x).mask;
    integer::select(b, exists, &smaller, &Number::constant(0), usize::MAX)
}

/// Powers of a root of unity g of order 2^s.
///
/// Exponents are shifted up to fill a whole number of digits. Row i of the table holds the power
/// for each digit in place i, so the last row holds the roots of unity of a digit's order.
struct Unity<'a> {
    ring: &'a dyn Ring,
    table: ArrayId,
    /// Bits in a digit.
    bits: usize,
    digits: usize,
}

impl<'a> Unity<'a> {
    fn new(b: &mut Builder, ring: &'a dyn Ring, prime: &BigUint, twos: usize) -> Self {
        let fits = |&bits: &usize| (twos.div_ceil(bits) * ring.words()) << bits <= LARGEST_TABLE;
        let bits = (2..=WIDEST_DIGIT.min(twos)).rfind(fits).unwrap_or(2);
        let digits = twos.div_ceil(bits);
        let mut candidates = (2..u32::MAX).map(BigUint::from);
        let non_square = candidates.find(|z| !modular::is_square(z, prime));
        let non_square = non_square.expect("half of all residues");
        let mut base = non_square.modpow(&(prime >> twos), prime);
        let (mut words, mut spare) = (Vec::new(), digits * bits - twos);
        for _ in 0..digits {
            let mut power = BigUint::from(1u32);
            for digit in 1..=1usize << bits {
                let stored = ring.residue(b, &Number::constant(power.clone()), Reduced::Fully);
                let stored = stored.words(b, ring.words());
                words.extend(
                    stored
                        .iter()
                        .map(|word| word.constant().expect("a constant")),
                );
                if digit.is_multiple_of(1 << spare) {
                    power = power * &base % prime;
                }
            }
            (base, spare) = (power, 0);
        }
        b.note(format!(
            "a square root: a logarithm of {twos} bits, {bits} at a time"
        ));
        Self {
            ring,
            table: b.array(Array::Constant(words)),
            bits,
            digits,
        }
    }

    /// `root` times g^(e / 2), for the e at which `error` times g^e is 1.
    fn correct(&self, b: &mut Builder, root: &Number, error: &Number) -> Number {
        let (ring, last) = (self.ring, self.digits - 1);
        // The error to the power 2^(bits (last - i)), in which only digits up to i still count.
        let (raised, held) = (Table::new(b, ring, self.digits), Held::new(b, ring, error));
        raised.set(b, last, error);
        b.repeat(last, |b, pass| {
            held.square(b, self.bits);
            let power = held.get(b);
            raised.set(b, Index::from(last) - pass - 1, &power);
        });
        let digits = b.temporary(self.digits + 1);
        b.store(digits, self.digits, Word::ZERO);
        b.repeat(self.digits, |b, place| {
            let start = raised.get(b, place);
            held.set(b, &start);
            b.repeat(place, |b, lower| {
                let digit = b.load(digits, lower);
                let factor = self.entry(b, Index::from(last) - place + lower, digit);
                held.multiply(b, &factor);
            });
            let unit = held.get(b);
            let digit = self.cancelling_digit(b, &unit);
            b.store(digits, place, digit);
        });
        held.set(b, root);
        b.repeat(self.digits, |b, place| {
            let pair = b.load_all(digits, place, 2);
            let above = b.shift_left(pair[1], self.bits as u32);
            let both = b.or(pair[0], above);
            let halved = b.shift_right(both, 1);
            let digit = self.masked(b, halved);
            let factor = self.entry(b, place.into(), digit);
            held.multiply(b, &factor);
        });
        held.get(b)
    }

    /// The entry for `digit` in `row`.
    fn entry(&self, b: &mut Builder, row: Index, digit: Word) -> Number {
        let found = Held::new(b, self.ring, &Number::constant(0));
        self.scan(b, row, |b, place, entry| {
            let (is_wanted, before) = (b.equal(place, digit), found.get(b));
            let after = integer::select(b, is_wanted, entry, &before, usize::MAX);
            found.set(b, &after);
        });
        found.get(b)
    }

    /// The digit whose entry in the last row is the inverse of `unit`.
    fn cancelling_digit(&self, b: &mut Builder, unit: &Number) -> Word {
        let found = b.variable(Word::ZERO);
        self.scan(b, (self.digits - 1).into(), |b, place, entry| {
            let (is_wanted, before) = (self.ring.equal(b, entry, unit).mask, b.read(found));
            let after = b.select(is_wanted, place, before);
            b.write(found, after);
        });
        let logarithm = b.read(found);
        let negated = b.wrapping_subtract(Word::ZERO, logarithm);
        self.masked(b, negated)
    }

    /// Shows `visit` each entry of `row`, with its digit.
    fn scan(&self, b: &mut Builder, row: Index, visit: impl FnOnce(&mut Builder, Word, &Number)) {
        b.step("scan a row of roots of unity");
        let (words, length) = (self.ring.words(), 1usize << self.bits);
        b.repeat(length, |b, digit| {
            let limbs = b.load_all(self.table, (row * length + digit) * words, words);
            let entry = self.ring.resume(b, &limbs);
            visit(b, digit, &entry);
        });
    }

    fn masked(&self, b: &mut Builder, word: Word) -> Word {
        b.and(word, Word::Constant((1 << self.bits) - 1))
    }
}
