//! A few singular triplets, from eigenvectors of the smaller Gram matrix.

use smelta_core::{Result, bail};

use super::super::operators::{adjoint_product, product, working_type};
use super::super::vectors::{scaled, unit_of};
use super::super::{FnOperator, Status};
use super::lanczos::Lanczos;
use super::{EigenOptions, Which};
use crate::linalg::{self, Form};
use crate::random::Generator;
use crate::sparse::Operator;
use crate::{Array, s, stack};

/// The result of [`svds`]. Unless it has [converged](Status::Converged), it has just those triplets that did.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "the solver may not have converged"]
pub struct SingularTriplets {
    /// The left vectors, as columns.
    pub u: Array,
    /// The values, which rise.
    pub values: Array,
    /// The conjugates of the right vectors, as rows.
    pub vh: Array,
    /// Why it ended.
    pub status: Status,
    /// The products that it took with the operator, and as many with its adjoint.
    pub steps: usize,
}

/// Finds the `count` largest or smallest singular values of an operator that has an adjoint, and their vectors.
///
/// It is [`eigsh`](super::eigsh) on `AᴴA` or `AAᴴ`, whichever is smaller. So a value under about the root of the type's
/// precision, relative to the largest, is inexact, unless just a few values are so much larger.
pub fn svds(a: &dyn Operator, count: usize, options: &EigenOptions) -> Result<SingularTriplets> {
    let [rows, columns] = a.shape();
    let (side, is_tall, device) = (rows.min(columns), rows >= columns, options.device_for(a)?);
    options.check("svds", count, side)?;
    if options.mass.is_some() || options.shift.is_some() || options.inverse.is_some() {
        bail!(InvalidArgument, "svds: it takes no mass matrix, shift or inverse");
    }
    // The Gram matrix has no negative eigenvalues, but for rounding.
    let which = match options.which {
        Which::LargestMagnitude => Which::Largest,
        Which::SmallestMagnitude => Which::Smallest,
        which => which,
    };
    let options = EigenOptions { which, tolerance: options.tolerance.powi(2), ..*options };
    let dtype = working_type([a.dtype()], &device);
    let out = |x: &Array| if is_tall { product(a, x) } else { adjoint_product(a, x) };
    let back = |x: &Array| if is_tall { adjoint_product(a, x) } else { product(a, x) };
    let probe = (Generator::new(options.seed, &device).random([side], dtype.real())? - 0.5).astype(dtype)?;
    let factor = unit_of(&out(&probe)?)?.recip();
    let gram = FnOperator::new([side; 2], dtype, |x| Ok(scaled(&back(&scaled(&out(x)?, factor))?, factor)));
    let mut lanczos = Lanczos::new("svds", &gram, None, count, &options, &device)?;
    let (pairs, status) = lanczos.solve()?;
    let (basis, steps) = (lanczos.vectors(&pairs)?, lanczos.steps);
    drop(lanczos);

    // The values of the operator on that basis are better than the roots of the Gram matrix's.
    let images =
        (0..pairs.len()).map(|nth| out(&basis.slice(s![nth])?)?.stored_in_order()).collect::<Result<Vec<_>>>()?;
    let images =
        if images.is_empty() { Array::zeros([rows.max(columns), 0], dtype, &device)? } else { stack(images, 1)? };
    let small = linalg::svd(&images, Form::Reduced)?;
    let (long, short) = (small.u.flip(1)?, small.vh.flip(0)?.matmul(&basis.conjugated())?);
    let (u, vh) = if is_tall { (long, short) } else { (short.transpose().conjugated(), long.transpose().conjugated()) };
    Ok(SingularTriplets { u, values: small.values.flip(0)?, vh, status, steps })
}
