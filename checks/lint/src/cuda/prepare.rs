//! Turns the tokens of a function's body into text for the parser.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::head;
use super::preprocess::{self, ROLLED};
use super::statement;
use super::token::{self, Kind, Token};
use crate::asm::Statement;

const HEAD: &str = "void f() {";
/// The parser knows these in some places only, and they say nothing of the flag.
const ATTRIBUTES: [&str; 5] = [
    "__align__",
    "__attribute__",
    "__builtin_align__",
    "__declspec",
    "alignas",
];

/// A body in which each asm statement is a call with its operands' expressions as arguments.
#[derive(Default)]
pub struct Prepared {
    pub text: String,
    pub tokens: Vec<Token>,
    /// Where each token starts in the text.
    starts: Vec<usize>,
    /// By where their calls start.
    pub statements: HashMap<usize, Statement>,
    /// Where the loops start that must not be unrolled.
    pub rolled: HashSet<usize>,
}

impl Prepared {
    pub fn new(body: &[Token], is_for_gpu: bool) -> Self {
        let mut prepared = Self {
            text: HEAD.to_owned(),
            ..Self::default()
        };
        prepared.push_all(body, is_for_gpu);
        prepared.text += ";}";
        prepared
    }

    /// The tokens in some bytes of the text.
    pub fn tokens_in(&self, bytes: Range<usize>) -> &[Token] {
        &self.tokens[self.index(bytes.start)..self.index(bytes.end)]
    }

    /// How many tokens start before the byte `offset`.
    pub fn index(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start < offset)
    }

    fn push_all(&mut self, body: &[Token], is_for_gpu: bool) {
        let mut index = 0;
        while let Some(token) = body.get(index) {
            let next = |distance: usize| body.get(index + distance).map_or("", |next| &next.text);
            if let Some(open) = statement::opening(body, index) {
                let close = token::closing(body, open);
                let statement = statement::read(&body[index..=close], open - index, is_for_gpu);
                self.statements
                    .extend(statement.map(|statement| (self.text.len() + 1, statement)));
                self.push_call(token, &body[open..=close]);
                index = close;
            } else if token.is(ROLLED) || (token.is("_Pragma") && next(1) == "(") {
                if token.is(ROLLED) || preprocess::forbids_unrolling(next(2).trim_matches('"')) {
                    self.rolled.insert(self.text.len() + 1);
                }
                index = if token.is(ROLLED) {
                    index
                } else {
                    token::closing(body, index + 1)
                };
            } else if (&*token.text, next(1), next(2)) == ("#", "pragma", "unroll") {
                // nvcc takes this from a macro too.
                let has_count = body
                    .get(index + 3)
                    .is_some_and(|count| count.kind == Kind::Number);
                self.rolled
                    .extend((next(3) == "1").then_some(self.text.len() + 1));
                index += 2 + usize::from(has_count);
            } else if (ATTRIBUTES.contains(&&*token.text) || is_attribute(body, index))
                && next(1) == "("
            {
                index = token::closing(body, index + 1);
            } else if let Some(open) = head::class_body(body, index) {
                // The outline has its members.
                self.push(token.respelled(Kind::Word, "int"));
                index = token::closing(body, open);
                if body.get(index + 1).is_some_and(|next| next.is(";")) {
                    self.push(token.respelled(Kind::Word, "__class"));
                }
            } else if (&*token.text, next(1), next(2)) == ("carry_chain", "!", "<") {
                // What it expands to is one whole chain a statement.
                let rest = &body[index..];
                index += token::outermost(rest)
                    .find(|&end| rest[end].is(";"))
                    .unwrap_or(rest.len())
                    - 1;
            } else if !(is_loop_hint(token) && matches!(next(1), "for" | "while")) {
                self.push(token.clone());
            }
            index += 1;
        }
    }

    fn push_call(&mut self, keyword: &Token, parentheses: &[Token]) {
        let other = |text| keyword.respelled(Kind::Other, text);
        self.push(keyword.respelled(Kind::Word, "__asm_statement"));
        self.push(other("("));
        self.push(other("0"));
        let inside = parentheses
            .get(1..parentheses.len() - 1)
            .unwrap_or_default();
        for open in token::outermost(inside).filter(|&index| {
            index > 0 && inside[index].is("(") && inside[index - 1].kind == Kind::String
        }) {
            self.push(other(","));
            self.push_all(&inside[open..=token::closing(inside, open)], false);
        }
        self.push(other(")"));
    }

    fn push(&mut self, token: Token) {
        // The brackets of a kernel's launch are two tokens each, which the parser wants together.
        let is_launch = [("<<", "<"), (">>", ">")]
            .iter()
            .any(|pair| self.text.ends_with(pair.0) && token.is(pair.1));
        if !is_launch || token.follows_space {
            self.text.push(' ');
        }
        self.starts.push(self.text.len());
        self.text += &token.text;
        self.tokens.push(token);
    }
}

/// A macro such as `UNROLL`, from a header that is not here.
fn is_loop_hint(token: &Token) -> bool {
    token.kind == Kind::Word && !token.text.contains(char::is_lowercase)
}

/// A macro such as `ALIGN(16)` before a declaration, from a header that is not here.
fn is_attribute(body: &[Token], index: usize) -> bool {
    body[index].text.to_ascii_lowercase().contains("align")
        && matches!(&body[index + 1..], [_, count, _, next, ..] if count.kind == Kind::Number && next.kind == Kind::Word)
}
