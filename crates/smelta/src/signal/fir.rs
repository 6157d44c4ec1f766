//! Designing filters with a finite response, by the window method.

use std::f64::consts::PI;

use smelta_core::{DType, Result, bail};

use super::operands::{Rows, brought, require_designable, require_vector};
use crate::operand::Input;
use crate::ops::formulas::sinc;
use crate::{Array, Device};

/// Bands that are passed and stopped in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Passbands<'a> {
    /// Where one gives way to the next, as rising fractions of the Nyquist frequency.
    pub cutoffs: &'a [f64],
    /// Whether the first, which starts at 0, is passed.
    pub passes_zero: bool,
}

/// A filter of linear phase, with as many taps as a symmetric window has. If it `is_scaled`, it has a gain of exactly 1
/// in the first band that it passes.
///
/// ```
/// # use smelta::{Device, signal::{self, Passbands, Window}};
/// let window = Window::Hamming.symmetric(3, &Device::cpu())?;
/// let taps = signal::firwin(&window, Passbands { cutoffs: &[0.5], passes_zero: true }, true)?;
/// assert_eq!(format!("{taps:.3}"), "[0.046 0.908 0.046]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn firwin(window: &Array, Passbands { cutoffs, passes_zero }: Passbands, is_scaled: bool) -> Result<Array> {
    require_vector("firwin", "the window", window)?;
    require_designable("firwin", window.size())?;
    let edges = [&[0.0], cutoffs, &[1.0]].concat();
    if cutoffs.is_empty() {
        bail!(InvalidArgument, "firwin: at least one cutoff frequency must be given");
    }
    if !edges.is_sorted_by(|low, high| low < high) {
        bail!(InvalidArgument, "firwin: the cutoffs must be strictly increasing, and between 0 and half the rate");
    }
    let bands = edges[usize::from(!passes_zero)..].as_chunks::<2>().0;
    if bands[bands.len() - 1][1] == 1.0 && window.size().is_multiple_of(2) {
        bail!(InvalidArgument, "firwin: a filter with an even number of taps can't pass the Nyquist frequency");
    }

    let window = brought(window, DType::Float64, &Device::cpu())?;
    let times = window.places((window.size() - 1) as f64 / 2.0)?;
    let low_pass = |cutoff: f64| Result::<_>::Ok(sinc([Input::Array(&(&times * cutoff))])? * cutoff);
    let add_band = |sum: Array, &[low, high]: &[f64; 2]| Result::<_>::Ok(sum + low_pass(high)? - low_pass(low)?);
    let taps = bands.iter().try_fold(times.zeros_like(), add_band)? * window;
    if !is_scaled {
        return Ok(taps);
    }
    let centre = match bands[0] {
        [0.0, _] => 0.0,
        [_, 1.0] => 1.0,
        [low, high] => (low + high) / 2.0,
    };
    taps.eval()?;
    Ok(&taps / ((times * (PI * centre)).cos() * &taps).sum(..)?)
}
