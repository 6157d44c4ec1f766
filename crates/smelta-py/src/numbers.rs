//! Single elements and known scalars, which need no array at all. Each function gives up on any case but
//! the plain one, and leaves that and its errors to the general way.

use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyTuple};
use smelta::Device;
use smelta::internal::{self, Number};
use smelta_core::{Op, Scalar};

use crate::array::{Access, PyArray};
use crate::scalar::{PyScalar, ScalarValue};

/// The most integers in a key that is read here.
const MAX_RANK: usize = 6;

/// A Python number, or a scalar whose value is known and its device.
#[derive(Clone, Copy)]
pub struct Known<'a>(Number, Option<&'a Device>);

impl<'a> Known<'a> {
    #[inline]
    pub fn of(array: &'a PyArray) -> Option<Self> {
        let scalar = array.scalar()?;
        Some(Self(Number::Strong(scalar.constant()?), Some(&scalar.device)))
    }

    #[inline]
    pub fn parse(object: &'a Bound<PyAny>) -> Option<Self> {
        let weak = if let Ok(float) = object.cast_exact::<PyFloat>() {
            Scalar::Float(float.value())
        } else if object.is_exact_instance_of::<PyInt>() {
            Scalar::Int(object.extract::<i64>().ok()?.into())
        } else {
            return Self::of(object.cast_exact::<PyScalar>().ok()?.as_super().get());
        };
        Some(Self(Number::Weak(weak), None))
    }

    fn suits(&self, device: &Device) -> bool {
        self.1.is_none_or(|own| own == device)
    }
}

/// A row of the op table, if all its operands are known.
#[inline]
pub fn apply<const N: usize>(op: Op, operands: [Option<Known>; N]) -> Option<PyArray> {
    let device = operands.iter().find_map(|operand| operand.as_ref()?.1)?;
    let mut numbers = [operands[0]?.0; N];
    for (number, operand) in numbers.iter_mut().zip(&operands) {
        *number = operand.as_ref().filter(|operand| operand.suits(device))?.0;
    }
    Some(ScalarValue::known(internal::apply_to_numbers(op, numbers, device)?, device).into())
}

/// Lends the entries of a key, if they are all Python's integers.
#[inline]
fn with_integers<T>(key: &Bound<PyAny>, action: impl FnOnce(&[isize]) -> Option<T>) -> Option<T> {
    let integer = |entry: &Bound<PyAny>| entry.is_exact_instance_of::<PyInt>().then(|| entry.extract().ok())?;
    let Ok(entries) = key.cast_exact::<PyTuple>() else { return action(&[integer(key)?]) };
    let mut index = [0; MAX_RANK];
    let index = index.get_mut(..entries.len())?;
    for (at, entry) in index.iter_mut().zip(entries.iter_borrowed()) {
        *at = integer(&entry)?;
    }
    action(index)
}

/// `array[key]`, if that is one element.
#[inline]
pub fn element(array: &PyArray, key: &Bound<PyAny>) -> Option<PyArray> {
    with_integers(key, |index| {
        array.with_element(index, |whole, position| {
            Some(PyArray::from(match internal::stored_element(whole, position) {
                Some(constant) => ScalarValue::known(constant, whole.device()),
                None => ScalarValue::unread(internal::element_on_device(whole, position)?),
            }))
        })
    })
}

/// `array[key] = value` for one element. It says whether it assigned.
#[inline]
pub fn set_element(array: &PyArray, key: &Bound<PyAny>, value: &Bound<PyAny>) -> bool {
    let assign = |index: &[isize]| {
        let value = Known::parse(value).filter(|_| array.access() == Access::Writable)?;
        array.with_element(index, |whole, position| {
            (value.suits(whole.device()) && internal::try_set_element(whole, position, value.0)).then_some(())
        })
    };
    with_integers(key, assign).is_some()
}
