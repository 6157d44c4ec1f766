//! Compressed rows, which are what every algorithm reads.

use std::sync::Arc;

use once_cell::sync::OnceCell;
use smelta_core::{Csr, DType, Reduction, Result};

use super::Triplets;
use super::indices::index_type;
use super::product::Storages;
use crate::{Array, Order, Side, concat, s, sort_by_key};

/// The CSR format, in which each row's columns ascend and don't repeat. Kernels rely on that and on their range, so no
/// other library can write to the indices.
#[derive(Clone)]
pub(super) struct Rows {
    pub shape: [usize; 2],
    /// Where each row's entries start, and where the last row's end. These and the columns are stored in order, and
    /// have the [`index_type`] of the shape and the number of entries.
    pub starts: Array,
    pub columns: Array,
    /// They may be pending.
    pub values: Array,
    pub storages: Arc<Storages>,
    longest: Arc<OnceCell<usize>>,
}

impl Rows {
    /// The arrays are as the fields say, but may be pending, and the indices may be of any integer type.
    pub fn new(shape: [usize; 2], starts: &Array, columns: &Array, values: Array) -> Result<Self> {
        let dtype = index_type(shape[0].max(shape[1]).max(values.size()));
        let (starts, columns) = (unshared(starts.astype(dtype)?), unshared(columns.astype(dtype)?));
        crate::eval([&starts, &columns])?;
        Ok(Self { shape, starts, columns, values, storages: Arc::default(), longest: Arc::default() })
    }

    /// From entries that are in order, with no place twice.
    pub fn from_ordered(shape: [usize; 2], rows: &Array, columns: &Array, values: Array) -> Result<Self> {
        Self::new(shape, &starts_of(rows, shape[0])?, columns, values)
    }

    /// Sorts the entries, and adds those at one place in the order that they were given.
    pub fn from_triplets(Triplets { shape, rows, columns, values }: &Triplets) -> Result<Self> {
        let (rows, columns) = (rows.astype(index_type(shape[0]))?, columns.astype(index_type(shape[1]))?);
        let bits = usize::BITS - shape[1].saturating_sub(1).leading_zeros();
        let Some(places) = shape[0].checked_mul(1 << bits).filter(|&places| places < 1 << 63) else {
            let order = crate::lexsort([&columns, &rows], 0)?;
            let [rows, columns, values] = [&rows, &columns, values].map(|array| array.take_in_range(&order, 0));
            return Self::from_sorted(*shape, &rows?, &columns?, values?);
        };
        let keys = (rows.astype(index_type(places))? << bits) | columns.astype(index_type(places))?;
        let (keys, values) = sort_by_key(&keys, values, 0, Order::Ascending)?;
        Self::from_sorted(*shape, &(&keys >> bits), &(&keys & ((1i64 << bits) - 1)), values)
    }

    /// From entries that are in order. Those at one place are added.
    pub fn from_sorted(shape: [usize; 2], rows: &Array, columns: &Array, values: Array) -> Result<Self> {
        let count = values.size();
        if count < 2 {
            return Self::from_ordered(shape, rows, columns, values);
        }
        let changes = |indices: &Array| indices.slice(s![1..])?.try_not_equal(indices.slice(s![..-1])?);
        let edge = Array::ones([1], DType::Bool, values.device())?;
        let bounds = concat([&edge, &(changes(rows)? | changes(columns)?), &edge], 0)?.true_positions()?;
        if bounds.size() > count {
            return Self::from_ordered(shape, rows, columns, values);
        }
        let firsts = bounds.slice(s![..-1])?;
        let sums = sum_segments(&values, &firsts, &(bounds.slice(s![1..])? - &firsts))?;
        sums.eval()?;
        Self::from_ordered(shape, &rows.take_in_range(&firsts, 0)?, &columns.take_in_range(&firsts, 0)?, sums)
    }

    /// The number of entries.
    pub fn count(&self) -> usize {
        self.values.size()
    }

    /// The entries in each row.
    pub fn lengths(&self) -> Result<Array> {
        self.starts.slice(s![1..])?.try_subtract(self.starts.slice(s![..-1])?)
    }

    /// The entries in the longest row. Only the first call waits.
    pub fn longest(&self) -> Result<usize> {
        let measure = || if self.count() == 0 { Ok(0) } else { self.lengths()?.max(..)?.to_count() };
        self.longest.get().copied().map_or_else(|| measure().map(|longest| *self.longest.get_or_init(|| longest)), Ok)
    }

    /// The row of each entry.
    pub fn entry_rows(&self) -> Result<Array> {
        rows_of(&self.starts, self.count())
    }

    pub fn triplets(&self) -> Result<Triplets> {
        let (columns, values) = (self.columns.clone(), self.values.clone());
        Ok(Triplets { shape: self.shape, rows: self.entry_rows()?, columns, values })
    }

    /// The same places, with a vector of other values.
    pub fn with_values(&self, values: Array) -> Self {
        assert_eq!(values.shape(), [self.count()]);
        Self { values, storages: Arc::default(), ..self.clone() }
    }

    /// The same with its values stored as a whole node.
    pub fn stored(&self) -> Result<Self> {
        let values = unshared(self.values.clone());
        values.eval()?;
        Ok(Self { values, ..self.clone() })
    }

    /// For a back end. It is [`stored`](Self::stored), and has entries and int32 indices.
    pub fn csr(&self) -> Csr<'_> {
        let [starts, columns, values] =
            [&self.starts, &self.columns, &self.values].map(|array| array.elements().buffer);
        Csr { shape: self.shape, starts, columns, values }
    }

    /// The entries where a vector of bools is true.
    pub fn filter(&self, keeps: &Array) -> Result<Self> {
        let kept = keeps.true_positions()?;
        if kept.size() == self.count() {
            return Ok(self.clone());
        }
        let starts = kept.searchsorted(&self.starts, Side::Left)?;
        let values = self.values.take_in_range(&kept, 0)?;
        values.eval()?;
        Self::new(self.shape, &starts, &self.columns.take_in_range(&kept, 0)?, values)
    }

    /// Folds a term for each entry along each row. An empty row gives the identity.
    pub fn fold(&self, op: Reduction, terms: &Array) -> Result<Array> {
        let (starts, lengths) = (self.starts.slice(s![..-1])?, self.lengths()?);
        let lengths = lengths.astype(DType::Int64)?.known_below(self.longest()? + 1);
        terms.reduce_segments(op, 0, &starts.astype(DType::Int64)?, &lengths)
    }

    pub fn transposed(&self) -> Result<Self> {
        // The sort is stable, so rows stay in order within each column.
        let (columns, order) = self.columns.sorted_rows_with(None, Order::Ascending)?;
        let values = self.values.take_in_range(&order, 0)?;
        values.eval()?;
        let rows = self.entry_rows()?.take_in_range(&order, 0)?;
        Self::from_ordered([self.shape[1], self.shape[0]], &columns, &rows, values)
    }
}

/// The same elements as a whole node that no other library can write.
pub(super) fn unshared(array: Array) -> Array {
    if array.view.is_some() || crate::sharing::is_shared(&array) { array.copied() } else { array }
}

/// The row of each of `count` entries, in the type of `starts`, which rise from 0 to `count`.
pub(super) fn rows_of(starts: &Array, count: usize) -> Result<Array> {
    if count == 0 {
        return Array::zeros([0], starts.dtype(), starts.device());
    }
    // An entry's row is the number of those that have ended by then.
    let ending = starts.slice(s![1..])?.totals_by_integer(count + 1, None)?.slice(s![..count])?;
    ending.cumulative_sum(0)?.astype(starts.dtype())
}

/// Where each of `height` rows starts among entries whose `rows` ascend.
pub(super) fn starts_of(rows: &Array, height: usize) -> Result<Array> {
    if rows.size() == 0 {
        return Array::zeros([height + 1], DType::Int64, rows.device());
    }
    running_starts(&rows.totals_by_integer(height, None)?)
}

/// Where each of some runs starts if they are laid end to end, and where the last ends, as int64.
pub(super) fn running_starts(lengths: &Array) -> Result<Array> {
    let zero = Array::zeros([1], DType::Int64, lengths.device())?;
    concat([zero, lengths.astype(DType::Int64)?], 0)?.cumulative_sum(0)
}

/// As SciPy adds entries: in their own type, with bools joined by `or`.
fn sum_segments(values: &Array, starts: &Array, counts: &Array) -> Result<Array> {
    match values.dtype() {
        DType::Bool => values.reduce_segments(Reduction::Max, 0, starts, counts),
        narrow if narrow.size() < 4 => sum_segments(&values.astype(DType::Int32)?, starts, counts)?.astype(narrow),
        _ => values.reduce_segments(Reduction::Sum, 0, starts, counts),
    }
}
