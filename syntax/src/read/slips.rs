//! Spellings from other languages that are valid here too, with another meaning: `a // b` for a
//! quotient, and `10^18` for a power. They are refused where the other meaning is the likely one.

use std::collections::HashSet;

use super::lex::Lexer;
use crate::{Error, Span, Token, TokenKind};

pub(crate) const NO_POWER: &str = "`^` is exclusive or, not a power";

/// Refuses a `//` that follows a value in the formula, if what it hides reads as a divisor.
/// `tokens` are those of `source`.
pub(crate) fn check_comments(source: &str, tokens: &[Token]) -> Result<(), Error> {
    let names: HashSet<&str> = tokens.iter().map(Token::name).collect();
    let mut depth = 0usize;
    let mut is_in_formula = true;
    for token in tokens {
        match token.kind {
            TokenKind::Open => depth += 1,
            TokenKind::Close => depth = depth.saturating_sub(1),
            _ if depth == 0 && (token.is("mod") || token.is("over")) => is_in_formula = false,
            _ => {}
        }
        // A type has its formulas in braces, after its clauses.
        let can_be_divided = (is_in_formula || depth > 0) && token.ends_value() && !token.is("}");
        let rest = source[token.span.end..].trim_start_matches([' ', '\t']);
        if can_be_divided
            && let Some(comment) = rest.strip_prefix("//")
            && reads_as_divisor(
                comment.split(['\n', '\r']).next().unwrap_or_default(),
                &names,
            )
        {
            let start = source.len() - rest.len();
            let end = start + "//".len();
            let advice = "write `/` to divide, or put this comment on a line of its own";
            let message = format!("`//` starts a comment: {advice}");
            return Err(Error::new(Span { start, end }, message));
        }
    }
    Ok(())
}

/// Whether `comment` starts with a number or a likely operand, and goes on as code does.
fn reads_as_divisor(comment: &str, names: &HashSet<&str>) -> bool {
    let comment = comment.strip_prefix('=').unwrap_or(comment);
    let whole = Span {
        start: 0,
        end: comment.len(),
    };
    let is_before_clauses = |token: &Token| !token.is("mod") && !token.is("over");
    let tokens = Vec::from_iter(Lexer::new(comment, whole).take_while(is_before_clauses));

    let first = tokens.iter().find(|token| !token.is("(") && !token.is("-"));
    let starts_with_operand = first.is_some_and(|token| match token.kind {
        TokenKind::Number => true,
        TokenKind::Name => names.contains(token.name()) || token.text.len() == 1,
        _ => false,
    });
    let is_word = |token: &Token| token.is_free_name() || token.kind == TokenKind::Number;
    let is_prose = tokens.windows(2).any(|pair| pair.iter().all(is_word))
        || tokens.iter().any(|token| token.is(":"))
        || comment.trim_end().ends_with('.');
    starts_with_operand && !is_prose
}

/// Refuses a `^` between two decimal literals, and one that is written like `2^k` or `x^2`.
pub(crate) fn check_carets(tokens: &[Token]) -> Result<(), Error> {
    for (at, window) in tokens.windows(3).enumerate() {
        let [left, caret, right] = window else {
            unreachable!("a window has three tokens");
        };
        // In `x >> 10 ^ y` the literal is a count, and in `t.0 ^ 1` it is a field.
        let is_taken = at > 0 && matches!(&*tokens[at - 1].text, "<<" | ">>" | "&" | ".");
        if !caret.is("^") || is_taken {
            continue;
        }
        let has_no_space = caret.kind == TokenKind::Mark { joint: true };
        let is_usual_power = left.is("2") || left.is("10") || right.is("2") || right.is("3");
        if (is_decimal(left) && is_decimal(right)) || (has_no_space && is_usual_power) {
            let advice = "write `x.pow(k)` or `1 << k`, or for exclusive or put the literal in hex";
            return Err(caret.error(format!("{NO_POWER}: {advice}")));
        }
    }
    Ok(())
}

fn is_decimal(token: &Token) -> bool {
    let mut characters = token.text.chars();
    token.kind == TokenKind::Number && characters.all(|c| c.is_ascii_digit() || c == '_')
}
