//! Our errors as Python's exceptions.

use std::io;

use jobtrace::model::ErrorKind;
use pyo3::{conversion::FromPyObjectOwned, import_exception, prelude::*};

import_exception!(jobtrace._errors, Error);
import_exception!(jobtrace._errors, FileError);
import_exception!(jobtrace._errors, InputError);
import_exception!(jobtrace._errors, MissingFileError);
import_exception!(jobtrace._errors, UsageError);

/// An argument of the user's, whose wrong type is one of our errors like any other bad input.
pub fn checked<'py, T: FromPyObjectOwned<'py>>(value: &Bound<'py, PyAny>) -> PyResult<T> {
    value.extract::<T>().map_err(|cause| UsageError::new_err(cause.into().value(value.py()).to_string()))
}

/// The exception that stands for `error`.
pub fn raise(error: jobtrace::Error) -> PyErr {
    let message = format!("{error:#}");
    match error.kind() {
        ErrorKind::Input => InputError::new_err(message),
        ErrorKind::Usage => UsageError::new_err(message),
        ErrorKind::Io(io::ErrorKind::NotFound) => MissingFileError::new_err(message),
        ErrorKind::Io(_) => FileError::new_err(message),
    }
}
