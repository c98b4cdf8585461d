//! Gathers the folds in a spec's results into one state, and makes the formulas of [`Across`].

use std::collections::{BTreeSet, HashMap, HashSet};

use super::interface;
use crate::emit::Emitted;
use crate::expand::folds::{Operator, Total};
use crate::expand::graph::{Form, Graph};
use crate::expand::value::Value;
use crate::kinds::{self, Demand};
use crate::parse::Tree;
use crate::read::items::Items;
use crate::{
    Across, Error, Length, MAX_ROW_LIMBS, Modulus, NodeId, Op, Output, Reach, Shape, Span, Spec,
};

/// No batch has more rows than this many bits can count.
const ROW_BITS: u64 = 64;

pub(super) struct State {
    reach: Reach,
    span: Span,
    commutes: bool,
    /// Only sums go into it.
    is_sum: bool,
    totals: Vec<Total>,
    /// How many operands the user has. Those of the earlier state follow, and then of the later.
    first_operand: usize,
}

impl State {
    /// The state that the results in `value` need, if any. Its operands are added to `spec`.
    pub fn of(
        graph: &mut Graph,
        value: &Value,
        key: Option<usize>,
        tree: &Tree,
        spec: &mut Spec,
    ) -> Result<Option<Self>, Error> {
        let leaves = value.leaves();
        let fold_of = |&id: &NodeId| match graph[id].form {
            Form::Across(fold) => Some(fold),
            _ => None,
        };
        let numbers = BTreeSet::from_iter(leaves.iter().filter_map(fold_of));
        let folds = Vec::from_iter(numbers.into_iter().map(|number| &graph.folds[number]));
        let total = folds.iter().find(|fold| !fold.is_running);
        let reach = match (total, key, tree.items.key) {
            (Some(_), Some(key), _) => Reach::EachKey(key),
            (Some(_), None, _) => Reach::OneRow,
            // A fold that is not a whole result has the better message, and gets it later.
            (None, _, Some(token)) if graph.folds.iter().all(|fold| fold.is_running) => {
                let message =
                    "`by` needs results that are `sum(..)`, `product(..)` or `reduce(..)`";
                return Err(token.error(message));
            }
            (None, ..) => Reach::EachRow,
        };
        let Some(first) = folds.first() else {
            return Ok(None);
        };
        let has_row_each =
            |id: &&NodeId| fold_of(id).is_none_or(|fold| graph.folds[fold].is_running);
        if let (Some(_), Some(&id)) = (total, leaves.iter().find(has_row_each)) {
            let message = "this has a value for each row, but another result has one for many rows: \
                put it inside `sum(..)` or its like, or in a spec of its own";
            return Err(Error::new(graph[id].span, message));
        }
        if let Some((span, _)) = spec.symbols.first() {
            return Err(Error::new(
                *span,
                "work across rows needs a literal count of limbs",
            ));
        }

        let state = Self {
            reach,
            span: first.span,
            commutes: key.is_some() || folds.iter().all(|fold| fold.operator != Operator::Function),
            is_sum: folds.iter().all(|fold| fold.operator == Operator::Sum),
            totals: folds
                .iter()
                .flat_map(|fold| &fold.totals)
                .copied()
                .collect(),
            first_operand: spec.operands.len(),
        };
        state.check_size(tree, spec)?;
        state.add_operands(graph, tree, spec);
        Ok(Some(state))
    }

    pub fn first_operand(&self) -> usize {
        self.first_operand
    }

    fn check_size(&self, tree: &Tree, spec: &Spec) -> Result<(), Error> {
        let Length::Literal(limbs) = spec.limbs else {
            unreachable!("a symbolic length has been refused");
        };
        if self.totals.len() * tree.items.degree() * limbs as usize > MAX_ROW_LIMBS as usize {
            let message = format!(
                "what goes from row to row has at most {MAX_ROW_LIMBS} limbs in all: use several specs"
            );
            return Err(Error::new(self.span, message));
        }
        Ok(())
    }

    /// The steps that read the earlier state and then the later, with the name of each.
    fn readers(&self) -> impl Iterator<Item = (NodeId, String)> {
        let totals = || self.totals.iter().enumerate();
        let earlier = totals().map(|(place, total)| (total.earlier, format!("earlier{place}")));
        earlier.chain(totals().map(|(place, total)| (total.later, format!("later{place}"))))
    }

    fn add_operands(&self, graph: &mut Graph, tree: &Tree, spec: &mut Spec) {
        let taken: HashSet<String> = spec
            .operands
            .iter()
            .map(|operand| operand.name.clone())
            .collect();
        let is_public = spec.operands.iter().all(|operand| operand.public);
        for (id, mut name) in self.readers() {
            while taken.contains(&name) || tree.items.declarations.contains_key(&*name) {
                name += "_state";
            }
            let mut operand = interface::element(&name, graph[id].span, tree);
            operand.public = is_public;
            if graph[id].is_bool {
                operand.shape = Shape::Bool;
                operand.signed = false;
            }
            graph.steps[id.0].form = Form::Leaf(Op::Operand(spec.operands.len()));
            spec.operands.push(operand);
        }
        graph.first_state_operand = Some(self.first_operand);
    }

    /// The demands that fix the kind of each operand of the state, even if no formula reads it.
    pub fn operands(&self, graph: &Graph) -> Vec<Demand> {
        self.readers()
            .flat_map(|(id, _)| kinds::of_result(graph, &[id]))
            .collect()
    }

    /// What each formula gives, where the user wrote `results`. The first is that of a batch of one
    /// row, and the rest are in the order of [`Across`].
    pub fn formulas(&self, graph: &Graph, results: &[Demand]) -> Vec<Vec<Demand>> {
        let by_result =
            HashMap::<_, _>::from_iter(self.totals.iter().map(|total| (total.result, total)));
        let value = |total: &Total, id| kinds::beside(graph, id, total.earlier);
        let state = |step: fn(&Total) -> NodeId| {
            self.totals
                .iter()
                .map(|total| value(total, step(total)))
                .collect()
        };
        let one_row = results
            .iter()
            .map(|&(id, domain)| match by_result.get(&id) {
                Some(total) => value(total, total.row),
                None => (id, domain),
            });
        let finished = results
            .iter()
            .map(|&(id, domain)| (by_result.get(&id).map_or(id, |total| total.earlier), domain));
        vec![
            one_row.collect(),
            state(|total| total.identity),
            state(|total| total.row),
            state(|total| total.absorbed),
            state(|total| total.combined),
            finished.collect(),
        ]
    }

    /// Leaves `spec` with the user's operands and the formula of one row, and gives it the others.
    pub fn divide(self, emitted: &Emitted, spec: &mut Spec, items: &Items) -> Result<(), Error> {
        let [one_row, identity, start, absorb, combine, finish] = &emitted.results[..] else {
            unreachable!("these are the formulas");
        };
        emitted.nodes.finish(one_row, spec);
        if let Some(span) = items.carry_out {
            self.widen(spec)
                .map_err(|message| Error::new(span, message))?;
        }
        let outputs = self.outputs(spec);
        let formula = |results: &[NodeId], states: usize| {
            let mut formula = spec.clone();
            formula
                .operands
                .truncate(self.first_operand + states * self.totals.len());
            // No integer of the host's need hold a state.
            formula.native = false;
            emitted.nodes.finish(results, &mut formula);
            formula
        };
        let of_state = |results: &[NodeId], states: usize| Spec {
            outputs: outputs.clone(),
            carry_out: false,
            ..formula(results, states)
        };
        let across = Across {
            reach: self.reach,
            span: self.span,
            commutes: self.commutes,
            identity: of_state(identity, 0),
            start: of_state(start, 0),
            absorb: of_state(absorb, 1),
            combine: of_state(combine, 2),
            finish: formula(finish, 1),
        };
        check_identity(&across.identity)?;
        spec.operands.truncate(self.first_operand);
        spec.across = Some(across.into());
        Ok(())
    }

    /// Makes the state wide enough for the exact sum, which `carry_out` needs.
    fn widen(&self, spec: &mut Spec) -> Result<(), String> {
        if !self.is_sum {
            return Err("across rows, only a sum has `carry_out`: remove it".into());
        }
        let bounds = spec.bit_bounds();
        let widest = spec
            .results
            .iter()
            .map(|id| bounds[id.0])
            .max()
            .unwrap_or(0);
        let limbs = widest
            .saturating_add(ROW_BITS + 1)
            .div_ceil(spec.limb_bits.into());
        if limbs > MAX_ROW_LIMBS.into() {
            return Err(format!(
                "`carry_out` needs the exact sum, which may have more than {MAX_ROW_LIMBS} limbs: mask its terms with `&`"
            ));
        }
        for operand in &mut spec.operands[self.first_operand..] {
            operand.shape = Shape::Limbs(Length::Literal(limbs as u32));
            operand.signed = true;
        }
        Ok(())
    }

    /// The state as results, which are stored as its operands are.
    fn outputs(&self, spec: &Spec) -> Vec<Output> {
        let mut outputs = vec![];
        let mut start = 0;
        for operand in &spec.operands[self.first_operand..][..self.totals.len()] {
            outputs.push(Output {
                results: start..start + operand.count(),
                dimensions: operand.dimensions.clone(),
                in_extension: operand.in_extension,
                own_shape: Some(operand.element_shape()),
            });
            start += operand.count();
        }
        outputs
    }
}

fn check_identity(identity: &Spec) -> Result<(), Error> {
    for node in &identity.nodes {
        if let Some(operand) = node.op.operand()
            && identity.modulus != Some(Modulus::Operand(operand))
        {
            let name = &identity.operands[operand].name;
            let message = format!("the identity is a constant, so it cannot be made from `{name}`");
            return Err(Error::new(node.span, message));
        }
    }
    Ok(())
}
