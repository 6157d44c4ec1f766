//! Arrays that are extended past their ends with their own elements.

use smelta_core::{DType, Result, Shape, ShapeText, bail};

use super::layouts::check_shape;
use crate::{Array, concat};

/// An axis that repeats is joined from up to this many views. With more, one look-up by a computed index is less code.
const MAX_PIECES: usize = 5;

/// Which of an array's own elements [`Array::pad`] puts past its ends. The examples pad `1 2 3` by two.
///
/// ```
/// # use smelta::{Array, Device, PadMode};
/// let x = Array::from_slice(&[1, 2, 3], [3], &Device::cpu())?;
/// assert_eq!(x.pad([(2, 2)], PadMode::Symmetric)?.to_vec::<i32>()?, [2, 1, 1, 2, 3, 3, 2]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PadMode {
    /// The nearest: `1 1 | 1 2 3 | 3 3`.
    Edge,
    /// The mirror image about the outermost: `3 2 | 1 2 3 | 2 1`.
    Reflect,
    /// The mirror image that includes the outermost: `2 1 | 1 2 3 | 3 2`.
    Symmetric,
    /// Those from the other end: `2 3 | 1 2 3 | 1 2`.
    Wrap,
    /// The mirror image through the outermost point, which keeps a slope: `-1 0 | 1 2 3 | 4 5`.
    OddReflect,
    /// The same, including the outermost: `0 1 | 1 2 3 | 3 4`.
    OddSymmetric,
}

impl Array {
    /// The array with more of its own elements before and after each axis. A width may pass the axis's length.
    ///
    /// ```
    /// # use smelta::{Array, Device, PadMode};
    /// let x = Array::from_slice(&[1, 2, 3], [1, 3], &Device::cpu())?;
    /// assert_eq!(x.pad([(0, 0), (1, 4)], PadMode::Wrap)?.to_vec::<i32>()?, [3, 1, 2, 3, 1, 2, 3, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn pad(&self, widths: impl AsRef<[(usize, usize)]>, mode: PadMode) -> Result<Self> {
        self.pad_axes(widths.as_ref(), |x, axis, widths| {
            x.require_elements_to_pad(axis)?;
            x.extend_axis(axis, widths, mode)
        })
    }

    /// Checks the widths, and calls `pad` for each axis that has any.
    pub(super) fn pad_axes(
        &self,
        widths: &[(usize, usize)],
        pad: impl Fn(Self, usize, (usize, usize)) -> Result<Self>,
    ) -> Result<Self> {
        if widths.len() != self.ndim() {
            bail!(Shape, "pad: {} pairs of widths don't match the shape {}", widths.len(), ShapeText(self.shape()));
        }
        let padded = |(length, &(before, after)): (&usize, _)| length.saturating_add(before).saturating_add(after);
        check_shape("pad", &self.shape().iter().zip(widths).map(padded).collect::<Shape>())?;
        let mut axes = (0..self.ndim()).filter(|&axis| widths[axis] != (0, 0));
        axes.try_fold(self.clone(), |x, axis| pad(x, axis, widths[axis]))
    }

    pub(super) fn require_elements_to_pad(&self, axis: usize) -> Result<()> {
        if self.shape()[axis] == 0 {
            bail!(Shape, "pad: axis {axis} is empty, so only a constant can extend it");
        }
        Ok(())
    }

    /// Reflects through the point at each end, and again at the new ends until the widths are used up.
    /// The `skipped` outermost elements have no image.
    fn mirror_oddly(&self, axis: usize, (mut before, mut after): (usize, usize), skipped: usize) -> Result<Self> {
        let (mut x, period) = (self.clone(), self.shape()[axis] - skipped);
        while before > 0 || after > 0 {
            // Only whole periods are reflected, or the pattern would break where the two ends have grown unequally.
            let length = x.shape()[axis];
            let reach = (length - skipped) / period * period;
            let (head, tail) = (before.min(reach), after.min(reach));
            let image = |end: usize, first: usize, count: usize| {
                (x.narrowed(axis, end, 1, 1) * 2 - x.narrowed(axis, first, count, -1)).astype(self.dtype())
            };
            let first = image(0, (skipped + head).saturating_sub(1), head)?;
            x = concat([&first, &x, &image(length - 1, length - 1 - skipped, tail)?], axis as isize)?;
            (before, after) = (before - head, after - tail);
        }
        Ok(x)
    }

    /// Pads an axis that has elements.
    fn extend_axis(&self, axis: usize, (before, after): (usize, usize), mode: PadMode) -> Result<Self> {
        let length = self.shape()[axis];
        let total = before + length + after;
        let period = match mode {
            _ if length == 1 => return Ok(self.narrowed(axis, 0, total, 0)),
            PadMode::Edge => {
                let (first, last) = (self.narrowed(axis, 0, before, 0), self.narrowed(axis, length - 1, after, 0));
                return concat([&first, self, &last], axis as isize);
            }
            PadMode::OddReflect => return self.mirror_oddly(axis, (before, after), 1),
            PadMode::OddSymmetric => return self.mirror_oddly(axis, (before, after), 0),
            PadMode::Reflect => 2 * length - 2,
            PadMode::Symmetric => 2 * length,
            PadMode::Wrap => length,
        };
        // A period runs forwards through the axis. At each later phase, it is on its way back at `mirror - phase`.
        let mirror = period - usize::from(mode == PadMode::Symmetric);
        let start = (period - before % period) % period;

        let (mut pieces, mut done) = (Vec::new(), 0);
        while done < total && pieces.len() < MAX_PIECES {
            let phase = (start + done) % period;
            let (first, end, step) = if phase < length { (phase, length, 1) } else { (mirror - phase, period, -1) };
            let count = (end - phase).min(total - done);
            pieces.push(self.narrowed(axis, first, count, step));
            done += count;
        }
        if done == total {
            return concat(pieces, axis as isize);
        }
        // Division is several times quicker in 32 bits.
        let dtype = if i32::try_from(total + period).is_ok() { DType::Int32 } else { DType::Int64 };
        let phase = (self.counter(&[total]).astype(dtype)? + start) % period;
        self.take_in_range(&if period == length { phase } else { phase.minimum(mirror as i64 - &phase) }, axis)
    }
}
