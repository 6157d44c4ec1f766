//! What rests on telling small singular values from zero.
//!
//! NumPy factors in double precision whatever the type, and its default tolerances count on that. So the same is done
//! here, on every device that has float64.

use smelta_core::{DType, Result};

use super::batch::Batch;
use super::solve::System;
use super::spectral::finite;
use super::{Form, Svd, diagonal};
use crate::{Array, concat, try_where};

/// The result of [`lstsq`].
///
/// ```
/// # use smelta::{Array, DType, Device, linalg};
/// let ones = Array::ones([2, 1], DType::Float64, &Device::cpu())?;
/// let fit = linalg::lstsq(&ones, &Array::from_slice(&[1.0, 5.0], [2], &Device::cpu())?, None)?;
/// assert_eq!(fit.solution.to_string(), "[3.]");
/// assert_eq!((fit.residuals.round().item::<f64>()?, fit.rank.item::<i64>()?), (8.0, 1));
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LeastSquares {
    /// The shortest `x` among those that bring `a x` closest to `b`.
    pub solution: Array,
    /// For each column of `b`, the square of the distance that is left.
    pub residuals: Array,
    /// How many singular values counted, as int64.
    pub rank: Array,
    /// The singular values of `a`, the largest first.
    pub singular_values: Array,
}

/// How many singular values are above `tolerance` times the largest, as int64.
///
/// The tolerance broadcasts with the batch axes. By default it is the greater side times the type's epsilon.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let a = Array::from_slice(&[1.0, 2.0, 2.0, 4.0], [2, 2], &Device::cpu())?;
/// assert_eq!(linalg::matrix_rank(&a, None)?.item::<i64>()?, 1);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn matrix_rank(a: &Array, tolerance: Option<&Array>) -> Result<Array> {
    let a = finite(Batch::new("matrix_rank", a)?)?;
    let default = a.rows.max(a.columns) as f64 * a.epsilon();
    let wide = a.widened()?;
    wide.counted(&wide.singular_values()?, tolerance, default)?.sum(-1)
}

/// The pseudo-inverse, from the singular values above `tolerance` times the largest. By default that is 10⁻¹⁵, as in NumPy.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let a = Array::from_slice(&[3.0, 4.0], [2, 1], &Device::cpu())?;
/// assert_eq!(linalg::pinv(&a, None)?.to_string(), "[[0.12 0.16]]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn pinv(a: &Array, tolerance: Option<&Array>) -> Result<Array> {
    let a = finite(Batch::new("pinv", a)?)?;
    let wide = a.widened()?;
    let Svd { u, values, vh } = wide.svd(Form::Reduced)?;
    let counted = wide.counted_with_care(&values, &vh, tolerance, 1e-15)?;
    a.result(vh.adjoint().matmul(&divided(&u.adjoint(), &values, &counted)?)?.astype(a.dtype())?)
}

/// Least squares, of any shape and rank. `b` is as for [`solve`](super::solve).
///
/// Singular values up to `tolerance` times the largest count as zero. By default that is the greater side times the
/// epsilon of float64, whatever the type, as in NumPy.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// // The line through (0, 1), (1, 3) and (2, 5).
/// let a = Array::from_slice(&[0.0, 1.0, 1.0, 1.0, 2.0, 1.0], [3, 2], &Device::cpu())?;
/// let b = Array::from_slice(&[1.0, 3.0, 5.0], [3], &Device::cpu())?;
/// assert_eq!(linalg::lstsq(&a, &b, None)?.solution.to_string(), "[2. 1.]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn lstsq(a: &Array, b: &Array, tolerance: Option<&Array>) -> Result<LeastSquares> {
    let system = System::new("lstsq", a, b)?;
    let (a, columns) = (finite(system.a.clone())?.widened()?, system.columns());
    let b = system.sides.astype(a.dtype())?;
    let is_alike = a.leading() == &b.shape()[..b.ndim() - 2];
    let (Svd { u, values, vh }, sides) = if a.rows > a.columns && columns <= a.columns && is_alike {
        // As further columns of the matrix, the sides are turned as it is, and Q is never made.
        let (r, size) = (a.with(concat([&a.matrices, &b], -1)?).r()?, a.columns);
        (finite(a.with(r.block(0..size, 0..size)))?.svd(Form::Reduced)?, r.block(0..size, size..size + columns))
    } else {
        (a.svd(Form::Reduced)?, b.clone())
    };
    let counted = a.counted_with_care(&values, &vh, tolerance, a.rows.max(a.columns) as f64 * f64::EPSILON)?;
    let solution = vh.adjoint().matmul(&divided(&u.adjoint().matmul(&sides)?, &values, &counted)?)?;
    let residuals = (a.matrices.matmul(&solution)? - b).abs().square().sum(-2)?;
    let dtype = system.a.dtype();
    Ok(LeastSquares {
        solution: system.result(solution.astype(dtype)?)?,
        residuals: a.result(residuals.astype(dtype.real())?)?,
        rank: counted.sum(-1)?,
        singular_values: a.result(values.astype(dtype.real())?)?,
    })
}

/// Each row over its singular value, or zeros if that doesn't count.
fn divided(rows: &Array, values: &Array, counted: &Array) -> Result<Array> {
    try_where(counted.expand_dims(-1)?, rows.try_divide(values.expand_dims(-1)?)?, 0)
}

impl Batch {
    /// The matrices in the widest floats of their device.
    fn widened(&self) -> Result<Self> {
        Ok(self.with(self.matrices.astype(self.dtype().promote(self.matrices.device().default_float()))?))
    }

    /// That of the type in which the matrices were given.
    fn epsilon(&self) -> f64 {
        match self.dtype().is_double() {
            _ if self.is_half => crate::f16::EPSILON.into(),
            true => f64::EPSILON,
            false => f32::EPSILON.into(),
        }
    }

    /// As [`Batch::counted`], but a value that may be just the factorisation's rounding is measured again. Counting one
    /// of those would fill the result with noise, and a tolerance such as 10⁻¹⁵ leaves no margin for it.
    fn counted_with_care(&self, values: &Array, vh: &Array, tolerance: Option<&Array>, default: f64) -> Result<Array> {
        let counted = self.counted(values, tolerance, default)?;
        let epsilon = if self.dtype().is_double() { f64::EPSILON } else { f32::EPSILON.into() };
        let is_sure = self.counted(values, None, self.rows.max(self.columns).max(64) as f64 * epsilon)?;
        if !(&counted & !&is_sure).any(..)?.item::<bool>()? {
            return Ok(counted);
        }
        // The columns of A V are as long as the singular values, and QR's error in each is relative to its own length.
        let lengths = diagonal(&self.with(self.matrices.matmul(&vh.adjoint())?).r()?, 0)?.abs();
        Ok(counted & (is_sure | self.counted(&lengths, tolerance, default)?))
    }

    /// Whether each singular value is above a tolerance, or else `default`, times the largest.
    fn counted(&self, values: &Array, tolerance: Option<&Array>, default: f64) -> Result<Array> {
        if self.pivots() == 0 {
            return values.astype(DType::Bool);
        }
        let largest = values.max(crate::Axes::keep(-1))?;
        // Single precision can't tell less than this from zero.
        let noise = if self.dtype().is_double() { 0.0 } else { 4.0 * f64::from(f32::EPSILON) };
        values.try_greater(match tolerance {
            Some(tolerance) => largest.try_multiply(tolerance.expand_dims(-1)?)?,
            None => largest * default.max(noise),
        })
    }
}
