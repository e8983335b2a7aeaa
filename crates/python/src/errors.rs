//! Our errors as Python's exceptions.

use std::io;

use jobtrace::model::ErrorKind;
use pyo3::{PyErr, import_exception};

import_exception!(jobtrace._errors, Error);
import_exception!(jobtrace._errors, FileError);
import_exception!(jobtrace._errors, InputError);
import_exception!(jobtrace._errors, MissingFileError);
import_exception!(jobtrace._errors, UsageError);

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
