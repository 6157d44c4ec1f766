//! Labels, distances, and the statistics of regions.

use pyo3::prelude::*;
use smelta::ndimage::{self, Regions};
use smelta::{Array, Device};

use crate::array::PyArray;
use crate::array_like::{ArrayLike, value_on};
use crate::error::{Result, raise};
use crate::gil::released;
use crate::options::Object;

/// The start and the end along each axis.
type Bounds = Vec<(usize, usize)>;

#[pyfunction]
fn _label(x: ArrayLike, structure: Option<&Object>) -> Result<(PyArray, usize)> {
    let (py, x) = (x.py(), x.value()?);
    let structure = structure.map(|structure| value_on(structure, &Device::cpu())).transpose()?;
    let (labels, count) = released(py, || ndimage::label(&x, structure.as_ref()))?;
    Ok((PyArray::mutable(labels), count))
}

#[pyfunction]
fn _find_objects(labels: ArrayLike, most: Option<usize>) -> Result<Vec<Option<Bounds>>> {
    let (py, labels) = (labels.py(), labels.value()?);
    let boxes = released(py, || ndimage::find_objects(&labels, most))?.into_iter();
    Ok(boxes.map(|ranges| Some(ranges?.iter().map(|range| (range.start, range.end)).collect())).collect())
}

#[pyfunction]
fn _distance_transform(
    x: ArrayLike,
    sampling: Option<Vec<f64>>,
    with_indices: bool,
) -> Result<(PyArray, Option<PyArray>)> {
    let (py, x, sampling) = (x.py(), x.value()?, sampling.as_deref());
    if !with_indices {
        return Ok((released(py, || ndimage::distance_transform_edt(&x, sampling))?.into(), None));
    }
    let (distances, indices) = released(py, || ndimage::distance_transform_edt_with_indices(&x, sampling))?;
    Ok((distances.into(), Some(indices.into())))
}

/// The array, and then the labels and the index, as far as they are given.
fn measured(
    py: Python,
    arrays: Vec<ArrayLike>,
    measure: impl FnOnce(&Array, Regions) -> smelta::Result<Array> + Send,
) -> Result<PyArray> {
    let arrays = arrays.iter().map(ArrayLike::value).collect::<Result<Vec<_>>>()?;
    let (x, regions) = match &arrays[..] {
        [x] => (x, Regions::Whole),
        [x, labels] => (x, Regions::Labelled(labels)),
        [x, labels, index] => (x, Regions::Each { labels, index }),
        _ => raise!(InvalidArgument, "a measurement takes an array, its labels and an index"),
    };
    Ok(released(py, || measure(x, regions))?.into())
}

#[pyfunction]
fn _measure_regions(py: Python, name: &str, arrays: Vec<ArrayLike>) -> Result<PyArray> {
    let measure = match name {
        "center_of_mass" => ndimage::center_of_mass,
        "maximum" => ndimage::maximum,
        "maximum_position" => ndimage::maximum_position,
        "mean" => ndimage::mean,
        "median" => ndimage::median,
        "minimum" => ndimage::minimum,
        "minimum_position" => ndimage::minimum_position,
        "standard_deviation" => ndimage::standard_deviation,
        "sum_labels" => ndimage::sum_labels,
        "variance" => ndimage::variance,
        _ => raise!(InvalidArgument, "there is no measurement named {name:?}"),
    };
    measured(py, arrays, measure)
}

#[pyfunction]
fn _histogram_regions(py: Python, range: [f64; 2], bins: usize, arrays: Vec<ArrayLike>) -> Result<PyArray> {
    measured(py, arrays, |x, regions| ndimage::histogram(x, range, bins, regions))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _label, _find_objects, _distance_transform, _measure_regions, _histogram_regions);
    Ok(())
}
