//! Linear filters that take one axis after another. As in SciPy, each pass gives the type of the result.

use smelta_core::stencil::Combine;
use smelta_core::{DType, Result, Scalar, bail};

use super::FilterOptions;
use super::convert::stored_as;
use super::correlation::{along_axis, by_parts, sums_in_single};
use super::neighborhood::{Neighborhood, check_size};
use super::options::{Along, for_each_axis};
use crate::Array;

/// A Gaussian, or one of its derivatives, along one axis. A number stands for one with that standard deviation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Gaussian {
    sigma: f64,
    order: usize,
    truncate: f64,
    radius: Option<usize>,
}

/// The weights of a higher derivative are mostly rounding error.
const MAX_ORDER: usize = 256;

impl From<f64> for Gaussian {
    fn from(sigma: f64) -> Self {
        Self::new(sigma)
    }
}

impl Gaussian {
    /// The one with this standard deviation. An axis with none is left as it is.
    pub fn new(sigma: f64) -> Self {
        Self { sigma, order: 0, truncate: 4.0, radius: None }
    }

    /// Its derivative of this order.
    pub fn order(self, order: usize) -> Self {
        Self { order, ..self }
    }

    /// The standard deviations at which it is cut off, which by default is 4.
    pub fn truncate(self, truncate: f64) -> Self {
        Self { truncate, ..self }
    }

    /// The elements on each side at which it is cut off instead.
    pub fn radius(self, radius: impl Into<Option<usize>>) -> Self {
        Self { radius: radius.into(), ..self }
    }

    /// The weights to correlate with.
    fn weights(self, name: &str) -> Result<Vec<f64>> {
        let reach = self.truncate * self.sigma + 0.5;
        if self.sigma.is_nan() || self.radius.is_none() && (reach.is_nan() || reach <= -1.0) || self.order > MAX_ORDER {
            let Self { sigma, truncate, order, .. } = self;
            bail!(
                InvalidArgument,
                "{name}: no Gaussian has sigma {sigma}, truncate {truncate} and order {order}; the most is order {MAX_ORDER}"
            );
        }
        let (radius, variance) = (self.radius.unwrap_or(reach as usize), self.sigma * self.sigma);
        check_size(name, &[radius.saturating_mul(2).saturating_add(1)])?;
        let places = || (0..=2 * radius).map(|nth| radius as f64 - nth as f64);
        let bell: Vec<_> = places().map(|x| (-0.5 / variance * (x * x)).exp()).collect();
        // A derivative is the bell times a polynomial q, and the next has q′ − q x / σ².
        let mut polynomial = vec![1.0];
        for degree in 1..=self.order {
            let of = |power: usize| polynomial.get(power).copied().unwrap_or(0.0);
            let next =
                |power: usize| (power + 1) as f64 * of(power + 1) + of(power.wrapping_sub(1)) * (-1.0 / variance);
            polynomial = (0..=degree).map(next).collect();
        }
        let (total, factor) =
            (pairwise_sum(&bell), |x: f64| (0..).zip(&polynomial).map(|(power, c)| x.powi(power) * c).sum::<f64>());
        Ok(places().zip(&bell).map(|(x, height)| factor(x) * (height / total)).collect())
    }
}

/// A sum in NumPy's order. The last bit of the weights decides whether a flat area of integers keeps its value.
fn pairwise_sum(terms: &[f64]) -> f64 {
    if terms.len() > 128 {
        let (first, second) = terms.split_at(terms.len() / 16 * 8);
        return pairwise_sum(first) + pairwise_sum(second);
    }
    let (rows, rest) = terms.as_chunks::<8>();
    let [a, b, c, d, e, f, g, h] = std::array::from_fn(|lane| rows.iter().map(|row| row[lane]).sum::<f64>());
    rest.iter().fold(((a + b) + (c + d)) + ((e + f) + (g + h)), |total, term| total + term)
}

fn gaussians(name: &str, given: &[impl Into<Gaussian> + Copy], count: usize) -> Result<Vec<Gaussian>> {
    Ok(for_each_axis(name, "sigmas", given, count)?.into_iter().map(Into::into).collect())
}

/// Correlates along one axis after another.
fn in_turn(name: &str, x: &Array, passes: &[(Along, Vec<f64>)], options: &FilterOptions) -> Result<Array> {
    if passes.is_empty() {
        return stored_as(name, x, options.dtype.unwrap_or(x.dtype()));
    }
    passes.iter().try_fold(x.clone(), |x, (along, weights)| {
        along_axis(name, &x, weights, Along { origin: 0, ..*along }, options)
    })
}

fn smooth(name: &str, x: &Array, axes: &[Along], kernels: &[Gaussian], options: &FilterOptions) -> Result<Array> {
    let passes = axes.iter().zip(kernels).filter(|(_, kernel)| kernel.sigma > 1e-15 || kernel.sigma.is_nan());
    let passes = passes.map(|(&along, kernel)| Ok((along, kernel.weights(name)?))).collect::<Result<Vec<_>>>()?;
    in_turn(name, x, &passes, options)
}

/// A Gaussian blur or derivative, with one [`Gaussian`] for each filtered axis or for all.
///
/// ```
/// use smelta::ndimage::{FilterOptions, Gaussian, gaussian_filter};
/// use smelta::{Array, DType, Device};
///
/// let x = Array::arange(0, 40 * 40, 1, DType::Float32, &Device::default())?.reshape([40, 40])?;
/// let blurred = gaussian_filter(&x, &[2.0], &FilterOptions::default())?;
/// let slope = gaussian_filter(&blurred, &[Gaussian::new(1.0).order(1), 1.0.into()], &FilterOptions::default())?;
/// assert!((slope.slice(smelta::s![20, 20])?.item::<f32>()? - 40.0).abs() < 0.01);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn gaussian_filter(x: &Array, kernels: &[impl Into<Gaussian> + Copy], options: &FilterOptions) -> Result<Array> {
    let (name, axes) = ("gaussian_filter", options.along("gaussian_filter", x)?);
    smooth(name, x, &axes, &gaussians(name, kernels, axes.len())?, options)
}

/// For each filtered axis, the blur that has a derivative along it. As in SciPy, that axis's mode serves for all.
fn derivatives(
    name: &str,
    x: &Array,
    kernels: &[impl Into<Gaussian> + Copy],
    order: usize,
    options: &FilterOptions,
) -> Result<Vec<Array>> {
    let axes = options.along(name, x)?;
    let mut both: Vec<_> = axes.iter().copied().zip(gaussians(name, kernels, axes.len())?).collect();
    both.sort_by_key(|(along, _)| along.axis);
    let derivative = |own: &Along| {
        let each = |&(along, kernel): &(Along, Gaussian)| {
            (Along { mode: own.mode, ..along }, kernel.order(if along.axis == own.axis { order } else { 0 }))
        };
        let (axes, kernels): (Vec<_>, Vec<_>) = both.iter().map(each).unzip();
        smooth(name, x, &axes, &kernels, options)
    };
    axes.iter().map(derivative).collect()
}

/// The sum of some terms, or the input if there are none.
fn total(name: &str, x: &Array, terms: Vec<Array>, options: &FilterOptions) -> Result<Array> {
    terms.into_iter().reduce(|total, term| total + term).map_or_else(|| in_turn(name, x, &[], options), Ok)
}

/// The sum of a Gaussian's second derivatives.
pub fn gaussian_laplace(x: &Array, kernels: &[impl Into<Gaussian> + Copy], options: &FilterOptions) -> Result<Array> {
    total("gaussian_laplace", x, derivatives("gaussian_laplace", x, kernels, 2, options)?, options)
}

/// The length of the vector of a Gaussian's first derivatives.
pub fn gaussian_gradient_magnitude(
    x: &Array,
    kernels: &[impl Into<Gaussian> + Copy],
    options: &FilterOptions,
) -> Result<Array> {
    let name = "gaussian_gradient_magnitude";
    let squares: Vec<_> = derivatives(name, x, kernels, 1, options)?.iter().map(|slope| slope * slope).collect();
    let (has_axes, sum) = (!squares.is_empty(), total(name, x, squares, options)?);
    if has_axes { stored_as(name, &sum.try_sqrt()?, sum.dtype()) } else { Ok(sum) }
}

/// The sum of the second differences along each filtered axis.
pub fn laplace(x: &Array, options: &FilterOptions) -> Result<Array> {
    let difference = |along| in_turn("laplace", x, &[(along, vec![1.0, -2.0, 1.0])], options);
    total("laplace", x, options.along("laplace", x)?.into_iter().map(difference).collect::<Result<_>>()?, options)
}

/// The central difference along an axis, smoothed by `1 2 1` along the other filtered axes.
///
/// ```
/// use smelta::ndimage::{FilterOptions, sobel};
/// use smelta::{Array, Device};
///
/// let (x, options) = (Array::from_slice(&[0f32, 0.0, 1.0, 1.0], [2, 2], &Device::default())?, FilterOptions::default());
/// let edges = sobel(&x, 0, &options)?.hypot(sobel(&x, 1, &options)?); // one kernel
/// assert_eq!(edges.to_vec::<f32>()?, [4.0; 4]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn sobel(x: &Array, axis: isize, options: &FilterOptions) -> Result<Array> {
    difference("sobel", x, axis, 2.0, options)
}

/// The same, smoothed by `1 1 1`.
pub fn prewitt(x: &Array, axis: isize, options: &FilterOptions) -> Result<Array> {
    difference("prewitt", x, axis, 1.0, options)
}

fn difference(name: &str, x: &Array, axis: isize, middle: f64, options: &FilterOptions) -> Result<Array> {
    let (axis, axes) = (FilterOptions::default().along_one(name, x, axis)?.axis, options.along(name, x)?);
    let Some(&own) = axes.iter().find(|along| along.axis == axis) else {
        bail!(Axis, "{name}: axis {axis} isn't among those that are filtered");
    };
    let others = axes.iter().filter(|along| along.axis != axis).map(|&along| (along, vec![1.0, middle, 1.0]));
    in_turn(name, x, &[(own, vec![-1.0, 0.0, 1.0])].into_iter().chain(others).collect::<Vec<_>>(), options)
}

/// The mean over a box, with one size for each filtered axis or for all.
///
/// No sum is made by subtracting, so a NaN or a huge number spoils only the boxes that hold it.
pub fn uniform_filter(x: &Array, sizes: &[usize], options: &FilterOptions) -> Result<Array> {
    let (name, axes) = ("uniform_filter", options.along("uniform_filter", x)?);
    let mean = |x: &Array, hood: &Neighborhood, dtype| {
        let float = if sums_in_single(x.dtype(), dtype) { DType::Float32 } else { x.device().default_float() };
        let means =
            hood.slide(&x.astype(float)?, hood.strips(|_| true), Combine::Mean, Scalar::Float(hood.constant()))?;
        stored_as(name, &means, dtype)
    };
    let passes = axes.iter().zip(for_each_axis(name, "sizes", sizes, axes.len())?).filter(|&(_, size)| size > 1);
    let means = passes.into_iter().try_fold(x.clone(), |x, (&along, size)| {
        by_parts(name, &x, &Neighborhood::new(name, &x, &[along], &[size])?, options, mean)
    })?;
    in_turn(name, &means, &[], options)
}
