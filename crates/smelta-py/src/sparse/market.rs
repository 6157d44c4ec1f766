//! Matrix Market files, by name or as Python's binary file objects.

use std::io;
use std::path::PathBuf;

use pyo3::prelude::*;
use smelta::internal::{self, MarketReader};
use smelta::sparse::{MarketOptions, MatrixMarket, write_matrix_market};

use super::base::Sparse;
use super::matrix::arrays_of;
use crate::array::PyArray;
use crate::array_like::array_on;
use crate::device::{DeviceArg, opened};
use crate::error::Result;
use crate::gil::released;
use crate::io::Stream;

/// Does some work on a file whose header has been read. An error starts with `title`.
fn reading<T: Send>(
    source: &Bound<PyAny>,
    title: &str,
    work: impl FnOnce(MarketReader) -> smelta::Result<T> + Send,
) -> Result<T> {
    let titled = |cause: smelta::Error| smelta::Error::new(cause.kind(), format!("{title}: {cause}"));
    match source.extract::<PathBuf>() {
        Ok(path) => Ok(released(source.py(), || MarketReader::open(&path).and_then(work).map_err(titled))?),
        Err(_) => Stream::run(source, |stream| {
            MarketReader::from_stream(&mut io::BufReader::with_capacity(1 << 20, stream.allowing_empty()))
                .and_then(work)
                .map_err(titled)
        }),
    }
}

/// The shape, and the values, rows and columns, or else the one dense array.
#[pyfunction]
fn _read_market(source: &Bound<PyAny>, title: &str, device: Option<DeviceArg>) -> Result<([usize; 2], Vec<PyArray>)> {
    let device = opened(source.py(), device)?;
    reading(source, title, |reader| {
        Ok(match internal::read_market(&reader, &device)? {
            MatrixMarket::Sparse(triplets) => (reader.header.shape, arrays_of(&triplets).into()),
            MatrixMarket::Dense(array) => (reader.header.shape, vec![PyArray::mutable(array)]),
        })
    })
}

/// The shape, the entries that are listed, the format, the field and the symmetry.
#[pyfunction]
fn _market_header(source: &Bound<PyAny>, title: &str) -> Result<([usize; 2], usize, &'static str, String, String)> {
    let header = reading(source, title, |reader| Ok(reader.header))?;
    Ok((header.shape, header.count, header.format(), header.field.to_string(), header.symmetry.to_string()))
}

#[pyfunction]
fn _write_market(
    target: &Bound<PyAny>,
    matrix: &Bound<PyAny>,
    comment: String,
    field: Option<&str>,
    precision: Option<usize>,
    symmetry: &str,
) -> Result<()> {
    let (py, mut options) = (target.py(), MarketOptions::default());
    (options.comment, options.precision) = (comment, precision);
    (options.field, options.symmetry) = (field.map(str::parse).transpose()?, symmetry.parse()?);
    let contents = match matrix.cast::<Sparse>() {
        Ok(sparse) => MatrixMarket::Sparse(sparse.get().triplets(py)?),
        Err(_) => MatrixMarket::Dense(array_on(matrix, None)?.get().value(py)?),
    };
    match target.extract::<PathBuf>() {
        Ok(path) => Ok(released(py, || write_matrix_market(path, &contents, &options))?),
        Err(_) => Stream::run(target, |stream| internal::write_market(&contents, &options, false, |fill| fill(stream))),
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _market_header, _read_market, _write_market);
    Ok(())
}
