//! The user's variables that hold operands and take results, and the checks on their types.

use super::code::{Code, Names};
use crate::ir::{Array, Index, Program, Storage};
use crate::limbs::symbolic::{self, Requirement};
use carry_chain_syntax::{Length, Shape, Spec};

/// What a variable must hold.
#[derive(Clone, PartialEq)]
pub enum Content {
    Bool,
    Word,
    /// This many integers of this many bytes.
    Limbs(Index, u32),
}

impl Content {
    /// That of each operand, and that of each result.
    pub fn of(spec: &Spec, program: &Program) -> (Vec<Self>, Vec<Self>) {
        let operands = spec.operands.iter().zip(&program.operands);
        let operands = operands.map(|(x, y)| Self::new(&x.shape, &y.storage, spec, program));
        let results = spec.result_shapes().into_iter().zip(&program.results);
        let results = results.map(|(shape, storage)| Self::new(&shape, storage, spec, program));
        (operands.collect(), results.collect())
    }

    fn new<T>(shape: &Shape, storage: &Storage<T>, spec: &Spec, program: &Program) -> Self {
        let bytes = spec.limb_bits / 8;
        match (shape, storage) {
            (Shape::Bool, _) => Self::Bool,
            (Shape::Word, _) => Self::Word,
            (Shape::Limbs(Length::Literal(count)), _) => {
                Self::Limbs((*count as usize).into(), bytes)
            }
            (Shape::Limbs(Length::Symbolic(span)), _) => Self::Limbs(Index::Symbol(*span), bytes),
            (Shape::Prepared, Storage::Words(words)) => Self::Limbs(words.len().into(), 4),
            (Shape::Prepared, Storage::Array(array)) => match &program.arrays[array.0 as usize] {
                Array::Scratch(length) => Self::Limbs(length.clone(), 4),
                Array::Constant(words) => Self::Limbs(words.len().into(), 4),
            },
        }
    }

    /// In words, for a comment or a message.
    pub fn describe(&self) -> String {
        match self {
            Self::Bool => "a bool".to_owned(),
            Self::Word => "a 32-bit integer".to_owned(),
            Self::Limbs(count, bytes) => {
                let bits = 8 * bytes;
                let array = match count.constant() {
                    Some(count) => format!("an array of {count} {bits}-bit integers"),
                    None => format!("an array of {bits}-bit integers as long as the spec says"),
                };
                format!("{array}, or a pointer to the first")
            }
        }
    }

    /// A `static_assert` on `variable`, which is a reference, and which the user calls `name`.
    pub fn check(&self, variable: &str, name: &str, names: &Names) -> Option<String> {
        let condition = match self {
            Self::Bool => return None,
            Self::Word => is_integer(variable, 4),
            Self::Limbs(count, bytes) => {
                let (elements, count) = (
                    is_integer(&format!("{variable}[0]"), *bytes),
                    names.index(count),
                );
                // Of arrays and pointers, only a pointer can take `nullptr`, in one of these ways.
                let types = format!("decltype({variable}), decltype(nullptr)");
                format!(
                    "{elements} && (sizeof({variable}) == {bytes} * {count} \
                     || __is_assignable({types}) || __is_constructible({types}))"
                )
            }
        };
        // nvcc would print a backtick as `?`.
        let message = format!("'{name}' must be {}", self.describe());
        Some(format!(r#"static_assert({condition}, "{message}");"#))
    }
}

/// `~` refuses anything but an integer.
pub fn is_integer(expression: &str, bytes: u32) -> String {
    format!("sizeof({expression}) == {bytes} && sizeof(~{expression}) == {bytes}")
}

/// A `static_assert` for each thing that the symbolic lengths must satisfy.
pub fn check_lengths(spec: &Spec, names: &Names, code: &mut Code) {
    for Requirement {
        ascending, message, ..
    } in symbolic::requirements(spec)
    {
        let at_most =
            |pair: &[Index]| format!("{} <= {}", names.index(&pair[0]), names.index(&pair[1]));
        let condition = Vec::from_iter(ascending.windows(2).map(at_most)).join(" && ");
        let message = message.replace('`', "'");
        code.line(format!(r#"static_assert({condition}, "{message}");"#));
    }
}

/// A C++ variable that holds an operand or takes a result.
pub struct Place {
    pub variable: String,
    pub content: Content,
}

/// One place for each operand, and one for each result that is wanted.
pub struct Places {
    pub operands: Vec<Place>,
    pub results: Vec<Option<Place>>,
}
