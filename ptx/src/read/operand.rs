//! Gives the tokens of one operand their form, and works out constant expressions.

use super::lexer::{Kind, Token};
use crate::ast::Operand;

/// Splits at the commas that are outside all brackets.
pub fn split<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    let parts = tokens.split(move |token| {
        depth += nesting(token);
        depth == 0 && token.text == ","
    });
    parts.filter(move |_| !tokens.is_empty())
}

/// 1 for an opening bracket and -1 for a closing one.
pub fn nesting(token: &Token) -> i32 {
    match token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// `None` if the tokens cannot be one operand. Their nesting must have been limited already.
pub fn operand(source: &str, tokens: &[Token], is_call: bool) -> Option<Operand> {
    let (first, last) = (tokens.first()?, tokens.last()?);
    let inner = tokens.get(1..tokens.len() - 1).unwrap_or_default();
    let items = || -> Option<Vec<_>> {
        let item = |tokens| operand(source, tokens, false);
        split(inner).map(item).collect()
    };
    let text = || source[first.start..last.end()].to_owned();
    let known = match (first.text, last.text) {
        ("{", "}") => return items().map(Operand::Vector),
        ("(", ")") if is_call => return items().map(Operand::List),
        ("[", "]") => address(inner),
        _ if is_float(tokens) => Some(Operand::Float(text())),
        _ => named(tokens).or_else(|| constant(tokens).map(Operand::Integer)),
    };
    if known.is_some() {
        return known;
    }
    // Two values side by side mean that a comma or a semicolon was left out.
    let is_value = |token: &Token| matches!(token.kind, Kind::Word | Kind::Number);
    let ends_value = |token: &Token| is_value(token) || matches!(token.text, "]" | "}");
    let mut pairs = tokens.windows(2);
    if pairs.any(|pair| ends_value(&pair[0]) && is_value(&pair[1])) {
        return None;
    }
    let words = tokens.iter().filter(|token| token.kind == Kind::Word);
    let names = words.map(|token| token.text.to_owned()).collect();
    Some(Operand::Other {
        text: text(),
        names,
    })
}

/// A leading name with its components, as in `%tid.x`, and the tokens after it.
fn name<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(String, &'t [Token<'a>])> {
    tokens.first().filter(|token| token.kind == Kind::Word)?;
    let is_component = |token: &&Token| token.kind == Kind::Dotted;
    let (name, rest) = tokens.split_at(1 + tokens[1..].iter().take_while(is_component).count());
    Some((name.iter().map(|token| token.text).collect(), rest))
}

fn offset(tokens: &[Token]) -> Option<i64> {
    match tokens.first().map(|token| token.text) {
        None => Some(0),
        Some("+" | "-") => constant(tokens).map(|value| value as i64),
        Some(_) => None,
    }
}

fn address(tokens: &[Token]) -> Option<Operand> {
    let (base, offset) = match name(tokens) {
        Some((base, rest)) => (Some(base), offset(rest)?),
        None => (None, constant(tokens)? as i64),
    };
    Some(Operand::Address { base, offset })
}

fn named(tokens: &[Token]) -> Option<Operand> {
    let whole = |tokens| name(tokens).and_then(|(name, rest)| rest.is_empty().then_some(name));
    if tokens[0].text == "!" {
        return whole(&tokens[1..]).map(Operand::Not);
    }
    let (first, rest) = name(tokens)?;
    Some(match rest {
        [] => Operand::Name(first),
        [bar, second @ ..] if bar.text == "|" => Operand::Pair(first, whole(second)?),
        [open, symbol, close, rest @ ..]
            if (first.as_str(), open.text, close.text) == ("generic", "(", ")") =>
        {
            Operand::Generic(symbol.text.to_owned(), offset(rest)?)
        }
        _ => Operand::Offset(first, offset(rest)?),
    })
}

fn is_float(tokens: &[Token]) -> bool {
    let number = match tokens {
        [number] => number,
        [sign, number] if sign.text == "-" => number,
        _ => return false,
    };
    let is_exact = matches!(number.text.get(..2), Some("0f" | "0F" | "0d" | "0D"));
    let is_decimal = || number.text.contains(['.', 'e', 'E']) && number.text.parse::<f64>().is_ok();
    number.kind == Kind::Number && (is_exact || is_decimal())
}

/// An integer literal in any of PTX's bases.
pub fn integer(text: &str) -> Option<u64> {
    let text = text.strip_suffix('U').unwrap_or(text);
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

/// A value in a constant expression, where signedness decides what `>>` and `/` do.
#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_signed: bool,
}

fn constant(mut tokens: &[Token]) -> Option<u64> {
    let value = binary(&mut tokens, 0)?;
    tokens.is_empty().then_some(value.bits)
}

fn binary(tokens: &mut &[Token], weakest: usize) -> Option<Value> {
    const LEVELS: [&[&str]; 6] = [
        &["|"],
        &["^"],
        &["&"],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
    ];
    let mut left = unary(tokens)?;
    while let Some(operator) = tokens.first().map(|token| token.text)
        && let Some(level) = LEVELS.iter().position(|level| level.contains(&operator))
        && level >= weakest
    {
        *tokens = &tokens[1..];
        let right = binary(tokens, level + 1)?;
        let (a, b) = (left.bits, right.bits);
        let is_signed = match operator {
            "<<" | ">>" => left.is_signed,
            "%" => true,
            _ => left.is_signed && right.is_signed,
        };
        let bits = match operator {
            "|" => a | b,
            "^" => a ^ b,
            "&" => a & b,
            "<<" => a.checked_shl(b.try_into().ok()?)?,
            ">>" if is_signed => (a as i64).checked_shr(b.try_into().ok()?)? as u64,
            ">>" => a.checked_shr(b.try_into().ok()?)?,
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            "*" => a.wrapping_mul(b),
            "/" if is_signed => (a as i64).checked_div(b as i64)? as u64,
            "/" => a.checked_div(b)?,
            _ => a.checked_rem(b)?,
        };
        left = Value { bits, is_signed };
    }
    Some(left)
}

fn unary(tokens: &mut &[Token]) -> Option<Value> {
    let is_sign = |token: &&Token| matches!(token.text, "+" | "-" | "~" | "!");
    let (signs, rest) = tokens.split_at(tokens.iter().take_while(is_sign).count());
    let (first, rest) = rest.split_first()?;
    *tokens = rest;
    let value = if first.text == "(" {
        let value = binary(tokens, 0)?;
        tokens.split_off_first().filter(|token| token.text == ")")?;
        value
    } else {
        let bits = integer(first.text)?;
        let is_signed = !first.text.ends_with('U') && bits >> 63 == 0;
        Value { bits, is_signed }
    };
    Some(signs.iter().rfold(value, |value, sign| {
        let (bits, is_signed) = match sign.text {
            "-" => (value.bits.wrapping_neg(), value.is_signed),
            "~" => (!value.bits, false),
            "!" => (u64::from(value.bits == 0), true),
            _ => (value.bits, value.is_signed),
        };
        Value { bits, is_signed }
    }))
}
