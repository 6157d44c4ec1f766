//! Small operations on what is at hand: numbers, known scalars, and a few stored elements. They borrow their operands
//! and make no recipe. Each gives up on any case but the plain one, and leaves that and its errors to the general way.

use std::cell::Ref;
use std::sync::{Mutex, MutexGuard};

use numpy::PY_ARRAY_API;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyString, PyTuple};
use smelta::internal::{self, AtHand, Fresh, Number};
use smelta::{Array, Device};
use smelta_core::{DType, Layout, Op, Scalar};

use crate::array::{Access, PyArray, Storage};
use crate::scalar::{PyScalar, ScalarValue, State};

/// The most integers in a key that is read here.
const MAX_RANK: usize = 6;

/// Where an operand is.
pub enum Place<'a> {
    /// A number of Python's or NumPy's.
    Host(Number<'static>),
    Scalar(Ref<'a, State>, &'a Device),
    /// A cell, or a window on it.
    Cell(&'a Mutex<Array>, Option<Ref<'a, Layout>>),
}

impl<'a> Place<'a> {
    #[inline(always)]
    pub fn of(py: Python<'a>, array: &'a PyArray) -> Option<Self> {
        match array.storage() {
            Storage::Scalar(scalar) if scalar.is_weak => None,
            Storage::Scalar(scalar) => Some(Self::Scalar(scalar.state(py), &scalar.device)),
            Storage::Cell(cell) => Some(Self::Cell(cell, None)),
            Storage::Window { layout, part: None, .. } => Some(Self::Cell(array.cell()?, Some(layout.borrow(py)))),
            Storage::Window { .. } => None,
        }
    }

    #[inline(always)]
    pub fn parse(object: &'a Bound<PyAny>) -> Option<Self> {
        if let Ok(array) = object.cast_exact::<PyArray>() {
            Self::of(object.py(), array.get())
        } else if let Ok(scalar) = object.cast_exact::<PyScalar>() {
            Self::of(object.py(), scalar.as_super().get()).or_else(|| weak_number(object).map(Self::Host))
        } else if let Ok(float) = object.cast_exact::<PyFloat>() {
            Some(Self::Host(Number::Float(float.value())))
        } else if let Some(integer) = integer(object) {
            Some(Self::Host(Number::Int(integer as i64)))
        } else {
            numpy_number(object).map(Self::Host)
        }
    }

    #[inline(always)]
    fn cell(&self) -> Option<&'a Mutex<Array>> {
        if let Self::Cell(cell, _) = *self { Some(cell) } else { None }
    }

    /// Its value and any device, if it is a number that the host has.
    #[inline(always)]
    fn number(&self) -> Option<(Number<'_>, Option<&'a Device>)> {
        match self {
            &Self::Host(number) => Some((number, None)),
            Self::Scalar(state, device) if let State::Known(constant) = &**state => {
                Some((Number::Strong(constant), Some(device)))
            }
            _ => None,
        }
    }

    /// The same, with the type that it has in a list.
    #[inline(always)]
    pub fn typed_number(&self) -> Option<(Scalar, DType)> {
        Some(match self.number()?.0 {
            Number::Float(value) => (Scalar::Float(value), DType::Float64),
            Number::Int(value) => (Scalar::Int(value.into()), DType::Int64),
            Number::Strong(constant) => (Scalar::from_bytes(&constant.bits, constant.dtype), constant.dtype),
            Number::Word(dtype, word) => (Scalar::from_bytes(&word.to_le_bytes(), dtype), dtype),
        })
    }

    /// The operand, given the value in its cell.
    #[inline(always)]
    fn at_hand<'b>(&'b self, whole: Option<&'b Array>) -> Option<AtHand<'b>> {
        match self {
            Self::Scalar(state, _) if let State::Unread(array) = &**state => AtHand::stored(array, None),
            Self::Cell(_, window) => AtHand::stored(whole?, window.as_deref()),
            _ => self.number().map(|(number, device)| AtHand::Number(number, device)),
        }
    }
}

/// The values in the cells of two operands, which no thread can change meanwhile.
struct Locks<'a>([Option<MutexGuard<'a, Array>>; 2]);

impl<'a> Locks<'a> {
    #[inline(always)]
    fn take(first: &Place<'a>, second: &Place<'a>) -> Option<Self> {
        let lock = |cell: Option<&'a Mutex<Array>>| cell.map_or(Some(None), |cell| cell.try_lock().ok().map(Some));
        let other = second.cell().filter(|&cell| !first.cell().is_some_and(|own| std::ptr::eq(own, cell)));
        Some(Self([lock(first.cell())?, lock(other)?]))
    }

    #[inline(always)]
    fn operands<'b>(&'b self, first: &'b Place, second: &'b Place) -> Option<[AtHand<'b>; 2]> {
        let [own, other] = [self.0[0].as_deref(), self.0[1].as_deref()];
        Some([first.at_hand(own)?, second.at_hand(other.or(own))?])
    }
}

#[inline(always)]
fn result(fresh: Fresh) -> PyArray {
    match fresh.number() {
        Some(constant) => ScalarValue::known(constant, fresh.device()).into(),
        None if fresh.shape().is_empty() => ScalarValue::unread(fresh.into_array()).into(),
        None => PyArray::of_whole(fresh.into_array()),
    }
}

/// A row of the op table on one operand.
#[inline]
pub fn unary(py: Python, op: Op, operand: Option<Place>) -> Option<PyArray> {
    let operand = operand?;
    if let Some((number, device)) = operand.number() {
        let Some(device) = device else { return apply_to_host_numbers(py, op, [number]).map(PyArray::from) };
        return Some(ScalarValue::known(internal::apply_to_numbers(op, [number], device)?, device).into());
    }
    let whole = operand.cell().map(Mutex::try_lock).transpose().ok()?;
    internal::apply_at_hand(op, [operand.at_hand(whole.as_deref())?]).map(result)
}

/// The same on two.
#[inline(never)]
pub fn binary<'py>(op: Op, left: &Bound<'py, PyAny>, right: &Bound<PyAny>) -> Option<PyResult<Bound<'py, PyArray>>> {
    let (py, first, second) = (left.py(), Place::parse(left)?, Place::parse(right)?);
    if let (Some((x, own)), Some((y, other))) = (first.number(), second.number()) {
        let Some(device) = own.or(other) else { return Some(apply_to_host_numbers(py, op, [x, y])?.into_object(py)) };
        other.is_none_or(|other| other == device).then_some(())?;
        return Some(ScalarValue::known(internal::apply_to_numbers(op, [x, y], device)?, device).into_object(py));
    }
    Some(combined(&first, &second, |operands| internal::apply_at_hand(op, operands))?.into_pyobject(py))
}

/// With no array to follow, as in `sqrt(2)`, numbers go to the default device. Beside a NumPy scalar, Python's stay weak.
#[inline(never)]
fn apply_to_host_numbers<const N: usize>(py: Python, op: Op, numbers: [Number; N]) -> Option<ScalarValue> {
    let device = crate::device::or_default(py, None).ok().filter(|device| device.supports(DType::Float64))?;
    let are_weak = numbers.iter().all(|number| matches!(number, Number::Int(_) | Number::Float(_)));
    let numbers = numbers.map(|number| match number {
        Number::Int(value) if are_weak => Number::Word(DType::Int64, value as u64),
        Number::Float(value) if are_weak => Number::Word(DType::Float64, value.to_bits()),
        typed => typed,
    });
    Some(ScalarValue::known(internal::apply_to_numbers(op, numbers, &device)?, &device))
}

/// The product of matrices or vectors.
#[inline]
pub fn product(first: &Bound<PyAny>, second: &Bound<PyAny>) -> Option<PyArray> {
    combined(&Place::parse(first)?, &Place::parse(second)?, internal::multiply_at_hand)
}

#[inline(never)]
fn combined(first: &Place, second: &Place, combine: impl FnOnce([AtHand; 2]) -> Option<Fresh>) -> Option<PyArray> {
    combine(Locks::take(first, second)?.operands(first, second)?).map(result)
}

/// `array op= other`.
pub fn in_place(op: Op, array: &PyArray, other: &Bound<PyAny>) -> Option<()> {
    let own = Place::of(other.py(), array).filter(|_| array.access() == Access::Writable)?;
    let other = Place::parse(other)?;
    let mut locks = Locks::take(&own, &other)?;
    let fresh = internal::apply_at_hand(op, locks.operands(&own, &other)?)?;
    let (Place::Cell(_, window), [Some(whole), _]) = (&own, &mut locks.0) else { return None };
    fresh.replace(whole, window.as_deref()).then_some(())
}

/// Assigns to some positions of an array's cell.
#[inline]
pub fn assign(array: &PyArray, region: &Layout, value: &Bound<PyAny>) -> Option<()> {
    let cell = Place::of(value.py(), array).filter(|_| array.access() == Access::Writable)?.cell()?;
    write(&mut *cell.try_lock().ok()?, region, value)
}

/// It gives up on a value in the same cell, whose lock is taken.
#[inline]
fn write(whole: &mut Array, region: &Layout, value: &Bound<PyAny>) -> Option<()> {
    let value = Place::parse(value)?;
    let source = value.cell().map(Mutex::try_lock).transpose().ok()?;
    value.at_hand(source.as_deref())?.write_to(whole, region).then_some(())
}

#[inline(never)]
fn weak_number(object: &Bound<PyAny>) -> Option<Number<'static>> {
    let scalar = object.cast_exact::<PyScalar>().ok()?.as_super().get().scalar()?;
    let State::Known(known) = *scalar.state(object.py()) else { return None };
    match Scalar::from_bytes(&known.bits, known.dtype) {
        Scalar::Float(value) => Some(Number::Float(value)),
        Scalar::Int(value) => value.try_into().ok().map(Number::Int),
        _ => None,
    }
}

/// One of NumPy's commonest scalars.
#[inline(never)]
fn numpy_number(object: &Bound<PyAny>) -> Option<Number<'static>> {
    const DTYPES: [DType; 4] = [DType::Float64, DType::Int64, DType::Float32, DType::Int32];
    static TYPES: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
    let py = object.py();
    let import =
        || DTYPES.iter().map(|dtype| Ok(py.import("numpy")?.getattr(dtype.name())?.unbind())).collect::<PyResult<_>>();
    let place = TYPES
        .get_or_try_init(py, import)
        .ok()?
        .iter()
        .position(|class| class.as_ptr() == object.get_type_ptr().cast())?;
    let mut word = 0u64;
    // SAFETY: it is one of NumPy's scalars, of 8 bytes at most.
    unsafe { PY_ARRAY_API.PyArray_ScalarAsCtype(py, object.as_ptr(), (&raw mut word).cast()) };
    Some(Number::Word(DTYPES[place], word))
}

/// A Python integer that isn't a bool, if it fits.
#[inline(always)]
pub fn integer(object: &Bound<PyAny>) -> Option<isize> {
    object.is_exact_instance_of::<PyInt>().then(|| object.extract().ok())?
}

/// The same, or an integer scalar whose value the host has.
#[inline(always)]
pub fn position(object: &Bound<PyAny>) -> Option<isize> {
    integer(object).or_else(|| {
        let scalar = object.cast_exact::<PyScalar>().ok()?.as_super().get().scalar()?;
        match *scalar.state(object.py()) {
            State::Known(known) if known.dtype == DType::Int64 => Some(u128::from_le_bytes(known.bits) as isize),
            _ => None,
        }
    })
}

/// Lends the entries of a key, if they are all such.
#[inline]
fn with_integers<T>(key: &Bound<PyAny>, action: impl FnOnce(&[isize]) -> Option<T>) -> Option<T> {
    let Ok(entries) = key.cast_exact::<PyTuple>() else { return action(&[position(key)?]) };
    let (entries, mut index) = (entries.iter_borrowed(), [0; MAX_RANK]);
    let index = index.get_mut(..entries.len())?;
    for (at, entry) in index.iter_mut().zip(entries) {
        *at = position(&entry)?;
    }
    action(index)
}

/// Lends the value in an array's cell and the position there of the element at a key, if that is in range.
#[inline(always)]
fn with_element<T>(
    array: &PyArray,
    key: &Bound<PyAny>,
    action: impl FnOnce(&mut Array, usize) -> Option<T>,
) -> Option<T> {
    let within = |at: isize, length: usize| {
        let at = if at < 0 { at + length as isize } else { at };
        ((at as usize) < length).then_some(at)
    };
    with_integers(key, |index| {
        let Place::Cell(cell, window) = Place::of(key.py(), array)? else { return None };
        let mut whole = cell.try_lock().ok()?;
        let position = match window {
            None if whole.ndim() == index.len() => {
                let mut axes = index.iter().zip(whole.shape());
                axes.try_fold(0, |position, (&at, &length)| Some(position * length as isize + within(at, length)?))
            }
            Some(window) if window.shape.len() == index.len() => {
                let step = |position, (&at, (length, stride))| Some(position + within(at, length)? * stride);
                index.iter().zip(window.axes()).try_fold(window.offset, step)
            }
            _ => None,
        }?;
        action(&mut whole, position as usize)
    })
}

/// `array[key]`, if that is one element.
#[inline]
pub fn element<'py>(array: &PyArray, key: &Bound<'py, PyAny>) -> Option<PyResult<Bound<'py, PyArray>>> {
    with_element(array, key, |whole, position| {
        Some(match internal::stored_element(whole, position) {
            Some(constant) => ScalarValue::known(constant, whole.device()).into_object(key.py()),
            None => ScalarValue::unread(internal::element_on_device(whole, position)?).into_object(key.py()),
        })
    })
}

/// `array[key] = value` for one element.
#[inline]
pub fn set_element(array: &PyArray, key: &Bound<PyAny>, value: &Bound<PyAny>) -> Option<()> {
    (array.access() == Access::Writable).then_some(())?;
    with_element(array, key, |whole, position| write(whole, &internal::point(position), value))
}

/// `array[indices]`, for an array of integers that are known to be in range.
pub fn gather(array: &PyArray, key: &Bound<PyAny>) -> Option<PyArray> {
    let indices = Place::of(key.py(), key.cast_exact::<PyArray>().ok()?.get())?;
    let Place::Cell(cell, window) = Place::of(key.py(), array)? else { return None };
    let (table, whole) = (cell.try_lock().ok()?, indices.cell()?.try_lock().ok()?);
    internal::gather_at_hand(&table, window.as_deref(), indices.at_hand(Some(&whole))?).map(result)
}

/// The call of one of NumPy's ufuncs on two operands, which is the way of `numpy.float64(2) * x`.
pub fn ufunc<'py>(arguments: &Bound<'py, PyTuple>) -> Option<PyResult<Bound<'py, PyArray>>> {
    const OPS: [Op; 4] = [Op::Multiply, Op::Add, Op::Subtract, Op::Divide];
    static UFUNCS: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
    let py = arguments.py();
    let import = || OPS.iter().map(|op| Ok(py.import("numpy")?.getattr(op.name())?.unbind())).collect::<PyResult<_>>();
    let item = |nth| arguments.get_borrowed_item(nth).ok();
    let ufunc = item(0).filter(|_| arguments.len() == 4)?;
    let place = UFUNCS.get_or_try_init(py, import).ok()?.iter().position(|known| ufunc.is(known))?;
    (*item(1)?.cast_exact::<PyString>().ok()? == "__call__").then(|| binary(OPS[place], &*item(2)?, &*item(3)?))?
}
