//! Differences, interpolation, derivatives and integrals.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smelta::internal::resolve_axis;
use smelta_core::Scalar;

use crate::arguments::{Integers, count};
use crate::array::PyArray;
use crate::array_like::ArrayLike;
use crate::error::{Result, raise};
use crate::gil::released_for;
use crate::options::{NumberOrArray, Object, Optional, Placement, given};

/// The differences of neighbours along an axis, taken `n` times, after joining on `prepend` and `append`.
///
/// For bools, a difference is whether the two differ.
#[pyfunction]
#[pyo3(signature = (a, n=1, axis=-1, prepend=None, append=None))]
#[pyo3(text_signature = "(a, n=1, axis=-1, prepend=None, append=None)")]
fn diff(a: &Object, n: isize, axis: isize, prepend: Optional, append: Optional) -> Result<Py<PyAny>> {
    let (n, prepend, append) = (count("diff", "differences", n)?, given(prepend), given(append));
    let place = Placement::among([Some(a), prepend, append]);
    let differences =
        place.value(a)?.diff(n, axis, place.optional(prepend)?.as_ref(), place.optional(append)?.as_ref())?;
    // NumPy then gives the array itself, and so shares its writes.
    let is_same = n == 0 && a.is_instance_of::<PyArray>();
    Ok(if is_same { a.clone().unbind() } else { PyArray::mutable(differences).into_py_any(a.py())? })
}

/// The differences of neighbours in the flattened array, between the elements of `to_begin` and `to_end`.
#[pyfunction]
#[pyo3(signature = (ary, to_end=None, to_begin=None))]
fn ediff1d(ary: &Object, to_end: Optional, to_begin: Optional) -> Result<PyArray> {
    let place = Placement::among([Some(ary), to_end, to_begin]);
    Ok(place.value(ary)?.ediff1d(place.optional(to_begin)?.as_ref(), place.optional(to_end)?.as_ref())?.into())
}

/// The values at `x` of the straight lines through the points `xp`, which ascend, and `fp`.
///
/// Outside them it is `left` or `right`, by default the end's value. With a `period`, `x` and `xp` wrap around.
///
/// >>> sm.interp(sm.asarray([0.5, 3.0]), [0, 1], [10, 20]).tolist()
/// [15.0, 20.0]
#[pyfunction]
#[pyo3(signature = (x, xp, fp, left=None, right=None, period=None))]
fn interp(
    x: &Object,
    xp: &Object,
    fp: &Object,
    left: Optional,
    right: Optional,
    period: Option<f64>,
) -> Result<PyArray> {
    let (py, place) = (x.py(), Placement::among([Some(x), Some(xp), Some(fp), left, right]));
    let (x, xp, fp) = (place.value(x)?, place.value(xp)?, place.value(fp)?);
    let (left, right) = (place.optional(left)?, place.optional(right)?);
    let values = released_for(py, [&x, &xp, &fp], || match period {
        Some(period) => x.interp_periodic(&xp, &fp, period),
        None => x.interp(&xp, &fp, left.as_ref(), right.as_ref()),
    });
    Ok(values?.into())
}

/// The derivative along each axis by central differences, as a tuple if there are several.
///
/// A spacing is a number or a vector of coordinates, for each axis, or one number for all. At the ends the differences
/// are one-sided, and of the order 1 or 2.
#[pyfunction]
#[pyo3(signature = (f, *varargs, axis=None, edge_order=1))]
fn gradient(f: &Object, varargs: &Bound<PyTuple>, axis: Option<Integers>, edge_order: isize) -> Result<Py<PyAny>> {
    let (py, objects) = (f.py(), varargs.iter().collect::<Vec<_>>());
    let f = Placement::among([f].into_iter().chain(&objects).map(Some)).value(f)?;
    let mut axes = axis.map_or_else(|| (0..f.ndim() as isize).collect(), |axis| axis.0);
    for nth in 0..axes.len() {
        axes[nth] = resolve_axis("gradient", axes[nth], f.ndim())? as isize;
        if axes[..nth].contains(&axes[nth]) {
            raise!(InvalidArgument, "gradient: axis {} is repeated", axes[nth]);
        }
    }
    let spacings = objects.iter().map(|object| NumberOrArray::new(object, f.device())).collect::<Result<Vec<_>>>()?;
    let is_shared = spacings.len() <= 1 && spacings.iter().all(|spacing| spacing.ndim() == 0);
    if !is_shared && spacings.len() != axes.len() {
        raise!(DType, "gradient: there are {} spacings for {} axes", spacings.len(), axes.len());
    }
    let (unit, edge_order) = (NumberOrArray::Number(Scalar::Float(1.0)), count("gradient", "edge orders", edge_order)?);
    let slopes = |nth: usize| {
        let spacing = spacings.get(if is_shared { 0 } else { nth }).unwrap_or(&unit);
        Result::Ok(PyArray::from(f.gradient(spacing.input(), axes[nth], edge_order)?))
    };
    Ok(match axes.len() {
        1 => slopes(0)?.into_py_any(py)?,
        count => PyTuple::new(py, (0..count).map(slopes).collect::<Result<Vec<_>>>()?)?.into_py_any(py)?,
    })
}

/// The integral along an axis by the trapezoidal rule, over the coordinates `x`, or else points `dx` apart.
#[pyfunction]
#[pyo3(signature = (y, x=None, dx=None, axis=-1), text_signature = "(y, x=None, dx=1.0, axis=-1)")]
fn trapezoid(y: &Object, x: Optional, dx: Optional, axis: isize) -> Result<PyArray> {
    let place = Placement::among([Some(y), x, dx]);
    let y = place.value(y)?;
    let integral = match (x, dx) {
        (Some(x), _) => y.trapezoid_over(&place.value(x)?, axis),
        (None, Some(dx)) => y.trapezoid(NumberOrArray::new(dx, y.device())?.input(), axis),
        (None, None) => y.trapezoid(1.0, axis),
    };
    Ok(integral?.into())
}

/// Adds whole periods along an axis, so that no jump is greater than `discont` or half a period.
#[pyfunction]
#[pyo3(signature = (p, discont=None, axis=-1, *, period=None))]
#[pyo3(text_signature = "(p, discont=None, axis=-1, *, period=6.283185307179586)")]
fn unwrap(p: ArrayLike, discont: Option<f64>, axis: isize, period: Optional) -> Result<PyArray> {
    let period =
        period.map_or(Ok(NumberOrArray::Number(Scalar::Float(std::f64::consts::TAU))), NumberOrArray::for_host)?;
    Ok(p.get().compute(p.py(), |p| p.unwrap(period.input(), discont, axis))?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: diff, ediff1d, interp, gradient, trapezoid, unwrap);
    Ok(())
}
