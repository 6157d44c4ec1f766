//! Direct solves, which run on the host.

use std::fmt;

use smelta_core::{DType, Result, ShapeText, bail};
use smelta_lu::{ComplexLu, RealLu, Transposition};

use super::operators::{square_side, working_type};
use crate::offload::note_offload;
use crate::sparse::{Matrix, Operator};
use crate::{Array, Device};

/// The LU factors of a sparse matrix, by faer with partial pivoting and a COLAMD ordering. As an [`Operator`] it is the
/// matrix's inverse.
///
/// The factors are on the host, in double precision. So on a GPU each solve copies its vectors there and back, and
/// counts in [`Stats::offloads`](crate::Stats).
pub struct Lu {
    factors: Factors,
    side: usize,
    dtype: DType,
    device: Device,
}

enum Factors {
    Real(RealLu),
    Complex(ComplexLu),
}

impl Lu {
    /// Factors a square matrix. One that is singular or isn't finite is an error of the kind
    /// [`LinearAlgebra`](crate::ErrorKind::LinearAlgebra).
    pub fn new(a: &Matrix) -> Result<Self> {
        let (side, device) = (square_side("splu", a, &[])?, a.device().clone());
        let (dtype, arrays) = (working_type([a.dtype()], &device), a.csc()?);
        let positions = |array: &Array| -> Result<Vec<usize>> {
            Ok(on_host(array, DType::Int64)?.to_vec::<i64>()?.into_iter().map(|index| index as usize).collect())
        };
        let (starts, rows) = (positions(&arrays.starts)?, positions(&arrays.indices)?);
        let values = on_host(&arrays.values, dtype.promote(DType::Float64))?;
        if !values.isfinite().all(..)?.item::<bool>()? {
            bail!(LinearAlgebra, "splu: the matrix has NaN or infinity");
        }
        count_offload("splu", &[&arrays.starts, &arrays.indices, &arrays.values])?;
        let factors = if dtype.is_complex() {
            Factors::Complex(ComplexLu::new(&starts, &rows, &values.to_vec()?)?)
        } else {
            Factors::Real(RealLu::new(&starts, &rows, &values.to_vec()?)?)
        };
        Ok(Self { factors, side, dtype, device })
    }

    /// Solves `Ax = b`, for a vector or for each column of a matrix.
    pub fn solve(&self, b: &Array) -> Result<Array> {
        self.solve_with(b, Transposition::None)
    }

    /// Solves `Aᵀx = b`.
    pub fn solve_transposed(&self, b: &Array) -> Result<Array> {
        self.solve_with(b, Transposition::Plain)
    }

    /// Solves `Aᴴx = b`.
    pub fn solve_adjoint(&self, b: &Array) -> Result<Array> {
        self.solve_with(b, Transposition::Conjugate)
    }

    /// The device of its matrix, and so of its vectors.
    pub fn device(&self) -> &Device {
        &self.device
    }

    fn solve_with(&self, b: &Array, transposition: Transposition) -> Result<Array> {
        if !matches!(b.shape(), &[rows] | &[rows, _] if rows == self.side) {
            bail!(Shape, "solve: the matrix has {} rows, and b has the shape {}", self.side, ShapeText(b.shape()));
        }
        if *b.device() != self.device {
            bail!(Device, "solve: the matrix is on {}, and b on {}", self.device, b.device());
        }
        count_offload("solve", &[b])?;
        let dtype = self.device.nearest_supported(self.dtype.promote(b.dtype()));
        let columns = on_host(b, dtype.promote(DType::Float64))?.transpose();
        let x = match &self.factors {
            Factors::Complex(lu) => changed(&columns, |numbers| lu.solve(numbers, transposition))?,
            Factors::Real(lu) => {
                let solve = |part: Array| changed(&part, |numbers| lu.solve(numbers, transposition));
                let real = solve(columns.real())?;
                if dtype.is_complex() { Array::from_parts(real, solve(columns.imag())?) } else { real }
            }
        };
        x.transpose().astype(dtype)?.to_device(&self.device)
    }
}

impl Operator for Lu {
    fn shape(&self) -> [usize; 2] {
        [self.side; 2]
    }

    fn dtype(&self) -> DType {
        self.dtype
    }

    fn apply(&self, x: &Array) -> Result<Array> {
        self.solve(x)
    }

    fn apply_adjoint(&self, x: &Array) -> Result<Array> {
        self.solve_adjoint(x)
    }
}

impl fmt::Debug for Lu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lu({} {} for {})", self.dtype, ShapeText(&[self.side; 2]), self.device)
    }
}

/// Solves `Ax = b` by [`Lu`], on the host.
///
/// ```
/// use smelta::sparse::{Matrix, Triplets, spsolve};
/// use smelta::{Array, Device};
///
/// let device = Device::default();
/// let places = Array::from_slice(&[0, 1], [2], &device)?;
/// let values = Array::from_slice(&[2.0f32, 4.0], [2], &device)?;
/// let a = Matrix::from_triplets(&Triplets::new([2, 2], &places, &places, &values)?)?;
/// assert_eq!(spsolve(&a, &values)?.to_vec::<f32>()?, [1.0, 1.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn spsolve(a: &Matrix, b: &Array) -> Result<Array> {
    Lu::new(a)?.solve(b)
}

/// It is converted once it is there, since its device may lack the type.
fn on_host(array: &Array, dtype: DType) -> Result<Array> {
    array.to_device(&Device::cpu())?.astype(dtype)
}

fn changed<T: crate::Element>(array: &Array, change: impl FnOnce(&mut [T]) -> Result<()>) -> Result<Array> {
    let mut numbers = array.to_vec()?;
    change(&mut numbers)?;
    Array::from_slice(&numbers, array.shape(), array.device())
}

fn count_offload(name: &str, copied: &[&Array]) -> Result<()> {
    let bytes = copied.iter().map(|array| array.size() * array.dtype().size()).sum();
    if copied[0].is_on_host() { Ok(()) } else { note_offload(name, copied[0].device(), bytes) }
}
