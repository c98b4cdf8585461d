//! Words, indices and names in Rust or in C++.

use super::names::names;
use super::ptx::literal;
use crate::ir::{ArrayId, Index, IndexOp, Program, Statement, Value, Word, walk};
use crate::limbs::symbolic;
use carry_chain_syntax::{Span, Spec};
use std::collections::HashSet;

/// One thing in Rust and in C++, with `$0`, `$1` and so on for its parts.
pub type Spellings = [&'static str; 2];

/// A position in [`Spellings`].
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    Cpp,
}

/// A program, with what one language calls its parts.
pub struct Scope<'a> {
    pub spec: &'a Spec,
    pub program: &'a Program,
    language: Language,
    /// Starts every name, to keep it apart from the user's.
    prefix: &'a str,
    /// The name of each of [`Spec::symbols`].
    pub symbols: Vec<String>,
    names: Vec<String>,
    reads: Vec<u32>,
    /// In Rust these are `usize`s, and every other value is a `u32`.
    counters: HashSet<Value>,
}

impl<'a> Scope<'a> {
    pub fn new(
        (spec, program): (&'a Spec, &'a Program),
        language: Language,
        prefix: &'a str,
        symbols: Vec<String>,
    ) -> Self {
        let (mut reads, mut counters) = (vec![0; program.value_count as usize], HashSet::new());
        for statement in walk(&program.body) {
            (statement.reads().iter()).for_each(|value| reads[value.0 as usize] += 1);
            if let (Statement::Loop(looped), Language::Rust) = (statement, language) {
                counters.insert(looped.counter);
            }
        }
        (program.result_values()).for_each(|value| reads[value.0 as usize] += 1);
        Self {
            spec,
            program,
            language,
            prefix,
            symbols,
            names: names(program, prefix, false),
            reads,
            counters,
        }
    }

    /// Gives its values short names. Each is a lower-case letter, digits, and perhaps more letters.
    pub fn shorten_names(&mut self) {
        self.names = names(self.program, self.prefix, true);
    }

    /// This language's spelling, with `parts` put in.
    pub fn spell(&self, spellings: Spellings, parts: &[&str]) -> String {
        let mut pieces = spellings[self.language as usize].split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| {
            text + parts[usize::from(piece.as_bytes()[0] - b'0')] + &piece[1..]
        })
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

    pub fn array(&self, array: ArrayId) -> String {
        self.local(&format!("array{}", array.0))
    }

    /// A 32-bit unsigned integer that binds as tightly as a name.
    pub fn word(&self, word: Word) -> String {
        match word {
            Word::Value(value) if self.counters.contains(&value) => {
                format!("({} as u32)", self.name(value))
            }
            Word::Value(value) => self.name(value).to_owned(),
            Word::Constant(constant) => self.spell(["$0u32", "$0u"], &[&literal(constant)]),
        }
    }

    /// A `usize` or an `unsigned` that binds as tightly as a name.
    pub fn index(&self, index: &Index) -> String {
        let (op, x, y) = match index {
            Index::Word(Word::Constant(count)) => {
                return self.spell(["$0", "$0u"], &[&count.to_string()]);
            }
            Index::Word(Word::Value(value)) if self.counters.contains(value) => {
                return self.name(*value).to_owned();
            }
            Index::Word(word) => return self.spell(["($0 as usize)", "$0"], &[&self.word(*word)]),
            Index::Symbol(span) => return self.symbol(*span),
            Index::Binary(op, x, y) => (op, self.index(x), self.index(y)),
        };
        let spellings = match op {
            IndexOp::Add => ["($0 + $1)"; 2],
            IndexOp::Subtract => ["($0 - $1)"; 2],
            IndexOp::Multiply => ["($0 * $1)"; 2],
            IndexOp::Divide => ["($0 / $1)"; 2],
            IndexOp::Remainder => ["($0 % $1)"; 2],
            // `Ord::min` is not a `const fn`.
            IndexOp::Min => ["(if $2 { $0 } else { $1 })", "($2 ? $0 : $1)"],
            IndexOp::Max => ["(if $2 { $1 } else { $0 })", "($2 ? $1 : $0)"],
        };
        self.spell(spellings, &[&x, &y, &self.less(&x, &y)])
    }

    fn symbol(&self, span: Span) -> String {
        let position = self.spec.symbols.iter().position(|symbol| symbol.0 == span);
        self.symbols[position.expect("every symbol is listed")].clone()
    }

    /// In C++ it is signed, so that no compiler warns when a template makes `y` zero.
    pub fn less(&self, x: &str, y: &str) -> String {
        self.spell(["$0 < $1", "0ll + $0 - $1 < 0"], &[x, y])
    }

    /// An assertion for each thing that the symbolic lengths must satisfy.
    pub fn requirements(&self) -> String {
        let assertion = [
            "const { ::core::assert!($0, \"$1\") };\n",
            "static_assert($0, \"$2\");\n",
        ];
        let assert = |requirement: symbolic::Requirement| {
            let counts = Vec::from_iter(requirement.ascending.iter().map(|x| self.index(x)));
            let holds = Vec::from_iter(counts.windows(2).map(|pair| pair.join(" <= ")));
            // nvcc would print a backtick as `?`.
            let (message, quoted) = (&requirement.message, requirement.message.replace('`', "'"));
            self.spell(assertion, &[&holds.join(" && "), message, &quoted])
        };
        let requirements = symbolic::requirements(self.spec);
        requirements.into_iter().map(assert).collect()
    }
}
