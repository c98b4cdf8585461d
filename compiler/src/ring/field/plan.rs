//! Chooses how to multiply and reduce: builds each candidate that the modulus's shape allows, and
//! keeps the one that the cost model likes best.

use super::Field;
use crate::analysis::range::power_of_two;
use crate::cost::Cost;
use crate::ir::Builder;
use crate::ir::Storage;
use crate::limbs::fixed::digits::Digits;
use crate::limbs::fixed::product::Method;
use crate::limbs::fixed::sum::Sum;
use crate::passes::remove_dead_code;
use crate::ring::{Reduced, Ring};
use std::fmt;

/// Which multiple of the modulus Montgomery's steps add.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Multiple {
    /// The modulus, with a product for each limb.
    Modulus,
    /// The multiple that ends in all ones, which needs no product to find each step's factor.
    Scaled,
    /// The modulus, whose lowest limb is 1 or all ones and needs no product.
    Unit,
    /// The modulus, with no product for limbs that shifts can do.
    Sparse,
    /// As `Sparse`, for the negated modulus.
    Negated,
}

/// When Montgomery's steps run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Between the rows of the product.
    Interleaved,
    /// After the product, on top of its low half.
    After,
    /// After the product, in accumulators of their own.
    Apart,
}

/// How a product becomes a residue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Divides by R.
    Montgomery(Multiple, Order),
    /// Folds at the power of two nearest to the modulus.
    FoldBits,
    /// Folds at the word boundary above the modulus first.
    FoldWords,
    /// Folds every high word at once, by additions alone.
    Table,
    /// Subtracts an estimated quotient's multiple.
    Barrett,
}

/// How to multiply modulo a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The reduction.
    pub reduction: Reduction,
    /// The product.
    pub method: Method,
}

/// What a plan is chosen for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    pub montgomery: bool,
    pub is_square: bool,
    /// 1, or 2 for a sum of products.
    pub products: usize,
}

impl Field {
    /// Every plan that is worth trying for products, or for squares, in the field's own form.
    pub fn candidates(&self, is_square: bool) -> Vec<Plan> {
        let montgomery = self.montgomery;
        self.candidates_for(Job {
            montgomery,
            is_square,
            products: 1,
        })
    }

    /// The plan for `job`, which is noted in the header when it is chosen.
    pub(super) fn plan(&self, b: &mut Builder, job: Job) -> Plan {
        if let Some(known) = self.plans.borrow().iter().find(|known| known.0 == job) {
            return known.1;
        }
        let applies =
            |plan: &Plan| matches!(plan.reduction, Reduction::Montgomery(..)) == job.montgomery;
        let forced = self.forced.filter(applies).map(|plan| vec![plan]);
        let candidates = forced.unwrap_or_else(|| self.candidates_for(job));
        let priced = candidates
            .into_iter()
            .map(|plan| (plan, self.price(job, plan)));
        let (plan, cost) = priced
            .min_by_key(|(_, cost)| cost.cycles())
            .expect("Barrett or the modulus");
        let name = match job {
            Job {
                is_square: true, ..
            } => "a square",
            Job { products: 1, .. } => "a product",
            _ => "a sum of two products",
        };
        b.note(format!("{name}: {plan}; {cost}"));
        self.plans.borrow_mut().push((job, plan));
        plan
    }

    /// The best reduction that does not divide by R.
    pub(super) fn plain_reduction(&self, b: &mut Builder) -> Reduction {
        let reduction = match self.plain_reductions()[..] {
            [only] => only,
            _ => {
                let job = Job {
                    montgomery: false,
                    is_square: false,
                    products: 1,
                };
                self.plan(&mut Builder::default(), job).reduction
            }
        };
        b.note(format!("a wide value: {reduction}"));
        reduction
    }

    fn plain_reductions(&self) -> Vec<Reduction> {
        let mut reductions = vec![Reduction::Barrett];
        let bit = self.nearest_power();
        // Each fold must take off a good part of the excess, or there would be many.
        if 3 * self.balanced(&power_of_two(bit)).bits() as usize <= 2 * bit {
            reductions.push(Reduction::FoldBits);
            if bit != 32 * self.words {
                reductions.push(Reduction::FoldWords);
            }
        }
        if self.table(self.words).is_some() {
            reductions.push(Reduction::Table);
        }
        reductions
    }

    fn montgomery_reductions(&self) -> Vec<Reduction> {
        let mut multiples = Vec::new();
        let sparse = Digits::sparse(&self.modulus);
        let ends_in_unit = sparse
            .powers
            .first()
            .is_some_and(|power| power.position == 0);
        multiples.push(if ends_in_unit {
            Multiple::Unit
        } else {
            Multiple::Modulus
        });
        if !ends_in_unit && self.words > 2 {
            multiples.push(Multiple::Scaled);
        }
        if sparse.powers.len() > usize::from(ends_in_unit) {
            multiples.push(Multiple::Sparse);
        }
        if Digits::sparse(&-&self.modulus).products() < self.words {
            multiples.push(Multiple::Negated);
        }
        let mut reductions = Vec::new();
        for multiple in multiples {
            let mut orders = vec![Order::After, Order::Interleaved];
            if matches!(multiple, Multiple::Sparse | Multiple::Negated) {
                orders.push(Order::Apart);
            }
            reductions.extend(
                orders
                    .into_iter()
                    .map(|order| Reduction::Montgomery(multiple, order)),
            );
        }
        reductions
    }

    fn candidates_for(&self, job: Job) -> Vec<Plan> {
        let reductions = if job.montgomery {
            self.montgomery_reductions()
        } else {
            self.plain_reductions()
        };
        let mut methods = vec![Method::default()];
        if job.is_square {
            methods.push(Method {
                karatsuba: 0,
                doubles_operand: true,
            });
        }
        // A square has half the products to save, so Karatsuba pays from twice the size.
        let size = self.words >> usize::from(job.is_square);
        let most = if self.is_crowded { 0 } else { 2 };
        let levels = (size / 4).checked_ilog2().unwrap_or(0).min(most);
        methods.extend((1..=levels).map(|karatsuba| Method {
            karatsuba,
            doubles_operand: false,
        }));
        let mut plans = Vec::new();
        for reduction in reductions {
            let is_interleaved = matches!(reduction, Reduction::Montgomery(_, Order::Interleaved));
            let methods = &methods[..if is_interleaved { 1 } else { methods.len() }];
            plans.extend(methods.iter().map(|&method| Plan { reduction, method }));
        }
        plans
    }

    fn price(&self, job: Job, plan: Plan) -> Cost {
        let mut b = Builder::default();
        let mut operand = || {
            let limbs = b.operand_words("x", self.words);
            self.enter(&mut b, &limbs)
        };
        let mut sum = Sum::default();
        for _ in 0..job.products {
            let x = operand();
            let y = if job.is_square { x.clone() } else { operand() };
            sum = sum.join(Sum::product(x, y));
        }
        let result = self.follow(&mut b, plan, &sum, Reduced::Fully);
        let mut program = b.finish(vec![Storage::Words(result.limbs)]);
        remove_dead_code(&mut program);
        Cost::of(&program)
    }
}

impl fmt::Display for Reduction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (multiple, order) = match self {
            Self::Montgomery(multiple, order) => (multiple, order),
            Self::FoldBits => return f.write_str("folding"),
            Self::FoldWords => return f.write_str("folding, whole words first"),
            Self::Table => return f.write_str("folding by additions alone"),
            Self::Barrett => return f.write_str("Barrett"),
        };
        let order = match order {
            Order::Interleaved => "interleaved Montgomery",
            Order::After => "Montgomery after the product",
            Order::Apart => "Montgomery apart from the product",
        };
        let multiple = match multiple {
            Multiple::Modulus => "",
            Multiple::Scaled => ", by the multiple that ends in all ones",
            Multiple::Unit => ", with no multiply for the lowest limb",
            Multiple::Sparse => ", with no multiply for sparse limbs",
            Multiple::Negated => ", with no multiply for sparse limbs of the negated modulus",
        };
        write!(f, "{order}{multiple}")
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.method.karatsuba {
            0 => write!(f, "{}", self.reduction),
            1 => write!(f, "Karatsuba, then {}", self.reduction),
            levels => write!(f, "{levels} levels of Karatsuba, then {}", self.reduction),
        }
    }
}
