//! Geometric transforms, by interpolation with B-splines.

use smelta_core::{Extrapolation, Result, ShapeText, bail};

use super::resampling::{Affine, Grid, InterpolationOptions, Line, resample};
use crate::Array;
use crate::operand::Input;
use crate::ops::axes::resolve_axis;
use crate::ops::promote::common_runtime;

/// What [`zoom`] keeps in place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Alignment {
    /// The centres of the outermost elements.
    #[default]
    Centres,
    /// Their outer edges, if each element is a cell. This is SciPy's `grid_mode`.
    Edges,
}

/// The array's values at any `coordinates`, whose first axis runs over the array's axes. The result has their other axes.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let x = Array::from_slice(&[0.0, 1.0, 2.0, 3.0], [2, 2], &Device::cpu())?;
/// let point = Array::from_slice(&[0.5, 0.25], [2, 1], &Device::cpu())?;
/// let linear = ndimage::InterpolationOptions::default().order(1);
/// assert_eq!(ndimage::map_coordinates(&x, &point, &linear)?.to_vec::<f64>()?, [1.25]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn map_coordinates(x: &Array, coordinates: &Array, options: &InterpolationOptions) -> Result<Array> {
    common_runtime("map_coordinates", &[Input::Array(x), Input::Array(coordinates)])?;
    if coordinates.dtype().is_complex() {
        bail!(DType, "map_coordinates: the coordinates must be real, not {}", coordinates.dtype());
    }
    let Some((_, shape)) = coordinates.shape().split_first().filter(|(count, _)| **count == x.ndim()) else {
        let (rank, shape) = (x.ndim(), ShapeText(coordinates.shape()));
        bail!(
            Shape,
            "map_coordinates: the coordinates' first axis must have the length {rank}, and their shape is {shape}"
        );
    };
    resample("map_coordinates", x, shape, options, |resampler, x| {
        resampler.jointly(x, 0..x.ndim(), shape, Grid::Coordinates(coordinates))
    })
}

/// An array of some `shape` whose element at each index is this one's value at `matrix × index + offset`.
///
/// The matrix is row-major, with a row for each of the array's axes and a column for each of the result's. If those are
/// as many, it may be just its diagonal.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let x = Array::from_slice(&[1, 2, 3, 4], [2, 2], &Device::cpu())?;
/// let swapped = ndimage::affine_transform(&x, &[0.0, 1.0, 1.0, 0.0], &[0.0; 2], &[2, 2], &Default::default())?;
/// assert_eq!(swapped.to_vec::<i32>()?, [1, 3, 2, 4]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn affine_transform(
    x: &Array,
    matrix: &[f64],
    offset: &[f64],
    shape: &[usize],
    options: &InterpolationOptions,
) -> Result<Array> {
    const NAME: &str = "affine_transform";
    let (rows, columns) = (x.ndim(), shape.len());
    one_for_each_axis(NAME, "offset", offset, x)?;
    let lines: Vec<_> = if rows == columns && matrix.len() == rows {
        // SciPy takes the offset inside the product here.
        let line = |(&scale, &offset): (&f64, &f64)| match scale {
            0.0 => Line { scale, offset, shift: 0.0 },
            _ => Line { scale, offset: 0.0, shift: offset / scale },
        };
        matrix.iter().zip(offset).map(line).collect()
    } else if matrix.len() != rows * columns {
        bail!(Shape, "{NAME}: the matrix must have {rows} rows of {columns}, and it has {} entries", matrix.len());
    } else if rows == columns && matrix.iter().enumerate().all(|(nth, &entry)| entry == 0.0 || nth % (rows + 1) == 0) {
        let diagonal = matrix.iter().step_by(rows + 1);
        diagonal.zip(offset).map(|(&scale, &offset)| Line { scale, offset, shift: 0.0 }).collect()
    } else {
        let map = Affine { matrix: matrix.to_vec(), offsets: offset.to_vec(), shifts: vec![0.0; columns] };
        return resample(NAME, x, shape, options, |resampler, x| {
            resampler.jointly(x, 0..rows, shape, Grid::Affine(&map))
        });
    };
    resample(NAME, x, shape, options, |resampler, x| resampler.separately(x, &lines, shape))
}

/// The array moved by some distance along each axis, towards higher indices.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let x = Array::from_slice(&[1, 2, 3], [3], &Device::cpu())?;
/// assert_eq!(ndimage::shift(&x, &[1.0], &Default::default())?.to_vec::<i32>()?, [0, 1, 2]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn shift(x: &Array, distances: &[f64], options: &InterpolationOptions) -> Result<Array> {
    one_for_each_axis("shift", "shift", distances, x)?;
    let lines: Vec<_> = distances.iter().map(|&distance| Line { scale: 1.0, offset: 0.0, shift: -distance }).collect();
    resample("shift", x, x.shape(), options, |resampler, x| resampler.separately(x, &lines, x.shape()))
}

/// The array stretched by a factor along each axis. The new lengths are rounded, with halves going to the even one.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let x = Array::from_slice(&[0.0, 4.0], [2], &Device::cpu())?;
/// let linear = ndimage::InterpolationOptions::default().order(1);
/// assert_eq!(ndimage::zoom(&x, &[1.5], ndimage::Alignment::Centres, &linear)?.to_vec::<f64>()?, [0.0, 2.0, 4.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn zoom(x: &Array, factors: &[f64], alignment: Alignment, options: &InterpolationOptions) -> Result<Array> {
    one_for_each_axis("zoom", "zoom", factors, x)?;
    if let Some(factor) = factors.iter().find(|factor| !(0.0..f64::INFINITY).contains(*factor)) {
        bail!(InvalidArgument, "zoom: a factor must be finite and not negative, and one is {factor}");
    }
    let stretched = |(&length, factor): (&usize, &f64)| (length as f64 * factor).round_ties_even() as usize;
    let shape: Vec<_> = x.shape().iter().zip(factors).map(stretched).collect();
    let line = |(&old, &new): (&usize, &usize)| match alignment {
        Alignment::Centres if new <= 1 => Line { scale: 1.0, offset: 0.0, shift: 0.0 },
        Alignment::Centres => Line { scale: (old as f64 - 1.0) / (new as f64 - 1.0), offset: 0.0, shift: 0.0 },
        Alignment::Edges => Line { scale: old as f64 / new as f64, offset: -0.5, shift: 0.5 },
    };
    let lines: Vec<_> = x.shape().iter().zip(&shape).map(line).collect();
    // Only rounding can take the last coordinate past the end. Within the array these modes are all alike.
    let options = match (alignment, options.mode) {
        (Alignment::Centres, Extrapolation::Constant | Extrapolation::Wrap) => options.mode(Extrapolation::Mirror),
        _ => *options,
    };
    resample("zoom", x, &shape, &options, |resampler, x| resampler.separately(x, &lines, &shape))
}

/// The array turned about its centre in the plane of two axes, anticlockwise as an image is shown.
/// If it `grows`, the result is as large as it takes to hold all of the array.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let x = Array::from_slice(&[1, 2, 3, 4], [2, 2], &Device::cpu())?;
/// assert_eq!(ndimage::rotate(&x, 90.0, [0, 1], true, &Default::default())?.to_vec::<i32>()?, [2, 4, 1, 3]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn rotate(x: &Array, degrees: f64, axes: [isize; 2], grows: bool, options: &InterpolationOptions) -> Result<Array> {
    let (a, b) = (resolve_axis("rotate", axes[0], x.ndim())?, resolve_axis("rotate", axes[1], x.ndim())?);
    if a == b || !degrees.is_finite() {
        bail!(InvalidArgument, "rotate: it takes two different axes and a finite angle, not {axes:?} and {degrees}");
    }
    let (first, second, (sin, cos)) = (a.min(b), a.max(b), sin_cos_of_degrees(degrees));
    let (rows, old) = ([[cos, sin], [-sin, cos]], [x.shape()[first] as f64, x.shape()[second] as f64]);
    let new = if grows { rows.map(|row| (row[0].abs() * old[0] + row[1].abs() * old[1] + 0.5).floor()) } else { old };
    let centre = |lengths: [f64; 2]| lengths.map(|length| (length - 1.0) / 2.0);
    let offset = |axis: usize| centre(old)[axis] - (rows[axis][0] * centre(new)[0] + rows[axis][1] * centre(new)[1]);
    let map = Affine { matrix: rows.concat(), offsets: vec![offset(0), offset(1)], shifts: vec![0.0; 2] };
    let (plane, mut shape) = (new.map(|length| length as usize), x.shape().to_vec());
    [shape[first], shape[second]] = plane;
    resample("rotate", x, &shape, options, |resampler, x| {
        let together = x.moveaxis(first as isize, second as isize - 1)?;
        let turned = resampler.jointly(&together, second - 1..second + 1, &plane, Grid::Affine(&map))?;
        turned.moveaxis(second as isize - 1, first as isize)
    })
}

/// They are exact for right angles.
fn sin_cos_of_degrees(degrees: f64) -> (f64, f64) {
    let quarters = (degrees % 360.0 / 90.0).round();
    let (sin, cos) = (degrees % 360.0 - 90.0 * quarters).to_radians().sin_cos();
    [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][quarters.rem_euclid(4.0) as usize]
}

fn one_for_each_axis(name: &str, what: &str, numbers: &[f64], x: &Array) -> Result<()> {
    if numbers.len() != x.ndim() {
        bail!(Shape, "{name}: the {what} must have a number for each of {} axes, and has {}", x.ndim(), numbers.len());
    }
    Ok(())
}
