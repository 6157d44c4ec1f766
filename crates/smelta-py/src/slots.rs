//! The arithmetic operators, as Python's own slots.
//!
//! Through `#[pymethods]`, `2 * x` would first fail as `x * 2`, and an operator in place could only return its array,
//! which a scalar must not. So these go in by the door that PyO3's macros use.

use pyo3::impl_::pyclass::{PyClassImpl, PyClassItems};
use pyo3::impl_::trampoline::get_trampoline_function;
use pyo3::prelude::*;
use pyo3::{Borrowed, ffi};
use smelta_core::Op;

use crate::array::PyArray;
use crate::error::Result;
use crate::operators::{binary, in_place};
use crate::scalar::PyScalar;

type Object = *mut ffi::PyObject;

/// # Safety
/// Both objects are live.
#[inline(never)]
unsafe fn call(
    py: Python,
    [left, right]: [Object; 2],
    op: Op,
    operator: impl Fn(Op, &Bound<PyAny>, &Bound<PyAny>) -> Result<Py<PyAny>>,
) -> PyResult<Object> {
    // SAFETY: as the caller promises.
    let (left, right) = unsafe { (Borrowed::from_ptr(py, left), Borrowed::from_ptr(py, right)) };
    Ok(operator(op, &left, &right)?.into_ptr())
}

macro_rules! slot {
    ($slot:ident, $op:ident, $operator:ident) => {{
        unsafe fn operator(py: Python, left: Object, right: Object) -> PyResult<Object> {
            // SAFETY: Python lends a slot its operands.
            unsafe { call(py, [left, right], Op::$op, $operator) }
        }
        ffi::PyType_Slot {
            slot: ffi::$slot,
            pfunc: get_trampoline_function!(binaryfunc, operator) as ffi::binaryfunc as _,
        }
    }};
}

macro_rules! slots {
    ($($op:ident: $plain:ident $in_place:ident;)*) => {
        pyo3::inventory::submit! {
            <PyArray as PyClassImpl>::Inventory::new(PyClassItems {
                methods: &[],
                slots: &[$(slot!($plain, $op, binary), slot!($in_place, $op, in_place)),*],
            })
        }
        pyo3::inventory::submit! {
            <PyScalar as PyClassImpl>::Inventory::new(PyClassItems { methods: &[], slots: &[$(slot!($in_place, $op, binary)),*] })
        }
    };
}

slots! {
    Add: Py_nb_add Py_nb_inplace_add;
    Subtract: Py_nb_subtract Py_nb_inplace_subtract;
    Multiply: Py_nb_multiply Py_nb_inplace_multiply;
    Divide: Py_nb_true_divide Py_nb_inplace_true_divide;
    FloorDivide: Py_nb_floor_divide Py_nb_inplace_floor_divide;
    Remainder: Py_nb_remainder Py_nb_inplace_remainder;
    BitwiseAnd: Py_nb_and Py_nb_inplace_and;
    BitwiseOr: Py_nb_or Py_nb_inplace_or;
    BitwiseXor: Py_nb_xor Py_nb_inplace_xor;
    BitwiseLeftShift: Py_nb_lshift Py_nb_inplace_lshift;
    BitwiseRightShift: Py_nb_rshift Py_nb_inplace_rshift;
}
