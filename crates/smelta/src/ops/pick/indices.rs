//! Arrays of integers as indices: their types, their ranges, and fusing several into one.

use smelta_core::{DType, IndexedAxis, Layout, Result, bail, greatest_common_divisor};

use crate::operand::Input;
use crate::ops::promote::common_runtime;
use crate::{Array, try_where};

/// Indices into one axis.
#[derive(Clone)]
pub(super) struct Indices {
    pub array: Array,
    pub length: usize,
    /// The number by which an error names the axis, or `None` if each index is known to be from 0 up to the length.
    pub unchecked_axis: Option<usize>,
}

impl Indices {
    pub fn is_in_range(&self) -> bool {
        self.unchecked_axis.is_none()
    }

    /// Fails at the first that is out of range. It waits for the device unless their range can be worked out.
    pub fn check(&mut self) -> Result<()> {
        let (Some(axis), length) = (self.unchecked_axis.filter(|_| self.array.size() > 0), self.length as i128) else {
            return Ok(());
        };
        let range = self.array.range_within(-length..=length - 1)?;
        if *range.start() < -length || *range.end() >= length {
            let indices = self.array.as_index_type()?;
            let place: i64 =
                (indices.less(-(length as i64)) | indices.greater_equal(self.length)).argmax(..)?.item()?;
            let index = self.array.flattened().slice([place.into()])?.to_scalars()?[0];
            bail!(Index, "index {index} is out of bounds for axis {axis} with size {length}");
        }
        self.unchecked_axis.take_if(|_| *range.start() >= 0);
        Ok(())
    }

    /// As int64, with each negative one counted from the end.
    pub fn normalized(&self) -> Result<Array> {
        let indices = self.array.astype(DType::Int64)?;
        if self.is_in_range() { Ok(indices) } else { try_where(indices.less(0), &indices + self.length, &indices) }
    }
}

/// Checked indices into several axes, each with its stride, as one int64 index that is never negative. Its axis starts at the lowest position that they can reach, by which `starts` moves.
pub(super) fn fuse(all: &[Indices], strides: &[isize], starts: &mut Layout) -> Result<(Array, IndexedAxis)> {
    let moving = || all.iter().zip(strides).filter(|(indices, _)| indices.length > 1);
    let unit = moving().fold(0, |unit, (_, stride)| greatest_common_divisor(unit, stride.abs())).max(1);
    let reaches = || moving().map(|(indices, stride)| (indices.length as isize - 1) * (stride / unit));
    let lowest: isize = reaches().map(|reach| reach.min(0)).sum();
    let length = reaches().map(isize::unsigned_abs).sum::<usize>() + 1;
    starts.offset += lowest * unit;

    let mut position =
        (lowest != 0).then(|| Array::full([], -lowest, DType::Int64, all[0].array.device())).transpose()?;
    for (indices, stride) in all.iter().zip(strides) {
        let term = if *stride == unit { indices.normalized()? } else { indices.normalized()? * (stride / unit) };
        position = Some(position.map_or(Ok(term.clone()), |position| position.try_add(&term))?);
    }
    let position = position.expect("there are several");
    Ok((position, IndexedAxis { length, stride: unit }))
}

/// Row-major positions within `shape`, as an index for each axis.
pub(super) fn unravel(positions: &Array, shape: &[usize]) -> Vec<Array> {
    let index = |(axis, (extent, stride)): (usize, (usize, isize))| {
        let quotient = if stride == 1 { positions.clone() } else { positions.floor_divide(stride) };
        if axis == 0 { quotient } else { quotient % extent }
    };
    Layout::contiguous(shape).axes().enumerate().map(index).collect()
}

impl Array {
    /// Refuses indices that aren't integers on this array's device.
    pub(super) fn check_indices(&self, name: &str, indices: &Self) -> Result<()> {
        common_runtime(name, &[Input::Array(self), Input::Array(indices)])?;
        if !indices.dtype().is_integer() {
            bail!(DType, "{name}: the indices must be integers, not {}", indices.dtype());
        }
        Ok(())
    }

    /// Integers as int32 or int64. One that is too large for that is beyond every axis, and stays so.
    pub(crate) fn as_index_type(&self) -> Result<Self> {
        match self.dtype() {
            DType::UInt64 => self.minimum(i64::MAX).astype(DType::Int64),
            DType::Int64 | DType::UInt32 => self.astype(DType::Int64),
            _ => self.astype(DType::Int32),
        }
    }
}
