//! A [`Ring`] whose residues are spread over lanes, and are always fully reduced.

use super::division::Divisor;
use super::group::Group;
use super::montgomery::Montgomery;
use crate::ir::Builder;
use crate::ir::Word;
use crate::limbs::fixed::number::{Number, Truth};
use crate::limbs::fixed::sum::{Product, Sum};
use crate::ring::{Reduced, Ring};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

/// Literals up to this size are multiplied in by additions.
const SMALL_FACTOR: u32 = 16;

/// Residues are scaled by powers of 2^32. These are the exponents.
#[derive(Clone, Copy)]
pub struct Scales {
    /// That of the spec's R.
    pub radix: usize,
    /// That of operands and results: 0, or `radix` under `montgomery`.
    pub stored: usize,
    /// That of residues in between: `stored`, or the group's capacity, which makes products cheapest.
    pub working: usize,
}

/// Arithmetic modulo a number that is spread over a group. It must be odd unless `working` is 0.
pub struct Residues<'a> {
    group: Group,
    scales: Scales,
    /// The modulus as an integer, whole in each lane.
    whole: Number,
    modulus: Vec<Word>,
    montgomery: Montgomery,
    /// Kept if products divide. Otherwise it is needed so seldom that its registers are worth more.
    divisor: Option<Divisor>,
    /// Words that are the same in the whole warp.
    uniform: &'a [Word],
}

impl<'a> Residues<'a> {
    pub fn new(
        b: &mut Builder,
        group: Group,
        scales: Scales,
        (whole, modulus): (Number, Vec<Word>),
        uniform: &'a [Word],
    ) -> Self {
        Self {
            montgomery: Montgomery::new(b, group, &modulus),
            divisor: (scales.working == 0).then(|| Divisor::new(b, group, &modulus)),
            group,
            scales,
            whole,
            modulus,
            uniform,
        }
    }

    fn part(&self, b: &mut Builder, x: &Number) -> Vec<Word> {
        x.words(b, self.group.words)
    }

    fn zero(&self) -> Vec<Word> {
        vec![Word::ZERO; self.group.words]
    }

    fn divisor(&self, b: &mut Builder) -> Divisor {
        let fresh = || Divisor::new(b, self.group, &self.modulus);
        self.divisor.clone().unwrap_or_else(fresh)
    }

    /// The modulus, if it is an odd constant.
    fn odd_constant(&self) -> Option<&BigInt> {
        self.whole.range.constant().filter(|m| m.is_odd())
    }

    fn add(&self, b: &mut Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        let (sum, carry) = self.group.add(b, x, y);
        self.group.reduce(b, &sum, carry, &self.modulus)
    }

    fn subtract(&self, b: &mut Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        let (difference, borrow) = self.group.subtract(b, x, y);
        self.add_modulus_if(b, &difference, borrow).0
    }

    /// `x` plus the modulus if the common `bit` is 1, and the carry out.
    fn add_modulus_if(&self, b: &mut Builder, x: &[Word], bit: Word) -> (Vec<Word>, Word) {
        let mask = b.wrapping_subtract(Word::ZERO, bit);
        let addend = b.mask_limbs(&self.modulus, mask);
        self.group.add(b, x, &addend)
    }

    /// `factor x`, by doubling and adding, for a positive `factor`.
    fn multiple(&self, b: &mut Builder, factor: &BigInt, x: &[Word]) -> Vec<Word> {
        (0..factor.bits() - 1).rev().fold(x.to_vec(), |total, bit| {
            let doubled = self.add(b, &total, &total);
            if factor.bit(bit) {
                self.add(b, &doubled, x)
            } else {
                doubled
            }
        })
    }

    fn multiply(&self, b: &mut Builder, product: &Product) -> Vec<Word> {
        let (x, y) = (self.part(b, &product.x), self.part(b, &product.y));
        let (working, capacity) = (self.scales.working, self.group.capacity());
        if working == 0 && self.odd_constant().is_none() {
            let divisor = self.divisor(b);
            return divisor.multiply_add(b, &self.zero(), [&x, &y], self.scales.radix);
        }
        if working > 0 && working < capacity {
            let raised = self.group.shift_words_up(b, &y, capacity - working);
            return self.montgomery.multiply(b, &x, &raised);
        }
        let lowered = if product.is_square() {
            self.montgomery.square(b, &x)
        } else {
            self.montgomery.multiply(b, &x, &y)
        };
        self.raise(b, lowered, capacity - working)
    }

    /// `x 2^(32 words)`
    fn raise(&self, b: &mut Builder, x: Vec<Word>, words: usize) -> Vec<Word> {
        match self.odd_constant() {
            _ if words == 0 => x,
            Some(modulus) => {
                let power = BigInt::from(1) << (32 * (words + self.group.capacity()));
                let factor = self.group.constant(b, &(power % modulus));
                self.montgomery.multiply(b, &x, &factor)
            }
            None => self.divisor(b).shift_words(b, &x, words),
        }
    }

    /// `x / 2^(32 words)`, for an odd modulus.
    fn lower(&self, b: &mut Builder, x: Vec<Word>, words: usize) -> Vec<Word> {
        if words == 0 {
            return x;
        }
        let power = BigInt::from(1) << (32 * (self.group.capacity() - words));
        let factor = self.group.constant(b, &power);
        self.montgomery.multiply(b, &x, &factor)
    }

    /// The plain residue of an integer that is whole in each lane.
    fn remainder(&self, b: &mut Builder, x: &Number) -> Vec<Word> {
        let group = self.group;
        let one = group.constant(b, &1.into());
        let one = group.reduce(b, &one, Word::ZERO, &self.modulus);
        if x.range.constant().is_some_and(One::is_one) {
            return one;
        }
        // Above the words of a negative number stands -1.
        let sign = x.sign(b);
        let mut total = b.mask_limbs(&one, sign);
        if x.range.is_signed() {
            total = self.subtract(b, &self.zero(), &total);
        }
        let divisor = self.divisor(b);
        for words in x.limbs.chunks(group.capacity()).rev() {
            let part = group.part(b, words);
            total = divisor.multiply_add(b, &total, [&one, &part], words.len());
        }
        total
    }
}

impl Ring for Residues<'_> {
    fn words(&self) -> usize {
        self.group.words
    }

    fn modulus(&self) -> Number {
        self.whole.clone()
    }

    fn enter(&self, b: &mut Builder, limbs: &[Word]) -> Number {
        let part = self.raise(b, limbs.to_vec(), self.scales.working - self.scales.stored);
        Number::unsigned(b, &part)
    }

    fn leave(&self, b: &mut Builder, x: &Number, _: usize) -> Vec<Word> {
        let x = self.part(b, x);
        self.lower(b, x, self.scales.working - self.scales.stored)
    }

    fn residue(&self, b: &mut Builder, x: &Number, _: Reduced) -> Number {
        let part = match (x.range.constant(), self.whole.range.constant()) {
            (Some(value), _) if value.is_zero() => self.zero(),
            (Some(value), Some(modulus)) => {
                let scaled = (value << (32 * self.scales.working)).mod_floor(modulus);
                self.group.constant(b, &scaled)
            }
            _ => {
                let plain = self.remainder(b, x);
                self.raise(b, plain, self.scales.working)
            }
        };
        Number::unsigned(b, &part)
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        (literal.is_positive() && *literal <= SMALL_FACTOR.into()).then(|| literal.clone())
    }

    fn combine(&self, b: &mut Builder, sum: &Sum, _: Reduced) -> Number {
        let mut terms = Vec::new();
        for product in &sum.products {
            terms.push((product.negative, self.multiply(b, product)));
        }
        b.step("add across lanes");
        for (factor, x) in &sum.multiples {
            let x = self.part(b, x);
            terms.push((factor.is_negative(), self.multiple(b, &factor.abs(), &x)));
        }
        terms.sort_by_key(|(negative, _)| *negative);
        let mut total = self.zero();
        for (index, (negative, term)) in terms.into_iter().enumerate() {
            total = match (negative, index) {
                (true, _) => self.subtract(b, &total, &term),
                (false, 0) => term,
                (false, _) => self.add(b, &total, &term),
            };
        }
        Number::unsigned(b, &total)
    }

    fn half(&self, b: &mut Builder, x: &Number) -> Number {
        b.step("halve, adding the modulus to an odd value");
        let (group, x) = (self.group, self.part(b, x));
        let lowest = group.shuffle(b, x[0], Word::ZERO);
        let odd = b.and(lowest, 1.into());
        let (mut even, carry) = self.add_modulus_if(b, &x, odd);
        let above = b.wrapping_add(group.index, 1.into());
        let (next, is_last) = (
            group.shuffle(b, even[0], above),
            b.equal(above, group.lanes.into()),
        );
        even.push(b.select(is_last, carry, next));
        let halved = even
            .windows(2)
            .map(|pair| b.funnel_right(pair[0], pair[1], 1));
        let halved: Vec<Word> = halved.collect();
        Number::unsigned(b, &halved)
    }

    fn times_r(&self, b: &mut Builder, x: &Number, _: Reduced) -> Number {
        let x = self.part(b, x);
        let raised = self.raise(b, x, self.scales.radix);
        Number::unsigned(b, &raised)
    }

    fn over_r(&self, b: &mut Builder, x: &Number, _: Reduced) -> Number {
        let x = self.part(b, x);
        let lowered = self.lower(b, x, self.scales.radix);
        Number::unsigned(b, &lowered)
    }

    fn equal(&self, b: &mut Builder, x: &Number, y: &Number) -> Truth {
        let pairs = self.part(b, x).into_iter().zip(self.part(b, y));
        let differs = pairs.fold(Word::ZERO, |any, (x, y)| {
            let difference = b.xor(x, y);
            b.or(any, difference)
        });
        let votes = self.group.votes(b, differs);
        let mask = b.equal(votes, Word::ZERO);
        Truth::from_mask(b, mask)
    }

    fn agree(&self, b: &mut Builder, count: Word) -> Word {
        if count.constant().is_some() || self.uniform.contains(&count) {
            return count;
        }
        self.group.greatest_in_warp(b, count)
    }
}
