//! `asin`, `acos`, `atan` and `atan2`: each is some eighths of a turn, and a small angle from a polynomial.

use std::f64::consts::FRAC_PI_4;

use super::coefficients::{ASIN, ATAN};
use super::float::{Extended, Float, by_precision, decline_unless, odd_series, select, times_sign};

const EIGHTH_TURN: Extended = Extended(FRAC_PI_4, 3.061616997868383e-17);

/// Whether `|x| ≤ 1/2`, and then `asin |x|`, or else `acos |x|`.
#[inline(always)]
fn nearer_arc<F: Float>(x: F) -> (bool, F) {
    let (size, half) = (x.abs(), F::of(0.5));
    // acos x = 2 asin √((1 − x) / 2)
    let (small, square_of_half_angle) = (size <= half, size.mul_add(-half, half));
    let square = select(small, size * size, square_of_half_angle);
    let sine = select(small, size, square_of_half_angle.sqrt());
    let angle = sine.mul_add(square * ASIN.at(square), sine);
    (small, select(small, angle, angle + angle))
}

/// The inverse sine.
#[inline(always)]
pub fn asin<F: Float>(x: F) -> F {
    let (small, arc) = nearer_arc(x);
    let (high, low) = EIGHTH_TURN.parts::<F>();
    times_sign(select(small, arc, ((high + high) - arc) + (low + low)), x)
}

/// The inverse cosine.
#[inline(always)]
pub fn acos<F: Float>(x: F) -> F {
    let (small, arc) = nearer_arc(x);
    let eighths = select(small, F::of(2.0), select(x < F::of(0.0), F::of(4.0), F::of(0.0)));
    EIGHTH_TURN.mul_add(eighths, times_sign(select(small, -arc, arc), x))
}

/// The angle of a point in the first quadrant, as eighths of a turn and the rest.
#[inline(always)]
fn angle_of<F: Float>(y: F, x: F) -> (F, F) {
    let steep = y > x;
    let (short, long) = (select(steep, x, y), select(steep, y, x));
    // atan t = π/4 + atan((t − 1) / (t + 1))
    let diagonal = short + short > long;
    let rest = odd_series(&ATAN, select(diagonal, short - long, short) / select(diagonal, short + long, long));
    (select(diagonal, F::of(1.0), select(steep, F::of(2.0), F::of(0.0))), select(steep, -rest, rest))
}

/// The inverse tangent.
#[inline(always)]
pub fn atan<F: Float>(x: F) -> F {
    let (eighths, rest) = angle_of(x.abs(), F::of(1.0));
    times_sign(EIGHTH_TURN.mul_add(eighths, rest), x)
}

/// The angle of the point `(x, y)`. Declines the origin, and points whose coordinates' sizes overflow when added.
#[inline(always)]
pub fn atan2<F: Float>(y: F, x: F) -> F {
    let (eighths, rest) = angle_of(y.abs(), x.abs());
    // The left half mirrors the right.
    let eighths = F::of(2.0) - times_sign(F::of(2.0) - eighths, x);
    let angle = times_sign(EIGHTH_TURN.mul_add(eighths, times_sign(rest, x)), y);
    decline_unless(x.abs() + y.abs() <= by_precision(f32::MAX, f64::MAX), angle)
}
