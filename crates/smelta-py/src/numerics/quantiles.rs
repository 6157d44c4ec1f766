//! Medians and quantiles. They never change their input, so `overwrite_input` makes no difference.

use pyo3::prelude::*;
use smelta::QuantileMethod;
use smelta::internal::{Fractions, Nans};

use crate::arguments::Integers;
use crate::array_like::ArrayLike;
use crate::error::{Result, raise};
use crate::gil::released;
use crate::options::{NumberOrArray, Object, Optional, Placement, folded, truth};
use crate::out::{Out, deliver};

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

fn method_named(name: &str, method: &str) -> Result<QuantileMethod> {
    match METHODS.iter().find(|(own, _)| *own == method) {
        Some(&(_, method)) => Ok(method),
        None => raise!(
            InvalidArgument,
            "{name}: the method {method:?} isn't one of {}",
            METHODS.map(|(own, _)| own).join(", ")
        ),
    }
}

macro_rules! medians {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (a, axis=None, out=None, overwrite_input=false, keepdims=false))]
        fn $name(
            a: ArrayLike,
            axis: Option<Integers>,
            out: Out,
            #[pyo3(from_py_with = truth)] overwrite_input: bool,
            #[pyo3(from_py_with = truth)] keepdims: bool,
        ) -> Result<Py<PyAny>> {
            let (py, _) = (a.py(), overwrite_input);
            deliver(py, stringify!($name), a.get().compute(py, |x| x.$name(folded(axis, keepdims)))?, out)
        }
    )*};
}

medians! {
    /// The middle element along some axes, or the mean of the middle two. It is NaN if one is, or if there are none.
    median;
    /// The median of the elements that aren't NaN.
    nanmedian;
}

macro_rules! quantiles {
    ($($(#[$doc:meta])* $name:ident of $whole:literal $nans:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (a, q, axis=None, out=None, overwrite_input=false, method="linear", keepdims=false, *, weights=None))]
        fn $name(
            a: &Object,
            q: &Object,
            axis: Option<Integers>,
            out: Out,
            #[pyo3(from_py_with = truth)] overwrite_input: bool,
            method: &str,
            #[pyo3(from_py_with = truth)] keepdims: bool,
            weights: Optional,
        ) -> Result<Py<PyAny>> {
            let (name, py, _) = (stringify!($name), a.py(), overwrite_input);
            let (place, method) = (Placement::among([Some(a), weights, Some(q)]), method_named(name, method)?);
            if weights.is_some() && method != QuantileMethod::InvertedCdf {
                raise!(InvalidArgument, "{name}: only the method \"inverted_cdf\" takes weights");
            }
            let (x, q, weights) = (place.value(a)?, NumberOrArray::for_host(q)?, place.optional(weights)?);
            let found = released(py, || {
                let (fractions, axes) = (Fractions::new(name, q.input(), $whole)?, folded(axis, keepdims));
                match weights {
                    Some(weights) => fractions.weighted_quantiles(&x, &weights, &axes, Nans::$nans),
                    None => fractions.quantiles(&x, &axes, method, Nans::$nans),
                }
            });
            deliver(py, name, found?, out)
        }
    )*};
}

quantiles! {
    /// The quantiles `q`, from 0 to 1, along some axes, by any of NumPy's methods. They are NaN if an element is.
    ///
    /// The axes of `q` come first in the result. The method "inverted_cdf" takes `weights`, as `average` does.
    ///
    /// >>> sm.quantile(sm.arange(5.0), [0.25, 0.5]).tolist()
    /// [1.0, 2.0]
    quantile of 1.0 Spread;
    /// As `quantile`, with `q` from 0 to 100.
    percentile of 100.0 Spread;
    /// `quantile` of the elements that aren't NaN.
    nanquantile of 1.0 Skip;
    /// `percentile` of the elements that aren't NaN.
    nanpercentile of 100.0 Skip;
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: median, nanmedian, quantile, percentile, nanquantile, nanpercentile);
    Ok(())
}
