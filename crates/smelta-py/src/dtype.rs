//! Data types. An array's is NumPy's own `dtype` object, and the package has a class for each, such as `float32`.

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyComplex, PyTuple};
use smallvec::SmallVec;
use smelta::internal::{common_type, weak_type};
use smelta::{DType, Device};
use smelta_core::{Class, Constant, Scalar};

use crate::array::PyArray;
use crate::asarray::asarray;
use crate::device;
use crate::error::{Result, host_only, raise};
use crate::function::or_on_host;
use crate::operand::Operand;
use crate::scalar::ScalarValue;

/// The package's classes, which NumPy is slow to recognise.
static CLASSES: PyOnceLock<Vec<(Py<PyAny>, DType)>> = PyOnceLock::new();

/// A data type, from anything that `numpy.dtype` takes.
#[derive(Clone, Copy)]
pub struct PyDType(pub DType);

impl FromPyObject<'_, '_> for PyDType {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        if object.is_none() {
            raise!(DType, "None isn't a data type");
        }
        let classes = CLASSES.get(object.py()).map_or(&[][..], Vec::as_slice);
        if let Some(&(_, dtype)) = classes.iter().find(|(class, _)| object.is(class)) {
            return Ok(Self(dtype));
        }
        let descr = PyArrayDescr::new(object.py(), object)?;
        // A program asks for another byte order to write it to a file.
        match of_descr(&descr).filter(|_| descr.is_native_byteorder() != Some(false)) {
            Some(dtype) => Ok(Self(dtype)),
            None => host_only!("Smelta has no data type {descr}"),
        }
    }
}

/// The type that stands for one of NumPy's, in either byte order.
pub fn of_descr(descr: &Bound<PyArrayDescr>) -> Option<DType> {
    let class = match descr.kind() {
        b'b' => Class::Bool,
        b'i' => Class::Signed,
        b'u' => Class::Unsigned,
        b'f' => Class::Float,
        b'c' => Class::Complex,
        _ => return None,
    };
    DType::of(class, descr.itemsize())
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

/// One of Smelta's types, as NumPy's `dtype`.
#[pyfunction]
fn _dtype(dtype: PyDType) -> PyDType {
    dtype
}

#[pyfunction]
fn _register_classes(py: Python, classes: Vec<Bound<PyAny>>) -> PyResult<()> {
    let classes = classes.into_iter().map(|class| Ok((class.extract::<PyDType>()?.0, class)));
    _ = CLASSES
        .set(py, classes.map(|pair| pair.map(|(dtype, class)| (class.unbind(), dtype))).collect::<PyResult<_>>()?);
    Ok(())
}

/// Converts a number to a scalar of this type, or anything that `asarray` takes to an array.
#[pyfunction]
#[pyo3(signature = (class, value=None, imag=None, /))]
fn _construct<'py>(
    class: &Bound<'py, PyAny>,
    value: Option<&Bound<'py, PyAny>>,
    imag: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    if imag.is_some() {
        return _construct(class, Some(&class.py().get_type::<PyComplex>().call1((value, imag))?), None);
    }
    let (py, dtype) = (class.py(), class.extract::<PyDType>()?);
    let zero = 0i8.into_pyobject(py)?.into_any();
    let value = value.unwrap_or(&zero);
    if let Some(Operand::Weak(number)) = Operand::parse(value)?
        && number.fits(dtype.0)
        && number.class() <= dtype.0.class().max(Class::Signed).max(Class::Unsigned)
        && let Some(device) = Some(device::or_default(py, None)?).filter(|device| device.supports(dtype.0))
    {
        return Ok(ScalarValue::known(Constant::new(number, dtype.0), &device).into_object(py)?.into_any());
    }
    let array = asarray(value, Some(dtype), None, None).map_err(PyErr::from);
    let array = or_on_host(
        array.map(Bound::into_any),
        || py.import("numpy")?.getattr("array"),
        [value, dtype.into_pyobject(py)?.as_any()],
    )?;
    if array.getattr("ndim")?.eq(0)? { array.get_item(()) } else { Ok(array) }
}

/// The type in which arrays, types and Python numbers combine, on the arrays' device.
#[pyfunction]
#[pyo3(signature = (*arrays_and_dtypes))]
fn result_type(arrays_and_dtypes: &Bound<PyTuple>) -> Result<PyDType> {
    let (mut dtypes, mut numbers, mut device) = (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 2]>::new(), None);
    for value in arrays_and_dtypes.iter_borrowed() {
        if let Ok(array) = value.cast::<PyArray>() {
            let (dtype, home) = array.get().describe(value.py());
            dtypes.push(dtype);
            device.get_or_insert(home);
        } else if value.is_instance_of::<PyArrayDescr>() {
            dtypes.push(value.extract::<PyDType>()?.0);
        } else {
            match Operand::parse(&value)? {
                Some(Operand::Weak(number)) => numbers.push(number),
                Some(Operand::Huge(_)) => numbers.push(Scalar::Float(0.0)),
                Some(Operand::Strong(_, dtype)) => dtypes.push(dtype),
                _ => dtypes.push(value.extract::<PyDType>()?.0),
            }
        }
    }
    if dtypes.is_empty() {
        host_only!("result_type: at least one array or data type is needed");
    }
    Ok(PyDType(common_type(dtypes, numbers, &device.unwrap_or_else(Device::cpu))))
}

/// float64, or what stands in for it on an array's device.
#[pyfunction]
fn _default_float(py: Python, x: &PyArray) -> PyDType {
    PyDType(x.describe(py).1.default_float())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _dtype, _register_classes, _construct, result_type, _default_float);
    Ok(())
}
