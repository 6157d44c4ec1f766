//! The array's operators.

// PyO3's own glue for operators sets this off when a macro writes the methods.
#![allow(unsafe_op_in_unsafe_fn)]

use pyo3::IntoPyObjectExt;
use pyo3::basic::CompareOp;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use smelta::Array;
use smelta_core::{Op, ShapeText};

use crate::array::PyArray;
use crate::at_hand::{self, Place};
use crate::elementwise::apply;
use crate::error::{Result, raise};
use crate::operand::{Operand, refuse};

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

impl PyArray {
    fn unary(&self, py: Python, op: Op) -> Result<Self> {
        if let Some(result) = at_hand::unary(op, Place::of(py, self)) {
            return Ok(result);
        }
        apply(op, [&Operand::of(py, self)?]).map(Self::from)
    }

    fn binary(&self, op: Op, side: Side, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        let py = other.py();
        let result = match side {
            Side::Left => at_hand::binary(op, Place::of(py, self), Place::parse(other)),
            Side::Right => at_hand::binary(op, Place::parse(other), Place::of(py, self)),
        };
        match result {
            Some(result) => Ok(result.into_py_any(py)?),
            None => self.record_binary(op, side, other),
        }
    }

    #[inline(never)]
    fn record_binary(&self, op: Op, side: Side, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        let py = other.py();
        // As in NumPy, a list times an integer is a longer list.
        let is_repetition = || {
            (op == Op::Multiply && self.scalar().is_some_and(|count| count.dtype.is_integer()))
                && (other.is_instance_of::<PyList>() || other.is_instance_of::<PyTuple>())
        };
        let device = || (!is_repetition()).then(|| self.describe(py).1);
        let Some(other) = Operand::parse_to_combine(other, device)? else { return Ok(py.NotImplemented()) };
        let own = Operand::of(py, self)?;
        Ok(Self::from(apply(op, side.order(&own, &other))?).into_py_any(py)?)
    }

    fn in_place(&self, op: Op, other: &Bound<PyAny>) -> Result<()> {
        if at_hand::in_place(op, self, other).is_some() {
            return Ok(());
        }
        let (py, name) = (other.py(), op.name());
        // The operands are dropped before the write, which they would otherwise force to copy.
        let result = match Operand::parse_to_combine(other, || Some(self.describe(py).1))? {
            Some(other) => apply(op, [&Operand::of(py, self)?, &other])?,
            None => return refuse(name, other),
        };
        self.store_result(py, name, result)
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
        let result = slf.get().binary(op, Side::Left, other)?;
        // Left to Python, `==` would take what it doesn't know for one object, and be false.
        if result.is(py.NotImplemented()) && matches!(op, Op::Equal | Op::NotEqual) {
            let arguments = (slf, other, if op == Op::Equal { "__eq__" } else { "__ne__" });
            return Ok(py.import("smelta._numpy.methods")?.call_method1("compare_with_object", arguments)?.unbind());
        }
        Ok(result)
    }

    fn divmod<'py>(&self, side: Side, other: &Bound<'py, PyAny>) -> Result<Py<PyAny>> {
        let py = other.py();
        let quotient = self.binary(Op::FloorDivide, side, other)?;
        if quotient.is(py.NotImplemented()) {
            return Ok(quotient);
        }
        Ok((quotient, self.binary(Op::Remainder, side, other)?).into_pyobject(py)?.into_any().unbind())
    }
}

fn refuse_modulus(modulus: Option<&Bound<PyAny>>) -> Result<()> {
    if modulus.is_some() {
        raise!(DType, "pow: arrays take no modulus");
    }
    Ok(())
}

macro_rules! binary_operators {
    ($($op:ident: $forward:ident $reflected:ident $in_place:ident;)*) => {
        #[pymethods]
        impl PyArray {$(
            fn $forward(&self, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
                self.binary(Op::$op, Side::Left, other)
            }

            fn $reflected(&self, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
                self.binary(Op::$op, Side::Right, other)
            }

            fn $in_place(&self, other: &Bound<PyAny>) -> Result<()> {
                self.in_place(Op::$op, other)
            }
        )*}
    };
}

binary_operators! {
    Add: __add__ __radd__ __iadd__;
    Subtract: __sub__ __rsub__ __isub__;
    Multiply: __mul__ __rmul__ __imul__;
    Divide: __truediv__ __rtruediv__ __itruediv__;
    FloorDivide: __floordiv__ __rfloordiv__ __ifloordiv__;
    Remainder: __mod__ __rmod__ __imod__;
    BitwiseAnd: __and__ __rand__ __iand__;
    BitwiseOr: __or__ __ror__ __ior__;
    BitwiseXor: __xor__ __rxor__ __ixor__;
    BitwiseLeftShift: __lshift__ __rlshift__ __ilshift__;
    BitwiseRightShift: __rshift__ __rrshift__ __irshift__;
}

#[pymethods]
impl PyArray {
    fn __pow__(&self, other: &Bound<PyAny>, modulus: Option<&Bound<PyAny>>) -> Result<Py<PyAny>> {
        refuse_modulus(modulus)?;
        self.binary(Op::Pow, Side::Left, other)
    }

    fn __rpow__(&self, other: &Bound<PyAny>, modulus: Option<&Bound<PyAny>>) -> Result<Py<PyAny>> {
        refuse_modulus(modulus)?;
        self.binary(Op::Pow, Side::Right, other)
    }

    fn __ipow__(&self, other: &Bound<PyAny>, _modulus: Option<&Bound<PyAny>>) -> Result<()> {
        self.in_place(Op::Pow, other)
    }

    fn __divmod__(&self, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        self.divmod(Side::Left, other)
    }

    fn __rdivmod__(&self, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        self.divmod(Side::Right, other)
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
