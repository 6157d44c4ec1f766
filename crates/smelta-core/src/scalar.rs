//! Numbers on the host.

use std::fmt;

use half::f16;

use crate::{Class, Constant, DType};

/// A number with no type of its own, as Python's are: it takes that of the array that it meets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool(bool),
    Int(i128),
    Float(f64),
    Complex(f64, f64),
}

/// One element of any type as it lies in memory, followed by zeros.
pub type Bits = [u8; 16];

impl Scalar {
    /// Its class. Integers count as signed.
    #[inline]
    pub fn class(self) -> Class {
        match self {
            Self::Bool(_) => Class::Bool,
            Self::Int(_) => Class::Signed,
            Self::Float(_) => Class::Float,
            Self::Complex(..) => Class::Complex,
        }
    }

    /// The real and imaginary parts.
    #[inline]
    pub fn parts(self) -> (f64, f64) {
        match self {
            Self::Bool(value) => (value.into(), 0.0),
            // Converting from 128 bits is a slow library call.
            Self::Int(value) => (i64::try_from(value).map_or_else(|_| value as f64, |small| small as f64), 0.0),
            Self::Float(value) => (value, 0.0),
            Self::Complex(re, im) => (re, im),
        }
    }

    /// Whether `dtype` holds it, once a fraction is dropped. Only integer types can fail to.
    #[inline]
    pub fn fits(self, dtype: DType) -> bool {
        let bits = 8 * dtype.size();
        let range = match dtype.class() {
            Class::Signed => -(1 << (bits - 1))..1 << (bits - 1),
            Class::Unsigned => 0..1 << bits,
            _ => return true,
        };
        !self.parts().0.is_nan() && range.contains(&self.truncated())
    }

    fn truncated(self) -> i128 {
        match self {
            Self::Int(value) => value,
            other => other.parts().0 as i128,
        }
    }

    /// The nearest element of `dtype`. Integers wrap.
    #[inline]
    pub fn to_bits(self, dtype: DType) -> Bits {
        let (re, im) = self.parts();
        let single = |value: f64| u128::from((value as f32).to_bits());
        let bits = match dtype {
            DType::Bool => u128::from(re != 0.0 || im != 0.0),
            DType::Float16 => f16::from_f32(round_to_odd(re)).to_bits().into(),
            DType::Float32 => single(re),
            DType::Float64 => re.to_bits().into(),
            DType::Complex64 => single(re) | single(im) << 32,
            DType::Complex128 => u128::from(re.to_bits()) | u128::from(im.to_bits()) << 64,
            integer => self.truncated() as u128 & ((1 << (8 * integer.size())) - 1),
        };
        bits.to_le_bytes()
    }

    /// The element of `dtype` at the start of `bytes`.
    #[inline]
    pub fn from_bytes(bytes: &[u8], dtype: DType) -> Self {
        let bits = u128::from_le_bytes(Constant::from_bytes(bytes, dtype).bits);
        let single = |bits: u128| f64::from(f32::from_bits(bits as u32));
        let double = |bits: u128| f64::from_bits(bits as u64);
        match dtype {
            DType::Bool => Self::Bool(bits != 0),
            DType::Float16 => Self::Float(f16::from_bits(bits as u16).into()),
            DType::Float32 => Self::Float(single(bits)),
            DType::Float64 => Self::Float(double(bits)),
            DType::Complex64 => Self::Complex(single(bits), single(bits >> 32)),
            DType::Complex128 => Self::Complex(double(bits), double(bits >> 64)),
            _ if dtype.class() == Class::Unsigned => Self::Int(bits as i128),
            signed => {
                let unused = 128 - 8 * signed.size();
                Self::Int((bits as i128) << unused >> unused)
            }
        }
    }
}

/// Truncates, and sets the last bit if anything was lost, so that a second rounding is as good as the only one.
#[inline(always)]
pub fn round_to_odd(x: f64) -> f32 {
    let nearest = x as f32;
    let truncated = nearest.to_bits().wrapping_sub((f64::from(nearest).abs() > x.abs()).into());
    f32::from_bits(truncated | u32::from(f64::from(nearest) != x))
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Complex(re, im) => write!(f, "{re:?}{im:+?}j"),
        }
    }
}

#[cfg(target_endian = "big")]
compile_error!("Smelta shares element bytes with GPUs, which are little-endian");
