//! Counting values in bins.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};
use smelta::{Array, Binning, DType, s};

use crate::arguments::count;
use crate::array::PyArray;
use crate::error::{Result, host_only, raise};
use crate::gil::{released, released_for};
use crate::options::{NumberOrArray, Object, Optional, Placement, truth};

const DEFAULT_BINS: usize = 10;

fn binning(bins: Optional, range: Optional, weights: Option<&Array>, is_density: bool) -> Result<Binning> {
    let mut binning = match bins {
        None => Binning::even(DEFAULT_BINS),
        Some(name) if name.is_instance_of::<PyString>() => {
            host_only!("histogram: no device has the estimator {name:?}")
        }
        Some(bins) => match NumberOrArray::for_host(bins)? {
            NumberOrArray::Array(edges) if edges.ndim() > 0 => Binning::between(&edges),
            _ => Binning::even(count("histogram", "bins", bins.extract()?)?),
        },
    };
    if let Some(range) = range.filter(|range| !range.is_none()) {
        let [first, last] = &items(range)?[..] else { raise!(InvalidArgument, "histogram: a range must be a pair") };
        binning = binning.range(NumberOrArray::for_host(first)?.input(), NumberOrArray::for_host(last)?.input());
    }
    Ok(if let Some(weights) = weights { binning.weights(weights) } else { binning }.density(is_density))
}

fn items<'py>(sequence: &Object<'py>) -> PyResult<Vec<Object<'py>>> {
    sequence.try_iter()?.collect()
}

/// How many elements fall in each bin, or the sum of their weights, and the bins' edges.
///
/// `bins` has the edges, or is a number of even bins, which span `range` or else the elements. A bin holds its lower
/// edge, and the last holds both. With `density`, the result is scaled so that its integral is 1.
///
/// >>> sm.histogram(sm.asarray([0.1, 0.2, 0.9]), 2, (0, 1))[0].tolist()
/// [2, 1]
#[pyfunction]
#[pyo3(signature = (a, bins=None, range=None, density=false, weights=None))]
#[pyo3(text_signature = "(a, bins=10, range=None, density=None, weights=None)")]
fn histogram(
    a: &Object,
    bins: Optional,
    range: Optional,
    #[pyo3(from_py_with = truth)] density: bool,
    weights: Optional,
) -> Result<(PyArray, PyArray)> {
    let place = Placement::among([Some(a), weights, bins]);
    let (x, binning) = (place.value(a)?, binning(bins, range, place.optional(weights)?.as_ref(), density)?);
    let (totals, edges) = released(a.py(), || x.histogram(&binning))?;
    Ok((totals.into(), edges.into()))
}

/// Just the edges that `histogram` gives.
#[pyfunction]
#[pyo3(signature = (a, bins=None, range=None, weights=None), text_signature = "(a, bins=10, range=None, weights=None)")]
fn histogram_bin_edges(a: &Object, bins: Optional, range: Optional, weights: Optional) -> Result<PyArray> {
    let place = Placement::among([Some(a), weights, bins]);
    let (x, binning) = (place.value(a)?, binning(bins, range, place.optional(weights)?.as_ref(), false)?);
    Ok(released(a.py(), || x.histogram_bin_edges(&binning))?.into())
}

/// `bins` has an item for each vector of coordinates.
fn joint(
    py: Python,
    coordinates: Vec<Array>,
    bins: Vec<Optional>,
    range: Optional,
    is_density: bool,
    weights: Option<Array>,
) -> Result<(PyArray, Vec<PyArray>)> {
    let (rank, ranges) = (coordinates.len(), range.map(items).transpose()?);
    if bins.len() != rank || ranges.as_ref().is_some_and(|ranges| ranges.len() != rank) {
        raise!(Shape, "histogramdd: bins and range must each have an item for each of {rank} axes");
    }
    let axis = |(nth, x)| {
        let range = ranges.as_ref().map(|ranges| &ranges[nth]);
        Ok((x, binning(bins[nth], range, weights.as_ref(), is_density)?))
    };
    let axes = coordinates.into_iter().enumerate().map(axis).collect::<Result<Vec<_>>>()?;
    let (totals, edges) = released(py, || smelta::histogramdd(&axes))?;
    Ok((totals.into(), edges.into_iter().map(PyArray::from).collect()))
}

/// The items of `bins`, unless it is one number.
fn each_axis<'py>(bins: Optional<'_, 'py>) -> PyResult<Option<Vec<Object<'py>>>> {
    bins.filter(|bins| bins.len().is_ok()).map(items).transpose()
}

/// As `histogram`, for the rows of a matrix, or a sequence with a vector for each coordinate. The counts are floats.
///
/// `bins` is one number, or has a number or edges for each axis. `range` has a pair or `None` for each.
#[pyfunction]
#[pyo3(signature = (sample, bins=None, range=None, density=false, weights=None))]
#[pyo3(text_signature = "(sample, bins=10, range=None, density=None, weights=None)")]
fn histogramdd(
    sample: &Object,
    bins: Optional,
    range: Optional,
    #[pyo3(from_py_with = truth)] density: bool,
    weights: Optional,
) -> Result<(PyArray, Vec<PyArray>)> {
    let is_sequence = sample.is_instance_of::<PyList>() || sample.is_instance_of::<PyTuple>();
    let coordinates;
    let place;
    if is_sequence && sample.get_item(0).is_ok_and(|first| first.len().is_ok()) {
        let vectors = items(sample)?;
        place = Placement::among(vectors.iter().map(Some).chain([weights]));
        coordinates = vectors.iter().map(|vector| place.value(vector)).collect::<Result<_>>()?;
    } else {
        place = Placement::among([Some(sample), weights]);
        let points = place.value(sample)?;
        coordinates = match *points.shape() {
            [_, rank] => (0..rank).map(|axis| points.slice(s![.., axis])).collect::<smelta::Result<_>>()?,
            _ => vec![points],
        };
    }
    let each = each_axis(bins)?;
    let bins = each.as_ref().map_or(vec![bins; Vec::len(&coordinates)], |each| each.iter().map(Some).collect());
    joint(sample.py(), coordinates, bins, range, density, place.optional(weights)?)
}

/// `histogramdd` of two coordinates, and the edges of each. A vector of three or more edges serves for both.
#[pyfunction]
#[pyo3(signature = (x, y, bins=None, range=None, density=false, weights=None))]
#[pyo3(text_signature = "(x, y, bins=10, range=None, density=None, weights=None)")]
fn histogram2d<'py>(
    x: &Object<'py>,
    y: &Object<'py>,
    bins: Optional<'_, 'py>,
    range: Optional,
    #[pyo3(from_py_with = truth)] density: bool,
    weights: Optional<'_, 'py>,
) -> Result<Bound<'py, PyTuple>> {
    let place = Placement::among([Some(x), Some(y), weights]);
    let each = each_axis(bins.filter(|bins| bins.len().is_ok_and(|count| count <= 2)))?;
    let bins = each.as_ref().map_or(vec![bins; 2], |each| each.iter().map(Some).collect());
    let coordinates = vec![place.value(x)?, place.value(y)?];
    let (totals, mut results) = joint(x.py(), coordinates, bins, range, density, place.optional(weights)?)?;
    results.insert(0, totals);
    Ok(PyTuple::new(x.py(), results)?)
}

/// How often each integer from 0 up to the greatest occurs in a vector, as at least `minlength` counts.
///
/// With weights, it gives their sums in the default float. A negative element is an error. It waits for the device.
#[pyfunction]
#[pyo3(signature = (x, /, weights=None, minlength=0))]
fn bincount(x: &Object, weights: Optional, minlength: isize) -> Result<PyArray> {
    let (py, place, minlength) = (x.py(), Placement::among([Some(x), weights]), count("bincount", "bins", minlength)?);
    let (mut values, weights) = (place.value(x)?, place.optional(weights)?);
    // An empty list has no type of its own.
    if values.size() == 0 && (x.is_instance_of::<PyList>() || x.is_instance_of::<PyTuple>()) {
        values = values.astype(DType::Int64)?;
    }
    let inputs = [&values, weights.as_ref().unwrap_or(&values)];
    Ok(released_for(py, inputs, || values.bincount(weights.as_ref(), minlength))?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: histogram, histogram_bin_edges, histogramdd, histogram2d, bincount);
    Ok(())
}
