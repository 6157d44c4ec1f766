//! The order of every real type, as that of signed integers of the same size.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shr};

use smelta_core::{Class, DType};

/// A signed integer, which holds the bits of a key or its code.
pub trait Key:
    Copy
    + Default
    + Ord
    + Send
    + Sync
    + Into<i64>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shr<u32, Output = Self>
    + 'static
{
    const BITS: u32;
    const ZERO: Self;
    const MIN: Self;
    const MAX: Self;

    fn truncate(wide: i64) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
}

macro_rules! keys {
    ($($type:ty),+) => {$(
        impl Key for $type {
            const BITS: u32 = Self::BITS;
            const ZERO: Self = 0;
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;

            #[inline(always)]
            fn truncate(wide: i64) -> Self {
                wide as Self
            }

            #[inline(always)]
            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )+};
}

keys!(i8, i16, i32, i64);

/// Maps keys to *codes*, which compare as the keys should. One formula serves all classes and both directions.
#[derive(Clone, Copy)]
pub struct Order<K> {
    /// The sign bit of a float, or else nothing.
    sign: K,
    /// The greatest magnitude that isn't NaN.
    greatest: K,
    /// The usual NaN.
    nan: K,
    flip: K,
}

impl<K: Key> Order<K> {
    pub fn new(dtype: DType, descending: bool) -> Self {
        let (greatest, nan) = match dtype {
            DType::Float16 => (0x7c00, 0x7e00),
            DType::Float32 => (0x7f80 << 16, 0x7fc0 << 16),
            DType::Float64 => (0x7ff0 << 48, 0x7ff8 << 48),
            _ => (K::MAX.into(), 0),
        };
        let flip = if dtype.class() <= Class::Unsigned { K::MIN } else { K::ZERO };
        Self {
            sign: if dtype.is_float() { K::MIN } else { K::ZERO },
            greatest: K::truncate(greatest),
            nan: K::truncate(nan),
            flip: if descending { !flip } else { flip },
        }
    }

    #[inline(always)]
    pub fn code(self, key: K) -> K {
        let magnitude = key & !self.sign;
        let ascending = if magnitude > self.greatest { self.nan } else { negate_if(magnitude, key & self.sign) };
        ascending ^ self.flip
    }

    /// The key that has a code. Of those that tie, it is +0 or the usual NaN.
    #[inline(always)]
    pub fn key(self, code: K) -> K {
        let ascending = code ^ self.flip;
        let sign = ascending & self.sign;
        negate_if(ascending, sign) | sign
    }

    /// Whether each key is its own code.
    pub fn is_identity(self) -> bool {
        self.sign | self.flip == K::ZERO
    }

    /// The codes that several floats share: those of zero and NaN.
    pub fn ties(self) -> [K; 2] {
        [self.flip, self.nan ^ self.flip]
    }
}

#[inline(always)]
fn negate_if<K: Key>(value: K, sign: K) -> K {
    let all = sign >> (K::BITS - 1);
    (value ^ all).wrapping_sub(all)
}
