//! NumPy's further element-wise functions.

use pyo3::prelude::*;
use smelta::internal::formulas;

use crate::array::PyArray;
use crate::array_like::ArrayLike;
use crate::error::Result;
use crate::operand::{Operand, combine};

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),+);)*) => {
        $(
            $(#[$doc])*
            #[pyfunction]
            #[pyo3(signature = ($($operand),+, /))]
            fn $name($($operand: &Bound<PyAny>),+) -> Result<PyArray> {
                let (name, all) = (stringify!($name), [$($operand),+]);
                combine(name, [$(&Operand::among(name, $operand, &all)?),+], formulas::$name).map(PyArray::from)
            }
        )*

        pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
            crate::add_functions!(module: modf, $($name),*);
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
    /// `sin(pi * x) / (pi * x)`, and 1 at zero.
    sinc(x);
    /// Whether each element is positive infinity.
    isposinf(x);
    /// Whether each element is negative infinity.
    isneginf(x);
    /// Whether each element's imaginary part is zero.
    isreal(x);
    /// Whether each element's imaginary part isn't zero.
    iscomplex(x);
}

/// The fraction and the whole part, both with the sign of `x`.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn modf(x: ArrayLike) -> Result<(PyArray, PyArray)> {
    let [fraction, whole] = formulas::modf(&x.value()?)?;
    Ok((fraction.into(), whole.into()))
}
