//! Convolution by sums of products.

use std::ops::Range;

use smelta_core::{DType, Result};

use super::Extension;
use super::operands::{by_parts, with_precision};
use super::resample::filter_rows;
use crate::Array;

/// A longer filter along one axis goes through the polyphase primitive, whose kernel is the same for any length.
const MAX_STENCIL: usize = 64;
/// What a real product costs, in the units of [`Plan::cost`](super::fourier::Plan::cost).
const PRODUCT: f64 = 0.4;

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
    let (shape, is_large) = (places.iter().map(Range::len).collect::<Vec<_>>(), b.size() > MAX_STENCIL);
    let reached = || reached(&a, b.shape(), places, extension);

    // The other ways share out the results, and a reduction shares out each sum too.
    if is_large && shape.iter().product::<usize>() < b.size() / 2 {
        let own_axes: Vec<_> = (-(b.ndim() as isize)..0).collect();
        return (reached()?.sliding_window_view(b.shape(), ..)? * b.flip(..)?).sum(&own_axes[..])?.astype(dtype);
    }
    let is_float = matches!(dtype.real(), DType::Float32 | DType::Float64);
    if let Some(line) = (0..b.ndim()).find(|&axis| is_large && is_float && b.shape()[axis] == b.size()) {
        let is_as_given =
            extension == Extension::ZEROS && (0..a.ndim()).all(|axis| axis == line || shape[axis] == a.shape()[axis]);
        let (rows, first) = if is_as_given { (a.clone(), places[line].start) } else { (reached()?, b.size() - 1) };
        let rows = rows.moveaxis(line as isize, -1)?;
        return filter_rows(&rows, &b.flattened(), [1, 1], first, shape[line])?.moveaxis(-1, line as isize);
    }
    // A stencil would give a constant to each part of a complex operand.
    let splits_constant = a.dtype().is_complex() && matches!(extension, Extension::Constant(value) if value != 0.0);
    let (x, before, mode) = match extension.mode().filter(|_| !splits_constant) {
        Some(mode) => {
            let before = |(places, &size): (&Range<usize>, &usize)| size as isize - 1 - places.start as isize;
            (a.clone(), places.iter().zip(b.shape()).map(before).collect(), mode)
        }
        None => (reached()?, vec![0; a.ndim()], Default::default()),
    };
    by_parts(&x, &b, &|x, b| x.correlated(&b.flip(..)?, &before, &shape, &vec![mode; shape.len()]))
}

/// The elements of the extended operand that a filter of these sizes meets at those places.
fn reached(x: &Array, sizes: &[usize], places: &[Range<usize>], extension: Extension) -> Result<Array> {
    (0..x.ndim()).try_fold(x.clone(), |x, axis| {
        let (reach, Range { start, end }) = (sizes[axis] - 1, places[axis].clone());
        let (before, after) = (reach.saturating_sub(start), end.saturating_sub(x.shape()[axis]));
        let rows = extension.extend("convolve", &x.moveaxis(axis as isize, -1)?, before, after)?;
        Ok(rows.moveaxis(-1, axis as isize)?.narrowed(axis, start + before - reach, end - start + reach, 1))
    })
}

/// In the units of [`Plan::cost`](super::fourier::Plan::cost).
pub(super) fn direct_cost([a, b]: [&Array; 2], places: &[Range<usize>], dtype: DType) -> f64 {
    let results: f64 = places.iter().map(|places| places.len() as f64).product();
    // Complex numbers take four products, but their transforms take twice as long too.
    PRODUCT * results * a.size().min(b.size()) as f64 * if dtype.is_complex() { 2.0 } else { 1.0 }
}
