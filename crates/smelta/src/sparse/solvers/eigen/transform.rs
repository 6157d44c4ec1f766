//! The operator whose extreme eigenvalues stand for those of a generalised or shifted problem.

use smelta_core::{DType, Result, bail};

use super::super::operators::{product, product_or_same};
use super::super::vectors::epsilon;
use super::super::{FnOperator, Lu, SolveOptions, Status, gmres};
use super::EigenOptions;
use crate::sparse::{Matrix, Operator, Triplets};
use crate::{Array, concat};

/// What a shift `σ` makes of each eigenvalue `λ`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShiftMode {
    /// `1 / (λ − σ)`.
    #[default]
    Normal,
    /// `λ / (λ − σ)`. Here `A` has to be positive definite, and `M` needn't be.
    Buckling,
    /// `(λ + σ) / (λ − σ)`.
    Cayley,
}

pub(super) struct Transformed<'a> {
    a: &'a dyn Operator,
    dtype: DType,
    options: &'a EigenOptions<'a>,
    /// The inverse that is needed, if the options don't have it.
    inverse: Option<Box<dyn Operator + 'a>>,
}

impl<'a> Transformed<'a> {
    pub fn new(a: &'a dyn Operator, dtype: DType, options: &'a EigenOptions<'a>) -> Result<Self> {
        if let Some((sigma, mode)) = options.shift
            && (!sigma.is_finite() || sigma == 0.0 && mode != ShiftMode::Normal)
        {
            bail!(InvalidArgument, "eigsh: sigma can't be {sigma} in this mode");
        }
        let inverse = match (options.inverse, options.shift, options.mass) {
            (Some(_), None, None) => bail!(InvalidArgument, "eigsh: an inverse needs sigma or M"),
            (None, Some((sigma, _)), mass) => Some(shifted_inverse(a, sigma, mass, dtype)?),
            (None, None, Some(mass)) => Some(shifted_inverse(mass, 0.0, None, dtype)?),
            _ => None,
        };
        Ok(Self { a, dtype, options, inverse })
    }

    /// The matrix of the inner product in which it is Hermitian.
    pub fn metric(&self) -> Option<&'a dyn Operator> {
        if let Some((_, ShiftMode::Buckling)) = self.options.shift { Some(self.a) } else { self.options.mass }
    }

    /// The problem's eigenvalue for one of its own.
    pub fn original(&self, value: f64) -> f64 {
        match self.options.shift {
            None => value,
            Some((sigma, ShiftMode::Normal)) => sigma + value.recip(),
            Some((sigma, ShiftMode::Buckling)) => sigma * value / (value - 1.0),
            Some((sigma, ShiftMode::Cayley)) => sigma * (value + 1.0) / (value - 1.0),
        }
    }
}

impl Operator for Transformed<'_> {
    fn shape(&self) -> [usize; 2] {
        self.a.shape()
    }

    fn dtype(&self) -> DType {
        self.dtype
    }

    fn apply(&self, x: &Array) -> Result<Array> {
        let weighed = || product_or_same(self.options.mass, x);
        let side = match self.options.shift {
            None | Some((_, ShiftMode::Buckling)) => product(self.a, x)?,
            Some((_, ShiftMode::Normal)) => weighed()?,
            Some((sigma, ShiftMode::Cayley)) => product(self.a, x)? + weighed()? * sigma,
        };
        product_or_same(self.options.inverse.or(self.inverse.as_deref()), &side)
    }
}

/// The inverse of `A − σM`.
fn shifted_inverse<'a>(
    a: &'a dyn Operator,
    sigma: f64,
    mass: Option<&'a dyn Operator>,
    dtype: DType,
) -> Result<Box<dyn Operator + 'a>> {
    if let (Some(a), None | Some(Some(_))) = (a.as_matrix(), mass.map(Operator::as_matrix)) {
        return Ok(Box::new(Lu::new(&shifted_matrix(a, sigma, mass.and_then(Operator::as_matrix), dtype)?)?));
    }
    let shifted = FnOperator::new(a.shape(), dtype, move |x| Ok(product(a, x)? - product_or_same(mass, x)? * sigma));
    Ok(Box::new(FnOperator::new(a.shape(), dtype, move |b| {
        let options = SolveOptions::default().rtol(16.0 * epsilon(dtype)).restart(100);
        let solution = gmres(&shifted, b, &options)?;
        // Rounding stops it short of so fine a tolerance unless the matrix is well conditioned.
        let enough = epsilon(dtype).sqrt() * super::super::vectors::read_norm(b)?;
        if solution.status == Status::Breakdown || solution.residual > enough {
            bail!(LinearAlgebra, "eigsh: GMRES couldn't invert the operator; give its inverse, or sparse matrices");
        }
        Ok(solution.x)
    })))
}

fn shifted_matrix(a: &Matrix, sigma: f64, mass: Option<&Matrix>, dtype: DType) -> Result<Matrix> {
    let (shape, device) = (a.shape(), a.device());
    let identity = || {
        let places = Array::arange(0, shape[0], 1, DType::Int64, device)?;
        Ok(Triplets { shape, rows: places.clone(), columns: places, values: Array::ones([shape[0]], dtype, device)? })
    };
    let (own, other) = (a.triplets()?, mass.map_or_else(identity, Matrix::triplets)?);
    Matrix::from_triplets(&Triplets {
        shape,
        rows: concat([own.rows, other.rows], 0)?,
        columns: concat([own.columns, other.columns], 0)?,
        values: concat([own.values.astype(dtype)?, other.values.astype(dtype)? * -sigma], 0)?,
    })
}
