//! An array of any library, through DLPack, and whether it suits an operand or a result.
//!
//! The structures are those of dlpack.h, version 1.

use std::ffi::c_void;
use std::slice;

use carry_chain_runtime::untyped::{Location, Pointer};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyTuple};

use crate::form::{Form, Scalar};

/// `DLTensor`, with which a `DLManagedTensor` begins.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    dimensions: i32,
    dtype: Dtype,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensorVersioned`
#[repr(C)]
struct Versioned {
    major: u32,
    minor: u32,
    manager: *mut c_void,
    deleter: *mut c_void,
    flags: u64,
    tensor: Tensor,
}

const READ_ONLY: u64 = 1;
const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_HOST: i32 = 3;
const CUDA_MANAGED: i32 = 13;

/// `DLDataType`
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dtype {
    code: u8,
    bits: u8,
    lanes: u16,
}

impl Dtype {
    pub const INT32: Self = Self::new(0, 32);
    pub const UINT32: Self = Self::new(1, 32);
    pub const UINT64: Self = Self::new(1, 64);
    pub const BOOL: Self = Self::new(6, 8);

    const fn new(code: u8, bits: u8) -> Self {
        Self {
            code,
            bits,
            lanes: 1,
        }
    }

    fn size(self) -> usize {
        usize::from(self.bits / 8)
    }

    /// As NumPy spells it.
    pub fn name(self) -> String {
        let kinds = ["int", "uint", "float", "handle", "bfloat", "complex"];
        match kinds.get(usize::from(self.code)) {
            Some(kind) => format!("{kind}{}", self.bits),
            None if self == Self::BOOL => "bool".into(),
            None => "an unknown type".into(),
        }
    }
}

/// An array that suits its form.
pub struct Array<'py> {
    pub object: Bound<'py, PyAny>,
    /// Keeps the memory alive. It is never consumed, so it frees the tensor itself.
    _capsule: Bound<'py, PyCapsule>,
    pub pointer: Pointer,
    pub dtype: Dtype,
    /// `None` if it has the shape of a single row.
    pub rows: Option<usize>,
}

impl<'py> Array<'py> {
    pub fn new(object: &Bound<'py, PyAny>, form: &Form, is_written: bool) -> PyResult<Self> {
        static EXPORT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let what = &form.what;
        let export = EXPORT.import(object.py(), "carry_chain._arrays", "export")?;
        let (capsule, takes_int32): (Bound<'py, PyCapsule>, bool) =
            export.call1((object, what))?.extract()?;
        let (tensor, is_read_only) = tensor_in(&capsule)?;
        if is_written && is_read_only {
            return Err(PyValueError::new_err(format!(
                "the array for {what} is read-only"
            )));
        }
        let location = match tensor.device_type {
            CPU | CUDA_HOST => Location::Host,
            CUDA | CUDA_MANAGED => Location::Gpu {
                ordinal: tensor.device_id as usize,
                stream: None,
            },
            other => {
                return Err(PyValueError::new_err(format!(
                    "{what} is neither on the host nor on a CUDA GPU, but on DLPack's device type {other}"
                )));
            }
        };
        let dtype = tensor.dtype;
        if !(form.takes(dtype) || takes_int32 && dtype == Dtype::INT32 && form.takes(Dtype::UINT32))
        {
            let wanted = form.dtype_beside(Dtype::UINT32).name();
            return Err(PyTypeError::new_err(format!(
                "{what} has dtype {}, and needs {wanted}; carry_chain.to_limbs makes limbs of ints",
                dtype.name()
            )));
        }
        let shape = Vec::from_iter(
            tensor
                .each_dimension(tensor.shape)
                .iter()
                .map(|&length| length as usize),
        );
        let rows = form
            .rows_in(&shape, dtype)
            .filter(|rows| rows.is_some() || !is_written);
        let Some(rows) = rows else {
            let wanted = form
                .row_shape(dtype)
                .into_iter()
                .map(|length| format!(", {length}"));
            return Err(PyValueError::new_err(format!(
                "{what} has shape {}, and needs (rows{})",
                PyTuple::new(object.py(), shape)?,
                Some(wanted.collect::<String>())
                    .filter(|rest| !rest.is_empty())
                    .unwrap_or(",".into())
            )));
        };
        if !is_contiguous(&shape, tensor.each_dimension(tensor.strides)) {
            return Err(PyValueError::new_err(format!(
                "{what} is not contiguous: its strides leave gaps, repeat or transpose it. \
                 Copy it with ascontiguousarray() or .contiguous()"
            )));
        }
        let pointer = Pointer {
            address: tensor.data.expose_provenance() + tensor.byte_offset as usize,
            size: rows.unwrap_or(1) * form.size(),
            location,
        };
        Ok(Self {
            object: object.clone(),
            _capsule: capsule,
            pointer,
            dtype,
            rows,
        })
    }

    /// The GPU that it is on.
    pub fn ordinal(&self) -> Option<usize> {
        match self.pointer.location {
            Location::Host => None,
            Location::Gpu { ordinal, .. } => Some(ordinal),
        }
    }
}

/// The tensor, and whether it is read-only.
fn tensor_in<'a>(capsule: &'a Bound<'_, PyCapsule>) -> PyResult<(&'a Tensor, bool)> {
    if !capsule.is_valid_checked(Some(c"dltensor_versioned")) {
        let tensor = capsule.pointer_checked(Some(c"dltensor"))?;
        // SAFETY: a capsule of this name holds this structure for as long as it lives.
        return Ok((unsafe { tensor.cast().as_ref() }, false));
    }
    let pointer = capsule.pointer_checked(Some(c"dltensor_versioned"))?;
    // SAFETY: the same, for the first version, which is the one that was asked for.
    let versioned: &Versioned = unsafe { pointer.cast().as_ref() };
    Ok((&versioned.tensor, versioned.flags & READ_ONLY != 0))
}

impl Tensor {
    /// Its shape or its strides. Null strides mean that it is contiguous.
    fn each_dimension(&self, values: *const i64) -> &[i64] {
        if values.is_null() {
            return &[];
        }
        // SAFETY: both arrays have a value for each dimension, and live as long as the tensor.
        unsafe { slice::from_raw_parts(values, self.dimensions as usize) }
    }
}

/// Strides count elements. That of a dimension of length 1 means nothing.
fn is_contiguous(shape: &[usize], strides: &[i64]) -> bool {
    let mut expected = 1;
    for (&length, &stride) in shape.iter().zip(strides).rev() {
        if length > 1 && stride != expected {
            return shape.contains(&0);
        }
        expected *= length as i64;
    }
    true
}

impl Form {
    fn takes(&self, dtype: Dtype) -> bool {
        match self.scalar {
            Scalar::Bool => dtype == Dtype::BOOL,
            Scalar::Limbs {
                are_64_bits: true, ..
            } => dtype == Dtype::UINT32 || dtype == Dtype::UINT64,
            Scalar::Word | Scalar::Limbs { .. } => dtype == Dtype::UINT32,
        }
    }

    /// The dtype of a new array, where an operand has `other`.
    pub fn dtype_beside(&self, other: Dtype) -> Dtype {
        if self.scalar == Scalar::Bool {
            Dtype::BOOL
        } else if other == Dtype::INT32 || self.takes(other) {
            other
        } else {
            Dtype::UINT32
        }
    }

    pub fn row_shape(&self, dtype: Dtype) -> Vec<usize> {
        let limbs = match self.scalar {
            Scalar::Bool | Scalar::Word => None,
            Scalar::Limbs { words, .. } => Some(4 * words / dtype.size()),
        };
        self.lengths.iter().copied().chain(limbs).collect()
    }

    /// As [`Array::rows`], if `shape` suits. A row may also be flat, and a lone limb needs no axis.
    fn rows_in(&self, shape: &[usize], dtype: Dtype) -> Option<Option<usize>> {
        let row = self.row_shape(dtype);
        let elements = self.size() / dtype.size();
        match shape {
            [rows, rest @ ..] if rest == row || rest == [elements] => Some(Some(*rows)),
            [rows] if elements == 1 => Some(Some(*rows)),
            _ if shape == row => Some(None),
            _ => None,
        }
    }
}
