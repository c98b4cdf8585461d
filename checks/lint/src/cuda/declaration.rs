//! Parameters, fields and types, read from their tokens.

use super::token::{self, Kind, Token};
use crate::expression;
use crate::graph::{Type, Variable};

/// A `<` that stays open for more tokens than this is a comparison.
const MAX_ANGLED: usize = 512;

pub const QUALIFIERS: [&str; 5] = [
    "const",
    "volatile",
    "__restrict__",
    "__restrict",
    "constexpr",
];

/// The index of the `>` that closes the `<` at `open`.
pub fn closing_angle(tokens: &[Token], open: usize) -> Option<usize> {
    let (rest, mut depth) = (&tokens[open..], 0);
    let length = token::outermost(rest).take(MAX_ANGLED).find(|&index| {
        depth += match &*rest[index].text {
            "<" => 1,
            ">" => -1,
            ">>" => -2,
            _ => 0,
        };
        depth <= 0
    });
    Some(open + length?)
}

/// The indices of the tokens that are outside all brackets and template arguments.
fn outside(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let after = |&index: &usize| {
        let is_template =
            index > 0 && tokens[index].is("<") && tokens[index - 1].kind == Kind::Word;
        let end = is_template.then(|| closing_angle(tokens, index)).flatten();
        Some(end.unwrap_or_else(|| token::closing(tokens, index)) + 1)
            .filter(|&next| next < tokens.len())
    };
    std::iter::successors((!tokens.is_empty()).then_some(0), after)
}

/// The items of a list with commas.
pub fn split(tokens: &[Token]) -> Vec<&[Token]> {
    let ends = outside(tokens)
        .filter(|&index| tokens[index].is(","))
        .chain([tokens.len()]);
    let mut start = 0;
    let items = ends.map(|end| &tokens[std::mem::replace(&mut start, end + 1)..end]);
    items.filter(|item| !item.is_empty()).collect()
}

pub fn spell_all(list: &[Token]) -> Vec<String> {
    split(list).into_iter().map(expression::spell).collect()
}

/// What stands in the braces of `x{}` or `x{1}`.
pub fn spell_value(braces: &[Token]) -> String {
    match braces {
        [] => "0".to_owned(),
        _ => expression::spell(braces),
    }
}

/// The last name among some tokens, with its template arguments.
pub fn last_name(tokens: &[Token]) -> Option<(usize, Type)> {
    let is_name = |&index: &usize| {
        tokens[index].kind == Kind::Word && !QUALIFIERS.contains(&&*tokens[index].text)
    };
    let index = outside(tokens).filter(is_name).last()?;
    let has_arguments = tokens.get(index + 1).is_some_and(|next| next.is("<"));
    let close = has_arguments
        .then(|| closing_angle(tokens, index + 1))
        .flatten();
    let arguments = close.map(|close| spell_all(&tokens[index + 2..close]));
    Some((
        index,
        Type {
            name: tokens[index].text.to_string(),
            arguments,
        },
    ))
}

/// The variables in a list of parameters, or in one declaration.
pub fn variables(list: &[Token]) -> Vec<Variable> {
    let variable = |tokens: &[Token]| {
        let equals = outside(tokens).find(|&index| tokens[index].is("="));
        let head = &tokens[..equals.unwrap_or(tokens.len())];
        let (position, name) = last_name(head).unwrap_or_default();
        let has = |word| head.iter().any(|token| token.is(word));
        Variable {
            name: name.name,
            ty: last_name(&head[..position]).unwrap_or_default().1,
            value: equals.map(|equals| expression::spell(&tokens[equals + 1..])),
            is_reference: (has("&") || has("*") || has("&&")) && !has("const"),
        }
    };
    split(list)
        .into_iter()
        .map(variable)
        .filter(|it| it.name != "void")
        .collect()
}
