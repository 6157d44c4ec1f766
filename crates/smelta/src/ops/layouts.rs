//! The view operations on bare layouts, with their argument checks.
//!
//! An [`Array`](crate::Array) applies them to its own layout. A Python array, which shares
//! writes with its views, applies them to its window on the shared value.

pub use smelta_core::check_shape;
use smelta_core::{Layout, Result, Shape, ShapeText, Strides, bail};

use crate::{Axes, Index};

/// The shape to which all of `shapes` broadcast.
pub fn broadcast_shapes(name: &str, shapes: &[&[usize]]) -> Result<Shape> {
    let mut common: Shape = smallvec::smallvec![1; shapes.iter().map(|shape| shape.len()).max().unwrap_or(0)];
    for shape in shapes {
        for (common, &extent) in common.iter_mut().rev().zip(shape.iter().rev()) {
            if *common == 1 {
                *common = extent;
            } else if extent != 1 && extent != *common {
                let shapes: Vec<_> = shapes.iter().map(|shape| ShapeText(shape).to_string()).collect();
                bail!(Shape, "{name}: the shapes {} don't broadcast together", shapes.join(" and "));
            }
        }
    }
    check_shape(name, &common)?;
    Ok(common)
}

/// Repeats a layout over `shape`.
pub fn broadcast_to(layout: &Layout, shape: &[usize]) -> Result<Layout> {
    check_shape("broadcast_to", shape)?;
    let Some(layout) = layout.broadcast_to(shape) else {
        bail!(Shape, "broadcast_to: the shape {} doesn't broadcast to {}", ShapeText(&layout.shape), ShapeText(shape));
    };
    Ok(layout)
}

/// Applies a basic index.
#[inline]
pub fn slice(layout: &Layout, index: &[Index]) -> Result<Layout> {
    let rank = layout.shape.len();
    let named = index.iter().filter(|entry| matches!(entry, Index::At(_) | Index::Range { .. })).count();
    if named > rank {
        bail!(Index, "too many indices: {named} for an array of dimension {rank}");
    }
    let mut result = Layout { shape: Shape::new(), strides: Strides::new(), offset: layout.offset };
    let (mut axis, mut has_ellipsis) = (0, false);
    let push = |result: &mut Layout, (extent, stride)| {
        result.shape.push(extent);
        result.strides.push(stride);
    };
    for entry in index {
        match *entry {
            Index::At(at) => {
                let extent = layout.shape[axis] as isize;
                if !(-extent..extent).contains(&at) {
                    bail!(Index, "index {at} is out of bounds for axis {axis} with size {extent}");
                }
                result.offset += if at < 0 { at + extent } else { at } * layout.strides[axis];
                axis += 1;
            }
            Index::Range { start, stop, step } => {
                let (first, count) = range_positions(start, stop, step, layout.shape[axis])?;
                let stride = layout.strides[axis];
                result.offset += if count > 0 { first as isize * stride } else { 0 };
                push(&mut result, (count, if count > 1 { stride * step } else { stride }));
                axis += 1;
            }
            Index::NewAxis => push(&mut result, (1, 0)),
            Index::Ellipsis if has_ellipsis => bail!(Index, "an index can have only one ellipsis"),
            Index::Ellipsis => {
                layout.axes().skip(axis).take(rank - named).for_each(|whole| push(&mut result, whole));
                (axis, has_ellipsis) = (axis + rank - named, true);
            }
            Index::Array(_) => bail!(Index, "an index with an array in it gives no view"),
        }
    }
    (axis..rank).for_each(|axis| push(&mut result, (layout.shape[axis], layout.strides[axis])));
    if result.shape.len() > rank {
        check_shape("index", &result.shape)?;
    }
    Ok(result)
}

/// The first position of a Python slice, and how many it has.
#[inline]
fn range_positions(start: Option<isize>, stop: Option<isize>, step: isize, extent: usize) -> Result<(usize, usize)> {
    if step == 0 {
        bail!(InvalidArgument, "a slice's step can't be zero");
    }
    let extent = extent as isize;
    let (low, high) = if step > 0 { (0, extent) } else { (-1, extent - 1) };
    let clamp = |bound: isize| if bound < 0 { bound + extent } else { bound }.clamp(low, high);
    let (first, last) = if step > 0 { (low, high) } else { (high, low) };
    let (start, stop) = (start.map_or(first, clamp), stop.map_or(last, clamp));
    let distance = ((stop - start) * step.signum()).max(0).unsigned_abs();
    Ok((start.max(0) as usize, if step == 1 { distance } else { distance.div_ceil(step.unsigned_abs()) }))
}

/// Reorders the axes.
pub fn permute_dims(layout: &Layout, axes: &Axes) -> Result<Layout> {
    let order = axes.resolve("permute_dims", layout.shape.len())?;
    if order.len() != layout.shape.len() {
        bail!(
            InvalidArgument,
            "permute_dims: {} axes were given for the shape {}",
            order.len(),
            ShapeText(&layout.shape)
        );
    }
    Ok(layout.select_axes(order))
}

/// Reverses the order of the axes.
pub fn transpose(layout: &Layout) -> Layout {
    layout.select_axes((0..layout.shape.len()).rev())
}

/// Moves some axes to new places, and keeps the order of the rest.
pub fn moveaxis(layout: &Layout, source: &Axes, destination: &Axes) -> Result<Layout> {
    let rank = layout.shape.len();
    let (source, destination) = (source.resolve("moveaxis", rank)?, destination.resolve("moveaxis", rank)?);
    if source.len() != destination.len() {
        bail!(InvalidArgument, "moveaxis: {} axes can't move to {} places", source.len(), destination.len());
    }
    let mut unmoved = (0..rank).filter(|axis| !source.contains(axis));
    let moved_to = |place| destination.iter().position(|&to| to == place).map(|nth| source[nth]);
    Ok(layout.select_axes((0..rank).filter_map(|place| moved_to(place).or_else(|| unmoved.next()))))
}

/// Reverses some axes.
pub fn flip(layout: &Layout, axes: &Axes) -> Result<Layout> {
    let mut result = layout.clone();
    for axis in axes.resolve("flip", layout.shape.len())? {
        result.narrow(axis, layout.shape[axis].saturating_sub(1), layout.shape[axis], -1);
    }
    Ok(result)
}

/// Drops some axes of length 1, or all that there are.
pub fn squeeze(layout: &Layout, axes: &Axes) -> Result<Layout> {
    let dropped = axes.resolve("squeeze", layout.shape.len())?;
    if let Some(axis) = dropped.iter().find(|&&axis| layout.shape[axis] != 1 && !axes.is_all()) {
        bail!(Shape, "squeeze: axis {axis} of the shape {} doesn't have length 1", ShapeText(&layout.shape));
    }
    Ok(layout.select_axes((0..layout.shape.len()).filter(|axis| layout.shape[*axis] != 1 || !dropped.contains(axis))))
}

/// Adds axes of length 1, at these places in the result.
pub fn expand_dims(layout: &Layout, axes: &Axes) -> Result<Layout> {
    let Some(added) = axes.len() else { bail!(InvalidArgument, "expand_dims: the new axes must be listed") };
    let mut places = axes.resolve("expand_dims", layout.shape.len() + added)?;
    places.sort_unstable();
    let mut result = layout.clone();
    for place in places {
        result.shape.insert(place, 1);
        result.strides.insert(place, 0);
    }
    check_shape("expand_dims", &result.shape)?;
    Ok(result)
}

/// Adds an axis at the end for each length of a window, which slides along the matching one of `axes`.
pub fn sliding_windows(layout: &Layout, window: &[usize], axes: &Axes) -> Result<Layout> {
    const NAME: &str = "sliding_window_view";
    let axes = axes.resolve_with_repeats(NAME, layout.shape.len())?;
    if axes.len() != window.len() {
        bail!(InvalidArgument, "{NAME}: a window of shape {} doesn't match {} axes", ShapeText(window), axes.len());
    }
    let mut result = layout.clone();
    for (axis, &length) in axes.into_iter().zip(window) {
        let Some(spare) = result.shape[axis].checked_sub(length) else {
            bail!(Shape, "{NAME}: a window of {length} doesn't fit in axis {axis}, of length {}", result.shape[axis]);
        };
        result.shape[axis] = spare + 1;
        result.shape.push(length);
        result.strides.push(result.strides[axis]);
    }
    check_shape(NAME, &result.shape)?;
    Ok(result)
}

/// The shape that a reshape from `shape` asks for. One length may be −1, and is then worked out.
pub fn resolve_shape(shape: &[usize], wanted: &[isize]) -> Result<Shape> {
    let size: usize = shape.iter().product();
    let mut result: Shape = wanted.iter().map(|&extent| extent.unsigned_abs()).collect();
    check_shape("reshape", &result)?;
    let known: usize = result.iter().product();
    let mut unknown = wanted.iter().enumerate().filter(|&(_, &extent)| extent < 0);
    let fits = match (unknown.next(), unknown.next()) {
        (None, _) => known == size,
        (Some((axis, -1)), None) if known > 0 => {
            result[axis] = size / known;
            size.is_multiple_of(known)
        }
        _ => false,
    };
    if !fits {
        bail!(Shape, "reshape: the shape {} can't become {}", ShapeText(shape), ShapeText(wanted));
    }
    Ok(result)
}

/// The diagonal of the last two axes, or the one `offset` above it, as the last axis.
pub fn diagonal(layout: &Layout, offset: isize) -> Result<Layout> {
    let &[.., rows, columns] = &layout.shape[..] else {
        bail!(LinearAlgebra, "diagonal: a matrix needs two axes, and the shape is {}", ShapeText(&layout.shape));
    };
    let (row, column) = (offset.min(0).unsigned_abs().min(rows), offset.max(0).unsigned_abs().min(columns));
    let (length, axis, mut layout) = ((rows - row).min(columns - column), layout.shape.len() - 2, layout.clone());
    layout.narrow(axis, row, length, 1);
    layout.narrow(axis + 1, column, length, 1);
    layout.strides[axis] += layout.strides[axis + 1];
    Ok(layout.select_axes(0..=axis))
}
