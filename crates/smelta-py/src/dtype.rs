//! Data types. In Python they are NumPy's own `dtype` objects.

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use smelta::internal::{common_type, weak_type};
use smelta::{DType, Device};
use smelta_core::Class;

use crate::device::DeviceArg;
use crate::error::{Result, raise};
use crate::operand::number;

/// A data type, from anything that `numpy.dtype` takes.
#[derive(Clone, Copy)]
pub struct PyDType(pub DType);

impl FromPyObject<'_, '_> for PyDType {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        if object.is_none() {
            raise!(DType, "None isn't a data type");
        }
        let descr = PyArrayDescr::new(object.py(), object)?;
        let class = match descr.kind() {
            b'b' => Some(Class::Bool),
            b'i' => Some(Class::Signed),
            b'u' => Some(Class::Unsigned),
            b'f' => Some(Class::Float),
            b'c' => Some(Class::Complex),
            _ => None,
        };
        match class.and_then(|class| DType::of(class, descr.itemsize())) {
            Some(dtype) => Ok(Self(dtype)),
            None => raise!(DType, "Smelta has no data type {descr}"),
        }
    }
}

impl<'py> IntoPyObject<'py> for PyDType {
    type Target = PyArrayDescr;
    type Output = Bound<'py, PyArrayDescr>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        static DESCRS: [PyOnceLock<Py<PyArrayDescr>>; DType::ALL.len()] = [const { PyOnceLock::new() }; _];
        let create = || PyArrayDescr::new(py, self.0.name()).map(Bound::unbind);
        Ok(DESCRS[self.0 as usize].get_or_try_init(py, create)?.bind(py).clone())
    }
}

/// The type asked for, or else the one that a Python number of `class` has on `device`.
pub fn or_default(dtype: Option<PyDType>, class: Class, device: &Device) -> DType {
    dtype.map_or_else(|| weak_type(class, device), |dtype| dtype.0)
}

/// One of Smelta's types, in the machine's byte order.
#[pyfunction]
fn _dtype(dtype: PyDType) -> PyDType {
    dtype
}

#[pyfunction]
fn _result_type(dtypes: Vec<PyDType>, numbers: Vec<Bound<PyAny>>, device: DeviceArg) -> Result<PyDType> {
    let numbers = numbers.iter().map(|object| number("result_type", object)).collect::<Result<Vec<_>>>()?;
    Ok(PyDType(common_type(dtypes.iter().map(|dtype| dtype.0), numbers, &device.0)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _dtype, _result_type);
    Ok(())
}
