//! The restarted generalised minimum residual method.

use smelta_core::{Result, bail, interrupt};

use super::basis::{Basis, Direction};
use super::progress::Pace;
use super::system::System;
use super::vectors::{epsilon, host_norm, read_all, read_norm};
use super::{Solution, SolveOptions, Status};
use crate::sparse::Operator;
use crate::{Array, Complex};

/// The cycles in a row that may fail to lower the residual.
const PATIENCE: usize = 5;
/// The loss of orthogonality past which one pass of Gram-Schmidt would slow convergence.
const MAX_LOSS: f64 = 1e-2;

/// Solves `Ax = b` for any square `A` by GMRES, which [restarts](SolveOptions::restart) after each cycle of steps.
///
/// It preconditions on the left, and tests the true residual after each cycle. It is called as [`cg`](super::cg()) is.
pub fn gmres(a: &dyn Operator, b: &Array, options: &SolveOptions) -> Result<Solution> {
    let system = System::new("gmres", a, b, options)?;
    if options.restart == 0 {
        bail!(InvalidArgument, "gmres: restart must be at least 1");
    }
    let mut at = system.first()?;
    if let Some(status) = system.verdict(&at) {
        return Ok(system.solution(at, status, 0));
    }
    let (length, limit) = (options.restart.min(system.unknowns()), options.max_steps.unwrap_or(usize::MAX));
    let mut arnoldi = Arnoldi {
        system: &system,
        basis: Basis::new(length, &at.x, None)?,
        pace: Pace::new(at.x.is_on_host() || options.on_residual.is_some()),
        epsilon: epsilon(at.x.dtype()),
        steps: 0,
        passes: 2,
        has_lost_orthogonality: false,
    };
    let (mut cycles, mut least, mut idle, mut least_gain) = (0, f64::INFINITY, 0, 1.0f64);
    let status = loop {
        if cycles == options.max_cycles.unwrap_or(system.unknowns().saturating_mul(10)) || arnoldi.steps == limit {
            break Status::StepLimit;
        }
        let z = system.precondition(&at.r)?;
        let norm = if options.preconditioner.is_some() { read_norm(&z)? } else { at.norm };
        if !norm.is_normal() {
            break Status::Breakdown;
        }
        (least, idle) = if norm < least { (norm, 0) } else { (least, idle + 1) };
        if idle == PATIENCE {
            break Status::Stagnated;
        }
        // The preconditioned residual is asked to fall by as much as the true one has to.
        let goal = norm * least_gain.min(system.target / at.norm);
        let (small, is_broken) = arnoldi.cycle(z, norm, goal, length.min(limit - arnoldi.steps))?;
        if !small.columns.is_empty() {
            at = system.iterate(&(&at.x + arnoldi.basis.combine(small.solve(), &[small.columns.len()])?))?;
        }
        system.show(&at.x)?;
        if let Some(status) = system.verdict(&at).or(is_broken.then_some(Status::Breakdown)) {
            break status;
        }
        // A goal that was met was too easy.
        least_gain = if small.residual() <= goal { least_gain / 4.0 } else { (least_gain * 1.5).min(1.0) };
        arnoldi.choose_passes(small.columns.len(), small.residual() / norm)?;
        cycles += 1;
    };
    Ok(system.solution(at, status, arnoldi.steps))
}

struct Arnoldi<'a> {
    system: &'a System<'a>,
    basis: Basis<'a>,
    pace: Pace,
    epsilon: f64,
    steps: usize,
    /// The passes of Gram-Schmidt in each step of this cycle.
    passes: usize,
    has_lost_orthogonality: bool,
}

impl Arnoldi<'_> {
    /// Takes up to `length` steps from a residual and its norm, and says whether it met NaN or infinity.
    fn cycle(&mut self, z: Array, norm: f64, goal: f64, length: usize) -> Result<(Hessenberg, bool)> {
        let mut last = self.basis.put(0, z * norm.recip())?;
        let mut small = Hessenberg { columns: Vec::new(), rotations: Vec::new(), side: vec![norm.into()] };
        while small.columns.len() < length {
            let batch = small.columns.len()..length.min(small.columns.len() + self.pace.batch());
            let mut pieces = Vec::new();
            batch.clone().try_for_each(|nth| self.step(nth, &mut last, &mut pieces))?;
            let mut numbers = read_all(&pieces)?.into_iter();
            for nth in batch {
                let mut column = vec![Complex::ZERO; nth + 1];
                for _ in 0..self.passes {
                    column.iter_mut().zip(&mut numbers).for_each(|(sum, component)| *sum += component);
                }
                column.extend(numbers.next());
                let size = host_norm(&column);
                if !size.is_finite() {
                    return Ok((small, true));
                }
                let is_invariant = column[nth + 1].re <= self.epsilon * size;
                small.push(column, self.epsilon * size);
                self.steps += 1;
                if let Some(callback) = self.system.options.on_residual {
                    callback(&(small.residual() / self.system.b_norm))?;
                }
                if small.residual() <= goal || is_invariant {
                    return Ok((small, false));
                }
            }
            self.pace.observe(self.steps, small.residual(), goal);
        }
        Ok((small, false))
    }

    /// Adds the vector after the `last`, which is the nth, and lists the pieces of the Hessenberg matrix's column.
    fn step(&mut self, nth: usize, last: &mut Direction, pieces: &mut Vec<Array>) -> Result<()> {
        interrupt::check()?;
        let mut w = self.system.precondition(&(self.system.apply(&last.vector)? * &last.scale))?;
        for _ in 0..self.passes {
            pieces.push(self.basis.project_out(nth + 1, &mut w)?);
        }
        *last = self.basis.put(nth + 1, w)?;
        pieces.push(last.norm.clone());
        Ok(())
    }

    /// One pass loses orthogonality with the square of a cycle's `gain`. So it serves after a slow cycle, unless it has
    /// been seen to fail, as it does for a matrix that is nearly singular.
    fn choose_passes(&mut self, count: usize, gain: f64) -> Result<()> {
        if self.passes == 1 && count > 1 {
            let overlaps = self.basis.components(count - 1, &self.basis.row(count - 1)?)?;
            self.has_lost_orthogonality = host_norm(&read_all(&[overlaps])?) > MAX_LOSS;
        }
        let is_slow = self.epsilon < gain * gain * MAX_LOSS * MAX_LOSS;
        self.passes = if is_slow && !self.has_lost_orthogonality { 1 } else { 2 };
        Ok(())
    }
}

/// A cycle's least-squares problem, which rotations keep triangular.
struct Hessenberg {
    columns: Vec<Vec<Complex<f64>>>,
    /// The cosine and sine of each.
    rotations: Vec<[Complex<f64>; 2]>,
    side: Vec<Complex<f64>>,
}

impl Hessenberg {
    /// Adds a column, unless it is within `noise` of those before.
    fn push(&mut self, mut column: Vec<Complex<f64>>, noise: f64) {
        let rotate = |[c, s]: [Complex<f64>; 2], pair: &mut [Complex<f64>]| {
            (pair[0], pair[1]) = (c.conj() * pair[0] + s.conj() * pair[1], c * pair[1] - s * pair[0]);
        };
        self.rotations.iter().enumerate().for_each(|(nth, &rotation)| rotate(rotation, &mut column[nth..]));
        let last = self.columns.len();
        let radius = host_norm(&column[last..]);
        if radius > noise {
            let rotation = [column[last] / radius, column[last + 1] / radius];
            self.side.push(Complex::ZERO);
            rotate(rotation, &mut self.side[last..]);
            column[last] = radius.into();
            self.rotations.push(rotation);
            self.columns.push(column);
        }
    }

    fn residual(&self) -> f64 {
        self.side[self.columns.len()].norm()
    }

    /// The weights of the basis in the correction.
    fn solve(&self) -> Vec<Complex<f64>> {
        let mut weights = self.side[..self.columns.len()].to_vec();
        for (nth, column) in self.columns.iter().enumerate().rev() {
            weights[nth] /= column[nth].re;
            let weight = weights[nth];
            weights[..nth].iter_mut().zip(column).for_each(|(earlier, element)| *earlier -= weight * element);
        }
        weights
    }
}
