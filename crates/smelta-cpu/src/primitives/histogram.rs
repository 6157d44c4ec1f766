//! Counting values in bins: each thread has tables of its own, which are added at the end.

use std::ops::{Mul, Sub};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use smelta_core::{Backend, Bins, Buffer, DType, Edges, Histogram, Result};

use super::input::{Pieces, deal_pieces};
use super::team::{PIECE, Shared, Team, nth_piece};
use crate::Cpu;
use crate::loops::search::{GROUP, count_before};
use crate::memory::LINE;
use crate::simd::Simd;

/// The tables that take a thread's values in turn, so that a run in one bin doesn't wait on one counter.
const TURNS: usize = 4;
/// The most bins for which that many tables stay in the cache.
const FEW_BINS: usize = 1024;
/// The most bins whose numbers [`Real::nearest`] can give.
const MOST_EVEN_BINS: usize = 1 << 22;

/// One thread's tables, which may all be the same. Each has a last counter for what falls in no bin.
#[derive(Clone, Copy)]
struct Tally {
    tables: [*mut i64; TURNS],
    bins: usize,
}

impl Tally {
    /// Counts `bin(nth)` for each number below `count`.
    #[inline(always)]
    unsafe fn add(self, count: usize, bin: impl Fn(usize) -> u64) {
        // SAFETY: the caller has the tables, and the bin is limited to their length.
        let add = |table: *mut i64, nth| unsafe { *table.add(bin(nth).min(self.bins as u64) as usize) += 1 };
        for first in (0..count / TURNS).map(|round| round * TURNS) {
            (0..TURNS).for_each(|turn| add(self.tables[turn], first + turn));
        }
        (count - count % TURNS..count).for_each(|nth| add(self.tables[0], nth));
    }
}

/// # Safety
/// As for [`smelta_core::Primitives::histogram`].
pub unsafe fn run(cpu: &Cpu, histogram: &Histogram) -> Result<Buffer> {
    let (count, bins) = (histogram.count, histogram.bins.count());
    let team = Team::of(cpu).at_most(count / PIECE.max(4 * bins));
    let turns = if bins <= FEW_BINS && count >= 4 * TURNS * bins { TURNS } else { 1 };
    let stride = (bins + 1).next_multiple_of(LINE / size_of::<i64>());
    let scratch = cpu.pool().allocate(team.size() * turns * stride * size_of::<i64>())?;
    let (table, members) = (|nth: usize| Shared::<i64>::from(&scratch).skip(nth * stride), AtomicUsize::new(0));
    let count_pieces = |pieces: Pieces| {
        let first = members.fetch_add(1, Relaxed) * turns;
        let tally = Tally { tables: std::array::from_fn(|turn| table(first + turn % turns).at(0)), bins };
        // SAFETY: these tables are this thread's, and the caller vouches for the values.
        unsafe {
            table(first).slice_mut(0..turns * stride).fill(0);
            for (nth, values) in pieces {
                count_piece(cpu.simd, histogram, values, nth_piece(nth, PIECE, count).len(), tally);
            }
        }
    };
    // SAFETY: as the caller promises.
    unsafe { deal_pieces(cpu, team, histogram.values, count, &count_pieces)? };
    let tables = members.into_inner() * turns;
    if team.size() * turns == 1 {
        return Ok(scratch);
    }
    let result = cpu.pool().allocate(bins * size_of::<i64>())?;
    // SAFETY: each piece of the result goes to one task, and the tables are finished.
    team.pieces(bins, PIECE, &|piece| unsafe {
        let totals = Shared::<i64>::from(&result).slice_mut(piece.clone());
        totals.fill(0);
        for counts in (0..tables).map(|nth| table(nth).slice(piece.clone())) {
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
    });
    Ok(result)
}

unsafe fn count_piece(simd: Simd, histogram: &Histogram, values: Shared<u8>, count: usize, tally: Tally) {
    // A negative integer becomes a huge one.
    macro_rules! integers {
        ($type:ty) => {
            tally.add(count, move |nth| *values.cast::<$type>().at(nth) as u64)
        };
    }
    // SAFETY: as the caller promises.
    unsafe {
        match (histogram.bins, histogram.values.dtype()) {
            (Bins::Between(edges), DType::Float32) => {
                count_reals::<f32>(simd, values.cast().slice(0..count), edges, tally)
            }
            (Bins::Between(edges), _) => count_reals::<f64>(simd, values.cast().slice(0..count), edges, tally),
            (_, DType::Int8) => integers!(i8),
            (_, DType::Int16) => integers!(i16),
            (_, DType::UInt16) => integers!(u16),
            (_, DType::Int32 | DType::UInt32) => integers!(u32),
            (_, DType::Int64 | DType::UInt64) => integers!(u64),
            _ => integers!(u8),
        }
    }
}

trait Real: Copy + PartialOrd + Into<f64> + Sub<Output = Self> + Mul<Output = Self> {
    fn of(value: f64) -> Self;
    /// The whole number nearest to one that is small and not negative. Unlike `as`, this vectorises.
    fn nearest(self) -> u32;
}

impl Real for f32 {
    fn of(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn nearest(self) -> u32 {
        (self + 1.0 / Self::EPSILON).to_bits() % (1 << 23)
    }
}

impl Real for f64 {
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn nearest(self) -> u32 {
        (self + 1.0 / Self::EPSILON).to_bits() as u32
    }
}

unsafe fn count_reals<F: Real>(simd: Simd, values: &[F], edges: &Edges, tally: Tally) {
    let (bins, last) = (tally.bins, edges.values[tally.bins]);
    let Some(spacing) = edges.even.filter(|_| bins <= MOST_EVEN_BINS) else {
        let mut passed = [0; GROUP];
        for values in values.chunks(GROUP) {
            count_before(&edges.values[..bins], values, &mut passed, |edge, x| edge <= x.into());
            let bin = |nth: usize| (passed[nth] as u64 * u64::from(values[nth].into() <= last)).wrapping_sub(1);
            // SAFETY: as the caller promises.
            unsafe { tally.add(values.len(), bin) };
        }
        return;
    };
    let [zero, first, last, scale, end] = [0.0, edges.values[0], last, spacing.scale, bins as f64].map(F::of);
    let mut nearest_edges = [0; 512];
    for values in values.chunks(nearest_edges.len()) {
        let nearest = &mut nearest_edges[..values.len()];
        simd.vectorize(
            #[inline(always)]
            move || {
                for (edge, &x) in nearest.iter_mut().zip(values) {
                    // NaN goes to the first edge, and fails its comparison with that.
                    let place = (x - first) * scale;
                    let place = if place > zero { place } else { zero };
                    *edge = if x == last { bins as u32 - 1 } else { if place < end { place } else { end }.nearest() };
                }
            },
        );
        let (nearest, edges) = (&nearest_edges[..values.len()], &edges.values[..]);
        // SAFETY: the caller has the tables, and no edge's number is above `bins`.
        unsafe {
            tally.add(values.len(), move |nth| {
                let (edge, x) = (*nearest.get_unchecked(nth), *values.get_unchecked(nth));
                (u64::from(edge) + u64::from(x.into() >= *edges.get_unchecked(edge as usize))).wrapping_sub(1)
            });
        }
    }
}
