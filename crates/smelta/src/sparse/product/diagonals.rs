//! Packing a matrix by its diagonals, which need no indices.

use smelta_core::{DType, Packing, Repeats, Result};

use super::storage::Storage;
use crate::operand::Input;
use crate::sparse::rows::Rows;
use crate::{Array, Side, s, try_where};

/// A GPU's kernel has code for each.
const MAX_DIAGONALS: usize = 40;
/// The entries whose diagonals are looked at. One that they miss is too empty to be worth its room.
const SAMPLES: usize = 1024;

/// The matrix by its diagonals, if those are few and mostly full.
pub(super) fn pack(rows: &Rows, plain: &Storage) -> Result<Option<Storage>> {
    let ([height, width], values) = (rows.shape, &plain.tables[2]);
    let is_full = |count: usize| count <= MAX_DIAGONALS && 2 * count * height <= 3 * rows.count();
    if !is_full(rows.longest()?) {
        return Ok(None);
    }
    let known = sampled_offsets(rows)?;
    if !is_full(known.size()) {
        return Ok(None);
    }
    let entry_rows = rows.entry_rows()?;
    let offsets = &rows.columns - &entry_rows;
    let slots = known.searchsorted(&offsets, Side::Left)?.minimum(known.size() - 1);
    // Neighbouring diagonals mustn't fall on the same sets of a cache.
    let pitch = height.next_multiple_of(64) + 32;
    let places = &slots * pitch + entry_rows;
    if !known.take_in_range(&slots, 0)?.equal(offsets).all(..)?.item()? {
        return Ok(None);
    }
    let mut packed = Array::zeros([known.size() * pitch], values.dtype(), values.device())?;
    // A stored zero still meets a NaN, so its sign tells it from the places with no entry.
    let marked = if values.dtype().is_integer() { values.clone() } else { try_where(values.equal(0), -0.0, values)? };
    packed.scatter_in_range(&places, Input::Array(&marked), Repeats::Never)?;

    let offsets: Vec<i64> = known.astype(DType::Int64)?.to_vec()?;
    // The lower half of a symmetric matrix is read from the upper, which is still in the cache.
    let mirrored =
        if height == width && is_symmetric(&packed, &offsets, height, pitch)? { offsets.len() / 2 } else { 0 };
    let start = |nth: usize| match nth.checked_sub(mirrored) {
        Some(kept) => (kept * pitch) as i64,
        None => ((offsets.len() - 1 - nth - mirrored) * pitch) as i64 + offsets[nth],
    };
    let pairs: Vec<_> = (0..offsets.len()).flat_map(|nth| [offsets[nth], start(nth)]).collect();
    let packed = if mirrored > 0 { packed.slice(s![mirrored * pitch..])? } else { packed };
    let tables = [packed, Array::from_slice(&pairs, [pairs.len()], values.device())?];
    Storage::new(Packing::Diagonals(offsets.len() as u8), tables, height, rows.count()).map(Some)
}

/// The distinct offsets of some entries, which are spread by the golden ratio so as to follow no period of a grid.
fn sampled_offsets(rows: &Rows) -> Result<Array> {
    let place =
        |nth: usize| (u128::from((nth as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)) * rows.count() as u128) >> 64;
    let entries: Vec<_> = (0..SAMPLES).map(|nth| place(nth) as i64).collect();
    let entries = Array::from_slice(&entries, [SAMPLES], rows.starts.device())?.astype(rows.starts.dtype())?;
    let owners = rows.starts.searchsorted(&entries, Side::Right)? - 1;
    (rows.columns.take_in_range(&entries, 0)? - owners).astype(rows.columns.dtype())?.unique_values()
}

fn is_symmetric(packed: &Array, offsets: &[i64], height: usize, pitch: usize) -> Result<bool> {
    if !offsets.iter().copied().eq(offsets.iter().rev().map(|offset| -offset)) {
        return Ok(false);
    }
    for (lower, &offset) in offsets.iter().enumerate().take(offsets.len() / 2) {
        let (shift, upper) = (offset.unsigned_abs() as usize, offsets.len() - 1 - lower);
        let below = packed.slice(s![lower * pitch + shift..lower * pitch + height])?;
        let above = packed.slice(s![upper * pitch..upper * pitch + height - shift])?;
        if !(below.equal(&above) & below.real().signbit().equal(above.real().signbit())).all(..)?.item()? {
            return Ok(false);
        }
    }
    Ok(true)
}
