//! Carrying a recursive filter's state across many samples at once.
//!
//! With no input, each sample multiplies the state by a matrix. So the state after a chunk is a power of that matrix
//! times the state before it, plus what the chunk leaves if it starts from zero. But where poles lie close together
//! the powers have huge entries that cancel, and a scan with them would lose twice the digits that a serial loop
//! does. The scan therefore works in a basis in which a state's length is the energy of all that follows from it.
//! There a stable filter's powers only shrink.

use std::ops::{Add, Div, Mul, Neg};

use super::Cascade;
use super::double_double::DoubleDouble;

/// A filter whose powers pass this in the balanced basis is unstable, or so ill-conditioned that it might as well be.
const MAX_ENTRY: f64 = 1024.0;
/// Once a power is this small, later ones add nothing to a state's energy.
const DECAYED: f64 = 0.125;
/// A power this small counts as zero, since its square would be subnormal.
const NEGLIGIBLE: f64 = 1e-140;

/// Row-major square matrices, whose side is a cascade's [`states`](Cascade::states).
pub struct Carrier {
    /// Takes a state to the balanced basis. It is lower triangular.
    pub into_basis: Vec<f64>,
    /// Its inverse.
    pub out_of_basis: Vec<f64>,
    /// What carries a balanced state over 1 chunk, over 2, over 4, and so on while that is less than the length.
    pub powers: Vec<f64>,
}

impl Carrier {
    /// For rows of `length` samples, in chunks of a smaller power of two. There is none if only a serial loop is sound.
    pub fn new(cascade: &Cascade, chunk: usize, length: usize) -> Option<Self> {
        if cascade.states() > Cascade::MAX_CARRIED {
            return None;
        }
        let (step, levels) = (transition(cascade), length.next_power_of_two().ilog2());
        // Any basis gives the same filter, so only the steps from here on need the extra digits.
        let basis = balancing(step.convert(), levels).convert();
        let inverse = basis.inverse_of_lower();
        let (mut power, mut powers) = (basis.times(&step).times(&inverse), Vec::new());
        for level in 0..levels {
            if level > 0 {
                power = if power.is_within(NEGLIGIBLE) { Square::zeros(power.side) } else { power.times(&power) };
            }
            if !power.is_within(MAX_ENTRY) {
                return None;
            }
            if level >= chunk.ilog2() {
                powers.extend(power.convert::<f64>().entries);
            }
        }
        Some(Self { into_basis: basis.convert().entries, out_of_basis: inverse.convert().entries, powers })
    }
}

/// What one sample of zero does to the state.
fn transition(cascade: &Cascade) -> Square<DoubleDouble> {
    let (order, parts, side) = (cascade.order, cascade.parts(), cascade.states());
    type Pair = [DoubleDouble; 2];
    let plus_product = |sum: Pair, factor: &[f64], sign: f64, x: Pair| {
        let [re, im] = [factor[0], factor.get(1).copied().unwrap_or(0.0)].map(|part| DoubleDouble::from(sign * part));
        [sum[0] + re * x[0] + -(im * x[1]), sum[1] + re * x[1] + im * x[0]]
    };
    let mut matrix = Square::zeros(side);
    for column in 0..side {
        let mut delays = vec![Pair::default(); side / parts];
        delays[column / parts][column % parts] = 1.0.into();
        let mut x = Pair::default();
        for (section, z) in cascade.coefficients.chunks(2 * (order + 1) * parts).zip(delays.chunks_mut(order)) {
            let coefficient = |nth: usize| &section[nth * parts..][..parts];
            let y = plus_product(z[0], coefficient(0), 1.0, x);
            for k in 1..=order {
                let fed = plus_product(z.get(k).copied().unwrap_or_default(), coefficient(k), 1.0, x);
                z[k - 1] = plus_product(fed, coefficient(order + 1 + k), -1.0, y);
            }
            x = y;
        }
        (0..side).for_each(|row| matrix.entries[row * side + column] = delays[row / parts][row % parts]);
    }
    matrix
}

/// The factor `T` of `Σ (Aᵏ)ᵀ Aᵏ = Tᵀ T`, over `2^levels` powers. Each doubling of their number is done in the basis so
/// far, where it is well conditioned. `T` is lower triangular, so that no section's errors reach an earlier one.
fn balancing(mut power: Square<f64>, levels: u32) -> Square<f64> {
    let side = power.side;
    let mut basis = Square::zeros(side);
    (0..side).for_each(|i| basis.entries[i * side + i] = 1.0);
    for _ in 0..levels {
        if power.is_within(DECAYED) {
            break;
        }
        // Cholesky's factor of `I + MᵀM`, from the last row up.
        let mut factor = Square::zeros(side);
        for (i, j) in (0..side).rev().flat_map(|i| (0..=i).rev().map(move |j| (i, j))) {
            let dot = |m: &Square<f64>, first| (first..side).map(|k| m.at(k, i) * m.at(k, j)).sum::<f64>();
            let rest = dot(&power, 0) - dot(&factor, i + 1);
            factor.entries[i * side + j] = if i == j { (1.0 + rest.max(0.0)).sqrt() } else { rest / factor.at(i, i) };
        }
        basis = factor.times(&basis);
        let balanced = factor.times(&power).times(&factor.inverse_of_lower());
        power = balanced.times(&balanced);
    }
    basis
}

trait Number:
    Copy + From<f64> + Into<f64> + Neg<Output = Self> + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
}

impl Number for f64 {}
impl Number for DoubleDouble {}

struct Square<T> {
    side: usize,
    entries: Vec<T>,
}

impl<T: Number> Square<T> {
    fn zeros(side: usize) -> Self {
        Self { side, entries: vec![0.0.into(); side * side] }
    }

    fn at(&self, row: usize, column: usize) -> T {
        self.entries[row * self.side + column]
    }

    /// Each entry's nearest float, as another type.
    fn convert<U: Number>(&self) -> Square<U> {
        Square { side: self.side, entries: self.entries.iter().map(|&entry| U::from(entry.into())).collect() }
    }

    /// A NaN is within no bound.
    fn is_within(&self, bound: f64) -> bool {
        self.entries.iter().all(|&entry| f64::abs(entry.into()) <= bound)
    }

    fn times(&self, other: &Self) -> Self {
        let mut product = Self::zeros(self.side);
        for (sums, row) in product.entries.chunks_mut(self.side).zip(self.entries.chunks(self.side)) {
            // A cascade's matrices are nearly triangular.
            for (&factor, terms) in row.iter().zip(other.entries.chunks(self.side)).filter(|(x, _)| (**x).into() != 0.0)
            {
                sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = *sum + factor * term);
            }
        }
        product
    }

    fn inverse_of_lower(&self) -> Self {
        let mut inverse = Self::zeros(self.side);
        for (i, j) in (0..self.side).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let rest = (j..i).fold(T::from(f64::from(i == j)), |rest, k| rest + -(self.at(i, k) * inverse.at(k, j)));
            inverse.entries[i * self.side + j] = rest / self.at(i, i);
        }
        inverse
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn carrier(denominator: &[f64], length: usize) -> Option<Carrier> {
        let coefficients = [&vec![1.0; denominator.len()], denominator].concat();
        Carrier::new(
            &Cascade { coefficients: &coefficients, order: denominator.len() - 1, is_complex: false },
            4,
            length,
        )
    }

    #[test]
    fn a_stable_filters_powers_shrink_however_close_its_poles_are() {
        let pole = 1.0 - 1.0 / 1024.0;
        let powers = carrier(&[1.0, -3.0 * pole, 3.0 * pole * pole, -pole * pole * pole], 1 << 20).unwrap().powers;
        assert!(powers.len() == 18 * 9 && powers.iter().all(|entry| entry.abs() < 1.01));
    }

    #[test]
    fn integrators_are_carried_and_unstable_filters_are_not() {
        assert!(carrier(&[1.0, -2.0, 1.0], 1 << 30).is_some());
        assert!(carrier(&[1.0, -1.01], 1 << 20).is_none() && carrier(&[1.0, f64::NAN], 16).is_none());
    }
}
