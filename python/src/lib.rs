//! `carry_chain._native`: Python's values as the bytes of the runtime's untyped core.
//!
//! What is particular to NumPy, CuPy and PyTorch is in `carry_chain/_arrays.py`.

mod array;
mod arrays;
mod devices;
mod errors;
mod form;
mod kernel;
mod lists;

use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::form::Form;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{expand, kernel::Kernel, pack, unpack};
}

/// Expands each `carry_chain!< .. >;` in CUDA C++, for CuPy's `RawKernel` or Numba's `CUSource`.
///
/// `path` is only the name that errors give the source.
#[pyfunction]
#[pyo3(signature = (source, path = "source"))]
fn expand(py: Python<'_>, source: &str, path: &str) -> PyResult<String> {
    let expanded = py.detach(|| carry_chain_compiler::cuda::expand(source, path));
    expanded.map_err(|error| errors::SpecError::new_err(error.to_string()))
}

/// The limbs of nested sequences of ints, and the lengths of those sequences.
#[pyfunction]
fn pack<'py>(
    ints: &Bound<'py, PyAny>,
    limbs: usize,
    signed: bool,
) -> PyResult<(Bound<'py, PyByteArray>, Vec<usize>)> {
    let lengths = form::lengths_of(ints)?;
    let form = Form::plain("ints", lengths.get(1..).unwrap_or_default(), limbs, signed)?;
    let bytes = match lengths.first() {
        Some(&rows) => form.pack_rows(ints, 0..rows)?,
        None => form.pack_one(ints)?,
    };
    Ok((PyByteArray::new(ints.py(), &bytes), lengths))
}

/// The reverse of `pack`.
#[pyfunction]
fn unpack<'py>(
    py: Python<'py>,
    data: &[u8],
    lengths: Vec<usize>,
    limbs: usize,
    signed: bool,
) -> PyResult<Bound<'py, PyAny>> {
    Form::plain("ints", &lengths, limbs, signed)?.unpack(py, data)
}
