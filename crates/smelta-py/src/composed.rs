//! Tiling, and reductions of segments.

use pyo3::prelude::*;
use smelta::ReduceOp;

use crate::arguments::count;
use crate::array::PyArray;
use crate::error::{Result, raise};

#[pyfunction]
fn _tile(py: Python, x: &PyArray, repetitions: Vec<isize>) -> Result<PyArray> {
    let counts = repetitions.iter().map(|&each| count("tile", "repetitions", each)).collect::<Result<Vec<_>>>()?;
    Ok(PyArray::mutable(x.value(py)?.tile(counts)?))
}

/// The `reduceat` of the ufunc that has this name.
#[pyfunction]
fn _reduceat(py: Python, name: &str, x: &PyArray, indices: &PyArray, axis: isize) -> Result<PyArray> {
    let op = match name {
        "add" => ReduceOp::Sum,
        "multiply" => ReduceOp::Prod,
        "minimum" => ReduceOp::Min,
        "maximum" => ReduceOp::Max,
        "fmin" => ReduceOp::NanMin,
        "fmax" => ReduceOp::NanMax,
        "logaddexp" => ReduceOp::LogSumExp,
        "logical_or" => ReduceOp::Any,
        "logical_and" => ReduceOp::All,
        "logical_xor" => ReduceOp::Parity,
        _ => raise!(InvalidArgument, "reduceat: there is no reduction {name:?}"),
    };
    let indices = indices.value(py)?;
    Ok(x.compute(py, |x| x.reduceat(op, &indices, axis))?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _tile, _reduceat);
    Ok(())
}
