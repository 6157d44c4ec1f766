//! Tapers for signals.

use std::f64::consts::PI;

use smelta_core::{DType, Result};

use super::bessel::Series;
use crate::{Array, Device};

/// The windows. Each is symmetric, and has the device's default float.
impl Array {
    /// A triangle of `count` points, with zeros at its ends.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// assert_eq!(Array::bartlett(5, &Device::cpu())?.to_string(), "[0.  0.5 1.  0.5 0. ]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn bartlett(count: usize, device: &Device) -> Result<Self> {
        window(count, device, |positions| Ok(1.0 - positions.abs()))
    }

    /// A raised cosine of `count` points, with zeros at its ends.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// assert_eq!(Array::hanning(5, &Device::cpu())?.to_string(), "[0.  0.5 1.  0.5 0. ]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn hanning(count: usize, device: &Device) -> Result<Self> {
        window(count, device, |positions| Ok((positions * PI).cos() * 0.5 + 0.5))
    }

    /// A raised cosine of `count` points, with 0.08 at its ends.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// assert_eq!(Array::hamming(3, &Device::cpu())?.to_string(), "[0.08 1.   0.08]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn hamming(count: usize, device: &Device) -> Result<Self> {
        window(count, device, |positions| Ok((positions * PI).cos() * 0.46 + 0.54))
    }

    /// Blackman's sum of three cosines, at `count` points.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// assert_eq!(Array::blackman(5, &Device::cpu())?.to_string(), "[0.   0.34 1.   0.34 0.  ]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn blackman(count: usize, device: &Device) -> Result<Self> {
        // 0.42 + 0.5 cos t + 0.08 cos 2t, factored so that it takes one cosine.
        window(count, device, |positions| {
            let cosines = (positions * PI).cos();
            Ok((&cosines + 1.0) * (cosines * 0.16 + 0.34))
        })
    }

    /// Kaiser's window of `count` points, which is narrower for a greater `beta`.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// assert_eq!(format!("{:.2}", Array::kaiser(3, 1.0, &Device::cpu())?), "[0.79 1.   0.79]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn kaiser(count: usize, beta: f64, device: &Device) -> Result<Self> {
        let (i0, beta) = (Series::new(0, device.default_float()), beta.abs());
        window(count, device, |positions| {
            // A device's division may take the ends just past 1.
            let heights = (1.0 - positions.square()).maximum(0).sqrt();
            Ok(i0.at(&(heights * beta), beta)? / i0.at_number(beta))
        })
    }
}

/// A function at points from −1 to 1, each of which is the exact negative of its mirror image. A single point is 1.
pub(crate) fn window(count: usize, device: &Device, shape: impl FnOnce(Array) -> Result<Array>) -> Result<Array> {
    if count <= 1 {
        return Array::ones([count], device.default_float(), device);
    }
    let half = (count - 1) as f64 / 2.0;
    shape((Array::arange(0, count, 1, DType::Int64, device)? - half) / half)
}
