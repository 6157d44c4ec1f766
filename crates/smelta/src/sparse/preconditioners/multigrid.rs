//! Algebraic multigrid by smoothed aggregation (Vaněk, Mandel and Brezina, 1996).

use smelta_core::{DType, Reduction, Result, ShapeText, bail};

use super::aggregation::Connections;
use super::chebyshev::Smoother;
use super::{Preconditioner, full_diagonal, prepared};
use crate::sparse::Matrix;
use crate::sparse::product::{multiply, product_type};
use crate::sparse::rows::Rows;
use crate::{Array, linalg, try_where};

/// The most unknowns that are solved for by a dense inverse.
const MAX_COARSEST: usize = 400;
const MAX_LEVELS: usize = 24;
/// The steps of smoothing before and after a correction on the finest level. Each coarser one, being cheaper, takes one more.
const SMOOTHING_STEPS: usize = 2;

/// One cycle of algebraic multigrid by smoothed aggregation. It is meant for a positive definite matrix such as that of a
/// diffusion, and is then positive definite too. The same matrix always gives the same levels on a device.
///
/// `near_null` is a vector that the matrix all but annihilates, which the coarse levels then represent well. The default
/// is all ones.
pub fn amg(matrix: &Matrix, near_null: Option<&Array>) -> Result<Preconditioner> {
    let mut matrix = prepared("amg", matrix)?;
    let finest = full_diagonal("amg", &matrix)?;
    let mut candidate = Some(match near_null {
        Some(vector) if vector.shape() != finest.shape() => {
            let (length, shape) = (finest.size(), ShapeText(vector.shape()));
            bail!(Shape, "amg: the near-null vector must have the length {length}, and has the shape {shape}")
        }
        Some(vector) => product_type(&finest, vector).and_then(|_| vector.astype(finest.dtype()))?,
        None => finest.zeros_like() + 1,
    });
    let (mut levels, mut diagonal) = (Vec::new(), finest.clone());
    let inverse = loop {
        tracing::info!(target: "smelta::devices", "amg: level {} is {matrix:?}", levels.len());
        if diagonal.size() <= MAX_COARSEST {
            break Some(dense_inverse(&matrix, &diagonal)?);
        }
        let smoother = Smoother::new(matrix, &diagonal)?;
        // Smoothing bends the vector to suit the boundaries.
        let candidate = match candidate.take() {
            Some(vector) => smoother.improve(Some(vector), &diagonal.zeros_like(), SMOOTHING_STEPS)?,
            None => diagonal.zeros_like() + 1,
        };
        let prolongation =
            if levels.len() < MAX_LEVELS { prolongation(&smoother, &diagonal, &candidate)? } else { None };
        let Some(prolongation) = prolongation else {
            levels.push(Level { smoother, transfers: None });
            break None;
        };
        let restriction = prolongation.with_values(prolongation.values.clone().conjugated()).transposed()?;
        matrix = multiply(&restriction, &multiply(smoother.matrix.rows()?, &prolongation)?)?.into();
        diagonal = matrix.diagonal(0)?;
        diagonal.eval()?;
        levels.push(Level { smoother, transfers: Some([restriction.into(), prolongation.into()]) });
    };
    let hierarchy = Hierarchy { levels, inverse };
    Ok(Preconditioner::new("amg", finest, move |b| hierarchy.cycle(0, b)))
}

struct Hierarchy {
    levels: Vec<Level>,
    /// That of the matrix below the last level, if there is one.
    inverse: Option<Array>,
}

struct Level {
    smoother: Smoother,
    /// To the next level and back, unless there is nothing to aggregate.
    transfers: Option<[Matrix; 2]>,
}

impl Hierarchy {
    fn cycle(&self, depth: usize, b: &Array) -> Result<Array> {
        let Some(Level { smoother, transfers }) = self.levels.get(depth) else {
            return self.inverse.as_ref().expect("the last level has a next").matmul(b);
        };
        let steps = SMOOTHING_STEPS + depth;
        let mut x = smoother.improve(None, b, steps)?;
        if let Some([restriction, prolongation]) = transfers {
            let coarse_b = restriction.matmul_often(&(b - smoother.matrix.matmul_often(&x)?))?;
            let mut coarse = self.cycle(depth + 1, &coarse_b)?;
            // A second visit keeps a solver's steps from growing with the levels. Lower down it would only add launches.
            if let (0, Some(next)) = (depth, self.levels.get(1)) {
                coarse = self.cycle(depth + 1, &(coarse_b - next.smoother.matrix.matmul_often(&coarse)?))? + coarse;
            }
            x += prolongation.matmul_often(&coarse)?;
        }
        smoother.improve(Some(x), b, steps)
    }
}

/// A column for each aggregate: the candidate within it, after a step of Jacobi's method along strong connections.
fn prolongation(smoother: &Smoother, diagonal: &Array, candidate: &Array) -> Result<Option<Rows>> {
    let (rows, height) = (smoother.matrix.rows()?, diagonal.size());
    let entry_rows = rows.entry_rows()?;
    let connections = Connections::new(rows, &entry_rows, diagonal)?;
    let (aggregates, count) = connections.aggregates()?;
    if count == 0 || count > height / 4 * 3 {
        return Ok(None);
    }
    let starts = rows.starts.counter(&[height + 1]);
    let tentative = Rows::new([height, count], &starts, &aggregates.maximum(0), candidate.clone())?;
    let tentative = tentative.filter(&aggregates.greater_equal(0))?;

    // Weak connections move to the diagonal, which keeps the sum of each row.
    let weak = rows.fold(Reduction::Sum, &try_where(&connections.is_kept, 0, &rows.values)?)?;
    let weights = &smoother.weights * (4.0 / 3.0);
    let on_diagonal = (1 - &weights * (diagonal + weak)).take_in_range(&entry_rows, 0)?;
    let step = try_where(
        entry_rows.equal(&rows.columns),
        on_diagonal,
        -weights.take_in_range(&entry_rows, 0)? * &rows.values,
    )?;
    multiply(&rows.with_values(step).filter(&connections.is_kept)?, &tentative).map(Some)
}

/// The diagonal is first made a little larger, so that a singular matrix, as of a problem with no fixed boundary, will do.
fn dense_inverse(matrix: &Matrix, diagonal: &Array) -> Result<Array> {
    let epsilon = if diagonal.dtype().real() == DType::Float32 { f32::EPSILON.into() } else { f64::EPSILON };
    let added = try_where(diagonal.equal(0), 1, diagonal * epsilon.powf(2.0 / 3.0))?;
    let inverse = linalg::inv(&(matrix.to_dense()? + added.diag(0)?))?;
    inverse.eval()?;
    Ok(inverse)
}
