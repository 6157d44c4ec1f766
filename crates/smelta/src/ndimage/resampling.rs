//! What all interpolation shares: its options, its types, and the way from an array to a device's splines.

use std::ops::Range;

use num_complex::Complex;
use smelta_core::{Class, DType, Extrapolation, Points, Result, Spline, bail, check_shape};

use super::distance::index_along;
use super::prefilter::{check_order, coefficients};
use crate::{Array, PadMode, stack, try_where};

/// The elements that are added at each end before the prefilter, in the modes that it has no ends for. It is SciPy's.
const MARGIN: usize = 12;
/// The most coefficients that one value may depend on.
const MAX_TERMS: usize = 1 << 20;
/// The longest axis whose indices float32 holds.
const MAX_SINGLE_LENGTH: usize = 1 << 24;

/// How an array is interpolated. The default is a cubic spline with zeros outside the array, in the array's type.
///
/// ```
/// # use smelta::{Array, Device, ndimage};
/// let linear = ndimage::InterpolationOptions::default().order(1).mode(ndimage::Extrapolation::Nearest);
/// let x = Array::from_slice(&[0.0, 2.0, 4.0], [3], &Device::cpu())?;
/// assert_eq!(ndimage::shift(&x, &[0.5], &linear)?.to_vec::<f64>()?, [0.0, 1.0, 3.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct InterpolationOptions {
    order: usize,
    pub(super) mode: Extrapolation,
    fill: Complex<f64>,
    prefilter: bool,
    dtype: Option<DType>,
}

impl Default for InterpolationOptions {
    fn default() -> Self {
        Self { order: 3, mode: Extrapolation::Constant, fill: 0.0.into(), prefilter: true, dtype: None }
    }
}

impl InterpolationOptions {
    /// The degree of the spline, from 0 for the nearest element and 1 for linear interpolation up to 5.
    pub fn order(self, order: usize) -> Self {
        Self { order, ..self }
    }

    /// What lies outside the array.
    pub fn mode(self, mode: Extrapolation) -> Self {
        Self { mode, ..self }
    }

    /// The value outside the array in the two constant modes.
    pub fn fill(self, fill: impl Into<Complex<f64>>) -> Self {
        Self { fill: fill.into(), ..self }
    }

    /// Whether the spline passes through the elements. If not, they are its coefficients, as
    /// [`spline_filter`](super::spline_filter) gives them.
    pub fn prefilter(self, prefilter: bool) -> Self {
        Self { prefilter, ..self }
    }

    /// The result's type. Integers are rounded, with halves going away from zero, and kept within their range.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }
}

/// The coordinates that a grid's indices stand for: `offsets + matrix × (index + shifts)`.
pub(super) struct Affine {
    pub matrix: Vec<f64>,
    pub offsets: Vec<f64>,
    pub shifts: Vec<f64>,
}

/// The same along one axis.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Line {
    pub scale: f64,
    pub offset: f64,
    pub shift: f64,
}

/// Where an array is evaluated.
pub(super) enum Grid<'a> {
    Coordinates(&'a Array),
    Affine(&'a Affine),
}

/// One call's settings, for real arrays.
#[derive(Clone, Copy)]
pub(super) struct Resampler {
    name: &'static str,
    order: usize,
    mode: Extrapolation,
    fill: f64,
    prefilters: bool,
    /// The type of the sums.
    dtype: DType,
    gives_integers: bool,
}

/// Checks a call whose result has some shape, does its `work` on each real part, and gives that the result's type.
pub(super) fn resample(
    name: &'static str,
    x: &Array,
    shape: &[usize],
    options: &InterpolationOptions,
    work: impl Fn(Resampler, &Array) -> Result<Array>,
) -> Result<Array> {
    let (InterpolationOptions { order, mode, fill, prefilter, dtype }, float) = (*options, x.device().default_float());
    let dtype = dtype.unwrap_or(x.dtype());
    check_order(name, order)?;
    check_shape(name, shape)?;
    if x.ndim() == 0 || shape.is_empty() {
        bail!(Shape, "{name}: the array and the result must each have an axis");
    }
    if x.dtype().is_complex() && !dtype.is_complex() {
        bail!(DType, "{name}: the result for a complex array must be complex, not {dtype}");
    }
    if float == DType::Float32 && x.shape().iter().chain(shape).any(|&length| length > MAX_SINGLE_LENGTH) {
        bail!(Shape, "{name}: on a device without float64, an axis may have up to {MAX_SINGLE_LENGTH} elements");
    }
    x.device().require(name, dtype)?;
    let bytes = shape.iter().product::<usize>() * dtype.size();
    if bytes > x.runtime().backend.pool().limit() {
        bail!(OutOfMemory, "{name}: the result would take {bytes} bytes, which is more than {} has", x.device());
    }
    let is_single = |dtype: DType| dtype.class() >= Class::Float && !dtype.is_double();
    let sums = if is_single(dtype) && !x.dtype().is_double() && (is_single(x.dtype()) || x.dtype().size() <= 2) {
        DType::Float32
    } else {
        float
    };
    let part = |x: &Array, fill: f64| {
        if x.size() == 0 || bytes == 0 {
            return Array::full(shape, fill, sums, x.device());
        }
        let (prefilters, gives_integers) = (prefilter && order > 1, dtype.class() < Class::Float);
        work(Resampler { name, order, mode, fill, prefilters, dtype: sums, gives_integers }, x)
    };
    if x.dtype().is_complex() {
        return Array::from_parts(part(&x.real(), fill.re)?, part(&x.imag(), fill.im)?).astype(dtype);
    }
    let values = part(x, fill.re)?;
    match dtype.class() {
        _ if values.dtype() == dtype => Ok(values),
        Class::Bool => Ok(values.astype(sums)?.abs().greater_equal(1)),
        Class::Signed | Class::Unsigned => {
            let values = values.astype(sums)?;
            (&values + Array::full([], 0.5, sums, x.device())?.copysign(&values)).astype(dtype)
        }
        _ => values.astype(dtype),
    }
}

impl Resampler {
    /// Interpolates along some consecutive axes together. A grid of some shape takes their place.
    pub fn jointly(self, x: &Array, axes: Range<usize>, shape: &[usize], grid: Grid) -> Result<Array> {
        if (self.order + 1).checked_pow(axes.len() as u32).is_none_or(|terms| terms > MAX_TERMS) {
            let (name, order, count) = (self.name, self.order, axes.len());
            bail!(
                Shape,
                "{name}: order {order} along {count} axes takes more than the limit of {MAX_TERMS} terms for a value"
            );
        }
        self.evaluate(&self.coefficients(x, &Vec::from_iter(axes.clone()))?, axes, shape, grid)
    }

    /// Interpolates along each axis in turn, to the lengths of `shape`.
    pub fn separately(self, x: &Array, lines: &[Line], shape: &[usize]) -> Result<Array> {
        // A spline passes through its elements, but linear interpolation also takes in a NaN whose weight is 0.
        let is_exact = self.order == 0 || self.prefilters || (self.order == 1 && !x.dtype().is_float());
        let stays = |axis: usize| {
            let Line { scale, offset, shift } = lines[axis];
            is_exact && scale == 1.0 && offset + shift == 0.0 && shape[axis] == x.shape()[axis]
        };
        let mut axes: Vec<_> = (0..x.ndim()).filter(|&axis| !stays(axis)).collect();
        let (Some(&first), Some(&last)) = (axes.first(), axes.last()) else { return Ok(x.clone()) };
        // With one term, a GPU is bound by memory, so one pass is quicker. Linear interpolation of integers often gives
        // halves, which one pass rounds as SciPy does.
        if last - first < 3 && ((self.order == 0 && !x.is_on_host()) || (self.order == 1 && self.gives_integers)) {
            let axes = first..last + 1;
            return self.jointly(x, axes.clone(), &shape[axes.clone()], Grid::Affine(&Affine::diagonal(&lines[axes])));
        }

        // Axes that shrink go first, so that nothing on the way is larger than both ends. So does the last one, whose
        // pass costs the most for each result, if it doesn't grow more than the others.
        let growth = |axis: usize| shape[axis] as f64 / x.shape()[axis] as f64;
        let mut values = self.coefficients(x, &axes)?;
        axes.sort_by(|&a, &b| growth(a).total_cmp(&growth(b)).then(b.cmp(&a)));
        // Later passes would round a constant, so it is put in afterwards.
        let fills_later = self.mode == Extrapolation::Constant && self.fill != 0.0 && axes.len() > 1;
        let (pass, mut masks) = (Self { fill: if fills_later { 0.0 } else { self.fill }, ..self }, Vec::new());
        for axis in axes {
            let (line, length) = (Affine::diagonal(&lines[axis..=axis]), &shape[axis..=axis]);
            values = pass.evaluate(&values, axis..axis + 1, length, Grid::Affine(&line))?;
            if fills_later {
                let ones = Array::ones(index_along(x, axis).shape(), self.dtype, x.device())?;
                masks.push(Self { order: 0, ..pass }.evaluate(&ones, axis..axis + 1, length, Grid::Affine(&line))?);
            }
        }
        masks.iter().try_fold(values, |values, inside| try_where(inside.equal(1), values, self.fill))
    }

    fn margin(self) -> usize {
        let is_padded = matches!(self.mode, Extrapolation::Nearest | Extrapolation::GridConstant);
        if self.prefilters && is_padded { MARGIN } else { 0 }
    }

    /// The coefficients of the splines along some axes, with a margin at each end of those.
    fn coefficients(self, x: &Array, axes: &[usize]) -> Result<Array> {
        if !self.prefilters {
            return Ok(x.clone());
        }
        let width = |axis| if axes.contains(&axis) { self.margin() } else { 0 };
        let widths: Vec<_> = (0..x.ndim()).map(|axis| (width(axis), width(axis))).collect();
        let padded = match self.mode {
            Extrapolation::Nearest => x.pad(widths, PadMode::Edge)?,
            // SciPy pads in the array's own type.
            Extrapolation::GridConstant => {
                let fill = Array::full([], self.fill, self.dtype, x.device())?;
                x.pad_constant(widths, fill.astype(x.dtype())?)?
            }
            _ => x.clone(),
        };
        coefficients(self.name, &padded.astype(self.dtype)?, self.order, axes.iter().copied(), self.mode)
    }

    fn evaluate(self, coefficients: &Array, axes: Range<usize>, shape: &[usize], grid: Grid) -> Result<Array> {
        let Self { order, mode, fill, dtype, .. } = self;
        let is_readable = !coefficients.is_on_host() && coefficients.dtype() != DType::Float16;
        let coefficients =
            if is_readable { coefficients.clone() } else { coefficients.astype(dtype)? }.stored_in_order()?;
        let stored;
        let points = match grid {
            Grid::Affine(Affine { matrix, offsets, shifts })
                if axes.len().max(shape.len()) <= Spline::MAX_AFFINE_RANK =>
            {
                Points::Affine { matrix, offsets, shifts }
            }
            Grid::Affine(affine) => {
                stored = affine.coordinates(&coefficients, shape)?.stored_in_order()?;
                Points::Given(stored.elements())
            }
            Grid::Coordinates(given) => {
                let float =
                    if given.dtype() == DType::Float32 { given.dtype() } else { given.device().default_float() };
                stored = given.astype(float)?.stored_in_order()?;
                Points::Given(stored.elements())
            }
        };
        let (all, margin) = (coefficients.shape(), self.margin());
        let (before, lengths, after) = (&all[..axes.start], &all[axes.clone()], &all[axes.end..]);
        let (outer, inner, whole) = (before.iter().product(), after.iter().product(), [before, shape, after].concat());
        check_shape(self.name, &whole)?;
        let (runtime, elements) = (coefficients.runtime(), coefficients.elements());
        let spline =
            Spline { coefficients: elements, outer, lengths, inner, shape, points, margin, order, mode, fill, dtype };
        runtime.make_room(whole.iter().product::<usize>() * dtype.size());
        // SAFETY: the coefficients and any coordinates are stored in order on this device, with these shapes.
        let values = unsafe { runtime.backend.interpolate(&spline)? };
        Ok(coefficients.result(dtype, &whole, values))
    }
}

impl Affine {
    fn diagonal(lines: &[Line]) -> Self {
        let mut matrix = vec![0.0; lines.len().pow(2)];
        matrix.iter_mut().step_by(lines.len() + 1).zip(lines).for_each(|(entry, line)| *entry = line.scale);
        let (offsets, shifts) = lines.iter().map(|line| (line.offset, line.shift)).unzip();
        Self { matrix, offsets, shifts }
    }

    /// The coordinates of a grid's points, on the device of `x`.
    fn coordinates(&self, x: &Array, shape: &[usize]) -> Result<Array> {
        let float = x.device().default_float();
        let along = |(row, &offset): (&[f64], &f64)| {
            let mut sum = Array::full(shape, offset, float, x.device())?;
            for (axis, (&entry, &shift)) in row.iter().zip(&self.shifts).enumerate() {
                sum = &sum + (index_along(&sum, axis).astype(float)? + shift) * entry;
            }
            Ok(sum.flattened())
        };
        stack(self.matrix.chunks(shape.len()).zip(&self.offsets).map(along).collect::<Result<Vec<_>>>()?, 0)
    }
}
