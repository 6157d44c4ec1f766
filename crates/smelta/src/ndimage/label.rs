//! Connected components.

use smelta_core::{Components, DType, Layout, Neighbour, Result, ShapeText, bail};

use crate::Array;

/// Numbers the connected components of the elements that aren't zero, and counts them. It waits for the device.
///
/// The labels start at 1, in the row-major order of the components' first elements, and the rest are 0. They are int32,
/// unless the array has about 2³¹ elements or more. The `structure` marks an element's neighbours. It is symmetric about
/// its centre, with a length of 3 along each axis. Without one, elements are joined across their faces.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let x = Array::from_slice(&[1, 1, 0, 0, 0, 1], [2, 3], &Device::cpu())?;
/// let (labels, count) = ndimage::label(&x, None)?;
/// assert_eq!((labels.to_vec::<i32>()?, count), (vec![1, 1, 0, 0, 0, 2], 2));
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn label(x: &Array, structure: Option<&Array>) -> Result<(Array, usize)> {
    if x.dtype().is_complex() {
        bail!(DType, "label: the array must be real, not {}", x.dtype());
    }
    let steps = match structure {
        Some(structure) => earlier_steps(structure, x.ndim())?,
        None => (0..x.ndim()).map(|axis| (0..x.ndim()).map(|other| -isize::from(other == axis)).collect()).collect(),
    };
    let dtype = if x.size() < i32::MAX as usize - 1 { DType::Int32 } else { DType::Int64 };
    if x.size() == 0 {
        return Ok((Array::zeros(x.shape(), dtype, x.device())?, 0));
    }

    // No step leads anywhere along an axis of length 1, and leaving those out keeps the rows long.
    let axes: Vec<_> = (0..x.ndim()).filter(|&axis| x.shape()[axis] > 1).collect();
    let shape: Vec<_> = if axes.is_empty() { vec![1] } else { axes.iter().map(|&axis| x.shape()[axis]).collect() };
    let strides = Layout::contiguous(x.shape()).strides;
    let is_possible = |step: &&Vec<isize>| step.iter().zip(x.shape()).all(|(&along, &length)| along == 0 || length > 1);
    let neighbour = |step: &Vec<isize>| {
        let moving = |way| axes.iter().fold(0, |bits, &axis| bits << 1 | u32::from(step[axis] == way));
        let distance = -axes.iter().map(|&axis| step[axis] * strides[axis]).sum::<isize>();
        Neighbour { distance: distance as usize, before: moving(-1), after: moving(1) }
    };
    let (in_row, neighbours): (Vec<_>, Vec<_>) =
        steps.iter().filter(is_possible).map(neighbour).partition(|neighbour| neighbour.before == 1);

    let mut mask = x.astype(DType::Bool)?.stored_in_order()?;
    if mask.elements().offset % 16 != 0 {
        mask = mask.stored_copy()?;
    }
    let joins_along_rows = !in_row.is_empty();
    let request = Components { mask: mask.elements(), shape: &shape, joins_along_rows, neighbours: &neighbours, dtype };
    x.runtime().make_room(2 * x.size() * dtype.size());
    // SAFETY: the mask is stored in order on this device, and each neighbour's distance is that of its steps.
    let (labels, count) = unsafe { x.runtime().backend.label(&request)? };
    Ok((x.result(dtype, x.shape(), labels).known_below(count + 1), count))
}

/// The steps from a structure's centre to the marks that come before it.
fn earlier_steps(structure: &Array, rank: usize) -> Result<Vec<Vec<isize>>> {
    if structure.shape() != vec![3; rank] {
        let shape = ShapeText(structure.shape());
        bail!(
            Shape,
            "label: the structure must have a length of 3 along each of {rank} axes, and its shape is {shape}"
        );
    }
    let marks = structure.astype(DType::Bool)?.to_vec::<bool>()?;
    if !marks.iter().eq(marks.iter().rev()) {
        bail!(InvalidArgument, "label: the structure must be symmetric about its centre");
    }
    let step = |nth: usize| (0..rank as u32).rev().map(|power| (nth / 3usize.pow(power) % 3) as isize - 1).collect();
    Ok((0..marks.len() / 2).filter(|&nth| marks[nth]).map(step).collect())
}
