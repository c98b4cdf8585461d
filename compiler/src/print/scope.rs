//! Words, indices and names in Rust or in C++.

use super::names::{Length, names};
use super::ptx::literal;
use crate::ir::{ArrayId, Index, IndexOp, Program, Statement, Value, Variable, Word, walk};
use carry_chain_syntax::Span;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    Cpp,
}

/// A symbolic length, and the constant of the host's language that holds it.
#[derive(Clone)]
pub struct Symbol {
    pub span: Span,
    pub name: String,
}

/// A program, with what one language calls its parts.
pub struct Scope<'a> {
    pub program: &'a Program,
    pub language: Language,
    pub symbols: Vec<Symbol>,
    /// Starts every name, to keep it apart from the user's.
    prefix: &'a str,
    names: Vec<String>,
    /// The arrays that are called after an operand or a result.
    array_names: HashMap<ArrayId, String>,
    /// Those of them that the host has declared.
    given_arrays: HashSet<ArrayId>,
    reads: Vec<u32>,
    /// In Rust these are `usize`s, and every other value is a `u32`.
    counters: HashSet<Value>,
}

impl<'a> Scope<'a> {
    pub fn new(
        program: &'a Program,
        language: Language,
        prefix: &'a str,
        symbols: Vec<Symbol>,
    ) -> Self {
        let mut reads = vec![0; program.value_count as usize];
        let mut counters = HashSet::new();
        for statement in walk(&program.body) {
            for value in statement.reads() {
                reads[value.0 as usize] += 1;
            }
            if let (Statement::Loop(looped), Language::Rust) = (statement, language) {
                counters.insert(looped.counter);
            }
        }
        for value in program.result_values() {
            reads[value.0 as usize] += 1;
        }
        Self {
            program,
            language,
            symbols,
            prefix,
            names: names(program, &reads, prefix, Length::Full),
            array_names: HashMap::new(),
            given_arrays: HashSet::new(),
            reads,
            counters,
        }
    }

    /// Gives its values short names. Each is a lower-case letter, digits, and perhaps more letters.
    pub fn shorten_names(&mut self) {
        self.names = names(self.program, &self.reads, self.prefix, Length::Brief);
    }

    /// Makes the host's `variable` itself the program's `array`.
    pub fn give_array(&mut self, array: ArrayId, variable: &str) {
        self.given_arrays.insert(array);
        self.name_array(array, variable);
    }

    pub fn name_array(&mut self, array: ArrayId, name: &str) {
        self.array_names.insert(array, name.to_owned());
    }

    pub fn is_given(&self, array: ArrayId) -> bool {
        self.given_arrays.contains(&array)
    }

    /// How often the program reads `value`.
    pub fn reads(&self, value: Value) -> u32 {
        self.reads[value.0 as usize]
    }

    pub fn local(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    pub fn name(&self, value: Value) -> &str {
        &self.names[value.0 as usize]
    }

    /// Without the prefix, for an asm statement's own register.
    pub fn bare_name(&self, value: Value) -> &str {
        &self.name(value)[self.prefix.len()..]
    }

    pub fn names(&self, values: &[Value]) -> Vec<&str> {
        values.iter().map(|&value| self.name(value)).collect()
    }

    pub fn variable(&self, variable: Variable) -> String {
        self.local(&format!("v{}", variable.0))
    }

    pub fn array(&self, array: ArrayId) -> String {
        match self.array_names.get(&array) {
            Some(variable) => variable.clone(),
            None => self.local(&format!("array{}", array.0)),
        }
    }

    pub fn element(&self, array: ArrayId, index: &Index) -> String {
        format!("{}[{}]", self.array(array), self.index(index))
    }

    /// A 32-bit unsigned integer that binds as tightly as a name.
    pub fn word(&self, word: Word) -> String {
        match (word, self.language) {
            (Word::Value(value), _) if self.counters.contains(&value) => {
                format!("({} as u32)", self.name(value))
            }
            (Word::Value(value), _) => self.name(value).to_owned(),
            (Word::Constant(constant), Language::Rust) => format!("{}u32", literal(constant)),
            (Word::Constant(constant), Language::Cpp) => format!("{}u", literal(constant)),
        }
    }

    /// A `usize` or an `unsigned`, which may be a sum.
    pub fn index(&self, index: &Index) -> String {
        let (op, x, y) = match index {
            Index::Word(word) => return self.word_as_index(*word),
            Index::Symbol(span) => return self.symbol(*span).to_owned(),
            Index::Binary(op, x, y) => (op, x, y),
        };
        match op {
            IndexOp::Add => format!("{} + {}", self.index(x), self.term(y)),
            IndexOp::Subtract => format!("{} - {}", self.index(x), self.term(y)),
            IndexOp::Multiply => format!("{} * {}", self.term(x), self.factor(y)),
            IndexOp::Divide => format!("{} / {}", self.term(x), self.factor(y)),
            IndexOp::Remainder => format!("{} % {}", self.term(x), self.factor(y)),
            IndexOp::Min => self.choice(&self.less(x, y), x, y),
            IndexOp::Max => self.choice(&self.less(x, y), y, x),
        }
    }

    /// [`Self::index`], in parentheses if it is a sum or a difference.
    fn term(&self, index: &Index) -> String {
        match index {
            Index::Binary(IndexOp::Add | IndexOp::Subtract, ..) => self.factor(index),
            _ => self.index(index),
        }
    }

    /// [`Self::index`], so that it binds as tightly as a name.
    pub fn factor(&self, index: &Index) -> String {
        match index {
            Index::Binary(IndexOp::Min | IndexOp::Max, ..) => self.index(index),
            Index::Binary(..) => format!("({})", self.index(index)),
            _ => self.index(index),
        }
    }

    /// In C++ it is signed, so that no compiler warns when a template makes `y` zero.
    pub fn less(&self, x: &Index, y: &Index) -> String {
        match self.language {
            Language::Rust => format!("{} < {}", self.index(x), self.index(y)),
            Language::Cpp => format!("0ll + {} - {} < 0", self.term(x), self.term(y)),
        }
    }

    /// `Ord::min` is not a `const fn`.
    fn choice(&self, condition: &str, if_true: &Index, if_false: &Index) -> String {
        let if_true = self.index(if_true);
        let if_false = self.index(if_false);
        match self.language {
            Language::Rust => format!("(if {condition} {{ {if_true} }} else {{ {if_false} }})"),
            Language::Cpp => format!("({condition} ? {if_true} : {if_false})"),
        }
    }

    fn word_as_index(&self, word: Word) -> String {
        match (word, self.language) {
            (Word::Constant(count), Language::Rust) => count.to_string(),
            (Word::Constant(count), Language::Cpp) => format!("{count}u"),
            (Word::Value(value), Language::Rust) if !self.counters.contains(&value) => {
                format!("({} as usize)", self.name(value))
            }
            (Word::Value(value), _) => self.name(value).to_owned(),
        }
    }

    fn symbol(&self, span: Span) -> &str {
        let symbol = self.symbols.iter().find(|symbol| symbol.span == span);
        &symbol.expect("every symbol is listed").name
    }
}
