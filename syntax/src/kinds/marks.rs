//! Finds the steps that work on integers whatever is wanted of them. It must wait for the whole
//! graph, since a loop's variable is an integer if it becomes one in any pass.

use std::collections::HashSet;

use super::{Domain, needs, operands_under};
use crate::expand::graph::{Form, Graph, Step};
use crate::operations::Action;
use crate::{Binary, NodeId, Op, Operand, Shape, Unary};

/// Sets [`Step::is_integer`] and [`Step::compares_integers`]. `key` is the operand after `by`.
pub(crate) fn mark(graph: &mut Graph, operands: &[Operand], key: Option<usize>) {
    if graph.has_modulus {
        mark_integers(graph);
        mark_comparisons(graph, operands, key);
    }
}

/// The arguments whose kind a step shares. An exponent, an index and a condition have their own.
fn alike_arguments(step: &Step) -> &[NodeId] {
    match step.form {
        _ if step.is_bool => &[],
        Form::Apply(Action::Binary(Binary::Power)) => &step.arguments[..1],
        Form::Apply(action) if !action.operation().takes.needs_modulus() => &step.arguments,
        Form::Select => &step.arguments[1..],
        _ => &[],
    }
}

/// What is made from `integer(..)` is an integer.
fn mark_integers(graph: &mut Graph) {
    let mut users = Users::new(graph);
    for total in graph.folds.iter().flat_map(|fold| &fold.totals) {
        for source in [total.identity, total.row, total.absorbed, total.combined] {
            users.0[source.0].extend([total.earlier, total.later, total.result]);
        }
    }
    let are_integers = users.made_from(graph, |step| {
        matches!(step.form, Form::Apply(Action::Unary(Unary::Integer)))
    });
    for (step, is_integer) in graph.steps.iter_mut().zip(are_integers) {
        step.is_integer = is_integer;
    }
}

/// A comparison is of integers if one side is one, or if its operands can be nothing else: each is
/// a `u32` or is an integer elsewhere, as an exponent or an index is. A `u32` alone can be a residue,
/// and so decides only `<`. A power by a run-time exponent is a residue.
fn mark_comparisons(graph: &mut Graph, operands: &[Operand], key: Option<usize>) {
    let is_comparison = |step: &Step| {
        matches!(
            step.form,
            Form::Apply(Action::Binary(Binary::Equal | Binary::Less))
        )
    };
    let comparisons =
        Vec::from_iter((0..graph.steps.len()).filter(|&at| is_comparison(&graph.steps[at])));
    if comparisons.is_empty() {
        return;
    }
    for &at in &comparisons {
        let mut sides = graph.steps[at].arguments.iter();
        graph.steps[at].compares_integers = sides.any(|&id| graph[id].is_integer);
    }

    let mut integers = integers_elsewhere(graph);
    integers.extend(key);
    let is_word = |index: usize| operands[index].shape == Shape::Word;
    let users = Users::new(graph);
    let has_integer = users.made_from(graph, |step| match step.operand() {
        Some(index) => integers.contains(&index),
        None => matches!(step.form, Form::Leaf(Op::Length(_))),
    });
    let has_word = users.made_from(graph, |step| step.operand().is_some_and(is_word));
    let has_residue = users.made_from(graph, |step| match (&step.form, step.operand()) {
        (_, Some(index)) => !step.is_bool && !is_word(index) && !integers.contains(&index),
        (Form::Apply(Action::Binary(Binary::Power)), _) => {
            graph[step.arguments[1]].constant.is_none()
        }
        (Form::Apply(action), _) => action.operation().takes.needs_modulus(),
        (form, _) => matches!(form, Form::Generator(_) | Form::Coefficient(_)),
    });
    for at in comparisons {
        let step = &mut graph.steps[at];
        let is_order = matches!(step.form, Form::Apply(Action::Binary(Binary::Less)));
        let on_a_side = |has: &[bool]| step.arguments.iter().any(|side| has[side.0]);
        let needs_integers = on_a_side(&has_integer) || (is_order && on_a_side(&has_word));
        step.compares_integers |= needs_integers && !on_a_side(&has_residue);
    }
}

/// The operands in an exponent, a count, an index and the like.
fn integers_elsewhere(graph: &Graph) -> HashSet<usize> {
    let steps = (0..graph.steps.len()).map(|index| (NodeId(index), Domain::Residues));
    let needed = steps.flat_map(|demand| needs(graph, demand));
    operands_under(
        graph,
        needed.filter(|need| need.1 == Domain::Integers).collect(),
    )
}

/// For each step, those that take something from it.
struct Users(Vec<Vec<NodeId>>);

impl Users {
    /// A step uses its [`alike_arguments`], and a loop's variable its first and its next value.
    fn new(graph: &Graph) -> Self {
        let mut users = vec![vec![]; graph.steps.len()];
        for (index, step) in graph.steps.iter().enumerate() {
            let ends = graph
                .variable(step)
                .into_iter()
                .flat_map(|(_, each)| [each.initial, each.next]);
            for source in alike_arguments(step).iter().copied().chain(ends) {
                users[source.0].push(NodeId(index));
            }
        }
        Self(users)
    }

    /// For each step, whether it is a seed or uses one, however indirectly.
    fn made_from(&self, graph: &Graph, is_seed: impl Fn(&Step) -> bool) -> Vec<bool> {
        let mut is_reached = vec![false; graph.steps.len()];
        let all = (0..graph.steps.len()).map(NodeId);
        let mut pending = Vec::from_iter(all.filter(|&id| is_seed(&graph[id])));
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_reached[id.0], true) {
                pending.extend(&self.0[id.0]);
            }
        }
        is_reached
    }
}
