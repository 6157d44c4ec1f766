//! Binary dilations. Where the structure allows it, one that goes on until nothing changes is found from connected
//! components, in a time that doesn't depend on how far they spread.

use smelta_core::{DType, Repeats, Result, Scalar};

use super::{BinaryOptions, label};
use crate::Array;
use crate::operand::Input;

/// The most axes for which a structure is widened to 3 along each.
const MAX_RANK: usize = 12;

/// Whether anything under the structure's mirror image is true at each place.
pub fn binary_dilation(x: &Array, options: &BinaryOptions) -> Result<Array> {
    if options.iterations.is_none() { binary_propagation(x, options) } else { options.dilate(x) }
}

/// The array dilated within the options' mask until nothing changes, whatever their iterations are.
///
/// ```
/// # use smelta::{Array, Device, ndimage::{BinaryOptions, binary_propagation}};
/// let seeds = Array::from_slice(&[1, 0, 0, 0], [4], &Device::cpu())?;
/// let mask = Array::from_slice(&[1, 1, 0, 1], [4], &Device::cpu())?;
/// let reached = binary_propagation(&seeds, &BinaryOptions::default().mask(&mask))?;
/// assert_eq!(reached.to_vec::<bool>()?, [true, true, false, false]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn binary_propagation(x: &Array, options: &BinaryOptions) -> Result<Array> {
    let Some(structure) = connectivity(x, options)? else {
        return options.clone().iterations(None).dilate(x);
    };
    let (x, everywhere) = (x.astype(DType::Bool)?, Array::ones(x.shape(), DType::Bool, x.device())?);
    let is_new = options.clone().iterations(1).dilate(&x)? & !&x;
    let (labels, count) = label(options.mask.unwrap_or(&everywhere), Some(&structure))?;
    // What the first step adds is within the mask, and reaches all of its component.
    let touched = labels.flattened().take_in_range(&is_new.flattened().true_positions()?, 0)?;
    let mut is_reached = Array::zeros([count + 1], DType::Bool, x.device())?;
    is_reached.scatter_in_range(&touched, Input::Scalar(Scalar::Bool(true)), Repeats::LastWins)?;
    Ok(is_reached.take_in_range(&labels, 0)? | x)
}

/// The array with its holes filled. Those are the zeros that the structure's steps can't reach from outside it.
/// Only the options' structure, origins and axes count.
///
/// ```
/// # use smelta::{Array, Device, ndimage::binary_fill_holes};
/// let x = Array::from_slice(&[0, 1, 0, 1], [4], &Device::cpu())?;
/// assert_eq!(binary_fill_holes(&x, &Default::default())?.to_vec::<bool>()?, [false, true, true, true]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn binary_fill_holes(x: &Array, options: &BinaryOptions) -> Result<Array> {
    let background = x.try_logical_not()?;
    Ok(!binary_propagation(&background.zeros_like(), &options.clone().mask(&background).border(true))?)
}

/// The structure as [`label`] takes it, if it has its centre, reaches one step, and is the same both ways.
fn connectivity(x: &Array, options: &BinaryOptions) -> Result<Option<Array>> {
    const NAME: &str = "binary_propagation";
    let hood = options.places(NAME, x)?.hood;
    let is_centred = |(&size, &before): (&usize, &isize)| matches!((size, before), (1, 0) | (3, 1));
    if x.size() == 0 || x.ndim() > MAX_RANK || !hood.sizes.iter().zip(&hood.before).all(is_centred) {
        return Ok(None);
    }
    let marks = options.element(NAME, x)?.astype(DType::Bool)?.to_vec::<bool>()?;
    if !marks[marks.len() / 2] || !marks.iter().eq(marks.iter().rev()) {
        return Ok(None);
    }
    let widths: Vec<_> = hood.sizes.iter().map(|size| ((3 - size) / 2, (3 - size) / 2)).collect();
    Array::from_slice(&marks, &hood.sizes, &crate::Device::cpu())?.pad_constant(widths, false).map(Some)
}
