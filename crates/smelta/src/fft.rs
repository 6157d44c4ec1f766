//! Discrete Fourier transforms of any length, over any axes.
//!
//! ```
//! use smelta::fft::{self, Options};
//! use smelta::{Array, Device};
//!
//! let x = Array::from_slice(&[1.0f32, 0.0, -1.0, 0.0], [4], &Device::default())?;
//! let spectrum = fft::rfft(&x, &Options::along(-1))?;
//! assert_eq!(spectrum.real().to_vec::<f32>()?, [0.0, 2.0, 0.0]);
//! # Ok::<(), smelta::Error>(())
//! ```
//!
//! Results keep the input's precision. Bools and integers have the default float's, and float16 has float32's.

use smelta_core::{Class, DType, Result, Shape, Transform, bail};

use crate::ops::layouts::check_shape;
use crate::ops::primitives;
use crate::{Array, Axes, Device, concat};

/// Which direction is divided by the number of points.
///
/// ```
/// # use smelta::{Array, DType, Device, fft, fft::{Norm, Options}};
/// let x = Array::ones([4], DType::Float64, &Device::cpu())?;
/// let spectrum = fft::rfft(&x, &Options::along(0).norm(Norm::Ortho))?;
/// assert_eq!(spectrum.real().to_vec::<f64>()?, [2.0, 0.0, 0.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Norm {
    /// The inverse transform.
    #[default]
    Backward,
    /// Both, by its square root, so that they keep lengths.
    Ortho,
    /// The forward transform.
    Forward,
}

/// The axes of a transform, and optionally their lengths and its scale.
///
/// ```
/// # use smelta::{Array, DType, Device, fft, fft::{Norm, Options}};
/// let images = Array::ones([10, 6, 6], DType::Float32, &Device::cpu())?;
/// let options = Options::along([1, 2]).lengths([8, 8]).norm(Norm::Ortho);
/// assert_eq!(fft::fft(&images, &options)?.shape(), [10, 8, 8]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Options {
    axes: Axes,
    lengths: Option<Vec<usize>>,
    norm: Norm,
}

impl Options {
    /// Over an axis, several, or `..` for all. A real transform halves the last of them.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device, fft, fft::Options};
    /// let x = Array::ones([4, 8], DType::Float32, &Device::cpu())?;
    /// assert_eq!(fft::rfft(&x, &Options::along(0))?.shape(), [3, 8]);
    /// assert_eq!(fft::rfft(&x, &Options::along(..))?.shape(), [4, 5]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn along(axes: impl Into<Axes>) -> Self {
        Self { axes: axes.into(), lengths: None, norm: Norm::Backward }
    }

    /// The number of points along each of those axes. The input is cut, or padded with zeros, to fit.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device, fft, fft::Options};
    /// let x = Array::ones([4], DType::Float64, &Device::cpu())?;
    /// assert_eq!(fft::fft(&x, &Options::along(0).lengths([16]))?.shape(), [16]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn lengths(self, lengths: impl AsRef<[usize]>) -> Self {
        Self { lengths: Some(lengths.as_ref().into()), ..self }
    }

    /// How it is scaled.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device, fft, fft::{Norm, Options}};
    /// let x = Array::ones([4], DType::Float64, &Device::cpu())?;
    /// let spectrum = fft::rfft(&x, &Options::along(0).norm(Norm::Forward))?;
    /// assert_eq!(spectrum.real().to_vec::<f64>()?, [1.0, 0.0, 0.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[must_use]
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }
}

/// The forward transform, with the roots `exp(−2πi jk / n)`.
///
/// ```
/// # use smelta::{Array, Device, fft, fft::Options};
/// let x = Array::from_slice(&[0.0, 1.0, 0.0, -1.0], [4], &Device::cpu())?;
/// assert_eq!(fft::fft(&x, &Options::along(0))?.imag().to_vec::<f64>()?, [0.0, -2.0, 0.0, 2.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn fft(x: &Array, options: &Options) -> Result<Array> {
    transform("fft", x, Transform::Forward, options)
}

/// The inverse of [`fft`].
///
/// ```
/// # use smelta::{Array, DType, Device, fft, fft::Options};
/// let spectrum = Array::ones([4], DType::Complex128, &Device::cpu())?;
/// assert_eq!(fft::ifft(&spectrum, &Options::along(0))?.real().to_vec::<f64>()?, [1.0, 0.0, 0.0, 0.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn ifft(x: &Array, options: &Options) -> Result<Array> {
    transform("ifft", x, Transform::Inverse, options)
}

/// The forward transform of real numbers. Along its last axis it has just the first `n / 2 + 1` frequencies.
///
/// ```
/// # use smelta::{Array, Device, fft, fft::Options};
/// let x = Array::from_slice(&[1.0, -1.0, 1.0, -1.0], [4], &Device::cpu())?;
/// assert_eq!(fft::rfft(&x, &Options::along(0))?.abs().to_vec::<f64>()?, [0.0, 0.0, 4.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn rfft(x: &Array, options: &Options) -> Result<Array> {
    transform("rfft", x, Transform::FromReal, options)
}

/// The inverse of [`rfft`]. Without [lengths](Options::lengths), `m` frequencies give `2 (m − 1)` points.
///
/// ```
/// # use smelta::{Array, Device, fft, fft::Options};
/// let spectrum = Array::from_slice(&[0.0, 0.0, 4.0], [3], &Device::cpu())?;
/// assert_eq!(fft::irfft(&spectrum, &Options::along(0))?.to_vec::<f64>()?, [1.0, -1.0, 1.0, -1.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn irfft(x: &Array, options: &Options) -> Result<Array> {
    transform("irfft", x, Transform::ToReal, options)
}

/// The frequencies of [`fft`] for `n` points that are `spacing` apart, in cycles for each unit.
///
/// ```
/// # use smelta::{DType, Device, fft};
/// let hertz = fft::fftfreq(4, 0.25, DType::Float64, &Device::cpu())?;
/// assert_eq!(hertz.to_vec::<f64>()?, [0.0, 1.0, -2.0, -1.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn fftfreq(n: usize, spacing: f64, dtype: DType, device: &Device) -> Result<Array> {
    check_shape("fftfreq", &[n])?;
    let (count, half) = (n as i64, n as i64 / 2);
    frequencies(
        "fftfreq",
        (Array::arange(0, count, 1, DType::Int64, device)? + half) % count.max(1) - half,
        n,
        spacing,
        dtype,
    )
}

/// The same for [`rfft`].
///
/// ```
/// # use smelta::{DType, Device, fft};
/// let hertz = fft::rfftfreq(4, 0.25, DType::Float64, &Device::cpu())?;
/// assert_eq!(hertz.to_vec::<f64>()?, [0.0, 1.0, 2.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn rfftfreq(n: usize, spacing: f64, dtype: DType, device: &Device) -> Result<Array> {
    check_shape("rfftfreq", &[n])?;
    frequencies("rfftfreq", Array::arange(0, n as i64 / 2 + 1, 1, DType::Int64, device)?, n, spacing, dtype)
}

/// Moves the frequency zero to the middle of some axes.
///
/// ```
/// # use smelta::{Array, Device, fft};
/// let x = Array::from_slice(&[0, 1, 2, -2, -1], [5], &Device::cpu())?;
/// assert_eq!(fft::fftshift(&x, ..)?.to_vec::<i32>()?, [-2, -1, 0, 1, 2]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn fftshift(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    shift("fftshift", x, &axes.into(), 1)
}

/// The inverse of [`fftshift`].
///
/// ```
/// # use smelta::{Array, Device, fft};
/// let x = Array::from_slice(&[-2, -1, 0, 1, 2], [5], &Device::cpu())?;
/// assert_eq!(fft::ifftshift(&x, ..)?.to_vec::<i32>()?, [0, 1, 2, -2, -1]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn ifftshift(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    shift("ifftshift", x, &axes.into(), -1)
}

fn shift(name: &str, x: &Array, axes: &Axes, sign: isize) -> Result<Array> {
    let roll = |x: Array, axis: usize| x.roll(sign * (x.shape()[axis] / 2) as isize, axis as isize);
    axes.resolve(name, x.ndim())?.into_iter().try_fold(x.clone(), roll)
}

fn frequencies(name: &str, cycles: Array, n: usize, spacing: f64, dtype: DType) -> Result<Array> {
    if !dtype.is_float() {
        bail!(DType, "{name}: frequencies are real floats, not {dtype}");
    }
    if n == 0 {
        bail!(InvalidArgument, "{name}: there must be at least one point");
    }
    (cycles.astype(cycles.device().default_float())? / (n as f64 * spacing)).astype(dtype)
}

fn transform(name: &str, x: &Array, whole: Transform, options: &Options) -> Result<Array> {
    let axes = options.axes.resolve(name, x.ndim())?;
    let is_real = matches!(whole, Transform::FromReal | Transform::ToReal);
    if whole == Transform::FromReal && x.dtype().is_complex() {
        bail!(DType, "{name} takes real numbers, not {}", x.dtype());
    }
    let mut lengths = options.lengths.clone().unwrap_or_else(|| axes.iter().map(|&axis| x.shape()[axis]).collect());
    if lengths.len() != axes.len() || is_real && axes.is_empty() {
        bail!(InvalidArgument, "{name}: {} lengths for {} axes make no transform", lengths.len(), axes.len());
    }
    if let (Transform::ToReal, None, Some(last)) = (whole, &options.lengths, lengths.last_mut()) {
        *last = 2 * last.saturating_sub(1);
    }
    if lengths.contains(&0) {
        bail!(InvalidArgument, "{name}: each axis needs at least one point, and the lengths are {lengths:?}");
    }

    // The real side is outermost: the first step of a forward transform, and the last of an inverse one.
    let is_inverse = matches!(whole, Transform::Inverse | Transform::ToReal);
    let each = if is_inverse { Transform::Inverse } else { Transform::Forward };
    let mut steps: Vec<_> = axes.iter().zip(lengths).map(|(&axis, length)| (axis as isize, length, each)).collect();
    steps.last_mut().into_iter().for_each(|(_, _, last)| *last = whole);
    if whole != Transform::ToReal {
        steps.reverse();
    }
    let float =
        if x.dtype().class() < Class::Float { x.device().default_float() } else { x.dtype().promote(DType::Float32) };
    let x = x.astype(if whole == Transform::FromReal { float } else { float.promote(DType::Complex64) })?;
    steps.into_iter().try_fold(x, |x, (axis, length, transform)| {
        let scale = match (options.norm, is_inverse) {
            (Norm::Ortho, _) => (length as f64).sqrt().recip(),
            (Norm::Backward, true) | (Norm::Forward, false) => (length as f64).recip(),
            _ => 1.0,
        };
        let rows = resized(
            name,
            &x.moveaxis(axis, -1)?,
            if transform == Transform::ToReal { length / 2 + 1 } else { length },
        )?;
        primitives::fourier(&rows, transform, length, scale)?.moveaxis(-1, axis)
    })
}

/// Rows cut, or padded with zeros, to a length.
fn resized(name: &str, rows: &Array, length: usize) -> Result<Array> {
    let (last, mut layout) = (rows.ndim() - 1, rows.layout().clone());
    let with_length = |length: usize| rows.shape()[..last].iter().copied().chain([length]).collect::<Shape>();
    check_shape(name, &with_length(length))?;
    if length > rows.shape()[last] {
        return concat(
            [rows, &Array::zeros(with_length(length - rows.shape()[last]), rows.dtype(), rows.device())?],
            -1,
        );
    }
    layout.narrow(last, 0, length, 1);
    Ok(rows.with_layout(layout))
}
