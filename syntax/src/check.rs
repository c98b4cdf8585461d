//! From a tree to a [`Spec`], with the checks that look at more than one clause.

use std::collections::HashSet;

use crate::emit::{Roots, emit};
use crate::expand::Expander;
use crate::expand::graph::Graph;
use crate::expand::value::Value;
use crate::parse::Tree;
use crate::read::clauses::Written;
use crate::read::declaration::Layout;
use crate::read::items::{Declarations, Items};
use crate::{Error, Length, MAX_ROW_LIMBS, Modulus, Operand, Output, Shape, Span, Spec, Token};

/// Checks `tree`, whose items may also speak of `destinations`.
pub(crate) fn check(tree: &Tree, destinations: &HashSet<&str>) -> Result<Spec, Vec<Error>> {
    let Tree { clauses, items, .. } = tree;
    check_items(tree)?;
    let signed = items.signed.is_some() || clauses.native.is_some_and(|native| native.1);
    let mut layouts = items
        .declarations
        .values()
        .flat_map(|declared| &declared.layout);
    let graph = Graph {
        has_modulus: tree.modulus.is_some(),
        truncates: signed || layouts.any(|layout| layout.signed == Some(true)),
        ..Graph::default()
    };
    let tokens = clauses
        .expression
        .map_or(0, |expression| expression.tokens.len());
    let mut expander = Expander::new(&items.declarations, graph, tokens);
    let generators = expander.adjoin(&items.tower)?;
    let value = tree
        .expression
        .as_ref()
        .map(|expression| expander.whole(expression));
    let value = value.transpose()?.unwrap_or(Value::NOTHING);
    expander.graph.mark_integers();
    let modulus = tree.modulus.clone().map(|written| match written {
        Written::Constant(value) => Modulus::Constant(value),
        Written::Operand(token) => Modulus::Operand(expander.operand(token)),
    });
    let names: HashSet<_> = expander.operands.iter().map(|token| token.name()).collect();
    check_used(&items.declarations, |name| {
        names.contains(name) || destinations.contains(name)
    })?;

    let mut spec = Spec {
        text: tree.spell(|name| names.contains(name)),
        limbs: tree.limbs.clone(),
        limbs_span: clauses.limbs.span(),
        symbols: tree.symbols.in_order.clone(),
        limb_bits: clauses.limb_bits,
        modulus,
        modulus_span: clauses
            .modulus
            .map(|clause| clause.span())
            .unwrap_or_default(),
        montgomery: items.montgomery.is_some(),
        carry_out: items.carry_out.is_some(),
        split: items.split,
        flag_free: items.flag_free.is_some(),
        signed,
        lazy: items.lazy.is_some(),
        constant_time: items.constant_time.is_some(),
        native: clauses.native.is_some(),
        tower: vec![],
        operands: expander
            .operands
            .iter()
            .map(|token| element(token, tree, signed))
            .collect(),
        nodes: vec![],
        loops: vec![],
        tables: vec![],
        results: vec![],
        outputs: vec![],
    };
    check_modulus(&spec, items, tree.expression.is_none())?;
    if let Some(expression) = &tree.expression {
        spec.outputs = outputs(&value, &expander.graph, tree, expression.span)?;
    }
    let arrays = value.parts().into_iter().filter_map(Value::as_array);
    let results = Vec::from_iter(arrays.map(|(_, leaves)| leaves));
    let roots = Roots {
        adjoined: &items.tower,
        generators: &generators,
        results: &results,
    };
    emit(&expander.graph, roots, &mut spec)?;
    for operand in &mut spec.operands {
        complete(operand, items)?;
    }
    check_carry(&spec, items)?;
    Ok(spec)
}

fn layout<'a>(items: &'a Items, name: &str) -> Option<&'a Layout> {
    items.declarations.get(name)?.layout.as_ref()
}

/// One element of the operand `token`, as far as is known before its uses are.
fn element(token: &Token, tree: &Tree, signed: bool) -> Operand {
    let layout = layout(&tree.items, token.name())
        .cloned()
        .unwrap_or_default();
    let shape = layout
        .shape
        .unwrap_or_else(|| Shape::Limbs(tree.limbs.clone()));
    let has_limbs = matches!(shape, Shape::Limbs(_));
    let declared = tree.items.declarations.get(token.name());
    Operand {
        name: token.name().to_owned(),
        span: token.span,
        shape,
        dimensions: vec![],
        in_extension: has_limbs && !layout.base && !tree.items.tower.is_empty(),
        signed: has_limbs && layout.signed.unwrap_or(signed),
        bits: layout.bits,
        lazy: layout.lazy,
        public: layout.public,
        is_residue: false,
        binding: declared.and_then(|declared| declared.binding),
    }
}

/// Turns an [`element`] into the whole operand, now that it is known to be a residue or not.
fn complete(operand: &mut Operand, items: &Items) -> Result<(), Error> {
    let layout = layout(items, &operand.name);
    operand.lazy = operand.is_residue && (operand.lazy || items.lazy.is_some());
    operand.in_extension &= operand.is_residue;
    operand.dimensions = layout.map_or(vec![], |layout| layout.dimensions.clone());
    operand
        .dimensions
        .extend(operand.in_extension.then(|| items.degree()));
    if let (Shape::Limbs(element), [_, ..]) = (&operand.shape, &operand.dimensions[..]) {
        let span = layout.map_or(operand.span, |layout| layout.span);
        operand.shape = Shape::Limbs(row(element, operand.count(), span)?);
    }
    Ok(())
}

/// The length of `count` elements in a row.
fn row(element: &Length, count: usize, span: Span) -> Result<Length, Error> {
    let message = match *element {
        Length::Literal(limbs) if limbs as usize * count <= MAX_ROW_LIMBS as usize => {
            return Ok(Length::Literal(limbs * count as u32));
        }
        Length::Literal(_) => &format!(
            "an operand or a result has at most {MAX_ROW_LIMBS} limbs in all: divide this array"
        ),
        Length::Symbolic(_) => {
            "an operand or a result with several elements needs a literal count of limbs"
        }
    };
    Err(Error::new(span, message))
}

fn outputs(value: &Value, graph: &Graph, tree: &Tree, span: Span) -> Result<Vec<Output>, Error> {
    let (mut outputs, mut start) = (vec![], 0);
    for (dimensions, leaves) in value.parts().into_iter().filter_map(Value::as_array) {
        let first = &graph[leaves[0]];
        if !dimensions.is_empty() && leaves.iter().any(|&id| graph[id].is_bool) {
            return Err(Error::new(
                first.span,
                "an array in a result holds numbers: return `bool`s in a tuple",
            ));
        }
        let are_integers = !graph.has_modulus || leaves.iter().any(|&id| graph[id].is_integer);
        let in_extension = !first.is_bool && !are_integers && !tree.items.tower.is_empty();
        let mut dimensions = dimensions.to_vec();
        dimensions.extend(in_extension.then(|| tree.items.degree()));
        let count = dimensions.iter().product();
        if !dimensions.is_empty() && !tree.is_table {
            row(&tree.limbs, count, span)?;
        }
        outputs.push(Output {
            results: start..start + count,
            is_count: dimensions.is_empty() && first.is_count() && are_integers,
            dimensions,
            in_extension,
        });
        start += count;
    }
    match outputs.is_empty() {
        true => Err(Error::new(
            span,
            "this gives no result: end it with a value",
        )),
        false => Ok(outputs),
    }
}

/// Refuses an item that the clauses leave no meaning for.
fn check_items(tree: &Tree) -> Result<(), Error> {
    let Tree { clauses, items, .. } = tree;
    let (has_modulus, is_prepare) = (tree.modulus.is_some(), tree.expression.is_none());
    let adjoin = items.tower.first().map(|adjoin| adjoin.name.span);
    let native = clauses.native.map(|_| clauses.limbs.span());
    let signed_native = native.filter(|_| clauses.native.is_some_and(|native| native.1));
    let is_symbolic = matches!(tree.limbs, Length::Symbolic(_));
    let conflicts = [
        (
            items.lazy,
            !has_modulus,
            "`lazy` needs a modulus: add `mod MODULUS` before `over`",
        ),
        (
            adjoin,
            !has_modulus,
            "`adjoin` needs a modulus: add `mod MODULUS` before `over`",
        ),
        (
            adjoin.or(native),
            is_prepare,
            "`prepare` takes only a modulus, over a count of limbs",
        ),
        (
            adjoin,
            is_symbolic,
            "an extension needs a literal count of limbs",
        ),
        (
            items.signed,
            native.is_some(),
            "the host's integer has its own sign: write `over i64` or `over i128`",
        ),
        (
            items.signed.or(signed_native),
            has_modulus,
            "a residue has no sign: declare one operand signed, and use it inside `residue(..)`",
        ),
    ];
    let mut conflicts = conflicts.into_iter().filter(|conflict| conflict.1);
    let error = conflicts.find_map(|(span, _, message)| Some(Error::new(span?, message)));
    error.map_or(Ok(()), Err)
}

fn check_carry(spec: &Spec, items: &Items) -> Result<(), Error> {
    let Some(span) = items.carry_out else {
        return Ok(());
    };
    let message = match (&spec.outputs[..], &spec.result_shapes()[0]) {
        _ if spec.modulus.is_some() => {
            "`carry_out` conflicts with a modulus, since a residue always fits: remove it"
        }
        ([output], Shape::Limbs(_)) if output.dimensions.is_empty() => return Ok(()),
        _ => "`carry_out` needs exactly one result, of N limbs: remove it",
    };
    Err(Error::new(span, message))
}

fn check_used(
    declarations: &Declarations,
    is_used: impl Fn(&str) -> bool,
) -> Result<(), Vec<Error>> {
    let unused = declarations.iter().filter(|(name, _)| !is_used(name));
    let mut errors: Vec<_> = unused
        .map(|(name, declaration)| {
            Error::new(
                declaration.span,
                format!(
                    "`{name}` is not an operand of the expression: use it, or remove this item"
                ),
            )
        })
        .collect();
    errors.sort_by_key(|error| error.span.start);
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors)
    }
}

fn check_modulus(spec: &Spec, items: &Items, is_prepare: bool) -> Result<(), Error> {
    for (index, operand) in spec.operands.iter().enumerate() {
        let Some(layout) = layout(items, &operand.name) else {
            continue;
        };
        let is_modulus = spec.modulus == Some(Modulus::Operand(index));
        let is_plain = layout.dimensions.is_empty() && !operand.signed && !operand.lazy;
        let message = match (&operand.shape, &spec.limbs) {
            (Shape::Prepared, _) if !is_modulus => "only the operand after `mod` can be `prepared`",
            _ if !is_modulus => continue,
            (Shape::Prepared, _) if is_prepare => "this is prepared already: use it after `mod`",
            (Shape::Bool, _) => "a modulus cannot be a `bool`: give it a count of limbs",
            (Shape::Limbs(Length::Literal(width)), Length::Literal(limbs)) if width > limbs => {
                "the modulus is wider than N limbs, so a result might not fit: raise N"
            }
            _ if !is_plain => "a modulus is one unsigned number: give it a count of limbs",
            _ => continue,
        };
        return Err(Error::new(layout.span, message));
    }
    let refuse = |message: &str| Err(Error::new(spec.modulus_span, message));
    match (&spec.modulus, items.montgomery) {
        (None, Some(span)) => Err(Error::new(
            span,
            "`montgomery` needs a modulus: add `mod MODULUS` before `over`",
        )),
        (Some(Modulus::Constant(_)), _) if is_prepare => {
            refuse("a constant needs no `prepare`: write it after `mod`")
        }
        (Some(Modulus::Constant(modulus)), Some(_)) if !modulus.bit(0) => {
            refuse("`montgomery` needs an odd modulus, and this one is even: remove `montgomery`")
        }
        (Some(Modulus::Constant(modulus)), _) => {
            let (bits, needed) = (
                modulus.bits(),
                modulus.bits().div_ceil(spec.limb_bits.into()),
            );
            let (limbs, what) = match spec.limbs {
                Length::Literal(limbs) => (limbs, "N"),
                Length::Symbolic(_) => (crate::MAX_LIMBS, "the most"),
            };
            if needed <= limbs.into() {
                return Ok(());
            }
            refuse(&format!(
                "this modulus has {bits} bits and needs {needed} limbs, but {what} is {limbs}"
            ))
        }
        _ => Ok(()),
    }
}
