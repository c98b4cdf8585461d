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
    for condition in others
        .iter()
        .filter(|operand| operand.kind == Kind::Predicate)
    {
        text += &format!(", if {}", e.value(condition, 1));
    }
    Some(text)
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
    let (ballot, results) = e.instruction.operands.split_last()?;
    let (ballot, extent) = (e.value(ballot, 1), e.instruction.look_up(&VOTES)?);
    let is_kept = |result: &&Operand| !matches!(result.kind, Kind::True | Kind::Zero);
    let clause = |result: &Operand| match result.kind {
        Kind::Predicate => e.assign(result, 1, &format!("whether {ballot} holds {extent}")),
        _ if ballot == "true" => e.assign(result, 1, "the mask of active lanes"),
        _ => e.assign(
            result,
            1,
            &format!("the mask of lanes where {ballot} holds"),
        ),
    };
    let clauses: Vec<_> = results.iter().filter(is_kept).map(clause).collect();
    (!clauses.is_empty()).then(|| clauses.join(", and "))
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
