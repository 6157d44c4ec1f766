//! `exp`, `exp2` and `expm1`, from `x = n ln(2) + r`.

use std::f64::consts::LOG2_E;

use super::coefficients::EXP;
use super::float::{Float, LN_2, at_least, at_most, by_precision, decline_unless, round_product, select};

/// `exp(x)` as `scale * (1 + head + tail)`, where `head` is exact.
pub struct ExpParts<F> {
    pub scale: F,
    pub head: F,
    pub tail: F,
}

impl<F: Float> ExpParts<F> {
    /// The largest argument.
    #[inline(always)]
    pub fn limit() -> F {
        by_precision(88.0, 708.0)
    }

    /// The parts for an `x` whose `scale` is a normal number.
    #[inline(always)]
    pub fn new(x: F) -> Self {
        // Adding −0 changes nothing, so it compiles to nothing.
        Self::of_sum(x, F::of(-0.0))
    }

    /// The parts for `high + low`, where `low` is tiny.
    #[inline(always)]
    pub fn of_sum(high: F, low: F) -> Self {
        let (n, exponent) = round_product(high, LOG2_E, F::BIAS);
        let (head, tail) = remainder_expm1(high, low, n);
        Self { scale: power_of_two(exponent), head, tail }
    }

    /// `exp(x) + addend`.
    #[inline(always)]
    pub fn plus(self, addend: F) -> F {
        self.scale.mul_add(self.head + self.tail, self.scale + addend)
    }
}

/// The number whose exponent field is the low bits of `biased`.
#[inline(always)]
pub fn power_of_two<F: Float>(biased: F::Bits) -> F {
    F::with_bits(biased << F::FRACTION_BITS)
}

/// `expm1(high + low − n ln(2))` as an exact head and a smaller tail.
#[inline(always)]
fn remainder_expm1<F: Float>(high: F, low: F, n: F) -> (F, F) {
    let (ln_2, ln_2_low) = LN_2.parts::<F>();
    let head = n.mul_add(-ln_2, high);
    let low = n.mul_add(-ln_2_low, low);
    let r = head + low;
    (head, (r * r).mul_add(EXP.at(r), low))
}

/// `eˣ`.
#[inline(always)]
pub fn exp<F: Float>(x: F) -> F {
    let x = at_least(at_most(x, by_precision(89.0, 710.0)), by_precision(-105.0, -746.0));
    let (n, exponents) = round_product(x, LOG2_E, 2.0 * F::BIAS);
    let (head, tail) = remainder_expm1(x, F::of(-0.0), n);
    scaled(head + tail, exponents)
}

/// `2ˣ`.
#[inline(always)]
pub fn exp2<F: Float>(x: F) -> F {
    let x = at_least(at_most(x, by_precision(129.0, 1025.0)), by_precision(-152.0, -1077.0));
    let (n, exponents) = round_product(x, 1.0, 2.0 * F::BIAS);
    let (fraction, (ln_2, ln_2_low)) = (x - n, LN_2.parts::<F>());
    let head = fraction * ln_2;
    let low = fraction.mul_add(ln_2_low, fraction.mul_add(ln_2, -head));
    let r = head + low;
    scaled(head + (r * r).mul_add(EXP.at(r), low), exponents)
}

/// `2ⁿ (1 + excess)`, where the low bits of `exponents` are `n` plus twice the bias.
#[inline(always)]
fn scaled<F: Float>(excess: F, exponents: F::Bits) -> F {
    // 2ⁿ may be out of range, but its two halves are not, and the last product overflows or underflows as it should.
    let half = exponents >> 1;
    let first: F = power_of_two(half);
    first.mul_add(excess, first) * power_of_two(exponents - half)
}

/// `eˣ − 1`. Declines arguments near overflow and beyond.
#[inline(always)]
pub fn expm1<F: Float>(x: F) -> F {
    let ExpParts { scale, head, tail } = ExpParts::new(at_least(x, F::of(-40.0)));
    let result = scale.mul_add(tail, scale.mul_add(head, scale - F::of(1.0)));
    decline_unless(x <= ExpParts::limit(), select(x == F::of(0.0), x, result))
}
