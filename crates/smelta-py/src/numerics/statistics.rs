//! Ranges, weighted means and covariances.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyZeroDivisionError;
use pyo3::prelude::*;
use smelta::internal::common_type;
use smelta::{Array, concat};
use smelta_core::ShapeText;

use crate::arguments::Integers;
use crate::array::PyArray;
use crate::array_like::ArrayLike;
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::gil::{released, released_unless};
use crate::options::{Object, Optional, Placement, folded, truth};
use crate::out::{Out, deliver};

/// The greatest element along some axes less the least.
#[pyfunction]
#[pyo3(signature = (a, axis=None, out=None, keepdims=false))]
fn ptp(
    a: ArrayLike,
    axis: Option<Integers>,
    out: Out,
    #[pyo3(from_py_with = truth)] keepdims: bool,
) -> Result<Py<PyAny>> {
    deliver(a.py(), "ptp", a.value()?.ptp(folded(axis, keepdims))?, out)
}

/// The mean along some axes, with weights that have the shape of `a` or of those axes.
///
/// With `returned`, the sum of the weights follows. Checking that it isn't zero waits for the device.
#[pyfunction]
#[pyo3(signature = (a, axis=None, weights=None, returned=false, *, keepdims=false))]
fn average(
    a: &Object,
    axis: Option<Integers>,
    weights: Optional,
    #[pyo3(from_py_with = truth)] returned: bool,
    #[pyo3(from_py_with = truth)] keepdims: bool,
) -> Result<Py<PyAny>> {
    let (py, place, axes) = (a.py(), Placement::among([Some(a), weights]), folded(axis, keepdims));
    let x = place.value(a)?;
    let (mean, total) = match place.optional(weights)? {
        None => (x.mean(axes)?, None),
        Some(weights) => {
            let (mean, total) = x.average(&weights, axes)?;
            let is_defined = total.all(..)?;
            if !released(py, || smelta::eval([&mean, &is_defined]).and_then(|()| is_defined.item::<bool>()))? {
                return Err(PyZeroDivisionError::new_err("average: the weights sum to zero").into());
            }
            (mean, Some(total))
        }
    };
    if !returned {
        return Ok(PyArray::from(mean).into_py_any(py)?);
    }
    let total =
        total.map_or_else(|| Array::full(mean.shape(), x.size() / mean.size().max(1), mean.dtype(), x.device()), Ok)?;
    Ok((PyArray::from(mean), PyArray::from(total)).into_py_any(py)?)
}

/// A matrix with a row for each variable. By default its type is at least the default float.
fn variables(name: &str, m: Array, y: Option<Array>, rowvar: bool, dtype: Option<PyDType>) -> Result<Array> {
    let dtypes = [m.dtype(), m.device().default_float()].into_iter().chain(y.as_ref().map(Array::dtype));
    let dtype = dtype.map_or_else(|| common_type(dtypes, [], m.device()), |dtype| dtype.0);
    let rows = |x: &Array, is_transposed: bool| match x.ndim() {
        0 | 1 => Ok(x.reshape([1, x.size()])?.astype(dtype)?),
        2 => Ok(if is_transposed { x.transpose() } else { x.clone() }.astype(dtype)?),
        _ => raise!(Shape, "{name}: an array can have at most 2 axes, and has the shape {}", ShapeText(x.shape())),
    };
    let first: Result<Array> = rows(&m, !rowvar);
    match y {
        // As in NumPy, a single row stays one.
        Some(y) => Ok(concat([first?, rows(&y, !rowvar && y.shape().first() != Some(&1))?], 0)?),
        None => first,
    }
}

/// The covariances of the rows of `m` and then of `y`, or without `rowvar`, of their columns.
///
/// The divisor is the number of observations less `ddof`, which is 1, or 0 with `bias`. `fweights` says how often each
/// observation occurs, and `aweights` how much it matters. By default the type is at least the default float.
///
/// >>> sm.cov(sm.asarray([[0, 1, 2], [4, 2, 0]])).tolist()
/// [[1.0, -2.0], [-2.0, 4.0]]
#[pyfunction]
#[pyo3(signature = (m, y=None, rowvar=true, bias=false, ddof=None, fweights=None, aweights=None, *, dtype=None))]
#[allow(clippy::too_many_arguments)]
fn cov(
    m: &Object,
    y: Optional,
    #[pyo3(from_py_with = truth)] rowvar: bool,
    #[pyo3(from_py_with = truth)] bias: bool,
    ddof: Option<f64>,
    fweights: Optional,
    aweights: Optional,
    dtype: Option<PyDType>,
) -> Result<PyArray> {
    let (place, ddof) = (Placement::among([Some(m), y, fweights, aweights]), ddof.unwrap_or(f64::from(!bias)));
    if ddof.fract() != 0.0 {
        raise!(InvalidArgument, "cov: ddof must be a whole number, not {ddof}");
    }
    let samples = variables("cov", place.value(m)?, place.optional(y)?, rowvar, dtype)?;
    let is_quick = fweights.or(aweights).is_none();
    let (frequencies, importances) = (place.optional(fweights)?, place.optional(aweights)?);
    let covariances =
        released_unless(m.py(), is_quick, || samples.cov(ddof, frequencies.as_ref(), importances.as_ref()))?;
    Ok(PyArray::mutable(covariances.squeeze(..)?))
}

/// Pearson's correlations of the variables that `cov` takes.
#[pyfunction]
#[pyo3(signature = (x, y=None, rowvar=true, *, dtype=None))]
fn corrcoef(
    x: &Object,
    y: Optional,
    #[pyo3(from_py_with = truth)] rowvar: bool,
    dtype: Option<PyDType>,
) -> Result<PyArray> {
    let place = Placement::among([Some(x), y]);
    Ok(variables("corrcoef", place.value(x)?, place.optional(y)?, rowvar, dtype)?.corrcoef()?.squeeze(..)?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: ptp, average, cov, corrcoef);
    Ok(())
}
