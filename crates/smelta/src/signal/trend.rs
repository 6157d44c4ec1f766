//! Taking a mean or a straight line off a signal.

use smelta_core::{Class, DType, Result, bail};

use super::operands::{Rows, as_rows};
use crate::{Array, concat};

/// What [`detrend`] takes off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trend {
    /// The mean.
    Constant,
    /// The straight line of least squares.
    Linear,
}

/// The signal less its trend along an axis. A new piece with a trend of its own starts at each of the `breaks`.
///
/// ```
/// # use smelta::{Array, Device, signal::{self, Trend}};
/// let x = Array::from_slice(&[0.0, 4.0, 2.0], [3], &Device::cpu())?;
/// assert_eq!(signal::detrend(&x, 0, Trend::Linear, &[])?.to_string(), "[-1.  2. -1.]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn detrend(x: &Array, axis: isize, trend: Trend, breaks: &[usize]) -> Result<Array> {
    let rows = as_rows("detrend", x, axis)?.1;
    let is_widened = x.dtype().class() < Class::Float || (x.dtype(), trend) == (DType::Float16, Trend::Linear);
    let rows = if is_widened { rows.astype(x.device().default_float())? } else { rows };
    let mut ends = [&[0, rows.length()], breaks].concat();
    ends.sort_unstable();
    ends.dedup();
    if ends[ends.len() - 1] > rows.length() {
        bail!(InvalidArgument, "detrend: breakpoints must be within the {} samples along the axis", rows.length());
    }
    if ends.len() <= 2 {
        return trend.taken_off(&rows)?.moveaxis(-1, axis);
    }
    let pieces = ends.windows(2).map(|ends| trend.taken_off(&rows.part(ends[0], ends[1] - ends[0])));
    concat(pieces.collect::<Result<Vec<_>>>()?, -1)?.moveaxis(-1, axis)
}

impl Trend {
    pub(super) fn taken_off(self, rows: &Array) -> Result<Array> {
        let mean = |rows: &Array| rows.mean(crate::Axes::keep(-1));
        let (centred, length) = (rows - mean(rows)?, rows.length() as f64);
        if self == Self::Constant || length < 2.0 {
            return Ok(centred);
        }
        // Times with a mean of 0 and a variance of 1 make the slope a plain mean.
        let times = rows.counter(&[rows.length()]) - (length - 1.0) / 2.0;
        let times = (times * (12.0 / (length * length - 1.0)).sqrt()).astype(rows.dtype().real())?;
        Ok(&centred - mean(&(&centred * &times))? * times)
    }
}
