//! Sorting keys that carry nothing, where they will lie, as their codes.
//!
//! Equal codes are alike, so stability shows only in zeros and NaNs. If any of those isn't the usual one, all are
//! copied again from the input.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smelta_core::Result;

use super::Job;
use super::quick::Quicksort;
use crate::primitives::input::in_memory;
use crate::primitives::order::{Key, Order};
use crate::primitives::team::{PIECE, Shared, Team, nth_piece};
use crate::simd::Simd;

/// # Safety
/// See [`super::Method`].
pub unsafe fn sort<K: Key>(job: &Job, team: Team, rows: Range<usize>) -> Result<()> {
    let (simd, order, length) = (job.cpu.simd, job.order::<K>(), job.sort.length);
    let quicksort = Quicksort::new(simd);
    for batch in job.batches(rows) {
        let from = job.sort.keys.producer().is_none().then(|| job.given.cast::<K>().skip(batch.start));
        let to = job.keys.expect("something is asked for").cast::<K>().skip(batch.start);
        let is_lossy = AtomicBool::new(false);
        // SAFETY: both sides have the batch, and each piece of the result goes to one task.
        unsafe {
            team.pieces(batch.len(), PIECE, &|piece| {
                if !encode(simd, order, from.map(|from| from.slice(piece.clone())), to.slice_mut(piece)) {
                    is_lossy.store(true, Relaxed);
                }
            });
            let is_lossy = is_lossy.into_inner();
            match job.places.filter(|_| !is_lossy) {
                Some(places) => quicksort.select(team, to.slice_mut(0..length), places, K::ZERO, &|_| {}),
                None => quicksort.sort_rows(team, to.slice_mut(0..batch.len()), length),
            }
            if !order.is_identity() {
                team.pieces(batch.len(), PIECE, &|piece| decode(simd, order, to.slice_mut(piece)));
            }
            if is_lossy {
                let (given, _scratch) = in_memory(job.cpu, team, job.sort.keys, batch.clone())?;
                let from = given.cast::<K>().skip(batch.start);
                for row in (0..batch.len()).step_by(length).map(|start| start..start + length) {
                    restore_ties(simd, team, order, from.slice(row.clone()), to.slice_mut(row));
                }
            }
        }
    }
    Ok(())
}

/// Says whether the codes will give back the keys. Without `keys`, those lie where their codes will.
fn encode<K: Key>(simd: Simd, order: Order<K>, keys: Option<&[K]>, codes: &mut [K]) -> bool {
    simd.vectorize(
        #[inline(always)]
        move || {
            let mut lost = K::ZERO;
            if let Some(keys) = keys {
                for (code, &key) in codes.iter_mut().zip(keys) {
                    *code = order.code(key);
                    lost = lost | (order.key(*code) ^ key);
                }
            } else {
                for code in codes {
                    let key = std::mem::replace(code, order.code(*code));
                    lost = lost | (order.key(*code) ^ key);
                }
            }
            lost == K::ZERO
        },
    )
}

fn decode<K: Key>(simd: Simd, order: Order<K>, codes: &mut [K]) {
    simd.vectorize(
        #[inline(always)]
        move || {
            for code in codes {
                *code = order.key(*code);
            }
        },
    )
}

/// Copies the zeros and NaNs of a row over those of its sorted form.
fn restore_ties<K: Key>(simd: Simd, team: Team, order: Order<K>, keys: &[K], sorted: &mut [K]) {
    let starts = order.ties().map(|tie| sorted.partition_point(|&key| order.code(key) < tie));
    let sorted = Shared::from(sorted.as_mut_ptr());
    if team.size() == 1 {
        // SAFETY: the sorted row has as many of each, from these places on.
        return unsafe { copy_ties(simd, order, keys, starts.map(|start| sorted.at(start))) };
    }
    let piece = |nth| &keys[nth_piece(nth, PIECE, keys.len())];
    let counts = team.map(keys.len().div_ceil(PIECE), &|nth| {
        let keys = piece(nth);
        simd.vectorize(
            #[inline(always)]
            move || count_ties(order, keys),
        )
    });
    let advance = |next: &mut [usize; 2], [zeros, nans]: [usize; 2]| {
        Some(std::mem::replace(next, [next[0] + zeros, next[1] + nans]))
    };
    let starts: Vec<_> = counts.into_iter().scan(starts, advance).collect();
    // SAFETY: each piece's ties follow those of the pieces before it.
    team.each(starts.len(), &|nth| unsafe { copy_ties(simd, order, piece(nth), starts[nth].map(|at| sorted.at(at))) });
}

#[inline(always)]
fn count_ties<K: Key>(order: Order<K>, keys: &[K]) -> [usize; 2] {
    let ([zero, nan], mut zeros, mut nans) = (order.ties(), 0, 0);
    for &key in keys {
        zeros += u32::from(order.code(key) == zero);
        nans += u32::from(order.code(key) == nan);
    }
    [zeros as usize, nans as usize]
}

/// # Safety
/// The two places have room for the zeros and the NaNs.
unsafe fn copy_ties<K: Key>(simd: Simd, order: Order<K>, keys: &[K], [mut zeros, mut nans]: [*mut K; 2]) {
    const GROUP: usize = 32;
    let [zero, nan] = order.ties();
    simd.vectorize(
        #[inline(always)]
        move || {
            for group in keys.chunks(GROUP) {
                let mut ties = 0u32;
                for (nth, &key) in group.iter().enumerate() {
                    ties |= u32::from((order.code(key) == zero) | (order.code(key) == nan)) << nth;
                }
                while ties != 0 {
                    let key = group[ties.trailing_zeros() as usize];
                    let is_zero = order.code(key) == zero;
                    // SAFETY: as the caller promises.
                    unsafe {
                        *std::hint::select_unpredictable(is_zero, zeros, nans) = key;
                        (zeros, nans) = (zeros.add(is_zero.into()), nans.add((!is_zero).into()));
                    }
                    ties &= ties - 1;
                }
            }
        },
    )
}
