//! Chooses how to multiply and reduce: builds each candidate that the modulus's shape allows, and
//! keeps the one that the cost model likes best.

use super::Field;
use super::fold::GOLDILOCKS;
use crate::analysis::{Range, power_of_two};
use crate::ir::{Builder, Storage};
use crate::limbs::fixed::{Digits, Method};
use crate::limbs::{Number, Product, Sum};
use crate::machine::Cost;
use crate::passes::remove_dead_code;
use crate::ring::Reduced;
use std::fmt;

/// Which multiple of the modulus Montgomery's steps add.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// Between the rows of the product.
    Interleaved,
    /// After the product, on top of its low half.
    After,
    /// After the product, in accumulators of their own.
    Apart,
}

/// How a product becomes a residue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    pub cost: Cost,
}

impl Field {
    /// Every plan that is worth trying for products, or for squares, in the field's own form.
    pub fn candidates(&self, is_square: bool) -> Vec<Plan> {
        let factors = if is_square { 1 } else { 2 };
        self.candidates_for(&self.typical(factors, 1, self.own_steps(), Reduced::Fully))
    }

    /// The job for a sum of this many `products` of reduced residues, each with this many `factors`.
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
            let factors = |product: &Product| match product.is_square() {
                true => vec![range(&product.x)],
                false => vec![range(&product.x), range(&product.y)],
            };
            job.products = wide.products.iter().map(factors).collect();
        }
        job
    }

    /// What was chosen, for the header.
    pub(super) fn describe(&self, Choice { job, plan, cost }: &Choice) -> String {
        let is_halved = job.steps != 0 && job.steps != self.radix_words;
        let any = |is: &dyn Fn(&Range) -> bool| job.products[0].iter().any(is);
        let name = match (job.products.len(), job.products[0].len()) {
            (1, _) if is_halved => "half the reduction of a shared factor",
            _ if is_halved => "a product by a shared factor",
            (1, 1) => "a square",
            (1, _) if any(&|x| x.words() > self.words + 1) => "the reduction of shared products",
            (1, _) if any(&|x| x.constant().is_some()) => "a product by a constant",
            (1, _) if any(&|x| x.words() < self.words) => "a product by a short factor",
            (1, _) => "a product",
            _ => "a sum of two products",
        };
        match job.reduced {
            Reduced::Fully => format!("{name}: {plan}; {cost}"),
            _ => format!("{name}, not fully reduced: {plan}; {cost}"),
        }
    }

    pub(super) fn choose(&self, job: Job) -> Choice {
        if let Some(known) = self.plans.borrow().iter().find(|known| known.job == job) {
            return known.clone();
        }
        let applies =
            |plan: &Plan| matches!(plan.reduction, Reduction::Montgomery(..)) == (job.steps > 0);
        let candidates = match self.forced.filter(applies) {
            Some(plan) => vec![plan],
            None => self.candidates_for(&job),
        };
        let priced = candidates
            .iter()
            .map(|&plan| (plan, self.price(&job, plan)));
        let mut crowd = self.crowd;
        crowd.additions *= job.products.len();
        let cheapest = priced.min_by_key(|(_, cost)| cost.cycles_among(crowd));
        let (plan, cost) = cheapest.expect("Barrett or the modulus");
        let choice = Choice { job, plan, cost };
        self.plans.borrow_mut().push(choice.clone());
        choice
    }

    /// The best reduction that does not divide by R.
    pub(super) fn plain_reduction(&self, b: &Builder) -> Reduction {
        let job = self.typical(2, 1, 0, Reduced::Fully);
        let reduction = match self.plain_reductions()[..] {
            [only] => only,
            _ => self.choose(job).plan.reduction,
        };
        b.note(format!("a wide value: {reduction}"));
        reduction
    }

    fn plain_reductions(&self) -> Vec<Reduction> {
        let bit = self.nearest_power();
        // Each fold must take off a good part of the excess, or there would be many.
        let folds = 3 * self.balanced(&power_of_two(bit)).bits() as usize <= 2 * bit;
        offered([
            (Reduction::Barrett, true),
            (Reduction::FoldBits, folds),
            (Reduction::FoldWords, folds && bit != 32 * self.words),
            (Reduction::Table, self.table(self.words).is_some()),
            (Reduction::Goldilocks, self.modulus == GOLDILOCKS.into()),
        ])
    }

    fn montgomery_reductions(&self) -> Vec<Reduction> {
        let powers = Digits::sparse(&self.modulus).powers;
        let ends_in_unit = powers.first().is_some_and(|power| power.position == 0);
        let is_negation_sparse = Digits::sparse(&-&self.modulus).products() < self.words;
        let multiples = offered([
            (Multiple::Unit, ends_in_unit),
            (Multiple::Modulus, !ends_in_unit),
            (Multiple::Scaled, !ends_in_unit && self.words > 2),
            (Multiple::Overshooting, !ends_in_unit && self.words > 2),
            (Multiple::Sparse, powers.len() > usize::from(ends_in_unit)),
            (Multiple::Negated, is_negation_sparse),
        ]);
        let mut reductions = Vec::new();
        for multiple in multiples {
            reductions.push(Reduction::Montgomery(multiple, Order::After));
            reductions.push(Reduction::Montgomery(multiple, Order::Interleaved));
            if matches!(multiple, Multiple::Sparse | Multiple::Negated) {
                reductions.push(Reduction::Montgomery(multiple, Order::Apart));
            }
        }
        reductions
    }

    fn candidates_for(&self, job: &Job) -> Vec<Plan> {
        let reductions = match job.steps {
            0 => self.plain_reductions(),
            _ => self.montgomery_reductions(),
        };
        let is_square = job.products[0].len() == 1;
        let length = |x: &Range| if x.constant().is_some() { 0 } else { x.words() };
        let shortest = job.products.iter().flatten().map(length).min().unwrap_or(0);
        // A square has half the products to save, so Karatsuba pays from twice the size.
        let size = if is_square { shortest / 2 } else { shortest };
        // In sppark's MSM and NTT its registers cost more than it saved, in every field.
        let has_room = !self.crowd.wants_registers;
        let method = |karatsuba, doubles_operand| Method {
            karatsuba,
            doubles_operand,
        };
        let methods = offered([
            (method(0, false), true),
            (method(0, true), is_square),
            (method(1, false), has_room && size >= 8),
            (method(2, false), has_room && size >= 16),
        ]);
        let mut plans = Vec::new();
        for reduction in reductions {
            // Interleaved steps need the rows of a schoolbook product.
            let methods = match reduction {
                Reduction::Montgomery(_, Order::Interleaved) => &methods[..1],
                _ => &methods[..],
            };
            plans.extend(methods.iter().map(|&method| Plan { reduction, method }));
        }
        plans
    }

    /// Builds `job` by `plan`, as a program of its own, and counts that.
    fn price(&self, job: &Job, plan: Plan) -> Cost {
        let mut b = Builder::default();
        b.may_guard = true;
        let mut wide = Sum::default();
        for ranges in &job.products {
            let operand = |x: &Range| Number::new(&b, &b.operand_words("x", x.words()), x.clone());
            let factors = Vec::from_iter(ranges.iter().map(operand));
            wide = wide.join(Sum::product(&factors[0], &factors[factors.len() - 1]));
        }
        let result = self.follow(&b, job, plan, wide, &[], job.reduced);
        let mut program = b.finish(vec![Storage::Words(result.limbs)]);
        remove_dead_code(&mut program);
        Cost::of(&program)
    }
}

/// Those of `choices` whose condition holds.
fn offered<T, const K: usize>(choices: [(T, bool); K]) -> Vec<T> {
    let if_offered = |(choice, holds): (T, bool)| holds.then_some(choice);
    choices.into_iter().filter_map(if_offered).collect()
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
