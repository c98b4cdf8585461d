//! Operands as formulas, and the effects that write them.

use super::Explainer;
use crate::exact::{Access, Assignment, Effect, File, Formula, Place, Space};
use crate::instruction::{Kind, Operand, Register, symbol};

impl From<Register> for Place {
    fn from(Register { is_uniform, index }: Register) -> Self {
        let file = if is_uniform {
            File::Uniform
        } else {
            File::General
        };
        Self { file, index }
    }
}

/// The predicate that `operand` names, unless that is `PT`.
fn predicate(operand: &Operand) -> Option<Place> {
    let (prefix, number) = operand.name.split_once('P')?;
    let file = match prefix {
        "" => File::Predicate,
        _ => File::UniformPredicate,
    };
    let index = number.parse().ok()?;
    (operand.kind == Kind::Predicate).then_some(Place { file, index })
}

/// Whether a value of several words can start at `first`.
fn is_aligned(first: Register, words: u32) -> bool {
    first.index.is_multiple_of(words)
}

/// The bank and the offset of `c[0x3][R2+0x10]`, or of a variable's ``c[`(NAME)]``.
pub fn constant_address(operand: &Operand) -> Option<(Space, Formula)> {
    let Kind::Indexed { prefix, indices } = &operand.kind else {
        return None;
    };
    let (bank, offset) = match (prefix.as_str(), &indices[..]) {
        ("c", [bank, offset]) => (crate::instruction::integer(bank)?, offset),
        // A module's own constants are in bank 3.
        ("c", [variable]) if variable.starts_with('`') => (3, variable),
        _ => return None,
    };
    let space = Space::Constant(bank.try_into().ok()?);
    if let Some(address) = symbol(offset) {
        return Some((space, address));
    }
    let term = |text| {
        let term = Operand::parse(text);
        let is_plain = term.sign.is_none() && term.suffixes.is_empty();
        bare(&term, 1).filter(|_| is_plain)
    };
    let terms: Option<Vec<_>> = offset.split('+').map(term).collect();
    Some((space, Formula::sum(terms?)))
}

/// The value of an operand, but for its sign and suffixes.
fn bare(operand: &Operand, words: u32) -> Option<Formula> {
    Some(match &operand.kind {
        Kind::Register(first) if is_aligned(*first, words) => {
            Formula::of_words(first.span(words).map(|word| Formula::Read(word.into())))
        }
        Kind::Zero => Formula::ZERO,
        Kind::True => Formula::Truth(true),
        Kind::Predicate => Formula::Read(predicate(operand)?),
        Kind::Integer(value) => Formula::Immediate(*value, 32 * words as u8),
        Kind::Symbol(address) => address.clone(),
        Kind::Indexed { .. } => {
            let (space, address) = constant_address(operand)?;
            let accesses = Access::words(space, &address, 4 * words as u8);
            Formula::of_words(accesses.map(|access| Formula::Load(Box::new(access))))
        }
        Kind::Other if operand.name.starts_with("SR_") && words == 1 => {
            Formula::Special(operand.name.clone())
        }
        Kind::Register(_) | Kind::Other => return None,
    })
}

impl Explainer<'_> {
    /// A source of one or two words, or a truth. One with a sign or a suffix is only described.
    pub(super) fn source(&mut self, operand: &Operand, words: u32) -> Formula {
        let text = self.value(operand, words);
        let is_plain = !operand.is_absolute && operand.suffixes.is_empty();
        match (bare(operand, words), operand.sign) {
            (Some(value), None) if is_plain => value,
            (Some(truth), Some('!')) if is_plain && operand.is_predicate() => truth.complement(1),
            _ => Formula::Words(text),
        }
    }

    /// Sources of one word each.
    pub(super) fn sources<const N: usize>(&mut self, operands: &[Operand]) -> Option<[Formula; N]> {
        let operands: &[_; N] = operands.try_into().ok()?;
        Some(operands.each_ref().map(|operand| self.source(operand, 1)))
    }

    /// A source without its sign, for [`Self::with_sign`].
    pub(super) fn unsigned_source(&mut self, operand: &Operand, words: u32) -> Formula {
        let unsigned = Operand {
            sign: None,
            ..operand.clone()
        };
        self.source(&unsigned, words)
    }

    /// A term of a sum, under the sign of `operand`. With a carry in, a minus is the complement.
    pub(super) fn with_sign(&mut self, term: Formula, operand: &Operand, words: u32) -> Formula {
        let bits = 32 * words as u8;
        match operand.sign {
            None => term,
            Some('-') if !self.has("X") => term.negated(bits),
            Some(_) => {
                self.meaning
                    .note("~ is the complement, so this subtracts with a borrow");
                term.complement(bits)
            }
        }
    }

    /// A source as a term of a sum.
    pub(super) fn term(&mut self, operand: &Operand, words: u32) -> Formula {
        let value = self.unsigned_source(operand, words);
        self.with_sign(value, operand, words)
    }

    /// The register of each word of an operand. `RZ` and `PT` have none.
    pub(super) fn places(&mut self, d: &Operand, words: u32) -> Vec<Option<Place>> {
        let is_plain = d.sign.is_none() && !d.is_absolute && d.suffixes.is_empty();
        self.is_approximate |= !is_plain;
        match d.kind {
            Kind::Register(first) if is_aligned(first, words) => {
                first.span(words).map(|word| Some(word.into())).collect()
            }
            Kind::Zero | Kind::True | Kind::Predicate => vec![predicate(d); words as usize],
            _ => {
                self.is_approximate = true;
                Vec::new()
            }
        }
    }

    /// Writes `value` to a destination of `words` registers, and says so.
    pub(super) fn set(&mut self, d: &Operand, words: u32, value: Formula) -> String {
        let text = self.assign(d, words, &value.to_string());
        let words = self.places(d, words);
        self.effects.push(Effect::assign(words, value));
        text
    }

    /// Writes a sum, or with `is_high` its second word alone, and says where its carries go.
    pub(super) fn set_sum(
        &mut self,
        (d, words): (&Operand, u32),
        carries: &[Operand],
        total: Formula,
        is_high: bool,
    ) -> String {
        let mut places = self.places(d, words);
        let mut shown = total.clone();
        if is_high {
            places.insert(0, None);
            shown = shown.high();
        }
        let assignment = Assignment {
            value: total,
            words: places,
            carries: carries
                .iter()
                .flat_map(|carry| self.places(carry, 1))
                .collect(),
        };
        self.effects.push(Effect::Assign(assignment));
        self.assign(d, words, &shown.to_string()) + &self.carries_out(carries)
    }

    /// The terms that carries add to a sum.
    pub(super) fn carries_in(&mut self, predicates: &[Operand]) -> Vec<Formula> {
        let flag = |name: &String| match name.as_str() {
            "CC" => Formula::Words("flag".into()),
            _ => Formula::Words(name.clone()),
        };
        let mut carries = Vec::from_iter(self.meaning.carries_in.iter().map(flag));
        for operand in predicates {
            carries.push(self.carry(operand));
        }
        carries.retain(|carry| *carry != Formula::Truth(false));
        let term = |carry| Formula::Carry(Box::new(carry));
        carries.into_iter().map(term).collect()
    }

    /// A predicate that is read as a link of a chain.
    pub(super) fn carry(&mut self, operand: &Operand) -> Formula {
        let before = self.meaning.flags_read.len();
        let truth = self.source(operand, 1);
        let read = self.meaning.flags_read.split_off(before);
        self.meaning.carries_in.extend(read);
        truth
    }
}
