//! Lanczos's method with thick restarts, after Wu and Simon. Its small matrix is on the host.

mod dominance;
mod locked;
mod steps;

use smelta_core::{DType, Result, bail};

use self::locked::Locked;
use super::super::Status;
use super::super::basis::{Basis, Direction};
use super::super::operators::product;
use super::super::vectors::{epsilon, scaled, unit_of, vector_for};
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
    /// Or else its place among the locked vectors.
    lock: Option<usize>,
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
    locked: Locked<'a>,
    /// The rounding in a product, which is measured once pairs are locked.
    noise: f64,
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
            locked: Locked::new(metric),
            noise: 0.0,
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
        loop {
            self.fill(kept)?;
            self.cycles += 1;
            let (mut wanted, others) = self.ritz_pairs()?;
            let mut pairs: Vec<_> = wanted.iter().chain(&others).filter(|pair| pair.lock.is_none()).cloned().collect();
            let sought = pairs.len() - others.len();
            let largest = pairs.iter().fold(0.0, |most, pair| pair.value.abs().max(most));
            if self.lock_dominant(&pairs, sought, largest)? {
                (kept, found, searches) = (0, None, 0);
                continue;
            }
            // Each search finds one more at least, and a random start can't miss the first.
            let most_searches =
                if self.size == self.room() { 0 } else { count - usize::from(self.options.start.is_none()) };
            let rounding = 64.0 * epsilon(self.dtype) * largest + 4.0 * self.noise;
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
            if converged == count && is_done || self.cycles >= most_cycles {
                wanted.retain(|pair| self.has_converged(pair));
                let next = others.iter().take(ends).map(|pair| pair.value.abs()).reduce(f64::min);
                let mut pairs = self.confirmed(wanted, largest, next.unwrap_or(0.0))?;
                pairs.iter_mut().for_each(|pair| pair.value *= self.unit);
                let failure = if converged == count { Status::Breakdown } else { Status::StepLimit };
                let status = if pairs.len() == count { Status::Converged } else { failure };
                return Ok((pairs, status));
            }
            if converged == count && is_news {
                (kept, found, searches) = (sought, Some(measures), searches + 1);
                pairs.iter_mut().for_each(|pair| pair.coupling = 0.0);
                self.restart(&pairs[..kept])?;
                self.put_random(kept)?;
            } else {
                // Neighbours that are kept widen the gap to the rest of the spectrum. Within the spectrum, cycles that
                // are all alike can stall.
                let percent = if which == Which::SmallestMagnitude { [15, 45][self.cycles % 2] } else { 35 };
                kept = sought + ((self.size - sought) * percent / 100).max(ends + 1);
                self.restart(&pairs[..kept])?;
                self.basis.write(kept, self.last_vector())?;
            }
        }
    }

    /// The vectors of some pairs, as rows.
    pub fn vectors(&self, pairs: &[Pair]) -> Result<Array> {
        let weights = pairs.iter().flat_map(|pair| &pair.weights).map(Into::into);
        let vectors = self.locked.add_to(self.basis.combine(weights, &[pairs.len(), self.size])?, pairs)?;
        vectors.eval().map(|()| vectors)
    }

    /// The dimensions that the locked vectors leave.
    fn room(&self) -> usize {
        self.operator.shape()[0] - self.locked.values.len()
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
        pair.coupling.abs() <= (tolerance * pair.value.abs()).max(4.0 * epsilon * last_norm).max(self.noise)
    }

    /// The wanted pairs, of which some may be locked, and the basis's others. Both go from the most wanted on.
    fn ritz_pairs(&self) -> Result<(Vec<Pair>, Vec<Pair>)> {
        let (size, (square, last_row)) = (self.size, self.projection.split_at(self.size * self.size));
        let eigen = linalg::eigh(&Array::from_slice(square, [size, size], &Device::cpu())?)?;
        let (values, vectors) = (eigen.values.to_vec::<f64>()?, eigen.vectors.transpose().to_vec::<f64>()?);
        let pair = |nth: usize| {
            let weights = vectors[nth * size..][..size].to_vec();
            Pair { value: values[nth], coupling: last_row[size - 1] * weights[size - 1], weights, lock: None }
        };
        let locked = self.locked.values.iter().enumerate().map(|(nth, value)| Pair {
            value: value / self.unit,
            weights: vec![0.0; size],
            lock: Some(nth),
            coupling: 0.0,
        });
        let mut all: Vec<_> = (0..size).map(pair).chain(locked).collect();
        all.sort_by(|one, other| one.value.total_cmp(&other.value));
        let order = self.options.which.order(&all.iter().map(|pair| pair.value).collect::<Vec<_>>());
        let mut ordered = order.into_iter().map(|nth| all[nth].clone());
        let wanted = ordered.by_ref().take(self.count).collect();
        Ok((wanted, ordered.filter(|pair| pair.lock.is_none()).collect()))
    }

    /// Makes some pairs' vectors the start of the basis.
    fn restart(&mut self, pairs: &[Pair]) -> Result<()> {
        if !pairs.is_empty() {
            self.basis.write(0, self.vectors(pairs)?)?;
        }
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
}
