//! Arrays and their indices. Every index is checked here, for every pass of the loops around it.

use std::collections::{BTreeSet, HashMap};

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::graph::{Form, Source};
use super::value::Value;
use super::{Expander, Outcome, Stop};
use crate::read::expression::BIND_IT;
use crate::read::tree::{Expression, Index};
use crate::{Binary, Error, LoopId, MAX_DEPTH, MAX_ENTRIES, NodeId, Op, Span, Token};

const INDEX: &str =
    "an index is a constant or is made of loop indices: choose at run time with `if`";

/// What some values that vary only with loop indices are made from.
struct Recipe {
    /// Arguments come before their users. Constants are left out.
    steps: BTreeSet<NodeId>,
    /// Outermost first.
    loops: BTreeSet<LoopId>,
}

impl<'a> Expander<'a> {
    pub(super) fn array(&mut self, elements: &'a [Expression<'a>], span: Span) -> Outcome {
        let values = self.all(elements)?;
        let Some(first) = values.first() else {
            return Err(Error::new(span, "an array needs at least one value").into());
        };
        let dimensions = outer_dimensions(first, values.len(), span)?;
        let mut leaves = vec![];
        for (value, element) in values.iter().zip(elements) {
            let Some((_, row)) = value.as_array().filter(|array| *array.0 == dimensions[1..])
            else {
                let (found, wanted) = (value.describe(), first.describe());
                let message =
                    format!("this is {found}, but the first element is {wanted}: make them alike");
                return Err(Error::new(element.span, message).into());
            };
            leaves.extend(row);
        }
        if leaves.iter().any(|&id| !self.graph[id].is_bool) {
            leaves = leaves.into_iter().map(|id| self.graph.number(id)).collect();
        }
        self.spend(leaves.len() / 16, span)?;
        Ok(Value::array(&dimensions, leaves))
    }

    /// `[element; count]`
    pub(super) fn repeat(
        &mut self,
        element: &'a Expression<'a>,
        count: &'a Expression<'a>,
    ) -> Outcome {
        const LENGTH: &str = "an array's length is a constant from 1 up";
        let (value, id) = (self.expression(element)?, self.scalar(count, LENGTH)?);
        let length = self.value_of(id, count.span, LENGTH)?;
        if length < BigInt::from(1) {
            return Err(Error::new(count.span, LENGTH).into());
        }
        let length = length.to_usize().unwrap_or(usize::MAX);
        let dimensions = outer_dimensions(&value, length, element.span.to(count.span))?;
        let leaves = value.leaves().repeat(length);
        self.spend(leaves.len() / 16, count.span)?;
        Ok(Value::array(&dimensions, leaves))
    }

    pub(super) fn arrays_equal(
        &mut self,
        token: &Token,
        left: &Value,
        right: &Value,
    ) -> Outcome<NodeId> {
        let (graph, span) = (&mut self.graph, token.span);
        let Some(each) = left.zip(right, &mut |x, y| {
            Some(graph.binary(Binary::Equal, x, y, span))
        }) else {
            let (left, right) = (left.describe(), right.describe());
            return Err(token
                .error(format!(
                    "this compares {left} with {right}: make them alike"
                ))
                .into());
        };
        let all = each
            .leaves()
            .into_iter()
            .reduce(|x, y| graph.binary(Binary::And, x, y, span));
        Ok(all.expect("an array has a value"))
    }

    /// `value[index]`
    pub(super) fn element(&mut self, value: &Value, index: &'a Index<'a>) -> Outcome {
        let span = index.index.span;
        let (dimensions, leaves) = match *value {
            Value::Array(ref dimensions, ref leaves) => (dimensions, leaves),
            Value::One(x) if self.degree > 1 => {
                let id = self.scalar(&index.index, INDEX)?;
                let (place, x) = (self.checked(id, self.degree, span)?, self.graph.number(x));
                return Ok(Value::One(self.graph.push(
                    Form::Coefficient(place),
                    &[x],
                    false,
                    index.bracket,
                )));
            }
            _ => return Err(not_an_array(value, index).into()),
        };
        let id = self.scalar(&index.index, INDEX)?;
        let width = leaves.len() / dimensions[0];
        self.spend(width / 16, span)?;
        let row = match self.look_up(leaves, width, id, span)? {
            Some(row) => row,
            None => leaves[width * self.checked(id, dimensions[0], span)?..][..width].to_vec(),
        };
        Ok(Value::array(&dimensions[1..], row))
    }

    /// The part of a `let mut` that `indices` pick, and where that starts among its scalars.
    pub(super) fn place(
        &mut self,
        variable: usize,
        indices: &'a [Index<'a>],
    ) -> Outcome<(Value, usize)> {
        let ids = indices.iter().map(|index| self.scalar(&index.index, INDEX));
        let ids = ids.collect::<Outcome<Vec<_>>>()?;
        let (mut part, mut start) = (self.scope.value_mut(variable).clone(), 0);
        for (index, id) in indices.iter().zip(ids) {
            let Value::Array(dimensions, leaves) = &part else {
                return Err(not_an_array(&part, index).into());
            };
            let width = leaves.len() / dimensions[0];
            let offset = width * self.checked(id, dimensions[0], index.index.span)?;
            self.spend(width / 16, index.bracket)?;
            part = Value::array(&dimensions[1..], leaves[offset..][..width].to_vec());
            start += offset;
        }
        Ok((part, start))
    }

    fn scalar(&mut self, expression: &'a Expression<'a>, rule: &str) -> Outcome<NodeId> {
        match self.expression(expression)? {
            Value::One(id) => Ok(self.graph.number(id)),
            _ => Err(Error::new(expression.span, rule).into()),
        }
    }

    /// The value of the index `id`, which must be below `length`.
    fn checked(&mut self, id: NodeId, length: usize, span: Span) -> Outcome<usize> {
        let value = match self.value_of(id, span, INDEX) {
            Err(Stop::Error(_)) if self.position.is_dead && self.recipe(&[id]).is_some() => {
                return Ok(0);
            }
            value => value?,
        };
        match value.to_usize().filter(|&place| place < length) {
            Some(place) => Ok(place),
            None if self.position.is_dead => Ok(0),
            None => {
                let shown = value
                    .to_i64()
                    .map_or("this index".into(), |value| format!("index {value}"));
                Err(Error::new(
                    span,
                    format!(
                        "{shown} is out of range: there are {length} values, from 0 to {}",
                        length - 1
                    ),
                )
                .into())
            }
        }
    }

    /// The value of `id`, for which a loop may have to be written out. It breaks `rule` if it has none.
    pub(super) fn value_of(&mut self, id: NodeId, span: Span, rule: &str) -> Outcome<BigInt> {
        if let Some(value) = &self.graph[id].constant {
            return Ok(value.clone());
        }
        match self
            .recipe(&[id])
            .map(|recipe| recipe.loops.first().copied())
        {
            Some(Some(outermost)) => Err(Stop::Unroll(outermost)),
            Some(None) => {
                let message =
                    "this constant has no value as an integer: does it divide a negative number?";
                Err(Error::new(span, message).into())
            }
            None => Err(Error::new(span, rule).into()),
        }
    }

    /// Asks for a loop to be written out, if that can be done and would make `id` a constant.
    pub(super) fn prefer_constant(&mut self, id: NodeId) -> Outcome<()> {
        if self.graph[id].source != Source::Indices {
            return Ok(());
        }
        let loops = self.recipe(&[id]).map(|recipe| recipe.loops);
        match loops.as_ref().and_then(BTreeSet::first) {
            Some(&outermost) if self.count(outermost).is_some() => Err(Stop::Unroll(outermost)),
            _ => Ok(()),
        }
    }

    fn count(&self, id: LoopId) -> Option<usize> {
        let count = self.graph.loops[id.0].0.count;
        self.graph[count].constant.as_ref()?.to_usize()
    }

    /// How `roots` are made, unless more than loop indices and constants goes into them.
    fn recipe(&mut self, roots: &[NodeId]) -> Option<Recipe> {
        let (mut steps, mut loops, mut pending) =
            (BTreeSet::new(), BTreeSet::new(), roots.to_vec());
        while let Some(id) = pending.pop() {
            let step = &self.graph[id];
            match step.form {
                _ if step.constant.is_some() || !steps.insert(id) => continue,
                Form::Leaf(Op::LoopIndex(id)) => _ = loops.insert(id),
                Form::Apply(action)
                    if !action.operation().takes.needs_modulus() && !step.is_wrap() => {}
                Form::Select | Form::Lookup(_) => {}
                _ => return None,
            }
            pending.extend(step.arguments.iter().rev());
        }
        self.spent += steps.len();
        Some(Recipe { steps, loops })
    }

    /// Row `index` of a table, as lookups that let the loops be kept, if it is a table and they can.
    fn look_up(
        &mut self,
        leaves: &[NodeId],
        width: usize,
        index: NodeId,
        span: Span,
    ) -> Outcome<Option<Vec<NodeId>>> {
        let graph = &self.graph;
        if graph[index].constant.is_some() || !leaves.iter().all(|&id| graph.is_entry(id)) {
            return Ok(None);
        }
        self.spend(leaves.len() / 16, span)?;
        let Some(recipe) = self.recipe(&[leaves, &[index]].concat()) else {
            return Ok(None);
        };
        let counts: Option<Vec<_>> = recipe.loops.iter().map(|&id| self.count(id)).collect();
        let Some(counts) = counts.filter(|counts| !counts.is_empty() && !counts.contains(&0))
        else {
            return Ok(None);
        };
        let passes = counts
            .iter()
            .fold(1usize, |passes, &count| passes.saturating_mul(count));
        if passes.saturating_mul(width) > MAX_ENTRIES {
            let message = format!(
                "over all passes this reads more than {MAX_ENTRIES} entries: put a shorter loop inside `for _ in ..`"
            );
            return Err(Error::new(span, message).into());
        }
        self.spend(passes * (recipe.steps.len() + width) / 4, span)?;

        let mut columns = vec![Vec::with_capacity(passes); width];
        for pass in 0..passes {
            let values = self.follow(&recipe, &counts, pass);
            let of = |id: NodeId| self.graph[id].constant.as_ref().or(values.get(&id));
            let place = of(index).and_then(BigInt::to_usize);
            let Some(row) = place.and_then(|place| leaves.chunks(width).nth(place)) else {
                // Written out, the loop shows which pass is at fault, or that an `if` spares it.
                return Ok(None);
            };
            for (column, &id) in columns.iter_mut().zip(row) {
                column.push(of(id).expect("an entry has a value").clone());
            }
        }
        let pass = self.pass_number(&recipe, &counts, span);
        let lookup = |column: Vec<BigInt>| {
            if column.iter().all(|entry| *entry == column[0]) {
                return self.graph.literal(column[0].clone(), span);
            }
            self.graph.tables.push(column);
            self.graph.push(
                Form::Lookup(self.graph.tables.len() - 1),
                &[pass],
                false,
                span,
            )
        };
        Ok(Some(columns.into_iter().map(lookup).collect()))
    }

    /// The values of the steps of `recipe` in one pass, where its innermost loop counts fastest.
    fn follow(
        &self,
        recipe: &Recipe,
        counts: &[usize],
        mut pass: usize,
    ) -> HashMap<NodeId, BigInt> {
        let (mut indices, mut values) = (HashMap::new(), HashMap::new());
        for (id, count) in recipe.loops.iter().zip(counts).rev() {
            indices.insert(id, pass % count);
            pass /= count;
        }
        for &id in &recipe.steps {
            let of = |id: NodeId| self.graph[id].constant.as_ref().or(values.get(&id));
            let value = match &self.graph[id].form {
                Form::Leaf(Op::LoopIndex(id)) => Some(indices[id].into()),
                _ => self.graph.fold(&self.graph[id], of),
            };
            values.extend(value.map(|value| (id, value)));
        }
        values
    }

    /// The step that numbers the passes as [`Self::follow`] does.
    fn pass_number(&mut self, recipe: &Recipe, counts: &[usize], span: Span) -> NodeId {
        let (graph, mut pass) = (&mut self.graph, None);
        for (&id, &count) in recipe.loops.iter().zip(counts) {
            let index = graph.leaf(Op::LoopIndex(id), false, span);
            pass = Some(pass.map_or(index, |outer| {
                let count = graph.literal(count, span);
                let before = graph.binary(Binary::Multiply, outer, count, span);
                graph.binary(Binary::Add, before, index, span)
            }));
        }
        pass.expect("there is a loop")
    }
}

/// The dimensions of an array of `length` values like `element`.
fn outer_dimensions(element: &Value, length: usize, span: Span) -> Result<Vec<usize>, Error> {
    let message = match element.as_array() {
        None => "an array holds numbers or arrays: write `[x, y]` in place of a tuple".into(),
        Some((_, leaves)) if leaves.len().saturating_mul(length) > MAX_ENTRIES => {
            format!("an array or a table holds at most {MAX_ENTRIES} values")
        }
        Some((inner, _)) if inner.len() == MAX_DEPTH => {
            format!("arrays nest at most {MAX_DEPTH} deep")
        }
        Some((inner, _)) => return Ok([&[length], inner].concat()),
    };
    Err(Error::new(span, message))
}

fn not_an_array(value: &Value, index: &Index) -> Error {
    let message = match value {
        Value::Tuple(_) => "a tuple is no array: take a part with `.0`".into(),
        _ => {
            format!("this is no array: declare one with an item such as `s: [_; 4]`, or {BIND_IT}")
        }
    };
    Error::new(index.bracket, message)
}
