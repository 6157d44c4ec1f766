//! Products of sparse matrices.

use smelta_core::{DType, Reduction, Result, ShapeText, bail};

use super::rows::rows_of;
use super::{Matrix, Triplets};
use crate::{Array, concat, s};

#[derive(Default)]
pub(super) struct Storages {}

impl Matrix {
    /// Its product with a vector or a dense matrix. An absent entry counts as no term, even beside a NaN.
    pub fn matmul(&self, x: &Array) -> Result<Array> {
        if !matches!(x.shape(), &[depth] | &[depth, _] if depth == self.shape()[1]) {
            bail!(Shape, "matmul: the shapes {} and {} don't fit", ShapeText(&self.shape()), ShapeText(x.shape()));
        }
        let (rows, dtype) = (self.rows()?, self.dtype().promote(x.dtype()));
        let values = if x.ndim() == 2 { rows.values.expand_dims(1)? } else { rows.values.clone() };
        let terms = values.try_multiply(x.take_in_range(&rows.columns, 0)?)?;
        let terms = if dtype.size() < 4 { terms.astype(DType::Int64)? } else { terms };
        rows.fold(Reduction::Sum, &terms)?.astype(dtype)
    }

    /// The product of a vector or a dense matrix with it.
    pub fn rmatmul(&self, x: &Array) -> Result<Array> {
        Ok(self.transpose().matmul(&x.transpose())?.transpose())
    }

    /// Its product with another sparse matrix. Sums that come to zero aren't stored.
    pub fn matmul_sparse(&self, other: &Self) -> Result<Self> {
        let (left, right) = (self.rows()?, other.rows()?);
        let counts = right.lengths()?.take_in_range(&left.columns, 0)?;
        let starts = concat([Array::zeros([1], DType::Int64, self.device())?, counts.cumulative_sum(0)?], 0)?;
        let total: i64 = starts.slice(s![-1])?.item()?;
        let entries = rows_of(&starts, total as usize)?;
        let firsts = right.starts.take_in_range(&left.columns, 0)? - starts.slice(s![..-1])?;
        let others = Array::arange(0, total, 1, DType::Int64, self.device())? + firsts.take_in_range(&entries, 0)?;
        let product = Self::from_triplets(&Triplets {
            shape: [left.shape[0], right.shape[1]],
            rows: left.entry_rows()?.take_in_range(&entries, 0)?,
            columns: right.columns.take_in_range(&others, 0)?,
            values: left.values.take_in_range(&entries, 0)? * right.values.take_in_range(&others, 0)?,
        })?;
        let rows = product.rows()?;
        Ok(rows.filter(&rows.values.not_equal(0))?.into())
    }
}
