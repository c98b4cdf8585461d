//! Values that are made of loop indices. They are worked out for every pass while compiling, which
//! checks each index, and turns what a table gives into a lookup by the number of the pass.

use std::collections::{BTreeSet, HashMap};

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::graph::{Form, Source};
use super::{Expander, Outcome, Stop};
use crate::{Binary, Error, LoopId, MAX_ENTRIES, NodeId, Op, Span};

/// The longest loop whose conditions are worked out for every pass.
const MOST_PASSES_CUT: usize = 1024;

/// What some values that vary only with loop indices are made from.
pub(super) struct Recipe {
    /// Arguments come before their users. Constants are left out.
    steps: BTreeSet<NodeId>,
    /// Outermost first.
    loops: BTreeSet<LoopId>,
}

impl Expander<'_> {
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

    /// `condition`, as a constant if it is the same in every pass of its loop. If it changes only a
    /// few times, the loop is cut there, so that no pass computes a branch that it does not take.
    pub(super) fn settle(&mut self, condition: NodeId) -> Outcome<NodeId> {
        let source = self.graph[condition].source;
        let span = self.graph[condition].span;
        let recipe = (source == Source::Indices)
            .then(|| self.recipe(&[condition]))
            .flatten();
        let Some(recipe) = recipe.filter(|recipe| recipe.loops.len() == 1) else {
            return Ok(condition);
        };
        let id = *recipe.loops.first().expect("there is one");
        let Some(count @ 1..=MOST_PASSES_CUT) = self.count(id) else {
            return Ok(condition);
        };
        self.spend(count * recipe.steps.len() / 4, span)?;
        let value = |pass| self.follow(&recipe, &[count], pass).remove(&condition);
        let Some(values) = (0..count).map(value).collect::<Option<Vec<_>>>() else {
            return Ok(condition);
        };
        let changes: Vec<_> = (1..count)
            .filter(|&pass| values[pass] != values[pass - 1])
            .collect();
        match changes[..] {
            [] => Ok(self.graph.index(values[0].clone(), true, span)),
            [pass] | [pass, _] => Err(Stop::Cut(id, pass)),
            _ => Ok(condition),
        }
    }

    fn count(&self, id: LoopId) -> Option<usize> {
        let count = self.graph.loops[id.0].0.count;
        self.graph[count].constant.as_ref()?.to_usize()
    }

    /// How `roots` are made, unless more than loop indices and constants goes into them.
    pub(super) fn recipe(&mut self, roots: &[NodeId]) -> Option<Recipe> {
        let mut steps = BTreeSet::new();
        let mut loops = BTreeSet::new();
        let mut pending = roots.to_vec();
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
    pub(super) fn look_up(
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
            let entries = columns.iter().map(|column| &column[pass]);
            self.graph.constant_bits += entries
                .chain(values.values())
                .map(BigInt::bits)
                .sum::<u64>();
            self.spend(0, span)?;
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
        let mut indices = HashMap::new();
        let mut values = HashMap::new();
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
        let graph = &mut self.graph;
        let mut pass = None;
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
