//! The bounding boxes of labelled regions.

use std::ops::Range;

use smelta_core::{DType, Reduction, Repeats, Result, bail, error};

use crate::operand::Input;
use crate::{Array, Index, stack};

/// For each label from 1 to `most`, the ranges of indices that hold it, or nothing if no element has it.
/// Without `most`, it goes up to the greatest label. It waits for the device.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let labels = Array::from_slice(&[0, 2, 2, 0, 2, 0], [2, 3], &Device::cpu())?;
/// assert_eq!(ndimage::find_objects(&labels, None)?, [None, Some(vec![0..2, 1..3])]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn find_objects(labels: &Array, most: Option<usize>) -> Result<Vec<Option<Vec<Range<usize>>>>> {
    if labels.dtype().is_complex() || (labels.dtype().is_float() && most.is_none()) {
        bail!(DType, "find_objects: the labels must be integers, not {}", labels.dtype());
    }
    let (rank, rows) = (labels.ndim(), if labels.ndim() == 0 { labels.reshaped(&[1]) } else { labels.clone() });
    let rows = if rows.dtype().is_integer() { rows } else { rows.astype(DType::Int64)? }.stored_in_order()?;
    let most = match most {
        Some(most) => most,
        None => rows.max(..)?.astype(DType::Int64)?.item::<i64>()?.max(0) as usize,
    };
    let mut boxes = Vec::new();
    boxes
        .try_reserve_exact(most)
        .map_err(|_| error!(OutOfMemory, "find_objects: the host has no room for {most} boxes"))?;
    let columns = 2 * rows.ndim();
    let mut bounds = Array::full([most, columns], i64::MIN, DType::Int64, labels.device())?;

    // Only the ends of a label's runs within rows can bound it, and they are few.
    let width = rows.shape()[rows.ndim() - 1];
    let mut is_end = Array::ones(rows.shape(), DType::Bool, labels.device())?;
    if width > 2 {
        let part = |start: usize| [Index::Ellipsis, (start as isize..(start + width - 2) as isize).into()];
        let [left, middle, right] = [rows.slice(part(0))?, rows.slice(part(1))?, rows.slice(part(2))?];
        is_end.set(part(1), middle.not_equal(left) | middle.not_equal(right))?;
    }
    let is_wanted = rows.greater(0) & rows.astype(DType::Int64)?.less_equal(most);
    let positions = (is_end & is_wanted).flattened().true_positions()?;
    if positions.size() > 0 {
        // The greatest of the negated indices gives the least, so one scatter finds every bound.
        let indices = |axis: usize| {
            let index = positions
                .floor_divide(rows.shape()[axis + 1..].iter().product::<usize>())
                .remainder(rows.shape()[axis]);
            [-&index, index]
        };
        let terms = stack((0..rows.ndim()).flat_map(indices), 1)?;
        let owners = rows.flattened().take_in_range(&positions, 0)?.astype(DType::Int64)? - 1;
        // Labels in memory that another library writes may have changed meanwhile.
        bounds.scatter_in_range(&owners.clip(0, most - 1), Input::Array(&terms), Repeats::Fold(Reduction::Max))?;
    }
    let ranges =
        |bounds: &[i64]| bounds.chunks(2).take(rank).map(|pair| -pair[0] as usize..pair[1] as usize + 1).collect();
    boxes.extend(bounds.to_vec::<i64>()?.chunks(columns).map(|bounds| (bounds[1] >= 0).then(|| ranges(bounds))));
    Ok(boxes)
}
