//! Finds the clauses of a spec, and reads its lengths and its modulus.

use std::collections::HashMap;

use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, ToPrimitive};

use super::expression::read;
use super::slips::NO_POWER;
use super::text::spell;
use super::token::Cursor;
use crate::expand::constant;
use crate::{Error, Length, MAX_LIMBS, Span, Token, TokenKind, catalogue};

/// `EXPRESSION [mod MODULUS] over WIDTH ITEMS`, or `prepare MODULUS over ..`.
pub(crate) struct Clauses<'a> {
    /// `None` for `prepare`.
    pub expression: Option<Cursor<'a>>,
    pub modulus: Option<Cursor<'a>>,
    pub limbs: Cursor<'a>,
    pub limb_bits: u32,
    /// For `over i128` and its like, the count of limbs and whether it is signed.
    pub native: Option<(u32, bool)>,
    pub items: Cursor<'a>,
}

impl<'a> Clauses<'a> {
    pub fn find(mut input: Cursor<'a>) -> Result<Self, Error> {
        if input.is_empty() {
            return Err(input.expected("a spec, such as `a - b over 4 limbs`"));
        }
        let all = input;
        // `over` is also a fine name for an operand, so it is the keyword only after a value.
        let mut front =
            input.take_until(|at| at > 0 && all.has(at, "over") && all.tokens[at - 1].ends_value());
        if input.is_empty() {
            input = all;
            front = input.take_until(|at| all.has(at, "over"));
        }
        if input.take().is_none() {
            return Err(missing_over(all));
        }

        let ends_clause = input.tokens.len() == 1 || input.has(1, ",") || input.has(1, "mod");
        let native = input
            .peek()
            .filter(|_| ends_clause)
            .and_then(native_integer);
        let (limbs, limb_bits) = match native {
            Some(_) => (input.take_until(|at| at > 0), 64),
            None => take_limbs(&mut input)?,
        };
        if input.has(0, "mod") {
            return Err(Error::new(
                input.here(),
                "`mod` comes before `over`: write `a * b mod m over 8 limbs`",
            ));
        }
        if !input.is_empty() && !input.has(0, ",") {
            return Err(input.expected("`,` after `limbs`"));
        }

        let names_modulus = |token: &Token| {
            token.kind == TokenKind::Number || (token.is_name() && !token.is("mod"))
        };
        let (expression, modulus) =
            if front.has(0, "prepare") && front.tokens.get(1).is_some_and(names_modulus) {
                front.take();
                (None, Some(front))
            } else {
                let expression = front.take_until(|at| all.has(at, "mod"));
                (Some(expression), front.take().map(|_| front))
            };
        Ok(Self {
            expression,
            modulus,
            limbs,
            limb_bits,
            native,
            items: input,
        })
    }

    /// From `over` up to the items.
    pub fn spell_width(&self) -> String {
        let count = spell(self.limbs.tokens);
        let limb_type = if self.limb_bits == 64 { "u64 " } else { "" };
        let plural = if count == "1" { "" } else { "s" };
        match self.native {
            Some(_) => format!("over {count}"),
            None => format!("over {count} {limb_type}limb{plural}"),
        }
    }
}

/// The 64-bit limbs of the host's integer `word`, and whether it is signed.
pub(crate) fn native_integer(word: &Token) -> Option<(u32, bool)> {
    let place = ["u64", "i64", "u128", "i128"]
        .iter()
        .position(|name| word.is(name))?;
    Some((1 + place as u32 / 2, place % 2 == 1))
}

/// Takes `N [u64] limbs`, and gives N and the bits in a limb.
fn take_limbs<'a>(input: &mut Cursor<'a>) -> Result<(Cursor<'a>, u32), Error> {
    let rest = *input;
    let is_unit = |at| rest.has(at, "limbs") || rest.has(at, "limb");
    let is_member = |at| at > 0 && (rest.has(at - 1, "::") || rest.has(at - 1, "."));
    let mut limbs = input.take_until(|at| is_unit(at) && !is_member(at) && !is_unit(at + 1));
    if input.take().is_none() {
        let count = { rest }.take_until(|at| rest.has(at, ","));
        return Err(
            count.error("missing `limbs`: write `over 4 limbs`, `over 2 u64 limbs` or `over u128`")
        );
    }
    let bits = take_limb_type(&mut limbs)?;
    Ok((limbs, bits))
}

fn missing_over(all: Cursor) -> Error {
    let front = { all }.take_until(|at| all.has(at, ","));
    let span = match front.tokens {
        [.., count, unit] if unit.is("limbs") || unit.is("limb") => count.span,
        _ => front.span(),
    };
    Error::new(
        span,
        "missing `over`: follow the expression with its width, as in `a - b over 4 limbs`",
    )
}

fn take_limb_type(limbs: &mut Cursor) -> Result<u32, Error> {
    let [count @ .., word] = limbs.tokens else {
        return Ok(32);
    };
    let bits = match &*word.text {
        _ if count.last().is_some_and(|token| token.is("as")) => return Ok(32),
        "u32" => 32,
        "u64" => 64,
        "u8" | "u16" | "u128" | "usize" | "i32" | "i64" => {
            return Err(
                word.error("limbs are `u32` or `u64`: write `over 4 limbs`, or `over 2 u64 limbs`")
            );
        }
        _ => return Ok(32),
    };
    *limbs = Cursor::new(count, word.span);
    Ok(bits)
}

/// The value of a count that has only numbers in it, such as `8` or a macro's `2 * $n`.
pub(crate) fn literal_count(count: Cursor) -> Result<Option<BigInt>, Error> {
    if count.is_empty() || count.tokens.iter().any(Token::is_name) {
        Ok(None)
    } else {
        constant(&read(count)?)
    }
}

/// The symbolic lengths seen so far.
#[derive(Default)]
pub(crate) struct Symbols {
    pub in_order: Vec<(Span, String)>,
    places: HashMap<String, Span>,
}

impl Symbols {
    pub fn length(&mut self, count: Cursor) -> Result<Length, Error> {
        if !count.tokens.iter().any(Token::is_name) {
            let range = format!("write a count from 1 to {MAX_LIMBS}");
            let value = literal_count(count)?
                .ok_or_else(|| count.error(format!("expected a count of limbs: {range}")))?;
            return match value.to_u32() {
                Some(limbs @ 1..=MAX_LIMBS) => Ok(Length::Literal(limbs)),
                _ if value.is_positive() => Err(count.error(format!("too many limbs: {range}"))),
                _ => Err(count.error(format!("a number needs at least one limb: {range}"))),
            };
        }
        if let Some(pair) = count.tokens.windows(2).find(|pair| {
            pair[0].kind == TokenKind::Number && pair[1].is_name() && !pair[1].is("as")
        }) {
            return Err(pair[1].error(format!(
                "unexpected `{}` after a count of limbs: remove it, or put `,` before it",
                pair[1].text
            )));
        }
        // Rust takes a const parameter as an array's length only if it stands alone.
        let count = Some(count.unwrapped())
            .filter(|bare| bare.tokens.len() == 1)
            .unwrap_or(count);
        let spelling = spell(count.unwrapped().tokens);
        let place = self.places.entry(spelling).or_insert_with_key(|spelling| {
            self.in_order.push((count.span(), spelling.clone()));
            count.span()
        });
        Ok(Length::Symbolic(*place))
    }
}

/// A modulus as it is written.
#[derive(Clone)]
pub(crate) enum Written<'a> {
    Constant(BigUint),
    Operand(&'a Token),
}

pub(crate) fn modulus(clause: Cursor<'_>) -> Result<Written<'_>, Error> {
    const BIND_IT: &str = "for a value of your own, write `mod m over N limbs, m = VALUE`";
    let tokens = clause.unwrapped().tokens;
    match tokens {
        [] => return Err(clause.expected("a modulus after `mod`")),
        [name] if name.is_name() && !matches!(name.name(), "true" | "false" | "_") => {
            return Ok(Written::Operand(name));
        }
        _ => {}
    }
    if tokens.iter().any(|token| token.is("::")) {
        let path = spell(tokens);
        return catalogue::find(&path)
            .map(Written::Constant)
            .ok_or_else(|| {
                clause.error(format!(
                    "`{path}` is not in the catalogue, which has {}; {BIND_IT}",
                    catalogue::choices(&path)
                ))
            });
    }
    if let Some(caret) = tokens.iter().find(|token| token.is("^")) {
        let advice = "write `1 << k`, as in `(1 << 255) - 19`";
        return Err(caret.error(format!("{NO_POWER}: {advice}")));
    }
    match constant(&read(clause)?)? {
        Some(value) if value >= 2.into() => Ok(Written::Constant(value.into_parts().1)),
        Some(_) => Err(clause.error("a modulus must be at least 2")),
        None if tokens.iter().any(Token::is_name) => Err(clause.error(format!(
            "a modulus is a constant, a path or one operand; {BIND_IT}"
        ))),
        None => Err(clause.error("a modulus must be one number, from 2 up to what N limbs hold")),
    }
}
