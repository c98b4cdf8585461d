//! Residues modulo an odd constant below 2^31, each in one word.
//!
//! A loosely reduced residue is any word whose range [`OneWord::fits`], and may be negative. Words
//! wrap, so only a step's outcome need fit. Nothing is reduced until a user needs it to be.

mod linear;
mod product;

use super::field::Field;
use super::{Policy, Reduced, Ring};
use crate::analysis::{Range, words_of};
use crate::ir::{Builder, Word};
use crate::limbs::{Number, Sum};
use crate::machine::tuned::word::MOST_MINIMA;
use carry_chain_syntax::{Node, Op, Spec};
use num_bigint::BigInt;
use num_integer::Integer;
use std::cell::RefCell;
use std::collections::HashMap;

/// Arithmetic modulo a constant that leaves the top bit of its word free.
pub struct OneWord {
    modulus: BigInt,
    montgomery: bool,
    /// Whether the formula is one product, with nothing else for the adder to do.
    is_one_product: bool,
    /// The same residues, for conversions and for numbers of several words.
    field: Field,
    /// What [`Self::tighten`] made of a signed or unsigned word, so that all its users share one reduction.
    tightened: RefCell<HashMap<(Word, bool), Number>>,
}

/// The low word of `x`.
fn word(x: &Number) -> Word {
    x.limbs.first().copied().unwrap_or(Word::ZERO)
}

/// `value` modulo 2^32.
fn wrapped(value: &BigInt) -> Word {
    Word::Constant(words_of(value, 1)[0])
}

fn span(range: &Range) -> BigInt {
    &range.high - &range.low
}

impl OneWord {
    /// Whether this ring can hold residues of `modulus`, with an R of `radix_words`.
    pub fn suits(modulus: &BigInt, radix_words: usize) -> bool {
        modulus.is_odd() && modulus.bits() < 32 && radix_words == 1
    }

    pub fn new(modulus: BigInt, spec: &Spec, shares_registers: bool) -> Self {
        let is_step = |node: &&Node| !matches!(node.op, Op::Operand(_));
        let steps = spec.nodes.iter().filter(is_step);
        let montgomery = spec.montgomery;
        Self {
            is_one_product: steps.count() == 1 && !shares_registers,
            field: Field::new(modulus.clone(), 1, montgomery),
            modulus,
            montgomery,
            tightened: RefCell::default(),
        }
    }

    fn inverse_of_r(&self) -> BigInt {
        let inverse = BigInt::from(1u64 << 32).modinv(&self.modulus);
        inverse.expect("the modulus is odd")
    }

    fn plain_value(&self, stored: &BigInt) -> BigInt {
        if self.montgomery {
            stored * self.inverse_of_r()
        } else {
            stored.clone()
        }
    }

    /// Whether a word holds `range`, and would still with the multiple added that lifts it to 0.
    fn fits(&self, range: &Range) -> bool {
        range.words() <= 1 && self.field.offset(range) <= BigInt::from(1u32 << 31)
    }

    /// The multiple of the modulus that [`Self::tighten`] adds, and the range that it leaves.
    fn tightening(&self, range: &Range) -> (BigInt, Range) {
        if range.is_signed() {
            let added = self.field.offset(range);
            let high = range.high.clone().max(&added - 1);
            return (added, Range::new(0, high));
        }
        let taken = self.field.halving(&range.high);
        let high = (&range.high - &taken).max(&taken - 1u32);
        (-taken, Range::new(0, high))
    }

    /// How many times `range` must be tightened.
    fn steps(&self, range: &Range, reduced: Reduced) -> usize {
        match self.is_reduced(range, reduced) {
            true => 0,
            false => 1 + self.steps(&self.tightening(range).1, reduced),
        }
    }

    fn is_reduced(&self, range: &Range, reduced: Reduced) -> bool {
        reduced == Reduced::Loosely || !range.is_signed() && range.high <= self.field.goal(reduced)
    }

    /// Lifts a negative `x`, or halves the range of one that is not fully reduced.
    ///
    /// Whichever of `x` and `x + multiple` is negative is the greater as an unsigned word. On
    /// Hopper the addition and the minimum are one instruction.
    fn tighten(&self, b: &Builder, x: &Number) -> Number {
        let (multiple, range) = self.tightening(&x.range);
        let moved = b.wrapping_add(word(x), wrapped(&multiple));
        let least = Number::new(b, &[b.min(word(x), moved)], range);
        let key = (word(x), x.range.is_signed());
        self.tightened.borrow_mut().insert(key, least.clone());
        least
    }

    /// The most reduced form of `x` that there is so far, in one word.
    fn best(&self, b: &Builder, x: &Number) -> Number {
        if !self.fits(&x.range) {
            return self.field.normalise(b, x.clone(), Reduced::Fully);
        }
        if let Word::Constant(word) = word(x) {
            return match x.range.is_signed() {
                true => Number::constant(word as i32),
                false => Number::constant(word),
            };
        }
        let key = (word(x), x.range.is_signed());
        let known = self.tightened.borrow().get(&key).cloned();
        match known.filter(|known| b.is_visible(word(known))) {
            Some(known) => self.best(b, &known),
            None => x.clone(),
        }
    }

    /// `x`, tightened until its range is good enough, as a fully reduced one always is.
    fn until(&self, b: &Builder, x: &Number, is_good: impl Fn(&Range) -> bool) -> Number {
        let mut x = self.best(b, x);
        while !is_good(&x.range) && !self.is_reduced(&x.range, Reduced::Fully) {
            x = self.tighten(b, &x);
        }
        x
    }

    fn unsigned(&self, b: &Builder, x: &Number) -> Number {
        self.until(b, x, |range| !range.is_signed())
    }

    fn reduce(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        let mut x = self.best(b, x);
        if self.steps(&x.range, reduced) > MOST_MINIMA {
            x = self.by_reciprocal(b, &1.into(), &x);
        }
        self.until(b, &x, |range| self.is_reduced(range, reduced))
    }
}

impl Ring for OneWord {
    fn words(&self) -> usize {
        1
    }

    fn modulus(&self) -> Number {
        self.field.modulus()
    }

    fn enter(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        self.field.enter(b, limbs)
    }

    fn enter_lazy(&self, b: &Builder, limbs: &Vec<Word>, reduced: Reduced) -> Number {
        let lazy = self.field.below(b, limbs, 2);
        self.reduce(b, &lazy, reduced)
    }

    fn resume(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        self.field.resume(b, limbs)
    }

    fn residue(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        if x.range.constant().is_some() {
            return self.field.residue(b, x, reduced);
        }
        match self.montgomery {
            true => self.times_r(b, x, reduced),
            false => self.reduce(b, x, reduced),
        }
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        Some(self.field.balanced(literal))
    }

    fn times_word(&self, b: &Builder, x: &Number, word: Word, reduced: Reduced) -> Option<Number> {
        // In the plain form, taking the word's residue costs no product.
        let multiple = self.montgomery.then(|| self.plain_product(b, x, word))?;
        Some(self.reduce(b, &multiple, reduced))
    }

    fn combine(&self, b: &Builder, sum: &Sum, reduced: Reduced) -> Number {
        let mut multiples = sum.multiples.clone();
        let mut products = Vec::new();
        for product in &sum.products {
            match product.as_multiple() {
                Some((stored, x)) => multiples.push((self.plain_value(&stored), x)),
                None => products.push(product.clone()),
            }
        }
        if !products.is_empty() {
            let wanted = if multiples.is_empty() {
                reduced
            } else {
                Reduced::Fully
            };
            multiples.insert(0, self.products(b, &products, wanted));
        }
        b.step("add");
        self.reduce(b, &self.linear(b, &multiples), reduced)
    }

    fn policy(&self) -> Policy {
        Policy::OnDemand
    }

    fn half(&self, b: &Builder, x: &Number) -> Number {
        let half = Sum::default().plus((&self.modulus + 1) / 2, x.clone());
        self.combine(b, &half, Reduced::Fully)
    }

    fn times_r(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        self.combine(b, &Sum::default().plus(1u64 << 32, x.clone()), reduced)
    }

    fn over_r(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        let quotient = Sum::default().plus(self.inverse_of_r(), x.clone());
        self.combine(b, &quotient, reduced)
    }
}
