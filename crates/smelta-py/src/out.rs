//! NumPy's `out` argument.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::array::PyArray;
use crate::error::Result;

/// The argument, which may be an array of Smelta's or of NumPy's.
pub type Out<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// A function's result, or `out` with that assigned to it.
#[inline]
pub fn deliver(py: Python, name: &str, result: impl Into<PyArray>, out: Out) -> Result<Py<PyAny>> {
    static STORE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let result = result.into().into_py_any(py)?;
    let Some(out) = out else { return Ok(result) };
    Ok(STORE.import(py, "smelta._numpy.out", "store_whole")?.call1((name, result, out))?.unbind())
}
