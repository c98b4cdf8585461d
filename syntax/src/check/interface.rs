//! How operands and results are stored.

use crate::expand::graph::Graph;
use crate::expand::value::Value;
use crate::parse::Tree;
use crate::read::items::Items;
use crate::{Error, Length, MAX_ROW_LIMBS, Operand, Output, Shape, Span};

/// One element of the operand `name`, as far as is known before its uses are.
pub(super) fn element(name: &str, span: Span, tree: &Tree) -> Operand {
    let layout = tree.items.layout(name).cloned().unwrap_or_default();
    let shape = layout.shape.unwrap_or(Shape::Limbs(tree.limbs.clone()));
    let has_limbs = matches!(shape, Shape::Limbs(_));
    let declared = tree.items.declarations.get(name);
    Operand {
        name: name.to_owned(),
        span,
        shape,
        dimensions: vec![],
        is_table: layout.is_table,
        in_extension: has_limbs && !layout.base && !tree.items.tower.is_empty(),
        signed: has_limbs && layout.signed.unwrap_or(tree.is_signed()),
        bits: layout.bits,
        lazy: layout.lazy,
        public: layout.public,
        is_residue: false,
        binding: declared.and_then(|declared| declared.binding),
    }
}

/// Turns an [`element`] into the whole operand, now that it is known to be a residue or not.
pub(super) fn complete(operand: &mut Operand, items: &Items) -> Result<(), Error> {
    let layout = items.layout(&operand.name);
    operand.lazy = operand.is_residue && (operand.lazy || items.lazy.is_some());
    operand.in_extension &= operand.is_residue;
    operand.dimensions = layout.map_or(vec![], |layout| layout.dimensions.clone());
    if operand.in_extension {
        operand.dimensions.push(items.degree());
    }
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

/// The results that `value`, the whole formula at `span`, gives.
pub(super) fn outputs(
    value: &Value,
    graph: &Graph,
    tree: &Tree,
    span: Span,
) -> Result<Vec<Output>, Error> {
    let mut outputs = vec![];
    let mut start = 0;
    for (dimensions, leaves) in value.parts().into_iter().filter_map(Value::as_array) {
        let first = &graph[leaves[0]];
        if !dimensions.is_empty() && leaves.iter().any(|&id| graph[id].is_bool) {
            let message = "an array in a result holds numbers: return `bool`s in a tuple";
            return Err(Error::new(first.span, message));
        }
        let are_integers = !graph.has_modulus || leaves.iter().any(|&id| graph[id].is_integer);
        let in_extension = !first.is_bool && !are_integers && !tree.items.tower.is_empty();
        let mut dimensions = dimensions.to_vec();
        if in_extension {
            dimensions.push(tree.items.degree());
        }
        let count = dimensions.iter().product();
        if !dimensions.is_empty() && !tree.is_table {
            row(&tree.limbs, count, span)?;
        }
        let is_count = dimensions.is_empty() && first.is_count() && are_integers;
        outputs.push(Output {
            results: start..start + count,
            dimensions,
            in_extension,
            own_shape: is_count.then_some(Shape::Word),
        });
        start += count;
    }
    if outputs.is_empty() {
        return Err(Error::new(
            span,
            "this gives no result: end it with a value",
        ));
    }
    Ok(outputs)
}
