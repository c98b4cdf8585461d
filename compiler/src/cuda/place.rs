//! The user's variables that hold operands and take results, and the checks on their types.

use super::code::Names;
use crate::ir::{Array, Index, Program, Storage};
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
                let count = count.constant().map(|count| count.to_string());
                let count = count.unwrap_or_else(|| "the spec's length".to_owned());
                format!("an array of {bits}-bit integers, {count} in all, or a pointer to one")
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
        let message = format!("`{name}` must be {}", self.describe());
        Some(format!(r#"static_assert({condition}, "{message}");"#))
    }
}

/// `~` refuses anything but an integer.
pub fn is_integer(expression: &str, bytes: u32) -> String {
    format!("sizeof({expression}) == {bytes} && sizeof(~{expression}) == {bytes}")
}

/// A `static_assert` that the symbolic `length` is one that the generated code handles.
pub fn check_length(length: &str) -> String {
    let most = carry_chain_syntax::MAX_LIMBS;
    format!(
        r#"static_assert({length} >= 1 && {length} <= {most}, "a length must be from 1 to {most} limbs");"#
    )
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
