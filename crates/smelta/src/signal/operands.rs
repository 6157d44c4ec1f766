//! The types, devices and axes of operands.

use smelta_core::{Class, DType, Result, Shape, ShapeText, bail};

use crate::ops::axes::resolve_axis;
use crate::ops::promote::common_type;
use crate::{Array, Device};

/// The most coefficients that are designed for one filter.
const MAX_DESIGNED: usize = 1 << 25;

/// The type in which operands are filtered on a device. Integers give its default float, and float16 gives float32.
pub(super) fn inexact_type(dtypes: impl IntoIterator<Item = DType>, device: &Device) -> DType {
    let common = common_type(dtypes, [], device);
    if common.class() < Class::Float { device.default_float() } else { common.promote(DType::Float32) }
}

/// An axis from the first, and the array with that axis last.
pub(super) fn as_rows(name: &str, x: &Array, axis: isize) -> Result<(usize, Array)> {
    if x.ndim() == 0 {
        bail!(Shape, "{name}: x must be at least 1-D");
    }
    Ok((resolve_axis(name, axis, x.ndim())?, x.moveaxis(axis, -1)?))
}

/// Coefficients in a type that a device has, on that device.
pub(super) fn brought(coefficients: &Array, dtype: DType, device: &Device) -> Result<Array> {
    match coefficients.device().nearest_supported(dtype) == dtype {
        true => coefficients.astype(dtype)?.to_device(device),
        false => coefficients.to_device(device)?.astype(dtype),
    }
}

pub(super) fn require_vector(name: &str, what: &str, array: &Array) -> Result<()> {
    if array.ndim() != 1 || array.size() == 0 {
        bail!(Shape, "{name}: {what} must be 1-D with non-zero length, and has the shape {}", ShapeText(array.shape()));
    }
    Ok(())
}

pub(super) fn require_designable(name: &str, taps: usize) -> Result<()> {
    if taps > MAX_DESIGNED {
        bail!(InvalidArgument, "{name}: {taps} coefficients are more than the limit of {MAX_DESIGNED}");
    }
    Ok(())
}

pub(super) fn on_cpu(values: &[f64]) -> Result<Array> {
    Array::from_slice(values, [values.len()], &Device::cpu())
}

/// An array as rows along its last axis, which it has.
pub(super) trait Rows {
    fn length(&self) -> usize;
    /// The lengths of the other axes.
    fn leading(&self) -> &[usize];
    /// Those, and then some more.
    fn leading_and(&self, last: &[usize]) -> Shape;
    /// Consecutive places of each row.
    fn part(&self, first: usize, count: usize) -> Array;
    fn reversed(&self) -> Array;
    fn padded_with_zeros(&self, before: usize, after: usize) -> Result<Array>;
    /// Widths that pad the rows alone.
    fn widths(&self, before: usize, after: usize) -> Vec<(usize, usize)>;
    /// The windows of `width` that start `hop` apart, along a new axis before the last.
    fn frames(&self, width: usize, hop: usize) -> Result<Array>;
    /// The places along a row, less `origin`, in the rows' real type.
    fn places(&self, origin: f64) -> Result<Array>;
}

impl Rows for Array {
    fn length(&self) -> usize {
        self.shape()[self.ndim() - 1]
    }

    fn leading(&self) -> &[usize] {
        &self.shape()[..self.ndim() - 1]
    }

    fn leading_and(&self, last: &[usize]) -> Shape {
        self.leading().iter().chain(last).copied().collect()
    }

    fn part(&self, first: usize, count: usize) -> Array {
        self.narrowed(self.ndim() - 1, first, count, 1)
    }

    fn reversed(&self) -> Array {
        self.narrowed(self.ndim() - 1, self.length().saturating_sub(1), self.length(), -1)
    }

    fn padded_with_zeros(&self, before: usize, after: usize) -> Result<Array> {
        self.pad_constant(self.widths(before, after), 0)
    }

    fn widths(&self, before: usize, after: usize) -> Vec<(usize, usize)> {
        self.leading().iter().map(|_| (0, 0)).chain([(before, after)]).collect()
    }

    fn frames(&self, width: usize, hop: usize) -> Result<Array> {
        let windows = self.sliding_window_view([width], -1)?;
        Ok(windows.narrowed(self.ndim() - 1, 0, (self.length() - width) / hop + 1, hop as isize))
    }

    fn places(&self, origin: f64) -> Result<Array> {
        (self.counter(&[self.length()]) - origin).astype(self.dtype().real())
    }
}

/// A product that is linear in each of two operands of one precision, from one that takes only real ones.
pub(super) fn by_parts(x: &Array, y: &Array, product: &dyn Fn(&Array, &Array) -> Result<Array>) -> Result<Array> {
    Ok(match (x.dtype().is_complex(), y.dtype().is_complex()) {
        (false, false) => product(x, y)?,
        (true, false) => Array::from_parts(product(&x.real(), y)?, product(&x.imag(), y)?),
        (false, true) => Array::from_parts(product(x, &y.real())?, product(x, &y.imag())?),
        (true, true) => {
            let ([a, b], [c, d]) = ([x.real(), x.imag()], [y.real(), y.imag()]);
            Array::from_parts(product(&a, &c)? - product(&b, &d)?, product(&a, &d)? + product(&b, &c)?)
        }
    })
}

/// The type with the precision of `dtype` that is complex only if the array is.
pub(super) fn with_precision(array: &Array, dtype: DType) -> DType {
    if array.dtype().is_complex() { dtype.promote(DType::Complex64) } else { dtype.real() }
}
