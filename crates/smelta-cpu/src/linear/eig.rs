//! Eigenvalues of any matrix. faer doesn't balance, and its eigenvectors can fail where eigenvalues repeat, so both are done here.

use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat};
use smelta_core::Result;

use super::elimination::{Factors, factor_plainly};
use super::operand::{Number, Operand};
use super::spectral::{converged, normalize, room_for, wanted};
use super::workspace::{Matrix, Workspace};

type Complex = num_complex::Complex<f64>;
/// The values and, if wanted, vectors of any length.
type Spectrum = (Vec<Complex>, Option<Matrix<Complex>>);

pub fn eig(a: &Operand, is_real: bool, outputs: &[Operand], space: Workspace) -> Result<()> {
    let mut matrix = a.read::<Complex>(space.sequential())?;
    let scales = balance(&mut matrix);
    let unit = normalize(&mut matrix);
    let (values, vectors) = if is_real { real_spectrum } else { complex_spectrum }(&matrix, outputs.get(1), space)?;
    outputs[0].fill(|_, k| values[k] * unit);

    let Some(mut vectors) = vectors else { return Ok(()) };
    mend(&matrix, &values, &mut vectors, space)?;
    for j in 0..a.rows {
        let vector = vectors.col_as_slice_mut(j);
        vector.iter_mut().zip(&scales).for_each(|(x, scale)| *x *= scale);
        to_length_one(vector);
    }
    outputs[1].write(vectors.as_ref());
    Ok(())
}

/// Makes it `D⁻¹ A D`, in which each row is about as large as its column, and returns `D`. Powers of two round nothing.
fn balance(matrix: &mut Mat<Complex>) -> Vec<f64> {
    const MAX_SWEEPS: usize = 100;
    let (size, mut scales) = (matrix.nrows(), vec![1.0; matrix.nrows()]);
    for _ in 0..MAX_SWEEPS {
        let mut has_changed = false;
        for k in 0..size {
            let sizes = (0..size).map(|i| [matrix[(i, k)].l1_norm(), matrix[(k, i)].l1_norm()]);
            let [column, row] = sizes.fold([0.0; 2], |sums, sizes| [sums[0] + sizes[0], sums[1] + sizes[1]]);
            let factor = ((row.log2() - column.log2()) / 2.0).round().exp2();
            if (1e-150..1e150).contains(&(scales[k] * factor)) && column * factor + row / factor < 0.95 * (column + row)
            {
                for i in (0..size).filter(|&i| i != k) {
                    matrix[(i, k)] *= factor;
                    matrix[(k, i)] /= factor;
                }
                (scales[k], has_changed) = (scales[k] * factor, true);
            }
        }
        if !has_changed {
            break;
        }
    }
    scales
}

fn complex_spectrum(matrix: &Mat<Complex>, vectors: Option<&Operand>, space: Workspace) -> Result<Spectrum> {
    let (mut values, mut vectors) = (space.zeros(matrix.nrows(), 1)?, room_for(vectors, space)?);
    let need = evd::evd_scratch::<Complex>(
        matrix.nrows(),
        ComputeEigenvectors::No,
        wanted(&vectors),
        space.par,
        Default::default(),
    );
    let outcome = space.with_scratch(need, |stack| {
        let (values, vectors) = (values.col_mut(0).as_diagonal_mut(), vectors.as_deref_mut().map(Mat::as_mut));
        evd::evd_cplx(matrix.as_ref(), values, None, vectors, space.par, stack, Default::default())
    })?;
    converged("eig", outcome).map(|()| (values.col_as_slice(0).into(), vectors))
}

/// Real eigenvalues come out exactly real, and the others in exactly conjugate pairs.
fn real_spectrum(matrix: &Mat<Complex>, vectors: Option<&Operand>, space: Workspace) -> Result<Spectrum> {
    let size = matrix.nrows();
    let (real, mut vectors) = (space.matrix(size, size, |i, j| matrix[(i, j)].re)?, room_for::<f64>(vectors, space)?);
    let (mut re, mut im) = (space.zeros(size, 1)?, space.zeros(size, 1)?);
    let need = evd::evd_scratch::<f64>(size, ComputeEigenvectors::No, wanted(&vectors), space.par, Default::default());
    let outcome = space.with_scratch(need, |stack| {
        let (re, im) = (re.col_mut(0).as_diagonal_mut(), im.col_mut(0).as_diagonal_mut());
        evd::evd_real(
            real.as_ref(),
            re,
            im,
            None,
            vectors.as_deref_mut().map(Mat::as_mut),
            space.par,
            stack,
            Default::default(),
        )
    })?;
    converged("eig", outcome)?;

    // The two columns of a pair hold the real and imaginary parts of its first vector.
    let mut is_second = vec![false; size + 1];
    (1..size).for_each(|k| is_second[k] = im[(k - 1, 0)] != 0.0 && !is_second[k - 1]);
    let value = |k: usize| Complex::new(re[(k, 0)], im[(k, 0)]);
    let unpacked = |parts: Matrix<f64>| {
        space.matrix(size, size, |i, j| match is_second[j] {
            true => Complex::new(parts[(i, j - 1)], -parts[(i, j)]),
            false => Complex::new(parts[(i, j)], if is_second[j + 1] { parts[(i, j + 1)] } else { 0.0 }),
        })
    };
    let values = (0..size).map(|k| if is_second[k] { value(k - 1).conj() } else { value(k) }).collect();
    Ok((values, vectors.map(unpacked).transpose()?))
}

/// Replaces each vector whose residual is more than rounding explains, by inverse iteration.
fn mend(matrix: &Mat<Complex>, values: &[Complex], vectors: &mut Mat<Complex>, space: Workspace) -> Result<()> {
    let (size, mut images) = (values.len(), space.zeros::<Complex>(values.len(), values.len())?);
    (0..size).for_each(|j| _ = to_length_one(vectors.col_as_slice_mut(j)));
    matmul(&mut *images, Accum::Replace, matrix, &*vectors, Complex::ONE, space.par);
    let norm = (0..size).map(|j| length(matrix.col_as_slice(j))).fold(1.0, f64::hypot);
    let tolerance = 8.0 * (size as f64).sqrt() * f64::EPSILON * norm;

    let mut shifted: Option<(Complex, Factors<Complex>)> = None;
    for (j, &value) in values.iter().enumerate() {
        if (0..size).map(|i| (images[(i, j)] - value * vectors[(i, j)]).norm_sqr()).sum::<f64>().sqrt() <= tolerance {
            continue;
        }
        shifted.take_if(|(shift, _)| (*shift - value).norm() > f64::EPSILON * norm);
        let less_value = |i, k| matrix[(i, k)] - if i == k { value } else { Complex::ZERO };
        let (_, factors) = match &shifted {
            Some(known) => known,
            None => shifted.insert((value, factor_plainly(space.matrix(size, size, less_value)?))),
        };
        // The more a start grows, the smaller the residual. Each vector has its own starts, so that they are independent.
        let tries = (0..4).map(|attempt| grow(&factors.matrix, f64::EPSILON * norm, 4 * j + attempt));
        let (_, best) = tries.max_by(|(one, _), (other, _)| one.total_cmp(other)).expect("there are tries");
        vectors.col_as_slice_mut(j).copy_from_slice(&best);
    }
    Ok(())
}

/// Solves with both triangles of an LU, whose pivots count as at least `least`, from a start that `seed` picks.
/// It gives the logarithm of the solution's length, and its direction.
fn grow(factors: &Mat<Complex>, least: f64, seed: usize) -> (f64, Vec<Complex>) {
    let size = factors.nrows();
    let mut x: Vec<_> = (0..size).map(|i| Complex::of(((seed * size + i + 1) as f64).powi(2).sin())).collect();
    to_length_one(&mut x);
    for k in 0..size {
        let known = x[k];
        (k + 1..size).for_each(|i| x[i] -= factors[(i, k)] * known);
    }
    let mut growth = 0.0;
    for k in (0..size).rev() {
        x[k] = x[k].over(if factors[(k, k)].norm() < least { least.into() } else { factors[(k, k)] });
        if x[k].largest_part() > 1e100 {
            growth += to_length_one(&mut x).ln();
        }
        let known = x[k];
        (0..k).for_each(|i| x[i] -= factors[(i, k)] * known);
    }
    (growth + to_length_one(&mut x).ln(), x)
}

fn length(vector: &[Complex]) -> f64 {
    vector.iter().map(|x| x.norm()).fold(0.0, f64::hypot)
}

/// Returns the length that it had.
fn to_length_one(vector: &mut [Complex]) -> f64 {
    let length = length(vector);
    vector.iter_mut().for_each(|x| *x /= length);
    length
}
