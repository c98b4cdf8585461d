//! Hands a macro's input to the parser, and takes the parser's spans back to the user's tokens.

use carry_chain_syntax::{
    self as syntax, MAX_DEPTH, OverType, Parsed, Span, Spec, Token, TokenKind,
};
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// A macro's input. A [`Span`] is a range of positions in it.
pub struct Tokens {
    tokens: Vec<Token>,
    /// For each token, where it is and its tree. A group's tree is at its opening bracket.
    origins: Vec<(proc_macro2::Span, Option<TokenTree>)>,
}

impl Tokens {
    pub fn new(input: TokenStream) -> Self {
        let (tokens, origins) = (vec![], vec![]);
        let mut table = Self { tokens, origins };
        table.extend(input, 0);
        table
    }

    fn extend(&mut self, input: TokenStream, depth: usize) {
        for tree in input {
            let (kind, text) = match &tree {
                TokenTree::Ident(name) => (TokenKind::Name, name.to_string()),
                TokenTree::Punct(mark) => {
                    let joint = mark.spacing() == Spacing::Joint;
                    (TokenKind::Mark { joint }, mark.to_string())
                }
                TokenTree::Literal(literal) => {
                    let text = literal.to_string();
                    let is_number = text.starts_with(|c: char| c.is_ascii_digit());
                    (
                        if is_number {
                            TokenKind::Number
                        } else {
                            TokenKind::Quoted
                        },
                        text,
                    )
                }
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::None if depth < MAX_DEPTH && is_atom(group.stream()) => {
                            self.extend(group.stream(), depth + 1);
                            continue;
                        }
                        Delimiter::None | Delimiter::Parenthesis => ("(", ")"),
                        Delimiter::Bracket => ("[", "]"),
                        Delimiter::Brace => ("{", "}"),
                    };
                    self.push(
                        TokenKind::Open,
                        open.into(),
                        group.span_open(),
                        Some(tree.clone()),
                    );
                    if depth < MAX_DEPTH {
                        self.extend(group.stream(), depth + 1);
                    } else {
                        // The parser refuses this depth before it would miss the contents.
                        (0..=MAX_DEPTH).for_each(|_| {
                            self.push(TokenKind::Open, open.into(), group.span_open(), None)
                        });
                    }
                    self.push(TokenKind::Close, close.into(), group.span_close(), None);
                    continue;
                }
            };
            self.push(kind, text, tree.span(), Some(tree));
        }
    }

    fn push(
        &mut self,
        kind: TokenKind,
        text: String,
        span: proc_macro2::Span,
        tree: Option<TokenTree>,
    ) {
        let start = self.tokens.len();
        self.tokens.push(Token::new(
            kind,
            text,
            Span {
                start,
                end: start + 1,
            },
        ));
        self.origins.push((span, tree));
    }

    /// Keeps apart names that are spelled alike but written by different macros.
    pub fn with_hygiene(mut self) -> Self {
        for (token, (span, _)) in self.tokens.iter_mut().zip(&self.origins) {
            if token.kind == TokenKind::Name {
                token.hygiene = crate::hygiene::context(*span);
            }
        }
        self
    }

    /// The spec that the tokens spell.
    pub fn parse(&self) -> syn::Result<Spec> {
        syntax::parse_tokens(self.tokens.iter().cloned()).map_err(|errors| self.errors(&errors))
    }

    /// The spec or the type that the tokens spell.
    pub fn parse_any(&self) -> syn::Result<Parsed<Spec>> {
        syntax::parse_any_tokens(self.tokens.iter().cloned()).map_err(|errors| self.errors(&errors))
    }

    /// The formula, if the tokens spell one that is over a type.
    pub fn over_type(&self) -> Option<OverType> {
        OverType::find(self.tokens.iter().cloned())
    }

    /// Whether the macro stands for items, rather than for an expression.
    pub fn has_struct(&self) -> bool {
        self.tokens.iter().any(|token| token.text == "struct")
    }

    pub fn errors(&self, errors: &[syntax::Error]) -> syn::Error {
        let mut all = self.error(&errors[0]);
        all.extend(errors[1..].iter().map(|error| self.error(error)));
        all
    }

    /// `error`, underlining the user's tokens.
    pub fn error(&self, error: &syntax::Error) -> syn::Error {
        let covered = &self.origins[error.span.start..error.span.end];
        let marker =
            |(span, _): &(proc_macro2::Span, _)| TokenTree::from(syn::Ident::new("_", *span));
        let ends: TokenStream = covered
            .first()
            .into_iter()
            .chain(covered.last())
            .map(marker)
            .collect();
        syn::Error::new_spanned(ends, &error.message)
    }

    /// The user's own tokens in `span`: a name, a binding or a symbolic length.
    pub fn get(&self, span: Span) -> TokenStream {
        let mut depth = 0;
        let outermost = (span.start..span.end).filter(|&index| {
            let is_outermost = depth == 0;
            match self.tokens[index].kind {
                TokenKind::Open => depth += 1,
                TokenKind::Close => depth -= 1,
                _ => {}
            }
            is_outermost
        });
        outermost
            .filter_map(|index| self.origins[index].1.clone())
            .collect()
    }
}

/// Generated code, with the path `facade` for each `$crate` in it.
///
/// It goes through the compiler's own lexer, since that of proc-macro2 is slow in a debug build.
pub fn lex(code: &str, facade: &TokenStream) -> TokenStream {
    let tokens: proc_macro::TokenStream = code.parse().expect("the generated code is Rust");
    match code.matches("$crate").count() {
        0 => tokens.into(),
        mut count => with_facade(tokens, &facade.clone().into(), &mut count).into(),
    }
}

/// Replaces the first `count` of `$crate`, and does not look inside what comes after them.
fn with_facade(
    tokens: proc_macro::TokenStream,
    facade: &proc_macro::TokenStream,
    count: &mut usize,
) -> proc_macro::TokenStream {
    use proc_macro::{Group, TokenTree};
    let mut replaced = Vec::new();
    let mut trees = tokens.into_iter();
    while let Some(tree) = trees.next() {
        match tree {
            TokenTree::Punct(mark) if mark == '$' => {
                trees.next();
                *count -= 1;
                replaced.extend(facade.clone());
            }
            TokenTree::Group(group) if *count > 0 => {
                let inside = with_facade(group.stream(), facade, count);
                replaced.push(Group::new(group.delimiter(), inside).into());
            }
            other => replaced.push(other),
        }
    }
    replaced.into_iter().collect()
}

/// `name` where the user wrote it, but as the macro's own, of which rustc does not warn.
///
/// An `allow` would do the same, but is an error in a crate that has a `forbid`.
pub fn unlinted(name: &syn::Ident) -> syn::Ident {
    let mut name = name.clone();
    name.set_span(proc_macro2::Span::call_site().located_at(name.span()));
    name
}

/// Whether an invisible group holds one tree or a plain path, which needs no parentheses.
fn is_atom(contents: TokenStream) -> bool {
    let trees: Vec<_> = contents.into_iter().collect();
    let is_colon =
        |tree: &TokenTree| matches!(tree, TokenTree::Punct(mark) if mark.as_char() == ':');
    let is_segment = |trees: &[TokenTree]| matches!(trees, [a, b, TokenTree::Ident(_)] if is_colon(a) && is_colon(b));
    match &trees[..] {
        [_] => true,
        [TokenTree::Ident(_), segments @ ..] => segments.chunks(3).all(is_segment),
        _ => false,
    }
}
