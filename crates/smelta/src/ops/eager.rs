//! Reading and writing a few elements of an array at the call.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;
use smelta_core::{Constant, Layout, Result, Values, blocking};

use super::at_hand::{AtHand, multiply_at_hand};
use crate::Array;

/// The layout of the one element at a position.
#[inline]
pub fn point(position: usize) -> Layout {
    Layout { shape: SmallVec::new(), strides: SmallVec::new(), offset: position as isize }
}

impl Array {
    /// The element at a row-major position, if it is stored and the host has it. On a GPU, this may fetch its page.
    #[inline(always)]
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

    /// Writes into a few of its row-major positions, if nothing else holds its buffer. It says whether it did.
    ///
    /// # Safety
    /// The values have its type and device, and broadcast to the region.
    #[inline]
    pub(super) unsafe fn try_write(&mut self, region: &Layout, values: Values) -> bool {
        let repeats_nothing = region.axes().all(|(length, stride)| length == 1 || length > 1 && stride != 0);
        // SAFETY: the region is checked first, and the caller vouches for the values.
        self.view.is_none()
            && repeats_nothing
            && self.holds(region)
            && unsafe { self.runtime().scheduler.try_write(&mut self.node, region, values) }
    }

    /// As [`Array::matmul`].
    #[inline]
    pub(super) fn try_multiply_matrices(&self, other: &Self) -> Option<Self> {
        Some(multiply_at_hand([AtHand::stored(self, None)?, AtHand::stored(other, None)?])?.into_array())
    }
}
