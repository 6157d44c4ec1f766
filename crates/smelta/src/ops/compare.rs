//! Comparing whole arrays, and comparing within a tolerance.

use smelta_core::Result;

use super::formulas::inexact;
use crate::operand::Input;
use crate::{Array, Operand};

impl Array {
    /// Whether `|self − other| ≤ absolute + relative × |other|`. All broadcast. An infinity is close only to itself, and
    /// NaN to nothing, unless `equal_nan` makes it close to NaN.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[100.0, 102.0], [2], &Device::cpu())?;
    /// assert_eq!(x.isclose(100.5, 0.01, 0, false)?.to_vec::<bool>()?, [true, false]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn isclose(
        &self,
        other: impl Operand,
        relative: impl Operand,
        absolute: impl Operand,
        equal_nan: bool,
    ) -> Result<Self> {
        isclose([Input::Array(self), other.as_input(), relative.as_input(), absolute.as_input()], equal_nan)
    }

    /// Whether [`Array::isclose`] holds everywhere. It waits for the device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0.1, 0.2], [2], &Device::cpu())?;
    /// assert!((&x * 3 / 3).allclose(&x, 1e-5, 1e-8, false)?);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn allclose(
        &self,
        other: impl Operand,
        relative: impl Operand,
        absolute: impl Operand,
        equal_nan: bool,
    ) -> Result<bool> {
        self.isclose(other, relative, absolute, equal_nan)?.all(..)?.item()
    }

    /// Whether the two have one shape and equal elements. It waits for the device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1.0, f64::NAN], [2], &Device::cpu())?;
    /// assert!(x.array_equal(&x, true)? && !x.array_equal(&x, false)?);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn array_equal(&self, other: &Self, equal_nan: bool) -> Result<bool> {
        if self.shape() != other.shape() {
            return Ok(false);
        }
        let same = self.try_equal(other)?;
        if equal_nan { same | self.isnan() & other.isnan() } else { same }.all(..)?.item()
    }
}

/// [`Array::isclose`], of which the first two operands may be any but both numbers.
pub fn isclose([x, y, relative, absolute]: [Input; 4], equal_nan: bool) -> Result<Array> {
    let [x, y] = inexact("isclose", [x, y])?;
    let is_within = (&x - &y).abs().try_less_equal(y.abs().try_multiply(relative)?.try_add(absolute)?)?;
    let is_close = is_within & y.isfinite() | x.equal(&y);
    Ok(if equal_nan { is_close | x.isnan() & y.isnan() } else { is_close })
}
