//! What the rows of an operand or a result hold, for whoever must match a type to them.

use std::fmt;

use num_bigint::{BigInt, BigUint};

use crate::{Generator, Kind, Modulus, Operand, Shape, Spec};

/// An operand or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// How each scalar is stored.
    pub scalar: Shape,
    /// An array's lengths, outermost first. A member of a tower is one value.
    pub lengths: Vec<usize>,
    /// It holds residues. Under a modulus, an exponent or what `integer(..)` gives does not.
    pub is_residue: bool,
    /// What each value is.
    pub value: Value,
}

/// A kind of number. Two kinds are equal if and only if they display alike.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value {
    /// In each scalar; 0 if that is symbolic or prepared.
    pub bits: usize,
    /// It is an integer in two's complement.
    pub signed: bool,
    /// The modulus of a residue, if that is a constant.
    pub modulus: Option<BigUint>,
    /// It is stored multiplied by 2 to this power, which is 0 outside Montgomery's form.
    pub scale: usize,
    /// It may be at or above the modulus.
    pub lazy: bool,
    /// Each generator's degree, and its [`Generator::value`].
    pub tower: Vec<(usize, Vec<BigInt>)>,
}

/// What the numbers of a column stand for.
#[derive(Clone, Copy, Default)]
struct Role {
    is_residue: bool,
    in_extension: bool,
    signed: bool,
    lazy: bool,
}

impl Spec {
    /// Those of the operands.
    pub fn operand_columns(&self) -> Vec<Column> {
        let column = |operand: &Operand| {
            let role = Role {
                is_residue: operand.is_residue,
                in_extension: operand.in_extension,
                signed: operand.signed,
                lazy: operand.lazy,
            };
            self.column(operand.element_shape(), &operand.dimensions, role)
        };
        self.operands.iter().map(column).collect()
    }

    /// Those of [`Self::result_shapes`].
    pub fn result_columns(&self) -> Vec<Column> {
        let outputs = self.outputs.iter().map(|output| {
            let first = self.results[output.results.start];
            let role = Role {
                is_residue: self.node(first).kind == Kind::Residue,
                in_extension: output.in_extension,
                signed: self.signed,
                lazy: self.lazy,
            };
            self.column(self.scalar_shape(output), &output.dimensions, role)
        });
        let others = self.result_shapes().into_iter().skip(self.outputs.len());
        let others = others.map(|shape| self.column(shape, &[], Role::default()));
        outputs.chain(others).collect()
    }

    fn column(&self, scalar: Shape, dimensions: &[usize], role: Role) -> Column {
        let bits_in = |shape: &Shape| match shape {
            Shape::Bool => 1,
            _ => 32 * self.shape_words(shape).unwrap_or(0),
        };
        let mut value = Value {
            bits: bits_in(&scalar),
            ..Value::default()
        };
        if role.is_residue {
            value.lazy = role.lazy;
            if let Some(Modulus::Constant(modulus)) = &self.modulus {
                value.modulus = Some(modulus.clone());
            }
            if self.montgomery {
                value.scale = bits_in(&Shape::Limbs(self.limbs.clone()));
            }
        } else {
            value.signed = role.signed && matches!(scalar, Shape::Limbs(_));
        }
        let mut lengths = dimensions.to_vec();
        if role.in_extension {
            lengths.pop();
            let step = |generator: &Generator| (generator.degree, generator.value.clone());
            value.tower = self.tower.iter().map(step).collect();
        }
        Column {
            scalar,
            lengths,
            is_residue: role.is_residue,
            value,
        }
    }
}

impl Column {
    /// How many scalars a row has.
    pub fn count(&self) -> usize {
        self.lengths.iter().product::<usize>() * self.value.degree()
    }

    /// Bytes in a scalar.
    pub fn scalar_size(&self) -> usize {
        self.value.bits.div_ceil(8)
    }

    /// Bytes in a row.
    pub fn size(&self) -> usize {
        self.count() * self.scalar_size()
    }
}

impl Value {
    /// How many coefficients it has.
    pub fn degree(&self) -> usize {
        self.tower.iter().map(|step| step.0).product()
    }

    /// What each of its coefficients is.
    pub fn base(&self) -> Self {
        Self {
            tower: Vec::new(),
            ..self.clone()
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.bits;
        let lazy = if self.lazy { "lazy " } else { "" };
        match &self.modulus {
            Some(modulus) => write!(formatter, "{lazy}{bits}-bit residues mod {modulus:#x}"),
            None if self.signed => write!(formatter, "signed {bits}-bit integers"),
            None => write!(formatter, "{lazy}unsigned {bits}-bit integers"),
        }?;
        if self.scale > 0 {
            write!(formatter, " in Montgomery form with R = 2^{}", self.scale)?;
        }
        let mut tower = self.tower.iter();
        tower.try_for_each(|(degree, value)| {
            write!(formatter, ", with a root of degree {degree} of {value:?}")
        })
    }
}
