//! The native half of `smelta.scipy.special`.

use pyo3::prelude::*;
use smelta::{Array, Axes, special};

use crate::array::PyArray;
use crate::array_like::ArrayLike;
use crate::error::{Result, raise};

#[pyfunction]
fn _special(name: &str, operands: Vec<ArrayLike>) -> Result<PyArray> {
    let operands = operands.iter().map(ArrayLike::value).collect::<Result<Vec<Array>>>()?;
    macro_rules! call {
        ($([$($operand:ident),+]: $($function:ident)+;)+) => {
            $(call!(@each ($($operand),+) [$($operand),+] $($function)+);)+
        };
        (@each $arguments:tt $pattern:tt $($function:ident)+) => {$(
            if let (stringify!($function), $pattern) = (name, &operands[..]) {
                return Ok(special::$function $arguments?.into());
            }
        )+};
    }
    call! {
        [x]: gamma gammaln digamma erf erfc erfcx erfinv erfcinv ndtr ndtri log_ndtr logit expit log_expit;
        [x]: j0 j1 y0 y1 i0 i1 i0e i1e k0 k1 k0e k1e;
        [x, y]: beta betaln gammainc gammaincc xlogy xlog1py;
        [a, b, x]: betainc;
    }
    raise!(InvalidArgument, "there is no special function named {name:?} with {} operands", operands.len())
}

#[pyfunction]
fn _logsumexp(
    x: ArrayLike,
    weights: Option<ArrayLike>,
    axes: Vec<isize>,
    keeps_axes: bool,
) -> Result<(PyArray, PyArray)> {
    let (weights, axes) = (weights.map(|weights| weights.value()).transpose()?, Axes::from(&axes[..]));
    let axes = if keeps_axes { Axes::keep(axes) } else { axes };
    let (logarithm, sign) = special::logsumexp_weighted(&x.value()?, weights.as_ref(), axes)?;
    Ok((logarithm.into(), sign.into()))
}

#[pyfunction]
fn _softmax(x: ArrayLike, axes: Vec<isize>, takes_logarithm: bool) -> Result<PyArray> {
    let function = if takes_logarithm { special::log_softmax } else { special::softmax };
    Ok(function(&x.value()?, &axes[..])?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _special, _logsumexp, _softmax);
    Ok(())
}
