//! Finds each `carry_chain!` that a C++ compiler could see.

use carry_chain_syntax::{Lexer, Span, Token};
use std::iter::Peekable;

/// Gives the place of each `carry_chain!` and the bracket after it.
pub struct Calls<'a> {
    source: &'a str,
    tokens: Peekable<Lexer<'a>>,
    /// The current branch of each open `#if`.
    branches: Vec<Branch>,
    /// How many of those are skipped.
    skipped: usize,
}

/// Only a literal condition is known, so any other branch is taken to be compiled.
#[derive(Default)]
struct Branch {
    is_skipped: bool,
    skips_the_rest: bool,
}

impl<'a> Calls<'a> {
    pub fn new(source: &'a str) -> Self {
        let whole = Span {
            start: 0,
            end: source.len(),
        };
        Self {
            source,
            tokens: Lexer::new(source, whole).peekable(),
            branches: Vec::new(),
            skipped: 0,
        }
    }

    /// Goes on from byte `position`.
    pub fn skip_to(&mut self, position: usize) {
        let is_before = |token: &Token| token.span.start < position;
        while self.tokens.next_if(is_before).is_some() {}
    }

    /// Takes the directive after a `#` that ends at `end`, unless it can hold a statement.
    fn directive(&mut self, mut end: usize) {
        const TAKEN: &str = "if ifdef ifndef elif elifdef elifndef else endif error warning pragma";
        let is_taken = |token: &Token| TAKEN.split(' ').any(|name| name == token.text);
        if !self.tokens.peek().is_some_and(is_taken) {
            return;
        }
        let mut words = Vec::new();
        let source = self.source;
        while let Some(token) = self
            .tokens
            .next_if(|x| !ends_line(&source[end..x.span.start]))
        {
            end = token.span.end;
            words.push(token.text);
        }
        let Some((name, condition)) = words.split_first() else {
            return;
        };
        let mut is_done = false;
        if name.starts_with("el") || name == "endif" {
            let ended = self.branches.pop().unwrap_or_default();
            self.skipped -= usize::from(ended.is_skipped);
            is_done = ended.skips_the_rest;
        }
        if name.starts_with("el") || name.starts_with("if") {
            let condition = condition.concat();
            let literal = condition.trim_matches(['(', ')']);
            let is_skipped = is_done || matches!(literal, "0" | "false");
            self.branches.push(Branch {
                is_skipped,
                skips_the_rest: is_done || matches!(literal, "1" | "true"),
            });
            self.skipped += usize::from(is_skipped);
        }
    }
}

impl Iterator for Calls<'_> {
    type Item = (Span, Token);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let token = self.tokens.next()?;
            if token.text == "#" {
                self.directive(token.span.end);
            } else if token.text == "carry_chain"
                && self.skipped == 0
                && let Some(bang) = self.tokens.next_if(|next| next.text == "!")
                && let Some(opener) = self
                    .tokens
                    .next_if(|x| ["<", "(", "[", "{"].contains(&&*x.text))
            {
                return Some((token.span.to(bang.span), opener));
            }
        }
    }
}

/// Whether `gap`, which lies between two tokens, has a line end that no backslash joins.
fn ends_line(gap: &str) -> bool {
    let unified = gap.replace("\r\n", "\n").replace('\r', "\n");
    unified.replace("\\\n", "").contains('\n')
}
