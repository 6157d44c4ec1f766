//! Approximate inverses, which let a solver take fewer steps.

mod aggregation;
mod chebyshev;
mod incomplete;
mod jacobi;
mod multigrid;

use std::fmt;
use std::sync::Arc;

use smelta_core::{Class, DType, Result, ShapeText, bail};

pub use self::chebyshev::chebyshev;
pub use self::incomplete::{ic0, ilu0};
pub use self::jacobi::{block_jacobi, jacobi};
pub use self::multigrid::amg;
use super::product::product_type;
use super::triangular::first_zero;
use super::{Matrix, Operator};
use crate::Array;

/// An approximate inverse of a matrix, on its device. Cloning it is cheap.
#[derive(Clone)]
pub struct Preconditioner {
    name: &'static str,
    /// It has the matrix's type, device and height.
    diagonal: Array,
    apply: Arc<Apply>,
}

type Apply = dyn Fn(&Array) -> Result<Array> + Send + Sync;

impl Preconditioner {
    /// `apply` is given vectors of the right length, whose type is at least the diagonal's.
    fn new(
        name: &'static str,
        diagonal: Array,
        apply: impl Fn(&Array) -> Result<Array> + Send + Sync + 'static,
    ) -> Self {
        Self { name, diagonal: diagonal.zeros_like(), apply: Arc::new(apply) }
    }
}

impl Operator for Preconditioner {
    fn shape(&self) -> [usize; 2] {
        [self.diagonal.size(); 2]
    }

    fn dtype(&self) -> DType {
        self.diagonal.dtype()
    }

    fn apply(&self, x: &Array) -> Result<Array> {
        if x.shape() != self.diagonal.shape() {
            let (name, length, shape) = (self.name, self.diagonal.size(), ShapeText(x.shape()));
            bail!(Shape, "{name}: it takes a vector of length {length}, and was given the shape {shape}");
        }
        (self.apply)(&x.astype(product_type(&self.diagonal, x)?)?)
    }
}

impl fmt::Debug for Preconditioner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Preconditioner({} for {} unknowns on {})", self.name, self.diagonal.size(), self.diagonal.device())
    }
}

/// The matrix in a type that can be divided, if it is square and finite.
fn prepared(name: &str, matrix: &Matrix) -> Result<Matrix> {
    let [height, width] = matrix.shape();
    if height != width || height == 0 {
        bail!(Shape, "{name}: the matrix must be square and not empty, and has the shape ({height}, {width})");
    }
    let rows = matrix.rows()?;
    if matrix.dtype().class() < Class::Float {
        return Ok(rows.with_values(rows.values.astype(matrix.device().default_float())?).stored()?.into());
    }
    if !rows.values.isfinite().all(..)?.item()? {
        bail!(InvalidArgument, "{name}: the matrix has an infinity or a NaN");
    }
    Ok(matrix.clone())
}

/// The diagonal of a prepared matrix, if it has no zero.
fn full_diagonal(name: &str, matrix: &Matrix) -> Result<Array> {
    let diagonal = matrix.diagonal(0)?;
    diagonal.eval()?;
    match first_zero(&diagonal)? {
        Some(row) => bail!(LinearAlgebra, "{name}: the matrix has a zero on the diagonal in row {row}"),
        None => Ok(diagonal),
    }
}

/// 31 bits for each position of a vector, which look random and are the same on every device.
fn scrambled(like: &Array) -> Result<Array> {
    let mut bits = like.counter(&[like.size()]).astype(DType::UInt32)? + 1;
    for odd in [0x9e37_79b1u32, 0x85eb_ca6b, 0xc2b2_ae35] {
        bits = (&bits ^ (&bits >> 15)) * odd;
    }
    (bits >> 1).astype(DType::Int64)
}
