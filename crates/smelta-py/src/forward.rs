//! NumPy's protocols, and the array's methods that are composed in Python.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

use crate::array::PyArray;

/// Each method calls the function of its name in a module, which is imported at the first call.
macro_rules! forward {
    ($module:literal: $($(#[$doc:meta])* $name:ident $signature:literal;)*) => {
        #[pymethods]
        impl PyArray {$(
            $(#[$doc])*
            #[pyo3(signature = (*arguments, **options), text_signature = $signature)]
            fn $name<'py>(
                slf: &Bound<'py, Self>,
                arguments: &Bound<'py, PyTuple>,
                options: Option<&Bound<'py, PyDict>>,
            ) -> PyResult<Bound<'py, PyAny>> {
                static FUNCTION: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
                let py = slf.py();
                let arguments: Vec<_> = std::iter::once(slf.clone().into_any()).chain(arguments).collect();
                FUNCTION.import(py, $module, stringify!($name))?.call(PyTuple::new(py, arguments)?, options)
            }
        )*}
    };
}

forward! { "smelta._numpy.ufuncs":
    /// Runs one of NumPy's ufuncs, such as `numpy.sin`, on the device. One that Smelta lacks is a `TypeError`.
    __array_ufunc__ "($self, ufunc, method, /, *inputs, **options)";
}

forward! { "smelta._numpy.functions":
    /// Runs one of NumPy's functions, such as `numpy.sum`, on the device. One that Smelta lacks is a `TypeError`.
    __array_function__ "($self, function, types, arguments, options, /)";
}

forward! { "smelta._numpy.methods":
    /// Rounds an array with no axes to a Python number.
    __round__ "($self, ndigits=None, /)";
    /// The positions along an axis that would partition it, as `smelta.argpartition` gives them.
    argpartition "($self, kth, axis=-1)";
    /// The slices along an axis, or the elements of the flattened array, at which a vector is true.
    compress "($self, condition, axis=None)";
    /// A read-only view of the diagonal of two axes, as the last axis.
    diagonal "($self, offset=0, axis1=0, axis2=1)";
    /// Sets every element to a number.
    fill "($self, value, /)";
    /// Partitions the array in place along an axis, as `smelta.partition` does.
    partition "($self, kth, axis=-1)";
    /// Assigns to some positions of the flattened array.
    put "($self, indices, values, mode='raise')";
    /// The elements, rounded to a number of decimal places.
    round "($self, decimals=0)";
    /// The sum along the diagonal of two axes.
    trace "($self, offset=0, axis1=0, axis2=1, dtype=None)";
}

#[pyfunction]
fn _may_share_elements(py: Python, a: &PyArray, b: &PyArray) -> bool {
    a.shares_elements(py, b)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _may_share_elements);
    Ok(())
}
