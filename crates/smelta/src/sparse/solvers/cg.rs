//! The conjugate gradient method.

use smelta_core::Result;

use super::progress::{Method, Progress};
use super::system::{Iterate, Run, System};
use super::vectors::{dot, new_if, pass, ratio, settle, squares};
use super::{Solution, SolveOptions, Status, descent};
use crate::Array;
use crate::sparse::Operator;

/// Solves `Ax = b` by conjugate gradients. `A` and any preconditioner should be Hermitian and positive definite.
///
/// ```
/// use smelta::sparse::{SolveOptions, Status, cg};
/// use smelta::{Array, Device};
///
/// let device = Device::default();
/// let a = Array::from_slice(&[2.0f32, 1.0, 1.0, 3.0], [2, 2], &device)?;
/// let b = Array::from_slice(&[3.0f32, 4.0], [2], &device)?;
/// let solution = cg(&a, &b, &SolveOptions::default().rtol(1e-6))?;
/// assert_eq!((solution.status, solution.steps), (Status::Converged, 2));
/// assert!(solution.residual <= 5e-6);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn cg(a: &dyn Operator, b: &Array, options: &SolveOptions) -> Result<Solution> {
    let system = System::new("cg", a, b, options)?;
    system.solve(|from, target, limit| {
        descent::try_run(&system, &from, target, limit)?.map_or_else(|| run(&system, from, target, limit), Ok)
    })
}

/// Takes up to `limit` steps, until the recurrence's residual is at most `target`.
fn run(system: &System, Iterate { x, r, .. }: Iterate, target: f64, limit: usize) -> Result<Run> {
    let z = system.precondition(&r)?;
    let rho = if system.options.preconditioner.is_some() { dot(&r, &z)? } else { squares(&r)? };
    pass([&z, &rho])?;
    let mut method = Cg { system, target, x, r, p: z, rho, turn: Turn::Done };
    system.run(&mut method, &[Status::Converged, Status::Breakdown], target, limit)
}

struct Cg<'a> {
    system: &'a System<'a>,
    target: f64,
    /// Its update waits for that of `p`, which it reads.
    x: Array,
    r: Array,
    /// The direction.
    p: Array,
    /// The product of the residual with its preconditioned self.
    rho: Array,
    turn: Turn,
}

/// What the direction still needs. That is left to the next step, so that the last one applies no preconditioner.
enum Turn {
    Done,
    By(Array),
    Precondition,
}

impl Cg<'_> {
    fn turn(&mut self, active: &Array) -> Result<()> {
        let (z, beta) = match &self.turn {
            Turn::Done => return Ok(()),
            Turn::By(beta) => (self.r.clone(), beta.clone()),
            Turn::Precondition => {
                let z = self.system.precondition(&self.r)?;
                let rho = dot(&self.r, &z)?;
                settle([&z, &rho])?;
                let beta = ratio(&rho, &self.rho, active).0;
                self.rho = rho;
                pass([&z, &self.rho, &beta])?;
                (z, beta)
            }
        };
        self.p = z + beta * &self.p;
        pass([&self.x, &self.p])
    }
}

impl Method for Cg<'_> {
    fn step(&mut self, progress: &mut Progress) -> Result<()> {
        self.turn(&progress.active)?;

        let q = self.system.apply(&self.p)?;
        let curvature = dot(&self.p, &q)?;
        settle([&q, &curvature])?;
        // A negative curvature is no reason to stop: many indefinite systems are solved all the same.
        let (alpha, moves) = ratio(&self.rho, &curvature, &progress.active);
        pass([&q, &alpha, &moves])?;

        self.r = &self.r - &alpha * q;
        let squares = squares(&self.r)?;
        settle([&self.r, &squares])?;
        let norm = squares.sqrt();
        let reasons = [norm.less_equal(self.target), !(norm.isfinite() & &moves)];
        if self.system.options.preconditioner.is_some() {
            progress.record(&reasons, norm, &[&self.r])?;
            self.turn = Turn::Precondition;
        } else {
            let beta = ratio(&squares, &self.rho, &moves).0;
            progress.record(&reasons, norm, &[&self.r, &squares, &beta])?;
            (self.rho, self.turn) = (squares, Turn::By(beta));
        }
        self.x = new_if(&moves, &self.x + alpha * &self.p, &self.x);
        Ok(())
    }

    fn x(&self) -> &Array {
        &self.x
    }
}
