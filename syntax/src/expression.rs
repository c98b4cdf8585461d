//! Reads expressions, by precedence climbing, straight into the graph.

use std::collections::HashMap;

use num_bigint::BigInt;

use crate::block::Variables;
use crate::graph::{Graph, Value};
use crate::items::Declarations;
use crate::token::{Cursor, too_deep};
use crate::{
    Binary, Error, Length, LoopId, MAX_DEPTH, NodeId, Op, Operand, Shape, Span, Token, TokenKind,
    Unary,
};

const MAX_TUPLE: usize = 1024;
const MAX_DIGITS: usize = 300_000;
const COMPARISON: u8 = 3;
const PREFIX: u8 = 10;

pub(crate) const METHODS: [(&str, Unary); 10] = [
    ("bit_len", Unary::BitLen),
    ("count_ones", Unary::CountOnes),
    ("trailing_zeros", Unary::TrailingZeros),
    ("isqrt", Unary::Isqrt),
    ("half", Unary::Half),
    ("inv", Unary::Inverse),
    ("sqrt", Unary::Sqrt),
    ("is_square", Unary::IsSquare),
    ("to_montgomery", Unary::ToMontgomery),
    ("from_montgomery", Unary::FromMontgomery),
];

pub(crate) const BINARY_METHODS: [(&str, Binary); 4] = [
    ("min", Binary::Min),
    ("max", Binary::Max),
    ("gcd", Binary::Gcd),
    ("pow", Binary::Power),
];

const BIND_IT: &str =
    "give the value a name, and bind that with an item such as `x = self.limbs[0]`";

/// An infix operator's precedence, which is Rust's, and its operation.
pub(crate) fn infix(text: &str) -> Option<(u8, Binary)> {
    Some(match text {
        "||" => (1, Binary::Or),
        "&&" => (2, Binary::And),
        "==" | "!=" => (COMPARISON, Binary::Equal),
        "<" | ">" | "<=" | ">=" => (COMPARISON, Binary::Less),
        "|" => (4, Binary::Or),
        "^" => (5, Binary::Xor),
        "&" => (6, Binary::And),
        "<<" => (7, Binary::ShiftLeft),
        ">>" => (7, Binary::ShiftRight),
        "+" => (8, Binary::Add),
        "-" => (8, Binary::Subtract),
        "*" => (9, Binary::Multiply),
        "/" => (9, Binary::Divide),
        "%" => (9, Binary::Remainder),
        _ => return None,
    })
}

pub(crate) struct Parser<'a> {
    pub graph: Graph,
    pub operands: Vec<Operand>,
    pub variables: Variables<'a>,
    pub current_loop: Option<LoopId>,
    declarations: &'a Declarations<'a>,
    limbs: Length,
    operand_indices: HashMap<(&'a str, u32), usize>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(declarations: &'a Declarations<'a>, limbs: Length) -> Self {
        Self {
            graph: Graph::default(),
            operands: vec![],
            variables: Variables::default(),
            current_loop: None,
            declarations,
            limbs,
            operand_indices: HashMap::new(),
            depth: 0,
        }
    }

    /// An expression that takes up all of `input`.
    pub fn whole(&mut self, mut input: Cursor<'a>) -> Result<Value, Error> {
        let value = self.expression(&mut input, 0)?;
        if input.is_empty() {
            Ok(value)
        } else {
            Err(stray(input, "an operator"))
        }
    }

    /// An expression whose operators all bind tighter than `above`.
    pub fn expression(&mut self, input: &mut Cursor<'a>, above: u8) -> Result<Value, Error> {
        self.nested(input, |parser, input| {
            let mut value = parser.primary(input)?;
            // A statement such as `if c { x = y; }` ends at its brace.
            if value == Value::NOTHING {
                return Ok(value);
            }
            while input.eat(".").is_some() {
                value = parser.member(value, input)?;
            }
            parser.operators(value, input, above)
        })
    }

    /// Runs `read` one level deeper. All recursion goes through here.
    pub fn nested(
        &mut self,
        input: &mut Cursor<'a>,
        read: impl FnOnce(&mut Self, &mut Cursor<'a>) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep(input.here()));
        }
        self.depth += 1;
        let value = read(self, input);
        self.depth -= 1;
        value
    }

    fn operators(
        &mut self,
        mut left: Value,
        input: &mut Cursor<'a>,
        above: u8,
    ) -> Result<Value, Error> {
        let mut previous = 0;
        while let Some(token) = input.peek()
            && let Some((precedence, op)) = infix(&token.text)
            && precedence > above
        {
            if (previous, precedence) == (COMPARISON, COMPARISON) {
                return Err(token.error("comparisons cannot be chained: join them with `&&`"));
            }
            previous = precedence;
            input.take();
            let right = self.expression(input, precedence)?;
            left = Value::One(self.operator(token, op, &left, &right)?);
        }
        Ok(left)
    }

    pub fn operator(
        &mut self,
        token: &Token,
        op: Binary,
        left: &Value,
        right: &Value,
    ) -> Result<NodeId, Error> {
        let (x, y) = (single(left, token)?, single(right, token)?);
        let text = &*token.text;
        if matches!(text, "&&" | "||") && !(self.graph[x].is_bool && self.graph[y].is_bool) {
            return Err(token.error(format!(
                "`{text}` needs a `bool` on each side: {MAKE_A_BOOL}"
            )));
        }
        let (x, y) = if matches!(text, ">" | "<=") {
            (y, x)
        } else {
            (x, y)
        };
        let id = self.graph.binary(op, x, y, token.span);
        Ok(match text {
            "!=" | "<=" | ">=" => self.graph.unary(Unary::Not, id, token.span),
            _ => id,
        })
    }

    fn primary(&mut self, input: &mut Cursor<'a>) -> Result<Value, Error> {
        let Some(token) = input.peek() else {
            return Err(input.expected("an operand"));
        };
        if let Some(inside) = input.group("(") {
            return self.parenthesized(inside);
        }
        if let Some(inside) = input.group("{") {
            return self.block(inside);
        }
        match &*token.text {
            "if" => self.conditional(input),
            "for" => self.repetition(input),
            "-" | "!" => {
                input.take();
                let x = single(&self.expression(input, PREFIX)?, token)?;
                let op = if token.is("-") {
                    Unary::Negate
                } else {
                    Unary::Not
                };
                Ok(Value::One(self.graph.unary(op, x, token.span)))
            }
            "residue" if input.has(1, "(") => {
                input.take();
                let x = self.argument(token, input)?;
                Ok(Value::One(self.graph.unary(Unary::Residue, x, token.span)))
            }
            _ => self.atom(token, input),
        }
    }

    fn atom(&mut self, token: &'a Token, input: &mut Cursor<'a>) -> Result<Value, Error> {
        let (op, is_bool) = match (token.kind, &*token.text) {
            (TokenKind::Number, _) => (Op::Literal(literal(token)?), false),
            (_, "true" | "false") => (Op::Literal(token.is("true").into()), true),
            (_, "&" | "*" | "[") => {
                return Err(token.error(format!(
                    "`{}` cannot start an operand: {BIND_IT}",
                    token.text
                )));
            }
            (_, "~") => return Err(token.error("there is no `~`: write `!`")),
            (
                _,
                word @ ("while" | "loop" | "match" | "return" | "break" | "continue" | "unsafe"),
            ) => {
                return Err(token.error(format!(
                    "there is no `{word}`: use `if`, or `for _ in 0..COUNT`"
                )));
            }
            (_, "let") => {
                return Err(token.error("`let` needs a block: write `{ let d = a - b; d }`"));
            }
            (TokenKind::Name, text) if token.ends_value() && text != "_" => {
                if let Some(value) = self.variables.value(token) {
                    input.take();
                    return Ok(value.clone());
                }
                let index = self.operand(token);
                (
                    Op::Operand(index),
                    self.operands[index].shape == Shape::Bool,
                )
            }
            _ => return Err(input.expected("an operand")),
        };
        input.take();
        Ok(Value::One(self.graph.push(op, is_bool, token.span)))
    }

    /// The index of the operand that `token` names, which is added if this is its first use.
    pub fn operand(&mut self, token: &'a Token) -> usize {
        let declared = self.declarations.get(token.name());
        let binding = declared.and_then(|declared| declared.binding);
        // Items match by spelling, so a bound name is one operand wherever it comes from.
        let hygiene = if binding.is_some() { 0 } else { token.hygiene };
        *self
            .operand_indices
            .entry((token.name(), hygiene))
            .or_insert_with(|| {
                let shape = declared.and_then(|declared| Some(declared.shape.clone()?.0));
                self.operands.push(Operand {
                    name: token.name().to_owned(),
                    span: token.span,
                    shape: shape.unwrap_or_else(|| Shape::Limbs(self.limbs.clone())),
                    is_residue: false,
                    dimensions: vec![],
                    in_extension: false,
                    signed: false,
                    lazy: false,
                    public: false,
                    binding,
                });
                self.operands.len() - 1
            })
    }

    fn parenthesized(&mut self, mut inside: Cursor<'a>) -> Result<Value, Error> {
        let (span, mut parts, mut size) = (inside.span(), vec![], 0);
        while !inside.is_empty() {
            let part = self.expression(&mut inside, 0)?;
            if inside.is_empty() && parts.is_empty() {
                return Ok(part);
            }
            if !inside.is_empty() && inside.eat(",").is_none() {
                return Err(stray(inside, "an operator, `,` or `)`"));
            }
            size += part.size();
            if size > MAX_TUPLE {
                return Err(Error::new(
                    span,
                    format!("a tuple holds at most {MAX_TUPLE} values"),
                ));
            }
            parts.push(part);
        }
        Ok(Value::Tuple(parts))
    }

    /// What follows a `.`: a method call, or a tuple's field.
    fn member(&mut self, value: Value, input: &mut Cursor<'a>) -> Result<Value, Error> {
        let Some(token) = input.take() else {
            return Err(input.expected("a method after `.`"));
        };
        if token.kind == TokenKind::Number || !input.has(0, "(") {
            return field(value, token);
        }
        let x = single(&value, token)?;
        if let Some(&(_, op)) = BINARY_METHODS.iter().find(|method| token.is(method.0)) {
            let y = self.argument(token, input)?;
            return Ok(Value::One(self.graph.binary(op, x, y, token.span)));
        }
        let Some(&(name, op)) = METHODS.iter().find(|method| token.is(method.0)) else {
            let names = BINARY_METHODS
                .iter()
                .map(|m| m.0)
                .chain(METHODS.iter().map(|m| m.0));
            let names = names.collect::<Vec<_>>().join("`, `");
            return Err(token.error(format!(
                "unknown method `{}`: the methods are `{names}`",
                token.text
            )));
        };
        match input.group("(").filter(|inside| !inside.is_empty()) {
            Some(inside) => Err(inside.error(format!("`.{name}()` takes no argument: remove it"))),
            None => Ok(Value::One(self.graph.unary(op, x, token.span))),
        }
    }

    /// The one argument in the parentheses after `callee`.
    fn argument(&mut self, callee: &Token, input: &mut Cursor<'a>) -> Result<NodeId, Error> {
        let inside = input.group("(").expect("the caller saw the parenthesis");
        match self.parenthesized(inside)?.leaves()[..] {
            [id] => Ok(id),
            _ => Err(inside.error(format!(
                "`{0}` takes one argument: write `{0}(x)`",
                callee.text
            ))),
        }
    }
}

pub(crate) const MAKE_A_BOOL: &str = "compare, as in `x != 0`, or declare an operand as `c: bool`";

/// `value`, which `user` needs to be one number or `bool`.
pub(crate) fn single(value: &Value, user: &Token) -> Result<NodeId, Error> {
    let found = match value {
        Value::One(id) => return Ok(*id),
        Value::Tuple(parts) if parts.is_empty() => "a statement: end the block with a value",
        Value::Tuple(_) => "a tuple: take it apart with `let (x, y) = ..;`",
    };
    Err(user.error(format!("`{}` needs one value, but has {found}", user.text)))
}

fn field(value: Value, token: &Token) -> Result<Value, Error> {
    // `pair.0.1` ends in the one token `0.1`.
    token
        .text
        .split('.')
        .try_fold(value, |value, name| match value {
            Value::Tuple(parts) => {
                let part = name
                    .parse()
                    .ok()
                    .and_then(|index: usize| parts.get(index).cloned());
                part.ok_or_else(|| {
                    token.error(format!(
                        "this tuple of {} has no field `{name}`",
                        parts.len()
                    ))
                })
            }
            Value::One(_) => Err(token.error(format!(
                "an operand has no fields, and a method needs `()`: {BIND_IT}"
            ))),
        })
}

/// The error for what follows a complete expression where `expected` should.
pub(crate) fn stray(input: Cursor, expected: &str) -> Error {
    let advice = match input.peek().map_or("", |token| &token.text) {
        "(" | "[" | "::" | "->" | "!" => format!("an operand is a plain name: {BIND_IT}"),
        "**" => "there is no `**`: write `a * a`, `1 << k`, or `.pow(e)` with `mod`".into(),
        "as" => {
            "there is no `as`: values are exact, so remove it, or keep low bits with `&`".into()
        }
        "?" => "there is no `?`: choose with `if c { a } else { b }`".into(),
        ".." | "..=" => "a range belongs only in `for _ in 0..COUNT`".into(),
        "," => {
            "several results need parentheses, as in `(a + b, a - b)`, and items come after `limbs`"
                .into()
        }
        "=" => "`=` assigns only to a `let mut` in a block: compare with `==`".into(),
        text if text.strip_suffix('=').and_then(infix).is_some() => {
            format!(
                "`{text}` assigns only to a `let mut` in a block: write `{}`",
                &text[..text.len() - 1]
            )
        }
        _ => return input.expected(expected),
    };
    Error::new(input.here(), advice)
}

fn literal(token: &Token) -> Result<BigInt, Error> {
    const SUFFIXES: [&str; 17] = [
        "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
        "u", "l", "ul", "ll", "ull",
    ];
    let text = token.text.replace(['_', '\''], "").to_ascii_lowercase();
    let (radix, rest) = match text.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (10, &*text),
    };
    let (digits, suffix) = rest.split_at(
        rest.find(|c: char| !c.is_digit(radix))
            .unwrap_or(rest.len()),
    );
    if digits.len() > MAX_DIGITS {
        return Err(token.error(format!("a literal has at most {MAX_DIGITS} digits")));
    }
    let value = BigInt::parse_bytes(digits.as_bytes(), radix);
    let value = value.filter(|_| suffix.is_empty() || SUFFIXES.contains(&suffix));
    value.ok_or_else(|| {
        token.error("not an integer: write decimal digits, or `0x` and hexadecimal ones")
    })
}

/// The value of `input`, unless it has an operand or is not one number.
pub(crate) fn constant(input: Cursor) -> Result<Option<BigInt>, Error> {
    let declarations = Declarations::new();
    let mut parser = Parser::new(&declarations, Length::Symbolic(Span::default()));
    Ok(match parser.whole(input)? {
        Value::One(id) if !parser.graph[id].is_bool => parser.graph[id].constant.clone(),
        _ => None,
    })
}
