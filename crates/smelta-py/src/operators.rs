//! The array's operators.

use pyo3::IntoPyObjectExt;
use pyo3::basic::CompareOp;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};
use smelta::Array;
use smelta_core::{Op, ShapeText};

use crate::array::PyArray;
use crate::asarray::asarray;
use crate::at_hand::{self, Place};
use crate::device::DeviceArg;
use crate::elementwise::apply;
use crate::error::{Result, raise};
use crate::function::or_on_host;
use crate::operand::{Operand, is_host_data};
use crate::scalar::as_weak;

/// The side of an operator on which the array stands.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

impl Side {
    #[inline]
    fn order<T>(self, own: T, other: T) -> [T; 2] {
        match self {
            Self::Left => [own, other],
            Self::Right => [other, own],
        }
    }
}

/// The function in Python's `operator` module, which asks both operands as the operator itself does.
fn pythons_operator(py: Python<'_>, op: Op) -> PyResult<Bound<'_, PyAny>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let name = match op {
        Op::Add => intern!(py, "add"),
        Op::Subtract => intern!(py, "sub"),
        Op::Multiply => intern!(py, "mul"),
        Op::Divide => intern!(py, "truediv"),
        Op::FloorDivide => intern!(py, "floordiv"),
        Op::Remainder => intern!(py, "mod"),
        Op::Pow => intern!(py, "pow"),
        Op::BitwiseAnd => intern!(py, "and_"),
        Op::BitwiseOr => intern!(py, "or_"),
        Op::BitwiseXor => intern!(py, "xor"),
        Op::BitwiseLeftShift => intern!(py, "lshift"),
        Op::BitwiseRightShift => intern!(py, "rshift"),
        Op::Less => intern!(py, "lt"),
        Op::LessEqual => intern!(py, "le"),
        Op::Greater => intern!(py, "gt"),
        Op::GreaterEqual => intern!(py, "ge"),
        Op::Equal => intern!(py, "eq"),
        Op::NotEqual => intern!(py, "ne"),
        _ => unreachable!("{op:?} has no operator"),
    };
    MODULE.get_or_try_init(py, || py.import("operator").map(Bound::unbind))?.bind(py).getattr(name)
}

/// `left op right`, of which one at least is an array.
#[inline(never)]
pub fn binary(op: Op, left: &Bound<PyAny>, right: &Bound<PyAny>) -> Result<Py<PyAny>> {
    match (as_weak(left), as_weak(right)) {
        (None, None) => {}
        (own, other) => {
            let (own, other) = (own.transpose()?, other.transpose()?);
            let operands = (own.as_ref().unwrap_or(left), other.as_ref().unwrap_or(right));
            return Ok(pythons_operator(left.py(), op)?.call1(operands)?.unbind());
        }
    }
    match at_hand::binary(op, left, right) {
        Some(result) => Ok(result?.into_any().unbind()),
        None => record_binary(op, left, right),
    }
}

#[inline(never)]
fn record_binary(op: Op, left: &Bound<PyAny>, right: &Bound<PyAny>) -> Result<Py<PyAny>> {
    match (left.cast::<PyArray>(), right) {
        (Ok(array), _) => PyArray::record_binary(array, op, Side::Left, right),
        (_, array) => PyArray::record_binary(array.cast().map_err(PyErr::from)?, op, Side::Right, left),
    }
}

/// `array op= other`.
pub fn in_place(op: Op, array: &Bound<PyAny>, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
    let own = array.cast::<PyArray>().map_err(PyErr::from)?;
    at_hand::in_place(op, own.get(), other).map_or_else(|| PyArray::record_in_place(own, op, other), Ok)?;
    Ok(array.clone().unbind())
}

impl PyArray {
    fn unary(&self, py: Python, op: Op) -> Result<Self> {
        if self.scalar().is_some_and(|scalar| scalar.is_weak) {
            return apply(op, [&Operand::of(py, self)?]).map(crate::scalar::weak);
        }
        if let Some(result) = at_hand::unary(py, op, Place::of(py, self)) {
            return Ok(result);
        }
        apply(op, [&Operand::of(py, self)?]).map(Self::from)
    }

    fn record_binary(slf: &Bound<Self>, op: Op, side: Side, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        let (py, this) = (other.py(), slf.get());
        // As in NumPy, a list times an integer is a longer list.
        let is_repetition = || {
            (op == Op::Multiply && this.scalar().is_some_and(|count| count.dtype.is_integer()))
                && (other.is_instance_of::<PyList>() || other.is_instance_of::<PyTuple>())
        };
        let operand = Operand::parse_to_combine(other).and_then(|operand| match operand {
            None if is_host_data(other) && !is_repetition() => Operand::among(other, &[slf]).map(Some),
            operand => Ok(operand),
        });
        match operand {
            Ok(Some(other)) => Ok(Self::from(apply(op, side.order(&Operand::of(py, this)?, &other))?).into_py_any(py)?),
            Ok(None) => Ok(py.NotImplemented()),
            Err(error) => {
                Ok(or_on_host(Err(error.into()), || pythons_operator(py, op), side.order(slf, other))?.unbind())
            }
        }
    }

    fn record_in_place(slf: &Bound<Self>, op: Op, other: &Bound<PyAny>) -> Result<()> {
        let (py, name) = (other.py(), op.name());
        let operand = match Operand::parse_to_combine(other)? {
            Some(operand) => operand,
            // As in NumPy, only the elements of a labelled array count here.
            None => {
                Operand::Array(asarray(other, None, Some(DeviceArg(slf.get().describe(py).1)), None)?.get().value(py)?)
            }
        };
        let result = apply(op, [&Operand::of(py, slf.get())?, &operand])?;
        // The operands are dropped before the write, which they would otherwise force to copy.
        drop(operand);
        slf.get().store_result(py, name, result)
    }

    /// Keeps the array's shape and type. As in NumPy, the result may lose precision but not change kind.
    pub fn store_result(&self, py: Python, name: &str, result: Array) -> Result<()> {
        let (shape, dtype) = (self.layout(py).shape, self.dtype(py).0);
        if result.shape() != &shape[..] {
            let (from, to) = (ShapeText(result.shape()), ShapeText(&shape));
            raise!(Shape, "{name}: a result of shape {from} can't be stored in place in an array of shape {to}");
        }
        if result.dtype().class() > dtype.class() {
            raise!(DType, "{name}: a result of {} can't be stored in place in an array of {dtype}", result.dtype());
        }
        let converted = result.astype(dtype)?;
        drop(result);
        self.replace(py, converted)
    }

    pub fn compare(slf: &Bound<Self>, other: &Bound<PyAny>, comparison: CompareOp) -> Result<Py<PyAny>> {
        let (py, op) = (
            slf.py(),
            match comparison {
                CompareOp::Lt => Op::Less,
                CompareOp::Le => Op::LessEqual,
                CompareOp::Eq => Op::Equal,
                CompareOp::Ne => Op::NotEqual,
                CompareOp::Gt => Op::Greater,
                CompareOp::Ge => Op::GreaterEqual,
            },
        );
        let result = binary(op, slf, other)?;
        // Left to Python, `==` would take what it doesn't know for one object, and be false.
        if result.is(py.NotImplemented()) && matches!(op, Op::Equal | Op::NotEqual) {
            let arguments = (slf, other, if op == Op::Equal { "__eq__" } else { "__ne__" });
            return Ok(py.import("smelta._numpy.methods")?.call_method1("compare_with_object", arguments)?.unbind());
        }
        Ok(result)
    }

    fn divmod<'py>(slf: &Bound<Self>, side: Side, other: &Bound<'py, PyAny>) -> Result<Py<PyAny>> {
        let py = other.py();
        let [left, right] = side.order(slf.as_any(), other);
        let quotient = binary(Op::FloorDivide, left, right)?;
        if quotient.is(py.NotImplemented()) {
            return Ok(quotient);
        }
        Ok((quotient, binary(Op::Remainder, left, right)?).into_pyobject(py)?.into_any().unbind())
    }
}

fn refuse_modulus(modulus: Option<&Bound<PyAny>>) -> Result<()> {
    if modulus.is_some() {
        raise!(DType, "pow: arrays take no modulus");
    }
    Ok(())
}

#[pymethods]
impl PyArray {
    fn __pow__(slf: &Bound<Self>, other: &Bound<PyAny>, modulus: Option<&Bound<PyAny>>) -> Result<Py<PyAny>> {
        refuse_modulus(modulus)?;
        binary(Op::Pow, slf, other)
    }

    fn __rpow__(slf: &Bound<Self>, other: &Bound<PyAny>, modulus: Option<&Bound<PyAny>>) -> Result<Py<PyAny>> {
        refuse_modulus(modulus)?;
        binary(Op::Pow, other, slf)
    }

    fn __ipow__(slf: &Bound<Self>, other: &Bound<PyAny>, _modulus: Option<&Bound<PyAny>>) -> Result<()> {
        Self::record_in_place(slf, Op::Pow, other)
    }

    fn __divmod__(slf: &Bound<Self>, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        Self::divmod(slf, Side::Left, other)
    }

    fn __rdivmod__(slf: &Bound<Self>, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        Self::divmod(slf, Side::Right, other)
    }

    fn __richcmp__(slf: &Bound<Self>, other: &Bound<PyAny>, comparison: CompareOp) -> Result<Py<PyAny>> {
        Self::compare(slf, other, comparison)
    }

    fn __contains__(slf: &Bound<Self>, other: &Bound<PyAny>) -> PyResult<bool> {
        let matches = slf.rich_compare(other, CompareOp::Eq)?;
        if matches.hasattr("any")? { matches.call_method0("any")? } else { matches }.is_truthy()
    }

    fn __neg__(&self, py: Python) -> Result<Self> {
        self.unary(py, Op::Negative)
    }

    fn __pos__(&self, py: Python) -> Result<Self> {
        self.unary(py, Op::Positive)
    }

    fn __abs__(&self, py: Python) -> Result<Self> {
        self.unary(py, Op::Abs)
    }

    fn __invert__(&self, py: Python) -> Result<Self> {
        self.unary(py, Op::BitwiseInvert)
    }
}
