//! NumPy's rules for an index that has arrays in it.

use std::ops::Range;

use smelta_core::{DType, Layout, Result, Shape, ShapeText, bail};

use super::indices::{Indices, unravel};
use crate::operand::Input;
use crate::ops::promote::common_runtime;
use crate::ops::{layouts, primitives};
use crate::{Array, Index};

/// An index whose basic entries have been applied.
pub(super) struct Selection {
    /// What they leave. The axes that arrays pick from are whole.
    pub region: Layout,
    pub pickers: Vec<Picker>,
    /// How many of the other axes come before the picked ones in the result.
    pub place: usize,
}

/// An array in an index: integers for one axis of the region, or a mask over one or more.
pub(super) struct Picker {
    pub array: Array,
    pub axes: Range<usize>,
    /// As in [`Indices`].
    pub unchecked_axis: Option<usize>,
}

/// A [`Selection`] whose masks have become integers.
pub(super) struct Picks {
    pub indices: Vec<Indices>,
    /// The stride of the axis of each.
    pub strides: Vec<isize>,
    /// The shape to which they broadcast.
    pub shape: Shape,
    /// The other axes.
    pub rest: Layout,
    pub result_shape: Shape,
}

impl Selection {
    /// Applies an index to a window on `array`.
    pub fn new(array: &Array, window: &Layout, index: &[Index]) -> Result<Self> {
        let mut basic = Vec::new();
        for entry in index {
            match entry {
                Index::Array(mask) if mask.dtype() == DType::Bool && mask.ndim() == 0 => basic.push(Index::NewAxis),
                Index::Array(picker) => basic.extend((0..axes_named_by(picker)).map(|_| Index::from(..))),
                _ => basic.push(entry.clone()),
            }
        }
        let region = layouts::slice(window, &basic)?;
        let named = basic.iter().filter(|entry| matches!(entry, Index::At(_) | Index::Range { .. })).count();

        let (mut pickers, mut axis, mut source_axis) = (Vec::new(), 0, 0);
        for entry in index {
            let (kept, used) = match entry {
                Index::At(_) => (0, 1),
                Index::Range { .. } => (1, 1),
                Index::NewAxis => (1, 0),
                Index::Ellipsis => (window.shape.len() - named, window.shape.len() - named),
                Index::Array(picker) => {
                    common_runtime("index", &[Input::Array(array), Input::Array(picker)])?;
                    let used = axes_named_by(picker);
                    pickers.push(Picker::new(picker, &region, axis..axis + used.max(1), source_axis)?);
                    (used.max(1), used)
                }
            };
            (axis, source_axis) = (axis + kept, source_axis + used);
        }
        // Beside an array, a single position counts as one too. If they are apart, their axes come first.
        let picks = |entry: &Index| matches!(entry, Index::At(_) | Index::Array(_));
        let is_together = !index.iter().skip_while(|entry| !picks(entry)).skip_while(|entry| picks(entry)).any(picks);
        let place = pickers.first().filter(|_| is_together).map_or(0, |first| first.axes.start);
        Ok(Self { region, pickers, place })
    }

    /// Picks from one axis of a window.
    pub fn along(window: &Layout, indices: &Array, axis: usize, is_in_range: bool) -> Self {
        let picker = Picker::integers(indices.clone(), axis, is_in_range);
        Self { region: window.clone(), pickers: vec![picker], place: axis }
    }

    /// Its one array, if that is a mask with the shape of its axes.
    pub fn sole_mask(&self) -> Option<&Picker> {
        let [only] = &self.pickers[..] else { return None };
        (only.array.dtype() == DType::Bool && only.array.size() > 0).then_some(only)
    }

    /// Finds where the masks are true, which waits for the device. `region` has the shape of its own.
    pub fn resolve(&self, region: &Layout) -> Result<Picks> {
        let (mut indices, mut strides) = (Vec::new(), Vec::new());
        for Picker { array, axes, unchecked_axis } in &self.pickers {
            let mut picked = region.select_axes(axes.clone());
            let arrays = match (array.dtype(), picked.reshape(&[picked.size()])) {
                (DType::Bool, Some(merged)) => {
                    picked = merged;
                    vec![array.true_positions()?]
                }
                (DType::Bool, None) => unravel(&array.true_positions()?, &picked.shape),
                _ => vec![array.clone()],
            };
            for (array, (length, stride)) in arrays.into_iter().zip(picked.axes()) {
                indices.push(Indices { array, length, unchecked_axis: *unchecked_axis });
                strides.push(stride);
            }
        }
        let shapes: Vec<_> = indices.iter().map(|indices| indices.array.shape()).collect();
        let Ok(shape) = layouts::broadcast_shapes("index", &shapes) else {
            let shapes: Vec<_> = shapes.iter().map(|shape| ShapeText(shape).to_string()).collect();
            bail!(Index, "indices of the shapes {} don't broadcast together", shapes.join(" and "));
        };
        let is_picked = |axis: &usize| self.pickers.iter().any(|picker| picker.axes.contains(axis));
        let rest = region.select_axes((0..region.shape.len()).filter(|axis| !is_picked(axis)));
        let mut result_shape = rest.shape.clone();
        result_shape.insert_from_slice(self.place, &shape);
        layouts::check_shape("index", &result_shape)?;
        Ok(Picks { indices, strides, shape, rest, result_shape })
    }
}

fn axes_named_by(picker: &Array) -> usize {
    if picker.dtype() == DType::Bool { picker.ndim() } else { 1 }
}

impl Picker {
    pub fn integers(array: Array, axis: usize, is_in_range: bool) -> Self {
        Self { array, axes: axis..axis + 1, unchecked_axis: (!is_in_range).then_some(axis) }
    }

    fn new(array: &Array, region: &Layout, axes: Range<usize>, source_axis: usize) -> Result<Self> {
        if array.dtype().is_integer() {
            return Ok(Self { array: array.clone(), axes, unchecked_axis: Some(source_axis) });
        }
        if array.dtype() != DType::Bool {
            bail!(Index, "an array that is an index must hold integers or bools, not {}", array.dtype());
        }
        // As the standard says, a length of 0 matches any.
        for (axis, (&own, &length)) in (source_axis..).zip(array.shape().iter().zip(&region.shape[axes.clone()])) {
            if own != length && own != 0 {
                bail!(
                    Index,
                    "a mask of shape {} doesn't match axis {axis} with size {length}",
                    ShapeText(array.shape())
                );
            }
        }
        Ok(Self { array: array.clone(), axes, unchecked_axis: None })
    }
}

impl Picks {
    /// How many elements the indices have, once they are broadcast.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }
}

impl Array {
    /// The row-major positions at which a mask is true.
    pub(crate) fn true_positions(&self) -> Result<Self> {
        if self.size() == 0 || self.known_count() == Some(0) {
            return Self::zeros([0], DType::Int64, self.device());
        }
        Ok(primitives::select(self, None)?.known_below(self.size()))
    }
}
