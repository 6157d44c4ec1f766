//! Indexing, assignment and iteration.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

use numpy::PyUntypedArray;
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PySlice, PyTuple};
use smallvec::SmallVec;
use smelta::Index;
use smelta::internal;

use crate::array::PyArray;
use crate::at_hand;
use crate::error::{Result, raise};
use crate::gil::released;
use crate::host::as_index;
use crate::operand::Operand;

/// What is between the brackets.
#[derive(Default)]
pub struct Key {
    pub index: SmallVec<[Index; 4]>,
    /// Whether an entry was an array. Even one with no axes, which is read as a position, makes the result a copy.
    has_array: bool,
}

impl Key {
    pub fn parse(key: &Bound<PyAny>, indexed: &PyArray) -> Result<Self> {
        let mut parsed = Self::default();
        parsed.fill(key, indexed).map(|()| parsed)
    }

    /// As [`Key::parse`], without moving it.
    #[inline]
    fn fill(&mut self, key: &Bound<PyAny>, indexed: &PyArray) -> Result<()> {
        if key.is_exact_instance_of::<PySlice>() {
            return self.push(key, indexed);
        }
        match key.cast_exact::<PyTuple>().or_else(|_| key.cast()) {
            Ok(entries) => entries.iter_borrowed().try_for_each(|entry| self.push(&entry, indexed)),
            Err(_) => self.push(key, indexed),
        }
    }

    #[inline(always)]
    fn push(&mut self, entry: &Bound<PyAny>, indexed: &PyArray) -> Result<()> {
        if entry.is_exact_instance_of::<PySlice>() {
            let (mut start, mut stop, mut step) = (0, 0, 0);
            // SAFETY: `entry` is a live slice, and the pointers are to locals.
            if unsafe { pyo3::ffi::PySlice_Unpack(entry.as_ptr(), &mut start, &mut stop, &mut step) } < 0 {
                return Err(PyErr::fetch(entry.py()).into());
            }
            self.index.push(Index::Range { start: Some(start), stop: Some(stop), step });
        } else if let Some(position) = at_hand::position(entry) {
            self.index.push(Index::At(position));
        } else {
            // A scalar is of a subclass, and indexes as an integer does.
            self.has_array |= entry.is_exact_instance_of::<PyArray>() || entry.is_instance_of::<PyUntypedArray>();
            self.index.push(parse_entry(entry, indexed)?);
        }
        Ok(())
    }

    fn is_basic(&self) -> bool {
        !self.index.iter().any(Index::is_array)
    }
}

fn parse_entry(entry: &Bound<PyAny>, indexed: &PyArray) -> Result<Index> {
    let py = entry.py();
    if entry.is_none() {
        return Ok(Index::NewAxis);
    }
    if entry.is(py.Ellipsis()) {
        return Ok(Index::Ellipsis);
    }
    // Asking an array for a position would only raise an error, which is slow.
    if entry.is_instance_of::<PyBool>() || entry.cast_exact::<PyArray>().is_ok_and(|array| array.get().ndim(py) > 0) {
        return as_index(entry, indexed).map(Index::Array);
    }
    match entry.extract() {
        Ok(position) => Ok(Index::At(position)),
        Err(_) if entry.is_instance_of::<PyInt>() => {
            raise!(Index, "an index of over {} bits is out of bounds", isize::BITS - 1)
        }
        Err(error) if !error.is_instance_of::<PyTypeError>(py) && !error.is_instance_of::<PyOverflowError>(py) => {
            Err(error.into())
        }
        Err(_) => as_index(entry, indexed).map(Index::Array),
    }
}

/// `array[key]`, unless that is an element at hand.
#[inline(always)]
fn part(slf: &Bound<PyArray>, given: &Bound<PyAny>) -> Result<PyArray> {
    let (py, array) = (slf.py(), slf.get());
    if given.is_exact_instance_of::<PyArray>()
        && let Some(elements) = at_hand::gather(array, given)
    {
        return Ok(elements);
    }
    let mut key = Key::default();
    key.fill(given, array)?;
    if !key.is_basic() {
        let window = array.layout(py);
        let pick = |whole| Ok(released(py, || internal::pick(&whole, &window, &key.index))?);
        return array.value_from_cell(py, pick).map(PyArray::from);
    }
    let layout = array.slice(py, &key.index)?;
    if layout.shape.is_empty() && !key.index.contains(&Index::Ellipsis) {
        return array.element_at(py, &layout);
    }
    if key.has_array || array.scalar().is_some() {
        return array.value_at(py, &layout).map(PyArray::mutable);
    }
    PyArray::view(slf, layout)
}

#[pymethods]
impl PyArray {
    fn __getitem__<'py>(slf: &Bound<'py, Self>, key: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Self>> {
        at_hand::element(slf.get(), key).unwrap_or_else(|| part(slf, key)?.into_pyobject(slf.py()))
    }

    fn __setitem__(&self, key: &Bound<PyAny>, value: &Bound<PyAny>) -> Result<()> {
        if at_hand::set_element(self, key, value).is_some() {
            return Ok(());
        }
        let (py, given, mut key) = (key.py(), key, Key::default());
        key.fill(given, self)?;
        if !key.is_basic() {
            let (window, dtype) = (self.layout(py), self.dtype(py).0);
            let value = Operand::for_assignment(value, self)?;
            let value = value.input_for("assignment", dtype)?;
            if let Some(scalar) = self.scalar().filter(|_| given.is_instance_of::<Self>()) {
                return scalar.assign_masked(py, &key.index, value);
            }
            return self.write(py, &window, |cell, window| internal::set_picked(cell, window, &key.index, value));
        }
        let region = self.slice(py, &key.index)?;
        // `x[a:b] += 1` has already written through the view that it now assigns.
        if value.cast_exact::<Self>().is_ok_and(|value| value.get().is_window_on(py, self, &region)) {
            return self.check_writable();
        }
        if at_hand::assign(self, &region, value).is_some() {
            return Ok(());
        }
        let dtype = self.dtype(py).0;
        self.assign(py, &region, Operand::for_assignment(value, self)?.input_for("assignment", dtype)?)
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

    fn __iter__(slf: Bound<Self>) -> Result<Items> {
        Ok(Items { remaining: slf.get().__len__(slf.py())?.into(), next: 0.into(), step: 1, array: slf.unbind() })
    }

    fn __reversed__(slf: Bound<Self>) -> Result<Items> {
        let length = slf.get().__len__(slf.py())?;
        Ok(Items { remaining: length.into(), next: (length as isize - 1).into(), step: -1, array: slf.unbind() })
    }
}

/// An iterator that indexes the array at each position when it is reached.
#[pyclass(frozen, name = "_Items", module = "smelta._smelta")]
struct Items {
    array: Py<PyArray>,
    // Python's lock orders the changes to these.
    next: AtomicIsize,
    remaining: AtomicUsize,
    step: isize,
}

#[pymethods]
impl Items {
    fn __iter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (position, Some(remaining)) = (self.next.load(Relaxed), self.remaining.load(Relaxed).checked_sub(1)) else {
            return Ok(None);
        };
        self.next.store(position + self.step, Relaxed);
        self.remaining.store(remaining, Relaxed);
        self.array.bind(py).get_item(position).map(Some)
    }
}
