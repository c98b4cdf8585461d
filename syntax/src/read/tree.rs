//! A formula as it is written. Runs of operators and suffixes are lists, so depth follows nesting.

use num_bigint::BigInt;

use crate::operations::Action;
use crate::{Span, Token};

/// A primary, then its suffixes, then each operator with its right side, from left to right.
pub(crate) struct Expression<'a> {
    pub primary: Primary<'a>,
    pub suffixes: Vec<Suffix<'a>>,
    pub operators: Vec<(&'a Token, Expression<'a>)>,
    pub span: Span,
}

pub(crate) enum Primary<'a> {
    Number(BigInt, Span),
    Bool(bool, Span),
    Name(&'a Token),
    /// `-x` or `!x`
    Prefix(&'a Token, Box<Expression<'a>>),
    /// A name, the `(` after it, and the arguments.
    Call(&'a Token, Span, Vec<Expression<'a>>),
    /// `(x)`
    Group(Box<Expression<'a>>),
    Tuple(Vec<Expression<'a>>),
    Array(Vec<Expression<'a>>),
    /// `[value; count]`
    Repeat(Box<[Expression<'a>; 2]>),
    Block(Block<'a>),
    If(Box<If<'a>>),
    For(Box<For<'a>>),
}

pub(crate) enum Suffix<'a> {
    Method(&'a Token, Action, Option<Box<Expression<'a>>>),
    /// `.len()`
    Length(&'a Token),
    /// `.0`
    Field(&'a Token),
    Index(Index<'a>),
}

/// `[index]`
pub(crate) struct Index<'a> {
    pub bracket: Span,
    pub index: Box<Expression<'a>>,
}

pub(crate) struct Block<'a> {
    pub statements: Vec<Statement<'a>>,
    pub value: Option<Box<Expression<'a>>>,
}

pub(crate) enum Statement<'a> {
    Let(Pattern<'a>, Expression<'a>),
    /// With `=`, or `+=` and its like.
    Assign(Pattern<'a>, &'a Token, Expression<'a>),
    Const(Definition<'a>),
    Function(Definition<'a>),
    /// One that gives nothing, such as a loop.
    Expression(Expression<'a>),
}

/// `const name = body` or `fn name(parameters) = body`
pub(crate) struct Definition<'a> {
    pub name: &'a Token,
    pub parameters: Vec<Parameter<'a>>,
    pub body: Expression<'a>,
    /// The tokens of the body.
    pub tokens: &'a [Token],
}

pub(crate) struct Parameter<'a> {
    pub pattern: Pattern<'a>,
    /// What follows its `:`, if anything does.
    pub declaration: &'a [Token],
    /// The lengths of the array that this declares.
    pub dimensions: Vec<usize>,
}

pub(crate) enum Pattern<'a> {
    Ignore,
    Name {
        token: &'a Token,
        is_mutable: bool,
        /// Only an assignment has any.
        indices: Vec<Index<'a>>,
    },
    Tuple(Vec<Pattern<'a>>, Span),
    Array(Vec<Pattern<'a>>, Span),
}

pub(crate) struct If<'a> {
    pub keyword: &'a Token,
    pub condition: Expression<'a>,
    pub if_true: Block<'a>,
    /// For `else if`, a block that holds just that.
    pub if_false: Option<Block<'a>>,
    /// The names that the branches assign.
    pub assigned: Vec<&'a Token>,
}

pub(crate) struct For<'a> {
    pub keyword: &'a Token,
    pub index: Option<&'a Token>,
    pub start: Expression<'a>,
    pub end: Expression<'a>,
    pub includes_end: bool,
    pub body: Block<'a>,
    /// The names that the body assigns.
    pub assigned: Vec<&'a Token>,
}

impl<'a> Expression<'a> {
    pub fn new(primary: Primary<'a>, span: Span) -> Self {
        Self {
            primary,
            suffixes: vec![],
            operators: vec![],
            span,
        }
    }

    /// Whether it is its primary and nothing more.
    pub fn is_bare(&self) -> bool {
        self.suffixes.is_empty() && self.operators.is_empty()
    }

    /// Whether it is a statement, such as `if c { x = y; }`, which ends at its brace.
    pub fn gives_nothing(&self) -> bool {
        match &self.primary {
            Primary::For(_) => true,
            Primary::Block(block) => block.value.is_none(),
            Primary::If(choice) => choice.if_true.value.is_none(),
            Primary::Group(inner) => inner.gives_nothing(),
            Primary::Tuple(parts) => parts.is_empty(),
            _ => false,
        }
    }
}
