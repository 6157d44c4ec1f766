//! Permutations and choices.

use std::ops::RangeInclusive;

use smelta_core::{DType, Result, ShapeText, bail};

use super::{Generator, Stream};
use crate::ops::axes::resolve_axis;
use crate::ops::layouts::check_shape;
use crate::ops::unique::unique;
use crate::{Array, Index, Order, Side, s, try_where};

/// With this many items for each that is chosen, drawing again after a repeat costs less than ranking them all.
const SPARSE_RATIO: usize = 16;

/// Positions in a random order, or chosen at random, as int64. [`Array::take`] turns them into elements.
impl Generator {
    /// The integers from 0 up to `count`, in a random order.
    ///
    /// ```
    /// # use smelta::{Device, Order, random::Generator};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// assert_eq!(rng.permutation(4)?.sort(0, Order::Ascending)?.to_vec::<i64>()?, [0, 1, 2, 3]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn permutation(&mut self, count: usize) -> Result<Array> {
        self.draw("permutation", &[count], |stream| stream.order_of_keys(count))
    }

    /// Puts the slices along an axis in a random order.
    ///
    /// ```
    /// # use smelta::{Array, Device, random::Generator};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// let mut pairs = Array::from_slice(&[1, -1, 2, -2, 3, -3], [3, 2], rng.device())?;
    /// rng.shuffle(&mut pairs, 0)?;
    /// assert_eq!(pairs.sum(1)?.to_vec::<i64>()?, [0, 0, 0]); // each row stays whole
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn shuffle(&mut self, array: &mut Array, axis: isize) -> Result<()> {
        self.check_device("shuffle", array)?;
        let axis = resolve_axis("shuffle", axis, array.ndim())?;
        *array = array.take_in_range(&self.permutation(array.shape()[axis])?, axis)?;
        Ok(())
    }

    /// A copy in which each line along an axis has a random order of its own.
    ///
    /// ```
    /// # use smelta::{Array, Device, random::Generator};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// let rows = Array::from_slice(&[1, 2, 3, 10, 20, 30], [2, 3], rng.device())?;
    /// assert_eq!(rng.permuted(&rows, 1)?.sum(1)?.to_vec::<i64>()?, [6, 60]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn permuted(&mut self, array: &Array, axis: isize) -> Result<Array> {
        self.check_device("permuted", array)?;
        resolve_axis("permuted", axis, array.ndim())?;
        self.draw("permuted", array.shape(), |stream| {
            let keys = stream.keys(array.size())?.reshaped(array.shape());
            Ok(crate::sort_by_key(&keys, array, axis, Order::Ascending)?.1)
        })
    }

    /// Integers from 0 up to `count`, which may repeat. They are equally likely, unless each has a probability.
    ///
    /// ```
    /// # use smelta::{Array, Device, random::Generator};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// let chances = Array::from_slice(&[0.9, 0.0, 0.1], [3], rng.device())?;
    /// let counts = rng.choice(3, [1000], Some(&chances))?.bincount(None, 3)?.to_vec::<i64>()?;
    /// assert!(counts[0] > 850 && counts[1] == 0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn choice(&mut self, count: usize, shape: impl AsRef<[usize]>, probabilities: Option<&Array>) -> Result<Array> {
        let shape = shape.as_ref();
        let (chances, _) = self.chances(count, shape, probabilities)?;
        self.draw("choice", shape, |stream| {
            let Some(chances) = chances else {
                return stream.integers(0, count.saturating_sub(1) as u64, shape, DType::Int64);
            };
            // A scan in blocks may round so as to fall, or to rise where there is no chance.
            let ends = try_where(chances.greater(0), chances.cumulative_sum(0)?, 0)?.cumulative_max(0)?;
            ends.searchsorted((1 - stream.unit_array(shape, chances.dtype())?) * ends.slice(s![-1])?, Side::Left)
        })
    }

    /// As [`Generator::choice`], but each is chosen from those that are left. It may wait for the device.
    ///
    /// ```
    /// # use smelta::{Device, random::Generator};
    /// let mut rng = Generator::new(7, &Device::cpu());
    /// let hand = rng.choice_distinct(52, [13], None)?;
    /// assert_eq!(hand.unique_values()?.size(), 13);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn choice_distinct(
        &mut self,
        count: usize,
        shape: impl AsRef<[usize]>,
        probabilities: Option<&Array>,
    ) -> Result<Array> {
        let shape = shape.as_ref();
        let (chances, possible) = self.chances(count, shape, probabilities)?;
        let wanted = shape.iter().product();
        if wanted > possible {
            bail!(InvalidArgument, "choice: {wanted} can't be chosen from {possible} without replacement");
        }
        self.draw("choice", shape, |stream| {
            if chances.is_none() && wanted <= count / SPARSE_RATIO {
                return Ok(stream.first_distinct(count, wanted)?.reshaped(shape));
            }
            check_shape("choice", &[count])?;
            let keys = match chances {
                None => stream.keys(count)?,
                // The first of some exponential clocks to ring. Logarithms keep tiny chances apart from none.
                Some(chances) => {
                    chances.log() - (-(-stream.unit_array(&[count], chances.dtype())?).log1p()).maximum(1e-30).log()
                }
            };
            Ok(keys.top_k(wanted, 0)?.1.reshaped(shape))
        })
    }

    pub(super) fn check_device(&self, name: &str, array: &Array) -> Result<()> {
        if *array.device() != self.device {
            bail!(Device, "{name}: the generator is on {}, and the array on {}", self.device, array.device());
        }
        Ok(())
    }

    /// Checked probabilities in the default float, and how many integers can be chosen.
    fn chances(&self, count: usize, shape: &[usize], probabilities: Option<&Array>) -> Result<(Option<Array>, usize)> {
        check_shape("choice", shape)?;
        if i64::try_from(count).is_err() {
            bail!(InvalidArgument, "choice: {count} items are more than int64 can number");
        }
        if count == 0 && !shape.contains(&0) {
            bail!(InvalidArgument, "choice: there is nothing to choose from");
        }
        let Some(given) = probabilities else { return Ok((None, count)) };
        self.check_device("choice", given)?;
        if given.shape() != [count] {
            bail!(Shape, "choice: probabilities of shape {} don't match {count} items", ShapeText(given.shape()));
        }
        let chances = given.convert("choice", self.device.default_float())?;
        let facts = [chances.sum(0)?, chances.less(0).any(0)?, chances.greater(0).sum(0)?];
        crate::eval(&facts)?;
        if facts[1].item()? {
            bail!(InvalidArgument, "choice: a probability can't be negative");
        }
        // The square root of the type's precision, as in NumPy.
        let tolerance = match given.dtype() {
            DType::Float16 => 3.2e-2,
            DType::Float32 => 3.5e-4,
            _ => 1.5e-8,
        };
        let total = facts[0].to_scalars()?[0];
        if !(1.0 - tolerance..=1.0 + tolerance).contains(&total.parts().0) {
            bail!(InvalidArgument, "choice: the probabilities must add up to 1, not {total}");
        }
        Ok((Some(chances), facts[2].item::<i64>()? as usize))
    }
}

impl Stream {
    /// The first `wanted` different integers below `count`, in the order in which they are drawn.
    fn first_distinct(self, count: usize, wanted: usize) -> Result<Array> {
        let mut length = wanted + wanted / 8;
        loop {
            check_shape("choice", &[length])?;
            let drawn = self.integers(0, count.saturating_sub(1) as u64, &[length], DType::Int64)?;
            let (_, [firsts, ..]) = unique(&drawn, None, false, [true, false, false])?;
            let firsts = firsts.expect("they were asked for");
            if firsts.size() >= wanted {
                return drawn.take_in_range(&firsts.sort(0, Order::Ascending)?.slice(s![..wanted])?, 0);
            }
            length *= 2;
        }
    }
}

/// The counts at which sorting by half of each key repays a wait, and few keys tie in that half.
const SORTED_BY_HALVES: RangeInclusive<usize> = 1 << 20..=1 << 30;

impl Stream {
    /// The stable `argsort` of the first keys. A GPU's sort takes a pass for each byte, so there it goes by their high
    /// halves, and then sorts those that tie again.
    fn order_of_keys(self, count: usize) -> Result<Array> {
        let keys = self.keys(count)?;
        if keys.is_on_host() || !SORTED_BY_HALVES.contains(&count) {
            return keys.argsort(0, Order::Ascending);
        }
        let (halves, positions) =
            ((keys >> 32).astype(DType::UInt32)?, self.positions(&[count]).astype(DType::UInt32)?);
        let (halves, order) = crate::sort_by_key(&halves, &positions, 0, Order::Ascending)?;
        let places = (halves.equal(halves.roll(1, 0)?) | halves.equal(halves.roll(-1, 0)?)).nonzero()?.remove(0);
        let tied = order.take_in_range(&places, 0)?.astype(DType::Int64)?;
        let (_, tied) = crate::sort_by_key(&self.words_at(tied.clone(), DType::UInt64), &tied, 0, Order::Ascending)?;
        let mut order = order.astype(DType::Int64)?;
        order.set([Index::Array(places)], tied)?;
        Ok(order)
    }
}
