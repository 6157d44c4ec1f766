//! Special functions of real arrays, as in `scipy.special`. Each is a formula, so it fuses with the work around it.
//!
//! Floats keep their type, and bools and integers give the default float. Outside a function's domain the result is NaN.
//! `docs/special.md` has the bounds on their errors.
//!
//! ```
//! use smelta::{Array, Device, special};
//!
//! let x = Array::from_slice(&[1.0, 4.0, 6.0], [3], &Device::cpu())?;
//! assert_eq!(special::gamma(&x)?.to_vec::<f64>()?, [1.0, 6.0, 120.0]);
//! assert_eq!(format!("{:.4}", special::gammainc(2.0, &x)?), "[0.2642 0.9084 0.9826]");
//! # Ok::<(), smelta::Error>(())
//! ```

mod bessel;
#[rustfmt::skip]
mod coefficients;
mod error_function;
mod fit;
mod gamma;
mod incomplete;
mod logistic;

use smelta_core::{DType, Result};

pub use self::bessel::{i0, i0e, i1, i1e, j0, j1, k0, k0e, k1, k1e, y0, y1};
pub use self::error_function::{erf, erfc, erfcinv, erfcx, erfinv, log_ndtr, ndtr, ndtri};
pub use self::gamma::{beta, betaln, digamma, gamma, gammaln};
pub use self::incomplete::{betainc, gammainc, gammaincc};
pub use self::logistic::{
    expit, log_expit, log_softmax, logit, logsumexp, logsumexp_weighted, softmax, xlog1py, xlogy,
};
use crate::operand::Input;
use crate::ops::formulas::floats;
use crate::{Array, Operand, where_};

/// The least precision in which a formula is computed.
#[derive(Clone, Copy)]
enum Precision {
    Single,
    /// The default float, for a formula that takes the exponential of a large difference.
    Widest,
}

/// Applies a formula to operands of one float type that broadcast, so that none of its steps can fail.
fn evaluate<const N: usize>(
    name: &str,
    operands: [Input; N],
    precision: Precision,
    formula: impl FnOnce(&[Array; N]) -> Array,
) -> Result<Array> {
    let mut operands = floats(name, operands)?;
    let dtype = operands[0].dtype();
    let least = match precision {
        Precision::Single => DType::Float32,
        Precision::Widest => operands[0].device().default_float(),
    };
    for operand in &mut operands {
        *operand = operand.astype(dtype.promote(least))?;
    }
    formula(&operands).astype(dtype)
}

/// The same for a function of one array.
fn map(name: &str, x: &Array, formula: impl FnOnce(&Array) -> Array) -> Result<Array> {
    evaluate(name, [Input::Array(x)], Precision::Single, |[x]| formula(x))
}

/// Replaces a formula's values in special cases.
trait Except {
    fn except(self, condition: impl Operand, value: impl Operand) -> Self;
}

impl Except for Array {
    fn except(self, condition: impl Operand, value: impl Operand) -> Self {
        where_(condition, value, self)
    }
}
