//! Lanczos's method with thick restarts, after Wu and Simon. Its small matrix is on the host.

use smelta_core::{DType, Result, bail, interrupt};

use super::super::Status;
use super::super::basis::{Basis, Direction};
use super::super::operators::product;
use super::super::vectors::{epsilon, host_norm, pass, read, read_all, scaled, settle, unit_of, vector_for};
use super::{EigenOptions, Which};
use crate::random::Generator;
use crate::sparse::Operator;
use crate::{Array, Device, linalg};

/// The fewest vectors beyond those sought that leave room to search for more.
const SPARE: usize = 6;
/// A search ends once the next pair's residual is this much of its distance from those found. A missed vector would by
/// then have had to be that much weaker in the random start.
const CERTAINTY: f64 = 0.01;
/// The most that vectors of the basis may overlap, in single and in double precision. Results overlap less.
const MAX_LOSS: [f64; 2] = [1e-5, 2e-13];

/// A Ritz pair.
#[derive(Clone)]
pub(super) struct Pair {
    pub value: f64,
    /// Its vector, in terms of the basis.
    weights: Vec<f64>,
    /// Its residual is this multiple of the vector after the basis.
    coupling: f64,
}

pub(super) struct Lanczos<'a> {
    name: &'a str,
    operator: &'a dyn Operator,
    options: &'a EigenOptions<'a>,
    count: usize,
    /// The vectors that a cycle ends with. The next cycle goes on from the one after them.
    size: usize,
    basis: Basis<'a>,
    /// The latest vector in it, once there is one.
    last: Option<Direction>,
    /// The lower triangle of the operator's projection, with a row for that vector too.
    projection: Vec<f64>,
    generator: Generator,
    dtype: DType,
    /// Products are divided by this, which keeps their squares in range.
    unit: f64,
    /// The steps in a row that go unchecked.
    gap: usize,
    cycles: usize,
    pub steps: usize,
}

impl<'a> Lanczos<'a> {
    pub fn new(
        name: &'a str,
        operator: &'a dyn Operator,
        metric: Option<&'a dyn Operator>,
        count: usize,
        options: &'a EigenOptions<'a>,
        device: &Device,
    ) -> Result<Self> {
        let (side, dtype) = (operator.shape()[0], operator.dtype());
        let size = options.basis_size.unwrap_or((2 * count + 1).max(count + 24)).max(count + SPARE).min(side);
        let like = Array::zeros([side], dtype, device)?;
        let (basis, generator) = (Basis::new(size, &like, metric)?, Generator::new(options.seed, device));
        let projection = crate::ops::transfer::host_buffer((size + 1) * size)?;
        let mut lanczos = Self {
            name,
            operator,
            options,
            count,
            size,
            basis,
            last: None,
            projection,
            generator,
            dtype,
            unit: 1.0,
            gap: 0,
            cycles: 0,
            steps: 0,
        };
        let random = lanczos.random()?;
        lanczos.unit = unit_of(&product(operator, &random)?)?;
        let start = options.start.map_or(Ok(random), |start| vector_for(name, "v0", start, side, dtype))?;
        let norm = lanczos.put_orthogonal(0, scaled(&start, unit_of(&start)?.recip()), 0)?;
        if !norm.is_normal() {
            bail!(LinearAlgebra, "{name}: the first vector has the norm {norm}");
        }
        Ok(lanczos)
    }

    /// The pairs that have converged, from the most wanted on.
    ///
    /// One vector's Krylov space has just one direction of each eigenspace. So once enough pairs have converged, it
    /// searches the rest of the space from a new vector, and again for as long as that finds better ones.
    pub fn solve(&mut self) -> Result<(Vec<Pair>, Status)> {
        let (count, side, which) = (self.count, self.operator.shape()[0], self.options.which);
        let most_cycles = self.options.max_cycles.unwrap_or(side.saturating_mul(10));
        let (mut kept, mut found, mut searches) = (0, None::<Vec<f64>>, 0);
        // Each search finds one more at least, and a random start can't miss the first.
        let most_searches = if self.size == side { 0 } else { count - usize::from(self.options.start.is_none()) };
        loop {
            self.fill(kept)?;
            self.cycles += 1;
            let mut pairs = self.ritz_pairs()?;
            let rounding = 64.0 * epsilon(self.dtype) * pairs.iter().fold(0.0, |most, pair| pair.value.abs().max(most));
            let (wanted, others) = pairs.split_at(count);
            let converged = wanted.iter().filter(|pair| self.has_converged(pair)).count();
            let measures: Vec<_> = wanted.iter().map(|pair| which.measure(pair.value)).collect();
            let is_same = |(new, old): (&f64, &f64)| {
                (new - old).abs() <= rounding + self.options.tolerance.max(self.max_loss()) * new.abs()
            };
            let is_news = found.as_ref().is_none_or(|found| !measures.iter().zip(found).all(is_same));
            let is_clear = |pair: &Pair| {
                let distance = measures.iter().map(|measure| (measure - which.measure(pair.value)).abs());
                self.has_converged(pair) || pair.coupling.abs() <= CERTAINTY * distance.fold(f64::INFINITY, f64::min)
            };
            let ends = if which == Which::BothEnds { 2 } else { 1 };
            let is_done = if is_news { searches == most_searches } else { others.iter().take(ends).all(is_clear) };
            if converged == count && is_done || self.cycles == most_cycles {
                pairs.truncate(count);
                pairs.retain(|pair| self.has_converged(pair));
                pairs.iter_mut().for_each(|pair| pair.value *= self.unit);
                return Ok((pairs, if converged == count { Status::Converged } else { Status::StepLimit }));
            }
            if converged == count && is_news {
                (kept, found, searches) = (count, Some(measures), searches + 1);
                pairs.iter_mut().for_each(|pair| pair.coupling = 0.0);
                self.restart(&pairs[..kept])?;
                self.put_random(kept)?;
            } else {
                // Neighbours that are kept widen the gap to the rest of the spectrum. Within the spectrum, cycles that
                // are all alike can stall.
                let percent = if which == Which::SmallestMagnitude { [15, 45][self.cycles % 2] } else { 35 };
                kept = count + ((self.size - count) * percent / 100).max(ends + 1);
                self.restart(&pairs[..kept])?;
                self.basis.write(kept, self.last_vector())?;
            }
        }
    }

    /// The vectors of some pairs, as rows.
    pub fn vectors(&self, pairs: &[Pair]) -> Result<Array> {
        let weights = pairs.iter().flat_map(|pair| &pair.weights).map(Into::into);
        let vectors = self.basis.combine(weights, &[pairs.len(), self.size])?;
        vectors.eval().map(|()| vectors)
    }

    fn last_vector(&self) -> Array {
        self.last.as_ref().map(|last| &last.vector * &last.scale).expect("the basis has a vector")
    }

    fn max_loss(&self) -> f64 {
        MAX_LOSS[usize::from(self.dtype.is_double())]
    }

    /// Each cycle adds its rounding to the vectors, so asking for more than that would gain nothing, and might never
    /// end. Nor can an eigenvalue near zero be had to a precision of its own.
    fn has_converged(&self, pair: &Pair) -> bool {
        let (epsilon, last_norm) = (epsilon(self.dtype), self.projection[self.projection.len() - 1]);
        let tolerance = (2.0 * epsilon * self.cycles as f64).min(self.max_loss()).max(self.options.tolerance);
        pair.coupling.abs() <= (tolerance * pair.value.abs()).max(4.0 * epsilon * last_norm)
    }

    /// All the pairs, from the most wanted on.
    fn ritz_pairs(&self) -> Result<Vec<Pair>> {
        let (size, (square, last_row)) = (self.size, self.projection.split_at(self.size * self.size));
        let eigen = linalg::eigh(&Array::from_slice(square, [size, size], &Device::cpu())?)?;
        let (values, vectors) = (eigen.values.to_vec::<f64>()?, eigen.vectors.transpose().to_vec::<f64>()?);
        let pair = |nth: usize| {
            let weights = vectors[nth * size..][..size].to_vec();
            Pair { value: values[nth], coupling: last_row[size - 1] * weights[size - 1], weights }
        };
        Ok(self.options.which.order(&values).into_iter().map(pair).collect())
    }

    /// Makes some pairs' vectors the start of the basis.
    fn restart(&mut self, pairs: &[Pair]) -> Result<()> {
        self.basis.write(0, self.vectors(pairs)?)?;
        // A pair that has converged is cut loose, lest rounding disturb it again.
        let couplings: Vec<_> =
            pairs.iter().map(|pair| if self.has_converged(pair) { 0.0 } else { pair.coupling }).collect();
        self.projection.fill(0.0);
        for (nth, (pair, coupling)) in pairs.iter().zip(couplings).enumerate() {
            self.projection[nth * self.size + nth] = pair.value;
            self.projection[pairs.len() * self.size + nth] = coupling;
        }
        Ok(())
    }

    /// Takes steps from a row until the basis is full. A GPU takes them all before the host looks.
    ///
    /// Orthogonality is lost gradually, so only two steps after each gap are *checked* against the whole basis. What
    /// they remove measures the loss, and if that is too much then the gap's steps are taken again.
    fn fill(&mut self, first: usize) -> Result<()> {
        let (size, epsilon, side) = (self.size, epsilon(self.dtype), self.operator.shape()[0]);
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
                let (is_noise, loss) = (beta <= epsilon * alpha.abs(), removed / (beta * self.max_loss()));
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
        pieces.extend([alpha, self.last.insert(self.basis.put(nth + 1, w)?).norm.clone()]);
        pieces.extend(components);
        Ok(())
    }

    /// Mends a vector that is mostly rounding, as after an invariant subspace. It gives the share of it that was real.
    fn mend(&mut self, nth: usize, is_noise: bool) -> Result<f64> {
        if nth == self.operator.shape()[0] {
            return Ok(0.0);
        }
        let vector = if nth < self.size { self.basis.row(nth)?.stored_copy()? } else { self.last_vector() };
        let share = if is_noise { 0.0 } else { self.put_orthogonal(nth, vector, 1)? };
        if share > 0.5 { Ok(share) } else { self.put_random(nth).map(|()| 0.0) }
    }

    fn put_random(&mut self, nth: usize) -> Result<()> {
        let random = self.random()?;
        self.put_orthogonal(nth, random, 2).map(drop)
    }

    fn put_orthogonal(&mut self, nth: usize, mut w: Array, passes: usize) -> Result<f64> {
        for _ in 0..passes {
            self.basis.project_out(nth, &mut w)?;
        }
        read(&self.last.insert(self.basis.put(nth, w)?).norm)
    }

    fn random(&mut self) -> Result<Array> {
        let random =
            (self.generator.random([self.operator.shape()[0]], self.dtype.real())? - 0.5).astype(self.dtype)?;
        random.eval().map(|()| random)
    }
}
