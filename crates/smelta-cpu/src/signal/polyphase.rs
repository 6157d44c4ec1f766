//! Resampling. Lines that start at the same phase of the filter meet the same taps, so they go side by side.

use smelta_core::{Backend, Buffer, Polyphase, Result};

use super::lanes::Lines;
use crate::vector_math::Float;
use crate::{Cpu, Shared, Team, nth_piece};

const LANES: usize = 16;
/// The results of each line in a tile, and about the most samples that they step over.
const TILE: usize = 256;
/// With so many rows, each is one line.
const MANY_ROWS: usize = 4 * LANES;

/// # Safety
/// As for [`SignalPrimitives`](smelta_core::SignalPrimitives), and the signals have the type `T`.
pub unsafe fn run<T: Float + Default + Send + Sync>(cpu: &Cpu, request: &Polyphase) -> Result<Buffer> {
    let &Polyphase { signals, taps, up, down, first, count, .. } = request;
    let result = cpu.pool().allocate(signals.rows * count * size_of::<T>())?;
    // SAFETY: the caller vouches for the filter.
    let filter = unsafe { Shared::<T>::from(request.filter).slice(0..taps) };
    let periods = count.div_ceil(up).div_ceil(if signals.rows < MANY_ROWS { LANES } else { 1 });
    let (stretch, per_row) = (count.min(periods * up), count.div_ceil(periods * up));
    let samples = Lines::<T>::new(cpu.simd, signals.values.into(), signals.length, per_row, periods * down);
    let results = Lines::<T>::new(cpu.simd, (&result).into(), count, per_row, periods * up);

    let (lines, reach) = (signals.rows * per_row, taps.div_ceil(up));
    // A tile steps over at least as many samples as it shares with the one before.
    let height = (TILE.max(reach) * up / down).clamp(1, TILE.max(reach)).min(stretch);
    let (tiles, room) = (stretch.div_ceil(height), height + reach + ((height - 1) * down).div_ceil(up));
    let tasks = lines.div_ceil(LANES) * tiles;
    let team = Team::of(cpu).at_most((tasks * height * (reach + 8)) >> 15);
    team.deal_with_scratch(cpu.pool(), room * size_of::<[T; LANES]>(), tasks, &|scratch, tasks| {
        // SAFETY: the buffer has that many vectors, and is this thread's.
        let scratch = unsafe { Shared::<[T; LANES]>::from(scratch.expect("it has bytes")).slice_mut(0..room) };
        let (sums, tile) = scratch.split_at_mut(height);
        for task in tasks {
            let (lines, made) = (nth_piece(task / tiles, LANES, lines), nth_piece(task % tiles, height, stretch));
            let [start, last] = [made.start, made.end - 1].map(|place| first + place * down);
            let (sums, tile) = (&mut sums[..made.len()], &mut tile[..reach + last / up - start / up]);
            // SAFETY: the lines are there.
            unsafe { samples.read(lines.clone(), (start / up + 1) as isize - reach as isize, tile) };
            cpu.simd.vectorize(
                #[inline(always)]
                || filter_tile(sums, tile, filter, [up, down], start % up),
            );
            // SAFETY: no other task makes these results.
            unsafe { results.write(lines, made.start, sums) };
        }
    })?;
    Ok(result)
}

/// The tile starts with the samples that the filter's longest phase reaches for the first sum.
#[inline(always)]
fn filter_tile<T: Float>(
    sums: &mut [[T; LANES]],
    tile: &[[T; LANES]],
    filter: &[T],
    [up, down]: [usize; 2],
    mut phase: usize,
) {
    let (mut end, whole, rest) = (filter.len().div_ceil(up), down / up, down % up);
    for result in sums {
        let (mut sum, mut tap, mut samples) = ([T::of(0.0); LANES], phase, tile[..end].iter().rev());
        while let (Some(&factor), Some(x)) = (filter.get(tap), samples.next()) {
            sum = std::array::from_fn(|lane| sum[lane] + factor * x[lane]);
            tap += up;
        }
        *result = sum;
        let wraps = phase + rest >= up;
        (end, phase) = (end + whole + usize::from(wraps), phase + rest - if wraps { up } else { 0 });
    }
}
