//! Running sums of floats. Totals are float64, so that float32 doesn't stall.
//!
//! Each four values are summed among themselves, and then added to the total, in one order at every SIMD level.
//! That order never lets a sum fall at a value that isn't negative.

use std::marker::PhantomData;

use super::loops::Fold;
use crate::simd::Machine;
use crate::vector_math::Float;

pub struct FloatSum<F>(PhantomData<F>);

impl<F: Float> Fold for FloatSum<F> {
    type Value = F;
    type Total = f64;
    const REGROUPS: bool = true;

    #[inline(always)]
    fn widen(value: F) -> f64 {
        value.widen()
    }

    #[inline(always)]
    fn narrow(total: f64) -> F {
        F::of(total)
    }

    #[inline(always)]
    fn combine(total: f64, value: f64) -> f64 {
        total + value
    }

    #[inline(always)]
    unsafe fn scan<M: Machine, const WRITES: bool>(values: &[F], to: *mut F, before: Option<f64>) -> f64 {
        // Adding −0 changes nothing, not even −0.
        let (before, mut total, mut done) = (before.unwrap_or(-0.0), -0.0, 0);
        #[cfg(target_arch = "x86_64")]
        if M::AVX {
            // SAFETY: as the caller promises.
            (total, done) = unsafe { x86::scan::<F, WRITES>(values, to, before) };
        }
        let mut write = |sum: f64| {
            if WRITES {
                // SAFETY: this is called once for each value.
                unsafe { *to.add(done) = F::of(before + sum) };
            }
            done += 1;
        };
        let (fours, rest) = values.as_chunks::<4>();
        #[cfg(target_arch = "x86_64")]
        let fours = if M::AVX { &[] } else { fours };
        for four in fours {
            let [a, b, c, d] = four.map(F::widen);
            let sums = [a, a + b, a + b + c, (a + b) + (c + d)].map(|sum| total + sum);
            sums.into_iter().for_each(&mut write);
            total = sums[3];
        }
        for value in rest {
            total += value.widen();
            write(total);
        }
        total
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    /// Scans the whole fours, and returns their total and how many values that is.
    #[inline(always)]
    pub unsafe fn scan<F, const WRITES: bool>(values: &[F], to: *mut F, before: f64) -> (f64, usize) {
        let fours = values.as_chunks::<4>().0;
        // SAFETY: the caller has AVX2, and room for the results. `F` is the float of its size.
        unsafe {
            let (zero, before) = (_mm256_set1_pd(-0.0), _mm256_set1_pd(before));
            let mut total = zero;
            for (nth, four) in fours.iter().enumerate() {
                let (from, to) = (four.as_ptr(), to.wrapping_add(4 * nth));
                let x = if size_of::<F>() == 4 {
                    _mm256_cvtps_pd(_mm_loadu_ps(from.cast()))
                } else {
                    _mm256_loadu_pd(from.cast())
                };
                let pairs = _mm256_add_pd(x, _mm256_unpacklo_pd(zero, x));
                let ends = _mm256_unpackhi_pd(pairs, pairs);
                let other_ends = _mm256_permute2f128_pd::<1>(ends, ends);
                if WRITES {
                    let sums = _mm256_add_pd(pairs, _mm256_blend_pd::<0b1100>(zero, other_ends));
                    let results = _mm256_add_pd(before, _mm256_add_pd(total, sums));
                    match size_of::<F>() {
                        4 => _mm_storeu_ps(to.cast(), _mm256_cvtpd_ps(results)),
                        _ => _mm256_storeu_pd(to.cast(), results),
                    }
                }
                total = _mm256_add_pd(total, _mm256_add_pd(ends, other_ends));
            }
            (_mm256_cvtsd_f64(total), 4 * fours.len())
        }
    }
}
