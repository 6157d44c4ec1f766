//! Evaluating and fitting polynomials.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use smelta::{DType, s};

use crate::arguments::count;
use crate::array::PyArray;
use crate::array_like::{ArrayLike, values};
use crate::error::{Result, raise};
use crate::gil::released;
use crate::options::{Object, Optional, Placement, truth};

/// The value at `x` of the polynomial with the coefficients `p`, the highest power's first.
#[pyfunction]
fn polyval(p: &Object, x: &Object) -> Result<PyArray> {
    let [p, x] = values([p, x])?;
    Ok(x.polyval(&p)?.into())
}

/// The coefficients of the polynomial that fits `y`, or each of its columns, by least squares.
///
/// `w` multiplies each point's error, and `rcond` is as in `linalg.lstsq`. With `full`, the residuals, the rank, the
/// singular values and `rcond` follow. Otherwise, with `cov`, the coefficients' covariances do. Those are scaled by the
/// residuals unless `cov` is "unscaled".
#[pyfunction]
#[pyo3(signature = (x, y, deg, rcond=None, full=false, w=None, cov=None))]
#[pyo3(text_signature = "(x, y, deg, rcond=None, full=False, w=None, cov=False)")]
fn polyfit(
    x: &Object,
    y: &Object,
    deg: f64,
    rcond: Option<f64>,
    #[pyo3(from_py_with = truth)] full: bool,
    w: Optional,
    cov: Optional,
) -> Result<Py<PyAny>> {
    let (py, place) = (x.py(), Placement::among([Some(x), Some(y), w]));
    if deg < 0.0 || deg.is_nan() {
        raise!(InvalidArgument, "polyfit: the degree is {deg}, and must be 0 or more");
    }
    let (x, y, weights, degree) = (place.value(x)?, place.value(y)?, place.optional(w)?, deg as usize);
    let fit = released(py, || x.polyfit(&y, degree, weights.as_ref(), rcond))?;
    let coefficients = PyArray::from(fit.coefficients.clone());
    Ok(if full {
        // NumPy has residuals only if the fit is unique, and needn't be exact.
        let has_residuals = x.size() > degree + 1 && released(py, || fit.rank.item::<i64>())? as usize > degree;
        let residuals = if has_residuals { fit.residuals } else { fit.residuals.slice(s![..0])? };
        let [residuals, rank, values] =
            [residuals, fit.rank.astype(DType::Int32)?, fit.singular_values].map(PyArray::from);
        (coefficients, residuals, rank, values, fit.tolerance).into_py_any(py)?
    } else if let Some(cov) = cov
        && cov.is_truthy()?
    {
        let is_unscaled = cov.eq("unscaled")?;
        let covariance = released(py, || if is_unscaled { fit.unscaled_covariance() } else { fit.covariance() })?;
        // NumPy's has an axis for the columns of `y` even then.
        let covariance = if is_unscaled && y.ndim() == 2 { covariance.expand_dims(2)? } else { covariance };
        (coefficients, PyArray::from(covariance)).into_py_any(py)?
    } else {
        coefficients.into_py_any(py)?
    })
}

/// A matrix whose `N` columns are the powers of a vector, down to 0 or up from it.
#[pyfunction]
#[pyo3(signature = (x, N=None, increasing=false))]
#[allow(non_snake_case)]
fn vander(x: ArrayLike, N: Option<isize>, #[pyo3(from_py_with = truth)] increasing: bool) -> Result<PyArray> {
    let columns = N.map(|columns| count("vander", "columns", columns)).transpose()?;
    Ok(x.get().compute(x.py(), |x| x.vander(columns.unwrap_or(x.size()), increasing))?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: polyval, polyfit, vander);
    Ok(())
}
