//! A place among the tokens, and the small steps that the grammar is made of.

use std::collections::VecDeque;
use std::ops::Range;

use super::lexer::{self, Dialect, Kind, Token};
use super::{MAX_BYTES, MAX_NESTING, constant, names, operand};
use crate::Error;

pub struct Cursor<'a> {
    pub source: &'a str,
    pub dialect: Dialect,
    pub tokens: Vec<Token<'a>>,
    pub next: usize,
    comments: VecDeque<Token<'a>>,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str, dialect: Dialect) -> Result<Self, Error> {
        if source.len() > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(Error::new(
                1,
                format!("the text is over the limit of {limit} MiB"),
            ));
        }
        let (tokens, comments) = lexer::tokens(source, dialect)?;
        Ok(Self {
            source,
            dialect,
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

    /// Takes any of `choices`, and gives it without its dot.
    pub fn one_of(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        let choice = choices.iter().find(|choice| self.eat(choice))?;
        Some(choice.trim_start_matches('.'))
    }

    /// One item or more, with commas between.
    pub fn commas<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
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

    /// An error at the token just taken.
    pub fn refuse_last(&self, message: impl Into<String>) -> Error {
        Error::new(self.tokens[self.next - 1].line, message)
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

    /// A name that is being declared.
    pub fn new_name(&mut self, what: &str) -> Result<String, Error> {
        let name = self.word(what)?;
        if self.dialect == Dialect::Module && names::is_reserved(&name) {
            return Err(self.refuse_last(format!("`{name:.60}` is one of PTX's own names")));
        }
        Ok(name)
    }

    /// A string, without its quotes.
    pub fn string(&mut self) -> Result<&'a str, Error> {
        let quoted = self.take(Kind::Quoted);
        let text = quoted.map(|quoted| quoted.trim_matches('"'));
        text.ok_or_else(|| self.expected("a string"))
    }

    pub fn integer<T: TryFrom<u64>>(&mut self) -> Result<T, Error> {
        let value = constant::integer(self.ahead(0)).and_then(|value| value.try_into().ok());
        let value = value.ok_or_else(|| self.expected("an integer in range"))?;
        self.next += 1;
        Ok(value)
    }

    /// The tokens before the next `;`, or the next of `stops` that is outside all brackets.
    pub fn until(&mut self, stops: &[&str]) -> Result<Range<usize>, Error> {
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
        Ok(start..self.next)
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
