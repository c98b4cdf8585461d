//! Formulas as text. That a value wraps to the width of its register goes without saying.

use std::fmt::{self, Display};
use std::sync::LazyLock;

use super::tables::{self, INPUTS};
use super::{Access, Formula, Relation, Space};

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

/// The function with this truth table, without the inputs that are constant.
fn truth_table(table: u8, inputs: &[Formula; 3], is_logical: bool) -> String {
    let fixed = [0, 1, 2].map(|index| match inputs[index] {
        Formula::Truth(true) => 0xff,
        Formula::Truth(false) | Formula::ZERO => 0,
        _ => INPUTS[index],
    });
    let table = tables::compose(table, fixed);
    if is_logical && matches!(table, 0 | 0xff) {
        return (table != 0).to_string();
    }
    let spell = |symbol| match symbol {
        'a'..='c' => Enclosed(&inputs[symbol as usize - 'a' as usize]).to_string(),
        '~' if is_logical => "!".into(),
        _ => symbol.to_string(),
    };
    FORMULAS[usize::from(table)].chars().map(spell).collect()
}

impl Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        })
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.space, self.address.constant()) {
            (Space::Constant(bank), Some(offset)) => write!(f, "c[{bank:#x}][{offset:#x}]"),
            (Space::Constant(bank), None) => write!(f, "c[{bank:#x}][{}]", self.address),
            _ => write!(f, "[{}]", self.address),
        }
    }
}

/// A formula in parentheses, unless it needs none beside an operator.
struct Enclosed<'a>(&'a Formula);

impl Display for Enclosed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = self.0.to_string();
        let mut depth = 0;
        let is_outer_space = |character| {
            depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
            depth == 0 && character == ' '
        };
        match text.chars().any(is_outer_space) {
            true => write!(f, "({text})"),
            false => f.write_str(&text),
        }
    }
}

/// One term of a sum, where a product needs no parentheses.
fn term(formula: &Formula) -> String {
    match formula {
        Formula::Low(32.., inner) if matches!(**inner, Formula::Product(_)) => inner.to_string(),
        Formula::Product(_) | Formula::Carry(_) => formula.to_string(),
        _ => Enclosed(formula).to_string(),
    }
}

impl Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = self.parts();
        let part = |index: usize| Enclosed(&parts[index]);
        match self {
            Self::Number(value) | Self::Immediate(value, _) => match value {
                -9..=9 => write!(f, "{value}"),
                ..0 => write!(f, "-{:#x}", -value),
                _ => write!(f, "{value:#x}"),
            },
            Self::Truth(truth) => write!(f, "{truth}"),
            Self::Read(place) => write!(f, "{place}"),
            Self::Special(text) | Self::Symbol(text) | Self::Words(text) => f.write_str(text),
            Self::Load(access) => write!(f, "{access}"),

            Self::Pair(_) => write!(f, "{}:{}", part(0), part(1)),
            Self::Low(32.., value) => write!(f, "{value}"),
            Self::Low(bits, value) => write!(f, "low{bits}({value})"),
            Self::High(value) => write!(f, "high32({value})"),
            Self::Signed(_, value) => write!(f, "signed({value})"),
            Self::Complement(1, _) => write!(f, "!{}", part(0)),
            Self::Complement(..) => write!(f, "~{}", part(0)),
            Self::Negated(..) => write!(f, "-{}", part(0)),
            Self::Carry(truth) => match truth.constant() {
                Some(bit) => write!(f, "{bit}"),
                None => write!(f, "carry {truth}"),
            },

            Self::Sum(terms) => {
                let terms = Vec::from_iter(terms.iter().map(term));
                f.write_str(&terms.join(" + ").replace("+ -", "- "))
            }
            Self::Product(_) => write!(f, "{} * {}", part(0), part(1)),
            Self::ShiftLeft(_) => write!(f, "{} << {}", part(0), part(1)),
            Self::ShiftRight(_) => write!(f, "{} >> {}", part(0), part(1)),
            Self::Least(both) => write!(f, "min({}, {})", both[0], both[1]),
            Self::Greatest(both) => write!(f, "max({}, {})", both[0], both[1]),
            Self::Absolute(value) => write!(f, "|{value}|"),

            Self::Bitwise(table, inputs) => f.write_str(&truth_table(*table, inputs, false)),
            Self::Logic(table, inputs) => f.write_str(&truth_table(*table, inputs, true)),
            Self::Permute(_) => write!(
                f,
                "the bytes of {} that the digits of {} pick",
                part(0),
                part(1)
            ),
            Self::CountOnes(_) => write!(f, "the count of one bits in {}", part(0)),
            Self::BitLength(word) => write!(f, "bit_length({word})"),
            Self::Reversed(_) => write!(f, "{} with its bits reversed", part(0)),

            Self::Compare(relation, _) => write!(f, "{} {relation} {}", part(0), part(1)),
            Self::CompareHigh(relation, _) => write!(
                f,
                "{} {relation} {} as high words, with the low words' outcome in {}",
                part(0),
                part(1),
                parts[2]
            ),
            Self::Select(_) => write!(f, "{} ? {} : {}", part(0), part(1), part(2)),
        }
    }
}
