//! LSMR, by Fong and Saunders, whose names the scalars have.

use smelta_core::Result;

use super::super::progress::{Method, Progress};
use super::super::vectors::{inverse, new_if, rotation, scalars, settle, squares, zeros};
use super::{Fit, FitOptions, Process, run};
use crate::Array;
use crate::sparse::Operator;

/// As [`lsqr`](super::lsqr()), but equivalent to MINRES on the normal equations. So `‖Aᴴr‖` falls in each step, and it
/// may stop sooner.
pub fn lsmr(a: &dyn Operator, b: &Array, options: &FitOptions) -> Result<Fit> {
    let (mut process, start) = Process::new("lsmr", a, b, options)?;
    let [alpha, beta] = process.first;
    [process.estimates[2], process.estimates[3]] = scalars([alpha, 1.0], &process.v)?;
    let stop_at_start = process.stop_at_start();
    // As in SciPy, a zero `b` gives zeros whatever the start.
    let is_zero = stop_at_start.is_none() && process.b_norm == 0.0;
    let (v, [rows, columns]) = (&process.v, a.shape());
    let h = v * &process.v_scale;
    h.eval()?;
    let mut method = Lsmr {
        x: start.filter(|_| !is_zero).map_or_else(|| zeros(columns, v), Ok)?,
        h,
        h_bar: zeros(columns, v)?,
        factors: scalars([alpha, 1.0, 1.0, 1.0, 0.0, 0.0, alpha * beta, options.damp], v)?,
        residuals: scalars([beta, 0.0, 1.0, 0.0, 0.0, 0.0], v)?,
        norms: scalars([alpha * alpha, 0.0, f64::INFINITY], v)?,
        process,
    };
    let ending = match stop_at_start.or(is_zero.then_some(super::FitStop::AtStart)) {
        Some(stop) => (stop, 0),
        None => run(&mut method, options.max_steps.unwrap_or(rows.min(columns)))?,
    };
    method.process.fit(&method.x, ending)
}

struct Lsmr<'a> {
    process: Process<'a>,
    x: Array,
    h: Array,
    /// The direction.
    h_bar: Array,
    /// The state of the two QR factorisations, of the residual's estimate, and of the matrix's.
    factors: [Array; 8],
    residuals: [Array; 6],
    norms: [Array; 3],
}

impl Method for Lsmr<'_> {
    fn step(&mut self, progress: &mut Progress) -> Result<()> {
        let [alpha, beta] = self.process.advance()?;
        let [alpha_bar, old_rho, old_rho_bar, c_bar, s_bar, old_zeta, zeta_bar, damp] = self.factors.clone();
        let [c_hat, s_hat, alpha_hat] = rotation(&alpha_bar, &damp);
        let [c, s, rho] = rotation(&alpha_hat, &beta);
        let (theta, theta_bar, diagonal) = (&s * &alpha, s_bar * &rho, c_bar * &rho);
        let [c_bar, s_bar, rho_bar] = rotation(&diagonal, &theta);
        let (zeta, zeta_bar, shrink) = (&c_bar * &zeta_bar, -(&s_bar * zeta_bar), inverse(&rho));
        let bend = &theta_bar * inverse(&old_rho_bar) * &rho * inverse(&old_rho);
        let (length, turn, gradient) = (&zeta * &shrink * inverse(&rho_bar), theta * shrink, zeta_bar.abs());

        let [beta_dd, beta_d, rho_d, tau_tilde, old_theta_tilde, damped] = self.residuals.clone();
        let (damped, beta_acute) = (damped.hypot(s_hat * &beta_dd), c_hat * beta_dd);
        let [c_tilde, s_tilde, rho_tilde] = rotation(&rho_d, &theta_bar);
        let (theta_tilde, rho_d) = (&s_tilde * &rho_bar, &c_tilde * &rho_bar);
        let (beta_d, beta_dd) = (c_tilde * &c * &beta_acute - s_tilde * beta_d, -(s * beta_acute));
        let tau_tilde = (old_zeta - old_theta_tilde * tau_tilde) / rho_tilde;
        let residual = (&beta_d - (&zeta - &theta_tilde * &tau_tilde) / &rho_d).hypot(&beta_dd).hypot(&damped);
        self.residuals = [beta_dd, beta_d, rho_d, tau_tilde, theta_tilde, damped];

        let [a_squared, most, least] = self.norms.clone();
        let (a_squared, condition) = (a_squared + beta.square(), most.maximum(&diagonal) / least.minimum(diagonal));
        let a_norm = a_squared.sqrt();
        self.norms = [a_squared + alpha.square(), most.maximum(&rho_bar), least.minimum(&rho_bar)];

        let moves = (&length + &bend + &a_norm).isfinite() & &progress.active;
        self.factors = [c * alpha, rho, rho_bar, c_bar, s_bar, zeta, zeta_bar, damp];
        let others = [&bend, &length, &turn, &gradient, &residual, &a_norm, &condition, &moves];
        self.process.finish_pass(others.into_iter().chain(&self.factors).chain(&self.residuals).chain(&self.norms))?;

        self.h_bar = &self.h - bend * &self.h_bar;
        self.x = new_if(&moves, &self.x + length * &self.h_bar, &self.x);
        self.h = &self.process.v * &self.process.v_scale - turn * &self.h;
        let x_squared = squares(&self.x)?;
        settle([&self.x, &self.h, &self.h_bar, &x_squared])?;
        let estimates = [residual, gradient, a_norm, condition, x_squared.sqrt()];
        self.process.record(progress, moves, estimates, &[&self.x, &self.h, &self.h_bar])
    }

    fn x(&self) -> &Array {
        &self.x
    }
}
