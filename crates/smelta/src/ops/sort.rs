//! Sorting.

use smelta_core::{DType, Result, ShapeText, bail};

use super::axes::resolve_axis;
use super::primitives::{self, Carried};
use super::promote::common_runtime;
use crate::Array;
use crate::operand::Input;

/// The direction of a sort. NaN counts as the largest value, and −0 ties with +0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// The least comes first.
    #[default]
    Ascending,
    /// The greatest comes first.
    Descending,
}

/// The sorts. All are stable: ties keep their order, in either direction.
impl Array {
    /// The elements, sorted along an axis.
    ///
    /// ```
    /// use smelta::{Array, Device, Order};
    ///
    /// let x = Array::from_slice(&[3, 1, 2], [3], &Device::default())?;
    /// assert_eq!(x.sort(-1, Order::Ascending)?.to_vec::<i32>()?, [1, 2, 3]);
    /// assert_eq!(x.argsort(-1, Order::Descending)?.to_vec::<i64>()?, [0, 2, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn sort(&self, axis: isize, order: Order) -> Result<Self> {
        self.as_rows("sort", axis)?.sorted_rows(order)?.rows_along(axis)
    }

    /// The int64 positions along an axis that would sort it.
    pub fn argsort(&self, axis: isize, order: Order) -> Result<Self> {
        let rows = self.as_rows("argsort", axis)?;
        if rows.is_trivially_sorted() {
            return Self::zeros(self.shape(), DType::Int64, self.device());
        }
        let (_, positions) = primitives::sort(&rows, order == Order::Descending, false, Carried::Positions)?;
        positions.expect("they were asked for").rows_along(axis)
    }

    /// A view with `axis` last, if the elements have an order.
    pub(super) fn as_rows(&self, name: &str, axis: isize) -> Result<Self> {
        self.require_order(name)?;
        self.moveaxis(resolve_axis(name, axis, self.ndim())? as isize, -1)
    }

    /// The inverse of [`Array::as_rows`], in row-major order.
    pub(super) fn rows_along(&self, axis: isize) -> Result<Self> {
        let moved = self.moveaxis(-1, axis)?;
        Ok(if moved.layout().is_contiguous() { moved } else { moved.copied() })
    }

    pub(super) fn require_order(&self, name: &str) -> Result<()> {
        if self.dtype().is_complex() {
            bail!(DType, "{name} isn't defined for {}, which has no order", self.dtype());
        }
        Ok(())
    }

    pub(super) fn sorted_rows(&self, order: Order) -> Result<Self> {
        if self.is_trivially_sorted() {
            return Ok(self.clone());
        }
        let (keys, _) = primitives::sort(self, order == Order::Descending, true, Carried::Nothing)?;
        Ok(keys.expect("they were asked for"))
    }

    /// The sorted rows, and for each element its value from `values`, or else the position that it had.
    pub(super) fn sorted_rows_with(&self, values: Option<&Self>, order: Order) -> Result<(Self, Self)> {
        if self.is_trivially_sorted() {
            let positions = || Self::zeros(self.shape(), DType::Int64, self.device());
            return Ok((self.clone(), values.cloned().map_or_else(positions, Ok)?));
        }
        let carried = values.map_or(Carried::Positions, Carried::Values);
        let (keys, values) = primitives::sort(self, order == Order::Descending, true, carried)?;
        Ok(keys.zip(values).expect("both were asked for"))
    }

    fn is_trivially_sorted(&self) -> bool {
        self.size() == 0 || self.shape().last() == Some(&1)
    }
}

/// Sorts `keys` stably along an axis, and moves `values` with them. The values have any type, and broadcast to the
/// keys' shape.
///
/// ```
/// use smelta::{Array, Device, Order, sort_by_key};
///
/// let ages = Array::from_slice(&[40, 7, 23], [3], &Device::default())?;
/// let heights = Array::from_slice(&[1.8f32, 1.2, 1.7], [3], ages.device())?;
/// let (_, heights) = sort_by_key(&ages, &heights, -1, Order::Ascending)?;
/// assert_eq!(heights.to_vec::<f32>()?, [1.2, 1.7, 1.8]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn sort_by_key(keys: &Array, values: &Array, axis: isize, order: Order) -> Result<(Array, Array)> {
    common_runtime("sort_by_key", &[Input::Array(keys), Input::Array(values)])?;
    let rows = keys.as_rows("sort_by_key", axis)?;
    let Ok(values) = values.broadcast_to(keys.shape()) else {
        let (from, to) = (ShapeText(values.shape()), ShapeText(keys.shape()));
        bail!(Shape, "sort_by_key: values of shape {from} don't broadcast to the keys' shape {to}");
    };
    let (keys, values) = rows.sorted_rows_with(Some(&values.moveaxis(axis, -1)?), order)?;
    Ok((keys.rows_along(axis)?, values.rows_along(axis)?))
}
