//! Discrete Fourier transforms.

use crate::{DType, Elements};

/// `rows` transforms of `length` points, in single or double precision. Each result is multiplied by `scale`.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Fourier<'a> {
    /// Real for [`Transform::FromReal`], and otherwise complex.
    pub values: Elements<'a>,
    pub transform: Transform,
    pub rows: usize,
    pub length: usize,
    pub scale: f64,
}

/// A transform's direction, and the sides on which it is real.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transform {
    /// With the roots `exp(−2πi jk / n)`.
    Forward,
    /// With their conjugates.
    Inverse,
    /// Forward, from real points to the first `length / 2 + 1` frequencies.
    FromReal,
    /// The inverse of that. It ignores the imaginary parts that a real row's frequencies can't have.
    ToReal,
}

impl Fourier<'_> {
    /// The elements in a row of the values, and in one of the result.
    pub fn row_lengths(&self) -> [usize; 2] {
        let (whole, half) = (self.length, self.length / 2 + 1);
        match self.transform {
            Transform::FromReal => [whole, half],
            Transform::ToReal => [half, whole],
            _ => [whole; 2],
        }
    }

    /// The complex type of its precision.
    pub fn complex_type(&self) -> DType {
        self.values.dtype.promote(DType::Complex64)
    }

    /// The type of the result.
    pub fn result_type(&self) -> DType {
        if self.transform == Transform::ToReal { self.values.dtype.real() } else { self.complex_type() }
    }

    /// The bytes of the result.
    pub fn result_bytes(&self) -> usize {
        self.rows * self.row_lengths()[1] * self.result_type().size()
    }
}
