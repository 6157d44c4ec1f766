//! Arrays of integers as indices: their types, their ranges, and fusing several into one.

use smelta_core::{DType, IndexedAxis, Layout, Result, bail};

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

    /// Where they are out of range, unless they can't be.
    fn outside(&self) -> Result<Option<Array>> {
        if self.is_in_range() {
            return Ok(None);
        }
        let indices = self.array.as_index_type()?;
        Ok(Some(indices.less(-(self.length as i64)) | indices.greater_equal(self.length)))
    }

    /// As int64, with each negative one counted from the end.
    pub fn normalized(&self) -> Result<Array> {
        let indices = self.array.as_index_type()?.astype(DType::Int64)?;
        if self.is_in_range() { Ok(indices) } else { try_where(indices.less(0), &indices + self.length, &indices) }
    }
}

/// Waits for the device, and fails at the first index that is out of range. The pass also stores `also`.
pub(super) fn check(all: &[Indices], also: Option<&Array>) -> Result<()> {
    let mut faults = Vec::new();
    for indices in all {
        faults.extend(indices.outside()?.map(|outside| outside.any(..)).transpose()?);
    }
    let Some(fault) = faults.into_iter().reduce(|first, second| first | second) else { return Ok(()) };
    crate::eval([&fault].into_iter().chain(also))?;
    if fault.item()? { Err(first_fault(all)?) } else { Ok(()) }
}

/// The error for indices of which one is known to be out of range.
pub(super) fn first_fault(all: &[Indices]) -> Result<smelta_core::Error> {
    for indices @ Indices { array, length, unchecked_axis } in all {
        let (Some(outside), Some(axis)) = (indices.outside()?, unchecked_axis) else { continue };
        if outside.any(..)?.item()? {
            let place: i64 = outside.argmax(..)?.item()?;
            let index = array.flattened().slice([place.into()])?.to_scalars()?[0];
            return Ok(smelta_core::error!(Index, "index {index} is out of bounds for axis {axis} with size {length}"));
        }
    }
    bail!(Driver, "the device found an index out of range where there is none")
}

/// Indices into several axes, each with its stride, as one index that is never negative. It is out of range wherever
/// one of them is. Its axis starts at the lowest position that they can reach, by which `starts` moves.
pub(super) fn fuse(all: &[Indices], strides: &[isize], starts: &mut Layout) -> Result<(Array, IndexedAxis)> {
    let moving = || all.iter().zip(strides).filter(|(indices, _)| indices.length > 1);
    let unit = moving().fold(0, |unit, (_, stride)| greatest_common_divisor(unit, stride.abs())).max(1);
    let reaches = || moving().map(|(indices, stride)| (indices.length as isize - 1) * (stride / unit));
    let lowest: isize = reaches().map(|reach| reach.min(0)).sum();
    let length = reaches().map(isize::unsigned_abs).sum::<usize>() + 1;
    starts.offset += lowest * unit;

    let mut position = Array::full([], -lowest, DType::Int64, all[0].array.device())?;
    for (indices, stride) in all.iter().zip(strides) {
        position = position.try_add(indices.normalized()? * (stride / unit))?;
    }
    for indices in all {
        if let Some(outside) = indices.outside()? {
            position = try_where(outside, length, position)?;
        }
    }
    let dtype = if i32::try_from(length).is_ok() { DType::Int32 } else { DType::Int64 };
    Ok((position.astype(dtype)?, IndexedAxis { length, stride: unit }))
}

pub(crate) fn greatest_common_divisor(a: isize, b: isize) -> isize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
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
