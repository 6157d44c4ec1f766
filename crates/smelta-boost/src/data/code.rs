//! A sample's values as integers, which sort quickly.

use smelta_cpu::Cpu;

/// A type of float, and the integer that is ordered as it is, with NaN last.
pub(super) trait Coded: Copy + Default + Into<f64> + Sync {
    type Code: Copy + Default + Ord + Send;
    const NAN: Self::Code;

    fn code(self) -> Self::Code;
    fn decode(code: Self::Code) -> f64;
    /// Whether a code and a later one are within an ulp of a float64, and so count as one value.
    fn are_one(code: Self::Code, later: Self::Code) -> bool;
    fn sort(cpu: &Cpu, codes: &mut [Self::Code]);
}

macro_rules! coded {
    ($($float:ty: $code:ty, $slack:literal, $sort:ident;)+) => {$(
        impl Coded for $float {
            type Code = $code;
            const NAN: $code = <$code>::MAX;

            #[inline(always)]
            fn code(self) -> $code {
                let bits = self.to_bits().cast_signed();
                if self.is_nan() { <Self as Coded>::NAN } else { bits ^ (bits >> (<$code>::BITS - 1) & <$code>::MAX) }
            }

            #[inline(always)]
            fn decode(code: $code) -> f64 {
                Self::from_bits((code ^ (code >> (<$code>::BITS - 1) & <$code>::MAX)).cast_unsigned()).into()
            }

            #[inline(always)]
            fn are_one(code: $code, later: $code) -> bool {
                later - $slack <= code
            }

            fn sort(cpu: &Cpu, codes: &mut [$code]) {
                cpu.$sort(codes);
            }
        }
    )+};
}
coded! {
    f32: i32, 0, sort_narrow_integers;
    f64: i64, 1, sort_integers;
}
