//! Indexing, assignment and iteration.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyRange, PySlice, PyTuple};
use smallvec::{SmallVec, smallvec};
use smelta::Index;
use smelta::internal::layouts;

use crate::array::PyArray;
use crate::error::{Result, raise};
use crate::host::upload_like;
use crate::operand::{Operand, is_host_data};

fn parse(key: &Bound<PyAny>) -> Result<SmallVec<[Index; 4]>> {
    match key.cast::<PyTuple>() {
        Ok(entries) => entries.iter_borrowed().map(|entry| parse_entry(&entry)).collect(),
        Err(_) => Ok(smallvec![parse_entry(key)?]),
    }
}

fn parse_entry(entry: &Bound<PyAny>) -> Result<Index> {
    let py = entry.py();
    if entry.is_instance_of::<PySlice>() {
        let (mut start, mut stop, mut step) = (0, 0, 0);
        // SAFETY: `entry` is a live slice, and the pointers are to locals.
        if unsafe { pyo3::ffi::PySlice_Unpack(entry.as_ptr(), &mut start, &mut stop, &mut step) } < 0 {
            return Err(PyErr::fetch(py).into());
        }
        return Ok(Index::Range { start: Some(start), stop: Some(stop), step });
    }
    if entry.is_none() {
        return Ok(Index::NewAxis);
    }
    if entry.is(py.Ellipsis()) {
        return Ok(Index::Ellipsis);
    }
    let is_bool = entry.is_instance_of::<PyBool>();
    match entry.extract() {
        Ok(position) if !is_bool => Ok(Index::At(position)),
        Err(error) if error.is_instance_of::<pyo3::exceptions::PyOverflowError>(py) => {
            raise!(Index, "an index of over {} bits is out of bounds", isize::BITS - 1)
        }
        Err(error) if !error.is_instance_of::<pyo3::exceptions::PyTypeError>(py) => Err(error.into()),
        _ if is_bool || is_host_data(entry) || entry.is_instance_of::<PyArray>() => {
            raise!(Index, "indexing by booleans or by arrays of integers isn't supported")
        }
        _ => raise!(Index, "an index must be an integer, a slice, None or ..., not {}", entry.get_type().name()?),
    }
}

#[pymethods]
impl PyArray {
    fn __getitem__(slf: &Bound<Self>, key: &Bound<PyAny>) -> Result<Self> {
        let (py, array, index) = (slf.py(), slf.get(), parse(key)?);
        let layout = layouts::slice(&array.layout(py), &index)?;
        // One element is a snapshot, as NumPy's scalars are.
        let is_element = layout.shape.is_empty() && !index.contains(&Index::Ellipsis);
        Ok(if is_element { array.value_at(py, &layout)?.into() } else { Self::view(slf, layout) })
    }

    fn __setitem__(&self, key: &Bound<PyAny>, value: &Bound<PyAny>) -> Result<()> {
        let py = key.py();
        let region = layouts::slice(&self.layout(py), &parse(key)?)?;
        // `x[a:b] += 1` has already written through the view that it now assigns.
        if value.cast_exact::<Self>().is_ok_and(|value| value.get().is_window_on(py, self, &region)) {
            return self.check_writable();
        }
        let value = match Operand::parse(value)? {
            Some(value) => value,
            None => Operand::Array(upload_like(value, self)?),
        };
        self.assign(py, &region, value.input_for("assignment", self.dtype(py).0)?)
    }

    fn __delitem__(&self, _key: &Bound<PyAny>) -> Result<()> {
        raise!(InvalidArgument, "an array's elements can't be deleted")
    }

    fn __len__(&self, py: Python) -> Result<usize> {
        match self.layout(py).shape.first() {
            Some(&length) => Ok(length),
            None => raise!(DType, "an array with no axes has no length, and can't be iterated over"),
        }
    }

    fn __iter__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        items(slf, PyRange::new(slf.py(), 0, slf.get().__len__(slf.py())? as isize)?)
    }

    fn __reversed__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        items(slf, PyRange::new_with_step(slf.py(), slf.get().__len__(slf.py())? as isize - 1, -1, -1)?)
    }
}

/// An iterator that indexes the array at each position when it is reached.
fn items<'py>(array: &Bound<'py, PyArray>, positions: Bound<'py, PyRange>) -> PyResult<Bound<'py, PyAny>> {
    array.py().import("builtins")?.call_method1("map", (array.getattr("__getitem__")?, positions))
}
