//! Statistics of labelled regions.

use smelta_core::{Class, DType, Reduction, Result, bail, check_shape};

use super::distance::index_along;
use super::regions::{Groups, Members, Regions};
use crate::{Array, Side, lexsort, s, stack, try_where};

/// The sum of each region. It is in the default float or complex type, unless there is just one region, which is summed
/// as by [`Array::sum`]. [`Regions`] has an example.
pub fn sum_labels(x: &Array, regions: Regions) -> Result<Array> {
    let groups = Groups::new("sum_labels", x, regions)?;
    let terms = if groups.is_one() { groups.values.clone() } else { widened(&groups.values)? };
    groups.pick(&groups.fold(&terms, Reduction::Sum)?)
}

/// The mean of each region, in the default float or complex type. That of an empty one is NaN.
///
/// ```
/// # use smelta::{Array, Device, ndimage::{self, Regions}};
/// let x = Array::from_slice(&[0, 2, 4], [3], &Device::cpu())?;
/// assert_eq!(ndimage::mean(&x, Regions::Labelled(&x))?.item::<f64>()?, 3.0);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn mean(x: &Array, regions: Regions) -> Result<Array> {
    let groups = Groups::new("mean", x, regions)?;
    groups.pick(&means(&groups, &widened(&groups.values)?, &groups.count(None)?)?)
}

/// The mean of the squared distances from each region's [`mean`], in the same type.
pub fn variance(x: &Array, regions: Regions) -> Result<Array> {
    let groups = Groups::new("variance", x, regions)?;
    let (values, counts) = (widened(&groups.values)?, groups.count(None)?);
    let distances = &values - groups.spread(&means(&groups, &values, &counts)?)?;
    groups.pick(&means(&groups, &(&distances * distances.conj()), &counts)?)
}

/// The square root of each region's [`variance`].
pub fn standard_deviation(x: &Array, regions: Regions) -> Result<Array> {
    variance(x, regions)?.try_sqrt()
}

/// The mean index of each region, weighted by the values, along a last axis.
///
/// ```
/// # use smelta::{Array, Device, ndimage::{self, Regions}};
/// let x = Array::from_slice(&[0, 1, 0, 3], [2, 2], &Device::cpu())?;
/// assert_eq!(ndimage::center_of_mass(&x, Regions::Whole)?.to_vec::<f64>()?, [0.75, 1.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn center_of_mass(x: &Array, regions: Regions) -> Result<Array> {
    let (groups, weights) = (Groups::new("center_of_mass", x, regions)?, widened(x)?);
    let masses = groups.fold(&weights, Reduction::Sum)?;
    along_last_axis(&groups.pick(&masses)?, x.ndim(), |axis| {
        let moments = &weights * index_along(x, axis).astype(weights.dtype())?;
        groups.pick(&means(&groups, &moments, &masses)?)
    })
}

/// The least value of each region. An empty region is an error if it is the only one, and otherwise gives 0.
/// With several regions NaN is above every number, as in SciPy.
///
/// ```
/// # use smelta::{Array, Device, ndimage::{self, Regions}};
/// let x = Array::from_slice(&[0, 4, 2], [3], &Device::cpu())?;
/// assert_eq!(ndimage::minimum(&x, Regions::Labelled(&x))?.item::<i32>()?, 2);
/// assert_eq!(ndimage::minimum_position(&x, Regions::Labelled(&x))?.to_vec::<i64>()?, [2]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn minimum(x: &Array, regions: Regions) -> Result<Array> {
    extreme("minimum", x, regions, Reduction::Min)
}

/// The greatest value of each region, with the rules of [`minimum`].
pub fn maximum(x: &Array, regions: Regions) -> Result<Array> {
    extreme("maximum", x, regions, Reduction::Max)
}

/// The int64 index of each region's [`minimum`], along a last axis. It is the first of several.
pub fn minimum_position(x: &Array, regions: Regions) -> Result<Array> {
    position("minimum_position", x, regions, Reduction::Min)
}

/// The int64 index of each region's [`maximum`], along a last axis. Of several it is the first if there is one region,
/// and otherwise the last, as in SciPy.
pub fn maximum_position(x: &Array, regions: Regions) -> Result<Array> {
    position("maximum_position", x, regions, Reduction::Max)
}

/// The median of each region. Bools and integers give the default float, and an empty region gives NaN.
///
/// ```
/// # use smelta::{Array, Device, ndimage::{self, Regions}};
/// let x = Array::from_slice(&[0, 4, 1], [3], &Device::cpu())?;
/// assert_eq!(ndimage::median(&x, Regions::Labelled(&x))?.item::<f64>()?, 2.5);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn median(x: &Array, regions: Regions) -> Result<Array> {
    let groups = ordered_groups("median", x, regions)?;
    let (values, dtype) = (groups.values.flattened(), x.as_inexact()?.1);
    let (bins, picks) = match &groups.members {
        Members::Many { bins, picks, .. } => (bins, picks),
        Members::One(_) if matches!(regions, Regions::Whole) => return x.median(..),
        Members::One(mask) => return values.take_in_range(&mask.flattened().true_positions()?, 0)?.median(..),
    };
    if values.size() == 0 {
        return Array::full(picks.shape(), f64::NAN, dtype, x.device());
    }
    let (order, counts) = (lexsort([&values, bins], 0)?, groups.count(None)?);
    let (ends, counts) = (groups.pick(&counts.cumulative_sum(0)?)?, groups.pick(&counts)?);
    let before_end = |steps: Array| {
        let places = (&ends - steps).clip(0, values.size() - 1);
        values.take_in_range(&order.take_in_range(&places, 0)?, 0)?.astype(dtype)
    };
    let sums = before_end(counts.floor_divide(2) + 1)? + before_end((&counts + 1).floor_divide(2))?;
    try_where(counts.greater(0), sums / 2.0, f64::NAN)
}

/// The int64 counts of each region's values in some even `bins` that span a range, along a last axis.
/// The last bin holds the range's end.
///
/// ```
/// # use smelta::{Array, Device, ndimage::{self, Regions}};
/// let x = Array::from_slice(&[0, 1, 3, 4, 9], [5], &Device::cpu())?;
/// assert_eq!(ndimage::histogram(&x, [0.0, 4.0], 2, Regions::Labelled(&x))?.to_vec::<i64>()?, [1, 2]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn histogram(x: &Array, [least, most]: [f64; 2], bins: usize, regions: Regions) -> Result<Array> {
    let groups = ordered_groups("histogram", x, regions)?;
    if bins == 0 || least > most || !(most - least).is_finite() {
        bail!(
            InvalidArgument,
            "histogram: it takes bins over a finite range that ascends, not {bins} from {least} to {most}"
        );
    }
    let (rows, count) = match &groups.members {
        Members::One(mask) => (mask.flattened().logical_not(), 2),
        Members::Many { bins, count, .. } => (bins.clone(), *count),
    };
    check_shape("histogram", &[count, bins])?;
    let values = widened(&groups.values)?.flattened();
    let edges = Array::linspace(least, most, bins + 1, values.dtype(), x.device())?;
    let columns = edges.searchsorted(&values, Side::Right)?.minimum(bins) - 1;
    let is_counted = values.greater_equal(least) & values.less_equal(most);
    let cells = try_where(is_counted, rows.astype(DType::Int64)? * bins + columns, count * bins)?;
    let table = cells.totals_by_integer(count * bins + 1, None)?.slice(s![..-1])?.reshape([count, bins])?;
    if groups.is_one() { table.slice(s![0]) } else { groups.pick(&table) }
}

fn widened(x: &Array) -> Result<Array> {
    let float = x.device().default_float();
    x.astype(if x.dtype().is_complex() { float.promote(DType::Complex64) } else { float })
}

/// A table of the sums of some terms, each divided by its weight.
fn means(groups: &Groups, terms: &Array, weights: &Array) -> Result<Array> {
    groups.fold(terms, Reduction::Sum)?.try_divide(weights.astype(terms.dtype())?)
}

/// Stacks an array for each axis, which is like `sample`.
fn along_last_axis(sample: &Array, count: usize, each: impl Fn(usize) -> Result<Array>) -> Result<Array> {
    if count == 0 {
        return Array::zeros([sample.shape(), &[0]].concat(), sample.dtype(), sample.device());
    }
    stack((0..count).map(each).collect::<Result<Vec<_>>>()?, -1)
}

fn ordered_groups(name: &str, x: &Array, regions: Regions) -> Result<Groups> {
    if x.dtype().is_complex() {
        bail!(DType, "{name}: the array must be real, not {}", x.dtype());
    }
    Groups::new(name, x, regions)
}

/// The groups, with values that a scatter can fold, a table of their extremes, and one of their counts.
fn extremes(name: &str, x: &Array, regions: Regions, op: Reduction) -> Result<(Groups, Array, Array)> {
    let dtype = match x.dtype() {
        DType::Bool => DType::UInt8,
        DType::Float16 => DType::Float32,
        dtype => dtype,
    };
    let groups = ordered_groups(name, &x.astype(dtype)?, regions)?;
    let (values, counts) = (&groups.values, groups.count(None)?);
    if groups.is_one() && counts.item::<i64>()? == 0 {
        bail!(InvalidArgument, "{name}: the region has no elements");
    }
    let table = if op == Reduction::Min && dtype.class() == Class::Float && !groups.is_one() {
        let least = groups.fold(&values.fmin(f64::INFINITY), op)?;
        try_where(groups.count(Some(&values.isnan()))?.less(&counts), least, f64::NAN)?
    } else {
        groups.fold(values, op)?
    };
    Ok((groups, table, counts))
}

fn extreme(name: &str, x: &Array, regions: Regions, op: Reduction) -> Result<Array> {
    let (groups, table, counts) = extremes(name, x, regions, op)?;
    groups.pick(&try_where(counts.greater(0), table, 0)?)?.astype(x.dtype())
}

fn position(name: &str, x: &Array, regions: Regions, op: Reduction) -> Result<Array> {
    let (groups, table, counts) = extremes(name, x, regions, op)?;
    let (values, best) = (&groups.values, groups.spread(&table)?);
    let is_best = values.equal(&best) | (values.isnan() & best.isnan());
    let (op, none) = if op == Reduction::Min || groups.is_one() { (Reduction::Min, i64::MAX) } else { (op, 0) };
    let positions = groups.fold(&try_where(is_best, values.counter(values.shape()), none)?, op)?;
    let (positions, shape) = (groups.pick(&try_where(counts.greater(0), positions, 0)?)?, values.shape());
    along_last_axis(&positions, shape.len(), |axis| {
        Ok(positions.floor_divide(shape[axis + 1..].iter().product::<usize>()).remainder(shape[axis]))
    })
}
