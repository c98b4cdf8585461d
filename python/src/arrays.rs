//! A call with at least one array, whose memory the kernel reads and writes where it is.

use std::cell::Cell;

use carry_chain_runtime::untyped::{Location, Pointer, RawOperand, RawStream, Settings};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use crate::array::{Array, Dtype};
use crate::devices;
use crate::errors::raise;
use crate::form::Form;
use crate::kernel::{Definition, Operand};

const HELPERS: &str = "carry_chain._arrays";

pub struct Call<'a, 'py> {
    pub definition: &'a Definition,
    pub stream: Option<&'a Bound<'py, PyAny>>,
    pub is_checked: bool,
    pub device: Option<&'a str>,
    pub groups: Option<usize>,
}

impl<'py> Call<'_, 'py> {
    /// Gives an array for each result.
    pub fn run(
        &self,
        py: Python<'py>,
        operands: Vec<Operand<'py>>,
        out: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let results = self.results(&operands, out)?;
        let mut streams = Streams::default();
        let mut packed = Vec::new();
        let mut raw_operands = Vec::new();
        for (form, operand) in self.definition.operands.iter().zip(&operands) {
            let pointer = match operand {
                Operand::Array(array) => streams.pointer(array)?,
                Operand::Shared(bytes) => on_the_host(bytes),
                Operand::Rows(values, rows) => {
                    on_the_host(packed.push_mut(form.pack_rows(values, 0..*rows)?))
                }
            };
            let is_shared = operand.rows().is_none();
            raw_operands.push(RawOperand { pointer, is_shared });
        }
        let raw_results = results.iter().map(|array| streams.pointer(array));
        let raw_results = raw_results.collect::<PyResult<Vec<_>>>()?;

        let first = streams.known.first();
        let device = devices::choose(py, self.device, first.map(|library| library.ordinal))?;
        let stream = match self.stream {
            Some(stream) => Some(handle_of(stream)?),
            None => first.map(|library| library.stream),
        };
        let kernel = &self.definition.kernel;
        let is_unchecked = !self.is_checked;
        let must_wait = streams.has_unknown_library;
        let run = || {
            let signal = Cell::new(None);
            let is_interrupted = || {
                let raised = Python::attach(|py| py.check_signals()).err();
                raised.map(|raised| signal.set(Some(raised))).is_some()
            };
            let settings = Settings {
                is_unchecked,
                stream,
                must_wait,
                is_interrupted: Some(&is_interrupted),
                ..Settings::default()
            };
            // SAFETY: the arrays' capsules keep their memory until this returns. After that, a library
            // frees it in the order of its stream, which waits for the work; or else we have waited.
            let outcome =
                unsafe { kernel.run_raw(&device, &raw_operands, &raw_results, &settings) };
            signal
                .take()
                .map_or(outcome.map(Ok), |raised| Ok(Err(raised)))
        };
        py.detach(|| devices::on_all_cores(run)).map_err(raise)??;
        Ok(results.into_iter().map(|array| array.object).collect())
    }

    /// The arrays of `out`, and new ones for the results that it does not have.
    fn results(
        &self,
        operands: &[Operand<'py>],
        out: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Vec<Array<'py>>> {
        let forms = &self.definition.results;
        let given = match out {
            Some(out) => places_in(out, forms)?,
            None => forms.iter().map(|_| None).collect(),
        };
        let kernel = &self.definition.kernel;
        let rows_of_out = given.iter().flatten().find_map(|array| array.rows);
        let groups = self.groups.or(kernel.parsed().key().and(rows_of_out));
        let rows = operands.iter().find_map(Operand::rows).or(rows_of_out);
        let rows = kernel
            .result_rows(rows.unwrap_or(1), groups)
            .map_err(raise)?;
        if let Some(given) = rows_of_out.filter(|&given| groups.is_some() && given != rows) {
            return Err(PyValueError::new_err(format!(
                "`out` has {given} rows, and there are {rows} groups"
            )));
        }
        if given.iter().all(Option::is_some) {
            return Ok(given.into_iter().flatten().collect());
        }
        let in_operands = operands.iter().filter_map(|operand| match operand {
            Operand::Array(array) => Some(array),
            _ => None,
        });
        let arrays = Vec::from_iter(in_operands.chain(given.iter().flatten()));
        let like = arrays
            .iter()
            .find(|array| array.ordinal().is_some())
            .or(arrays.first());
        let like = like.ok_or_else(|| PyTypeError::new_err("`out` has no array: leave it out"))?;
        // An array of another library may have a dtype that this one's does not take.
        let mut kin = arrays
            .iter()
            .filter(|array| array.object.get_type().is(like.object.get_type()));
        let dtype = kin
            .find(|array| array.dtype != Dtype::BOOL)
            .map_or(Dtype::UINT32, |array| array.dtype);
        let like = like.object.clone();

        static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let empty = EMPTY.import(like.py(), HELPERS, "empty")?;
        let allocate = |form: &Form| {
            let dtype = form.dtype_beside(dtype);
            let shape = [vec![rows], form.row_shape(dtype)].concat();
            Array::new(&empty.call1((&like, shape, dtype.name()))?, form, true)
        };
        given
            .into_iter()
            .zip(forms)
            .map(|(array, form)| array.map_or_else(|| allocate(form), Ok))
            .collect()
    }
}

/// `out` is one array, or a tuple with an array or `None` for each result.
fn places_in<'py>(out: &Bound<'py, PyAny>, forms: &[Form]) -> PyResult<Vec<Option<Array<'py>>>> {
    let places = if out.is_instance_of::<PyTuple>() || out.is_instance_of::<PyList>() {
        out.extract()?
    } else {
        vec![Some(out.clone())]
    };
    if places.len() != forms.len() {
        return Err(PyValueError::new_err(format!(
            "this kernel has {} result(s), and `out` has {}: give an array or None for each",
            forms.len(),
            places.len()
        )));
    }
    let array = |(place, form): (Option<Bound<'py, PyAny>>, &Form)| {
        place
            .map(|place| Array::new(&place, form, true))
            .transpose()
    };
    places.into_iter().zip(forms).map(array).collect()
}

fn on_the_host(bytes: &[u8]) -> Pointer {
    Pointer {
        address: bytes.as_ptr().expose_provenance(),
        size: bytes.len(),
        location: Location::Host,
    }
}

fn handle_of(stream: &Bound<'_, PyAny>) -> PyResult<RawStream> {
    static HANDLE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let handle = HANDLE
        .import(stream.py(), HELPERS, "stream_handle")?
        .call1((stream,))?;
    // SAFETY: it is a library's stream, or a number that the caller says is one.
    Ok(unsafe { RawStream::new(handle.extract()?) })
}

/// The current stream of each library that has an array on a GPU. Asking takes microseconds.
#[derive(Default)]
struct Streams<'py> {
    known: Vec<Library<'py>>,
    /// There is no telling when such a library frees its memory.
    has_unknown_library: bool,
}

struct Library<'py> {
    class: Bound<'py, PyAny>,
    ordinal: usize,
    stream: RawStream,
}

impl<'py> Streams<'py> {
    /// The array's memory, with the stream that its library works on.
    fn pointer(&mut self, array: &Array<'py>) -> PyResult<Pointer> {
        let Some(ordinal) = array.ordinal() else {
            return Ok(array.pointer);
        };
        let class = array.object.get_type().into_any();
        let known = self
            .known
            .iter()
            .find(|library| library.class.is(&class) && library.ordinal == ordinal);
        let stream = match known {
            Some(library) => library.stream,
            None => {
                static CURRENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
                let current = CURRENT.import(class.py(), HELPERS, "current_stream")?;
                let handle: Option<usize> = current.call1((&class, ordinal))?.extract()?;
                self.has_unknown_library |= handle.is_none();
                // SAFETY: it is the library's stream, or the default one, for which DLPack ordered the array.
                let stream = unsafe { RawStream::new(handle.unwrap_or(0)) };
                self.known.push(Library {
                    class,
                    ordinal,
                    stream,
                });
                stream
            }
        };
        let location = Location::Gpu {
            ordinal,
            stream: Some(stream),
        };
        Ok(Pointer {
            location,
            ..array.pointer
        })
    }
}
