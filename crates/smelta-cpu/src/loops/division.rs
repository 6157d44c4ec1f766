//! Integer division by way of floats, which have vector instructions for it.

/// Floats near this are one apart, so adding it converts to and from the integers within ±2⁵¹.
const SHIFT: f64 = 1.5 * (1u64 << 52) as f64;

/// A type that can hold a mark in place of a result, to have that lane done again.
pub trait Declining: Copy {
    const DECLINED: Self;

    fn is_declined(self) -> bool;
}

pub trait Integer: Declining {
    /// The quotient rounded down, and what it leaves. It declines a divisor of 0, and operands past 2⁵⁰.
    fn floor_division(self, divisor: Self) -> (Self, Self);
}

macro_rules! declining {
    ($($($type:ty),+: $mark:ident, |$result:ident| $test:expr;)+) => {$($(
        impl Declining for $type {
            const DECLINED: Self = Self::$mark;

            #[inline(always)]
            fn is_declined(self) -> bool {
                let $result = self;
                $test
            }
        }
    )+)+};
}

declining! {
    f32, f64: NAN, |result| result.is_nan();
    i8, i16, i32, i64: MIN, |result| result == Self::DECLINED;
    u8, u16, u32, u64: MAX, |result| result == Self::DECLINED;
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        impl Integer for $type {
            #[inline(always)]
            #[allow(clippy::unnecessary_cast)]
            fn floor_division(self, divisor: Self) -> (Self, Self) {
                let (x, y, bias) = (self as i64, divisor as i64, if Self::MIN == 0 { 0 } else { 1 << 50 });
                let is_exact = (x.wrapping_add(bias) | y.wrapping_add(bias)) >> (50 + u32::from(bias != 0)) == 0;
                let (whole, rest) = floor_division(x, y);
                let result = |exact: i64| if is_exact & (y != 0) { exact as Self } else { Self::DECLINED };
                (result(whole), result(rest))
            }
        }
    )+};
}

integers!(i8, i16, i32, i64, u8, u16, u32, u64);

/// A quotient that isn't whole is at least `1 / y` from one that is, which is more than it is rounded by.
#[inline(always)]
fn floor_division(x: i64, y: i64) -> (i64, i64) {
    let float = |integer: i64| f64::from_bits(SHIFT.to_bits().wrapping_add_signed(integer)) - SHIFT;
    let integer = |float: f64| (float + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64;
    let (x, y) = (float(x), float(y));
    let quotient = x / y;
    let nearest = quotient + SHIFT - SHIFT;
    let whole = nearest - if nearest > quotient { 1.0 } else { 0.0 };
    (integer(whole), integer(x - whole * y))
}
