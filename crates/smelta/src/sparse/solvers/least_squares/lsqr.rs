//! LSQR, by Paige and Saunders, whose names the scalars have.

use smelta_core::Result;

use super::super::progress::{Method, Progress};
use super::super::vectors::{inverse, new_if, rotation, scalars, settle, squares, zeros};
use super::{Fit, FitOptions, Process, run};
use crate::Array;
use crate::sparse::Operator;

/// Minimises `‖b − Ax‖` for an operator of any shape that has an adjoint. It is equivalent to conjugate gradients on
/// the normal equations, and more accurate.
///
/// ```
/// use smelta::sparse::{FitOptions, FitStop, lsqr};
/// use smelta::{Array, Device};
///
/// let device = Device::default();
/// let a = Array::from_slice(&[1.0f32, 1.0], [2, 1], &device)?;
/// let fit = lsqr(&a, &Array::from_slice(&[1.0f32, 3.0], [2], &device)?, &FitOptions::default())?;
/// assert_eq!(fit.stop, FitStop::Minimised);
/// assert!((fit.x.item::<f32>()? - 2.0).abs() < 1e-5);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn lsqr(a: &dyn Operator, b: &Array, options: &FitOptions) -> Result<Fit> {
    let (process, start) = Process::new("lsqr", a, b, options)?;
    let (v, [alpha, beta]) = (&process.v, process.first);
    let w = v * &process.v_scale;
    w.eval()?;
    let mut method = Lsqr {
        x: zeros(v.size(), v)?,
        variances: options.wants_variances.then(|| zeros(v.size(), &v.real())).transpose()?,
        w_squared: squares(&w)?,
        w,
        factors: scalars([alpha, alpha, beta, 0.0, 0.0, 0.0], v)?,
        process,
    };
    let ending = match method.process.stop_at_start() {
        Some(stop) => (stop, 0),
        None => run(&mut method, options.max_steps.unwrap_or(2 * a.shape()[1]))?,
    };
    let x = start.map_or_else(|| method.x.clone(), |start| start + &method.x);
    Ok(Fit { variances: method.variances, ..method.process.fit(&x, ending)? })
}

struct Lsqr<'a> {
    process: Process<'a>,
    /// The change from the start.
    x: Array,
    variances: Option<Array>,
    /// The direction.
    w: Array,
    w_squared: Array,
    factors: [Array; 6],
}

impl Method for Lsqr<'_> {
    fn step(&mut self, progress: &mut Progress) -> Result<()> {
        let ([alpha, beta], damp) = (self.process.advance()?, self.process.options.damp);
        let [old_alpha, mut rho_bar, mut phi_bar, a_squared, inverse_squared, mut damped] = self.factors.clone();
        let a_squared = a_squared + old_alpha.square() + beta.square() + damp * damp;
        if damp > 0.0 {
            let radius = rho_bar.hypot(damp);
            damped = damped.hypot(&phi_bar * damp / &radius);
            (phi_bar, rho_bar) = (phi_bar * rho_bar / &radius, radius);
        }
        let [cosine, sine, rho] = rotation(&rho_bar, &beta);
        let (phi, shrink) = (&cosine * &phi_bar, inverse(&rho));
        let (length, turn, variance) = (&phi * &shrink, &sine * &alpha * &shrink, shrink.square());
        let inverse_squared = inverse_squared + &self.w_squared * &variance;
        let (gradient, phi_bar) = ((&alpha * &sine * phi).abs(), sine * phi_bar);
        let (residual, a_norm) = (phi_bar.hypot(&damped), a_squared.sqrt());
        let condition = &a_norm * inverse_squared.sqrt();
        let moves = (&length + &turn + &a_norm).isfinite() & &progress.active;
        self.factors = [alpha.clone(), -(cosine * alpha), phi_bar, a_squared, inverse_squared, damped];
        let others = [&length, &turn, &variance, &gradient, &residual, &a_norm, &condition, &moves];
        self.process.finish_pass(others.into_iter().chain(&self.factors))?;

        if let Some(old) = &mut self.variances {
            *old = new_if(&moves, &*old + self.w.abs().square() * variance, old);
            old.eval()?;
        }
        self.x = new_if(&moves, &self.x + length * &self.w, &self.x);
        self.w = &self.process.v * &self.process.v_scale - turn * &self.w;
        let x_squared = squares(&self.x)?;
        self.w_squared = squares(&self.w)?;
        settle([&self.x, &self.w, &self.w_squared, &x_squared])?;
        let estimates = [residual, gradient, a_norm, condition, x_squared.sqrt()];
        self.process.record(progress, moves, estimates, &[&self.x, &self.w, &self.w_squared])
    }

    fn x(&self) -> &Array {
        &self.x
    }
}
