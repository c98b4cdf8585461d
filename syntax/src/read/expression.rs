//! Reads expressions, by precedence climbing.

use num_bigint::BigInt;

use super::slips;
use super::token::{Cursor, too_deep};
use super::tree::{Expression, Index, Primary, Suffix};
use crate::operations::{Action, OPERATIONS};
use crate::{Binary, Error, MAX_DEPTH, Token, TokenKind};

const MAX_DIGITS: usize = 300_000;
const COMPARISON: u8 = 3;
const PREFIX: u8 = 10;

pub(crate) const BIND_IT: &str =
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

/// The expression that takes up all of `input`.
pub(crate) fn read(input: Cursor<'_>) -> Result<Expression<'_>, Error> {
    slips::check_carets(input.tokens)?;
    Reader::default().whole(input)
}

#[derive(Default)]
pub(crate) struct Reader<'a> {
    depth: usize,
    /// Every name that has been assigned so far.
    pub(super) assigned: Vec<&'a Token>,
}

impl<'a> Reader<'a> {
    fn whole(&mut self, mut input: Cursor<'a>) -> Result<Expression<'a>, Error> {
        let expression = self.expression(&mut input)?;
        if input.is_empty() {
            Ok(expression)
        } else {
            Err(stray(input, "an operator"))
        }
    }

    pub(super) fn expression(&mut self, input: &mut Cursor<'a>) -> Result<Expression<'a>, Error> {
        self.above(input, 0)
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn above(&mut self, input: &mut Cursor<'a>, floor: u8) -> Result<Expression<'a>, Error> {
        self.nested(input, |reader, input| {
            let start = *input;
            let primary = reader.primary(input)?;
            let mut expression = Expression::new(primary, input.since(start).span());
            if !expression.gives_nothing() {
                expression.suffixes = reader.suffixes(input)?;
                expression.operators = reader.operators(input, floor)?;
                expression.span = input.since(start).span();
            }
            Ok(expression)
        })
    }

    /// Runs `read` one level deeper. All recursion goes through here.
    pub(super) fn nested<T>(
        &mut self,
        input: &mut Cursor<'a>,
        read: impl FnOnce(&mut Self, &mut Cursor<'a>) -> Result<T, Error>,
    ) -> Result<T, Error> {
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
        input: &mut Cursor<'a>,
        floor: u8,
    ) -> Result<Vec<(&'a Token, Expression<'a>)>, Error> {
        let mut operators = vec![];
        let mut previous = 0;
        while let Some(token) = input.peek()
            && let Some((precedence, _)) = infix(&token.text)
            && precedence > floor
        {
            if (previous, precedence) == (COMPARISON, COMPARISON) {
                return Err(token.error("comparisons cannot be chained: join them with `&&`"));
            }
            previous = precedence;
            input.take();
            operators.push((token, self.above(input, precedence)?));
        }
        Ok(operators)
    }

    fn primary(&mut self, input: &mut Cursor<'a>) -> Result<Primary<'a>, Error> {
        let Some(token) = input.peek() else {
            return Err(input.expected("an operand"));
        };
        match &*token.text {
            "(" => self.parenthesized(input.group("(").expect("it opens a group")),
            "[" => self.array(input.group("[").expect("it opens a group")),
            "{" => self.body(input).map(Primary::Block),
            "if" => self.conditional(input),
            "for" => self.repetition(input),
            "-" | "!" => {
                input.take();
                Ok(Primary::Prefix(token, self.above(input, PREFIX)?.into()))
            }
            _ if token.is_free_name() && input.has(1, "(") => self.call(token, input),
            _ => atom(token, input),
        }
    }

    fn call(&mut self, name: &'a Token, input: &mut Cursor<'a>) -> Result<Primary<'a>, Error> {
        input.take();
        let parenthesis = input.here();
        let inside = input.group("(").expect("the caller saw the parenthesis");
        Ok(Primary::Call(name, parenthesis, self.list(inside, ")")?))
    }

    fn parenthesized(&mut self, inside: Cursor<'a>) -> Result<Primary<'a>, Error> {
        let mut parts = self.list(inside, ")")?;
        Ok(match inside.tokens {
            [.., last] if parts.len() == 1 && !last.is(",") => {
                Primary::Group(parts.remove(0).into())
            }
            _ => Primary::Tuple(parts),
        })
    }

    fn array(&mut self, inside: Cursor<'a>) -> Result<Primary<'a>, Error> {
        let mut count = inside;
        let value = count.take_until(|at| inside.has(at, ";"));
        if count.take().is_none() {
            return self.list(inside, "]").map(Primary::Array);
        }
        Ok(Primary::Repeat(
            [self.whole(value)?, self.whole(count)?].into(),
        ))
    }

    /// The expressions between the commas of a group that ends with `close`.
    fn list(&mut self, mut inside: Cursor<'a>, close: &str) -> Result<Vec<Expression<'a>>, Error> {
        let mut parts = vec![];
        while !inside.is_empty() {
            parts.push(self.expression(&mut inside)?);
            if !inside.is_empty() && inside.eat(",").is_none() {
                return Err(stray(inside, &format!("an operator, `,` or `{close}`")));
            }
        }
        Ok(parts)
    }

    fn suffixes(&mut self, input: &mut Cursor<'a>) -> Result<Vec<Suffix<'a>>, Error> {
        let mut suffixes = vec![];
        loop {
            suffixes.push(match self.index(input)? {
                Some(index) => Suffix::Index(index),
                None if input.eat(".").is_some() => self.member(input)?,
                None => return Ok(suffixes),
            });
        }
    }

    pub(super) fn index(&mut self, input: &mut Cursor<'a>) -> Result<Option<Index<'a>>, Error> {
        let bracket = input.here();
        let Some(inside) = input.group("[") else {
            return Ok(None);
        };
        let index = self.whole(inside)?.into();
        Ok(Some(Index { bracket, index }))
    }

    /// What follows a `.`: a method call, or a tuple's field.
    fn member(&mut self, input: &mut Cursor<'a>) -> Result<Suffix<'a>, Error> {
        let Some(token) = input.take() else {
            return Err(input.expected("a method after `.`"));
        };
        let Some(inside) = token.is_name().then(|| input.group("(")).flatten() else {
            return Ok(Suffix::Field(token));
        };
        let name = &*token.text;
        let mut methods = OPERATIONS.iter();
        let found = methods.find(|operation| operation.method() == Some(name));
        match found.map(|operation| operation.action) {
            None if name != "len" => Err(unknown_method(token)),
            Some(action @ (Action::Binary(_) | Action::Bit)) => {
                let mut arguments = self.list(inside, ")")?;
                if arguments.len() != 1 {
                    return Err(
                        inside.error(format!("`{name}` takes one argument: write `{name}(x)`"))
                    );
                }
                Ok(Suffix::Method(token, action, arguments.pop().map(Box::new)))
            }
            _ if !inside.is_empty() => {
                Err(inside.error(format!("`.{name}()` takes no argument: remove it")))
            }
            Some(action) => Ok(Suffix::Method(token, action, None)),
            None => Ok(Suffix::Length(token)),
        }
    }
}

fn unknown_method(token: &Token) -> Error {
    let names: Vec<_> = OPERATIONS
        .iter()
        .filter_map(|operation| operation.method())
        .collect();
    let name = &token.text;
    let names = names.join("`, `");
    token.error(format!(
        "unknown method `{name}`: the methods are `{names}`, `len`"
    ))
}

fn atom<'a>(token: &'a Token, input: &mut Cursor<'a>) -> Result<Primary<'a>, Error> {
    let primary = match &*token.text {
        _ if token.kind == TokenKind::Number => Primary::Number(literal(token)?, token.span),
        "true" | "false" => Primary::Bool(token.is("true"), token.span),
        mark @ ("&" | "*") => {
            return Err(token.error(format!("`{mark}` cannot start an operand: {BIND_IT}")));
        }
        "~" => return Err(token.error("there is no `~`: write `!`")),
        word @ ("while" | "loop" | "match" | "return" | "break" | "continue" | "unsafe") => {
            return Err(token.error(format!(
                "there is no `{word}`: use `if`, or `for i in A..B`"
            )));
        }
        "let" => return Err(token.error("`let` needs a block: write `{ let d = a - b; d }`")),
        word @ ("fn" | "const") if input.tokens.get(1).is_some_and(Token::is_free_name) => {
            return Err(token.error(format!(
                "`{word}` belongs in a block: put `{{ }}` around it and the formula"
            )));
        }
        _ if token.is_free_name() => Primary::Name(token),
        _ => return Err(input.expected("an operand")),
    };
    input.take();
    Ok(primary)
}

/// The error for what follows a complete expression where `expected` should.
pub(crate) fn stray(input: Cursor, expected: &str) -> Error {
    let advice = match input.peek().map_or("", |token| &token.text) {
        "(" | "::" | "->" | "!" => format!("an operand is a plain name: {BIND_IT}"),
        "**" => "there is no `**`: write `a * a`, `1 << k`, or `.pow(e)`".into(),
        "as" => {
            "there is no `as`: values are exact, so remove it, or keep low bits with `&`".into()
        }
        "?" => "there is no `?`: choose with `if c { a } else { b }`".into(),
        ".." | "..=" => "a range belongs only in `for i in A..B`".into(),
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
    if token.in_cpp
        && radix == 10
        && digits.starts_with('0')
        && digits.trim_start_matches('0').len() > 1
    {
        let advice = "remove the leading zero, or write `0o` for octal";
        return Err(token.error(format!("C++ would read this as octal: {advice}")));
    }
    let value = BigInt::parse_bytes(digits.as_bytes(), radix);
    let value = value.filter(|_| suffix.is_empty() || SUFFIXES.contains(&suffix));
    value.ok_or_else(|| {
        token.error("not an integer: write decimal digits, or `0x` and hexadecimal ones")
    })
}
