//! Interpolation with splines.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use smelta::ndimage::{self, Alignment, Extrapolation, InterpolationOptions};
use smelta::{Array, Complex};

use crate::array::PyArray;
use crate::array_like::ArrayLike;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::gil::released;

/// The order, the mode, the fill's two parts, whether to prefilter, and the result's type.
type Settings = (usize, String, f64, f64, bool, PyDType);

fn extrapolation(mode: &str) -> Result<Extrapolation> {
    Ok(match mode {
        "constant" => Extrapolation::Constant,
        "grid-constant" => Extrapolation::GridConstant,
        "nearest" => Extrapolation::Nearest,
        "reflect" | "grid-mirror" => Extrapolation::Reflect,
        "mirror" => Extrapolation::Mirror,
        "wrap" => Extrapolation::Wrap,
        "grid-wrap" => Extrapolation::GridWrap,
        _ => return Err(PyRuntimeError::new_err(format!("boundary mode not supported: {mode:?}")).into()),
    })
}

fn interpolated(
    x: ArrayLike,
    (order, mode, re, im, prefilter, dtype): Settings,
    transform: impl FnOnce(&Array, &InterpolationOptions) -> smelta::Result<Array> + Send,
) -> Result<PyArray> {
    let options = InterpolationOptions::default().order(order).mode(extrapolation(&mode)?).fill(Complex::new(re, im));
    let (py, x, options) = (x.py(), x.value()?, options.prefilter(prefilter).dtype(dtype.0));
    Ok(released(py, || transform(&x, &options))?.into())
}

#[pyfunction]
fn _map_coordinates(x: ArrayLike, coordinates: ArrayLike, settings: Settings) -> Result<PyArray> {
    let coordinates = coordinates.value()?;
    interpolated(x, settings, |x, options| ndimage::map_coordinates(x, &coordinates, options))
}

#[pyfunction]
fn _affine_transform(
    x: ArrayLike,
    matrix: Vec<f64>,
    offset: Vec<f64>,
    shape: Vec<usize>,
    settings: Settings,
) -> Result<PyArray> {
    interpolated(x, settings, |x, options| ndimage::affine_transform(x, &matrix, &offset, &shape, options))
}

#[pyfunction]
fn _shift(x: ArrayLike, distances: Vec<f64>, settings: Settings) -> Result<PyArray> {
    interpolated(x, settings, |x, options| ndimage::shift(x, &distances, options))
}

#[pyfunction]
fn _zoom(x: ArrayLike, factors: Vec<f64>, aligns_edges: bool, settings: Settings) -> Result<PyArray> {
    let alignment = if aligns_edges { Alignment::Edges } else { Alignment::Centres };
    interpolated(x, settings, |x, options| ndimage::zoom(x, &factors, alignment, options))
}

#[pyfunction]
fn _rotate(x: ArrayLike, degrees: f64, axes: [isize; 2], grows: bool, settings: Settings) -> Result<PyArray> {
    interpolated(x, settings, |x, options| ndimage::rotate(x, degrees, axes, grows, options))
}

#[pyfunction]
fn _spline_filter(x: ArrayLike, order: usize, axis: Option<isize>, mode: &str) -> Result<PyArray> {
    let (py, x, mode) = (x.py(), x.value()?, extrapolation(mode)?);
    let filter = || match axis {
        Some(axis) => ndimage::spline_filter1d(&x, order, axis, mode),
        None => ndimage::spline_filter(&x, order, mode),
    };
    Ok(PyArray::mutable(released(py, filter)?))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _map_coordinates, _affine_transform, _shift, _zoom, _rotate, _spline_filter);
    Ok(())
}
