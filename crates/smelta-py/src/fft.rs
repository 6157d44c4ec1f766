//! Fourier transforms. `smelta.fft` gives these their signatures.

use pyo3::prelude::*;
use smelta::fft::{self, Norm, Options};

use crate::array::PyArray;
use crate::error::{Result, raise};

#[pyfunction]
fn _fourier(
    py: Python,
    name: &str,
    x: &PyArray,
    axes: Vec<isize>,
    lengths: Option<Vec<usize>>,
    norm: &str,
) -> Result<PyArray> {
    let mut options = Options::along(&axes[..]).norm(match norm {
        "backward" => Norm::Backward,
        "ortho" => Norm::Ortho,
        "forward" => Norm::Forward,
        _ => raise!(InvalidArgument, "{name}: norm is {norm:?}, and must be 'backward', 'ortho' or 'forward'"),
    });
    if let Some(lengths) = lengths {
        options = options.lengths(lengths);
    }
    let transform = match name {
        "fft" => fft::fft,
        "ifft" => fft::ifft,
        "rfft" => fft::rfft,
        _ => fft::irfft,
    };
    let x = x.value(py)?;
    Ok(crate::gil::released(py, || transform(&x, &options))?.into())
}

/// They have the type and the device of `like`.
#[pyfunction]
fn _frequencies(py: Python, n: usize, spacing: f64, like: &PyArray, is_half: bool) -> Result<PyArray> {
    let (like, frequencies) = (like.value(py)?, if is_half { fft::rfftfreq } else { fft::fftfreq });
    Ok(frequencies(n, spacing, like.dtype(), like.device())?.into())
}

#[pyfunction]
fn _fftshift(py: Python, x: &PyArray, axes: Vec<isize>, is_inverse: bool) -> Result<PyArray> {
    let x = x.value(py)?;
    Ok(if is_inverse { fft::ifftshift(&x, &axes[..]) } else { fft::fftshift(&x, &axes[..]) }?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _fourier, _frequencies, _fftshift);
    Ok(())
}
