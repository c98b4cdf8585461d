//! Gives the tokens of one operand their form.

use super::constant::{self, MALFORMED, Reason};
use super::cursor::Cursor;
use super::lexer::{Dialect, Kind, Token};
use crate::Error;
use crate::ast::Operand;

/// Where an operand stands, which decides the forms that it may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Instruction,
    Call,
    /// In the braces or parentheses of an instruction's operand.
    Element,
    Initializer,
}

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

/// Whether there is nothing, or two values side by side, as when a comma is left out.
pub fn lacks_punctuation(tokens: &[Token]) -> bool {
    let is_value = |token: &Token| matches!(token.kind, Kind::Word | Kind::Number);
    let ends_value = |token: &Token| is_value(token) || matches!(token.text, "]" | "}");
    let mut pairs = tokens.windows(2);
    tokens.is_empty() || pairs.any(|pair| ends_value(&pair[0]) && is_value(&pair[1]))
}

impl Cursor<'_> {
    /// Reads `tokens`, whose nesting must have been limited already.
    pub fn operand(&self, tokens: &[Token], role: Role) -> Result<Operand, Error> {
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
            return Err(Error::new(self.line(), "a value is missing from a list"));
        };
        let text = &self.source[first.start..last.end()];
        let inner = tokens.get(1..tokens.len() - 1).unwrap_or_default();
        let items = |role| -> Result<Vec<_>, _> {
            split(inner).map(|item| self.operand(item, role)).collect()
        };
        let is_whole = matches!(role, Role::Instruction | Role::Call);
        let known = match (first.text, last.text) {
            ("{", "}") if role == Role::Initializer => return items(role).map(Operand::Vector),
            ("{", "}") if is_whole && !inner.is_empty() => {
                return items(Role::Element).map(Operand::Vector);
            }
            ("(", ")") if role == Role::Call => return items(Role::Element).map(Operand::List),
            ("[", "]") if is_whole => address(inner),
            _ if constant::is_float(tokens) => Ok(Operand::Float(text.to_owned())),
            _ => plain(tokens, role),
        };
        match known {
            Err(reason) if self.dialect == Dialect::Module && !self.is_opaque(tokens, role) => {
                let message = format!("cannot read `{text:.60}`: {reason}");
                Err(Error::new(first.line, message))
            }
            Err(_) => {
                let words = tokens.iter().filter(|token| token.kind == Kind::Word);
                Ok(Operand::Other {
                    text: text.to_owned(),
                    names: words.map(|token| token.text.to_owned()).collect(),
                })
            }
            Ok(operand) => Ok(operand),
        }
    }

    /// Whether it is one of the valid forms to which no meaning is given here.
    fn is_opaque(&self, tokens: &[Token], role: Role) -> bool {
        let is_read = |tokens, role| self.operand(tokens, role).is_ok();
        let is_word = |token: &Token| token.kind == Kind::Word;
        match (role, tokens) {
            // One byte of an address: `0xff00(table)`.
            (Role::Initializer, [mask, open, inner @ .., close]) if mask.kind == Kind::Number => {
                (open.text, close.text) == ("(", ")") && plain(inner, role).is_ok()
            }
            // A sampler's `filter_mode = nearest`.
            (Role::Initializer, [field, equals, _]) => is_word(field) && equals.text == "=",
            (Role::Initializer | Role::Element, _) => false,
            // A texture's or a tensor's `[t, {x, y}]`.
            (_, [open, inner @ .., close]) if (open.text, close.text) == ("[", "]") => {
                split(inner).count() > 1 && split(inner).all(|part| is_read(part, role))
            }
            // A texture's `{a, b}|p`.
            (_, [vector @ .., bar, last]) if bar.text == "|" && tokens[0].text == "{" => {
                is_word(last) && is_read(vector, role)
            }
            // A video instruction's `-a.b0`.
            (_, [minus, rest @ ..]) if minus.text == "-" => whole_name(rest).is_ok(),
            // `table[i]`.
            (_, [array, open, inner @ .., close]) if (open.text, close.text) == ("[", "]") => {
                is_word(array) && address(inner).is_ok()
            }
            _ => false,
        }
    }
}

/// A leading name with its component, as in `%tid.x`, and the tokens after it.
fn name<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(String, &'t [Token<'a>])> {
    let is_name = |token: &&Token| token.kind == Kind::Word && token.text != "WARP_SZ";
    tokens.first().filter(is_name)?;
    let is_component = |token: &Token| token.kind == Kind::Dotted;
    let (name, rest) = tokens.split_at(1 + usize::from(tokens.get(1).is_some_and(is_component)));
    Some((name.iter().map(|token| token.text).collect(), rest))
}

fn whole_name(tokens: &[Token]) -> Result<String, Reason> {
    match name(tokens) {
        Some((name, [])) => Ok(name),
        _ => Err(MALFORMED),
    }
}

/// ptxas takes some larger ones as they are, and others as negative.
fn displacement(tokens: &[Token]) -> Result<i64, Reason> {
    let bytes = i32::try_from(constant::evaluate(tokens)? as i64);
    Ok(bytes
        .map_err(|_| "an offset must fit in 32 signed bits")?
        .into())
}

fn offset(tokens: &[Token]) -> Result<i64, Reason> {
    match tokens.first().map(|token| token.text) {
        None => Ok(0),
        Some("+") => displacement(&tokens[1..]),
        Some("-") => Err("a negative offset is written `+-`"),
        Some(_) => Err(MALFORMED),
    }
}

fn address(tokens: &[Token]) -> Result<Operand, Reason> {
    let (base, offset) = match name(tokens) {
        Some((base, rest)) => (Some(base), offset(rest)?),
        None => (None, displacement(tokens)?),
    };
    Ok(Operand::Address { base, offset })
}

/// An operand without brackets of its own.
fn plain(tokens: &[Token], role: Role) -> Result<Operand, Reason> {
    let is_whole = matches!(role, Role::Instruction | Role::Call);
    if let [not, rest @ ..] = tokens
        && not.text == "!"
        && let Ok(name) = whole_name(rest)
    {
        return is_whole.then_some(Operand::Not(name)).ok_or(MALFORMED);
    }
    let Some((first, rest)) = name(tokens) else {
        return constant::evaluate(tokens).map(Operand::Integer);
    };
    Ok(match rest {
        [] => Operand::Name(first),
        [bar, second @ ..] if bar.text == "|" && is_whole => {
            Operand::Pair(first, whole_name(second)?)
        }
        [open, symbol, close, rest @ ..]
            if (first.as_str(), open.text, close.text) == ("generic", "(", ")")
                && (role, symbol.kind) == (Role::Initializer, Kind::Word) =>
        {
            Operand::Generic(symbol.text.to_owned(), offset(rest)?)
        }
        _ if role == Role::Element || first.contains('.') => return Err(MALFORMED),
        _ => Operand::Offset(first, offset(rest)?),
    })
}
