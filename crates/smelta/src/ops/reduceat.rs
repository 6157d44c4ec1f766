//! Reductions of the runs between indices.

use smelta_core::{Class, DType, Reduction, Result, ShapeText, bail};

use super::axes::resolve_axis;
use super::nan::replace_nan;
use super::promote::common_runtime;
use crate::operand::Input;
use crate::{Array, concat, s, try_where};

const NAME: &str = "reduceat";

/// What [`Array::reduceat`] makes of each segment. The result has the type that the method of the same name gives.
///
/// ```
/// # use smelta::{Array, Device, ReduceOp};
/// let x = Array::from_slice(&[0, 0, 3, 0], [4], &Device::cpu())?;
/// let starts = Array::from_slice(&[0, 2], [2], x.device())?;
/// assert_eq!(x.reduceat(ReduceOp::Any, &starts, 0)?.to_vec::<bool>()?, [false, true]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReduceOp {
    /// The sum.
    Sum,
    /// The product.
    Prod,
    /// The least element, or NaN if there is one.
    Min,
    /// The greatest element, or NaN if there is one.
    Max,
    /// Whether any element isn't zero.
    Any,
    /// Whether no element is zero.
    All,
    /// Whether an odd number of elements aren't zero.
    Parity,
    /// The least element that isn't NaN, or NaN if all are.
    NanMin,
    /// The greatest element that isn't NaN, or NaN if all are.
    NanMax,
    /// The logarithm of the sum of the exponentials, without overflow. Bools and integers give the default float.
    LogSumExp,
}

impl Array {
    /// Reduces the segment of an axis from each of `indices` up to the next, and from the last to the end.
    ///
    /// As in NumPy, where the next index isn't greater, the segment is the one element at the index. An index that is
    /// negative or past the axis is an error at the call.
    ///
    /// ```
    /// # use smelta::{Array, Device, ReduceOp};
    /// let x = Array::from_slice(&[1, 2, 3, 4, 5], [5], &Device::cpu())?;
    /// let indices = Array::from_slice(&[0, 3, 1], [3], x.device())?;
    /// assert_eq!(x.reduceat(ReduceOp::Sum, &indices, 0)?.to_vec::<i64>()?, [6, 4, 14]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn reduceat(&self, op: ReduceOp, indices: &Self, axis: isize) -> Result<Self> {
        common_runtime(NAME, &[Input::Array(self), Input::Array(indices)])?;
        let axis = resolve_axis(NAME, axis, self.ndim())?;
        let (op, dtype) = match op {
            ReduceOp::Sum => (Reduction::Sum, self.total_type()),
            ReduceOp::Prod => (Reduction::Prod, self.total_type()),
            ReduceOp::Min => (Reduction::Min, self.dtype()),
            ReduceOp::Max => (Reduction::Max, self.dtype()),
            ReduceOp::Any => (Reduction::Max, DType::Bool),
            ReduceOp::All => (Reduction::Min, DType::Bool),
            ReduceOp::Parity => {
                let counts = self.astype(DType::Bool)?.reduceat(ReduceOp::Sum, indices, axis as isize)?;
                return Ok((counts & 1).not_equal(0));
            }
            ReduceOp::NanMin => return self.skipping_nan(ReduceOp::Min, f64::INFINITY, indices, axis as isize),
            ReduceOp::NanMax => return self.skipping_nan(ReduceOp::Max, f64::NEG_INFINITY, indices, axis as isize),
            ReduceOp::LogSumExp => return self.or_default_float()?.log_sums(indices, axis),
        };
        let values = self.astype(dtype)?;
        if matches!(op, Reduction::Min | Reduction::Max) {
            values.require_order(NAME)?;
        }
        let (starts, counts) = segments(indices, axis, self.shape()[axis])?;
        let totals = values.reduce_segments(op, axis, &starts, &counts)?;
        if dtype.class() < Class::Float || matches!(op, Reduction::Min | Reduction::Max) || totals.size() == 0 {
            return Ok(totals);
        }
        // Meeting the identity would change a lone −0, or a complex infinity.
        let mut along = vec![1; self.ndim() - axis];
        along[0] = counts.size();
        try_where(counts.equal(1).reshaped(&along), values.take_in_range(&starts, axis)?, totals)
    }

    fn skipping_nan(&self, op: ReduceOp, identity: f64, indices: &Self, axis: isize) -> Result<Self> {
        let extremes = replace_nan(self, identity)?.reduceat(op, indices, axis)?;
        if !self.dtype().is_float() {
            return Ok(extremes);
        }
        try_where(self.isnan().reduceat(ReduceOp::All, indices, axis)?, f64::NAN, extremes)
    }

    /// Each segment is scaled by its own peak. They may overlap, so they are first laid end to end.
    fn log_sums(&self, indices: &Self, axis: usize) -> Result<Self> {
        self.require_order(NAME)?;
        let (starts, counts) = segments(indices, axis, self.shape()[axis])?;
        let new_starts = counts.cumulative_sum(0)? - &counts;
        let owners = self.counter(counts.shape()).repeat(&counts, 0)?;
        let positions = (starts - &new_starts).take_in_range(&owners, 0)? + self.counter(owners.shape());
        let terms = self.take_in_range(&positions, axis)?;
        let peaks = terms.reduce_segments(Reduction::Max, axis, &new_starts, &counts)?;
        let shifts = try_where(peaks.isfinite(), &peaks, 0)?;
        let scaled = (terms - shifts.take_in_range(&owners, axis)?).exp();
        Ok(scaled.reduce_segments(Reduction::Sum, axis, &new_starts, &counts)?.log() + shifts)
    }
}

/// The start and the length of each segment, as int64.
fn segments(indices: &Array, axis: usize, length: usize) -> Result<(Array, Array)> {
    let starts = checked_starts(indices, axis, length)?;
    let ends = concat([starts.slice(s![1..])?, Array::full([1], length, DType::Int64, indices.device())?], 0)?;
    let counts = (ends - &starts).maximum(1);
    Ok((starts, counts))
}

/// The indices as int64, if they are a vector within an axis of that length.
fn checked_starts(indices: &Array, axis: usize, length: usize) -> Result<Array> {
    if !indices.dtype().is_integer() {
        bail!(DType, "{NAME}: the indices must be integers, not {}", indices.dtype());
    }
    if indices.ndim() != 1 {
        bail!(Shape, "{NAME}: the indices must be a vector, and have the shape {}", ShapeText(indices.shape()));
    }
    let last = length as i128 - 1;
    if indices.size() > 0
        && let (least, most) = indices.range_within(0..=last)?.into_inner()
        && (least < 0 || most > last)
    {
        let index = if least < 0 { least } else { most };
        bail!(Index, "{NAME}: index {index} is out of bounds for axis {axis} with size {length}");
    }
    indices.astype(DType::Int64)
}
