//! The wrapper around each function that has a namesake in NumPy, to which it hands over what no device can do.
//! One written in Python would take as long as a small operation does.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use numpy::PyUntypedArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

use crate::array::PyArray;
use crate::error::HostOnly;
use crate::scalar::PyScalar;

type Object<'py> = Bound<'py, PyAny>;
type Options<'a, 'py> = Option<&'a Bound<'py, PyDict>>;

/// Until a program makes a subclass of the array, no call has to look for one.
static HAS_SUBCLASSES: AtomicBool = AtomicBool::new(false);

#[pyclass(frozen, dict, weakref, subclass, name = "_Function", module = "smelta._smelta")]
struct Function {
    own: Py<PyAny>,
    theirs: Py<PyAny>,
    /// A ufunc's number of operands. Any other call of one goes to its method `_call`.
    operands: Option<usize>,
    /// Whether its result may share writes with its first argument. Only NumPy can give that for NumPy's array.
    gives_views: bool,
}

/// Calls one of NumPy's functions on the host.
pub fn hand_over<'py>(
    function: &Object<'py>,
    arguments: &Bound<'py, PyTuple>,
    options: Options<'_, 'py>,
) -> PyResult<Object<'py>> {
    static HAND_OVER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = function.py();
    let options = options.cloned().unwrap_or_else(|| PyDict::new(py));
    HAND_OVER.import(py, "smelta._numpy.host", "hand_over")?.call1((function, arguments, options))
}

/// An outcome, or if only the host can give one, that of a function there.
pub fn or_on_host<'py>(
    outcome: PyResult<Object<'py>>,
    function: impl FnOnce() -> PyResult<Object<'py>>,
    operands: [&Object<'py>; 2],
) -> PyResult<Object<'py>> {
    let py = operands[0].py();
    match outcome {
        Err(error) if error.is_instance_of::<HostOnly>(py) => {
            hand_over(&function()?, &PyTuple::new(py, operands)?, None)
        }
        outcome => outcome,
    }
}

impl Function {
    #[inline]
    fn call_own<'py>(
        slf: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        options: Options<'_, 'py>,
    ) -> PyResult<Object<'py>> {
        let (py, Self { own, operands, .. }) = (slf.py(), slf.get());
        let Some(count) = *operands else { return own.bind(py).call(arguments, options) };
        let general = || slf.call_method(intern!(py, "_call"), arguments, options);
        let out = match (arguments.len().checked_sub(count), options.filter(|options| !options.is_empty())) {
            (Some(0), None) => return own.bind(py).call1(arguments),
            (Some(1), None) => Some(arguments.get_item(count)?),
            (Some(0), Some(options)) if options.len() == 1 => options.get_item(intern!(py, "out"))?,
            _ => None,
        };
        // Programs that were tuned for NumPy pass `out` in their innermost loops.
        let Some(Ok(out)) = out.map(Bound::cast_into_exact::<PyArray>) else { return general() };
        let Ok(result) = own.bind(py).call1(arguments.get_slice(0, count))?.cast_into::<PyArray>() else {
            return general();
        };
        let (target, value) = (out.get(), result.get().value(py)?);
        drop(result);
        if target.describe(py) != (value.dtype(), value.device().clone()) || *target.layout(py).shape != *value.shape()
        {
            return general();
        }
        target.replace(py, value)?;
        Ok(out.into_any())
    }
}

#[pymethods]
impl Function {
    #[new]
    #[pyo3(signature = (own, theirs, operands=None, gives_views=false))]
    fn new(own: Py<PyAny>, theirs: Py<PyAny>, operands: Option<usize>, gives_views: bool) -> Self {
        Self { own, theirs, operands, gives_views }
    }

    #[pyo3(signature = (*arguments, **options))]
    fn __call__<'py>(
        slf: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        let (py, this) = (slf.py(), slf.get());
        let on_host = || hand_over(this.theirs.bind(py), arguments, options);
        if this.gives_views && arguments.get_borrowed_item(0).is_ok_and(|x| x.is_instance_of::<PyUntypedArray>()) {
            return on_host();
        }
        let result = match Self::call_own(slf, arguments, options) {
            Err(error) if error.is_instance_of::<HostOnly>(py) => return on_host(),
            outcome => outcome?,
        };
        let is_derived = |x: &Object| {
            x.is_instance_of::<PyArray>() && !x.is_exact_instance_of::<PyArray>() && !x.is_instance_of::<PyScalar>()
        };
        match HAS_SUBCLASSES.load(Relaxed).then(|| arguments.iter().find(is_derived)).flatten() {
            Some(model) => py.import("smelta._numpy.subclasses")?.call_method1("after", (slf, result, model, options)),
            None => Ok(result),
        }
    }

    // With this, `help` and `inspect` take it for a function. Like a built-in one, it doesn't bind.
    fn __get__(slf: Py<Self>, _instance: &Bound<PyAny>, _owner: Option<&Bound<PyAny>>) -> Py<Self> {
        slf
    }

    // A pickle then finds it by name.
    fn __reduce__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        slf.getattr("__qualname__")
    }

    fn __repr__(slf: &Bound<Self>) -> PyResult<String> {
        Ok(format!("<function {}.{}>", slf.getattr("__module__")?, slf.getattr("__qualname__")?))
    }
}

#[pyfunction]
fn _note_subclass() {
    HAS_SUBCLASSES.store(true, Relaxed);
}

/// Counts and logs a call that NumPy does in place of a device.
#[pyfunction]
fn _note_offload(name: &str, device: crate::device::DeviceArg, bytes: usize) -> crate::error::Result<()> {
    Ok(smelta::internal::note_offload(name, &device.0, bytes)?)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _note_subclass, _note_offload);
    module.add_class::<Function>()
}
