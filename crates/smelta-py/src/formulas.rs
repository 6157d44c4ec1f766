//! NumPy's further element-wise functions.

use pyo3::prelude::*;
use smelta::internal::{Input, formulas};

use crate::array::PyArray;
use crate::array_like::ArrayLike;
use crate::error::Result;
use crate::operand::{Operand, combine};
use crate::out::{Out, deliver};

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),+);)*) => {
        $(
            $(#[$doc])*
            #[pyfunction]
            #[pyo3(signature = ($($operand),+, /))]
            fn $name($($operand: &Bound<PyAny>),+) -> Result<PyArray> {
                let (name, all) = (stringify!($name), [$($operand),+]);
                combine(name, [$(&Operand::among($operand, &all)?),+], formulas::$name).map(PyArray::from)
            }
        )*

        pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
            crate::add_functions!(module: $($name),*);
            crate::add_functions!(module: bitwise_count, frexp, iscomplex, isneginf, isposinf, isreal, modf, sinc, spacing);
            Ok(())
        }
    };
}

functions! {
    /// The nearest whole number, as a float, with halves going to the even neighbour.
    rint(x);
    /// The absolute value of a real number, as a float.
    fabs(x);
    /// `pow` in the default float, or in the default complex type.
    float_power(x1, x2);
    /// `log2(2**x1 + 2**x2)`, without overflow.
    logaddexp2(x1, x2);
    /// The remainder with the sign of `x1`, as in C.
    fmod(x1, x2);
    /// Degrees as radians.
    deg2rad(x);
    /// Radians as degrees.
    rad2deg(x);
    /// The least common multiple of the magnitudes.
    lcm(x1, x2);
    /// `x1 * 2**x2`, for integers `x2`.
    ldexp(x1, x2);
}

/// `sin(pi * x) / (pi * x)`, and 1 at zero.
#[pyfunction]
fn sinc(x: ArrayLike) -> Result<PyArray> {
    Ok(formulas::sinc([Input::Array(&x.value()?)])?.into())
}

/// Whether each element is positive infinity.
#[pyfunction]
#[pyo3(signature = (x, out=None))]
fn isposinf(x: ArrayLike, out: Out) -> Result<Py<PyAny>> {
    deliver(x.py(), "isposinf", formulas::isposinf([Input::Array(&x.value()?)])?, out)
}

/// Whether each element is negative infinity.
#[pyfunction]
#[pyo3(signature = (x, out=None))]
fn isneginf(x: ArrayLike, out: Out) -> Result<Py<PyAny>> {
    deliver(x.py(), "isneginf", formulas::isneginf([Input::Array(&x.value()?)])?, out)
}

/// Whether each element's imaginary part is zero.
#[pyfunction]
fn isreal(x: ArrayLike) -> Result<PyArray> {
    Ok(formulas::isreal([Input::Array(&x.value()?)])?.into())
}

/// Whether each element's imaginary part isn't zero.
#[pyfunction]
fn iscomplex(x: ArrayLike) -> Result<PyArray> {
    Ok(formulas::iscomplex([Input::Array(&x.value()?)])?.into())
}

/// The fraction and the whole part, both with the sign of `x`.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn modf(x: ArrayLike) -> Result<(PyArray, PyArray)> {
    let [fraction, whole] = formulas::modf(&x.value()?)?;
    Ok((fraction.into(), whole.into()))
}

/// Fractions whose magnitudes are from 0.5 up to 1, and the int32 powers of 2 that `ldexp` scales them back by.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn frexp(x: ArrayLike) -> Result<(PyArray, PyArray)> {
    let (fractions, powers) = x.value()?.frexp()?;
    Ok((fractions.into(), powers.into()))
}

/// The step to the next float away from 0.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn spacing(x: ArrayLike) -> Result<PyArray> {
    Ok(x.value()?.spacing()?.into())
}

/// The number of bits that are set in each integer's magnitude, as uint8.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn bitwise_count(x: ArrayLike) -> Result<PyArray> {
    Ok(x.value()?.bitwise_count()?.into())
}
