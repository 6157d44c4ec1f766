//! The Python array: NumPy's shared views, built on Rust's values.
//!
//! An array owns a *cell*, which holds a value, or is a *window* on another's cell, or is a *scalar*, which never
//! changes. Reading takes the value as it is then, so later writes don't reach results that are still pending.
//!
//! A cell whose memory is [shared](sharing) with another library keeps its buffer, and is read at once.
//!
//! No thread waits for a cell's lock while it has the GIL.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use pyo3::prelude::*;
use smelta::internal::{self, AtHand, ComplexPart, Input, layouts};
use smelta::sharing::{self, Loan, is_shared};
use smelta::{Array, DType, Device, Index};
use smelta_core::{Api, Layout, fork};

use crate::error::{Result, raise};
use crate::gil::{GilCell, released};
use crate::scalar::{PyScalar, ScalarValue};

/// An n-dimensional array on a device. Make one with `asarray`, `zeros`, `arange` and the like.
/// Calling the class, which is also named `ndarray`, does what `empty` does.
///
/// Operations only record what to compute. Kernels run when a result is read, or at `eval`.
/// As in NumPy, a slice or a transpose is a view: a write through either side shows in the other.
///
/// >>> x = sm.zeros((2, 2), int)
/// >>> x.T[0] = 7
/// >>> (x + 1).tolist()
/// [[8, 1], [8, 1]]
// Naming the base keeps PyO3 from writing the conversion to Python, which has to choose the class.
#[pyclass(frozen, weakref, subclass, sequence, extends = PyAny, name = "Array", module = "smelta")]
pub struct PyArray {
    storage: Storage,
    access: AtomicU8,
}

/// Whether an array may be written.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Writable,
    ReadOnly,
    /// It came in a form that doesn't say. So it isn't written, and may be passed on in that form.
    Undeclared,
    /// The program has made it read-only, and may undo that.
    Locked,
}

/// The wide tag keeps the fields aligned, which makes it quick to move.
#[repr(u64)]
pub enum Storage {
    Cell(Mutex<Array>),
    /// The owner has a cell, and the layout gives row-major positions in its value. Of complex elements it may see
    /// just one part. The layout changes only when `shape` is assigned.
    Window {
        owner: Py<PyArray>,
        layout: Box<GilCell<Layout>>,
        part: Option<ComplexPart>,
    },
    Scalar(ScalarValue),
}

/// An array's elements for the length of one call.
pub struct Reading {
    pub array: Array,
    pub is_shared: bool,
}

impl Reading {
    /// Those in a window on a cell's value.
    fn of(whole: &Array, window: &Layout) -> Result<Self> {
        let is_shared = is_shared(whole);
        Ok(Self {
            array: if is_shared { sharing::read(whole, window) } else { internal::window(whole, window) }?,
            is_shared,
        })
    }

    /// What an operation makes of them, as a value that later writes don't reach.
    #[inline]
    pub fn then(self, operation: impl FnOnce(Array) -> Result<Array>) -> Result<Array> {
        let result = operation(self.array)?;
        Ok(if self.is_shared { sharing::detach(result)? } else { result })
    }

    #[inline]
    pub fn settled(self) -> Result<Array> {
        self.then(Ok)
    }
}

pub fn lock<T>(cell: &Mutex<T>) -> MutexGuard<'_, T> {
    match (cell.try_lock(), fork::check(Api::Cpu)) {
        (Ok(value), _) => value,
        // Its holder stayed behind in the parent.
        (Err(TryLockError::WouldBlock), Err(why)) => panic!("{why}"),
        (attempt, _) => {
            drop(attempt);
            cell.lock().unwrap_or_else(PoisonError::into_inner)
        }
    }
}

/// Runs `action`, which neither blocks nor records an operation, under a cell's lock.
fn peek<T: Send>(py: Python, cell: &Mutex<Array>, action: impl FnOnce(&mut Array) -> T + Send) -> T {
    if let Ok(mut value) = cell.try_lock() {
        return action(&mut value);
    }
    released(py, || action(&mut lock(cell)))
}

/// The result of an operation. As in NumPy, one with no axes is a scalar.
impl From<Array> for PyArray {
    #[inline]
    fn from(value: Array) -> Self {
        if value.ndim() == 0 { ScalarValue::from(value).into() } else { Self::mutable(value) }
    }
}

impl From<ScalarValue> for PyArray {
    #[inline(always)]
    fn from(value: ScalarValue) -> Self {
        Self { storage: Storage::Scalar(value), access: AtomicU8::new(Access::ReadOnly as u8) }
    }
}

impl<'py> IntoPyObject<'py> for PyArray {
    type Target = Self;
    type Output = Bound<'py, Self>;
    type Error = PyErr;

    #[inline]
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match self.storage {
            Storage::Scalar(_) => {
                Ok(Bound::new(py, PyClassInitializer::from(self).add_subclass(PyScalar))?.into_super())
            }
            _ => Bound::new(py, self),
        }
    }
}

impl PyArray {
    /// An array with a cell of its own, even if it has no axes.
    #[inline]
    pub fn mutable(value: Array) -> Self {
        // It is no view to Python, so as in NumPy it mustn't hold on to what it was taken from.
        Self::of_whole(internal::without_base(value))
    }

    /// The same, for a value that is no part of a larger one.
    #[inline]
    pub fn of_whole(value: Array) -> Self {
        Self { storage: Storage::Cell(Mutex::new(value)), access: AtomicU8::new(Access::Writable as u8) }
    }

    #[inline]
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// A copy or a conversion of this one, which is a scalar just if this is.
    pub fn like(&self, value: Array) -> Self {
        if self.scalar().is_some() { value.into() } else { Self::mutable(value) }
    }

    /// A view of the cell behind `array`. The layout derives from [`PyArray::layout`]. As in NumPy, a scalar is copied.
    #[inline]
    pub fn view(array: &Bound<Self>, layout: Layout) -> Result<Self> {
        let (py, this) = (array.py(), array.get());
        let (owner, part) = match &this.storage {
            Storage::Cell(_) => (array.clone().unbind(), None),
            Storage::Window { owner, part, .. } => (owner.clone_ref(py), *part),
            Storage::Scalar(value) if layout.shape.is_empty() => return Ok(value.to_array(py)?.into()),
            Storage::Scalar(value) => return Self::view(&Bound::new(py, Self::mutable(value.to_array(py)?))?, layout),
        };
        let layout = Box::new(GilCell::new(layout));
        Ok(Self { storage: Storage::Window { owner, layout, part }, access: AtomicU8::new(this.access() as u8) })
    }

    /// A view of one part of a complex array's elements.
    pub fn view_of_part(array: &Bound<Self>, chosen: ComplexPart) -> Result<Self> {
        let mut view = Self::view(array, array.get().layout(array.py()))?;
        match &mut view.storage {
            Storage::Window { part, .. } => *part = Some(chosen),
            _ => view = chosen.of(&view.value(array.py())?).into(),
        }
        Ok(view)
    }

    pub fn read_only(self) -> Self {
        self.with_access(Access::ReadOnly)
    }

    pub fn with_access(self, access: Access) -> Self {
        self.set_access(access);
        self
    }

    pub fn set_access(&self, access: Access) {
        self.access.store(access as u8, Relaxed);
    }

    #[inline]
    pub fn access(&self) -> Access {
        [Access::Writable, Access::ReadOnly, Access::Undeclared, Access::Locked][self.access.load(Relaxed) as usize % 4]
    }

    pub fn scalar(&self) -> Option<&ScalarValue> {
        if let Storage::Scalar(value) = &self.storage { Some(value) } else { None }
    }

    /// The type of its elements, and its device.
    pub fn describe(&self, py: Python) -> (DType, Device) {
        match &self.storage {
            Storage::Cell(cell) => peek(py, cell, |value| (value.dtype(), value.device().clone())),
            Storage::Window { owner, part, .. } => {
                let (dtype, device) = owner.get().describe(py);
                (if part.is_some() { dtype.real() } else { dtype }, device)
            }
            Storage::Scalar(value) => (value.dtype, value.device.clone()),
        }
    }

    /// The elements as they are now.
    #[inline]
    pub fn value(&self, py: Python) -> Result<Array> {
        self.read(py)?.settled()
    }

    /// The elements now at some positions of the cell.
    pub fn value_at(&self, py: Python, layout: &Layout) -> Result<Array> {
        self.value_in(&self.whole(py)?, layout)
    }

    /// The same, given the value in its cell.
    pub fn value_in(&self, whole: &Array, layout: &Layout) -> Result<Array> {
        Reading::of(whole, layout)?.then(|elements| Ok(self.own_part(elements)))
    }

    /// The element now at one position of the cell.
    pub fn element_at(&self, py: Python, layout: &Layout) -> Result<Self> {
        let whole = self.whole(py)?;
        internal::finish_update_for(&whole, 1);
        Ok(match internal::element_on_host(&whole, layout.offset as usize).filter(|_| self.part().is_none()) {
            Some(constant) => ScalarValue::known(constant, whole.device()).into(),
            None => self.value_at(py, layout)?.into(),
        })
    }

    /// What `pick` takes from all of the cell's value.
    pub fn value_from_cell(&self, py: Python, pick: impl FnOnce(Array) -> Result<Array>) -> Result<Array> {
        self.read_cell(py)?.then(|whole| Ok(self.own_part(pick(whole)?)))
    }

    /// The elements, with no copy even if they are shared.
    #[inline]
    pub fn read(&self, py: Python) -> Result<Reading> {
        let Storage::Window { layout, .. } = &self.storage else { return self.read_cell(py) };
        let layout = layout.borrow(py).clone();
        let Reading { array, is_shared } = Reading::of(&self.whole(py)?, &layout)?;
        Ok(Reading { array: self.own_part(array), is_shared })
    }

    /// The same for an operand, which is dropped before the next write.
    #[inline]
    pub fn read_for_call(&self, py: Python) -> Result<Reading> {
        match &self.storage {
            Storage::Window { layout, part: None, .. }
                if let whole = self.whole(py)?
                    && !is_shared(&whole) =>
            {
                let layout = layout.borrow(py).clone();
                Ok(Reading { array: internal::window_for_call(whole, layout)?, is_shared: false })
            }
            _ => self.read(py),
        }
    }

    /// The same for all of its cell.
    #[inline]
    fn read_cell(&self, py: Python) -> Result<Reading> {
        match self.whole(py)? {
            whole if is_shared(&whole) => Reading::of(&whole, &Layout::contiguous(whole.shape())),
            array => Ok(Reading { array, is_shared: false }),
        }
    }

    /// Lends the elements to another library, unless they are a scalar or strides can't describe them.
    pub fn lend(&self, py: Python) -> Result<Option<Loan>> {
        let (Some(cell), layout) = (self.cell(), self.layout(py)) else { return Ok(None) };
        let loan = released(py, || Loan::new(&mut lock(cell), &layout))?;
        Ok(loan.map(|loan| if let Some(part) = self.part() { loan.of_part(part) } else { loan }))
    }

    /// All of the cell's value, or the scalar. It may be shared.
    #[inline]
    pub fn whole(&self, py: Python) -> Result<Array> {
        match &self.storage {
            Storage::Cell(cell) => Ok(peek(py, cell, |value| value.clone())),
            Storage::Window { owner, .. } => owner.get().whole(py),
            Storage::Scalar(value) => value.to_array(py),
        }
    }

    /// Its elements' positions in the cell.
    pub fn layout(&self, py: Python) -> Layout {
        match &self.storage {
            Storage::Cell(cell) => peek(py, cell, |value| Layout::contiguous(value.shape())),
            Storage::Window { layout, .. } => layout.borrow(py).clone(),
            Storage::Scalar(_) => Layout::contiguous(&[]),
        }
    }

    /// The positions in the cell of the elements that a basic index picks.
    #[inline]
    pub fn slice(&self, py: Python, index: &[Index]) -> Result<Layout> {
        Ok(match &self.storage {
            Storage::Cell(cell) if let Ok(value) = cell.try_lock() => internal::slice_of_positions(&value, index),
            Storage::Window { layout, .. } => layouts::slice(&layout.borrow(py), index),
            _ => layouts::slice(&self.layout(py), index),
        }?)
    }

    /// Gives it another shape of the same size, and says whether strides allowed that. Windows name row-major
    /// positions in the cell, so other views of it don't notice.
    pub fn reshape_in_place(&self, py: Python, shape: &[usize]) -> Result<bool> {
        match &self.storage {
            Storage::Cell(cell) => released(py, || {
                let mut value = lock(cell);
                let reshaped =
                    if is_shared(&value) { sharing::reshape(&value, shape) } else { Some(value.reshape(shape)?) };
                Ok(reshaped.map(|reshaped| *value = reshaped).is_some())
            }),
            Storage::Window { layout, .. } => {
                let Some(reshaped) = layout.borrow(py).reshape(shape) else { return Ok(false) };
                if !layout.set(py, reshaped) {
                    raise!(InvalidArgument, "shape: another thread is using the array");
                }
                Ok(true)
            }
            Storage::Scalar(_) => Ok(false),
        }
    }

    /// Whether its elements are just those at `layout` in the cell behind `other`.
    pub fn is_window_on(&self, py: Python, other: &Self, layout: &Layout) -> bool {
        let has_layout = || match &self.storage {
            Storage::Window { layout: own, .. } => {
                own.borrow(py).offset == layout.offset && own.borrow(py).axes().eq(layout.axes())
            }
            _ => self.layout(py) == *layout,
        };
        self.has_cell_of(other) && self.part() == other.part() && has_layout()
    }

    /// Whether a write to it could show in `other`.
    pub fn shares_elements(&self, py: Python, other: &Self) -> bool {
        self.has_cell_of(other)
            && self.part().zip(other.part()).is_none_or(|(own, other)| own == other)
            && internal::overlap(&self.layout(py), &other.layout(py))
    }

    pub fn check_writable(&self) -> Result<()> {
        self.writable_cell().map(drop)
    }

    /// Assigns to some positions of the cell. It is in place unless a clone of the cell's value is alive.
    pub fn assign(&self, py: Python, layout: &Layout, value: Input) -> Result<()> {
        // Letting go of the GIL would take about as long as a small write.
        if let (Ok(mut whole), None, Input::Array(value)) = (self.writable_cell()?.try_lock(), self.part(), value)
            && AtHand::stored(value, None).is_some_and(|value| value.write_to(&mut whole, layout))
        {
            return Ok(());
        }
        self.write(py, layout, |whole, window| internal::set_window(whole, window, value))
    }

    /// Changes the elements at some positions of the cell, under its lock and without the GIL. The change is given a
    /// value of this array's type, and the positions in that.
    pub fn write(
        &self,
        py: Python,
        window: &Layout,
        change: impl FnOnce(&mut Array, &Layout) -> smelta::Result<()> + Send,
    ) -> Result<()> {
        let cell = self.writable_cell()?;
        Ok(released(py, || self.write_locked(&mut lock(cell), window, change))?)
    }

    /// The same, given the value in its cell, which the caller has locked.
    pub fn write_locked(
        &self,
        whole: &mut Array,
        window: &Layout,
        change: impl FnOnce(&mut Array, &Layout) -> smelta::Result<()>,
    ) -> smelta::Result<()> {
        let change = |whole: &mut Array, window: &Layout| match self.part() {
            Some(part) => part.change(whole, window, change),
            None => change(whole, window),
        };
        if is_shared(whole) { sharing::change(whole, window, change) } else { change(whole, window) }
    }

    /// Computes something from the elements as they are now, without the GIL.
    pub fn compute<T: Send>(&self, py: Python, work: impl FnOnce(Array) -> smelta::Result<T> + Send) -> Result<T> {
        let value = self.value(py)?;
        Ok(released(py, || work(value))?)
    }

    /// Assigns a value that has this array's type, shape and device.
    pub fn replace(&self, py: Python, mut value: Array) -> Result<()> {
        let cell = self.writable_cell()?;
        let swap = |old: &mut Array| (!is_shared(old)).then(|| std::mem::swap(old, &mut value));
        if self.owns_cell() && peek(py, cell, swap).is_some() {
            return Ok(());
        }
        self.assign(py, &self.layout(py), Input::Array(&value))
    }

    /// Whether it is all of its cell, and no window.
    pub fn owns_cell(&self) -> bool {
        matches!(self.storage, Storage::Cell(_))
    }

    #[inline]
    pub fn cell(&self) -> Option<&Mutex<Array>> {
        let owner = if let Storage::Window { owner, .. } = &self.storage { owner.get() } else { self };
        if let Storage::Cell(cell) = &owner.storage { Some(cell) } else { None }
    }

    pub fn writable_cell(&self) -> Result<&Mutex<Array>> {
        match self.cell() {
            Some(cell) if self.access() == Access::Writable => Ok(cell),
            Some(_) => raise!(InvalidArgument, "assignment: the array is read-only; write to a copy()"),
            None => raise!(DType, "assignment: a scalar never changes; smelta.array makes an array of it that can"),
        }
    }

    fn has_cell_of(&self, other: &Self) -> bool {
        self.cell().zip(other.cell()).is_some_and(|(own, other)| std::ptr::eq(own, other))
    }

    /// Whether it sees just one part of complex elements.
    pub fn is_part(&self) -> bool {
        self.part().is_some()
    }

    fn part(&self) -> Option<ComplexPart> {
        if let Storage::Window { part, .. } = self.storage { part } else { None }
    }

    #[inline]
    fn own_part(&self, elements: Array) -> Array {
        if let Some(part) = self.part() { part.of(&elements) } else { elements }
    }
}
