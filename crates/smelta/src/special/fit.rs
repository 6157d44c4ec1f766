//! Polynomials that stand for smooth functions.

use crate::Array;
use crate::ops::bessel::horner;
use crate::ops::polynomial::epsilon;

/// A function on an interval, as a series of Chebyshev polynomials. A narrower type takes fewer terms of the same series.
pub struct Fit {
    pub interval: [f64; 2],
    pub terms: &'static [f64],
}

impl Fit {
    pub fn at(&self, x: &Array) -> Array {
        let least = self.terms[0].abs() * epsilon(x.dtype()) / 16.0;
        let count = self.terms.iter().rposition(|term| term.abs() >= least).map_or(0, |last| last + 1).max(2);
        // The terms shrink faster than the polynomials' coefficients grow, so the sum in powers is as accurate.
        let [mut powers, mut current, mut previous] = [(); 3].map(|()| vec![0.0; count + 1]);
        (current[0], previous[1]) = (1.0, 1.0);
        for term in &self.terms[..count] {
            powers.iter_mut().zip(&current).for_each(|(power, coefficient)| *power += term * coefficient);
            for power in 0..=count {
                previous[power] = if power > 0 { 2.0 * current[power - 1] } else { 0.0 } - previous[power];
            }
            std::mem::swap(&mut current, &mut previous);
        }
        let [low, high] = self.interval;
        horner(&powers[..count], (x - (low + high) / 2.0) * (2.0 / (high - low)))
    }
}
