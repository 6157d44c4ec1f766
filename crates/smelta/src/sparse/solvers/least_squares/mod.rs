//! Least squares by Golub and Kahan's bidiagonalisation, and what its two methods share.

mod lsmr;
mod lsqr;

use smelta_core::{Result, bail};

pub use self::lsmr::lsmr;
pub use self::lsqr::lsqr;
use super::operators::{adjoint_product, product, working_type};
use super::progress::{Method, Progress, drive};
use super::vectors::{
    check_tolerances, epsilon, inverse, new_if, pass, read_all, read_norm, scalars, scaled, settle, squares, unit_of,
    vector_for,
};
use crate::Array;
use crate::sparse::Operator;

/// The settings of [`lsqr`](lsqr()) and [`lsmr`](lsmr()). The defaults are SciPy's.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct FitOptions<'a> {
    damp: f64,
    atol: f64,
    btol: f64,
    max_condition: f64,
    max_steps: Option<usize>,
    start: Option<&'a Array>,
    wants_variances: bool,
}

impl Default for FitOptions<'_> {
    fn default() -> Self {
        Self {
            damp: 0.0,
            atol: 1e-6,
            btol: 1e-6,
            max_condition: 1e8,
            max_steps: None,
            start: None,
            wants_variances: false,
        }
    }
}

impl<'a> FitOptions<'a> {
    /// Minimises `‖b − Ax‖² + damp² ‖x − x₀‖²`, where `x₀` is the start.
    pub fn damp(self, damp: f64) -> Self {
        Self { damp, ..self }
    }

    /// The relative errors in `A` and in `b`, which by default are 1e-6. [`FitStop`] has the tests that use them.
    pub fn tolerances(self, atol: f64, btol: f64) -> Self {
        Self { atol, btol, ..self }
    }

    /// Stops once the estimate of the condition number reaches this, which by default is 1e8. Zero sets no limit.
    pub fn max_condition(self, max_condition: f64) -> Self {
        Self { max_condition, ..self }
    }

    /// The most steps. By default that is twice the columns in LSQR, and the shorter side in LSMR.
    pub fn max_steps(self, steps: impl Into<Option<usize>>) -> Self {
        Self { max_steps: steps.into(), ..self }
    }

    /// The first guess, in place of zeros.
    pub fn start(self, x: impl Into<Option<&'a Array>>) -> Self {
        Self { start: x.into(), ..self }
    }

    /// Has LSQR estimate [`Fit::variances`].
    pub fn variances(self, wants_variances: bool) -> Self {
        Self { wants_variances, ..self }
    }
}

/// Why a least-squares method ended. The numbers up to 7 are SciPy's `istop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FitStop {
    /// The start is a solution.
    AtStart = 0,
    /// `‖r‖ ≤ btol ‖b‖ + atol ‖A‖ ‖x‖`.
    Solved = 1,
    /// `‖Aᴴr‖ ≤ atol ‖A‖ ‖r‖`.
    Minimised = 2,
    /// The condition number has reached its limit.
    IllConditioned = 3,
    /// It is solved as far as the type allows.
    SolvedToPrecision = 4,
    /// It is minimised as far as the type allows.
    MinimisedToPrecision = 5,
    /// The condition number is too large for the type.
    Singular = 6,
    /// It took all the steps that it was allowed.
    StepLimit = 7,
    /// It met NaN or infinity.
    Breakdown = 8,
}

/// The result of a least-squares method. Its norms are the recurrence's estimates, for `A` with its damping.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "the solver may not have converged"]
pub struct Fit {
    /// The unknowns.
    pub x: Array,
    /// Why it ended.
    pub stop: FitStop,
    /// The steps that it took.
    pub steps: usize,
    /// `‖r‖`.
    pub residual: f64,
    /// `‖Aᴴr‖`.
    pub gradient: f64,
    /// The Frobenius norm of `A`.
    pub matrix_norm: f64,
    /// Its condition number.
    pub condition: f64,
    /// `‖x‖`, or in LSQR the distance from the start.
    pub x_norm: f64,
    /// The diagonal of `(AᴴA)⁻¹`, if it was asked for.
    pub variances: Option<Array>,
}

/// The bidiagonalisation, and the tests of convergence. Its norms are in a unit that brings `b` near 1.
struct Process<'a> {
    a: &'a dyn Operator,
    options: &'a FitOptions<'a>,
    unit: f64,
    b_norm: f64,
    /// The last left and right vectors. They aren't normalised, which would take a pass each.
    u: Array,
    v: Array,
    /// The reciprocals of their norms.
    u_scale: Array,
    v_scale: Array,
    /// The weight of `u` in the next one.
    weight: Array,
    /// The first norms of `v` and `u`.
    first: [f64; 2],
    /// Those of [`Fit`] in its order, at the last step that counts.
    estimates: [Array; 5],
}

impl<'a> Process<'a> {
    /// It also gives the start.
    fn new(name: &str, a: &'a dyn Operator, b: &Array, options: &'a FitOptions<'a>) -> Result<(Self, Option<Array>)> {
        let FitOptions { damp, atol, btol, max_condition, start, .. } = *options;
        check_tolerances(name, [("damp", damp), ("atol", atol), ("btol", btol), ("conlim", max_condition)])?;
        let [rows, columns] = a.shape();
        let dtype = working_type([a.dtype(), b.dtype(), start.unwrap_or(b).dtype()], b.device());
        let b = vector_for(name, "b", b, rows, dtype)?;
        let unit = unit_of(&b)?;
        let b = scaled(&b, unit.recip());
        let start = start.map(|x| vector_for(name, "x0", &scaled(x, unit.recip()), columns, dtype)).transpose()?;
        let b_norm = read_norm(&b)?;
        let u = start.as_ref().map_or_else(|| Ok(b.clone()), |x| b.try_subtract(product(a, x)?))?;
        let recip = |norm: f64| if norm > 0.0 { norm.recip() } else { 0.0 };
        let beta = read_norm(&u)?;
        let v = adjoint_product(a, &u)? * recip(beta);
        let alpha = read_norm(&v)?;
        if alpha == 0.0 && v.any(..)?.item()? {
            bail!(InvalidArgument, "{name}: the matrix is so small that its squares vanish in {dtype}; scale it");
        }
        let [u_scale, v_scale, weight] = scalars([recip(beta), recip(alpha), alpha * recip(beta)], &b)?;
        let estimates = scalars([beta, alpha * beta, 0.0, 0.0, 0.0], &b)?;
        Ok((Self { a, options, unit, b_norm, u, v, u_scale, v_scale, weight, first: [alpha, beta], estimates }, start))
    }

    /// Makes the next vectors, and gives the norms of `v` and `u`. The pass over `v` waits for [`Self::finish_pass`].
    fn advance(&mut self) -> Result<[Array; 2]> {
        self.u = product(self.a, &self.v)? * &self.v_scale - &self.weight * &self.u;
        let u_squared = squares(&self.u)?;
        settle([&self.u, &u_squared])?;
        let beta = u_squared.sqrt();
        self.u_scale = inverse(&beta);
        let weight = &beta * &self.v_scale;
        pass([&self.u, &beta, &self.u_scale, &weight])?;

        self.v = adjoint_product(self.a, &self.u)? * &self.u_scale - weight * &self.v;
        let v_squared = squares(&self.v)?;
        settle([&self.v, &v_squared])?;
        let alpha = v_squared.sqrt();
        (self.v_scale, self.weight) = (inverse(&alpha), &alpha * &self.u_scale);
        Ok([alpha, beta])
    }

    fn finish_pass<'b>(&'b self, scalars: impl IntoIterator<Item = &'b Array>) -> Result<()> {
        pass([&self.v, &self.v_scale, &self.weight].into_iter().chain(scalars))
    }

    /// Ends a step that has `moved` the iterate, unless it was inactive or broken.
    fn record(
        &mut self,
        progress: &mut Progress,
        moved: Array,
        estimates: [Array; 5],
        results: &[&Array],
    ) -> Result<()> {
        let [residual, gradient, a_norm, condition, x_norm] = &estimates;
        let (FitOptions { atol, btol, max_condition, .. }, tiny) = (*self.options, epsilon(self.u.dtype()) / 2.0);
        let (size, steepest) = (a_norm * x_norm, a_norm * residual);
        let (enough, flat) = (&size * atol + btol * self.b_norm, &steepest * atol);
        let reasons = [
            !((&size + &steepest + gradient).isfinite() & &moved),
            residual.less_equal(&enough),
            gradient.less_equal(&flat),
            condition.greater_equal(if max_condition > 0.0 { max_condition } else { f64::INFINITY }),
            residual.less_equal((size + self.b_norm) * tiny),
            gradient.less_equal(steepest * tiny),
            condition.greater_equal(tiny.recip()),
        ];
        let distance = (residual / enough).minimum(gradient / flat);
        self.estimates.iter_mut().zip(estimates).for_each(|(old, new)| *old = new_if(&moved, new, old));
        progress.record(&reasons, distance, &results.iter().copied().chain(&self.estimates).collect::<Vec<_>>())
    }

    /// How it ends before its first step, if it does.
    fn stop_at_start(&self) -> Option<FitStop> {
        let gradient = self.first[0] * self.first[1];
        if gradient.is_finite() { (gradient == 0.0).then_some(FitStop::AtStart) } else { Some(FitStop::Breakdown) }
    }

    fn fit(&self, x: &Array, (stop, steps): (FitStop, usize)) -> Result<Fit> {
        let (estimates, unit) = (read_all(&self.estimates)?, self.unit);
        let [residual, gradient, matrix_norm, condition, x_norm] = std::array::from_fn(|nth| estimates[nth].re);
        let x = scaled(x, unit);
        let stop = if unit > 1.0 && !x.isfinite().all(..)?.item::<bool>()? { FitStop::Breakdown } else { stop };
        let (residual, gradient, x_norm) = (residual * unit, gradient * unit, x_norm * unit);
        Ok(Fit { x, stop, steps, residual, gradient, matrix_norm, condition, x_norm, variances: None })
    }
}

/// Takes up to `limit` steps, and says why they ended and how many there were.
fn run(method: &mut impl Method, limit: usize) -> Result<(FitStop, usize)> {
    use FitStop::*;
    let stops = [Breakdown, Solved, Minimised, IllConditioned, SolvedToPrecision, MinimisedToPrecision, Singular];
    let ending = drive(method, limit, 1.0, None)?;
    Ok((ending.reason.map_or(StepLimit, |reason| stops[reason]), ending.steps))
}
