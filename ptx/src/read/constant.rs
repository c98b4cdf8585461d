//! Literals and constant expressions, as ptxas works them out: in 64 bits, signed or not.

use super::lexer::{Kind, Token};

/// Why some tokens are not what they should be.
pub type Reason = &'static str;

pub const MALFORMED: Reason = "it is not an operand that this reader knows";

/// From the weakest to the strongest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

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

/// Whether the tokens are a floating-point literal, with its sign if it may have one.
pub fn is_float(tokens: &[Token]) -> bool {
    let (number, is_negated) = match tokens {
        [number] => (number, false),
        [sign, number] if sign.text == "-" => (number, true),
        _ => return false,
    };
    let is_hex =
        |digits: &[u8], count| digits.len() == count && digits.iter().all(u8::is_ascii_hexdigit);
    number.kind == Kind::Number
        && match number.text.as_bytes() {
            [b'0', b'f' | b'F', digits @ ..] => is_hex(digits, 8) && !is_negated,
            [b'0', b'd' | b'D', digits @ ..] => is_hex(digits, 16),
            _ => number.text.contains(['.', 'e', 'E']) && number.text.parse::<f64>().is_ok(),
        }
}

/// The value of an expression, whose nesting must have been limited already.
pub fn evaluate(mut tokens: &[Token]) -> Result<u64, Reason> {
    let value = binary(&mut tokens, 0)?;
    match tokens.first() {
        None => Ok(value.bits),
        Some(token) => Err(unexpected(token)),
    }
}

fn unexpected(token: &Token) -> Reason {
    match token.text {
        // The manual converts the branches to one type, and ptxas does not.
        "?" => "`?:` is not read: write its value",
        _ => MALFORMED,
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_signed: bool,
}

impl From<bool> for Value {
    fn from(holds: bool) -> Self {
        Self {
            bits: holds.into(),
            is_signed: true,
        }
    }
}

fn binary(tokens: &mut &[Token], weakest: usize) -> Result<Value, Reason> {
    let mut left = unary(tokens)?;
    while let Some(operator) = tokens.first().map(|token| token.text)
        && let Some(level) = OPERATORS.iter().position(|level| level.contains(&operator))
        && level >= weakest
    {
        *tokens = &tokens[1..];
        left = apply(operator, left, binary(tokens, level + 1)?)?;
    }
    Ok(left)
}

fn apply(operator: &str, left: Value, right: Value) -> Result<Value, Reason> {
    let (a, b) = (left.bits, right.bits);
    let is_signed = match operator {
        "<<" | ">>" => left.is_signed,
        "%" => false,
        _ => left.is_signed && right.is_signed,
    };
    let order = match is_signed {
        true => (a as i64).cmp(&(b as i64)),
        false => a.cmp(&b),
    };
    let bits = match operator {
        "||" => return Ok((a != 0 || b != 0).into()),
        "&&" => return Ok((a != 0 && b != 0).into()),
        "==" => return Ok(order.is_eq().into()),
        "!=" => return Ok(order.is_ne().into()),
        "<" => return Ok(order.is_lt().into()),
        "<=" => return Ok(order.is_le().into()),
        ">" => return Ok(order.is_gt().into()),
        ">=" => return Ok(order.is_ge().into()),
        "<<" | ">>" if b >= 64 => return Err("a shift must be by 0 to 63 bits"),
        "/" | "%" if b == 0 => return Err("it divides by zero"),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "<<" => a << b,
        ">>" if is_signed => (a as i64 >> b) as u64,
        ">>" => a >> b,
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" if is_signed => {
            let quotient = (a as i64).checked_div(b as i64);
            quotient.ok_or("the quotient overflows")? as u64
        }
        "/" => a / b,
        _ => a % b,
    };
    Ok(Value { bits, is_signed })
}

fn unary(tokens: &mut &[Token]) -> Result<Value, Reason> {
    let mut prefixes = Vec::new();
    let first = loop {
        let first = tokens.split_off_first().ok_or(MALFORMED)?;
        match (first.text, *tokens) {
            ("+" | "-" | "~" | "!", _) => prefixes.push(first.text),
            ("(", [cast, close, rest @ ..])
                if matches!(cast.text, ".s64" | ".u64") && close.text == ")" =>
            {
                prefixes.push(cast.text);
                *tokens = rest;
            }
            _ => break first,
        }
    };
    let value = match first.text {
        "(" => {
            let value = binary(tokens, 0)?;
            let close = tokens.split_off_first().ok_or(MALFORMED)?;
            (close.text == ")")
                .then_some(value)
                .ok_or(unexpected(close))?
        }
        "WARP_SZ" => Value {
            bits: 32,
            is_signed: true,
        },
        text if first.kind == Kind::Number => {
            let bits = integer(text).ok_or("a number in it is not an integer of 64 bits")?;
            let is_signed = !text.ends_with('U') && bits >> 63 == 0;
            Value { bits, is_signed }
        }
        _ => return Err(MALFORMED),
    };
    Ok(prefixes.iter().rfold(value, |value, &prefix| {
        let (bits, is_signed) = match prefix {
            "-" => (value.bits.wrapping_neg(), value.is_signed),
            "~" => (!value.bits, false),
            "!" => (u64::from(value.bits == 0), true),
            "+" => (value.bits, value.is_signed),
            cast => (value.bits, cast == ".s64"),
        };
        Value { bits, is_signed }
    }))
}
