//! Parts of a matrix: diagonals, triangles, rows, columns and single elements.

use std::ops::Range;

use smelta_core::{DType, Repeats, Result, ShapeText, bail};

use super::build::{counter, diagonal_of};
use super::indices::index_type;
use super::row_loops::MIN_ENTRIES;
use super::rows::{Rows, running_starts};
use super::runs::Runs;
use super::{Matrix, Triplets};
use crate::operand::Input;
use crate::ops::layouts;
use crate::ops::promote::common_runtime;
use crate::{Array, Index, Order, Side, s, try_where};

impl Matrix {
    /// The elements on the diagonal that is `offset` above the main one.
    pub fn diagonal(&self, offset: isize) -> Result<Array> {
        let [rows, columns] = self.diagonal_places(offset)?;
        self.elements_in_range(&rows, &columns)
    }

    /// Its entries on and below the diagonal that is `offset` above the main one.
    pub fn tril(&self, offset: isize) -> Result<Self> {
        self.map_given(|rows, is_transposed| {
            let heights = (&rows.columns - rows.entry_rows()?).astype(DType::Int64)?;
            rows.filter(&if is_transposed { -heights } else { heights }.less_equal(offset))
        })
    }

    /// Its entries on and above that diagonal.
    pub fn triu(&self, offset: isize) -> Result<Self> {
        Ok(self.transpose().tril(offset.saturating_neg())?.transpose())
    }

    /// The part that an index picks along each axis: a range with any step, a vector of integers, or a mask. A single
    /// integer leaves an axis of length 1. Two vectors pick every pair, unlike those of [`Matrix::elements`].
    ///
    /// ```
    /// # use smelta::{DType, Device, s, sparse::Matrix};
    /// let part = Matrix::identity(4, DType::Int32, &Device::default())?.slice(s![1..3, ..;2])?;
    /// assert_eq!(part.to_dense()?.to_vec::<i32>()?, [0, 0, 0, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn slice(&self, [rows, columns]: [Index; 2]) -> Result<Self> {
        let mut picks = [self.pick(0, &rows)?, self.pick(1, &columns)?];
        self.map_given(|rows, is_transposed| {
            picks.rotate_left(is_transposed.into());
            rows.with_rows(&picks[0])?.with_columns(&picks[1])
        })
    }

    /// The rows that a vector of integers or a mask picks.
    pub fn take_rows(&self, rows: &Array) -> Result<Self> {
        self.slice([rows.clone().into(), (..).into()])
    }

    /// The element at one place, with no axes. A negative index counts from the end.
    pub fn element(&self, row: isize, column: isize) -> Result<Array> {
        let mut place = [self.resolve(0, row)?, self.resolve(1, column)?];
        let (rows, is_transposed) = self.given();
        place.rotate_left(is_transposed.into());
        let span = rows.span(place[0]..place[0] + 1)?;
        let columns = rows.columns.slice(s![span.clone()])?;
        let nth = columns.searchsorted(place[1], Side::Left)?.item::<i64>()? as usize;
        if nth < span.len() && columns.slice(s![nth])?.equal(place[1]).item()? {
            return rows.values.slice(s![span.start + nth]);
        }
        Array::zeros([], self.dtype(), self.device())
    }

    /// The elements at the places that two arrays of integers name. Those broadcast.
    pub fn elements(&self, rows: &Array, columns: &Array) -> Result<Array> {
        let shape = layouts::broadcast_shapes("index", &[rows.shape(), columns.shape()])?;
        let [rows, columns] = self.places(rows, columns, &shape)?;
        Ok(self.elements_in_range(&rows, &columns)?.reshaped(&shape))
    }

    /// With values stored at such places, even if they are zeros. Of several for one place, the last counts.
    pub fn with_elements(&self, rows: &Array, columns: &Array, values: &Array) -> Result<Self> {
        let shape = layouts::broadcast_shapes("index", &[rows.shape(), columns.shape()])?;
        common_runtime("assignment", &[Input::Array(&self.given().0.values), Input::Array(values)])?;
        let mut places = self.places(rows, columns, &shape)?;
        let values = values.broadcast_to(&shape)?.astype(self.dtype())?.flattened();
        if values.size() == 0 {
            return Ok(self.clone());
        }
        self.map_given(|own, is_transposed| {
            places.rotate_left(is_transposed.into());
            let [rows, columns] = places;
            let found = if own.count() > 0 { Some(own.search(&rows, &columns)?) } else { None };
            let (own, found) = match found {
                Some(found) if found.is_stored.all(..)?.item()? => (own.clone(), found),
                _ => {
                    let added = Triplets { shape: own.shape, rows, columns, values: values.zeros_like() };
                    let [own, _] = own.aligned(&Rows::from_triplets(&added)?)?;
                    let found = own.search(&added.rows, &added.columns)?;
                    (own, found)
                }
            };
            let mut all = own.values.clone();
            all.scatter_in_range(&found.positions, Input::Array(&values), Repeats::LastWins)?;
            Ok(own.with_values(all))
        })
    }

    /// With values stored on the diagonal that is `offset` above the main one. A single number fills it. A vector
    /// fills as much of it as it can.
    pub fn with_diagonal(&self, values: &Array, offset: isize) -> Result<Self> {
        let [rows, columns] = self.diagonal_places(offset)?;
        if values.ndim() == 0 {
            return self.with_elements(&rows, &columns, values);
        }
        let [rows, columns, values] =
            [&rows, &columns, values].map(|all| all.slice(s![..rows.size().min(values.size())]));
        self.with_elements(&rows?, &columns?, &values?)
    }

    /// In another shape, without the entries that don't fit it.
    pub fn resize(&self, shape: [usize; 2]) -> Result<Self> {
        Self::zeros([0, shape[1]], self.dtype(), self.device())?;
        let entries = self.slice(s![..shape[0], ..shape[1]])?.triplets()?;
        Ok(Rows::from_ordered(shape, &entries.rows, &entries.columns, entries.values)?.into())
    }

    fn diagonal_places(&self, offset: isize) -> Result<[Array; 2]> {
        let ([height, width], (first, length)) = (self.shape(), diagonal_of(self.shape(), offset));
        let steps = counter(length, index_type(height.max(width)), self.device())?;
        Ok(first.map(|first| &steps + first))
    }

    fn elements_in_range(&self, rows: &Array, columns: &Array) -> Result<Array> {
        let (own, is_transposed) = self.given();
        if is_transposed { own.values_at(columns, rows) } else { own.values_at(rows, columns) }
    }

    /// Checked indices, as two vectors.
    fn places(&self, rows: &Array, columns: &Array, shape: &[usize]) -> Result<[Array; 2]> {
        let spread =
            |axis, indices| Ok::<_, crate::Error>(self.resolve_all(axis, indices)?.broadcast_to(shape)?.flattened());
        Ok([spread(0, rows)?, spread(1, columns)?])
    }

    fn resolve(&self, axis: usize, index: impl TryInto<i128>) -> Result<usize> {
        let (index, length) = (index.try_into().unwrap_or(i128::MAX), self.shape()[axis] as i128);
        if !(-length..length).contains(&index) {
            bail!(Index, "index: {index} is out of range for a matrix with {length} {}", ["rows", "columns"][axis]);
        }
        Ok(index.rem_euclid(length) as usize)
    }

    fn resolve_all(&self, axis: usize, indices: &Array) -> Result<Array> {
        common_runtime("index", &[Input::Array(&self.given().0.values), Input::Array(indices)])?;
        if !indices.dtype().is_integer() {
            bail!(Index, "index: the indices must be integers, not {}", indices.dtype());
        }
        let (length, wide) = (self.shape()[axis], indices.astype(DType::Int64)?);
        if indices.size() > 0 {
            let range = indices.range_within(-(length as i128)..=length as i128 - 1)?;
            self.resolve(axis, *range.start()).and(self.resolve(axis, *range.end()))?;
        }
        try_where(wide.less(0), &wide + length, &wide)?.astype(index_type(length))
    }

    fn pick(&self, axis: usize, index: &Index) -> Result<Pick> {
        let length = self.shape()[axis];
        Ok(match index {
            &Index::At(index) => self.resolve(axis, index).map(|first| Pick::Run(first..first + 1))?,
            Index::Range { .. } => {
                let picked = layouts::slice(&smelta_core::Layout::contiguous(&[length]), std::slice::from_ref(index))?;
                match (picked.offset as usize, picked.shape[0], picked.strides[0]) {
                    (_, 0, _) => Pick::Run(0..0),
                    (first, count @ 1, _) | (first, count, 1) => Pick::Run(first..first + count),
                    (first, count, step) => {
                        Pick::Listed(counter(count, index_type(length), self.device())? * step + first)
                    }
                }
            }
            Index::Array(mask) if mask.dtype() == DType::Bool && mask.shape() == [length] => {
                Pick::Listed(self.resolve_all(axis, &mask.true_positions()?)?)
            }
            Index::Array(indices) if indices.dtype() != DType::Bool && indices.ndim() == 1 => {
                Pick::Listed(self.resolve_all(axis, indices)?)
            }
            Index::Array(other) => {
                let (dtype, shape) = (other.dtype(), ShapeText(other.shape()));
                bail!(Index, "index: an array of {dtype} with the shape {shape} doesn't fit an axis of length {length}")
            }
            _ => bail!(Index, "index: a sparse matrix takes integers, ranges and vectors"),
        })
    }
}

/// Some rows or columns, which are in range.
enum Pick {
    Run(Range<usize>),
    Listed(Array),
}

impl Rows {
    /// The entries of some consecutive rows.
    fn span(&self, rows: Range<usize>) -> Result<Range<usize>> {
        let start = |row: usize| self.starts.slice(s![row])?.to_count();
        Ok(start(rows.start)?..start(rows.end)?)
    }

    fn with_rows(&self, pick: &Pick) -> Result<Self> {
        match pick {
            Pick::Run(run) if run.len() == self.shape[0] => Ok(self.clone()),
            Pick::Run(run) => {
                let span = self.span(run.clone())?;
                let starts = self.starts.slice(s![run.start..run.end + 1])? - span.start;
                let values = self.values.slice(s![span.clone()])?.without_base();
                Self::new([run.len(), self.shape[1]], &starts, &self.columns.slice(s![span])?, values)
            }
            Pick::Listed(rows) => self.take_rows(rows),
        }
    }

    /// The rows that a vector of integers in range picks.
    pub fn take_rows(&self, rows: &Array) -> Result<Self> {
        let (starts, count) = Runs::measure(&self.starts, rows)?;
        if self.suits_loops() && count >= MIN_ENTRIES {
            return self.take_rows_by_loops(rows, &starts);
        }
        let runs = Runs::measured(&self.starts, rows, (starts, count))?;
        let [columns, values] = [&self.columns, &self.values].map(|all| all.take_in_range(&runs.members, 0));
        let (columns, values) = (columns?, values?);
        crate::eval([&columns, &values])?;
        Self::new([rows.size(), self.shape[1]], &runs.starts, &columns, values)
    }

    fn with_columns(&self, pick: &Pick) -> Result<Self> {
        let [height, width] = self.shape;
        let listed = match pick {
            Pick::Run(run) if run.len() == width => return Ok(self.clone()),
            Pick::Run(run) => {
                let kept = self.filter(&(self.columns.greater_equal(run.start) & self.columns.less(run.end)))?;
                return Self::new([height, run.len()], &kept.starts, &(kept.columns - run.start), kept.values);
            }
            Pick::Listed(listed) if listed.size() == 0 => return self.with_columns(&Pick::Run(0..0)),
            Pick::Listed(listed) => listed,
        };
        let (shape, firsts) = ([height, listed.size()], running_starts(&listed.totals_by_integer(width, None)?)?);
        if listed.slice(s![1..])?.greater(listed.slice(s![..-1])?).all(..)?.item()? {
            let is_listed = firsts.slice(s![1..])?.greater(firsts.slice(s![..-1])?);
            let kept = self.filter(&is_listed.take_in_range(&self.columns, 0)?)?;
            return Self::new(shape, &kept.starts, &firsts.take_in_range(&kept.columns, 0)?, kept.values);
        }
        // Each entry is repeated as often as its column is listed.
        let Runs { owners, members, .. } = Runs::new(&firsts, &self.columns)?;
        Self::from_triplets(&Triplets {
            shape,
            rows: self.entry_rows()?.take_in_range(&owners, 0)?,
            columns: listed.argsort(0, Order::Ascending)?.take_in_range(&members, 0)?,
            values: self.values.take_in_range(&owners, 0)?,
        })
    }
}
