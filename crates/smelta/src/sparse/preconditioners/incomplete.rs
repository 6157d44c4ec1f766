//! Incomplete factorisations with no fill, by the sweeps of Chow and Patel (2015).
//!
//! The factors are `(D + L) D⁻¹ (D + U)`, with the three parts in one matrix of the given pattern. A sweep computes all
//! of them at once, from the last sweep's values alone. Entries depend on one another without a cycle, so the sweeps
//! reach the usual factors in the end, and a NaN on the way does no harm.

use smelta_core::{Reduction, Result, bail, interrupt};

use super::{Preconditioner, full_diagonal, prepared};
use crate::sparse::product::multiply;
use crate::sparse::rows::Rows;
use crate::sparse::triangular::first_zero;
use crate::sparse::{Matrix, Triangle, Triplets};
use crate::{Array, concat, try_where};

/// The change in an entry, over the largest in its row, at which the sweeps end.
const SETTLED: f64 = 1e-3;
/// An entry takes a sweep for each before it in a chain, if errors don't die away along that.
const MAX_SWEEPS: usize = 10_000;
/// The same for an attempt at a Cholesky factorisation, which has a shift to fall back on.
const MAX_CHOLESKY_SWEEPS: usize = 40;
const SOLVE_SWEEPS_ON_GPU: usize = 2;
const FIRST_SHIFT: f64 = 1.0 / 256.0;

/// The incomplete LU factorisation that keeps the matrix's pattern, with its diagonal. It doesn't pivot, and a zero pivot is
/// an error.
///
/// `solve_sweeps` is how many of Jacobi's steps replace each triangular solve, or 0 for exact solves. The steps are weaker,
/// but have no chain of rows that wait for one another. So the default is 2 on a GPU, and 0 on other devices.
pub fn ilu0(matrix: &Matrix, solve_sweeps: Option<usize>) -> Result<Preconditioner> {
    let pattern = Pattern::new(with_diagonal(prepared("ilu0", matrix)?.rows()?)?)?;
    let (factors, has_settled) = pattern.factor(&pattern.rows.values, MAX_SWEEPS)?;
    if let Some(row) = first_zero(&pattern.diagonal(&factors)?)? {
        bail!(LinearAlgebra, "ilu0: the pivot in row {row} is zero");
    }
    if !has_settled {
        bail!(LinearAlgebra, "ilu0: the factors are still changing after {MAX_SWEEPS} sweeps");
    }
    if !factors.isfinite().all(..)?.item()? {
        bail!(LinearAlgebra, "ilu0: the factors overflow");
    }
    pattern.preconditioner("ilu0", factors, solve_sweeps)
}

/// The incomplete Cholesky factorisation that keeps the pattern of a positive definite matrix, of which it reads the lower
/// triangle. If a pivot isn't positive, it factors the matrix with a larger diagonal. `solve_sweeps` is as for [`ilu0`].
pub fn ic0(matrix: &Matrix, solve_sweeps: Option<usize>) -> Result<Preconditioner> {
    let matrix = prepared("ic0", matrix)?;
    let diagonal = full_diagonal("ic0", &matrix)?.real();
    if let Some(row) = first_zero(&diagonal.greater(0))? {
        bail!(LinearAlgebra, "ic0: the matrix isn't positive definite, as its diagonal in row {row} isn't positive");
    }
    let pattern = Pattern::new(mirrored(matrix.rows()?, &diagonal)?)?;
    // A large enough shift makes any such matrix diagonally dominant.
    for shift in std::iter::once(0.0).chain((0..16).map(|nth| FIRST_SHIFT * 4f64.powi(nth))) {
        let (given, is_diagonal) = (&pattern.rows.values, pattern.entry_rows.equal(&pattern.rows.columns));
        let shifted = try_where(is_diagonal, given * (1.0 + shift), given)?;
        let (factors, has_settled) = pattern.factor(&shifted, MAX_CHOLESKY_SWEEPS)?;
        if has_settled
            && factors.isfinite().all(..)?.item()?
            && pattern.diagonal(&factors)?.real().greater(0).all(..)?.item()?
        {
            return pattern.preconditioner("ic0", factors, solve_sweeps);
        }
    }
    bail!(LinearAlgebra, "ic0: the matrix isn't positive definite")
}

/// The same matrix with an entry at each place on its diagonal.
fn with_diagonal(rows: &Rows) -> Result<Rows> {
    let zeros = Array::zeros([rows.shape[0]], rows.values.dtype(), rows.values.device())?;
    joined(&[rows.triplets()?], zeros)
}

/// The Hermitian matrix that has its lower triangle.
fn mirrored(rows: &Rows, diagonal: &Array) -> Result<Rows> {
    let lower = rows.filter(&rows.columns.less(rows.entry_rows()?))?.triplets()?;
    let upper = Triplets { values: lower.values.clone().conjugated(), ..lower.transpose() };
    joined(&[lower, upper], diagonal.astype(rows.values.dtype())?)
}

fn joined(parts: &[Triplets], diagonal: Array) -> Result<Rows> {
    let places = diagonal.counter(diagonal.shape()).astype(parts[0].rows.dtype())?;
    let all = |of: fn(&Triplets) -> &Array, last: &Array| concat(parts.iter().map(of).chain([last]), 0);
    let (rows, columns) = (all(Triplets::rows, &places)?, all(Triplets::columns, &places)?);
    Rows::from_triplets(&Triplets { shape: parts[0].shape, rows, columns, values: all(Triplets::values, &diagonal)? })
}

/// A matrix with all of its diagonal.
struct Pattern {
    rows: Rows,
    entry_rows: Array,
    /// The entries on the diagonal.
    pivots: Array,
    /// The strict triangles, whose values are the numbers of their entries.
    lower: Rows,
    upper: Rows,
}

impl Pattern {
    fn new(rows: Rows) -> Result<Self> {
        let (entry_rows, numbered) = (rows.entry_rows()?, rows.with_values(rows.values.counter(&[rows.count()])));
        let lower = numbered.filter(&rows.columns.less(&entry_rows))?;
        let upper = numbered.filter(&rows.columns.greater(&entry_rows))?;
        Ok(Self { pivots: entry_rows.equal(&rows.columns).true_positions()?, rows, entry_rows, lower, upper })
    }

    fn diagonal(&self, factors: &Array) -> Result<Array> {
        factors.take_in_range(&self.pivots, 0)
    }

    fn triangles(&self, factors: &Array) -> Result<[Rows; 2]> {
        let [lower, upper] = [&self.lower, &self.upper]
            .map(|triangle| factors.take_in_range(&triangle.values, 0).map(|values| triangle.with_values(values)));
        Ok([lower?, upper?])
    }

    /// The factors of the matrix with these values, and whether they have settled.
    fn factor(&self, given: &Array, most_sweeps: usize) -> Result<(Array, bool)> {
        let scales = self.rows.fold(Reduction::Max, &given.abs())?.take_in_range(&self.entry_rows, 0)?;
        let mut factors = given.clone();
        for _ in 0..most_sweeps {
            interrupt::check()?;
            let [lower, upper] = self.triangles(&factors)?;
            let lower = lower.with_values(&lower.values / self.diagonal(&factors)?.take_in_range(&lower.columns, 0)?);
            let next = given - multiply(&lower, &upper)?.values_at(&self.entry_rows, &self.rows.columns)?;
            let is_near = (&next - &factors).abs().less_equal(scales.maximum(next.abs()) * SETTLED);
            let has_settled = try_where(next.isfinite(), is_near, !factors.isfinite())?.all(..)?;
            crate::eval([&next, &has_settled])?;
            factors = next;
            if has_settled.item()? {
                return Ok((factors, true));
            }
        }
        Ok((factors, false))
    }

    fn preconditioner(&self, name: &'static str, factors: Array, sweeps: Option<usize>) -> Result<Preconditioner> {
        let ([lower, upper], diagonal) = (self.triangles(&factors)?, self.diagonal(&factors)?);
        diagonal.eval()?;
        let sweeps = sweeps.unwrap_or(if diagonal.device().is_gpu() { SOLVE_SWEEPS_ON_GPU } else { 0 });
        let triangles = [(Matrix::from(lower.stored()?), Triangle::Lower), (upper.stored()?.into(), Triangle::Upper)];
        Ok(Preconditioner::new(name, diagonal.clone(), move |b| {
            let solve = |(matrix, triangle): &(Matrix, Triangle), b: &Array| match sweeps {
                1.. => (0..sweeps).try_fold(b / &diagonal, |x, _| Ok((b - matrix.matmul_often(&x)?) / &diagonal)),
                0 => matrix.rows()?.substitute(*triangle, &diagonal, b),
            };
            solve(&triangles[1], &(solve(&triangles[0], b)? * &diagonal))
        }))
    }
}
