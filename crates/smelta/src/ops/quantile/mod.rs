//! Medians and quantiles.

pub(crate) mod fractions;
pub(crate) mod method;

use smelta_core::{Class, Result, Shape};

use self::fractions::{Fractions, Nans};
use self::method::QuantileMethod;
use super::nan::not_nan;
use crate::{Array, Axes, Operand, Order, s, try_where};

/// How many elements count in each row of a matrix. Once it is sorted, they come first.
enum Counts {
    Same(usize),
    /// A column of int64.
    Each(Array),
}

/// The order statistics. Each takes [`Axes`] as a reduction does, and gives NaN where there is one among the elements,
/// unless its name says that it skips them.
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
        self.middle("median", &axes.into(), Nans::Spread)
    }

    /// The median of the elements that aren't NaN.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[4.0, f64::NAN, 1.0, 2.0], [4], &Device::cpu())?;
    /// assert_eq!(x.nanmedian(..)?.item::<f64>()?, 2.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanmedian(&self, axes: impl Into<Axes>) -> Result<Self> {
        self.middle("nanmedian", &axes.into(), Nans::Skip)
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
        Fractions::new("quantile", q.as_input(), 1.0)?.quantiles(self, &axes.into(), method, Nans::Spread)
    }

    /// The quantiles of the elements that aren't NaN.
    ///
    /// ```
    /// # use smelta::{Array, Device, QuantileMethod};
    /// let x = Array::from_slice(&[4.0, f64::NAN, 1.0, 2.0], [4], &Device::cpu())?;
    /// assert_eq!(x.nanquantile(0.75, .., QuantileMethod::Linear)?.item::<f64>()?, 3.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanquantile(&self, q: impl Operand, axes: impl Into<Axes>, method: QuantileMethod) -> Result<Self> {
        Fractions::new("nanquantile", q.as_input(), 1.0)?.quantiles(self, &axes.into(), method, Nans::Skip)
    }

    /// As [`Array::quantile`], with `q` from 0 to 100.
    ///
    /// ```
    /// # use smelta::{Array, Device, QuantileMethod};
    /// let x = Array::from_slice(&[4, 1, 2], [3], &Device::cpu())?;
    /// assert_eq!(x.percentile(75, .., QuantileMethod::Linear)?.item::<f64>()?, 3.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn percentile(&self, q: impl Operand, axes: impl Into<Axes>, method: QuantileMethod) -> Result<Self> {
        Fractions::new("percentile", q.as_input(), 100.0)?.quantiles(self, &axes.into(), method, Nans::Spread)
    }

    /// The percentiles of the elements that aren't NaN.
    ///
    /// ```
    /// # use smelta::{Array, Device, QuantileMethod};
    /// let x = Array::from_slice(&[4.0, f64::NAN, 1.0, 2.0], [4], &Device::cpu())?;
    /// assert_eq!(x.nanpercentile(75, .., QuantileMethod::Linear)?.item::<f64>()?, 3.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn nanpercentile(&self, q: impl Operand, axes: impl Into<Axes>, method: QuantileMethod) -> Result<Self> {
        Fractions::new("nanpercentile", q.as_input(), 100.0)?.quantiles(self, &axes.into(), method, Nans::Skip)
    }

    /// The least elements at which the running share of the weights reaches `q`: [`QuantileMethod::InvertedCdf`].
    /// The weights are as for [`Array::average`], and can't be negative. Checking them waits for the device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[4, 1, 2], [3], &Device::cpu())?;
    /// assert_eq!(x.weighted_quantile(0.5, &x, ..)?.item::<i32>()?, 4);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn weighted_quantile(&self, q: impl Operand, weights: &Self, axes: impl Into<Axes>) -> Result<Self> {
        Fractions::new("quantile", q.as_input(), 1.0)?.weighted_quantiles(self, weights, &axes.into(), Nans::Spread)
    }

    fn middle(&self, name: &str, axes: &Axes, nans: Nans) -> Result<Self> {
        let (rows, shape) = self.merged_into_rows(name, axes)?;
        let (sorted, middle) = match rows.counts(nans)? {
            Counts::Same(count) => {
                let sorted = rows.sorted_about(&[(count as f64 - 1.0) / 2.0])?;
                let middle = sorted.slice(s![.., count.saturating_sub(1) / 2..count / 2 + 1])?.mean(1)?;
                (sorted, middle)
            }
            Counts::Each(counts) => {
                let sorted = rows.sorted_rows(Order::Ascending)?;
                let below = sorted.take_from_rows_in_range(&((&counts - 1).maximum(0) >> 1))?.without_half();
                let above = sorted.take_from_rows_in_range(&(counts >> 1))?.without_half();
                let middle = try_where(below.equal(&above), &below, (&below + &above) / 2)?.astype(self.dtype())?;
                (sorted, middle)
            }
        };
        sorted.finish_statistic(middle, &shape, nans)
    }

    /// How many elements count in these rows. The CPU looks whether all have as many, since it then needn't sort them.
    fn counts(&self, nans: Nans) -> Result<Counts> {
        if nans == Nans::Spread || self.dtype().class() < Class::Float || self.size() == 0 {
            return Ok(Counts::Same(self.shape()[1]));
        }
        let counts = not_nan(self).sum(Axes::keep(1))?;
        if self.is_on_host() {
            let all = counts.to_vec::<i64>()?;
            if all[0] > 0 && all.iter().all(|&count| count == all[0]) {
                return Ok(Counts::Same(all[0] as usize));
            }
        }
        Ok(Counts::Each(counts))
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
        let mut places: Vec<_> = sides.chain((self.dtype().class() >= Class::Float).then_some(last)).collect();
        places.sort_unstable();
        self.partitioned_rows(&places)
    }

    /// Spreads the NaNs of these sorted rows to `result`, and stores it, so that the rows can be freed.
    fn finish_statistic(&self, mut result: Self, shape: &[usize], nans: Nans) -> Result<Self> {
        if nans == Nans::Spread && self.dtype().class() >= Class::Float && self.size() > 0 {
            let last = self.slice(s![.., -1])?;
            result = try_where(last.isnan(), &last, result)?;
        }
        let result = result.copied();
        result.eval()?;
        Ok(result.reshaped(shape))
    }
}
