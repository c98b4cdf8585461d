//! What only the clauses of a type can say: `lanes K`, and a modulus that its values carry.

use std::collections::HashSet;

use num_traits::ToPrimitive;

use super::placed;
use crate::read::clauses::literal_count;
use crate::read::token::Cursor;
use crate::{Error, Length, Modulus, Span, Spec, Token, parse_tokens};

/// What the formulas of a type call its run-time modulus, whatever the user does.
const MODULUS: &str = "modulus";

/// The widest type with `lanes`, in words.
const MOST_WORDS: usize = 1024;

/// The most words in each lane. A thread's registers hold no product of more.
const LARGEST_PART: usize = 64;

/// What follows each formula of a type.
#[derive(Clone, Debug)]
pub(super) struct Clauses {
    /// Without `lanes K`. A run-time modulus is the operand [`MODULUS`], and is `prepared`.
    pub tokens: Vec<Token>,
    lanes: Option<u32>,
}

impl Clauses {
    /// Checks what is `written` after the name of a type, which is at `name`.
    pub fn read(written: &[Token], name: Span) -> Result<Self, Vec<Error>> {
        let is_declared = |item: &&[Token]| item[0].is(",") && (item[2].is(":") || item[2].is("="));
        if let Some(item) = written.windows(3).find(is_declared) {
            let message =
                "a type has no operands: declare a parameter of a `fn`, as in `fn f(a, k: u32)`";
            return Err(item[1].error(message).into());
        }
        let mut tokens = written.to_vec();
        let lanes = take_lanes(&mut tokens)?;
        let mut this = Self {
            tokens,
            lanes: lanes.map(|(count, _)| count),
        };
        if let Ok(zero) = this.formula("0", "", name)
            && let Some(Modulus::Operand(index)) = zero.modulus
        {
            this.prepare_modulus(zero.operands[index].span);
        }

        let value = this.formula("a", "", name)?;
        let find = |word| written.iter().find(|token| token.is(word));
        if let Some(token) = find("carry_out").filter(|_| value.carry_out) {
            let message = "a type takes no `carry_out`: an integer type has overflowing forms";
            return Err(token.error(message).into());
        }
        let is_at_run_time = matches!(value.modulus, Some(Modulus::Operand(_)));
        if let Some(token) = find("adjoin").filter(|_| is_at_run_time) {
            let message = "the modulus of a type with `adjoin` is a constant";
            return Err(token.error(message).into());
        }
        if let Some((count, span)) = lanes {
            check_lanes(&value, count, span)?;
        }
        Ok(this)
    }

    fn prepare_modulus(&mut self, span: Span) {
        let mut names = self.tokens.iter_mut().filter(|token| token.is_name());
        if let Some(token) = names.find(|token| token.span == span && !token.is("mod")) {
            token.text = MODULUS.to_owned();
        }
        let declaration = format!(", {MODULUS}: prepared");
        self.tokens.extend(placed(&declaration, span));
    }

    /// Whether `name` is that of a run-time modulus in the type's formulas.
    pub fn is_modulus(&self, name: &Token) -> bool {
        name.name() == MODULUS && self.tokens.last().is_some_and(|last| last.is("prepared"))
    }

    /// The spec that `tokens` make, which have these clauses in them.
    pub fn parse(&self, tokens: Vec<Token>) -> Result<Spec, Vec<Error>> {
        Ok(Spec {
            lanes: self.lanes,
            ..parse_tokens(tokens)?
        })
    }

    /// See [`super::TypeSpec::formula`]. What is not in the clauses is blamed on `span`.
    pub fn formula(&self, expression: &str, items: &str, span: Span) -> Result<Spec, Vec<Error>> {
        let mut tokens: Vec<_> = placed(expression, span).collect();
        let names: HashSet<_> = tokens.iter().map(|token| token.text.clone()).collect();
        let adjoined = self.tokens.windows(2).filter(|pair| pair[0].is("adjoin"));
        let clashes: HashSet<_> = adjoined
            .map(|pair| pair[1].name())
            .filter(|name| names.contains(*name))
            .collect();
        let mut is_adjoined = false;
        for token in &self.tokens {
            let mut token = token.clone();
            is_adjoined |= token.is("adjoin");
            if is_adjoined && clashes.contains(token.name()) && !tokens[tokens.len() - 1].is(".") {
                token.text = format!("generator_{}", token.name());
            }
            tokens.push(token);
        }
        tokens.extend(placed(",", span));
        tokens.extend(placed(items, span));
        self.parse(tokens)
    }
}

/// Takes the item `lanes K` out of `tokens`. Gives K, and where the item is.
fn take_lanes(tokens: &mut Vec<Token>) -> Result<Option<(u32, Span)>, Error> {
    let is_item = |pair: &[Token]| pair[0].is(",") && pair[1].is("lanes");
    let Some(start) = tokens.windows(2).position(is_item) else {
        return Ok(None);
    };
    let next = tokens[start + 1..].iter().position(|token| token.is(","));
    let end = next.map_or(tokens.len(), |offset| start + 1 + offset);
    let span = tokens[start + 1].span.to(tokens[end - 1].span);
    let count = literal_count(Cursor::new(&tokens[start + 2..end], span))?;
    let count = count.and_then(|count| count.to_u32());
    let Some(count @ (2 | 4 | 8 | 16 | 32)) = count else {
        let message = "`lanes` needs a count that divides a warp: 2, 4, 8, 16 or 32";
        return Err(Error::new(span, message));
    };
    tokens.drain(start..end);
    match tokens.windows(2).find(|pair| is_item(pair)) {
        Some(pair) => Err(pair[1].error("`lanes` is given twice: remove one")),
        None => Ok(Some((count, span))),
    }
}

fn check_lanes(value: &Spec, count: u32, span: Span) -> Result<(), Error> {
    let words = value.words(&value.limbs).unwrap_or(0);
    let fewest = words.div_ceil(LARGEST_PART).next_power_of_two();
    let message = if !value.tower.is_empty() {
        "an extension cannot have `lanes`: remove this, or the `adjoin`".to_owned()
    } else if words > MOST_WORDS {
        format!("a type with `lanes` has at most {} bits", 32 * MOST_WORDS)
    } else if fewest > count as usize {
        let most = 32 * LARGEST_PART;
        format!("a lane holds at most {most} bits: write `lanes {fewest}`, or more")
    } else {
        return Ok(());
    };
    Err(Error::new(span, message))
}

impl Spec {
    /// This formula of a type with `length` as the name of its N, unless it must have a literal.
    pub fn with_symbolic_length(&self, length: &str) -> Option<Self> {
        let Length::Literal(limbs) = self.limbs else {
            return None;
        };
        let (front, width) = self.text.rsplit_once(" over ")?;
        let rest = width.strip_prefix(&format!("{limbs} "))?;
        Some(Self {
            montgomery: self.montgomery,
            split: self.split,
            flag_free: self.flag_free,
            constant_time: self.constant_time,
            lanes: self.lanes,
            ..crate::parse(&format!("{front} over {length} {rest}")).ok()?
        })
    }
}
