//! Reductions that skip NaN. Where nothing else is left they give NumPy's result, without its warning.

use pyo3::prelude::*;
use smelta::internal::{self, fit_mask, not_nan, replace_nan};
use smelta::{Array, DType, ReduceOp};
use smelta_core::{Class, Reduction};

use crate::arguments::{Integers, or_flattened};
use crate::array_like::{ArrayLike, value_on};
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::gil::released_for;
use crate::options::{Object, Optional, Placement, accumulator, cast, folded, given, mask, truth};
use crate::out::{Out, deliver};

/// The array, and the mask in its shape if there is one.
fn masked(name: &str, a: &Object, r#where: Optional) -> Result<(Array, Option<Array>)> {
    let place = Placement::among([Some(a), mask(r#where)]);
    let x = place.value(a)?;
    let mask = place.optional(mask(r#where))?.map(|mask| fit_mask(name, &x, &mask)).transpose()?;
    Ok((x, mask))
}

/// NumPy's `initial`, on the device of `x`.
fn start(initial: Optional, x: &Array) -> Result<Option<Array>> {
    given(initial).map(|initial| value_on(initial, x.device())).transpose()
}

macro_rules! totals {
    ($($(#[$doc:meta])* $name:ident = $op:ident from $identity:literal;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (a, axis=None, dtype=None, out=None, keepdims=false, initial=None, r#where=None))]
        #[pyo3(text_signature = "(a, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True)")]
        fn $name(
            a: &Object,
            axis: Option<Integers>,
            dtype: Option<PyDType>,
            out: Out,
            #[pyo3(from_py_with = truth)] keepdims: bool,
            initial: Optional,
            r#where: Optional,
        ) -> Result<Py<PyAny>> {
            let (name, (x, mask)) = (stringify!($name), masked(stringify!($name), a, r#where)?);
            let dtype = accumulator(&x, dtype, out)?;
            // NaN has to go before the elements can become integers.
            let terms = cast(replace_nan(&x, $identity)?, dtype)?;
            let total = terms.reduce(ReduceOp::$op, folded(axis, keepdims), mask.as_ref(), start(initial, &x)?.as_ref())?;
            let total = cast(total, dtype)?;
            deliver(a.py(), name, total, out)
        }
    )*};
}

totals! {
    /// `sum`, with NaN as 0.
    ///
    /// >>> sm.nansum(sm.asarray([1.0, sm.nan, 2.0])).item()
    /// 3.0
    nansum = Sum from 0.0;
    /// `prod`, with NaN as 1.
    nanprod = Prod from 1.0;
}

macro_rules! running {
    ($($(#[$doc:meta])* $name:ident = $op:ident from $identity:literal;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (a, axis=None, dtype=None, out=None))]
        fn $name(a: ArrayLike, axis: Option<isize>, dtype: Option<PyDType>, out: Out) -> Result<Py<PyAny>> {
            let (py, (x, axis)) = (a.py(), or_flattened(a.value()?, axis)?);
            let (dtype, terms) = (accumulator(&x, dtype, out)?, replace_nan(&x, $identity)?);
            let totals = released_for(py, [&x], || internal::cumulative(&terms, Reduction::$op, axis, dtype, false))?;
            deliver(py, stringify!($name), totals, out)
        }
    )*};
}

running! {
    /// `cumsum`, with NaN as 0.
    nancumsum = Sum from 0.0;
    /// `cumprod`, with NaN as 1.
    nancumprod = Prod from 1.0;
}

macro_rules! extremes {
    ($($(#[$doc:meta])* $name:ident = $op:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (a, axis=None, out=None, keepdims=false, initial=None, r#where=None))]
        #[pyo3(text_signature = "(a, axis=None, out=None, keepdims=False, initial=None, where=True)")]
        fn $name(
            a: &Object,
            axis: Option<Integers>,
            out: Out,
            #[pyo3(from_py_with = truth)] keepdims: bool,
            initial: Optional,
            r#where: Optional,
        ) -> Result<Py<PyAny>> {
            let (name, (x, mask)) = (stringify!($name), masked(stringify!($name), a, r#where)?);
            let (py, axes) = (a.py(), folded(axis, keepdims));
            let initial = start(initial, &x)?;
            let found = released_for(py, [&x], || x.reduce(ReduceOp::$op, axes, mask.as_ref(), initial.as_ref()))?;
            deliver(py, name, found, out)
        }
    )*};
}

extremes! {
    /// The least element that isn't NaN, or NaN if all are.
    nanmin = NanMin;
    /// The greatest element that isn't NaN, or NaN if all are.
    nanmax = NanMax;
}

macro_rules! positions {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (a, axis=None, out=None, *, keepdims=false))]
        fn $name(
            a: ArrayLike,
            axis: Option<Integers>,
            out: Out,
            #[pyo3(from_py_with = truth)] keepdims: bool,
        ) -> Result<Py<PyAny>> {
            let x = a.value()?;
            deliver(a.py(), stringify!($name), released_for(a.py(), [&x], || x.$name(folded(axis, keepdims)))?, out)
        }
    )*};
}

positions! {
    /// `argmin`, with NaN as infinity. A slice of only NaNs is an error, so it waits for the device.
    nanargmin;
    /// `argmax`, with NaN as minus infinity. A slice of only NaNs is an error, so it waits for the device.
    nanargmax;
}

/// The elements in the type in which to average them, that type if one is asked for, and which elements count.
fn present(
    name: &str,
    a: &Object,
    dtype: Option<PyDType>,
    out: Out,
    r#where: Optional,
) -> Result<(Array, Option<DType>, Array)> {
    let (x, mask) = masked(name, a, r#where)?;
    let dtype = accumulator(&x, dtype, out)?;
    if x.dtype().class() >= Class::Float && dtype.is_some_and(|dtype| dtype.class() < Class::Float) {
        raise!(DType, "{name}: for an array of {}, dtype must be a floating-point type", x.dtype());
    }
    let counted = mask.into_iter().fold(not_nan(&x), |counted, mask| counted & mask);
    Ok((cast(x, dtype)?, dtype, counted))
}

/// The mean of the elements that aren't NaN.
#[pyfunction]
#[pyo3(signature = (a, axis=None, dtype=None, out=None, keepdims=false, *, r#where=None))]
#[pyo3(text_signature = "(a, axis=None, dtype=None, out=None, keepdims=False, *, where=True)")]
fn nanmean(
    a: &Object,
    axis: Option<Integers>,
    dtype: Option<PyDType>,
    out: Out,
    #[pyo3(from_py_with = truth)] keepdims: bool,
    r#where: Optional,
) -> Result<Py<PyAny>> {
    let (x, dtype, counted) = present("nanmean", a, dtype, out, r#where)?;
    deliver(a.py(), "nanmean", cast(x.mean_where(&counted, folded(axis, keepdims))?, dtype)?, out)
}

macro_rules! spreads {
    ($($(#[$doc:meta])* $name:ident = $finish:expr;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(
            signature = (a, axis=None, dtype=None, out=None, ddof=0.0, keepdims=false, *, r#where=None, mean=None, correction=None),
            text_signature = "(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where=True, mean=None, correction=None)"
        )]
        fn $name(
            a: &Object,
            axis: Option<Integers>,
            dtype: Option<PyDType>,
            out: Out,
            ddof: f64,
            #[pyo3(from_py_with = truth)] keepdims: bool,
            r#where: Optional,
            mean: Optional,
            correction: Optional,
        ) -> Result<Py<PyAny>> {
            let (name, correction) = (stringify!($name), given(correction).map(|given| given.extract()).transpose()?);
            if correction.is_some() && ddof != 0.0 {
                raise!(InvalidArgument, "{name}: correction and ddof mean the same, so give only one");
            }
            let (x, dtype, counted) = present(name, a, dtype, out, r#where)?;
            let means = given(mean).map(|mean| value_on(mean, x.device())).transpose()?;
            let axes = folded(axis, keepdims);
            let variance = internal::masked_variance(&x, &counted, means.as_ref(), axes, correction.unwrap_or(ddof))?;
            deliver(a.py(), name, cast($finish(&variance), dtype)?, out)
        }
    )*};
}

spreads! {
    /// The variance of the elements that aren't NaN, about their own `mean` unless that is given.
    ///
    /// The divisor is their count less `ddof`, or `correction`.
    nanvar = Array::clone;
    /// The square root of `nanvar`.
    nanstd = Array::sqrt;
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: nansum, nanprod, nancumsum, nancumprod, nanmin, nanmax, nanargmin, nanargmax);
    crate::add_functions!(module: nanmean, nanvar, nanstd);
    Ok(())
}
