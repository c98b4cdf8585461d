//! From a tree to a [`Spec`]: runs each stage, and the checks between them.

mod clauses;
mod interface;
mod secrets;
mod state;

use std::collections::HashSet;

use crate::emit::{Roots, emit};
use crate::expand::Expander;
use crate::expand::graph::Graph;
use crate::expand::value::Value;
use crate::kinds::{self, Demand, Domain};
use crate::parse::Tree;
use crate::read::clauses::Written;
use crate::{Error, Modulus, NodeId, Op, Spec, Token};
use state::State;

/// What running the tree leaves.
struct Expanded<'a> {
    graph: Graph,
    /// The first use of each operand.
    operands: Vec<&'a Token>,
    /// The step of each `adjoin`.
    generators: Vec<NodeId>,
    value: Value,
    modulus: Option<Modulus>,
    /// The operand after `by`, and a step that reads it.
    key: Option<(usize, NodeId)>,
}

/// Checks `tree`, whose items may also speak of `destinations`.
pub(crate) fn check(tree: &Tree, destinations: &HashSet<&str>) -> Result<Spec, Vec<Error>> {
    let items = &tree.items;
    clauses::check_items(tree)?;
    let mut expanded = expand(tree)?;
    let names: HashSet<_> = expanded.operands.iter().map(|token| token.name()).collect();
    clauses::check_used(&items.declarations, |name| {
        names.contains(name) || destinations.contains(name)
    })?;
    let mut spec = from_clauses(tree, &expanded, tree.spell(|name| names.contains(name)));
    clauses::check_modulus(&spec, items, tree.expression.is_none())?;

    // Until the end, the values of a state are operands like any other.
    let graph = &mut expanded.graph;
    let key = expanded.key.map(|(index, _)| index);
    let state = State::of(graph, &expanded.value, key, tree, &mut spec)?;
    kinds::mark(graph, &spec.operands, key);
    if let Some(expression) = &tree.expression {
        spec.outputs = interface::outputs(&expanded.value, graph, tree, expression.span)?;
    }

    let arrays = expanded
        .value
        .parts()
        .into_iter()
        .filter_map(Value::as_array);
    let results = Vec::from_iter(arrays.flat_map(|(_, leaves)| kinds::of_result(graph, leaves)));
    let formulas: Vec<Vec<Demand>> = match &state {
        Some(state) => state.formulas(graph, &results),
        None => vec![results],
    };
    let key_step = expanded.key.map(|(_, step)| (step, Domain::Integers));
    let roots = Roots {
        adjoined: &items.tower,
        generators: &expanded.generators,
        formulas: &formulas,
        others: key_step
            .into_iter()
            .chain(state.iter().flat_map(|state| state.operands(graph)))
            .collect(),
    };
    let emitted = emit(graph, roots, &mut spec)?;
    for operand in &mut spec.operands {
        interface::complete(operand, items)?;
    }

    emitted.nodes.finish(&emitted.results.concat(), &mut spec);
    crate::emit::check_constants(&spec)?;
    secrets::check(
        &spec,
        key,
        state
            .as_ref()
            .map_or(spec.operands.len(), State::first_operand),
    )?;
    if let Some(state) = state {
        state.divide(&emitted, &mut spec, items)?;
    }
    clauses::check_carry(&spec, items)?;
    Ok(spec)
}

fn expand<'a>(tree: &'a Tree<'a>) -> Result<Expanded<'a>, Error> {
    let items = &tree.items;
    let mut layouts = items
        .declarations
        .values()
        .flat_map(|declared| &declared.layout);
    let graph = Graph {
        has_modulus: tree.modulus.is_some(),
        truncates: tree.is_signed() || layouts.any(|layout| layout.signed == Some(true)),
        ..Graph::default()
    };
    let tokens = tree
        .clauses
        .expression
        .map_or(0, |expression| expression.tokens.len());
    let mut expander = Expander::new(&items.declarations, graph, tokens);
    let generators = expander.adjoin(&items.tower)?;
    let value = match &tree.expression {
        Some(expression) => expander.whole(expression)?,
        None => Value::NOTHING,
    };
    let modulus = tree.modulus.clone().map(|written| match written {
        Written::Constant(value) => Modulus::Constant(value),
        Written::Operand(token) => Modulus::Operand(expander.operand(token)),
    });
    let key = items.key.map(|token| {
        let index = expander.operand(token);
        (
            index,
            expander.graph.leaf(Op::Operand(index), false, token.span),
        )
    });
    Ok(Expanded {
        graph: expander.graph,
        operands: expander.operands,
        generators,
        value,
        modulus,
        key,
    })
}

/// The spec as far as its clauses tell, with one element of each operand and no formula.
fn from_clauses(tree: &Tree, expanded: &Expanded, text: String) -> Spec {
    let Tree { clauses, items, .. } = tree;
    let element = |token: &&Token| interface::element(token.name(), token.span, tree);
    Spec {
        text,
        limbs: tree.limbs.clone(),
        limbs_span: clauses.limbs.span(),
        symbols: tree.symbols.in_order.clone(),
        limb_bits: clauses.limb_bits,
        modulus: expanded.modulus.clone(),
        modulus_span: clauses
            .modulus
            .map(|clause| clause.span())
            .unwrap_or_default(),
        montgomery: items.montgomery.is_some(),
        carry_out: items.carry_out.is_some(),
        split: items.split,
        flag_free: items.flag_free.is_some(),
        signed: tree.is_signed(),
        lazy: items.lazy.is_some(),
        constant_time: items.constant_time.is_some(),
        lanes: None,
        native: clauses.native.is_some(),
        tower: vec![],
        operands: expanded.operands.iter().map(element).collect(),
        nodes: vec![],
        loops: vec![],
        tables: vec![],
        results: vec![],
        outputs: vec![],
        across: None,
    }
}
