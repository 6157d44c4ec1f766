//! The loops of the op table's rows.

use libm::Libm;
use num_complex::Complex;
use smelta_core::{DType, Op};

use super::division::Integer;
use super::map::{MapArgs, formula};
use crate::simd::{Compiled, Simd};

/// Returns the loop of one line of the table if `$dtype` is in one of its classes.
macro_rules! try_classes {
    ($simd:ident, $dtype:ident, [$($class:ident)+], $line:tt) => { $(try_classes!($simd, $dtype, $class, $line);)+ };
    ($simd:ident, $dtype:ident, Bool, $line:tt) => { try_types!($simd, $dtype, $line, Bool bool) };
    ($simd:ident, $dtype:ident, Signed, $line:tt) => {
        try_types!($simd, $dtype, $line, Int8 i8, Int16 i16, Int32 i32, Int64 i64)
    };
    ($simd:ident, $dtype:ident, Unsigned, $line:tt) => {
        try_types!($simd, $dtype, $line, UInt8 u8, UInt16 u16, UInt32 u32, UInt64 u64)
    };
    ($simd:ident, $dtype:ident, Float, $line:tt) => { try_types!($simd, $dtype, $line, Float32 f32, Float64 f64) };
    ($simd:ident, $dtype:ident, Complex, $line:tt) => {
        try_types!($simd, $dtype, $line, Complex64 Complex<f32>, Complex128 Complex<f64>)
    };
}

macro_rules! try_types {
    ($simd:ident, $dtype:ident, $line:tt, $($variant:ident $type:ty),+) => {{$(
        if $dtype == DType::$variant {
            type T = $type;
            return Some(line_loop!($simd, $line));
        }
    )+}};
}

macro_rules! line_loop {
    ($simd:ident, [($x:ident) $rule:ident $($body:tt)+]) => {
        formula!($simd, |$x: T, _: (), _: ()| -> result_type!($rule) $($body)+)
    };
    ($simd:ident, [($x:ident, $y:ident) $rule:ident $($body:tt)+]) => {
        formula!($simd, |$x: T, $y: T, _: ()| -> result_type!($rule) $($body)+)
    };
}

macro_rules! result_type {
    (Test) => {
        bool
    };
    ($rule:ident) => {
        T
    };
}

macro_rules! define_find {
    ($(
        $(#[$doc:meta])* $op:ident $name:ident $operands:tt $rule:ident cost $cost:literal example $example:tt {
            $($($class:ident)|+ : $c:literal => $value:expr $(, else $redone:expr)?;)+
        }
    )*) => {
        /// The loop of a row of the table for operands of `dtype`, if the row takes them.
        // A line serves several types, so it may ignore an operand, or convert one to the type that it has.
        #[allow(unused_variables, clippy::unnecessary_cast, clippy::useless_conversion)]
        pub fn find(simd: Simd, op: Op, dtype: DType) -> Option<Compiled<MapArgs>> {
            match op {
                $(Op::$op => {
                    $(try_classes!(simd, dtype, [$($class)+], [$operands $rule { $value } $(else { $redone })?]);)+
                })*
                _ => {}
            }
            None
        }
    };
}

smelta_core::op_table!(define_find);

/// The low 64 bits of a power, or its whole part if the exponent is negative.
#[inline(never)]
fn integer_power(base: i128, exponent: i128) -> u64 {
    if exponent < 0 && base.abs() != 1 {
        return 0;
    }
    let (mut power, mut base, mut rest) = (1u64, base as u64, exponent.unsigned_abs() as u64);
    while rest != 0 {
        if rest & 1 == 1 {
            power = power.wrapping_mul(base);
        }
        (base, rest) = (base.wrapping_mul(base), rest >> 1);
    }
    power
}

/// Stein's binary method, after one division that brings the two to a like size.
#[inline(never)]
fn common_divisor(x: u64, y: u64) -> u64 {
    let (lesser, greater) = (x.min(y), x.max(y));
    let rest = match greater.checked_rem(lesser) {
        None => return greater,
        Some(0) => return lesser,
        Some(rest) => rest,
    };
    let (mut a, mut b) = (lesser >> lesser.trailing_zeros(), rest >> rest.trailing_zeros());
    while a != b {
        let gap = a.abs_diff(b);
        (a, b) = (a.min(b), gap >> gap.trailing_zeros());
    }
    a << (lesser | rest).trailing_zeros()
}
