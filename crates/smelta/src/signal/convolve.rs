//! Convolution and correlation of arrays with any number of axes.

use std::ops::Range;

use smelta_core::{Class, DType, Result, ShapeText, bail};

use super::Extension;
use super::direct::{direct, direct_cost};
use super::fourier::Plan;
use super::operands::inexact_type;
use crate::operand::Input;
use crate::ops::layouts::check_shape;
use crate::ops::promote::{common_runtime, common_type_of};
use crate::{Array, Axes, Device, Overlaps};

/// What the transforms' several launches and their check cost, in the units of [`Plan::cost`].
const START_ON_CPU: f64 = 3e5;
const START_ON_GPU: f64 = 2e7;
/// Rounding makes transforms of integers exact while the product of the operands' norms is below this.
const EXACT_NORMS: f64 = (1u64 << 44) as f64;

/// How a convolution is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// As [`choose_conv_method`] says, but by sums after all if the transforms meet an infinity or a NaN.
    #[default]
    Auto,
    /// By sums of products.
    Direct,
    /// By [`fftconvolve`].
    Fft,
}

/// The convolution of two arrays with as many axes, in their common type. [`Overlaps::Same`] gives the shape of `a`.
///
/// ```
/// # use smelta::{Array, Device, Overlaps, signal::{self, Method}};
/// let x = Array::from_slice(&[1, 2, 3, 4], [2, 2], &Device::cpu())?;
/// assert_eq!(signal::convolve(&x, &x, Overlaps::Full, Method::Auto)?.to_vec::<i32>()?, [1, 4, 4, 6, 20, 16, 9, 24, 16]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn convolve(a: &Array, b: &Array, overlaps: Overlaps, method: Method) -> Result<Array> {
    Convolution::new("convolve", [a, b], overlaps)?.by(method)
}

/// The same with `b` reversed and conjugated.
pub fn correlate(a: &Array, b: &Array, overlaps: Overlaps, method: Method) -> Result<Array> {
    Convolution::new("correlate", [a, &b.flip(..)?.conjugated()], overlaps)?.by(method)
}

/// The method that a model of their costs prefers for [`convolve`]. Transforms of integers are chosen only if they are exact.
pub fn choose_conv_method(a: &Array, b: &Array, overlaps: Overlaps) -> Result<Method> {
    Convolution::new("choose_conv_method", [a, b], overlaps)?.choose()
}

/// How far the second operand of [`correlate`] is shifted at each place of the result, given their lengths.
pub fn correlation_lags(first: usize, second: usize, overlaps: Overlaps, device: &Device) -> Result<Array> {
    check_shape("correlation_lags", &[first.saturating_add(second)])?;
    if first.min(second) == 0 {
        bail!(InvalidArgument, "correlation_lags: both lengths must be positive, and they are {first} and {second}");
    }
    let places = wanted(first, second, overlaps);
    let lag = |place: usize| place as i64 - (second as i64 - 1);
    Array::arange(lag(places.start), lag(places.end), 1, DType::Int64, device)
}

/// The convolution along some axes by Fourier transforms, in a type of floats. Along the other axes the operands
/// broadcast. A signal that is much longer than its filter goes in blocks, by overlap-save.
///
/// ```
/// # use smelta::{Array, DType, Device, Overlaps, signal};
/// let [x, taps] = [100_000, 500].map(|length| Array::ones([length], DType::Float32, &Device::default()));
/// let sums = signal::fftconvolve(&x?, &taps?, Overlaps::Valid, ..)?;
/// assert!((sums - 500.0).abs().max(..)?.item::<f32>()? < 0.01);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn fftconvolve(a: &Array, b: &Array, overlaps: Overlaps, axes: impl Into<Axes>) -> Result<Array> {
    let name = "fftconvolve";
    require_same_rank(name, [a, b])?;
    if a.size() == 0 || b.size() == 0 {
        return Array::zeros([0], a.device().default_float(), a.device());
    }
    let mut axes = axes.into().resolve(name, a.ndim())?;
    if axes.is_empty() && a.ndim() > 0 {
        bail!(InvalidArgument, "{name}: when provided, axes cannot be empty");
    }
    axes.retain(|&mut axis| a.shape()[axis].min(b.shape()[axis]) > 1);
    let convolution = Convolution::along(name, [a, b], overlaps, &axes)?;
    // With nothing to transform it is a product, which keeps its type.
    let [first, second] = [a, b].map(|x| inexact_type([x.dtype()], x.device()));
    convolution.by_transforms(if axes.is_empty() { convolution.dtype } else { first.promote(second) })
}

/// [`convolve`] for two matrices, of which the first goes on past its edges.
///
/// ```
/// # use smelta::{Array, DType, Device, Overlaps, PadMode, signal::{self, Extension}};
/// let ones = Array::ones([2, 2], DType::Int32, &Device::cpu())?;
/// assert_eq!(signal::convolve2d(&ones, &ones, Overlaps::Same, Extension::Samples(PadMode::Wrap))?.to_vec::<i32>()?, [4; 4]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn convolve2d(a: &Array, b: &Array, overlaps: Overlaps, extension: Extension) -> Result<Array> {
    Convolution::of_matrices("convolve2d", [a, b], overlaps)?.by_sums(extension)
}

/// The same with `b` reversed and conjugated. Along an axis where `b` is even, [`Overlaps::Same`] starts one place
/// later than it does for [`correlate`].
pub fn correlate2d(a: &Array, b: &Array, overlaps: Overlaps, extension: Extension) -> Result<Array> {
    let reversed = b.flip(..)?.conjugated();
    let mut convolution = Convolution::of_matrices("correlate2d", [a, &reversed], overlaps)?;
    if overlaps == Overlaps::Same {
        convolution.places = (0..2).map(|axis| b.shape()[axis] / 2..b.shape()[axis] / 2 + a.shape()[axis]).collect();
    }
    convolution.by_sums(extension)
}

/// The places of a full convolution of these lengths that are kept.
fn wanted(first: usize, second: usize, overlaps: Overlaps) -> Range<usize> {
    match overlaps {
        Overlaps::Full => 0..first + second - 1,
        Overlaps::Same => (second - 1) / 2..(second - 1) / 2 + first,
        Overlaps::Valid => first.min(second) - 1..first.max(second),
    }
}

fn require_same_rank(name: &str, operands: [&Array; 2]) -> Result<()> {
    common_runtime(name, &operands.map(Input::Array))?;
    let [first, second] = operands.map(Array::ndim);
    if first != second {
        bail!(Shape, "{name}: the operands should have the same dimensionality, and have {first} and {second} axes");
    }
    Ok(())
}

/// Two operands, and the part of their full convolution that is wanted.
struct Convolution<'a> {
    operands: [&'a Array; 2],
    overlaps: Overlaps,
    /// For each axis.
    places: Vec<Range<usize>>,
    /// The axes along which both are longer than 1, with their places.
    active: Vec<(usize, Range<usize>)>,
    dtype: DType,
}

impl<'a> Convolution<'a> {
    fn new(name: &str, operands: [&'a Array; 2], overlaps: Overlaps) -> Result<Self> {
        require_same_rank(name, operands)?;
        Self::along(name, operands, overlaps, &(0..operands[0].ndim()).collect::<Vec<_>>())
    }

    fn of_matrices(name: &str, operands: [&'a Array; 2], overlaps: Overlaps) -> Result<Self> {
        if operands.iter().any(|operand| operand.ndim() != 2) {
            bail!(Shape, "{name}: the inputs must both be 2-D arrays");
        }
        Self::new(name, operands, overlaps)
    }

    fn along(name: &str, operands: [&'a Array; 2], overlaps: Overlaps, axes: &[usize]) -> Result<Self> {
        let [a, b] = operands.map(Array::shape);
        let [first, second] = [a, b].map(ShapeText);
        if a.contains(&0) || b.contains(&0) {
            bail!(Shape, "{name}: the operands must have elements, and have the shapes {first} and {second}");
        }
        let covers = |a: &[usize], b: &[usize]| axes.iter().all(|&axis| a[axis] >= b[axis]);
        if overlaps == Overlaps::Valid && !covers(a, b) && !covers(b, a) {
            bail!(Shape, "{name}: for 'valid' mode, one must be at least as large as the other in every dimension");
        }
        let (mut places, mut active) = (Vec::new(), Vec::new());
        for axis in 0..a.len() {
            let is_shared = a[axis].min(b[axis]) > 1;
            places.push(match axes.contains(&axis) {
                false if is_shared && a[axis] != b[axis] => {
                    bail!(Shape, "{name}: incompatible shapes {first} and {second}")
                }
                false if is_shared => 0..a[axis],
                _ => wanted(a[axis], b[axis], overlaps),
            });
            active.extend((is_shared && axes.contains(&axis)).then(|| (axis, places[axis].clone())));
        }
        check_shape(name, &places.iter().map(Range::len).collect::<Vec<_>>())?;
        Ok(Self {
            operands,
            overlaps,
            places,
            active,
            dtype: common_type_of(&operands.map(Input::Array), operands[0].device()),
        })
    }

    fn transformed_type(&self) -> DType {
        inexact_type([self.dtype], self.operands[0].device())
    }

    fn choose(&self) -> Result<Method> {
        if self.active.is_empty() || self.dtype == DType::Bool {
            return Ok(Method::Direct);
        }
        let start = if self.operands[0].device().info().is_gpu { START_ON_GPU } else { START_ON_CPU };
        let transforms = start + Plan::new(self.operands, self.transformed_type(), &self.active).cost;
        let is_cheaper = transforms < direct_cost(self.operands, &self.places, self.dtype);
        Ok(if is_cheaper && self.has_exact_transforms()? { Method::Fft } else { Method::Direct })
    }

    /// Floats ask for no exactness.
    fn has_exact_transforms(&self) -> Result<bool> {
        if self.dtype.class() >= Class::Float || self.transformed_type() != DType::Float64 {
            return Ok(self.dtype.class() >= Class::Float);
        }
        let [a, b] = self.operands.map(|x| x.astype(DType::Float64)?.square().sum(..));
        (a? * b?).sqrt().less(EXACT_NORMS).item()
    }

    fn by(&self, method: Method) -> Result<Array> {
        if method == Method::Direct || method == Method::Auto && self.choose()? == Method::Direct {
            return self.by_sums(Extension::ZEROS);
        }
        let result = self.by_transforms(self.transformed_type())?;
        if self.dtype.class() < Class::Float {
            // Going through int64 wraps as the sums would.
            return result.round().astype(DType::Int64)?.astype(self.dtype);
        }
        // Transforms spread an infinity or a NaN to results that don't depend on it.
        if method == Method::Auto && !result.isfinite().all(..)?.item::<bool>()? {
            return self.by_sums(Extension::ZEROS);
        }
        result.astype(self.dtype)
    }

    fn by_sums(&self, extension: Extension) -> Result<Array> {
        let [a, b] = self.operands;
        match self.overlaps == Overlaps::Valid || extension == Extension::ZEROS {
            true => {
                direct(if a.size() < b.size() { [b, a] } else { [a, b] }, &self.places, Extension::ZEROS, self.dtype)
            }
            false => direct([a, b], &self.places, extension, self.dtype),
        }
    }

    fn by_transforms(&self, dtype: DType) -> Result<Array> {
        let [a, b] = [self.operands[0].astype(dtype)?, self.operands[1].astype(dtype)?];
        let result = if self.active.is_empty() {
            a.try_multiply(b)?
        } else {
            Plan::new([&a, &b], dtype, &self.active).run([&a, &b])?
        };
        let others =
            self.places.iter().enumerate().filter(|(other, _)| self.active.iter().all(|(axis, _)| axis != other));
        Ok(others.fold(result, |x, (axis, places)| x.narrowed(axis, places.start, places.len(), 1)))
    }
}
