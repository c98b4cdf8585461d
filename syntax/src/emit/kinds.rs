//! Finds how each step is wanted, from the use that is made of it.
//!
//! Under `mod`, `x + 1` is a residue in a result and an integer in an exponent, and a `let` can be
//! both. So demands travel from the results down to the operands. Only `integer(..)` works the other
//! way: what is made from it is an integer wherever it stands. Nothing here recurses.

use std::collections::{HashMap, HashSet};

use num_bigint::BigInt;

use crate::expand::graph::{Form, Graph, Source};
use crate::operations::{Action, Takes};
use crate::{Binary, NodeId, Op, Operand, Unary};

/// What the numbers of an expression are. A `bool` hands this on to what it compares.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Domain {
    Integers,
    Residues,
}

pub(super) type Demand = (NodeId, Domain);

/// How a demand is met.
pub(super) enum Way<'a> {
    Constant(&'a BigInt),
    /// It is made of loop indices, so it is the residue of its value as an integer.
    FromInteger,
    AsWritten,
}

pub(super) fn way(graph: &Graph, (id, domain): Demand) -> Way<'_> {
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
pub(super) fn own_domain(graph: &Graph, (id, domain): Demand) -> Domain {
    let step = &graph[id];
    let is_integer = match step.form {
        Form::Apply(Action::Bit) => true,
        Form::Apply(Action::Binary(Binary::Equal | Binary::Less)) => {
            step.arguments.iter().any(|&id| graph[id].is_integer)
        }
        _ => step.is_integer,
    };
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

/// The demands for the `leaves` of one result. One integer makes integers of a whole array.
pub(super) fn of_result(graph: &Graph, leaves: &[NodeId]) -> Vec<Demand> {
    let are_integers = leaves.iter().any(|&id| graph[id].is_integer);
    let demand = |&id: &NodeId| {
        if !graph.has_modulus {
            (id, Domain::Integers)
        } else if are_integers {
            as_integer(graph, id, Domain::Residues)
        } else {
            (id, Domain::Residues)
        }
    };
    leaves.iter().map(demand).collect()
}

/// What a step reads, in the order of its arguments. A loop's variable reads its first value, its
/// next value and the count.
pub(super) fn needs(graph: &Graph, demand: Demand) -> Vec<Demand> {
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
        Form::Apply(Action::Unary(Unary::Residue)) | Form::Lookup(_) => {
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
pub(super) fn demands(graph: &Graph, mut roots: Vec<Demand>) -> Vec<Demand> {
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
pub(super) fn written_as_integers(graph: &Graph) -> HashSet<usize> {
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
    let operand = |(id, _): Demand| match graph[id].form {
        Form::Leaf(Op::Operand(index) | Op::Element(index, _)) => Some(index),
        _ => None,
    };
    demands(graph, roots)
        .into_iter()
        .filter_map(operand)
        .collect()
}

/// The residues that can lie outside the prime field.
pub(super) fn members(graph: &Graph, demands: &[Demand], operands: &[Operand]) -> HashSet<Demand> {
    let (mut users, mut pending) = (HashMap::<_, Vec<_>>::new(), vec![]);
    for &demand in demands {
        let step = &graph[demand.0];
        match step.form {
            _ if step.is_bool || own_domain(graph, demand) == Domain::Integers => {}
            Form::Coefficient(_) => {}
            Form::Generator(_) => pending.push(demand),
            Form::Leaf(Op::Operand(index) | Op::Element(index, _))
                if operands[index].in_extension =>
            {
                pending.push(demand);
            }
            _ => needs(graph, demand)
                .into_iter()
                .for_each(|need| users.entry(need).or_default().push(demand)),
        }
    }
    let mut extended = HashSet::new();
    while let Some(demand) = pending.pop() {
        extended.insert(demand);
        pending.extend(users.remove(&demand).into_iter().flatten());
    }
    extended
}
