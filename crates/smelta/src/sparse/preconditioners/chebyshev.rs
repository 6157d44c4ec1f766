//! Chebyshev's iteration of the fourth kind (Lottes, 2023), which needs only products and a bound on the spectrum.

use smelta_core::{DType, Reduction, Result, bail};

use super::{Preconditioner, full_diagonal, prepared, scrambled};
use crate::sparse::Matrix;
use crate::{Array, Device, linalg, try_where};

/// Enough to find an eigenvalue that stands a little apart from millions of others.
const LANCZOS_STEPS: usize = 12;
/// Lanczos's method falls short of the largest eigenvalue.
const MARGIN: f64 = 1.05;

/// So many `steps` of Chebyshev's iteration on the matrix, scaled by its diagonal. That takes one product fewer, and no
/// inner product. It is meant for a positive definite matrix, and is then positive definite too.
pub fn chebyshev(matrix: &Matrix, steps: usize) -> Result<Preconditioner> {
    if steps == 0 {
        bail!(InvalidArgument, "chebyshev: it needs at least one step");
    }
    let matrix = prepared("chebyshev", matrix)?;
    let diagonal = full_diagonal("chebyshev", &matrix)?;
    let smoother = Smoother::new(matrix, &diagonal)?;
    Ok(Preconditioner::new("chebyshev", diagonal, move |b| smoother.improve(None, b, steps)))
}

pub(super) struct Smoother {
    pub matrix: Matrix,
    /// The inverse of the diagonal, over the spectral radius of the matrix that it scales. It is 0 where that has one.
    pub weights: Array,
}

impl Smoother {
    pub fn new(matrix: Matrix, diagonal: &Array) -> Result<Self> {
        let inverse = try_where(diagonal.equal(0), 0, diagonal.reciprocal())?;
        let weights = &inverse / spectral_radius(&matrix, &inverse)?;
        weights.eval()?;
        Ok(Self { matrix, weights })
    }

    /// Takes some steps towards the solution, from `start` or else from zero. Each is one kernel.
    pub fn improve(&self, start: Option<Array>, b: &Array, steps: usize) -> Result<Array> {
        let mut x = match &start {
            Some(x) => x + self.correction(x, b)? * (4.0 / 3.0),
            None => b * &self.weights * (4.0 / 3.0),
        };
        let mut earlier = start;
        for step in (2..=steps).map(|step| step as f64) {
            let last_move = earlier.map_or_else(|| x.clone(), |earlier| &x - earlier);
            let [kept, added] = [2.0 * step - 3.0, 8.0 * step - 4.0].map(|factor| factor / (2.0 * step + 1.0));
            let next = &x + last_move * kept + self.correction(&x, b)? * added;
            earlier = Some(std::mem::replace(&mut x, next));
        }
        Ok(x)
    }

    fn correction(&self, x: &Array, b: &Array) -> Result<Array> {
        Ok((b - self.matrix.matmul_often(x)?) * &self.weights)
    }
}

/// An estimate from above for the matrix times the `inverse` of its diagonal, which is at least 1.
fn spectral_radius(matrix: &Matrix, inverse: &Array) -> Result<f64> {
    let (rows, scale) = (matrix.rows()?, inverse.abs().sqrt());
    // Gershgorin's bound is sure, but often too high.
    let mut facts = vec![(rows.fold(Reduction::Sum, &rows.values.abs())? * inverse.abs()).max(..)?];
    crate::eval([&facts[0], &scale])?;
    let length = |x: &Array| linalg::vector_norm(x, 2.0, ..);
    let start = (scrambled(inverse)? - (1 << 30)).astype(matrix.dtype())? / f64::from(1 << 30);
    let (mut vector, mut earlier) = (&start / length(&start)?, start.zeros_like());
    for _ in 0..LANCZOS_STEPS {
        let product = matrix.matmul_often(&(&vector * &scale))? * &scale;
        let along = vector.vecdot(&product, 0)?.real();
        let rest = product - &vector * &along - earlier;
        let across = length(&rest)?;
        (vector, earlier) = (rest / &across, vector * &across);
        crate::eval([&vector, &along, &across])?;
        facts.extend([along, across]);
    }
    let facts: Vec<f64> = crate::stack(facts, 0)?.to_device(&Device::cpu())?.astype(DType::Float64)?.to_vec()?;
    let (bound, steps) = (facts[0], facts[1..].as_chunks::<2>().0);
    // What follows an invariant subspace is noise.
    let count =
        steps.iter().position(|[_, across]| across.is_nan() || *across < 1e-5).map_or(steps.len(), |last| last + 1);
    let mut tridiagonal = vec![0.0; count * count];
    for (nth, &[along, across]) in steps[..count].iter().enumerate() {
        tridiagonal[nth * (count + 1)] = along;
        tridiagonal.get_mut(nth * (count + 1) + count).into_iter().for_each(|below| *below = across);
    }
    let tridiagonal = Array::from_slice(&tridiagonal, [count, count], &Device::cpu())?;
    let estimate: f64 = linalg::eigvalsh(&tridiagonal)?.abs().max(..)?.item()?;
    Ok((MARGIN * estimate).min(bound).max(1.0))
}
