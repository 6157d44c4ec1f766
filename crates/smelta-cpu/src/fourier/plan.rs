//! The plans of transforms, whose tables count against the pool's limit.

use std::sync::Arc;

use num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftNum, FftPlanner};
use smelta_core::{Cache, Pool, Reservation, Result, Transform};

pub type PlanCache<T> = Cache<(Transform, usize), Plan<T>>;

pub struct Plans {
    pub single: PlanCache<f32>,
    pub double: PlanCache<f64>,
}

impl Plans {
    pub fn new(pool: &Pool) -> Self {
        Self { single: Cache::new(pool), double: Cache::new(pool) }
    }
}

pub struct Plan<T> {
    pub method: Method<T>,
    _tables: Reservation,
}

pub enum Method<T> {
    Complex(Arc<dyn Fft<T>>),
    /// A real row of even length goes as pairs, whose spectrum is unfolded with the turns. realfft's way isn't vectorised.
    FromPairs(Arc<dyn Fft<T>>, Vec<Complex<T>>),
    FromReal(Arc<dyn RealToComplex<T>>),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

impl<T: FftNum> Plan<T> {
    /// A plan, and the bytes that it holds.
    pub fn new(pool: &Arc<Pool>, transform: Transform, length: usize) -> Result<(Self, usize)> {
        let is_halved = matches!(transform, Transform::FromReal | Transform::ToReal) && length.is_multiple_of(2);
        let points = if is_halved { table_points(length / 2) + length / 4 } else { table_points(length) };
        let bytes = points.saturating_mul(size_of::<Complex<T>>());
        // The tables are made from temporary ones, which are no larger.
        let mut tables = pool.reserve(bytes.saturating_mul(2))?;
        let method = match transform {
            Transform::Forward => Method::Complex(FftPlanner::new().plan_fft_forward(length)),
            Transform::Inverse => Method::Complex(FftPlanner::new().plan_fft_inverse(length)),
            Transform::FromReal if is_halved => {
                Method::FromPairs(FftPlanner::new().plan_fft_forward(length / 2), turns(length))
            }
            Transform::FromReal => Method::FromReal(RealFftPlanner::new().plan_fft_forward(length)),
            Transform::ToReal => Method::ToReal(RealFftPlanner::new().plan_fft_inverse(length)),
        };
        tables.shrink_to(bytes);
        Ok((Self { method, _tables: tables }, bytes))
    }
}

/// About the most complex numbers in rustfft's tables for a length, which it doesn't tell.
fn table_points(length: usize) -> usize {
    let mut rough = length;
    for radix in [2, 3, 5, 7, 11] {
        while rough.is_multiple_of(radix) {
            rough /= radix;
        }
    }
    // Each point has a twiddle. What the radices leave may take Bluestein's convolution of up to three times as many
    // points, with its own twiddles, a filter and a chirp.
    length.saturating_add(rough.saturating_mul(6))
}

/// `−i exp(−2πi k / length)`, for `k` from 1 to a quarter of the length.
fn turns<T: FftNum>(length: usize) -> Vec<Complex<T>> {
    let turn = |k: usize| {
        let (sine, cosine) = (std::f64::consts::TAU * k as f64 / length as f64).sin_cos();
        let [re, im] = [-sine, -cosine].map(|part| T::from_f64(part).expect("a float converts"));
        Complex::new(re, im)
    };
    (1..=length / 4).map(turn).collect()
}
