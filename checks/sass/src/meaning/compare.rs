//! Comparisons, selections, minima and maxima.

use super::text::sum;
use super::{Explainer, Shape};
use crate::instruction::{Kind, Operand};

pub const RELATIONS: [(&str, &str); 14] = [
    ("EQ", "=="),
    ("NE", "!="),
    ("LT", "<"),
    ("LE", "<="),
    ("GT", ">"),
    ("GE", ">="),
    ("EQU", "=="),
    ("NEU", "!="),
    ("LTU", "<"),
    ("LEU", "<="),
    ("GTU", ">"),
    ("GEU", ">="),
    ("NUM", "is ordered with"),
    ("NAN", "is unordered with"),
];

/// `ISETP`, `ISET` and their floating-point kin.
pub fn compare(e: &mut Explainer) -> Option<String> {
    let Shape {
        d,
        written,
        values,
        read,
    } = Shape::of(&e.instruction.operands)?;
    let numbers = e.numbers(values);
    let extreme = e.instruction.look_up(&[
        ("MIN", "is the minimum with"),
        ("MAX", "is the maximum with"),
    ]);
    let (a, b, relation) = match &numbers[..] {
        [a, b] => (a, b, e.instruction.look_up(&RELATIONS).or(extreme)?),
        // sm_1x names the relation last.
        [a, b, last] => (a, b, RELATIONS.iter().find(|row| row.0 == last)?.1),
        _ => return None,
    };
    let mut test = format!("{a} {relation} {b}");
    let mut second = format!("!({test})");
    if extreme.is_some() {
        second = "whether the result is a NaN".into();
    } else if e.opcode.name == "HSETP2" {
        second = format!("{test} in the high halves");
        test += if e.has("H_AND") {
            " in both halves"
        } else {
            " in the low halves"
        };
    }
    let lower = read.get(1).filter(|_| e.has("EX"));
    e.meaning
        .carries_in
        .extend(lower.map(|lower| lower.name.clone()));
    if let Some(flag) = e.meaning.carries_in.first() {
        test += &format!(
            " as high words, with the low words' outcome in {}",
            if flag == "CC" { "the carry flag" } else { flag }
        );
        second = format!("!({test})");
    }
    let value = e.combine(test.clone(), read.first());
    let mut text = match d.is_predicate() || d.kind == Kind::Zero {
        true => e.assign(d, 1, &value),
        false => e.assign(
            d,
            1,
            &format!(
                "({value}) ? {} : 0",
                if e.has("BF") { "1.0" } else { "0xffffffff" }
            ),
        ),
    };
    for opposite in written
        .iter()
        .filter(|operand| operand.kind == Kind::Predicate)
    {
        let value = e.combine(second.clone(), read.first());
        text += &format!(", and {}", e.assign(opposite, 1, &value));
    }
    Some(text + &e.carries_out(&[]))
}

/// `ICMP` and `FCMP`.
pub fn select_by_sign(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let ([a, b, c], relation) = (e.values(sources)?, e.instruction.look_up(&RELATIONS)?);
    Some(e.assign(d, 1, &format!("{c} {relation} 0 ? {a} : {b}")))
}

pub fn minimum_or_maximum(e: &mut Explainer) -> Option<String> {
    // Blackwell has two predicates as further results, before or after the first.
    let operands = &e.instruction.operands[..];
    let unused = operands
        .iter()
        .take_while(|operand| operand.kind == Kind::True);
    let shape = Shape::of(&operands[unused.count()..])?;
    if shape.d.is_predicate() || shape.written.iter().any(|other| other.kind != Kind::True) {
        return None;
    }
    let list = match (e.opcode.name, &e.numbers(shape.values)[..]) {
        ("VIADDMNMX", [a, b, c]) => format!("({}, {c})", sum([a.clone(), b.clone()])),
        ("VIMNMX3" | "FMNMX3", [a, b, c]) => format!("({a}, {b}, {c})"),
        (_, [a, b]) => format!("({a}, {b})"),
        _ => return None,
    };
    let which = shape.read.first()?;
    let value = match which.truth() {
        Some(true) => format!("min{list}"),
        Some(false) => format!("max{list}"),
        None => format!("{} ? min{list} : max{list}", e.value(which, 1)),
    };
    Some(e.assign(shape.d, e.words(), &value) + &e.carries_out(&[]))
}

/// `VMNMX`, whose last suffix says what it does with its third source.
pub fn video_extreme(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let [a, b, c] = e.values(sources)?;
    let first = if e.has("MX") { "max" } else { "min" };
    let second = e.instruction.look_up(&[("MIN", "min"), ("MAX", "max")])?;
    Some(e.assign(d, 1, &format!("{second}({first}({a}, {b}), {c})")))
}

/// `CSETP`, which turns the flags into a predicate.
pub fn test_flags(e: &mut Explainer) -> Option<String> {
    let [
        d,
        Operand {
            kind: Kind::True, ..
        },
        flags,
        other,
    ] = &e.instruction.operands[..]
    else {
        return None;
    };
    e.meaning.flags_read.push(flags.name.clone());
    let test = format!(
        "the flags in {} pass the test {}",
        flags.name,
        e.instruction.suffixes.first()?
    );
    let value = e.combine(test, Some(other));
    Some(e.assign(d, 1, &value))
}
