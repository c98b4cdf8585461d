//! What a row of an operand or a result is in Python: an int, a bool, or nested lists of them.

use std::ops::Range;

use carry_chain_syntax::{Column, Length, MAX_LIMBS, Shape};
use pyo3::exceptions::{PyMemoryError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyInt, PyList, PySequence, PyString};

use crate::errors::RangeError;

/// NumPy allows no more dimensions. A list may hold itself.
const MOST_DIMENSIONS: usize = 63;

pub struct Form {
    /// As in "operand `a`" or "result 0".
    pub what: String,
    name: String,
    /// Of the nested lists, outermost first. The last counts the coefficients of an extension.
    pub lengths: Vec<usize>,
    pub scalar: Scalar,
    is_signed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    /// A `u32`.
    Word,
    Limbs {
        words: usize,
        are_64_bits: bool,
    },
}

impl Scalar {
    fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Word => 4,
            Self::Limbs { words, .. } => 4 * words,
        }
    }
}

impl Form {
    pub fn of(what: String, name: &str, column: &Column) -> Self {
        let words = column.scalar_size() / 4;
        let degree = Some(column.value.degree()).filter(|&degree| degree > 1);
        Self {
            what,
            name: name.into(),
            lengths: column.lengths.iter().copied().chain(degree).collect(),
            scalar: match column.scalar {
                Shape::Bool => Scalar::Bool,
                Shape::Limbs(Length::Literal(limbs)) => Scalar::Limbs {
                    words,
                    are_64_bits: words == 2 * limbs as usize,
                },
                _ => Scalar::Word,
            },
            is_signed: column.value.signed,
        }
    }

    /// Numbers that belong to no kernel.
    pub fn plain(name: &str, lengths: &[usize], words: usize, is_signed: bool) -> PyResult<Self> {
        let most = 2 * MAX_LIMBS as usize;
        if !(1..=most).contains(&words) {
            return Err(PyValueError::new_err(format!(
                "a number has 1 to {most} limbs, not {words}"
            )));
        }
        Ok(Self {
            what: format!("`{name}`"),
            name: name.into(),
            lengths: lengths.into(),
            scalar: Scalar::Limbs {
                words,
                are_64_bits: false,
            },
            is_signed,
        })
    }

    /// Bytes in a row.
    pub fn size(&self) -> usize {
        self.lengths
            .iter()
            .fold(self.scalar.size(), |size, &length| {
                size.saturating_mul(length)
            })
    }

    /// How many rows `value` has, unless it is a single one.
    pub fn count_rows(&self, value: &Bound<'_, PyAny>) -> PyResult<Option<usize>> {
        let lengths = lengths_of(value)?;
        let has_rows = lengths.len() > self.lengths.len() || lengths == [0];
        Ok(has_rows.then(|| lengths[0]))
    }

    pub fn pack_one(&self, value: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
        let mut packer = Packer::new(self, value.py(), 1)?;
        packer.push(value, &self.lengths, 0)?;
        Ok(packer.bytes)
    }

    pub fn pack_rows(&self, values: &Bound<'_, PyAny>, rows: Range<usize>) -> PyResult<Vec<u8>> {
        let mut packer = Packer::new(self, values.py(), rows.len())?;
        let values = values.cast::<PySequence>()?;
        for row in rows {
            packer.push(&values.get_item(row)?, &self.lengths, row)?;
        }
        Ok(packer.bytes)
    }

    /// One row.
    pub fn unpack<'py>(&self, py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        Unpacker::new(self, py)?.value(bytes, &self.lengths)
    }

    /// Appends each row of `bytes` to `list`.
    pub fn unpack_rows(&self, bytes: &[u8], list: &Bound<'_, PyList>) -> PyResult<()> {
        let unpacker = Unpacker::new(self, list.py())?;
        let mut rows = bytes.chunks(self.size());
        rows.try_for_each(|row| list.append(unpacker.value(row, &self.lengths)?))
    }

    /// The keywords of `int.to_bytes` and `int.from_bytes`.
    fn keywords<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        if !self.is_signed {
            return Ok(None);
        }
        let keywords = PyDict::new(py);
        keywords.set_item(intern!(py, "signed"), true)?;
        Ok(Some(keywords))
    }
}

/// The length of `value` if it is a sequence, then of its first item, and so on.
pub fn lengths_of(value: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
    let mut lengths = Vec::new();
    let mut value = value.clone();
    while let Some(sequence) = as_sequence(&value) {
        if lengths.len() == MOST_DIMENSIONS {
            return Err(PyValueError::new_err(format!(
                "lists are nested more than {MOST_DIMENSIONS} deep"
            )));
        }
        lengths.push(sequence.len()?);
        if sequence.is_empty()? {
            break;
        }
        value = sequence.get_item(0)?;
    }
    Ok(lengths)
}

/// Text and bytes are sequences too, but nobody means them as rows.
fn as_sequence<'a, 'py>(value: &'a Bound<'py, PyAny>) -> Option<&'a Bound<'py, PySequence>> {
    let is_scalar = value.is_instance_of::<PyInt>()
        || value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>();
    if is_scalar { None } else { value.cast().ok() }
}

/// Room for `size` bytes, or else a `MemoryError`.
pub fn reserve(size: usize) -> PyResult<Vec<u8>> {
    let mut bytes = Vec::new();
    let reserved = bytes.try_reserve_exact(size);
    reserved
        .map_err(|_| PyMemoryError::new_err(format!("the host has no room for {size} bytes")))?;
    Ok(bytes)
}

struct Packer<'a, 'py> {
    form: &'a Form,
    to_bytes: Bound<'py, PyAny>,
    size: Bound<'py, PyInt>,
    keywords: Option<Bound<'py, PyDict>>,
    bytes: Vec<u8>,
}

impl<'a, 'py> Packer<'a, 'py> {
    fn new(form: &'a Form, py: Python<'py>, rows: usize) -> PyResult<Self> {
        Ok(Self {
            form,
            to_bytes: py.get_type::<PyInt>().getattr(intern!(py, "to_bytes"))?,
            size: PyInt::new(py, form.scalar.size()),
            keywords: form.keywords(py)?,
            bytes: reserve(rows.saturating_mul(form.size()))?,
        })
    }

    fn push(&mut self, value: &Bound<'py, PyAny>, lengths: &[usize], row: usize) -> PyResult<()> {
        let Some((&length, inner)) = lengths.split_first() else {
            return self.push_scalar(value, row);
        };
        let Some(items) = as_sequence(value) else {
            return Err(self.wrong_type(value, &format!("a list of {length}"), row));
        };
        let found = items.len()?;
        if found != length {
            return Err(PyValueError::new_err(format!(
                "{} needs a list of {length} in row {row}, not of {found}",
                self.form.what
            )));
        }
        (0..length).try_for_each(|index| self.push(&items.get_item(index)?, inner, row))
    }

    fn push_scalar(&mut self, value: &Bound<'py, PyAny>, row: usize) -> PyResult<()> {
        let py = value.py();
        if self.form.scalar == Scalar::Bool {
            let flag = match (value.extract::<bool>(), value.extract::<u8>()) {
                (Ok(flag), _) => flag.into(),
                (_, Ok(flag @ 0..=1)) => flag,
                _ => return Err(self.wrong_type(value, "a bool", row)),
            };
            self.bytes.push(flag);
            return Ok(());
        }
        // NumPy's and gmpy2's integers are not ints, but can say which they are.
        let int = if value.is_instance_of::<PyInt>() {
            value.clone()
        } else {
            let index = value.call_method0(intern!(py, "__index__"));
            index.map_err(|_| self.wrong_type(value, "an int", row))?
        };
        let arguments = (&int, &self.size, intern!(py, "little"));
        match self.to_bytes.call(arguments, self.keywords.as_ref()) {
            Ok(bytes) => self
                .bytes
                .extend_from_slice(bytes.cast::<PyBytes>()?.as_bytes()),
            Err(error) if error.is_instance_of::<PyOverflowError>(py) => {
                let bits = 8 * self.form.scalar.size();
                let fault = if !self.form.is_signed && int.lt(0)? {
                    "is negative".into()
                } else {
                    format!("does not fit in {bits} bits")
                };
                let message = format!("{} {fault} in row {row}", self.form.what);
                return Err(RangeError::new_err((message, self.form.name.clone(), row)));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn wrong_type(&self, value: &Bound<'py, PyAny>, wanted: &str, row: usize) -> PyErr {
        let found = value.get_type().name().map(|name| name.to_string());
        PyTypeError::new_err(format!(
            "{} needs {wanted} in row {row}, not this {}",
            self.form.what,
            found.unwrap_or_default()
        ))
    }
}

struct Unpacker<'py> {
    scalar: Scalar,
    from_bytes: Bound<'py, PyAny>,
    keywords: Option<Bound<'py, PyDict>>,
}

impl<'py> Unpacker<'py> {
    fn new(form: &Form, py: Python<'py>) -> PyResult<Self> {
        Ok(Self {
            scalar: form.scalar,
            from_bytes: py.get_type::<PyInt>().getattr(intern!(py, "from_bytes"))?,
            keywords: form.keywords(py)?,
        })
    }

    fn value(&self, bytes: &[u8], lengths: &[usize]) -> PyResult<Bound<'py, PyAny>> {
        let py = self.from_bytes.py();
        if let Some((&length, inner)) = lengths.split_first() {
            let size = bytes.len() / length.max(1);
            let items = (0..length).map(|index| self.value(&bytes[index * size..][..size], inner));
            return Ok(PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any());
        }
        if self.scalar == Scalar::Bool {
            return Ok(PyBool::new(py, bytes != [0]).to_owned().into_any());
        }
        let arguments = (PyBytes::new(py, bytes), intern!(py, "little"));
        self.from_bytes.call(arguments, self.keywords.as_ref())
    }
}
