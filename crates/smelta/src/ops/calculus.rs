//! Derivatives, integrals and unwrapped phases of sampled functions.

use smelta_core::{DType, Result, Scalar, Shape, ShapeText, bail};

use super::axes::resolve_axis;
use super::promote::{common_runtime, common_type, describe};
use crate::operand::Input;
use crate::{Array, Operand, concat, try_where};

impl Array {
    /// The derivative along an axis, by central differences. Bools and integers give the default float.
    ///
    /// `spacing` is one number, or a vector of coordinates. At the ends the differences are one-sided, and of the order
    /// `edge_order`, which is 1 or 2.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0, 1, 4, 9], [4], &Device::cpu())?;
    /// assert_eq!(x.gradient(0.5, 0, 2)?.to_vec::<f64>()?, [0.0, 4.0, 8.0, 12.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn gradient(&self, spacing: impl Operand, axis: isize, edge_order: usize) -> Result<Self> {
        gradient(
            &self.or_default_float()?,
            spacing.as_input(),
            resolve_axis("gradient", axis, self.ndim())?,
            edge_order,
        )
    }

    /// The integral along an axis by the trapezoidal rule, over points that are `spacing` apart.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let y = Array::from_slice(&[0, 1, 4], [3], &Device::cpu())?;
    /// assert_eq!(y.trapezoid(0.5, 0)?.item::<f64>()?, 1.5);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn trapezoid(&self, spacing: impl Operand, axis: isize) -> Result<Self> {
        let axis = resolve_axis("trapezoid", axis, self.ndim())?;
        let [earlier, later] = self.neighbours(axis);
        ((later + earlier).try_multiply(spacing)? / 2.0).sum(axis as isize - self.ndim() as isize)
    }

    /// The same over coordinates, which are a vector along the axis or broadcast with the array.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0, 1, 4], [3], &Device::cpu())?;
    /// assert_eq!(x.trapezoid_over(&x, 0)?.item::<f64>()?, 8.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn trapezoid_over(&self, coordinates: &Self, axis: isize) -> Result<Self> {
        let from_end = resolve_axis("trapezoid", axis, self.ndim())? as isize - self.ndim() as isize;
        let steps = match coordinates.ndim() {
            1 => coordinates.diff(1, 0, None, None)?.before_axes((-1 - from_end) as usize),
            _ => coordinates.diff(1, from_end, None, None)?,
        };
        self.trapezoid(steps, axis)
    }

    /// Adds whole periods along an axis, so that no jump is greater than `discontinuity` or half a period.
    /// Integers stay so if the period is one.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let degrees = Array::from_slice(&[340, 355, 10], [3], &Device::cpu())?;
    /// assert_eq!(degrees.unwrap(360, None, 0)?.to_vec::<i32>()?, [340, 355, 370]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn unwrap(&self, period: impl Operand, discontinuity: Option<f64>, axis: isize) -> Result<Self> {
        unwrap(self, period.as_input(), discontinuity, resolve_axis("unwrap", axis, self.ndim())?)
    }

    /// All but the last along an axis, and all but the first.
    fn neighbours(&self, axis: usize) -> [Self; 2] {
        let length = self.shape()[axis];
        [0, length.min(1)].map(|start| self.narrowed(axis, start, length.saturating_sub(1), 1))
    }

    /// A vector with so many axes of length 1 after its own.
    pub(super) fn before_axes(&self, count: usize) -> Self {
        self.reshaped(&[self.size()].into_iter().chain((0..count).map(|_| 1)).collect::<Shape>())
    }
}

fn gradient(f: &Array, spacing: Input, axis: usize, edge_order: usize) -> Result<Array> {
    const NAME: &str = "gradient";
    let (runtime, length) = (common_runtime(NAME, &[Input::Array(f), spacing])?, f.shape()[axis]);
    if !(1..=2).contains(&edge_order) {
        bail!(InvalidArgument, "{NAME}: edge_order must be 1 or 2, not {edge_order}");
    }
    if length <= edge_order {
        bail!(Shape, "{NAME}: axis {axis} needs at least {} elements, and has {length}", edge_order + 1);
    }
    let part = |x: &Array, start: usize, count: usize| x.narrowed(axis, start, count, 1);
    let (first, last) = (|nth| part(f, nth, 1), |nth: usize| part(f, length - 1 - nth, 1));
    let inner = |start| part(f, start, length - 2);

    let slopes = match spacing {
        Input::Array(coordinates) if coordinates.ndim() > 0 => {
            if coordinates.shape() != [length] {
                let shape = ShapeText(coordinates.shape());
                bail!(Shape, "{NAME}: coordinates of shape {shape} don't match axis {axis}, of length {length}");
            }
            // Integers are subtracted first, since time stamps have more digits than a float.
            let dtype = if coordinates.dtype().is_integer() { DType::Int64 } else { coordinates.dtype() };
            let mut steps = coordinates.astype(dtype)?.diff(1, 0, None, None)?.or_default_float()?;
            if dtype.is_integer() {
                // A step too long for an integer has no such digits to lose.
                let rough = coordinates.astype(steps.dtype())?.diff(1, 0, None, None)?;
                steps = try_where(rough.abs().less(2f64.powi(62)), steps, rough)?;
            }
            let steps = steps.before_axes(f.ndim() - 1 - axis);
            let step = |nth| steps.narrowed(0, nth, 1, 1);
            let [behind, ahead] = steps.neighbours(0);
            let uneven = parabola_slope(inner(1), (inner(0), -behind), (inner(2), ahead.clone()));
            // With even steps the centre has no weight, so a NaN there must not count.
            let middle = try_where(steps.equal(step(0)).all(..)?, (inner(2) - inner(0)) / (ahead * 2), uneven)?;
            let (head, tail) = (step(0), step(length - 2));
            if edge_order == 1 {
                [(first(1) - first(0)) / head, middle, (last(0) - last(1)) / tail]
            } else {
                let (far_head, far_tail) = (&head + step(1), &tail + step(length - 3));
                let start = parabola_slope(first(0), (first(1), head), (first(2), far_head));
                [start, middle, parabola_slope(last(0), (last(1), -tail), (last(2), -far_tail))]
            }
        }
        _ => {
            let step = match spacing {
                Input::Array(step) => step.or_default_float()?,
                number => Array::from_input(NAME, number, f.dtype().real(), runtime)?,
            };
            let [start, end] = match edge_order {
                1 => [first(1) - first(0), last(0) - last(1)],
                _ => [first(1) * 2 - first(0) * 1.5 - first(2) * 0.5, last(0) * 1.5 - last(1) * 2 + last(2) * 0.5],
            };
            [start / &step, (inner(2) - inner(0)) / (&step * 2), end / &step]
        }
    };
    concat(slopes, axis as isize)?.convert(NAME, f.dtype())
}

/// The slope at a point of the parabola through it and two others, each given as a value and a signed distance.
fn parabola_slope(value: Array, (f1, d1): (Array, Array), (f2, d2): (Array, Array)) -> Array {
    value * (-(&d1 + &d2) / (&d1 * &d2)) + f1 * (&d2 / (&d1 * (&d2 - &d1))) + f2 * (&d1 / (&d2 * (&d1 - &d2)))
}

fn unwrap(phases: &Array, given: Input, discontinuity: Option<f64>, axis: usize) -> Result<Array> {
    phases.require_order("unwrap")?;
    let period = match given {
        Input::Scalar(period @ (Scalar::Int(_) | Scalar::Float(_))) => period,
        Input::Array(period) if period.ndim() == 0 && !period.dtype().is_complex() => period.to_scalars()?[0],
        _ => bail!(DType, "unwrap: the period must be one real number, not {}", describe(&[given])),
    };
    let dtypes = [phases.dtype()].into_iter().chain(given.array().map(Array::dtype));
    let dtype = common_type(dtypes, given.scalar(), phases.device());
    let jumps = phases.diff(1, axis as isize, None, None)?.astype(dtype)?;
    // Only where half a period is a possible jump can one be turned either way.
    let (low, high, can_tie) = match period {
        Scalar::Int(period) if dtype.is_integer() => {
            (Scalar::Int(-period.div_euclid(2)), Scalar::Int(period.div_euclid(2)), period % 2 == 0)
        }
        _ => (Scalar::Float(period.parts().0 / -2.0), Scalar::Float(period.parts().0 / 2.0), true),
    };
    let (low, high) = (Input::Scalar(low), Input::Scalar(high));
    let mut wrapped = jumps.try_subtract(low)?.try_remainder(Input::Scalar(period))?.try_add(low)?;
    if can_tie {
        wrapped = try_where(wrapped.equal(low) & jumps.greater(0), high, &wrapped)?;
    }
    let is_small = jumps.abs().less(discontinuity.unwrap_or(period.parts().0 / 2.0));
    let corrections = try_where(is_small, 0, wrapped - jumps)?.cumulative_sum(axis as isize)?;
    let (start, [_, rest]) = (phases.narrowed(axis, 0, phases.shape()[axis].min(1), 1), phases.neighbours(axis));
    concat([start.astype(dtype)?, (rest + corrections).astype(dtype)?], axis as isize)
}
