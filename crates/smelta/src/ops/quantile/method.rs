//! Where among sorted elements a quantile lies.

use crate::Array;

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
    pub(super) fn is_discrete(self) -> bool {
        matches!(self, Self::Lower | Self::Higher | Self::Nearest | Self::InvertedCdf | Self::ClosestObservation)
    }

    /// The position of a quantile among `count` sorted elements. A fraction lies between two.
    pub(super) fn position(self, q: f64, count: usize) -> f64 {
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

    /// The same for arrays of floats, which broadcast. With no elements it is 0.
    pub(super) fn positions(self, q: &Array, n: &Array) -> Array {
        let (spread, rank) = (|| (n - 1.0) * q, || n * q - 1.0);
        let plotted = |alpha: f64, beta: f64| n * q + (q * (1.0 - alpha - beta) + alpha) - 1.0;
        let positions = match self {
            Self::Linear => spread(),
            Self::Lower => spread().floor(),
            Self::Higher => spread().ceil(),
            Self::Nearest => spread().round(),
            Self::Midpoint => (spread().floor() + spread().ceil()) / 2.0,
            Self::InvertedCdf => rank().ceil(),
            Self::AveragedInvertedCdf => (rank().ceil() + rank().floor() + 1.0) / 2.0,
            Self::ClosestObservation => (n * q).round() - 1.0,
            Self::InterpolatedInvertedCdf => plotted(0.0, 1.0),
            Self::Hazen => plotted(0.5, 0.5),
            Self::Weibull => plotted(0.0, 0.0),
            Self::MedianUnbiased => plotted(1.0 / 3.0, 1.0 / 3.0),
            Self::NormalUnbiased => plotted(3.0 / 8.0, 3.0 / 8.0),
        };
        positions.minimum(n - 1.0).maximum(0)
    }
}
