//! Convolution, filtering, resampling and spectra, as in `scipy.signal`.
//!
//! ```
//! use smelta::signal::{self, Band};
//! use smelta::{Array, DType, Device};
//!
//! let step = Array::ones([2, 100_000], DType::Float32, &Device::default())?;
//! let sections = signal::butter(4, Band::Low(0.1))?.sections()?;
//! let smooth = signal::sosfiltfilt(&sections, &step, -1, &Default::default())?;
//! assert!((smooth - 1.0).abs().less(1e-6).all(..)?.item::<bool>()?);
//! # Ok::<(), smelta::Error>(())
//! ```
//!
//! A function runs on the device of its signal. A filter's coefficients and a window may be on any device, and those
//! that are designed here are float64 on the CPU. A result has the common type of the signal and the coefficients, or
//! the nearest that the device has.

mod analytic;
mod convolve;
mod direct;
mod extension;
mod fir;
mod fourier;
mod iir;
mod operands;
mod periodic;
mod primitives;
mod recursive;
mod resample;
mod segments;
mod smooth;
mod spectra;
mod trend;
mod windows;
mod zero_phase;

pub use self::analytic::hilbert;
pub use self::convolve::{
    Method, choose_conv_method, convolve, convolve2d, correlate, correlate2d, correlation_lags, fftconvolve,
};
pub use self::extension::Extension;
pub use self::fir::{Passbands, firwin};
pub use self::iir::{Band, Design, analog_butter, butter};
pub use self::periodic::{resample, resample_spectrum};
pub use self::recursive::{Filtered, lfilter, lfilter_zi, sosfilt, sosfilt_zi};
pub use self::resample::{AntiAlias, Taps, decimate, resample_poly, upfirdn};
pub use self::segments::{Scaling, Segments};
pub use self::smooth::{Savgol, medfilt, savgol_coeffs, savgol_filter};
pub use self::spectra::{Average, Recovered, Spectrogram, Spectrum, csd, istft, spectrogram, stft, welch};
pub use self::trend::{Trend, detrend};
pub use self::windows::Window;
pub use self::zero_phase::{Padding, filtfilt, sosfiltfilt};
