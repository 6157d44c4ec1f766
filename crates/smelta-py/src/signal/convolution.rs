//! Convolution and correlation.

use pyo3::prelude::*;
use smelta::signal::{self, Method};
use smelta::{Axes, Overlaps};

use super::{Beyond, Value, made_from};
use crate::array::PyArray;
use crate::device;
use crate::error::{Result, raise};
use crate::gil::released_for;

fn overlaps(mode: &str) -> Result<Overlaps> {
    Ok(match mode {
        "full" => Overlaps::Full,
        "same" => Overlaps::Same,
        "valid" => Overlaps::Valid,
        _ => raise!(InvalidArgument, "the mode must be 'valid', 'same' or 'full', not {mode:?}"),
    })
}

#[pyfunction]
fn _convolve_nd(py: Python, a: Value, b: Value, mode: &str, method: &str, is_correlation: bool) -> Result<PyArray> {
    let method = match method {
        "auto" => Method::Auto,
        "direct" => Method::Direct,
        "fft" => Method::Fft,
        _ => raise!(InvalidArgument, "the method must be 'auto', 'direct' or 'fft', not {method:?}"),
    };
    let (function, overlaps) = (if is_correlation { signal::correlate } else { signal::convolve }, overlaps(mode)?);
    Ok(released_for(py, [&a.0, &b.0], || function(&a.0, &b.0, overlaps, method))?.into())
}

#[pyfunction]
fn _convolve_2d(py: Python, a: Value, b: Value, mode: &str, beyond: Beyond, is_correlation: bool) -> Result<PyArray> {
    let (function, overlaps) = (if is_correlation { signal::correlate2d } else { signal::convolve2d }, overlaps(mode)?);
    made_from(py, &a, |a| function(a, &b.0, overlaps, beyond.0))
}

#[pyfunction]
fn _fftconvolve(py: Python, a: Value, b: Value, mode: &str, axes: Option<Vec<isize>>) -> Result<PyArray> {
    let (axes, overlaps) = (axes.map_or(Axes::from(..), |axes| Axes::from(&axes[..])), overlaps(mode)?);
    Ok(released_for(py, [&a.0, &b.0], || signal::fftconvolve(&a.0, &b.0, overlaps, axes))?.into())
}

#[pyfunction]
fn _prefers_transforms(py: Python, a: Value, b: Value, mode: &str) -> Result<bool> {
    let overlaps = overlaps(mode)?;
    Ok(released_for(py, [&a.0, &b.0], || signal::choose_conv_method(&a.0, &b.0, overlaps))? == Method::Fft)
}

#[pyfunction]
fn _correlation_lags(py: Python, first: usize, second: usize, mode: &str) -> Result<PyArray> {
    Ok(signal::correlation_lags(first, second, overlaps(mode)?, &device::opened(py, None)?)?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _convolve_nd, _convolve_2d, _fftconvolve, _prefers_transforms, _correlation_lags);
    Ok(())
}
