//! The wrapper that gives Smelta's functions the further arguments of NumPy's.
//! One written in Python would take as long as a small operation does.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// A function, whose `TypeError` goes to `second_try` with the call's arguments. That gives another call to make, or `None`.
#[pyclass(frozen, dict, weakref, name = "_Widened", module = "smelta._smelta")]
struct Widened {
    own: Py<PyAny>,
    second_try: Py<PyAny>,
}

#[pymethods]
impl Widened {
    #[new]
    fn new(own: Py<PyAny>, second_try: Py<PyAny>) -> Self {
        Self { own, second_try }
    }

    #[pyo3(signature = (*arguments, **options))]
    fn __call__<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = arguments.py();
        self.own.bind(py).call(arguments, options).or_else(|error| {
            if !error.is_instance_of::<PyTypeError>(py) {
                return Err(error);
            }
            let retry = self.second_try.bind(py).call1((error.value(py), arguments, options))?;
            if retry.is_none() { Err(error) } else { retry.call0() }
        })
    }

    // With this, `help` and `inspect` take it for a function. Like a built-in one, it doesn't bind.
    fn __get__(slf: Py<Self>, _instance: &Bound<PyAny>, _owner: Option<&Bound<PyAny>>) -> Py<Self> {
        slf
    }

    // A pickle then finds it by name.
    fn __reduce__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        slf.getattr("__qualname__")
    }

    fn __repr__(slf: &Bound<Self>) -> PyResult<String> {
        Ok(format!("<function {}.{}>", slf.getattr("__module__")?, slf.getattr("__qualname__")?))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Widened>()
}
