//! Arrays put together from pieces.

use std::borrow::Borrow;

use smelta_core::{Layout, Result, Shape, ShapeText, bail};

use super::axes::resolve_axis;
use super::layouts::check_shape;
use super::promote::{common_runtime, common_type_of};
use crate::Array;
use crate::graph::{Action, Recipe, Source, Sources};
use crate::operand::Input;
use crate::schedule::limits::{MAX_PIECES, MIN_WATCHED_BYTES};

/// Joins arrays along an axis that they have. Their other lengths must match, and their types are promoted.
///
/// ```
/// use smelta::{Array, Device};
///
/// let x = Array::from_slice(&[1, 2], [2], &Device::default())?;
/// assert_eq!(smelta::concat([&x, &(&x * 10)], 0)?.to_vec::<i32>()?, [1, 2, 10, 20]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn concat(arrays: impl IntoIterator<Item = impl Borrow<Array>>, axis: isize) -> Result<Array> {
    let arrays: Vec<Array> = arrays.into_iter().map(|array| array.borrow().clone()).collect();
    join("concat", &arrays, axis)
}

/// Joins arrays of one shape along a new axis. Their types are promoted.
///
/// ```
/// # use smelta::{Array, Device};
/// let x = Array::from_slice(&[1, 2], [2], &Device::cpu())?;
/// let pairs = smelta::stack([&x, &(&x * 10)], 1)?;
/// assert_eq!((pairs.shape(), pairs.to_vec::<i32>()?), (&[2, 2][..], vec![1, 10, 2, 20]));
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn stack(arrays: impl IntoIterator<Item = impl Borrow<Array>>, axis: isize) -> Result<Array> {
    let arrays: Vec<Array> = arrays.into_iter().map(|array| array.borrow().clone()).collect();
    if let Some(other) = arrays.iter().find(|array| array.shape() != arrays[0].shape()) {
        bail!(Shape, "stack: the shapes {} and {} differ", ShapeText(arrays[0].shape()), ShapeText(other.shape()));
    }
    let with_new_axis = |array: &Array| array.expand_dims(resolve_axis("stack", axis, array.ndim() + 1)? as isize);
    join("stack", &arrays.iter().map(with_new_axis).collect::<Result<Vec<_>>>()?, axis)
}

fn join(name: &str, arrays: &[Array], axis: isize) -> Result<Array> {
    let Some(first) = arrays.first() else { bail!(InvalidArgument, "{name}: at least one array is needed") };
    let axis = resolve_axis(name, axis, first.ndim())?;
    let mut shape = Shape::from_slice(first.shape());
    shape[axis] = 0;
    for array in arrays {
        let differs = |other: usize| other != axis && array.shape()[other] != shape[other];
        if array.ndim() != shape.len() || (0..shape.len()).any(differs) {
            let (first, other) = (ShapeText(first.shape()), ShapeText(array.shape()));
            bail!(Shape, "{name}: the shapes {first} and {other} differ outside axis {axis}");
        }
        shape[axis] = shape[axis].saturating_add(array.shape()[axis]);
    }
    check_shape(name, &shape)?;

    let inputs: Vec<_> = arrays.iter().map(Input::Array).collect();
    let runtime = common_runtime(name, &inputs)?;
    let dtype = common_type_of(&inputs, &runtime.device);
    if let Some(only) = arrays.iter().find(|array| array.shape() == &shape[..]) {
        return only.convert(name, dtype);
    }
    let (mut regions, mut sources, mut start) = (Vec::new(), Sources::new(), 0);
    for array in arrays.iter().filter(|array| array.size() > 0) {
        let mut region = Layout::contiguous(&shape);
        region.narrow(axis, start, array.shape()[axis], 1);
        start += array.shape()[axis];
        regions.push(region);
        let piece = array.convert(name, dtype)?;
        sources.push(Source::from(if arrays.len() > MAX_PIECES { piece.stored_apart_if_small() } else { piece }));
    }
    Ok(Array::pending(runtime, dtype, &shape, Recipe { action: Action::Join(regions.into()), sources }))
}

impl Array {
    /// A piece holds what it is computed from until the whole is assembled. If that is far more
    /// than the piece itself, the piece gets a buffer of its own first.
    fn stored_apart_if_small(self) -> Self {
        let is_small = self.size() * self.dtype().size() < MIN_WATCHED_BYTES;
        if !(is_small && self.node.is_pending() && self.node.history.largest as usize >= MIN_WATCHED_BYTES) {
            return self;
        }
        let recipe = Recipe::new(Action::Join([Layout::contiguous(self.shape())].into()), [Source::from(&self)]);
        Self::pending(self.runtime(), self.dtype(), self.shape(), recipe)
    }

    /// Shifts the elements along an axis. Those that leave one end come in at the other.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1, 2, 3, 4], [4], &Device::cpu())?;
    /// assert_eq!(x.roll(1, 0)?.to_vec::<i32>()?, [4, 1, 2, 3]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn roll(&self, shift: isize, axis: isize) -> Result<Self> {
        let place = resolve_axis("roll", axis, self.ndim())?;
        let extent = self.shape()[place];
        let moved = shift.rem_euclid(extent.max(1) as isize) as usize;
        let pieces = [(extent - moved, moved), (0, extent - moved)].map(|(start, count)| {
            let mut layout = self.layout().clone();
            layout.narrow(place, start, count, 1);
            self.with_layout(layout)
        });
        join("roll", &pieces, axis)
    }
}
