//! Copying elements to and from the host.

use std::ptr::null_mut;

use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE, npy_intp};
use numpy::{PY_ARRAY_API, PyArrayDescrMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyFloat, PyInt, PyTuple};
use pyo3::{IntoPyObjectExt, PyTypeInfo, intern};
use smallvec::SmallVec;
use smelta::sharing::{Snapshot, is_shared};
use smelta::{Array, DType, Device, internal};
use smelta_core::{Bits, Class, Scalar, ShapeText};

use crate::arguments::Integers;
use crate::array::PyArray;
use crate::asarray::asarray;
use crate::device::DeviceArg;
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::gil::released;
use crate::parts::warn_of_lost_parts;

/// A smaller array is quick to copy, and its buffer may be much larger than it is.
const MIN_UNCOPIED_BYTES: usize = 64 << 10;

/// An array from its elements' bytes in row-major order.
#[pyfunction]
fn _from_bytes(
    py: Python,
    bytes: PyReadonlyArray1<u8>,
    dtype: PyDType,
    shape: Integers,
    device: DeviceArg,
) -> Result<PyArray> {
    let (bytes, shape) = (bytes.as_slice().map_err(PyErr::from)?, shape.shape("asarray")?);
    Ok(PyArray::mutable(released(py, || internal::from_bytes(bytes, dtype.0, &shape, &device.0))?))
}

/// Whatever `asarray` takes, with the type and device of `like`.
pub fn upload_like(object: &Bound<PyAny>, like: &PyArray) -> Result<Array> {
    let py = object.py();
    let (dtype, device) = like.describe(py);
    asarray(object, Some(PyDType(dtype)), Some(DeviceArg(device)), None)?.get().value(py)
}

/// A Smelta array, or a copy on the device of `indexed` of indices that are on the host.
pub fn as_index(object: &Bound<PyAny>, indexed: &PyArray) -> Result<Array> {
    let py = object.py();
    let array = match object.is_instance_of::<PyArray>() {
        true => object.clone(),
        false => py.import("smelta._creation")?.call_method1("upload_index", (object, indexed.device(py)))?,
    };
    array.cast::<PyArray>().map_err(PyErr::from)?.get().value(py)
}

fn read_into(py: Python, array: &Array, bytes: &mut [u8]) -> Result<()> {
    // Letting go of the GIL would take about as long as the work.
    if internal::is_quick_to_read(array) {
        return Ok(internal::read_bytes(array, bytes)?);
    }
    Ok(released(py, || internal::read_bytes(array, bytes))?)
}

/// Computes an array of size 1, and reads its element.
pub fn read_bits(py: Python, array: &Array) -> Result<Bits> {
    let mut bits = Bits::default();
    read_into(py, array, &mut bits[..array.dtype().size()])?;
    Ok(bits)
}

/// The base of a NumPy array on Smelta's own memory.
#[pyclass(frozen, name = "_Snapshot", module = "smelta._smelta")]
struct PySnapshot(Snapshot);

/// A row-major NumPy array. With `bytes` it is read-only and lies on them, and otherwise its own are yet to be filled.
///
/// # Safety
/// `bytes` has the array's size and alignment, and is used by NumPy for as long as the result lasts.
unsafe fn numpy_array<'py>(
    py: Python<'py>,
    dtype: DType,
    shape: &[usize],
    bytes: Option<&[u8]>,
) -> PyResult<Bound<'py, PyUntypedArray>> {
    let mut shape: SmallVec<[npy_intp; 4]> = shape.iter().map(|&length| length as npy_intp).collect();
    let (descr, data) =
        (PyDType(dtype).into_pyobject(py)?, bytes.map_or(null_mut(), |bytes| bytes.as_ptr().cast_mut()));
    // SAFETY: NumPy takes over the reference to the type, and gives a new array or null.
    unsafe {
        let (class, rank) = (PyUntypedArray::type_object_raw(py), shape.len() as _);
        let (descr, shape) = (descr.into_dtype_ptr(), shape.as_mut_ptr());
        let host =
            PY_ARRAY_API.PyArray_NewFromDescr(py, class, descr, rank, shape, null_mut(), data.cast(), 0, null_mut());
        Ok(Bound::from_owned_ptr_or_err(py, host)?.cast_into_unchecked())
    }
}

/// A new NumPy array, whose bytes `fill` writes.
fn filled_numpy_array<'py>(
    py: Python<'py>,
    dtype: DType,
    shape: &[usize],
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Bound<'py, PyAny>> {
    // SAFETY: the new array is row-major and has its own bytes, and nothing else has it yet.
    unsafe {
        let host = numpy_array(py, dtype, shape, None)?;
        let start = (*_PyArray_GET_ITEM_DATA(host.as_array_ptr())).data.cast();
        fill(std::slice::from_raw_parts_mut(start, host.len() * dtype.size()))?;
        Ok(host.into_any())
    }
}

impl PyArray {
    /// A new NumPy array, which the device fills directly.
    fn to_numpy<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        if let Some(scalar) = self.scalar() {
            let bits = scalar.bits(py)?;
            return filled_numpy_array(py, scalar.dtype, &[], |bytes| {
                bytes.copy_from_slice(&bits[..bytes.len()]);
                Ok(())
            });
        }
        let value = self.read(py)?.array;
        filled_numpy_array(py, value.dtype(), value.shape(), |bytes| read_into(py, &value, bytes))
    }

    /// A NumPy array that is read-only, since a write to it couldn't reach this one. A large one on the CPU isn't copied.
    fn to_read_only_numpy<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        let (dtype, device) = self.describe(py);
        let may_lend = self.nbytes(py) >= MIN_UNCOPIED_BYTES && device == Device::cpu() && !is_shared(&self.whole(py)?);
        if may_lend && let Some(snapshot) = self.compute(py, Snapshot::new)? {
            let snapshot = Bound::new(py, PySnapshot(snapshot))?;
            // SAFETY: the bytes last as long as the snapshot, and NumPy takes over a reference to that.
            unsafe {
                let host = numpy_array(py, dtype, &self.layout(py).shape, Some(snapshot.get().0.bytes()))?;
                if PY_ARRAY_API.PyArray_SetBaseObject(py, host.as_array_ptr(), snapshot.into_ptr()) < 0 {
                    return Err(PyErr::fetch(py).into());
                }
                return Ok(host.into_any());
            }
        }
        let host = self.to_numpy(py)?;
        // SAFETY: this is a new NumPy array, which nothing else has yet.
        unsafe { (*_PyArray_GET_ITEM_DATA(host.as_ptr().cast())).flags &= !NPY_ARRAY_WRITEABLE };
        Ok(host)
    }

    /// An array with no axes as NumPy's scalar.
    pub fn to_numpy_scalar<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        Ok(self.to_numpy(py)?.get_item(())?)
    }

    /// Computes an array of size 1, and reads its element.
    pub fn element(&self, py: Python) -> Result<Scalar> {
        if let Some(scalar) = self.scalar() {
            return Ok(Scalar::from_bytes(&scalar.bits(py)?, scalar.dtype));
        }
        let value = self.read(py)?.array;
        if value.size() != 1 {
            raise!(Shape, "item: the array must have one element, and has the shape {}", ShapeText(value.shape()));
        }
        Ok(Scalar::from_bytes(&read_bits(py, &value)?, value.dtype()))
    }

    /// The same, as a Python number.
    pub fn item<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        Ok(match self.element(py)? {
            Scalar::Bool(value) => value.into_bound_py_any(py)?,
            Scalar::Int(value) => value.into_bound_py_any(py)?,
            Scalar::Float(value) => value.into_bound_py_any(py)?,
            Scalar::Complex(re, im) => PyComplex::from_doubles(py, re, im).into_any(),
        })
    }

    /// As [`PyArray::only_element`]. As in NumPy, a complex scalar gives its real part, with a warning.
    #[inline]
    fn real_element<'py>(&self, py: Python<'py>, name: &str) -> Result<Bound<'py, PyAny>> {
        match self.scalar() {
            Some(scalar) if scalar.dtype == DType::Float64 => {
                Ok(PyFloat::new(py, f64::from_bits(u128::from_le_bytes(scalar.bits(py)?) as u64)).into_any())
            }
            Some(scalar) if scalar.dtype.is_complex() => {
                warn_of_lost_parts(py)?;
                Ok(self.item(py)?.getattr("real")?)
            }
            _ => self.only_element(py, name),
        }
    }

    /// The element, for a conversion to the Python type `name`.
    fn only_element<'py>(&self, py: Python<'py>, name: &str) -> Result<Bound<'py, PyAny>> {
        if self.scalar().is_none() && self.size(py) != 1 {
            raise!(
                DType,
                "{name}: the array must have one element, and has the shape {}",
                ShapeText(&self.layout(py).shape)
            );
        }
        self.item(py)
    }
}

#[pymethods]
impl PyArray {
    /// Computes the elements, and gives them as they are now in a NumPy array. That is read-only, unless a copy or
    /// another type is asked for.
    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<&Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> Result<Bound<'py, PyAny>> {
        if copy == Some(false) {
            raise!(
                InvalidArgument,
                "a Smelta array can't become a NumPy array without a copy; use from_dlpack to share"
            );
        }
        // NumPy's own scalars give new arrays too.
        let is_copy = copy == Some(true) || self.scalar().is_some();
        let host = if is_copy { self.to_numpy(py) } else { self.to_read_only_numpy(py) }?;
        match dtype {
            Some(dtype) => Ok(py.import("numpy")?.call_method1("asarray", (host, dtype))?),
            None => Ok(host),
        }
    }

    /// An element as a Python number: the only one, that at a position in the flattened array, or that at an index.
    #[pyo3(name = "item", signature = (*args))]
    fn item_at<'py>(slf: &Bound<'py, Self>, args: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyAny>> {
        let element = match args.len() {
            0 => return slf.get().item(slf.py()),
            1 if args.get_item(0)?.len().is_err() => slf.call_method0("ravel")?.get_item(args),
            1 => slf.get_item(args.get_item(0)?),
            _ => slf.get_item(args),
        };
        element?.cast_into::<Self>().map_err(PyErr::from)?.get().item(slf.py())
    }

    /// The elements as nested lists of Python numbers.
    fn tolist<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        Ok(self.to_numpy(py)?.call_method0(intern!(py, "tolist"))?)
    }

    fn __bool__(&self, py: Python) -> Result<bool> {
        let size = match self.scalar() {
            Some(scalar) if scalar.dtype.class() < Class::Float => return Ok(scalar.bits(py)?[..8] != [0; 8]),
            Some(_) => 1,
            None => self.size(py),
        };
        if size != 1 {
            raise!(Shape, "the truth of an array of {size} elements is ambiguous; use any() or all()");
        }
        Ok(self.element(py)?.parts() != (0.0, 0.0))
    }

    fn __int__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let element = self.real_element(py, "int")?;
        if element.is_exact_instance_of::<PyInt>() { Ok(element) } else { py.get_type::<PyInt>().call1((element,)) }
    }

    fn __float__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let element = self.real_element(py, "float")?;
        if element.is_exact_instance_of::<PyFloat>() { Ok(element) } else { py.get_type::<PyFloat>().call1((element,)) }
    }

    fn __complex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let element = self.only_element(py, "complex")?;
        // The standard asks for this, where Python's own conversion leaves the imaginary part 0.
        if element.cast::<PyFloat>().is_ok_and(|number| number.value().is_nan()) {
            return Ok(PyComplex::from_doubles(py, f64::NAN, f64::NAN).into_any());
        }
        py.get_type::<PyComplex>().call1((element,))
    }

    fn __index__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        if self.scalar().is_none() && self.ndim(py) != 0 || !self.dtype(py).0.is_integer() {
            raise!(DType, "only an integer array with no axes can serve as an integer, not {:?}", self.value(py)?);
        }
        self.item(py)
    }

    fn __format__<'py>(slf: &Bound<'py, Self>, format_spec: &str) -> Result<Bound<'py, PyAny>> {
        let (py, array) = (slf.py(), slf.get());
        match array.ndim(py) {
            0 => Ok(array.to_numpy_scalar(py)?.call_method1("__format__", (format_spec,))?),
            _ if format_spec.is_empty() => Ok(slf.str()?.into_any()),
            _ => raise!(DType, "only an array with no axes takes a format, such as {format_spec:?}"),
        }
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let unpickle = py.import("smelta._creation")?.getattr("unpickle")?;
        let host = if self.scalar().is_some() { self.to_numpy_scalar(py) } else { self.to_numpy(py) }?;
        Ok((unpickle, (host, self.device(py).0.to_string())).into_pyobject(py)?)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _from_bytes);
    Ok(())
}
