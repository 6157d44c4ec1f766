//! Quantiles and histograms.

use pyo3::prelude::*;
use smelta::{Array, Axes, Binning, DType, QuantileMethod};

use crate::arguments::{Integers, axes, count};
use crate::array::PyArray;
use crate::error::{Result, raise};
use crate::operand::Operand;

const METHODS: [(&str, QuantileMethod); 13] = [
    ("linear", QuantileMethod::Linear),
    ("lower", QuantileMethod::Lower),
    ("higher", QuantileMethod::Higher),
    ("nearest", QuantileMethod::Nearest),
    ("midpoint", QuantileMethod::Midpoint),
    ("inverted_cdf", QuantileMethod::InvertedCdf),
    ("averaged_inverted_cdf", QuantileMethod::AveragedInvertedCdf),
    ("closest_observation", QuantileMethod::ClosestObservation),
    ("interpolated_inverted_cdf", QuantileMethod::InterpolatedInvertedCdf),
    ("hazen", QuantileMethod::Hazen),
    ("weibull", QuantileMethod::Weibull),
    ("median_unbiased", QuantileMethod::MedianUnbiased),
    ("normal_unbiased", QuantileMethod::NormalUnbiased),
];

fn folded(axis: Option<Integers>, keepdims: bool) -> Axes {
    if keepdims { Axes::keep(axes(axis)) } else { axes(axis) }
}

fn optional(py: Python, array: Option<&PyArray>) -> Result<Option<Array>> {
    array.map(|array| array.value(py)).transpose()
}

/// The middle element along some axes, or the mean of the middle two. It is NaN if one is, or if there are none.
#[pyfunction]
#[pyo3(signature = (x, /, axis=None, *, keepdims=false))]
fn median(py: Python, x: &PyArray, axis: Option<Integers>, keepdims: bool) -> Result<PyArray> {
    x.compute(py, |x| x.median(folded(axis, keepdims))).map(PyArray::from)
}

#[pyfunction]
fn _quantile(x: &PyArray, q: &Bound<PyAny>, axis: Option<Integers>, method: &str, keepdims: bool) -> Result<PyArray> {
    let Some(&(_, method)) = METHODS.iter().find(|(name, _)| *name == method) else {
        raise!(
            InvalidArgument,
            "quantile: the method {method:?} isn't one of {}",
            METHODS.map(|(name, _)| name).join(", ")
        );
    };
    let (py, q) = (q.py(), Operand::require("quantile", q)?);
    let q = q.input_for("quantile", DType::Float64)?;
    x.compute(py, |x| x.quantile(q, folded(axis, keepdims), method)).map(PyArray::from)
}

#[pyfunction]
fn _histogram(
    x: &PyArray,
    bins: &Bound<PyAny>,
    range: Option<[Bound<PyAny>; 2]>,
    density: bool,
    weights: Option<&PyArray>,
) -> Result<(PyArray, PyArray)> {
    let py = bins.py();
    let mut binning = match bins.cast::<PyArray>() {
        Ok(edges) => Binning::between(&edges.get().value(py)?),
        Err(_) => Binning::even(count("histogram", "bins", bins.extract()?)?),
    };
    if let Some([first, last]) = range {
        let (first, last) = (Operand::require("histogram", &first)?, Operand::require("histogram", &last)?);
        binning =
            binning.range(first.input_for("histogram", DType::Float64)?, last.input_for("histogram", DType::Float64)?);
    }
    if let Some(weights) = optional(py, weights)? {
        binning = binning.weights(&weights);
    }
    let (totals, edges) = x.compute(py, |x| x.histogram(&binning.density(density)))?;
    Ok((totals.into(), edges.into()))
}

/// How often each integer from 0 up to the greatest occurs in a vector, as at least `minlength` counts.
///
/// With weights, it gives their sums in the default float. A negative element is an error. It waits for the device.
#[pyfunction]
#[pyo3(signature = (x, /, weights=None, minlength=0))]
fn bincount(py: Python, x: &PyArray, weights: Option<&PyArray>, minlength: isize) -> Result<PyArray> {
    let (weights, minlength) = (optional(py, weights)?, count("bincount", "bins", minlength)?);
    x.compute(py, |x| x.bincount(weights.as_ref(), minlength)).map(PyArray::from)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: median, _quantile, _histogram, bincount);
    Ok(())
}
