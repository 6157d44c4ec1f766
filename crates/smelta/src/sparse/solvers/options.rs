//! What the solvers of square systems take and give.

use smelta_core::Result;

use crate::Array;
use crate::sparse::Operator;

pub(super) type Callback<'a, T> = Option<&'a dyn Fn(&T) -> Result<()>>;

/// The settings of [`cg`](super::cg()), [`bicgstab`](super::bicgstab()), [`gmres`](super::gmres()) and
/// [`minres`](super::minres()). The defaults are SciPy's.
#[derive(Clone, Copy)]
#[must_use]
pub struct SolveOptions<'a> {
    pub(super) rtol: f64,
    pub(super) atol: f64,
    pub(super) max_steps: Option<usize>,
    pub(super) start: Option<&'a Array>,
    pub(super) preconditioner: Option<&'a dyn Operator>,
    pub(super) on_iterate: Callback<'a, Array>,
    pub(super) on_residual: Callback<'a, f64>,
    pub(super) restart: usize,
    pub(super) max_cycles: Option<usize>,
    pub(super) shift: f64,
}

impl Default for SolveOptions<'_> {
    fn default() -> Self {
        Self {
            rtol: 1e-5,
            atol: 0.0,
            max_steps: None,
            start: None,
            preconditioner: None,
            on_iterate: None,
            on_residual: None,
            restart: 20,
            max_cycles: None,
            shift: 0.0,
        }
    }
}

impl<'a> SolveOptions<'a> {
    /// A solver stops once `‖b − Ax‖ ≤ max(atol, rtol ‖b‖)`. By default this is 1e-5.
    pub fn rtol(self, rtol: f64) -> Self {
        Self { rtol, ..self }
    }

    /// The absolute tolerance, which by default is 0.
    pub fn atol(self, atol: f64) -> Self {
        Self { atol, ..self }
    }

    /// The most steps. By default that is 10 for each unknown, or 5 in MINRES, and GMRES limits only its cycles.
    pub fn max_steps(self, steps: impl Into<Option<usize>>) -> Self {
        Self { max_steps: steps.into(), ..self }
    }

    /// The first guess, in place of zeros.
    pub fn start(self, x: impl Into<Option<&'a Array>>) -> Self {
        Self { start: x.into(), ..self }
    }

    /// An operator that is close to the matrix's inverse.
    pub fn preconditioner(self, inverse: &'a dyn Operator) -> Self {
        Self { preconditioner: Some(inverse), ..self }
    }

    /// A function that is given `x` after each step, or in GMRES after each cycle. Its error ends the solve.
    pub fn on_iterate(self, callback: &'a dyn Fn(&Array) -> Result<()>) -> Self {
        Self { on_iterate: Some(callback), ..self }
    }

    /// For GMRES, a function that is given the norm of the preconditioned residual over that of `b` after each step.
    pub fn on_residual(self, callback: &'a dyn Fn(&f64) -> Result<()>) -> Self {
        Self { on_residual: Some(callback), ..self }
    }

    /// For GMRES, the steps in a cycle, each of which keeps a vector. By default there are 20.
    pub fn restart(self, steps: usize) -> Self {
        Self { restart: steps, ..self }
    }

    /// For GMRES, the most cycles. By default that is 10 for each unknown.
    pub fn max_cycles(self, cycles: impl Into<Option<usize>>) -> Self {
        Self { max_cycles: cycles.into(), ..self }
    }

    /// Solves `(A − shift I) x = b`.
    pub fn shift(self, shift: f64) -> Self {
        Self { shift, ..self }
    }
}

/// Why an iteration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It met its tolerance.
    Converged,
    /// It took all the steps that it was allowed.
    StepLimit,
    /// The true residual stopped falling, as when the tolerance is too fine for the type.
    Stagnated,
    /// It met NaN or infinity, or would have divided by zero.
    Breakdown,
    /// BiCGStab's residual became orthogonal to the one that it started from.
    ShadowBreakdown,
}

/// The result of an iterative solver. Unless it has [converged](Status::Converged), `x` is just the last iterate.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "the solver may not have converged"]
pub struct Solution {
    /// The unknowns.
    pub x: Array,
    /// Why it ended.
    pub status: Status,
    /// The steps that it took.
    pub steps: usize,
    /// `‖b − Ax‖`, computed from `x` itself.
    pub residual: f64,
}
