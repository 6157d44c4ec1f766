//! The stabilised biconjugate gradient method.

use smelta_core::Result;

use super::progress::{Method, Progress};
use super::system::{Iterate, System};
use super::vectors::{dot, new_if, pass, ratio, settle, squares};
use super::{Solution, SolveOptions, Status};
use crate::Array;
use crate::sparse::Operator;

/// Solves `Ax = b` for any square `A` by BiCGStab, with two products in each step. It preconditions on the right.
///
/// After a breakdown it starts again from its last iterate, if that was a gain. It is called as [`cg`](super::cg()) is.
pub fn bicgstab(a: &dyn Operator, b: &Array, options: &SolveOptions) -> Result<Solution> {
    let system = System::new("bicgstab", a, b, options)?;
    system.solve(|Iterate { x, r, .. }, target, limit| {
        let rho = dot(&r, &r)?;
        rho.eval()?;
        let mut method = BiCgStab { system: &system, target, x, shadow: r.clone(), p: r.clone(), r, rho };
        system.run(&mut method, &[Status::Converged, Status::Breakdown, Status::ShadowBreakdown], target, limit)
    })
}

struct BiCgStab<'a> {
    system: &'a System<'a>,
    target: f64,
    /// This and the direction `p` are left pending for the next step.
    x: Array,
    p: Array,
    r: Array,
    /// The first residual.
    shadow: Array,
    /// Its product with the present one.
    rho: Array,
}

impl Method for BiCgStab<'_> {
    fn step(&mut self, progress: &mut Progress) -> Result<()> {
        pass([&self.x, &self.p])?;
        let p_hat = self.system.precondition(&self.p)?;
        let v = self.system.apply(&p_hat)?;
        let projection = dot(&self.shadow, &v)?;
        settle([&p_hat, &v, &projection])?;
        let (alpha, moves) = ratio(&self.rho, &projection, &progress.active);
        pass([&p_hat, &v, &alpha, &moves])?;

        // It stands in for the residual, whose buffer it can then take.
        self.r = &self.r - &alpha * &v;
        let s = self.r.clone();
        s.eval()?;
        let s_hat = self.system.precondition(&s)?;
        let t = self.system.apply(&s_hat)?;
        let (along, length) = (dot(&t, &s)?, squares(&t)?);
        settle([&s_hat, &t, &along, &length])?;
        // If the first half of the step has solved the system, this is zero.
        let (omega, smooths) = ratio(&along, &length, &moves);
        let weight = ratio(&alpha, &(&omega * &self.rho), &smooths).0;
        pass([&s_hat, &t, &omega, &smooths, &weight])?;

        self.r = s - &omega * t;
        let (squares, rho) = (squares(&self.r)?, dot(&self.shadow, &self.r)?);
        settle([&self.r, &squares, &rho])?;
        let (norm, beta) = (squares.sqrt(), &rho * weight);
        let reasons = [norm.less_equal(self.target), !(norm.isfinite() & smooths), rho.equal(0)];
        let moves = norm.isfinite() & moves;
        progress.record(&reasons, norm, &[&self.r, &rho, &beta, &moves])?;

        self.x = new_if(&moves, &self.x + alpha * p_hat + &omega * s_hat, &self.x);
        self.p = &self.r + beta * (&self.p - omega * v);
        self.rho = rho;
        Ok(())
    }

    fn x(&self) -> &Array {
        &self.x
    }
}
