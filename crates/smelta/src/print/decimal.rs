//! The decimal digits of a finite float.

use half::f16;
use smelta_core::{DType, Scalar};

/// A magnitude in decimal, split at the point.
pub(super) struct Decimal {
    pub whole: String,
    pub fraction: String,
    /// Zero in positional notation.
    pub exponent: i32,
}

impl Decimal {
    /// The fewest digits that identify `value` in `dtype`, but at most `precision` after the point.
    pub fn scientific(value: f64, dtype: DType, precision: usize) -> Self {
        let shortest = Self::shortest(value.abs(), dtype);
        if shortest.fraction.len() <= precision { shortest } else { Self::rounded(value, precision).trimmed() }
    }

    /// The same without an exponent.
    pub fn positional(value: f64, dtype: DType, precision: usize) -> Self {
        let Self { whole, fraction, exponent } = Self::shortest(value.abs(), dtype);
        let (leading_zeros, point) = (exponent.min(0).unsigned_abs() as usize, exponent.max(0) as usize + 1);
        let digits = "0".repeat(leading_zeros) + &whole + &fraction;
        let digits = format!("{digits:0<point$}");
        let (whole, fraction) = digits.split_at(point);
        if fraction.len() <= precision {
            Self { whole: whole.into(), fraction: fraction.into(), exponent: 0 }
        } else {
            Self::parse(&format!("{:.precision$}", value.abs())).trimmed()
        }
    }

    /// Scientific notation with exactly `places` digits after the point.
    pub fn rounded(value: f64, places: usize) -> Self {
        Self::parse(&format!("{:.places$e}", value.abs()))
    }

    fn shortest(magnitude: f64, dtype: DType) -> Self {
        let shortest = Self::parse(&match dtype {
            DType::Float16 => format!("{:e}", shortest_half(magnitude)),
            DType::Float32 => format!("{:e}", magnitude as f32),
            _ => format!("{magnitude:e}"),
        });
        // Where two are as short and as near, Rust takes the greater and NumPy the even one.
        let even = format!("{magnitude:.0$e}", shortest.fraction.len());
        let identifies = match dtype {
            DType::Float32 => even.parse() == Ok(magnitude as f32),
            _ => even.parse().is_ok_and(|parsed| round_to(dtype, parsed) == magnitude),
        };
        if identifies { Self::parse(&even) } else { shortest }
    }

    fn parse(text: &str) -> Self {
        let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        Self { whole: whole.into(), fraction: fraction.into(), exponent: exponent.parse().expect("Rust wrote it") }
    }

    fn trimmed(mut self) -> Self {
        self.fraction.truncate(self.fraction.trim_end_matches('0').len());
        self
    }

    /// The exponent as in `e+05`, with at least `digits` digits.
    pub fn exponent_text(&self, digits: usize) -> String {
        format!("e{:+01$}", self.exponent, digits + 1)
    }
}

/// The nearest value of a float type.
pub(super) fn round_to(dtype: DType, value: f64) -> f64 {
    Scalar::from_bytes(&Scalar::Float(value).to_bits(dtype), dtype).parts().0
}

/// The number with the fewest digits that rounds to this float16.
fn shortest_half(magnitude: f64) -> f64 {
    let with_places = |places: usize| {
        let Decimal { whole, fraction, exponent } = Decimal::rounded(magnitude, places);
        let nearest: u32 = (whole + &fraction).parse().ok()?;
        // Above a power of two the floats are sparser, so the farther neighbour may be the one that rounds to it.
        let candidates = [nearest, nearest + 1].map(|digits| format!("{digits}e{}", exponent - places as i32).parse());
        candidates.into_iter().flatten().find(|&candidate| round_to(DType::Float16, candidate) == magnitude)
    };
    (0..=f16::DIGITS as usize + 1).find_map(with_places).unwrap_or(magnitude)
}
