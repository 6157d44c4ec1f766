//! Nested lists of numbers as arrays. Programs build small matrices so in their innermost loops.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use smallvec::SmallVec;
use smelta::{DType, Device};
use smelta_core::{Class, MAX_RANK, Scalar, Shape};

use crate::at_hand::Place;

type Object<'py> = Bound<'py, PyAny>;

/// The elements of nested lists, in row-major order.
pub struct Numbers {
    pub bytes: SmallVec<[u8; 256]>,
    pub dtype: DType,
    pub shape: Shape,
}

pub fn is_nest(object: &Object) -> bool {
    object.is_exact_instance_of::<PyList>() || object.is_exact_instance_of::<PyTuple>()
}

/// Visits the items of a list or a tuple of that length, until one gives up.
#[inline]
fn each_item(nest: &Object, length: usize, mut visit: impl FnMut(&Object) -> Option<()>) -> Option<()> {
    match nest.cast_exact::<PyList>() {
        Ok(list) => (list.len() == length).then(|| list.iter().try_for_each(|item| visit(&item)))?,
        Err(_) => {
            let tuple = nest.cast_exact::<PyTuple>().ok().filter(|tuple| tuple.len() == length)?;
            tuple.iter_borrowed().try_for_each(|item| visit(&item))
        }
    }
}

/// Visits each number and its type, as long as the nest has that shape and the host has their values.
fn each_number(nest: &Object, shape: &[usize], visit: &mut impl FnMut(Scalar, DType) -> Option<()>) -> Option<()> {
    match shape {
        [length] => each_item(nest, *length, |item| {
            let (number, dtype) = Place::parse(item)?.typed_number()?;
            visit(number, dtype)
        }),
        _ => each_item(nest, shape[0], |item| each_number(item, &shape[1..], visit)),
    }
}

/// The numbers, in the type asked for or else their common one. It leaves any but the plain cases to NumPy.
pub fn numbers(nest: &Object, dtype: Option<DType>, device: &Device) -> Option<Numbers> {
    let (mut shape, mut leading) = (Shape::new(), nest.clone());
    while is_nest(&leading) && shape.len() < MAX_RANK {
        shape.push(leading.len().ok()?);
        leading = leading.get_item(0).ok()?;
    }
    // Most lists have one type, and so take one pass.
    let (is_given, mut dtype) = (dtype.is_some(), dtype.unwrap_or(Place::parse(&leading)?.typed_number()?.1));
    while device.supports(dtype) && !shape.is_empty() {
        let (mut bytes, mut common, size) = (SmallVec::new(), dtype, dtype.size());
        bytes.try_reserve(shape.iter().try_fold(size, |all, &length| all.checked_mul(length))?).ok()?;
        each_number(nest, &shape, &mut |number, own| {
            match number {
                Scalar::Float(value) if dtype == DType::Float64 => bytes.extend_from_slice(&value.to_le_bytes()),
                _ if own != dtype && !is_given && own.promote(dtype) != dtype => common = common.promote(own),
                _ if number.fits(dtype) && number.class() <= dtype.class().max(Class::Signed).max(Class::Unsigned) => {
                    bytes.extend_from_slice(&number.to_bits(dtype)[..size]);
                }
                _ => return None,
            }
            Some(())
        })?;
        if common == dtype {
            return Some(Numbers { bytes, dtype, shape });
        }
        dtype = common;
    }
    None
}
