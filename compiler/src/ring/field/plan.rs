//! Chooses how to multiply and reduce: builds each candidate that the modulus's shape allows, and
//! keeps the one that the cost model likes best.

use super::Field;
use crate::analysis::range::{Range, power_of_two};
use crate::cost::{Cost, Crowd};
use crate::ir::Builder;
use crate::ir::Storage;
use crate::limbs::fixed::digits::Digits;
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::product::Method;
use crate::limbs::sum::Sum;
use crate::passes::remove_dead_code;
use crate::ring::Reduced;
use std::fmt;

/// Which multiple of the modulus Montgomery's steps add.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Multiple {
    /// The modulus, with a product for each limb.
    Modulus,
    /// The multiple that ends in all ones, which needs no product to find each step's factor.
    Scaled,
    /// As `Scaled`, but the last step subtracts, so that a sign says whether to correct the result.
    Overshooting,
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
    /// Folds by the identities of 2^64 - 2^32 + 1.
    Goldilocks,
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// The ranges of each product's factors, of which a square has one.
    products: Vec<Vec<Range>>,
    /// Montgomery's steps, or 0 for a plain reduction.
    pub steps: usize,
    pub reduced: Reduced,
}

/// The cheapest plan for a job.
#[derive(Clone)]
pub struct Choice {
    pub job: Job,
    pub plan: Plan,
    name: &'static str,
    pub cost: Cost,
}

impl Field {
    /// Every plan that is worth trying for products, or for squares, in the field's own form.
    pub fn candidates(&self, is_square: bool) -> Vec<Plan> {
        let steps = if self.montgomery { self.radix_words } else { 0 };
        self.candidates_for(&self.typical(2 - usize::from(is_square), 1, steps, Reduced::Fully))
    }

    fn typical(&self, factors: usize, products: usize, steps: usize, reduced: Reduced) -> Job {
        let product = vec![Range::new(0, self.goal(Reduced::Fully)); factors];
        let products = vec![product; products];
        Job {
            products,
            steps,
            reduced,
        }
    }

    /// The job that stands for `wide`. Jobs are few: they know a factor's length but not its
    /// range, unless it is constant, and a long sum only as a sum.
    pub(super) fn job(&self, wide: &Sum, steps: usize, reduced: Reduced) -> Job {
        let mut job = self.typical(2, 2, steps, reduced);
        let is_halved = steps != 0 && steps != self.radix_words;
        if wide.products.is_empty() {
            let double = job.products[0][0].square();
            job.products = vec![vec![double, Range::new(1, 1)]];
        } else if wide.products.len() == 1 || is_halved {
            let range = |x: &Number| match x.range.constant() {
                Some(_) => x.range.clone(),
                None => Range::of_bits(32 * x.limbs.len()).min(&job.products[0][0]),
            };
            let factors = wide
                .products
                .iter()
                .map(|product| match product.is_square() {
                    true => vec![range(&product.x)],
                    false => vec![range(&product.x), range(&product.y)],
                });
            job.products = factors.collect();
        }
        job
    }

    fn name(&self, job: &Job) -> &'static str {
        let is_halved = job.steps != 0 && job.steps != self.radix_words;
        let any = |is: &dyn Fn(&Range) -> bool| job.products[0].iter().any(is);
        match (job.products.len(), job.products[0].len()) {
            (1, _) if is_halved => "half the reduction of a shared factor",
            _ if is_halved => "a product by a shared factor",
            (1, 1) => "a square",
            (1, _) if any(&|x| x.words() > self.words + 1) => "the reduction of shared products",
            (1, _) if any(&|x| x.constant().is_some()) => "a product by a constant",
            (1, _) if any(&|x| x.words() < self.words) => "a product by a short factor",
            (1, _) => "a product",
            _ => "a sum of two products",
        }
    }

    pub(super) fn choose(&self, job: Job) -> Choice {
        if let Some(known) = self.plans.borrow().iter().find(|known| known.job == job) {
            return known.clone();
        }
        let applies =
            |plan: &Plan| matches!(plan.reduction, Reduction::Montgomery(..)) == (job.steps > 0);
        let forced = self.forced.filter(applies).map(|plan| vec![plan]);
        let candidates = forced.unwrap_or_else(|| self.candidates_for(&job));
        let priced = candidates.into_iter().map(|plan| {
            let cost = self.price(&job, plan);
            let (job, name) = (job.clone(), self.name(&job));
            Choice {
                job,
                plan,
                name,
                cost,
            }
        });
        let additions = self.crowd.additions * job.products.len();
        let crowd = Crowd {
            additions,
            ..self.crowd
        };
        let choice = priced.min_by_key(|choice| choice.cost.cycles_among(crowd));
        let choice = choice.expect("Barrett or the modulus");
        self.plans.borrow_mut().push(choice.clone());
        choice
    }

    /// The best reduction that does not divide by R.
    pub(super) fn plain_reduction(&self, b: &mut Builder) -> Reduction {
        let reduction = match self.plain_reductions()[..] {
            [only] => only,
            _ => {
                self.choose(self.typical(2, 1, 0, Reduced::Fully))
                    .plan
                    .reduction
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
        if self.modulus == super::fold::GOLDILOCKS.into() {
            reductions.push(Reduction::Goldilocks);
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
            multiples.extend([Multiple::Scaled, Multiple::Overshooting]);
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

    fn candidates_for(&self, job: &Job) -> Vec<Plan> {
        let is_square = job.products[0].len() == 1;
        let reductions = if job.steps > 0 {
            self.montgomery_reductions()
        } else {
            self.plain_reductions()
        };
        let mut methods = vec![Method::default()];
        if is_square {
            methods.push(Method {
                karatsuba: 0,
                doubles_operand: true,
            });
        }
        // A square has half the products to save, so Karatsuba pays from twice the size.
        let lengths = job.products.iter().flatten();
        let lengths = lengths.map(|x| x.constant().map_or(x.words(), |_| 0));
        let size = lengths.min().unwrap_or(0) >> usize::from(is_square);
        let levels = (size / 4).checked_ilog2().unwrap_or(0).min(2);
        // In sppark's MSM and NTT its registers cost more than it saved, in every field.
        let levels = if self.crowd.wants_registers {
            0
        } else {
            levels
        };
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

    fn price(&self, job: &Job, plan: Plan) -> Cost {
        let (mut b, mut wide) = (Builder::default(), Sum::default());
        b.may_guard = true;
        for ranges in &job.products {
            let mut operand = |range: &Range| {
                let limbs = b.operand_words("x", range.words());
                Number::new(&mut b, &limbs, range.clone())
            };
            let x = operand(&ranges[0]);
            let y = ranges.get(1).map_or(x.clone(), operand);
            wide = wide.join(Sum::product(x, y));
        }
        let result = self.follow(&mut b, job, plan, wide, &[], job.reduced);
        let mut program = b.finish(vec![Storage::Words(result.limbs)]);
        remove_dead_code(&mut program);
        Cost::of(&program)
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let loose = if self.job.reduced == Reduced::Fully {
            ""
        } else {
            ", not fully reduced"
        };
        write!(f, "{}{loose}: {}; {}", self.name, self.plan, self.cost)
    }
}

impl fmt::Display for Reduction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (multiple, order) = match self {
            Self::Montgomery(multiple, order) => (multiple, order),
            Self::FoldBits => return f.write_str("folding"),
            Self::FoldWords => return f.write_str("folding, whole words first"),
            Self::Table => return f.write_str("folding by additions alone"),
            Self::Goldilocks => return f.write_str("folding, with one correction"),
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
            Multiple::Overshooting => ", by the multiple that ends in all ones, less the modulus",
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
