//! Comparisons, selections, minima and maxima.

use super::{Explainer, Shape};
use crate::exact::{Formula, Relation};
use crate::instruction::{Kind, Operand};

/// Those that end in `U` are for floats, and also true for NaN.
pub const RELATIONS: [(&str, Relation); 12] = [
    ("EQ", Relation::Equal),
    ("NE", Relation::NotEqual),
    ("LT", Relation::Less),
    ("LE", Relation::LessOrEqual),
    ("GT", Relation::Greater),
    ("GE", Relation::GreaterOrEqual),
    ("EQU", Relation::Equal),
    ("NEU", Relation::NotEqual),
    ("LTU", Relation::Less),
    ("LEU", Relation::LessOrEqual),
    ("GTU", Relation::Greater),
    ("GEU", Relation::GreaterOrEqual),
];

/// The tests that only floats have.
pub const FLOAT_TESTS: [(&str, &str); 4] = [
    ("NUM", "is ordered with"),
    ("NAN", "is unordered with"),
    ("MIN", "is the minimum with"),
    ("MAX", "is the maximum with"),
];

impl Explainer<'_> {
    fn takes_integers(&self) -> bool {
        self.opcode.name.starts_with(['I', 'V'])
    }

    /// An integer as it is ordered, which is with a sign unless a suffix says otherwise.
    fn ordered(&self, integer: Formula) -> Formula {
        let is_unsigned = ["U16", "U32", "U64"].iter().any(|ty| self.has(ty));
        integer.signed_if(!is_unsigned && !self.is_old, 32 * self.words() as u8)
    }

    /// Sources of the opcode's own type, to be compared.
    fn compared(&mut self, operands: &[Operand]) -> Vec<Formula> {
        if !self.takes_integers() {
            let numbers = self.numbers(operands);
            return numbers.into_iter().map(Formula::Words).collect();
        }
        let integer = |operand| {
            let integer = self.source(operand, self.words());
            self.ordered(integer)
        };
        operands.iter().map(integer).collect()
    }
}

/// `ISETP`, `ISET` and their floating-point kin.
pub fn compare(e: &mut Explainer) -> Option<String> {
    let Shape {
        d,
        written,
        values,
        read,
    } = Shape::of(&e.instruction.operands)?;
    let mut numbers = e.compared(values);
    let mut relation = e.instruction.look_up(&RELATIONS);
    // sm_1x names the relation last.
    if let [_, _, Formula::Words(last)] = &numbers[..] {
        relation = Some(RELATIONS.iter().find(|row| row.0 == last)?.1);
        numbers.pop();
    }
    let [a, b] = numbers.try_into().ok()?;

    let below = match (read.get(1), e.meaning.carries_in.first()) {
        (Some(below), _) if e.has("EX") => Some(e.carry(below)),
        (_, Some(_)) => Some(Formula::Words("the carry flag".into())),
        _ => None,
    };
    e.is_approximate |= read.len() != 1 + usize::from(e.has("EX"));
    let mut test = match (relation, below) {
        (Some(relation), None) => a.compare(relation, b),
        (Some(relation), Some(below)) => Formula::CompareHigh(relation, Box::new([a, b, below])),
        (None, _) => Formula::Words(format!("{a} {} {b}", e.instruction.look_up(&FLOAT_TESTS)?)),
    };
    let mut second = test.clone().complement(1);
    if e.has("MIN") || e.has("MAX") {
        second = Formula::Words("whether the result is a NaN".into());
    } else if e.opcode.name == "HSETP2" {
        second = Formula::Words(format!("{test} in the high halves"));
        let halves = if e.has("H_AND") { "both" } else { "the low" };
        test = Formula::Words(format!("{test} in {halves} halves"));
    }

    let mut value = e.combine(test, read.first());
    if !d.is_predicate() && d.kind != Kind::Zero {
        let truth = if e.has("BF") { "1.0" } else { "0xffffffff" };
        value = value.select(Formula::Words(truth.into()), Formula::ZERO);
    }
    let mut text = e.set(d, 1, value);
    for opposite in written
        .iter()
        .filter(|operand| operand.kind == Kind::Predicate)
    {
        let value = e.combine(second.clone(), read.first());
        text += &format!(", and {}", e.set(opposite, 1, value));
    }
    Some(text + &e.carries_out(&[]))
}

/// `SEL` and `FSEL`.
pub fn select(e: &mut Explainer) -> Option<String> {
    let [d, a, b, test] = &e.instruction.operands[..] else {
        return None;
    };
    let words = e.words();
    let [a, b] = [a, b].map(|side| e.source(side, words));
    let value = Formula::Select(Box::new([e.source(test, 1), a, b]));
    e.is_approximate |= !test.is_predicate();
    (!d.is_predicate()).then(|| e.set(d, words, value))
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
    let numbers = match (e.opcode.name, shape.values) {
        ("VIADDMNMX", [a, b, c]) => {
            let total = Formula::sum([e.term(a, 1), e.term(b, 1)]).low(32);
            let bound = e.term(c, 1).low(32);
            vec![e.ordered(total), e.ordered(bound)]
        }
        ("VIMNMX3" | "FMNMX3", [_, _, _]) | (_, [_, _]) => e.compared(shape.values),
        _ => return None,
    };
    let fold = |extreme: fn(Box<[Formula; 2]>) -> Formula| {
        let numbers = numbers.iter().cloned();
        numbers.reduce(|a, b| extreme(Box::new([a, b])))
    };
    let wants_least = e.source(shape.read.first()?, 1);
    let value = wants_least.select(fold(Formula::Least)?, fold(Formula::Greatest)?);
    e.is_approximate |= shape.read[1..]
        .iter()
        .any(|other| other.truth() != Some(false));
    Some(e.set(shape.d, e.words(), value) + &e.carries_out(&[]))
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
    let value = e.combine(Formula::Words(test), Some(other));
    Some(e.set(d, 1, value))
}
