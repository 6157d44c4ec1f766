//! A device's work on signals, as safe calls on rows that have elements. All of a call's arrays are on one device.

use std::ops::Range;

use smelta_core::{Cascade, DType, OverlapSave, Polyphase, Recursion, Result, SegmentPowers, Signals};

use super::operands::Rows;
use crate::Array;
use crate::ops::layouts::check_shape;

/// The fewest points in a block.
pub(super) const MIN_BLOCK: usize = 16;

/// The most points in a block of signals like these.
pub(super) fn longest_block(rows: &Array, dtype: DType) -> usize {
    rows.runtime().backend.longest_block(dtype.promote(DType::Complex64))
}

pub(super) fn fits_block(rows: &Array, points: usize) -> bool {
    points.is_power_of_two() && (MIN_BLOCK..=longest_block(rows, rows.dtype())).contains(&points)
}

fn signals(stored: &Array) -> Signals<'_> {
    assert!(matches!(stored.dtype().real(), DType::Float32 | DType::Float64) && stored.is_in_order());
    Signals { values: stored.elements(), rows: stored.size() / stored.length(), length: stored.length() }
}

/// Some places of each row's full convolution with a filter of `taps`, given its spectra: one, or one for each row.
pub(super) fn overlap_save(rows: &Array, spectra: &Array, taps: usize, places: Range<usize>) -> Result<Array> {
    let (points, is_for_each_row) = (spectra.length(), spectra.size() > spectra.length());
    assert!(fits_block(rows, points) && (1..=points).contains(&taps) && !places.is_empty());
    assert!(spectra.dtype() == rows.dtype().promote(DType::Complex64) && spectra.device() == rows.device());
    assert!(!is_for_each_row || spectra.leading() == rows.leading());
    let (rows, spectra, count) = (rows.stored_in_order()?, spectra.stored_in_order()?, places.len());
    let (signals, spectra) = (signals(&rows), spectra.elements());
    let request = OverlapSave { signals, spectra, is_for_each_row, taps, points, first: places.start, count };
    rows.runtime().make_room(signals.rows * count * rows.dtype().size());
    // SAFETY: both are stored in order on this device, and the rest was just checked.
    let buffer = unsafe { rows.runtime().backend.overlap_save(&request)? };
    Ok(rows.result(rows.dtype(), &rows.leading_and(&[count]), buffer))
}

/// The sum over each row's whole segments of their squared magnitudes, at each of `points` frequencies.
pub(super) fn segment_powers(
    rows: &Array,
    window: &Array,
    points: usize,
    hop: usize,
    is_centred: bool,
) -> Result<Array> {
    let (width, dtype) = (window.size(), rows.dtype().real());
    assert!(fits_block(rows, points) && (1..=points.min(rows.length())).contains(&width));
    assert!(window.dtype() == dtype && window.device() == rows.device());
    let (rows, window) = (rows.stored_in_order()?, window.stored_in_order()?);
    let (signals, segments) = (signals(&rows), (rows.length() - width) / hop + 1);
    let request = SegmentPowers { signals, window: window.elements(), width, points, hop, segments, is_centred };
    // SAFETY: both are stored in order on this device, and the segments are within the rows.
    let (buffer, runs) = unsafe { rows.runtime().backend.segment_powers(&request)? };
    let sums = rows.result(dtype, &[signals.rows, runs, points], buffer).sum(1)?.reshaped(&rows.leading_and(&[points]));
    if rows.dtype().is_complex() {
        return Ok(sums);
    }
    sums.eval()?;
    Ok((sums.reversed().roll(1, -1)? + sums) * 0.5)
}

/// [`Polyphase`], for real rows and a filter of their type.
pub(super) fn polyphase(
    rows: &Array,
    filter: &Array,
    [up, down]: [usize; 2],
    first: usize,
    count: usize,
) -> Result<Array> {
    assert!(filter.dtype() == rows.dtype() && filter.device() == rows.device() && rows.dtype().is_float());
    assert!(up > 0 && down > 0 && count > 0);
    let shape = rows.leading_and(&[count]);
    check_shape("upfirdn", &shape)?;
    let (rows, filter) = (rows.stored_in_order()?, filter.stored_in_order()?);
    let (signals, taps) = (signals(&rows), filter.size());
    let request = Polyphase { signals, filter: filter.elements(), taps, up, down, first, count };
    rows.runtime().make_room(signals.rows * count * rows.dtype().size());
    // SAFETY: both are stored in order on this device, and have one type.
    let buffer = unsafe { rows.runtime().backend.polyphase(&request)? };
    Ok(rows.result(rows.dtype(), &shape, buffer))
}

/// The rows through a cascade in the type `dtype`, and its last delays. Like the first, those are a row for each row.
pub(super) fn recur(rows: &Array, cascade: Cascade, initial: Option<&Array>, dtype: DType) -> Result<[Array; 2]> {
    let shape = rows.leading_and(&[cascade.sections() * cascade.order]);
    check_shape("lfilter", &shape)?;
    assert!(cascade.states() > 0 && cascade.is_complex == dtype.is_complex());
    assert!(initial.is_none_or(|z| (z.shape(), z.dtype(), z.device()) == (&shape, dtype, rows.device())));
    let single = if dtype.is_complex() { DType::Complex64 } else { DType::Float32 };
    let stays_single = Recursion::widens_on(rows.device().info()) && rows.dtype().promote(single) == single;
    let rows = rows.astype(if stays_single { single } else { dtype })?.stored_in_order()?;
    let initial = initial.map(Array::stored_in_order).transpose()?;
    let request = Recursion { signals: signals(&rows), cascade, initial: initial.as_ref().map(Array::elements), dtype };
    rows.runtime().make_room(request.result_bytes().iter().sum());
    // SAFETY: both are stored in order on this device, with these types and shapes.
    let [results, finals] = unsafe { rows.runtime().backend.recur(&request)? };
    Ok([rows.result(dtype, rows.shape(), results), rows.result(dtype, &shape, finals)])
}
