//! What the further distributions are built of. Parameters that reach it are valid, and nothing here waits for a device.

use smelta_core::{DType, Op, Result, Sampler, bail, philox};
use smelta_cpu::Simd;

use super::numbers::Numbers;
use super::{Generator, Stream};
use crate::Array;
use crate::graph::{Action, Recipe, Source};
use crate::operand::Input;
use crate::ops::layouts::check_shape;

/// Streams for any number of draws of the default float, so that a distribution counts as one call however many it takes.
#[derive(Clone, Copy)]
pub(super) struct Draw<'a> {
    name: &'a str,
    next: Stream,
    shape: &'a [usize],
    dtype: DType,
    /// Whether the call's numbers are on the host, whatever the shape of this part of it.
    is_few: bool,
}

impl Generator {
    /// One call of a distribution, whose streams have the first word of the call's as their key.
    #[inline]
    pub(super) fn sample<const N: usize>(
        &mut self,
        name: &str,
        given: [Input; N],
        shape: &[usize],
        make: impl FnOnce(&mut Draw, [Numbers; N]) -> Result<Numbers>,
    ) -> Result<Array> {
        check_shape(name, shape)?;
        let dtype = self.device.default_float();
        // A number stays on the host, where checking it costs nothing.
        let mut parameters = [const { Numbers::One(0.0) }; N];
        for (parameter, given) in parameters.iter_mut().zip(given) {
            *parameter = match given.scalar().map(|number| number.parts()) {
                Some((number, 0.0)) => Numbers::One(number),
                _ => self.parameter_array(name, given, shape, dtype)?,
            };
        }
        self.draw(name, shape, |stream| {
            let next = Stream { key: philox::word64(0, stream.number, stream.key), number: 0, ..stream };
            let mut draw = Draw { name, next, shape, dtype, is_few: stream.is_few(shape) };
            make(&mut draw, parameters)?.into_array(stream, shape)
        })
    }
}

/// The checks of parameters. Each waits for the device if its parameter is there.
impl Draw<'_> {
    pub fn require(&self, is_valid: Numbers, rule: &str) -> Result<()> {
        if !is_valid.all()? {
            bail!(InvalidArgument, "{}: {rule}", self.name);
        }
        Ok(())
    }

    /// As in NumPy, NaN passes.
    pub fn require_not_negative(&self, what: &str, values: &Numbers) -> Result<()> {
        if values.less(0.0).any()? {
            bail!(InvalidArgument, "{}: {what} can't be negative", self.name);
        }
        Ok(())
    }

    pub fn require_positive(&self, what: &str, values: &Numbers) -> Result<()> {
        if !(values.greater(0.0) & values.less(f64::INFINITY)).all()? {
            bail!(InvalidArgument, "{}: {what} must be positive and finite", self.name);
        }
        Ok(())
    }

    /// Beyond the limit, rounding in the logarithms of factorials would bend the distribution.
    pub fn require_countable(&self, what: &str, values: &Numbers) -> Result<()> {
        self.require_up_to(what, values, 0.5f64.powi(10) / self.epsilon())
    }

    pub fn require_up_to(&self, what: &str, values: &Numbers, limit: f64) -> Result<()> {
        if !(values.greater_equal(0.0) & values.less_equal(limit)).all()? {
            bail!(InvalidArgument, "{}: {what} must be from 0 to {limit} on this device", self.name);
        }
        Ok(())
    }

    /// The same for the items of a hypergeometric draw, which must also fit half a word.
    pub fn require_items(&self, what: &str, values: &Numbers) -> Result<()> {
        self.require_up_to(what, values, (0.5f64.powi(10) / self.epsilon()).min(u32::MAX.into()))
    }
}

impl Draw<'_> {
    fn epsilon(&self) -> f64 {
        if self.dtype == DType::Float64 { f64::EPSILON } else { f32::EPSILON.into() }
    }

    fn stream(&mut self) -> Stream {
        let stream = self.next;
        self.next.number += 1;
        stream
    }

    /// Draws a part of the call that has another shape. It may only use samplers.
    pub fn in_shape<T>(&mut self, shape: &[usize], make: impl FnOnce(&mut Draw) -> T) -> T {
        let mut part = Draw { shape, ..*self };
        let made = make(&mut part);
        self.next = part.next;
        made
    }

    pub fn normal(&mut self) -> Result<Numbers> {
        self.stream().normal(self.shape, self.dtype)
    }

    pub fn unit(&mut self) -> Result<Numbers> {
        self.stream().unit(self.shape, self.dtype)
    }

    /// Between 0 and 1, and never either.
    pub fn open_unit(&mut self) -> Result<Numbers> {
        Ok(self.unit()? * (1.0 - self.epsilon()) + self.epsilon() / 2.0)
    }

    pub fn exponential(&mut self) -> Result<Numbers> {
        Ok(exponential(&self.unit()?))
    }

    /// Numbers from one of the back ends' loops.
    pub fn looped(&mut self, sampler: Sampler, parameters: &[&Numbers]) -> Result<Numbers> {
        let (stream, shape) = (self.stream(), self.shape);
        if self.is_few {
            let words = stream.few_words(shape.iter().product());
            let parameters = [parameters[0].on_host(), parameters.get(1).map_or(&[0.0], |second| second.on_host())];
            return Ok(Numbers::filled(words.len(), |results| {
                Simd::best().sample(sampler, &words, parameters, results)
            }));
        }
        let words = stream.words(shape, DType::UInt64);
        let source = |parameter: &&Numbers| match parameter.input() {
            Input::Array(values) => Source::from(values),
            Input::Scalar(number) => Source::constant(number, self.dtype),
        };
        let sources = [Source::from(&words)].into_iter().chain(parameters.iter().map(source));
        let recipe = Recipe::new(Action::Apply(Op::Sample(sampler)), sources);
        Ok(Numbers::Many(Array::pending(stream.runtime, self.dtype, shape, recipe)))
    }

    /// Gamma numbers as a factor, and the logarithm of another that a shape below 1 needs. The two stay apart, as with
    /// a small shape their product underflows. No shape is below `least`.
    fn gamma_factors(&mut self, shape: &Numbers, least: &Numbers) -> Result<(Numbers, Option<Numbers>)> {
        if least.less(1.0).is_known_false() {
            let numbers = self.looped(Sampler::Gamma, &[shape])?;
            // The draw that isn't needed still takes up its stream.
            self.stream();
            return Ok((numbers, None));
        }
        let is_small = shape.less(1.0);
        let numbers = self.looped(Sampler::Gamma, &[&(shape + &is_small)])?;
        Ok((numbers, Some(is_small.choose(self.open_unit()?.log() / shape, 0.0))))
    }

    fn gamma_from(&mut self, shape: &Numbers, least: &Numbers) -> Result<Numbers> {
        let (numbers, shrinking) = self.gamma_factors(shape, least)?;
        Ok(shrinking.map(|shrinking| shrinking.exp() * &numbers).unwrap_or(numbers))
    }

    pub fn gamma(&mut self, shape: &Numbers) -> Result<Numbers> {
        self.gamma_from(shape, shape)
    }

    /// The logarithms of gamma numbers.
    pub fn log_gamma(&mut self, shape: &Numbers) -> Result<Numbers> {
        let (numbers, shrinking) = self.gamma_factors(shape, shape)?;
        Ok(shrinking.into_iter().fold(numbers.log(), |logs, shrinking| logs + shrinking))
    }

    /// Gamma numbers whose shapes are known to be 1 or more.
    pub fn large_gamma(&mut self, shape: &Numbers) -> Result<Numbers> {
        self.gamma_from(shape, &Numbers::One(1.0))
    }

    /// The quotients of two gamma numbers, even if both would underflow.
    pub fn gamma_ratio(&mut self, above: &Numbers, below: &Numbers) -> Result<Numbers> {
        let ((top, first), (bottom, second)) = (self.gamma_factors(above, above)?, self.gamma_factors(below, below)?);
        let shrinking = first.into_iter().chain(second.map(|second| second.negative())).reduce(|sum, term| sum + term);
        Ok(shrinking.into_iter().fold(top / bottom, |ratio, shrinking| ratio * shrinking.exp()))
    }

    /// Half of a noncentral chi-square number, which is a gamma number whose shape has a Poisson part.
    pub fn noncentral_gamma(&mut self, freedom: &Numbers, noncentrality: &Numbers) -> Result<Numbers> {
        let (half, extra) = (freedom * 0.5, self.looped(Sampler::Poisson, &[&(noncentrality * 0.5)])?);
        self.gamma_from(&(extra + &half), &half)
    }

    pub fn binomial(&mut self, n: &Numbers, p: &Numbers) -> Result<Numbers> {
        let is_likely = p.greater(0.5);
        let rare = self.looped(Sampler::Binomial, &[n, &is_likely.choose(1.0 - p, p)])?;
        Ok(if is_likely.is_known_false() { rare } else { is_likely.choose(n - &rare, &rare) })
    }

    pub fn hypergeometric(&mut self, good: &Numbers, bad: &Numbers, sample: &Numbers) -> Result<Numbers> {
        let items = if self.is_few {
            good.zip_on_host(bad, |good, bad| f64::from_bits((good as u64) << 32 | bad as u64))
        } else {
            let whole = |items: &Numbers| Array::from_input(self.name, items.input(), DType::UInt64, self.next.runtime);
            Numbers::Many(whole(good)? << 32 | whole(bad)?)
        };
        self.looped(Sampler::Hypergeometric, &[&items, sample])
    }
}

/// Exponential numbers from uniform ones.
pub(super) fn exponential(uniform: &Numbers) -> Numbers {
    uniform.negative().log1p().negative()
}
