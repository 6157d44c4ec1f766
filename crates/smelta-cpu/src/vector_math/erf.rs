//! The error function: a polynomial near zero, and `1 − exp(polynomial)` beyond.

use super::coefficients::{ERF, LOG_ERFC};
use super::exponential::ExpParts;
use super::float::{Float, at_most, by_precision, select, times_sign};

/// The error function.
#[inline(always)]
pub fn erf<F: Float>(x: F) -> F {
    let one = F::of(1.0);
    // From here on the result rounds to 1.
    let size = at_most(x.abs(), by_precision(4.0, 6.0));
    let near = size.mul_add(ERF.at(size * size), size);
    let far = -ExpParts::new(LOG_ERFC.at(size - one)).plus(-one);
    times_sign(select(size < one, near, far), x)
}
