//! Branches, and the instructions in which threads meet.

use super::Explainer;
use crate::exact::{Effect, Formula, tables};
use crate::instruction::{Kind, Operand};

pub const SHUFFLES: [(&str, &str); 4] = [
    ("IDX", "lane $"),
    ("UP", "the lane $ below"),
    ("DOWN", "the lane $ above"),
    ("BFLY", "lane (own ^ $)"),
];
pub const VOTES: [(&str, &str); 3] = [
    ("ANY", "in any lane"),
    ("ALL", "in all lanes"),
    ("EQ", "in all lanes or in none"),
];
pub const REDUCTIONS: [(&str, &str); 5] = [
    ("SUM", "sum"),
    ("MIN", "minimum"),
    ("MAX", "maximum"),
    ("OR", "or"),
    ("XOR", "xor"),
];

/// The opcode's title, completed by its last operand. Predicates before that are conditions.
pub fn with_target(e: &mut Explainer) -> Option<String> {
    let (target, others) = e.instruction.operands.split_last()?;
    let mut text = format!("{} {}", e.opcode.title, e.value(target, 1));
    for other in others {
        match other.kind {
            Kind::Predicate => text += &format!(", if {}", e.value(other, 1)),
            Kind::Register(_) => text += &format!(", for the lanes in {}", e.value(other, 1)),
            _ => {}
        }
    }
    Some(text)
}

/// A label, or in a listing from cuobjdump an offset in the function.
fn target(operand: &Operand) -> Option<Formula> {
    match &operand.kind {
        Kind::Symbol(address) => Some(address.clone()),
        Kind::Integer(offset) => Some(Formula::Number(*offset)),
        _ => None,
    }
}

/// `BRA` and `CALL`.
pub fn jump(e: &mut Explainer) -> Option<String> {
    let text = with_target(e)?;
    let (last, others) = e.instruction.operands.split_last()?;
    e.is_approximate |= !others.iter().all(Operand::is_predicate);
    let conditions = Vec::from_iter(others.iter().map(|other| e.source(other, 1)));
    let condition = conditions
        .into_iter()
        .reduce(|a, b| a.logic(tables::AND, b));
    match (target(last), e.opcode.name, condition) {
        (Some(target), "BRA", condition) => e.effects.push(Effect::Jump {
            condition: condition.unwrap_or(Formula::Truth(true)),
            target,
        }),
        (Some(target), "CALL", None) => e.effects.push(Effect::Call(target)),
        _ => e.is_approximate = true,
    }
    Some(text)
}

/// `RET`. From Volta the address is in a pair of registers, to which it adds a base.
pub fn go_back(e: &mut Explainer) -> Option<String> {
    match &e.instruction.operands[..] {
        [pair, base] if pair.register().is_some() => {
            let address = Formula::sum([e.source(pair, 2), target(base)?]);
            let text = format!("returns to {address}");
            e.effects.push(Effect::Return(address));
            Some(text)
        }
        _ => {
            e.is_approximate = true;
            Some(e.opcode.title.to_owned())
        }
    }
}

/// `EXIT`
pub fn exit(e: &mut Explainer) -> Option<String> {
    e.is_approximate |= !e.instruction.operands.is_empty();
    e.effects.push(Effect::Exit);
    effect(e)
}

/// `BMOV`. What it saves says only when lanes will join, so to the thread it is some value.
pub fn move_barrier(e: &mut Explainer) -> Option<String> {
    let [d, a] = &e.instruction.operands[..] else {
        return None;
    };
    let is_barrier = |operand: &Operand| {
        let number = operand.name.strip_prefix('B');
        number.is_some_and(|number| number.parse::<u8>().is_ok())
    };
    if is_barrier(a) && !is_barrier(d) {
        e.meaning.note("saves the state of divergence");
        return Some(e.set(d, 1, Formula::Special(a.name.clone())));
    }
    e.is_approximate |= !is_barrier(d);
    Some(format!(
        "{} = {}, which restores the state of divergence",
        d.name,
        e.value(a, 1)
    ))
}

/// The title, and the registers that it reads. It writes none.
pub fn effect(e: &mut Explainer) -> Option<String> {
    let operands = e.instruction.operands.iter();
    let held =
        operands.filter(|operand| matches!(operand.kind, Kind::Register(_) | Kind::Predicate));
    let sources: Vec<_> = held.map(|operand| e.value(operand, 1)).collect();
    Some(match sources.is_empty() {
        true => e.opcode.title.to_owned(),
        false => format!("{}, given {}", e.opcode.title, sources.join(" and ")),
    })
}

/// Gives each result that is kept the value of its kind.
fn results(e: &mut Explainer, results: &[Operand], predicate: &str, word: &str) -> Option<String> {
    let clause = |result: &Operand| match result.kind {
        Kind::True | Kind::Zero => None,
        Kind::Predicate => Some(e.assign(result, 1, predicate)),
        _ => Some(e.assign(result, 1, word)),
    };
    let clauses: Vec<_> = results.iter().filter_map(clause).collect();
    (!clauses.is_empty()).then(|| clauses.join(", and "))
}

/// `B2R.RESULT`, after a `BAR.RED`.
pub fn barrier_result(e: &mut Explainer) -> Option<String> {
    let operands = e.has("RESULT").then_some(&e.instruction.operands)?;
    results(
        e,
        operands,
        "the last barrier's verdict",
        "the last barrier's count",
    )
}

pub fn matching_lanes(e: &mut Explainer) -> Option<String> {
    let (value, operands) = e.instruction.operands.split_last()?;
    let value = e.value(value, e.words());
    let mask = match e.has("ALL") {
        true => format!("the mask of lanes if all have the same {value}, or else 0"),
        false => format!("the mask of lanes that have the same {value}"),
    };
    results(
        e,
        operands,
        &format!("whether all lanes have the same {value}"),
        &mask,
    )
}

pub fn shuffle(e: &mut Explainer) -> Option<String> {
    let (in_range, operands) = e.instruction.operands.split_first()?;
    let (d, sources) = operands.split_first()?;
    let [value, lane, limits] = e.values(sources)?;
    let lane = e.instruction.look_up(&SHUFFLES)?.replace('$', &lane);
    let mut text = e.assign(d, 1, &format!("{value} from {lane}"));
    match sources[2].kind {
        Kind::Integer(limits @ 0x100..) => {
            text += &format!(", in groups of {} lanes", 32 - (limits >> 8 & 31))
        }
        Kind::Integer(_) | Kind::Zero => {}
        _ => text += &format!(", within the limits in {limits}"),
    }
    if in_range.kind == Kind::Predicate {
        text += &format!(
            ", and {}",
            e.assign(in_range, 1, "whether there is such a lane")
        );
    }
    Some(text)
}

pub fn vote(e: &mut Explainer) -> Option<String> {
    let (ballot, operands) = e.instruction.operands.split_last()?;
    let (ballot, extent) = (e.value(ballot, 1), e.instruction.look_up(&VOTES)?);
    let mask = match &*ballot {
        "true" => "the mask of active lanes".into(),
        _ => format!("the mask of lanes where {ballot} holds"),
    };
    results(
        e,
        operands,
        &format!("whether {ballot} holds {extent}"),
        &mask,
    )
}

pub fn reduce(e: &mut Explainer) -> Option<String> {
    let [d, a] = &e.instruction.operands[..] else {
        return None;
    };
    let value = format!(
        "the {} of {} over the lanes",
        e.instruction.look_up(&REDUCTIONS).unwrap_or("and"),
        e.value(a, 1)
    );
    Some(e.assign(d, 1, &value))
}
