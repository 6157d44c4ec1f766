//! Preconditioners and triangular solves.

use std::sync::Arc;

use pyo3::prelude::*;
use smelta::sparse::{self, Triangle};

use super::operator::linear_operator;
use super::solvers::{optional_array, required_matrix};
use crate::array::PyArray;
use crate::array_like::value_on;
use crate::error::Result;
use crate::gil::released;

type Object<'py> = Bound<'py, PyAny>;

/// `count` is the size of a block, the steps, or the sweeps of a triangular solve.
#[pyfunction]
#[pyo3(signature = (name, a, count=None, near_null=None))]
fn _precondition<'py>(
    name: &str,
    a: &Object<'py>,
    count: Option<usize>,
    near_null: Option<&Object>,
) -> Result<Object<'py>> {
    let matrix = required_matrix(name, a)?;
    let near_null = optional_array(near_null, matrix.device())?;
    let inverse = released(a.py(), || match (name, count) {
        ("jacobi", _) => sparse::jacobi(&matrix),
        ("block_jacobi", Some(size)) => sparse::block_jacobi(&matrix, size),
        ("chebyshev", Some(steps)) => sparse::chebyshev(&matrix, steps),
        ("ilu0", sweeps) => sparse::ilu0(&matrix, sweeps),
        ("ic0", sweeps) => sparse::ic0(&matrix, sweeps),
        _ => sparse::amg(&matrix, near_null.as_ref()),
    })?;
    linear_operator(a.py(), Arc::new(inverse), matrix.device())
}

#[pyfunction]
fn _solve_sparse_triangle(a: &Object, b: &Object, is_lower: bool, has_unit_diagonal: bool) -> Result<PyArray> {
    let matrix = required_matrix("spsolve_triangular", a)?;
    let (b, triangle) = (value_on(b, matrix.device())?, if is_lower { Triangle::Lower } else { Triangle::Upper });
    Ok(released(a.py(), || matrix.solve_triangular(&b, triangle, has_unit_diagonal))?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(_precondition, module)?)?;
    module.add_function(wrap_pyfunction!(_solve_sparse_triangle, module)?)
}
