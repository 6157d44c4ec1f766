//! A square system that is ready to be solved, and the true residual that decides whether it has been.

use smelta_core::Result;

use super::operators::{product, product_or_same, square_side, working_type};
use super::progress::{Method, drive};
use super::vectors::{check_tolerances, read_norm, scaled, unit_of, vector_for, zeros};
use super::{Solution, SolveOptions, Status};
use crate::Array;
use crate::operand::Input;
use crate::ops::promote::common_runtime;
use crate::sparse::Operator;

/// A restart is worth another if it leaves at most this much of the residual.
const LEAST_GAIN: f64 = 0.9;

/// Its vectors and norms are in a unit that brings `b` near 1.
pub(super) struct System<'a> {
    pub a: &'a dyn Operator,
    pub options: &'a SolveOptions<'a>,
    b: Array,
    start: Option<Array>,
    unit: f64,
    pub b_norm: f64,
    /// The norm that the residual has to reach.
    pub target: f64,
}

/// An iterate with its true residual. Both are stored.
pub(super) struct Iterate {
    pub x: Array,
    pub r: Array,
    pub norm: f64,
}

/// What a recurrence made of an iterate. By its own residual it may seem to have converged.
pub(super) struct Run {
    pub x: Array,
    pub status: Status,
    pub steps: usize,
}

impl<'a> System<'a> {
    pub fn new(name: &str, a: &'a dyn Operator, b: &Array, options: &'a SolveOptions<'a>) -> Result<Self> {
        let side = square_side(name, a, &[("the preconditioner", options.preconditioner)])?;
        check_tolerances(name, [("rtol", options.rtol), ("atol", options.atol)])?;
        common_runtime(name, &[Input::Array(b), Input::Array(options.start.unwrap_or(b))])?;
        let dtype = working_type([a.dtype(), b.dtype()], b.device());
        let b = vector_for(name, "b", b, side, dtype)?;
        let start = options.start.map(|x| vector_for(name, "x0", x, side, dtype)).transpose()?;
        let unit = unit_of(&b)?;
        let (b, start) = (scaled(&b, unit.recip()), start.map(|x| scaled(&x, unit.recip())));
        let b_norm = read_norm(&b)?;
        Ok(Self { a, options, b, start, unit, b_norm, target: (options.atol / unit).max(options.rtol * b_norm) })
    }

    pub fn unknowns(&self) -> usize {
        self.b.size()
    }

    /// The product with the shifted matrix.
    pub fn apply(&self, x: &Array) -> Result<Array> {
        let y = product(self.a, x)?;
        Ok(if self.options.shift == 0.0 { y } else { y - x * self.options.shift })
    }

    pub fn precondition(&self, r: &Array) -> Result<Array> {
        product_or_same(self.options.preconditioner, r)
    }

    /// The first iterate. If `b` is zero then so is the solution, whatever was guessed.
    pub fn first(&self) -> Result<Iterate> {
        match &self.start {
            Some(x) if self.b_norm != 0.0 => self.iterate(x),
            _ => Ok(Iterate { x: zeros(self.unknowns(), &self.b)?, r: self.b.clone(), norm: self.b_norm }),
        }
    }

    pub fn iterate(&self, x: &Array) -> Result<Iterate> {
        // The caller's unit may not hold all of its digits.
        let x = scaled(&scaled(x, self.unit), self.unit.recip());
        x.eval()?;
        let r = &self.b - self.apply(&x)?;
        Ok(Iterate { norm: read_norm(&r)?, x, r })
    }

    /// How the solve ends at an iterate, if its residual alone says.
    pub fn verdict(&self, at: &Iterate) -> Option<Status> {
        if at.norm.is_finite() {
            (at.norm <= self.target).then_some(Status::Converged)
        } else {
            Some(Status::Breakdown)
        }
    }

    pub fn solution(&self, at: Iterate, status: Status, steps: usize) -> Solution {
        Solution { x: scaled(&at.x, self.unit), status, steps, residual: at.norm * self.unit }
    }

    pub fn show(&self, x: &Array) -> Result<()> {
        self.options.on_iterate.map_or(Ok(()), |callback| callback(&scaled(x, self.unit)))
    }

    /// Takes up to `limit` steps of a method, whose reasons to stop stand for these `statuses`.
    pub fn run(&self, method: &mut impl Method, statuses: &[Status], target: f64, limit: usize) -> Result<Run> {
        let show = |x: &Array| self.show(x);
        let ending = drive(method, limit, target, self.options.on_iterate.map(|_| &show as _))?;
        let status = ending.reason.map_or(Status::StepLimit, |reason| statuses[reason]);
        Ok(Run { x: method.x().clone(), status, steps: ending.steps })
    }

    /// Solves by a recurrence, which is given an iterate, a target and a limit on its steps.
    ///
    /// Rounding parts its residual from the true one, and it may break down. So it starts afresh for as long as that
    /// helps.
    pub fn solve(&self, recurrence: impl Fn(Iterate, f64, usize) -> Result<Run>) -> Result<Solution> {
        let limit = self.options.max_steps.unwrap_or(self.unknowns().saturating_mul(10));
        let (mut at, mut steps, mut target, mut failure) = (self.first()?, 0, self.target, None);
        loop {
            if let Some(status) = self.verdict(&at).or(failure).or((steps == limit).then_some(Status::StepLimit)) {
                return Ok(self.solution(at, status, steps));
            }
            let before = at.norm;
            let run = recurrence(at, target, limit - steps)?;
            (at, steps) = (self.iterate(&run.x)?, steps + run.steps);
            let status = if run.status == Status::Converged { Status::Stagnated } else { run.status };
            failure = (at.norm > LEAST_GAIN * before).then_some(status);
            // The rest of the tolerance is left for the next run's own drift.
            target = self.target / 2.0;
        }
    }
}
