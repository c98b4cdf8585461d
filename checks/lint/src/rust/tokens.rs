//! Work on Rust's tokens that comes before, or in place of, parsing them.

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::ToTokens;

use crate::expression;

/// The parser recurses for each bracket, and may for each token of one expression.
pub const MAX_NESTING: usize = 256;
pub const MAX_EXPRESSION: usize = 5000;

/// A name that stands for a repetition of `macro_rules!` that is not made of statements.
pub const REPEATED: &str = "__repeated";

/// The first place that is nested past the limits.
pub fn too_deep(tokens: TokenStream, nesting: usize, outer_length: usize) -> Option<Span> {
    let (mut length, mut still_open, mut follows_block) = (outer_length, 0, false);
    for token in tokens {
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == ';' => {
                (length, still_open) = (outer_length, 0)
            }
            // A comma ends everything but generic arguments and closures.
            TokenTree::Punct(punct) if punct.as_char() == ',' => length = outer_length + still_open,
            TokenTree::Punct(punct) if matches!(punct.as_char(), '<' | '|') => still_open += 1,
            TokenTree::Punct(punct) if punct.as_char() == '>' => {
                still_open = still_open.saturating_sub(1)
            }
            TokenTree::Punct(punct) if punct.as_char() == '#' => length = length.saturating_sub(2),
            TokenTree::Ident(word) if follows_block && word != "else" && word != "as" => {
                (length, still_open) = (outer_length, 0)
            }
            _ => {}
        }
        length += 1;
        follows_block =
            matches!(&token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        if nesting > MAX_NESTING || length > MAX_EXPRESSION {
            return Some(token.span());
        } else if let TokenTree::Group(group) = token
            && let Some(span) = too_deep(group.stream(), nesting + 1, length)
        {
            return Some(span);
        }
    }
    None
}

/// An expression as [`expression`] wants it.
pub fn spell(code: &impl ToTokens) -> String {
    let mut words = Vec::new();
    flatten(code.to_token_stream(), &mut words);
    expression::spell(&words)
}

pub fn flatten(tokens: TokenStream, words: &mut Vec<String>) {
    let mut is_joined = false;
    for token in tokens {
        match (&token, words.last_mut()) {
            (TokenTree::Punct(punct), Some(last)) if is_joined => last.push(punct.as_char()),
            (TokenTree::Group(group), _) => {
                let brackets = match group.delimiter() {
                    Delimiter::Bracket => ["[", "]"],
                    Delimiter::Brace => ["{", "}"],
                    _ => ["(", ")"],
                };
                words.push(brackets[0].to_owned());
                flatten(group.stream(), words);
                words.push(brackets[1].to_owned());
            }
            _ => words.push(token.to_string()),
        }
        is_joined = matches!(token, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint);
    }
}

/// Whether a macro's name means an asm statement.
pub fn is_asm(name: &str) -> bool {
    name == "asm" || name.ends_with("_asm")
}

/// Whether there is an asm statement among the tokens.
pub fn has_asm(tokens: TokenStream) -> bool {
    let mut words = Vec::new();
    flatten(tokens, &mut words);
    words
        .windows(2)
        .any(|pair| is_asm(&pair[0]) && pair[1] == "!")
}

/// The right side of a rule of `macro_rules!` as plain Rust: `$name` is a variable, and repeated statements are a loop.
pub fn transcribe(tokens: TokenStream) -> TokenStream {
    let is_any = |token: &TokenTree, characters: &str| matches!(token, TokenTree::Punct(punct) if characters.contains(punct.as_char()));
    let (mut output, mut tokens) = (TokenStream::new(), tokens.into_iter());
    while let Some(token) = tokens.next() {
        let is_dollar = is_any(&token, "$");
        match if is_dollar {
            tokens.next()
        } else {
            Some(token)
        } {
            Some(TokenTree::Group(group)) if is_dollar => {
                tokens.find(|token| is_any(token, "*+?"));
                let (inside, repeated) = (
                    transcribe(group.stream()),
                    Ident::new(REPEATED, group.span()),
                );
                if has_asm(inside.clone()) {
                    output.extend(
                        quote::quote_spanned!(group.span()=> for _ in #repeated { #inside }),
                    );
                } else if inside
                    .clone()
                    .into_iter()
                    .last()
                    .is_some_and(|last| is_any(&last, ";"))
                {
                    output.extend(inside);
                } else {
                    let comma = inside.into_iter().last().filter(|last| is_any(last, ","));
                    output.extend(quote::quote!(#repeated #comma));
                }
            }
            Some(TokenTree::Group(group)) => {
                let mut copy = Group::new(group.delimiter(), transcribe(group.stream()));
                copy.set_span(group.span());
                output.extend([copy]);
            }
            Some(TokenTree::Ident(name)) if is_dollar && name != "crate" => {
                output.extend([Ident::new(
                    &format!("__{}", name.to_string().trim_start_matches("r#")),
                    name.span(),
                )]);
            }
            other => output.extend(other),
        }
    }
    output
}
