//! `.npy` and `.npz` files, by name or as Python's file objects.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use pyo3::exceptions::{PyEOFError, PyTypeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use smelta::internal;

use crate::array::PyArray;
use crate::device::{DeviceArg, or_default};
use crate::error::Result;
use crate::gil::released;

/// The most bytes in one call to a file object, each of which makes a copy.
const CHUNK_BYTES: usize = 4 << 20;

/// A file object as a Rust stream, for use without the GIL.
pub struct Stream {
    file: Py<PyAny>,
    has_been_read: bool,
    /// What the object raised, to be raised again unchanged.
    exception: Option<PyErr>,
}

impl Stream {
    pub fn run<T: Send>(file: &Bound<PyAny>, work: impl FnOnce(&mut Self) -> smelta::Result<T> + Send) -> Result<T> {
        let mut stream = Self { file: file.clone().unbind(), has_been_read: false, exception: None };
        let result = released(file.py(), || work(&mut stream));
        match stream.exception {
            Some(exception) => Err(exception.into()),
            None => Ok(result?),
        }
    }

    /// With this, a file that has nothing left just ends, and raises no `EOFError`.
    pub fn allowing_empty(&mut self) -> &mut Self {
        self.has_been_read = true;
        self
    }

    fn call(&mut self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<usize>) -> io::Result<usize> {
        Python::attach(|py| call(self.file.bind(py))).map_err(|exception| {
            self.exception = Some(exception);
            io::ErrorKind::Other.into()
        })
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (wanted, is_first) = (buffer.len().min(CHUNK_BYTES), !self.has_been_read);
        self.has_been_read = true;
        self.call(|file| match file.call_method1("read", (wanted,))?.extract::<PyBackedBytes>() {
            // As in NumPy, this ends a loop over the arrays in one file.
            Ok(bytes) if bytes.is_empty() && is_first => Err(PyEOFError::new_err("load: no data is left in the file")),
            Ok(bytes) if bytes.len() <= wanted => {
                buffer[..bytes.len()].copy_from_slice(&bytes);
                Ok(bytes.len())
            }
            _ => Err(PyTypeError::new_err("load: the file's read(n) must return at most n bytes")),
        })
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        self.call(|file| {
            // A raw file may take only a part. Many other objects take it all, and return nothing.
            let taken: Option<usize> = file.call_method1("write", (PyBytes::new(file.py(), chunk),))?.extract()?;
            Ok(taken.map_or(chunk.len(), |taken| taken.min(chunk.len())))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[pyfunction]
fn _load(py: Python, path: PathBuf, device: Option<DeviceArg>) -> Result<PyArray> {
    let device = or_default(py, device)?;
    Ok(PyArray::mutable(released(py, || smelta::io::load(path, &device))?))
}

#[pyfunction]
fn _load_from(file: &Bound<PyAny>, length: Option<u64>, name: &str, device: Option<DeviceArg>) -> Result<PyArray> {
    let device = or_default(file.py(), device)?;
    Stream::run(file, |stream| internal::load_from(stream, length, name, &device)).map(PyArray::mutable)
}

#[pyfunction]
fn _save(py: Python, path: PathBuf, x: &PyArray) -> Result<()> {
    let x = x.value(py)?;
    Ok(released(py, || smelta::io::save(with_suffix(path, ".npy"), &x))?)
}

/// As in NumPy, a name gains the suffix that it lacks. That of a pipe or a device doesn't.
fn with_suffix(mut path: PathBuf, suffix: &str) -> PathBuf {
    if !path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes()) && !internal::is_stream(&path) {
        path.as_mut_os_string().push(suffix);
    }
    path
}

/// A file that is being written, with what `zipfile` needs of one.
#[pyclass(frozen, name = "_Draft", module = "smelta._smelta")]
struct Draft {
    file: File,
    is_stream: bool,
}

#[pymethods]
impl Draft {
    fn write(&self, py: Python, bytes: PyBackedBytes) -> io::Result<usize> {
        released(py, || (&self.file).write_all(&bytes).map(|()| bytes.len()))
    }

    fn tell(&self) -> io::Result<u64> {
        if self.is_stream { Err(io::ErrorKind::NotSeekable.into()) } else { (&self.file).stream_position() }
    }

    fn seek(&self, position: u64) -> io::Result<u64> {
        (&self.file).seek(SeekFrom::Start(position))
    }

    fn flush(&self) {}
}

/// Has `fill` write a file, which replaces the archive at `path` just as `save` replaces a file.
#[pyfunction]
fn _save_archive(operation: &str, path: PathBuf, fill: &Bound<PyAny>) -> Result<()> {
    let (path, mut exception) = (with_suffix(path, ".npz"), None);
    let (py, fill) = (fill.py(), fill.as_unbound());
    let outcome = released(py, || {
        internal::write_whole(&path, |file| {
            let draft = Draft { file: file.try_clone()?, is_stream: internal::is_stream(&path) };
            exception = Python::attach(|py| fill.call1(py, (draft,)).err());
            if exception.is_some() { Err(io::ErrorKind::Other.into()) } else { Ok(()) }
        })
    });
    let named = |error: io::Error| io::Error::new(error.kind(), format!("{operation}: {}: {error}", path.display()));
    Ok(outcome.map_err(|error| exception.unwrap_or_else(|| named(error).into()))?)
}

#[pyfunction]
fn _save_to(file: &Bound<PyAny>, name: &str, x: &PyArray) -> Result<()> {
    let x = x.value(file.py())?;
    Stream::run(file, |stream| internal::save_to(stream, name, &x))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _load, _load_from, _save, _save_archive, _save_to);
    Ok(())
}
