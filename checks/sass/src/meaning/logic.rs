//! Operations on the bits of words, and on predicates.

use super::Explainer;
use crate::exact::{Effect, File, Formula, Place, Relation, tables};
use crate::instruction::{Kind, Operand};

pub const OPERATORS: [(&str, u8); 3] = [
    ("AND", tables::AND),
    ("OR", tables::OR),
    ("XOR", tables::XOR),
];

/// A predicate, or the sign of a register.
fn is_truth(operand: &Operand) -> bool {
    operand.is_predicate() || operand.has("SIGN")
}

fn table_of(operand: &Operand) -> Option<u8> {
    match operand.kind {
        Kind::Integer(table) => table.try_into().ok(),
        _ => None,
    }
}

/// `test`, joined to `other` by `table`, unless that leaves it as it is.
fn join(test: Formula, table: u8, other: Formula) -> Formula {
    match other == Formula::Truth(table == tables::AND) {
        true => test,
        false => test.logic(table, other),
    }
}

impl Explainer<'_> {
    fn truth(&mut self, operand: &Operand) -> Formula {
        if operand.suffixes != ["SIGN"] {
            return self.source(operand, 1);
        }
        let word = Operand {
            suffixes: Vec::new(),
            ..operand.clone()
        };
        let word = self.source(&word, 1).signed(32);
        word.compare(Relation::Less, Formula::ZERO)
    }

    /// `test`, joined to a further predicate as the last of the suffixes says.
    pub(super) fn combine(&mut self, test: Formula, other: Option<&Operand>) -> Formula {
        let mut suffixes = self.instruction.suffixes.iter().rev();
        let operator = suffixes.find_map(|suffix| OPERATORS.iter().find(|row| row.0 == suffix));
        match (operator, other) {
            (Some(&(_, table)), Some(other)) => join(test, table, self.source(other, 1)),
            _ => {
                self.is_approximate = true;
                test
            }
        }
    }
}

/// `LOP` and `LOP3`, which may put a predicate before the destination.
pub fn bitwise(e: &mut Explainer) -> Option<String> {
    let operands = &e.instruction.operands[..];
    let (predicate, operands) = operands.split_at(usize::from(operands.first()?.is_predicate()));
    let (d, sources) = operands.split_first()?;
    let value = match sources {
        [_, _, _, table, ..] => {
            Formula::Bitwise(table_of(table)?, Box::new(e.sources(&sources[..3])?))
        }
        [_, b] if e.has("PASS_B") => e.source(b, 1),
        [_, _] | [_, _, _] => {
            let table = e.instruction.look_up(&OPERATORS)?;
            let inputs = Vec::from_iter(sources.iter().map(|source| e.source(source, 1)));
            inputs.into_iter().reduce(|a, b| a.bitwise(table, b))?
        }
        _ => return None,
    };
    let other = sources.get(4).map(|other| e.source(other, 1));
    let [
        predicate @ Operand {
            kind: Kind::Predicate,
            ..
        },
    ] = predicate
    else {
        return Some(e.set(d, 1, value) + &e.carries_out(&[]));
    };
    let relation = match e.has("Z") {
        true => Relation::Equal,
        false => Relation::NotEqual,
    };
    let test = value.clone().compare(relation, Formula::ZERO);
    let test = match other {
        Some(other) if e.has("PAND") => join(test, tables::AND, other),
        Some(other) => join(test, tables::OR, other),
        None => test,
    };
    let tested = e.set(predicate, 1, test);
    Some(match d.kind {
        Kind::Zero => tested,
        _ => format!("{}, and {tested}", e.set(d, 1, value)),
    })
}

/// `PLOP3`, which has a table for each of its two results, and `PSETP` with one result.
pub fn predicate_logic(e: &mut Explainer) -> Option<String> {
    match &e.instruction.operands[..] {
        [first, second, a, b, c, first_table, second_table]
            if [a, b, c].into_iter().all(is_truth) =>
        {
            let inputs = Box::new([a, b, c].map(|input| e.truth(input)));
            let mut text = e.set(
                first,
                1,
                Formula::Logic(table_of(first_table)?, inputs.clone()),
            );
            if second.kind != Kind::True {
                let value = Formula::Logic(table_of(second_table)?, inputs);
                text += &format!(", and {}", e.set(second, 1, value));
            }
            Some(text)
        }
        [d, unused, a, b, c] if unused.kind == Kind::True => {
            let table = e.instruction.look_up(&OPERATORS)?;
            let test = e.source(a, 1).logic(table, e.source(b, 1));
            let value = e.combine(test, Some(c));
            Some(e.set(d, 1, value))
        }
        _ => None,
    }
}

/// The predicates of `PR` or `UPR` that a mask picks, unless it is not a constant.
fn picked(all: &Operand, mask: &Operand) -> Option<Vec<Place>> {
    let file = match all.name.as_str() {
        "PR" => File::Predicate,
        "UPR" => File::UniformPredicate,
        _ => return None,
    };
    let mask = table_of(mask).filter(|mask| mask >> 7 == 0)?;
    let indices = (0..7).filter(|index| mask >> index & 1 == 1);
    Some(indices.map(|index| Place { file, index }).collect())
}

/// The first bit of the byte that these suffixes choose.
fn first_bit(suffixes: &[String]) -> Option<u32> {
    let byte = |suffix| {
        ["B0", "B1", "B2", "B3"]
            .iter()
            .position(|name| name == suffix)
    };
    match suffixes {
        [] => Some(0),
        [suffix] => Some(8 * byte(suffix)? as u32),
        _ => None,
    }
}

/// `P2R`, which puts predicates in the bits of a byte.
pub fn pack_predicates(e: &mut Explainer) -> Option<String> {
    let [d, all, rest, mask] = &e.instruction.operands[..] else {
        return None;
    };
    let Some((predicates, first)) = picked(all, mask).zip(first_bit(&e.instruction.suffixes))
    else {
        e.is_approximate = true;
        return e.fill_in("$2, with the predicates ($1) in the bits $3");
    };
    let mut kept = u32::MAX;
    let mut terms = Vec::new();
    for predicate in predicates {
        e.meaning.flags_read.push(predicate.to_string());
        let bit = first + predicate.index;
        kept &= !(1 << bit);
        terms.push(Formula::Read(predicate).shifted_left(Formula::Number(bit.into())));
    }
    let rest = e.source(rest, 1);
    if rest != Formula::ZERO {
        terms.insert(0, rest.bitwise(tables::AND, Formula::Number(kept.into())));
    }
    Some(e.set(d, 1, Formula::sum(terms)))
}

/// `R2P`, which takes predicates from the bits of a byte.
pub fn unpack_predicates(e: &mut Explainer) -> Option<String> {
    let [all, a, mask] = &e.instruction.operands[..] else {
        return None;
    };
    let Some((predicates, first)) = picked(all, mask).zip(first_bit(&a.suffixes)) else {
        e.is_approximate = true;
        return e.fill_in("the bits $2 of $1, one for each predicate");
    };
    let word = Operand {
        suffixes: Vec::new(),
        ..a.clone()
    };
    let word = e.source(&word, 1);
    let clause = |predicate: Place| {
        let position = Formula::Number((first + predicate.index).into());
        let bit = word.clone().shifted_right(position).low(1);
        let text = format!("{predicate} = {bit}");
        e.meaning.flags_written.push(predicate.to_string());
        e.effects.push(Effect::assign([Some(predicate)], bit));
        text
    };
    Some(Vec::from_iter(predicates.into_iter().map(clause)).join(", "))
}

/// `POPC`, `FLO` and `BREV`, whose source may be complemented.
pub fn of_bits(e: &mut Explainer) -> Option<String> {
    let (d, found, a) = match &e.instruction.operands[..] {
        [d, a] => (d, None, a),
        [d, found, a] if e.opcode.name == "FLO" => (d, Some(found), a),
        _ => return None,
    };
    let word = match a.sign {
        Some('~') => e.unsigned_source(a, 1).complement(32),
        _ => e.source(a, 1),
    };
    let value = match e.opcode.name {
        "POPC" => Formula::CountOnes(Box::new(word)),
        "BREV" => Formula::Reversed(Box::new(word)),
        _ => {
            e.meaning.note("the position of the leading one");
            word.leading_bit(!e.has("U32"), e.has("SH"))
        }
    };
    let mut text = e.set(d, 1, value.clone());
    if let Some(found) = found {
        let none = Formula::Immediate(-1, 32);
        let test = value.low(32).compare(Relation::NotEqual, none);
        text += &format!(", and {}", e.set(found, 1, test));
    }
    Some(text + &e.carries_out(&[]))
}

pub const PERMUTATIONS: [(&str, &str); 6] = [
    ("F4E", "four bytes of @, upwards from byte $"),
    ("B4E", "four bytes of @, downwards from byte $"),
    ("RC8", "four copies of byte $ of @"),
    ("RC16", "two copies of half $ of @"),
    (
        "ECL",
        "the low bytes of @, with byte $ copied to those below it",
    ),
    (
        "ECR",
        "the low bytes of @, with byte $ copied to those above it",
    ),
];

pub fn permute(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let [low, selector, high] = e.sources(sources)?;
    let pair = high.above(low);
    let value = match e.instruction.look_up(&PERMUTATIONS) {
        None => Formula::Permute(Box::new([pair, selector])),
        Some(mode) => {
            let text = mode.replace('@', &pair.to_string());
            Formula::Words(text.replace('$', &selector.to_string()))
        }
    };
    Some(e.set(d, 1, value))
}

/// `BFE` and `BFI`, whose second source holds a length and a position.
pub fn bit_field(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let field = match sources.get(1)?.kind {
        Kind::Integer(field) => format!("{} bits at bit {}", field >> 8 & 0xff, field & 0xff),
        _ => format!("the bit field that {} describes", e.value(&sources[1], 1)),
    };
    let value = match sources {
        [a, _] => format!("{field} of {}", e.value(a, 1)),
        [a, _, c] => format!(
            "{} with {field} taken from {}",
            e.value(c, 1),
            e.value(a, 1)
        ),
        _ => return None,
    };
    Some(e.assign(d, 1, &value))
}
