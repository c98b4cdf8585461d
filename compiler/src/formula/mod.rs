//! The one walker of a spec. It takes the nodes in order, whatever holds their numbers and whatever
//! their ring, and hands each to the code that knows its operation.

mod loops;
mod operations;
mod truth;

use crate::analysis::secrets::secrets;
use crate::analysis::uses::{Policy, Sharing, Uses};
use crate::analysis::width::Width;
use crate::analysis::{Analysis, WIDEST_STEP, limits, too_wide};
use crate::ir::{Builder, Word};
use crate::limbs::sum::Sum;
use crate::limbs::{Integer, Whole};
use crate::ring::Ring;
use carry_chain_syntax::{Binary, Error, Kind, LoopId, NodeId, Op, Shape, Spec, Unary};
use std::collections::HashMap;
use truth::Truth;

/// The most instructions for one spec, which keeps a compilation to seconds.
const MOST_INSTRUCTIONS: usize = 2_000_000;

/// A sum is computed once it has this many terms, so that few are alive at once.
const MOST_TERMS: usize = 16;

enum Lowered<N> {
    Truth(Truth),
    Number(N),
    /// Left for the sums that use it to finish.
    Pending(Sum<N>),
}

struct Formula<'a, N: Integer> {
    spec: &'a Spec,
    operands: &'a [N::Limbs],
    ring: Option<&'a dyn Ring<N>>,
    analysis: Analysis,
    uses: Uses,
    secrets: Vec<bool>,
    lowered: Vec<Option<Lowered<N>>>,
    loops: loops::Loops<'a, N>,
    /// The quotient and the remainder, by dividend and divisor.
    divisions: HashMap<(NodeId, NodeId), [N; 2]>,
}

/// The words of each of the spec's results, from those of its operands.
pub fn lower_formula<N: Integer>(
    b: &mut Builder,
    spec: &Spec,
    operands: &[N::Limbs],
    ring: Option<&dyn Ring<N>>,
) -> Result<Vec<N::Limbs>, Error> {
    let mut formula = Formula {
        spec,
        operands,
        ring,
        analysis: Analysis::new(spec)?,
        uses: Uses::new(spec, ring.map_or(Policy::Deferred, Ring::policy)),
        secrets: secrets(spec)?,
        lowered: spec.nodes.iter().map(|_| None).collect(),
        loops: Default::default(),
        divisions: HashMap::new(),
    };
    let residue_words = ring.and_then(|ring| ring.width().known());
    limits::check(spec, &formula.analysis, residue_words.unwrap_or(0))?;
    formula.scope(b, None)?;
    Ok(formula.results(b))
}

impl<'a, N: Integer> Formula<'a, N> {
    fn results(&self, b: &mut Builder) -> Vec<N::Limbs> {
        let (spec, width, mut rows) = (self.spec, &self.analysis.width, Vec::new());
        for output in &spec.outputs {
            let mut row = N::Limbs::from(Vec::new());
            for &id in &spec.results[output.results.clone()] {
                let scalar = match (spec.node(id).kind, spec.scalar_shape(output)) {
                    (Kind::Bool, _) => vec![self.truth(id).bit].into(),
                    (Kind::Residue, _) => self.ring().leave(b, self.number(id), width),
                    (_, Shape::Word) => self.number(id).wrapped(b, &1.into()),
                    _ => self.number(id).wrapped(b, width),
                };
                row = row.followed_by(b, &scalar);
            }
            rows.push(row);
        }
        if spec.carry_out {
            let exact = self.number(spec.results[0]);
            let overflows = if spec.signed {
                let fits = self.wrap(b, exact).equals(b, exact);
                b.not(fits)
            } else {
                exact.overflows(b, width)
            };
            rows.push(vec![b.and(overflows, Word::Constant(1))].into());
        }
        rows
    }

    /// Lowers what one pass of a loop computes, or what is outside all loops.
    fn scope(&mut self, b: &mut Builder, scope: Option<LoopId>) -> Result<(), Error> {
        for (index, node) in self.spec.nodes.iter().enumerate() {
            if node.scope != scope {
                continue;
            }
            self.lowered[index] = Some(match self.node(b, NodeId(index))? {
                Lowered::Number(x) if node.kind == Kind::Integer => {
                    Lowered::Number(self.tighten(b, NodeId(index), x)?)
                }
                other => other,
            });
            if b.size() > MOST_INSTRUCTIONS {
                let message = format!(
                    "the formula needs more than {MOST_INSTRUCTIONS} instructions by here; \
                     use a `for` loop, or several formulas"
                );
                return Err(Error::new(node.span, message));
            }
        }
        Ok(())
    }

    /// A step that fits in the words that are needed is exact, though its arguments were trimmed.
    fn tighten(&self, b: &mut Builder, id: NodeId, x: N) -> Result<N, Error> {
        let (own, needed) = (x.known(b).map(|x| x.range), self.analysis.needed(id));
        if own.is_none() && x.unsigned_limbs(b).width().at(1) > WIDEST_STEP {
            return Err(too_wide(self.spec, id));
        }
        Ok(match self.analysis.own_range(id) {
            Some(range)
                if needed.is_none_or(|all| Width::from(range.words()).is_at_most(all))
                    && own.is_none_or(|own| range.union(&own) != *range) =>
            {
                x.within(b, range)
            }
            _ => x,
        })
    }

    fn node(&mut self, b: &mut Builder, id: NodeId) -> Result<Lowered<N>, Error> {
        let node = self.spec.node(id);
        if let Op::InLoop(looped, slot) | Op::AfterLoop(looped, slot) = node.op {
            return self.variable(b, looped, slot, node.kind);
        }
        if node.kind == Kind::Bool {
            return Ok(Lowered::Truth(self.boolean(b, id)));
        }
        if let (Some(value), Kind::Integer) = (self.analysis.constant(id), node.kind) {
            return Ok(Lowered::Number(N::literal(value.clone())));
        }
        let sum = match node.op {
            Op::Unary(Unary::Negate, x) => self.sum(x).negate(),
            Op::Binary(Binary::Add, x, y) => self.sum(x).join(self.sum(y)),
            Op::Binary(Binary::Subtract, x, y) => self.sum(x).join(self.sum(y).negate()),
            Op::Binary(Binary::Multiply, x, y) => self.product(id, x, y),
            Op::Lookup(table, at) => return Ok(Lowered::Number(self.look_up(b, table, at, id))),
            _ if node.kind == Kind::Integer => return Ok(Lowered::Number(self.integer(b, id))),
            _ => return Ok(Lowered::Number(self.residue(b, id))),
        };
        let waits = self.uses.joins_a_sum[id.0] || self.uses.sharing[id.0].0 == Sharing::Whole;
        Ok(if waits && sum.terms() < MOST_TERMS {
            Lowered::Pending(sum)
        } else if node.kind == Kind::Integer {
            Lowered::Number(N::sum(b, &sum, self.analysis.needed(id)))
        } else {
            Lowered::Number(self.ring().combine(b, &sum, self.uses.reduced[id.0]))
        })
    }

    fn product(&self, id: NodeId, x: NodeId, y: NodeId) -> Sum<N> {
        for (literal, other) in [(x, y), (y, x)] {
            let literal = self.spec.node(literal);
            if let (Op::Literal(value), Kind::Residue) = (&literal.op, literal.kind)
                && let Some(factor) = self.ring().small_factor(value)
            {
                return Sum::default().plus(factor, self.number(other).clone());
            }
        }
        let (sharing, swaps) = self.uses.sharing[id.0];
        let [x, y] = if swaps { [y, x] } else { [x, y] }.map(|id| self.number(id).clone());
        let mut sum = Sum::product(x, y);
        sum.products[0].sharing = sharing;
        sum
    }

    /// The integer that N limbs hold.
    fn stored(&self, b: &mut Builder, limbs: &N::Limbs) -> N {
        match self.spec.signed {
            true => N::from_signed(b, limbs),
            false => N::from_limbs(b, limbs),
        }
    }

    /// `x`, wrapped to N limbs.
    fn wrap(&self, b: &mut Builder, x: &N) -> N {
        let limbs = x.wrapped(b, &self.analysis.width);
        self.stored(b, &limbs)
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
