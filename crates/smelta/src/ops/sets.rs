//! Arrays as sets.

use smelta_core::{DType, Result};

use super::unique::unique;
use crate::{Array, Index, Order, concat, s};

/// Operations on the sets of two arrays' elements, which give ascending vectors and wait for the device. With
/// `assume_unique`, neither array repeats an element, which saves sorting each.
impl Array {
    /// The elements that are in either. All NaNs count as one.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3, 1, 3], [3], &Device::cpu())?;
    /// assert_eq!(x.union1d(&(&x + 2))?.to_vec::<i32>()?, [1, 3, 5]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn union1d(&self, other: &Self) -> Result<Self> {
        concat([self.flattened(), other.flattened()], 0)?.as_set(false)
    }

    /// The elements that are in both.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3, 1, 3], [3], &Device::cpu())?;
    /// assert_eq!(x.intersect1d(&(&x + 2), false)?.to_vec::<i32>()?, [3]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn intersect1d(&self, other: &Self, assume_unique: bool) -> Result<Self> {
        let both = concat([self.as_set(assume_unique)?, other.as_set(assume_unique)?], 0)?.sort(0, Order::Ascending)?;
        both.slice(s![..-1])?.kept(both.equals_next()?)
    }

    /// The same, and the int64 position at which each first occurs in either flattened array.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3, 1, 3], [3], &Device::cpu())?;
    /// let [_, here, there] = x.intersect1d_with_indices(&(&x + 2), false)?;
    /// assert_eq!((here.item::<i64>()?, there.item::<i64>()?), (0, 1));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn intersect1d_with_indices(&self, other: &Self, assume_unique: bool) -> Result<[Self; 3]> {
        let with_positions = |array: &Self| -> Result<_> {
            if assume_unique {
                return Ok((array.flattened(), array.counter(&[array.size()])));
            }
            let (values, [firsts, ..]) = unique(array, None, true, [true, false, false])?;
            Ok((values, firsts.expect("they were asked for")))
        };
        let ((own, here), (others, there)) = (with_positions(self)?, with_positions(other)?);
        let (both, positions) = (concat([own, others], 0)?, concat([here, there], 0)?);
        // The sort is stable, so of two that tie, this array's comes first.
        let (both, positions) = crate::sort_by_key(&both, &positions, 0, Order::Ascending)?;
        let ties = both.equals_next()?.true_positions()?;
        Ok([
            both.take_in_range(&ties, 0)?,
            positions.take_in_range(&ties, 0)?,
            positions.take_in_range(&(ties + 1), 0)?,
        ])
    }

    /// The elements that are in this one alone. With `assume_unique` they keep their order.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3, 1, 3], [3], &Device::cpu())?;
    /// assert_eq!(x.setdiff1d(&(&x + 2), false)?.to_vec::<i32>()?, [1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn setdiff1d(&self, other: &Self, assume_unique: bool) -> Result<Self> {
        let own = self.as_set(assume_unique)?;
        own.kept(!own.isin(other)?)
    }

    /// The elements that are in just one.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3, 1, 3], [3], &Device::cpu())?;
    /// assert_eq!(x.setxor1d(&(&x + 2), false)?.to_vec::<i32>()?, [1, 5]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn setxor1d(&self, other: &Self, assume_unique: bool) -> Result<Self> {
        let both = concat([self.as_set(assume_unique)?, other.as_set(assume_unique)?], 0)?.sort(0, Order::Ascending)?;
        let end = Self::zeros([both.size().min(1)], DType::Bool, self.device())?;
        let ties = concat([&end, &both.equals_next()?, &end], 0)?;
        both.kept(!(ties.slice(s![1..])? | ties.slice(s![..-1])?))
    }

    fn as_set(&self, is_unique: bool) -> Result<Self> {
        Ok(if is_unique { self.flattened() } else { unique(self, None, true, [false; 3])?.0 })
    }

    fn equals_next(&self) -> Result<Self> {
        self.slice(s![..-1])?.try_equal(self.slice(s![1..])?)
    }

    fn kept(&self, mask: Self) -> Result<Self> {
        self.slice([Index::Array(mask)])
    }
}
