//! Other arrangements of an array's elements. They copy nothing until a kernel needs them to.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;
use smelta_core::{Layout, Result, bail};

use super::index::Length;
use super::layouts;
use super::pick::gather::pick;
use crate::schedule::SMALL_FRACTION;
use crate::{Array, Axes, Index};

impl Array {
    /// The elements that an index picks. Write the index with [`s!`](crate::s).
    ///
    /// One with an array in it follows NumPy's rules of advanced indexing. It waits for the device to count a mask, or if
    /// the range of the integers isn't known yet.
    ///
    /// ```
    /// # use smelta::{Array, Device, s};
    /// let x = Array::from_slice(&[1, 2, 3, 4, 5, 6], [2, 3], &Device::cpu())?;
    /// assert_eq!(x.slice(s![.., 1..])?.to_vec::<i32>()?, [2, 3, 5, 6]);
    /// assert_eq!(x.slice(s![x.greater(4)])?.to_vec::<i32>()?, [5, 6]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn slice(&self, index: impl AsRef<[Index]>) -> Result<Self> {
        if index.as_ref().iter().any(Index::is_array) {
            return pick(self, &Layout::contiguous(self.shape()), index.as_ref());
        }
        Ok(self.with_layout(layouts::slice(self.layout(), index.as_ref())?))
    }

    /// The same elements in row-major order under another shape, in which one length may be −1.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::zeros([2, 3, 4], DType::Float32, &Device::cpu())?;
    /// assert_eq!(x.reshape([-1, 4])?.shape(), [6, 4]);
    /// assert_eq!(x.reshape([x.size()])?.reshape(x.shape())?.shape(), [2, 3, 4]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn reshape<T: Length>(&self, shape: impl AsRef<[T]>) -> Result<Self> {
        let shape: SmallVec<[_; 4]> = shape.as_ref().iter().map(|&length| length.signed()).collect();
        Ok(self.reshaped(&layouts::resolve_shape(self.shape(), &shape)?))
    }

    /// The array with the order of its axes reversed.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1, 2, 3, 4, 5, 6], [2, 3], &Device::cpu())?;
    /// assert_eq!(x.transpose().to_vec::<i32>()?, [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn transpose(&self) -> Self {
        self.with_layout(layouts::transpose(self.layout()))
    }

    /// The array with all its axes in the order given.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::zeros([2, 3, 4], DType::Float32, &Device::cpu())?;
    /// assert_eq!(x.permute_dims([2, 0, 1])?.shape(), [4, 2, 3]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn permute_dims(&self, axes: impl Into<Axes>) -> Result<Self> {
        Ok(self.with_layout(layouts::permute_dims(self.layout(), &axes.into())?))
    }

    /// The array with some axes moved to new places, and the rest in their order.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::zeros([2, 3, 4], DType::Float32, &Device::cpu())?;
    /// assert_eq!(x.moveaxis(0, -1)?.shape(), [3, 4, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn moveaxis(&self, source: impl Into<Axes>, destination: impl Into<Axes>) -> Result<Self> {
        Ok(self.with_layout(layouts::moveaxis(self.layout(), &source.into(), &destination.into())?))
    }

    /// The array reversed along some axes.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1, 2, 3, 4, 5, 6], [2, 3], &Device::cpu())?;
    /// assert_eq!(x.flip(1)?.to_vec::<i32>()?, [3, 2, 1, 6, 5, 4]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn flip(&self, axes: impl Into<Axes>) -> Result<Self> {
        Ok(self.with_layout(layouts::flip(self.layout(), &axes.into())?))
    }

    /// The array without some axes of length 1. With `..`, it loses all that it has.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::zeros([1, 3, 1], DType::Float32, &Device::cpu())?;
    /// assert_eq!(x.squeeze(0)?.shape(), [3, 1]);
    /// assert_eq!(x.squeeze(..)?.shape(), [3]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn squeeze(&self, axes: impl Into<Axes>) -> Result<Self> {
        Ok(self.with_layout(layouts::squeeze(self.layout(), &axes.into())?))
    }

    /// The array with new axes of length 1, at these places in the result.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::zeros([3], DType::Float32, &Device::cpu())?;
    /// assert_eq!(x.expand_dims([0, -1])?.shape(), [1, 3, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn expand_dims(&self, axes: impl Into<Axes>) -> Result<Self> {
        Ok(self.with_layout(layouts::expand_dims(self.layout(), &axes.into())?))
    }

    /// The array repeated over `shape`, by NumPy's rules of broadcasting.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let row = Array::from_slice(&[1, 2], [2], &Device::cpu())?;
    /// assert_eq!(row.broadcast_to([3, 2])?.to_vec::<i32>()?, [1, 2, 1, 2, 1, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn broadcast_to(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        Ok(self.with_layout(layouts::broadcast_to(self.layout(), shape.as_ref())?))
    }

    /// Every window of `shape` over some axes, which may repeat. Those axes then count the windows' places, and new
    /// axes at the end run through a window. No element is stored twice.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1, 2, 3, 4], [4], &Device::cpu())?;
    /// let windows = x.sliding_window_view([3], 0)?;
    /// assert_eq!(windows.to_vec::<i32>()?, [1, 2, 3, 2, 3, 4]);
    /// assert_eq!(windows.sum(-1)?.to_vec::<i64>()?, [6, 9]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn sliding_window_view(&self, shape: impl AsRef<[usize]>, axes: impl Into<Axes>) -> Result<Self> {
        Ok(self.with_layout(layouts::sliding_windows(self.layout(), shape.as_ref(), &axes.into())?))
    }

    /// A view of `count` positions along an axis, from `start`, `step` apart. They are all within it.
    pub(crate) fn narrowed(&self, axis: usize, start: usize, count: usize, step: isize) -> Self {
        let mut layout = self.layout().clone();
        layout.narrow(axis, start, count, step);
        self.with_layout(layout)
    }

    /// A reshape to a shape that is known to have the same size.
    pub(crate) fn reshaped(&self, shape: &[usize]) -> Self {
        match self.layout().reshape(shape) {
            Some(layout) => self.with_layout(layout),
            None => self.copied().with_layout(Layout::contiguous(shape)),
        }
    }

    pub(crate) fn flattened(&self) -> Self {
        self.reshaped(&[self.size()])
    }

    /// The elements at the row-major positions that `layout` gives.
    pub(crate) fn window(&self, layout: &Layout) -> Result<Self> {
        self.check_window(layout)?;
        if self.view.is_none() || layout.size() == 0 {
            return Ok(self.with_layout(layout.clone()));
        }
        Ok(match self.layout().compose(layout) {
            Some(layout) => self.with_layout(layout),
            None => self.copied().with_layout(layout.clone()),
        })
    }

    /// Whether a window that isn't empty is within its row-major positions.
    #[inline]
    pub(super) fn holds(&self, window: &Layout) -> bool {
        let (first, last) = window.span();
        first >= 0 && last < self.size() as isize
    }

    pub(super) fn check_window(&self, layout: &Layout) -> Result<()> {
        if layout.size() > 0 && !self.holds(layout) {
            let (first, last) = layout.span();
            bail!(Index, "the positions {first} to {last} aren't all within an array of {} elements", self.size());
        }
        Ok(())
    }

    /// Another view of the same node.
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        if layout == self.node.layout {
            return Self::whole(self.runtime(), self.node.clone());
        }
        let footprint = layout.footprint();
        let view = self.at(layout);
        // An empty view needs nothing of its node, so it needn't keep it alive or have it computed.
        // A small one of an array that is being written would make the next write copy all of that. A pending copy
        // can be stored instead.
        let is_small = footprint == view.size() && footprint <= (self.node.layout.size() / SMALL_FRACTION).max(1);
        if footprint == 0 || is_small && self.node.is_written.load(Relaxed) { view.copied() } else { view }
    }
}
