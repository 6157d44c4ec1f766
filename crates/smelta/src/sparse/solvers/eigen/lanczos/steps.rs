//! The recurrence that fills the basis, and keeps it orthogonal.

use smelta_core::{Result, bail, interrupt};

use super::Lanczos;
use crate::sparse::solvers::basis::Direction;
use crate::sparse::solvers::operators::product;
use crate::sparse::solvers::vectors::{epsilon, host_norm, pass, read, read_all, scaled, settle};
use crate::{Array, Device};

impl Lanczos<'_> {
    /// Takes steps from a row until the basis is full. A GPU takes them all before the host looks.
    ///
    /// Orthogonality is lost gradually, so only two steps after each gap are *checked* against the whole basis. What
    /// they remove measures the loss, and if that is too much then the gap's steps are taken again.
    pub(super) fn fill(&mut self, first: usize) -> Result<()> {
        let (size, epsilon, side) = (self.size, epsilon(self.dtype), self.room());
        let mut batch = if *self.generator.device() == Device::cpu() { 1 } else { size };
        // The rows up to `trusted` are orthogonal, and the recurrence has run since `origin`.
        let (mut next, mut origin, mut trusted, mut worst) = (first, first, first, 0f64);
        while next < size {
            let (rows, mut pieces, period) = (next..size.min(next + batch), Vec::new(), self.gap + 2);
            let is_checked = |nth: usize, origin: usize| (nth + 1 - origin) % period < 2 || nth + 1 == size;
            for nth in rows.clone() {
                self.step(nth, nth > origin, is_checked(nth, origin), &mut pieces)?;
            }
            let numbers = read_all(&pieces)?;
            let mut rest = &numbers[..];
            self.steps += rows.len();
            for nth in rows {
                let (own, later) = rest.split_at(if is_checked(nth, origin) { nth + 3 } else { 2 });
                let (alpha, mut beta, removed) = (own[0].re, own[1].re, host_norm(&own[2..]));
                if !(alpha + beta + removed).is_finite() {
                    bail!(LinearAlgebra, "{}: a product has NaN or infinity", self.name);
                }
                let (is_noise, loss) =
                    (beta <= self.noise.max(epsilon * alpha.abs()), removed / (beta * self.max_loss()));
                let is_spent = is_noise || beta < removed || nth + 1 == side;
                if trusted < nth && (is_spent || loss > 1.0) {
                    self.put_orthogonal(trusted, self.basis.row(trusted)?.stored_copy()?, 0)?;
                    (next, origin, self.gap, worst) = (trusted, trusted, self.gap / 2, 0.5);
                    break;
                }
                (rest, next, worst) = (later, nth + 1, worst.max(loss));
                if is_spent {
                    beta *= self.mend(next, is_noise)?;
                }
                self.projection[nth * size + nth] = alpha;
                self.projection[next * size + nth] = beta;
                if is_spent {
                    // Later steps built on the vector as it was, and there may be more like it.
                    (origin, trusted, batch) = (next, next, 1);
                    break;
                }
                trusted = if is_checked(nth, origin) { next } else { trusted };
            }
        }
        self.gap = match worst {
            ..0.125 => size.min(self.gap + 2),
            ..0.25 => size.min(self.gap + 1),
            ..=0.5 => self.gap,
            _ => self.gap.saturating_sub(1),
        };
        Ok(())
    }

    /// Adds the vector after the nth, which `follows` the one before by the recurrence, or else by a restart.
    ///
    /// It lists the diagonal element, the one below, and the components that a check removed.
    fn step(&mut self, nth: usize, follows: bool, is_checked: bool, pieces: &mut Vec<Array>) -> Result<()> {
        interrupt::check()?;
        let Direction { vector, norm, scale } = self.last.take().expect("the basis has a vector");
        let mut w = scaled(&(product(self.operator, &vector)? * &scale), self.unit.recip());
        self.locked.project_out(&mut w, 0)?;
        if follows {
            w -= norm * self.basis.row(nth - 1)?;
        }
        let along = self.basis.inner(&vector, &w)?;
        settle([&w, &along])?;
        let alpha = along.real() * &scale;
        let weight = &alpha * scale;
        pass([&w, &alpha, &weight])?;
        w -= weight * vector;
        // The recurrence does the work of a first pass.
        if !follows {
            self.basis.project_out(nth + 1, &mut w)?;
        }
        let components = is_checked.then(|| self.basis.project_out(nth + 1, &mut w)).transpose()?;
        // The next product magnifies whatever is left of a locked vector.
        self.locked.project_out(&mut w, 1)?;
        pieces.extend([alpha, self.last.insert(self.basis.put(nth + 1, w)?).norm.clone()]);
        pieces.extend(components);
        Ok(())
    }

    /// Mends a vector that is mostly rounding, as after an invariant subspace. It gives the share of it that was real.
    fn mend(&mut self, nth: usize, is_noise: bool) -> Result<f64> {
        if nth == self.room() {
            return Ok(0.0);
        }
        let vector = if nth < self.size { self.basis.row(nth)?.stored_copy()? } else { self.last_vector() };
        let share = if is_noise { 0.0 } else { self.put_orthogonal(nth, vector, 1)? };
        if share > 0.5 { Ok(share) } else { self.put_random(nth).map(|()| 0.0) }
    }

    pub(super) fn put_random(&mut self, nth: usize) -> Result<()> {
        let random = self.random()?;
        self.put_orthogonal(nth, random, 2).map(drop)
    }

    pub(super) fn put_orthogonal(&mut self, nth: usize, mut w: Array, passes: usize) -> Result<f64> {
        for _ in 0..if nth == 0 { 0 } else { passes } {
            self.basis.project_out(nth, &mut w)?;
        }
        self.locked.project_out(&mut w, 1)?;
        read(&self.last.insert(self.basis.put(nth, w)?).norm)
    }

    pub(super) fn random(&mut self) -> Result<Array> {
        let random =
            (self.generator.random([self.operator.shape()[0]], self.dtype.real())? - 0.5).astype(self.dtype)?;
        random.eval().map(|()| random)
    }
}
