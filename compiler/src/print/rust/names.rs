//! What values, parameters and lengths are called, and how words and indices are spelled.

use carry_chain_syntax::{Length, Span, Spec};

use crate::ir::{Index, IndexOp, Program, Statement, Value, Word, walk};
use crate::print::ptx::literal;

const KEYWORDS: &str = "_ abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return \
    self Self static struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// What the prelude and the generated code already use. A number may follow.
const TAKEN: &str = "None Some Ok Err t v array result carry borrow LENGTH \
    multiply_add select funnel_left funnel_right is_below words_of lesser greater";

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

pub fn can_name_function(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_';
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(is_allowed)
        && !is_among(KEYWORDS, name)
}

pub struct Names {
    values: Vec<String>,
    /// A loop's counter is a `usize`; every other value is a `u32`.
    is_counter: Vec<bool>,
    parameters: Vec<String>,
    symbols: Vec<(Span, String)>,
}

impl Names {
    pub fn new(spec: &Spec, program: &Program) -> Self {
        let symbol = |(index, (span, spelling)): (usize, &(Span, String))| {
            let is_plain = spelling.chars().all(|c| c.is_ascii_uppercase());
            (
                *span,
                if is_plain {
                    spelling.clone()
                } else {
                    format!("LENGTH{index}")
                },
            )
        };
        let symbols: Vec<_> = spec.symbols.iter().enumerate().map(symbol).collect();
        let mut parameters: Vec<String> = Vec::new();
        for operand in &program.operands {
            let mut name = operand.name.clone();
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            // `a_0` is a word of `a`.
            if is_among(KEYWORDS, &name)
                || is_among(TAKEN, stem)
                || (stem.ends_with('_') && stem != name)
            {
                name.push('_');
            }
            while parameters.contains(&name) || symbols.iter().any(|symbol| symbol.1 == name) {
                name.push('_');
            }
            parameters.push(name);
        }
        let mut is_counter = vec![false; program.value_count as usize];
        walk(&program.body, &mut |statement| {
            if let Statement::Loop { counter, .. } = statement {
                is_counter[counter.0 as usize] = true;
            }
        });
        Self {
            values: program.value_names(),
            is_counter,
            parameters,
            symbols,
        }
    }

    pub fn value(&self, value: Value) -> &str {
        &self.values[value.0 as usize]
    }

    pub fn parameter(&self, index: usize) -> &str {
        &self.parameters[index]
    }

    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.symbols.iter().map(|symbol| &*symbol.1)
    }

    pub fn length(&self, length: &Length) -> String {
        match *length {
            Length::Literal(limbs) => limbs.to_string(),
            Length::Symbolic(span) => self.index(&Index::Symbol(span)),
        }
    }

    /// An expression of type `u32` that needs no parentheses as an operand.
    pub fn word(&self, word: Word) -> String {
        match word {
            Word::Value(value) if self.is_counter[value.0 as usize] => {
                format!("({} as u32)", self.value(value))
            }
            Word::Value(value) => self.value(value).to_owned(),
            Word::Constant(constant) => literal(constant),
        }
    }

    /// [`Self::word`] where parentheses would draw a warning.
    pub fn bare_word(&self, word: Word) -> String {
        self.word(word).replace(['(', ')'], "")
    }

    /// An expression of type `usize`, which can stand on the right of `<` or `..`.
    pub fn index(&self, index: &Index) -> String {
        self.term(index, 0)
    }

    /// `index`, in parentheses unless it binds tighter than `above`: 1 for `+`, and 2 for `*`.
    pub fn term(&self, index: &Index, above: u8) -> String {
        let (precedence, text) = match index {
            Index::Word(Word::Constant(constant)) => return constant.to_string(),
            Index::Word(Word::Value(value)) if self.is_counter[value.0 as usize] => {
                return self.value(*value).to_owned();
            }
            Index::Word(Word::Value(value)) => (1, format!("{} as usize", self.value(*value))),
            Index::Symbol(span) => {
                let symbol = self.symbols.iter().find(|symbol| symbol.0 == *span);
                return symbol.expect("a length of this spec").1.clone();
            }
            Index::Binary(op, x, y) => {
                let (precedence, sign) = match op {
                    IndexOp::Add => (1, '+'),
                    IndexOp::Subtract => (1, '-'),
                    IndexOp::Multiply => (2, '*'),
                    IndexOp::Divide => (2, '/'),
                    IndexOp::Remainder => (2, '%'),
                    // `Ord::min` is not a `const fn`.
                    IndexOp::Min | IndexOp::Max => {
                        let name = if *op == IndexOp::Min {
                            "lesser"
                        } else {
                            "greater"
                        };
                        return format!("{name}({}, {})", self.index(x), self.index(y));
                    }
                };
                (
                    precedence,
                    format!(
                        "{} {sign} {}",
                        self.term(x, precedence - 1),
                        self.term(y, precedence)
                    ),
                )
            }
        };
        if precedence > above {
            text
        } else {
            format!("({text})")
        }
    }
}
