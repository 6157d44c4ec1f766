//! Scalars: the results that have no axes. Like NumPy's they are numbers, which never change. Like other arrays they are
//! lazy, and belong to a device.

use std::cell::Ref;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString, PyType};
use pyo3::{ffi, intern};
use smelta::internal::{self, Input};
use smelta::{Array, DType, Device, Index};
use smelta_core::{Bits, Constant, Scalar};

use crate::array::PyArray;
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::gil::{GilCell, released};
use crate::host::read_bits;
use crate::protocols::is_called_by;

pub struct ScalarValue {
    state: GilCell<State>,
    pub device: Device,
    pub dtype: DType,
    /// Whether it stands for one of Python's numbers, as a random draw does, and so takes the type of what it meets.
    pub is_weak: bool,
    was_hashed: AtomicBool,
}

#[repr(u64)]
pub enum State {
    Unread(Array),
    /// It holds no node and no buffer, and reading it again doesn't wait for the device.
    Known(Constant),
}

impl From<Array> for ScalarValue {
    fn from(value: Array) -> Self {
        match internal::element_on_host(&value, 0) {
            Some(constant) => Self::known(constant, value.device()),
            None => Self::unread(internal::without_base(value)),
        }
    }
}

impl ScalarValue {
    #[inline]
    pub fn known(constant: Constant, device: &Device) -> Self {
        Self::new(constant.dtype, device.clone(), State::Known(constant))
    }

    pub fn weakened(self) -> Self {
        Self { is_weak: true, ..self }
    }

    /// As a Python object.
    #[inline(always)]
    pub fn into_object(self, py: Python) -> PyResult<Bound<PyArray>> {
        Ok(Bound::new(py, PyClassInitializer::from(PyArray::from(self)).add_subclass(PyScalar))?.into_super())
    }

    #[inline]
    pub fn unread(value: Array) -> Self {
        Self::new(value.dtype(), value.device().clone(), State::Unread(value))
    }

    #[inline]
    fn new(dtype: DType, device: Device, state: State) -> Self {
        Self { dtype, device, state: GilCell::new(state), is_weak: false, was_hashed: AtomicBool::new(false) }
    }

    pub fn to_array(&self, py: Python) -> Result<Array> {
        match *self.state(py) {
            State::Unread(ref array) => Ok(array.clone()),
            State::Known(constant) => Ok(internal::constant(constant, &self.device)?),
        }
    }

    /// Computes it, unless it is known.
    #[inline]
    pub fn bits(&self, py: Python) -> Result<Bits> {
        let array = match *self.state(py) {
            State::Known(constant) => return Ok(constant.bits),
            State::Unread(ref array) => array.clone(),
        };
        let bits = read_bits(py, &array)?;
        // While another thread is using it, it stays unread.
        _ = self.state.set(py, State::Known(Constant { bits, dtype: self.dtype }));
        Ok(bits)
    }

    /// Assigns under a mask, which is the one write that a scalar takes.
    ///
    /// Code for the Array API has no way to learn that an array is immutable, so SciPy ends many of its statistics with
    /// `result[mask] = nan`. NumPy refuses that, so no program for NumPy can tell.
    pub fn assign_masked(&self, py: Python, index: &[Index], value: Input) -> Result<()> {
        if self.was_hashed.load(Relaxed) {
            raise!(DType, "assignment: a scalar that has been hashed never changes");
        }
        let mut array = self.to_array(py)?;
        released(py, || array.set(index, value))?;
        if !self.state.set(py, State::Unread(array)) {
            raise!(InvalidArgument, "assignment: another thread is using the scalar");
        }
        Ok(())
    }

    #[inline]
    pub fn state<'a>(&'a self, py: Python<'a>) -> Ref<'a, State> {
        self.state.borrow(py)
    }
}

/// An array with no axes that never changes, such as a sum or an element. `s += 1` makes a new one.
///
/// It can be hashed, and `isinstance` takes it for NumPy's scalar of its type, and so for a number.
///
/// >>> first = total = sm.arange(4).sum()
/// >>> total /= 4
/// >>> first.item(), total.item(), isinstance(total, float)
/// (6, 1.5, True)
#[pyclass(frozen, extends = PyArray, name = "Scalar", module = "smelta._smelta")]
pub struct PyScalar;

/// What programs look for to tell a sequence from a number.
const OF_SEQUENCES: [&str; 3] = ["__len__", "__iter__", "__reversed__"];
/// What only numbers have. NumPy's scalar answers for those.
const OF_NUMBERS: [&str; 6] = ["as_integer_ratio", "bit_count", "denominator", "hex", "is_integer", "numerator"];

#[pymethods]
impl PyScalar {
    /// NumPy's type of scalar. A real subclass of that or of `float` couldn't be lazy, since C reads their values directly.
    #[getter(__class__)]
    fn class<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let py = slf.py();
        // Told of a float, Python's JSON encoder would call `float.__repr__`, and never the program's `default`.
        if is_called_by(py, &["json.encoder"]) {
            return Ok(slf.get_type().into_any());
        }
        let array = slf.as_super().get();
        if array.scalar().is_some_and(|scalar| scalar.is_weak && scalar.dtype.is_integer()) {
            return py.import("smelta._dtypes")?.getattr("WeakInteger");
        }
        PyDType(array.describe(py).0).into_pyobject(py)?.getattr(intern!(py, "type"))
    }

    fn __getattribute__<'py>(slf: &Bound<'py, Self>, name: &Bound<'py, PyString>) -> Result<Bound<'py, PyAny>> {
        let (py, text) = (slf.py(), name.to_str()?);
        if OF_SEQUENCES.contains(&text) {
            return Err(PyAttributeError::new_err(format!("a scalar has no attribute '{text}'")).into());
        }
        if OF_NUMBERS.contains(&text) && Self::class(slf)?.hasattr(name)? {
            return Ok(slf.as_super().get().to_numpy_scalar(py)?.getattr(name)?);
        }
        // SAFETY: both objects are live, and the result is a new reference or null.
        Ok(unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyObject_GenericGetAttr(slf.as_ptr(), name.as_ptr())) }?)
    }

    fn __hash__(slf: &Bound<Self>) -> Result<isize> {
        let (py, array) = (slf.py(), slf.as_super().get());
        array.scalar().inspect(|value| value.was_hashed.store(true, Relaxed));
        match array.element(py)? {
            Scalar::Int(small @ 0..0x7fff_ffff) => Ok(small as isize),
            // Python hashes a NaN by its address, and each read makes a new one.
            Scalar::Float(re) | Scalar::Complex(re, _) | Scalar::Complex(_, re) if re.is_nan() => Ok(0),
            _ => Ok(array.item(py)?.hash()?),
        }
    }

    // A class that has its own hash inherits no comparisons.
    fn __richcmp__(slf: &Bound<Self>, other: &Bound<PyAny>, comparison: pyo3::basic::CompareOp) -> Result<Py<PyAny>> {
        PyArray::compare(slf.as_super(), other, comparison)
    }

    fn __trunc__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        slf.py().get_type::<PyInt>().call1((slf,))
    }
}

/// Python's number for a weak scalar.
#[inline(always)]
pub fn as_weak<'py>(object: &Bound<'py, PyAny>) -> Option<Result<Bound<'py, PyAny>>> {
    let array = object.cast_exact::<PyScalar>().ok()?.as_super().get();
    array.scalar()?.is_weak.then(|| array.item(object.py()))
}

/// A result for which NumPy has one of Python's numbers, if it has no axes.
pub fn weak(value: Array) -> PyArray {
    match value.ndim() {
        0 => ScalarValue::from(value).weakened().into(),
        _ => value.into(),
    }
}

/// A scalar as an array that can be written, and any other array as it is.
#[pyfunction]
fn _as_mutable<'py>(x: &Bound<'py, PyArray>) -> Result<Bound<'py, PyArray>> {
    match x.get().scalar() {
        Some(value) => Ok(PyArray::mutable(value.to_array(x.py())?).into_pyobject(x.py())?),
        None => Ok(x.clone()),
    }
}

/// A scalar that is weak or isn't, and any other array as it is.
#[pyfunction]
fn _with_weakness<'py>(x: &Bound<'py, PyArray>, is_weak: bool) -> Result<Bound<'py, PyArray>> {
    match x.get().scalar().filter(|scalar| scalar.is_weak != is_weak) {
        Some(scalar) => {
            let value = match *scalar.state(x.py()) {
                State::Known(constant) => ScalarValue::known(constant, &scalar.device),
                State::Unread(ref array) => ScalarValue::unread(array.clone()),
            };
            Ok(ScalarValue { is_weak, ..value }.into_object(x.py())?)
        }
        None => Ok(x.clone()),
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let class: Bound<PyType> = module.py().get_type::<PyScalar>();
    // PyO3's own operators in place can only return the object itself. The others are in `slots.rs`.
    for name in ["pow", "matmul"] {
        class.setattr(format!("__i{name}__"), class.getattr(format!("__{name}__"))?)?;
    }
    // This is how the abstract classes of `collections.abc` are told.
    OF_SEQUENCES.iter().try_for_each(|name| class.setattr(name, module.py().None()))?;
    module.add_class::<PyScalar>()?;
    crate::add_functions!(module: _as_mutable, _with_weakness);
    Ok(())
}
