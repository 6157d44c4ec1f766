//! Work on the transforms of a row's blocks, each of which stays in the cache from its samples to its results.

use std::ops::Range;

use num_complex::Complex;
use rustfft::FftNum;
use smelta_core::{Backend, Buffer, OverlapSave, Result, SegmentPowers, Signals};

use crate::fourier::{PlanCache, forward};
use crate::{Cpu, Shared, Team, nth_piece};

/// The points that a thread transforms at a time.
const CHUNK: usize = 1 << 15;
/// The most segments' powers that are added one after another.
const MAX_RUN: usize = 256;

/// # Safety
/// As for [`SignalPrimitives`](smelta_core::SignalPrimitives), and the signals' parts have the type `T`.
pub unsafe fn overlap_save<T: FftNum>(cpu: &Cpu, plans: &PlanCache<T>, request: &OverlapSave) -> Result<Buffer> {
    let &OverlapSave { signals, is_for_each_row, taps, points, first, count, .. } = request;
    let result = cpu.pool().allocate(signals.rows * count * signals.values.dtype.size())?;
    let (rows, spectra) = (Rows::<T>::of(&signals), Shared::<Complex<T>>::from(request.spectra));
    let (results, fft) = (Shared::<T>::from(&result), forward(cpu, plans, points)?);
    let (step, per_row, chunk) = (request.step(), request.transforms(), CHUNK.div_ceil(points));
    let (total, room) = (signals.rows * per_row, points + fft.get_inplace_scratch_len());
    let (bytes, width) = (room * size_of::<Complex<T>>(), step * signals.blocks_in_transform());
    Team::of(cpu).deal_with_scratch(cpu.pool(), bytes, total.div_ceil(chunk), &|scratch, chunks| {
        // SAFETY: the buffer has that many points, and is this thread's.
        let scratch = unsafe { Shared::<Complex<T>>::from(scratch.expect("it has bytes")).slice_mut(0..room) };
        let (block, scratch) = scratch.split_at_mut(points);
        for nth in chunks.flat_map(|nth| nth_piece(nth, chunk, total)) {
            let (row, made) = (nth / per_row, nth_piece(nth % per_row, width, count));
            let start = (first + made.start) as isize - (taps - 1) as isize;
            // SAFETY: the row and its spectrum are there, and no other transform makes these results.
            let (samples, spectrum, results) = unsafe {
                let places = made.start * rows.parts..made.end * rows.parts;
                let spectrum = spectra.skip(if is_for_each_row { row * points } else { 0 }).slice(0..points);
                (rows.row(row), spectrum, results.skip(row * count * rows.parts).slice_mut(places))
            };
            cpu.simd.vectorize(
                #[inline(always)]
                || {
                    fill(block, samples, rows.parts, [start, start + step as isize]);
                    fft.process_with_scratch(block, scratch);
                    // An inverse transform is a forward one between conjugations.
                    block.iter_mut().zip(spectrum).for_each(|(z, factor)| *z = (*z * factor).conj());
                    fft.process_with_scratch(block, scratch);
                    let whole = &block[taps - 1..];
                    if rows.parts == 2 {
                        let pairs = results.as_chunks_mut().0.iter_mut();
                        return pairs.zip(whole).for_each(|(pair, z)| *pair = [z.re, -z.im]);
                    }
                    let (early, late) = results.split_at_mut(step.min(results.len()));
                    early.iter_mut().zip(whole).for_each(|(result, z)| *result = z.re);
                    late.iter_mut().zip(whole).for_each(|(result, z)| *result = -z.im);
                },
            );
        }
    })?;
    Ok(result)
}

/// # Safety
/// As for [`overlap_save`].
pub unsafe fn segment_powers<T: FftNum>(
    cpu: &Cpu,
    plans: &PlanCache<T>,
    request: &SegmentPowers,
) -> Result<(Buffer, usize)> {
    let &SegmentPowers { signals, width, points, hop, segments, is_centred, .. } = request;
    let (per_row, run) = (request.transforms(), (CHUNK / points).clamp(8, MAX_RUN));
    let runs = per_row.div_ceil(run);
    let result = cpu.pool().allocate(signals.rows * runs * points * size_of::<T>())?;
    let (rows, results, fft) = (Rows::<T>::of(&signals), Shared::<T>::from(&result), forward(cpu, plans, points)?);
    // SAFETY: the caller vouches for the window.
    let window = unsafe { Shared::<T>::from(request.window).slice(0..width) };
    let (room, together) = (points + fft.get_inplace_scratch_len(), signals.blocks_in_transform());
    let bytes = room * size_of::<Complex<T>>();
    Team::of(cpu).deal_with_scratch(cpu.pool(), bytes, signals.rows * runs, &|scratch, tasks| {
        // SAFETY: the buffer has that many points, and is this thread's.
        let scratch = unsafe { Shared::<Complex<T>>::from(scratch.expect("it has bytes")).slice_mut(0..room) };
        let (block, scratch) = scratch.split_at_mut(points);
        for task in tasks {
            // SAFETY: the row is there, and each task has sums of its own.
            let (samples, sums) = unsafe { (rows.row(task / runs), results.skip(task * points).slice_mut(0..points)) };
            sums.fill(T::zero());
            cpu.simd.vectorize(
                #[inline(always)]
                || {
                    for segment in nth_piece(task % runs, run, per_row).map(|nth| nth * together) {
                        let next = if segment + 1 < segments { (segment + 1) * hop } else { signals.length };
                        let (given, padding) = block.split_at_mut(width);
                        fill(given, samples, rows.parts, [segment * hop, next].map(|start| start as isize));
                        padding.fill(T::zero().into());
                        let centre = if is_centred { mean(given) } else { T::zero().into() };
                        given.iter_mut().zip(window).for_each(|(z, &factor)| *z = (*z - centre).scale(factor));
                        fft.process_with_scratch(block, scratch);
                        sums.iter_mut().zip(&*block).for_each(|(sum, z)| *sum = *sum + z.norm_sqr());
                    }
                },
            );
        }
    })?;
    Ok((result, runs))
}

/// Signals as rows of real numbers, with `parts` of them in a sample.
struct Rows<T> {
    start: Shared<T>,
    length: usize,
    parts: usize,
}

impl<T> Rows<T> {
    fn of(signals: &Signals) -> Self {
        let parts = signals.values.dtype.size() / size_of::<T>();
        Self { start: signals.values.into(), length: signals.length * parts, parts }
    }

    /// # Safety
    /// The signals outlive it, and have that row.
    unsafe fn row<'a>(&self, row: usize) -> &'a [T] {
        // SAFETY: as the caller promises.
        unsafe { self.start.skip(row * self.length).slice(0..self.length) }
    }
}

/// Fills a block with a complex row from the first start on, or with a real one from both. Past its ends are zeros.
#[inline(always)]
fn fill<T: FftNum>(block: &mut [Complex<T>], row: &[T], parts: usize, starts: [isize; 2]) {
    let (points, length) = (block.len(), (row.len() / parts) as isize);
    let covered = |start: isize| -> (Range<usize>, &[T]) {
        let [first, end] = [-start, length - start].map(|place| place.clamp(0, points as isize) as usize);
        (first..end, &row[start.clamp(0, length) as usize * parts..])
    };
    let [(early, real), (late, imaginary)] = starts.map(covered);
    if early.len() < points || parts == 1 && late.len() < points {
        block.fill(T::zero().into());
    }
    if parts == 2 {
        block[early].iter_mut().zip(real.as_chunks().0).for_each(|(z, &[re, im])| *z = Complex { re, im });
    } else if early == late {
        block[early].iter_mut().zip(real.iter().zip(imaginary)).for_each(|(z, (&re, &im))| *z = Complex { re, im });
    } else {
        block[early].iter_mut().zip(real).for_each(|(z, &re)| z.re = re);
        block[late].iter_mut().zip(imaginary).for_each(|(z, &im)| z.im = im);
    }
}

/// The sum is taken about the first point, so that a large offset costs it no digits.
#[inline(always)]
fn mean<T: FftNum>(points: &[Complex<T>]) -> Complex<T> {
    let (origin, mut sums) = (points[0], [Complex::from(T::zero()); 16]);
    let (chunks, rest) = points.as_chunks::<16>();
    for chunk in chunks {
        sums = std::array::from_fn(|lane| sums[lane] + (chunk[lane] - origin));
    }
    let total = sums.iter().sum::<Complex<T>>() + rest.iter().map(|z| z - origin).sum::<Complex<T>>();
    origin + total.unscale(T::from_usize(points.len()).expect("a count converts"))
}
