//! `sinh`, `cosh` and `tanh`: from `exp`, but by a polynomial near zero, where the exponentials cancel.

use super::coefficients::{SINH, TANH};
use super::exponential::ExpParts;
use super::float::{Float, at_most, decline_unless, odd_series, select, times_sign};

/// `(eˣ + sign e⁻ˣ) / 2` for `x ≥ 0`.
#[inline(always)]
fn mean_of_exponentials<F: Float>(x: F, sign: f64) -> F {
    let growing = ExpParts::new(x).plus(F::of(-0.0));
    decline_unless(x <= ExpParts::limit(), growing.mul_add(F::of(0.5), F::of(0.5 * sign) / growing))
}

/// The hyperbolic sine. Declines arguments near overflow and beyond.
#[inline(always)]
pub fn sinh<F: Float>(x: F) -> F {
    let size = x.abs();
    times_sign(select(size < F::of(1.0), odd_series(&SINH, size), mean_of_exponentials(size, -1.0)), x)
}

/// The hyperbolic cosine. Declines arguments near overflow and beyond.
#[inline(always)]
pub fn cosh<F: Float>(x: F) -> F {
    mean_of_exponentials(x.abs(), 1.0)
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh<F: Float>(x: F) -> F {
    // From here on the result rounds to 1.
    let size = at_most(x.abs(), F::of(20.0));
    let far = F::of(1.0) - F::of(2.0) / ExpParts::new(size + size).plus(F::of(1.0));
    times_sign(select(size < F::of(0.55), odd_series(&TANH, size), far), x)
}
