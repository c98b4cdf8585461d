//! The one walker of a spec. It takes the nodes in order, whatever holds their numbers and whatever
//! their ring, and hands each to the code that knows its operation.

mod loops;
mod operations;
mod powers;
mod rare;
mod tables;
mod truth;

use crate::analysis::secrets::{Secrecy, secrets};
use crate::analysis::uses::{Policy, Sharing, Uses};
use crate::analysis::{Analysis, Range, WIDEST_STEP, Width, limits, too_wide};
use crate::ir::{ArrayId, Builder, Word};
use crate::limbs::{Integer, Limbs, Sum, Whole};
use crate::ring::Ring;
use crate::ring::constants::Constants;
use carry_chain_syntax::{Binary, Error, Kind, LoopId, NodeId, Op, Shape, Spec, Unary};
use rare::Branches;
use std::cell::RefCell;
use std::collections::HashMap;
use truth::Truth;

/// The most instructions for one spec, which keeps a compilation to seconds.
const MOST_INSTRUCTIONS: usize = 2_000_000;

/// A sum is computed once it has this many terms, so that few are alive at once.
const MOST_TERMS: usize = 16;

/// An operand or a result: a row for each of its scalars.
pub type Scalars<L> = Vec<L>;

type Cell<N> = <<N as Integer>::Limbs as Whole>::Cell;

enum Lowered<N> {
    Truth(Truth),
    Number(N),
    /// Left for the sums that use it to finish.
    Pending(Sum<N>),
    /// The coefficients of a member of an extension.
    Member(Vec<N>),
}

enum Operands<'a, N: Integer> {
    Stored(&'a [Scalars<N::Limbs>]),
    /// The last operands are arrays of these residues, already in the ring. No other is read.
    Residues(&'a [&'a [N]]),
}

struct Formula<'a, N: Integer> {
    b: &'a Builder,
    spec: &'a Spec,
    operands: Operands<'a, N>,
    ring: Option<&'a dyn Ring<N>>,
    analysis: Analysis<'a>,
    uses: Uses,
    secrets: Vec<Secrecy>,
    lowered: Vec<Option<Lowered<N>>>,
    /// What has been made for each loop so far: its variables' cells, and its counter.
    loops: HashMap<LoopId, (Vec<Cell<N>>, Word)>,
    integer_tables: HashMap<usize, ArrayId>,
    /// `None` where the ring's forms are known only at run time.
    residue_tables: HashMap<usize, Option<Constants<'a, N>>>,
    /// The quotient and the remainder, by dividend and divisor.
    divisions: HashMap<(NodeId, NodeId), [N; 2]>,
    entries: RefCell<tables::Entries>,
    branches: Branches,
    /// A mask that is clear in the passes which a row takes only because others beside it do.
    is_own_pass: Word,
}

/// The words of each of the spec's results, from those of its operands.
pub fn lower_formula<N: Integer>(
    b: &Builder,
    spec: &Spec,
    operands: &[Scalars<N::Limbs>],
    ring: Option<&dyn Ring<N>>,
) -> Result<Vec<Scalars<N::Limbs>>, Error> {
    let mut formula = Formula::new(b, spec, Operands::Stored(operands), ring)?;
    formula.scope(None)?;
    Ok(formula.results())
}

impl<'a, N: Integer> Formula<'a, N> {
    fn new(
        b: &'a Builder,
        spec: &'a Spec,
        operands: Operands<'a, N>,
        ring: Option<&'a dyn Ring<N>>,
    ) -> Result<Self, Error> {
        let analysis = Analysis::new(spec)?;
        let secrets = secrets(spec)?;
        limits::check(&analysis)?;
        Ok(Self {
            b,
            spec,
            operands,
            ring,
            analysis,
            uses: Uses::new(spec, ring.map_or(Policy::Deferred, Ring::policy)),
            secrets,
            lowered: spec.nodes.iter().map(|_| None).collect(),
            loops: HashMap::new(),
            integer_tables: HashMap::new(),
            residue_tables: HashMap::new(),
            divisions: HashMap::new(),
            entries: RefCell::default(),
            branches: Branches::of(spec),
            is_own_pass: Word::ONES,
        })
    }

    fn results(&self) -> Vec<Scalars<N::Limbs>> {
        let b = self.b;
        let spec = self.spec;
        let width = &self.analysis.width;
        let mut results = Vec::new();
        for output in &spec.outputs {
            let scalar = |&id: &NodeId| match (spec.node(id).kind, spec.scalar_shape(output)) {
                (Kind::Bool, _) => vec![self.truth(id).bit].into(),
                (Kind::Residue, _) => self.ring().leave(b, self.number(id), width),
                (_, Shape::Limbs(length)) => self.number(id).wrapped(b, &Width::of(spec, &length)),
                _ => self.number(id).wrapped(b, &1.into()),
            };
            results.push(
                spec.results[output.results.clone()]
                    .iter()
                    .map(scalar)
                    .collect(),
            );
        }
        if spec.carry_out {
            let exact = self.number(spec.results[0]);
            let overflows = match spec.signed {
                true => b.not(self.wrap(exact).equals(b, exact)),
                false => exact.overflows(b, width),
            };
            results.push(vec![vec![b.and(overflows, Word::ONE)].into()]);
        }
        results
    }

    /// Lowers what one pass of a loop computes, or what is outside all loops.
    fn scope(&mut self, scope: Option<LoopId>) -> Result<(), Error> {
        self.steps(scope, None)
    }

    /// Lowers the part of that which is in one rare `branch`, or in none.
    fn steps(&mut self, scope: Option<LoopId>, branch: Option<usize>) -> Result<(), Error> {
        let nodes = self.spec.nodes.iter().enumerate();
        for (index, node) in nodes.filter(|(_, node)| node.scope == scope) {
            let id = NodeId(index);
            match self.branches.of_select(id) {
                _ if self.branches.around(id) != branch => continue,
                Some(place) => self.branch(place, id)?,
                None => self.lower(id)?,
            }
            if self.uses.is_frequent_factor[index]
                && let Some(Lowered::Number(x)) = &self.lowered[index]
            {
                self.ring().expect_factor(self.b, x);
            }
            if self.b.size() > MOST_INSTRUCTIONS {
                let message = format!(
                    "the formula needs more than {MOST_INSTRUCTIONS} instructions by here; \
                     use a `for` loop, or several formulas"
                );
                return Err(Error::new(node.span, message));
            }
        }
        Ok(())
    }

    fn lower(&mut self, id: NodeId) -> Result<(), Error> {
        self.lowered[id.0] = Some(match self.node(id)? {
            Lowered::Number(x) if self.spec.node(id).kind == Kind::Integer => {
                Lowered::Number(self.tighten(id, x)?)
            }
            other => other,
        });
        Ok(())
    }

    /// A step that fits in the words that are needed is exact, though its arguments were trimmed.
    fn tighten(&self, id: NodeId, x: N) -> Result<N, Error> {
        let own = x.range(self.b);
        let needed = self.analysis.needed(id);
        if own.is_none() && x.unsigned_limbs(self.b).width().at(1) > WIDEST_STEP {
            return Err(too_wide(self.spec, id));
        }
        let is_tighter = |range: &&Range| {
            needed.is_none_or(|all| Width::from(range.words()).is_at_most(all))
                && own.is_none_or(|own| range.union(&own) != **range)
        };
        let range = self.analysis.own_range(id).filter(is_tighter);
        Ok(range.map(|range| x.within(self.b, range)).unwrap_or(x))
    }

    fn node(&mut self, id: NodeId) -> Result<Lowered<N>, Error> {
        let b = self.b;
        let node = self.spec.node(id);
        if let Op::InLoop(looped, slot) | Op::AfterLoop(looped, slot) = node.op {
            return self.variable(looped, slot, node.kind);
        }
        if node.kind == Kind::Bool {
            return Ok(Lowered::Truth(self.boolean(id)));
        }
        if let (Some(value), Kind::Integer) = (self.analysis.constant(id), node.kind) {
            return Ok(Lowered::Number(N::literal(value.clone())));
        }
        let sum = match node.op {
            Op::Unary(Unary::Negate, x) => self.sum(x).signed(-1),
            Op::Binary(Binary::Add, x, y) => self.sum(x).join(self.sum(y)),
            Op::Binary(Binary::Subtract, x, y) => self.sum(x).join(self.sum(y).signed(-1)),
            Op::Binary(Binary::Multiply, x, y) => self.product(id, x, y),
            Op::Member(ref coefficients) => {
                let coefficients = coefficients.iter().map(|&id| self.number(id).clone());
                return Ok(Lowered::Member(coefficients.collect()));
            }
            Op::Binary(Binary::Power, x, y) if node.kind == Kind::Member => {
                return self.power_of_member(x, y).map(Lowered::Member);
            }
            Op::Lookup(table, at) => return Ok(Lowered::Number(self.look_up(table, at, id))),
            _ if node.kind == Kind::Integer => return Ok(Lowered::Number(self.integer(id))),
            _ => return Ok(Lowered::Number(self.residue(id))),
        };
        let waits = self.uses.joins_a_sum[id.0] || self.uses.sharing[id.0] == Sharing::Whole;
        Ok(if waits && sum.terms() < MOST_TERMS {
            Lowered::Pending(sum)
        } else if node.kind == Kind::Integer {
            Lowered::Number(N::sum(b, &sum, self.analysis.needed(id)))
        } else {
            Lowered::Number(self.ring().combine(b, &sum, self.uses.reduced[id.0]))
        })
    }

    fn product(&self, id: NodeId, x: NodeId, y: NodeId) -> Sum<N> {
        if self.spec.node(id).kind == Kind::Residue
            && let Some(sum) = (self.multiple(id, x, y)).or_else(|| self.multiple(id, y, x))
        {
            return sum;
        }
        let swaps = self.uses.swaps_factors[id.0];
        let [x, y] = if swaps { [y, x] } else { [x, y] }.map(|id| self.number(id));
        let mut sum = Sum::product(x, y);
        sum.products[0].sharing = self.uses.sharing[id.0];
        sum
    }

    /// The product of residues `id`, if its ring has a short way with that `factor`.
    fn multiple(&self, id: NodeId, factor: NodeId, other: NodeId) -> Option<Sum<N>> {
        let ring = self.ring();
        let other = self.number(other);
        match self.spec.node(factor).op {
            Op::Literal(ref value) => {
                Some(Sum::default().plus(ring.small_factor(value)?, other.clone()))
            }
            Op::Unary(Unary::Residue, integer) => {
                let range = self.analysis.range(integer)?;
                let word =
                    (!range.is_signed() && range.words() == 1).then(|| self.word(integer))?;
                Some(
                    ring.times_word(self.b, other, word, self.uses.reduced[id.0])?
                        .into(),
                )
            }
            _ => None,
        }
    }

    /// An integer that fits in a word.
    fn word(&self, id: NodeId) -> Word {
        self.number(id).wrapped(self.b, &1.into()).lowest(self.b)
    }

    /// The integer that `limbs` hold.
    fn stored(&self, limbs: &N::Limbs, signed: bool) -> N {
        match signed {
            true => N::from_signed(self.b, limbs),
            false => N::from_limbs(self.b, limbs),
        }
    }

    /// `x`, wrapped to N limbs.
    fn wrap(&self, x: &N) -> N {
        self.stored(&x.wrapped(self.b, &self.analysis.width), self.spec.signed)
    }

    fn ring(&self) -> &'a dyn Ring<N> {
        self.ring.expect("only a spec with a modulus has residues")
    }

    fn truth(&self, id: NodeId) -> Truth {
        match self.lowered[id.0] {
            Some(Lowered::Truth(truth)) => truth,
            _ => unreachable!("a checked spec has a lowered `bool` here"),
        }
    }

    fn number(&self, id: NodeId) -> &N {
        match &self.lowered[id.0] {
            Some(Lowered::Number(number)) => number,
            _ => unreachable!("a checked spec has a lowered number here"),
        }
    }

    /// The terms of `id`, taking them over if they were left pending.
    fn sum(&mut self, id: NodeId) -> Sum<N> {
        match &mut self.lowered[id.0] {
            Some(Lowered::Pending(sum)) if self.uses.joins_a_sum[id.0] => std::mem::take(sum),
            Some(Lowered::Pending(sum)) => sum.clone(),
            _ => self.number(id).clone().into(),
        }
    }
}
