//! One axis of the Euclidean distance transform.

use std::ops::Range;

use smelta_core::{Backend, Buffer, DType, DistancePass, Result};

use crate::primitives::team::PIECE;
use crate::{Cpu, Shared, Team, nth_piece};

/// The most lines that are swept side by side.
const STRIP: usize = 256;
/// The elements that search their surroundings together.
const LANES: usize = 16;
/// How far they search, before the lower envelope is the quicker way.
const REACH: usize = 64;

/// A type that holds squares of distances.
pub(super) trait Square: Copy + Send {
    const FAR: Self;
    fn of_steps(steps: u32, spacing: f64) -> Self;
    fn of(square: f64) -> Self;
    fn widen(self) -> f64;
}

impl Square for u32 {
    const FAR: Self = DistancePass::FAR;

    #[inline(always)]
    fn of_steps(steps: u32, _: f64) -> Self {
        steps.wrapping_mul(steps)
    }

    #[inline(always)]
    fn of(square: f64) -> Self {
        // The sum has the whole number in its low bits. Unlike a cast, this vectorises.
        (square.min(Self::FAR.into()) + (1u64 << 52) as f64).to_bits() as u32
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        if self == Self::FAR { f64::INFINITY } else { (self as i32).into() }
    }
}

impl Square for f64 {
    const FAR: Self = f64::INFINITY;

    #[inline(always)]
    fn of_steps(steps: u32, spacing: f64) -> Self {
        (f64::from(steps as i32) * spacing).powi(2)
    }

    #[inline(always)]
    fn of(square: f64) -> Self {
        square
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }
}

/// # Safety
/// As for [`smelta_core::ImagePrimitives`], and `T` is the pass's type.
pub(super) unsafe fn run<T: Square>(cpu: &Cpu, pass: &DistancePass) -> Result<(Buffer, Option<Buffer>)> {
    let DistancePass { outer, length, inner, .. } = *pass;
    let allocate = |bytes: usize| cpu.pool().allocate(outer * length * inner * bytes);
    let results = allocate(if pass.takes_roots { size_of::<f64>() } else { size_of::<T>() })?;
    let places = pass.wants_places.then(|| allocate(size_of::<u32>())).transpose()?;
    let (squares, nearest) = (Shared::<T>::from(&results), places.as_ref().map(Shared::<u32>::from));
    if pass.values.dtype == DType::Bool {
        let strips = inner.div_ceil(STRIP);
        Team::of(cpu).pieces(outer * strips, PIECE.div_ceil(length * inner.min(STRIP)), &|tasks| {
            cpu.simd.vectorize(
                #[inline(always)]
                move || {
                    for task in tasks {
                        let (start, lines) = (task / strips * length * inner, nth_piece(task % strips, STRIP, inner));
                        // SAFETY: each task has lines of its own.
                        unsafe { sweep(pass, start + lines.start..start + lines.end, squares, nearest) }
                    }
                },
            );
        });
        return Ok((results, places));
    }

    let (lines, padded) = (outer * inner, length.next_multiple_of(LANES));
    let (piece, floats) = ((PIECE / 4).div_ceil(length), 3 * padded + 2 * REACH);
    let bytes = floats * size_of::<f64>() + 2 * length * size_of::<u32>();
    Team::of(cpu).deal_with_scratch(cpu.pool(), bytes, lines.div_ceil(piece), &|scratch, tasks| {
        let scratch = Shared::<f64>::from(scratch.expect("some was asked for"));
        // SAFETY: the scratch is this call's own, and has room for both.
        let (floats, integers) =
            unsafe { (scratch.slice_mut(0..floats), scratch.skip(floats).cast().slice_mut(0..2 * length)) };
        let ((bounds, rest), (sites, winners)) = (floats.split_at_mut(padded), integers.split_at_mut(length));
        let (least, surrounded) = rest.split_at_mut(padded);
        surrounded.fill(f64::INFINITY);
        for line in tasks.flat_map(|task| nth_piece(task, piece, lines)) {
            let start = line / inner * length * inner + line % inner;
            cpu.simd.vectorize(
                #[inline(always)]
                // SAFETY: the line is within each array, and no other task writes it.
                || unsafe {
                    let values = Shared::<T>::from(pass.values).skip(start);
                    along(length, inner, |nth, at| {
                        *surrounded.get_unchecked_mut(REACH + nth) = (*values.at(at)).widen()
                    });
                    if nearest.is_some() || !search_nearby(surrounded, length, pass.spacing, least) {
                        let values = &surrounded[REACH..][..length];
                        lower_envelope(values, pass.spacing, (sites, bounds), least, winners);
                    }
                    let (roots, squares, least) = (squares.cast::<f64>().skip(start), squares.skip(start), &*least);
                    if pass.takes_roots {
                        along(length, inner, move |nth, at| *roots.at(at) = least.get_unchecked(nth).sqrt());
                    } else {
                        along(length, inner, move |nth, at| *squares.at(at) = T::of(*least.get_unchecked(nth)));
                    }
                    if let Some(nearest) = nearest {
                        along(length, inner, |nth, at| *nearest.at(start + at) = winners[nth]);
                    }
                },
            );
        }
    })?;
    Ok((results, places))
}

/// Visits each element of a line with its number and its position. Consecutive ones have a loop that can vectorise.
#[inline(always)]
fn along(length: usize, stride: usize, mut visit: impl FnMut(usize, usize)) {
    if stride == 1 {
        (0..length).for_each(|nth| visit(nth, nth));
    } else {
        (0..length).for_each(|nth| visit(nth, nth * stride));
    }
}

/// Finds the nearest false element in the lines that start at some consecutive positions, by a sweep each way.
///
/// # Safety
/// There are up to [`STRIP`] lines, they are within each array, and no other thread uses them.
#[inline(always)]
unsafe fn sweep<T: Square>(pass: &DistancePass, starts: Range<usize>, squares: Shared<T>, places: Option<Shared<u32>>) {
    const NONE: u32 = DistancePass::FAR;
    let (mask, spacing) = (Shared::<u8>::from(pass.values), pass.spacing);
    let row = |nth: usize| starts.start + nth * pass.inner..starts.end + nth * pass.inner;
    let step = |steps: u32, bool: u8| if bool == 0 { 0 } else { (steps + 1).min(NONE) };
    let square = |steps: u32| if steps == NONE { T::FAR } else { T::of_steps(steps, spacing) };
    // Between the sweeps, each result's first bytes hold the steps back to a false element.
    let kept = |result: &mut T| std::ptr::from_mut(result).cast::<u32>();
    // SAFETY: as the caller promises. A result is at least as large and as aligned as a `u32`.
    unsafe {
        let mut steps = [NONE; STRIP];
        for nth in 0..pass.length {
            for ((steps, &bool), result) in steps.iter_mut().zip(mask.slice(row(nth))).zip(squares.slice_mut(row(nth)))
            {
                *steps = step(*steps, bool);
                *kept(result) = *steps;
            }
        }
        steps.fill(NONE);
        for nth in (0..pass.length).rev() {
            let results = squares.slice_mut(row(nth));
            steps.iter_mut().zip(mask.slice(row(nth))).for_each(|(steps, &bool)| *steps = step(*steps, bool));
            if let Some(places) = places {
                for ((place, result), &ahead) in places.slice_mut(row(nth)).iter_mut().zip(&mut *results).zip(&steps) {
                    let back = *kept(result);
                    *place = if ahead < back { nth as u32 + ahead } else { (nth as u32).saturating_sub(back) };
                }
            }
            results.iter_mut().zip(&steps).for_each(|(result, &ahead)| *result = square(ahead.min(*kept(result))));
        }
    }
}

/// Tries ever farther elements on both sides, until none can be better. It says whether [`REACH`] was enough.
/// The line has that many infinities before it, and at least as many after.
#[inline(always)]
fn search_nearby(surrounded: &[f64], length: usize, spacing: f64, least: &mut [f64]) -> bool {
    const BATCH: usize = 4;
    let lesser = |a: f64, b: f64| if a < b { a } else { b };
    let squares: [f64; REACH + 2] = std::array::from_fn(|steps| f64::of_steps(steps as u32, spacing));
    for (start, least) in (0..).step_by(LANES).zip(least.as_chunks_mut::<LANES>().0) {
        let around: &[f64; LANES + 2 * REACH] = surrounded[start..].first_chunk().expect("the line is padded");
        let mut best: [f64; LANES] = std::array::from_fn(|lane| around[REACH + lane]);
        if start + LANES > length {
            best = std::array::from_fn(|lane| if start + lane < length { best[lane] } else { 0.0 });
        }
        let mut searched = 0;
        while best.iter().fold(false, |any, &best| any | (best > squares[searched + 1])) {
            if searched + BATCH > REACH {
                return false;
            }
            for steps in searched + 1..searched + 1 + BATCH {
                let (before, after) = (&around[REACH - steps..][..LANES], &around[REACH + steps..][..LANES]);
                best =
                    std::array::from_fn(|lane| lesser(lesser(before[lane], after[lane]) + squares[steps], best[lane]));
            }
            searched += BATCH;
        }
        *least = best;
    }
    true
}

/// Felzenszwalb and Huttenlocher's method. The stack has the places of the envelope's parabolas, and where each takes over.
fn lower_envelope(
    values: &[f64],
    spacing: f64,
    stack: (&mut [u32], &mut [f64]),
    least: &mut [f64],
    winners: &mut [u32],
) {
    let ((sites, bounds), mut depth, weight) = (stack, 0, spacing * spacing);
    for (site, &value) in (0u32..).zip(values).filter(|(_, value)| value.is_finite()) {
        let mut bound = f64::NEG_INFINITY;
        while depth > 0 {
            let top = sites[depth - 1];
            let (gap, sum) = (f64::from(site - top), f64::from(site) + f64::from(top));
            let crossing = ((value - values[top as usize]) / (weight * gap) + sum) / 2.0;
            if crossing > bounds[depth - 1] || crossing.is_nan() {
                bound = if crossing.is_nan() { f64::INFINITY } else { crossing };
                break;
            }
            depth -= 1;
        }
        (sites[depth], bounds[depth]) = (site, bound);
        depth += 1;
    }
    let mut current = 0;
    for ((place, least), winner) in (0u32..).zip(least).zip(winners) {
        while current + 1 < depth && bounds[current + 1] < f64::from(place) {
            current += 1;
        }
        *winner = if depth == 0 { place } else { sites[current] };
        *least = values[*winner as usize] + f64::of_steps(winner.abs_diff(place), spacing);
    }
}
