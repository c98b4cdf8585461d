//! How the host language holds an operand or a result.

use crate::ir::Index;
use crate::limbs::symbolic::{self, prepared};
use carry_chain_syntax::{Column, Shape, Spec};

/// Nested arrays of one scalar type, or that scalar alone.
#[derive(Clone, PartialEq)]
pub struct Form {
    /// The arrays' lengths, outermost first. Only the last can be symbolic.
    pub lengths: Vec<Index>,
    /// How many of them are outside a value of a declared type.
    pub outer: usize,
    /// The scalar's width, which is 1 for a `bool`.
    pub bits: u32,
    /// Whether the scalar is one of the host's signed integers.
    pub signed: bool,
    /// It is the numbers and words of `prepare`, which are here all words.
    pub is_prepared: bool,
    /// A hash of what the limbs mean. A declared type stands in for them if it has the same.
    pub meaning: u32,
}

impl Form {
    /// That of each operand.
    pub fn operands(spec: &Spec) -> Vec<Self> {
        let columns = spec.operand_columns().into_iter().zip(&spec.operands);
        (columns.map(|(column, operand)| Self::new(spec, column, operand.is_residue, false)))
            .collect()
    }

    /// That of each result, the flag of `carry_out` included.
    pub fn results(spec: &Spec) -> Vec<Self> {
        let form = |column: Column| Self::new(spec, column.clone(), column.is_residue, true);
        spec.result_columns().into_iter().map(form).collect()
    }

    /// The two forms that a type's values can have, given its formula `a`: its own, and that of a
    /// lazy operand.
    pub fn of_type(value: &Spec) -> [Self; 2] {
        let mut lenient = value.clone();
        lenient.operands[0].lazy = true;
        [Self::results(value), Self::operands(&lenient)].map(|mut forms| forms.remove(0))
    }

    fn new(spec: &Spec, column: Column, is_residue: bool, is_result: bool) -> Self {
        let (scalar, lengths, mut value) = (column.scalar, column.lengths, column.value);
        let (outer, is_native) = (lengths.len(), spec.native_type(&scalar, false).is_some());
        let coefficients = (!value.tower.is_empty()).then(|| value.degree());
        let mut lengths = Vec::from_iter(lengths.into_iter().chain(coefficients).map(Index::from));
        let bits = match &scalar {
            Shape::Limbs(length) if !is_native => {
                lengths.push(symbolic::limbs(length));
                spec.limb_bits
            }
            Shape::Prepared => {
                let words = symbolic::limbs(&spec.limbs) * (spec.limb_bits as usize / 32);
                lengths.push(prepared::length(words));
                32
            }
            _ => value.bits as u32,
        };
        // N may be symbolic, so it is compared as a length. It is also the R of Montgomery's form.
        let scale =
            (is_residue && spec.montgomery).then(|| scalar == Shape::Limbs(spec.limbs.clone()));
        // A reduced value can be a lazy operand, but cannot take a lazy result.
        let (signed, gives_lazy) = (is_native && value.signed, value.lazy && is_result);
        (value.bits, value.scale) = (0, 0);
        Self {
            lengths,
            outer,
            bits,
            signed,
            is_prepared: scalar == Shape::Prepared,
            meaning: hash(&format!("{value}, {scale:?}, {gives_lazy}")),
        }
    }

    /// Whether its innermost values are limbs, and so could be a declared type's.
    pub fn has_limbs(&self) -> bool {
        self.lengths.len() > self.outer && !self.is_prepared
    }

    /// Whether its values are those of a type that has the forms `own`.
    pub(super) fn is_of(&self, own: &[Self; 2]) -> bool {
        let held = (&self.lengths[self.outer..], self.bits, self.meaning);
        (own.iter()).any(|own| held == (&own.lengths, own.bits, own.meaning))
    }

    /// How many words a scalar has.
    pub(super) fn words(&self) -> usize {
        self.bits.div_ceil(32) as usize
    }

    /// `variable` with every choice of its first `depth` subscripts, in the order of storage.
    /// `member` leads from a declared type to its limbs.
    pub(super) fn cells(&self, variable: &str, member: &str, depth: usize) -> Vec<String> {
        let mut cells = vec![variable.to_owned()];
        for level in 0..=depth {
            if level == self.outer {
                cells.iter_mut().for_each(|cell| *cell += member);
            }
            if let Some(length) = self.lengths[..depth].get(level) {
                let length = length.constant().expect("only the last can be symbolic");
                let row = |cell| (0..length).map(move |index| format!("{cell}[{index}]"));
                cells = cells.into_iter().flat_map(row).collect();
            }
        }
        cells
    }
}

/// The top 31 bits of FNV-1a, which any compiler's `int` holds.
pub(super) fn hash(text: &str) -> u32 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    // A last byte reaches the top bits only some steps later.
    (text.bytes().chain([0; 4]).fold(0xcbf2_9ce4_8422_2325, step) >> 33) as u32
}
