//! The minimum residual method of Paige and Saunders.

use smelta_core::{Result, bail};

use super::progress::{Method, Progress};
use super::system::{Iterate, System};
use super::vectors::{dot, epsilon, inverse, new_if, pass, read, read_all, rotation, scalars, settle, squares, zeros};
use super::{Solution, SolveOptions, Status};
use crate::Array;
use crate::sparse::Operator;

/// Solves `Ax = b` for a Hermitian `A`, which may be indefinite or singular. A preconditioner must be positive
/// definite.
///
/// It has SciPy's tests, which are looser than those of [`cg`](super::cg()), and no `atol`. It has converged once
/// `‖r‖ ≤ rtol ‖A‖ ‖x‖`, or as a least-squares solution once `‖Ar‖ ≤ rtol ‖A‖ ‖r‖`, where `‖A‖` is an estimate.
pub fn minres(a: &dyn Operator, b: &Array, options: &SolveOptions) -> Result<Solution> {
    let system = System::new("minres", a, b, options)?;
    let first = system.first()?;
    if first.norm == 0.0 || !first.norm.is_finite() {
        let status = if first.norm == 0.0 { Status::Converged } else { Status::Breakdown };
        return Ok(system.solution(first, status, 0));
    }
    let mut method = Minres::new(&system, first)?;
    let limit = options.max_steps.unwrap_or(system.unknowns().saturating_mul(5));
    let statuses = [Status::Converged, Status::Breakdown, Status::Converged, Status::Stagnated];
    let tolerance = method.tolerance;
    let run = system.run(&mut method, &statuses, tolerance, limit)?;

    // The tests trust the recurrence's residual, which rounding or a matrix that isn't Hermitian can make too small.
    let last = system.iterate(&run.x)?;
    let claims = read_all(&method.claims)?;
    let allowed = 2.0 * claims[0].re + tolerance.max(8.0 * epsilon(last.x.dtype())) * claims[1].re;
    let status = match run.status {
        Status::Converged if weighed(&system, &last.r)?.1.sqrt() <= allowed => Status::Converged,
        Status::Converged => Status::Stagnated,
        status => status,
    };
    Ok(system.solution(last, status, run.steps))
}

/// A preconditioned residual, and its product with the residual.
fn weighed(system: &System, r: &Array) -> Result<(Array, f64)> {
    let z = system.precondition(r)?;
    let squares = dot(r, &z)?.real();
    pass([&z, &squares])?;
    Ok((z, read(&squares)?))
}

struct Minres<'a> {
    system: &'a System<'a>,
    tolerance: f64,
    first_norm: f64,
    x: Array,
    /// The last two Lanczos vectors, which aren't normalised, and the later one preconditioned.
    r: [Array; 2],
    z: Array,
    /// The last two directions.
    w: [Array; 2],
    /// The reciprocal of the later Lanczos vector's norm, and the weight of the earlier one in the next.
    normalising: [Array; 2],
    /// The tridiagonal matrix's last off-diagonal element and squared norm, and the state of its QR factorisation.
    factors: [Array; 9],
    /// The residual's norm and `‖A‖ ‖x‖` at the last step that counts.
    claims: [Array; 2],
}

impl<'a> Minres<'a> {
    fn new(system: &'a System<'a>, Iterate { x, r, .. }: Iterate) -> Result<Self> {
        let (z, squares) = weighed(system, &r)?;
        if squares <= 0.0 {
            bail!(InvalidArgument, "minres: the preconditioner isn't positive definite");
        }
        let (norm, zeros) = (squares.sqrt(), || zeros(x.size(), &x));
        Ok(Self {
            system,
            tolerance: system.options.rtol.max(epsilon(x.dtype()) / 2.0),
            first_norm: norm,
            r: [zeros()?, r],
            z,
            w: [zeros()?, zeros()?],
            normalising: scalars([norm.recip(), 0.0], &x)?,
            factors: scalars([0.0, 0.0, -1.0, 0.0, 0.0, 0.0, norm, 0.0, f64::INFINITY], &x)?,
            claims: scalars([norm, 0.0], &x)?,
            x,
        })
    }
}

impl Method for Minres<'_> {
    fn step(&mut self, progress: &mut Progress) -> Result<()> {
        let [scale, weight] = self.normalising.clone();
        let y = self.system.apply(&self.z)? * &scale - weight * &self.r[0];
        let along = dot(&self.z, &y)?;
        settle([&y, &along])?;
        let alpha = along.real() * &scale;
        let weight = &alpha * &scale;
        pass([&y, &alpha, &weight])?;

        self.r = [self.r[1].clone(), y - weight * &self.r[1]];
        let z = self.system.precondition(&self.r[1])?;
        let beta_squared = dot(&self.r[1], &z)?;
        settle([&self.r[1], &z, &beta_squared])?;
        let beta = beta_squared.real().sqrt();
        let [old_beta, a_squared, cosine, sine, d_bar, old_epsilon, phi_bar, most, least] = self.factors.clone();
        let a_squared = a_squared + alpha.square() + old_beta.square() + beta.square();
        let (delta, g_bar) = (&cosine * &d_bar + &sine * &alpha, &sine * d_bar - &cosine * alpha);
        let (new_epsilon, d_bar, a_norm) = (sine * &beta, -(cosine * &beta), a_squared.sqrt());
        // This is ‖Ar‖ / ‖r‖ for the iterate before this step, which stays if that is small.
        let gradient = g_bar.hypot(&d_bar);
        let is_least_squares = gradient.less_equal(&a_norm * self.tolerance) & a_norm.isfinite();
        let [cosine, sine, gamma] = rotation(&g_bar, &beta);
        let (phi, residual, shrink) = (&cosine * &phi_bar, &sine * &phi_bar, inverse(&gamma));
        let moves = (&phi * &shrink + &a_norm).isfinite() & !&is_least_squares & &progress.active;
        let (most, least) = (most.maximum(&gamma), least.minimum(gamma));
        let is_singular = (&most * epsilon(z.dtype())).greater_equal(&least * 0.1);
        self.normalising = [inverse(&beta), &beta * &scale];
        self.factors = [beta, a_squared, cosine, sine, d_bar, new_epsilon, residual.clone(), most, least];
        let others = [&self.r[1], &z, &delta, &phi, &shrink, &moves, &a_norm, &is_least_squares, &is_singular];
        pass(others.into_iter().chain(&self.normalising).chain(&self.factors))?;

        let w = (&self.z * scale - old_epsilon * &self.w[0] - delta * &self.w[1]) * shrink;
        self.x = new_if(&moves, &self.x + phi * &w, &self.x);
        (self.w, self.z) = ([self.w[1].clone(), w], z);
        let x_squared = squares(&self.x)?;
        settle([&self.x, &self.w[1], &x_squared])?;
        let size = x_squared.sqrt() * a_norm;
        let is_lost = (&size * epsilon(self.x.dtype())).greater_equal(self.first_norm) | is_singular;
        let (distance, is_sound) = (&residual / &size, size.isfinite() & moves);
        let reasons = [is_least_squares, !&is_sound, distance.less_equal(self.tolerance), is_lost];
        self.claims = [new_if(&is_sound, residual, &self.claims[0]), new_if(&is_sound, size, &self.claims[1])];
        progress.record(&reasons, distance, &[&self.x, &self.w[1], &self.claims[0], &self.claims[1]])
    }

    fn x(&self) -> &Array {
        &self.x
    }
}
