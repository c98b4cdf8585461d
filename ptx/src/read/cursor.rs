//! A place among the tokens, and the small steps that the grammar is made of.

use std::collections::VecDeque;

use super::lexer::{self, Kind, Token};
use super::{MAX_BYTES, MAX_NESTING, operand};
use crate::Error;

pub struct Cursor<'a> {
    pub source: &'a str,
    pub tokens: Vec<Token<'a>>,
    pub next: usize,
    comments: VecDeque<Token<'a>>,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str) -> Result<Self, Error> {
        if source.len() > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(Error::new(
                1,
                format!("the text is over the limit of {limit} MiB"),
            ));
        }
        let (tokens, comments) = lexer::tokens(source)?;
        Ok(Self {
            source,
            tokens,
            next: 0,
            comments: comments.into(),
        })
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.tokens.get(self.next).copied()
    }

    /// The text of a coming token, or nothing past the end.
    pub fn ahead(&self, distance: usize) -> &'a str {
        let token = self.tokens.get(self.next + distance);
        token.map_or("", |token| token.text)
    }

    pub fn line(&self) -> u32 {
        let token = self.tokens.get(self.next).or(self.tokens.last());
        token.map_or(1, |token| token.line)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.ahead(0) == text;
        self.next += usize::from(is_next);
        is_next
    }

    pub fn take(&mut self, kind: Kind) -> Option<&'a str> {
        let token = self.peek().filter(|token| token.kind == kind)?;
        self.next += 1;
        Some(token.text)
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match self.ahead(0) {
            "" => "the end of the text".to_owned(),
            text => format!("`{text:.60}`"),
        };
        Error::new(self.line(), format!("expected {what}, found {found}"))
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Error> {
        match self.eat(text) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{text}`"))),
        }
    }

    pub fn word(&mut self, what: &str) -> Result<String, Error> {
        let word = self.take(Kind::Word).map(str::to_owned);
        word.ok_or_else(|| self.expected(what))
    }

    pub fn integer<T: TryFrom<u64>>(&mut self) -> Result<T, Error> {
        let value = operand::integer(self.ahead(0)).and_then(|value| value.try_into().ok());
        let value = value.ok_or_else(|| self.expected("an integer in range"))?;
        self.next += 1;
        Ok(value)
    }

    /// The tokens before the next `;`, or the next of `stops` that is outside all brackets.
    pub fn until(&mut self, stops: &[&str]) -> Result<&[Token<'a>], Error> {
        let (start, mut depth) = (self.next, 0);
        while let Some(token) = self.peek()
            && token.text != ";"
            && !(depth == 0 && (stops.contains(&token.text) || operand::nesting(&token) < 0))
        {
            depth += operand::nesting(&token);
            if depth > MAX_NESTING as i32 {
                return Err(too_deep(token.line));
            }
            self.next += 1;
        }
        if depth > 0 {
            return Err(self.expected("a closing bracket"));
        }
        Ok(&self.tokens[start..self.next])
    }

    /// The first comment not yet taken, if it comes before the next token.
    pub fn comment(&mut self) -> Option<(Token<'a>, String)> {
        let limit = self.peek().map_or(usize::MAX, |token| token.start);
        let token = self.comments.pop_front_if(|token| token.start < limit)?;
        let closing = if token.text.starts_with("/*") { 2 } else { 0 };
        let text = token.text[2..token.text.len() - closing].trim();
        Some((token, text.to_owned()))
    }
}

pub fn too_deep(line: u32) -> Error {
    Error::new(
        line,
        format!("brackets are nested more than {MAX_NESTING} deep"),
    )
}
