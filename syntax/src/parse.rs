//! From text or tokens to a [`Spec`], by way of a tree.

use std::collections::HashSet;

use num_bigint::BigUint;

use crate::check::check;
use crate::read::clauses::{self, Clauses, Symbols, Written};
use crate::read::expression;
use crate::read::items::Items;
use crate::read::slips;
use crate::read::text::spell;
use crate::read::token::{Cursor, MAX_TOKENS, assemble};
use crate::read::tree::{Block, Expression, Pattern, Primary, Statement};
use crate::types::declares_type;
use crate::{Error, Length, Lexer, Modulus, Span, Spec, Token};

/// Parses and checks `source`. Spans are its bytes.
pub fn parse(source: &str) -> Result<Spec, Vec<Error>> {
    parse_tokens(tokens_of(source)?)
}

/// Parses and checks a spec. Spans are made from those of the tokens.
pub fn parse_tokens(tokens: impl IntoIterator<Item = Token>) -> Result<Spec, Vec<Error>> {
    let tokens = assemble(tokens)?;
    let tree = Tree::read(Cursor::new(&tokens, Span::default()))?;
    check(&tree, &HashSet::new())
}

/// [`parse_tokens`], for a table that is only evaluated, and so may be longer than a result can be.
pub(crate) fn parse_table(tokens: Vec<Token>) -> Result<Spec, Vec<Error>> {
    let tokens = assemble(tokens)?;
    let mut tree = Tree::read(Cursor::new(&tokens, Span::default()))?;
    tree.is_table = true;
    check(&tree, &HashSet::new())
}

pub(crate) fn lex(source: &str) -> Lexer<'_> {
    let end = source.len();
    Lexer::new(source, Span { start: 0, end })
}

/// The tokens of a text that a user wrote, or enough of them to show that there are too many.
pub(crate) fn tokens_of(source: &str) -> Result<Vec<Token>, Error> {
    // An operator has up to three marks.
    let tokens = Vec::from_iter(lex(source).take(3 * MAX_TOKENS + 1));
    slips::check_comments(source, &tokens)?;
    Ok(tokens)
}

/// A spec that has been read, but not checked.
pub(crate) struct Tree<'a> {
    pub clauses: Clauses<'a>,
    /// `None` for `prepare`.
    pub expression: Option<Expression<'a>>,
    pub modulus: Option<Written<'a>>,
    pub limbs: Length,
    pub symbols: Symbols,
    pub items: Items<'a>,
    /// It is for [`parse_table`].
    pub is_table: bool,
    /// The spellings of the expression and the modulus.
    spelled: (Option<String>, Option<String>),
}

impl<'a> Tree<'a> {
    pub fn read(input: Cursor<'a>) -> Result<Self, Vec<Error>> {
        if declares_type(input) {
            let message =
                "this declares a type, where a formula such as `a * b over 4 limbs` is needed";
            return Err(Error::new(input.here(), message).into());
        }
        let clauses = Clauses::find(input)?;
        let mut symbols = Symbols::default();
        let limbs = match clauses.native {
            Some((limbs, _)) => Length::Literal(limbs),
            None => symbols.length(clauses.limbs)?,
        };
        let spelled = |clause: Option<Cursor>| clause.map(|clause| spell(clause.tokens));
        Ok(Self {
            items: Items::read(&clauses, &limbs, &mut symbols)?,
            expression: clauses.expression.map(expression::read).transpose()?,
            modulus: clauses.modulus.map(clauses::modulus).transpose()?,
            spelled: (spelled(clauses.expression), spelled(clauses.modulus)),
            is_table: false,
            limbs,
            symbols,
            clauses,
        })
    }

    /// Whether all its numbers are, by `signed` or by `over i128`.
    pub fn is_signed(&self) -> bool {
        self.items.signed.is_some() || self.clauses.native.is_some_and(|(_, is_signed)| is_signed)
    }

    /// The spec on one line, with the declarations of the names for which `is_operand` holds.
    pub fn spell(&self, is_operand: impl Fn(&str) -> bool) -> String {
        let front = match &self.spelled {
            (Some(expression), Some(modulus)) => format!("{expression} mod {modulus}"),
            (Some(expression), None) => expression.clone(),
            (None, modulus) => format!("prepare {}", modulus.as_deref().unwrap_or_default()),
        };
        let front = format!("{front} {}", self.clauses.spell_width());
        let items = self.items.spelled.iter();
        let kept = items.filter(|(name, _)| name.is_none_or(&is_operand));
        kept.fold(front, |text, (_, item)| text + ", " + item)
    }

    /// Makes `value` the modulus, and the meaning of `name`, which was the operand after `mod`.
    fn fix_modulus(&mut self, name: &str, value: &BigUint) {
        self.items.declarations.remove(name);
        self.modulus = Some(Written::Constant(value.clone()));
        self.spelled.1 = Some(format!("{value:#x}"));
        let mut tokens = self
            .clauses
            .expression
            .iter()
            .flat_map(|clause| clause.tokens);
        let (Some(token), Some(text)) = (
            tokens.find(|token| token.name() == name),
            &mut self.spelled.0,
        ) else {
            return;
        };
        *text = format!("{{ let {} = {value:#x}; {text} }}", token.text);
        let pattern = Pattern::Name {
            token,
            is_mutable: false,
            indices: vec![],
        };
        let literal = Expression::new(
            Primary::Number(value.clone().into(), token.span),
            token.span,
        );
        let block = Block {
            statements: vec![Statement::Let(pattern, literal)],
            value: self.expression.take().map(Box::new),
        };
        self.expression = Some(Expression::new(Primary::Block(block), token.span));
    }
}

impl Spec {
    /// This spec with `modulus` in place of its modulus operand, which leaves the operands.
    /// The new spec's spans are bytes of this one's text.
    pub fn with_modulus(&self, modulus: &BigUint) -> Result<Self, Error> {
        let refuse = |message: &str| Error::new(self.modulus_span, message);
        let (Some(Modulus::Operand(index)), false) = (&self.modulus, self.is_prepare()) else {
            return Err(refuse("this spec has no operand after `mod` to replace"));
        };
        if modulus.bits() < 2 {
            return Err(refuse("a modulus must be at least 2"));
        }
        let first = |errors: Vec<Error>| refuse(&errors[0].message);
        let tokens = assemble(lex(&self.text))?;
        let mut tree = Tree::read(Cursor::new(&tokens, Span::default())).map_err(first)?;
        tree.fix_modulus(&self.operands[*index].name, modulus);
        Ok(Self {
            flag_free: self.flag_free,
            split: self.split,
            ..check(&tree, &HashSet::new()).map_err(first)?
        })
    }
}
