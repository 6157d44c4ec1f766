//! Resampling a periodic signal through its spectrum.

use std::cmp::Ordering;

use smelta_core::{Result, ShapeText, bail};

use super::operands::{Rows, as_rows, brought, inexact_type, with_precision};
use crate::fft::{self, Norm, Options};
use crate::ops::layouts::check_shape;
use crate::{Array, concat};

/// Resamples a periodic signal to `count` samples along an axis, by cutting or padding its spectrum. Any `weights` first
/// multiply its frequencies, in the order of [`fftfreq`](crate::fft::fftfreq).
///
/// ```
/// # use smelta::{Array, Device, signal};
/// let x = Array::from_slice(&[1.0, 3.0], [2], &Device::cpu())?;
/// assert_eq!(signal::resample(&x, 4, 0, None)?.to_string(), "[1. 2. 3. 2.]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn resample(x: &Array, count: usize, axis: isize, weights: Option<&Array>) -> Result<Array> {
    let (rows, along) = (resampled_rows(x, count, axis, weights)?, Options::along(-1).norm(Norm::Forward));
    if x.dtype().is_complex() {
        return resample_spectrum(&fft::fft(&rows, &Options::along(-1))?, count, -1, weights)?.moveaxis(-1, axis);
    }
    let (length, shared) = (rows.length(), rows.length().min(count));
    let mut spectrum = fft::rfft(&rows, &along)?.part(0, shared / 2 + 1);
    if let Some(weights) = weights {
        // A real signal's frequencies stand for their opposites too.
        let weights = brought(weights, with_precision(weights, spectrum.dtype()), x.device())?;
        spectrum *= (weights.reversed().roll(1, 0)? + weights).part(0, shared / 2 + 1) * 0.5;
    }
    if shared.is_multiple_of(2) && count != length {
        // The shorter signal's highest frequency is two of the longer's.
        let highest = spectrum.part(shared / 2, 1) * if count < length { 2.0 } else { 0.5 };
        spectrum = concat([spectrum.part(0, shared / 2), highest], -1)?;
    }
    fft::irfft(&spectrum, &along.lengths([count]))?.moveaxis(-1, axis)
}

/// The same, given the signal's spectrum.
pub fn resample_spectrum(spectrum: &Array, count: usize, axis: isize, weights: Option<&Array>) -> Result<Array> {
    let rows = resampled_rows(spectrum, count, axis, weights)?;
    let (length, dtype) = (rows.length(), inexact_type([rows.dtype()], rows.device()));
    let mut rows = rows.astype(dtype)? / length;
    if let Some(weights) = weights {
        rows *= brought(weights, with_precision(weights, dtype), rows.device())?;
    }
    let (shared, pairs) = (length.min(count), (length.min(count) - 1) / 2);
    let gap = |width: usize| Array::zeros(rows.leading_and(&[width]), dtype, rows.device());
    // The shorter signal's highest frequency is two of the longer's.
    let highest = rows.part(shared / 2, 1);
    let middle = match (shared % 2, count.cmp(&length)) {
        (1, _) => vec![gap(count - shared)?],
        (_, Ordering::Less) => vec![highest + rows.part(length - shared / 2, 1)],
        (_, Ordering::Equal) => vec![highest],
        _ => vec![&highest * 0.5, gap(count - shared - 1)?, highest * 0.5],
    };
    let pieces = [vec![rows.part(0, pairs + 1)], middle, vec![rows.part(length - pairs, pairs)]].concat();
    fft::ifft(&concat(pieces, -1)?, &Options::along(-1).norm(Norm::Forward))?.moveaxis(-1, axis)
}

fn resampled_rows(x: &Array, count: usize, axis: isize, weights: Option<&Array>) -> Result<Array> {
    let rows = as_rows("resample", x, axis)?.1;
    check_shape("resample", &rows.leading_and(&[count]))?;
    if count == 0 || rows.length() == 0 {
        bail!(InvalidArgument, "resample: both signals need samples, and they have {} and {count}", rows.length());
    }
    if let Some(weights) = weights.filter(|weights| weights.shape() != [rows.length()]) {
        bail!(
            Shape,
            "resample: a window of the shape {} doesn't fit {} frequencies",
            ShapeText(weights.shape()),
            rows.length()
        );
    }
    Ok(rows)
}
