//! What a solver needs of a matrix or a preconditioner.

use smelta_core::{DType, Result, bail};

use super::Matrix;
use crate::Array;

/// A linear map. Sparse matrices, dense ones and preconditioners are such maps.
pub trait Operator {
    /// The numbers of rows and of columns.
    fn shape(&self) -> [usize; 2];

    /// The type of its elements.
    fn dtype(&self) -> DType;

    /// Its product with a vector. It need only record the work, which then fuses with the solver's.
    fn apply(&self, x: &Array) -> Result<Array>;

    /// The same for its conjugate transpose.
    fn apply_adjoint(&self, _x: &Array) -> Result<Array> {
        bail!(InvalidArgument, "sparse: this operator has no product with its adjoint")
    }

    /// The sparse matrix that it is, if it is one.
    fn as_matrix(&self) -> Option<&Matrix> {
        None
    }
}

impl Operator for Matrix {
    fn shape(&self) -> [usize; 2] {
        self.shape()
    }

    fn dtype(&self) -> DType {
        self.dtype()
    }

    fn apply(&self, x: &Array) -> Result<Array> {
        self.matmul_often(x)
    }

    fn apply_adjoint(&self, x: &Array) -> Result<Array> {
        Ok(self.transpose().matmul_often(&x.clone().conjugated())?.conjugated())
    }

    fn as_matrix(&self) -> Option<&Matrix> {
        Some(self)
    }
}
