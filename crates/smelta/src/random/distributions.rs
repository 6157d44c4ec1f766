//! NumPy's further distributions, for the Python module. Their parameters broadcast to `shape`, and checking those that
//! are arrays waits for the device. They give the default float or int64, unless they take a type.

use smelta_core::{DType, Result, Shape, ShapeText, bail};

use super::Generator;
use super::numbers::Numbers;
use super::samplers::{self, Sampler};
use crate::operand::Input;
use crate::{Array, Axes};

/// Exponential numbers with the mean `scale`.
pub fn exponential(rng: &mut Generator, [scale]: [Input; 1], shape: &[usize], dtype: DType) -> Result<Array> {
    let [scale] = rng.parameters("exponential", [scale], shape, dtype)?;
    require_scale("exponential", &scale)?;
    rng.draw("exponential", shape, |stream| {
        (scale * samplers::exponential(&stream.unit(shape, dtype)?)).into_array(stream, shape)
    })
}

/// A centre, plus or minus an exponential number with the mean `scale`.
pub fn laplace(rng: &mut Generator, parameters: [Input; 2], shape: &[usize], dtype: DType) -> Result<Array> {
    let [centre, scale] = rng.parameters("laplace", parameters, shape, dtype)?;
    require_scale("laplace", &scale)?;
    rng.draw("laplace", shape, |stream| {
        let twice = 2.0 * stream.unit(shape, dtype)?;
        let signed = twice.less(1.0).choose(&scale, scale.negative());
        (centre + signed * (twice.floor() - &twice).log1p()).into_array(stream, shape)
    })
}

/// Gamma numbers of a shape and a scale.
pub fn gamma(rng: &mut Generator, parameters: [Input; 2], shape: &[usize]) -> Result<Array> {
    sample(rng, "gamma", parameters, shape, |sampler, [alpha, scale]| {
        require_scale("gamma", &scale)?;
        require(is_gamma_shape(&alpha), "gamma", "the shape must be finite, and can't be negative")?;
        Ok(scale * sampler.log_gamma(shape, &alpha)?.exp())
    })
}

/// Sums of the squares of some normal numbers.
pub fn chisquare(rng: &mut Generator, freedom: [Input; 1], shape: &[usize]) -> Result<Array> {
    sample(rng, "chisquare", freedom, shape, |sampler, [freedom]| {
        require_positive("chisquare", &freedom)?;
        Ok(2.0 * sampler.log_gamma(shape, &(freedom / 2.0))?.exp())
    })
}

/// Student's t, with some degrees of freedom.
pub fn standard_t(rng: &mut Generator, freedom: [Input; 1], shape: &[usize]) -> Result<Array> {
    sample(rng, "standard_t", freedom, shape, |sampler, [freedom]| {
        require_positive("standard_t", &freedom)?;
        let (normal, half) = (sampler.normal(shape)?, freedom / 2.0);
        Ok(normal * half.sqrt() * (sampler.log_gamma(shape, &half)? * -0.5).exp())
    })
}

/// Beta numbers, with the mean `a / (a + b)`.
pub fn beta(rng: &mut Generator, parameters: [Input; 2], shape: &[usize]) -> Result<Array> {
    sample(rng, "beta", parameters, shape, |sampler, [a, b]| {
        require_positive("beta", &a)?;
        require_positive("beta", &b)?;
        Ok((sampler.log_gamma(shape, &a)? - sampler.log_gamma(shape, &b)?).sigmoid())
    })
}

/// Shares that add up to 1, along a last axis that follows `shape`.
pub fn dirichlet(rng: &mut Generator, alpha: &Array, shape: &[usize]) -> Result<Array> {
    let &[length] = alpha.shape() else {
        bail!(Shape, "dirichlet: alpha must be a vector, not of shape {}", ShapeText(alpha.shape()));
    };
    let shape: Shape = shape.iter().copied().chain([length]).collect();
    let logs = sample(rng, "dirichlet", [Input::Array(alpha)], &shape, |sampler, [alpha]| {
        if !(is_gamma_shape(&alpha).all()? && alpha.greater(0.0).any()?) {
            bail!(InvalidArgument, "dirichlet: alpha must be finite, not negative, and not all zeros");
        }
        sampler.log_gamma(&shape, &alpha)
    })?;
    let shares = (&logs - logs.max(Axes::keep(-1))?).exp();
    Ok(&shares / shares.sum(Axes::keep(-1))?)
}

/// Poisson counts with a mean.
pub fn poisson(rng: &mut Generator, mean: [Input; 1], shape: &[usize]) -> Result<Array> {
    let limit = greatest_count(rng);
    let counts = sample(rng, "poisson", mean, shape, |sampler, [mean]| {
        require_countable("poisson", "lam", &mean, limit)?;
        sampler.poisson(shape, &mean)
    });
    counts?.astype(DType::Int64)
}

/// The numbers of successes in `n` trials with the chance `p`.
pub fn binomial(rng: &mut Generator, parameters: [Input; 2], shape: &[usize]) -> Result<Array> {
    let limit = greatest_count(rng);
    let counts = sample(rng, "binomial", parameters, shape, |sampler, [n, p]| {
        require_countable("binomial", "n", &n, limit)?;
        require(p.greater_equal(0.0) & p.less_equal(1.0), "binomial", "p must be from 0 to 1")?;
        sampler.binomial(shape, &n.floor(), &p)
    });
    counts?.astype(DType::Int64)
}

fn sample<const N: usize>(
    rng: &mut Generator,
    name: &str,
    parameters: [Input; N],
    shape: &[usize],
    make: impl FnOnce(&mut Sampler, [Numbers; N]) -> Result<Numbers>,
) -> Result<Array> {
    let parameters = rng.parameters(name, parameters, shape, rng.device.default_float())?;
    rng.draw(name, shape, |stream| make(&mut Sampler::new(stream, shape), parameters)?.into_array(stream, shape))
}

fn require(is_valid: Numbers, name: &str, rule: &str) -> Result<()> {
    if !is_valid.all()? {
        bail!(InvalidArgument, "{name}: {rule}");
    }
    Ok(())
}

fn require_scale(name: &str, scale: &Numbers) -> Result<()> {
    if scale.less(0.0).any()? {
        bail!(InvalidArgument, "{name}: the scale can't be negative");
    }
    Ok(())
}

fn require_positive(name: &str, parameter: &Numbers) -> Result<()> {
    require(parameter.greater(0.0) & parameter.less(f64::INFINITY), name, "the parameters must be positive and finite")
}

fn is_gamma_shape(alpha: &Numbers) -> Numbers {
    alpha.greater_equal(0.0) & alpha.less(f64::INFINITY)
}

/// Beyond this, rounding in the logarithms of factorials would bend the distribution.
fn greatest_count(rng: &Generator) -> f64 {
    let precision = if rng.device.supports(DType::Float64) { f64::EPSILON } else { f32::EPSILON.into() };
    0.5f64.powi(10) / precision
}

fn require_countable(name: &str, what: &str, values: &Numbers, limit: f64) -> Result<()> {
    if !(values.greater_equal(0.0) & values.less_equal(limit)).all()? {
        bail!(InvalidArgument, "{name}: {what} must be from 0 to {limit} on this device");
    }
    Ok(())
}
