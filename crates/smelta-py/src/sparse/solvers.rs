//! Solvers. `smelta.scipy.sparse.linalg` gives these SciPy's signatures and results.

use pyo3::prelude::*;
use smelta::linalg::MatrixNorm;
use smelta::sparse::{self, EigenOptions, FitOptions, Lu, Matrix, ShiftMode, SolveOptions, Status, Which};
use smelta::{Array, Device};

use super::matrix_of;
use super::operator::{PyOperator, SharedOperator, call_with, operator_of};
use crate::array::PyArray;
use crate::array_like::{ArrayLike, value_on};
use crate::device::DeviceArg;
use crate::error::{Result, called_back, raise};
use crate::gil::released;

type Object<'py> = Bound<'py, PyAny>;

pub(super) fn optional_array(object: Option<&Object>, device: &Device) -> Result<Option<Array>> {
    object.map(|object| value_on(object, device)).transpose()
}

fn optional_operator(object: Option<&Object>, device: &Device) -> Result<Option<SharedOperator>> {
    object.map(|object| operator_of(object, device)).transpose()
}

pub(super) fn required_matrix(name: &str, object: &Object) -> Result<Matrix> {
    let Some(matrix) = matrix_of(object)? else { raise!(DType, "{name}: the matrix must be sparse") };
    Ok(matrix)
}

/// Solves a square system, and gives `x`, the name of the status and the steps.
#[pyfunction]
#[pyo3(signature = (
    method, a, b, x0, preconditioner, *, rtol, atol=0.0, max_steps=None, on_iterate=None, on_residual=None, restart=20,
    max_cycles=None, shift=0.0,
))]
fn _iterate(
    py: Python,
    method: &str,
    a: &Object,
    b: ArrayLike,
    x0: Option<&Object>,
    preconditioner: Option<&Object>,
    rtol: f64,
    atol: f64,
    max_steps: Option<usize>,
    on_iterate: Option<Py<PyAny>>,
    on_residual: Option<Py<PyAny>>,
    restart: usize,
    max_cycles: Option<usize>,
    shift: f64,
) -> Result<(PyArray, String, usize)> {
    let solve = match method {
        "cg" => sparse::cg,
        "bicgstab" => sparse::bicgstab,
        "gmres" => sparse::gmres,
        _ => sparse::minres,
    };
    let b = b.value()?;
    let (a, x0) = (operator_of(a, b.device())?, optional_array(x0, b.device())?);
    let preconditioner = optional_operator(preconditioner, b.device())?;
    let on_iterate = on_iterate.as_ref().map(|function| move |x: &Array| call_with(function, x, |_| Ok(())));
    let on_residual = on_residual
        .as_ref()
        .map(|function| move |norm: &f64| called_back(|py| Ok(function.call1(py, (*norm,)).map(drop)?)));
    let solution = released(py, || {
        let options = SolveOptions::default().rtol(rtol).atol(atol).max_steps(max_steps).start(x0.as_ref());
        let options = options.restart(restart).max_cycles(max_cycles).shift(shift);
        let options = preconditioner.as_deref().map_or(options, |inverse| options.preconditioner(inverse));
        let options = on_iterate.as_ref().map_or(options, |callback| options.on_iterate(callback));
        solve(&*a, &b, &on_residual.as_ref().map_or(options, |callback| options.on_residual(callback)))
    })?;
    Ok((solution.x.into(), format!("{:?}", solution.status), solution.steps))
}

/// LSQR or LSMR. It gives `x`, the number of the reason to stop, the steps, the five estimates and any variances.
#[pyfunction]
#[allow(clippy::type_complexity)]
fn _fit(
    py: Python,
    method: &str,
    a: &Object,
    b: ArrayLike,
    x0: Option<&Object>,
    limits: [f64; 4],
    max_steps: Option<usize>,
    wants_variances: bool,
) -> Result<(PyArray, usize, usize, [f64; 5], Option<PyArray>)> {
    let (b, [damp, atol, btol, max_condition]) = (b.value()?, limits);
    let (a, x0) = (operator_of(a, b.device())?, optional_array(x0, b.device())?);
    let options = FitOptions::default().damp(damp).tolerances(atol, btol).max_condition(max_condition);
    let options = options.max_steps(max_steps).start(x0.as_ref()).variances(wants_variances);
    let solve = if method == "lsqr" { sparse::lsqr } else { sparse::lsmr };
    let fit = released(py, || solve(&*a, &b, &options))?;
    let estimates = [fit.residual, fit.gradient, fit.matrix_norm, fit.condition, fit.x_norm];
    Ok((fit.x.into(), fit.stop as usize, fit.steps, estimates, fit.variances.map(Into::into)))
}

/// `eigsh` or `svds`. It gives their arrays, and whether they converged.
#[pyfunction]
#[pyo3(signature = (
    method, a, k, device, *, which, v0, ncv, maxiter, tol, seed, wants_vectors=true, mass=None, sigma=None,
    mode="normal", inverse=None,
))]
fn _spectrum(
    py: Python,
    method: &str,
    a: &Object,
    k: usize,
    device: DeviceArg,
    which: &str,
    v0: Option<&Object>,
    ncv: Option<usize>,
    maxiter: Option<usize>,
    tol: f64,
    seed: u64,
    wants_vectors: bool,
    mass: Option<&Object>,
    sigma: Option<f64>,
    mode: &str,
    inverse: Option<&Object>,
) -> Result<(Vec<PyArray>, bool)> {
    let which = match which {
        "LM" => Which::LargestMagnitude,
        "SM" => Which::SmallestMagnitude,
        "LA" => Which::Largest,
        "SA" => Which::Smallest,
        "BE" => Which::BothEnds,
        _ => raise!(InvalidArgument, "{method}: which is {which:?}, and must be 'LM', 'SM', 'LA', 'SA' or 'BE'"),
    };
    let mode = match mode {
        "normal" => ShiftMode::Normal,
        "buckling" => ShiftMode::Buckling,
        "cayley" => ShiftMode::Cayley,
        _ => raise!(InvalidArgument, "{method}: mode is {mode:?}, and must be 'normal', 'buckling' or 'cayley'"),
    };
    let device = &device.0;
    let (a, v0) = (operator_of(a, device)?, optional_array(v0, device)?);
    let (mass, inverse) = (optional_operator(mass, device)?, optional_operator(inverse, device)?);
    let (arrays, status) = released(py, || -> smelta::Result<(Vec<_>, _)> {
        let options = EigenOptions::default().which(which).start(v0.as_ref()).basis_size(ncv).max_cycles(maxiter);
        let options = options.tolerance(tol).seed(seed).vectors(wants_vectors).device(device);
        let options = mass.as_deref().map_or(options, |mass| options.mass(mass));
        let options = inverse.as_deref().map_or(options, |inverse| options.inverse(inverse));
        let options = sigma.map_or(options, |sigma| options.shift(sigma, mode));
        if method == "svds" {
            sparse::svds(&*a, k, &options).map(|found| (vec![found.u, found.values, found.vh], found.status))
        } else {
            let found = sparse::eigsh(&*a, k, &options)?;
            Ok(([found.values].into_iter().chain(found.vectors).collect(), found.status))
        }
    })?;
    Ok((arrays.into_iter().map(Into::into).collect(), status == Status::Converged))
}

/// The factors of a sparse matrix.
#[pyclass(frozen, name = "_Lu", module = "smelta._smelta")]
struct PyLu(Lu);

#[pymethods]
impl PyLu {
    #[new]
    fn new(py: Python, matrix: &Object) -> Result<Self> {
        let matrix = required_matrix("splu", matrix)?;
        Ok(Self(released(py, || Lu::new(&matrix))?))
    }

    fn solve(&self, py: Python, b: &Object, trans: &str) -> Result<PyArray> {
        let solve = match trans {
            "N" => Lu::solve,
            "T" => Lu::solve_transposed,
            "H" => Lu::solve_adjoint,
            _ => raise!(InvalidArgument, "solve: trans is {trans:?}, and must be 'N', 'T' or 'H'"),
        };
        let b = value_on(b, self.0.device())?;
        Ok(released(py, || solve(&self.0, &b))?.into())
    }
}

/// A matrix's norm.
#[pyfunction]
fn _sparse_norm(py: Python, matrix: &Object, order: &str) -> Result<PyArray> {
    let norm = match order {
        "fro" => MatrixNorm::Frobenius,
        "1" => MatrixNorm::MaxColumnSum,
        "-1" => MatrixNorm::MinColumnSum,
        "inf" => MatrixNorm::MaxRowSum,
        "-inf" => MatrixNorm::MinRowSum,
        "2" => MatrixNorm::MaxSingularValue,
        _ => raise!(InvalidArgument, "norm: ord is {order}, and for a sparse matrix must be 'fro', ±1, 2 or ±inf"),
    };
    let matrix = required_matrix("norm", matrix)?;
    Ok(released(py, || matrix.norm(norm))?.into())
}

/// The norms of its rows, or of its columns.
#[pyfunction]
fn _sparse_line_norms(py: Python, matrix: &Object, order: f64, of_columns: bool) -> Result<PyArray> {
    let matrix = required_matrix("norm", matrix)?;
    Ok(released(py, || if of_columns { matrix.transpose() } else { matrix }.row_norms(order))?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyOperator>()?;
    module.add_class::<PyLu>()?;
    crate::add_functions!(module: _iterate, _fit, _spectrum, _sparse_norm, _sparse_line_norms);
    Ok(())
}
