//! The protocols by which NumPy and other libraries look at an array.

use numpy::PyUntypedArray;
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyTuple, PyType};
use pyo3::{ffi, intern};

use crate::array::PyArray;
use crate::at_hand;

/// Whether the Python code that is running is that of one of some modules.
pub fn is_called_by(py: Python, modules: &[&str]) -> bool {
    // SAFETY: the result is the running frame's dictionary, or null.
    let globals = unsafe { Bound::from_borrowed_ptr_or_opt(py, ffi::PyEval_GetGlobals()) };
    let caller = globals.and_then(|globals| globals.get_item(intern!(py, "__name__")).ok());
    caller.is_some_and(|name| {
        name.cast::<PyString>().is_ok_and(|name| name.to_str().is_ok_and(|name| modules.contains(&name)))
    })
}

#[pymethods]
impl PyArray {
    /// Runs one of NumPy's ufuncs, such as `numpy.sin`, on the device, or else on the host.
    #[pyo3(signature = (*arguments, **options), text_signature = "($self, ufunc, method, /, *inputs, **options)")]
    fn __array_ufunc__<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        static FUNCTION: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        match options.is_none().then(|| at_hand::ufunc(arguments)).flatten() {
            Some(result) => result.map(Bound::into_any),
            None => FUNCTION.import(arguments.py(), "smelta._numpy.dispatch", "call_ufunc")?.call(arguments, options),
        }
    }

    /// Runs one of NumPy's functions, such as `numpy.sum`, on the device, or else on the host.
    #[pyo3(signature = (function, types, arguments, options, /))]
    fn __array_function__<'py>(
        &self,
        function: &Bound<'py, PyAny>,
        types: &Bound<'py, PyAny>,
        arguments: &Bound<'py, PyAny>,
        options: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        static FUNCTION: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = function.py();
        let call = FUNCTION.import(py, "smelta._numpy.dispatch", "call_function")?;
        call.call1((self.device(py), function, types, arguments, options))
    }

    /// What Pillow's `fromarray` reads before it calls `tobytes`. Only Pillow sees it, since NumPy would prefer it
    /// to `__array__`, which knows whether a copy is wanted.
    #[getter]
    fn __array_interface__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyDict>> {
        let py = slf.py();
        if !is_called_by(py, &["PIL.Image"]) {
            return Err(PyAttributeError::new_err("only Pillow is given __array_interface__; use numpy.asarray"));
        }
        let fields = PyDict::new(py);
        fields.set_item("version", 3)?;
        fields.set_item("typestr", slf.getattr("dtype")?.getattr("str")?)?;
        ["shape", "strides"].into_iter().try_for_each(|name| fields.set_item(name, slf.getattr(name)?))?;
        Ok(fields)
    }

    /// Its class. A few modules take a mask, a field of colours or a dense matrix only if `isinstance` says that it is NumPy's array,
    /// and then ask nothing of it that this one lacks.
    #[getter(__class__)]
    fn class<'py>(slf: &Bound<'py, Self>) -> Bound<'py, PyType> {
        match is_called_by(slf.py(), &["pandas.core.common", "matplotlib.streamplot", "scipy.sparse._sputils"]) {
            true => slf.py().get_type::<PyUntypedArray>(),
            false => slf.get_type(),
        }
    }
}

#[pyfunction]
fn _may_share_elements(py: Python, a: &PyArray, b: &PyArray) -> bool {
    a.shares_elements(py, b)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _may_share_elements);
    Ok(())
}
