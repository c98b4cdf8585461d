//! Finds each `carry_chain!` that a C++ compiler could see.

use carry_chain_syntax::{Lexer, Span, Token};
use std::iter::Peekable;

/// Gives the place of each `carry_chain!` and the bracket after it.
pub struct Calls<'a> {
    source: &'a str,
    tokens: Peekable<Lexer<'a>>,
    /// For each open `#if`: whether its current branch is skipped, and whether those after it are.
    /// Only a literal condition is known, so any other branch is taken to be compiled.
    conditions: Vec<[bool; 2]>,
    /// How many of those branches are skipped.
    skipped: usize,
}

impl<'a> Calls<'a> {
    pub fn new(source: &'a str) -> Self {
        let (start, end) = (0, source.len());
        Self {
            source,
            tokens: Lexer::new(source, Span { start, end }).peekable(),
            conditions: Vec::new(),
            skipped: 0,
        }
    }

    /// Goes on from byte `position`.
    pub fn skip_to(&mut self, position: usize) {
        while (self.tokens.next_if(|token| token.span.start < position)).is_some() {}
    }

    /// Takes the directive after a `#` that ends at `end`, unless it can hold a statement.
    fn directive(&mut self, mut end: usize) {
        const TAKEN: &str = "if ifdef ifndef elif elifdef elifndef else endif error warning pragma";
        let is_taken = |token: &Token| TAKEN.split(' ').any(|name| name == token.text);
        if !self.tokens.peek().is_some_and(is_taken) {
            return;
        }
        let mut words = Vec::new();
        while let Some(token) =
            (self.tokens).next_if(|x| !ends_line(&self.source[end..x.span.start]))
        {
            end = token.span.end;
            words.push(token.text);
        }
        let Some((name, condition)) = words.split_first() else {
            return;
        };
        let mut is_done = false;
        if name.starts_with("el") || name == "endif" {
            let [was_skipped, rest_is_skipped] = self.conditions.pop().unwrap_or_default();
            (self.skipped, is_done) = (self.skipped - usize::from(was_skipped), rest_is_skipped);
        }
        if name.starts_with("el") || name.starts_with("if") {
            let condition = condition.concat();
            let literal = condition.trim_matches(['(', ')']);
            let is_skipped = is_done || matches!(literal, "0" | "false");
            self.conditions
                .push([is_skipped, is_done || matches!(literal, "1" | "true")]);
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
