//! Walks a spec's nodes in order, and hands each to the code that knows its operation.

mod theory;

use crate::analysis::Analysis;
use crate::analysis::limits;
use crate::analysis::uses::Uses;
use crate::ir::Builder;
use crate::ir::{Variable, Word};
use crate::limbs::fixed::integer;
use crate::limbs::fixed::number::{Number, Truth};
use crate::limbs::fixed::shift;
use crate::limbs::fixed::sum::Sum;
use crate::ring::Ring;
use crate::theory::divsteps;
use crate::theory::power;
use crate::theory::sqrt;
use carry_chain_syntax::{Binary, Error, Kind, LoopId, NodeId, Op, Shape, Spec, Unary};
use num_bigint::BigInt;
use num_traits::Zero;
use std::collections::HashMap;

/// The most instructions for one spec, which keeps a compilation to seconds.
const MOST_INSTRUCTIONS: usize = 2_000_000;

/// A sum is computed once it has this many terms, so that few are alive at once.
const MOST_TERMS: usize = 16;

enum Lowered {
    Truth(Truth),
    Number(Number),
    /// Left for its one user to finish.
    Pending(Sum),
}

struct Formula<'a> {
    spec: &'a Spec,
    /// N in 32-bit words.
    words: usize,
    operands: &'a [Vec<Word>],
    ring: Option<&'a dyn Ring>,
    analysis: Analysis,
    uses: Uses,
    lowered: Vec<Option<Lowered>>,
    variables: HashMap<LoopId, Vec<Vec<Variable>>>,
    /// The quotient and the remainder, by dividend and divisor.
    divisions: HashMap<(NodeId, NodeId), (Number, Number)>,
}

/// The words of each of the spec's results, from those of its operands.
pub fn lower_formula(
    b: &mut Builder,
    spec: &Spec,
    operands: &[Vec<Word>],
    ring: Option<&dyn Ring>,
) -> Result<Vec<Vec<Word>>, Error> {
    let words = spec
        .words(&spec.limbs)
        .expect("symbolic lengths are lowered elsewhere");
    let mut formula = Formula {
        spec,
        words,
        operands,
        ring,
        analysis: Analysis::new(spec, words)?,
        uses: Uses::new(spec),
        lowered: spec.nodes.iter().map(|_| None).collect(),
        variables: HashMap::new(),
        divisions: HashMap::new(),
    };
    limits::check(spec, &formula.analysis, ring.map_or(0, Ring::words))?;
    formula.scope(b, None)?;
    let mut results = Vec::new();
    for (&id, shape) in spec.results.iter().zip(spec.result_shapes()) {
        results.push(match (spec.node(id).kind, shape) {
            (Kind::Bool, _) => vec![formula.truth(id).bit],
            (Kind::Residue, _) => formula.ring().leave(b, formula.number(id), words),
            (_, Shape::Word) => formula.number(id).words(b, 1),
            _ => formula.number(id).words(b, words),
        });
    }
    if spec.carry_out {
        let exact = formula.number(spec.results[0]);
        results.push(vec![integer::overflows(b, exact, words).bit]);
    }
    Ok(results)
}

impl<'a> Formula<'a> {
    /// Lowers what one pass of a loop computes, or what is outside all loops.
    fn scope(&mut self, b: &mut Builder, scope: Option<LoopId>) -> Result<(), Error> {
        for (index, node) in self.spec.nodes.iter().enumerate() {
            if node.scope != scope {
                continue;
            }
            self.lowered[index] = Some(match self.node(b, NodeId(index))? {
                Lowered::Number(x) if node.kind == Kind::Integer => {
                    Lowered::Number(self.tighten(b, NodeId(index), x))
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
    fn tighten(&self, b: &mut Builder, id: NodeId, x: Number) -> Number {
        match self.analysis.range(id) {
            Some(range)
                if range.words() <= self.analysis.needed[id.0]
                    && range.union(&x.range) != *range =>
            {
                let limbs = x.words(b, range.words());
                Number::new(b, &limbs, range.clone())
            }
            _ => x,
        }
    }

    fn node(&mut self, b: &mut Builder, id: NodeId) -> Result<Lowered, Error> {
        let node = self.spec.node(id);
        if let Op::InLoop(looped, slot) | Op::AfterLoop(looped, slot) = node.op {
            if !self.variables.contains_key(&looped) {
                self.run_loop(b, looped)?;
            }
            let limbs = b.read_all(&self.variables[&looped][slot]);
            return Ok(match node.kind {
                Kind::Bool => Lowered::Truth(Truth::from_mask(b, limbs[0])),
                Kind::Integer => Lowered::Number(Number::unsigned(b, &limbs)),
                Kind::Residue => Lowered::Number(self.ring().resume(b, &limbs)),
            });
        }
        if node.kind == Kind::Bool {
            return Ok(Lowered::Truth(self.boolean(b, id)));
        }
        if let Some(value) = self
            .analysis
            .constant(id)
            .filter(|_| node.kind == Kind::Integer)
        {
            return Ok(Lowered::Number(Number::constant(value.clone())));
        }
        let sum = match node.op {
            Op::Unary(Unary::Negate, x) => self.sum(x).negate(),
            Op::Binary(Binary::Add, x, y) => self.sum(x).join(self.sum(y)),
            Op::Binary(Binary::Subtract, x, y) => self.sum(x).join(self.sum(y).negate()),
            Op::Binary(Binary::Multiply, x, y) => self.product(x, y),
            _ if node.kind == Kind::Integer => return Ok(Lowered::Number(self.integer(b, id))),
            _ => return Ok(Lowered::Number(self.residue(b, id))),
        };
        Ok(if self.uses.joins_a_sum[id.0] && sum.terms() < MOST_TERMS {
            Lowered::Pending(sum)
        } else if node.kind == Kind::Integer {
            Lowered::Number(sum.evaluate(b, self.analysis.needed[id.0], None))
        } else {
            Lowered::Number(self.ring().combine(b, &sum, self.uses.reduced[id.0]))
        })
    }

    fn product(&self, x: NodeId, y: NodeId) -> Sum {
        for (literal, other) in [(x, y), (y, x)] {
            let literal = self.spec.node(literal);
            if let (Op::Literal(value), Kind::Residue) = (&literal.op, literal.kind)
                && let Some(factor) = self.ring().small_factor(value)
            {
                return Sum::default().plus(factor, self.number(other).clone());
            }
        }
        Sum::product(self.number(x).clone(), self.number(y).clone())
    }

    fn boolean(&mut self, b: &mut Builder, id: NodeId) -> Truth {
        let mask = |x| self.truth(x).mask;
        let mask = match self.spec.node(id).op {
            Op::Operand(index) => return Truth::from_bit(b, self.operands[index][0]),
            Op::Literal(ref value) => {
                if value.is_zero() {
                    Word::ZERO
                } else {
                    Word::ONES
                }
            }
            Op::Unary(Unary::Not, x) => b.not(mask(x)),
            Op::Binary(Binary::And, x, y) => b.and(mask(x), mask(y)),
            Op::Binary(Binary::Or, x, y) => b.or(mask(x), mask(y)),
            Op::Binary(Binary::Xor, x, y) => b.xor(mask(x), mask(y)),
            Op::Select(condition, x, y) => b.select(mask(condition), mask(x), mask(y)),
            Op::Binary(Binary::Less, x, y) => integer::less(b, self.number(x), self.number(y)).mask,
            Op::Binary(Binary::Equal, x, y) if self.spec.node(x).kind == Kind::Residue => {
                self.ring().equal(b, self.number(x), self.number(y)).mask
            }
            Op::Binary(Binary::Equal, x, y) => {
                integer::equal(b, self.number(x), self.number(y)).mask
            }
            Op::Unary(Unary::IsSquare, x) => sqrt::is_square(b, self.ring(), self.number(x)).mask,
            ref op => unreachable!("{op:?} gives no `bool`"),
        };
        Truth::from_mask(b, mask)
    }

    fn integer(&mut self, b: &mut Builder, id: NodeId) -> Number {
        let needed = self.analysis.needed[id.0];
        let (op, left, right) = match self.spec.node(id).op {
            Op::Binary(op, x, y) => (op, x, y),
            Op::Operand(index) if self.spec.operands[index].shape == Shape::Prepared => {
                return self.ring().modulus();
            }
            Op::Operand(index) => return Number::unsigned(b, &self.operands[index]),
            Op::Select(condition, x, y) => {
                let (x, y) = (self.number(x), self.number(y));
                return integer::select(b, self.truth(condition).mask, x, y, needed);
            }
            Op::Unary(Unary::FromBool, x) => return Number::unsigned(b, &[self.truth(x).bit]),
            Op::Unary(Unary::Not, x) => return integer::not(b, self.number(x), needed),
            Op::Unary(Unary::Wrap, x) => {
                return integer::wrap(b, self.number(x), 32 * self.words);
            }
            Op::Unary(op, x) => return self.method(b, op, x),
            ref op => unreachable!("{op:?} is lowered by `node`"),
        };
        let (x, y) = (self.number(left), self.number(right));
        let mut bitwise = |range: crate::analysis::range::Range,
                           op: fn(&mut Builder, Word, Word) -> Word| {
            integer::limbwise(b, [x, y], range.clip(needed), op)
        };
        match op {
            Binary::And => bitwise(x.range.and(&y.range), Builder::and),
            Binary::Or => bitwise(x.range.or(&y.range), Builder::or),
            Binary::Xor => bitwise(x.range.xor(&y.range), Builder::xor),
            Binary::ShiftLeft => shift::left(b, x, y, needed),
            Binary::ShiftRight => shift::right(b, x, y, needed),
            Binary::Min => integer::min(b, x, y, needed),
            Binary::Max => integer::max(b, x, y, needed),
            Binary::Divide => self.division(b, left, right).0,
            Binary::Remainder => self.remainder(b, left, right),
            Binary::Gcd => divsteps::gcd(b, x, y),
            _ => unreachable!("{op:?} is a sum, or gives no integer"),
        }
    }

    fn residue(&mut self, b: &mut Builder, id: NodeId) -> Number {
        let (ring, reduced) = (self.ring(), self.uses.reduced[id.0]);
        let mut literal = |value: BigInt| ring.residue(b, &Number::constant(value), reduced);
        match self.spec.node(id).op {
            Op::Operand(index) => ring.enter(b, &self.operands[index]),
            Op::Literal(ref value) => literal(value.clone()),
            Op::Unary(Unary::FromBool, x) => {
                let (one, zero) = (literal(1.into()), Number::constant(0));
                integer::select(b, self.truth(x).mask, &one, &zero, usize::MAX)
            }
            Op::Select(condition, x, y) => {
                let (x, y) = (self.number(x), self.number(y));
                integer::select(b, self.truth(condition).mask, x, y, usize::MAX)
            }
            Op::Unary(Unary::Residue, x) => ring.residue(b, self.number(x), reduced),
            Op::Unary(Unary::Half, x) => ring.half(b, self.number(x)),
            Op::Unary(Unary::ToMontgomery, x) => ring.times_r(b, self.number(x), reduced),
            Op::Unary(Unary::FromMontgomery, x) => ring.over_r(b, self.number(x), reduced),
            Op::Unary(Unary::Inverse, x) => ring.inverse(b, self.number(x)),
            Op::Unary(Unary::Sqrt, x) => self.sqrt(b, x),
            Op::Binary(Binary::Power, x, y) => {
                power::power(b, ring, self.number(x), self.number(y))
            }
            ref op => unreachable!("{op:?} is a sum, or gives no residue"),
        }
    }

    fn run_loop(&mut self, b: &mut Builder, id: LoopId) -> Result<(), Error> {
        let looped = &self.spec.loops[id.0];
        let variables: Vec<Vec<Variable>> = (looped.variables.iter())
            .map(|variable| {
                let initial = self.carried(b, variable.initial);
                b.variables(&initial)
            })
            .collect();
        self.variables.insert(id, variables.clone());
        let count = self.number(looped.count).words(b, 1)[0];
        let mut outcome = Ok(());
        let passes = self.ring.map_or(count, |ring| ring.agree(b, count));
        b.repeat(passes, |b, pass| {
            outcome = self.scope(b, Some(id));
            for (variable, slots) in looped.variables.iter().zip(&variables) {
                if outcome.is_ok() {
                    let mut next = self.carried(b, variable.next);
                    if passes != count {
                        // A row that has had its own passes keeps its values.
                        let (goes_on, kept) = (b.less(pass, count), b.read_all(slots));
                        next = b.select_limbs(goes_on, &next, &kept);
                    }
                    b.write_all(slots, &next);
                }
            }
        });
        outcome
    }

    /// The words in which a value goes from one pass of a loop to the next.
    fn carried(&self, b: &mut Builder, id: NodeId) -> Vec<Word> {
        match self.spec.node(id).kind {
            Kind::Bool => vec![self.truth(id).mask],
            Kind::Integer => self.number(id).words(b, self.words),
            Kind::Residue => self.number(id).words(b, self.ring().words()),
        }
    }

    fn ring(&self) -> &'a dyn Ring {
        self.ring.expect("only a spec with a modulus has residues")
    }

    fn truth(&self, id: NodeId) -> Truth {
        match self.lowered[id.0] {
            Some(Lowered::Truth(truth)) => truth,
            _ => unreachable!("a checked spec has a lowered `bool` here"),
        }
    }

    fn number(&self, id: NodeId) -> &Number {
        match &self.lowered[id.0] {
            Some(Lowered::Number(number)) => number,
            _ => unreachable!("a checked spec has a lowered number here"),
        }
    }

    /// The terms of `id`, taking them over if they were left pending.
    fn sum(&mut self, id: NodeId) -> Sum {
        match &mut self.lowered[id.0] {
            Some(Lowered::Pending(sum)) => std::mem::take(sum),
            _ => self.number(id).clone().into(),
        }
    }
}
