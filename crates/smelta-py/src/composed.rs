//! Padding, tiling, differences, interpolation, convolutions and reductions of segments.

use pyo3::prelude::*;
use smelta::internal::{self, Input, Overlaps};
use smelta::{Array, PadMode, ReduceOp};

use crate::arguments::count;
use crate::array::PyArray;
use crate::array_like::values;
use crate::error::{Result, raise};
use crate::gil::released_for;

fn optional_value(py: Python, x: Option<&PyArray>) -> Result<Option<Array>> {
    x.map(|x| x.value(py)).transpose()
}

#[pyfunction]
fn _pad(py: Python, x: &PyArray, widths: Vec<[usize; 2]>, mode: &str) -> Result<PyArray> {
    let mode = match mode {
        "constant" | "empty" => return Ok(x.like(x.value(py)?.pad_constant(pairs(widths), false)?)),
        "edge" => PadMode::Edge,
        "reflect" => PadMode::Reflect,
        "symmetric" => PadMode::Symmetric,
        "wrap" => PadMode::Wrap,
        _ => raise!(InvalidArgument, "pad: the mode {mode:?} doesn't repeat the array's elements"),
    };
    Ok(x.like(x.value(py)?.pad(pairs(widths), mode)?))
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
    Ok(PyArray::mutable(x.value(py)?.tile(counts)?))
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
    let values = released_for(py, [&x, &xp, &fp], || match period {
        Some(period) => x.interp_periodic(&xp, &fp, period),
        None => x.interp(&xp, &fp, left.as_ref(), right.as_ref()),
    });
    Ok(values?.into())
}

/// Any object as text, so that the error for a wrong one can name the modes.
struct Mode(String);

impl FromPyObject<'_, '_> for Mode {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        object.str()?.extract().map(Self)
    }
}

/// The convolution of two vectors, by direct sums.
///
/// The mode "full" has every overlap, "same" as many as the longer has elements, and "valid" only the whole ones.
///
/// >>> sm.convolve(sm.asarray([1, 2, 3]), [1, 1]).tolist()
/// [1, 3, 5, 3]
#[pyfunction]
#[pyo3(signature = (a, v, /, mode=Mode("full".into())), text_signature = "(a, v, /, mode='full')")]
fn convolve(a: &Bound<PyAny>, v: &Bound<PyAny>, mode: Mode) -> Result<PyArray> {
    slide("convolve", a, v, &mode.0, internal::convolve)
}

/// The cross-correlation of two vectors, with `v` conjugated. The modes are those of `convolve`.
#[pyfunction]
#[pyo3(signature = (a, v, /, mode=Mode("valid".into())), text_signature = "(a, v, /, mode='valid')")]
fn correlate(a: &Bound<PyAny>, v: &Bound<PyAny>, mode: Mode) -> Result<PyArray> {
    slide("correlate", a, v, &mode.0, internal::correlate)
}

fn slide(
    name: &str,
    a: &Bound<PyAny>,
    v: &Bound<PyAny>,
    mode: &str,
    sums: fn(&Array, &Array, Overlaps) -> smelta::Result<Array>,
) -> Result<PyArray> {
    let overlaps = match mode {
        "full" => Overlaps::Full,
        "same" => Overlaps::Same,
        "valid" => Overlaps::Valid,
        _ => raise!(InvalidArgument, "{name}: the mode must be 'full', 'same' or 'valid', not {mode:?}"),
    };
    let (py, [a, v]) = (a.py(), values([a, v])?);
    Ok(released_for(py, [&a, &v], || sums(&a, &v, overlaps))?.into())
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
    crate::add_functions!(module: _pad, _pad_constant, _tile, _diff, _interp, _reduceat, convolve, correlate);
    Ok(())
}
