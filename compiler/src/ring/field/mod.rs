//! Residues modulo a constant. The constant need not be prime.

mod barrett;
mod fold;
mod montgomery;
mod normalise;
mod plan;

pub use barrett::divide;
pub use plan::{Multiple, Order, Plan, Reduction};

use crate::analysis::range::Range;
use crate::ir::Builder;
use crate::ir::Word;
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::shift;
use crate::limbs::fixed::sum::Sum;
use crate::ring::{Reduced, Ring};
use carry_chain_syntax::{Binary, Kind, Node, Op, Spec};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Signed;
use plan::Job;
use std::cell::RefCell;

/// Literals up to this size are multiplied in by additions and shifts, with no reduction of their own.
const SMALL_FACTOR: u32 = 16;

/// Word products in a formula, past which it outgrows the nearest instruction cache.
const ROOMY_PRODUCTS: usize = 512;

/// Arithmetic modulo a constant of at least 2.
pub struct Field {
    modulus: BigInt,
    /// The words of the modulus.
    words: usize,
    /// The words of R, which may be more.
    radix_words: usize,
    montgomery: bool,
    /// Whether the formula is so long that Karatsuba's extra code and registers cost more than it saves.
    is_crowded: bool,
    /// A plan to use wherever it applies, in place of the cheapest.
    forced: Option<Plan>,
    plans: RefCell<Vec<(Job, Plan)>>,
}

impl Field {
    pub fn new(
        modulus: BigInt,
        radix_words: usize,
        montgomery: bool,
        forced: Option<Plan>,
    ) -> Self {
        Self {
            words: (modulus.bits() as usize).div_ceil(32),
            modulus,
            radix_words,
            montgomery,
            is_crowded: false,
            forced,
            plans: RefCell::default(),
        }
    }

    /// The same field, for the products of `spec`.
    pub fn serving(mut self, spec: &Spec) -> Self {
        let is_product = |node: &&Node| match node.op {
            Op::Binary(Binary::Multiply, x, y) if node.kind == Kind::Residue => [x, y]
                .iter()
                .all(|&id| !matches!(spec.node(id).op, Op::Literal(_))),
            _ => false,
        };
        let products = spec.nodes.iter().filter(is_product).count();
        self.is_crowded = products > 2 && products * self.words * self.words > ROOMY_PRODUCTS;
        self
    }

    /// `x % modulus`
    pub fn remainder(b: &mut Builder, x: &Number, modulus: &BigInt) -> Number {
        let words = (modulus.bits() as usize).div_ceil(32);
        Self::new(modulus.clone(), words, false, None).normalise(b, x.clone(), Reduced::Fully)
    }

    /// R^`power` times `value`, fully reduced.
    fn scaled(&self, value: &BigInt, power: usize) -> Number {
        Number::constant((value << (32 * self.radix_words * power)).mod_floor(&self.modulus))
    }

    /// The representative of `value` that is nearest to 0.
    fn balanced(&self, value: &BigInt) -> BigInt {
        let above = value.mod_floor(&self.modulus);
        if &above * 2 > self.modulus {
            above - &self.modulus
        } else {
            above
        }
    }

    fn reduced_range(&self) -> Range {
        Range::new(0, &self.modulus - 1)
    }

    /// `sum`, with its products divided by R if `plan` is Montgomery's.
    fn follow(&self, b: &mut Builder, plan: Plan, sum: &Sum, reduced: Reduced) -> Number {
        let total = match plan.reduction {
            Reduction::Montgomery(multiple, order) => {
                let redc = self.redc_products(b, &sum.products, multiple, order, plan.method);
                let multiples = sum.multiples.clone();
                redc.join(Sum {
                    multiples,
                    products: Vec::new(),
                })
                .exact(b)
            }
            _ => {
                b.step("multiply");
                sum.evaluate(b, usize::MAX, Some(plan.method))
            }
        };
        self.normalise_by(b, total, reduced, Some(plan.reduction))
    }

    fn run(&self, b: &mut Builder, montgomery: bool, sum: &Sum, reduced: Reduced) -> Number {
        let is_square = matches!(&sum.products[..], [product] if product.is_square());
        let plan = self.plan(
            b,
            Job {
                montgomery,
                is_square,
                products: sum.products.len().min(2),
            },
        );
        self.follow(b, plan, sum, reduced)
    }
}

impl Ring for Field {
    fn words(&self) -> usize {
        self.words
    }

    fn modulus(&self) -> Number {
        Number::constant(self.modulus.clone())
    }

    fn enter(&self, b: &mut Builder, limbs: &Vec<Word>) -> Number {
        let range = Range::of_bits(32 * limbs.len()).min(&self.reduced_range());
        Number::new(b, limbs, range)
    }

    fn resume(&self, b: &mut Builder, limbs: &Vec<Word>) -> Number {
        self.enter(b, limbs)
    }

    fn residue(&self, b: &mut Builder, x: &Number, reduced: Reduced) -> Number {
        match x.range.constant() {
            Some(value) => self.scaled(value, usize::from(self.montgomery)),
            None if self.montgomery => {
                let plain = self.normalise(b, x.clone(), Reduced::Loosely);
                self.times_r(b, &plain, reduced)
            }
            None => self.normalise(b, x.clone(), reduced),
        }
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        Some(self.balanced(literal)).filter(|factor| factor.abs() <= SMALL_FACTOR.into())
    }

    fn combine(&self, b: &mut Builder, sum: &Sum, reduced: Reduced) -> Number {
        if sum.products.is_empty() {
            b.step("add");
            let total = sum.exact(b);
            return self.normalise(b, total, reduced);
        }
        self.run(b, self.montgomery, sum, reduced)
    }

    fn half(&self, b: &mut Builder, x: &Number) -> Number {
        b.step("halve, adding the modulus to an odd value");
        let low = x.words(b, 1)[0];
        let odd = b.and(low, Word::Constant(1));
        let mask = b.wrapping_subtract(Word::ZERO, odd);
        let addend = self.masked(b, &self.modulus, mask);
        let even = Sum::from(x.clone()).plus(1, addend).exact(b);
        shift::right_by(b, &even, 1, usize::MAX)
    }

    fn times_r(&self, b: &mut Builder, x: &Number, reduced: Reduced) -> Number {
        let montgomery = self.modulus.is_odd();
        let factor = self.scaled(&1.into(), 1 + usize::from(montgomery));
        self.run(b, montgomery, &Sum::product(x.clone(), factor), reduced)
    }

    fn over_r(&self, b: &mut Builder, x: &Number, reduced: Reduced) -> Number {
        self.run(
            b,
            true,
            &Sum::product(x.clone(), Number::constant(1)),
            reduced,
        )
    }
}
