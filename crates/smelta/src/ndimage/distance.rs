//! The exact Euclidean distance transform, one axis at a time.

use smelta_core::{DType, DistancePass, Layout, Result, bail};

use crate::{Array, stack};

/// An axis longer than this goes first. The first pass shares a line among many work-items, and later ones may not.
const LONG: usize = 1 << 16;

/// The distance from each element to the nearest one that is zero, in the default float.
///
/// `sampling` has the spacing of the elements along each axis, which is otherwise 1. If no element is zero, distances are
/// to the index −1 along the first axis and 0 along the others, as in SciPy. An array with no axes gets one.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let x = Array::from_slice(&[0, 1, 1, 1], [2, 2], &Device::cpu())?;
/// assert_eq!(ndimage::distance_transform_edt(&x, Some(&[3.0, 4.0]))?.to_vec::<f64>()?, [0.0, 4.0, 3.0, 5.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn distance_transform_edt(x: &Array, sampling: Option<&[f64]>) -> Result<Array> {
    Ok(transform(x, sampling, false)?.0)
}

/// [`distance_transform_edt`], and the int32 indices of those nearest zeros, with a first axis for the array's axes.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let x = Array::from_slice(&[0, 1, 1, 0], [4], &Device::cpu())?;
/// assert_eq!(ndimage::distance_transform_edt_with_indices(&x, None)?.1.to_vec::<i32>()?, [0, 0, 3, 3]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn distance_transform_edt_with_indices(x: &Array, sampling: Option<&[f64]>) -> Result<(Array, Array)> {
    let (distances, indices) = transform(x, sampling, true)?;
    Ok((distances, stack(indices, 0)?))
}

fn transform(x: &Array, sampling: Option<&[f64]>, wants_places: bool) -> Result<(Array, Vec<Array>)> {
    let mask = if x.ndim() == 0 { x.reshaped(&[1]) } else { x.clone() }.astype(DType::Bool)?;
    let (shape, float) = (mask.shape(), x.device().default_float());
    let spacings = sampling.map_or_else(|| vec![1.0; shape.len()], <[f64]>::to_vec);
    if spacings.len() != shape.len() || !spacings.iter().all(|spacing| spacing.is_finite()) {
        bail!(
            InvalidArgument,
            "distance_transform_edt: the sampling must have a finite number for each of {} axes",
            shape.len()
        );
    }
    if let Some(length) = shape.iter().find(|&&length| length > i32::MAX as usize) {
        bail!(Shape, "distance_transform_edt: an axis may have up to 2^31 - 1 elements, and one has {length}");
    }
    let mut values = mask.stored_in_order()?;
    if values.all(..)?.item()? {
        return without_zeros(&mask, &spacings);
    }

    let farthest = shape.iter().map(|&length| (length as u128 - 1).pow(2)).sum::<u128>();
    let is_whole = spacings.iter().all(|&spacing| spacing == 1.0) && farthest < DistancePass::FAR.into();
    let dtype = if is_whole { DType::UInt32 } else { float };
    // The order decides among zeros that are equally near, and SciPy's is ascending.
    let mut axes: Vec<_> =
        (0..shape.len()).filter(|&axis| shape[axis] > 1 || (axis == 0 && mask.size() == 1)).collect();
    axes.sort_by_key(|&axis| std::cmp::Reverse(shape[axis].max(LONG)));
    let mut places = Vec::new();
    for (nth, &axis) in axes.iter().enumerate() {
        let (outer, inner) = (shape[..axis].iter().product(), shape[axis + 1..].iter().product());
        let (length, spacing, takes_roots) = (shape[axis], spacings[axis], nth > 0 && nth + 1 == axes.len());
        let pass =
            DistancePass { values: values.elements(), outer, length, inner, spacing, dtype, takes_roots, wants_places };
        x.runtime().make_room(mask.size() * (float.size() + size_of::<i32>()));
        // SAFETY: the values are stored in order on this device, and are the mask or the pass before's results.
        let (results, found) = unsafe { x.runtime().backend.spread_distances(&pass)? };
        values = x.result(if takes_roots { float } else { dtype }, shape, results);
        places.extend(found.map(|found| (axis, x.result(DType::Int32, shape, found))));
    }
    let distances = if axes.len() == 1 { values.astype(float)?.sqrt() } else { values };
    Ok((distances, if wants_places { follow(&mask, &places)? } else { Vec::new() }))
}

/// Each element's own index along an axis, in a shape that broadcasts to the array's.
pub(super) fn index_along(x: &Array, axis: usize) -> Array {
    let line: Vec<_> = (0..x.ndim()).map(|other| if other == axis { x.shape()[axis] } else { 1 }).collect();
    x.counter(&line)
}

/// The indices that the passes' places lead to, from the last pass back to the first.
fn follow(mask: &Array, places: &[(usize, Array)]) -> Result<Vec<Array>> {
    let mut indices = vec![Array::zeros(mask.shape(), DType::Int32, mask.device())?; mask.ndim()];
    let (strides, mut positions) = (Layout::contiguous(mask.shape()).strides, mask.counter(mask.shape()));
    for (nth, (axis, found)) in places.iter().rev().enumerate() {
        indices[*axis] = if nth == 0 { found.clone() } else { found.flattened().take_in_range(&positions, 0)? };
        positions += (&indices[*axis] - index_along(mask, *axis)) * strides[*axis];
    }
    Ok(indices)
}

fn without_zeros(mask: &Array, spacings: &[f64]) -> Result<(Array, Vec<Array>)> {
    let float = mask.device().default_float();
    let (mut squares, mut indices) = (Array::zeros(mask.shape(), float, mask.device())?, Vec::new());
    for (axis, &spacing) in spacings.iter().enumerate() {
        let index = -i32::from(axis == 0);
        squares += ((index_along(mask, axis) - index).astype(float)? * spacing).square();
        indices.push(Array::full(mask.shape(), index, DType::Int32, mask.device())?);
    }
    Ok((squares.sqrt(), indices))
}
