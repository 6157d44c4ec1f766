//! Copies with slices added or removed.

use smelta_core::{DType, Layout, Repeats, Result, Scalar, Shape, ShapeText, bail};

use super::axes::resolve_axis;
use super::layouts::{self, check_shape};
use super::promote::{common_runtime, describe};
use crate::operand::{AsInput, Input};
use crate::{Array, Index, Operand, Order, concat, s, try_where};

/// With this many elements for each insertion, the CPU copies the runs between them sooner than it gathers.
const MIN_COPIED_RUN: usize = 1 << 12;

impl Array {
    /// A copy without the slices that an index picks along an axis: a position, a range, an array of positions or a
    /// mask. Unless those lie side by side, it waits for the device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[10, 20, 30, 40], [4], &Device::cpu())?;
    /// assert_eq!(x.delete(1..3, 0)?.to_vec::<i32>()?, [10, 40]);
    /// assert_eq!(x.delete(x.greater(25), 0)?.to_vec::<i32>()?, [10, 20]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn delete(&self, index: impl Into<Index>, axis: isize) -> Result<Self> {
        self.without(index.into(), resolve_axis("delete", axis, self.ndim())?)
    }

    fn without(&self, index: Index, axis: usize) -> Result<Self> {
        let length = self.shape()[axis];
        match &index {
            Index::Array(mask) if mask.dtype() == DType::Bool => {
                common_runtime("delete", &[self, mask].map(Input::Array))?;
                if mask.shape() != [length] {
                    bail!(
                        Shape,
                        "delete: a mask must be a vector of length {length}, not of shape {}",
                        ShapeText(mask.shape())
                    );
                }
                return self.slices_under(!mask, axis);
            }
            Index::Array(_) => {}
            Index::At(place) if !(-(length as isize)..length as isize).contains(place) => {
                bail!(Index, "delete: {place} is out of range for axis {axis}, of length {length}");
            }
            _ => {
                let gone = layouts::slice(&Layout::contiguous(&[length]), std::slice::from_ref(&index))?;
                let count = gone.size();
                if count <= 1 || gone.strides.iter().any(|stride| stride.abs() == 1) {
                    let is_backward = gone.strides.contains(&-1);
                    let start =
                        if count == 0 { 0 } else { gone.offset as usize + 1 - if is_backward { count } else { 1 } };
                    let after = self.narrowed(axis, start + count, length - start - count, 1);
                    return concat([self.narrowed(axis, 0, start, 1), after], axis as isize);
                }
            }
        }
        let mut is_kept = Self::ones([length], DType::Bool, self.device())?;
        is_kept.set([index], false)?;
        self.slices_under(is_kept, axis)
    }

    fn slices_under(&self, mask: Self, axis: usize) -> Result<Self> {
        if self.ndim() == 1 {
            self.slice([Index::Array(mask)])
        } else {
            self.take_in_range(&mask.true_positions()?, axis)
        }
    }

    /// A copy with `values` before a position along an axis, or before each of a vector of them. It keeps this array's type.
    ///
    /// As in NumPy, for a position with no axes the first axis of the values counts the new slices. It may wait to check positions.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[10, 20, 30], [3], &Device::cpu())?;
    /// assert_eq!(x.insert(1, 15, 0)?.to_vec::<i32>()?, [10, 15, 20, 30]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn insert(&self, positions: impl Operand, values: impl Operand, axis: isize) -> Result<Self> {
        self.with_inserted(positions.as_input(), values.as_input(), resolve_axis("insert", axis, self.ndim())?)
    }

    fn with_inserted(&self, positions: Input, values: Input, axis: usize) -> Result<Self> {
        let runtime = common_runtime("insert", &[Input::Array(self), positions, values])?;
        let (values, length) = (Self::from_input("insert", values, self.dtype(), runtime)?, self.shape()[axis] as i128);
        let check = |place: i128| {
            if !(-length..=length).contains(&place) {
                bail!(Index, "insert: {place} is out of range for axis {axis}, of length {length}");
            }
            Ok(if place < 0 { place + length } else { place } as usize)
        };
        let places = match positions {
            Input::Scalar(Scalar::Int(place)) => return self.inserted_at(check(place)?, &values, axis, true),
            Input::Array(mask) if mask.dtype() == DType::Bool && mask.ndim() == 1 => mask.true_positions()?,
            Input::Array(places) if places.dtype().is_integer() && places.ndim() <= 1 => places.astype(DType::Int64)?,
            _ => bail!(
                InvalidArgument,
                "insert: the positions must be an integer or a vector, not {}",
                describe(&[positions])
            ),
        };
        if places.size() == 1 {
            return self.inserted_at(check(places.item::<i64>()?.into())?, &values, axis, places.ndim() == 0);
        }
        let mut shape = Shape::from_slice(self.shape());
        shape[axis] = places.size();
        let values = values.fit_to(&shape)?.broadcast_to(&shape)?;
        if places.size() == 0 {
            return Ok(self.clone());
        }
        let (least, most) = places.range_within(-length..=length)?.into_inner();
        check(least).and(check(most))?;

        let places = try_where(places.less(0), &places + length as i64, &places)?;
        if self.is_on_host() && self.size() / places.size() >= MIN_COPIED_RUN {
            let mut sorted: Vec<_> = places.to_vec::<i64>()?.into_iter().map(|place| place as usize).zip(0..).collect();
            sorted.sort_unstable();
            let (mut pieces, mut start) = (Vec::new(), 0);
            for (place, nth) in sorted {
                pieces.extend([self.narrowed(axis, start, place - start, 1), values.narrowed(axis, nth, 1, 1)]);
                start = place;
            }
            pieces.push(self.narrowed(axis, start, length as usize - start, 1));
            return concat(pieces, axis as isize);
        }
        // Each new slice moves on by those that come before it, and the old ones fill the gaps.
        let mut ranks = places.zeros_like();
        let turns = self.counter(places.shape());
        ranks.scatter_in_range(&places.argsort(0, Order::Ascending)?, Input::Array(&turns), Repeats::Never)?;
        let (places, total) = (places + ranks, length as usize + shape[axis]);
        let mut is_old = Self::ones([total], DType::Bool, self.device())?;
        is_old.scatter_in_range(&places, false.as_input(), Repeats::Never)?;
        let mut sources = is_old.cumulative_sum(0)? - 1;
        sources.scatter_in_range(&places, Input::Array(&(turns + length as i64)), Repeats::Never)?;
        concat([self, &values], axis as isize)?.take_in_range(&sources, axis)
    }

    fn inserted_at(&self, place: usize, values: &Self, axis: usize, is_bare: bool) -> Result<Self> {
        let raised: Shape = std::iter::repeat_n(1, self.ndim().saturating_sub(values.ndim()))
            .chain(values.shape().iter().copied())
            .collect();
        let values = values.reshaped(&raised);
        let values = if is_bare && axis > 0 { values.moveaxis(0, axis as isize)? } else { values };
        let mut shape = Shape::from_slice(self.shape());
        shape[axis] = values.shape()[axis];
        let after = self.narrowed(axis, place, self.shape()[axis] - place, 1);
        concat([self.narrowed(axis, 0, place, 1), values.fit_to(&shape)?.broadcast_to(&shape)?, after], axis as isize)
    }

    /// The elements in row-major order, repeated or cut short to fill a shape. If there are none, zeros fill it.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1, 2, 3], [3], &Device::cpu())?;
    /// assert_eq!(x.resize([2, 2])?.to_vec::<i32>()?, [1, 2, 3, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn resize(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = shape.as_ref();
        check_shape("resize", shape)?;
        let size: usize = shape.iter().product();
        if size == 0 || self.size() == 0 {
            return Self::zeros(shape, self.dtype(), self.device());
        }
        let (flat, whole) = (self.flattened(), size / self.size());
        Ok(concat([flat.tile([whole])?, flat.slice(s![..size % self.size()])?], 0)?.reshaped(shape))
    }
}
