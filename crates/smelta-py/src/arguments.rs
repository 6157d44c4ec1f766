//! Shapes, axes and counts as arguments.

use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyTuple};
use smallvec::{SmallVec, smallvec};
use smelta::{Array, Axes};
use smelta_core::{MAX_RANK, Shape, ShapeText};

use crate::error::{Result, raise};

/// One integer, or a sequence with at most one for each axis.
pub struct Integers(pub SmallVec<[isize; 4]>);

impl FromPyObject<'_, '_> for Integers {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        if let Ok(items) = object.cast_exact::<PyTuple>()
            && items.len() <= MAX_RANK
        {
            let mut integers = SmallVec::new();
            for item in items.iter_borrowed() {
                integers.push(integer(&item)?);
            }
            return Ok(Self(integers));
        }
        if object.is_instance_of::<PyInt>() || object.len().is_err() {
            return Ok(Self(smallvec![integer(&object)?]));
        }
        let count = object.len()?;
        if count > MAX_RANK {
            raise!(Shape, "{count} axes are more than the limit of {MAX_RANK}");
        }
        object.try_iter()?.take(count).map(|item| integer(&item?)).collect::<PyResult<_>>().map(Self)
    }
}

fn integer(object: &Bound<PyAny>) -> PyResult<isize> {
    if object.is_instance_of::<PyBool>() {
        raise!(DType, "a length or an axis must be an integer, not a bool");
    }
    object.extract()
}

impl Integers {
    /// The arguments of a method such as `reshape`, which takes `2, 3` as well as `(2, 3)`.
    pub fn spread(arguments: &Bound<PyTuple>) -> PyResult<Self> {
        if arguments.len() == 1 { arguments.get_item(0)?.extract() } else { arguments.extract() }
    }

    pub fn axes(&self) -> Axes {
        self.0.as_slice().into()
    }

    pub fn shape(&self, name: &str) -> Result<Shape> {
        if self.0.iter().any(|&extent| extent < 0) {
            raise!(Shape, "{name}: the shape {} has a negative length", ShapeText(&self.0));
        }
        Ok(self.0.iter().map(|extent| extent.unsigned_abs()).collect())
    }
}

/// The axes that an `axis` argument names. `None` names them all.
pub fn axes(axis: Option<Integers>) -> Axes {
    axis.map_or_else(|| (..).into(), |axis| axis.axes())
}

/// The array and the axis for a NumPy function that flattens the array when `axis` is `None`.
pub fn or_flattened(x: Array, axis: Option<isize>) -> smelta::Result<(Array, isize)> {
    match axis {
        Some(axis) => Ok((x, axis)),
        None if x.ndim() == 1 => Ok((x, 0)),
        None => Ok((x.reshape([-1])?, 0)),
    }
}

/// The number of a diagonal. Any integer will do, since those far outside a matrix are all alike.
pub fn diagonal(object: &Bound<PyAny>) -> PyResult<isize> {
    match object.extract::<isize>() {
        Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
            Ok(if object.call_method0("__index__")?.lt(0)? { isize::MIN } else { isize::MAX })
        }
        outcome => outcome,
    }
}

/// A number of things, which can't be negative.
pub fn count(name: &str, what: &str, count: isize) -> Result<usize> {
    match usize::try_from(count) {
        Ok(count) => Ok(count),
        Err(_) => raise!(InvalidArgument, "{name}: the number of {what} is {count}, and can't be negative"),
    }
}
