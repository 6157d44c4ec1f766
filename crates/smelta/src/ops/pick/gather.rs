//! Reading picked elements.

use smelta_core::{DType, IndexedAxis, Layout, Lookup, Result, Shape, ShapeText, bail};

use super::indices::{self, Indices, unravel};
use super::selection::Selection;
use crate::ops::axes::resolve_axis;
use crate::ops::layouts;
use crate::{Array, Index};

/// Picking by arrays. A negative index counts from the end, and one out of range is an error at the call.
impl Array {
    /// The slices at some positions along an axis, whose place the axes of `indices` take.
    ///
    /// ```
    /// use smelta::{Array, Device};
    ///
    /// let x = Array::from_slice(&[10, 20, 30], [3], &Device::default())?;
    /// let indices = Array::from_slice(&[-1, 0, 0], [3], x.device())?;
    /// assert_eq!(x.take(&indices, 0)?.to_vec::<i32>()?, [30, 10, 10]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn take(&self, indices: &Self, axis: isize) -> Result<Self> {
        self.check_indices("take", indices)?;
        self.take_slices(indices, resolve_axis("take", axis, self.ndim())?, false)
    }

    /// From each line along an axis, the elements that the matching line of `indices` names, as
    /// [`Array::argsort`] gives them. The two have one rank, and their other axes broadcast.
    ///
    /// ```
    /// # use smelta::{Array, Axes, Device};
    /// let x = Array::from_slice(&[1, -9, 7, 2], [2, 2], &Device::cpu())?;
    /// let farthest = x.take_along_axis(&x.abs().argmax(Axes::keep(1))?, 1)?;
    /// assert_eq!(farthest.to_vec::<i32>()?, [-9, 7]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn take_along_axis(&self, indices: &Self, axis: isize) -> Result<Self> {
        self.check_indices("take_along_axis", indices)?;
        self.gather_along(indices, resolve_axis("take_along_axis", axis, self.ndim())?, false)
    }

    /// For each axis, the int64 indices of the elements that aren't zero, in row-major order. It waits for the device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let places = Array::from_slice(&[0, 5, 7, 0], [2, 2], &Device::cpu())?.nonzero()?;
    /// assert_eq!((places[0].to_vec::<i64>()?, places[1].to_vec::<i64>()?), (vec![0, 1], vec![1, 0]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nonzero(&self) -> Result<Vec<Self>> {
        if self.ndim() == 0 {
            bail!(Shape, "nonzero: the array needs at least 1 axis");
        }
        Ok(unravel(&self.astype(DType::Bool)?.true_positions()?, self.shape()))
    }

    /// [`Array::take`] with no wait, for indices that Smelta has made, each from 0 up to the axis's length.
    pub(crate) fn take_in_range(&self, indices: &Self, axis: usize) -> Result<Self> {
        self.take_slices(indices, axis, true)
    }

    /// The commonest gather, which needs none of the rules for several indices.
    fn take_slices(&self, indices: &Self, axis: usize, is_in_range: bool) -> Result<Self> {
        let length = self.shape()[axis];
        let mut shape = Shape::from_slice(self.shape());
        shape.remove(axis);
        shape.insert_from_slice(axis, indices.shape());
        layouts::check_shape("index", &shape)?;
        if !is_in_range {
            Indices { array: indices.clone(), length, unchecked_axis: Some(axis) }.check()?;
        }
        if shape.contains(&0) || length == 0 {
            return Self::zeros(shape, self.dtype(), self.device());
        }
        let (source, mut indices) = (self.as_table(), indices.astype(DType::Int64)?);
        let mut strides = source.layout().strides.clone();
        let table = IndexedAxis { length, stride: strides.remove(axis) };
        strides.insert_many(axis, indices.shape().iter().map(|_| 0));
        if axis + 1 < self.ndim() {
            let mut aligned = Shape::from_slice(indices.shape());
            aligned.resize(shape.len() - axis, 1);
            indices = indices.reshaped(&aligned);
        }
        Ok(source.look_up(
            Lookup::Gather,
            Layout { shape, strides, offset: source.layout().offset },
            table,
            &[&indices],
        ))
    }

    /// The one array in an index of all of this one, if that is all that there is to it.
    pub(super) fn sole_picker<'a>(&self, window: &Layout, index: &'a [Index]) -> Option<&'a Self> {
        let [Index::Array(picker)] = index else { return None };
        let is_whole = window.shape[..] == *self.shape() && window.offset == 0 && window.is_contiguous();
        (is_whole && self.ndim() > 0 && self.size() > 0 && picker.device() == self.device()).then_some(picker)
    }

    /// As [`Array::take_in_range`], for [`Array::take_along_axis`] on the last axis.
    pub(crate) fn take_from_rows_in_range(&self, indices: &Self) -> Result<Self> {
        self.gather_along(indices, self.ndim() - 1, true)
    }

    fn gather_along(&self, indices: &Self, axis: usize, is_in_range: bool) -> Result<Self> {
        let shape = shape_along("take_along_axis", self.shape(), indices, axis)?;
        let length = self.shape()[axis];
        let mut indices = Indices { array: indices.clone(), length, unchecked_axis: (!is_in_range).then_some(axis) };
        if shape.contains(&0) {
            return Self::zeros(shape, self.dtype(), self.device());
        }
        indices.check()?;
        let source = self.as_table();
        let mut starts = source.layout().clone();
        starts.shape[axis] = 1;
        let table = IndexedAxis { length, stride: source.layout().strides[axis] };
        Ok(source.look_up(
            Lookup::Gather,
            layouts::broadcast_to(&starts, &shape)?,
            table,
            &[&indices.array.astype(DType::Int64)?],
        ))
    }

    pub(super) fn gather(&self, selection: &Selection) -> Result<Self> {
        if let Some(mask) = selection.sole_mask()
            && mask.array.size() == selection.region.size()
            && mask.axes.len() == selection.region.shape.len()
        {
            return self.window(&selection.region)?.compress(&mask.array);
        }
        let source = self.window_as_table(&selection.region)?;
        let mut picks = selection.resolve(source.layout())?;
        if picks.count() > 0 {
            picks.indices.iter_mut().try_for_each(Indices::check)?;
        }
        if picks.count() == 0 || source.size() == 0 {
            return Self::zeros(picks.result_shape, self.dtype(), self.device());
        }
        let (indices, table) = match &picks.indices[..] {
            [only] => (only.array.astype(DType::Int64)?, IndexedAxis { length: only.length, stride: picks.strides[0] }),
            several => indices::fuse(several, &picks.strides, &mut picks.rest)?,
        };
        let mut starts = picks.rest;
        starts.shape = picks.result_shape;
        starts.strides.insert_many(selection.place, picks.shape.iter().map(|_| 0));
        let mut aligned = picks.shape;
        aligned.resize(starts.shape.len() - selection.place, 1);
        Ok(source.look_up(Lookup::Gather, starts, table, &[&indices.reshaped(&aligned)]))
    }

    /// Unlike [`Array::window`], it never copies a part of a stored node for being small.
    fn window_as_table(&self, window: &Layout) -> Result<Self> {
        self.check_window(window)?;
        match (window.size() > 0).then(|| self.layout().compose(window)).flatten() {
            Some(layout) => Ok(self.at(layout).as_table()),
            None => self.window(window),
        }
    }
}

/// The elements that an index with arrays in it picks from a window on `array`.
pub fn pick(array: &Array, window: &Layout, index: &[Index]) -> Result<Array> {
    match array.sole_picker(window, index) {
        Some(indices) if indices.dtype().is_integer() => return array.take_slices(indices, 0, false),
        Some(mask) if mask.dtype() == DType::Bool && mask.shape() == array.shape() => return array.compress(mask),
        _ => {}
    }
    let selection = Selection::new(array, window, index)?;
    if selection.pickers.is_empty() { array.window(&selection.region) } else { array.gather(&selection) }
}

/// The shape of what `indices` pick along an axis of an array of `shape`.
pub(super) fn shape_along(name: &str, shape: &[usize], indices: &Array, axis: usize) -> Result<Shape> {
    let mut others = Shape::from_slice(shape);
    others[axis] = 1;
    match layouts::broadcast_shapes(name, &[&others, indices.shape()]) {
        Ok(common) if indices.ndim() == shape.len() => Ok(common),
        _ => {
            let (own, other) = (ShapeText(indices.shape()), ShapeText(shape));
            bail!(Shape, "{name}: indices of shape {own} don't match the shape {other} outside axis {axis}")
        }
    }
}
