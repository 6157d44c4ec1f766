//! Padding, tiling, differences, interpolation and reductions of segments.

use pyo3::prelude::*;
use smelta::internal::{self, Input};
use smelta::{Array, PadMode, ReduceOp};

use crate::arguments::count;
use crate::array::PyArray;
use crate::error::{Result, raise};
use crate::gil::released;

fn optional_value(py: Python, x: Option<&PyArray>) -> Result<Option<Array>> {
    x.map(|x| x.value(py)).transpose()
}

#[pyfunction]
fn _pad(py: Python, x: &PyArray, widths: Vec<[usize; 2]>, mode: &str) -> Result<PyArray> {
    let mode = match mode {
        "constant" | "empty" => return Ok(x.like(x.compute(py, |x| x.pad_constant(pairs(widths), false))?)),
        "edge" => PadMode::Edge,
        "reflect" => PadMode::Reflect,
        "symmetric" => PadMode::Symmetric,
        "wrap" => PadMode::Wrap,
        _ => raise!(InvalidArgument, "pad: the mode {mode:?} doesn't repeat the array's elements"),
    };
    Ok(x.like(x.compute(py, |x| x.pad(pairs(widths), mode))?))
}

/// `values` has the constants for before and after each axis.
#[pyfunction]
fn _pad_constant(
    py: Python,
    x: &PyArray,
    widths: Vec<[usize; 2]>,
    values: Vec<[PyRef<PyArray>; 2]>,
) -> Result<PyArray> {
    if values.len() != widths.len() {
        raise!(Shape, "pad: {} pairs of constants don't match {} pairs of widths", values.len(), widths.len());
    }
    let values = values.iter().map(|[before, after]| Ok([before.value(py)?, after.value(py)?]));
    let values = values.collect::<Result<Vec<_>>>()?;
    Ok(x.like(internal::pad_constants(&x.value(py)?, &pairs(widths), |axis| {
        values[axis].each_ref().map(Input::Array)
    })?))
}

fn pairs(widths: Vec<[usize; 2]>) -> Vec<(usize, usize)> {
    widths.into_iter().map(Into::into).collect()
}

#[pyfunction]
fn _tile(py: Python, x: &PyArray, repetitions: Vec<isize>) -> Result<PyArray> {
    let counts = repetitions.iter().map(|&each| count("tile", "repetitions", each)).collect::<Result<Vec<_>>>()?;
    Ok(PyArray::mutable(x.compute(py, |x| x.tile(counts))?))
}

#[pyfunction]
fn _diff<'py>(
    x: &Bound<'py, PyArray>,
    n: isize,
    axis: isize,
    prepend: Option<&PyArray>,
    append: Option<&PyArray>,
) -> Result<Bound<'py, PyArray>> {
    let (py, n) = (x.py(), count("diff", "differences", n)?);
    let (prepend, append) = (optional_value(py, prepend)?, optional_value(py, append)?);
    let differences = x.get().value(py)?.diff(n, axis, prepend.as_ref(), append.as_ref())?;
    // NumPy then gives the array itself, and so shares its writes.
    Ok(if n == 0 { x.clone() } else { PyArray::mutable(differences).into_pyobject(py)? })
}

#[pyfunction]
fn _interp(
    py: Python,
    x: &PyArray,
    xp: &PyArray,
    fp: &PyArray,
    left: Option<&PyArray>,
    right: Option<&PyArray>,
    period: Option<f64>,
) -> Result<PyArray> {
    let (x, xp, fp) = (x.value(py)?, xp.value(py)?, fp.value(py)?);
    let (left, right) = (optional_value(py, left)?, optional_value(py, right)?);
    let values = released(py, || match period {
        Some(period) => x.interp_periodic(&xp, &fp, period),
        None => x.interp(&xp, &fp, left.as_ref(), right.as_ref()),
    });
    Ok(values?.into())
}

#[pyfunction]
fn _reduceat(py: Python, name: &str, x: &PyArray, indices: &PyArray, axis: isize) -> Result<PyArray> {
    let op = match name {
        "sum" => ReduceOp::Sum,
        "prod" => ReduceOp::Prod,
        "min" => ReduceOp::Min,
        "max" => ReduceOp::Max,
        "any" => ReduceOp::Any,
        "all" => ReduceOp::All,
        _ => raise!(InvalidArgument, "reduceat: there is no reduction {name:?}"),
    };
    let indices = indices.value(py)?;
    Ok(x.compute(py, |x| x.reduceat(op, &indices, axis))?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _pad, _pad_constant, _tile, _diff, _interp, _reduceat);
    Ok(())
}
