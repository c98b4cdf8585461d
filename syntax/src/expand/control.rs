//! `if` and `for`. An `if` becomes selects. A loop that is kept names the values that go from one
//! pass to the next; it is written out only if something in it needs the value of its index.

use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};

use super::graph::Source;
use super::scope::Binding;
use super::tables::Guard;
use super::value::Value;
use super::{Expander, MAKE_A_BOOL, Outcome, Stop};
use crate::read::tree::{Block, Expression, For, If, Primary};
use crate::{Binary, Error, Loop, LoopId, LoopVariable, NodeId, Op, Span, Token, Unary};

const BOUNDS: &str =
    "this loop's index picks from an array, so its bounds must be constants or earlier indices";

impl<'a> Expander<'a> {
    pub(super) fn conditional(&mut self, choice: &'a If<'a>) -> Outcome {
        let rare = self.rare(&choice.condition)?;
        let written = rare.map_or(&choice.condition, |(_, inside)| inside);
        let condition = self.expression(written)?.single(choice.keyword)?;
        if !self.graph[condition].is_bool {
            let message = format!("`if` needs a `bool`: {MAKE_A_BOOL}");
            return Err(Error::new(written.span, message).into());
        }
        let condition = self.settle(condition)?;
        let step = &self.graph[condition];
        let is_exact = step.source == Source::Indices || !self.graph.has_modulus;
        let is_false = step
            .constant
            .as_ref()
            .filter(|_| is_exact)
            .map(Zero::is_zero);

        let assigned = self.scope.variables(&choice.assigned);
        let before = self.scope.values(&assigned);
        let position = self.position;
        self.enter(Guard::Holds(condition));
        let if_true = self.branch(Some(&choice.if_true), is_false == Some(true))?;
        self.position = position;
        let after_true = self.scope.values(&assigned);
        self.scope.set(&assigned, before);
        self.enter(Guard::Fails(condition));
        let if_false = self.branch(choice.if_false.as_ref(), is_false == Some(false))?;
        self.position = position;
        let after_false = self.scope.values(&assigned);

        let condition = match rare {
            Some((name, _)) => self.graph.unary(Unary::Rare, condition, name.span),
            None => condition,
        };
        let span = choice.keyword.span;
        for (place, (x, y)) in assigned
            .into_iter()
            .zip(after_true.iter().zip(&after_false))
        {
            let mut select = |x, y| {
                Some(if x == y {
                    x
                } else {
                    self.graph.select(condition, x, y, span)
                })
            };
            let merged = x.zip(y, &mut select).expect("a variable keeps its type");
            self.spend(merged.leaves().len() / 16, span)?;
            *self.scope.value_mut(place) = merged;
        }
        let mut select = |x, y| Some(self.graph.select(condition, x, y, span));
        if_true.zip(&if_false, &mut select).ok_or_else(|| {
            let x = if_true.describe();
            let y = if_false.describe();
            let found = if x == y {
                String::new()
            } else {
                format!(", not {x} and {y}")
            };
            let message =
                format!("both branches of this `if` must give the same number of values{found}");
            Error::new(span, message).into()
        })
    }

    /// The name and the argument of `rare(..)`, if that is the whole `condition`.
    fn rare(
        &self,
        condition: &'a Expression<'a>,
    ) -> Result<Option<(&'a Token, &'a Expression<'a>)>, Error> {
        let Primary::Call(name, _, arguments) = &condition.primary else {
            return Ok(None);
        };
        let is_hidden = matches!(self.scope.find(name), Some(Binding::Function(_)));
        if !name.is("rare") || is_hidden || !condition.is_bare() {
            return Ok(None);
        }
        match &arguments[..] {
            [inside] => Ok(Some((name, inside))),
            _ => Err(name.error("`rare` takes one argument: write `if rare(c)`")),
        }
    }

    fn branch(&mut self, block: Option<&'a Block<'a>>, is_dead: bool) -> Outcome {
        let position = self.position;
        self.position.is_dead |= is_dead;
        let value = block.map_or(Ok(Value::NOTHING), |block| self.block(block));
        self.position = position;
        value
    }

    pub(super) fn repetition(&mut self, written: &'a For<'a>) -> Outcome {
        let start = self.number(&written.start, written.keyword)?;
        let end = self.number(&written.end, written.keyword)?;
        let mut pieces = vec![(start, self.passes(start, end, written))];
        let key = std::ptr::from_ref(written.keyword);
        let span = written.start.span.to(written.end.span);
        while let Some((start, count)) = pieces.pop() {
            let bounds = [start, count].map(|id| self.graph[id].constant.as_ref());
            let is_short = bounds[1]
                .and_then(BigInt::to_u8)
                .is_some_and(|count| count <= 1);
            let is_fixed = written.index.is_some() && !bounds.contains(&None);
            if !(is_fixed && (is_short || self.unrolled.contains(&key))) {
                match self.keep(written, start, count)? {
                    None => continue,
                    Some(Stop::Cut(_, passes)) => {
                        let first = self.graph.literal(passes, span);
                        let middle = self.graph.binary(Binary::Add, start, first, span);
                        let rest = self.graph.binary(Binary::Subtract, count, first, span);
                        pieces.extend([(middle, rest), (start, first)]);
                        continue;
                    }
                    Some(_) => _ = self.unrolled.insert(key),
                }
            }
            let start = self.value_of(start, span, BOUNDS)?;
            let count = self.value_of(count, span, BOUNDS)?;
            self.unroll(written, start, count)?;
        }
        Ok(Value::NOTHING)
    }

    fn passes(&mut self, start: NodeId, mut end: NodeId, written: &For) -> NodeId {
        let graph = &mut self.graph;
        let span = written.end.span;
        if written.includes_end {
            let one = graph.literal(1, span);
            end = graph.binary(Binary::Add, end, one, span);
        }
        if graph[start].constant.as_ref().is_some_and(Zero::is_zero) {
            return end;
        }
        let length = graph.binary(Binary::Subtract, end, start, span);
        let zero = graph.literal(0, span);
        graph.binary(Binary::Max, length, zero, span)
    }

    /// Expands the body once, as that of a loop, unless something in it asks for another way.
    fn keep(
        &mut self,
        written: &'a For<'a>,
        start: NodeId,
        count: NodeId,
    ) -> Outcome<Option<Stop>> {
        let id = LoopId(self.graph.loops.len());
        let span = written.keyword.span;
        let position = self.position;
        let height = self.scope.height();
        let variables = vec![];
        self.graph
            .loops
            .push((Loop { count, variables }, position.current_loop));
        self.position.current_loop = Some(id);
        self.enter(Guard::Repeats(count));

        let assigned = self.scope.variables(&written.assigned);
        let before = self.scope.values(&assigned);
        let initial = self.rename(&assigned, |slot| Op::InLoop(id, slot), span);
        if let Some(name) = written.index {
            let mut index = self.graph.leaf(Op::LoopIndex(id), false, name.span);
            if !self.graph[start]
                .constant
                .as_ref()
                .is_some_and(Zero::is_zero)
            {
                index = self.graph.binary(Binary::Add, start, index, name.span);
            }
            self.scope.declare(name, Binding::Fixed(Value::One(index)));
        }
        let outcome = self.block(&written.body);
        self.scope.leave(height);
        self.position = position;
        match outcome {
            Err(stop @ (Stop::Unroll(asked) | Stop::Cut(asked, _))) if asked == id => {
                self.scope.set(&assigned, before);
                return Ok(Some(stop));
            }
            outcome => outcome?,
        };
        let next = self.rename(&assigned, |slot| Op::AfterLoop(id, slot), span);
        let ends = initial.into_iter().zip(next);
        let variables = ends.map(|(initial, next)| LoopVariable { initial, next });
        self.graph.loops[id.0].0.variables = variables.collect();
        Ok(None)
    }

    fn unroll(&mut self, written: &'a For<'a>, start: BigInt, count: BigInt) -> Outcome<()> {
        let name = written.index.expect("only an index asks for this");
        let height = self.scope.height();
        let count = count.max(BigInt::ZERO).to_usize().unwrap_or(usize::MAX);
        self.position.repeated.get_or_insert(written.keyword.span);
        self.spend(count, name.span)?;
        // A body that never runs is still checked, and its operands are still operands.
        let assigned = self.scope.variables(&written.assigned);
        let before = (count == 0).then(|| self.scope.values(&assigned));
        for pass in 0..count.max(1) {
            let index = self.graph.index(&start + pass, false, name.span);
            self.scope.declare(name, Binding::Fixed(Value::One(index)));
            self.branch(Some(&written.body), count == 0)?;
            self.scope.leave(height);
        }
        self.scope.set(&assigned, before.unwrap_or_default());
        Ok(())
    }

    /// Replaces each leaf of these variables by a new step, and gives the old leaves.
    fn rename(&mut self, places: &[usize], op: impl Fn(usize) -> Op, span: Span) -> Vec<NodeId> {
        let mut old = vec![];
        for &place in places {
            let variable = self.scope.value_mut(place);
            *variable = variable.map(&mut |id| {
                old.push(id);
                self.graph
                    .leaf(op(old.len() - 1), self.graph[id].is_bool, span)
            });
        }
        old
    }
}
