//! The element-wise functions.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smelta::Array;
use smelta::internal::{self, Input};
use smelta_core::{Op, Scalar};

use crate::array::PyArray;
use crate::array_like::{array_on, device_of};
use crate::at_hand::{self, Place};
use crate::error::{Result, raise};
use crate::operand::{Operand, combine};
use crate::options::Optional;
use crate::out::{Out, deliver};
use crate::pick::nonzero;

#[inline]
pub fn apply<const N: usize>(op: Op, operands: [&Operand; N]) -> Result<Array> {
    combine(op.name(), operands, |inputs| internal::apply(op, &inputs))
}

pub fn unary(op: Op, x: &Bound<PyAny>) -> Result<PyArray> {
    if let Some(result) = at_hand::unary(x.py(), op, Place::parse(x)) {
        return Ok(result);
    }
    apply(op, [&Operand::among(x, &[])?]).map(PyArray::from)
}

fn binary<'py>(op: Op, x1: &Bound<'py, PyAny>, x2: &Bound<PyAny>) -> Result<Bound<'py, PyArray>> {
    if let Some(result) = at_hand::binary(op, x1, x2) {
        return Ok(result?);
    }
    let result = apply(op, [&Operand::among(x1, &[x2])?, &Operand::among(x2, &[x1])?])?;
    Ok(PyArray::from(result).into_pyobject(x1.py())?)
}

macro_rules! function {
    ($(#[$doc:meta])* $op:ident $name:ident ($x:ident)) => {
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (x, /))]
        fn $name(x: &Bound<PyAny>) -> Result<PyArray> {
            unary(Op::$op, x)
        }
    };
    ($(#[$doc:meta])* $op:ident $name:ident ($x:ident, $y:ident)) => {
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (x1, x2, /))]
        fn $name<'py>(x1: &Bound<'py, PyAny>, x2: &Bound<PyAny>) -> Result<Bound<'py, PyArray>> {
            binary(Op::$op, x1, x2)
        }
    };
}

macro_rules! functions {
    ($(
        $(#[$doc:meta])* $op:ident $name:ident $operands:tt $rule:ident cost $cost:literal example $example:tt
        $classes:tt
    )*) => {
        $(function!($(#[$doc])* $op $name $operands);)*

        fn register_table(module: &Bound<PyModule>) -> PyResult<()> {
            crate::add_functions!(module: $($name),*);
            Ok(())
        }
    };
}

smelta_core::op_table!(functions);

/// Takes `x` where `condition` isn't zero, and `y` elsewhere. All three broadcast. With neither, it is `nonzero`.
///
/// >>> x = sm.asarray([-1, 2])
/// >>> sm.where(x > 0, x, 0).tolist()
/// [0, 2]
#[pyfunction]
#[pyo3(name = "where", signature = (condition, *choices), text_signature = "(condition, x=None, y=None, /)")]
fn where_(condition: &Bound<PyAny>, choices: &Bound<PyTuple>) -> Result<Py<PyAny>> {
    Ok(match choices.len() {
        2 => choose(condition, &*choices.get_borrowed_item(0)?, &*choices.get_borrowed_item(1)?)?
            .into_py_any(condition.py())?,
        0 => nonzero(condition.extract()?)?.into_any().unbind(),
        _ => raise!(InvalidArgument, "where: give both x and y, or neither"),
    })
}

fn choose(condition: &Bound<PyAny>, x1: &Bound<PyAny>, x2: &Bound<PyAny>) -> Result<PyArray> {
    let operand = |object| Operand::among(object, &[condition, x1, x2]);
    let operands = [&operand(condition)?, &operand(x1)?, &operand(x2)?];
    combine("where", operands, |[condition, x1, x2]| smelta::try_where(condition, x1, x2)).map(PyArray::mutable)
}

/// Limits the elements to the range from `min` to `max`, which broadcast and promote. NaN in any of them gives NaN.
#[pyfunction]
#[pyo3(signature = (a, min=None, max=None, out=None, *, a_min=None, a_max=None))]
fn clip(
    a: &Bound<PyAny>,
    min: Optional,
    max: Optional,
    out: Out,
    a_min: Optional,
    a_max: Optional,
) -> Result<Py<PyAny>> {
    if min.and(a_min).or(max.and(a_max)).is_some() {
        raise!(InvalidArgument, "clip: a_min and a_max mean the same as min and max, so give only one of each");
    }
    let (py, bounds) = (a.py(), [min.or(a_min), max.or(a_max)]);
    let all = [a, bounds[0].unwrap_or(a), bounds[1].unwrap_or(a)];
    let x = array_on(a, all.into_iter().find_map(device_of).as_ref())?.get().value(py)?;
    let [low, high] = bounds.map(|bound| bound.map(|bound| Operand::on(bound, Some(x.device()))).transpose());
    let (low, high) = (low?, high?);
    let whole = Operand::Array(x.clone());
    let limited =
        combine("clip", [&whole, low.as_ref().unwrap_or(&whole), high.as_ref().unwrap_or(&whole)], |inputs| {
            // An integer beyond the type's range is no bound at all.
            let (lowest, highest) = match x.dtype() {
                dtype if dtype.is_integer() => (Scalar::Int(i128::MIN), Scalar::Int(i128::MAX)),
                _ => (Scalar::Float(f64::NEG_INFINITY), Scalar::Float(f64::INFINITY)),
            };
            match (low.as_ref().map(|_| inputs[1]), high.as_ref().map(|_| inputs[2])) {
                (None, None) => Ok(x.clone()),
                (Some(low), None) if !x.dtype().is_integer() => x.try_maximum(low),
                (None, Some(high)) if !x.dtype().is_integer() => x.try_minimum(high),
                (low, high) => x.try_clip(low.unwrap_or(Input::Scalar(lowest)), high.unwrap_or(Input::Scalar(highest))),
            }
        });
    deliver(py, "clip", limited?, out)
}

#[pymethods]
impl PyArray {
    /// Limits the elements to the range from `min` to `max`.
    #[pyo3(signature = (min=None, max=None, out=None))]
    fn clip(slf: &Bound<Self>, min: Optional, max: Optional, out: Out) -> Result<Py<PyAny>> {
        clip(slf, min, max, out, None, None)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: where_, clip);
    register_table(module)
}
