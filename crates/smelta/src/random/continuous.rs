//! The further distributions of floats.

use std::f64::consts::{PI, TAU};

use smelta_core::{DType, Result, Sampler, bail};

use super::Generator;
use super::numbers::Numbers;
use super::samplers::exponential;
use crate::{Array, Operand};

/// Further distributions of floats, with NumPy's parameters. They give the default float unless they take a type, and they
/// fuse. A parameter is a number, or an array that broadcasts to `shape`, and checking an array waits for the device.
impl Generator {
    /// Exponential numbers with the mean `scale`.
    ///
    /// ```
    /// # use smelta::{DType, Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).exponential(3, [10_000], DType::Float64)?;
    /// assert!((x.mean(..)?.item::<f64>()? - 3.0).abs() < 0.15);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn exponential(&mut self, scale: impl Operand, shape: impl AsRef<[usize]>, dtype: DType) -> Result<Array> {
        let shape = shape.as_ref();
        let [scale] = self.parameters("exponential", [scale.as_input()], shape, dtype)?;
        require_scale("exponential", &scale)?;
        self.draw("exponential", shape, |stream| {
            (scale * exponential(&stream.unit(shape, dtype)?)).into_array(stream, shape)
        })
    }

    /// A centre, plus or minus an exponential number with the mean `scale`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).laplace(5, 1, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 5.0).abs() < 0.1);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn laplace(&mut self, centre: impl Operand, scale: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        let (shape, dtype) = (shape.as_ref(), self.device.default_float());
        let [centre, scale] = self.parameters("laplace", [centre.as_input(), scale.as_input()], shape, dtype)?;
        require_scale("laplace", &scale)?;
        self.draw("laplace", shape, |stream| {
            let twice = 2.0 * stream.unit(shape, dtype)?;
            let signed = twice.less(1.0).choose(&scale, scale.negative());
            (centre + signed * (twice.floor() - &twice).log1p()).into_array(stream, shape)
        })
    }

    /// The exponentials of [normal](Generator::normal) numbers.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).lognormal(2, 1, [10_000])?;
    /// assert!((x.log().mean(..)?.item::<f64>()? - 2.0).abs() < 0.05);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn lognormal(
        &mut self,
        mean: impl Operand,
        deviation: impl Operand,
        shape: impl AsRef<[usize]>,
    ) -> Result<Array> {
        self.normal(mean, deviation, shape, self.device.default_float())?.try_exp()
    }

    /// Gamma numbers of the shape `alpha`, with the mean `alpha × scale`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).gamma(3, 2, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 6.0).abs() < 0.15);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn gamma(&mut self, alpha: impl Operand, scale: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("gamma", [alpha.as_input(), scale.as_input()], shape.as_ref(), |draw, [alpha, scale]| {
            draw.require_not_negative("the scale", &scale)?;
            draw.require(
                alpha.greater_equal(0.0) & alpha.less(f64::INFINITY),
                "the shape must be finite, and can't be negative",
            )?;
            Ok(scale * draw.gamma(&alpha)?)
        })
    }

    /// Sums of the squares of some normal numbers, which needn't be a whole number of them.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).chisquare(4, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 4.0).abs() < 0.15);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn chisquare(&mut self, freedom: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("chisquare", [freedom.as_input()], shape.as_ref(), |draw, [freedom]| {
            draw.require_positive("the degrees of freedom", &freedom)?;
            Ok(2.0 * draw.gamma(&(freedom * 0.5))?)
        })
    }

    /// The same for normal numbers the squares of whose means add up to `noncentrality`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).noncentral_chisquare(4, 3, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 7.0).abs() < 0.2);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn noncentral_chisquare(
        &mut self,
        freedom: impl Operand,
        noncentrality: impl Operand,
        shape: impl AsRef<[usize]>,
    ) -> Result<Array> {
        self.sample(
            "noncentral_chisquare",
            [freedom.as_input(), noncentrality.as_input()],
            shape.as_ref(),
            |draw, [freedom, noncentrality]| {
                draw.require_positive("the degrees of freedom", &freedom)?;
                draw.require_countable("the noncentrality", &noncentrality)?;
                Ok(2.0 * draw.noncentral_gamma(&freedom, &noncentrality)?)
            },
        )
    }

    /// Fisher's F: the ratio of two chi-square numbers, each divided by its degrees of freedom.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).f(5, 10, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 1.25).abs() < 0.06);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn f(&mut self, above: impl Operand, below: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("f", [above.as_input(), below.as_input()], shape.as_ref(), |draw, [above, below]| {
            draw.require_positive("the degrees of freedom", &above)?;
            draw.require_positive("the degrees of freedom", &below)?;
            Ok(draw.gamma_ratio(&(&above * 0.5), &(&below * 0.5))? * (below / above))
        })
    }

    /// The same with a noncentral number above.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).noncentral_f(5, 10, 5, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 2.5).abs() < 0.1);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn noncentral_f(
        &mut self,
        above: impl Operand,
        below: impl Operand,
        noncentrality: impl Operand,
        shape: impl AsRef<[usize]>,
    ) -> Result<Array> {
        self.sample(
            "noncentral_f",
            [above.as_input(), below.as_input(), noncentrality.as_input()],
            shape.as_ref(),
            |draw, [above, below, noncentrality]| {
                draw.require_positive("the degrees of freedom", &above)?;
                draw.require_positive("the degrees of freedom", &below)?;
                draw.require_countable("the noncentrality", &noncentrality)?;
                Ok(draw.noncentral_gamma(&above, &noncentrality)? / draw.gamma(&(&below * 0.5))? * (below / above))
            },
        )
    }

    /// Student's t, with some degrees of freedom.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).standard_t(5, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 0.0).abs() < 0.06);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn standard_t(&mut self, freedom: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("standard_t", [freedom.as_input()], shape.as_ref(), |draw, [freedom]| {
            draw.require_positive("the degrees of freedom", &freedom)?;
            let half = freedom * 0.5;
            Ok(draw.normal()? * (&half / draw.gamma(&half)?).sqrt())
        })
    }

    /// Beta numbers, from 0 to 1, with the mean `a / (a + b)`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).beta(1, 3, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 0.25).abs() < 0.01);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn beta(&mut self, a: impl Operand, b: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("beta", [a.as_input(), b.as_input()], shape.as_ref(), |draw, [a, b]| {
            draw.require_positive("a", &a)?;
            draw.require_positive("b", &b)?;
            Ok(1.0 / (1.0 + draw.gamma_ratio(&b, &a)?))
        })
    }

    /// Gumbel numbers, as the greatest of many are distributed.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).gumbel(0, 1, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 0.58).abs() < 0.06);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn gumbel(&mut self, mode: impl Operand, scale: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("gumbel", [mode.as_input(), scale.as_input()], shape.as_ref(), |draw, [mode, scale]| {
            draw.require_not_negative("the scale", &scale)?;
            Ok(mode - scale * draw.open_unit()?.log().negative().log())
        })
    }

    /// Logistic numbers: a centre, plus `scale` times the logit of a uniform number.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).logistic(5, 1, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 5.0).abs() < 0.1);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn logistic(&mut self, centre: impl Operand, scale: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("logistic", [centre.as_input(), scale.as_input()], shape.as_ref(), |draw, [centre, scale]| {
            draw.require_not_negative("the scale", &scale)?;
            let u = draw.open_unit()?;
            Ok(centre + scale * (&u / (1.0 - &u)).log())
        })
    }

    /// Pareto numbers of the second kind, which start at 0.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).pareto(5, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 0.25).abs() < 0.02);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn pareto(&mut self, a: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("pareto", [a.as_input()], shape.as_ref(), |draw, [a]| {
            draw.require_positive("a", &a)?;
            Ok((draw.exponential()? / a).expm1())
        })
    }

    /// Numbers from 0 to 1 whose density is proportional to `x` to the power `a − 1`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).power(3, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 0.75).abs() < 0.01);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn power(&mut self, a: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("power", [a.as_input()], shape.as_ref(), |draw, [a]| {
            draw.require_positive("a", &a)?;
            Ok((draw.unit()?.log() / a).exp())
        })
    }

    /// The lengths of pairs of normal numbers with the standard deviation `scale`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).rayleigh(2, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 2.5).abs() < 0.07);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn rayleigh(&mut self, scale: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("rayleigh", [scale.as_input()], shape.as_ref(), |draw, [scale]| {
            draw.require_not_negative("the scale", &scale)?;
            Ok(scale * (2.0 * draw.exponential()?).sqrt())
        })
    }

    /// Cauchy numbers, of which half are between −1 and 1.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).standard_cauchy([10_000])?;
    /// assert!((x.median(..)?.item::<f64>()? - 0.0).abs() < 0.07);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn standard_cauchy(&mut self, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("standard_cauchy", [], shape.as_ref(), |draw, []| Ok((PI * (draw.open_unit()? - 0.5)).tan()))
    }

    /// Numbers whose density rises evenly from `left` to `mode`, and falls to `right`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).triangular(0, 1, 5, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 2.0).abs() < 0.05);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn triangular(
        &mut self,
        left: impl Operand,
        mode: impl Operand,
        right: impl Operand,
        shape: impl AsRef<[usize]>,
    ) -> Result<Array> {
        self.sample(
            "triangular",
            [left.as_input(), mode.as_input(), right.as_input()],
            shape.as_ref(),
            |draw, [left, mode, right]| {
                let is_ordered = left.less_equal(&mode) & mode.less_equal(&right) & left.less(&right);
                draw.require(is_ordered, "left must be below right, and the mode from one to the other")?;
                let (u, width, rise) = (draw.unit()?, &right - &left, &mode - &left);
                let is_rising = u.less_equal(&rise / &width);
                let distance = is_rising.choose(&u * (rise * &width), (1.0 - &u) * ((&right - mode) * width)).sqrt();
                Ok(is_rising.choose(left + &distance, right - &distance))
            },
        )
    }

    /// Angles from −π to π about a mode, the closer the greater the concentration `kappa`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).vonmises(1, 20, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 1.0).abs() < 0.01);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn vonmises(&mut self, mode: impl Operand, kappa: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("vonmises", [mode.as_input(), kappa.as_input()], shape.as_ref(), |draw, [mode, kappa]| {
            draw.require(
                kappa.greater_equal(0.0) & kappa.less(f64::INFINITY),
                "kappa must be finite, and can't be negative",
            )?;
            let angle = mode + draw.looped(Sampler::VonMises, &[&kappa])?;
            Ok(&angle - (&angle * TAU.recip() + 0.5).floor() * TAU)
        })
    }

    /// Inverse Gaussian numbers, whose variance is `mean³ / scale`.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).wald(2, 8, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 2.0).abs() < 0.05);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn wald(&mut self, mean: impl Operand, scale: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("wald", [mean.as_input(), scale.as_input()], shape.as_ref(), |draw, [mean, scale]| {
            draw.require_positive("the mean", &mean)?;
            draw.require_positive("the scale", &scale)?;
            // Michael, Schucany and Haas (1976), with the two roots as the mean times and over a ratio, so that nothing cancels.
            let normal = draw.normal()?;
            let excess = &normal * &normal * (&mean / scale * 0.5);
            let ratio = 1.0 + &excess + (&excess * (&excess + 2.0)).sqrt();
            Ok((draw.unit()? * (&ratio + 1.0)).less_equal(&ratio).choose(&mean / &ratio, &mean * &ratio))
        })
    }

    /// Exponential numbers to the power `1 / a`, or zeros if `a` is 0.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let x = Generator::new(7, &Device::cpu()).weibull(2, [10_000])?;
    /// assert!((x.mean(..)?.item::<f64>()? - 0.89).abs() < 0.03);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn weibull(&mut self, a: impl Operand, shape: impl AsRef<[usize]>) -> Result<Array> {
        self.sample("weibull", [a.as_input()], shape.as_ref(), |draw, [a]| {
            draw.require_not_negative("a", &a)?;
            Ok(a.equal(0.0).choose(0.0, (draw.exponential()?.log() / &a).exp()))
        })
    }
}

fn require_scale(name: &str, scale: &Numbers) -> Result<()> {
    if scale.less(0.0).any()? {
        bail!(InvalidArgument, "{name}: the scale can't be negative");
    }
    Ok(())
}
