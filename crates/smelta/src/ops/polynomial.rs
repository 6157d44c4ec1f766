//! Evaluating and fitting polynomials.

use smelta_core::{DType, Reduction, Result, ShapeText, bail};

use super::layouts::check_shape;
use super::primitives;
use super::promote::{common_runtime, common_type};
use crate::operand::Input;
use crate::{Array, linalg, s, try_where};

/// What [`Array::polyfit`] finds.
///
/// ```
/// # use smelta::{Array, Device};
/// let x = Array::from_slice(&[0.0, 1.0, 2.0], [3], &Device::cpu())?;
/// assert_eq!(x.polyfit(&x.square(), 1, None, None)?.rank.item::<i64>()?, 2);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PolynomialFit {
    /// The coefficients along the first axis, the highest power's first.
    pub coefficients: Array,
    /// For each column of values, the sum of the squared errors.
    pub residuals: Array,
    /// How many singular values counted, as int64.
    pub rank: Array,
    /// The singular values of the weighted powers, once each column of those has length 1.
    pub singular_values: Array,
    /// The largest that counted as zero, over the largest of all.
    pub tolerance: f64,
    /// The weighted powers, scaled, and the length that each column had.
    scaled: Array,
    scales: Array,
}

impl PolynomialFit {
    /// The covariances of the coefficients, if each weighted error has variance 1.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0.0, 1.0, 2.0, 3.0], [4], &Device::cpu())?;
    /// assert_eq!(x.polyfit(&x, 0, None, None)?.unscaled_covariance()?.item::<f64>()?, 0.25);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn unscaled_covariance(&self) -> Result<Array> {
        Ok(linalg::inv(&self.scaled.transpose().matmul(&self.scaled)?)? / self.scales.outer(&self.scales)?)
    }

    /// The same, with that variance estimated from the residuals. Several columns of values add a last axis.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1.0, 1.0, 1.0, 5.0], [4], &Device::cpu())?;
    /// assert_eq!(x.polyfit(&x, 0, None, None)?.covariance()?.to_string(), "[[1.]]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn covariance(&self) -> Result<Array> {
        let (points, order) = (self.scaled.shape()[0], self.scales.size());
        if points <= order {
            bail!(InvalidArgument, "polyfit: {points} points are too few for the covariance of {order} coefficients");
        }
        let (unscaled, variances) = (self.unscaled_covariance()?, &self.residuals / (points - order));
        Ok(if self.coefficients.ndim() == 1 { unscaled } else { unscaled.expand_dims(2)? } * variances)
    }
}

impl Array {
    /// The values at these points of the polynomial with the coefficients along the first axis of an array, the
    /// highest power's first.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let vector = |values: &[i32]| Array::from_slice(values, [values.len()], &Device::cpu());
    /// assert_eq!(vector(&[0, 3])?.polyval(&vector(&[1, 0, -2])?)?.to_vec::<i32>()?, [-2, 7]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn polyval(&self, coefficients: &Self) -> Result<Self> {
        common_runtime("polyval", &[Input::Array(self), Input::Array(coefficients)])?;
        let Some(&count) = coefficients.shape().first() else {
            bail!(DType, "polyval: the coefficients need an axis, and are one number");
        };
        (0..count).try_fold(self.zeros_like(), |sum, nth| (sum * self).try_add(coefficients.slice(s![nth])?))
    }

    /// The polynomial that fits `values` at these points, or each of their columns, by least squares.
    ///
    /// A weight multiplies its point's error. `tolerance` is as in [`linalg::lstsq`], and by default the number of
    /// points times their type's epsilon.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0.0, 1.0, 2.0], [3], &Device::cpu())?;
    /// assert_eq!(x.polyfit(&(&x * 2 + 1), 1, None, None)?.coefficients.to_string(), "[2. 1.]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn polyfit(
        &self,
        values: &Self,
        degree: usize,
        weights: Option<&Self>,
        tolerance: Option<f64>,
    ) -> Result<PolynomialFit> {
        common_runtime("polyfit", &[Input::Array(self), Input::Array(values), Input::Array(weights.unwrap_or(self))])?;
        let (points, mut values) = (self.or_default_float()?, values.or_default_float()?);
        if self.ndim() != 1 || self.size() == 0 || !(1..=2).contains(&values.ndim()) || values.shape()[0] != self.size()
        {
            let (x, y) = (ShapeText(self.shape()), ShapeText(values.shape()));
            bail!(DType, "polyfit: the points must be a vector with one for each row of values, not {x} and {y}");
        }
        let mut powers = points.vander(degree.saturating_add(1), false)?;
        if let Some(weights) = weights {
            if weights.shape() != self.shape() {
                let (shape, count) = (ShapeText(weights.shape()), self.size());
                bail!(DType, "polyfit: weights of shape {shape} don't match {count} points");
            }
            powers *= weights.before_axes(1);
            values *= weights.before_axes(values.ndim() - 1);
        }
        // Columns of one length make a better conditioned problem.
        let scales = powers.abs().square().sum(0)?.sqrt();
        let scaled = powers / &scales;
        let tolerance = tolerance.unwrap_or(self.size() as f64 * epsilon(points.dtype()));
        let fit = linalg::lstsq(&scaled, &values, Some(&Self::full([], tolerance, scales.dtype(), self.device())?))?;
        Ok(PolynomialFit {
            coefficients: fit.solution / scales.before_axes(values.ndim() - 1),
            residuals: fit.residuals.flattened(),
            rank: fit.rank,
            singular_values: fit.singular_values,
            tolerance,
            scaled,
            scales,
        })
    }

    /// A matrix whose columns are the powers of this vector, up from 0 or down to it, in a type that holds int64.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[2, 3], [2], &Device::cpu())?;
    /// assert_eq!(x.vander(3, false)?.to_vec::<i64>()?, [4, 2, 1, 9, 3, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn vander(&self, columns: usize, is_increasing: bool) -> Result<Self> {
        let &[rows] = self.shape() else {
            bail!(Shape, "vander: the array must be a vector, and has the shape {}", ShapeText(self.shape()));
        };
        check_shape("vander", &[rows, columns])?;
        let dtype = common_type([self.dtype(), DType::Int64], [], self.device());
        if rows == 0 || columns <= 1 {
            return Self::ones([rows, columns], dtype, self.device());
        }
        let (base, exponents) = (self.astype(dtype)?.before_axes(1), self.counter(&[columns]));
        // The CPU's running products are the least work, and NumPy's own. But 1 times a complex infinity is NaN.
        if self.is_on_host() && !dtype.is_complex() {
            let powers = primitives::scan(&try_where(exponents.equal(0), 1, base)?, Reduction::Prod, 1)?;
            return if is_increasing { Ok(powers) } else { powers.flip(1) };
        }
        // Powers by squaring are one formula, and unlike `pow` are exact for small whole numbers on any device.
        let exponents = if is_increasing { exponents } else { columns as i64 - 1 - exponents };
        let has_bit = |bit: u32| (&exponents & (1i64 << bit)).not_equal(0);
        let (mut powers, mut square) = (try_where(has_bit(0), &base, 1)?, base);
        for bit in 1..=(columns - 1).ilog2() {
            square = square.square();
            powers = try_where(has_bit(bit), &powers * &square, &powers)?;
        }
        Ok(powers)
    }
}

/// The distance from 1 to the next float of a type, or of its parts.
pub(crate) fn epsilon(dtype: DType) -> f64 {
    match dtype.real() {
        DType::Float16 => half::f16::EPSILON.into(),
        DType::Float32 => f32::EPSILON.into(),
        _ => f64::EPSILON,
    }
}
