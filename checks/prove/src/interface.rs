//! The kernel's parameters: arrays of results, arrays of operands, and a count of rows.

use crate::Error;
use carry_chain_ptx::Module;
use carry_chain_ptx::ast::Function;
use carry_chain_syntax::{Modulus, Shape, Spec};
use num_bigint::BigUint;

/// An array with one row for each thread.
pub struct Column {
    /// For messages.
    pub name: String,
    /// In one row. Only a `bool` has 1, and all else has whole words.
    pub bytes: usize,
    /// An operand is promised to be below this.
    pub limit: BigUint,
}

impl Column {
    /// Its 32-bit words, or its one byte.
    pub fn cells(&self) -> usize {
        self.bytes.div_ceil(4)
    }
}

pub struct Interface {
    pub results: Vec<Column>,
    pub operands: Vec<Column>,
}

impl Interface {
    pub fn of(spec: &Spec) -> Result<Self, Error> {
        let column = |name: String, shape: &Shape, is_residue: bool| {
            let bytes = match shape {
                Shape::Bool => 1,
                Shape::Word => 4,
                Shape::Limbs(length) => 4 * spec.words(length).ok_or(Error::Symbolic)?,
                Shape::Prepared => return Err(Error::Prepared),
            };
            let limit = match (&spec.modulus, shape) {
                (_, Shape::Bool) => 2u32.into(),
                (Some(Modulus::Constant(modulus)), _) if is_residue => {
                    modulus.clone().min(BigUint::from(1u32) << (8 * bytes))
                }
                _ => BigUint::from(1u32) << (8 * bytes),
            };
            Ok(Column { name, bytes, limit })
        };
        spec.words(&spec.limbs).ok_or(Error::Symbolic)?;
        let shapes = spec.result_shapes();
        let name = |index: usize| match shapes.len() {
            1 => "the result".to_owned(),
            _ => format!("result {}", index + 1),
        };
        let results = shapes
            .iter()
            .enumerate()
            .map(|(index, shape)| column(name(index), shape, false));
        let operands = spec
            .operands
            .iter()
            .map(|each| column(format!("`{}`", each.name), &each.shape, each.is_residue));
        Ok(Self {
            results: results.collect::<Result<_, _>>()?,
            operands: operands.collect::<Result<_, _>>()?,
        })
    }

    /// The module's one kernel, if it has these parameters.
    pub fn kernel<'a>(&self, module: &'a Module) -> Result<&'a Function, Error> {
        let entries: Vec<&Function> = module.entries().collect();
        let &[entry] = entries.as_slice() else {
            return Err(Error::Kernels(entries.len()));
        };
        let (results, operands) = (self.results.len(), self.operands.len());
        let are_pointers = entry
            .parameters
            .iter()
            .all(|parameter| parameter.size() == Some(8));
        if entry.parameters.len() != results + operands + 1
            || !entry.returns.is_empty()
            || !are_pointers
            || module.address_size != Some(64)
        {
            return Err(Error::Parameters {
                line: entry.line,
                results,
                operands,
            });
        }
        Ok(entry)
    }
}
