//! Assignment to parts of an array.
//!
//! A write goes straight into the buffer if nothing else holds it, and otherwise into a copy. So
//! that a loop which reads and writes single elements doesn't copy the array each time, small views
//! of an array that has been written are *readers*: pending copies, stored before the next write.

use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use smelta_core::{Layout, Result, ShapeText, bail};

use super::layouts;
use super::pick::scatter::set_picked;
use super::promote::{common_runtime, settle};
use crate::graph::{Action, Node, Recipe, Source, Sources};
use crate::operand::Input;
use crate::schedule::{Reason, limits};
use crate::sharing::is_shared;
use crate::{Array, Index, Operand};

/// A view counts as small up to this fraction of its node.
const SMALL_FRACTION: usize = 4;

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
            // SAFETY: the region was checked, and no value reads a shared buffer once its call has returned.
            return unsafe { self.runtime().scheduler.store_into(&self.node, region.clone(), source) };
        }
        if region.size() == self.size() && region.is_contiguous() {
            let whole = match source {
                Source::Array(view) if view.layout().shape == region.shape => Self::new(runtime, view),
                source => Self::pending(runtime, self.dtype(), &region.shape, Recipe::new(Action::Copy, [source])),
            };
            *self = whole.reshaped(self.shape());
            return Ok(());
        }

        // If a copy is needed and most of it would be overwritten, as in a stencil's update, only the border is copied.
        let is_mostly_new = !self.is_sole_owner() && 2 * region.size() > self.size();
        match is_mostly_new.then(|| border_around(region, self.shape())).flatten() {
            Some(border) => self.rebuild(border, region, source),
            None => self.write_in_place(region, source),
        }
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

    fn rebuild(&mut self, mut regions: Vec<Layout>, region: &Layout, source: Source) -> Result<()> {
        let mut sources: Sources =
            regions.iter().map(|slab| self.window(slab).map(Source::from)).collect::<Result<_>>()?;
        sources.push(source);
        regions.push(region.clone());
        let recipe = Recipe { action: Action::Assemble(regions.into()), sources };
        let rebuilt = Self::pending(self.runtime(), self.dtype(), self.shape(), recipe);
        // Nothing could fuse with it later, and this way each turn of a loop runs the same kernels.
        rebuilt.eval()?;
        *self = rebuilt;
        Ok(())
    }

    fn write_in_place(&mut self, region: &Layout, source: Source) -> Result<()> {
        let source = match source {
            // The value may be what else holds this array. Storing it is cheaper than copying the whole.
            Source::Array(view) if !self.is_sole_owner() && view.layout().footprint() < self.size() => {
                let mut value = Self::new(self.runtime(), view);
                value.store_apart_from(&self.node)?;
                value.into()
            }
            source => source,
        };
        self.own_buffer()?;
        // SAFETY: the region was checked. Only `self`, which is borrowed exclusively, holds the node, so the source
        // doesn't read it.
        unsafe { self.runtime().scheduler.store_into(&self.node, region.clone(), source) }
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

    /// Stores the elements, so that they no longer depend on `node`.
    fn store_apart_from(&mut self, node: &Arc<Node>) -> Result<()> {
        if Arc::ptr_eq(&self.node, node) || self.node.is_pending() && self.node.layout.size() > self.size() {
            *self = self.copied();
        }
        self.eval()
    }

    pub(super) fn is_sole_owner(&self) -> bool {
        let is_sole = Arc::strong_count(&self.node) == 1;
        // What its last other holder did with it comes before the write.
        fence(Ordering::Acquire);
        is_sole
    }

    /// Makes this array the whole of a stored node that no other value reads. A shared one must be whole already.
    pub(crate) fn own_buffer(&mut self) -> Result<()> {
        if is_shared(self) {
            return Ok(());
        }
        let (runtime, bytes) = (self.runtime(), self.node.bytes());
        let store_if_smaller = |holders: Vec<Arc<Node>>, room: usize| {
            if holders.iter().map(|holder| holder.bytes()).sum::<usize>() <= room {
                runtime.scheduler.store_early(&holders.iter().collect::<Vec<_>>(), Reason::Overwritten);
            }
        };
        if let Some(readers) = self.node.readers.get().filter(|_| !self.is_sole_owner()) {
            store_if_smaller(readers.revive(&runtime.scheduler.gate), bytes);
            readers.clear();
        }
        // Other holders, such as reductions, take a search, which is worth it if it costs less than the copy.
        if !self.is_sole_owner()
            && !self.node.is_pending()
            && runtime.scheduler.watched.len() * limits::BYTES_PER_NODE <= bytes
        {
            store_if_smaller(runtime.scheduler.pinned().holders_of(&self.node), bytes / SMALL_FRACTION);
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
        self.node.readers.get_or_init(Box::default);
        Ok(())
    }

    /// Turns a view that reaches `footprint` elements into a reader, if it is a small part of a written node.
    pub(super) fn detach_if_small(self, footprint: usize) -> Self {
        match self.node.readers.get() {
            Some(readers)
                if footprint == self.size() && footprint <= (self.node.layout.size() / SMALL_FRACTION).max(1) =>
            {
                let reader = self.copied();
                readers.push(&reader.node);
                reader
            }
            _ => self,
        }
    }
}

/// If `region` is a box within a row-major array of `shape`, the slabs that make up the rest of the array.
fn border_around(region: &Layout, shape: &[usize]) -> Option<Vec<Layout>> {
    let mut rest = Layout::contiguous(shape);
    if region.strides != rest.strides {
        return None;
    }
    let mut slabs = Vec::new();
    for (axis, &extent) in shape.iter().enumerate() {
        let (start, count) = ((region.offset / rest.strides[axis]) as usize % extent, region.shape[axis]);
        for (start, count) in [(0, start), (start + count, extent.checked_sub(start + count)?)] {
            let mut slab = rest.clone();
            slab.narrow(axis, start, count, 1);
            slabs.extend((count > 0).then_some(slab));
        }
        rest.narrow(axis, start, count, 1);
    }
    Some(slabs)
}
