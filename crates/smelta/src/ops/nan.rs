//! Reductions and running folds that skip NaN.

use smelta_core::{Class, Result, bail};

use crate::{Array, Axes, internal, try_where};

/// The reductions that skip NaN. A complex number is NaN if either of its parts is.
impl Array {
    /// [`Array::sum`], with NaN as 0.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nansum(..)?.item::<f64>()?, 8.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nansum(&self, axes: impl Into<Axes>) -> Result<Self> {
        replace_nan(self, 0.0)?.sum(axes)
    }

    /// [`Array::prod`], with NaN as 1.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nanprod(..)?.item::<f64>()?, 15.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanprod(&self, axes: impl Into<Axes>) -> Result<Self> {
        replace_nan(self, 1.0)?.prod(axes)
    }

    /// [`Array::cumulative_sum`], with NaN as 0.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nancumsum(0)?.to_vec::<f64>()?, [3.0, 3.0, 8.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nancumsum(&self, axis: isize) -> Result<Self> {
        replace_nan(self, 0.0)?.cumulative_sum(axis)
    }

    /// [`Array::cumulative_prod`], with NaN as 1.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nancumprod(0)?.to_vec::<f64>()?, [3.0, 3.0, 15.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nancumprod(&self, axis: isize) -> Result<Self> {
        replace_nan(self, 1.0)?.cumulative_prod(axis)
    }

    /// The least element that isn't NaN, or NaN if all are.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nanmin(..)?.item::<f64>()?, 3.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanmin(&self, axes: impl Into<Axes>) -> Result<Self> {
        let axes = axes.into();
        if self.dtype().class() < Class::Float {
            return self.min(axes);
        }
        self.nan_where_all_are(self.try_fmin(f64::INFINITY)?.min(axes.clone())?, axes)
    }

    /// The greatest element that isn't NaN, or NaN if all are.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nanmax(..)?.item::<f64>()?, 5.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanmax(&self, axes: impl Into<Axes>) -> Result<Self> {
        let axes = axes.into();
        if self.dtype().class() < Class::Float {
            return self.max(axes);
        }
        self.nan_where_all_are(self.try_fmax(f64::NEG_INFINITY)?.max(axes.clone())?, axes)
    }

    /// [`Array::argmin`], with NaN as infinity. A slice of only NaNs is an error, so it waits for the device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nanargmin(..)?.item::<i64>()?, 0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanargmin(&self, axes: impl Into<Axes>) -> Result<Self> {
        let axes = axes.into();
        self.unless_all_nan("nanargmin", replace_nan(self, f64::INFINITY)?.argmin(axes.clone())?, axes)
    }

    /// As [`Array::nanargmin`], for the greatest element.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nanargmax(..)?.item::<i64>()?, 2);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanargmax(&self, axes: impl Into<Axes>) -> Result<Self> {
        let axes = axes.into();
        self.unless_all_nan("nanargmax", replace_nan(self, f64::NEG_INFINITY)?.argmax(axes.clone())?, axes)
    }

    /// The mean of the elements that aren't NaN, or NaN if all are.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nanmean(..)?.item::<f64>()?, 4.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanmean(&self, axes: impl Into<Axes>) -> Result<Self> {
        self.mean_where(&not_nan(self), axes)
    }

    /// [`Array::var`] of the elements that aren't NaN.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nanvar(.., 1.0)?.item::<f64>()?, 2.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanvar(&self, axes: impl Into<Axes>, correction: f64) -> Result<Self> {
        self.var_where(&not_nan(self), axes, correction)
    }

    /// The square root of [`Array::nanvar`].
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3.0, f64::NAN, 5.0], [3], &Device::cpu())?;
    /// assert_eq!(x.nanstd(.., 0.0)?.item::<f64>()?, 1.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanstd(&self, axes: impl Into<Axes>, correction: f64) -> Result<Self> {
        Ok(self.nanvar(axes, correction)?.sqrt())
    }

    /// `found` is infinite where there was nothing but NaN. The CPU can see that none is, and so save a second reduction.
    fn nan_where_all_are(&self, found: Self, axes: Axes) -> Result<Self> {
        if internal::is_stored_on_host(self) {
            found.eval()?;
            if !found.isinf().any(..)?.item::<bool>()? {
                return Ok(found);
            }
        }
        try_where(self.isnan().all(axes)?, f64::NAN, found)
    }

    fn unless_all_nan(&self, name: &str, found: Self, axes: Axes) -> Result<Self> {
        if self.dtype().class() < Class::Float || found.size() == 0 || self.starts_with_numbers(name, &axes)? {
            return Ok(found);
        }
        let is_refused = self.isnan().all(axes)?.any(..)?;
        crate::eval([&found, &is_refused])?;
        if is_refused.item()? {
            bail!(InvalidArgument, "{name}: a slice has only NaNs");
        }
        Ok(found)
    }

    /// Whether no slice starts with NaN, if that is quick to see. It saves a pass, and a GPU the wait for one.
    fn starts_with_numbers(&self, name: &str, axes: &Axes) -> Result<bool> {
        let folded = axes.resolve_folded(name, self.ndim())?;
        let starts = self.layout().select_axes((0..self.ndim()).filter(|axis| !folded.contains(axis)));
        Ok(match starts.size() {
            _ if self.node.is_pending() => false,
            1 => !<[f64; 2]>::from(self.at(starts).to_scalars()?[0].parts()).iter().any(|part| part.is_nan()),
            _ => self.is_on_host() && !self.at(starts).isnan().any(..)?.item::<bool>()?,
        })
    }
}

/// The array with `value` in place of each NaN.
pub fn replace_nan(x: &Array, value: f64) -> Result<Array> {
    if x.dtype().class() < Class::Float { Ok(x.clone()) } else { try_where(x.isnan(), value, x) }
}

/// Whether each element is anything but NaN.
pub fn not_nan(x: &Array) -> Array {
    x.equal(x)
}
