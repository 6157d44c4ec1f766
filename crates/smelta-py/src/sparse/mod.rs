//! The native half of `smelta.scipy.sparse`.

mod arrays;
mod base;
mod market;
mod matrix;
mod operator;
mod preconditioners;
mod solvers;

use pyo3::prelude::*;
use smelta::sparse::Matrix;

use self::base::Sparse;
use self::matrix::PyMatrix;
use crate::error::{Result, raise};

/// The value that one of the package's sparse matrices has now, or `None` for any other object.
pub(crate) fn matrix_of(object: &Bound<PyAny>) -> Result<Option<Matrix>> {
    let Ok(sparse) = object.cast::<Sparse>() else { return Ok(None) };
    if sparse.get().is_vector() {
        raise!(Shape, "sparse: a matrix needs two axes, and this sparse array has one");
    }
    sparse.get().matrix(object.py()).map(Some)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Sparse>()?;
    module.add_class::<PyMatrix>()?;
    preconditioners::register(module)?;
    solvers::register(module)?;
    market::register(module)?;
    Ok(())
}
