//! Settling the device, shape and type that some operands share.

use smelta_core::{Class, DType, Result, Scalar, Shape, ShapeText, bail};

use super::layouts;
use crate::graph::Source;
use crate::operand::Input;
use crate::runtime::Runtime;
use crate::{Array, Device};

/// The device of the arrays among `operands`.
pub(crate) fn common_runtime(name: &str, operands: &[Input]) -> Result<&'static Runtime> {
    let mut arrays = operands.iter().filter_map(|operand| operand.array());
    let Some(first) = arrays.next() else { bail!(DType, "{name}: at least one operand must be an array") };
    if let Some(other) = arrays.find(|array| array.device() != first.device()) {
        let (first, other) = (first.device(), other.device());
        bail!(Device, "{name}: the operands are on {first} and {other}; move one with to_device");
    }
    Ok(first.runtime())
}

/// The shape to which the arrays among `operands` broadcast.
pub(super) fn common_shape(name: &str, operands: &[Input]) -> Result<Shape> {
    let shapes = || operands.iter().filter_map(|operand| operand.array()).map(Array::shape);
    let first = shapes().next().unwrap_or_default();
    if shapes().skip(1).all(|shape| shape.iter().eq(first)) {
        return Ok(Shape::from_slice(first));
    }
    layouts::broadcast_shapes(name, &shapes().collect::<Vec<_>>())
}

/// The type that a number of `class` has on its own.
pub fn weak_type(class: Class, device: &Device) -> DType {
    device.nearest_supported(match class {
        Class::Bool => DType::Bool,
        Class::Signed | Class::Unsigned => DType::Int64,
        Class::Float => DType::Float64,
        Class::Complex => DType::Complex128,
    })
}

/// The type in which NumPy combines arrays of `dtypes` with numbers, as far as the device has it.
pub fn common_type(
    dtypes: impl IntoIterator<Item = DType>,
    numbers: impl IntoIterator<Item = Scalar>,
    device: &Device,
) -> DType {
    // Promotion isn't associative: int8 and uint8 each fit float16, but their own promotion doesn't.
    let (mut exact, mut inexact) = (DType::Bool, None::<DType>);
    let mut smallest_float = DType::Bool;
    for dtype in dtypes {
        if dtype.class() >= Class::Float {
            inexact = Some(inexact.map_or(dtype, |seen| seen.promote(dtype)));
        } else {
            exact = exact.promote(dtype);
            smallest_float = smallest_float.promote(dtype.smallest_float());
        }
    }
    let dtype = inexact.map_or(exact, |inexact| inexact.promote(smallest_float));
    device.nearest_supported(match numbers.into_iter().map(Scalar::class).max() {
        Some(Class::Complex) if dtype.is_float() => dtype.promote(DType::Complex64),
        Some(Class::Signed) if dtype.is_integer() => dtype,
        Some(class) if class > dtype.class() => weak_type(class, device),
        _ => dtype,
    })
}

pub(crate) fn common_type_of(operands: &[Input], device: &Device) -> DType {
    let dtypes = operands.iter().filter_map(|operand| operand.array()).map(Array::dtype);
    common_type(dtypes, operands.iter().filter_map(|operand| operand.scalar()), device)
}

/// An operand as a source of `dtype`. Arrays are converted whatever is lost; a number must fit.
pub(super) fn settle(name: &str, operand: Input, dtype: DType) -> Result<Source> {
    match operand {
        Input::Array(array) if array.dtype() == dtype => Ok(array.into()),
        Input::Array(array) => Ok(Source::from(array.convert(name, dtype)?)),
        Input::Scalar(number) => {
            if number.class() == Class::Complex && !dtype.is_complex() && dtype != DType::Bool {
                bail!(DType, "{name}: the complex number {number} can't become {dtype}");
            }
            if !number.fits(dtype) {
                bail!(Overflow, "{name}: {number} is out of range for {dtype}");
            }
            Ok(Source::constant(number, dtype))
        }
    }
}

/// The operands' types and shapes, for an error message.
pub(crate) fn describe(operands: &[Input]) -> String {
    let describe = |operand: &Input| match operand {
        Input::Array(array) => format!("{} {}", array.dtype(), ShapeText(array.shape())),
        Input::Scalar(number) => number.to_string(),
    };
    operands.iter().map(describe).collect::<Vec<_>>().join(" and ")
}
