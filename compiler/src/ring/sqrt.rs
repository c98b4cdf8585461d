//! Squares and square roots of residues, by Tonelli and Shanks's method with Bernstein's tables ("Faster
//! square roots in annoying finite fields", 2001).
//!
//! For p - 1 = q 2^s with q odd, x^((q + 1) / 2) is a root of x times x^q, and x^q is a power of a
//! root of unity. Its logarithm is found a few bits at a time, from a table that is read whole, so
//! that no branch and no address depends on x.

use super::constants::Constants;
use super::power::{Held, Residues, Table, constant_power, power};
use super::{Reduced, Ring};
use crate::analysis::limits::LARGEST_ROOT_TABLE;
use crate::analysis::secrets::Secrecy;
use crate::ir::{Builder, Index, Word};
use crate::limbs::{Integer, Number, Sum, Whole};
use crate::machine::tuned::theory::{SYMBOL_FROM_BITS, WIDEST_DIGIT};
use crate::theory::divsteps::has_positive_symbol;
use carry_chain_syntax::modular;
use num_bigint::BigUint;

/// Whether `x` is a square, as a mask. The `secrecy` is that of the modulus.
pub fn is_square<N: Integer>(b: &Builder, ring: &dyn Ring<N>, x: &N, secrecy: Secrecy) -> Word {
    let is_zero = ring.equal(b, x, &N::literal(0));
    // A constant is known to be prime. For any other modulus the meaning is Euler's criterion.
    let prime = ring
        .modulus()
        .value(b)
        .filter(|prime| prime.bits() >= SYMBOL_FROM_BITS);
    // A stored form is the plain value times an even power of two, which is a square.
    if let Some((prime, stored)) = prime.zip(ring.leave(b, x, &ring.width()).known()) {
        let prime = Number::constant(prime).limbs;
        return b.or(has_positive_symbol(b, &stored, &prime), is_zero);
    }
    let one = N::literal(1);
    let even = N::sum(b, &Sum::difference(&ring.modulus(), &one), None);
    // Only an invalid modulus is 0.
    let even = match even.value(b) {
        Some(_) => even,
        None => N::from_limbs(b, &even.wrapped(b, &ring.width())),
    };
    let exponent = even.shift_right(b, &one, None);
    let symbol = power(b, Residues::of(ring), x, &exponent, secrecy);
    b.or(ring.equal(b, &symbol, &ring.one(b)), is_zero)
}

/// The root of `x` modulo `prime` whose plain value is the smaller, or 0 if there is none.
pub fn sqrt<N: Integer>(
    b: &Builder,
    ring: &dyn Ring<N>,
    x: &N,
    prime: &BigUint,
    montgomery: bool,
) -> N {
    let twos = (prime - 1u32).trailing_zeros().unwrap_or(0) as usize;
    let root = match twos {
        0 => return x.clone(),
        1 => constant_power(b, Residues::of(ring), x, &((prime + 1u32) >> 2)),
        _ => {
            let shared = constant_power(b, Residues::of(ring), x, &(prime >> (twos + 1)));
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
    let plain = ring.leave(b, &plain, &ring.width());
    let negated = ring.combine(b, &Sum::from(root.clone()).signed(-1), Reduced::Fully);
    b.step("choose the smaller root, or 0");
    let is_larger = N::literal(prime >> 1).is_less(b, &N::from_limbs(b, &plain));
    let smaller = N::choose(b, is_larger, [&negated, &root], None);
    let exists = ring.equal(b, &square, x);
    N::choose(b, exists, [&smaller, &N::literal(0)], None)
}

/// Powers of a root of unity g of order 2^s.
///
/// Exponents are shifted up to fill a whole number of digits. Row i of the table holds the power
/// for each digit in place i, so the last row holds the roots of unity of a digit's order.
struct Unity<'a, N: Integer> {
    ring: &'a dyn Ring<N>,
    table: Constants<'a, N>,
    /// Bits in a digit.
    bits: usize,
    digits: usize,
}

impl<'a, N: Integer> Unity<'a, N> {
    fn new(b: &'a Builder, ring: &'a dyn Ring<N>, prime: &BigUint, twos: usize) -> Self {
        let fits =
            |&bits: &usize| (twos.div_ceil(bits) * ring.words()) << bits <= LARGEST_ROOT_TABLE;
        let bits = (2..=WIDEST_DIGIT.min(twos)).rfind(fits).unwrap_or(2);
        let digits = twos.div_ceil(bits);
        let mut candidates = (2..u32::MAX).map(BigUint::from);
        let non_square = candidates.find(|z| !modular::is_square(z, prime));
        let non_square = non_square.expect("half of all residues");
        let mut base = non_square.modpow(&(prime >> twos), prime);
        let mut powers = Vec::new();
        let mut spare = digits * bits - twos;
        for _ in 0..digits {
            let mut power = BigUint::from(1u32);
            for digit in 1..=1usize << bits {
                powers.push(power.clone().into());
                if digit.is_multiple_of(1 << spare) {
                    power = power * &base % prime;
                }
            }
            base = power;
            spare = 0;
        }
        let work = format!("a logarithm of {twos} bits, {bits} at a time");
        b.note(format!("a square root: {work}"));
        Self {
            ring,
            table: Constants::of(b, ring, &powers)
                .expect("a constant modulus has constant residues"),
            bits,
            digits,
        }
    }

    /// `root` times g^(e / 2), for the e at which `error` times g^e is 1.
    fn correct(&self, b: &Builder, root: &N, error: &N) -> N {
        let residues = Residues::of(self.ring);
        let last = Word::Constant(self.digits as u32 - 1);
        let length = 1 << self.bits;
        let entry = |row: Index, digit| self.table.pick(b, row * length, length, digit);
        // The error to the power 2^(bits (last - i)), in which only digits up to i still count.
        let raised = Table::new(b, residues, self.digits);
        let held = Held::new(b, residues, error);
        raised.set(last, error);
        b.repeat(last, |pass| {
            let place = b.wrapping_subtract(last, b.past(pass, 1));
            raised.set(place, &held.square_times(self.bits).get())
        });
        let digits = b.temporary(self.digits + 1);
        b.store(digits, self.digits, Word::ZERO);
        b.repeat(self.digits, |place| {
            held.set(&raised.get(place));
            b.repeat_about(self.digits / 2, place, |lower| {
                held.multiply(&entry(
                    Index::from(last) - place + lower,
                    b.load(digits, lower),
                ))
            });
            b.store(digits, place, self.cancelling_digit(b, &held.get()));
        });
        held.set(root);
        b.repeat(self.digits, |place| {
            let pair = b.load_all(digits, place, 2);
            let both = b.or(pair[0], b.shift_left(pair[1], self.bits as u32));
            held.multiply(&entry(place.into(), b.digit(both, 2, length)));
        });
        held.get()
    }

    /// The digit whose entry in the last row is the inverse of `unit`.
    fn cancelling_digit(&self, b: &Builder, unit: &N) -> Word {
        b.step("scan a row of roots of unity");
        let found = b.variable(Word::ZERO);
        let length = 1usize << self.bits;
        b.repeat(length, |place| {
            let entry = (self.table).get(b, Index::from((self.digits - 1) * length) + place);
            let is_wanted = self.ring.equal(b, &entry, unit);
            b.write(found, b.select(is_wanted, place, b.read(found)));
        });
        b.digit(b.negate(b.read(found)), 1, length)
    }
}
