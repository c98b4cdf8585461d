//! The checks that look at more than one clause.

use crate::parse::Tree;
use crate::read::items::{Declarations, Items};
use crate::{Error, Length, Modulus, Shape, Span, Spec};

/// Refuses an item that the clauses leave no meaning for.
pub(super) fn check_items(tree: &Tree) -> Result<(), Error> {
    let Tree { clauses, items, .. } = tree;
    let refuse = |item: Option<Span>, message: &str| match item {
        Some(span) => Err(Error::new(span, message)),
        None => Ok(()),
    };
    let adjoin = items.tower.first().map(|adjoin| adjoin.name.span);
    let native = clauses.native.map(|_| clauses.limbs.span());
    if tree.modulus.is_none() {
        refuse(
            items.lazy,
            "`lazy` needs a modulus: add `mod MODULUS` before `over`",
        )?;
        refuse(
            adjoin,
            "`adjoin` needs a modulus: add `mod MODULUS` before `over`",
        )?;
    }
    if tree.expression.is_none() {
        let key = items.key.map(|key| key.span);
        refuse(
            adjoin.or(native).or(key),
            "`prepare` takes only a modulus, over a count of limbs",
        )?;
    }
    if matches!(tree.limbs, Length::Symbolic(_)) {
        refuse(adjoin, "an extension needs a literal count of limbs")?;
    }
    if native.is_some() {
        refuse(
            items.signed,
            "the host's integer has its own sign: write `over i64` or `over i128`",
        )?;
    }
    if tree.modulus.is_some() {
        let signed = items.signed.or(native.filter(|_| tree.is_signed()));
        refuse(
            signed,
            "a residue has no sign: declare one operand signed, and use it inside `residue(..)`",
        )?;
    }
    Ok(())
}

pub(super) fn check_carry(spec: &Spec, items: &Items) -> Result<(), Error> {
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

pub(super) fn check_used(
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

pub(super) fn check_modulus(spec: &Spec, items: &Items, is_prepare: bool) -> Result<(), Error> {
    for (index, operand) in spec.operands.iter().enumerate() {
        let Some(layout) = items.layout(&operand.name) else {
            continue;
        };
        let is_modulus = spec.modulus == Some(Modulus::Operand(index));
        let is_scalar = layout.dimensions.is_empty() && !layout.is_table;
        let is_plain = is_scalar && !operand.signed && !operand.lazy;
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
    check_constant_modulus(spec, items, is_prepare)
}

fn check_constant_modulus(spec: &Spec, items: &Items, is_prepare: bool) -> Result<(), Error> {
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
            let bits = modulus.bits();
            let needed = bits.div_ceil(spec.limb_bits.into());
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
