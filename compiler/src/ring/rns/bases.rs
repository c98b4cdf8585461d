//! The primes of a shape, its matrices, and the proof that no word overflows with them.
//!
//! M is the product of the first base, and M' that of the second. The second base's word for a prime p'
//! stands for X 2^32 / M modulo p'. Its last channel has no prime: it carries alpha, the count of M' by
//! which the sum of the Chinese remainder theorem exceeds X.

use super::matrix::{Matrix, byte_bounds};
use super::prime::{GREATEST_WORD, Prime};
use super::shape::{QUAD, Shape};
use crate::analysis::words_of;
use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Alpha is found in units of one over this.
const ALPHA_UNIT: u64 = 1 << 16;

/// No use is made of room for values that are heavier than this.
const HEAVIEST_NEEDED: u32 = 1 << 10;

/// Every shape has room for values of this weight.
pub const HEAVIEST_ASSURED: u32 = 16;

/// All that a shape's kernels need, whatever their moduli.
pub struct Bases {
    pub first: Vec<Prime>,
    pub second: Vec<Prime>,
    /// From the second base to the first, and back, as [`Matrix::cores`].
    pub extensions: [Vec<u32>; 2],
    /// From a number's words to each base. In the first, each channel also has a factor of -M / p.
    pub from_binary: [Vec<u32>; 2],
    /// From the second base to the words of a number, with one word above its width.
    pub to_binary: Vec<u32>,
    /// What each byte in the second base adds to alpha.
    pub fractions: Vec<u16>,
    /// What is added to the sum of those, so that rounding it down gives alpha.
    pub bias: u32,
    /// The greatest weight that a value may have.
    pub heaviest: u32,
    /// A product is no more than this many moduli, and no less than minus one.
    pub moduli_in_a_product: u32,
}

/// A bound that does not hold.
#[derive(Debug, PartialEq)]
pub enum Fault {
    FirstBaseOverflows,
    SecondBaseOverflows,
    BasesTooSmall,
}

/// Which quarter of a number's words a lane of the quad has, on its way to or from a base.
fn quarter(lane: usize) -> usize {
    2 * (lane % 2) + lane / 2
}

/// `value` times each power of 256 that a word has.
fn by_bytes(prime: Prime, value: u32) -> [u32; 4] {
    [0, 8, 16, 24].map(|bits| prime.shift(value, bits))
}

fn product(primes: &[Prime]) -> BigUint {
    primes.iter().map(|prime| BigUint::from(prime.0)).product()
}

impl Bases {
    /// Those of `shape`, which are made once in a process. Stops the compiler unless their bounds hold.
    pub fn of(shape: Shape) -> Arc<Self> {
        type Key = (usize, [usize; 2], [u32; 2]);
        static MADE: Mutex<BTreeMap<Key, Arc<Bases>>> = Mutex::new(BTreeMap::new());
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        let make = || match Self::new(shape) {
            Ok(bases) => Arc::new(bases),
            Err(fault) => panic!("carry-chain has a fault: {fault:?}, in {shape:?}"),
        };
        let key = (shape.words, shape.slots, shape.headroom);
        made.entry(key).or_insert_with(make).clone()
    }

    fn new(shape: Shape) -> Result<Self, Fault> {
        let primes = |base: usize, count: usize| {
            let limit = (100 << 32) / u64::from(shape.headroom[base]);
            Vec::from_iter(Prime::below(limit as u32).take(count))
        };
        let system = System::new(
            primes(0, QUAD * shape.slots[0]),
            primes(1, QUAD * shape.slots[1] - 1),
            shape.words,
        );
        let alpha = system.alpha();
        let extensions = [system.to_first(), system.to_second()];
        let from_binary = system.binary_to_bases();
        let quotient = system.check_words(&extensions, &from_binary, alpha.greatest)?;
        Ok(Self {
            heaviest: system.heaviest(quotient, alpha.margin)?,
            moduli_in_a_product: quotient as u32 + 1,
            extensions: extensions.map(|matrix| matrix.cores()),
            from_binary: from_binary.map(|matrix| matrix.cores()),
            to_binary: system.to_binary().cores(),
            fractions: alpha.fractions,
            bias: alpha.bias,
            first: system.first,
            second: system.second,
        })
    }

    /// M.
    pub fn scale(&self) -> BigUint {
        product(&self.first)
    }

    /// The words of `value` in the second base, with 0 for alpha.
    pub fn words_of(&self, value: &BigUint) -> Vec<u32> {
        let word = |&prime: &Prime| {
            let rest = (value % prime.0).to_u32().expect("it is below a word");
            prime.multiply(rest, scale(prime, &self.first))
        };
        self.second.iter().map(word).chain([0]).collect()
    }
}

/// 2^32 / M, for a `prime` of the second base.
fn scale(prime: Prime, first: &[Prime]) -> u32 {
    prime.shift(prime.invert(prime.product(first)), 32)
}

/// The two bases, while their matrices are made.
struct System {
    first: Vec<Prime>,
    second: Vec<Prime>,
    /// For each prime p' of the second base and each byte of its word: what that byte adds to X is this
    /// multiple of M' / p'.
    shares: Vec<[u32; 4]>,
    /// The words of a modulus.
    words: usize,
}

/// How alpha is estimated from the bytes in the second base (Kawamura, Koike, Sano and Shimbo, 2000).
struct Alpha {
    fractions: Vec<u16>,
    bias: u32,
    greatest: u32,
    /// It is exact if the size of X, over M', is below this many units.
    margin: u64,
}

impl System {
    fn new(first: Vec<Prime>, second: Vec<Prime>, words: usize) -> Self {
        let share = |(index, &prime): (usize, &Prime)| {
            let unit = prime.multiply(prime.cofactors(&second)[index], scale(prime, &first));
            by_bytes(prime, prime.invert(unit))
        };
        Self {
            shares: second.iter().enumerate().map(share).collect(),
            first,
            second,
            words,
        }
    }

    fn alpha(&self) -> Alpha {
        let mut fractions = Vec::new();
        // The most that rounding can add and take away, in units of a unit.
        let mut errors = [0, 0];
        let mut greatest = 0;
        for (prime, shares) in self.second.iter().zip(&self.shares) {
            let prime = u64::from(prime.0);
            for (byte, &share) in byte_bounds(&[GREATEST_WORD]).zip(shares) {
                let exact = u64::from(share) * ALPHA_UNIT;
                let fraction = ((exact + prime / 2) / prime).min(ALPHA_UNIT - 1);
                let error = byte * exact.abs_diff(fraction * prime) * ALPHA_UNIT;
                errors[usize::from(fraction * prime < exact)] += error.div_ceil(prime);
                greatest += byte * fraction;
                fractions.push(fraction as u16);
            }
        }
        fractions.extend([0; 4]);
        let [added, taken] = errors.map(|error| error.div_ceil(ALPHA_UNIT));
        let margin = ALPHA_UNIT.saturating_sub(added + taken) / 2;
        let bias = taken + margin;
        Alpha {
            fractions,
            bias: bias as u32,
            greatest: ((greatest + bias) / ALPHA_UNIT) as u32,
            margin,
        }
    }

    /// Gives X in the first base. As in the next two matrices, each entry has a factor of 2^16, which
    /// the fold of its sums takes off.
    fn to_first(&self) -> Matrix {
        Matrix::new(self.first.iter().map(|&prime| {
            let mut entries = Vec::new();
            for (cofactor, shares) in prime.cofactors(&self.second).into_iter().zip(&self.shares) {
                let cofactor = prime.shift(cofactor, 16);
                entries.extend(shares.map(|share| prime.multiply(share, cofactor)));
            }
            let excess = prime.negate(prime.product(&self.second));
            entries.extend(by_bytes(prime, prime.shift(excess, 16)));
            entries
        }))
    }

    /// Gives the sum of each word in the first base times M / p, in the second.
    fn to_second(&self) -> Matrix {
        let column = |&prime: &Prime| {
            let scale = prime.shift(scale(prime, &self.first), 16);
            let cofactors = prime.cofactors(&self.first).into_iter();
            let entries = |cofactor| by_bytes(prime, prime.multiply(cofactor, scale));
            cofactors.flat_map(entries).collect()
        };
        let unused = vec![0; 4 * self.first.len()];
        Matrix::new(self.second.iter().map(column).chain([unused]))
    }

    /// The position in a number of the word that a quad has at this `index`.
    fn position(&self, index: usize) -> usize {
        quarter(index % QUAD) * self.words / QUAD + index / QUAD
    }

    fn binary_to_bases(&self) -> [Matrix; 2] {
        let column = |prime: Prime, factor: u32| {
            let next = |&power: &u32| Some(prime.shift(power, 32));
            let powers = std::iter::successors(Some(prime.shift(factor, 16)), next);
            let powers = Vec::from_iter(powers.take(self.words));
            let entries = |index| by_bytes(prime, powers[self.position(index)]);
            Vec::from_iter((0..self.words).flat_map(entries))
        };
        let first = (self.first.iter().enumerate()).map(|(index, &prime)| {
            column(prime, prime.negate(prime.cofactors(&self.first)[index]))
        });
        let second = (self.second.iter()).map(|&prime| column(prime, scale(prime, &self.first)));
        let unused = vec![0; 4 * self.words];
        [Matrix::new(first), Matrix::new(second.chain([unused]))]
    }

    /// Its last slot gives the last lane the word above the width, and the others nothing.
    fn to_binary(&self) -> Matrix {
        let whole = BigInt::from(product(&self.second));
        let mut terms = Vec::new();
        for (prime, shares) in self.second.iter().zip(&self.shares) {
            let cofactor = &whole / prime.0;
            terms.extend(shares.map(|share| &cofactor * share));
        }
        terms.extend([0u32, 8, 16, 24].map(|bits| -(&whole << bits)));
        let terms = Vec::from_iter(terms.iter().map(|term| words_of(term, self.words + 1)));
        let column = |position: usize| Vec::from_iter(terms.iter().map(|term| term[position]));
        let within = (0..self.words).map(|index| column(self.position(index)));
        let nothing = std::iter::repeat_n(vec![0; terms.len()], QUAD - 1);
        Matrix::new(within.chain(nothing).chain([column(self.words)]))
    }

    /// Follows the greatest words through a product and through a conversion. Gives a bound on the
    /// quotient q, as a multiple of M.
    fn check_words(
        &self,
        [to_first, to_second]: &[Matrix; 2],
        from_binary: &[Matrix; 2],
        greatest_alpha: u32,
    ) -> Result<u64, Fault> {
        let binary = vec![u32::MAX; self.words];
        let mut resting = vec![GREATEST_WORD; self.second.len()];
        resting.push(greatest_alpha);
        let word = |bound: u64| u32::try_from(bound).map_err(|_| Fault::FirstBaseOverflows);
        let mut digits = Vec::new();
        let mut quotient = 0;
        for (index, prime) in self.first.iter().enumerate() {
            let p = u64::from(prime.0);
            let converted = prime.greatest_step(from_binary[0].greatest_sums(index, &binary));
            if converted >= (4 * p).min(1 << 32) || prime.greatest_reduced(p * p) >= 2 * p {
                return Err(Fault::FirstBaseOverflows);
            }
            word(2 * p)?;
            let extended = word(prime.greatest_step(to_first.greatest_sums(index, &resting)))?;
            let factor = word(prime.greatest_reduced(u64::from(extended) * p))?;
            let digit = word(prime.greatest_reduced(u64::from(extended) * u64::from(factor)))?;
            quotient += (u64::from(digit) << 16).div_ceil(p);
            digits.push(digit);
        }
        let most = u64::from(GREATEST_WORD);
        for (index, prime) in self.second.iter().enumerate() {
            let p = u64::from(prime.0);
            let converted = prime.greatest_step(from_binary[1].greatest_sums(index, &binary));
            let extended = prime.greatest_step(to_second.greatest_sums(index, &digits));
            let product = prime.greatest_reduced(most * most + extended.min(1 << 32) * p);
            // A sum takes four times the prime, and then twice, from two words.
            let suits_sums = 2 * p <= most && most < 4 * p;
            if !suits_sums || converted.max(extended).max(product) > most {
                return Err(Fault::SecondBaseOverflows);
            }
        }
        Ok(quotient.div_ceil(1 << 16))
    }

    /// The greatest weight at which alpha is exact, and a product has weight 1.
    ///
    /// A value of weight w is at most w (`quotient` + 1) moduli in size. A product is (X Y + q m) / M.
    fn heaviest(&self, quotient: u64, margin: u64) -> Result<u32, Fault> {
        let modulus = BigUint::from(1u32) << (32 * self.words);
        let by_product = (product(&self.first) / &modulus).sqrt();
        let by_alpha = product(&self.second) * margin.saturating_sub(1) / ALPHA_UNIT / &modulus;
        let heaviest = (by_product.min(by_alpha) / (quotient + 1)).min(HEAVIEST_NEEDED.into());
        let heaviest = heaviest.to_u32().expect("it is small");
        match heaviest >= HEAVIEST_ASSURED {
            true => Ok(heaviest),
            false => Err(Fault::BasesTooSmall),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Bases, Fault, Shape};

    #[test]
    fn the_bounds_hold_for_every_shape() {
        for shape in Shape::ALL {
            assert_eq!(Bases::new(shape).err(), None, "{shape:?}");
        }
    }

    #[test]
    fn larger_primes_or_fewer_are_refused() {
        let shape = Shape::holding(64).unwrap();
        let [first, second] = shape.headroom;
        for (headroom, slots, fault) in [
            ([first - 20, second], shape.slots, Fault::FirstBaseOverflows),
            (
                [first, second - 30],
                shape.slots,
                Fault::SecondBaseOverflows,
            ),
            (shape.headroom, [16, 18], Fault::BasesTooSmall),
            (shape.headroom, [17, 17], Fault::BasesTooSmall),
        ] {
            let changed = Shape {
                headroom,
                slots,
                ..shape
            };
            assert_eq!(Bases::new(changed).err(), Some(fault));
        }
    }
}
