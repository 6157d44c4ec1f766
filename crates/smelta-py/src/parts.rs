//! The parts of complex numbers.

use pyo3::prelude::*;
use smelta::internal::{self, ComplexPart};
use smelta::{Array, DType};
use smelta_core::Op;

use crate::array::PyArray;
use crate::array_like::ArrayLike;
use crate::elementwise::unary;
use crate::error::{Result, raise};

/// A view of the real part. A real array is its own.
#[pyfunction]
#[pyo3(name = "real")]
fn real_of(val: ArrayLike) -> Result<PyArray> {
    real(&val)
}

fn real(x: &Bound<PyArray>) -> Result<PyArray> {
    match x.get().dtype(x.py()).0.is_complex() {
        true => PyArray::view_of_part(x, ComplexPart::Real),
        false => PyArray::view(x, x.get().layout(x.py())),
    }
}

/// A view of the imaginary part. A real array's is zero, and read-only.
#[pyfunction]
#[pyo3(name = "imag")]
fn imag_of(val: ArrayLike) -> Result<PyArray> {
    imag(&val)
}

fn imag(x: &Bound<PyArray>) -> Result<PyArray> {
    match x.get().dtype(x.py()).0.is_complex() {
        true => PyArray::view_of_part(x, ComplexPart::Imaginary),
        false => Ok(x.get().like(x.get().value(x.py())?.imag()).read_only()),
    }
}

/// An array that is about to become `dtype`. As in NumPy, a real type takes the real part, with a warning.
#[inline]
pub fn for_type(py: Python, value: Array, dtype: DType) -> Result<Array> {
    if !value.dtype().is_complex() || dtype.is_complex() || dtype == DType::Bool {
        return Ok(value);
    }
    warn_of_lost_parts(py)?;
    Ok(value.real())
}

#[cold]
pub fn warn_of_lost_parts(py: Python) -> PyResult<()> {
    let category = py.import("numpy.exceptions")?.getattr("ComplexWarning")?;
    PyErr::warn(py, &category, c"converting complex values to a real type discards their imaginary parts", 1)
}

/// Complex numbers from their parts. Unlike `real + imag * 1j`, it lets no NaN or infinity pass from one to the other.
#[pyfunction]
fn _complex(py: Python, real: &PyArray, imag: &PyArray) -> Result<PyArray> {
    let (real, imag) = (real.value(py)?, imag.value(py)?);
    let alike = (real.dtype(), real.shape(), real.device()) == (imag.dtype(), imag.shape(), imag.device());
    if !(alike && real.dtype().is_float() && real.dtype().size() >= 4) {
        raise!(DType, "{real:?} and {imag:?} aren't the parts of a complex array");
    }
    Ok(internal::from_parts(real, imag).into())
}

#[pymethods]
impl PyArray {
    /// A view of the real part.
    #[getter(real)]
    fn real_part(slf: &Bound<Self>) -> Result<Self> {
        real(slf)
    }

    #[setter(real)]
    fn set_real_part(slf: &Bound<Self>, value: &Bound<PyAny>) -> Result<()> {
        Ok(real(slf)?.into_pyobject(slf.py())?.set_item(slf.py().Ellipsis(), value)?)
    }

    /// A view of the imaginary part. A real array's is zero, and read-only.
    #[getter(imag)]
    fn imag_part(slf: &Bound<Self>) -> Result<Self> {
        imag(slf)
    }

    #[setter(imag)]
    fn set_imag_part(slf: &Bound<Self>, value: &Bound<PyAny>) -> Result<()> {
        if !slf.get().dtype(slf.py()).0.is_complex() {
            raise!(DType, "assignment: a real array has no imaginary part to set");
        }
        Ok(imag(slf)?.into_pyobject(slf.py())?.set_item(slf.py().Ellipsis(), value)?)
    }

    /// The complex conjugate. As in NumPy, a real array gives a view of itself.
    fn conj(slf: &Bound<Self>) -> Result<Self> {
        if slf.get().dtype(slf.py()).0.is_complex() { unary(Op::Conj, slf) } else { real(slf) }
    }

    /// The same as `conj`.
    fn conjugate(slf: &Bound<Self>) -> Result<Self> {
        Self::conj(slf)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: real_of, imag_of, _complex);
    Ok(())
}
