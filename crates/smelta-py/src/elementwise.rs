//! The element-wise functions.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use smelta::Array;
use smelta::internal::{self, Input};
use smelta_core::{Op, Scalar};

use crate::array::PyArray;
use crate::at_hand::{self, Place};
use crate::error::{Result, raise};
use crate::operand::{Operand, combine};
use crate::pick::nonzero;

#[inline]
pub fn apply<const N: usize>(op: Op, operands: [&Operand; N]) -> Result<Array> {
    combine(op.name(), operands, |inputs| internal::apply(op, &inputs))
}

pub fn unary(op: Op, x: &Bound<PyAny>) -> Result<PyArray> {
    if let Some(result) = at_hand::unary(op, Place::parse(x)) {
        return Ok(result);
    }
    apply(op, [&Operand::among(op.name(), x, &[])?]).map(PyArray::from)
}

fn binary<'py>(op: Op, x1: &Bound<'py, PyAny>, x2: &Bound<PyAny>) -> Result<Bound<'py, PyArray>> {
    if let Some(result) = at_hand::binary(op, x1, x2) {
        return Ok(result?);
    }
    let result = apply(op, [&Operand::among(op.name(), x1, &[x2])?, &Operand::among(op.name(), x2, &[x1])?])?;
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

/// Takes `x1` where `condition` isn't zero, and `x2` elsewhere. All three broadcast. With neither, it is `nonzero`.
///
/// >>> x = sm.asarray([-1, 2])
/// >>> sm.where(x > 0, x, 0).tolist()
/// [0, 2]
#[pyfunction]
#[pyo3(name = "where", signature = (condition, x1=None, x2=None, /))]
fn where_(condition: &Bound<PyAny>, x1: Option<&Bound<PyAny>>, x2: Option<&Bound<PyAny>>) -> Result<Py<PyAny>> {
    let py = condition.py();
    Ok(match (x1, x2) {
        (Some(x1), Some(x2)) => choose(condition, x1, x2)?.into_py_any(py)?,
        (None, None) => nonzero(py, condition.cast::<PyArray>().map_err(PyErr::from)?.get())?.into_any().unbind(),
        _ => raise!(InvalidArgument, "where: give both x1 and x2, or neither"),
    })
}

fn choose(condition: &Bound<PyAny>, x1: &Bound<PyAny>, x2: &Bound<PyAny>) -> Result<PyArray> {
    let operand = |object| Operand::among("where", object, &[condition, x1, x2]);
    let operands = [&operand(condition)?, &operand(x1)?, &operand(x2)?];
    combine("where", operands, |[condition, x1, x2]| smelta::try_where(condition, x1, x2)).map(PyArray::mutable)
}

/// Limits the elements to the range from `min` to `max`, which broadcast. NaN in any of them gives NaN.
#[pyfunction]
#[pyo3(signature = (x, /, min=None, max=None))]
fn clip(x: &Bound<PyArray>, min: Option<&Bound<PyAny>>, max: Option<&Bound<PyAny>>) -> Result<PyArray> {
    let (object, x) = (x.as_any(), x.get().value(x.py())?);
    let (lowest, highest) = match x.dtype() {
        smelta::DType::Bool => (Scalar::Bool(false), Scalar::Bool(true)),
        dtype if dtype.is_integer() => (Scalar::Int(i128::MIN), Scalar::Int(i128::MAX)),
        _ => (Scalar::Float(f64::NEG_INFINITY), Scalar::Float(f64::INFINITY)),
    };
    let bound = |given: Option<_>, idle| {
        given.map_or(Ok(Operand::Weak(idle)), |given| Operand::among("clip", given, &[object]))
    };
    let operands = [&Operand::Array(x.clone()), &bound(min, lowest)?, &bound(max, highest)?];
    let limit = |[_, low, high]: [Input; 3]| match max {
        None if x.dtype() == smelta::DType::Bool => x.try_maximum(low),
        _ => x.try_clip(low, high),
    };
    combine("clip", operands, limit).map(PyArray::from)
}

#[pymethods]
impl PyArray {
    /// Limits the elements to the range from `min` to `max`.
    #[pyo3(signature = (min=None, max=None))]
    fn clip(slf: &Bound<Self>, min: Option<&Bound<PyAny>>, max: Option<&Bound<PyAny>>) -> Result<Self> {
        clip(slf, min, max)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: where_, clip);
    register_table(module)
}
