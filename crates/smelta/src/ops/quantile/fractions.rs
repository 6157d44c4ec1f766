//! The quantiles that are asked for, and how to find them in sorted rows.

use smelta_core::{Class, DType, Result, Scalar, Shape, ShapeText, bail};

use super::Counts;
use super::method::QuantileMethod;
use crate::operand::Input;
use crate::ops::layouts::check_shape;
use crate::ops::promote::{common_type, describe};
use crate::{Array, Axes, Order, s, stack, try_where};

/// What an order statistic makes of NaN.
#[derive(Clone, Copy, PartialEq)]
pub enum Nans {
    /// One makes the result NaN.
    Spread,
    /// They don't count.
    Skip,
}

/// Numbers from 0 to 1, on the host.
pub struct Fractions {
    /// That of the function, for its errors.
    name: &'static str,
    values: Vec<f64>,
    shape: Shape,
    /// A lone number has none of its own.
    dtype: Option<DType>,
    are_whole: bool,
}

impl Fractions {
    /// From numbers that go from 0 to `whole`.
    pub fn new(name: &'static str, q: Input, whole: f64) -> Result<Self> {
        let (numbers, class) = match q {
            Input::Array(q) => (q.to_scalars()?, q.dtype().class()),
            Input::Scalar(q) => (vec![q], q.class()),
        };
        if class == Class::Complex {
            bail!(DType, "{name}: q must be real, not {}", describe(&[q]));
        }
        if let Some(q) = numbers.iter().find(|q| !(0.0..=whole).contains(&q.parts().0)) {
            bail!(InvalidArgument, "{name}: q must be from 0 to {whole}, not {q}");
        }
        let are_whole = class < Class::Float && whole == 1.0;
        let dtype = q.array().map(|q| if class == Class::Float || are_whole { q.dtype() } else { DType::Float64 });
        let precision = dtype.filter(|dtype| dtype.is_float()).unwrap_or(DType::Float64);
        let fraction =
            |q: &Scalar| Scalar::from_bytes(&Scalar::Float(q.parts().0 / whole).to_bits(precision), precision);
        let values = numbers.iter().map(|q| fraction(q).parts().0).collect();
        Ok(Self { name, values, shape: q.array().map_or(&[][..], Array::shape).into(), dtype, are_whole })
    }

    /// As [`Array::quantile`].
    pub fn quantiles(&self, x: &Array, axes: &Axes, method: QuantileMethod, nans: Nans) -> Result<Array> {
        if nans == Nans::Skip && x.size() == 0 {
            return x.mean(axes.clone());
        }
        let (rows, shape) = self.rows_of(x, axes)?;
        let dtype = common_type([x.dtype()].into_iter().chain(self.dtype), [Scalar::Float(0.0)], x.device());
        let is_discrete = method.is_discrete() || method == QuantileMethod::Linear && self.are_whole;
        let (sorted, found) = match rows.counts(nans)? {
            Counts::Same(count) => {
                let positions: Vec<f64> = self.values.iter().map(|&q| method.position(q, count)).collect();
                let sorted = rows.sorted_about(&positions)?;
                let column = |value: &dyn Fn(f64) -> f64, dtype: DType| {
                    let values: Vec<_> = positions.iter().map(|&position| Scalar::Float(value(position))).collect();
                    Array::from_scalars(&values, dtype, x.device())
                };
                let elements = |place: &dyn Fn(f64) -> f64| match positions[..] {
                    [only] => sorted.slice(s![NewAxis, .., place(only) as usize]),
                    _ => sorted.transpose().take_in_range(&column(place, DType::Int64)?, 0),
                };
                let mut found = elements(&f64::floor)?;
                if !is_discrete {
                    let above = elements(&|position| (position.floor() + 1.0).min((count - 1) as f64))?;
                    let is_past_half = column(&|position| f64::from(position.fract() >= 0.5), DType::Bool)?;
                    let step = column(&|position| position - position.round(), dtype)?;
                    found = between(found, above, is_past_half.expand_dims(1)?, step.expand_dims(1)?)?;
                }
                (sorted, found)
            }
            Counts::Each(counts) => {
                let (sorted, real) = (rows.sorted_rows(Order::Ascending)?, x.device().default_float());
                let positions = method.positions(&self.to_vector(real, x)?, &counts.astype(real)?);
                // A float32 may have been rounded past the end.
                let elements = |places: Array| {
                    sorted.take_from_rows_in_range(&places.astype(DType::Int64)?.minimum(&counts - 1).maximum(0))
                };
                let (floors, share) = (positions.floor(), &positions - positions.floor());
                let mut found = elements(floors.clone())?;
                if !is_discrete {
                    let is_past_half = share.greater_equal(0.5);
                    let step = (share - &is_past_half).astype(dtype)?;
                    found = between(found, elements(floors + 1)?, is_past_half, step)?;
                }
                (sorted, found.transpose())
            }
        };
        sorted.finish_statistic(found, &shape, nans)
    }

    /// As [`Array::weighted_quantile`].
    pub fn weighted_quantiles(&self, x: &Array, weights: &Array, axes: &Axes, nans: Nans) -> Result<Array> {
        let (name, real) = (self.name, x.device().default_float());
        let weights = x.aligned_weights(name, weights, axes)?.convert(name, real)?;
        let (rows, shape) = self.rows_of(x, axes)?;
        let (by_rows, _) = weights.broadcast_to(x.shape())?.merged_into_rows(name, axes)?;
        let (sorted, mut shares) = rows.sorted_rows_with(Some(&by_rows), Order::Ascending)?;
        if nans == Nans::Skip {
            shares = try_where(sorted.isnan(), 0, shares)?;
        }
        let running = shares.cumulative_sum(1)?;
        let totals = running.slice(s![.., -1..])?;
        let is_all_skipped = sorted.slice(s![.., ..1])?.isnan() & (nans == Nans::Skip);
        let is_useless = !(totals.isfinite() & totals.greater(0) | is_all_skipped);
        match stack([weights.less(0).any(..)?, is_useless.any(..)?], 0)?.to_vec::<bool>()?[..] {
            [true, _] => bail!(InvalidArgument, "{name}: the weights can't be negative"),
            [_, true] => bail!(InvalidArgument, "{name}: the weights must be finite, and not all zero"),
            _ => {}
        }
        // As in NumPy, the shares are compared in the precision of the fractions.
        let precision = self.dtype.filter(|dtype| dtype.is_float() && dtype.size() < real.size()).unwrap_or(real);
        let cdf = (running / totals).astype(precision)?.expand_dims(1)?;
        // Even the quantile 0 is an element that has some weight.
        let is_short = cdf.less(self.to_vector(precision, x)?.expand_dims(1)?) | cdf.equal(0);
        let places = is_short.sum(2)?.minimum(rows.shape()[1] - 1);
        sorted.finish_statistic(sorted.take_from_rows_in_range(&places)?.transpose(), &shape, nans)
    }

    /// A matrix with a row for each slice, and the shape of all the results.
    fn rows_of(&self, x: &Array, axes: &Axes) -> Result<(Array, Shape)> {
        x.require_order(self.name)?;
        x.require_order(self.name)?;
        let (name, (rows, mut shape)) = (self.name, x.merged_into_rows(self.name, axes)?);
        if rows.shape()[1] == 0 {
            bail!(Shape, "{name}: there are no elements to choose from in the shape {}", ShapeText(x.shape()));
        }
        shape.insert_from_slice(0, &self.shape);
        check_shape(name, &shape)?;
        Ok((rows, shape))
    }

    fn to_vector(&self, dtype: DType, beside: &Array) -> Result<Array> {
        let values: Vec<_> = self.values.iter().copied().map(Scalar::Float).collect();
        Array::from_scalars(&values, dtype, beside.device())
    }
}

/// A step from the nearer of two elements, which keeps the result between them. It has the step's type.
fn between(below: Array, above: Array, is_past_half: Array, step: Array) -> Result<Array> {
    // Integers would wrap.
    let gap_type = if below.dtype().is_float() { below.dtype() } else { step.dtype() };
    let gap = above.astype(gap_type)? - below.astype(gap_type)?;
    Ok(try_where(is_past_half, above, below)?.astype(step.dtype())? + gap * step)
}
