//! Weighted sums over windows.

use smelta_core::stencil::{Combine, Strip, Symmetry};
use smelta_core::{Class, DType, Result, Scalar};

use super::convert::stored_as;
use super::neighborhood::{Neighborhood, check_size};
use super::options::Along;
use super::{FilterOptions, Mode};
use crate::Array;

/// The correlation with an array of weights, which has an axis for each filtered one, and may be on any device.
///
/// Complex weights are conjugated. Weights of up to 2.2e-16 are left out, so a NaN under one isn't seen.
///
/// ```
/// use smelta::ndimage::{FilterOptions, correlate};
/// use smelta::{Array, Device};
///
/// let x = Array::from_slice(&[1, 2, 4, 8], [2, 2], &Device::default())?;
/// let weights = Array::from_slice(&[-1, 1], [1, 2], &Device::cpu())?;
/// assert_eq!(correlate(&x, &weights, &FilterOptions::default())?.to_vec::<i32>()?, [0, 1, 0, 4]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn correlate(x: &Array, weights: &Array, options: &FilterOptions) -> Result<Array> {
    with_array("correlate", x, weights, false, options)
}

/// The convolution with an array of weights, which is otherwise like [`correlate`].
pub fn convolve(x: &Array, weights: &Array, options: &FilterOptions) -> Result<Array> {
    with_array("convolve", x, weights, true, options)
}

/// The correlation with some weights along one axis.
///
/// ```
/// use smelta::ndimage::{FilterOptions, correlate1d};
/// use smelta::{Array, Device};
///
/// let x = Array::from_slice(&[1, 2, 4, 8], [4], &Device::default())?;
/// assert_eq!(correlate1d(&x, &[-1.0, 0.0, 1.0], 0, &FilterOptions::default())?.to_vec::<i32>()?, [1, 3, 6, 4]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn correlate1d(x: &Array, weights: &[f64], axis: isize, options: &FilterOptions) -> Result<Array> {
    along_axis("correlate1d", x, weights, options.along_one("correlate1d", x, axis)?, options)
}

/// The convolution with some weights along one axis.
pub fn convolve1d(x: &Array, weights: &[f64], axis: isize, options: &FilterOptions) -> Result<Array> {
    let (name, reversed) = ("convolve1d", weights.iter().rev().copied().collect::<Vec<_>>());
    let hood = Neighborhood::new(name, x, &[options.along_one(name, x, axis)?], &[weights.len()])?.flipped();
    by_parts(name, x, &hood, options, |x, hood, dtype| Taps::in_line(&reversed).sum(name, x, hood, dtype))
}

pub(super) fn along_axis(
    name: &str,
    x: &Array,
    weights: &[f64],
    along: Along,
    options: &FilterOptions,
) -> Result<Array> {
    let hood = Neighborhood::new(name, x, &[along], &[weights.len()])?;
    by_parts(name, x, &hood, options, |x, hood, dtype| Taps::in_line(weights).sum(name, x, hood, dtype))
}

/// A real filter of an array, or of each of its parts. The filter is given the type of its result.
pub(super) fn by_parts(
    name: &str,
    x: &Array,
    hood: &Neighborhood,
    options: &FilterOptions,
    filter: impl Fn(&Array, &Neighborhood, DType) -> Result<Array>,
) -> Result<Array> {
    let dtype = options.dtype.unwrap_or(x.dtype());
    if !x.dtype().is_complex() {
        return filter(x, hood, dtype.real())?.convert(name, dtype);
    }
    let part = dtype.promote(DType::Complex64).real();
    let imaginary = filter(&x.imag(), &hood.with_constant(options.imaginary_constant), part)?;
    Ok(Array::from_parts(filter(&x.real(), hood, part)?, imaginary))
}

fn with_array(name: &str, x: &Array, weights: &Array, is_convolution: bool, options: &FilterOptions) -> Result<Array> {
    let hood = Neighborhood::of_shape(name, x, options, weights.shape())?;
    let (hood, mut numbers) = (if is_convolution { hood.flipped() } else { hood }, weights.to_scalars()?);
    if is_convolution {
        numbers.reverse();
    }
    let with_part = |part: fn((f64, f64)) -> f64, options: &FilterOptions| {
        let weights: Vec<_> = numbers.iter().map(|number| part(number.parts())).collect();
        let taps = || Taps::in_box(&hood, &weights, |weight| weight.abs() > f64::EPSILON);
        by_parts(name, x, &hood, options, |x, hood, dtype| taps().sum(name, x, hood, dtype))
    };
    if !weights.dtype().is_complex() {
        return with_part(|(real, _)| real, options);
    }
    let dtype = x.device().nearest_supported(options.dtype.unwrap_or(x.dtype()).promote(DType::Complex64));
    let options = options.clone().dtype(dtype);
    let real = with_part(|(real, _)| real, &options)?;
    let imaginary = with_part(if is_convolution { |(_, part)| part } else { |(_, part)| -part }, &options)?;
    Ok(match x.dtype().is_complex() {
        true => Array::from_parts(real.real() - imaginary.imag(), real.imag() + imaginary.real()),
        false => Array::from_parts(real.real(), imaginary.real()),
    })
}

/// Weights in the order in which SciPy adds their terms, so that a sum near a whole number is truncated alike.
struct Taps {
    strips: Vec<Strip>,
    weights: Vec<f64>,
    symmetry: Option<Symmetry>,
}

impl Taps {
    fn in_box(hood: &Neighborhood, weights: &[f64], counts: impl Fn(f64) -> bool) -> Self {
        let strips = hood.strips(|place| counts(weights[place]));
        Self { strips, weights: weights.iter().copied().filter(|&weight| counts(weight)).collect(), symmetry: None }
    }

    /// The middle weight comes first if the others pair up, and otherwise the last.
    fn in_line(weights: &[f64]) -> Self {
        let (count, half) = (weights.len(), weights.len() / 2);
        let pairs_up =
            |sign: f64| count % 2 == 1 && (0..half).all(|nth| weights[nth] == sign * weights[count - 1 - nth]);
        let symmetry = [(1.0, Symmetry::Even), (-1.0, Symmetry::Odd)].into_iter().find(|&(sign, _)| pairs_up(sign));
        let first = if symmetry.is_some() { half } else { count - 1 };
        let mut strips = vec![Strip { first, length: 1 }, Strip { first: 0, length: first }];
        strips.retain(|strip| strip.length > 0);
        let weights = [&weights[first..=first], &weights[..first]].concat();
        Self { strips, weights, symmetry: symmetry.map(|(_, symmetry)| symmetry) }
    }

    /// A bound on every partial sum, for elements and a constant that are no larger than `largest`.
    fn bound(&self, largest: f64) -> f64 {
        self.weights.iter().map(|weight| weight.abs()).sum::<f64>()
            * largest
            * if self.symmetry.is_some() { 2.0 } else { 1.0 }
    }

    /// Whether integers of the array's type have sums with no fraction, of up to so many bits.
    fn is_exact(&self, x: &Array, hood: &Neighborhood, bits: u32) -> bool {
        let largest = 2f64.powi(8 * x.dtype().size() as i32).max(hood.constant().abs());
        x.dtype().class() < Class::Float
            && self.weights.iter().chain([&hood.constant()]).all(|weight| weight.fract() == 0.0)
            && self.bound(largest) <= 2f64.powi(bits as i32)
    }

    fn sum(self, name: &str, x: &Array, hood: &Neighborhood, dtype: DType) -> Result<Array> {
        let fits_single =
            (1e-30..1e30).contains(&self.bound(1.0)) && !(1e30..f64::INFINITY).contains(&hood.constant().abs());
        let is_single = self.is_exact(x, hood, f32::MANTISSA_DIGITS) || fits_single && sums_in_single(x.dtype(), dtype);
        let sums =
            self.sum_in(&x.astype(if is_single { DType::Float32 } else { x.device().default_float() })?, hood)?;
        stored_as(name, &sums, dtype)
    }

    /// The sums of float32 or float64, in that type.
    fn sum_in(self, x: &Array, hood: &Neighborhood) -> Result<Array> {
        if self.strips.is_empty() {
            return Array::zeros(&hood.shape, x.dtype(), x.device());
        }
        let combine = Combine::Weighted {
            weights: self.weights.into_iter().map(f64::to_bits).collect(),
            symmetry: self.symmetry,
        };
        hood.slide(x, self.strips, combine, Scalar::Float(hood.constant()))
    }
}

/// Whether float32 holds the input, and is no less precise than the result.
pub(super) fn sums_in_single(input: DType, result: DType) -> bool {
    input.promote(DType::Float32) == DType::Float32 && matches!(result, DType::Float16 | DType::Float32)
}

impl Array {
    /// The sums `Σ weights[j] × self[i + j - before]` for each `i` in a shape, in the common type of two real arrays.
    /// There is a mode for each axis. Integers wrap, and every weight counts.
    pub(crate) fn correlated(&self, weights: &Self, before: &[isize], shape: &[usize], modes: &[Mode]) -> Result<Self> {
        check_size("correlate", weights.shape())?;
        let hood = Neighborhood {
            sizes: weights.shape().into(),
            before: before.into(),
            modes: modes.into(),
            shape: shape.into(),
        };
        let (dtype, numbers) =
            (self.device().nearest_supported(self.dtype().promote(weights.dtype())), weights.to_scalars()?);
        let taps = Taps::in_box(&hood, &numbers.iter().map(|number| number.parts().0).collect::<Vec<_>>(), |_| true);
        let exact = [(DType::Float32, f32::MANTISSA_DIGITS), (DType::Float64, f64::MANTISSA_DIGITS)];
        let exact =
            exact.into_iter().find(|&(float, bits)| self.device().supports(float) && taps.is_exact(self, &hood, bits));
        if dtype.class() == Class::Float {
            taps.sum_in(&self.astype(dtype.promote(DType::Float32))?, &hood)?.astype(dtype)
        } else if let Some((float, _)) = exact {
            taps.sum_in(&self.astype(float)?, &hood)?.astype(DType::Int64)?.astype(dtype)
        } else {
            let constant = Scalar::from_bytes(&Scalar::Float(hood.constant()).to_bits(dtype), dtype);
            let (boxes, axes) = hood.boxes(&self.astype(dtype)?, constant)?;
            let weights = Self::from_scalars(&numbers, dtype, self.device())?.reshaped(&hood.moving_sizes());
            boxes.try_multiply(weights)?.sum(axes)?.astype(dtype)
        }
    }
}
