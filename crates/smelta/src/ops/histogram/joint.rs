//! Histograms of points with several coordinates.

use smelta_core::{DType, Result, Shape, bail};

use super::HOST_BYTES_PER_BIN;
use super::binning::Binning;
use crate::operand::Input;
use crate::ops::layouts::check_shape;
use crate::ops::promote::{common_runtime, common_type_of, describe};
use crate::{Array, Device, Side};

const NAME: &str = "histogramdd";

/// As [`Array::histogram`], for points that have a vector of coordinates and a [`Binning`] for each axis.
///
/// It gives the totals, in the default float, and each axis's edges. The first binning says what the weights are, and
/// whether to give a density.
///
/// ```
/// # use smelta::{Array, Binning, Device, histogramdd};
/// let x = Array::from_slice(&[0.0, 0.2, 1.0], [3], &Device::cpu())?;
/// let (counts, edges) = histogramdd(&[(-&x, Binning::even(2)), (x, Binning::even(2))])?;
/// assert_eq!((counts.to_vec::<f64>()?, edges.len()), (vec![0.0, 1.0, 2.0, 0.0], 2));
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn histogramdd(axes: &[(Array, Binning)]) -> Result<(Array, Vec<Array>)> {
    let Some((first, Binning { weights, is_density, .. })) = axes.first() else {
        bail!(InvalidArgument, "{NAME}: the points need at least one coordinate");
    };
    let all: Vec<_> = axes.iter().map(|(coordinates, _)| Input::Array(coordinates)).collect();
    let device = &common_runtime(NAME, &all)?.device;
    if axes.iter().any(|(coordinates, _)| coordinates.ndim() != 1 || coordinates.size() != first.size()) {
        bail!(Shape, "{NAME}: the coordinates must be vectors of one length, not {}", describe(&all));
    }
    weights.as_ref().map(|weights| first.check_weights(NAME, weights)).transpose()?;
    let counts = axes.iter().map(|(_, binning)| binning.count()).collect::<Result<Shape>>()?;
    // Each axis has a further bin at either end, for what is outside.
    let shape: Shape = counts.iter().map(|count| count + 2).collect();
    check_shape(NAME, &shape)?;
    let _room = Device::cpu().runtime()?.backend.pool().reserve(counts.iter().sum::<usize>() * HOST_BYTES_PER_BIN)?;

    let (dtype, real) = (common_type_of(&all, device), device.default_float());
    let (mut cells, mut all_edges) = (None::<Array>, Vec::new());
    for ((coordinates, binning), &length) in axes.iter().zip(&shape) {
        let coordinates = coordinates.astype(dtype)?;
        coordinates.require_order(NAME)?;
        // Unlike those of one coordinate, the edges of a given range don't take in the elements' type.
        let edges = binning.edges_for(&coordinates, DType::Bool)?.to_array(device)?;
        let is_last = coordinates.equal(edges.narrowed(0, length - 2, 1, 1));
        let bins = edges.searchsorted(&coordinates, Side::Right)? - is_last;
        cells = Some(cells.map_or(bins.clone(), |cells| cells * length + bins));
        all_edges.push(edges);
    }
    let weights = weights.as_ref().map(|weights| weights.convert(NAME, real)).transpose()?;
    let totals = cells.expect("there is an axis").totals_by_integer(shape.iter().product(), weights.as_ref())?;
    let inside =
        counts.iter().enumerate().fold(totals.reshaped(&shape), |x, (axis, &count)| x.narrowed(axis, 1, count, 1));
    let mut totals = inside.astype(real)?;
    if *is_density {
        totals = &totals / totals.sum(..)?;
        for (axis, edges) in all_edges.iter().enumerate() {
            totals /= edges.diff(1, 0, None, None)?.before_axes(axes.len() - 1 - axis);
        }
    }
    Ok((totals, all_edges))
}
