//! Eigenvalues that dwarf the wanted ones, as when a shift is all but an eigenvalue.
//!
//! Every Ritz value has an error of the precision times the largest. So dominant pairs are locked, and the others are
//! sought afresh without them. Where that can't be done, true residuals decide which pairs to believe.

use smelta_core::Result;

use super::{Lanczos, Pair};
use crate::Array;
use crate::sparse::solvers::operators::product;
use crate::sparse::solvers::vectors::{epsilon, read, scaled, unit_of};

/// The ratio at which a value dwarfs another, in single and in double precision.
const DOMINANCE: [f64; 2] = [256.0, 4096.0];
/// The most pairs that are locked, beyond the number sought. Each takes a vector's memory, and time in every step.
const MAX_LOCKED: usize = 128;

impl Lanczos<'_> {
    /// Locks the pairs that dwarf any of the first `sought`, and starts anew. It tells whether it did.
    pub(super) fn lock_dominant(&mut self, pairs: &[Pair], sought: usize, largest: f64) -> Result<bool> {
        let bound = self.dwarfed_under(largest);
        if bound <= self.noise || pairs[..sought].iter().all(|pair| pair.value.abs() >= bound) {
            return Ok(false);
        }
        let (mut ready, unready): (Vec<_>, Vec<_>) =
            pairs.iter().filter(|pair| pair.value.abs() >= bound).cloned().partition(|pair| self.has_converged(pair));
        // If most haven't converged then they are the bulk of the spectrum, and locking a few would gain nothing.
        if ready.len() < unready.len() || self.locked.values.len() + ready.len() > self.count + MAX_LOCKED {
            return Ok(false);
        }
        ready.sort_by(|one, other| other.value.abs().total_cmp(&one.value.abs()));
        let values: Vec<_> = ready.iter().map(|pair| pair.value * self.unit).collect();
        self.locked.extend(self.operator, &values, &self.vectors(&ready)?)?;
        self.steps += 2 * values.len();
        let unit = self.unit;
        (self.size, self.gap, self.unit) = (self.size.min(self.room()), 0, 1.0);
        self.projection.truncate((self.size + 1) * self.size);
        self.projection.fill(0.0);
        self.put_random(0)?;
        let start = self.last_vector();
        let image = self.image(&start)?;
        let size = self.norm(&image)?;
        // If the rest of the operator is zero, then a product has only a trace of the locked vectors.
        let least = if self.dtype.is_double() { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
        let trace = self.locked.fit_passes(size, epsilon(self.dtype)).max(least);
        self.unit = if size > trace { unit_of(&image)? } else { unit };
        self.noise = self.noise_at(&start)?.max(trace / self.unit);
        Ok(true)
    }

    /// The pairs, less any that are dwarfed by the `largest` value and fail the test of their true residual.
    ///
    /// A residual has to be small beside the pair's own value, or the `next` after those wanted. Failing that, the value
    /// has to be zero as far as products can tell. An inverse has no such eigenvalue.
    pub(super) fn confirmed(&mut self, pairs: Vec<Pair>, largest: f64, next: f64) -> Result<Vec<Pair>> {
        let root = epsilon(self.dtype).sqrt();
        let tolerance = root.sqrt().max(2.0 * self.options.tolerance);
        // Pairs that were cut loose at the given tolerance leave that much in the residuals of the others.
        let unlocked = pairs.iter().filter(|pair| pair.lock.is_none());
        let slack = 2.0 * self.options.tolerance * unlocked.fold(0.0, |most, pair| pair.value.abs().max(most));
        let mut confirmed = Vec::new();
        for mut pair in pairs {
            if pair.lock.is_none() && pair.value.abs() < self.dwarfed_under(largest) {
                let vector = self.vectors(std::slice::from_ref(&pair))?.flattened().stored_copy()?;
                let image = self.image(&vector)?;
                // The Rayleigh quotient doesn't have the projection's error.
                pair.value = read(&self.basis.inner(&vector, &image)?.real())?;
                let (residual, magnitude) = (self.norm(&(image - &vector * pair.value))?, pair.value.abs());
                let is_sound = residual <= tolerance * magnitude.max(next) + slack
                    || self.options.shift.is_none()
                        && (magnitude <= root * residual || root * residual <= self.noise_at(&vector)?);
                if !is_sound {
                    continue;
                }
            }
            confirmed.push(pair);
        }
        Ok(confirmed)
    }

    fn dwarfed_under(&self, largest: f64) -> f64 {
        largest / DOMINANCE[usize::from(self.dtype.is_double())]
    }

    /// A product, without the locked vectors.
    fn image(&mut self, x: &Array) -> Result<Array> {
        x.eval()?;
        let mut image = scaled(&product(self.operator, x)?, self.unit.recip());
        self.locked.project_out(&mut image, 1)?;
        self.steps += 1;
        image.eval().map(|()| image)
    }

    /// The rounding in a vector's product. It shows as a change when the vector is scaled.
    fn noise_at(&mut self, x: &Array) -> Result<f64> {
        let change = self.image(&(x * 0.7))? - self.image(x)? * 0.7;
        self.norm(&change)
    }

    fn norm(&self, x: &Array) -> Result<f64> {
        let unit = unit_of(x)?;
        let x = scaled(x, unit.recip());
        Ok(read(&self.basis.inner(&x, &x)?.real())?.abs().sqrt() * unit)
    }
}
