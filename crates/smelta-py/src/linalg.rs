//! Linear algebra. `smelta.linalg` gives these their signatures and their named results.

use pyo3::prelude::*;
use smelta::linalg::{self, Form, MatrixNorm, Triangle};
use smelta::{Array, Axes};

use crate::array::PyArray;
use crate::array_like::values;
use crate::error::{Result, raise};
use crate::gil::released;

fn form(is_complete: bool) -> Form {
    if is_complete { Form::Complete } else { Form::Reduced }
}

/// Defines functions of arrays, then of other arguments, which give a list of arrays.
macro_rules! functions {
    ($($name:ident($($array:ident),+ $(; $($other:ident: $type:ty),+)?) => $results:expr;)*) => {
        $(
            #[pyfunction]
            fn $name(py: Python, $($array: &Bound<PyAny>),+ $($(, $other: $type)+)?) -> Result<Vec<PyArray>> {
                let [$($array),+] = &values([$($array),+])?;
                let results = released(py, || -> smelta::Result<_> { Ok($results) })?;
                Ok(results.into_iter().map(PyArray::from).collect())
            }
        )*

        pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
            crate::add_functions!(module: _with_tolerance, _matrix_norm, $($name),*);
            Ok(())
        }
    };
}

functions! {
    _solve(a, b) => [linalg::solve(a, b)?];
    _solve_triangular(a, b; is_lower: bool, is_unit: bool) => {
        let triangles = [[Triangle::Upper, Triangle::UnitUpper], [Triangle::Lower, Triangle::UnitLower]];
        [linalg::solve_triangular(a, b, triangles[usize::from(is_lower)][usize::from(is_unit)])?]
    };
    _inv(a) => [linalg::inv(a)?];
    _lu(a) => linalg::lu(a).map(|lu| [lu.order, lu.l, lu.u])?;
    _cholesky(a) => [linalg::cholesky(a)?];
    _qr(a; is_complete: bool) => linalg::qr(a, form(is_complete)).map(|qr| [qr.q, qr.r])?;
    _triangular_factor(a) => [smelta::internal::triangular_factor(a)?];
    _det(a) => [linalg::det(a)?];
    _slogdet(a) => linalg::slogdet(a).map(|determinant| [determinant.sign, determinant.log_abs])?;
    _eigh(a) => linalg::eigh(a).map(|eigen| [eigen.values, eigen.vectors])?;
    _eigvalsh(a) => [linalg::eigvalsh(a)?];
    _eig(a) => linalg::eig(a).map(|eigen| [eigen.values, eigen.vectors])?;
    _eigvals(a) => [linalg::eigvals(a)?];
    _svd(a; is_complete: bool) => linalg::svd(a, form(is_complete)).map(|svd| [svd.u, svd.values, svd.vh])?;
    _svdvals(a) => [linalg::svdvals(a)?];
    _cross(a, b; axis: isize) => [linalg::cross(a, b, axis)?];
    _matrix_power(a; exponent: i64) => [linalg::matrix_power(a, exponent)?];
    _vector_norm(x; order: f64, axes: Vec<isize>, keep: bool) => {
        [linalg::vector_norm(x, order, if keep { Axes::keep(&axes[..]) } else { axes[..].into() })?]
    };
}

/// `lstsq` if there is a `b`, and otherwise `pinv` or `matrix_rank`.
#[pyfunction]
fn _with_tolerance(
    py: Python,
    name: &str,
    a: &PyArray,
    b: Option<&PyArray>,
    rtol: Option<&PyArray>,
) -> Result<Vec<PyArray>> {
    let optional = |array: Option<&PyArray>| array.map(|array| array.value(py)).transpose();
    let (a, b, rtol) = (a.value(py)?, optional(b)?, optional(rtol)?);
    let results: smelta::Result<Vec<Array>> = released(py, || match (name, b, rtol.as_ref()) {
        (_, Some(b), rtol) => {
            linalg::lstsq(&a, &b, rtol).map(|fit| vec![fit.solution, fit.residuals, fit.rank, fit.singular_values])
        }
        ("pinv", _, rtol) => Ok(vec![linalg::pinv(&a, rtol)?]),
        (_, _, rtol) => Ok(vec![linalg::matrix_rank(&a, rtol)?]),
    });
    Ok(results?.into_iter().map(PyArray::from).collect())
}

#[pyfunction]
fn _matrix_norm(py: Python, a: &PyArray, order: &str) -> Result<PyArray> {
    let norm = match order {
        "fro" => MatrixNorm::Frobenius,
        "nuc" => MatrixNorm::Nuclear,
        "1" => MatrixNorm::MaxColumnSum,
        "-1" => MatrixNorm::MinColumnSum,
        "inf" => MatrixNorm::MaxRowSum,
        "-inf" => MatrixNorm::MinRowSum,
        "2" => MatrixNorm::MaxSingularValue,
        "-2" => MatrixNorm::MinSingularValue,
        _ => raise!(InvalidArgument, "matrix_norm: ord is {order}, and must be 'fro', 'nuc', ±1, ±2 or ±inf"),
    };
    let a = a.value(py)?;
    Ok(released(py, || linalg::matrix_norm(&a, norm))?.into())
}
