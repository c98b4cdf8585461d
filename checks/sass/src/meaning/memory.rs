//! Loads, stores and atomics.

use super::Explainer;
use super::text::sum;
use crate::instruction::{Kind, Operand};

/// Each with what it does to `$`, its value, at `@`, its place.
pub const ATOMICS: [(&str, &str); 10] = [
    ("ADD", "adds $ to @"),
    ("MIN", "lowers @ to $"),
    ("MAX", "raises @ to $"),
    ("AND", "ands $ into @"),
    ("OR", "ors $ into @"),
    ("XOR", "xors $ into @"),
    ("INC", "increments @, wrapping after $"),
    ("DEC", "decrements @, wrapping to $"),
    ("EXCH", "stores $ in @"),
    ("CAS", "compares @ with $"),
];

impl Explainer<'_> {
    fn bits(&self) -> u32 {
        let size = |suffix: &String| suffix.trim_start_matches(['U', 'S', 'F']).parse().ok();
        let mut sizes = self.instruction.suffixes.iter().filter_map(size);
        sizes
            .find(|bits| matches!(bits, 8 | 16 | 32 | 64 | 128 | 256))
            .unwrap_or(32)
    }

    /// As in `global memory at R3:R2 + 0x10`. The opcode's title ends in the name of its space.
    fn place(&mut self, operand: &Operand) -> Option<String> {
        let Kind::Indexed { prefix, indices } = &operand.kind else {
            return None;
        };
        let address = indices.last()?;
        let has_pair = address.contains(".64");
        let mut terms = Vec::new();
        for term in address.split('+') {
            let mut term = Operand::parse(term);
            let suffix = term.suffixes.pop().unwrap_or_default();
            let is_pair = suffix == "64" || self.has("E") && !has_pair && suffix.is_empty();
            let text = self.value(&term, 1 + u32::from(is_pair));
            terms.push(
                suffix
                    .strip_prefix('X')
                    .map_or(text.clone(), |scale| format!("{scale} * {text}")),
            );
        }
        let space = self.opcode.title.rsplit(' ').nth(1)?;
        Some(match (prefix.as_str(), &indices[..]) {
            ("c", [bank, _]) => format!(
                "constant bank {}, offset {}",
                super::text::number(bank),
                sum(terms)
            ),

            _ => format!("{space} memory at {}", sum(terms)),
        })
    }
}

pub fn load(e: &mut Explainer) -> Option<String> {
    let ([d, address]
    | [
        Operand {
            kind: Kind::True, ..
        },
        d,
        address,
    ]) = &e.instruction.operands[..]
    else {
        return None;
    };
    let value = format!("{} bits of {}", e.bits(), e.place(address)?);
    Some(e.assign(d, e.bits().div_ceil(32), &value))
}

pub fn store(e: &mut Explainer) -> Option<String> {
    let [address, value] = &e.instruction.operands[..] else {
        return None;
    };
    let value = e.value(value, e.bits().div_ceil(32));
    Some(format!(
        "{} bits of {} = {value}",
        e.bits(),
        e.place(address)?
    ))
}

pub fn atomic(e: &mut Explainer) -> Option<String> {
    let operands = &e.instruction.operands[..];
    let is_address = |operand: &Operand| matches!(operand.kind, Kind::Indexed { .. });
    let (results, rest) = operands.split_at(operands.iter().position(is_address)?);
    let ([address, value] | [address, value, _]) = rest else {
        return None;
    };
    let words = e.bits().div_ceil(32);
    if e.has("F64") {
        e.meaning.doubles.extend(value.register());
    }
    let kind = e
        .instruction
        .look_up(&[("F64", "the double in "), ("F32", "the float in ")]);
    let value = kind.unwrap_or_default().to_owned() + &e.value(value, words);
    let mut action = e
        .instruction
        .look_up(&ATOMICS)?
        .replace('$', &value)
        .replace('@', &e.place(address)?);
    if let Some(new) = rest.get(2) {
        action += &format!(
            " and, if they are equal, stores {} there",
            e.value(new, words)
        );
    }
    Some(match results.last().filter(|d| d.kind != Kind::Zero) {
        Some(d) => format!(
            "atomically {action}; {}",
            e.assign(d, words, "the old value")
        ),
        None => format!("atomically {action}, returning nothing"),
    })
}
