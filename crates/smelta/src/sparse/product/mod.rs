//! Products of sparse matrices.
//!
//! With a dense operand, each row's sum is a look-up of the graph, and so fuses with the work around it.

mod diagonals;
mod slices;
mod sparse;
mod storage;

use smelta_core::{Class, DType, Result, ShapeText, bail};

pub(super) use self::sparse::multiply;
pub(crate) use self::storage::Storage;
pub(super) use self::storage::Storages;
use super::Matrix;
use super::rows::Rows;
use crate::Array;
use crate::operand::Input;
use crate::ops::layouts::check_shape;
use crate::ops::promote::{common_runtime, common_type_of};

type Choice = for<'a> fn(&'a Storages, &Rows, DType) -> Result<&'a Storage>;

impl Matrix {
    /// Its product with a vector or a dense matrix. An absent entry is no term, even beside a NaN.
    ///
    /// The product is recorded like any other operation, so `(&b - a.matmul(&x)?).square().sum(..)` stores no vector.
    pub fn matmul(&self, x: &Array) -> Result<Array> {
        self.multiply_from(x, Storages::for_product)
    }

    /// The same for one of many products. The matrix is packed at once, so that no kernel is built for it as it was.
    pub(super) fn matmul_often(&self, x: &Array) -> Result<Array> {
        self.multiply_from(x, Storages::packed)
    }

    fn multiply_from(&self, x: &Array, storage: Choice) -> Result<Array> {
        let [height, width] = self.shape();
        if !matches!(x.shape(), &[depth] | &[depth, _] if depth == width) {
            bail!(Shape, "matmul: the shapes {} and {} don't fit", ShapeText(&self.shape()), ShapeText(x.shape()));
        }
        let dtype = product_type(&self.given().0.values, x)?;
        if self.nnz() == 0 || x.size() == 0 {
            return Array::zeros([&[height], &x.shape()[1..]].concat(), dtype, self.device());
        }
        if let &[_, count] = x.shape() {
            check_shape("matmul", &[height, count])?;
        }
        let x = x.astype(dtype)?.astype(sum_type(dtype))?;
        // Each entry takes a whole row of a dense matrix, which should be one run of memory.
        let is_across = x.ndim() == 2 && x.shape()[1] > 1 && x.layout().strides[1] != 1;
        let x = if is_across { x.copied() } else { x.as_table() };
        let rows = self.rows()?;
        storage(&rows.storages, rows, x.dtype())?.multiply(&x)?.astype(dtype)
    }

    /// The product of a vector or a dense matrix with it.
    pub fn rmatmul(&self, x: &Array) -> Result<Array> {
        if !matches!(x.shape(), &[depth] | &[_, depth] if depth == self.shape()[0]) {
            bail!(Shape, "matmul: the shapes {} and {} don't fit", ShapeText(x.shape()), ShapeText(&self.shape()));
        }
        Ok(self.transpose().matmul(&x.transpose())?.transpose())
    }
}

/// The type of the product of two matrices with these values, which must be on one device.
pub(super) fn product_type(left: &Array, right: &Array) -> Result<DType> {
    let operands = [Input::Array(left), Input::Array(right)];
    common_runtime("matmul", &operands)?;
    let dtype = common_type_of(&operands, left.device());
    Ok(if dtype == DType::Float16 { DType::Float32 } else { dtype })
}

/// The type in which kernels add such terms. Integers wrap to the same bits in any type that is as wide.
fn sum_type(dtype: DType) -> DType {
    if dtype.class() >= Class::Float { dtype } else { DType::Int64 }
}
