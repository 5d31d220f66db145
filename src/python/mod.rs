//! The native part of the Python package. `tharsis/*.py` beside it gives these calls their numpy shapes and their types.

mod job;
mod log;
mod picture;
mod studies;
mod terrain;

use std::ffi::OsString;

use pyo3::exceptions::{PyConnectionError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

pyo3::create_exception!(tharsis, InputError, PyValueError, "A file, a setting or an argument must change.");

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(message) => InputError::new_err(message),
            Error::Unavailable(message) => PyConnectionError::new_err(message),
            Error::Gpu(message) | Error::Other(message) => PyRuntimeError::new_err(message),
        }
    }
}

/// Runs the `tharsis` command, and returns its exit status.
#[pyfunction]
fn run(python: Python, words: Vec<OsString>) -> u8 {
    python.detach(|| crate::cli::run_with(words))
}

#[pyfunction]
fn remove_scratch() {
    crate::support::remove_scratch();
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("InputError", module.py().get_type::<InputError>())?;
    module.add_class::<terrain::Terrain>()?;
    module.add_class::<picture::Picture>()?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(remove_scratch, module)?)
}
