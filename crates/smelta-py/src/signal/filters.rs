//! Filtering and resampling.

use pyo3::prelude::*;
use smelta::signal::{self, AntiAlias, Padding, Taps, Trend};

use super::design::{Shape, savgol};
use super::{Beyond, Value, made_from};
use crate::array::PyArray;
use crate::error::Result;
use crate::gil::released_for;

/// Here and below, `b` has sections if there is no `a`.
#[pyfunction]
fn _lfilter(
    py: Python,
    b: Value,
    a: Option<Value>,
    x: Value,
    axis: isize,
    zi: Option<Value>,
) -> Result<(PyArray, PyArray)> {
    let delays = zi.as_ref().map(|zi| &zi.0);
    let filtered = released_for(py, [&x.0], || match a {
        Some(a) => signal::lfilter(&b.0, &a.0, &x.0, axis, delays),
        None => signal::sosfilt(&b.0, &x.0, axis, delays),
    })?;
    Ok((filtered.values.into(), filtered.delays.into()))
}

#[pyfunction]
fn _lfilter_zi(py: Python, b: Value, a: Option<Value>) -> Result<PyArray> {
    made_from(py, &b, |b| a.map_or_else(|| signal::sosfilt_zi(b), |a| signal::lfilter_zi(b, &a.0)))
}

#[pyfunction]
fn _filtfilt(
    py: Python,
    b: Value,
    a: Option<Value>,
    x: Value,
    axis: isize,
    beyond: Beyond,
    length: Option<usize>,
) -> Result<PyArray> {
    let padding = Padding { extension: beyond.0, length };
    made_from(py, &x, |x| match a {
        Some(a) => signal::filtfilt(&b.0, &a.0, x, axis, &padding),
        None => signal::sosfiltfilt(&b.0, x, axis, &padding),
    })
}

#[pyfunction]
fn _upfirdn(py: Python, h: Value, x: Value, up: usize, down: usize, axis: isize, beyond: Beyond) -> Result<PyArray> {
    made_from(py, &x, |x| signal::upfirdn(&h.0, x, up, down, axis, beyond.0))
}

/// The window is a shape, an array of taps, or a function that makes a window of some length.
#[pyfunction]
fn _resample_poly(
    x: Value,
    up: usize,
    down: usize,
    axis: isize,
    window: &Bound<PyAny>,
    beyond: Beyond,
) -> Result<PyArray> {
    let taps = match window.is_instance_of::<PyArray>() {
        true => Taps::Given(window.extract::<Value>()?.0),
        false if window.is_callable() => Taps::Windowed(window.call1((Taps::count(up, down)?,))?.extract::<Value>()?.0),
        false => Taps::Designed(window.extract::<Shape>()?.0),
    };
    made_from(window.py(), &x, |x| signal::resample_poly(x, up, down, axis, &taps, beyond.0))
}

#[pyfunction]
fn _decimate(
    py: Python,
    x: Value,
    q: usize,
    order: usize,
    is_fir: bool,
    axis: isize,
    zero_phase: bool,
) -> Result<PyArray> {
    let filter = if is_fir { AntiAlias::Hamming(order) } else { AntiAlias::Chebyshev(order) };
    made_from(py, &x, |x| signal::decimate(x, q, axis, filter, zero_phase))
}

#[pyfunction]
fn _resample_periodic(
    py: Python,
    x: Value,
    count: usize,
    axis: isize,
    weights: Option<Value>,
    is_spectrum: bool,
) -> Result<PyArray> {
    let resample = if is_spectrum { signal::resample_spectrum } else { signal::resample };
    made_from(py, &x, |x| resample(x, count, axis, weights.as_ref().map(|weights| &weights.0)))
}

#[pyfunction]
fn _medfilt(py: Python, x: Value, sizes: Vec<usize>) -> Result<PyArray> {
    made_from(py, &x, |x| signal::medfilt(x, &sizes))
}

#[pyfunction]
fn _savgol_filter(
    py: Python,
    x: Value,
    axis: isize,
    filter: (usize, usize, usize, f64),
    beyond: Option<Beyond>,
) -> Result<PyArray> {
    made_from(py, &x, |x| signal::savgol_filter(x, axis, &savgol(filter), beyond.map(|beyond| beyond.0)))
}

#[pyfunction]
fn _detrend(py: Python, x: Value, axis: isize, is_linear: bool, breaks: Vec<usize>) -> Result<PyArray> {
    made_from(py, &x, |x| signal::detrend(x, axis, if is_linear { Trend::Linear } else { Trend::Constant }, &breaks))
}

#[pyfunction]
fn _hilbert(py: Python, x: Value, points: Option<usize>, axis: isize) -> Result<PyArray> {
    made_from(py, &x, |x| signal::hilbert(x, points, axis))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _lfilter, _lfilter_zi, _filtfilt, _upfirdn, _resample_poly, _decimate, _resample_periodic);
    crate::add_functions!(module: _medfilt, _savgol_filter, _detrend, _hilbert);
    Ok(())
}
