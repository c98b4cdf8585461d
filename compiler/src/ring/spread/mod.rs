//! A [`Ring`] whose residues are spread over lanes, and are always fully reduced.

mod division;

use super::tensor::Fold;
use super::{Reduced, Ring};
use crate::analysis::Width;
use crate::ir::{Builder, Word};
use crate::limbs::lanes::{Group, Montgomery, Part};
use crate::limbs::{Limbs, Number, Product, Sum, modular};
use crate::target::lanes::LARGEST_DOUBLED_FACTOR;
use division::Divisor;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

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
    modulus: Part,
    montgomery: Montgomery,
    /// Takes the place of `montgomery`, if products go to the tensor cores.
    fold: Option<&'a Fold>,
    /// Kept if products divide. Otherwise it is needed so seldom that its registers are worth more.
    divisor: Option<Divisor>,
    /// Words that are the same in the whole block.
    uniform: &'a [Word],
}

impl<'a> Residues<'a> {
    pub fn new(
        b: &Builder,
        scales: Scales,
        (whole, modulus): (&Number, &Part),
        fold: Option<&'a Fold>,
        uniform: &'a [Word],
    ) -> Self {
        Self {
            montgomery: Montgomery::new(b, modulus),
            divisor: (scales.working == 0).then(|| Divisor::new(b, modulus)),
            group: modulus.group,
            scales,
            whole: whole.clone(),
            modulus: modulus.clone(),
            fold,
            uniform,
        }
    }

    fn part(&self, b: &Builder, x: &Number) -> Vec<Word> {
        x.words(b, self.group.words)
    }

    fn zero(&self) -> Vec<Word> {
        vec![Word::ZERO; self.group.words]
    }

    fn divisor(&self, b: &Builder) -> Divisor {
        let fresh = || Divisor::new(b, &self.modulus);
        self.divisor.clone().unwrap_or_else(fresh)
    }

    /// The modulus, if it is an odd constant.
    fn odd_constant(&self) -> Option<&BigInt> {
        self.whole.range.constant().filter(|m| m.is_odd())
    }

    fn multiply(&self, b: &Builder, product: &Product) -> Vec<Word> {
        let (x, y) = (self.part(b, &product.x), self.part(b, &product.y));
        let (working, capacity) = (self.scales.working, self.group.capacity());
        if working == 0 && self.odd_constant().is_none() {
            let divisor = self.divisor(b);
            return divisor.multiply_add(b, &self.zero(), Some([&x, &y]), self.scales.radix);
        }
        if working > 0 && working < capacity {
            let raised = self.group.shift_words_up(b, &y, capacity - working);
            return self.product(b, &x, &raised);
        }
        let lowered = self.product(b, &x, &y);
        self.raise(b, lowered, capacity - working)
    }

    /// `x y / 2^(32 capacity)`, fully reduced if `x` is.
    fn product(&self, b: &Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        match self.fold {
            Some(fold) => fold.multiply(b, x, y),
            None if x == y => self.montgomery.square(b, x),
            None => self.montgomery.multiply(b, x, y),
        }
    }

    /// `x 2^(32 words)`
    fn raise(&self, b: &Builder, x: Vec<Word>, words: usize) -> Vec<Word> {
        match self.odd_constant() {
            _ if words == 0 => x,
            Some(modulus) => {
                let power = BigInt::from(1) << (32 * (words + self.group.capacity()));
                let factor = self.group.constant(b, &(power % modulus));
                self.product(b, &x, &factor)
            }
            None => self.divisor(b).multiply_add(b, &x, None, words),
        }
    }

    /// `x / 2^(32 words)`, for an odd modulus.
    fn lower(&self, b: &Builder, x: Vec<Word>, words: usize) -> Vec<Word> {
        if words == 0 {
            return x;
        }
        let power = BigInt::from(1) << (32 * (self.group.capacity() - words));
        let factor = self.group.constant(b, &power);
        self.product(b, &x, &factor)
    }

    /// The plain residue of an integer that is whole in each lane.
    fn remainder(&self, b: &Builder, x: &Number) -> Vec<Word> {
        let group = self.group;
        let one = group.constant(b, &1.into());
        let one = modular::reduce_once(b, (self.modulus.with(one), Word::ZERO), &self.modulus);
        if x.range.constant().is_some_and(One::is_one) {
            return one.words;
        }
        // Above the words of a negative number stands -1.
        let sign = x.sign(b);
        let factor = BigInt::from(-i32::from(x.range.is_signed()));
        let above = vec![(factor, one.masked(b, sign))];
        let mut total = modular::combination(b, above, &self.modulus).words;
        let divisor = self.divisor(b);
        for words in x.limbs.chunks(group.capacity()).rev() {
            let part = group.part(b, words);
            total = divisor.multiply_add(b, &total, Some([&one.words, &part]), words.len());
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

    fn enter(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        let part = self.raise(b, limbs.clone(), self.scales.working - self.scales.stored);
        Number::unsigned(b, &part)
    }

    fn leave(&self, b: &Builder, x: &Number, _: &Width) -> Vec<Word> {
        self.lower(b, self.part(b, x), self.scales.working - self.scales.stored)
    }

    fn residue(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        let part = match (x.range.constant(), self.whole.range.constant()) {
            (Some(value), _) if value.is_zero() => self.zero(),
            (Some(value), Some(modulus)) => {
                let scaled = (value << (32 * self.scales.working)).mod_floor(modulus);
                self.group.constant(b, &scaled)
            }
            _ => self.raise(b, self.remainder(b, x), self.scales.working),
        };
        Number::unsigned(b, &part)
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        (literal.is_positive() && *literal <= LARGEST_DOUBLED_FACTOR.into())
            .then(|| literal.clone())
    }

    fn combine(&self, b: &Builder, sum: &Sum, _: Reduced) -> Number {
        let mut terms = Vec::new();
        for product in &sum.products {
            let part = self.modulus.with(self.multiply(b, product));
            terms.push((product.sign.into(), part));
        }
        for (factor, x) in &sum.multiples {
            terms.push((factor.clone(), self.modulus.with(x.limbs.clone())));
        }
        let total = modular::combination(b, terms, &self.modulus);
        Number::unsigned(b, &total.words)
    }

    fn half(&self, b: &Builder, x: &Number) -> Number {
        let half = modular::half(b, self.modulus.with(x.limbs.clone()), &self.modulus);
        Number::unsigned(b, &half.words)
    }

    fn times_r(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        Number::unsigned(b, &self.raise(b, self.part(b, x), self.scales.radix))
    }

    fn over_r(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        Number::unsigned(b, &self.lower(b, self.part(b, x), self.scales.radix))
    }

    fn equal(&self, b: &Builder, x: &Number, y: &Number) -> Word {
        let [x, y] = [x, y].map(|x| self.modulus.with(x.limbs.clone()));
        x.equals(b, &y)
    }

    fn agree(&self, b: &Builder, count: Word) -> Word {
        if count.constant().is_some() || self.uniform.contains(&count) {
            return count;
        }
        match self.fold {
            Some(fold) => fold.agree(b, count),
            None => self.group.greatest_in_warp(b, count),
        }
    }
}
