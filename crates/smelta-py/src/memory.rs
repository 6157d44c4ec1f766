//! What NumPy tells of an array's memory, and lets a program do with it. Here that is the array's place in its cell.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smelta::internal::layouts;
use smelta::{Array, sharing};
use smelta_core::{Layout, ShapeText};

use crate::arguments::Integers;
use crate::array::{Access, PyArray, Storage, lock};
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::gil::released;

/// NumPy's `order` argument.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    C,
    F,
    /// Column-major for an array that is just that, and otherwise row-major.
    A,
    /// That of the array's strides, or for a copy, as `A`.
    K,
}

impl FromPyObject<'_, '_> for Order {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(match object.extract::<Option<&str>>()? {
            Some("C" | "c") => Self::C,
            Some("F" | "f") => Self::F,
            Some("A" | "a") => Self::A,
            Some("K" | "k") | None => Self::K,
            Some(other) => raise!(InvalidArgument, "the order must be 'C', 'F', 'A' or 'K', not {other:?}"),
        })
    }
}

impl Order {
    /// Whether it means column-major, for what is made from an array.
    #[inline]
    pub fn is_fortran(self, py: Python, model: &PyArray) -> bool {
        self == Self::F || self != Self::C && !Self::C.holds(py, model) && Self::F.holds(py, model)
    }

    /// Whether an array already lies so.
    #[inline]
    pub fn holds(self, py: Python, x: &PyArray) -> bool {
        match self {
            Self::C => x.owns_cell() || x.layout(py).is_contiguous() && !x.is_part(),
            Self::F => layouts::transpose(&x.layout(py)).is_contiguous() && !x.is_part(),
            Self::A | Self::K => true,
        }
    }
}

/// What was made from `model`, or is that itself, in the order asked for.
#[inline]
pub fn in_order<'py>(x: Bound<'py, PyArray>, model: &Bound<PyAny>, order: Order) -> Result<Bound<'py, PyArray>> {
    let py = x.py();
    let is_fortran = model.cast::<PyArray>().map_or(order == Order::F, |model| order.is_fortran(py, model.get()));
    match if is_fortran { Order::F } else { order }.holds(py, x.get()) {
        true => Ok(x),
        false => Ok(laid_out(py, x.get().value(py)?, is_fortran)?.into_pyobject(py)?),
    }
}

/// A new array, which lies in columns if it is to. That decides which of its reshapes are views.
#[inline]
pub fn laid_out(py: Python, value: Array, is_fortran: bool) -> Result<PyArray> {
    if !is_fortran || value.ndim() < 2 {
        return Ok(PyArray::mutable(value));
    }
    let base = Bound::new(py, PyArray::mutable(value.transpose()))?;
    PyArray::view(&base, layouts::transpose(&base.get().layout(py)))
}

#[pymethods]
impl PyArray {
    /// The bytes from one element to the next along each axis, if the array that it is a view of were stored.
    #[getter]
    fn strides<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let size = self.whole(py)?.dtype().size() as isize;
        Ok(PyTuple::new(py, self.layout(py).strides.iter().map(|stride| stride * size))?)
    }

    /// The array that it is a view of, if any.
    #[getter]
    fn base(&self, py: Python) -> Option<Py<Self>> {
        if let Storage::Window { owner, .. } = self.storage() { Some(owner.clone_ref(py)) } else { None }
    }

    /// Changes the shape and the size in place. New elements are zero. With `refcheck`, nothing else may refer to it.
    #[pyo3(signature = (*new_shape, refcheck=true))]
    fn resize(slf: &Bound<Self>, new_shape: &Bound<PyTuple>, refcheck: bool) -> Result<()> {
        let (py, this, shape) = (slf.py(), slf.get(), Integers::spread(new_shape)?.shape("resize")?);
        layouts::check_shape("resize", &shape)?;
        let size = shape.iter().product::<usize>();
        if new_shape.is_empty() || size == this.size(py) && this.reshape_in_place(py, &shape)? {
            return Ok(());
        }
        // SAFETY: the object is live.
        let is_held = refcheck && unsafe { pyo3::ffi::Py_REFCNT(slf.as_ptr()) } > 2;
        if is_held || !this.owns_cell() || sharing::is_shared(&this.whole(py)?) {
            raise!(InvalidArgument, "resize: the array is a view, or something else refers to it; use smelta.resize");
        }
        let cell = this.writable_cell()?;
        Ok(released(py, || -> smelta::Result<()> {
            let mut value = lock(cell);
            let kept = value.reshape([-1])?.slice(smelta::s![..size.min(value.size())])?;
            *value = kept.pad_constant([(0, size - kept.size())], false)?.reshape(&shape[..])?;
            Ok(())
        })?)
    }
}

/// Whether it lies in rows, whether in columns, and whether it may be written.
#[pyfunction]
fn _flags(py: Python, x: &PyArray) -> (bool, bool, bool) {
    (Order::C.holds(py, x), Order::F.holds(py, x), x.access() == Access::Writable)
}

#[pyfunction]
fn _set_writable(x: &PyArray, is_writable: bool) -> Result<()> {
    match (x.access(), is_writable) {
        (Access::Writable, false) => x.set_access(Access::Locked),
        (Access::Locked, true) => x.set_access(Access::Writable),
        (Access::ReadOnly | Access::Undeclared, true) => {
            raise!(InvalidArgument, "setflags: this array can't be made writable; write to a copy()")
        }
        _ => {}
    }
    Ok(())
}

/// A view of the same bytes as another type. While it lasts, neither array's operations fuse with later ones.
#[pyfunction]
fn _reinterpret(py: Python, x: &PyArray, dtype: PyDType) -> Result<PyArray> {
    if let Some(value) = x.scalar() {
        let copy = _reinterpret(py, &PyArray::mutable(value.to_array(py)?), dtype)?;
        return Ok(copy.value(py)?.into());
    }
    let Some(loan) = x.lend(py)? else {
        raise!(InvalidArgument, "view: strides can't describe these elements; take a view of a copy()");
    };
    Ok(PyArray::of_whole(loan.reinterpreted(dtype.0)?).with_access(x.access()))
}

/// A view with any strides, in bytes, that stay within the array that `x` is a view of.
#[pyfunction]
fn _as_strided(x: &Bound<PyArray>, shape: Integers, strides: Integers, is_writable: bool) -> Result<PyArray> {
    let (py, shape) = (x.py(), shape.shape("as_strided")?);
    layouts::check_shape("as_strided", &shape)?;
    let whole = x.get().whole(py)?;
    let (size, offset) = (whole.dtype().size() as isize, x.get().layout(py).offset);
    if strides.0.len() != shape.len() || strides.0.iter().any(|stride| stride % size != 0) {
        let strides = ShapeText(&strides.0);
        raise!(InvalidArgument, "as_strided: the strides {strides} must be multiples of {size}, one for each axis");
    }
    let stride = |(&length, stride): (&usize, &isize)| if length > 1 { stride / size } else { 0 };
    let layout = Layout { strides: shape.iter().zip(&strides.0).map(stride).collect(), shape, offset };
    let reach = |sign: i128| {
        let steps = layout.axes().map(|(length, stride)| (length as i128 - 1) * (stride as i128 * sign).max(0));
        offset as i128 + sign * steps.sum::<i128>()
    };
    if layout.size() > 0 && (reach(-1) < 0 || reach(1) >= whole.size() as i128) {
        raise!(InvalidArgument, "as_strided: the view reaches beyond the {} elements that there are", whole.size());
    }
    let is_writable = is_writable && !may_overlap(&layout);
    let view = PyArray::view(x, layout)?;
    Ok(if is_writable { view } else { view.read_only() })
}

/// Whether an axis steps by less than the span of those that step by less.
fn may_overlap(layout: &Layout) -> bool {
    let mut axes: Vec<_> =
        layout.axes().filter(|axis| axis.0 > 1).map(|axis| (axis.1.unsigned_abs(), axis.0)).collect();
    axes.sort_unstable();
    axes.into_iter().try_fold(0, |span, (step, length)| (step > span).then(|| span + step * (length - 1))).is_none()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _flags, _set_writable, _reinterpret, _as_strided);
    Ok(())
}
