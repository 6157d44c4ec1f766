//! Padding with values that are given or computed for each end of an axis.

use smelta_core::{DType, Result, Shape, ShapeText, bail};

use super::promote::{common_runtime, common_type};
use crate::operand::Input;
use crate::{Array, Axes, Operand, concat, try_where};

/// What [`Array::pad_statistic`] takes of the elements. For integers it is rounded to the nearest.
///
/// ```
/// # use smelta::{Array, Device, PadStatistic};
/// let x = Array::from_slice(&[1, 2, 9], [3], &Device::cpu())?;
/// assert_eq!(x.pad_statistic([(1, 0)], PadStatistic::Mean, None)?.to_vec::<i32>()?, [4, 1, 2, 9]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PadStatistic {
    /// The greatest.
    Maximum,
    /// The mean.
    Mean,
    /// The median.
    Median,
    /// The least.
    Minimum,
}

/// What goes past one end of an axis.
#[derive(Clone, Copy)]
pub enum Border<'a> {
    /// One value.
    Constant(Input<'a>),
    /// A straight line from the outermost element to this value.
    Ramp(Input<'a>),
    /// A statistic of so many of the outermost elements, or of all.
    Statistic(PadStatistic, Option<usize>),
}

impl Array {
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
        pad_ends(self, widths.as_ref(), |_| [Border::Constant(value.as_input()); 2])
    }

    /// The array with straight lines from the ends of each axis out to `end`. Integers are rounded down.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[4, 6], [2], &Device::cpu())?;
    /// assert_eq!(x.pad_linear_ramp([(2, 3)], 0)?.to_vec::<i32>()?, [0, 2, 4, 6, 4, 2, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn pad_linear_ramp(&self, widths: impl AsRef<[(usize, usize)]>, end: impl Operand) -> Result<Self> {
        pad_ends(self, widths.as_ref(), |_| [Border::Ramp(end.as_input()); 2])
    }

    /// The array with a statistic before and after each axis: of the `length` nearest elements along it, or of all.
    ///
    /// ```
    /// # use smelta::{Array, Device, PadStatistic};
    /// let x = Array::from_slice(&[1, 2, 9], [3], &Device::cpu())?;
    /// assert_eq!(x.pad_statistic([(1, 1)], PadStatistic::Maximum, Some(2))?.to_vec::<i32>()?, [2, 1, 2, 9, 9]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn pad_statistic(
        &self,
        widths: impl AsRef<[(usize, usize)]>,
        statistic: PadStatistic,
        length: Option<usize>,
    ) -> Result<Self> {
        pad_ends(self, widths.as_ref(), |_| [Border::Statistic(statistic, length); 2])
    }
}

/// Pads with a border for before and one for after each axis. A corner takes its last axis's.
pub fn pad_ends<'a>(x: &Array, widths: &[(usize, usize)], borders: impl Fn(usize) -> [Border<'a>; 2]) -> Result<Array> {
    x.pad_axes(widths, |x, axis, (before, after)| {
        let [first, last] = borders(axis);
        concat([&first.beside(&x, axis, before, false)?, &x, &last.beside(&x, axis, after, true)?], axis as isize)
    })
}

impl Border<'_> {
    fn beside(self, x: &Array, axis: usize, width: usize, is_after: bool) -> Result<Array> {
        let (length, dtype) = (x.shape()[axis], x.dtype());
        let outermost = |count: usize| {
            x.require_elements_to_pad(axis)?;
            Result::<_>::Ok(x.narrowed(axis, if is_after { length - count } else { 0 }, count, 1))
        };
        let values = match self {
            Self::Constant(value) => single(x, value, dtype)?,
            _ if width == 0 => return outermost(0),
            Self::Ramp(end) => {
                let ramp = ramp(end, &outermost(1)?, axis, width)?;
                if is_after { ramp.flip(axis as isize)? } else { ramp }
            }
            Self::Statistic(statistic, count) => {
                let (near, axes) = (outermost(count.unwrap_or(length).min(length))?, Axes::keep(axis as isize));
                let value = match statistic {
                    PadStatistic::Maximum => near.max(axes),
                    PadStatistic::Mean => near.mean(axes),
                    PadStatistic::Median => near.median(axes),
                    PadStatistic::Minimum => near.min(axes),
                }?;
                if dtype.is_integer() { value.round() } else { value }.astype(dtype)?
            }
        };
        let mut shape = Shape::from_slice(x.shape());
        shape[axis] = width;
        values.broadcast_to(shape)
    }
}

fn single(x: &Array, value: Input, dtype: DType) -> Result<Array> {
    let value = Array::from_input("pad", value, dtype, common_runtime("pad", &[Input::Array(x), value])?)?;
    if value.ndim() > 0 {
        bail!(Shape, "pad: the constant must be one value, and has the shape {}", ShapeText(value.shape()));
    }
    Ok(value)
}

/// Even steps along an axis from `end` up to `edge`, which is left out.
fn ramp(end: Input, edge: &Array, axis: usize, width: usize) -> Result<Array> {
    let (dtype, device) = (edge.dtype(), edge.device());
    let wide = common_type([dtype, device.default_float()], [], device);
    let start = single(edge, end, wide)?;
    let (gap, counts) = (edge.astype(wide)? - &start, edge.counter(&[width]).astype(wide.real())?);
    let counts = counts.before_axes(edge.ndim() - 1 - axis);
    let offsets = &counts * (&gap / width);
    if !dtype.is_integer() {
        return (offsets + start).astype(dtype);
    }
    // NumPy divides last if any line is level. Rounding down would show the difference.
    (try_where(gap.equal(0).any(..)?, counts / width * &gap, offsets)? + start).floor().astype(dtype)
}
