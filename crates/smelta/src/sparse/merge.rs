//! Finding places among a matrix's entries, and the union of two matrices' places.

use smelta_core::{Reduction, Repeats, Result};

use super::build::counter;
use super::indices::index_type;
use super::rows::{Rows, running_starts};
use crate::internal::{cumulative, is_same};
use crate::operand::Input;
use crate::{Array, s, try_where};

/// Where some places are among a matrix's entries.
pub(super) struct Found {
    /// The number of entries before each place.
    pub positions: Array,
    pub is_stored: Array,
}

impl Rows {
    /// Finds places that are in range, by bisecting their rows. It has at least one entry.
    pub fn search(&self, rows: &Array, columns: &Array) -> Result<Found> {
        let (mut positions, ends) = (self.starts.take_in_range(rows, 0)?, self.starts.slice(s![1..])?);
        let (ends, last) = (ends.take_in_range(rows, 0)?, self.count() - 1);
        for bit in (0..=self.longest()?.ilog2()).rev() {
            // A step that would leave the row stops at its end, so no sum overflows.
            let next = &positions + (&ends - &positions).minimum(1i64 << bit);
            let is_before = self.columns.take_in_range(&(&next - 1).maximum(0), 0)?.less(columns);
            positions = try_where(is_before, next, positions)?;
        }
        let is_stored = positions.less(ends) & self.columns.take_in_range(&positions.minimum(last), 0)?.equal(columns);
        crate::eval([&positions, &is_stored])?;
        Ok(Found { positions, is_stored })
    }

    /// The values at some places in range, with zero where it has no entry.
    pub fn values_at(&self, rows: &Array, columns: &Array) -> Result<Array> {
        if self.count() == 0 || rows.size() == 0 {
            return Array::zeros(rows.shape(), self.values.dtype(), rows.device());
        }
        let Found { positions, is_stored } = self.search(rows, columns)?;
        try_where(is_stored, self.values.take_in_range(&positions.minimum(self.count() - 1), 0)?, false)
    }

    /// This and another of its shape, each with zeros stored where only the other has entries.
    pub fn aligned(&self, other: &Self) -> Result<[Self; 2]> {
        if other.count() > self.count() {
            return other.aligned(self).map(|[other, own]| [own, other]);
        }
        if self.has_places_of(other)? {
            return Ok([self.clone(), self.with_values(other.values.clone())]);
        }
        if self.suits_loops() && other.suits_loops() && self.values.dtype() == other.values.dtype() {
            return self.aligned_by_loops(other);
        }
        let spread = |count: usize, places: &Array, values: &Array| {
            let mut all = Array::zeros([count], values.dtype(), values.device())?;
            all.scatter_in_range(places, Input::Array(values), Repeats::Never).map(|()| all)
        };
        if other.count() == 0 {
            let zeros = Array::zeros([self.count()], other.values.dtype(), other.values.device())?;
            return Ok([self.clone(), self.with_values(zeros)]);
        }
        let Found { positions, is_stored } = self.search(&other.entry_rows()?, &other.columns)?;
        let added = running_starts(&!&is_stored)?;
        let count = self.count() + added.slice(s![-1])?.item::<i64>()? as usize;
        if count == self.count() {
            return Ok([self.clone(), self.with_values(spread(count, &positions, &other.values)?)]);
        }
        let (dtype, device) = (index_type(count), self.values.device());
        let places = (positions + added.slice(s![..-1])?).astype(dtype)?;
        let is_added = spread(count, &places, &!is_stored)?;
        let before = cumulative(&is_added, Reduction::Sum, 0, Some(dtype), false)?;
        let sources = (counter(count, dtype, device)? - before).maximum(0);
        let mut columns = self.columns.take_in_range(&sources, 0)?;
        let values = try_where(is_added, false, self.values.take_in_range(&sources, 0)?)?;
        crate::eval([&columns, &values])?;
        columns.scatter_in_range(&places, Input::Array(&other.columns.astype(columns.dtype())?), Repeats::Never)?;
        let own = Self::new(self.shape, &(added.take_in_range(&other.starts, 0)? + &self.starts), &columns, values)?;
        let other = own.with_values(spread(count, &places, &other.values)?);
        Ok([own, other])
    }

    fn has_places_of(&self, other: &Self) -> Result<bool> {
        let are_equal = |own, other| if is_same(own, other) { Ok(true) } else { own.array_equal(other, false) };
        Ok(self.count() == other.count()
            && are_equal(&self.starts, &other.starts)?
            && are_equal(&self.columns, &other.columns)?)
    }
}
