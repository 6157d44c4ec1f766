//! Smoothing by medians, and by polynomials.

use smelta_core::{DType, Result, bail};

use super::Extension;
use super::direct::direct;
use super::operands::{Rows, as_rows, brought, on_cpu, require_designable};
use crate::ndimage::{FilterOptions, Footprint, Mode, median_filter};
use crate::{Array, concat};

/// The median of a box around each element, with zeros past the edges. Each axis has an odd size.
///
/// ```
/// # use smelta::{Array, Device, signal};
/// let x = Array::from_slice(&[2, 90, 4, 5], [4], &Device::cpu())?;
/// assert_eq!(signal::medfilt(&x, &[3])?.to_vec::<i32>()?, [2, 4, 5, 4]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn medfilt(x: &Array, sizes: &[usize]) -> Result<Array> {
    if !(x.dtype().is_integer() || matches!(x.dtype(), DType::Float32 | DType::Float64)) {
        bail!(InvalidArgument, "medfilt: dtype={} is not supported", x.dtype());
    }
    if sizes.len() != x.ndim() || sizes.iter().any(|size| size.is_multiple_of(2)) {
        bail!(InvalidArgument, "medfilt: each of {} axes needs an odd size, and the sizes are {sizes:?}", x.ndim());
    }
    median_filter(x, Footprint::Size(sizes), &FilterOptions::default().mode(Mode::Constant(0.0)))
}

/// Savitzky and Golay's filter, which fits a polynomial to each window of a signal by least squares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Savgol {
    width: usize,
    degree: usize,
    derivative: usize,
    spacing: f64,
}

impl Savgol {
    /// For windows of `width` samples, which is more than the polynomial's degree.
    pub fn new(width: usize, degree: usize) -> Self {
        Self { width, degree, derivative: 0, spacing: 1.0 }
    }

    /// Gives a derivative of the polynomial in place of its value, for samples that are `spacing` apart.
    #[must_use]
    pub fn derivative(self, derivative: usize, spacing: f64) -> Self {
        Self { derivative, spacing, ..self }
    }

    fn check(&self, name: &str) -> Result<()> {
        if self.degree >= self.width {
            bail!(InvalidArgument, "{name}: polyorder must be less than window_length");
        }
        require_designable(name, self.width.saturating_mul(self.degree + 1))
    }

    /// A derivative of each of Gram's polynomials, which are orthonormal on the window, as a row for each place.
    fn basis(&self, places: impl Iterator<Item = f64>, derivative: usize) -> Result<Array> {
        let (width, order) = (self.width as f64, derivative.min(self.degree + 1));
        let link = |k: f64| (k * k * (width * width - k * k) / (16.0 * k * k - 4.0)).abs().sqrt();
        let links: Vec<_> = (0..=self.degree).map(|k| link(k as f64)).collect();
        let (mut rows, mut lower) = (Vec::new(), vec![0.0; self.degree + 1]);
        let mut values = lower.clone();
        for time in places.map(|place| place - (width - 1.0) / 2.0) {
            // Each derivative follows the polynomials' own recurrence, with a term from the derivative before it.
            for nth in 0..=order {
                std::mem::swap(&mut lower, &mut values);
                values[0] = if nth == 0 { width.sqrt().recip() } else { 0.0 };
                for k in 0..self.degree {
                    let added = if nth == 0 { 0.0 } else { nth as f64 * lower[k] / self.spacing };
                    values[k + 1] = (time * values[k] + added - links[k] * values[k.saturating_sub(1)]) / links[k + 1];
                }
            }
            rows.extend_from_slice(&values);
        }
        Ok(on_cpu(&rows)?.reshaped(&[rows.len() / (self.degree + 1), self.degree + 1]))
    }

    /// The polynomials at a window's samples.
    fn at_samples(&self) -> Result<Array> {
        self.basis((0..self.width).map(|place| place as f64), 0)
    }
}

/// The weights whose dot product with a window gives the fit at a place in it, which is the middle by default.
pub fn savgol_coeffs(filter: &Savgol, place: Option<f64>) -> Result<Array> {
    filter.check("savgol_coeffs")?;
    let place = place.unwrap_or((filter.width - 1) as f64 / 2.0);
    if !(0.0..filter.width as f64).contains(&place) {
        bail!(InvalidArgument, "savgol_coeffs: pos must be nonnegative and less than window_length");
    }
    filter.at_samples()?.matmul(&filter.basis([place].into_iter(), filter.derivative)?.flattened())
}

/// Applies the filter along an axis. With no extension, the samples near each end take the fit to the outermost window.
///
/// ```
/// # use smelta::{Array, DType, Device, signal::{self, Savgol}};
/// let squares = Array::arange(1, 7, 1, DType::Float64, &Device::cpu())?.square();
/// let slopes = signal::savgol_filter(&squares, 0, &Savgol::new(5, 2).derivative(1, 1.0), None)?;
/// assert_eq!(slopes.round().to_vec::<f64>()?, [2.0, 4.0, 6.0, 8.0, 10.0, 12.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn savgol_filter(x: &Array, axis: isize, filter: &Savgol, extension: Option<Extension>) -> Result<Array> {
    let (name, device, width, half) = ("savgol_filter", x.device(), filter.width, filter.width / 2);
    filter.check(name)?;
    let is_kept = x.dtype() == DType::Float32 || x.dtype().is_complex();
    let x = x.astype(if is_kept { x.dtype() } else { device.default_float() })?;
    let (place, rows) = as_rows(name, &x, axis)?;
    if extension.is_none() && width > rows.length() {
        bail!(InvalidArgument, "{name}: in the mode 'interp', window_length must be at most the length of x");
    }
    if x.size() == 0 {
        return Ok(x);
    }
    let on_device = |weights: Array| brought(&weights, x.dtype().real(), device);
    let shape: Vec<_> = (0..x.ndim()).map(|nth| if nth == place { width } else { 1 }).collect();
    let taps = on_device(savgol_coeffs(filter, None)?.reversed())?.reshaped(&shape);
    let places: Vec<_> = x.shape().iter().zip(&shape).map(|(length, width)| width / 2..width / 2 + length).collect();
    let mut filtered = direct([&x, &taps], &places, extension.unwrap_or(Extension::ZEROS), x.dtype())?;
    if extension.is_some() || half == 0 {
        return Ok(filtered);
    }
    let samples = on_device(filter.at_samples()?)?;
    let fit = |start: usize, first: usize| {
        let wanted = on_device(filter.basis((first..first + half).map(|place| place as f64), filter.derivative)?)?;
        rows.part(start, width).matmul(&samples)?.matmul(&wanted.transpose())?.moveaxis(-1, axis)
    };
    filtered = filtered.narrowed(place, half, rows.length() - 2 * half, 1);
    concat([fit(0, 0)?, filtered, fit(rows.length() - width, width - half)?], axis)
}
