//! Between row-major positions and an index for each axis. Both ways wait, unless the range can be worked out.

use smelta_core::{DType, Result, ShapeText, bail};

use super::indices::unravel;
use crate::Array;

/// For each axis of a shape, the int64 indices of some positions.
pub fn unravel_index(positions: &Array, shape: &[usize]) -> Result<Vec<Array>> {
    let name = "unravel_index";
    Ok(unravel(&checked(name, positions, size_of(name, shape)?, shape)?, shape))
}

/// The int64 positions of indices, which broadcast. There is an array of them for each axis, and at least one.
pub fn ravel_multi_index(indices: &[Array], shape: &[usize]) -> Result<Array> {
    let name = "ravel_multi_index";
    if indices.len() != shape.len() || shape.is_empty() {
        bail!(InvalidArgument, "{name}: there are indices for {} axes of {}", indices.len(), shape.len());
    }
    size_of(name, shape)?;
    let mut positions = checked(name, &indices[0], shape[0], shape)?;
    for (indices, &length) in indices.iter().zip(shape).skip(1) {
        positions = positions.try_multiply(length)?.try_add(checked(name, indices, length, shape)?)?;
    }
    Ok(positions)
}

fn size_of(name: &str, shape: &[usize]) -> Result<usize> {
    let times = |size: isize, &length: &usize| size.checked_mul(length.max(1).try_into().ok()?);
    if shape.iter().try_fold(1, times).is_none() {
        bail!(Shape, "{name}: the shape {} has more positions than an int64 holds", ShapeText(shape));
    }
    Ok(shape.iter().product())
}

/// The indices as int64, if all are from 0 up to `end`.
fn checked(name: &str, indices: &Array, end: usize, shape: &[usize]) -> Result<Array> {
    if !indices.dtype().is_integer() && indices.dtype() != DType::Bool {
        bail!(DType, "{name}: indices must be integers, not {}", indices.dtype());
    }
    let (indices, last) = (indices.astype(DType::Int64)?, end as i128 - 1);
    if indices.size() > 0 {
        let range = indices.range_within(0..=last)?;
        if *range.start() < 0 || *range.end() > last {
            bail!(InvalidArgument, "{name}: an index is out of range for the shape {}", ShapeText(shape));
        }
    }
    Ok(indices)
}
