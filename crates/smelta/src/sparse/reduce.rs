//! Reductions along an axis, in which absent elements count as zeros.

use smelta_core::{Class, DType, Reduction, Repeats, Result, bail};

use super::Matrix;
use super::build::counter;
use crate::operand::Input;
use crate::ops::apply::apply;
use crate::ops::axes::resolve_axis;
use crate::{Array, try_where};

impl Matrix {
    /// The sum of each column for axis 0, or of each row for axis 1. Bools and integers are widened as an array's are.
    ///
    /// ```
    /// # use smelta::{DType, Device, sparse::Matrix};
    /// let matrix = Matrix::eye([2, 3], 1, DType::Float32, &Device::default())?;
    /// assert_eq!(matrix.sum(0)?.to_vec::<f32>()?, [0.0, 1.0, 1.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn sum(&self, axis: isize) -> Result<Array> {
        let values = &self.given().0.values;
        let dtype = Array::zeros([0], self.dtype(), self.device())?.sum(..)?.dtype();
        self.fold(Reduction::Sum, resolve_axis("sum", axis, 2)?, &values.astype(dtype)?)
    }

    /// The mean of each column or row.
    pub fn mean(&self, axis: isize) -> Result<Array> {
        let length = self.shape()[resolve_axis("mean", axis, 2)?];
        let dtype = if self.dtype().class() < Class::Float { self.device().default_float() } else { self.dtype() };
        self.astype(dtype)?.sum(axis)?.try_divide(length)
    }

    /// The number of entries in each column or row, stored zeros included.
    pub fn counts(&self, axis: isize) -> Result<Array> {
        let (rows, is_transposed) = self.given();
        if (resolve_axis("counts", axis, 2)? == 0) == is_transposed {
            return rows.lengths()?.astype(DType::Int64);
        }
        rows.columns.totals_by_integer(rows.shape[1], None)
    }

    /// The greatest element of each column or row.
    pub fn max(&self, axis: isize) -> Result<Array> {
        self.extreme(Reduction::Max, axis)
    }

    /// The least.
    pub fn min(&self, axis: isize) -> Result<Array> {
        self.extreme(Reduction::Min, axis)
    }

    /// Where each column or row first has its greatest element, or a NaN.
    pub fn argmax(&self, axis: isize) -> Result<Array> {
        self.first_place_of(&self.max(axis)?, axis)
    }

    /// The same for the least.
    pub fn argmin(&self, axis: isize) -> Result<Array> {
        self.first_place_of(&self.min(axis)?, axis)
    }

    fn extreme(&self, op: Reduction, axis: isize) -> Result<Array> {
        let (name, folded) = (op.name(), resolve_axis(op.name(), axis, 2)?);
        if self.shape()[folded] == 0 {
            bail!(Shape, "{name}: axis {folded} has no elements");
        }
        if self.dtype().is_complex() {
            bail!(DType, "{name}: complex numbers have no order");
        }
        let stored = self.fold(op, folded, &self.given().0.values)?;
        let with_zero = apply(op.combine(), &[Input::Array(&stored), Input::Array(&stored.zeros_like())])?;
        try_where(self.counts(axis)?.less(self.shape()[folded]), with_zero, stored)
    }

    fn first_place_of(&self, wanted: &Array, axis: isize) -> Result<Array> {
        let matrix = self.transposed_if(resolve_axis("argmax", axis, 2)? == 0);
        let rows = matrix.rows()?;
        let (owners, width) = (rows.entry_rows()?, rows.shape[1]);
        let is_wanted = rows.values.equal(wanted.take_in_range(&owners, 0)?) | rows.values.not_equal(&rows.values);
        let stored = rows.fold(Reduction::Min, &try_where(is_wanted, &rows.columns, width)?)?;
        // The entries before a row's first gap are those whose column is their number in the row.
        let nth = counter(rows.count(), owners.dtype(), self.device())? - rows.starts.take_in_range(&owners, 0)?;
        let gaps = rows.fold(Reduction::Sum, &rows.columns.equal(nth).astype(owners.dtype())?)?;
        try_where(wanted.astype(DType::Bool)?, &stored, stored.minimum(gaps))?.astype(DType::Int64)
    }

    /// Folds a term for each entry, in the order that they are stored.
    fn fold(&self, op: Reduction, axis: usize, terms: &Array) -> Result<Array> {
        let (rows, is_transposed) = self.given();
        if (axis == 0) == is_transposed {
            return rows.fold(op, terms);
        }
        let identity = Input::Scalar(op.identity(terms.dtype()));
        let mut totals = Array::full([rows.shape[1]], identity, terms.dtype(), self.device())?;
        totals.scatter_in_range(&rows.columns, Input::Array(terms), Repeats::Fold(op))?;
        Ok(totals)
    }
}
