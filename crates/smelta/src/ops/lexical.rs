//! Orders by several keys, of which that of complex numbers is one: by their real parts, and then by their imaginary parts.

use std::borrow::Borrow;

use smelta_core::{DType, Reduction, Repeats, Result, ShapeText, bail};

use super::axes::resolve_axis;
use super::promote::common_runtime;
use crate::operand::Input;
use crate::{Array, Axes, Order, Side, concat, s, try_where};

/// The int64 positions along an axis that sort by the last key, and among its ties by the one before, and so on. The keys
/// have one shape.
///
/// ```
/// # use smelta::{Array, Device};
/// let x = Array::from_slice(&[2, 1, 2], [3], &Device::cpu())?;
/// let age = Array::from_slice(&[30, 50, 20], [3], x.device())?;
/// assert_eq!(smelta::lexsort([&age, &x], 0)?.to_vec::<i64>()?, [1, 2, 0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn lexsort(keys: impl IntoIterator<Item = impl Borrow<Array>>, axis: isize) -> Result<Array> {
    let keys: Vec<Array> = keys.into_iter().map(|key| key.borrow().clone()).collect();
    let Some(first) = keys.first() else { bail!(DType, "lexsort: there must be at least one key") };
    common_runtime("lexsort", &keys.iter().map(Input::Array).collect::<Vec<_>>())?;
    if let Some(other) = keys.iter().find(|key| key.shape() != first.shape()) {
        bail!(Shape, "lexsort: the keys' shapes {} and {} differ", ShapeText(first.shape()), ShapeText(other.shape()));
    }
    let place = resolve_axis("lexsort", axis, first.ndim())? as isize;
    let rows = keys.iter().map(|key| key.moveaxis(place, -1)).collect::<Result<Vec<_>>>()?;
    order_of_rows(&rows, Order::Ascending)?.rows_along(axis)
}

/// Each sort is stable, so it keeps the order of the ones before among its ties.
fn order_of_rows(keys: &[Array], order: Order) -> Result<Array> {
    keys[1..].iter().try_fold(keys[0].argsort(-1, order)?, |positions, key| {
        Ok(key.take_from_rows_in_range(&positions)?.sorted_rows_with(Some(&positions), order)?.1)
    })
}

/// For complex arrays.
impl Array {
    /// The positions that sort the rows. As in NumPy, numbers whose imaginary part alone is NaN follow the ordinary
    /// ones, then come those whose real part alone is, and last the rest.
    pub(super) fn complex_order(&self, order: Order) -> Result<Self> {
        let (real, imaginary) = (self.real(), self.imag());
        // Real parts that all differ settle it. A GPU would have to be waited for to learn that.
        if self.is_on_host() {
            let (sorted, positions) = real.sorted_rows_with(None, order)?;
            let (earlier, later) = (sorted.slice(s![Ellipsis, ..-1])?, sorted.slice(s![Ellipsis, 1..])?);
            let differs = if order == Order::Ascending { earlier.less(later) } else { later.less(earlier) };
            if differs.all(..)?.item()? && !imaginary.isnan().any(..)?.item::<bool>()? {
                return Ok(positions);
            }
        }
        let kinds = (real.isnan().astype(DType::UInt8)? << 1) | imaginary.isnan();
        order_of_rows(&[imaginary, real, kinds], order)
    }

    /// A reduction that finds an extreme or its position. The first number with a NaN is both extremes.
    pub(super) fn complex_extreme(&self, op: Reduction, axes: &Axes) -> Result<Self> {
        let (name, along, of_values) = (op.name(), Axes::keep(1), op.of_values());
        let (rows, shape) = self.merged_into_rows(name, axes)?;
        let (real, imaginary, has_nan) = (rows.real(), rows.imag(), rows.isnan());
        let is_leading = real.equal(try_where(&has_nan, f64::NAN, &real)?.fold(name, of_values, &along)?);
        let rivals = try_where(&is_leading, &imaginary, Input::Scalar(of_values.identity(real.dtype())))?;
        let is_best = has_nan | is_leading & imaginary.equal(rivals.fold(name, of_values, &along)?);
        let positions = is_best.argmax(along)?;
        Ok(if op.finds_position() { positions } else { rows.take_from_rows_in_range(&positions)? }.reshaped(&shape))
    }

    /// [`Array::searchsorted`], by one sort of both. Needles that come first in it stay before their ties.
    pub(super) fn complex_search(&self, needles: &Self, side: Side) -> Result<Self> {
        let (flat, count) = (needles.flattened(), needles.size());
        let (pieces, start) = if side == Side::Left { ([&flat, self], 0) } else { ([self, &flat], self.size()) };
        let order = concat(pieces, 0)?.complex_order(Order::Ascending)?;
        let before = (order.less(start) | order.greater_equal(start + count)).cumulative_sum(0)?;
        let mut found = order.zeros_like();
        found.scatter_in_range(&order, Input::Array(&before), Repeats::Never)?;
        Ok(found.slice(s![start..start + count])?.copied().reshaped(needles.shape()))
    }
}
