//! What needs no factorisation.

use smelta_core::{Result, bail};

use super::batch::{Batch, matrix_shape, square_side};
use super::solve::inverse;
use crate::operand::Input;
use crate::ops::layouts;
use crate::ops::promote::describe;
use crate::{Array, Index, s, stack};

/// A view of each matrix's diagonal, or of the one `offset` above it.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let a = Array::from_slice(&[1, 2, 3, 4], [2, 2], &Device::cpu())?;
/// assert_eq!(linalg::diagonal(&a, 0)?.to_vec::<i32>()?, [1, 4]);
/// assert_eq!(linalg::diagonal(&a, -1)?.to_vec::<i32>()?, [3]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn diagonal(a: &Array, offset: isize) -> Result<Array> {
    Ok(a.with_layout(layouts::diagonal(a.layout(), offset)?))
}

/// The sum of that diagonal.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let a = Array::from_slice(&[1, 2, 3, 4], [2, 2], &Device::cpu())?;
/// assert_eq!(linalg::trace(&a, 0)?.item::<i64>()?, 5);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn trace(a: &Array, offset: isize) -> Result<Array> {
    matrix_shape("trace", a)?;
    diagonal(a, offset)?.sum(-1)
}

/// The cross products of the vectors of length 3 along an axis of each array. Other axes broadcast.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let x = Array::from_slice(&[1, 0, 0], [3], &Device::cpu())?;
/// let y = Array::from_slice(&[0, 1, 0], [3], &Device::cpu())?;
/// assert_eq!(linalg::cross(&x, &y, -1)?.to_vec::<i32>()?, [0, 0, 1]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn cross(a: &Array, b: &Array, axis: isize) -> Result<Array> {
    let (x, y) = (a.moveaxis(axis, -1)?, b.moveaxis(axis, -1)?);
    if [&x, &y].iter().any(|vectors| vectors.shape().last() != Some(&3)) {
        let operands = describe(&[Input::Array(a), Input::Array(b)]);
        bail!(Shape, "cross: the axis {axis} of {operands} must have length 3");
    }
    let term = |i: isize, j: isize| x.slice(s![Index::Ellipsis, i])?.try_multiply(y.slice(s![Index::Ellipsis, j])?);
    let parts = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| term(i, j)?.try_subtract(term(j, i)?));
    stack(parts.into_iter().collect::<Result<Vec<_>>>()?, axis)
}

/// A whole power of each matrix, by repeated squaring. A negative one is a power of the inverse.
///
/// ```
/// # use smelta::{Array, Device, linalg};
/// let fibonacci = Array::from_slice(&[1, 1, 1, 0], [2, 2], &Device::cpu())?;
/// assert_eq!(linalg::matrix_power(&fibonacci, 10)?.to_vec::<i32>()?, [89, 55, 55, 34]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn matrix_power(a: &Array, exponent: i64) -> Result<Array> {
    let side = square_side("matrix_power", a)?;
    if exponent == 0 {
        return Array::eye(side, side, 0, a.dtype(), a.device())?.broadcast_to(a.shape());
    }
    let base = if exponent < 0 { inverse(Batch::new("matrix_power", a)?)? } else { a.clone() };
    let count = exponent.unsigned_abs();
    (0..count.ilog2()).rev().try_fold(base.clone(), |power, bit| {
        let square = power.matmul(&power)?;
        if count >> bit & 1 == 1 { square.matmul(&base) } else { Ok(square) }
    })
}
