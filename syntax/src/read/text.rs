//! Spells tokens on one line.

use crate::Token;

/// `tokens` with the usual spacing, and nothing that could end or extend a comment.
pub(crate) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && has_space(&tokens[..index], token) {
            text.push(' ');
        }
        text += &token.text;
    }
    let is_unsafe = |c: char| c == '\\' || c.is_control();
    text.replace(is_unsafe, " ")
        .replace("*/", "* /")
        .replace("/*", "/ *")
}

fn has_space(before: &[Token], token: &Token) -> bool {
    let [earlier @ .., last] = before else {
        return false;
    };
    let is_prefix =
        matches!(&*last.text, "-" | "!") && !earlier.last().is_some_and(Token::ends_value);
    let is_call = matches!(&*token.text, "(" | "[") && last.is_name() && last.ends_value();
    let is_index = token.is("[") && last.is("]");
    let joins_next = matches!(&*last.text, "(" | "[" | "." | "::" | ".." | "..=");
    let joins_last = matches!(
        &*token.text,
        ")" | "]" | "," | ";" | "." | ":" | "::" | ".." | "..="
    );
    !(is_prefix || is_call || is_index || joins_next || joins_last)
}
