//! The distributions of counts.

use smelta_core::{DType, Result, Sampler};

use super::Generator;
use crate::{Array, Operand};

/// Distributions of int64 counts, with NumPy's parameters. They fuse. A parameter is a number, or an array that broadcasts
/// to `shape`, and checking an array waits for the device. A mean or a number of trials can be up to 2⁴², and a number of
/// items below 2³². On a device without float64, each can be up to 2¹³.
impl Generator {
    /// Poisson counts with a mean.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).poisson(30, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 30.0).abs() < 0.25);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn poisson(&mut self, mean: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        let counts = self.sample("poisson", [mean.as_input()], shape.as_ref(), |draw, [mean]| {
            draw.require_countable("lam", &mean)?;
            draw.looped(Sampler::Poisson, &[&mean])
        });
        counts?.astype(DType::Int64)
    }

    /// The numbers of successes in `n` trials with the chance `p`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).binomial(20, 0.3, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 6.0).abs() < 0.1);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn binomial(&mut self, n: impl Operand, p: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        let counts = self.sample("binomial", [n.as_input(), p.as_input()], shape.as_ref(), |draw, [n, p]| {
            draw.require_countable("n", &n)?;
            draw.require(p.greater_equal(0.0) & p.less_equal(1.0), "p must be from 0 to 1")?;
            draw.binomial(&n.floor(), &p)
        });
        counts?.astype(DType::Int64)
    }

    /// The numbers of failures before `n` successes with the chance `p`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).negative_binomial(3, 0.25, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 9.0).abs() < 0.3);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn negative_binomial(&mut self, n: impl Operand, p: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        let counts = self.sample("negative_binomial", [n.as_input(), p.as_input()], shape.as_ref(), |draw, [n, p]| {
            draw.require_positive("n", &n)?;
            draw.require(p.greater(0.0) & p.less_equal(1.0), "p must be above 0, and up to 1")?;
            let odds = (1.0 - &p) / p;
            draw.require_countable("(n + 10 sqrt(n)) (1 - p) / p", &((10.0 * n.sqrt() + &n) * &odds))?;
            let mean = draw.gamma(&n)? * odds;
            draw.looped(Sampler::Poisson, &[&mean])
        });
        counts?.astype(DType::Int64)
    }

    /// The numbers of trials up to the first success with the chance `p`, which is among them.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).geometric(0.25, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 4.0).abs() < 0.15);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn geometric(&mut self, p: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        let counts = self.sample("geometric", [p.as_input()], shape.as_ref(), |draw, [p]| {
            draw.require(p.greater(0.0) & p.less_equal(1.0), "p must be above 0, and up to 1")?;
            Ok((draw.unit()?.negative().log1p() / p.negative().log1p()).floor() + 1.0)
        });
        counts?.astype(DType::Int64)
    }

    /// The numbers of good items in a sample that is taken from good and bad ones without replacement.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).hypergeometric(30, 10, 8, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 6.0).abs() < 0.05);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn hypergeometric(
        &mut self,
        good: impl Operand,
        bad: impl Operand,
        sample: impl Operand,
        shape: impl AsRef<[usize]>,
    ) -> Result<Array> {
        let counts = self.sample(
            "hypergeometric",
            [good.as_input(), bad.as_input(), sample.as_input()],
            shape.as_ref(),
            |draw, [good, bad, sample]| {
                let [good, bad, sample] = [good, bad, sample].map(|count| count.floor());
                draw.require_items("ngood", &good)?;
                draw.require_items("nbad", &bad)?;
                draw.require(
                    sample.greater_equal(0.0) & sample.less_equal(&good + &bad),
                    "nsample must be from 0 to ngood + nbad",
                )?;
                draw.hypergeometric(&good, &bad, &sample)
            },
        );
        counts?.astype(DType::Int64)
    }

    /// Counts from 1 on, of which `k` has a chance that is proportional to `pᵏ / k`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).logseries(0.5, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 1.44).abs() < 0.05);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn logseries(&mut self, p: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        let counts = self.sample("logseries", [p.as_input()], shape.as_ref(), |draw, [p]| {
            draw.require(p.greater_equal(0.0) & p.less(1.0), "p must be from 0 up to but not including 1")?;
            // Kemp (1981): a geometric count whose chance of success is a uniform power of `1 − p`.
            let chance = (draw.unit()? * p.negative().log1p()).exp();
            Ok((draw.open_unit()?.log() / chance.negative().log1p()).floor() + 1.0)
        });
        counts?.astype(DType::Int64)
    }

    /// Counts from 1 up to the greatest int64, of which `k` has a chance that is proportional to `k⁻ᵃ`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).zipf(4, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 1.11).abs() < 0.03);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn zipf(&mut self, a: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        let counts = self.sample("zipf", [a.as_input()], shape.as_ref(), |draw, [a]| {
            draw.require(a.greater(1.0), "a must be above 1")?;
            draw.looped(Sampler::Zipf, &[&a])
        });
        counts?.astype(DType::Int64)
    }
}
