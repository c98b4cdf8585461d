//! Finds how each step is wanted, from the use that is made of it.
//!
//! Under `mod`, `x + 1` is a residue in a result and an integer in an exponent, and a `let` can be
//! both. So demands travel from the results down to the operands. Only `integer(..)` works the other
//! way: what is made from it is an integer wherever it stands. Nothing here recurses.

mod marks;

use std::collections::{HashMap, HashSet};

use num_bigint::BigInt;

use crate::expand::graph::{Form, Graph, Source};
use crate::operations::{Action, Takes};
use crate::{Binary, NodeId, Operand, Unary};
pub(crate) use marks::mark;

/// What the numbers of an expression are. A `bool` hands this on to what it compares.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Domain {
    Integers,
    Residues,
}

pub(crate) type Demand = (NodeId, Domain);

/// How a demand is met.
pub(crate) enum Way<'a> {
    Constant(&'a BigInt),
    /// It is made of loop indices, so it is the residue of its value as an integer.
    FromInteger,
    AsWritten,
}

pub(crate) fn way(graph: &Graph, (id, domain): Demand) -> Way<'_> {
    let step = &graph[id];
    let is_integer = domain == Domain::Integers;
    let is_same_on_residues = match step.form {
        // Counts of bits stay, since they are stored as one word.
        _ if is_integer && step.is_count() => return Way::AsWritten,
        Form::Apply(Action::Binary(Binary::Equal)) | Form::Leaf(_) => false,
        Form::Apply(action) => action.operation().takes == Takes::Numbers,
        _ => true,
    };
    match &step.constant {
        Some(value) if is_integer || step.source == Source::Indices => Way::Constant(value),
        Some(value) if graph.shifts_literal(&step.form, &step.arguments) => Way::Constant(value),
        _ if is_integer || is_same_on_residues || step.source != Source::Indices => Way::AsWritten,
        _ => Way::FromInteger,
    }
}

/// What the numbers of a step are, or for a `bool` what it compares.
pub(crate) fn own_domain(graph: &Graph, (id, domain): Demand) -> Domain {
    let step = &graph[id];
    let is_integer =
        step.is_integer || step.compares_integers || matches!(step.form, Form::Apply(Action::Bit));
    if is_integer { Domain::Integers } else { domain }
}

/// The demand for `id` as an integer, beside one that is made from `integer(..)`. Conditions are
/// still those of the formula `around` them.
fn as_integer(graph: &Graph, id: NodeId, around: Domain) -> Demand {
    if graph[id].is_integer || graph[id].is_bool {
        (id, around)
    } else {
        (id, Domain::Integers)
    }
}

/// The demand for `id` in a result or a state, where it must be what the step `model` is.
pub(crate) fn beside(graph: &Graph, id: NodeId, model: NodeId) -> Demand {
    if !graph.has_modulus {
        (id, Domain::Integers)
    } else if graph[model].is_integer {
        as_integer(graph, id, Domain::Residues)
    } else {
        (id, Domain::Residues)
    }
}

/// The demands for the `leaves` of one result. One integer makes integers of a whole array.
pub(crate) fn of_result(graph: &Graph, leaves: &[NodeId]) -> Vec<Demand> {
    let model = leaves
        .iter()
        .find(|&&id| graph[id].is_integer)
        .unwrap_or(&leaves[0]);
    leaves.iter().map(|&id| beside(graph, id, *model)).collect()
}

/// What a step reads, in the order of its arguments. A loop's variable reads its first value, its
/// next value and the count.
pub(crate) fn needs(graph: &Graph, demand: Demand) -> Vec<Demand> {
    let (id, domain) = demand;
    let step = &graph[id];
    let alike = |argument| match own_domain(graph, demand) {
        Domain::Integers => as_integer(graph, argument, domain),
        Domain::Residues => (argument, Domain::Residues),
    };
    match way(graph, demand) {
        Way::Constant(_) => return vec![],
        Way::FromInteger => return vec![(id, Domain::Integers)],
        Way::AsWritten => {}
    }
    if let Some((written, variable)) = graph.variable(step) {
        let count = (written.count, Domain::Integers);
        return vec![alike(variable.initial), alike(variable.next), count];
    }
    let arguments = &step.arguments;
    match step.form {
        Form::Apply(Action::Unary(Unary::Residue)) | Form::Lookup(_) | Form::Entry { .. } => {
            vec![(arguments[0], Domain::Integers)]
        }
        Form::Apply(Action::Unary(Unary::Integer)) => {
            vec![(arguments[0], Domain::Residues)]
        }
        Form::Apply(Action::Binary(Binary::Power)) => {
            vec![alike(arguments[0]), (arguments[1], Domain::Integers)]
        }
        _ => arguments.iter().copied().map(alike).collect(),
    }
}

/// Everything that `roots` need, with arguments before their users.
pub(crate) fn demands(graph: &Graph, mut roots: Vec<Demand>) -> Vec<Demand> {
    let mut wanted = vec![[false; 2]; graph.steps.len()];
    while let Some((id, domain)) = roots.pop() {
        if !std::mem::replace(&mut wanted[id.0][domain as usize], true) {
            roots.extend(needs(graph, (id, domain)));
        }
    }
    let both = |index| [Domain::Integers, Domain::Residues].map(|domain| (NodeId(index), domain));
    let all = (0..graph.steps.len()).flat_map(both);
    all.filter(|&(id, domain)| wanted[id.0][domain as usize])
        .collect()
}

/// The operands that are written where only an integer can be, even if no result needs that.
pub(crate) fn written_as_integers(graph: &Graph) -> HashSet<usize> {
    let mut roots = vec![];
    for (index, step) in graph.steps.iter().enumerate() {
        let takes_integers = match step.form {
            Form::Apply(action) => match action.operation().takes {
                Takes::Bits => !step.is_bool,
                takes => matches!(takes, Takes::Integers | Takes::Naturals),
            },
            _ => false,
        };
        for (id, domain) in needs(graph, (NodeId(index), Domain::Residues)) {
            if takes_integers || domain == Domain::Integers {
                roots.push((id, Domain::Integers));
            }
        }
    }
    roots.extend(
        graph
            .loops
            .iter()
            .map(|(written, _)| (written.count, Domain::Integers)),
    );
    operands_under(graph, roots)
}

/// The operands that `roots` need as integers.
fn operands_under(graph: &Graph, roots: Vec<Demand>) -> HashSet<usize> {
    let integers = demands(graph, roots)
        .into_iter()
        .filter(|&(_, domain)| domain == Domain::Integers);
    integers.filter_map(|(id, _)| graph[id].operand()).collect()
}

/// The residues that can lie outside the prime field.
pub(crate) fn members(graph: &Graph, demands: &[Demand], operands: &[Operand]) -> HashSet<Demand> {
    let mut users: HashMap<Demand, Vec<Demand>> = HashMap::new();
    let mut pending = vec![];
    for &demand in demands {
        let step = &graph[demand.0];
        let reads_member = step
            .operand()
            .is_some_and(|index| operands[index].in_extension);
        match step.form {
            _ if step.is_bool || own_domain(graph, demand) == Domain::Integers => {}
            Form::Coefficient(_) => {}
            Form::Generator(_) => pending.push(demand),
            _ if reads_member => pending.push(demand),
            _ => {
                for need in needs(graph, demand) {
                    users.entry(need).or_default().push(demand);
                }
            }
        }
    }
    let mut members = HashSet::new();
    while let Some(demand) = pending.pop() {
        members.insert(demand);
        pending.extend(users.remove(&demand).into_iter().flatten());
    }
    members
}
