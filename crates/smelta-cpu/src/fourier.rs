//! Fourier transforms, by rustfft and realfft. Threads take whole rows.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use num_complex::Complex;
use realfft::RealFftPlanner;
use rustfft::{FftDirection, FftNum, FftPlanner};
use smelta_core::{Backend, Buffer, Fourier, Result, Transform};

use crate::Cpu;
use crate::simd::{Loop, Machine};

/// The elements that a thread takes at a time.
const CHUNK: usize = 1 << 14;
/// The planners, which keep every plan, start afresh once they have met lengths that add up to this.
const MAX_PLANNED: usize = 1 << 24;

#[derive(Default)]
pub struct Plans {
    single: Mutex<Option<Planners<f32>>>,
    double: Mutex<Option<Planners<f64>>>,
}

struct Planners<T: FftNum> {
    complex: FftPlanner<T>,
    real: RealFftPlanner<T>,
    turns: HashMap<usize, Arc<[Complex<T>]>>,
    lengths: Vec<usize>,
}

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
    }
    Ok(result)
}

/// # Safety
/// The addresses are those of the request's values and of room for its result, whose parts have the type `T`.
unsafe fn transform<T: FftNum>(
    cpu: &Cpu,
    planners: &Mutex<Option<Planners<T>>>,
    request: &Fourier,
    addresses: [usize; 2],
) {
    let (length, zero) = (request.length, Complex::new(T::zero(), T::zero()));
    let mut guard = planners.lock().unwrap_or_else(PoisonError::into_inner);
    guard.take_if(|planners| {
        !planners.lengths.contains(&length) && planners.lengths.iter().map(|n| n + CHUNK).sum::<usize>() > MAX_PLANNED
    });
    let planners = guard.get_or_insert_with(|| Planners {
        complex: FftPlanner::new(),
        real: RealFftPlanner::new(),
        turns: HashMap::new(),
        lengths: Vec::new(),
    });
    if !planners.lengths.contains(&length) {
        planners.lengths.push(length);
    }
    let factor = T::from_f64(request.scale).expect("a float converts");
    let is_scaled = request.scale != 1.0;
    let scale = |row: &mut [Complex<T>]| row.iter_mut().filter(|_| is_scaled).for_each(|z| *z = z.scale(factor));

    // SAFETY: the caller vouches for the addresses, and these are the transform's types.
    unsafe {
        match request.transform {
            Transform::Forward | Transform::Inverse => {
                let direction =
                    if request.transform == Transform::Forward { FftDirection::Forward } else { FftDirection::Inverse };
                let plan = planners.complex.plan_fft(length, direction);
                drop(guard);
                each_row(
                    cpu,
                    request,
                    addresses,
                    || vec![zero; plan.get_inplace_scratch_len()],
                    |scratch, row, result| {
                        result.copy_from_slice(row);
                        plan.process_with_scratch(result, scratch);
                        scale(result);
                    },
                );
            }
            // realfft's way from the pairs' spectrum to the row's isn't vectorised.
            Transform::FromReal if length.is_multiple_of(2) => {
                let (half, plan) = (length / 2, planners.complex.plan_fft_forward(length / 2));
                let turns = planners.turns.entry(length).or_insert_with(|| turns(length)).clone();
                drop(guard);
                let (unfold, room) = (cpu.simd.compile::<Unfold<T>>(), || vec![zero; plan.get_inplace_scratch_len()]);
                each_row(cpu, request, addresses, room, |scratch, row: &[T], result| {
                    let pairs = std::slice::from_raw_parts(row.as_ptr().cast(), half);
                    // A copy streams from memory, where the transform's first pass would jump about.
                    result[..half].copy_from_slice(pairs);
                    plan.process_with_scratch(&mut result[..half], scratch);
                    unfold(&Unfold { spectrum: result, turns: &*turns, scale: factor });
                });
            }
            Transform::FromReal => {
                let plan = planners.real.plan_fft_forward(length);
                drop(guard);
                each_row(
                    cpu,
                    request,
                    addresses,
                    || (plan.make_input_vec(), plan.make_scratch_vec()),
                    |(copy, scratch), row, result| {
                        copy.copy_from_slice(row);
                        plan.process_with_scratch(copy, result, scratch).expect("the lengths are the plan's");
                        scale(result);
                    },
                );
            }
            Transform::ToReal => {
                let plan = planners.real.plan_fft_inverse(length);
                drop(guard);
                each_row(
                    cpu,
                    request,
                    addresses,
                    || (plan.make_input_vec(), plan.make_scratch_vec()),
                    |(copy, scratch), row, result| {
                        copy.copy_from_slice(row);
                        scale(copy);
                        copy[0].im = T::zero();
                        copy[if length.is_multiple_of(2) { length / 2 } else { 0 }].im = T::zero();
                        plan.process_with_scratch(copy, result, scratch)
                            .expect("the lengths are the plan's, and the ends are real");
                    },
                );
            }
        }
    }
}

/// `−i exp(−2πi k / length)`, for `k` from 1 to a quarter of the length.
fn turns<T: FftNum>(length: usize) -> Arc<[Complex<T>]> {
    let turn = |k: usize| {
        let (sine, cosine) = (std::f64::consts::TAU * k as f64 / length as f64).sin_cos();
        let [re, im] = [-sine, -cosine].map(|part| T::from_f64(part).expect("a float converts"));
        Complex::new(re, im)
    };
    (1..=length / 4).map(turn).collect()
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

/// Calls `work` with each row and its result, and with room that each thread makes once.
///
/// # Safety
/// The addresses are those of the request's values, of the type `From`, and of room for its result, of the type `To`.
unsafe fn each_row<Room, From, To>(
    cpu: &Cpu,
    request: &Fourier,
    [source, target]: [usize; 2],
    make_room: impl Fn() -> Room + Sync,
    work: impl Fn(&mut Room, &[From], &mut [To]) + Sync,
) {
    let (rows, [given, made]) = (request.rows, request.row_lengths());
    let (chunk, next) = (CHUNK.div_ceil(request.length), AtomicUsize::new(0));
    cpu.threads.share(rows.div_ceil(chunk), &|| {
        let mut room = None;
        let firsts = std::iter::repeat_with(|| next.fetch_add(chunk, Relaxed)).take_while(|&first| first < rows);
        for row in firsts.flat_map(|first| first..rows.min(first + chunk)) {
            // SAFETY: the row exists, and is taken once.
            let (values, result) = unsafe {
                (
                    std::slice::from_raw_parts((source as *const From).add(row * given), given),
                    std::slice::from_raw_parts_mut((target as *mut To).add(row * made), made),
                )
            };
            work(room.get_or_insert_with(&make_room), values, result);
        }
    });
}
