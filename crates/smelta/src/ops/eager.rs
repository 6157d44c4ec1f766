//! The ways into [eager work](crate::schedule) that make no recipe, for the calls that loops over elements are made of.
//! Each gives up on any case but the plain one, and leaves that and its errors to the general way.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;
use smelta_core::{Class, Constant, DType, Layout, Op, Result, Scalar, TypeRule, Values, blocking};

use super::apply::computing_type;
use super::promote::common_type;
use crate::graph::Node;
use crate::operand::Input;
use crate::{Array, Device};

/// A number whose value is known on the host.
#[derive(Clone, Copy)]
pub enum Number {
    /// It takes the type of what it meets.
    Weak(Scalar),
    /// It keeps its type.
    Strong(Constant),
}

impl Number {
    fn strong_type(&self) -> Option<DType> {
        if let Self::Strong(constant) = self { Some(constant.dtype) } else { None }
    }

    fn weak_value(&self) -> Option<Scalar> {
        if let Self::Weak(value) = self { Some(*value) } else { None }
    }

    /// The same number as an element of `dtype`, unless that takes more than rounding.
    #[inline]
    fn settled(&self, dtype: DType) -> Option<Constant> {
        let value = match *self {
            Self::Strong(constant) if constant.dtype == dtype => return Some(constant),
            Self::Strong(constant) if constant.dtype.promote(dtype) == dtype => constant.number(),
            Self::Strong(_) => return None,
            Self::Weak(value) => value,
        };
        (value.fits(dtype) && (value.class() != Class::Complex || dtype.is_complex()))
            .then(|| Constant::new(value, dtype))
    }
}

/// A row of the op table on numbers, of which one at least is strong.
#[inline]
pub fn apply_to_numbers<const N: usize>(op: Op, numbers: [Number; N], device: &Device) -> Option<Constant> {
    let eager = device.opened()?.scheduler.eager(0)?;
    let (dtypes, weak) =
        (numbers.iter().filter_map(Number::strong_type), numbers.iter().filter_map(Number::weak_value));
    let first = dtypes.clone().next()?;
    let is_alike = |number: &Number| match number {
        Number::Strong(constant) => constant.dtype == first,
        Number::Weak(value) => value.class() <= first.class(),
    };
    let common = if numbers.iter().all(is_alike) { first } else { common_type(dtypes.clone(), weak.clone(), device) };
    let dtype = computing_type(op, common, weak.count() == 0, dtypes, device);
    // These have cases of their own. So has a comparison of integers that only a float holds both of.
    let is_inexact = op.rule() == TypeRule::Test && dtype.is_float() && first.is_integer();
    if op == Op::Pow || dtype == DType::Float16 || is_inexact || op.c_source(dtype.class()).is_none() {
        return None;
    }
    let mut operands = [numbers[0].settled(dtype)?; N];
    for (operand, number) in operands.iter_mut().zip(&numbers).skip(1) {
        *operand = number.settled(dtype)?;
    }
    eager.apply_to_constants(op, &operands, if op.rule() == TypeRule::Test { DType::Bool } else { dtype })
}

/// The layout of the one element at a position.
#[inline]
fn point(position: usize) -> Layout {
    Layout { shape: SmallVec::new(), strides: SmallVec::new(), offset: position as isize }
}

impl Array {
    /// Its elements, if they are few and at hand.
    #[inline]
    fn values(&self) -> Option<Values<'_>> {
        self.runtime().scheduler.values_in(&self.node, self.layout()).filter(|_| self.size() > 0)
    }

    /// The element at a row-major position, if it is stored and the host has it. On a GPU, this may fetch its page.
    #[inline]
    pub(crate) fn stored_element(&self, position: usize) -> Option<Constant> {
        let is_there = self.is_in_order() && position < self.size();
        is_there.then(|| self.runtime().scheduler.element(&self.node, self.layout().offset as usize + position))?
    }

    /// That element as an array with no axes, if taking it is a small step at most.
    #[inline]
    pub(crate) fn element_on_device(&self, position: usize) -> Option<Self> {
        let is_stored = self.view.is_none() && self.node.buffer.get().is_some_and(|buffer| !buffer.is_shared());
        is_stored.then(|| self.with_layout(point(position)).without_base())
    }

    /// The same, or its value if it is one constant there.
    #[inline]
    pub(crate) fn element_on_host(&self, position: usize) -> Option<Constant> {
        let is_constant = || self.node.history.depth == 0 && self.runtime().scheduler.eager(0).is_some();
        self.stored_element(position).or_else(|| is_constant().then(|| self.node.constant())?)
    }

    /// Runs a pending assignment to it, if so many of its elements can then be read at the call. Otherwise a loop
    /// that once put off a write would put off all the later ones.
    #[inline]
    pub(crate) fn finish_update_for(&self, elements: usize) {
        let is_update = self.node.buffer.get().is_none() && self.node.is_written.load(Relaxed);
        let is_small = || self.runtime().scheduler.eager(elements * self.dtype().size()).is_some();
        // An update of a formula may yet fuse with its users, unless the program is going through it by elements.
        if is_update && is_small() && (elements == 1 || self.node.awaits_write()) {
            // A failure comes up again when the elements are read.
            _ = blocking(|| self.eval());
        }
    }

    /// As [`Array::window`], but a few stored elements aren't copied.
    #[inline]
    pub(crate) fn into_window_for_call(mut self, layout: Layout) -> Result<Self> {
        let size = layout.size();
        self.finish_update_for(size);
        let is_at_hand = self.view.is_none() && self.node.buffer.get().is_some() && size > 0;
        if !is_at_hand || self.runtime().scheduler.eager(size * self.dtype().size()).is_none() {
            return self.window(&layout);
        }
        self.check_window(&layout)?;
        self.view = Some(Arc::new(layout));
        Ok(self)
    }

    /// Assigns a number to the element at a row-major position, and says whether it did.
    #[inline]
    pub(crate) fn try_set_element(&mut self, position: usize, number: Number) -> bool {
        let Some(constant) = number.settled(self.dtype()) else { return false };
        let region = point(position);
        // SAFETY: the position is checked first, and the number has the array's type.
        self.view.is_none()
            && position < self.size()
            && unsafe { self.runtime().scheduler.try_write(&mut self.node, &region, Values::Repeated(constant)) }
    }

    /// As [`Array::set_window`], and says whether it did.
    pub(crate) fn try_set_window(&mut self, region: &Layout, value: Input) -> bool {
        let values = match value {
            Input::Scalar(number) => Number::Weak(number).settled(self.dtype()).map(Values::Repeated),
            Input::Array(array) => {
                let mut lengths = array.shape().iter().rev().zip(region.shape.iter().rev());
                let fits = array.ndim() <= region.shape.len() && lengths.all(|(own, to)| own == to || *own == 1);
                let is_alike = array.dtype() == self.dtype() && std::ptr::eq(array.runtime(), self.runtime());
                array.values().filter(|_| fits && is_alike)
            }
        };
        let Some(values) = values.filter(|_| self.view.is_none() && region.size() > 0) else { return false };
        // SAFETY: the region is checked first, and the values were above.
        self.check_writable_window(region).is_ok()
            && unsafe { self.runtime().scheduler.try_write(&mut self.node, region, values) }
    }

    /// As [`Array::matmul`].
    #[inline]
    pub(super) fn try_multiply_matrices(&self, other: &Self) -> Option<Self> {
        let (runtime, dtype) = (self.runtime(), self.dtype());
        let ((depth, rows), (right_depth, columns)) = (self.shape().split_last()?, other.shape().split_first()?);
        if depth != right_depth
            || rows.len().max(columns.len()) > 1
            || dtype != other.dtype()
            || !std::ptr::eq(runtime, other.runtime())
        {
            return None;
        }
        let (left, right) = (self.values()?, other.values()?);
        let shape: SmallVec<[usize; 2]> = rows.iter().chain(columns).copied().collect();
        let layout = Layout::contiguous(&shape);
        // SAFETY: they are matrices or vectors of one type that fit, and aren't empty.
        let product = unsafe { runtime.scheduler.eager(layout.size() * dtype.size())?.multiply(left, right) }?;
        Some(Self::whole(runtime, Node::computed(dtype, layout, product)))
    }
}
