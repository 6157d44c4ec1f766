//! The loops that look at the bits of numbers.

use smelta_core::{DType, Op};

use super::map::{MapArgs, formula};
use crate::simd::{Compiled, Simd};

macro_rules! on_floats {
    ($simd:ident, $op:ident, $float:ty, $bits:ty) => {{
        const FRACTION: u32 = <$float>::MANTISSA_DIGITS - 1;
        /// The least float whose neighbours are 1 apart, so that the low bits of a sum with it are a whole number.
        const UNIT_SPACING: $float = (1u64 << FRACTION) as $float;
        const BIAS: $float = (<$float>::MAX_EXP - 1) as $float;

        /// 2 to a whole power that keeps it normal.
        #[inline(always)]
        fn power(exponent: $float) -> $float {
            <$float>::from_bits((exponent + (UNIT_SPACING + BIAS)).to_bits() << FRACTION)
        }

        /// Scales by as much of a power as a float holds. A step down stops short of the subnormals, or else leaves
        /// so little that the result is 0, so only the last one rounds.
        #[inline(always)]
        fn step((x, rest): ($float, $float)) -> ($float, $float) {
            let down = if rest < 1.0 - BIAS { FRACTION as $float + 2.0 - BIAS } else { 0.0 };
            let part = if rest > BIAS { BIAS } else { down };
            (x * power(part), rest - part)
        }

        const SIGN: $bits = 1 << (<$bits>::BITS - 1);

        match $op {
            Op::ToKey => formula!($simd, |x: $float, _: (), _: ()| -> $bits {
                {
                    let flipped = x.to_bits() ^ if x.is_sign_negative() { <$bits>::MAX } else { SIGN };
                    if x.is_nan() { <$bits>::MAX } else { flipped }
                }
            }),
            Op::FromKey => formula!($simd, |x: $bits, _: (), _: ()| -> $float {
                <$float>::from_bits(x ^ if x < SIGN { <$bits>::MAX } else { SIGN })
            }),
            Op::Scale => formula!($simd, |x: $float, y: $float, _: ()| -> $float {
                {
                    let (x, rest) = step(step((x, y)));
                    x * power(rest.clamp(1.0 - BIAS, BIAS))
                }
            }),
            _ => formula!($simd, |x: $float, _: (), _: ()| -> $float {
                {
                    let is_subnormal = x.abs() < <$float>::MIN_POSITIVE;
                    let field: $bits = (x.abs() * if is_subnormal { UNIT_SPACING } else { 1.0 }).to_bits() >> FRACTION;
                    let exponent = <$float>::from_bits(UNIT_SPACING.to_bits() | field) - (UNIT_SPACING + BIAS - 1.0);
                    let exponent = exponent - if is_subnormal { FRACTION as $float } else { 0.0 };
                    if x.is_finite() & (x != 0.0) { exponent } else { 0.0 }
                }
            }),
        }
    }};
}

/// The loop of [`Op::Scale`], [`Op::Exponent`], [`Op::BitCount`] or a key's conversion for operands of `dtype`, if it takes them.
pub fn find(simd: Simd, op: Op, dtype: DType) -> Option<Compiled<MapArgs>> {
    macro_rules! count {
        ($type:ty $(, $magnitude:ident)?) => {
            formula!(simd, |x: $type, _: (), _: ()| -> u8 { x$(.$magnitude())?.count_ones() as u8 })
        };
    }
    Some(match (op, dtype) {
        (Op::Scale | Op::Exponent | Op::ToKey, DType::Float32) | (Op::FromKey, DType::UInt32) => {
            on_floats!(simd, op, f32, u32)
        }
        (Op::Scale | Op::Exponent | Op::ToKey, DType::Float64) | (Op::FromKey, DType::UInt64) => {
            on_floats!(simd, op, f64, u64)
        }
        (Op::BitCount, DType::Int8) => count!(i8, unsigned_abs),
        (Op::BitCount, DType::Int16) => count!(i16, unsigned_abs),
        (Op::BitCount, DType::Int32) => count!(i32, unsigned_abs),
        (Op::BitCount, DType::Int64) => count!(i64, unsigned_abs),
        (Op::BitCount, DType::UInt8) => count!(u8),
        (Op::BitCount, DType::UInt16) => count!(u16),
        (Op::BitCount, DType::UInt32) => count!(u32),
        (Op::BitCount, DType::UInt64) => count!(u64),
        _ => return None,
    })
}
