//! Distributions that take a varying number of draws, by rejection or by search. Their parameters are valid.

use std::borrow::Cow;

use smelta_core::{DType, Result, philox};

use super::Stream;
use super::numbers::Numbers;

/// Hörmann's rejection methods hold from this mean on.
const LARGE_MEAN: f64 = 10.0;
/// With a smaller mean, a greater count is less likely than one in 2⁶⁴.
const LONGEST_SEARCH: u32 = 56;
const STEPS_PER_WAIT: u32 = 8;

/// Streams for any number of draws of the default float, so that a distribution counts as one call however many it takes.
pub(super) struct Sampler {
    next: Stream,
    dtype: DType,
    /// A draw that started on the device stays there, however few elements are left to draw again.
    is_few: bool,
}

/// A value for each of some elements, and whether it is accepted.
type Proposal = Result<[Numbers; 2]>;

impl Sampler {
    /// Its key is the first word of a call's stream.
    pub fn new(stream: Stream, shape: &[usize]) -> Self {
        let next = Stream { key: philox::word64(0, stream.number, stream.key), number: 0, ..stream };
        Self { next, dtype: stream.runtime.device.default_float(), is_few: stream.is_few(shape) }
    }

    fn draw(&mut self, shape: &[usize], make: fn(Stream, &[usize], DType) -> Result<Numbers>) -> Result<Numbers> {
        let stream = self.next;
        self.next.number += 1;
        let numbers = make(stream, shape, self.dtype)?;
        Ok(if self.is_few { numbers } else { Numbers::Many(numbers.into_array(stream, shape)?) })
    }

    pub fn normal(&mut self, shape: &[usize]) -> Result<Numbers> {
        self.draw(shape, Stream::normal)
    }

    fn unit(&mut self, shape: &[usize]) -> Result<Numbers> {
        self.draw(shape, Stream::unit)
    }

    /// The logarithms of gamma numbers, which with a small `alpha` would themselves underflow.
    pub fn log_gamma(&mut self, shape: &[usize], alpha: &Numbers) -> Result<Numbers> {
        let is_small = alpha.less(1.0);
        let logs = self.rejecting(shape, [&(alpha + &is_small)], Self::propose_gamma)?.log();
        // The draw that isn't needed still takes up its stream.
        if !is_small.any()? {
            self.next.number += 1;
            return Ok(logs);
        }
        let boost = is_small.choose(exponential(&self.unit(shape)?) / alpha, 0.0);
        Ok(alpha.equal(0.0).choose(f64::NEG_INFINITY, logs - boost))
    }

    pub fn poisson(&mut self, shape: &[usize], mean: &Numbers) -> Result<Numbers> {
        let is_small = mean.less(LARGE_MEAN);
        let (small, large) = (is_small.choose(mean, 0.0), is_small.choose(LARGE_MEAN, mean));
        self.either(
            &is_small,
            |this| search(this.unit(shape)?, small.negative().exp(), |count| &small / count),
            |this| this.rejecting(shape, [&large], Self::propose_poisson),
        )
    }

    pub fn binomial(&mut self, shape: &[usize], n: &Numbers, p: &Numbers) -> Result<Numbers> {
        let is_likely = p.greater(0.5);
        let rare = is_likely.choose(1.0 - p, p);
        let is_small = (n * &rare).less(LARGE_MEAN);
        let (few, odds) = (is_small.choose(n, 0.0), &rare / (1.0 - &rare));
        let ratio = |count: f64| (&few - (count - 1.0)) * &odds / count;
        // Where the search serves, the rejection gets parameters with which it ends.
        let stand_ins = [is_small.choose(2.0 * LARGE_MEAN, n), is_small.choose(0.5, &rare)];
        let counts = self.either(
            &is_small,
            |this| search(this.unit(shape)?, (&few * rare.negative().log1p()).exp(), ratio),
            |this| this.rejecting(shape, stand_ins.each_ref(), Self::propose_binomial),
        )?;
        Ok(is_likely.choose(n - &counts, &counts))
    }

    fn either(
        &mut self,
        is_small: &Numbers,
        small: impl FnOnce(&mut Self) -> Result<Numbers>,
        large: impl FnOnce(&mut Self) -> Result<Numbers>,
    ) -> Result<Numbers> {
        if is_small.all()? {
            small(self)
        } else if is_small.any()? {
            Ok(is_small.choose(small(self)?, large(self)?))
        } else {
            large(self)
        }
    }

    /// Proposes a value for each element, and again for those that are rejected, until none is.
    fn rejecting<const N: usize>(
        &mut self,
        shape: &[usize],
        parameters: [&Numbers; N],
        propose: fn(&mut Self, usize, [&Numbers; N]) -> Proposal,
    ) -> Result<Numbers> {
        let count = shape.iter().product();
        let mut flat = parameters.map(Cow::Borrowed);
        for (flat, parameter) in flat.iter_mut().zip(parameters).filter(|_| !shape.is_empty()) {
            *flat = parameter.reshaped(shape, &[count])?;
        }
        let mut attempt = |count, parameters: &[Cow<Numbers>; N]| -> Result<_> {
            let [values, is_accepted] = propose(self, count, parameters.each_ref().map(|each| &**each))?;
            Numbers::eval(&[&values, &is_accepted])?;
            Ok((values, is_accepted.false_positions()?))
        };
        let (mut values, mut pending) = attempt(count, &flat)?;
        while let Some(positions) = pending {
            let mut own = parameters.map(Cow::Borrowed);
            for (own, all) in own.iter_mut().zip(&flat) {
                *own = Cow::Owned(all.take(&positions)?);
            }
            let (new, rejected) = attempt(positions.len(), &own)?;
            values.put(&positions, new)?;
            pending = rejected.map(|rejected| positions.take(&rejected)).transpose()?;
        }
        Ok(if let Numbers::Many(values) = values { Numbers::Many(values.reshaped(shape)) } else { values })
    }

    /// Marsaglia and Tsang (2000), for a shape of 1 or more.
    fn propose_gamma(&mut self, count: usize, [alpha]: [&Numbers; 1]) -> Proposal {
        let (scale, normal) = (alpha - 1.0 / 3.0, self.normal(&[count])?);
        let root = 1.0 + &normal / (9.0 * &scale).sqrt();
        let cube = &root * &root * &root;
        let bound = &normal * &normal * 0.5 + &scale * (1.0 - &cube + cube.log());
        Ok([scale * cube, root.greater(0.0) & self.unit(&[count])?.log().less(bound)])
    }

    fn propose_poisson(&mut self, count: usize, [mean]: [&Numbers; 1]) -> Proposal {
        let b = 0.931 + 2.53 * mean.sqrt();
        let [k, height] = self.hat(count, &(0.02483 * &b - 0.059), &b, mean + 0.43)?;
        let bound = &k * mean.log() - mean - (&k + 1.0).lgamma();
        let is_accepted = k.greater_equal(0.0) & (height + (1.1239 + 1.1328 / (b - 3.4)).log()).less_equal(bound);
        Ok([k, is_accepted])
    }

    fn propose_binomial(&mut self, count: usize, [n, p]: [&Numbers; 2]) -> Proposal {
        let (deviation, mode) = ((n * p * (1.0 - p)).sqrt(), ((n + 1.0) * p).floor());
        let b = 1.15 + 2.53 * &deviation;
        let [k, height] = self.hat(count, &(0.0248 * &b + 0.01 * p - 0.0873), &b, n * p + 0.5)?;
        let at_mode = (&mode + 1.0).lgamma() + (n - &mode + 1.0).lgamma();
        let bound = at_mode - (&k + 1.0).lgamma() - (n - &k + 1.0).lgamma() + (&k - mode) * (p / (1.0 - p)).log();
        let is_under = (height + ((2.83 + 5.1 / b) * deviation).log()).less_equal(bound);
        let is_accepted = k.greater_equal(0.0) & k.less_equal(n) & is_under;
        Ok([k, is_accepted])
    }

    /// A count from the hat of Hörmann's transformed rejection (1993), and the logarithm of a height under it.
    fn hat(&mut self, count: usize, a: &Numbers, b: &Numbers, centre: Numbers) -> Result<[Numbers; 2]> {
        let offset = self.unit(&[count])? - 0.5;
        let margin = 0.5 - offset.abs();
        let k = ((2.0 * a / &margin + b) * offset + centre).floor();
        Ok([k, (self.unit(&[count])? / (a / (&margin * &margin) + b)).log()])
    }
}

/// Exponential numbers from uniform ones.
pub(super) fn exponential(uniform: &Numbers) -> Numbers {
    uniform.negative().log1p().negative()
}

/// The first count whose running chance exceeds `uniform`. `chance` is that of 0, and `ratio(k)` leads on to `k`.
fn search(uniform: Numbers, mut chance: Numbers, ratio: impl Fn(f64) -> Numbers) -> Result<Numbers> {
    let (mut counts, mut left, mut total) = (&uniform * 0.0, &uniform - &chance, 0.0);
    for count in 1..=LONGEST_SEARCH {
        total += chance.shared().unwrap_or(0.0);
        chance = chance * ratio(count.into());
        let mut goes_on = left.greater_equal(0.0);
        // Rounding may leave the sum of all the chances below 1, so the search ends where they stop counting. Those
        // that go on are from about the total up to 1, so a chance that they share tells how it is for all.
        match chance.shared() {
            Some(chance) if chance >= f64::EPSILON => {}
            Some(chance) if chance <= total * f64::EPSILON / 16.0 => break,
            _ => goes_on = goes_on & (&uniform + &chance).greater(&uniform),
        }
        (counts, left) = (counts + &goes_on, left - &chance);
        let is_worth_asking = match goes_on {
            Numbers::Many(_) => chance.shared().is_none() && count % STEPS_PER_WAIT == 0,
            _ => true,
        };
        if is_worth_asking && !goes_on.any()? {
            break;
        }
    }
    Ok(counts)
}
