//! Contractions over any axes, as matrix products.

use std::cmp::Reverse;

use smelta_core::{Result, Shape, ShapeText, bail};

use crate::operand::Input;
use crate::ops::layouts;
use crate::ops::promote::{common_runtime, describe};
use crate::{Array, Axes};

/// A batch of matrices with fewer rows than this costs more than copying them into one.
const FEWEST_ROWS: usize = 32;

impl Array {
    /// Sums the products over pairs of axes, one from `axes` and one from `other_axes`. The result has this array's
    /// remaining axes and then the other's.
    ///
    /// ```
    /// use smelta::{Array, DType, Device};
    ///
    /// let x = Array::ones([2, 3, 4], DType::Float32, &Device::default())?;
    /// let y = Array::ones([4, 5, 3], DType::Float32, &Device::default())?;
    /// assert_eq!(x.tensordot(&y, [1, 2], [2, 0])?.shape(), [2, 5]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn tensordot(&self, other: &Self, axes: impl Into<Axes>, other_axes: impl Into<Axes>) -> Result<Self> {
        let own = axes.into().resolve("tensordot", self.ndim())?;
        contract(self, other, &own, &other_axes.into().resolve("tensordot", other.ndim())?)
    }
}

fn contract(left: &Array, right: &Array, left_axes: &[usize], right_axes: &[usize]) -> Result<Array> {
    let operands = [Input::Array(left), Input::Array(right)];
    common_runtime("tensordot", &operands)?;
    if lengths(left, left_axes) != lengths(right, right_axes) {
        let (first, second) = (ShapeText(left_axes), ShapeText(right_axes));
        bail!(Shape, "tensordot: the axes {first} and {second} of {} don't match", describe(&operands));
    }
    let (left_kept, right_kept) = (other_axes(left, left_axes), other_axes(right, right_axes));
    let shape = [lengths(left, &left_kept), lengths(right, &right_kept)].concat();
    layouts::check_shape("tensordot", &shape)?;
    if left_axes.is_empty() {
        let column: Shape = left.shape().iter().copied().chain(right.shape().iter().map(|_| 1)).collect();
        return left.reshaped(&column).try_multiply(right);
    }

    // The pairs may be summed in any order, so take the one in which least has to be copied.
    let copied = |x: &Array, axes: &[usize]| if merge(x, axes) { 0 } else { x.size() };
    let orders = [(left, left_axes), (right, right_axes)].map(|(x, axes)| {
        let mut order: Shape = (0..axes.len()).collect();
        order.sort_by_key(|&nth| Reverse(x.layout().strides[axes[nth]].unsigned_abs()));
        [left_axes, right_axes].map(|axes| order.iter().map(|&nth| axes[nth]).collect::<Shape>())
    });
    let best = orders.into_iter().min_by_key(|[first, second]| copied(left, first) + copied(right, second));
    let [left_axes, right_axes] = best.expect("there are two orders");

    let (left, right) = (matrices(left, &left_kept, &left_axes), matrices(right, &right_kept, &right_axes));
    // Each matrix of one stack meets each of the other.
    let stacked = left.ndim() as isize - 2;
    let spaces: Vec<_> = (stacked..).take(right.ndim() - 2).collect();
    let product = left.expand_dims(&spaces[..])?.matmul(&right.moveaxis(-1, -2)?)?;
    Ok(product.moveaxis(-2, stacked)?.reshaped(&shape))
}

fn lengths(x: &Array, axes: &[usize]) -> Shape {
    axes.iter().map(|&axis| x.shape()[axis]).collect()
}

fn other_axes(x: &Array, axes: &[usize]) -> Shape {
    (0..x.ndim()).filter(|axis| !axes.contains(axis)).collect()
}

/// Whether one stride steps through some axes in their order.
fn merge(x: &Array, axes: &[usize]) -> bool {
    let part = x.layout().select_axes(axes.iter().copied());
    part.reshape(&[part.size()]).is_some()
}

/// A stack of matrices, with a column for each index of the `summed` axes. The `kept` axes become the rows, apart from
/// any leading ones that would force a copy.
fn matrices(x: &Array, kept: &[usize], summed: &[usize]) -> Array {
    let count = |axes: &[usize]| lengths(x, axes).iter().product::<usize>();
    let stacked = (0..kept.len()).find(|&first| merge(x, &kept[first..]));
    let stacked = stacked.filter(|&first| count(&kept[first..]) >= FEWEST_ROWS && merge(x, summed)).unwrap_or(0);
    let mut shape = lengths(x, &kept[..stacked]);
    shape.extend([count(&kept[stacked..]), count(summed)]);
    x.with_layout(x.layout().select_axes(kept.iter().chain(summed).copied())).reshaped(&shape)
}
