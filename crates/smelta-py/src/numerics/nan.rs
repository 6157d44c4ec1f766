//! Reductions that skip NaN. Where nothing else is left they give NumPy's result, without its warning.

use pyo3::prelude::*;
use smelta::internal::{self, fit_mask, not_nan, replace_nan};
use smelta::{Array, DType, try_where};
use smelta_core::{Class, Reduction};

use crate::arguments::{Integers, or_flattened};
use crate::array::PyArray;
use crate::array_like::{ArrayLike, value_on, values};
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::gil::released_for;
use crate::operand::Operand;
use crate::options::{Object, Optional, Placement, accumulator, cast, folded, given, mask, truth};
use crate::out::{Out, deliver};

/// The array, and the mask in its shape if there is one.
fn masked(name: &str, a: &Object, r#where: Optional) -> Result<(Array, Option<Array>)> {
    let place = Placement::among([Some(a), mask(r#where)]);
    let x = place.value(a)?;
    let mask = place.optional(mask(r#where))?.map(|mask| fit_mask(name, &x, &mask)).transpose()?;
    Ok((x, mask))
}

/// NumPy's `initial`, in the type and on the device of `like`.
fn start(name: &str, initial: Optional, like: &Array) -> Result<Option<Array>> {
    let Some(initial) = given(initial) else { return Ok(None) };
    let value = Operand::require(name, initial)?;
    Ok(Some(Array::full([], value.input_for(name, like.dtype())?, like.dtype(), like.device())?))
}

macro_rules! totals {
    ($($(#[$doc:meta])* $name:ident = $fold:ident from $identity:literal by $combine:ident;)*) => {$(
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
            let mut terms = cast(replace_nan(&x, $identity.into())?, dtype)?;
            if let Some(mask) = mask {
                terms = try_where(mask, terms, $identity == 1)?;
            }
            let mut total = cast(terms.$fold(folded(axis, keepdims))?, dtype)?;
            if let Some(initial) = start(name, initial, &total)? {
                total = total.$combine(initial)?;
            }
            deliver(a.py(), name, total, out)
        }
    )*};
}

totals! {
    /// `sum`, with NaN as 0.
    ///
    /// >>> sm.nansum(sm.asarray([1.0, sm.nan, 2.0])).item()
    /// 3.0
    nansum = sum from 0 by try_add;
    /// `prod`, with NaN as 1.
    nanprod = prod from 1 by try_multiply;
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
    ($($(#[$doc:meta])* $name:ident by $combine:ident;)*) => {$(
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
            let found = match (start(name, initial, &x)?, mask) {
                (None, None) => released_for(py, [&x], || x.$name(axes))?,
                (None, Some(_)) => raise!(InvalidArgument, "{name}: it has no identity, so where needs an initial value"),
                (Some(initial), _) if x.size() == 0 => initial.broadcast_to(x.sum(axes)?.shape())?,
                (Some(initial), None) => x.$combine(initial)?.$name(axes)?,
                (Some(initial), Some(mask)) => try_where(mask, x.$combine(&initial)?, initial)?.$name(axes)?,
            };
            deliver(py, name, found, out)
        }
    )*};
}

extremes! {
    /// The least element that isn't NaN, or NaN if all are.
    nanmin by try_fmin;
    /// The greatest element that isn't NaN, or NaN if all are.
    nanmax by try_fmax;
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

/// The mean of the elements at which `mask` is true.
#[pyfunction]
fn _masked_mean(
    x: &Object,
    mask: &Object,
    axis: Option<Integers>,
    dtype: Option<PyDType>,
    keepdims: bool,
) -> Result<PyArray> {
    let ([x, mask], dtype) = (values([x, mask])?, dtype.map(|dtype| dtype.0));
    Ok(cast(cast(x, dtype)?.mean_where(&mask, folded(axis, keepdims))?, dtype)?.into())
}

/// Their variance, about the given means if there are any.
#[pyfunction]
#[pyo3(signature = (x, mask, axis, dtype, correction, keepdims, mean=None))]
fn _masked_variance(
    x: &Object,
    mask: &Object,
    axis: Option<Integers>,
    dtype: Option<PyDType>,
    correction: f64,
    keepdims: bool,
    mean: Optional,
) -> Result<PyArray> {
    let (place, dtype) = (Placement::among([Some(x), Some(mask), mean]), dtype.map(|dtype| dtype.0));
    let (x, mask, means) = (cast(place.value(x)?, dtype)?, place.value(mask)?, place.optional(mean)?);
    let variance = internal::masked_variance(&x, &mask, means.as_ref(), folded(axis, keepdims), correction)?;
    Ok(cast(variance, dtype)?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: nansum, nanprod, nancumsum, nancumprod, nanmin, nanmax, nanargmin, nanargmax);
    crate::add_functions!(module: nanmean, nanvar, nanstd, _masked_mean, _masked_variance);
    Ok(())
}
