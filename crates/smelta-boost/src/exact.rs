//! Arithmetic that gives the same bits on every back end. `gpu/common.cl` has the same, step for step.

use std::f64::consts::{LOG2_E, SQRT_2};
use std::ops::{Add, AddAssign, Sub};

use bytemuck::{Pod, Zeroable};

/// LightGBM's guard against dividing by zero.
pub const EPSILON: f64 = 1e-15f32 as f64;
/// The largest magnitude that counts as zero.
pub const ZERO: f64 = 1e-35f32 as f64;

/// A row's gradient and hessian.
pub type Slope = [f32; 2];

/// Sums of gradients and of hessians, in a [`Scale`]'s units. Their order changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    pub gradient: i64,
    pub hessian: i64,
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { gradient: self.gradient.wrapping_add(other.gradient), hessian: self.hessian.wrapping_add(other.hessian) }
    }
}

impl AddAssign for Sums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { gradient: self.gradient.wrapping_sub(other.gradient), hessian: self.hessian.wrapping_sub(other.hessian) }
    }
}

impl std::iter::Sum for Sums {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}

/// The units of a tree's gradients and hessians, as powers of two.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Scale {
    exponents: [i32; 2],
}

impl Scale {
    /// The finest in which `rows` values stay under 2⁶² in all. `largest` are their finite magnitudes, as bits.
    pub fn new(largest: [u32; 2], rows: usize) -> Self {
        let row_bits = rows.next_power_of_two().ilog2() as i32;
        Self { exponents: largest.map(|bits| (bits >> 23) as i32 - 126 + row_bits - 62) }
    }

    pub fn units(self) -> [f64; 2] {
        self.exponents.map(|exponent| power_of_two(exponent.into()))
    }

    /// Cuts a slope that is no larger than the scale was made for down to whole units. A positive hessian keeps one.
    #[inline(always)]
    pub fn quantiser(self) -> impl Fn(Slope) -> Sums + Copy + Sync {
        let factors = self.exponents.map(|exponent| power_of_two((-exponent).into()));
        move |[gradient, hessian]| {
            let cut = |value: f32, factor: f64| truncate(f64::from(value) * factor);
            let units = cut(hessian, factors[1]);
            Sums { gradient: cut(gradient, factors[0]), hessian: units | i64::from((units == 0) & (hessian > 0.0)) }
        }
    }
}

/// `as f64`, in steps that every vector unit has: each half goes into a float's low bits.
#[inline(always)]
pub fn to_float(x: i64) -> f64 {
    const BIASES: f64 = ((1u128 << 84) + (1 << 63) + (1 << 52)) as f64;
    (f64::from_bits((x as u64 >> 32) ^ 0x4530_0000_8000_0000) - BIASES) + f64::from_bits(x as u32 as u64 | 0x4330 << 48)
}

/// `as i64`, without its costly saturation.
#[inline(always)]
fn truncate(x: f64) -> i64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2.
    return unsafe { std::arch::x86_64::_mm_cvttsd_si64(std::arch::x86_64::_mm_set_sd(x)) };
    #[cfg(not(target_arch = "x86_64"))]
    return x as i64;
}

#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits((exponent.wrapping_add(1023) as u64) << 52)
}

/// eˣ within an ulp or so. It takes no multiply-add, which not every processor has.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    const LN_2_HIGH: f64 = 6.931_471_803_691_238e-1;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    let x = x.clamp(-746.0, 710.0);
    let k = (x * LOG2_E + ROUNDER) - ROUNDER;
    let r = (x - k * LN_2_HIGH) - k * LN_2_LOW;
    let r2 = r * r;
    let (mut even, mut odd) = (1.0 / 479_001_600.0, 1.0 / 6_227_020_800.0);
    for (factorial, next) in
        [(3_628_800.0, 39_916_800.0), (40_320.0, 362_880.0), (720.0, 5040.0), (24.0, 120.0), (2.0, 6.0)]
    {
        (even, odd) = (even * r2 + 1.0 / factorial, odd * r2 + 1.0 / next);
    }
    let near_one = 1.0 + (r + r2 * (even + r * odd));
    // In two steps, so that each factor is a normal number.
    let half = k * 0.5 + ROUNDER;
    let rest = (k - (half - ROUNDER)) + ROUNDER;
    near_one * power_of_two(half.to_bits() as i64) * power_of_two(rest.to_bits() as i64)
}

/// The binary logarithm of a finite number from 1 up.
pub fn log2(x: f64) -> f64 {
    let mut exponent = (x.to_bits() >> 52) as i32 - 1023;
    let mut mantissa = f64::from_bits(x.to_bits() & ((1 << 52) - 1) | 1023 << 52);
    if mantissa > SQRT_2 {
        (mantissa, exponent) = (mantissa * 0.5, exponent + 1);
    }
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let series = (0..12).rev().fold(0.0, |sum, term| sum * (s * s) + 1.0 / f64::from(2 * term + 1));
    f64::from(exponent) + 2.0 * s * series * LOG2_E
}

/// 1, −1, or 0 for zero and NaN.
#[inline(always)]
pub fn sign(x: f64) -> f64 {
    f64::from(i32::from(x > 0.0) - i32::from(x < 0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_log2_are_within_a_few_ulps() {
        for step in -74_500..70_970 {
            let x = f64::from(step) * 0.010_000_1;
            assert!(exp(x).to_bits().abs_diff(x.exp().to_bits()) <= 1, "exp({x})");
            let y = 1.0 + x.exp();
            assert!(log2(y).to_bits().abs_diff(y.log2().to_bits()) <= 4, "log2({y})");
        }
        assert_eq!([0.0, 1e3, -1e3].map(exp), [1.0, f64::INFINITY, 0.0]);
        assert!(exp(f64::NAN).is_nan());
    }

    #[test]
    fn integers_round_as_a_cast_does() {
        for x in (0..64)
            .flat_map(|shift| [i64::MIN, i64::MAX, 0x1234_5678_9abc_de80, -0x7fff_ffff_ffff_fe01].map(|x| x >> shift))
        {
            assert_eq!(to_float(x), x as f64);
        }
    }

    #[test]
    fn the_largest_sums_fit_and_small_hessians_survive() {
        for (largest, rows) in [(f32::MAX, 1), (f32::MAX, i32::MAX as usize), (1.0, 1024), (1e-40, 3), (0.999, 1000)] {
            let quantise = Scale::new([largest.to_bits(); 2], rows).quantiser();
            let Sums { gradient, hessian } = quantise([-largest, largest]);
            assert!(gradient == -hessian && hessian > 0 && i128::from(hessian) * (rows as i128) < 1 << 62);
            assert!(quantise([0.0, f32::from_bits(1)]).hessian >= 1);
        }
    }
}
