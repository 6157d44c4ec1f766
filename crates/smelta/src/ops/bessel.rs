//! The modified Bessel functions of the first kind and orders 0 and 1.

use std::f64::consts::TAU;
use std::ops::{Add, Mul};

use smelta_core::{DType, Result, bail};

use super::polynomial::epsilon;
use crate::{Array, try_where};

/// The power series is in `x` over this, which keeps its coefficients within float32's range.
const SCALE: f64 = 16.0;

/// Two series that are together accurate to a type's epsilon. No term of the first is negative, and those of the
/// second shrink quickly, so nothing cancels.
pub(crate) struct Series {
    /// Where the second takes over.
    pub split: f64,
    /// The coefficients of the powers of `(x / SCALE)²`, in `I(x) / x^order`.
    near: Vec<f64>,
    /// Those of the powers of `1 / x`, in the asymptotic series of `I(x) √x / eˣ`.
    far: Vec<f64>,
}

impl Series {
    pub fn new(order: u8, dtype: DType) -> Self {
        let (order, epsilon) = (f64::from(order), epsilon(dtype));
        // The asymptotic series' least term is about e⁻²ˣ.
        let split = 2.0 - epsilon.ln() / 2.0;
        let coefficients = |first: f64, at: f64, ratio: &dyn Fn(f64) -> f64| {
            let (mut all, mut term, mut sum) = (vec![first], first, first);
            while f64::abs(term) > sum * epsilon / 4.0 {
                let ratio = ratio(all.len() as f64);
                all.push(all[all.len() - 1] * ratio);
                term *= ratio * at;
                sum += term;
            }
            all
        };
        let near =
            coefficients(1.0 / (1.0 + order), (split / SCALE).powi(2), &|k| (SCALE / 2.0).powi(2) / (k * (k + order)));
        let far =
            coefficients(TAU.sqrt().recip(), split.recip(), &|k| ((2.0 * k - 1.0).powi(2) - 4.0 * order) / (8.0 * k));
        Self { split, near, far }
    }

    /// `I(x) / x^order`, up to the split.
    pub fn near(&self, x: &Array) -> Array {
        horner(&self.near, (x * SCALE.recip()).square())
    }

    /// `I(x) √x / eˣ`, from the split on.
    pub fn far(&self, x: &Array) -> Array {
        horner(&self.far, x.reciprocal())
    }

    /// The function of order 0 at one point.
    pub fn at_number(&self, x: f64) -> f64 {
        if x <= self.split {
            horner(&self.near, (x / SCALE).powi(2))
        } else {
            horner(&self.far, x.recip()) * x.exp() / x.sqrt()
        }
    }

    /// The same at points from 0 up to `most`.
    pub fn at(&self, x: &Array, most: f64) -> Result<Array> {
        let near = self.near(x);
        if most <= self.split {
            return Ok(near);
        }
        try_where(x.less_equal(self.split), near, self.far(x) * x.exp() / x.sqrt())
    }
}

/// The polynomial with two or more coefficients, the constant's first.
pub(crate) fn horner<T: Clone + Add<f64, Output = T> + Mul<f64, Output = T> + Mul<T, Output = T>>(
    coefficients: &[f64],
    x: T,
) -> T {
    let [constant, middle @ .., highest] = coefficients else { unreachable!("a series has several terms") };
    middle.iter().rev().fold(x.clone() * *highest, |sum, &coefficient| (sum + coefficient) * x.clone()) + *constant
}

impl Array {
    /// The modified Bessel function of the first kind and order 0. Bools and integers give the default float.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0.0, 1.0], [2], &Device::cpu())?;
    /// assert_eq!(format!("{:.4}", x.i0()?), "[1.     1.2661]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn i0(&self) -> Result<Self> {
        if self.dtype().is_complex() {
            bail!(DType, "i0: the array must be real, not {}", self.dtype());
        }
        let (x, dtype) = self.as_inexact()?;
        Series::new(0, x.dtype()).at(&x.abs(), f64::INFINITY)?.astype(dtype)
    }
}
