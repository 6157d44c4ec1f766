//! Arrays that are extended past their ends.

use smelta_core::{DType, Result, Shape, ShapeText, bail};

use super::layouts::check_shape;
use super::promote::common_runtime;
use crate::operand::Input;
use crate::{Array, Operand, concat};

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
            if x.shape()[axis] == 0 {
                bail!(Shape, "pad: axis {axis} is empty, so only a constant can extend it");
            }
            x.extend_axis(axis, widths, mode)
        })
    }

    /// The array with `value` before and after each axis. That is a number or an array with no axes, and takes this
    /// array's type.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1, 2], [2], &Device::cpu())?;
    /// assert_eq!(x.pad_constant([(1, 2)], 9)?.to_vec::<i32>()?, [9, 1, 2, 9, 9]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn pad_constant(&self, widths: impl AsRef<[(usize, usize)]>, value: impl Operand) -> Result<Self> {
        pad_constants(self, widths.as_ref(), |_| [value.as_input(); 2])
    }

    /// Checks the widths, and calls `pad` for each axis that has any.
    fn pad_axes(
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

/// [`Array::pad_constant`] with a value for before and one for after each axis. A corner takes its last axis's.
pub fn pad_constants<'a>(
    x: &Array,
    widths: &[(usize, usize)],
    values: impl Fn(usize) -> [Input<'a>; 2],
) -> Result<Array> {
    x.pad_axes(widths, |x, axis, (before, after)| {
        let border = |width: usize, value: Input| {
            let runtime = common_runtime("pad", &[Input::Array(&x), value])?;
            let value = Array::from_input("pad", value, x.dtype(), runtime)?;
            if value.ndim() > 0 {
                bail!(Shape, "pad: the constant must be one value, and has the shape {}", ShapeText(value.shape()));
            }
            let mut shape = Shape::from_slice(x.shape());
            shape[axis] = width;
            value.broadcast_to(shape)
        };
        let [first, last] = values(axis);
        concat([&border(before, first)?, &x, &border(after, last)?], axis as isize)
    })
}
