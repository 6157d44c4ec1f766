//! Running sums of floats. Totals are float64, so that float32 doesn't stall.
//!
//! Down a single column, each four values are summed among themselves and then added to the total, in one order at
//! every SIMD level. That order never lets a sum fall at a value that isn't negative.

use std::marker::PhantomData;

use super::loops::{Block, Fold, Loops};
use crate::loops::keep_turns_apart;
use crate::simd::{Loop, Machine, Simd};
use crate::vector_math::Float;

pub fn loops<F: Float>(simd: Simd, inner: usize) -> Loops {
    let loops = Loops::of::<FloatSum<F>>(simd, inner);
    if inner == 1 { Loops { scan: simd.compile::<FloatSum<F>>(), ..loops } } else { loops }
}

struct FloatSum<F>(PhantomData<F>);

impl<F: Float> Fold for FloatSum<F> {
    type Value = F;
    type Total = f64;
    // Adding this changes nothing, not even −0.
    const IDENTITY: f64 = -0.0;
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
}

impl<F: Float> Loop for FloatSum<F> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<M: Machine>(&Block { from, to, count, rows, to_stride, before, totals, .. }: &Block) {
        // SAFETY: each grid is one column of consecutive values.
        unsafe {
            let before = *before.cast::<f64>();
            for first in (0..count).map(|grid| grid * rows) {
                let (values, to) = (from.cast::<F>().add(first), to.cast::<F>().add(first));
                *totals.cast() = match to_stride {
                    0 => scan::<M, F, false>(values, rows, to, before),
                    _ => scan::<M, F, true>(values, rows, to, before),
                };
            }
        }
    }
}

/// Returns the values' own total.
///
/// # Safety
/// The machine has the instructions of `M`. There are `count` values. If it `WRITES`, `to` has room for the results, which may replace them.
#[inline(always)]
unsafe fn scan<M: Machine, F: Float, const WRITES: bool>(
    values: *const F,
    count: usize,
    to: *mut F,
    before: f64,
) -> f64 {
    let write = |nth: usize, sum: f64| {
        if WRITES {
            // SAFETY: as the caller promises.
            unsafe { *to.add(nth) = F::of(before + sum) };
        }
    };
    let fours = values.cast::<[F; 4]>();
    let mut total = match () {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as the caller promises.
        () if M::AVX => unsafe { scan_in_avx::<F, WRITES>(fours, count / 4, to, before) },
        () => (0..count / 4).fold(-0.0, |total, nth| {
            keep_turns_apart();
            // SAFETY: as the caller promises.
            let [a, b, c, d] = unsafe { *fours.add(nth) }.map(F::widen);
            let sums = [a, a + b, a + b + c, (a + b) + (c + d)].map(|sum| total + sum);
            (0..4).for_each(|lane| write(4 * nth + lane, sums[lane]));
            sums[3]
        }),
    };
    for nth in count - count % 4..count {
        // SAFETY: as the caller promises.
        total += unsafe { *values.add(nth) }.widen();
        write(nth, total);
    }
    total
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn scan_in_avx<F: Float, const WRITES: bool>(
    fours: *const [F; 4],
    count: usize,
    to: *mut F,
    before: f64,
) -> f64 {
    use std::arch::x86_64::*;

    // SAFETY: the caller has AVX, the values, and room for the results. `F` is the float of its size.
    unsafe {
        let (zero, before) = (_mm256_set1_pd(-0.0), _mm256_set1_pd(before));
        let mut total = zero;
        for nth in 0..count {
            let x = match size_of::<F>() {
                4 => _mm256_cvtps_pd(_mm_loadu_ps(fours.add(nth).cast())),
                _ => _mm256_loadu_pd(fours.add(nth).cast()),
            };
            let pairs = _mm256_add_pd(x, _mm256_unpacklo_pd(zero, x));
            let ends = _mm256_unpackhi_pd(pairs, pairs);
            let other_ends = _mm256_permute2f128_pd::<1>(ends, ends);
            if WRITES {
                let sums = _mm256_add_pd(pairs, _mm256_blend_pd::<0b1100>(zero, other_ends));
                let results = _mm256_add_pd(before, _mm256_add_pd(total, sums));
                match size_of::<F>() {
                    4 => _mm_storeu_ps(to.add(4 * nth).cast(), _mm256_cvtpd_ps(results)),
                    _ => _mm256_storeu_pd(to.add(4 * nth).cast(), results),
                }
            }
            total = _mm256_add_pd(total, _mm256_add_pd(ends, other_ends));
        }
        _mm256_cvtsd_f64(total)
    }
}
