//! Assignment to parts of an array.

use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use smelta_core::{Layout, Result, ShapeText, bail};

use super::layouts;
use super::pick::scatter::set_picked;
use super::promote::{common_runtime, settle};
use crate::graph::{Action, Recipe, Source};
use crate::operand::Input;
use crate::sharing::is_shared;
use crate::{Array, Index, Operand};

impl Array {
    /// Assigns to the elements that an index picks. The value broadcasts to their shape, and
    /// is converted as by [`Array::astype`]. No other array changes. Where an array of integers
    /// names an element twice, the last value wins.
    ///
    /// ```
    /// use smelta::{Array, DType, Device, s};
    ///
    /// let mut x = Array::zeros([4], DType::Int32, &Device::default())?;
    /// let before = x.clone();
    /// x.set(s![1..;2], 7)?;
    /// assert_eq!(x.to_vec::<i32>()?, [0, 7, 0, 7]);
    /// assert_eq!(before.to_vec::<i32>()?, [0, 0, 0, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn set(&mut self, index: impl AsRef<[Index]>, value: impl Operand) -> Result<()> {
        let (whole, index) = (Layout::contiguous(self.shape()), index.as_ref());
        if index.iter().any(Index::is_array) {
            return set_picked(self, &whole, index, value.as_input());
        }
        self.set_window(&layouts::slice(&whole, index)?, value.as_input())
    }

    pub(crate) fn set_window(&mut self, region: &Layout, value: Input) -> Result<()> {
        let (runtime, source) = (self.runtime(), self.source_for(region, value)?);
        if region.size() == 0 {
            return Ok(());
        }
        if is_shared(self) {
            return runtime.scheduler.update_shared(&self.node, region, source);
        }
        if region.size() == self.size() && region.is_contiguous() {
            let whole = match source {
                Source::Array(view) if view.layout().shape == region.shape => Self::new(runtime, view),
                source => Self::pending(runtime, self.dtype(), &region.shape, Recipe::new(Action::Copy, [source])),
            };
            *self = whole.without_base().reshaped(self.shape());
            return Ok(());
        }
        if self.view.is_some() {
            *self = self.copied();
        }
        if runtime.scheduler.try_update(&mut self.node, region, &source)? {
            return Ok(());
        }
        self.node = runtime.scheduler.update(&self.node, region, source)?;
        Ok(())
    }

    /// A value for a window, with this array's type and a shape that broadcasts to the window's.
    fn source_for(&self, region: &Layout, value: Input) -> Result<Source> {
        common_runtime("assignment", &[Input::Array(self), value])?;
        self.check_writable_window(region)?;
        Ok(match settle("assignment", value, self.dtype())? {
            Source::Array(view) => Source::from(Self::new(self.runtime(), view).fit_to(&region.shape)?),
            constant => constant,
        })
    }

    pub(super) fn check_writable_window(&self, region: &Layout) -> Result<()> {
        if region.footprint() != region.size() {
            bail!(InvalidArgument, "assignment: a broadcast view is read-only");
        }
        self.check_window(region)
    }

    /// The array as a value for a region of `shape`. As in NumPy, it may have extra leading axes of length 1.
    pub(super) fn fit_to(&self, shape: &[usize]) -> Result<Self> {
        let (extra, rest) = self.shape().split_at(self.ndim().saturating_sub(shape.len()));
        if extra.iter().any(|&extent| extent != 1) || Layout::contiguous(rest).broadcast_to(shape).is_none() {
            let (from, to) = (ShapeText(self.shape()), ShapeText(shape));
            bail!(Shape, "assignment: a value of shape {from} doesn't broadcast to the target's shape {to}");
        }
        Ok(if extra.is_empty() { self.clone() } else { self.reshaped(rest) })
    }

    pub(super) fn is_sole_owner(&self) -> bool {
        let is_sole = Arc::strong_count(&self.node) == 1;
        // What its last other holder did with it comes before the write.
        fence(Ordering::Acquire);
        is_sole
    }

    /// Makes this array the whole of a stored node that no other value reads, for a write at the call. A shared one must be whole already.
    pub(crate) fn own_buffer(&mut self) -> Result<()> {
        if is_shared(self) {
            return Ok(());
        }
        if self.view.is_none() && !self.node.is_formula() {
            self.eval()?;
            if !self.is_sole_owner() {
                self.runtime().scheduler.store_readers_of(&self.node);
            }
        }
        if self.view.is_some() || !self.is_sole_owner() {
            *self = self.copied();
        }
        self.eval()?;
        if !self.is_sole_owner() {
            // A search for memory, on another thread, has it in hand.
            *self = self.copied();
            self.eval()?;
        }
        if (self.node.known.get().is_some() || self.node.mirror.get().is_some()) && self.size() > 0 {
            // What is known of its elements is about to be wrong.
            self.node = self.node.reinterpreted(self.dtype(), self.shape());
        }
        self.node.is_written.store(true, Ordering::Relaxed);
        Ok(())
    }
}
