//! Norms of a sparse matrix, and of its rows.

use smelta_core::{Reduction, Result, bail};

use super::operators::working_type;
use super::{EigenOptions, Status, svds};
use crate::linalg::{MatrixNorm, vector_norm};
use crate::sparse::Matrix;
use crate::{Array, s, where_};

impl Matrix {
    /// Any norm but the nuclear one and the least singular value. The greatest is found by [`svds`].
    pub fn norm(&self, norm: MatrixNorm) -> Result<Array> {
        use MatrixNorm::*;
        match norm {
            Frobenius => vector_norm(&self.given().0.values, 2.0, ..),
            MaxRowSum => vector_norm(&self.row_norms(1.0)?, f64::INFINITY, ..),
            MinRowSum => self.row_norms(1.0)?.min(..),
            MaxColumnSum => self.transpose().norm(MaxRowSum),
            MinColumnSum => self.transpose().norm(MinRowSum),
            MaxSingularValue if self.nnz() == 0 => self.norm(Frobenius),
            MaxSingularValue => match svds(self, 1, &EigenOptions::default())? {
                largest if largest.status == Status::Converged => largest.values.slice(s![0]),
                _ => bail!(LinearAlgebra, "norm: the largest singular value didn't converge"),
            },
            Nuclear | MinSingularValue => bail!(InvalidArgument, "norm: a sparse matrix has no {norm:?} norm"),
        }
    }

    /// The [`vector_norm`] of each row, absent zeros included.
    pub fn row_norms(&self, order: f64) -> Result<Array> {
        let rows = self.rows()?;
        let magnitudes = rows.values.astype(working_type([self.dtype()], self.device()))?.abs();
        let sums = |terms: Array| rows.fold(Reduction::Sum, &terms);
        let norms = match order {
            _ if order.is_nan() => bail!(InvalidArgument, "norm: the order is NaN"),
            f64::INFINITY => rows.fold(Reduction::Max, &magnitudes)?.maximum(0),
            f64::NEG_INFINITY => rows.fold(Reduction::Min, &magnitudes)?,
            0.0 => sums(magnitudes.not_equal(0).astype(smelta_core::DType::Int64)?)?,
            _ => sums(magnitudes.pow(order))?.pow(order.recip()),
        };
        Ok(if order < 0.0 { where_(rows.lengths()?.less(self.shape()[1]), 0, norms) } else { norms })
    }
}
