//! How the host language holds an operand or a result.

use std::fmt::Write;

use carry_chain_syntax::{Kind, Length, Modulus, Shape, Spec};

use crate::ir::Index;
use crate::limbs::symbolic::{self, prepared};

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

/// What limbs stand for, besides what the spec says.
#[derive(Clone, Copy, Default)]
struct Role {
    is_residue: bool,
    in_extension: bool,
    signed: bool,
    lazy: bool,
    /// A reduced value can be a lazy operand, but cannot take a lazy result.
    is_result: bool,
}

impl Form {
    /// That of the operand at `index`.
    pub fn operand(spec: &Spec, index: usize) -> Self {
        let operand = &spec.operands[index];
        let role = Role {
            is_residue: operand.is_residue,
            in_extension: operand.in_extension,
            signed: operand.signed,
            lazy: operand.lazy,
            is_result: false,
        };
        Self::new(spec, &operand.element_shape(), &operand.dimensions, role)
    }

    /// That of each result, the flag of `carry_out` included.
    pub fn results(spec: &Spec) -> Vec<Self> {
        let outputs = spec.outputs.iter().map(|output| {
            let is_residue = spec.node(spec.results[output.results.start]).kind == Kind::Residue;
            let role = Role {
                is_residue,
                in_extension: output.in_extension,
                signed: spec.signed,
                lazy: spec.lazy,
                is_result: true,
            };
            Self::new(spec, &spec.scalar_shape(output), &output.dimensions, role)
        });
        let others = spec.result_shapes().into_iter().skip(spec.outputs.len());
        let others = others.map(|shape| Self::new(spec, &shape, &[], Role::default()));
        outputs.chain(others).collect()
    }

    /// The two forms that a type's values can have, given its formula `a`.
    pub fn of_type(value: &Spec) -> [Self; 2] {
        let mut lenient = value.clone();
        lenient.operands[0].lazy = true;
        [Self::results(value).remove(0), Self::operand(&lenient, 0)]
    }

    fn new(spec: &Spec, shape: &Shape, dimensions: &[usize], role: Role) -> Self {
        let mut lengths = Vec::from_iter(dimensions.iter().map(|&length| Index::from(length)));
        let is_native = spec.native_type(shape, false).is_some();
        let bits = match shape {
            Shape::Bool => 1,
            Shape::Word => 32,
            Shape::Limbs(Length::Literal(limbs)) if is_native => 64 * limbs,
            Shape::Limbs(length) => {
                lengths.push(symbolic::limbs(length));
                spec.limb_bits
            }
            Shape::Prepared => {
                let words = symbolic::limbs(&spec.limbs) * (spec.limb_bits as usize / 32);
                lengths.push(prepared::length(words));
                32
            }
        };
        Self {
            lengths,
            outer: dimensions.len() - usize::from(role.in_extension),
            bits,
            signed: is_native && role.signed,
            is_prepared: *shape == Shape::Prepared,
            meaning: meaning(spec, shape, role),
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

fn meaning(spec: &Spec, shape: &Shape, role: Role) -> u32 {
    let mut text = match &spec.modulus {
        Some(Modulus::Constant(modulus)) if role.is_residue => format!("mod {modulus:x}"),
        _ => format!("signed: {}", role.signed && !role.is_residue),
    };
    if role.is_residue && spec.montgomery {
        // R depends on N, which is otherwise compared as the length.
        let is_whole = *shape == Shape::Limbs(spec.limbs.clone());
        _ = write!(text, ", montgomery: {is_whole}");
    }
    if role.is_residue && role.lazy {
        _ = write!(text, ", lazy: {}", role.is_result);
    }
    for generator in spec.tower.iter().filter(|_| role.in_extension) {
        _ = write!(text, ", adjoin {} {:?}", generator.degree, generator.value);
    }
    hash(&text)
}

/// The top 31 bits of FNV-1a, which any compiler's `int` holds.
pub(super) fn hash(text: &str) -> u32 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    // A last byte reaches the top bits only some steps later.
    (text.bytes().chain([0; 4]).fold(0xcbf2_9ce4_8422_2325, step) >> 33) as u32
}
