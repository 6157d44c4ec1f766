//! The loops of [`Op::GammaTail`](crate::Op::GammaTail) and [`Op::BetaTail`](crate::Op::BetaTail), in Rust and in C.
//!
//! The continued fractions are summed by Steed's method, whose terms shrink to nothing, so rounding can't keep them going.

/// From this shape on the gamma distribution's loops would be long, and an asymptotic expansion serves.
pub const LARGE_SHAPE: f64 = 1e4;
/// A fraction that hasn't converged after this many terms gives NaN.
const MOST_TERMS: u32 = 100_000;
const TOLERANCE: f64 = f64::EPSILON / 4.0;

/// The power series below the mean, and Legendre's fraction above it.
#[inline(never)]
pub fn gamma(a: f64, x: f64) -> f64 {
    let is_lower = x < a.max(1.0);
    if !(a > 0.0 && a < LARGE_SHAPE && x > 0.0 && x.is_finite()) {
        return if is_lower { 1.0 } else { -1.0 };
    }
    if !is_lower {
        return -a * fraction(x - a + 1.0, |n| (n * (a - n), x - a + (2.0 * n + 1.0)));
    }
    let (mut sum, mut term, mut n) = (1.0, 1.0, 0.0);
    while term > TOLERANCE * sum {
        n += 1.0;
        term *= x / (a + n);
        sum += term;
    }
    sum
}

pub(crate) const GAMMA_SOURCE: &str = "
    const $T a = x, tolerance = sizeof($T) > 4 ? 5.5e-17f : 3e-8f;
    const bool is_lower = y < a || y < 1;
    if (!(a > 0 && a < 10000 && y > 0 && isfinite(y))) return is_lower ? 1 : -1;
    $T ratio = 1 / (y - a + 1), term = is_lower ? 1 : ratio, sum = term;
    for (int n = 1; n < 10000 && fabs(term) > tolerance * sum; n++) {
        const $T part = n * (a - n) * ratio;
        ratio = 1 / (is_lower ? a + n : y - a + (2 * n + 1) + part);
        term *= is_lower ? y * ratio : -part * ratio;
        sum += term;
    }
    return is_lower ? sum : -a * sum;";

/// DiDonato and Morris's fraction, in which nothing cancels if one shape is far larger than the other.
#[inline(never)]
pub fn beta(a: f64, b: f64, x: f64) -> f64 {
    if !(a > 0.0 && b > 0.0 && (a + b).is_finite() && x > 0.0 && x < 1.0) {
        return 1.0;
    }
    let (y, lead) = (1.0 - x, a * (1.0 - x) - b * x);
    let (sign, a, b, x, lead) = if lead >= x - y { (1.0, a, b, x, lead) } else { (-1.0, b, a, y, -lead) };
    let terms = |n: f64| {
        let width = a + (2.0 * n - 1.0);
        let common = n * (b - n) * x / width;
        let numerator = (a + (n - 1.0)) / width * (a + b + (n - 1.0)) * x * common;
        (numerator, n + common + (a + n) / (width + 2.0) * (lead + 1.0 + n * (2.0 - x)))
    };
    sign * fraction(a / (a + 1.0) * (lead + 1.0), terms)
}

pub(crate) const BETA_SOURCE: &str = "
    if (!(x > 0 && y > 0 && isfinite(x + y) && z > 0 && z < 1)) return 1;
    const $T excess = x * (1 - z) - y * z, tolerance = sizeof($T) > 4 ? 5.5e-17f : 3e-8f;
    const bool is_lower = excess >= z - (1 - z);
    const $T a = is_lower ? x : y, b = is_lower ? y : x, t = is_lower ? z : 1 - z, lead = is_lower ? excess : -excess;
    $T ratio = 1 / (a / (a + 1) * (lead + 1)), term = ratio, sum = ratio;
    for (int n = 1; n <= 100000 && fabs(term) > tolerance * sum; n++) {
        const $T width = a + (2 * n - 1), common = n * (b - n) * t / width;
        const $T part = (a + (n - 1)) / width * (a + b + (n - 1)) * t * common * ratio;
        ratio = 1 / (n + common + (a + n) / (width + 2) * (lead + 1 + n * (2 - t)) + part);
        term *= -part * ratio;
        sum += term;
    }
    return fabs(term) > tolerance * sum ? as_float(0x7fc00000u) : is_lower ? sum : -sum;";

/// `1 / (first + a₁ / (b₁ + a₂ / (b₂ + …)))`, which is positive, given each `aₙ` and `bₙ`.
fn fraction(first: f64, terms: impl Fn(f64) -> (f64, f64)) -> f64 {
    let mut ratio = first.recip();
    let (mut term, mut sum) = (ratio, ratio);
    for n in 1..=MOST_TERMS {
        let (numerator, denominator) = terms(n.into());
        let part = numerator * ratio;
        ratio = (denominator + part).recip();
        term *= -part * ratio;
        sum += term;
        if term.abs() <= TOLERANCE * sum || sum.is_nan() {
            return sum;
        }
    }
    f64::NAN
}
