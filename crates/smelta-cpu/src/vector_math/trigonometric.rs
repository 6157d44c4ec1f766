//! `sin`, `cos` and `tan`, from `|x| = n π/2 + r`.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::coefficients::{COS, SIN};
use super::float::{Float, by_precision, decline_unless, exact_product, exact_sum, round_product, select, times_sign};

/// An angle as whole quarter turns, and the sine and cosine of what remains.
struct Reduced<F: Float> {
    quarter_turns: F::Bits,
    sin: F,
    cos: F,
}

impl<F: Float> Reduced<F> {
    /// Reduces `|x|` plus `extra_quarter_turns`.
    #[inline(always)]
    fn new(x: F, extra_quarter_turns: f64) -> Self {
        let (n, quarter_turns) = round_product(x.abs(), FRAC_2_PI, extra_quarter_turns);
        // π/2 in three parts, since an angle near one of its multiples cancels more than the first.
        let first = n.mul_add(-F::of(FRAC_PI_2), x.abs());
        let (second, second_low) = exact_product(n, -by_precision::<F>(-4.371139e-8, 6.123233995736766e-17));
        let third = n.mul_add(-by_precision::<F>(-1.7151245e-15, -1.4973849048591698e-33), second_low);
        let (r, r_low) = exact_sum(first, second);
        let r_low = r_low + third;

        let square = r * r;
        let sin = r + (r * square).mul_add(SIN.at(square), r_low);
        // 1 − r²/2 keeps its rounding error, which `tan` has no room for.
        let (one, minus_half_r) = (F::of(1.0), r * F::of(-0.5));
        let parabola = minus_half_r.mul_add(r, one);
        let parabola_low = r.mul_add(-r_low, minus_half_r.mul_add(r, one - parabola));
        let cos = parabola + (square * square).mul_add(COS.at(square), parabola_low);
        Self { quarter_turns, sin, cos }
    }

    /// `even` or `odd`, as the number of quarter turns is.
    #[inline(always)]
    fn by_parity(&self, even: F, odd: F) -> F {
        select(self.quarter_turns << (F::WIDTH - 1) == F::of(0.0).bits(), even, odd)
    }

    /// The sine of the whole angle.
    #[inline(always)]
    fn whole_sin(&self) -> F {
        let half_turn_sign = F::with_bits(self.quarter_turns << (F::WIDTH - 2));
        times_sign(self.by_parity(self.sin, self.cos), half_turn_sign)
    }
}

/// Whether the reduction is accurate for `x`.
#[inline(always)]
fn is_reducible<F: Float>(x: F) -> bool {
    x.abs() <= by_precision((1u64 << 20) as f32, (1u64 << 40) as f64)
}

/// The sine. Declines huge arguments.
#[inline(always)]
pub fn sin<F: Float>(x: F) -> F {
    decline_unless(is_reducible(x), times_sign(Reduced::new(x, 0.0).whole_sin(), x))
}

/// The cosine. Declines huge arguments.
#[inline(always)]
pub fn cos<F: Float>(x: F) -> F {
    decline_unless(is_reducible(x), Reduced::new(x, 1.0).whole_sin())
}

/// The tangent. Declines huge arguments.
#[inline(always)]
pub fn tan<F: Float>(x: F) -> F {
    let angle = Reduced::new(x, 0.0);
    let ratio = angle.by_parity(angle.sin, -angle.cos) / angle.by_parity(angle.cos, angle.sin);
    decline_unless(is_reducible(x), times_sign(ratio, x))
}
