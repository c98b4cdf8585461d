//! The runtime's errors as the exceptions of `carry_chain/_errors.py`.

use carry_chain_runtime::Error;
use carry_chain_syntax as syntax;
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::{PyErr, import_exception};

import_exception!(carry_chain._errors, DeviceError);
import_exception!(carry_chain._errors, EmulatorWarning);
import_exception!(carry_chain._errors, RangeError);
import_exception!(carry_chain._errors, SpecError);

pub fn raise(mut error: Error) -> PyErr {
    let message = error.to_string();
    if let Some((operand, row)) = error.place() {
        return RangeError::new_err((message, operand.to_owned(), *row));
    }
    match error {
        Error::Spec(_) => SpecError::new_err(message),
        Error::Argument(_) => PyValueError::new_err(message),
        Error::OutOfMemory(_) => PyMemoryError::new_err(message),
        _ => DeviceError::new_err(message),
    }
}

/// For an operand that is unknown or missing, as Python does for a function's.
pub fn raise_type(error: Error) -> PyErr {
    PyTypeError::new_err(error.to_string())
}

/// Spans become places in a `str`, which counts characters.
pub fn raise_spec(errors: &[syntax::Error], text: &str) -> PyErr {
    let place = |byte: usize| text[..text.floor_char_boundary(byte)].chars().count();
    let fault = |error: &syntax::Error| {
        (
            error.message.clone(),
            place(error.span.start),
            place(error.span.end),
        )
    };
    let drawn = syntax::render(errors, text, "spec");
    let drawn = drawn.strip_prefix("error: ").unwrap_or(&drawn).to_owned();
    SpecError::new_err((drawn, Vec::from_iter(errors.iter().map(fault))))
}
