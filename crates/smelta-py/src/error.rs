//! Smelta's errors as Python's exceptions.

use std::cell::Cell;

use pyo3::exceptions::{
    PyIndexError, PyKeyboardInterrupt, PyMemoryError, PyOverflowError, PyRuntimeError, PyTypeError, PyValueError,
};
use pyo3::{PyErr, Python};
use smelta::ErrorKind;

pyo3::import_exception!(numpy.exceptions, AxisError);
pyo3::import_exception!(smelta.linalg, LinAlgError);

pyo3::create_exception!(
    smelta,
    HostOnly,
    PyTypeError,
    "No device can do what a call asks for, so the public function hands it over to NumPy."
);

pub type Result<T> = std::result::Result<T, Error>;

/// An exception to raise, so that `?` works on the errors of both sides. It is boxed to keep results small.
pub struct Error(Box<PyErr>);

thread_local!(static RAISED: Cell<Option<Error>> = const { Cell::new(None) });

/// Runs Python code for work that has let go of the GIL. An exception interrupts that work, and is raised after it.
pub fn called_back<T>(call: impl FnOnce(Python) -> Result<T>) -> smelta::Result<T> {
    crate::gil::attached(call).map_err(|raised| {
        RAISED.set(Some(raised));
        smelta::Error::new(ErrorKind::Interrupted, "a callback raised an exception")
    })
}

impl From<smelta::Error> for Error {
    #[cold]
    fn from(error: smelta::Error) -> Self {
        use ErrorKind::*;
        let message = error.to_string();
        Self::from(match error.kind() {
            Shape | InvalidArgument | Device | Format => PyValueError::new_err(message),
            DType => PyTypeError::new_err(message),
            Axis => AxisError::new_err(message),
            Index => PyIndexError::new_err(message),
            LinearAlgebra => LinAlgError::new_err(message),
            Overflow => PyOverflowError::new_err(message),
            OutOfMemory => PyMemoryError::new_err(message),
            Io(kind) => std::io::Error::new(kind, message).into(),
            Interrupted if let Some(raised) = RAISED.take() => return raised,
            // The signal is still pending, so Python raises it as usual.
            Interrupted => Python::attach(|py| py.check_signals().err()).unwrap_or(PyKeyboardInterrupt::new_err(())),
            _ => PyRuntimeError::new_err(message),
        })
    }
}

impl From<PyErr> for Error {
    #[cold]
    fn from(error: PyErr) -> Self {
        Self(Box::new(error))
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        *error.0
    }
}

/// Returns early with [`HostOnly`] and a format string.
macro_rules! host_only {
    ($($message:tt)+) => {
        return Err($crate::error::HostOnly::new_err(format!($($message)+)).into())
    };
}
pub(crate) use host_only;

/// Returns early with the exception for an [`ErrorKind`] and a format string.
macro_rules! raise {
    ($($error:tt)+) => {
        return Err($crate::error::Error::from(smelta_core::error!($($error)+)).into())
    };
}
pub(crate) use raise;
