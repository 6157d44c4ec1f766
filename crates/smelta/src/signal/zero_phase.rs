//! Filtering forwards and then backwards, which leaves no delay.

use smelta_core::{Result, bail};

use super::Extension;
use super::operands::{Rows, as_rows};
use super::recursive::Filter;
use crate::{Array, Complex, PadMode};

/// What a signal gets at each end while it is filtered both ways, so that the filter's start has died down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Padding {
    /// By default it is the mirror image through the outermost sample.
    pub extension: Extension,
    /// The samples at each end, which are fewer than the signal has. By default they are 3 for each of the filter's taps.
    pub length: Option<usize>,
}

impl Default for Padding {
    fn default() -> Self {
        Self { extension: Extension::Samples(PadMode::OddReflect), length: None }
    }
}

/// [`lfilter`](super::lfilter) forwards and then backwards, each time from rest at the first sample that it meets.
///
/// ```
/// # use smelta::{Array, DType, Device, signal};
/// let (ramp, half) = (Array::arange(0, 8, 1, DType::Int32, &Device::cpu())?, [0.5, 0.5]);
/// let [b, a] = [&half[..], &[1.0]].map(|side| Array::from_slice(side, [side.len()], &Device::cpu()));
/// assert_eq!(signal::filtfilt(&b?, &a?, &ramp, 0, &Default::default())?.to_string(), "[0. 1. 2. 3. 4. 5. 6. 7.]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn filtfilt(b: &Array, a: &Array, x: &Array, axis: isize, padding: &Padding) -> Result<Array> {
    both_ways("filtfilt", &Filter::from_transfer("filtfilt", b, a)?, b.size().max(a.size()), x, axis, padding)
}

/// The same, with [`sosfilt`](super::sosfilt).
pub fn sosfiltfilt(sections: &Array, x: &Array, axis: isize, padding: &Padding) -> Result<Array> {
    sections_both_ways("sosfiltfilt", &Filter::from_sections("sosfiltfilt", sections)?, x, axis, padding)
}

pub(super) fn sections_both_ways(
    name: &str,
    filter: &Filter,
    x: &Array,
    axis: isize,
    padding: &Padding,
) -> Result<Array> {
    let zeros = filter.sections().filter(|(b, _)| b[2] == Complex::ZERO).count();
    let poles = filter.sections().filter(|(_, a)| a[2] == Complex::ZERO).count();
    both_ways(name, filter, 2 * filter.sections().len() + 1 - zeros.min(poles), x, axis, padding)
}

fn both_ways(name: &str, filter: &Filter, taps: usize, x: &Array, axis: isize, padding: &Padding) -> Result<Array> {
    let (rows, edge, dtype) = (as_rows(name, x, axis)?.1, padding.length.unwrap_or(3 * taps), filter.type_for([x]));
    if rows.length() <= edge {
        bail!(Shape, "{name}: the length of the input must be greater than padlen, which is {edge}");
    }
    let gain = filter.at_rest(name)?.1;
    // Starting at rest at a level is the same as filtering the difference from it, and needs no rounded delays.
    let pass = |rows: &Array| {
        let level = rows.part(0, 1);
        let [filtered, _] = filter.apply(&(rows - &level), None, dtype)?;
        Result::<_>::Ok((filtered + if dtype.is_complex() { level * gain } else { level * gain.re }).reversed())
    };
    let extended = padding.extension.extend(name, &rows.astype(dtype)?, edge, edge)?;
    pass(&pass(&extended)?)?.part(edge, rows.length()).moveaxis(-1, axis)
}
