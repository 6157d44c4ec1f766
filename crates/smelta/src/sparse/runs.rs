//! Runs of consecutive entries, laid end to end.

use smelta_core::Result;

use super::build::counter;
use super::indices::index_type;
use super::rows::{rows_of, running_starts};
use crate::{Array, s};

/// Some of the runs that an array is divided into, laid end to end.
pub(super) struct Runs {
    pub starts: Array,
    /// For each element, the number of its run among those chosen, and its position in the array.
    pub owners: Array,
    pub members: Array,
}

impl Runs {
    /// The `chosen` ones among the runs that `all_starts` bounds.
    pub fn new(all_starts: &Array, chosen: &Array) -> Result<Self> {
        Self::measured(all_starts, chosen, Self::measure(all_starts, chosen)?)
    }

    /// Where they will start, as int64, and their total length.
    pub fn measure(all_starts: &Array, chosen: &Array) -> Result<(Array, usize)> {
        let ends = all_starts.slice(s![1..])?.take_in_range(chosen, 0)?;
        let starts = running_starts(&(ends - all_starts.take_in_range(chosen, 0)?))?;
        let count = starts.slice(s![-1])?.to_count()?;
        Ok((starts, count))
    }

    pub fn measured(all_starts: &Array, chosen: &Array, (starts, count): (Array, usize)) -> Result<Self> {
        let firsts = all_starts.take_in_range(chosen, 0)?;
        let dtype = index_type(count.max(chosen.size())).promote(all_starts.dtype());
        let starts = starts.astype(dtype)?;
        let owners = rows_of(&starts, count)?;
        let shifts = (firsts - starts.slice(s![..-1])?).take_in_range(&owners, 0)?;
        Ok(Self { members: counter(count, dtype, chosen.device())? + shifts, starts, owners })
    }
}
