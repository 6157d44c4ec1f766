//! The running folds, as functions and as methods.

use pyo3::prelude::*;
use smelta::internal::cumulative;
use smelta_core::Reduction;

use crate::arguments::or_flattened;
use crate::array::PyArray;
use crate::array_like::ArrayLike;
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::gil::released;
use crate::options::accumulator;
use crate::out::{Out, deliver};
use crate::reduce::function_and_method;

/// Along an axis, or along the flattened array.
fn scan(
    x: &Bound<PyArray>,
    op: Reduction,
    axis: Option<isize>,
    dtype: Option<PyDType>,
    out: Out,
    include_initial: bool,
) -> Result<Py<PyAny>> {
    let (py, x) = (x.py(), x.get().value(x.py())?);
    let dtype = accumulator(&x, dtype, out)?;
    let (x, axis) = if x.ndim() == 0 { (x.reshape([1])?, axis.unwrap_or(0)) } else { or_flattened(x, axis)? };
    deliver(py, op.name(), released(py, || cumulative(&x, op, axis, dtype, include_initial))?, out)
}

/// As the standard says, the axis may be left out only if there is no choice.
fn require_axis(x: &ArrayLike, op: Reduction, axis: Option<isize>) -> Result<()> {
    match (axis, x.get().ndim(x.py())) {
        (None, rank @ 2..) => {
            raise!(InvalidArgument, "cumulative_{}: an array of dimension {rank} needs an axis", op.name())
        }
        _ => Ok(()),
    }
}

macro_rules! totals {
    ($($(#[$doc:meta])* $name:ident, $(#[$flat_doc:meta])* $flat:ident $text:literal $op:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (x, /, *, axis=None, dtype=None, out=None, include_initial=false))]
        fn $name(x: ArrayLike, axis: Option<isize>, dtype: Option<PyDType>, out: Out, include_initial: bool) -> Result<Py<PyAny>> {
            require_axis(&x, Reduction::$op, axis)?;
            scan(&x, Reduction::$op, axis, dtype, out, include_initial)
        }

        function_and_method! {
            $(#[$flat_doc])*
            fn $flat as $text (axis=None, dtype=None, out=None)
            shown "(a, axis=None, dtype=None, out=None)" "($self, axis=None, dtype=None, out=None)"
            |a, axis: Option<isize>, dtype: Option<PyDType>, out: Out| scan(a, Reduction::$op, axis, dtype, out, false)
        }
    )*};
}

totals! {
    /// The running sum along an axis. Without a `dtype`, bools and integers are summed in 64 bits.
    ///
    /// With `include_initial`, a 0 comes first. Only a vector may leave out the axis.
    cumulative_sum,
    /// The running sum along an axis, or along the flattened array.
    cumsum "cumsum" Sum;
    /// The running product along an axis. Without a `dtype`, bools and integers are multiplied in 64 bits.
    ///
    /// With `include_initial`, a 1 comes first. Only a vector may leave out the axis.
    cumulative_prod,
    /// The running product along an axis, or along the flattened array.
    cumprod "cumprod" Prod;
}

/// The least element so far along an axis, which is NaN from the first NaN on. Only a vector may leave out the axis.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None))]
fn cumulative_min(x: ArrayLike, axis: Option<isize>) -> Result<Py<PyAny>> {
    require_axis(&x, Reduction::Min, axis)?;
    scan(&x, Reduction::Min, axis, None, None, false)
}

/// The greatest element so far along an axis, which is NaN from the first NaN on. Only a vector may leave out the axis.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None))]
fn cumulative_max(x: ArrayLike, axis: Option<isize>) -> Result<Py<PyAny>> {
    require_axis(&x, Reduction::Max, axis)?;
    scan(&x, Reduction::Max, axis, None, None, false)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: cumulative_sum, cumulative_prod, cumulative_min, cumulative_max, cumsum, cumprod);
    Ok(())
}
