//! The arrays of a matrix that comes from outside, which are checked once.

use smelta_core::{DType, Result, ShapeText, bail};

use crate::operand::Input;
use crate::ops::promote::common_runtime;
use crate::{Array, s};

/// The type of indices that count up to `most`.
pub(super) fn index_type(most: usize) -> DType {
    if i32::try_from(most).is_ok() { DType::Int32 } else { DType::Int64 }
}

/// The first of `arrays` holds values, and the others integers. All are vectors on one device.
pub(super) fn check_arrays(shape: [usize; 2], arrays: [(&str, &Array); 3]) -> Result<()> {
    common_runtime("sparse", &arrays.map(|(_, array)| Input::Array(array)))?;
    if shape.iter().any(|&length| length >= isize::MAX as usize) {
        bail!(Shape, "sparse: the shape {} is too large", ShapeText(&shape));
    }
    if let Some((name, array)) = arrays.iter().find(|(_, array)| array.ndim() != 1) {
        bail!(Shape, "sparse: the {name} must have one axis, and have the shape {}", ShapeText(array.shape()));
    }
    if let Some((name, array)) = arrays[1..].iter().find(|(_, array)| !array.dtype().is_integer()) {
        bail!(DType, "sparse: the {name} must be integers, not {}", array.dtype());
    }
    if arrays[0].1.dtype() == DType::Float16 {
        bail!(DType, "sparse: a matrix can't hold float16; convert its values to float32");
    }
    Ok(())
}

/// Refuses an index along an `axis`, which is "row" or "column", that isn't from 0 up to `length`.
pub(super) fn check_range(axis: &str, indices: &Array, length: usize) -> Result<()> {
    if indices.size() == 0 {
        return Ok(());
    }
    let range = indices.range_within(0..=length as i128 - 1)?;
    let Some(&wrong) = [range.start(), range.end()].into_iter().find(|&&end| end < 0 || end >= length as i128) else {
        return Ok(());
    };
    let place: i64 = if wrong < 0 { indices.argmin(..) } else { indices.argmax(..) }?.item()?;
    bail!(InvalidArgument, "sparse: entry {place} has the {axis} index {wrong}, and the matrix has {length} {axis}s")
}

/// Refuses `starts` unless they rise from 0, with one for each of `count` lines along `axis` and one more. It gives the
/// last, which is at most `entries`.
pub(super) fn check_starts(axis: &str, starts: &Array, count: usize, entries: usize) -> Result<usize> {
    if starts.size() != count + 1 {
        bail!(Shape, "sparse: {count} {axis}s need {} index pointers, and there are {}", count + 1, starts.size());
    }
    let starts = starts.astype(DType::Int64)?;
    let falls = starts.slice(s![1..])?.less(starts.slice(s![..-1])?);
    let facts = [starts.slice(s![0])?, starts.slice(s![-1])?, falls.any(..)?.astype(DType::Int64)?];
    match crate::stack(facts, 0)?.to_vec::<i64>()?[..] {
        [0, last, 0] if last as usize <= entries => Ok(last as usize),
        [0, last, 0] => bail!(InvalidArgument, "sparse: the last index pointer is {last}, past the {entries} entries"),
        [0, ..] => {
            let line: i64 = falls.argmax(..)?.item()?;
            bail!(InvalidArgument, "sparse: the index pointers must not fall, and {axis} {line} ends before it starts")
        }
        ref facts => bail!(InvalidArgument, "sparse: the first index pointer is {}, and must be 0", facts[0]),
    }
}

impl Array {
    /// Waits for its one element, which is an integer of any type and isn't negative.
    pub(super) fn to_count(&self) -> Result<usize> {
        Ok(self.astype(DType::Int64)?.item::<i64>()? as usize)
    }
}
