//! A few eigenpairs of a Hermitian operator, or singular triplets of any.

mod lanczos;
mod singular;
mod transform;
mod which;

use smelta_core::{DType, Result, Scalar, bail};

use self::lanczos::Lanczos;
pub use self::singular::{SingularTriplets, svds};
pub use self::transform::ShiftMode;
use self::transform::Transformed;
pub use self::which::Which;
use super::Status;
use super::operators::{square_side, working_type};
use super::vectors::check_tolerances;
use crate::sparse::Operator;
use crate::{Array, Device};

/// The settings of [`eigsh`] and [`svds`].
#[derive(Clone, Copy, Default)]
#[must_use]
pub struct EigenOptions<'a> {
    which: Which,
    start: Option<&'a Array>,
    basis_size: Option<usize>,
    max_cycles: Option<usize>,
    tolerance: f64,
    skips_vectors: bool,
    seed: u64,
    device: Option<&'a Device>,
    mass: Option<&'a dyn Operator>,
    shift: Option<(f64, ShiftMode)>,
    inverse: Option<&'a dyn Operator>,
}

impl<'a> EigenOptions<'a> {
    /// The part of the spectrum, after any shift's transformation. By default it is the largest magnitudes.
    pub fn which(self, which: Which) -> Self {
        Self { which, ..self }
    }

    /// The first vector, in place of a random one.
    pub fn start(self, vector: impl Into<Option<&'a Array>>) -> Self {
        Self { start: vector.into(), ..self }
    }

    /// The vectors in the basis, which must be more than are sought. By default it is twice as many, or 24 more.
    pub fn basis_size(self, vectors: impl Into<Option<usize>>) -> Self {
        Self { basis_size: vectors.into(), ..self }
    }

    /// The most times that the basis is filled. By default that is 10 for each row.
    pub fn max_cycles(self, cycles: impl Into<Option<usize>>) -> Self {
        Self { max_cycles: cycles.into(), ..self }
    }

    /// The residual that a pair may have, relative to its value. By default it is the type's precision.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Whether [`eigsh`] gives vectors, as it does by default.
    pub fn vectors(self, wants_vectors: bool) -> Self {
        Self { skips_vectors: !wants_vectors, ..self }
    }

    /// The seed of its random vectors, which by default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Where to work if there is no start, and the operator isn't a sparse matrix. Otherwise that is the default
    /// device.
    pub fn device(self, device: &'a Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Has [`eigsh`] solve `Ax = λMx`, for a Hermitian and positive definite `M`.
    pub fn mass(self, mass: &'a dyn Operator) -> Self {
        Self { mass: Some(mass), ..self }
    }

    /// Has [`eigsh`] invert `A − σM`, so that the eigenvalues nearest `σ` become the largest.
    pub fn shift(self, sigma: f64, mode: ShiftMode) -> Self {
        Self { shift: Some((sigma, mode)), ..self }
    }

    /// The inverse of `A − σM`, or with no shift of `M`. Otherwise sparse matrices are [factored](super::Lu) on the
    /// host, and other operators are inverted by GMRES.
    pub fn inverse(self, inverse: &'a dyn Operator) -> Self {
        Self { inverse: Some(inverse), ..self }
    }

    fn device_for(&self, a: &dyn Operator) -> Result<Device> {
        let known = self.start.map(Array::device).or(a.as_matrix().map(|matrix| matrix.device())).or(self.device);
        known.cloned().map_or_else(Device::try_default, Ok)
    }

    fn check(&self, name: &str, count: usize, side: usize) -> Result<()> {
        if !(1..=side).contains(&count) {
            bail!(InvalidArgument, "{name}: k is {count}, and must be from 1 to {side}");
        }
        if let Some(size) = self.basis_size.filter(|&size| size <= count) {
            bail!(InvalidArgument, "{name}: ncv is {size}, and must be more than k, which is {count}");
        }
        if self.max_cycles == Some(0) {
            bail!(InvalidArgument, "{name}: maxiter must be at least 1");
        }
        check_tolerances(name, [("tol", self.tolerance)])
    }
}

/// The result of [`eigsh`]. Unless it has [converged](Status::Converged), it has just those pairs that did.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "the solver may not have converged"]
pub struct Eigenpairs {
    /// They rise. But with no vectors and no shift they are in SciPy's order, which has the most wanted last.
    /// A complex problem has the most wanted first, or with no vectors last.
    pub values: Array,
    /// Orthonormal columns, in the inner product of any mass matrix.
    pub vectors: Option<Array>,
    /// Why it ended.
    pub status: Status,
    /// The products that it took.
    pub steps: usize,
}

/// Finds `count` eigenpairs of a Hermitian operator, by Lanczos's method with thick restarts. Each run gives the same.
///
/// ```
/// use smelta::sparse::{EigenOptions, Status, Which, eigsh};
/// use smelta::{Array, DType, Device};
///
/// let a = Array::arange(0, 100, 1, DType::Float32, &Device::default())?.diag(0)?;
/// let pairs = eigsh(&a, 2, &EigenOptions::default().which(Which::Largest))?;
/// assert_eq!(pairs.status, Status::Converged);
/// assert_eq!(pairs.values.round().to_vec::<f32>()?, [98.0, 99.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn eigsh(a: &dyn Operator, count: usize, options: &EigenOptions) -> Result<Eigenpairs> {
    let side = square_side("eigsh", a, &[("M", options.mass), ("the inverse", options.inverse)])?;
    options.check("eigsh", count, side)?;
    let device = options.device_for(a)?;
    let dtype = working_type([a.dtype(), options.mass.unwrap_or(a).dtype()], &device);
    let operator = Transformed::new(a, dtype, options)?;
    let mut lanczos = Lanczos::new("eigsh", &operator, operator.metric(), count, options, &device)?;
    let (mut pairs, status) = lanczos.solve()?;
    // SciPy gives complex problems to its general solver, which doesn't sort.
    let is_general = dtype.is_complex() && count < side && options.which != Which::BothEnds;
    if !is_general || options.skips_vectors {
        pairs.reverse();
    }
    pairs.iter_mut().for_each(|pair| pair.value = operator.original(pair.value));
    if !is_general && (!options.skips_vectors || options.shift.is_some() || options.which == Which::BothEnds) {
        pairs.sort_by(|one, other| one.value.total_cmp(&other.value));
    }
    let values = real_vector(pairs.iter().map(|pair| pair.value), dtype, &device)?;
    let vectors = (!options.skips_vectors).then(|| lanczos.vectors(&pairs)).transpose()?;
    Ok(Eigenpairs { values, vectors: vectors.map(|rows| rows.transpose()), status, steps: lanczos.steps })
}

fn real_vector(values: impl Iterator<Item = f64>, dtype: DType, device: &Device) -> Result<Array> {
    Array::from_scalars(&values.map(Scalar::Float).collect::<Vec<_>>(), dtype.real(), device)
}
