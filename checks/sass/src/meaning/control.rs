//! Branches, and the instructions in which threads meet.

use super::Explainer;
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
