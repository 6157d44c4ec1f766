//! Medians and quantiles.

use smelta_core::{Class, DType, Result, Scalar, Shape, ShapeText, bail};

use super::layouts::check_shape;
use super::promote::{common_type, describe};
use crate::operand::Input;
use crate::{Array, Axes, Operand, s, try_where};

/// How a quantile that falls between two elements is estimated. These are NumPy's methods, and the numbers are
/// Hyndman and Fan's.
///
/// ```
/// # use smelta::{Array, Device, QuantileMethod};
/// let x = Array::from_slice(&[0.0, 8.0], [2], &Device::cpu())?;
/// assert_eq!(x.quantile(0.25, .., QuantileMethod::Linear)?.item::<f64>()?, 2.0);
/// assert_eq!(x.quantile(0.25, .., QuantileMethod::Higher)?.item::<f64>()?, 8.0);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum QuantileMethod {
    /// Interpolates at the position `q × (n − 1)`: type 7.
    #[default]
    Linear,
    /// The element below that position.
    Lower,
    /// The element above it.
    Higher,
    /// The nearer of the two, or in a tie the one at an even position.
    Nearest,
    /// Halfway between the two.
    Midpoint,
    /// Type 1.
    InvertedCdf,
    /// Type 2.
    AveragedInvertedCdf,
    /// Type 3.
    ClosestObservation,
    /// Type 4.
    InterpolatedInvertedCdf,
    /// Type 5.
    Hazen,
    /// Type 6.
    Weibull,
    /// Type 8.
    MedianUnbiased,
    /// Type 9.
    NormalUnbiased,
}

impl QuantileMethod {
    /// Whether the result is always one of the elements.
    fn is_discrete(self) -> bool {
        matches!(self, Self::Lower | Self::Higher | Self::Nearest | Self::InvertedCdf | Self::ClosestObservation)
    }

    /// The position of a quantile among `count` sorted elements. A fraction lies between two.
    fn position(self, q: f64, count: usize) -> f64 {
        let n = count as f64;
        let (spread, rank) = ((n - 1.0) * q, n * q - 1.0);
        let plotted = |alpha: f64, beta: f64| n * q + (alpha + q * (1.0 - alpha - beta)) - 1.0;
        let position = match self {
            Self::Linear => spread,
            Self::Lower => spread.floor(),
            Self::Higher => spread.ceil(),
            Self::Nearest => spread.round_ties_even(),
            Self::Midpoint => (spread.floor() + spread.ceil()) / 2.0,
            Self::InvertedCdf => rank.ceil(),
            Self::AveragedInvertedCdf => (rank.ceil() + rank.floor() + 1.0) / 2.0,
            Self::ClosestObservation => (n * q).round_ties_even() - 1.0,
            Self::InterpolatedInvertedCdf => plotted(0.0, 1.0),
            Self::Hazen => plotted(0.5, 0.5),
            Self::Weibull => plotted(0.0, 0.0),
            Self::MedianUnbiased => plotted(1.0 / 3.0, 1.0 / 3.0),
            Self::NormalUnbiased => plotted(3.0 / 8.0, 3.0 / 8.0),
        };
        position.clamp(0.0, n - 1.0)
    }
}

/// The order statistics. Each takes [`Axes`] as a reduction does, and gives NaN where there is one among the elements.
impl Array {
    /// The middle element, or the mean of the middle two, or NaN if there are none.
    /// Bools and integers give the default float.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[9, 1, 2, 3], [4], &Device::cpu())?;
    /// assert_eq!(x.median(..)?.item::<f64>()?, 2.5);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn median(&self, axes: impl Into<Axes>) -> Result<Self> {
        let (rows, shape) = self.merged_into_rows("median", &axes.into())?;
        let count = rows.shape()[1];
        let sorted = rows.sorted_about(&[(count as f64 - 1.0) / 2.0])?;
        let middle = sorted.slice(s![.., count.saturating_sub(1) / 2..count / 2 + 1])?.mean(1)?;
        sorted.finish_statistic(middle, &shape)
    }

    /// The quantiles `q`, which are from 0 to 1. It is an error if there are no elements.
    ///
    /// The axes of an array `q` come first in the result. It is read to the host, so it may be on any device.
    ///
    /// ```
    /// use smelta::{Array, Device, QuantileMethod};
    ///
    /// let x = Array::from_slice(&[4.0f32, 1.0, 2.0], [3], &Device::default())?;
    /// assert_eq!(x.quantile(0.75, .., QuantileMethod::Linear)?.item::<f32>()?, 3.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn quantile(&self, q: impl Operand, axes: impl Into<Axes>, method: QuantileMethod) -> Result<Self> {
        self.quantiles(q.as_input(), &axes.into(), method)
    }

    fn quantiles(&self, q: Input, axes: &Axes, method: QuantileMethod) -> Result<Self> {
        self.require_order("quantile")?;
        let (rows, mut shape) = self.merged_into_rows("quantile", axes)?;
        let count = rows.shape()[1];
        if count == 0 {
            bail!(Shape, "quantile: there are no elements to choose from in the shape {}", ShapeText(self.shape()));
        }
        let (fractions, class) = match q {
            Input::Array(q) => (q.to_scalars()?, q.dtype().class()),
            Input::Scalar(q) => (vec![q], q.class()),
        };
        if class == Class::Complex {
            bail!(DType, "quantile: q must be real, not {}", describe(&[q]));
        }
        if let Some(q) = fractions.iter().find(|q| !(0.0..=1.0).contains(&q.parts().0)) {
            bail!(InvalidArgument, "quantile: q must be from 0 to 1, not {q}");
        }
        shape.insert_from_slice(0, q.array().map_or(&[], Self::shape));
        check_shape("quantile", &shape)?;

        let positions: Vec<f64> = fractions.iter().map(|q| method.position(q.parts().0, count)).collect();
        let sorted = rows.sorted_about(&positions)?;
        let column = |value: &dyn Fn(f64) -> f64, dtype: DType| {
            let values: Vec<_> = positions.iter().map(|&position| Scalar::Float(value(position))).collect();
            Self::from_scalars(&values, dtype, self.device())
        };
        let elements = |place: &dyn Fn(f64) -> f64| match positions[..] {
            [only] => sorted.slice(s![NewAxis, .., place(only) as usize]),
            _ => sorted.transpose().take_in_range(&column(place, DType::Int64)?, 0),
        };
        let below = elements(&f64::floor)?;
        if method.is_discrete() || method == QuantileMethod::Linear && class < Class::Float {
            return sorted.finish_statistic(below, &shape);
        }
        let above = elements(&|position| (position.floor() + 1.0).min((count - 1) as f64))?;
        let dtypes = [self.dtype()].into_iter().chain(q.array().map(Self::dtype));
        let dtype = common_type(dtypes, [Scalar::Float(0.0)], self.device());
        // Integers would wrap.
        let gap_type = if self.dtype().is_float() { self.dtype() } else { dtype };
        let gap = above.astype(gap_type)? - below.astype(gap_type)?;
        // Starting from the nearer element keeps the result between the two.
        let is_past_half = column(&|position| f64::from(position.fract() >= 0.5), DType::Bool)?.expand_dims(1)?;
        let step = column(&|position| position - position.round(), dtype)?.expand_dims(1)?;
        sorted.finish_statistic(try_where(is_past_half, above, below)?.astype(dtype)? + gap * step, &shape)
    }

    /// A matrix with a row for each result of a reduction over `axes`, and the shape of those results.
    pub(super) fn merged_into_rows(&self, name: &str, axes: &Axes) -> Result<(Self, Shape)> {
        let mut folded = axes.resolve_folded(name, self.ndim())?;
        folded.sort_unstable();
        let kept = |(axis, &extent)| if folded.contains(&axis) { axes.keep.then_some(1) } else { Some(extent) };
        let shape: Shape = self.shape().iter().enumerate().filter_map(kept).collect();
        let order = (0..self.ndim()).filter(|axis| !folded.contains(axis)).chain(folded.iter().copied());
        let matrix = [shape.iter().product(), folded.iter().map(|&axis| self.shape()[axis]).product()];
        Ok((self.with_layout(self.layout().select_axes(order)).reshaped(&matrix), shape))
    }

    /// These rows, sorted at least on both sides of each position, and at the end where any NaN goes.
    fn sorted_about(&self, positions: &[f64]) -> Result<Self> {
        let last = self.shape()[1].saturating_sub(1);
        let sides = positions.iter().flat_map(|&position| [position as usize, last.min(position as usize + 1)]);
        let mut places: Vec<_> = sides.chain(self.dtype().is_float().then_some(last)).collect();
        places.sort_unstable();
        self.partitioned_rows(&places)
    }

    /// Puts NaN in `result` for each of these sorted rows that has one, and stores it, so that the rows can be freed.
    fn finish_statistic(&self, mut result: Self, shape: &[usize]) -> Result<Self> {
        if self.dtype().class() >= Class::Float && self.size() > 0 {
            let last = self.slice(s![.., -1])?;
            result = try_where(last.isnan(), &last, result)?;
        }
        let result = result.copied();
        result.eval()?;
        Ok(result.reshaped(shape))
    }
}
