//! Convolutions, and tapers for signals.

// NumPy names a window's length `M`.
#![allow(non_snake_case)]

use pyo3::prelude::*;
use smelta::{Array, Overlaps};

use crate::array::PyArray;
use crate::array_like::{ArrayLike, values};
use crate::device::{self, DeviceArg};
use crate::error::{Result, host_only, raise};
use crate::gil::released_for;
use crate::options::{Defaulted, Object};

/// The convolution of two vectors, by direct sums.
///
/// The mode "full" has every overlap, "same" as many as the longer has elements, and "valid" only the whole ones.
///
/// >>> sm.convolve(sm.asarray([1, 2, 3]), [1, 1]).tolist()
/// [1, 3, 5, 3]
#[pyfunction]
#[pyo3(signature = (a, v, mode=Defaulted(None)), text_signature = "(a, v, mode='full')")]
fn convolve(a: &Object, v: &Object, mode: Defaulted) -> Result<PyArray> {
    slide(a, v, overlaps("convolve", mode, Overlaps::Full)?, Array::convolve)
}

/// The cross-correlation of two vectors, with `v` conjugated. The modes are those of `convolve`.
#[pyfunction]
#[pyo3(signature = (a, v, mode=Defaulted(None)), text_signature = "(a, v, mode='valid')")]
fn correlate(a: &Object, v: &Object, mode: Defaulted) -> Result<PyArray> {
    slide(a, v, overlaps("correlate", mode, Overlaps::Valid)?, Array::correlate)
}

/// NumPy also takes the modes by number.
fn overlaps(name: &str, mode: Defaulted, default: Overlaps) -> Result<Overlaps> {
    let Some(mode) = mode.0 else { return Ok(default) };
    Ok(match mode.str()?.to_str()? {
        "valid" | "0" => Overlaps::Valid,
        "same" | "1" => Overlaps::Same,
        "full" | "2" => Overlaps::Full,
        other => raise!(InvalidArgument, "{name}: the mode must be 'full', 'same' or 'valid', not {other:?}"),
    })
}

fn slide(
    a: &Object,
    v: &Object,
    overlaps: Overlaps,
    sums: fn(&Array, &Array, Overlaps) -> smelta::Result<Array>,
) -> Result<PyArray> {
    let (py, [a, v]) = (a.py(), values([a, v])?);
    Ok(released_for(py, [&a, &v], || sums(&a, &v, overlaps))?.into())
}

/// NumPy takes a float too, and a negative number for none.
fn points(name: &str, count: f64) -> Result<usize> {
    if count.fract() != 0.0 {
        host_only!("{name}: the number of points is {count}, which isn't whole");
    }
    Ok(count as usize)
}

macro_rules! windows {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident)?);)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (M, $($parameter,)? *, device=None))]
        fn $name(py: Python, M: f64, $($parameter: f64,)? device: Option<DeviceArg>) -> Result<PyArray> {
            Ok(Array::$name(points(stringify!($name), M)?, $($parameter,)? &device::opened(py, device)?)?.into())
        }
    )*};
}

windows! {
    /// A triangle of `M` points, with zeros at its ends.
    bartlett();
    /// A raised cosine of `M` points, with zeros at its ends.
    hanning();
    /// A raised cosine of `M` points, with 0.08 at its ends.
    hamming();
    /// Blackman's sum of three cosines, at `M` points.
    blackman();
    /// Kaiser's window of `M` points, which is narrower for a greater `beta`.
    kaiser(beta);
}

/// The modified Bessel function of the first kind and order 0. Bools and integers give the default float.
#[pyfunction]
fn i0(x: ArrayLike) -> Result<PyArray> {
    Ok(PyArray::mutable(x.value()?.i0()?))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: convolve, correlate, bartlett, hanning, hamming, blackman, kaiser, i0);
    Ok(())
}
