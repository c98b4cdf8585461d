//! `EXPRESSION over TYPE [, ITEM]...`: a formula that takes its other clauses from a type of the host.

use num_bigint::BigInt;
use num_traits::Zero;

use super::placed;
use crate::read::clauses::native_integer;
use crate::read::text::spell;
use crate::read::token::{Cursor, assemble};
use crate::{Error, Span, Spec, Token, TokenKind, TypeSpec, Value, catalogue, parse_tokens};

/// The items that both a type and a formula over it may have.
const SHARED_ITEMS: [&str; 3] = ["constant_time", "flag_free", "split"];

/// A formula whose `over` is followed by a type.
pub struct OverType {
    /// Where the type is written.
    pub type_span: Span,
    formula: Vec<Token>,
    /// With the comma before them.
    items: Vec<Token>,
}

impl OverType {
    /// `None` if `tokens` have no such clause, and so are to be parsed as any other spec is.
    pub fn find(tokens: impl IntoIterator<Item = Token>) -> Option<Self> {
        let tokens = assemble(tokens).ok()?;
        let all = Cursor::new(&tokens, Span::default());
        let mut rest = all;
        let is_keyword = |at: usize| at > 0 && all.has(at, "over") && tokens[at - 1].ends_value();
        let formula = rest.take_until(is_keyword);
        rest.take()?;

        let first = rest.peek()?;
        let after = rest;
        let is_unit = |at: usize| {
            let is_word = after.has(at, "limbs") || after.has(at, "limb");
            is_word && (at == 0 || after.tokens[at - 1].ends_value())
        };
        rest.take_until(is_unit);
        let is_count = first.kind == TokenKind::Number || native_integer(first).is_some();
        if is_count || !rest.is_empty() {
            return None;
        }

        let (name, items) = after.tokens.split_at(end_of_type(after.tokens));
        Some(Self {
            type_span: name.first()?.span.to(name.last()?.span),
            formula: formula.tokens.to_vec(),
            items: items.to_vec(),
        })
    }

    /// What stands before `over`, on one line.
    pub fn formula(&self) -> String {
        spell(&self.formula)
    }

    /// What stands after the type, on one line.
    pub fn items(&self) -> String {
        spell(&self.items)
    }

    /// The spec for a type that has these clauses, which are blamed on the type's name.
    pub fn with(&self, clauses: &str) -> Result<Spec, Vec<Error>> {
        let mut tokens = self.formula.clone();
        tokens.extend(placed(clauses, self.type_span));
        tokens.extend_from_slice(&self.items);
        parse_tokens(tokens)
    }

    /// The same as text, from [`Self::formula`] and [`Self::items`]. An item that both have is the formula's.
    pub fn spec_text(formula: &str, clauses: &str, items: &str) -> String {
        let word = |item: &str| item.split(' ').next().unwrap_or_default().to_owned();
        let own = Vec::from_iter(items.split(", ").map(word));
        let is_kept =
            |item: &&str| !(SHARED_ITEMS.contains(&&*word(item)) && own.contains(&word(item)));
        let clauses = Vec::from_iter(clauses.split(", ").filter(is_kept)).join(", ");
        format!("{formula} {clauses}{items}")
    }
}

/// The first comma that is in no brackets of any sort.
fn end_of_type(tokens: &[Token]) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += match (token.kind, &*token.text) {
            (_, ",") if depth == 0 => return index,
            (TokenKind::Open, _) | (_, "<") => 1,
            (TokenKind::Close, _) | (_, ">") => -1,
            (_, "<<") => 2,
            (_, ">>") => -2,
            _ => 0,
        };
    }
    tokens.len()
}

impl TypeSpec {
    /// Its clauses for [`OverType::spec_text`], in which no generator can be taken for an operand.
    pub fn clauses(&self) -> String {
        let spec = &self.value;
        let mut clauses = spec.result_columns()[0].value.clauses(spec.limb_bits);
        if spec.constant_time {
            clauses += ", constant_time";
        }
        if spec.flag_free {
            clauses += ", flag_free";
        }
        if let Some(limbs) = spec.split {
            clauses += &format!(", split {limbs}");
        }
        clauses
    }
}

impl Value {
    /// The clauses of a formula whose operands and results are such values, in limbs of `limb_bits`.
    pub fn clauses(&self, limb_bits: u32) -> String {
        let mut clauses = match &self.modulus {
            None => String::new(),
            Some(modulus) => match catalogue::path_of(modulus) {
                Some(path) => format!("mod {path} "),
                None => format!("mod {modulus:#x} "),
            },
        };
        clauses += &format!("over {} u{limb_bits} limbs", self.bits / limb_bits as usize);
        let items = [
            (self.signed, ", signed"),
            (self.scale > 0, ", montgomery"),
            (self.lazy, ", lazy"),
        ];
        clauses.extend(items.iter().filter(|item| item.0).map(|item| item.1));
        for (step, (degree, power)) in self.tower.iter().enumerate() {
            let power = self.polynomial(power);
            clauses += &format!(", adjoin {}.pow({degree}) = {power}", generator(step));
        }
        clauses
    }

    /// The sum that has these coefficients, in the order of storage.
    fn polynomial(&self, coefficients: &[BigInt]) -> String {
        let modulus = BigInt::from(self.modulus.clone().unwrap_or_default());
        let mut terms = vec!["0".to_owned()];
        for (index, coefficient) in coefficients.iter().enumerate() {
            if coefficient.is_zero() {
                continue;
            }
            // The compiler does best with a small coefficient, such as -1.
            let mut term = match coefficient * 2 > modulus {
                true => (coefficient - &modulus).to_string(),
                false => coefficient.to_string(),
            };
            let mut rest = index;
            for (step, (degree, _)) in self.tower.iter().enumerate() {
                if rest % degree > 0 {
                    term += &format!(" * {}.pow({})", generator(step), rest % degree);
                }
                rest /= degree;
            }
            terms.push(term);
        }
        terms.join(" + ")
    }
}

fn generator(step: usize) -> String {
    format!("_generator{step}")
}
