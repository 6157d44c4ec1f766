//! Linear interpolation.

use smelta_core::{DType, Result, ShapeText, bail};

use super::promote::common_runtime;
use crate::internal::is_quick_to_read;
use crate::operand::Input;
use crate::{Array, Order, PadMode, Side, concat, s, sort_by_key, try_where};

const NAME: &str = "interp";

impl Array {
    /// The values at these points of the straight lines through the knots `xp`, which ascend, and `fp`.
    ///
    /// Beyond the knots it is `left` or `right`, which broadcast, or else the nearest knot's value. The result has the
    /// default float, or its complex type if `fp` is complex.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let vector = |values: &[f64]| Array::from_slice(values, [values.len()], &Device::cpu());
    /// let (xp, fp) = (vector(&[0.0, 1.0])?, vector(&[10.0, 20.0])?);
    /// assert_eq!(vector(&[0.5, 3.0])?.interp(&xp, &fp, None, None)?.to_vec::<f64>()?, [15.0, 20.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn interp(&self, xp: &Self, fp: &Self, left: Option<&Self>, right: Option<&Self>) -> Result<Self> {
        let [x, xp, fp] = operands(self, xp, fp)?;
        if left.or(right).is_none()
            && let Some(lines) = PlainLines::new(&xp, &fp, x.size())?
        {
            return lines.at(&x, &xp, &fp);
        }
        // Beyond the knots, both ends of a point's segment are the nearest one.
        let passed = xp.searchsorted(&x, Side::Right)?;
        let ends = [(&passed - 1).maximum(0), passed.minimum(xp.size() - 1)];
        let at_ends =
            |knots: &Self| Result::<_>::Ok([knots.take_in_range(&ends[0], 0)?, knots.take_in_range(&ends[1], 0)?]);
        let ([x0, x1], [f0, f1]) = (at_ends(&xp)?, at_ends(&fp)?);

        let line = |f0: Self, f1: Self| {
            let slope = (&f1 - &f0) / (&x1 - &x0);
            let (forwards, backwards) = (&slope * (&x - &x0) + &f0, &slope * (&x - &x1) + &f1);
            // An infinite value spoils the line from one end, but may not from the other.
            let line = try_where(forwards.isnan(), try_where(f0.equal(&f1), &f0, backwards)?, forwards)?;
            try_where(x.equal(&x0), f0, line)
        };
        let mut values = line(f0.real(), f1.real())?;
        if fp.dtype().is_complex() {
            values = Self::from_parts(values, line(f0.imag(), f1.imag())?);
        }
        if let Some(left) = left {
            values = try_where(x.less(&x0), left.convert(NAME, fp.dtype())?, values)?;
        }
        if let Some(right) = right {
            values = try_where(x.greater(&x1), right.convert(NAME, fp.dtype())?, values)?;
        }
        // As in NumPy, a single knot gives its value even at NaN.
        if xp.size() > 1 { try_where(x.isnan(), x, values) } else { Ok(values) }
    }

    /// As [`Array::interp`], where the points and `xp` wrap around at `period`. The knots may come in any order.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let vector = |values: &[f64]| Array::from_slice(values, [values.len()], &Device::cpu());
    /// let (xp, fp) = (vector(&[90.0, -90.0])?, vector(&[1.0, 3.0])?);
    /// assert_eq!(vector(&[0.0, 450.0])?.interp_periodic(&xp, &fp, 360.0)?.to_vec::<f64>()?, [2.0, 1.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn interp_periodic(&self, xp: &Self, fp: &Self, period: f64) -> Result<Self> {
        let ([x, xp, fp], period) = (operands(self, xp, fp)?, period.abs());
        if period == 0.0 {
            bail!(InvalidArgument, "{NAME}: the period can't be zero");
        }
        let (xp, fp) = sort_by_key(&(xp % period), &fp, 0, Order::Ascending)?;
        let xp = concat([&(xp.slice(s![-1..])? - period), &xp, &(xp.slice(s![..1])? + period)], 0)?;
        (x % period).interp(&xp, &fp.pad([(1, 1)], PadMode::Wrap)?, None, None)
    }
}

/// Knots on the host, between which no line has a special case.
struct PlainLines {
    places: Vec<f64>,
    values: Vec<f64>,
    /// The slope after each.
    slopes: Vec<f64>,
}

impl PlainLines {
    /// It doesn't look if the knots outnumber the points.
    fn new(xp: &Array, fp: &Array, points: usize) -> Result<Option<Self>> {
        let are_few = (2..=points).contains(&xp.size()) && fp.dtype() == DType::Float64;
        if !(are_few && is_quick_to_read(xp) && is_quick_to_read(fp)) {
            return Ok(None);
        }
        let (places, values) = (xp.to_vec::<f64>()?, fp.to_vec::<f64>()?);
        let mut slopes = vec![0.0; places.len()];
        for (nth, slope) in slopes[..places.len() - 1].iter_mut().enumerate() {
            let run = places[nth + 1] - places[nth];
            *slope = (values[nth + 1] - values[nth]) / run;
            if !(run > 0.0 && run.is_finite() && slope.is_finite()) {
                return Ok(None);
            }
        }
        // At its own knot, a sum would lose the sign of −0.
        let has_negative_zero = values.iter().any(|&value| value == 0.0 && value.is_sign_negative());
        Ok((!has_negative_zero).then_some(Self { places, values, slopes }))
    }

    /// The values at `x`, given the arrays that the knots came from.
    fn at(&self, x: &Array, xp: &Array, fp: &Array) -> Result<Array> {
        let Self { places, values, slopes } = self;
        let (first, last) = (places[0], places[places.len() - 1]);
        // For a few points, the formula's dozen steps would take several times as long as its arithmetic.
        if is_quick_to_read(x) {
            let mut points = x.to_vec::<f64>()?;
            for point in &mut points {
                let x = point.clamp(first, last);
                let nth = places[1..].partition_point(|&place| place <= x);
                *point = slopes[nth] * (x - places[nth]) + values[nth];
            }
            return Array::from_slice(&points, x.shape(), x.device());
        }
        let x = x.maximum(first).minimum(last);
        let nth = xp.narrowed(0, 1, xp.size() - 1, 1).searchsorted(&x, Side::Right)?;
        let at_start = |knots: &Array| knots.take_in_range(&nth, 0);
        Ok(at_start(&Array::from_slice(slopes, xp.shape(), x.device())?)? * (&x - at_start(xp)?) + at_start(fp)?)
    }
}

/// The three, checked, in the types in which they are combined.
fn operands(x: &Array, xp: &Array, fp: &Array) -> Result<[Array; 3]> {
    common_runtime(NAME, &[x, xp, fp].map(Input::Array))?;
    if xp.ndim() != 1 || xp.shape() != fp.shape() || xp.size() == 0 {
        let (xp, fp) = (ShapeText(xp.shape()), ShapeText(fp.shape()));
        bail!(Shape, "{NAME}: xp and fp must be vectors of one length, not empty: they are {xp} and {fp}");
    }
    let real = x.device().default_float();
    let dtype = if fp.dtype().is_complex() { real.promote(DType::Complex64) } else { real };
    Ok([x.convert(NAME, real)?, xp.convert(NAME, real)?, fp.convert(NAME, dtype)?])
}
