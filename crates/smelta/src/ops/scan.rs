//! Running folds.

use smelta_core::{Class, DType, Reduction, Result, Shape};

use super::axes::resolve_axis;
use super::primitives;
use crate::operand::Input;
use crate::{Array, concat, try_where};

/// The running folds along an axis. Each element is included in its own result.
impl Array {
    /// The running sum, in blocks, so that float error grows slowly. Bools and integers are summed in 64 bits.
    ///
    /// ```
    /// use smelta::{Array, Device};
    ///
    /// let x = Array::from_slice(&[3i64, 1, 4], [3], &Device::default())?;
    /// assert_eq!(x.cumulative_sum(0)?.to_vec::<i64>()?, [3, 4, 8]);
    /// assert_eq!(x.cumulative_max(0)?.to_vec::<i64>()?, [3, 3, 4]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn cumulative_sum(&self, axis: isize) -> Result<Self> {
        cumulative(self, Reduction::Sum, axis, None, false)
    }

    /// The running product. Bools and integers are multiplied in 64 bits. For floats it waits for the device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[2, 1, 4, 3], [4], &Device::cpu())?;
    /// assert_eq!(x.cumulative_prod(0)?.to_vec::<i64>()?, [2, 2, 8, 24]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn cumulative_prod(&self, axis: isize) -> Result<Self> {
        cumulative(self, Reduction::Prod, axis, None, false)
    }

    /// The least element so far, which is NaN from the first NaN on.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[2, 1, 4, 3], [4], &Device::cpu())?;
    /// assert_eq!(x.cumulative_min(0)?.to_vec::<i32>()?, [2, 1, 1, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn cumulative_min(&self, axis: isize) -> Result<Self> {
        cumulative(self, Reduction::Min, axis, None, false)
    }

    /// The greatest element so far, which is NaN from the first NaN on.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[2, 1, 4, 3], [4], &Device::cpu())?;
    /// assert_eq!(x.cumulative_max(0)?.to_vec::<i32>()?, [2, 2, 4, 4]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn cumulative_max(&self, axis: isize) -> Result<Self> {
        cumulative(self, Reduction::Max, axis, None, false)
    }
}

/// A running fold of `x`, converted to `dtype` first. With `include_initial`, the fold of no elements comes first.
pub fn cumulative(x: &Array, op: Reduction, axis: isize, dtype: Option<DType>, include_initial: bool) -> Result<Array> {
    let op = op.of_values();
    let (name, is_total) = (format!("cumulative_{}", op.name()), matches!(op, Reduction::Sum | Reduction::Prod));
    let place = resolve_axis(&name, axis, x.ndim())?;
    let dtype = dtype.unwrap_or(if is_total { x.total_type() } else { x.dtype() });
    let x = x.convert(&name, dtype)?;
    if !is_total {
        x.require_order(&name)?;
    }
    let (scanned_op, scanned_type) = match (op, dtype.class()) {
        (Reduction::Sum, Class::Bool) => (Reduction::Max, dtype),
        (Reduction::Prod, Class::Bool) => (Reduction::Min, dtype),
        // The low bits of a sum or a product depend only on the low bits of its terms.
        (_, Class::Signed | Class::Unsigned) if is_total && dtype.size() < 4 => (op, DType::Int32),
        _ if dtype == DType::Float16 => (op, DType::Float32),
        _ => (op, dtype),
    };
    let running = match x.size() == 0 || x.shape()[place] == 1 {
        true => x,
        false if op == Reduction::Prod && dtype.class() >= Class::Float => {
            float_products(&x.astype(scanned_type)?, place)?.astype(dtype)?
        }
        false => primitives::scan(&x.astype(scanned_type)?, scanned_op, place)?.astype(dtype)?,
    };
    if !include_initial {
        return Ok(running);
    }
    let mut shape = Shape::from_slice(running.shape());
    shape[place] = 1;
    concat([Array::full(shape, Input::Scalar(op.identity(dtype)), dtype, running.device())?, running], axis)
}

/// A device that multiplies in blocks may see a block's own product overflow or vanish, though no running product does.
/// Or it may meet one that has reached 0 or infinity with such a block, and make NaN. Both are mended here.
fn float_products(x: &Array, axis: usize) -> Result<Array> {
    let running = primitives::scan(x, Reduction::Prod, axis)?;
    if !is_special(&running).any(..)?.item::<bool>()? {
        return Ok(running);
    }
    let (before, after) = (part(&running, axis, 0), part(&running, axis, 1));
    let is_early = is_special(&after) & !is_special(&(before * part(x, axis, 1)));
    if !(is_early.any(..)? | running.isnan().any(..)?).item::<bool>()? {
        return Ok(running);
    }
    let running = scaled_products(x, axis)?;
    // A product that has reached 0 or infinity stays there. From that place on only signs and special values matter.
    let specials = primitives::scan(&is_special(&running).astype(DType::Int64)?, Reduction::Sum, axis)?;
    let (is_before, is_first) = (specials.equal(0), specials.equal(1) & is_special(&running));
    let factors = try_where(&is_before, 1, try_where(&is_first, &running, try_where(is_special(x), x, x.sign())?)?)?;
    try_where(is_before | is_first, running, primitives::scan(&factors, Reduction::Prod, axis)?)
}

/// The running products, from factors that are scaled by powers of two so that every product of theirs is near 1.
fn scaled_products(x: &Array, axis: usize) -> Result<Array> {
    let logarithms = try_where(is_special(x), 0, x.abs().astype(x.device().default_float())?.log2())?;
    let exponents = primitives::scan(&logarithms, Reduction::Sum, axis)?.round();
    let mut shape = Shape::from_slice(x.shape());
    shape[axis] = 1;
    let earlier =
        concat([Array::zeros(shape, exponents.dtype(), x.device())?, part(&exponents, axis, 0)], axis as isize)?;
    let products = primitives::scan(&times_power_of_two(x, &(earlier - &exponents))?, Reduction::Prod, axis)?;
    times_power_of_two(&products, &exponents)
}

/// By constant factors, since a device's `pow` needn't be exact, and the power alone may be out of range.
fn times_power_of_two(x: &Array, exponents: &Array) -> Result<Array> {
    if x.dtype().is_complex() {
        return Ok(Array::from_parts(
            times_power_of_two(&x.real(), exponents)?,
            times_power_of_two(&x.imag(), exponents)?,
        ));
    }
    // Four of the longest steps cross the type's whole range.
    let longest = if x.dtype().is_double() { 9 } else { 6 };
    let (mut scaled, mut left, is_down) = (x.clone(), exponents.abs(), exponents.less(0));
    for step in [longest; 3].into_iter().chain((0..=longest).rev()).map(|bit| 1 << bit) {
        let is_taken = left.greater_equal(step);
        let stepped = try_where(&is_down, &scaled * 2f64.powi(-step), &scaled * 2f64.powi(step))?;
        (scaled, left) = (try_where(&is_taken, stepped, &scaled)?, try_where(&is_taken, &left - step, &left)?);
    }
    Ok(scaled)
}

fn is_special(values: &Array) -> Array {
    !values.isfinite() | values.equal(0)
}

/// All but one place along an axis, from `start`, which is 0 or 1.
fn part(x: &Array, axis: usize, start: usize) -> Array {
    let mut layout = x.layout().clone();
    layout.narrow(axis, start, x.shape()[axis] - 1, 1);
    x.with_layout(layout)
}
