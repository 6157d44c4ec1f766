//! Numbers of about 106 bits, each the sum of two floats.

use std::ops::{Add, Div, Mul, Neg};

/// The nearest float, and what that leaves.
#[derive(Clone, Copy, Default)]
pub(super) struct DoubleDouble(f64, f64);

impl DoubleDouble {
    /// Knuth's exact sum.
    fn sum(a: f64, b: f64) -> Self {
        let sum = a + b;
        let share = sum - a;
        Self(sum, (a - (sum - share)) + (b - share))
    }
}

impl From<f64> for DoubleDouble {
    fn from(value: f64) -> Self {
        Self(value, 0.0)
    }
}

impl From<DoubleDouble> for f64 {
    fn from(value: DoubleDouble) -> Self {
        value.0
    }
}

impl Neg for DoubleDouble {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl Add for DoubleDouble {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Self(high, low) = Self::sum(self.0, other.0);
        Self::sum(high, low + (self.1 + other.1))
    }
}

impl Mul for DoubleDouble {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let high = self.0 * other.0;
        Self::sum(high, self.0.mul_add(other.0, -high) + (self.0 * other.1 + self.1 * other.0))
    }
}

impl Div for DoubleDouble {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let first = self.0 / other.0;
        Self::sum(first, (self + -(other * first.into())).0 / other.0)
    }
}
