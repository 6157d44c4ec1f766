//! Convolution by sums of products.

use std::ops::Range;

use smelta_core::{DType, Result};

use super::Extension;
use super::operands::{by_parts, with_precision};
use super::resample::filter_rows;
use crate::Array;

/// A longer filter along one axis goes through the polyphase primitive, whose kernel is the same for any length.
const MAX_STENCIL: usize = 64;

/// Some places of the full convolution, in the type `dtype`. The first operand goes on past its ends.
pub(super) fn direct(
    operands: [&Array; 2],
    places: &[Range<usize>],
    extension: Extension,
    dtype: DType,
) -> Result<Array> {
    let [a, b] = operands.map(|operand| operand.astype(with_precision(operand, dtype)));
    let (a, b) = (a?, b?);
    if a.ndim() == 0 {
        return a.try_multiply(b);
    }
    let line = (0..b.ndim()).find(|&axis| b.shape()[axis] == b.size() && b.size() > MAX_STENCIL);
    let line = line.filter(|_| matches!(dtype.real(), DType::Float32 | DType::Float64));
    // A stencil would give each part of a complex operand the constant.
    let suits_stencil = line.is_none() && !(a.dtype().is_complex() && matches!(extension, Extension::Constant(_)));
    let Some(mode) = extension.mode().filter(|_| suits_stencil || extension == Extension::ZEROS) else {
        let (mut extended, mut places) = (a, places.to_vec());
        for (axis, reach) in (0..).zip(b.shape().iter().map(|size| size - 1)) {
            extended = extension.extend("convolve", &extended.moveaxis(axis, -1)?, reach, reach)?.moveaxis(-1, axis)?;
            let Range { start, end } = places[axis as usize];
            places[axis as usize] = start + reach..end + reach;
        }
        return direct([&extended, &b], &places, Extension::ZEROS, dtype);
    };

    if let Some(line) = line {
        let others = places.iter().enumerate().filter(|&(axis, _)| axis != line);
        let rows = others.fold(a, |x, (axis, places)| x.narrowed(axis, places.start, places.len(), 1));
        let (rows, places) = (rows.moveaxis(line as isize, -1)?, &places[line]);
        return filter_rows(&rows, &b.flattened(), [1, 1], places.start, places.len())?.moveaxis(-1, line as isize);
    }
    let before: Vec<_> =
        places.iter().zip(b.shape()).map(|(places, &size)| size as isize - 1 - places.start as isize).collect();
    let (shape, modes): (Vec<_>, Vec<_>) = places.iter().map(|places| (places.len(), mode)).unzip();
    by_parts(&a, &b, &|a, b| a.correlated(&b.flip(..)?, &before, &shape, &modes))
}

/// In the units of [`Plan::cost`](super::fourier::Plan::cost).
pub(super) fn direct_cost([a, b]: [&Array; 2], places: &[Range<usize>], dtype: DType) -> f64 {
    let results: f64 = places.iter().map(|places| places.len() as f64).product();
    results * a.size().min(b.size()) as f64 * if dtype.is_complex() { 2.0 } else { 1.0 }
}
