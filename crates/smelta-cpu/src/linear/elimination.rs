//! LU, Cholesky and the solves.

use std::sync::OnceLock;

use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_unit_lower_triangular_in_place};
use faer::{MatMut, MatRef};
use smelta_core::{Reservation, Result};

use super::operand::{Number, Operand};
use super::workspace::{Matrix, Workspace};

/// Up to this size, plain loops are done before faer has set up.
const SMALL: usize = 24;
/// The fewest right-hand sides that repay a thread's reading of the whole triangle.
const NARROWEST_PANEL: usize = 32;

pub struct Factors<T> {
    pub matrix: Matrix<T>,
    order: Vec<usize>,
    swaps: usize,
}

pub fn lu<T: Number>(a: &Operand, outputs: &[Operand], space: Workspace) -> Result<()> {
    let _vectors = room_for_vectors::<T>(a, space)?;
    let Factors { matrix, order, swaps } = factor::<T>(a, true, space)?;
    outputs[0].write(matrix.as_ref());
    outputs[1].fill(|_, row| order[row] as f64);
    outputs[2].fill(|_, _| (swaps % 2) as f64);
    Ok(())
}

pub fn solve<T: Number>(a: &Operand, operands: &[Operand], space: Workspace) -> Result<()> {
    let Factors { matrix, order, .. } = factor::<T>(a, false, space)?;
    by_panels(&operands[0], &operands[1], space, |sides: Matrix<T>, space| {
        let mut x = space.matrix(sides.nrows(), sides.ncols(), |i, j| sides[(order[i], j)])?;
        substitute(matrix.as_ref(), true, true, x.as_mut(), space);
        substitute(matrix.as_ref(), false, false, x.as_mut(), space);
        Ok(x)
    })?;
    note(&operands[2], first_zero(matrix.as_ref()));
    Ok(())
}

pub fn triangular<T: Number>(
    a: &Operand,
    is_lower: bool,
    is_unit: bool,
    operands: &[Operand],
    space: Workspace,
) -> Result<()> {
    let matrix = a.read::<T>(space.sequential())?;
    by_panels(&operands[0], &operands[1], space, |mut x: Matrix<T>, space| {
        substitute(matrix.as_ref(), is_lower, is_unit, x.as_mut(), space);
        Ok(x)
    })?;
    note(&operands[2], first_zero(matrix.as_ref()).filter(|_| !is_unit));
    Ok(())
}

pub fn cholesky<T: Number>(a: &Operand, outputs: &[Operand], space: Workspace) -> Result<()> {
    let mut matrix = a.read::<T>(space)?;
    (0..a.rows).for_each(|k| matrix[(k, k)] = T::of(matrix[(k, k)].re()));
    let outcome = space
        .with_scratch(cholesky_in_place_scratch::<T>(a.rows, space.par, Default::default()), |stack| {
            cholesky_in_place(matrix.as_mut(), Default::default(), space.par, stack, Default::default())
        })?;
    outputs[0].fill(|i, j| if i > j { matrix[(i, j)] } else { T::of(if i == j { matrix[(i, i)].re() } else { 0.0 }) });
    note(&outputs[1], outcome.err().map(|LltError::NonPositivePivot { index }| index));
    Ok(())
}

/// Reads some right-hand sides, and writes their solutions. If there are enough, each thread does all that for a panel.
fn by_panels<T: Number>(
    sides: &Operand,
    solutions: &Operand,
    space: Workspace,
    solve: impl Fn(Matrix<T>, Workspace) -> Result<Matrix<T>> + Sync,
) -> Result<()> {
    let has_enough = sides.columns >= NARROWEST_PANEL * space.par.degree();
    let (outer, inner) = if has_enough { (space, space.sequential()) } else { (space.sequential(), space) };
    let failure = OnceLock::new();
    outer.share(sides.columns, &|columns| {
        // SAFETY: both have these columns, which no other thread is given.
        let [sides, solutions] = [sides, solutions].map(|whole| unsafe { whole.panel(columns.clone()) });
        match sides.read(space.sequential()).and_then(|sides| solve(sides, inner)) {
            Ok(x) => solutions.write(x.as_ref()),
            Err(error) => _ = failure.set(error),
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// The orders of the rows and a column of multipliers outweigh a tall and narrow matrix.
fn room_for_vectors<T>(a: &Operand, space: Workspace) -> Result<Reservation> {
    space.pool.reserve(a.rows * (size_of::<usize>() + size_of::<T>()))
}

fn note(failure: &Operand, pivot: Option<usize>) {
    failure.fill(|_, _| pivot.map_or(0, |pivot| pivot + 1) as f64);
}

fn first_zero<T: Number>(matrix: MatRef<T>) -> Option<usize> {
    (0..matrix.nrows()).find(|&k| matrix[(k, k)] == T::of(0.0))
}

/// Unless it `goes_past_zeros`, what follows a pivot of zero may be anything.
fn factor<T: Number>(a: &Operand, goes_past_zeros: bool, space: Workspace) -> Result<Factors<T>> {
    let pivots = a.rows.min(a.columns);
    if pivots > SMALL {
        let (mut matrix, mut order, mut inverse) = (a.read::<T>(space)?, vec![0; a.rows], vec![0; a.rows]);
        let swaps = space.with_scratch(
            lu_in_place_scratch::<usize, T>(a.rows, a.columns, space.par, Default::default()),
            |stack| {
                lu_in_place(matrix.as_mut(), &mut order, &mut inverse, space.par, stack, Default::default())
                    .0
                    .transposition_count
            },
        )?;
        // faer multiplies by each pivot's reciprocal, which these don't have.
        let tiny = (0..pivots).map(|k| matrix[(k, k)].l1_norm()).find(|&size| size < f64::MIN_POSITIVE);
        if tiny.is_none_or(|size| size == 0.0 && !goes_past_zeros) {
            return Ok(Factors { matrix, order, swaps });
        }
    }
    Ok(factor_plainly(a.read(space.sequential())?))
}

pub fn factor_plainly<T: Number>(mut matrix: Matrix<T>) -> Factors<T> {
    let (rows, columns) = matrix.shape();
    let (mut order, mut swaps, mut multipliers) = ((0..rows).collect::<Vec<_>>(), 0, Vec::with_capacity(rows));
    for k in 0..rows.min(columns) {
        let column = matrix.col_as_slice_mut(k);
        let chosen = (k..rows).fold(k, |best, i| if column[i].l1_norm() > column[best].l1_norm() { i } else { best });
        let pivot = column[chosen];
        if pivot == T::of(0.0) {
            continue;
        }
        order.swap(k, chosen);
        swaps += usize::from(chosen != k);
        (0..columns).for_each(|j| matrix.col_as_slice_mut(j).swap(k, chosen));
        let below = &mut matrix.col_as_slice_mut(k)[k + 1..];
        below.iter_mut().for_each(|x| *x = x.over(pivot));
        below.clone_into(&mut multipliers);
        for j in k + 1..columns {
            let (&mut top, below) = matrix.col_as_slice_mut(j)[k..].split_first_mut().expect("the row exists");
            below.iter_mut().zip(&multipliers).for_each(|(x, &multiplier)| *x -= multiplier * top);
        }
    }
    Factors { matrix, order, swaps }
}

fn substitute<T: Number>(matrix: MatRef<T>, is_lower: bool, is_unit: bool, x: MatMut<T>, space: Workspace) {
    // An upper triangle is a lower one read from the far corner.
    let (matrix, mut x) = if is_lower { (matrix, x) } else { (matrix.reverse_rows_and_cols(), x.reverse_rows_mut()) };
    let size = matrix.nrows();
    let has_reciprocals = || is_unit || (0..size).all(|k| matrix[(k, k)].l1_norm() >= f64::MIN_POSITIVE);
    if size > SMALL || x.ncols() > SMALL {
        if is_unit {
            return solve_unit_lower_triangular_in_place(matrix, x, space.par);
        } else if has_reciprocals() {
            return solve_lower_triangular_in_place(matrix, x, space.par);
        }
    }
    for j in 0..x.ncols() {
        for k in 0..size {
            let known = if is_unit { x[(k, j)] } else { x[(k, j)].over(matrix[(k, k)]) };
            x[(k, j)] = known;
            (k + 1..size).for_each(|i| x[(i, j)] -= matrix[(i, k)] * known);
        }
    }
}
