//! The analytic signal.

use smelta_core::{Result, bail};

use super::operands::{Rows, as_rows};
use crate::Array;
use crate::fft::{self, Options};

/// The complex signal along an axis whose real part is `x`, and that has no negative frequencies. Its imaginary part is
/// the Hilbert transform. With `points`, the signal is first cut or padded to that length.
///
/// ```
/// # use smelta::{Array, Device, signal};
/// let cosine = Array::from_slice(&[2.0, 0.0, -2.0, 0.0], [4], &Device::cpu())?;
/// assert_eq!(signal::hilbert(&cosine, None, 0)?.abs().to_string(), "[2. 2. 2. 2.]");
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn hilbert(x: &Array, points: Option<usize>, axis: isize) -> Result<Array> {
    let rows = as_rows("hilbert", x, axis)?.1;
    let points = points.unwrap_or(rows.length());
    if x.dtype().is_complex() || points == 0 {
        bail!(InvalidArgument, "hilbert: x must be real, and N must be positive");
    }
    let options = Options::along(-1).lengths([points]);
    fft::ifft(&folded(&fft::rfft(&rows, &options)?, points)?, &options)?.moveaxis(-1, axis)
}

/// Doubles those of a real signal's first frequencies, out of `points`, that have an opposite.
pub(super) fn folded(halves: &Array, points: usize) -> Result<Array> {
    let places = halves.counter(&[halves.length()]);
    crate::try_where(places.greater(0) & places.less(points.div_ceil(2)), halves + halves, halves)
}
