//! The largest few elements.

use smelta_core::{MAX_RANK, Result, Shape, bail};

use crate::{Array, Order, concat, s};

/// A row is narrowed down by chunks if it is this long, and this many times longer than what is wanted of it.
const MIN_CHUNKED_LENGTH: usize = 512;
const MIN_CHUNKED_RATIO: usize = 64;

impl Array {
    /// The `k` largest elements along an axis, largest first, and their int64 positions.
    /// NaN counts as the largest value, and of ties the earlier comes first.
    ///
    /// ```
    /// use smelta::{Array, Device};
    ///
    /// let (values, positions) = Array::from_slice(&[3, 9, 1, 9], [4], &Device::default())?.top_k(3, -1)?;
    /// assert_eq!((values.to_vec::<i32>()?, positions.to_vec::<i64>()?), (vec![9, 9, 3], vec![1, 3, 0]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn top_k(&self, k: usize, axis: isize) -> Result<(Self, Self)> {
        self.require_order("top_k")?;
        let rows = self.as_rows("top_k", axis)?;
        let length = rows.shape()[rows.ndim() - 1];
        if k > length {
            bail!(InvalidArgument, "top_k: k is {k}, and the axis has only {length} elements");
        }
        let (values, positions) = if k == 0 { rows.slice(s![Ellipsis, ..0])? } else { rows }.top_of_rows(k)?;
        let (values, positions) = (values.rows_along(axis)?, positions.rows_along(axis)?);
        // Otherwise they would keep whole sorted rows alive.
        let compact = |part: Self| if part.size() < part.node.layout.size() { part.copied() } else { part };
        let (values, positions) = (compact(values), compact(positions));
        crate::eval([&values, &positions])?;
        Ok((values, positions))
    }

    /// Only the `k` chunks with the greatest maxima can hold the `k` greatest elements: each element of another
    /// chunk has one ahead of it in every one of those.
    fn top_of_rows(&self, k: usize) -> Result<(Self, Self)> {
        let (&length, outer) = self.shape().split_last().expect("rows have an axis");
        let is_worth_chunks = length >= MIN_CHUNKED_LENGTH.max(k.saturating_mul(MIN_CHUNKED_RATIO));
        if !is_worth_chunks || self.size() == 0 || self.ndim() == MAX_RANK {
            let (values, positions) = self.sorted_rows_with(None, Order::Descending)?;
            return Ok((values.slice(s![Ellipsis, ..k])?, positions.slice(s![Ellipsis, ..k])?));
        }
        // This width leaves about as many maxima as candidates.
        let width = 1 << (length / k).isqrt().ilog2();
        let (chunks, spare) = (length / width, length % width);
        let shape = |row: &[usize]| -> Shape { outer.iter().chain(row).copied().collect() };

        let rows = self.stored()?;
        let maxima = rows.slice(s![Ellipsis, ..chunks * width])?.reshaped(&shape(&[chunks, width])).max(-1)?;
        let chosen = maxima.top_of_rows(k)?.1.sorted_rows(Order::Ascending)?;
        let in_chosen = (chosen.expand_dims(-1)? * width + self.counter(&[width])).reshaped(&shape(&[k * width]));
        let in_spare = (self.counter(&[spare]) + chunks * width).broadcast_to(shape(&[spare]))?;
        let candidates = concat([in_chosen, in_spare], -1)?;
        let (values, places) = rows.take_from_rows_in_range(&candidates)?.top_of_rows(k)?;
        Ok((values, candidates.take_from_rows_in_range(&places)?))
    }
}
