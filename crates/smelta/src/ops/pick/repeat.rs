//! Repeating elements.

use smelta_core::{DType, Result, Scalar, Shape, ShapeText, bail};

use crate::operand::Input;
use crate::ops::axes::resolve_axis;
use crate::ops::layouts::check_shape;
use crate::ops::promote::{common_runtime, describe};
use crate::{Array, Operand, s};

impl Array {
    /// Repeats each slice along an axis. `repeats` is one count, which fuses, or an array with a count for each
    /// slice, which waits for the device.
    ///
    /// ```
    /// use smelta::{Array, Device};
    ///
    /// let x = Array::from_slice(&[1, 0, 2], [3], &Device::default())?;
    /// assert_eq!(x.repeat(2, 0)?.to_vec::<i32>()?, [1, 1, 0, 0, 2, 2]);
    /// assert_eq!(x.repeat(&x, 0)?.to_vec::<i32>()?, [1, 2, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn repeat(&self, repeats: impl Operand, axis: isize) -> Result<Self> {
        self.repeat_along(repeats.as_input(), resolve_axis("repeat", axis, self.ndim())?)
    }

    fn repeat_along(&self, repeats: Input, axis: usize) -> Result<Self> {
        common_runtime("repeat", &[Input::Array(self), repeats])?;
        let length = self.shape()[axis];
        match repeats {
            Input::Scalar(Scalar::Int(count)) => self.repeat_all(count, axis),
            Input::Array(counts) if counts.dtype().is_integer() => match counts.shape() {
                [] | [1] => self.repeat_along(Input::Scalar(counts.to_scalars()?[0]), axis),
                [0] if length == 0 => Ok(self.clone()),
                &[own] if own == length => self.repeat_each(&counts.as_index_type()?, axis),
                other => bail!(Shape, "repeat: counts of shape {} don't match a length of {length}", ShapeText(other)),
            },
            _ => bail!(DType, "repeat: the counts must be integers, not {}", describe(&[repeats])),
        }
    }

    fn repeat_all(&self, count: i128, axis: usize) -> Result<Self> {
        let count = usize::try_from(non_negative(count)?).unwrap_or(usize::MAX);
        let shape = self.shape_with(axis, self.shape()[axis].saturating_mul(count))?;
        if shape.contains(&0) {
            return Self::zeros(shape, self.dtype(), self.device());
        }
        let mut spread = self.layout().clone();
        spread.shape.insert(axis + 1, count);
        spread.strides.insert(axis + 1, 0);
        // Axes of length 1 would only use up the rank.
        let spread = spread.select_axes((0..spread.shape.len()).filter(|&axis| spread.shape[axis] > 1));
        check_shape("repeat", &spread.shape)?;
        Ok(self.with_layout(spread).reshaped(&shape))
    }

    fn repeat_each(&self, counts: &Self, axis: usize) -> Result<Self> {
        let ends = counts.cumulative_sum(0)?;
        let facts = [counts.min(..)?.astype(DType::Int64)?, ends.min(..)?, ends.slice(s![-1])?];
        let facts: Vec<i64> = crate::stack(facts, 0)?.to_vec()?;
        non_negative(facts[0].into())?;
        // The first running total to overflow is negative.
        let total = if facts[1] < 0 { usize::MAX } else { facts[2] as usize };
        let shape = self.shape_with(axis, total)?;
        if shape.contains(&0) {
            return Self::zeros(shape, self.dtype(), self.device());
        }
        // A place takes the slice whose number is that of the runs which have ended by then.
        let ending = ends.totals_by_integer(total + 1, None)?.slice(s![..total])?;
        self.take_in_range(&ending.cumulative_sum(0)?, axis)
    }

    fn shape_with(&self, axis: usize, length: usize) -> Result<Shape> {
        let mut shape = Shape::from_slice(self.shape());
        shape[axis] = length;
        check_shape("repeat", &shape).map(|()| shape)
    }
}

fn non_negative(count: i128) -> Result<i128> {
    if count < 0 {
        bail!(InvalidArgument, "repeat: a count is {count}, and can't be negative");
    }
    Ok(count)
}
