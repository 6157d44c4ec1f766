//! Tapers for signals.

use std::f64::consts::PI;

use smelta_core::Result;

use super::operands::Rows;
use crate::operand::Input;
use crate::ops::formulas::sinc;
use crate::ops::windows::window;
use crate::{Array, Device, try_where};

/// The shape of a window, as in `scipy.signal.windows`.
///
/// ```
/// # use smelta::{Device, signal::Window};
/// assert_eq!(Window::Hann.periodic(4, &Device::cpu())?.to_string(), "[0.  0.5 1.  0.5]");
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Window {
    /// Ones.
    Boxcar,
    /// A triangle with no zeros at its ends.
    Triangle,
    /// A triangle with zeros at its ends.
    Bartlett,
    /// A raised cosine with zeros at its ends.
    Hann,
    /// A raised cosine with 0.08 at its ends.
    Hamming,
    /// Blackman's sum of three cosines.
    Blackman,
    /// A sum of four cosines, whose side lobes are under −92 dB.
    BlackmanHarris,
    /// Nuttall's variant of that.
    Nuttall,
    /// A sum of five cosines, which gives a tone's amplitude wherever it falls between frequencies.
    FlatTop,
    /// Cosines of 0, 1, 2, … periods about the middle, with these weights.
    Cosines(Vec<f64>),
    /// A mixture of Bartlett's and Hann's.
    BartlettHann,
    /// Half a period of a cosine, convolved with itself.
    Bohman,
    /// A cubic B-spline.
    Parzen,
    /// Half a period of a cosine.
    Cosine,
    /// The main lobe of a sinc.
    Lanczos,
    /// Ones, of which this fraction is tapered by a raised cosine.
    Tukey(f64),
    /// Kaiser's, with this `beta`.
    Kaiser(f64),
    /// `exp(−½ |n / deviation|^(2 × power))`, which is a Gaussian for a power of 1.
    Gaussian {
        /// In samples.
        deviation: f64,
        /// A greater one makes the top flatter.
        power: f64,
    },
    /// A decay on each side of a peak.
    Exponential {
        /// The place of the peak, if it isn't the middle.
        centre: Option<f64>,
        /// The samples in which it falls by a factor of e.
        decay: f64,
    },
}

impl Window {
    /// Kaiser's window for a filter of `taps` whose transitions have this width, as a fraction of the Nyquist frequency.
    pub fn kaiser_for(taps: usize, width: f64) -> Self {
        // Kaiser's fits of the attenuation in decibels, and of `beta` to that.
        let decibels = 7.95 + 2.285 * PI * width * (taps as f64 - 1.0);
        let excess = (decibels - 21.0).max(0.0);
        Self::Kaiser(if decibels > 50.0 {
            0.1102 * (decibels - 8.7)
        } else {
            0.5842 * excess.powf(0.4) + 0.07886 * excess
        })
    }

    /// One period of `count` points, for spectra. It has the device's default float.
    pub fn periodic(&self, count: usize, device: &Device) -> Result<Array> {
        Ok(self.symmetric(count.saturating_add(usize::from(count > 1)), device)?.part(0, count))
    }

    /// The symmetric window of `count` points, for designing filters. It has the device's default float.
    pub fn symmetric(&self, count: usize, device: &Device) -> Result<Array> {
        let (points, half) = (count as f64, (count as f64 - 1.0) / 2.0);
        let formula =
            |shape: &dyn Fn(Array) -> Result<Array>| window(count, device, |positions| shape(positions.abs()));
        let cosines = |weights: &[f64]| {
            let term = |t: &Array, k: usize| (t * (PI * k as f64)).cos() * weights[k];
            formula(&|t| Ok((0..weights.len()).fold(t.zeros_like(), |sum, k| sum + term(&t, k))))
        };
        match *self {
            Self::Boxcar | Self::Tukey(..=0.0) => Array::ones([count], device.default_float(), device),
            Self::Triangle => formula(&|t| Ok(1.0 - t * (half / count.div_ceil(2) as f64))),
            Self::Bartlett => Array::bartlett(count, device),
            Self::Hann | Self::Tukey(1.0..) => Array::hanning(count, device),
            Self::Hamming => Array::hamming(count, device),
            Self::Blackman => Array::blackman(count, device),
            Self::BlackmanHarris => cosines(&[0.35875, 0.48829, 0.14128, 0.01168]),
            Self::Nuttall => cosines(&[0.3635819, 0.4891775, 0.1365995, 0.0106411]),
            Self::FlatTop => cosines(&[0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368]),
            Self::Cosines(ref weights) => cosines(weights),
            Self::BartlettHann => formula(&|t| Ok((&t * PI).cos() * 0.38 + 0.62 - t * 0.24)),
            Self::Bohman => formula(&|t| {
                // Measured from the ends, the angles make those exactly 0.
                let angles = (1.0 - t) * PI;
                Ok((angles.sin() - angles.cos() * angles) / PI)
            }),
            Self::Parzen => formula(&|t| {
                let (u, is_inner) = (&t * (2.0 * half / points), t.less_equal(0.5));
                try_where(is_inner, 1.0 - u.square() * (1.0 - &u) * 6.0, (1.0 - &u).square() * (1.0 - &u) * 2.0)
            }),
            Self::Cosine => formula(&|t| Ok((t * (PI * half / points)).cos())),
            Self::Lanczos => formula(&|t| sinc([Input::Array(&t)])),
            Self::Tukey(share) => formula(&|t| Ok(0.5 - (((1.0 - t) / share).minimum(1.0) * PI).cos() * 0.5)),
            Self::Kaiser(beta) => Array::kaiser(count, beta, device),
            Self::Gaussian { deviation, power } => {
                formula(&|t| Ok(((t * half / deviation).square().pow(power) * -0.5).exp()))
            }
            Self::Exponential { centre, decay } => window(count, device, |positions| {
                Ok(((positions * half + (half - centre.unwrap_or(half))).abs() / -decay).exp())
            }),
        }
    }
}
