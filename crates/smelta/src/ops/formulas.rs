//! NumPy's further element-wise functions, for the Python module. All are formulas over the op table, so they fuse.
//! Bools and integers that must become floats take the default float.

use std::f64::consts::{LN_2, PI};

use smelta_core::{Class, DType, Result, bail};

use super::promote::{common_runtime, common_shape, common_type, common_type_of};
use crate::operand::Input;
use crate::{Array, Device, try_where, where_};

/// The operands, which broadcast, in a type that follows from their common one.
fn settled<const N: usize>(
    name: &str,
    operands: [Input; N],
    choose: impl FnOnce(DType, &Device) -> Result<DType>,
) -> Result<[Array; N]> {
    let runtime = common_runtime(name, &operands)?;
    common_shape(name, &operands)?;
    let dtype = choose(common_type_of(&operands, &runtime.device), &runtime.device)?;
    let arrays = operands.map(|operand| Array::from_input(name, operand, dtype, runtime));
    match arrays.iter().find_map(|array| array.as_ref().err()) {
        Some(error) => Err(error.clone()),
        None => Ok(arrays.map(|array| array.expect("none failed"))),
    }
}

fn promoted<const N: usize>(name: &str, operands: [Input; N]) -> Result<[Array; N]> {
    settled(name, operands, |dtype, _| Ok(dtype))
}

pub(super) fn inexact<const N: usize>(name: &str, operands: [Input; N]) -> Result<[Array; N]> {
    settled(name, operands, |dtype, device| Ok(inexact_type(dtype, device)))
}

fn real<const N: usize>(name: &str, operands: [Input; N]) -> Result<[Array; N]> {
    settled(name, operands, |dtype, _| real_type(name, dtype))
}

pub(crate) fn floats<const N: usize>(name: &str, operands: [Input; N]) -> Result<[Array; N]> {
    settled(name, operands, |dtype, device| real_type(name, inexact_type(dtype, device)))
}

fn inexact_type(dtype: DType, device: &Device) -> DType {
    if dtype.class() < Class::Float { device.default_float() } else { dtype }
}

pub(super) fn real_type(name: &str, dtype: DType) -> Result<DType> {
    if dtype.is_complex() {
        bail!(DType, "{name}: the operands must be real, not {dtype}");
    }
    Ok(dtype)
}

/// The nearest whole number, as a float.
pub fn rint(operands: [Input; 1]) -> Result<Array> {
    inexact("rint", operands)?[0].try_round()
}

/// The absolute value, as a float.
pub fn fabs(operands: [Input; 1]) -> Result<Array> {
    floats("fabs", operands)?[0].try_abs()
}

/// A power in at least the default float.
pub fn float_power(operands: [Input; 2]) -> Result<Array> {
    let widened = |dtype, device: &Device| Ok(common_type([dtype, device.default_float()], [], device));
    let [base, exponent] = settled("float_power", operands, widened)?;
    base.try_pow(exponent)
}

/// `log2(2ᵃ + 2ᵇ)`, without overflow.
pub fn logaddexp2(operands: [Input; 2]) -> Result<Array> {
    let [a, b] = floats("logaddexp2", operands)?;
    let ratio = (-(&a - &b).abs()).exp2();
    try_where(a.equal(&b), &a + 1, a.maximum(&b) + ratio.log1p() / LN_2)
}

/// The remainder with the sign of the dividend.
pub fn fmod(operands: [Input; 2]) -> Result<Array> {
    let [a, b] = real("fmod", operands)?;
    if a.dtype().is_float() {
        return (a.abs() % b.abs()).try_copysign(&a);
    }
    let floored = a.try_remainder(&b)?;
    try_where(floored.not_equal(0) & a.less(0).not_equal(b.less(0)), floored.try_subtract(&b)?, &floored)
}

/// The fraction and the whole part, both with the number's sign.
pub fn modf(x: &Array) -> Result<[Array; 2]> {
    let [x] = floats("modf", [Input::Array(x)])?;
    let whole = x.trunc();
    Ok([where_(x.isinf(), 0, &x - &whole).copysign(&x), whole])
}

/// The least common multiple of the magnitudes.
pub fn lcm(operands: [Input; 2]) -> Result<Array> {
    let [a, b] = promoted("lcm", operands)?;
    if !a.dtype().is_integer() {
        bail!(DType, "lcm isn't defined for {}", a.dtype());
    }
    // Of signed integers, the least is its own magnitude. Its quotients then wrap just as the product does.
    Ok(a.floor_divide(a.gcd(&b)).abs() * b.abs())
}

/// The first times 2 to the power of the second.
pub fn ldexp([x, powers]: [Input; 2]) -> Result<Array> {
    let runtime = common_runtime("ldexp", &[x, powers])?;
    let dtype = x.array().map_or(runtime.device.default_float(), Array::dtype);
    Array::from_input("ldexp", x, dtype, runtime)?.ldexp(powers)
}

/// Degrees as radians.
pub fn deg2rad(operands: [Input; 1]) -> Result<Array> {
    floats("deg2rad", operands)?[0].try_multiply(PI / 180.0)
}

/// Radians as degrees.
pub fn rad2deg(operands: [Input; 1]) -> Result<Array> {
    floats("rad2deg", operands)?[0].try_multiply(180.0 / PI)
}

/// `sin(πx) / (πx)`, and 1 at zero.
pub fn sinc(operands: [Input; 1]) -> Result<Array> {
    let turn = PI * &inexact("sinc", operands)?[0];
    try_where(turn.equal(0), 1, turn.sin() / &turn)
}

/// Whether it is positive infinity.
pub fn isposinf(operands: [Input; 1]) -> Result<Array> {
    real("isposinf", operands)?[0].try_equal(f64::INFINITY)
}

/// Whether it is negative infinity.
pub fn isneginf(operands: [Input; 1]) -> Result<Array> {
    real("isneginf", operands)?[0].try_equal(f64::NEG_INFINITY)
}

/// Whether the imaginary part is zero.
pub fn isreal(operands: [Input; 1]) -> Result<Array> {
    promoted("isreal", operands)?[0].imag().try_equal(false)
}

/// Whether it isn't.
pub fn iscomplex(operands: [Input; 1]) -> Result<Array> {
    promoted("iscomplex", operands)?[0].imag().try_not_equal(false)
}
