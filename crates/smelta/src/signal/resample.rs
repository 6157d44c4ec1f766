//! Changing a signal's rate with a filter.

use std::cell::RefCell;

use smelta_core::{Class, DType, Recent, Result, bail, greatest_common_divisor};

use super::iir::cheby1;
use super::operands::{
    Rows, as_rows, brought, by_parts, inexact_type, on_cpu, require_designable, require_vector, with_precision,
};
use super::primitives::polyphase;
use super::recursive::Filter;
use super::zero_phase::sections_both_ways;
use super::{Band, Extension, Passbands, Window, firwin};
use crate::ops::layouts::check_shape;
use crate::{Array, Device};

/// The greatest `up` or `down`.
const MAX_FACTOR: usize = 1 << 30;
/// The zero crossings on each side of a designed filter's peak.
const LOBES: usize = 10;
/// The taps of recent designs that a thread keeps.
const KEPT_TAPS: usize = 1 << 16;

/// The filter of [`resample_poly`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Taps {
    /// A low pass that is designed with this window. By default that is Kaiser's with a `beta` of 5.
    Designed(Window),
    /// The same, with a symmetric window that is given for the number of taps that [`Taps::count`] names.
    Windowed(Array),
    /// These, for the rate after `up`. The middle one is at no delay.
    Given(Array),
}

impl Default for Taps {
    fn default() -> Self {
        Self::Designed(Window::Kaiser(5.0))
    }
}

impl Taps {
    /// How many are designed for a ratio of rates.
    pub fn count(up: usize, down: usize) -> Result<usize> {
        let [up, down] = lowest_terms(up, down)?;
        let count = 2 * LOBES * up.max(down) + 1;
        require_designable("resample_poly", count).map(|()| count)
    }
}

/// The filter of [`decimate`], and its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AntiAlias {
    /// Chebyshev's recursive filter of the first kind. The usual order is 8.
    Chebyshev(usize),
    /// A low pass with Hamming's window. The usual order is 20 times the factor.
    Hamming(usize),
}

/// Puts `up − 1` zeros after each sample along an axis, convolves with `taps`, and keeps every `down`th result. Only the
/// terms that count are computed.
///
/// ```
/// # use smelta::{Array, Device, signal::{self, Extension}};
/// let [taps, x] = [[0.5, 1.0, 0.5], [2.0, 4.0, 8.0]].map(|values| Array::from_slice(&values, [3], &Device::cpu()));
/// assert_eq!(signal::upfirdn(&taps?, &x?, 2, 1, 0, Extension::ZEROS)?.to_string(), "[1. 2. 3. 4. 6. 8. 4.]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn upfirdn(taps: &Array, x: &Array, up: usize, down: usize, axis: isize, extension: Extension) -> Result<Array> {
    require_vector("upfirdn", "h", taps)?;
    let rows = as_rows("upfirdn", x, axis)?.1;
    let last = (upsampled("upfirdn", &rows, up, down)? + taps.size()).checked_sub(up + 1);
    let count = last.map_or(0, |last| last / down + 1);
    extend_and_filter("upfirdn", &rows, taps, [up, down], extension, 0, count)?.moveaxis(-1, axis)
}

/// Resamples along an axis to `up / down` times the rate, with a filter of finite response and no delay. An
/// [`Extension::Level`] is taken off first and added afterwards, so that the filter's ripple leaves it alone.
///
/// ```
/// # use smelta::{Array, DType, Device, signal::{self, Extension}};
/// let x = Array::ones([441], DType::Float32, &Device::default())?;
/// let y = signal::resample_poly(&x, 48_000, 44_100, 0, &Default::default(), Extension::Line)?;
/// assert!(y.shape() == [480] && (y - 1.0).abs().max(..)?.item::<f32>()? < 1e-3);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn resample_poly(
    x: &Array,
    up: usize,
    down: usize,
    axis: isize,
    taps: &Taps,
    extension: Extension,
) -> Result<Array> {
    let (name, [up, down]) = ("resample_poly", lowest_terms(up, down)?);
    if up == down {
        return Ok(x.clone());
    }
    let rows = as_rows(name, x, axis)?.1;
    let count = upsampled(name, &rows, up, down)?.div_ceil(down);
    let designed_type =
        if x.dtype().class() < Class::Float { DType::Float64 } else { x.dtype().real().promote(DType::Float32) };
    let taps = match taps {
        Taps::Designed(window) => (remembered_low_pass(window, up, down)? * up).astype(designed_type)?,
        Taps::Windowed(window) => (low_pass(window, up.max(down))? * up).astype(designed_type)?,
        Taps::Given(taps) => {
            require_vector(name, "the window", taps)?;
            taps.astype(filtered_type(taps, taps))? * up
        }
    };
    let filter = |rows: &Array, extension| {
        extend_and_filter(name, rows, &taps, [up, down], extension, (taps.size() - 1) / 2, count)
    };
    let Extension::Level(_) = extension else { return filter(&rows, extension)?.moveaxis(-1, axis) };
    let rows = rows.astype(with_precision(&rows, filtered_type(&rows, &taps)))?;
    let level = extension.extend(name, &rows, 1, 0)?.part(0, 1).stored_copy()?;
    (filter(&(rows - &level), Extension::ZEROS)? + level).moveaxis(-1, axis)
}

/// Keeps every `factor`th sample along an axis, after a filter that stops what would alias. With `is_zero_phase`, that
/// leaves no delay.
///
/// ```
/// # use smelta::{Array, DType, Device, signal::{self, AntiAlias}};
/// let x = Array::ones([100], DType::Float32, &Device::default())?;
/// assert_eq!(signal::decimate(&x, 3, 0, AntiAlias::Chebyshev(8), true)?.shape(), [34]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn decimate(x: &Array, factor: usize, axis: isize, filter: AntiAlias, is_zero_phase: bool) -> Result<Array> {
    let (name, device) = ("decimate", x.device());
    let dtype = if x.dtype() == DType::Float16 { device.default_float() } else { inexact_type([x.dtype()], device) };
    let rows = as_rows(name, x, axis)?.1.astype(dtype)?;
    let count = upsampled(name, &rows, 1, factor)?.div_ceil(factor);
    let kept = match filter {
        AntiAlias::Chebyshev(order) => {
            let sections = cheby1(name, order, 0.05, Band::Low(0.8 / factor as f64))?.sections()?;
            let mut filter = Filter::from_sections(name, &sections)?;
            filter.dtype = dtype;
            let filtered = match is_zero_phase {
                true => sections_both_ways(name, &filter, &rows, -1, &Default::default())?,
                false => filter.apply(&rows, None, dtype).map(|[values, _]| values)?,
            };
            filtered.narrowed(rows.ndim() - 1, 0, count, factor as isize)
        }
        AntiAlias::Hamming(order) => {
            require_designable(name, order.saturating_add(1))?;
            let taps = low_pass(&Window::Hamming.symmetric(order + 1, &Device::cpu())?, factor)?;
            let first = if is_zero_phase { order / 2 } else { 0 };
            filter_rows(&rows, &brought(&taps, dtype.real(), device)?, [1, factor], first, count)?
        }
    };
    kept.moveaxis(-1, axis)
}

/// `Σ taps[first + m × down − i × up] × row[i]`, for each `m` below `count`. Both have one precision and one device.
pub(super) fn filter_rows(rows: &Array, taps: &Array, rates: [usize; 2], first: usize, count: usize) -> Result<Array> {
    if rows.size() == 0 || count == 0 {
        return Array::zeros(rows.leading_and(&[count]), rows.dtype().promote(taps.dtype()), rows.device());
    }
    by_parts(rows, taps, &|rows, taps| polyphase(rows, taps, rates, first, count))
}

/// The same for operands of any type, and for rows that go on past their ends.
fn extend_and_filter(
    name: &str,
    rows: &Array,
    taps: &Array,
    [up, down]: [usize; 2],
    extension: Extension,
    first: usize,
    count: usize,
) -> Result<Array> {
    let dtype = filtered_type(rows, taps);
    let (rows, taps) =
        (rows.astype(with_precision(rows, dtype))?, brought(taps, with_precision(taps, dtype), rows.device())?);
    let reach = if extension == Extension::ZEROS { 0 } else { taps.size().div_ceil(up) };
    filter_rows(&extension.extend(name, &rows, reach, reach)?, &taps, [up, down], first + reach * up, count)
}

/// As in SciPy, narrow integers give float32.
fn filtered_type(rows: &Array, taps: &Array) -> DType {
    inexact_type([rows.dtype(), taps.dtype(), DType::Float32], rows.device())
}

fn require_factors(name: &str, up: usize, down: usize) -> Result<()> {
    if up.min(down) == 0 || up.max(down) > MAX_FACTOR {
        bail!(InvalidArgument, "{name}: up and down must be from 1 to {MAX_FACTOR}, and they are {up} and {down}");
    }
    Ok(())
}

/// The rows' length at the rate after `up`.
fn upsampled(name: &str, rows: &Array, up: usize, down: usize) -> Result<usize> {
    require_factors(name, up, down)?;
    check_shape(name, &[rows.length(), up]).map(|()| rows.length() * up)
}

fn lowest_terms(up: usize, down: usize) -> Result<[usize; 2]> {
    require_factors("resample_poly", up, down)?;
    let common = greatest_common_divisor(up as _, down as _) as usize;
    Ok([up / common, down / common])
}

fn low_pass(window: &Array, factor: usize) -> Result<Array> {
    firwin(window, Passbands { cutoffs: &[(factor as f64).recip()], passes_zero: true }, true)
}

/// Designing a filter takes as long as a GPU takes to apply it to millions of samples.
fn remembered_low_pass(window: &Window, up: usize, down: usize) -> Result<Array> {
    thread_local!(static DESIGNS: RefCell<Recent<(String, usize), Vec<f64>>> = RefCell::new(Recent::new(KEPT_TAPS)));
    let (count, key) = (Taps::count(up, down)?, (format!("{window:?}"), up.max(down)));
    if let Some(taps) = DESIGNS.with_borrow_mut(|designs| designs.get(&key).cloned()) {
        return on_cpu(&taps);
    }
    let taps = low_pass(&window.symmetric(count, &Device::cpu())?, key.1)?;
    if count <= KEPT_TAPS / 2 {
        let values = taps.to_vec()?;
        DESIGNS.with_borrow_mut(|designs| drop(designs.insert(key, values, count)));
    }
    Ok(taps)
}
