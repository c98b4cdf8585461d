//! Reads what follows an operand's `:`, such as `8`, `signed 4`, `63 bits`, `lazy`, `[_; 16]` or `[_]`.

use num_traits::ToPrimitive;

use super::clauses::{Symbols, literal_count, native_integer};
use super::token::Cursor;
use crate::{Error, Length, MAX_ENTRIES, Shape, Span, Token, TokenKind};

const ADVICE: &str = "write a count of limbs, `u32` or `bool`, as in `b: 8`";
const QUALIFIERS: [&str; 4] = ["signed", "lazy", "public", "base"];
const OTHER_TYPES: [&str; 14] = [
    "u8", "u16", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32", "f64",
    "int",
];

/// How an operand is declared.
#[derive(Clone, Default)]
pub(crate) struct Layout {
    pub span: Span,
    /// Of one element, unless that has N limbs.
    pub shape: Option<Shape>,
    pub dimensions: Vec<usize>,
    /// It is any number of entries, each as the rest says.
    pub is_table: bool,
    /// Each element is below 2 to this power.
    pub bits: Option<u32>,
    /// Unless it is as the spec says.
    pub signed: Option<bool>,
    pub lazy: bool,
    pub public: bool,
    pub base: bool,
}

/// What the rest of the spec says, which decides how a declaration is read.
pub(crate) struct Context {
    /// In N limbs, or in the most limbs if N is symbolic.
    pub most_bits: u32,
    pub native: bool,
    pub has_modulus: bool,
    pub has_tower: bool,
}

impl Context {
    /// The value of the count in `COUNT bits`.
    fn bits(&self, count: Cursor) -> Result<u32, Error> {
        let most = self.most_bits;
        let bits = literal_count(count)?.and_then(|bits| bits.to_u32());
        bits.filter(|bits| (1..=most).contains(bits))
            .ok_or_else(|| {
                count.error(format!(
                    "a count of bits is a literal from 1 to {most}, since the operand has N limbs"
                ))
            })
    }
}

/// The count in `COUNT bits`. Alone, or as in `2 * bits`, the word is a constant of the host.
fn count_of_bits(width: Cursor<'_>) -> Option<Cursor<'_>> {
    let (unit, count) = width.tokens.split_last()?;
    let has_count = count.last().is_some_and(Token::ends_value);
    (has_count && (unit.is("bits") || unit.is("bit"))).then(|| Cursor::new(count, unit.span))
}

/// What stands around the width of an element.
#[derive(Default)]
struct Wrapping<'a> {
    qualifiers: Vec<&'a Token>,
    is_table: bool,
    /// Of its arrays, outermost first.
    lengths: Vec<usize>,
}

impl<'a> Wrapping<'a> {
    /// Takes it off `width`.
    fn take(width: &mut Cursor<'a>) -> Result<Self, Error> {
        let mut wrapping = Self::default();
        let mut entries = 1;
        loop {
            if let Some(word) = take_qualifier(width) {
                wrapping.qualifiers.push(word);
                continue;
            }
            let Some(mut inside) = bracketed(*width) else {
                return Ok(wrapping);
            };
            let all = inside;
            let element = inside.take_until(|at| all.has(at, ";"));
            if inside.take().is_some() {
                let length = array_length(inside, MAX_ENTRIES / entries)?;
                wrapping.lengths.push(length);
                entries *= length;
            } else if wrapping.is_table || !wrapping.lengths.is_empty() {
                return Err(width.error(
                    "only the outermost brackets may have no length: write one, as in `[_; 2]`",
                ));
            } else {
                wrapping.is_table = true;
            }
            *width = element;
        }
    }
}

/// Takes a word such as `signed`, unless it starts an expression of the host's, as in `base::N`.
fn take_qualifier<'a>(width: &mut Cursor<'a>) -> Option<&'a Token> {
    let mut rest = *width;
    let word = rest
        .take()
        .filter(|word| QUALIFIERS.contains(&&*word.text))?;
    let starts_width = match rest.peek() {
        Some(next) if next.is_name() => !next.is("as"),
        Some(next) => next.kind == TokenKind::Number || bracketed(rest).is_some(),
        None => true,
    };
    if !starts_width {
        return None;
    }
    *width = rest;
    Some(word)
}

/// The inside of `width`, if all of it is in square brackets.
fn bracketed(mut width: Cursor<'_>) -> Option<Cursor<'_>> {
    width.group("[").filter(|_| width.is_empty())
}

fn array_length(count: Cursor, most: usize) -> Result<usize, Error> {
    let length = literal_count(count)?.and_then(|count| count.to_usize());
    length
        .filter(|length| (1..=most).contains(length))
        .ok_or_else(|| {
            count.error(format!(
                "an array holds 1 to {MAX_ENTRIES} values, and its length is a literal"
            ))
        })
}

/// The lengths of the array that `width` declares, if it declares one. A table has none.
pub(crate) fn dimensions(mut width: Cursor) -> Result<Vec<usize>, Error> {
    let wrapping = Wrapping::take(&mut width)?;
    Ok(if wrapping.is_table {
        vec![]
    } else {
        wrapping.lengths
    })
}

impl Layout {
    pub fn read(whole: Cursor, context: &Context, symbols: &mut Symbols) -> Result<Self, Error> {
        let mut layout = Self {
            span: whole.span(),
            ..Self::default()
        };
        let mut width = whole;
        let Wrapping {
            qualifiers,
            is_table,
            lengths,
        } = Wrapping::take(&mut width)?;
        layout.is_table = is_table;
        layout.dimensions = lengths;
        let is_blank = matches!(width.tokens, [word] if word.is("_"));
        if let Some(count) = count_of_bits(width) {
            layout.bits = Some(context.bits(count)?);
            layout.signed = Some(false);
        } else if !(is_blank || (width.is_empty() && !qualifiers.is_empty())) {
            layout.shape = Some(layout.element(width, context, symbols)?);
        }
        let has_limbs = matches!(layout.shape, None | Some(Shape::Limbs(_)));
        if !has_limbs && !layout.dimensions.is_empty() {
            let advice = "write `b: 8` for a number of 8 limbs, or `s: [_; 8]` for 8 numbers";
            return Err(whole.error(format!("not a width: {advice}")));
        }
        for word in qualifiers {
            let name = &word.text;
            let advice = format!("remove it, or write `({name})` for a constant of that name");
            let refuse = |needs| Err(word.error(format!("`{name}` needs {needs}: {advice}")));
            match &*word.text {
                "signed" if !has_limbs => return refuse("a count of limbs"),
                "signed" if layout.bits.is_some() => {
                    return refuse("a count of limbs, not of bits");
                }
                "lazy" if !context.has_modulus => return refuse("a modulus"),
                "base" if !context.has_tower => return refuse("an `adjoin`"),
                "signed" => layout.signed = Some(true),
                "lazy" => layout.lazy = true,
                "base" => layout.base = true,
                _ => layout.public = true,
            }
        }
        Ok(layout)
    }

    fn element(
        &mut self,
        width: Cursor,
        context: &Context,
        symbols: &mut Symbols,
    ) -> Result<Shape, Error> {
        let tokens = width.unwrapped().tokens;
        if let ([word], true) = (tokens, context.native)
            && let Some((limbs, signed)) = native_integer(word)
        {
            self.signed = Some(signed);
            return Ok(Shape::Limbs(Length::Literal(limbs)));
        }
        let not_a_width = || Err(width.error(format!("not a width: {ADVICE}")));
        match tokens {
            [word] if word.is("bool") => Ok(Shape::Bool),
            [word] if word.is("u32") => Ok(Shape::Word),
            [] => Err(width.error(format!("missing width: {ADVICE}"))),
            _ if context.native => Err(width.error(
                "with the host's own integers, declare `u64`, `u128`, `i64`, `i128`, `u32` or `bool`",
            )),
            [word] if word.is("prepared") => Ok(Shape::Prepared),
            [first, ..] if first.is("[") || first.is("&") => not_a_width(),
            [word] if OTHER_TYPES.contains(&&*word.text) => not_a_width(),
            [_, last] if last.is("limbs") || last.is("limb") => {
                Err(last.error(format!("remove `{}`: {ADVICE}", last.text)))
            }
            _ => symbols.length(width).map(Shape::Limbs),
        }
    }
}
