//! From a row of the op table and its operands to nodes.

use smelta_core::{Class, DType, Op, Result, Scalar, TypeRule, bail};

use super::at_hand::{AtHand, Fresh, Number, apply_at_hand};
use super::promote::{common_runtime, common_shape, common_type_of, describe, settle};
use super::{complex, select::try_where};
use crate::graph::{Action, Constant, Recipe, Source, Sources};
use crate::operand::Input;
use crate::runtime::Runtime;
use crate::{Array, Device};

pub(crate) fn apply(op: Op, operands: &[Input]) -> Result<Array> {
    if operands.len() != op.arity() {
        bail!(InvalidArgument, "{} takes {} operands, not {}", op.name(), op.arity(), operands.len());
    }
    let fresh = match *operands {
        [x] => at_hand(x).and_then(|x| apply_at_hand(op, [x])),
        [x, y] => at_hand(x).and_then(|x| apply_at_hand(op, [x, at_hand(y)?])),
        _ => None,
    };
    match fresh.map(Fresh::into_array).or_else(|| apply_to_like_floats(op, operands)) {
        Some(array) => Ok(array),
        None => promote_and_apply(op, operands),
    }
}

#[inline(always)]
fn at_hand(operand: Input) -> Option<AtHand> {
    match operand {
        Input::Array(array) => AtHand::stored(array, None),
        Input::Scalar(Scalar::Float(value)) => Some(AtHand::Number(Number::Float(value), None)),
        Input::Scalar(Scalar::Int(value)) => Some(AtHand::Number(Number::Int(value.try_into().ok()?), None)),
        Input::Scalar(_) => None,
    }
}

/// The usual case, in which there is nothing to promote, and only numbers to broadcast. On small arrays, recording is most of an operation's time.
#[inline]
fn apply_to_like_floats(op: Op, operands: &[Input]) -> Option<Array> {
    let arrays = || operands.iter().filter_map(|operand| operand.array());
    let first = arrays().find(|array| array.ndim() > 0).or(arrays().next())?;
    let dtype = first.dtype();
    let is_plain = matches!(dtype, DType::Float32 | DType::Float64)
        && !matches!(op.rule(), TypeRule::Test | TypeRule::Logical)
        && op.c_source(Class::Float).is_some()
        && op != Op::Pow;
    let is_alike = |operand: &Input| match operand {
        Input::Array(array) => {
            array.dtype() == dtype
                && std::ptr::eq(array.runtime(), first.runtime())
                && (array.ndim() == 0 || array.shape().iter().eq(first.shape()))
        }
        Input::Scalar(number) => number.class() != Class::Complex,
    };
    if !(is_plain && operands.iter().all(is_alike)) {
        return None;
    }
    let mut recipe = Recipe { action: Action::Apply(op), sources: Sources::new() };
    for &operand in operands {
        recipe.sources.push(match operand {
            Input::Array(array) => array.into(),
            Input::Scalar(number) => Source::constant(number, dtype),
        });
    }
    Some(Array::pending(first.runtime(), dtype, first.shape(), recipe))
}

fn promote_and_apply(op: Op, operands: &[Input]) -> Result<Array> {
    let name = op.name();
    let runtime = common_runtime(name, operands)?;
    let shape = common_shape(name, operands)?;
    let device = &runtime.device;
    let dtypes = operands.iter().filter_map(|operand| Some(operand.array()?.dtype()));
    let only_arrays = operands.iter().all(|operand| operand.array().is_some());
    let dtype = computing_type(op, common_type_of(operands, device), only_arrays, dtypes, device);
    if let Some(result) = special_case(op, operands, dtype) {
        return result;
    }
    if op.c_source(dtype.class()).is_none() {
        let parts = dtype.is_complex().then(|| complex::apply(op, operands, dtype)).flatten();
        return parts.unwrap_or_else(|| bail!(DType, "{name} isn't defined for {}", describe(operands)));
    }

    let mut sources = Sources::new();
    for &operand in operands {
        sources.push(widen_half(runtime, settle(name, operand, dtype)?));
    }
    let is_half = dtype == DType::Float16;
    let result = match op.rule() {
        TypeRule::Test => DType::Bool,
        _ if is_half => DType::Float32,
        _ => dtype,
    };
    let array = Array::pending(runtime, result, &shape, Recipe { action: Action::Apply(op), sources });
    Ok(if is_half && result != DType::Bool { array.unary(Op::Cast, dtype) } else { array })
}

/// The type in which `op` computes, given its operands' common type, whether each has a type of its own, and those types.
#[inline]
pub(super) fn computing_type(
    op: Op,
    common: DType,
    all_have_types: bool,
    dtypes: impl Iterator<Item = DType>,
    device: &Device,
) -> DType {
    match op.rule() {
        TypeRule::Logical => DType::Bool,
        TypeRule::Float if common.class() < Class::Float => {
            let float = dtypes.map(DType::smallest_float).reduce(DType::promote).filter(|_| all_have_types);
            device.nearest_supported(float.unwrap_or(common.smallest_float()))
        }
        TypeRule::Quotient if common.class() < Class::Float => device.default_float(),
        _ => common,
    }
}

/// Float16 is computed as float32. That has over twice the digits, so rounding back is still correct rounding.
fn widen_half(runtime: &'static Runtime, source: Source) -> Source {
    match source {
        Source::Array(view) if view.node.dtype == DType::Float16 => {
            Array::new(runtime, view).unary(Op::Cast, DType::Float32).into()
        }
        Source::Constant(Constant { bits, dtype: DType::Float16 }) => {
            Source::constant(Scalar::from_bytes(&bits, DType::Float16), DType::Float32)
        }
        other => other,
    }
}

/// The cases that the row's own expression would get wrong or do slowly.
fn special_case(op: Op, operands: &[Input], dtype: DType) -> Option<Result<Array>> {
    match (op, operands) {
        (Op::Pow, &[Input::Array(base), Input::Scalar(exponent)]) => simple_power(base, exponent, dtype),
        (Op::NextAfter, &[from, towards]) if dtype == DType::Float16 => Some(next_half(from, towards)),
        (_, &[left, right]) if op.rule() == TypeRule::Test => compare_integers(op, left, right),
        _ => None,
    }
}

fn simple_power(base: &Array, exponent: Scalar, dtype: DType) -> Option<Result<Array>> {
    let (power, 0.0) = exponent.parts() else { return None };
    if dtype.is_integer() && power < 0.0 {
        let cause = format!("pow: an integer array can't be raised to the negative power {exponent}");
        return Some(Err(smelta_core::error!(InvalidArgument, "{cause}; convert it to a float first")));
    }
    let formula: fn(&Array) -> Result<Array> = match power {
        _ if dtype == DType::Bool => return None,
        1.0 => |x| Ok(x.clone()),
        2.0 => Array::try_square,
        3.0 if dtype != DType::Float16 => |x| x.try_square()?.try_multiply(x),
        -1.0 => Array::try_reciprocal,
        0.5 if dtype.is_complex() => Array::try_sqrt,
        // Unlike the square root, the power takes −∞ to +∞ and −0 to +0.
        0.5 => |x| try_where(x.try_equal(f64::NEG_INFINITY)?, f64::INFINITY, x.try_sqrt()?.try_abs()?),
        _ => return None,
    };
    Some(base.convert("pow", dtype).and_then(|base| formula(&base)))
}

/// Steps by between a half and one and a half units in the last place, which rounds to exactly one.
fn next_half(from: Input, towards: Input) -> Result<Array> {
    let runtime = common_runtime("nextafter", &[from, towards])?;
    let widened = |operand| Array::from_input("nextafter", operand, DType::Float16, runtime)?.astype(DType::Float32);
    let (from, towards) = (widened(from)?, widened(towards)?);
    let finite = from.try_clip(-65536.0, 65536.0)?;
    let step = (finite.abs() * (1.25 / 2048.0)).maximum(0.75 * 2f64.powi(-24));
    let next = finite + step * towards.try_subtract(&from)?.sign();
    let next = try_where(from.abs().equal(2f64.powi(-24)) & next.abs().less(from.abs()), &from * 0.0, next)?;
    try_where(from.equal(&towards), towards, next)?.astype(DType::Float16)
}

/// Compares integers exactly where they have no common type.
fn compare_integers(op: Op, left: Input, right: Input) -> Option<Result<Array>> {
    let holds = |order: std::cmp::Ordering| match op {
        Op::Equal => order.is_eq(),
        Op::NotEqual => order.is_ne(),
        Op::Less => order.is_lt(),
        Op::LessEqual => order.is_le(),
        Op::Greater => order.is_gt(),
        _ => order.is_ge(),
    };
    let beyond = |array: &Array, number: i128| {
        let dtype = if array.dtype() == DType::Bool { DType::Int64 } else { array.dtype() };
        !Scalar::Int(number).fits(dtype)
    };
    let constant = |array: &Array, value| Array::full(array.shape(), value, DType::Bool, array.device());
    let unsigned = |negative: &Array, order, left: &Array, right: &Array| {
        let [left, right] = [left, right].map(|array| array.unary(Op::Cast, DType::UInt64));
        let plain = apply(op, &[Input::Array(&left), Input::Array(&right)])?;
        try_where(negative.less(0), holds(order), plain)
    };
    let signed_and_huge = |a: &Array, b: &Array| a.dtype().class() == Class::Signed && b.dtype() == DType::UInt64;
    match (left, right) {
        (Input::Array(x), Input::Scalar(Scalar::Int(y))) if beyond(x, y) => Some(constant(x, holds(0.cmp(&y)))),
        (Input::Scalar(Scalar::Int(x)), Input::Array(y)) if beyond(y, x) => Some(constant(y, holds(x.cmp(&0)))),
        (Input::Array(x), Input::Array(y)) if signed_and_huge(x, y) => Some(unsigned(x, (-1).cmp(&0), x, y)),
        (Input::Array(x), Input::Array(y)) if signed_and_huge(y, x) => Some(unsigned(y, 0.cmp(&-1), x, y)),
        _ => None,
    }
}

impl Array {
    /// One node for an operation whose operand and result types are known to suit it.
    pub(crate) fn unary(&self, op: Op, dtype: DType) -> Self {
        if op == Op::Cast && dtype == self.dtype() {
            return self.clone();
        }
        Self::pending(self.runtime(), dtype, self.shape(), Recipe::new(Action::Apply(op), [self.into()]))
    }
}
