//! Hermitian eigenvalues, and singular values. An operand past the values is for vectors.

use faer::Mat;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::svd::{self, ComputeSvdVectors};
use smelta_core::{Result, error};

use super::operand::{Number, Operand};
use super::workspace::{Matrix, Workspace};

pub fn eigh<T: Number>(a: &Operand, outputs: &[Operand], space: Workspace) -> Result<()> {
    let mut matrix = a.read::<T>(space.sequential())?;
    for j in 0..a.rows {
        matrix.col_as_slice_mut(j)[..j].fill(T::of(0.0));
        matrix[(j, j)] = T::of(matrix[(j, j)].re());
    }
    let (unit, mut values, mut vectors) =
        (normalize(&mut matrix), space.zeros::<T>(a.rows, 1)?, room_for(outputs.get(1), space)?);
    let need = evd::self_adjoint_evd_scratch::<T>(a.rows, wanted(&vectors), space.par, Default::default());
    converged(
        "eigh",
        space.with_scratch(need, |stack| {
            let (values, vectors) = (values.col_mut(0).as_diagonal_mut(), vectors.as_deref_mut().map(Mat::as_mut));
            evd::self_adjoint_evd(matrix.as_ref(), values, vectors, space.par, stack, Default::default())
        })?,
    )?;
    outputs[0].fill(|_, k| values[(k, 0)].re() * unit);
    vectors.iter().for_each(|vectors| outputs[1].write(vectors.as_ref()));
    Ok(())
}

pub fn svd<T: Number>(a: &Operand, outputs: &[Operand], space: Workspace) -> Result<()> {
    let (mut matrix, mut values) = (a.read::<T>(space.sequential())?, space.zeros::<T>(a.rows, 1)?);
    let (unit, mut u, mut v) =
        (normalize(&mut matrix), room_for(outputs.get(1), space)?, room_for(outputs.get(2), space)?);
    let wanted = if u.is_some() { ComputeSvdVectors::Full } else { ComputeSvdVectors::No };
    let need = svd::svd_scratch::<T>(a.rows, a.rows, wanted, wanted, space.par, Default::default());
    converged(
        "svd",
        space.with_scratch(need, |stack| {
            let (values, u, v) = (
                values.col_mut(0).as_diagonal_mut(),
                u.as_deref_mut().map(Mat::as_mut),
                v.as_deref_mut().map(Mat::as_mut),
            );
            svd::svd(matrix.as_ref(), values, u, v, space.par, stack, Default::default())
        })?,
    )?;
    outputs[0].fill(|_, k| values[(k, 0)].re() * unit);
    u.iter().for_each(|u| outputs[1].write(u.as_ref()));
    v.iter().for_each(|v| outputs[2].fill(|i, j| v[(j, i)].conj()));
    Ok(())
}

/// Divides by a power of two near the largest element, so that squares stay in range, and returns it.
pub fn normalize<T: Number>(matrix: &mut Mat<T>) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    let columns = 0..matrix.ncols();
    let largest = columns.clone().flat_map(|j| matrix.col_as_slice(j)).map(|x| x.largest_part()).fold(0.0, f64::max);
    let unit = f64::from_bits(largest.to_bits() & EXPONENT_BITS).max(f64::MIN_POSITIVE);
    columns.for_each(|j| matrix.col_as_slice_mut(j).iter_mut().for_each(|x| *x = x.over_real(unit)));
    unit
}

pub fn room_for<T: Number>(vectors: Option<&Operand>, space: Workspace) -> Result<Option<Matrix<T>>> {
    vectors.map(|vectors| space.zeros(vectors.rows, vectors.columns)).transpose()
}

pub fn wanted<T>(vectors: &Option<Matrix<T>>) -> ComputeEigenvectors {
    if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

pub fn converged<E>(name: &str, outcome: Result<(), E>) -> Result<()> {
    outcome.map_err(|_| error!(LinearAlgebra, "{name}: the iteration didn't converge"))
}
