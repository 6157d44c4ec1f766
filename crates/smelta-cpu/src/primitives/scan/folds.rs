//! The folds that a scan can run.

use std::marker::PhantomData;

use num_complex::Complex;
use smelta_core::{DType, Reduction};

use super::float_sum::FloatSum;
use super::loops::{Fold, Loops};
use crate::simd::Simd;

struct Sum<T>(PhantomData<T>);
struct Prod<T>(PhantomData<T>);
struct Min<T>(PhantomData<T>);
struct Max<T>(PhantomData<T>);

macro_rules! folds {
    ($fold:ident, $($type:ty),+ => regroups: $regroups:literal, |$total:ident, $value:ident| $combined:expr) => {$(
        impl Fold for $fold<$type> {
            type Value = $type;
            type Total = $type;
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

folds!(Sum, u32, u64 => regroups: true, |total, value| total.wrapping_add(value));
folds!(Prod, u32, u64 => regroups: true, |total, value| total.wrapping_mul(value));
// A block's own product may overflow where the running one doesn't, and make NaN of an earlier zero.
folds!(Prod, f32, f64, Complex<f32>, Complex<f64> => regroups: false, |total, value| total * value);
folds!(Min, i8, i16, i32, i64, u8, u16, u32, u64 => regroups: true, |total, value| total.min(value));
folds!(Max, i8, i16, i32, i64, u8, u16, u32, u64 => regroups: true, |total, value| total.max(value));
folds!(Min, f32, f64 => regroups: true, |total, value| if total < value || total.is_nan() { total } else { value });
folds!(Max, f32, f64 => regroups: true, |total, value| if total > value || total.is_nan() { total } else { value });

/// The loops that scan values of `dtype` by `op`, if it takes them. Sums take no complex numbers.
pub fn find(simd: Simd, op: Reduction, dtype: DType) -> Option<Loops> {
    use DType::*;

    macro_rules! extremes {
        ($fold:ident) => {
            match dtype {
                Int8 => Loops::of::<$fold<i8>>(simd),
                Int16 => Loops::of::<$fold<i16>>(simd),
                Int32 => Loops::of::<$fold<i32>>(simd),
                Int64 => Loops::of::<$fold<i64>>(simd),
                Bool | UInt8 => Loops::of::<$fold<u8>>(simd),
                UInt16 => Loops::of::<$fold<u16>>(simd),
                UInt32 => Loops::of::<$fold<u32>>(simd),
                UInt64 => Loops::of::<$fold<u64>>(simd),
                Float32 => Loops::of::<$fold<f32>>(simd),
                Float64 => Loops::of::<$fold<f64>>(simd),
                _ => return None,
            }
        };
    }
    Some(match (op, dtype) {
        (Reduction::Sum, Int32 | UInt32) => Loops::of::<Sum<u32>>(simd),
        (Reduction::Sum, Int64 | UInt64) => Loops::of::<Sum<u64>>(simd),
        (Reduction::Sum, Float32) => Loops::of::<FloatSum<f32>>(simd),
        (Reduction::Sum, Float64) => Loops::of::<FloatSum<f64>>(simd),
        (Reduction::Prod, Int32 | UInt32) => Loops::of::<Prod<u32>>(simd),
        (Reduction::Prod, Int64 | UInt64) => Loops::of::<Prod<u64>>(simd),
        (Reduction::Prod, Float32) => Loops::of::<Prod<f32>>(simd),
        (Reduction::Prod, Float64) => Loops::of::<Prod<f64>>(simd),
        (Reduction::Prod, Complex64) => Loops::of::<Prod<Complex<f32>>>(simd),
        (Reduction::Prod, Complex128) => Loops::of::<Prod<Complex<f64>>>(simd),
        (Reduction::Min, _) => extremes!(Min),
        (Reduction::Max, _) => extremes!(Max),
        _ => return None,
    })
}
