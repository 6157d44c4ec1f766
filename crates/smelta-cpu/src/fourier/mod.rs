//! Fourier transforms, by rustfft and realfft. Threads take whole rows.

mod plan;

use std::sync::Arc;

use num_complex::Complex;
use rustfft::{Fft, FftNum};
use smelta_core::{Backend, Buffer, Fourier, Result, Transform};

use self::plan::{Method, Plan};
pub use self::plan::{PlanCache, Plans};
use crate::simd::{Loop, Machine};
use crate::{Cpu, Shared, Team, nth_piece};

/// The elements that a thread takes at a time.
const CHUNK: usize = 1 << 14;

/// # Safety
/// As for [`Primitives::fourier`](smelta_core::Primitives::fourier).
pub unsafe fn run(cpu: &Cpu, request: &Fourier) -> Result<Buffer> {
    let result = cpu.pool().allocate(request.result_bytes())?;
    let source = request.values.buffer.memory() as usize + request.values.offset * request.values.dtype.size();
    let addresses = [source, result.memory() as usize];
    // SAFETY: the caller vouches for the values, and the result is new and has their precision.
    unsafe {
        match request.values.dtype.is_double() {
            true => transform(cpu, &cpu.plans.double, request, addresses),
            false => transform(cpu, &cpu.plans.single, request, addresses),
        }
    }?;
    Ok(result)
}

/// The forward transform of so many complex points.
pub fn forward<T: FftNum>(cpu: &Cpu, plans: &PlanCache<T>, length: usize) -> Result<Arc<dyn Fft<T>>> {
    let plan = plans.get_or_make((Transform::Forward, length), || Plan::new(cpu.pool(), Transform::Forward, length))?;
    let Method::Complex(fft) = &plan.method else { unreachable!("a forward transform is complex") };
    Ok(fft.clone())
}

/// # Safety
/// The addresses are those of the request's values and of room for its result, whose parts have the type `T`.
unsafe fn transform<T: FftNum>(
    cpu: &Cpu,
    plans: &PlanCache<T>,
    request: &Fourier,
    addresses: [usize; 2],
) -> Result<()> {
    let &Fourier { transform, length, .. } = request;
    let plan = plans.get_or_make((transform, length), || Plan::new(cpu.pool(), transform, length))?;
    let (half, factor) = (length / 2, T::from_f64(request.scale).expect("a float converts"));
    let is_scaled = request.scale != 1.0;
    let scale = |row: &mut [Complex<T>]| row.iter_mut().filter(|_| is_scaled).for_each(|z| *z = z.scale(factor));

    // SAFETY: the caller vouches for the addresses, and these are the transform's types.
    unsafe {
        match &plan.method {
            Method::Complex(fft) => {
                each_row(cpu, request, addresses, fft.get_inplace_scratch_len(), |scratch, row, result| {
                    result.copy_from_slice(row);
                    fft.process_with_scratch(result, scratch);
                    scale(result);
                })
            }
            Method::FromPairs(fft, turns) => {
                let unfold = cpu.simd.compile::<Unfold<T>>();
                each_row(cpu, request, addresses, fft.get_inplace_scratch_len(), |scratch, row: &[T], result| {
                    let pairs = std::slice::from_raw_parts(row.as_ptr().cast(), half);
                    // A copy streams from memory, where the transform's first pass would jump about.
                    result[..half].copy_from_slice(pairs);
                    fft.process_with_scratch(&mut result[..half], scratch);
                    unfold(&Unfold { spectrum: result, turns: &turns[..], scale: factor });
                })
            }
            // realfft overwrites its input, so these two work on a copy of the row.
            Method::FromReal(fft) => {
                each_row(cpu, request, addresses, fft.get_scratch_len() + half + 1, |scratch, row, result| {
                    let (scratch, copy) = scratch.split_at_mut(fft.get_scratch_len());
                    let copy = std::slice::from_raw_parts_mut(copy.as_mut_ptr().cast::<T>(), length);
                    copy.copy_from_slice(row);
                    fft.process_with_scratch(copy, result, scratch).expect("the lengths are the plan's");
                    scale(result);
                })
            }
            Method::ToReal(fft) => {
                each_row(cpu, request, addresses, fft.get_scratch_len() + half + 1, |scratch, row, result| {
                    let (scratch, copy) = scratch.split_at_mut(fft.get_scratch_len());
                    copy.copy_from_slice(row);
                    scale(copy);
                    copy[0].im = T::zero();
                    copy[if length.is_multiple_of(2) { half } else { 0 }].im = T::zero();
                    fft.process_with_scratch(copy, result, scratch)
                        .expect("the lengths are the plan's, and the ends are real");
                })
            }
        }
    }
}

/// Turns the transform of a real row's pairs, with room for one more element, into the row's own frequencies.
struct Unfold<T> {
    spectrum: *mut [Complex<T>],
    turns: *const [Complex<T>],
    scale: T,
}

impl<T: FftNum> Loop for Unfold<T> {
    type Args = Self;

    #[inline(always)]
    unsafe fn run<M: Machine>(&Self { spectrum, turns, scale }: &Self) {
        // SAFETY: both come from references that outlive the call.
        let (spectrum, turns) = unsafe { (&mut *spectrum, &*turns) };
        let (half, first, factor) = (spectrum.len() - 1, spectrum[0], scale / (T::one() + T::one()));
        spectrum[0] = ((first.re + first.im) * scale).into();
        spectrum[half] = ((first.re - first.im) * scale).into();
        let (low, high) = spectrum[1..half].split_at_mut((half - 1) / 2);
        let (middle, high) = high.split_at_mut(high.len() - low.len());
        middle.iter_mut().for_each(|z| *z = z.conj().scale(scale));
        for ((low, high), turn) in low.iter_mut().zip(high.iter_mut().rev()).zip(turns) {
            let (a, b) = (low.scale(factor), high.conj().scale(factor));
            let (even, odd) = (a + b, (a - b) * turn);
            (*low, *high) = (even + odd, (even - odd).conj());
        }
    }
}

/// Calls `work` with each row and its result, and with `points` of scratch.
///
/// # Safety
/// The addresses are those of the request's values, of the type `From`, and of room for its result, of the type `To`.
/// Any bits are a `T`.
unsafe fn each_row<T, From, To>(
    cpu: &Cpu,
    request: &Fourier,
    [source, target]: [usize; 2],
    points: usize,
    work: impl Fn(&mut [Complex<T>], &[From], &mut [To]) + Sync,
) -> Result<()> {
    let (rows, [given, made], chunk) = (request.rows, request.row_lengths(), CHUNK.div_ceil(request.length));
    let bytes = points * size_of::<Complex<T>>();
    Team::of(cpu).deal_with_scratch(cpu.pool(), bytes, rows.div_ceil(chunk), &|scratch, chunks| {
        // SAFETY: the buffer has that many points, and is this thread's.
        let scratch = scratch.map_or(&mut [][..], |buffer| unsafe { Shared::from(buffer).slice_mut(0..points) });
        for row in chunks.flat_map(|nth| nth_piece(nth, chunk, rows)) {
            // SAFETY: the row exists, and is taken once.
            let (values, result) = unsafe {
                (
                    std::slice::from_raw_parts((source as *const From).add(row * given), given),
                    std::slice::from_raw_parts_mut((target as *mut To).add(row * made), made),
                )
            };
            work(scratch, values, result);
        }
    })
}
