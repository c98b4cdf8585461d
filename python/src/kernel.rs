//! `Kernel`: sorts a call's arguments, and hands it to `lists` or `arrays`.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use carry_chain_runtime as runtime;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyString, PyTuple, PyType};

use crate::array::Array;
use crate::errors::{raise_spec, raise_type};
use crate::form::Form;
use crate::{arrays, devices, lists};

/// So many specs keep their compiled code after their last `Kernel` has gone, since a worker unpickles
/// a new one for each task.
const KEPT_SPECS: usize = 32;

/// A formula over batches, such as `Kernel("a * b mod m over 64 limbs")`.
///
/// Call it with each operand by name. An int is one value for all rows. Lists give a list, and
/// arrays of shape (rows, limbs) give an array of the same library, in the same place. Several
/// results are a tuple. Operands whose names are taken, such as `out`, go in a dict, first.
///
/// `out` is the array for the result, or a tuple with an array or `None` for each. `stream` is that
/// of the work, by default the current one of the arrays' library. `check=False` skips the range
/// checks. `device` is "cuda", "cuda:N", "cuda:all", a list such as "cuda:0,2", or "emulator".
/// `groups` is the count of keys, for a spec with `by`.
#[pyclass(frozen, module = "carry_chain")]
pub struct Kernel(Arc<Definition>);

pub struct Definition {
    source: String,
    pub kernel: runtime::Kernel,
    pub operands: Vec<Form>,
    pub results: Vec<Form>,
}

/// An operand as it was given.
pub enum Operand<'py> {
    /// One row, or all of a table, packed.
    Shared(Vec<u8>),
    /// A sequence, and its length.
    Rows(Bound<'py, PyAny>, usize),
    Array(Array<'py>),
}

#[pymethods]
impl Kernel {
    #[new]
    fn new(py: Python<'_>, spec: &str) -> PyResult<Self> {
        static RECENT: Mutex<VecDeque<Arc<Definition>>> = Mutex::new(VecDeque::new());
        let recent = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        let known = recent().iter().find(|known| known.source == spec).cloned();
        let definition = match known {
            Some(definition) => definition,
            None => Arc::new(py.detach(|| Definition::new(spec))?),
        };
        let mut recent = recent();
        recent.retain(|known| known.source != spec);
        recent.push_front(definition.clone());
        recent.truncate(KEPT_SPECS);
        Ok(Self(definition))
    }

    /// The spec, on one line.
    #[getter]
    fn spec(&self) -> &str {
        self.0.kernel.spec()
    }

    /// The names of the operands, in order of first use.
    #[getter]
    fn operands<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, Vec::from_iter(self.0.kernel.operands()))
    }

    #[pyo3(signature = (named = None, /, *, out = None, stream = None, check = true, device = None, groups = None, **operands))]
    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        named: Option<&Bound<'py, PyAny>>,
        out: Option<&Bound<'py, PyAny>>,
        stream: Option<&Bound<'py, PyAny>>,
        check: bool,
        device: Option<&str>,
        groups: Option<usize>,
        operands: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = this.py();
        let definition = &*this.get().0;
        let named = named.map(|named| named.cast::<PyDict>()).transpose();
        let named = named.map_err(|_| {
            PyTypeError::new_err("pass each operand by its name, as in kernel(a=..., b=...)")
        })?;
        let operands = definition.sort(named.into_iter().chain(operands).flatten())?;

        let has_arrays = out.is_some()
            || operands
                .iter()
                .any(|each| matches!(each, Operand::Array(_)));
        let mut results = if has_arrays {
            let call = arrays::Call {
                definition,
                stream,
                is_checked: check,
                device,
                groups,
            };
            call.run(py, operands, out)?
        } else {
            lists::run(
                py,
                definition,
                &devices::choose(py, device, None)?,
                &operands,
                check,
                groups,
            )?
        };
        match results.len() {
            1 => Ok(results.remove(0)),
            _ => Ok(PyTuple::new(py, results)?.into_any()),
        }
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (&str,)) {
        (py.get_type::<Self>(), (&self.0.source,))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!(
            "Kernel({})",
            PyString::new(py, self.spec()).repr()?
        ))
    }
}

impl Definition {
    fn new(source: &str) -> PyResult<Self> {
        let kernel = runtime::Kernel::parse(source, "carry_chain");
        let kernel = kernel.map_err(|errors| raise_spec(&errors, source))?;
        let operands = kernel.operands().zip(kernel.operand_columns());
        let operands =
            operands.map(|(name, column)| Form::of(format!("operand `{name}`"), name, column));
        let results = kernel.result_columns().iter().enumerate();
        let results =
            results.map(|(index, column)| Form::of(format!("result {index}"), "", column));
        Ok(Self {
            source: source.into(),
            operands: operands.collect(),
            results: results.collect(),
            kernel,
        })
    }

    /// The operands in the kernel's order.
    fn sort<'py>(
        &self,
        given: impl Iterator<Item = (Bound<'py, PyAny>, Bound<'py, PyAny>)>,
    ) -> PyResult<Vec<Operand<'py>>> {
        let mut places = vec![None; self.operands.len()];
        for (name, value) in given {
            self.kernel
                .give(&mut places, name.extract()?, value)
                .map_err(raise_type)?;
        }
        let values = self.kernel.all_given(places).map_err(raise_type)?;
        let mut operands = Vec::new();
        let declared = &self.kernel.parsed().operands;
        for ((value, form), declared) in values.into_iter().zip(&self.operands).zip(declared) {
            let operand = Operand::new(value, form)?;
            operands.push(match declared.is_table {
                true => operand.into_table(form)?,
                false => operand,
            });
        }
        Ok(operands)
    }
}

impl<'py> Operand<'py> {
    fn new(value: Bound<'py, PyAny>, form: &Form) -> PyResult<Self> {
        let is_plain = value.is_instance_of::<PyInt>() || value.is_instance_of::<PyList>();
        if !is_plain && value.hasattr(intern!(value.py(), "__dlpack__"))? {
            return Ok(Self::Array(Array::new(&value, form, false)?));
        }
        Ok(match form.count_rows(&value)? {
            Some(rows) => Self::Rows(value, rows),
            None => Self::Shared(form.pack_one(&value)?),
        })
    }

    /// The same rows as the entries of a table, which the batch shares.
    fn into_table(self, form: &Form) -> PyResult<Self> {
        match self {
            Self::Rows(values, rows) => Ok(Self::Shared(form.pack_rows(&values, 0..rows)?)),
            Self::Array(mut array) if array.rows.is_some() => {
                array.rows = None;
                Ok(Self::Array(array))
            }
            _ => Err(PyTypeError::new_err(format!(
                "{} is a table: pass a list or an array of its entries",
                form.what
            ))),
        }
    }

    /// How many rows it has, unless it is shared.
    pub fn rows(&self) -> Option<usize> {
        match self {
            Self::Shared(_) => None,
            Self::Rows(_, rows) => Some(*rows),
            Self::Array(array) => array.rows,
        }
    }
}
