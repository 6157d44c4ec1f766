//! Norms of vectors and matrices.

use smelta_core::{Class, DType, Result, bail};

use super::batch::{Batch, matrix_shape};
use super::spectral::finite;
use crate::{Array, Axes, internal};

/// A measure of a matrix.
///
/// ```
/// # use smelta::{Array, Device, linalg, linalg::MatrixNorm};
/// let a = Array::from_slice(&[1.0, -2.0, 2.0, 4.0], [2, 2], &Device::cpu())?;
/// assert_eq!(linalg::matrix_norm(&a, MatrixNorm::MaxRowSum)?.item::<f64>()?, 6.0);
/// assert_eq!(linalg::matrix_norm(&a, MatrixNorm::MinRowSum)?.item::<f64>()?, 3.0);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatrixNorm {
    /// The root of the sum of all squared magnitudes.
    Frobenius,
    /// The sum of the singular values.
    Nuclear,
    /// The greatest sum of magnitudes down a column: the 1-norm.
    MaxColumnSum,
    /// The least such sum.
    MinColumnSum,
    /// The greatest sum of magnitudes along a row: the ∞-norm.
    MaxRowSum,
    /// The least such sum.
    MinRowSum,
    /// The greatest singular value: the 2-norm.
    MaxSingularValue,
    /// The least singular value.
    MinSingularValue,
}

/// The `order`-norm over some axes. The order 0 counts what isn't zero, and the infinite ones give the extreme magnitudes.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let x = Array::from_slice(&[3.0, -4.0], [2], &Device::cpu())?;
/// assert_eq!(linalg::vector_norm(&x, 2.0, ..)?.item::<f64>()?, 5.0);
/// assert_eq!(linalg::vector_norm(&x, f64::INFINITY, ..)?.item::<f64>()?, 4.0);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn vector_norm(x: &Array, order: f64, axes: impl Into<Axes>) -> Result<Array> {
    let (axes, (x, dtype)) = (axes.into(), widened(x)?);
    if order == 2.0 {
        if x.dtype().is_float()
            && internal::is_stored_on_host(&x)
            && x.is_in_order()
            && axes.leave_none("vector_norm", x.ndim())?
            && let flat = x.flattened()
            && let Some(squares) = flat.try_multiply_now(&flat)
        {
            return squares.sqrt().astype(dtype);
        }
        let squares = if x.dtype().is_complex() { x.real().square() + x.imag().square() } else { x.square() };
        return squares.sum(axes)?.sqrt().astype(dtype);
    }
    let magnitudes = x.abs();
    let norm = match order {
        _ if order.is_nan() => bail!(InvalidArgument, "vector_norm: the order is NaN"),
        // The greatest of no magnitudes is 0.
        f64::INFINITY if x.size() == 0 => magnitudes.sum(axes)?,
        f64::INFINITY => magnitudes.max(axes)?,
        f64::NEG_INFINITY => magnitudes.min(axes)?,
        0.0 => magnitudes.not_equal(0).sum(axes)?,
        1.0 => magnitudes.sum(axes)?,
        _ => magnitudes.pow(order).sum(axes)?.pow(order.recip()),
    };
    norm.astype(dtype)
}

/// A norm of each matrix.
///
/// ```
/// # use smelta::{Array, Device, linalg, linalg::MatrixNorm};
/// let a = Array::from_slice(&[1.0, -2.0, 2.0, 4.0], [2, 2], &Device::cpu())?;
/// assert_eq!(linalg::matrix_norm(&a, MatrixNorm::Frobenius)?.item::<f64>()?, 5.0);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn matrix_norm(a: &Array, norm: MatrixNorm) -> Result<Array> {
    use MatrixNorm::*;
    matrix_shape("matrix_norm", a)?;
    let (values, dtype) = widened(a)?;
    let terms = match norm {
        Frobenius => return vector_norm(a, 2.0, [-2, -1]),
        MaxColumnSum | MinColumnSum => values.abs().sum(-2)?,
        MaxRowSum | MinRowSum => values.abs().sum(-1)?,
        Nuclear | MaxSingularValue | MinSingularValue => finite(Batch::new("matrix_norm", a)?)?.singular_values()?,
    };
    let order = match norm {
        Nuclear => 1.0,
        MinColumnSum | MinRowSum | MinSingularValue => f64::NEG_INFINITY,
        _ => f64::INFINITY,
    };
    vector_norm(&terms, order, -1)?.astype(dtype)
}

/// The elements in floats of at least 32 bits, and the type of a norm.
fn widened(x: &Array) -> Result<(Array, DType)> {
    let dtype = if x.dtype().class() < Class::Float { x.device().default_float() } else { x.dtype() };
    Ok((x.astype(dtype.promote(DType::Float32))?, dtype.real()))
}
