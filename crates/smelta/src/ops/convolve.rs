//! Convolutions and correlations of vectors, by direct sums.

use smelta_core::{Class, DType, Result, ShapeText, bail};

use super::promote::{common_runtime, common_type_of};
use crate::operand::Input;
use crate::{Array, internal, try_where};

/// With so many taps, a long signal goes through matrix products of its blocks.
const MANY_TAPS: usize = 48;
const BLOCK: usize = 128;

/// The overlaps of two vectors that give a result: NumPy's `mode`.
///
/// ```
/// # use smelta::{Array, DType, Device, Overlaps};
/// let x = Array::ones([3], DType::Int32, &Device::cpu())?;
/// assert_eq!(x.convolve(&x, Overlaps::Same)?.to_vec::<i32>()?, [2, 3, 2]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Overlaps {
    /// Every one.
    Full,
    /// As many as the longer has elements.
    Same,
    /// Only the whole ones.
    Valid,
}

impl Array {
    /// The convolution of two vectors, by direct sums. If both are long, [`fft`](crate::fft) is quicker.
    ///
    /// ```
    /// # use smelta::{Array, Device, Overlaps};
    /// let x = Array::from_slice(&[1, 2], [2], &Device::cpu())?;
    /// assert_eq!(x.convolve(&x, Overlaps::Full)?.to_vec::<i32>()?, [1, 4, 4]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn convolve(&self, other: &Self, overlaps: Overlaps) -> Result<Self> {
        let [first, second] = vectors("convolve", [self, other])?;
        let (taps, signal) = if first.size() <= second.size() { (first, second) } else { (second, first) };
        slide(&signal, &taps, true, overlaps)
    }

    /// Their cross-correlation, with `other` conjugated.
    ///
    /// ```
    /// # use smelta::{Array, Device, Overlaps};
    /// let x = Array::from_slice(&[1, 2], [2], &Device::cpu())?;
    /// assert_eq!(x.correlate(&x, Overlaps::Full)?.to_vec::<i32>()?, [2, 5, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn correlate(&self, other: &Self, overlaps: Overlaps) -> Result<Self> {
        let [first, second] = vectors("correlate", [self, other])?;
        match first.size() >= second.size() {
            true => slide(&first, &second.conjugated(), false, overlaps),
            false => slide(&second.conjugated(), &first, false, overlaps)?.flip(0),
        }
    }
}

/// The two in their common type.
fn vectors(name: &str, arrays: [&Array; 2]) -> Result<[Array; 2]> {
    let inputs = arrays.map(Input::Array);
    let dtype = common_type_of(&inputs, &common_runtime(name, &inputs)?.device);
    if arrays.iter().any(|array| array.ndim() > 1 || array.size() == 0) {
        let [first, second] = arrays.map(|array| ShapeText(array.shape()));
        bail!(Shape, "{name}: the operands must be vectors with elements, not {first} and {second}");
    }
    let [first, second] = arrays.map(|array| array.convert(name, dtype).map(|array| array.flattened()));
    Ok([first?, second?])
}

/// The dot product of the taps with each window on the signal, which is no shorter than they are.
fn slide(signal: &Array, taps: &Array, is_reversed: bool, overlaps: Overlaps) -> Result<Array> {
    let (count, dtype) = (taps.size(), signal.dtype());
    let (before, after) = match overlaps {
        Overlaps::Full => (count - 1, count - 1),
        Overlaps::Same => (count / 2, (count - 1) / 2),
        Overlaps::Valid => (0, 0),
    };
    let is_inexact = dtype.class() >= Class::Float;
    // A tap that isn't finite would turn the padding's zeros into NaN.
    let needs_mask = is_inexact && before > 0 && !is_known_finite(taps)?;
    let taps = if is_reversed { taps.narrowed(0, count - 1, count, -1) } else { taps.clone() };
    let is_long = before + signal.size() + after - count >= BLOCK * BLOCK;
    // The matrices' zeros would spread an infinity or a NaN to windows that don't hold it.
    if is_inexact
        && dtype != DType::Float16
        && count >= MANY_TAPS
        && is_long
        && (signal.isfinite().all(..)? & taps.isfinite().all(..)?).item()?
    {
        return slide_by_blocks(signal, &taps, before, after);
    }
    let windows_on = |x: &Array| x.pad_constant([(before, after)], false)?.sliding_window_view([count], 0);
    let windows = windows_on(signal)?;
    if !signal.node.is_pending() && signal.sums_at_call(windows.size()) {
        // A padded copy costs less than the kernels for the two ends.
        crate::eval([&windows])?;
    }
    if !needs_mask && let Some(sums) = windows.try_multiply_now(&taps) {
        return Ok(sums);
    }
    let mut products = windows.try_multiply(taps)?;
    if needs_mask {
        products = try_where(windows_on(&Array::ones(signal.shape(), DType::Bool, signal.device())?)?, products, 0)?;
    }
    products.sum(1)?.astype(dtype)
}

/// Whether they are at hand, and all finite.
fn is_known_finite(taps: &Array) -> Result<bool> {
    let is_finite = |(real, imaginary): (f64, f64)| real.is_finite() && imaginary.is_finite();
    Ok(internal::is_quick_to_read(taps) && taps.to_scalars()?.into_iter().all(|tap| is_finite(tap.parts())))
}

/// The same sums as products of the signal's blocks with a band matrix of the taps, which reuse what they load.
fn slide_by_blocks(signal: &Array, taps: &Array, before: usize, after: usize) -> Result<Array> {
    let length = before + signal.size() + after - taps.size() + 1;
    let (rows, reach) = (length.div_ceil(BLOCK), (taps.size() - 1).div_ceil(BLOCK) + 1);
    let height = rows + reach - 1;
    let blocks =
        signal.pad_constant([(before, height * BLOCK - signal.size() - before)], 0)?.reshaped(&[height, BLOCK]);
    let padded = taps.pad_constant([(BLOCK - 1, reach * BLOCK - taps.size())], 0)?;
    let band = padded.sliding_window_view([BLOCK], 0)?.flip(1)?;
    blocks.eval()?;
    let term = |nth| blocks.narrowed(0, nth, rows, 1).matmul(&band.narrowed(0, nth * BLOCK, BLOCK, 1));
    let mut total = term(0)?;
    for nth in 1..reach {
        total += term(nth)?;
        total.eval()?;
    }
    Ok(total.flattened().narrowed(0, 0, length, 1))
}
