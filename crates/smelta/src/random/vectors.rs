//! The distributions of vectors.

use smelta_core::{DType, Result, Shape, ShapeText, bail};

use super::Generator;
use super::numbers::Numbers;
use super::samplers::Draw;
use crate::operand::{AsInput, Input};
use crate::{Array, Axes, Operand, concat, linalg, s};

/// A covariance matrix with its square root, for [`Generator::multivariate_normal`].
///
/// ```
/// # use smelta::{Array, Device, random::Covariance};
/// let matrix = Array::from_slice(&[1.0, 2.0, 2.0, 1.0], [2, 2], &Device::cpu())?;
/// assert!(!Covariance::new(&matrix)?.is_valid(1e-8)?);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Covariance {
    matrix: Array,
    root: Array,
    /// The magnitudes of its eigenvalues, unless Cholesky's method has shown it to be definite.
    magnitudes: Option<Array>,
}

impl Covariance {
    /// By its symmetric root, which doesn't depend on the eigenvectors that a device finds. It may be singular.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device, random::Covariance};
    /// assert!(Covariance::new(&Array::ones([2, 2], DType::Float64, &Device::cpu())?).is_ok());
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn new(matrix: &Array) -> Result<Self> {
        let matrix = Self::checked(matrix)?;
        let eigen = linalg::eigh(&matrix)?;
        let magnitudes = eigen.values.abs();
        let root = (&eigen.vectors * magnitudes.sqrt()).matmul(&eigen.vectors.transpose())?;
        Ok(Self { matrix, root, magnitudes: Some(magnitudes) })
    }

    /// By Cholesky's method, which is quicker, and needs a definite matrix.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device, random::Covariance};
    /// assert!(Covariance::cholesky(&Array::ones([2, 2], DType::Float64, &Device::cpu())?).is_err());
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn cholesky(matrix: &Array) -> Result<Self> {
        let matrix = Self::checked(matrix)?;
        Ok(Self { root: linalg::cholesky(&matrix)?.transpose(), matrix, magnitudes: None })
    }

    /// Whether it is symmetric and positive semidefinite, within a tolerance. It may wait for the device.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device, random::Covariance};
    /// assert!(Covariance::new(&Array::eye(3, 3, 0, DType::Float64, &Device::cpu())?)?.is_valid(1e-8)?);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn is_valid(&self, tolerance: f64) -> Result<bool> {
        let Self { matrix, root, magnitudes: Some(magnitudes) } = self else { return Ok(true) };
        let epsilon = if matrix.dtype() == DType::Float64 { f64::EPSILON } else { f32::EPSILON.into() };
        let slack = (matrix.abs() + 1) * tolerance + magnitudes.sum(0)? * (8.0 * magnitudes.size() as f64 * epsilon);
        (root.matmul(root)? - matrix).abs().less_equal(slack).all(..)?.item()
    }

    fn checked(matrix: &Array) -> Result<Array> {
        if !matches!(matrix.shape(), [rows, columns] if rows == columns) {
            bail!(
                Shape,
                "multivariate_normal: the covariance must be square, not of shape {}",
                ShapeText(matrix.shape())
            );
        }
        matrix.convert("multivariate_normal", matrix.device().default_float())
    }
}

/// Distributions of vectors, which lie along a last axis that follows `shape`. Checking an array waits for the device.
impl Generator {
    /// Normal vectors with a mean and a covariance.
    ///
    /// ```
    /// # use smelta::{Array, Device, random::{Covariance, Generator}};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// let mean = Array::from_slice(&[5.0, -5.0], [2], rng.device())?;
    /// let covariance = Covariance::new(&Array::from_slice(&[2.0, 1.0, 1.0, 2.0], [2, 2], rng.device())?)?;
    /// assert_eq!(rng.multivariate_normal(&mean, &covariance, [1000])?.mean(0)?.round().to_vec::<f64>()?, [5.0, -5.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn multivariate_normal(
        &mut self,
        mean: &Array,
        covariance: &Covariance,
        shape: impl AsRef<[usize]>,
    ) -> Result<Array> {
        const NAME: &str = "multivariate_normal";
        let root = &covariance.root;
        self.check_device(NAME, mean)?;
        self.check_device(NAME, root)?;
        if mean.shape() != &root.shape()[1..] {
            let (mean, covariance) = (ShapeText(mean.shape()), ShapeText(root.shape()));
            bail!(Shape, "{NAME}: a mean of shape {mean} doesn't match a covariance of shape {covariance}");
        }
        let mean = mean.convert(NAME, root.dtype())?;
        Ok(mean + self.standard_normal(followed_by(shape.as_ref(), root.shape()[0]), root.dtype())?.matmul(root)?)
    }

    /// Shares that add up to 1, with means in the proportions of `alpha`.
    ///
    /// ```
    /// # use smelta::{Array, Device, random::Generator};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// let shares = rng.dirichlet(&Array::from_slice(&[1.0, 3.0], [2], &Device::cpu())?, [10_000])?;
    /// assert_eq!((shares.mean(0)? * 4).round().to_vec::<f64>()?, [1.0, 3.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn dirichlet(&mut self, alpha: &Array, shape: impl AsRef<[usize]>) -> Result<Array> {
        let shape = followed_by(shape.as_ref(), vector_length("dirichlet", "alpha", alpha)?);
        let given: Vec<_> = alpha.to_scalars()?.into_iter().map(|number| number.parts().0).collect();
        if !(given.iter().all(|alpha| (0.0..f64::INFINITY).contains(alpha)) && given.iter().any(|&alpha| alpha > 0.0)) {
            bail!(InvalidArgument, "dirichlet: alpha must be finite, not negative, and not all zeros");
        }
        let parameters = [Input::Array(alpha)];
        let shares = if given.iter().all(|&alpha| alpha >= 1.0) {
            self.sample("dirichlet", parameters, &shape, |draw, [alpha]| draw.large_gamma(&alpha))?.stored_in_order()?
        } else {
            // All of a vector's gamma numbers might underflow.
            let logs = self
                .sample("dirichlet", parameters, &shape, |draw, [alpha]| draw.log_gamma(&alpha))?
                .stored_in_order()?;
            (&logs - logs.max(Axes::keep(-1))?).exp()
        };
        Ok(&shares / shares.sum(Axes::keep(-1))?)
    }

    /// How often each outcome comes up in `n` trials, as int64. The last outcome has the chance that the others leave.
    /// `n` and the other axes of `chances` broadcast to `shape`.
    ///
    /// ```
    /// # use smelta::{Array, Device, random::Generator};
    /// let die = Array::from_slice(&[1.0 / 6.0; 6], [6], &Device::cpu())?;
    /// let throws = Generator::new(7, &Device::cpu()).multinomial(20, &die, [3])?;
    /// assert_eq!(throws.sum(1)?.to_vec::<i64>()?, [20, 20, 20]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn multinomial(&mut self, n: impl Operand, chances: &Array, shape: impl AsRef<[usize]>) -> Result<Array> {
        const NAME: &str = "multinomial";
        let Some(&length) = chances.shape().last().filter(|&&length| length > 0) else {
            bail!(
                Shape,
                "{NAME}: the chances need a last axis that isn't empty, and have the shape {}",
                ShapeText(chances.shape())
            );
        };
        let tolerance = match chances.dtype() {
            DType::Float16 => 1e-2,
            DType::Float32 => 1e-5,
            _ => 1e-12,
        };
        let chances = chances.convert(NAME, self.device.default_float())?;
        let named = chances.slice(s![Ellipsis, ..-1])?;
        let rest = 1.0 - named.sum(Axes::keep(-1))?;
        if !(chances.greater_equal(0) & chances.less_equal(1) & rest.greater_equal(-tolerance)).all(..)?.item()? {
            bail!(
                InvalidArgument,
                "{NAME}: each chance must be from 0 to 1, and all but the last can't add up to over 1"
            );
        }
        let weights = concat([named, rest.maximum(0)], -1)?;
        self.shared_out(
            NAME,
            n.as_input(),
            &weights,
            &followed_by(shape.as_ref(), length),
            |draw, n, [lower, upper]| draw.binomial(n, &upper.equal(0.0).choose(1.0, lower / (lower + upper))),
        )
    }

    /// How many of each kind are in a sample that is taken without replacement from so many items of each, as int64.
    ///
    /// ```
    /// # use smelta::{Array, Device, random::Generator};
    /// let suits = Array::from_slice(&[13; 4], [4], &Device::cpu())?;
    /// let hands = Generator::new(7, &Device::cpu()).multivariate_hypergeometric(&suits, 5, [3])?;
    /// assert_eq!(hands.sum(1)?.to_vec::<i64>()?, [5, 5, 5]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn multivariate_hypergeometric(
        &mut self,
        items: &Array,
        sample: usize,
        shape: impl AsRef<[usize]>,
    ) -> Result<Array> {
        const NAME: &str = "multivariate_hypergeometric";
        let shape = followed_by(shape.as_ref(), vector_length(NAME, "the numbers of items", items)?);
        let given: Vec<_> = items.to_scalars()?.into_iter().map(|number| number.parts().0).collect();
        if given.iter().any(|&count| count < 0.0 || count.fract() != 0.0) {
            bail!(InvalidArgument, "{NAME}: the numbers of items must be whole, and can't be negative");
        }
        let total: f64 = given.iter().sum();
        if sample as f64 > total {
            bail!(InvalidArgument, "{NAME}: a sample of {sample} can't be taken from {total} items");
        }
        self.shared_out(NAME, sample.as_input(), items, &shape, |draw, sample, [lower, upper]| {
            draw.require_items("the number of items", &Numbers::One(total))?;
            draw.hypergeometric(lower, upper, sample)
        })
    }

    /// Shares a count among the places of the last axis. `lower_share` draws how much of a count goes to the first of two weights.
    fn shared_out(
        &mut self,
        name: &str,
        count: Input,
        weights: &Array,
        shape: &[usize],
        lower_share: impl Fn(&mut Draw, &Numbers, [&Numbers; 2]) -> Result<Numbers>,
    ) -> Result<Array> {
        let counts = count.array().map(|counts| counts.expand_dims(-1)).transpose()?;
        let given = [counts.as_ref().map_or(count, Input::Array), Input::Array(weights)];
        let shares = self.sample(name, given, shape, |draw, [count, weights]| {
            let (&length, leading) = shape.split_last().expect("vectors have an axis");
            let count = count.first_of_each(length).floor();
            draw.require_countable("n", &count)?;
            by_halves(draw, leading, length, count, &weights, &lower_share)
        });
        shares?.astype(DType::Int64)
    }
}

/// It first shares among pairs, and then within each, so that the steps are as few as the length's logarithm.
fn by_halves(
    draw: &mut Draw,
    leading: &[usize],
    length: usize,
    count: Numbers,
    weights: &Numbers,
    lower_share: &impl Fn(&mut Draw, &Numbers, [&Numbers; 2]) -> Result<Numbers>,
) -> Result<Numbers> {
    if length <= 1 {
        return Ok(count);
    }
    let (half, [lower, upper]) = (length.div_ceil(2), weights.halves(length)?);
    let counts = by_halves(draw, leading, half, count, &(&lower + &upper), lower_share)?;
    let first = draw.in_shape(&followed_by(leading, half), |draw| lower_share(draw, &counts, [&lower, &upper]))?;
    Numbers::joined([&first, &(counts - &first)], length)
}

fn followed_by(shape: &[usize], length: usize) -> Shape {
    shape.iter().copied().chain([length]).collect()
}

fn vector_length(name: &str, what: &str, array: &Array) -> Result<usize> {
    match *array.shape() {
        [length] => Ok(length),
        _ => bail!(Shape, "{name}: {what} must be a vector, not of shape {}", ShapeText(array.shape())),
    }
}

/// Vectors of a length, along the last axis.
impl Numbers {
    /// The first of each, where they only repeat one number.
    fn first_of_each(self, length: usize) -> Self {
        if let Self::Few(values) = self { Self::Few(values.into_iter().step_by(length).collect()) } else { self }
    }

    /// Their first and second halves. A zero fills up the second.
    fn halves(&self, length: usize) -> Result<[Self; 2]> {
        let half = length.div_ceil(2);
        if let Self::Many(values) = self {
            let mut widths = vec![(0, 0); values.ndim() - 1];
            widths.push((0, length % 2));
            let upper = values.slice(s![Ellipsis, half..])?.pad_constant(widths, 0)?.stored_in_order()?;
            return Ok([values.slice(s![Ellipsis, ..half])?, upper].map(Self::Many));
        }
        let rows = || self.on_host().chunks(length);
        let upper = rows().flat_map(|row| row[half..].iter().chain(&[0.0][..length % 2]));
        Ok([rows().flat_map(|row| &row[..half]).copied().collect(), upper.copied().collect()].map(Self::Few))
    }

    /// The inverse of [`Numbers::halves`].
    fn joined([lower, upper]: [&Self; 2], length: usize) -> Result<Self> {
        let half = length.div_ceil(2);
        if let (Self::Many(lower), Self::Many(upper)) = (lower, upper) {
            // Stored, each step's kernels are those of the step before.
            crate::eval([lower, upper])?;
            return concat([lower, &upper.slice(s![Ellipsis, ..length - half])?], -1)?
                .stored_in_order()
                .map(Self::Many);
        }
        let rows = lower.on_host().chunks(half).zip(upper.on_host().chunks(half));
        Ok(Self::Few(rows.flat_map(|(lower, upper)| lower.iter().chain(&upper[..length - half])).copied().collect()))
    }
}
