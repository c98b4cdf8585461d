//! Lines of C++, and the names in them.

use crate::ir::{ArrayId, Index, IndexOp, Program, Value, Variable, Word};
use crate::print::ptx;
use carry_chain_syntax::Span;

/// Indented lines.
#[derive(Default)]
pub struct Code {
    lines: Vec<(usize, String)>,
    depth: usize,
}

impl Code {
    pub fn line(&mut self, text: impl Into<String>) {
        self.lines.push((self.depth, text.into()));
    }

    /// Adds a line, and indents those that follow.
    pub fn open(&mut self, text: impl Into<String>) {
        self.line(text);
        self.depth += 1;
    }

    /// Ends the indentation of [`Self::open`] with a line.
    pub fn close(&mut self, text: impl Into<String>) {
        self.depth -= 1;
        self.line(text);
    }

    /// `items` with commas between them, over as many lines as they need.
    pub fn list(&mut self, before: &str, items: impl IntoIterator<Item = String>, after: &str) {
        let mut line = before.to_owned();
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 && line.len() + item.len() > 96 {
                self.line(line + ",");
                line = "  ".to_owned();
            } else if position > 0 {
                line += ", ";
            }
            line += &item;
        }
        self.line(line + after);
    }

    pub fn indented(&self) -> String {
        let indent = |(depth, text): &(usize, String)| {
            let depth = if text.starts_with('#') { 0 } else { *depth };
            format!("{}{text}\n", "    ".repeat(depth))
        };
        self.lines.iter().map(indent).collect()
    }

    /// Everything but the comments, on one line.
    pub fn joined(&self) -> String {
        let lines = self.lines.iter().map(|(_, text)| text.trim_start());
        Vec::from_iter(lines.filter(|text| !text.starts_with("//"))).join(" ")
    }
}

/// How a program's parts are spelled in C++.
pub struct Names<'a> {
    /// Starts every name, to keep it apart from the user's.
    prefix: &'a str,
    values: Vec<String>,
    /// The C++ for a symbolic length.
    symbol: &'a dyn Fn(Span) -> String,
}

impl<'a> Names<'a> {
    pub fn new(program: &Program, prefix: &'a str, symbol: &'a dyn Fn(Span) -> String) -> Self {
        Self {
            prefix,
            values: program.value_names(),
            symbol,
        }
    }

    pub fn local(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// A value's name inside an asm statement, where it needs no prefix.
    pub fn register(&self, value: Value) -> &str {
        &self.values[value.0 as usize]
    }

    pub fn value(&self, value: Value) -> String {
        self.local(self.register(value))
    }

    pub fn variable(&self, variable: Variable) -> String {
        self.local(&format!("v{}", variable.0))
    }

    pub fn array(&self, array: ArrayId) -> String {
        self.local(&format!("array{}", array.0))
    }

    pub fn word(&self, word: Word) -> String {
        match word {
            Word::Value(value) => self.value(value),
            Word::Constant(constant) => ptx::literal(constant) + "u",
        }
    }

    /// An `unsigned` that binds as tightly as a name, and is constant if it reads no value.
    pub fn index(&self, index: &Index) -> String {
        let (op, x, y) = match index {
            Index::Word(Word::Constant(constant)) => return format!("{constant}u"),
            Index::Word(word) => return self.word(*word),
            Index::Symbol(span) => return (self.symbol)(*span),
            Index::Binary(op, x, y) => (op, self.index(x), self.index(y)),
        };
        match op {
            IndexOp::Add => format!("({x} + {y})"),
            IndexOp::Subtract => format!("({x} - {y})"),
            IndexOp::Multiply => format!("({x} * {y})"),
            IndexOp::Divide => format!("({x} / {y})"),
            IndexOp::Remainder => format!("({x} % {y})"),
            IndexOp::Min => format!("({} ? {x} : {y})", less(&x, &y)),
            IndexOp::Max => format!("({} ? {y} : {x})", less(&x, &y)),
        }
    }
}

/// `x < y`, signed so that no compiler warns when a template makes `y` zero.
pub fn less(x: &str, y: &str) -> String {
    format!("0ll + {x} - {y} < 0")
}
