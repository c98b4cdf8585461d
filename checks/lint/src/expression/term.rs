//! Integer expressions as trees, which fold as far as their names are known.

use std::rc::Rc;

use super::{integer, is_integer_type};

/// A longer expression is one name, which also bounds the depth of recursion.
const MAX_TOKENS: usize = 10_000;

type Operation = fn(i64, i64) -> i64;

/// Each with how tightly it binds. None complains: what a compiler would refuse has some value.
const OPERATORS: [(usize, &str, Operation); 18] = [
    (0, "||", |a, b| (a != 0 || b != 0).into()),
    (1, "&&", |a, b| (a != 0 && b != 0).into()),
    (2, "|", |a, b| a | b),
    (3, "^", |a, b| a ^ b),
    (4, "&", |a, b| a & b),
    (5, "==", |a, b| (a == b).into()),
    (5, "!=", |a, b| (a != b).into()),
    (6, "<", |a, b| (a < b).into()),
    (6, ">", |a, b| (a > b).into()),
    (6, "<=", |a, b| (a <= b).into()),
    (6, ">=", |a, b| (a >= b).into()),
    (7, "<<", |a, b| a.wrapping_shl(b as u32)),
    (7, ">>", |a, b| a.wrapping_shr(b as u32)),
    (8, "+", i64::wrapping_add),
    (8, "-", i64::wrapping_sub),
    (9, "*", i64::wrapping_mul),
    (9, "/", |a, b| a.checked_div(b).unwrap_or(0)),
    (9, "%", |a, b| a.checked_rem(b).unwrap_or(0)),
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term<'a> {
    Number(i64),
    /// A variable, or any text that is not understood, such as `x [ i ]`.
    Name(&'a str),
    /// A constant whose value only the compiler knows.
    Symbol(&'a str),
    Binary(&'static str, Rc<[Self; 2]>),
    /// `?:`
    Choice(Rc<[Self; 3]>),
}

impl<'a> Term<'a> {
    /// From text as [`super::spell`] gives it, at a point where its side effects have happened.
    pub fn parse(text: &'a str) -> Self {
        let words = Vec::from_iter(text.split(' '));
        let mut starts = vec![0];
        for word in &words {
            starts.push(starts[starts.len() - 1] + word.len() + 1);
        }
        let is_short = words.len() <= MAX_TOKENS;
        let mut parser = Parser {
            text,
            words,
            starts,
            next: 0,
        };
        let term = is_short.then(|| parser.choice()).flatten();
        term.filter(|_| parser.next == parser.words.len())
            .unwrap_or(Self::Name(text))
    }

    pub fn binary(operator: &'static str, left: Self, right: Self) -> Self {
        match (operator, left, right) {
            (_, Self::Number(left), Self::Number(right)) => {
                let found = OPERATORS.iter().find(|it| it.1 == operator);
                Self::Number(found.expect("the operator is in the table").2(left, right))
            }
            ("&&" | "||", Self::Number(known), other)
            | ("&&" | "||", other, Self::Number(known)) => {
                match (known != 0) == (operator == "||") {
                    true => Self::Number((known != 0).into()),
                    false => Self::binary("!=", other, Self::Number(0)),
                }
            }
            (_, left, right) => Self::Binary(operator, Rc::new([left, right])),
        }
    }

    /// With each name or symbol replaced by what `value` gives for it.
    pub fn fold(&self, value: &impl Fn(&Self) -> Option<Self>) -> Self {
        match self {
            Self::Number(_) => self.clone(),
            Self::Name(_) | Self::Symbol(_) => value(self).unwrap_or_else(|| self.clone()),
            Self::Binary(operator, sides) => {
                Self::binary(operator, sides[0].fold(value), sides[1].fold(value))
            }
            Self::Choice(parts) => match parts[0].fold(value) {
                Self::Number(condition) => parts[1 + usize::from(condition == 0)].fold(value),
                open => Self::Choice(Rc::new([open, parts[1].fold(value), parts[2].fold(value)])),
            },
        }
    }

    /// Whether it is true when each name or symbol has this value.
    pub fn holds(&self, value: impl Fn(&Self) -> i64) -> bool {
        self.fold(&|leaf| Some(Self::Number(value(leaf)))) != Self::Number(0)
    }

    /// Its numbers, names and symbols.
    pub fn leaves(&self) -> Vec<&Self> {
        let (mut leaves, mut waiting) = (Vec::new(), vec![self]);
        while let Some(term) = waiting.pop() {
            match term {
                Self::Binary(_, sides) => waiting.extend(sides.iter()),
                Self::Choice(parts) => waiting.extend(parts.iter()),
                leaf => leaves.push(leaf),
            }
        }
        leaves
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.leaves().into_iter().filter_map(|leaf| match leaf {
            Self::Name(name) => Some(*name),
            _ => None,
        })
    }

    /// The numbers in it and those next to them, where a comparison changes its outcome.
    pub fn boundaries(&self) -> impl Iterator<Item = i64> {
        self.leaves().into_iter().flat_map(|leaf| match *leaf {
            Self::Number(number) => vec![number, number.wrapping_sub(1), number.wrapping_add(1)],
            _ => Vec::new(),
        })
    }
}

struct Parser<'a> {
    text: &'a str,
    words: Vec<&'a str>,
    /// Where each word starts in the text.
    starts: Vec<usize>,
    next: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.words
            .get(self.next + ahead)
            .copied()
            .unwrap_or_default()
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.peek(0) == word;
        self.next += usize::from(is_next);
        is_next
    }

    fn choice(&mut self) -> Option<Term<'a>> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Some(condition);
        }
        let then = self.choice()?;
        self.eat(":").then_some(())?;
        Some(Term::Choice(Rc::new([condition, then, self.choice()?])))
    }

    fn binary(&mut self, weakest: usize) -> Option<Term<'a>> {
        let mut left = self.unary()?;
        while let Some((level, operator, _)) = OPERATORS
            .iter()
            .find(|it| it.0 >= weakest && self.eat(it.1))
        {
            let right = self.binary(level + 1)?;
            // `f < N > ( x )` is no comparison.
            if *operator == ">" && matches!(left, Term::Binary("<", _)) {
                return None;
            }
            left = Term::binary(operator, left, right);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Term<'a>> {
        let (first, word) = (self.next, self.peek(0));
        self.next += 1;
        let term = match word {
            "!" | "not" => Term::binary("==", self.unary()?, Term::Number(0)),
            "~" => Term::binary("^", self.unary()?, Term::Number(-1)),
            "-" => Term::binary("-", Term::Number(0), self.unary()?),
            "+" | "++" | "--" => self.unary()?,
            "(" if is_integer_type(self.peek(0))
                && self.peek(1) == ")"
                && !self.peek(2).is_empty() =>
            {
                self.next += 2;
                self.unary()?
            }
            "(" => self.choice().filter(|_| self.eat(")"))?,
            "true" | "false" => Term::Number((word == "true").into()),
            "UINT32_MAX" | "UINT_MAX" => Term::Number(u32::MAX.into()),
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
                Term::Number(integer(word)? as i64)
            }
            _ if is_integer_type(word) && self.peek(0) == "(" => self.unary()?,
            _ => {
                super::variables(word).next()?;
                self.pass_suffixes()?;
                Term::Name(&self.text[self.starts[first]..self.starts[self.next] - 1])
            }
        };
        let step = i64::from(self.eat("++")) - i64::from(self.eat("--"));
        if self.eat("as") {
            self.next += 1;
        }
        Some(if step == 0 {
            term
        } else {
            Term::binary("-", term, Term::Number(step))
        })
    }

    /// Fields, paths, subscripts and arguments.
    fn pass_suffixes(&mut self) -> Option<()> {
        let mut depth = 0;
        loop {
            match self.peek(0) {
                "(" | "[" => depth += 1,
                ")" | "]" if depth > 0 => depth -= 1,
                "." | "::" if depth == 0 && !self.peek(1).is_empty() => self.next += 1,
                _ if depth == 0 => return (self.next <= self.words.len()).then_some(()),
                "" => return None,
                _ => {}
            }
            self.next += 1;
        }
    }
}
