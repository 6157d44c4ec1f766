//! Extremes that skip NaN.

use smelta_core::{Class, Result};

use crate::{Array, Axes, internal, try_where};

/// The least element that isn't NaN, or NaN if all are.
pub fn nanmin(x: &Array, axes: Axes) -> Result<Array> {
    if x.dtype().class() < Class::Float {
        return x.min(axes);
    }
    nan_where_all_are(x, x.fmin(f64::INFINITY).min(axes.clone())?, axes)
}

/// The greatest element that isn't NaN, or NaN if all are.
pub fn nanmax(x: &Array, axes: Axes) -> Result<Array> {
    if x.dtype().class() < Class::Float {
        return x.max(axes);
    }
    nan_where_all_are(x, x.fmax(f64::NEG_INFINITY).max(axes.clone())?, axes)
}

/// `found` is infinite where there was nothing but NaN. The CPU can see that none is, and so save a second reduction.
fn nan_where_all_are(x: &Array, found: Array, axes: Axes) -> Result<Array> {
    if internal::is_stored_on_host(x) {
        found.eval()?;
        if !found.isinf().any(..)?.item::<bool>()? {
            return Ok(found);
        }
    }
    try_where(x.isnan().all(axes)?, f64::NAN, found)
}
