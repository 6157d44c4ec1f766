//! Arrays, Python numbers and NumPy scalars as operands.

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PyList, PyRange, PyTuple, PyType};
use smelta::internal::layouts::broadcast_shapes;
use smelta::internal::{Input, weak_type};
use smelta::{Array, DType, Device, sharing};
use smelta_core::{Class, Scalar};

use crate::array::{PyArray, Reading};
use crate::array_like::{array_on, device_of};
use crate::dtype::PyDType;
use crate::error::{Result, host_only, raise};
use crate::gil::released;
use crate::parts::for_type;
use crate::scalar::as_weak;

pub enum Operand {
    Array(Array),
    /// An array whose memory another library can write. Only [`combine`] takes it.
    Shared(Array),
    /// A Python number, which takes the type of the array that it meets.
    Weak(Scalar),
    /// A NumPy scalar, which keeps its type.
    Strong(Scalar, DType),
    /// A Python integer of over 128 bits, which only a float type can take.
    Huge(f64),
}

impl Operand {
    /// The operand that `object` is, if it is a Smelta array or a single number.
    #[inline(always)]
    pub fn parse(object: &Bound<PyAny>) -> Result<Option<Self>> {
        Self::parse_with(object, |array| array.value(object.py()).map(Self::Array))
    }

    #[inline(always)]
    fn parse_with(object: &Bound<PyAny>, read: impl FnOnce(&PyArray) -> Result<Self>) -> Result<Option<Self>> {
        if let Ok(float) = object.cast_exact::<PyFloat>() {
            Ok(Some(Self::Weak(Scalar::Float(float.value()))))
        } else if object.is_exact_instance_of::<PyInt>() {
            Self::integer(object).map(Some)
        } else if let Some(number) = as_weak(object) {
            Self::python_number(&number?)
        } else if let Ok(array) = object.cast::<PyArray>() {
            read(array.get()).map(Some)
        } else {
            Self::parse_uncommon(object)
        }
    }

    /// An array as an operand for [`combine`].
    #[inline(always)]
    pub fn of(py: Python, array: &PyArray) -> Result<Self> {
        let Reading { array, is_shared } = array.read_for_call(py)?;
        Ok(if is_shared { Self::Shared(array) } else { Self::Array(array) })
    }

    /// As [`Operand::parse`], for [`combine`].
    #[inline(always)]
    pub fn parse_to_combine(object: &Bound<PyAny>) -> Result<Option<Self>> {
        Self::parse_with(object, |array| Self::of(object.py(), array))
    }

    /// One of a call's operands, for [`combine`]. Data on the host goes to the device of the arrays among `all`.
    #[inline(always)]
    pub fn among(object: &Bound<PyAny>, all: &[&Bound<PyAny>]) -> Result<Self> {
        let upload =
            || array_on(object, all.iter().find_map(|each| device_of(each)).as_ref())?.get().value(object.py());
        Self::parse_to_combine(object)?.map_or_else(|| upload().map(Self::Array), Ok)
    }

    /// As [`Operand::parse`]. Data on the host goes to `device`, or else to the default one.
    #[inline(always)]
    pub fn on(object: &Bound<PyAny>, device: Option<&Device>) -> Result<Self> {
        Self::parse(object)?.map_or_else(|| array_on(object, device)?.get().value(object.py()).map(Self::Array), Ok)
    }

    /// A value to assign to `target`. It may also be anything that `asarray` takes.
    pub fn for_assignment(object: &Bound<PyAny>, target: &PyArray) -> Result<Self> {
        let (py, dtype) = (object.py(), || target.dtype(object.py()).0);
        Ok(match Self::parse(object)? {
            Some(Self::Array(value)) if value.dtype().is_complex() => Self::Array(for_type(py, value, dtype())?),
            Some(operand) => operand,
            None => Self::Array(crate::host::upload_like(object, target)?),
        })
    }

    fn integer(object: &Bound<PyAny>) -> Result<Self> {
        Ok(match object.extract::<i64>().map(i128::from).or_else(|_| object.extract()) {
            Ok(value) => Self::Weak(Scalar::Int(value)),
            Err(_) => Self::Huge(object.extract()?),
        })
    }

    #[cold]
    fn parse_uncommon(object: &Bound<PyAny>) -> Result<Option<Self>> {
        static NUMPY_SCALAR: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let py = object.py();
        // NumPy's come first, as its float64 and complex128 are subclasses of Python's types.
        if object.is_instance(NUMPY_SCALAR.import(py, "numpy", "generic")?)?
            || object.cast::<PyUntypedArray>().is_ok_and(|array| array.ndim() == 0)
        {
            let PyDType(dtype) = object.getattr(intern!(py, "dtype"))?.extract()?;
            return Ok(match Self::python_number(&object.call_method0(intern!(py, "item"))?)? {
                Some(Self::Weak(value)) => Some(Self::Strong(value, dtype)),
                _ => None,
            });
        }
        Self::python_number(object)
    }

    fn python_number(object: &Bound<PyAny>) -> Result<Option<Self>> {
        Ok(Some(if let Ok(flag) = object.cast::<PyBool>() {
            Self::Weak(Scalar::Bool(flag.is_true()))
        } else if object.is_instance_of::<PyInt>() {
            Self::integer(object)?
        } else if let Ok(float) = object.cast::<PyFloat>() {
            Self::Weak(Scalar::Float(float.value()))
        } else if let Ok(complex) = object.cast::<PyComplex>() {
            Self::Weak(Scalar::Complex(complex.real(), complex.imag()))
        } else {
            return Ok(None);
        }))
    }

    /// The operand as a value for an array of `dtype`, whatever its own type.
    #[inline]
    pub fn input_for(&self, name: &str, dtype: DType) -> Result<Input<'_>> {
        Ok(match *self {
            Self::Array(ref array) | Self::Shared(ref array) => Input::Array(array),
            Self::Weak(value) | Self::Strong(value, _) => Input::Scalar(value),
            Self::Huge(value) if dtype.class() >= Class::Float => Input::Scalar(Scalar::Float(value)),
            Self::Huge(value) => raise!(Overflow, "{name}: the integer {value:e} is out of range for {dtype}"),
        })
    }

    /// The operand as it takes part in promotion, unless it has to be settled first.
    #[inline]
    fn plain_input(&self) -> Option<Input<'_>> {
        match self {
            Self::Array(array) => Some(Input::Array(array)),
            Self::Weak(value) => Some(Input::Scalar(*value)),
            Self::Shared(_) | Self::Strong(..) | Self::Huge(_) => None,
        }
    }
}

/// Calls `operation` on the operands, with any NumPy scalars as arrays on the device of the rest.
#[inline(always)]
pub fn combine<const N: usize>(
    name: &str,
    operands: [&Operand; N],
    operation: impl FnOnce([Input; N]) -> smelta::Result<Array>,
) -> Result<Array> {
    let mut inputs = [Input::Scalar(Scalar::Bool(false)); N];
    if operands.iter().any(|operand| matches!(operand, Operand::Array(_)))
        && inputs
            .iter_mut()
            .zip(operands)
            .all(|(input, operand)| operand.plain_input().map(|plain| *input = plain).is_some())
    {
        return Ok(operation(inputs)?);
    }
    let (settled, is_shared) = settle(name, &operands)?;
    let result = operation(std::array::from_fn(|nth| settled[nth].plain_input().expect("all are settled")))?;
    Ok(if is_shared { sharing::detach(result)? } else { result })
}

/// The operands in their plain forms, and whether one is still shared.
#[cold]
fn settle(name: &str, operands: &[&Operand]) -> Result<(Vec<Operand>, bool)> {
    let arrays = operands.iter().filter_map(|operand| match operand {
        Operand::Array(array) | Operand::Shared(array) => Some(array),
        _ => None,
    });
    // Beneath a broadcast, a copy is smaller than the result, which can then stay pending.
    let common = broadcast_shapes(name, &arrays.clone().map(Array::shape).collect::<Vec<_>>());
    let is_kept = |array: &Array| common.as_ref().is_ok_and(|shape| sharing::is_as_large(array, shape));
    let Some(partner) = arrays.max_by_key(|array| array.dtype().class()) else {
        return Ok((numbers_as_arrays(name, operands)?, false));
    };
    let is_absorbed = |dtype: DType| {
        operands.len() == 2 && dtype.class() == Class::Float && partner.dtype().promote(dtype) == partner.dtype()
    };
    let settle = |operand: &&Operand| {
        Ok(match (operand, operand.input_for(name, partner.dtype())?) {
            // As a weak number it has the same value and gives the same type, and needs no node.
            (Operand::Strong(value, dtype), _) if is_absorbed(*dtype) => Operand::Weak(*value),
            (Operand::Strong(_, dtype), value) => Operand::Array(Array::full([], value, *dtype, partner.device())?),
            (Operand::Shared(array), _) if !is_kept(array) => Operand::Array(sharing::detach(array.clone())?),
            (_, Input::Array(array)) => Operand::Array(array.clone()),
            (_, Input::Scalar(value)) => Operand::Weak(value),
        })
    };
    let is_shared = operands.iter().any(|operand| matches!(operand, Operand::Shared(array) if is_kept(array)));
    Ok((operands.iter().map(settle).collect::<Result<_>>()?, is_shared))
}

/// With no array to follow, as in `sqrt(2)`, numbers go to the default device. Beside a NumPy scalar, Python's stay weak.
fn numbers_as_arrays(name: &str, numbers: &[&Operand]) -> Result<Vec<Operand>> {
    let device = Python::attach(|py| crate::device::or_default(py, None))?;
    let has_types = numbers.iter().any(|number| matches!(number, Operand::Strong(..)));
    let place = |number: &&Operand| {
        let dtype = match **number {
            Operand::Strong(_, dtype) => dtype,
            Operand::Weak(value) if has_types => return Ok(Operand::Weak(value)),
            Operand::Weak(value @ Scalar::Int(_)) if !value.fits(DType::Int64) && value.fits(DType::UInt64) => {
                DType::UInt64
            }
            Operand::Weak(value) => weak_type(value.class(), &device),
            _ => device.default_float(),
        };
        let value = number.input_for(name, dtype)?;
        Ok(Operand::Array(Python::attach(|py| released(py, || Array::full([], value, dtype, &device)))?))
    };
    numbers.iter().map(place).collect()
}

/// The value of a Python number or a NumPy scalar.
pub fn number(name: &str, object: &Bound<PyAny>) -> Result<Scalar> {
    if let Ok(array) = object.cast::<PyArray>()
        && array.get().size(object.py()) == 1
    {
        return array.get().element(object.py());
    }
    match Operand::parse(object)? {
        Some(Operand::Weak(value) | Operand::Strong(value, _)) => Ok(value),
        Some(Operand::Huge(value)) => Ok(Scalar::Float(value)),
        _ => host_only!("{name}: expected a number, not {}", object.get_type().name()?),
    }
}

/// Whether `object` holds elements on the host.
pub fn is_host_data(object: &Bound<PyAny>) -> bool {
    object.is_instance_of::<PyUntypedArray>()
        || object.is_instance_of::<PyList>()
        || object.is_instance_of::<PyTuple>()
        || object.is_instance_of::<PyRange>()
}
