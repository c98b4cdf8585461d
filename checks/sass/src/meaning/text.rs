//! The pieces that every explanation is made of: operands, assignments and carries.

use super::{Explainer, Shape};
use crate::exact::Formula;
use crate::instruction::{Instruction, Kind, Operand, Register, integer};

/// Small numbers in decimal, and the rest as the listing has them.
pub fn number(text: &str) -> String {
    integer(text)
        .filter(|value| value.abs() < 10)
        .map_or(text.to_owned(), |value| value.to_string())
}

/// `a + -b + 0` as `a - b`.
pub fn sum(terms: impl IntoIterator<Item = String>) -> String {
    let terms: Vec<_> = terms.into_iter().filter(|term| term != "0").collect();
    if terms.is_empty() {
        "0".into()
    } else {
        terms.join(" + ").replace("+ -", "- ")
    }
}

impl<'a> Shape<'a> {
    pub(super) fn of(operands: &'a [Operand]) -> Option<Self> {
        let (d, rest) = operands.split_first()?;
        let (written, rest) = rest.split_at(
            rest.iter()
                .take_while(|operand| operand.is_predicate())
                .count(),
        );
        let (values, read) = rest.split_at(
            rest.iter()
                .take_while(|operand| !operand.is_predicate())
                .count(),
        );
        read.iter().all(Operand::is_predicate).then_some(Self {
            d,
            written,
            values,
            read,
        })
    }
}

impl<'a> Explainer<'a> {
    pub(super) fn has(&self, suffix: &str) -> bool {
        self.instruction.has(suffix)
    }

    /// 2 if the operation is on register pairs.
    pub(super) fn words(&self) -> u32 {
        let is_wide = ["64", "U64", "S64", "F64"]
            .iter()
            .any(|suffix| self.has(suffix));
        1 + u32::from(is_wide || self.opcode.name.starts_with('D'))
    }

    /// For an instruction whose result is not a predicate.
    pub(super) fn shape(&self) -> Option<Shape<'a>> {
        Shape::of(&self.instruction.operands).filter(|shape| !shape.d.is_predicate())
    }

    /// The truth under which it runs, and the words that say so.
    pub(super) fn guard(&mut self) -> (Formula, String) {
        let guard = self.instruction.guard.as_ref();
        let guard = guard.map(|guard| self.source(guard, 1));
        let tests: Vec<_> = guard
            .iter()
            .map(Formula::to_string)
            .chain(self.instruction.condition.clone())
            .collect();
        let text = if tests.is_empty() {
            String::new()
        } else {
            format!("if {}: ", tests.join(" and "))
        };
        (guard.unwrap_or(Formula::Truth(true)), text)
    }

    /// `R5:R4` for two words from R4.
    pub(super) fn registers(&mut self, first: Register, words: u32) -> String {
        if !first.is_uniform {
            self.meaning.registers = self.meaning.registers.max(first.index + words);
        }
        let names: Vec<_> = first
            .span(words)
            .rev()
            .map(|register| register.to_string())
            .collect();
        match &names[..] {
            [last, _, _, _, .., first] => format!("{last}:...:{first}"),
            _ => names.join(":"),
        }
    }

    pub(super) fn read(&mut self, first: Register, words: u32) -> String {
        self.meaning.reads.extend(first.span(words));
        self.registers(first, words)
    }

    /// A source of `words` registers.
    pub(super) fn value(&mut self, operand: &Operand, words: u32) -> String {
        let name = &operand.name;
        let mut text = match &operand.kind {
            Kind::Register(first) => self.read(*first, words),
            Kind::Zero => return if operand.sign == Some('~') { "~0" } else { "0" }.into(),
            Kind::True => return (operand.sign.is_none()).to_string(),
            Kind::Integer(_) => number(name),
            Kind::Predicate => {
                self.meaning.flags_read.push(name.clone());
                name.clone()
            }
            Kind::Indexed { prefix, indices } => {
                match (prefix.as_str(), &indices[..]) {
                    ("c", [bank, offset]) => {
                        self.meaning.note(format!(
                            "{name} is constant bank {}, offset {}",
                            number(bank),
                            number(offset)
                        ));
                    }
                    ("g", [_]) => self.meaning.note(format!(
                        "{name} is shared memory, which also holds the parameters"
                    )),
                    _ => {}
                }
                name.clone()
            }
            Kind::Symbol(_) | Kind::Other => name.clone(),
        };
        for suffix in operand.suffixes.iter().filter(|&suffix| suffix != "CC") {
            text = match suffix.as_str() {
                "H0" => format!("low16({text})"),
                "SIGN" => format!("({text} < 0)"),
                "H1" => format!("high16({text})"),
                _ => format!("{text}.{suffix}"),
            };
        }
        let bar = if operand.is_absolute { "|" } else { "" };
        format!(
            "{}{bar}{text}{bar}",
            operand.sign.map(String::from).unwrap_or_default()
        )
    }

    /// Sources of one word each.
    pub(super) fn values<const N: usize>(&mut self, operands: &[Operand]) -> Option<[String; N]> {
        let operands: &[_; N] = operands.try_into().ok()?;
        Some(operands.each_ref().map(|operand| self.value(operand, 1)))
    }

    /// `d = value`, for a destination of `words` registers.
    pub(super) fn assign(&mut self, d: &Operand, words: u32, value: &str) -> String {
        let reads = self.meaning.reads.len();
        let name = match d.kind {
            Kind::Zero | Kind::True => return format!("{value}, result discarded"),
            Kind::Predicate => {
                self.meaning.flags_written.push(d.name.clone());
                d.name.clone()
            }
            _ => self.value(d, words),
        };
        self.meaning.reads.truncate(reads);
        self.meaning
            .writes
            .extend(d.register().into_iter().flat_map(|first| first.span(words)));
        format!("{name} = {value}")
    }

    /// Fills in `$1` to `$4` with the operands after the destination.
    pub(super) fn fill_in(&mut self, template: &str) -> Option<String> {
        let (d, sources) = self.instruction.operands.split_first()?;
        let (words, mut text) = (self.words(), template.to_owned());
        if template.matches('$').count() != sources.len() || d.is_predicate() {
            return None;
        }
        for (index, source) in (1..).zip(sources) {
            text = text.replace(&format!("${index}"), &self.value(source, words));
        }
        let text = self.assign(d, words, &text);
        Some(text + &self.carries_out(&[]))
    }

    /// The flags that no operand names: `.CC` and `.X` up to Pascal, `.C0` and `.CARRY0` on sm_1x.
    pub(super) fn implicit_carries(&mut self) {
        let Instruction {
            suffixes, operands, ..
        } = self.instruction;
        if ["X", "XMED", "XLO"].iter().any(|suffix| self.has(suffix))
            && (self.opcode.name == "IMNMX"
                || self.opcode.name == "ISETP"
                || self.opcode.name == "ISET"
                || !operands.last().is_some_and(Operand::is_predicate))
        {
            self.meaning.carries_in = vec!["CC".into()];
        }
        if operands.iter().any(|operand| operand.has("CC")) {
            self.meaning.carries_out = vec!["CC".into()];
        }
        for suffix in suffixes {
            match suffix.as_str() {
                "CARRY0" | "CARRY1" | "CARRY2" | "CARRY3" => {
                    self.meaning.carries_in = vec![suffix.replace("ARRY", "")]
                }
                "C0" | "C1" | "C2" | "C3" => self.meaning.carries_out = vec![suffix.clone()],
                _ => {}
            }
        }
    }

    /// The clause that says where the carry goes.
    pub(super) fn carries_out(&mut self, predicates: &[Operand]) -> String {
        let named = predicates
            .iter()
            .filter(|predicate| predicate.kind == Kind::Predicate);
        self.meaning
            .carries_out
            .extend(named.map(|predicate| predicate.name.clone()));
        let is_discarded = self
            .instruction
            .operands
            .first()
            .is_some_and(|d| d.kind == Kind::Zero);
        match &self.meaning.carries_out[..] {
            [] => String::new(),
            [flag] if flag == "CC" && is_discarded => ": only sets the carry flag".into(),
            [flag] if flag == "CC" => ", and sets the carry flag".into(),
            [flag] if flag.starts_with('C') => format!(", and sets the flags in {flag}"),
            flags => format!(", carry out to {}", flags.join(" and ")),
        }
    }
}
