//! The inverse of the diagonal, or of the blocks along it.

use smelta_core::{ErrorKind, Result, bail, error};

use super::{Preconditioner, full_diagonal, prepared};
use crate::sparse::Matrix;
use crate::{Array, linalg, s, try_where};

/// Jacobi's preconditioner, which divides by the diagonal.
pub fn jacobi(matrix: &Matrix) -> Result<Preconditioner> {
    let inverse = full_diagonal("jacobi", &prepared("jacobi", matrix)?)?.reciprocal();
    inverse.eval()?;
    Ok(Preconditioner::new("jacobi", inverse.clone(), move |x| x.try_multiply(&inverse)))
}

/// The inverses of the dense blocks of `size` rows along the diagonal. The last block may be smaller.
pub fn block_jacobi(matrix: &Matrix, size: usize) -> Result<Preconditioner> {
    if size == 0 {
        bail!(InvalidArgument, "block_jacobi: a block must have at least one row");
    }
    let matrix = prepared("block_jacobi", matrix)?;
    let (rows, height) = (matrix.rows()?, matrix.shape()[0]);
    let size = size.min(height);
    let count = height.div_ceil(size);
    let places = rows.starts.counter(&[count, size]);
    let across = |axis: isize| places.expand_dims(axis)?.broadcast_to([count, size, size]);
    let (i, j) = (across(2)?, across(1)?);
    let entries = rows.values_at(&i.minimum(height - 1), &j.minimum(height - 1))?;
    // The identity fills out the last block.
    let blocks = try_where(i.maximum(&j).less(height), entries, i.equal(&j).astype(matrix.dtype())?)?;
    let inverses = linalg::inv(&blocks).map_err(|cause| match cause.kind() {
        ErrorKind::LinearAlgebra => error!(LinearAlgebra, "block_jacobi: a block is singular ({cause})"),
        _ => cause,
    })?;
    inverses.eval()?;
    Ok(Preconditioner::new(
        "block_jacobi",
        Array::zeros([height], matrix.dtype(), matrix.device())?,
        move |x: &Array| {
            let x = x.pad_constant([(0, count * size - height)], 0)?.reshape([count, size, 1])?;
            inverses.matmul(&x)?.flattened().slice(s![..height])
        },
    ))
}
