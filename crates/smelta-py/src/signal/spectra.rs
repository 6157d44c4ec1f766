//! Spectra of a signal's segments.

use pyo3::prelude::*;
use smelta::signal::{self, Average, Scaling, Segments, Trend};

use super::{Beyond, Value};
use crate::array::PyArray;
use crate::error::Result;
use crate::gil::released_for;

/// The package's tuple of that name.
#[derive(FromPyObject)]
struct Segmenting {
    window: Value,
    hop: usize,
    points: usize,
    rate: f64,
    is_density: bool,
    is_two_sided: bool,
    /// With none, segments keep their trends.
    is_linear: Option<bool>,
    border: Option<Beyond>,
    is_padded: bool,
}

impl From<Segmenting> for Segments {
    fn from(given: Segmenting) -> Self {
        Self::new(&given.window.0)
            .hop(given.hop)
            .points(given.points)
            .rate(given.rate)
            .scaling(if given.is_density { Scaling::Density } else { Scaling::Spectrum })
            .two_sided(given.is_two_sided)
            .trend(given.is_linear.map(|is_linear| if is_linear { Trend::Linear } else { Trend::Constant }))
            .border(given.border.map(|beyond| beyond.0))
            .padded(given.is_padded)
    }
}

/// The cross spectrum, if there is a `y`.
#[pyfunction]
fn _welch(
    py: Python,
    x: Value,
    y: Option<Value>,
    axis: isize,
    segments: Segmenting,
    is_median: bool,
) -> Result<(PyArray, PyArray)> {
    let (segments, average) = (segments.into(), if is_median { Average::Median } else { Average::Mean });
    let spectrum = released_for(py, [&x.0], || match y {
        Some(y) => signal::csd(&x.0, &y.0, axis, &segments, average),
        None => signal::welch(&x.0, axis, &segments, average),
    })?;
    Ok((spectrum.frequencies.into(), spectrum.values.into()))
}

#[pyfunction]
fn _stft(
    py: Python,
    x: Value,
    axis: isize,
    segments: Segmenting,
    is_power: bool,
) -> Result<(PyArray, PyArray, PyArray)> {
    let function = if is_power { signal::spectrogram } else { signal::stft };
    let made = released_for(py, [&x.0], || function(&x.0, axis, &segments.into()))?;
    Ok((made.frequencies.into(), made.times.into(), made.values.into()))
}

#[pyfunction]
fn _istft(py: Python, z: Value, axes: [isize; 2], segments: Segmenting) -> Result<(PyArray, PyArray)> {
    let recovered = released_for(py, [&z.0], || signal::istft(&z.0, axes, &segments.into()))?;
    Ok((recovered.values.into(), recovered.is_complete.into()))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _welch, _stft, _istft);
    Ok(())
}
