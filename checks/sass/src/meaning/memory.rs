//! Loads, stores and atomics.

use super::Explainer;
use super::formulas::constant_address;
use crate::exact::{Access, Effect, Formula, Space};
use crate::instruction::{Kind, Operand, integer};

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

    /// As in `R3:R2 + 0x10`. Older listings do not mark the pair of a wide address, and none marks a uniform one.
    fn address(&mut self, operand: &Operand, is_wide: bool) -> Option<Formula> {
        let Kind::Indexed { prefix, indices } = &operand.kind else {
            return None;
        };
        let address = indices.last()?;
        match (prefix.as_str(), &indices[..]) {
            ("desc", [policy, _]) => _ = self.source(&Operand::parse(policy), 2),
            ("c", _) | ("", [_]) => {}
            _ => self.is_approximate = true,
        }
        if address.starts_with('`') {
            return Some(constant_address(operand)?.1);
        }
        let mut terms = Vec::new();
        for term in address.split('+') {
            let mut term = Operand::parse(term);
            let suffix = term.suffixes.pop().unwrap_or_default();
            let is_pair = suffix == "64" || is_wide && suffix.is_empty();
            let value = match term.kind {
                Kind::Integer(offset) => Formula::Number(offset),
                _ => self.source(&term, 1 + u32::from(is_pair)),
            };
            terms.push(
                match (suffix.as_str(), suffix.strip_prefix('X').and_then(integer)) {
                    ("" | "64" | "U32", _) => value,
                    (_, Some(scale)) => Formula::Number(scale).times(value),
                    _ => Formula::Words(format!("{value}.{suffix}")),
                },
            );
        }
        Some(Formula::sum(terms))
    }

    /// The words that a load or a store moves. There are none if it is not known exactly.
    fn accesses(&mut self, operand: &Operand) -> Vec<Access> {
        let is_wide = self.has("E");
        let space = match self.opcode.name {
            "LDG" | "STG" if is_wide => Some(Space::Global),
            "LD" | "ST" if is_wide => Some(Space::Generic),
            "LDL" | "STL" if !is_wide => Some(Space::Local),
            "LDC" => constant_address(operand).map(|(space, _)| space),
            _ => None,
        };
        let Some((space, address)) = space.zip(self.address(operand, is_wide)) else {
            self.is_approximate = true;
            return Vec::new();
        };
        let mut accesses = Vec::from_iter(Access::words(space, &address, (self.bits() / 8) as u8));
        if let Kind::Indexed { prefix, indices } = &operand.kind
            && prefix == "desc"
        {
            accesses[0].descriptor = Some(self.source(&Operand::parse(&indices[0]), 2));
        }
        accesses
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
            e.is_approximate = true;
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
    let words = e.bits().div_ceil(32);
    let is_signed = e.has("S8") || e.has("S16");
    for (place, access) in e.places(d, words).into_iter().zip(e.accesses(address)) {
        let bits = 8 * access.bytes;
        let loaded = Formula::Load(Box::new(access)).signed_if(is_signed, bits);
        e.effects.push(Effect::assign([place], loaded));
    }
    Some(e.assign(d, words, &value))
}

pub fn store(e: &mut Explainer) -> Option<String> {
    let [address, value] = without_space(e) else {
        return None;
    };
    let words = e.bits().div_ceil(32);
    for (place, access) in e.places(value, words).into_iter().zip(e.accesses(address)) {
        let word = place.map_or(Formula::ZERO, Formula::Read);
        e.effects.push(Effect::Store(access, word));
    }
    let value = e.value(value, words);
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
