//! Tokens in a flat list, and a cursor over them.

use crate::{Error, MAX_DEPTH, Span};

pub(crate) const MAX_TOKENS: usize = 1_000_000;

/// Each is one character longer than another of them or than a single mark.
const OPERATORS: [&str; 23] = [
    "::", "..", "..=", "<<", ">>", "<<=", ">>=", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=", "->", "**",
];

/// What sort of token it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Name,
    /// Anything that starts with a digit.
    Number,
    /// A punctuation mark.
    Mark {
        /// The next token follows with no space between.
        joint: bool,
    },
    /// `(`, `[` or `{`. An invisible group opens with `(`.
    Open,
    /// `)`, `]` or `}`.
    Close,
    /// A string or a character.
    Quoted,
}

/// A token of a text or of a macro's input.
#[derive(Clone, Debug)]
pub struct Token {
    /// Its sort.
    pub kind: TokenKind,
    /// Its spelling.
    pub text: String,
    /// Its place.
    pub span: Span,
    /// Names of one spelling are different variables if this differs.
    pub hygiene: u32,
    /// It is in C++, where a leading zero makes a number octal.
    pub(crate) in_cpp: bool,
    /// How many tokens it covers: for an opening bracket, all up to its partner.
    extent: usize,
}

impl Token {
    /// A token with no hygiene.
    pub fn new(kind: TokenKind, text: impl Into<String>, span: Span) -> Self {
        Self {
            kind,
            text: text.into(),
            span,
            hygiene: 0,
            in_cpp: false,
            extent: 1,
        }
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub(crate) fn is_name(&self) -> bool {
        self.kind == TokenKind::Name
    }

    /// The spelling without `r#`.
    pub(crate) fn name(&self) -> &str {
        self.text.strip_prefix("r#").unwrap_or(&self.text)
    }

    /// Whether it can name a variable or an operand.
    pub(crate) fn is_free_name(&self) -> bool {
        self.is_name() && self.ends_value() && !matches!(&*self.text, "true" | "false" | "_")
    }

    /// Whether an operator may follow it, as opposed to an operand.
    pub(crate) fn ends_value(&self) -> bool {
        match self.kind {
            TokenKind::Name => !matches!(
                &*self.text,
                "if" | "else" | "in" | "let" | "mut" | "for" | "mod"
            ),
            TokenKind::Number | TokenKind::Close | TokenKind::Quoted => true,
            TokenKind::Mark { .. } | TokenKind::Open => false,
        }
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.span, message)
    }
}

/// Joins marks into operators, and pairs the brackets. Tokens may go through it again.
pub(crate) fn assemble(input: impl IntoIterator<Item = Token>) -> Result<Vec<Token>, Error> {
    let mut tokens: Vec<Token> = vec![];
    let mut open: Vec<usize> = vec![];
    for token in input {
        if tokens.len() == MAX_TOKENS {
            return Err(token.error(format!("a spec has at most {MAX_TOKENS} tokens: divide it")));
        }
        match token.kind {
            TokenKind::Mark { .. } => {
                if let Some(last) = tokens.last_mut()
                    && last.kind == (TokenKind::Mark { joint: true })
                    && OPERATORS.contains(&&*format!("{}{}", last.text, token.text))
                {
                    last.text += &token.text;
                    (last.kind, last.span) = (token.kind, last.span.to(token.span));
                    continue;
                }
            }
            TokenKind::Open if open.len() == MAX_DEPTH => return Err(too_deep(token.span)),
            TokenKind::Open => open.push(tokens.len()),
            TokenKind::Close => {
                let Some(start) = open.pop() else {
                    return Err(
                        token.error(format!("this `{}` closes nothing: remove it", token.text))
                    );
                };
                let wanted = partner(&tokens[start]);
                if !token.is(wanted) {
                    return Err(token.error(format!("expected `{wanted}`, found `{}`", token.text)));
                }
                tokens[start].extent = tokens.len() + 1 - start;
            }
            _ => {}
        }
        tokens.push(Token { extent: 1, ..token });
    }
    match open.pop().map(|start| &tokens[start]) {
        Some(bracket) => Err(bracket.error(format!(
            "this bracket is never closed: add `{}`",
            partner(bracket)
        ))),
        None => Ok(tokens),
    }
}

fn partner(open: &Token) -> &'static str {
    match &*open.text {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

pub(crate) fn too_deep(span: Span) -> Error {
    let advice = "name the inner parts with `let`";
    Error::new(span, format!("nested more than {MAX_DEPTH} deep: {advice}"))
}

/// What is left of a stretch of tokens whose brackets are paired.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub tokens: &'a [Token],
    /// What to blame when the tokens end too soon.
    end: Span,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token], if_empty: Span) -> Self {
        let end = tokens.last().map_or(if_empty, |token| token.span);
        Self { tokens, end }
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    pub fn peek(&self) -> Option<&'a Token> {
        self.tokens.first()
    }

    /// Whether the token `offset` ahead is `text`.
    pub fn has(&self, offset: usize, text: &str) -> bool {
        self.tokens.get(offset).is_some_and(|token| token.is(text))
    }

    /// Takes a token, or a whole group, of which it gives the opening bracket.
    pub fn take(&mut self) -> Option<&'a Token> {
        let token = self.peek()?;
        self.tokens = &self.tokens[token.extent..];
        Some(token)
    }

    pub fn eat(&mut self, text: &str) -> Option<&'a Token> {
        self.has(0, text).then(|| self.take())?
    }

    pub fn expect(&mut self, text: &str, context: &str) -> Result<&'a Token, Error> {
        self.eat(text)
            .ok_or_else(|| self.expected(&format!("`{text}` {context}")))
    }

    /// Takes a group that opens with `bracket`, and gives its inside.
    pub fn group(&mut self, bracket: &str) -> Option<Self> {
        let tokens = self.tokens;
        let last = self.eat(bracket)?.extent - 1;
        Some(Self::new(
            &tokens[1..last],
            tokens[0].span.to(tokens[last].span),
        ))
    }

    /// Without the parentheses or braces around all of it.
    pub fn unwrapped(mut self) -> Self {
        loop {
            let mut rest = self;
            match rest.group("(").or_else(|| rest.group("{")) {
                Some(inside) if rest.is_empty() && !inside.is_empty() => self = inside,
                _ => return self,
            }
        }
    }

    /// Takes the tokens before the first one outside brackets for whose offset `stop` holds, or all.
    pub fn take_until(&mut self, mut stop: impl FnMut(usize) -> bool) -> Self {
        let tokens = self.tokens;
        let mut offset = 0;
        while offset < tokens.len() && !stop(offset) {
            offset += tokens[offset].extent;
        }
        self.tokens = &tokens[offset..];
        Self::new(&tokens[..offset], self.here())
    }

    /// The tokens that have been taken since this was `earlier`.
    pub fn since(&self, earlier: Self) -> Self {
        let taken = earlier.tokens.len() - self.tokens.len();
        Self::new(&earlier.tokens[..taken], earlier.here())
    }

    /// The next token's place.
    pub fn here(&self) -> Span {
        self.peek().map_or(self.end, |token| token.span)
    }

    /// The place of all that is left.
    pub fn span(&self) -> Span {
        self.here().to(self.end)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.span(), message)
    }

    pub fn expected(&self, what: &str) -> Error {
        let message = match self.peek() {
            Some(token) => format!("expected {what}, found `{}`", token.text),
            None => format!("expected {what}"),
        };
        Error::new(self.here(), message)
    }
}
