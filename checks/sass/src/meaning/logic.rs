//! Bit operations and shifts.

use std::sync::LazyLock;

use super::Explainer;
use crate::instruction::{Kind, Operand};

pub const OPERATORS: [(&str, &str); 3] = [("AND", "&"), ("OR", "|"), ("XOR", "^")];

/// The truth tables of `a`, `b` and `c`, as `LOP3` numbers them.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// A shortest formula in `a`, `b` and `c` for each truth table.
static FORMULAS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut best = vec![String::new(); 256];
    // The tables first reached with each count of binary operators.
    let mut levels = vec![Vec::new()];
    for (table, name) in INPUTS.into_iter().zip(["a", "b", "c"]).chain([(0, "0")]) {
        (best[usize::from(table)], best[usize::from(!table)]) =
            (name.to_owned(), format!("~{name}"));
        levels[0].extend([table, !table]);
    }
    while best.iter().any(String::is_empty) {
        let mut reached = Vec::new();
        for (left, right) in levels.iter().zip(levels.iter().rev()) {
            for (&x, &y) in left.iter().flat_map(|x| right.iter().map(move |y| (x, y))) {
                for (table, operator) in [(x & y, " & "), (x | y, " | "), (x ^ y, " ^ ")] {
                    if best[usize::from(table)].is_empty() {
                        let [x, y] = [x, y].map(|side| match &best[usize::from(side)] {
                            text if text.contains(' ') => format!("({text})"),
                            text => text.clone(),
                        });
                        best[usize::from(table)] = x + operator + &y;
                        reached.push(table);
                    }
                }
            }
        }
        levels.push(reached);
    }
    best
});

/// A predicate, or the sign of a register.
fn is_truth(operand: &Operand) -> bool {
    operand.is_predicate() || operand.has("SIGN")
}

impl Explainer<'_> {
    /// The function with this truth table, without the inputs that are constant.
    fn truth_table(&mut self, inputs: &[Operand], mut table: u8) -> String {
        for ((input, mask), distance) in inputs.iter().zip(INPUTS).zip([4, 2, 1]) {
            let is_zero = input.kind == Kind::Zero && input.sign.is_none();
            table = match input.truth().or(is_zero.then_some(false)) {
                Some(true) => table & mask | (table & mask) >> distance,
                Some(false) => table & !mask | (table & !mask) << distance,
                None => table,
            };
        }
        let is_logical = inputs.iter().all(is_truth);
        if is_logical && matches!(table, 0 | 0xff) {
            return (table != 0).to_string();
        }
        let spell = |symbol| match symbol {
            'a'..='c' => self.value(&inputs[symbol as usize - 'a' as usize], 1),
            '~' if is_logical => "!".into(),
            _ => symbol.to_string(),
        };
        FORMULAS[usize::from(table)].chars().map(spell).collect()
    }

    /// `test`, joined to a further predicate as the last of the suffixes says.
    pub(super) fn combine(&mut self, test: String, other: Option<&Operand>) -> String {
        let mut suffixes = self.instruction.suffixes.iter().rev();
        let operator = suffixes.find_map(|suffix| OPERATORS.iter().find(|row| row.0 == suffix));
        match (operator, other) {
            (Some(&(_, operator)), Some(other)) if other.truth() != Some(operator == "&") => {
                format!("({test}) {operator} {}", self.value(other, 1))
            }
            _ => test,
        }
    }
}

/// `LOP` and `LOP3`, which may put a predicate before the destination.
pub fn bitwise(e: &mut Explainer) -> Option<String> {
    let operands = &e.instruction.operands[..];
    let (predicate, operands) = operands.split_at(usize::from(operands.first()?.is_predicate()));
    let (d, sources) = operands.split_first()?;
    let value = match sources {
        [
            _,
            _,
            _,
            Operand {
                kind: Kind::Integer(table),
                ..
            },
            ..,
        ] => e.truth_table(&sources[..3], *table as u8),
        [_, b] if e.has("PASS_B") => e.value(b, 1),
        [_, _] | [_, _, _] => {
            let operator = format!(" {} ", e.instruction.look_up(&OPERATORS)?);
            sources
                .iter()
                .map(|source| e.value(source, 1))
                .collect::<Vec<_>>()
                .join(&operator)
        }
        _ => return None,
    };
    Some(match predicate {
        [predicate] if d.kind == Kind::Zero => e.assign(
            predicate,
            1,
            &format!("({value}) {} 0", if e.has("Z") { "==" } else { "!=" }),
        ),
        [predicate] if predicate.kind == Kind::Predicate => {
            let test = format!("{} {} 0", d.name, if e.has("Z") { "==" } else { "!=" });
            format!(
                "{}, then {}",
                e.assign(d, 1, &value),
                e.assign(predicate, 1, &test)
            )
        }
        _ => e.assign(d, 1, &value) + &e.carries_out(&[]),
    })
}

/// `PLOP3` and `PSETP`, in the forms with one result.
pub fn predicate_logic(e: &mut Explainer) -> Option<String> {
    let [
        d,
        Operand {
            kind: Kind::True, ..
        },
        rest @ ..,
    ] = &e.instruction.operands[..]
    else {
        return None;
    };
    let value = match rest {
        [
            _,
            _,
            _,
            Operand {
                kind: Kind::Integer(table),
                ..
            },
            _,
        ] if rest[..3].iter().all(is_truth) => e.truth_table(&rest[..3], *table as u8),
        [a, b, c] => {
            let test = format!(
                "{} {} {}",
                e.value(a, 1),
                e.instruction.look_up(&OPERATORS)?,
                e.value(b, 1)
            );
            e.combine(test, Some(c))
        }
        _ => return None,
    };
    Some(e.assign(d, 1, &value))
}

pub fn funnel_shift(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let [low, count, high] = e.values(sources)?;
    let is_left = e.instruction.look_up(&[("L", true), ("R", false)])?;
    // Before Volta a left shift gave the high word without saying so.
    let value = match (is_left, e.has("HI") || is_left && e.is_old) {
        (true, true) => format!("high32({high}:{low} << {count})"),
        (true, false) => format!("{low} << {count}"),
        (false, true) => format!("{high} >> {count}"),
        (false, false) => format!("low32({high}:{low} >> {count})"),
    };
    Some(e.assign(d, 1, &value) + &e.carries_out(&[]))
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
    let [low, selector, high] = e.values(sources)?;
    let mode = e.instruction.look_up(&PERMUTATIONS);
    let value = mode.unwrap_or("the bytes of @ that the digits of $ pick");
    let value = value
        .replace('@', &format!("{high}:{low}"))
        .replace('$', &selector);
    Some(e.assign(d, 1, &value))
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
