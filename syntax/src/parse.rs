//! From text or tokens to a [`Spec`], and the checks that look at more than one clause.

use std::collections::HashSet;

use num_bigint::BigUint;

use crate::clauses::{self, Clauses, Symbols, Written};
use crate::expression::Parser;
use crate::items::{Declarations, Items};
use crate::text::spell;
use crate::token::{Cursor, assemble};
use crate::{Error, Length, Lexer, Modulus, Shape, Span, Spec, Token, kinds};

/// Parses and checks `source`. Spans are its bytes.
pub fn parse(source: &str) -> Result<Spec, Vec<Error>> {
    parse_tokens(lex(source))
}

/// Parses and checks a spec. Spans are made from those of the tokens.
pub fn parse_tokens(tokens: impl IntoIterator<Item = Token>) -> Result<Spec, Vec<Error>> {
    let tokens = assemble(tokens)?;
    let (spec, _) = read(Cursor::new(&tokens, Span::default()), &[])?;
    Ok(spec)
}

fn lex(source: &str) -> Lexer<'_> {
    Lexer::new(
        source,
        Span {
            start: 0,
            end: source.len(),
        },
    )
}

/// Reads a spec whose items may also speak of `destinations`.
pub(crate) fn read<'a>(
    input: Cursor<'a>,
    destinations: &[&str],
) -> Result<(Spec, Declarations<'a>), Vec<Error>> {
    let clauses = Clauses::find(input)?;
    let mut symbols = Symbols::default();
    let limbs = symbols.length(clauses.limbs)?;
    let items = Items::parse(clauses.items, &mut symbols)?;

    let mut parser = Parser::new(&items.declarations, limbs.clone());
    let mut results = vec![];
    if let Some(expression) = clauses.expression {
        results = parser.whole(expression)?.leaves();
        if results.is_empty() {
            return Err(expression
                .error("this gives no result: end it with a value")
                .into());
        }
    }
    let modulus = clauses
        .modulus
        .map(clauses::modulus)
        .transpose()?
        .map(|written| match written {
            Written::Constant(value) => Modulus::Constant(value),
            Written::Operand(token) => Modulus::Operand(parser.operand(token)),
        });
    let Parser {
        graph, operands, ..
    } = parser;

    let names: HashSet<&str> = operands.iter().map(|operand| &*operand.name).collect();
    check_used(&items.declarations, |name| {
        names.contains(name) || destinations.contains(&name)
    })?;
    let kept = items
        .spelled
        .iter()
        .filter(|(name, _)| name.is_none_or(|name| names.contains(name)));
    let text = kept.fold(clauses.spell(), |text, (_, item)| text + ", " + item);

    let mut spec = Spec {
        text,
        limbs,
        limbs_span: clauses.limbs.span(),
        symbols: symbols.0,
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
        operands,
        nodes: vec![],
        loops: vec![],
        results: vec![],
        signed: false,
        lazy: false,
        constant_time: false,
        native: false,
        tower: vec![],
        tables: vec![],
        outputs: (0..results.len())
            .map(|at| crate::Output {
                results: at..at + 1,
                dimensions: vec![],
                in_extension: false,
            })
            .collect(),
    };
    check_modulus(&spec, &items, clauses.expression.is_none())?;
    kinds::resolve(&graph, &results, &mut spec)?;
    if let Some(span) = items.carry_out {
        if spec.modulus.is_some() {
            return Err(Error::new(
                span,
                "`carry_out` conflicts with a modulus, since a residue always fits: remove it",
            )
            .into());
        }
        if !matches!(spec.result_shapes()[..], [Shape::Limbs(_), _]) {
            return Err(Error::new(
                span,
                "`carry_out` needs exactly one result, of N limbs: remove it",
            )
            .into());
        }
    }
    Ok((spec, items.declarations))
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
        let Some((shape, span)) = items
            .declarations
            .get(&*operand.name)
            .and_then(|d| d.shape.as_ref())
        else {
            continue;
        };
        let is_modulus = spec.modulus == Some(Modulus::Operand(index));
        let message = match (shape, &spec.limbs) {
            (Shape::Prepared, _) if !is_modulus => "only the operand after `mod` can be `prepared`",
            (Shape::Prepared, _) if is_prepare => "this is prepared already: use it after `mod`",
            (Shape::Bool, _) if is_modulus => {
                "a modulus cannot be a `bool`: give it a count of limbs"
            }
            (Shape::Limbs(Length::Literal(width)), Length::Literal(limbs))
                if is_modulus && width > limbs =>
            {
                "the modulus is wider than N limbs, so a result might not fit: raise N"
            }
            _ => continue,
        };
        return Err(Error::new(*span, message));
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

impl Spec {
    /// This spec with `modulus` in place of its modulus operand, which leaves the operands.
    /// The new spec's spans are bytes of the text that it is parsed from.
    pub fn with_modulus(&self, modulus: &BigUint) -> Result<Self, Error> {
        let refuse = |message: String| Error::new(self.modulus_span, message);
        let (Some(Modulus::Operand(index)), false) = (&self.modulus, self.is_prepare()) else {
            return Err(refuse(
                "this spec has no operand after `mod` to replace".into(),
            ));
        };
        let name = &self.operands[*index].name;
        let tokens = assemble(lex(&self.text))?;
        let clauses = Clauses::find(Cursor::new(&tokens, Span::default()))?;
        let expression = clauses.expression.expect("it is not `prepare`").tokens;
        let mut text = spell(expression);
        if let Some(token) = expression.iter().find(|token| token.name() == name) {
            text = format!("{{ let {} = {modulus:#x}; {text} }}", token.text);
        }
        let limb_type = if self.limb_bits == 64 { "u64 " } else { "" };
        text += &format!(
            " mod {modulus:#x} over {} {limb_type}limbs",
            self.spelling(&self.limbs)
        );
        let first = |errors: Vec<Error>| refuse(errors[0].message.clone());
        for (declared, item) in Items::parse(clauses.items, &mut Symbols::default())
            .map_err(first)?
            .spelled
        {
            if declared != Some(name) {
                text += &format!(", {item}");
            }
        }
        let spec = parse(&text).map_err(first)?;
        Ok(Self {
            flag_free: self.flag_free,
            split: self.split,
            ..spec
        })
    }
}
