//! The native half of `smelta.scipy.signal`. Its functions take arrays that are on their devices already, and SciPy's
//! words for options.

mod convolution;
mod design;
mod filters;
mod spectra;

use pyo3::prelude::*;
use smelta::signal::Extension;
use smelta::{Array, PadMode, PadStatistic};

use crate::array::PyArray;
use crate::error::{Result, raise};
use crate::gil::released_for;

/// An array's elements as they are now.
struct Value(Array);

impl FromPyObject<'_, '_> for Value {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(Self(object.cast::<PyArray>()?.get().value(object.py())?))
    }
}

/// One of `upfirdn`'s modes or a statistic, with the value of "constant".
struct Beyond(Extension);

impl FromPyObject<'_, '_> for Beyond {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let (mode, value): (String, f64) = object.extract()?;
        Ok(Self(match &*mode {
            "constant" => Extension::Constant(value),
            "edge" => Extension::Samples(PadMode::Edge),
            "wrap" => Extension::Samples(PadMode::Wrap),
            "reflect" => Extension::Samples(PadMode::Reflect),
            "symmetric" => Extension::Samples(PadMode::Symmetric),
            "antireflect" => Extension::Samples(PadMode::OddReflect),
            "antisymmetric" => Extension::Antisymmetric,
            "smooth" => Extension::Smooth,
            "line" => Extension::Line,
            "maximum" => Extension::Level(PadStatistic::Maximum),
            "mean" => Extension::Level(PadStatistic::Mean),
            "median" => Extension::Level(PadStatistic::Median),
            "minimum" => Extension::Level(PadStatistic::Minimum),
            _ => raise!(InvalidArgument, "unknown mode for extending a signal: {mode:?}"),
        }))
    }
}

/// Makes an array from a signal, without the GIL unless that is small.
fn made_from(py: Python, x: &Value, work: impl FnOnce(&Array) -> smelta::Result<Array> + Send) -> Result<PyArray> {
    Ok(released_for(py, [&x.0], || work(&x.0).map(PyArray::from))?)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    convolution::register(module)?;
    design::register(module)?;
    filters::register(module)?;
    spectra::register(module)
}
