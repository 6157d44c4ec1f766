//! NumPy's protocols, and the array's methods that are composed in Python.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

use crate::array::PyArray;
use crate::at_hand;

fn call<'py>(
    function: &Bound<'py, PyAny>,
    array: &Bound<'py, PyArray>,
    arguments: &Bound<'py, PyTuple>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let arguments: Vec<_> = std::iter::once(array.clone().into_any()).chain(arguments).collect();
    function.call(PyTuple::new(array.py(), arguments)?, options)
}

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
                call(FUNCTION.import(slf.py(), $module, stringify!($name))?, slf, arguments, options)
            }
        )*}
    };
}

#[pymethods]
impl PyArray {
    /// Runs one of NumPy's ufuncs, such as `numpy.sin`, on the device. One that Smelta lacks is a `TypeError`.
    #[pyo3(signature = (*arguments, **options), text_signature = "($self, ufunc, method, /, *inputs, **options)")]
    fn __array_ufunc__<'py>(
        slf: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        static FUNCTION: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        match options.is_none().then(|| at_hand::ufunc(arguments)).flatten() {
            Some(result) => result.map(Bound::into_any),
            None => {
                call(FUNCTION.import(slf.py(), "smelta._numpy.ufuncs", "__array_ufunc__")?, slf, arguments, options)
            }
        }
    }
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
