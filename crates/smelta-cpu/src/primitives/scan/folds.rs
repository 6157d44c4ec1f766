//! The folds that a scan can run.

use std::marker::PhantomData;
use std::ops::Mul;

use num_complex::Complex;
use smelta_core::{DType, Reduction};

use super::float_sum;
use super::loops::{Fold, Loops};
use crate::simd::Simd;

struct Sum<T>(PhantomData<T>);
struct Prod<T>(PhantomData<T>);
struct Min<T>(PhantomData<T>);
struct Max<T>(PhantomData<T>);

macro_rules! folds {
    ($fold:ident, $($type:ty),+ => from $identity:expr, regroups: $regroups:literal, |$total:ident, $value:ident| $combined:expr) => {$(
        impl Fold for $fold<$type> {
            type Value = $type;
            type Total = $type;
            const IDENTITY: $type = $identity;
            const REGROUPS: bool = $regroups;

            #[inline(always)]
            fn widen(value: $type) -> $type {
                value
            }

            #[inline(always)]
            fn narrow(total: $type) -> $type {
                total
            }

            #[inline(always)]
            fn combine($total: $type, $value: $type) -> $type {
                $combined
            }
        }
    )+};
}

folds!(Sum, u32, u64 => from 0, regroups: true, |total, value| total.wrapping_add(value));
// Totalling a block takes as long as scanning it, so blocks would make two threads slower than one.
folds!(Prod, u32, u64 => from 1, regroups: false, |total, value| total.wrapping_mul(value));
// A block's own product may overflow where the running one doesn't, and make NaN of an earlier zero.
folds!(Prod, f32, f64 => from 1.0, regroups: false, |total, value| total * value);
folds!(Min, i8, i16, i32, i64, u8, u16, u32, u64 => from Self::Total::MAX, regroups: true, |a, b| a.min(b));
folds!(Max, i8, i16, i32, i64, u8, u16, u32, u64 => from Self::Total::MIN, regroups: true, |a, b| a.max(b));
folds!(Min, f32, f64 => from Self::Total::INFINITY, regroups: true, |a, b| if a < b || a.is_nan() { a } else { b });
folds!(Max, f32, f64 => from -Self::Total::INFINITY, regroups: true, |a, b| if a > b || a.is_nan() { a } else { b });

/// No complex number leaves every other as it is, since 0 × ∞ is NaN. So the product of nothing is `None`.
impl<F: Copy + Default> Fold for Prod<Complex<F>>
where
    Complex<F>: Mul<Output = Complex<F>>,
{
    type Value = Complex<F>;
    type Total = Option<Complex<F>>;
    const IDENTITY: Self::Total = None;
    const REGROUPS: bool = false;

    #[inline(always)]
    fn widen(value: Self::Value) -> Self::Total {
        Some(value)
    }

    #[inline(always)]
    fn narrow(total: Self::Total) -> Self::Value {
        total.unwrap_or_default()
    }

    #[inline(always)]
    fn combine(total: Self::Total, value: Self::Total) -> Self::Total {
        total.zip(value).map(|(total, value)| total * value).or(value)
    }
}

/// The loops that scan `inner` columns of `dtype` by `op`, if it takes them. Sums take no complex numbers.
pub fn find(simd: Simd, op: Reduction, dtype: DType, inner: usize) -> Option<Loops> {
    use DType::*;

    macro_rules! extremes {
        ($fold:ident) => {
            match dtype {
                Int8 => Loops::of::<$fold<i8>>(simd, inner),
                Int16 => Loops::of::<$fold<i16>>(simd, inner),
                Int32 => Loops::of::<$fold<i32>>(simd, inner),
                Int64 => Loops::of::<$fold<i64>>(simd, inner),
                Bool | UInt8 => Loops::of::<$fold<u8>>(simd, inner),
                UInt16 => Loops::of::<$fold<u16>>(simd, inner),
                UInt32 => Loops::of::<$fold<u32>>(simd, inner),
                UInt64 => Loops::of::<$fold<u64>>(simd, inner),
                Float32 => Loops::of::<$fold<f32>>(simd, inner),
                Float64 => Loops::of::<$fold<f64>>(simd, inner),
                _ => return None,
            }
        };
    }
    Some(match (op, dtype) {
        (Reduction::Sum, Int32 | UInt32) => Loops::of::<Sum<u32>>(simd, inner),
        (Reduction::Sum, Int64 | UInt64) => Loops::of::<Sum<u64>>(simd, inner),
        (Reduction::Sum, Float32) => float_sum::loops::<f32>(simd, inner),
        (Reduction::Sum, Float64) => float_sum::loops::<f64>(simd, inner),
        (Reduction::Prod, Int32 | UInt32) => Loops::of::<Prod<u32>>(simd, inner),
        (Reduction::Prod, Int64 | UInt64) => Loops::of::<Prod<u64>>(simd, inner),
        (Reduction::Prod, Float32) => Loops::of::<Prod<f32>>(simd, inner),
        (Reduction::Prod, Float64) => Loops::of::<Prod<f64>>(simd, inner),
        (Reduction::Prod, Complex64) => Loops::of::<Prod<Complex<f32>>>(simd, inner),
        (Reduction::Prod, Complex128) => Loops::of::<Prod<Complex<f64>>>(simd, inner),
        (Reduction::Min, _) => extremes!(Min),
        (Reduction::Max, _) => extremes!(Max),
        _ => return None,
    })
}
