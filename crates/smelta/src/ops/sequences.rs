//! Grids of indices, evenly spaced numbers between ends that may be arrays, and their powers.

use smelta_core::{Class, DType, Op, Result, Scalar, Shape, bail};

use super::apply::apply;
use super::layouts::check_shape;
use super::promote::{common_shape, common_type};
use crate::operand::Input;
use crate::{Array, Device, Operand, try_where};

impl Array {
    /// The index along each axis of every position in a grid, stacked along a new first axis.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// # use smelta::DType;
    /// assert_eq!(Array::indices([2, 2], DType::Int32, &Device::cpu())?.to_vec::<i32>()?, [0, 0, 1, 1, 0, 1, 0, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn indices(shape: impl AsRef<[usize]>, dtype: DType, device: &Device) -> Result<Self> {
        let (shape, none) = (shape.as_ref(), Self::zeros([0], dtype, device)?);
        check_shape("indices", shape)?;
        let grid = |axis: usize| {
            let line: Shape = (0..shape.len()).map(|other| if other == axis { shape[axis] } else { 1 }).collect();
            none.counter(&line).astype(dtype)?.broadcast_to(shape)
        };
        let grids = (0..shape.len()).map(grid).collect::<Result<Vec<_>>>()?;
        if grids.is_empty() { Ok(none) } else { crate::stack(grids, 0) }
    }

    /// `base` to the power of each number of [`Array::linspace`]. The base broadcasts with the ends.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// # use smelta::DType;
    /// let powers = Array::logspace(0, 3, 4, 2, DType::Int32, &Device::cpu())?;
    /// assert_eq!(powers.to_vec::<i32>()?, [1, 2, 4, 8]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn logspace(
        start: impl Operand,
        stop: impl Operand,
        count: usize,
        base: impl Operand,
        dtype: DType,
        device: &Device,
    ) -> Result<Self> {
        logspace([start.as_input(), stop.as_input()], count, base.as_input(), device)?.convert("logspace", dtype)
    }

    /// `count` numbers from `start` to `stop`, each a constant multiple of the one before, along a new first axis.
    /// Neither end may be zero, and checking an array waits for the device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// # use smelta::DType;
    /// let steps = Array::geomspace(-1, -1000, 4, DType::Float32, &Device::cpu())?;
    /// assert_eq!(steps.to_vec::<f32>()?, [-1.0, -10.0, -100.0, -1000.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn geomspace(
        start: impl Operand,
        stop: impl Operand,
        count: usize,
        dtype: DType,
        device: &Device,
    ) -> Result<Self> {
        geomspace([start.as_input(), stop.as_input()], count, dtype, device)?.convert("geomspace", dtype)
    }
}

/// The type in which to compute between some ends: theirs, or else the default float.
pub fn type_between(ends: &[Input], device: &Device) -> DType {
    let numbers = ends.iter().filter_map(|end| end.scalar()).chain([Scalar::Float(0.0)]);
    common_type(ends.iter().filter_map(|end| end.array()).map(Array::dtype), numbers, device)
}

/// The ends, as arrays of one type on the device.
fn settled(name: &str, ends: [Input; 2], dtype: DType, device: &Device) -> Result<[Array; 2]> {
    if let Some(other) = ends.iter().filter_map(|end| end.array()).map(Array::device).find(|&other| other != device) {
        bail!(Device, "{name}: an end is on {other}, not {device}; move it with to_device");
    }
    common_shape(name, &ends)?;
    let [start, stop] = ends.map(|end| Array::from_input(name, end, dtype, device.runtime()?));
    Ok([start?, stop?])
}

/// The numbers from 0 up to `count`, along an axis before those of the ends.
fn steps(name: &str, count: usize, ends: &Array) -> Result<Array> {
    check_shape(name, &[count].iter().chain(ends.shape()).copied().collect::<Shape>())?;
    Ok(ends.counter(&[count].into_iter().chain(ends.shape().iter().map(|_| 1)).collect::<Shape>()))
}

/// [`Array::linspace`] where an end is an array.
pub(super) fn linspace(ends: [Input; 2], count: usize, dtype: DType, device: &Device) -> Result<Array> {
    let [start, stop] = settled("linspace", ends, type_between(&ends, device), device)?;
    let (gap, intervals) = (&stop - &start, count.saturating_sub(1).max(1));
    let counter = steps("linspace", count, &gap)?;
    let (position, step) = (counter.astype(gap.dtype().real())?, &gap / intervals);
    // A step that underflows would lose the whole range.
    let distance = try_where(step.equal(0), &position / intervals * gap, position * &step)?;
    let points = try_where(counter.equal(intervals), stop, distance + start)?;
    if dtype.is_integer() { points.try_floor()? } else { points }.convert("linspace", dtype)
}

/// [`Array::logspace`] in the type in which it is computed.
pub fn logspace(ends: [Input; 2], count: usize, base: Input, device: &Device) -> Result<Array> {
    let exponents = Array::linspace(ends[0], ends[1], count, type_between(&ends, device), device)?;
    let mut shape = Shape::from_slice(exponents.shape());
    shape.insert_many(1, (exponents.ndim() - 1..base.array().map_or(0, Array::ndim)).map(|_| 1));
    apply(Op::Pow, &[base, Input::Array(&exponents.reshaped(&shape))])
}

/// [`Array::geomspace`] in the type in which it is computed, which is complex if `dtype` is.
fn geomspace(ends: [Input; 2], count: usize, dtype: DType, device: &Device) -> Result<Array> {
    let wide = geometric_type(&ends, device).promote(if dtype.class() == Class::Complex { dtype } else { DType::Bool });
    let [start, stop] = settled("geomspace", ends, wide, device)?;
    let has_zero = start.equal(0) | stop.equal(0);
    if has_zero.any(..)?.item()? {
        bail!(InvalidArgument, "geomspace: a geometric sequence can't include zero");
    }
    let (sign, counter) = (start.sign(), steps("geomspace", count, &has_zero)?);
    let logs = [&start, &stop].map(|end| (end / &sign).log10());
    let points = logspace(logs.each_ref().map(Input::Array), count, Input::Scalar(Scalar::Float(10.0)), device)? * sign;
    try_where(counter.equal(0), start, try_where(counter.equal(count.saturating_sub(1)), stop, points)?)
}

/// The type of a geometric sequence between some ends, which is at least the default float.
pub fn geometric_type(ends: &[Input], device: &Device) -> DType {
    type_between(ends, device).promote(device.default_float())
}
