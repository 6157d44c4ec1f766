//! The crate's matrix, which is a value, for the package's classes to compute with.

use pyo3::prelude::*;
use pyo3::types::PySlice;
use smelta::random::Generator;
use smelta::sparse::{Matrix, Triplets};
use smelta::{Array, Index};

use crate::array::PyArray;
use crate::array_like::ArrayLike;
use crate::device::{DeviceArg, opened};
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::gil::released;

#[pyclass(frozen, from_py_object, name = "_Matrix", module = "smelta._smelta")]
#[derive(Clone)]
pub struct PyMatrix(pub Matrix);

fn made(py: Python, work: impl FnOnce() -> smelta::Result<Matrix> + Send) -> Result<PyMatrix> {
    Ok(PyMatrix(released(py, work)?))
}

fn dense(py: Python, work: impl FnOnce() -> smelta::Result<Array> + Send) -> Result<PyArray> {
    Ok(released(py, work)?.into())
}

/// The values, rows and columns.
pub fn arrays_of(triplets: &Triplets) -> [PyArray; 3] {
    [triplets.values(), triplets.rows(), triplets.columns()].map(|array| PyArray::mutable(array.clone()))
}

/// An integer, a slice or an array, along an axis of that length.
fn index(key: &Bound<PyAny>, length: usize) -> Result<Index> {
    if let Ok(array) = key.cast::<PyArray>() {
        return Ok(array.get().value(key.py())?.into());
    }
    let Ok(slice) = key.cast::<PySlice>() else { return Ok(Index::At(key.extract()?)) };
    let range = slice.indices(length as isize)?;
    Ok(match range.slicelength {
        0 => (..0).into(),
        _ => Index::Range { start: Some(range.start), stop: (range.stop >= 0).then_some(range.stop), step: range.step },
    })
}

#[pymethods]
impl PyMatrix {
    #[staticmethod]
    fn eye(py: Python, shape: [usize; 2], offset: isize, dtype: PyDType, device: Option<DeviceArg>) -> Result<Self> {
        let device = opened(py, device)?;
        made(py, || Matrix::eye(shape, offset, dtype.0, &device))
    }

    #[staticmethod]
    fn zeros(py: Python, shape: [usize; 2], dtype: PyDType, device: Option<DeviceArg>) -> Result<Self> {
        let device = opened(py, device)?;
        made(py, || Matrix::zeros(shape, dtype.0, &device))
    }

    #[staticmethod]
    fn from_dense(py: Python, x: ArrayLike) -> Result<Self> {
        let x = x.value()?;
        made(py, || Matrix::from_dense(&x))
    }

    #[staticmethod]
    fn from_diagonals(py: Python, shape: [usize; 2], diagonals: Vec<(isize, ArrayLike)>) -> Result<Self> {
        let diagonals = diagonals.iter().map(|(offset, values)| Ok((*offset, values.value()?)));
        let diagonals = diagonals.collect::<Result<Vec<_>>>()?;
        made(py, || Matrix::from_diagonals(shape, &diagonals))
    }

    #[staticmethod]
    fn from_blocks(py: Python, blocks: Vec<Vec<Option<Self>>>) -> Result<Self> {
        let line = |line: Vec<Option<Self>>| line.into_iter().map(|block| Some(block?.0)).collect();
        made(py, || Matrix::from_blocks(&blocks.into_iter().map(line).collect::<Vec<_>>()))
    }

    #[staticmethod]
    fn block_diag(py: Python, blocks: Vec<Self>) -> Result<Self> {
        made(py, || Matrix::block_diag(&blocks.into_iter().map(|block| block.0).collect::<Vec<_>>()))
    }

    /// The values, rows and columns of random entries.
    #[staticmethod]
    fn random(
        py: Python,
        shape: [usize; 2],
        count: usize,
        dtype: PyDType,
        seed: u64,
        device: Option<DeviceArg>,
    ) -> Result<[PyArray; 3]> {
        let mut generator = Generator::new(seed, &opened(py, device)?);
        Ok(arrays_of(&released(py, || Triplets::random(shape, count, dtype.0, &mut generator))?))
    }

    #[getter]
    fn nnz(&self) -> usize {
        self.0.nnz()
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.shape().into()
    }

    fn transpose(&self) -> Self {
        Self(self.0.transpose())
    }

    fn to_dense(&self, py: Python) -> Result<PyArray> {
        dense(py, || self.0.to_dense())
    }

    fn without_zeros(&self, py: Python) -> Result<Self> {
        made(py, || self.0.without_zeros())
    }

    fn resize(&self, py: Python, shape: [usize; 2]) -> Result<Self> {
        made(py, || self.0.resize(shape))
    }

    fn tril(&self, py: Python, offset: isize) -> Result<Self> {
        made(py, || self.0.tril(offset))
    }

    fn triu(&self, py: Python, offset: isize) -> Result<Self> {
        made(py, || self.0.triu(offset))
    }

    fn diagonal(&self, py: Python, offset: isize) -> Result<PyArray> {
        dense(py, || self.0.diagonal(offset))
    }

    fn with_diagonal(&self, py: Python, values: ArrayLike, offset: isize) -> Result<Self> {
        let values = values.value()?;
        made(py, || self.0.with_diagonal(&values, offset))
    }

    fn slice(&self, rows: &Bound<PyAny>, columns: &Bound<PyAny>) -> Result<Self> {
        let key = [index(rows, self.0.shape()[0])?, index(columns, self.0.shape()[1])?];
        made(rows.py(), || self.0.slice(key))
    }

    fn element(&self, py: Python, row: isize, column: isize) -> Result<PyArray> {
        dense(py, || self.0.element(row, column))
    }

    fn elements(&self, py: Python, rows: ArrayLike, columns: ArrayLike) -> Result<PyArray> {
        let (rows, columns) = (rows.value()?, columns.value()?);
        dense(py, || self.0.elements(&rows, &columns))
    }

    fn with_elements(&self, py: Python, rows: ArrayLike, columns: ArrayLike, values: ArrayLike) -> Result<Self> {
        let (rows, columns, values) = (rows.value()?, columns.value()?, values.value()?);
        made(py, || self.0.with_elements(&rows, &columns, &values))
    }

    fn multiply_dense(&self, py: Python, factors: ArrayLike) -> Result<Self> {
        let factors = factors.value()?;
        made(py, || self.0.multiply_dense(&factors))
    }

    /// An operation on two matrices, by its name.
    fn combine(&self, py: Python, name: &str, other: &Self) -> Result<Self> {
        let operation: fn(&Matrix, &Matrix) -> smelta::Result<Matrix> = match name {
            "add" => Matrix::add,
            "subtract" => Matrix::subtract,
            "multiply" => Matrix::multiply,
            "matmul" => Matrix::matmul_sparse,
            "kron" => Matrix::kron,
            "kronsum" => Matrix::kronsum,
            "maximum" => |own, other| own.zip_with(other, |own, other| own.try_maximum(other)),
            "minimum" => |own, other| own.zip_with(other, |own, other| own.try_minimum(other)),
            "not_equal" => |own, other| own.zip_with(other, |own, other| own.try_not_equal(other)),
            "less" => |own, other| own.zip_with(other, |own, other| own.try_less(other)),
            "greater" => |own, other| own.zip_with(other, |own, other| own.try_greater(other)),
            _ => raise!(InvalidArgument, "sparse: there is no operation {name}"),
        };
        made(py, || operation(&self.0, &other.0))
    }

    /// A reduction along an axis, by its name.
    fn reduce(&self, py: Python, name: &str, axis: isize) -> Result<PyArray> {
        let reduction = match name {
            "sum" => Matrix::sum,
            "mean" => Matrix::mean,
            "counts" => Matrix::counts,
            "max" => Matrix::max,
            "min" => Matrix::min,
            "argmax" => Matrix::argmax,
            "argmin" => Matrix::argmin,
            _ => raise!(InvalidArgument, "sparse: there is no reduction {name}"),
        };
        dense(py, || reduction(&self.0, axis))
    }
}
