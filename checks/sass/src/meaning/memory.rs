//! Loads, stores and atomics.

use super::Explainer;
use super::text::sum;
use crate::instruction::{Kind, Operand};

/// Each with what it does to `$`, its value, at `@`, its place.
pub const ATOMICS: [(&str, &str); 11] = [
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
    ("CAST", "compares @ with $"),
];

impl Explainer<'_> {
    fn bits(&self) -> u32 {
        let size = |suffix: &String| suffix.trim_start_matches(['U', 'S', 'F']).parse().ok();
        let mut sizes = self.instruction.suffixes.iter().filter_map(size);
        sizes
            .find(|bits| matches!(bits, 8 | 16 | 32 | 64 | 128 | 256))
            .unwrap_or(32)
    }

    /// As in `R3:R2 + 0x10`. Older listings do not mark the pair of a wide address.
    fn address(&mut self, operand: &Operand, is_wide: bool) -> Option<String> {
        let Kind::Indexed { prefix, indices } = &operand.kind else {
            return None;
        };
        let address = indices.last()?;
        if prefix == "desc" {
            self.value(&Operand::parse(indices.first()?), 2);
        }
        let has_pair = address.contains(".64");
        let mut terms = Vec::new();
        for term in address.split('+') {
            let mut term = Operand::parse(term);
            let suffix = term.suffixes.pop().unwrap_or_default();
            let is_pair = suffix == "64" || is_wide && !has_pair && suffix.is_empty();
            let text = self.value(&term, 1 + u32::from(is_pair));
            terms.push(
                suffix
                    .strip_prefix('X')
                    .map_or(text.clone(), |scale| format!("{scale} * {text}")),
            );
        }
        Some(sum(terms))
    }

    /// As in `global memory at R3:R2 + 0x10`. The opcode's title ends in the name of its space.
    pub(super) fn place(&mut self, operand: &Operand) -> Option<String> {
        let address = self.address(operand, self.has("E"))?;
        let space = self.opcode.title.rsplit(' ').nth(1)?;
        Some(match &operand.kind {
            Kind::Indexed { prefix, indices } if prefix == "c" && indices.len() == 2 => {
                format!(
                    "constant bank {}, offset {address}",
                    super::text::number(&indices[0])
                )
            }
            _ => format!("{space} memory at {address}"),
        })
    }
}

/// The operands without the predicate that Maxwell and Pascal may give a generic access.
fn without_space<'a>(e: &mut Explainer<'a>) -> &'a [Operand] {
    match &e.instruction.operands[..] {
        [rest @ .., space] if space.is_predicate() && matches!(e.opcode.name, "LD" | "ST") => {
            let space = e.value(space, 1);
            e.meaning
                .note(format!("{space} comes with the address, from its LEA"));
            rest
        }
        operands => operands,
    }
}

/// `LDGSTS`, which may copy only where a predicate holds.
pub fn copy(e: &mut Explainer) -> Option<String> {
    let (to, from, guard) = match &e.instruction.operands[..] {
        [to, from] => (to, from, String::new()),
        [to, from, guard] => (to, from, format!(", or zeros unless {}", e.value(guard, 1))),
        _ => return None,
    };
    let (from, to) = (e.place(from)?, e.address(to, false)?);
    Some(format!(
        "starts to copy {} bits of {from} to shared memory at {to}{guard}",
        e.bits()
    ))
}

/// `QSPC`, with a result that is a predicate or a register.
pub fn test_space(e: &mut Explainer) -> Option<String> {
    let [results @ .., address] = &e.instruction.operands[..] else {
        return None;
    };
    let d = results
        .iter()
        .find(|d| !matches!(d.kind, Kind::Zero | Kind::True))?;
    let spaces = [
        ("G", "global"),
        ("L", "local"),
        ("S", "shared"),
        ("D", "a cluster's shared"),
    ];
    let (space, address) = (
        e.instruction.look_up(&spaces)?,
        e.address(address, e.has("E"))?,
    );
    Some(e.assign(d, 1, &format!("whether {address} is in {space} memory")))
}

pub fn load(e: &mut Explainer) -> Option<String> {
    let ([d, address]
    | [
        Operand {
            kind: Kind::True, ..
        },
        d,
        address,
    ]) = without_space(e)
    else {
        return None;
    };
    let value = format!("{} bits of {}", e.bits(), e.place(address)?);
    Some(e.assign(d, e.bits().div_ceil(32), &value))
}

pub fn store(e: &mut Explainer) -> Option<String> {
    let [address, value] = without_space(e) else {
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
    let outcome = |result: &Operand| match result.kind {
        Kind::Zero | Kind::True => None,
        _ if e.has("CAST") => Some(e.assign(result, 1, "whether it stored")),
        Kind::Predicate => Some(e.assign(result, 1, "whether the hardware could do it there")),
        _ => Some(e.assign(result, words, "the old value")),
    };
    let outcomes: Vec<_> = results.iter().filter_map(outcome).collect();
    Some(match outcomes.is_empty() {
        true => format!("atomically {action}, returning nothing"),
        false => format!("atomically {action}; {}", outcomes.join(", and ")),
    })
}
