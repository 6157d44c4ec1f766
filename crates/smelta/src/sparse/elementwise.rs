//! Element-wise arithmetic.

use smelta_core::{DType, Result, ShapeText, bail};

use super::Matrix;
use super::build::check_devices;
use super::rows::Rows;
use crate::ops::layouts::broadcast_shapes;
use crate::{Array, Operand};

impl Matrix {
    /// Applies an element-wise function to it and another of its shape, wherever either has an entry. The function
    /// should give zero for two zeros. Results that are zero aren't stored.
    ///
    /// ```
    /// # use smelta::{DType, Device, sparse::Matrix};
    /// let eye = |offset| Matrix::eye([2, 2], offset, DType::Int32, &Device::default());
    /// let greater = eye(0)?.zip_with(&eye(1)?, |a, b| a.try_maximum(b))?;
    /// assert_eq!(greater.to_dense()?.to_vec::<i32>()?, [1, 1, 0, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn zip_with(&self, other: &Self, function: impl FnOnce(&Array, &Array) -> Result<Array>) -> Result<Self> {
        check_devices("sparse", [self, other])?;
        if self.shape() != other.shape() {
            bail!(Shape, "sparse: the shapes {} and {} differ", ShapeText(&self.shape()), ShapeText(&other.shape()));
        }
        let (rows, is_transposed) = self.given();
        let [own, other] = rows.aligned(other.transposed_if(is_transposed).rows()?)?;
        let combined = Self::from(own).map_values(|own| function(own, &other.values))?;
        Ok(combined.without_zeros()?.transposed_if(is_transposed))
    }

    /// Its sum with another of its shape.
    pub fn add(&self, other: &Self) -> Result<Self> {
        self.zip_with(other, |own, other| own.try_add(other))
    }

    /// Its difference from another of its shape. For bools, that is where they differ.
    pub fn subtract(&self, other: &Self) -> Result<Self> {
        let are_bools = [self.dtype(), other.dtype()] == [DType::Bool; 2];
        self.zip_with(other, |own, other| if are_bools { own.try_not_equal(other) } else { own.try_subtract(other) })
    }

    /// Its product with a number.
    pub fn scale(&self, factor: impl Operand) -> Result<Self> {
        self.map_values(|values| values.try_multiply(factor))
    }

    /// Its element-wise product with another. A single row or column broadcasts.
    pub fn multiply(&self, other: &Self) -> Result<Self> {
        check_devices("multiply", [self, other])?;
        if self.shape() == other.shape() {
            return self.zip_with(other, |own, other| own.try_multiply(other));
        }
        let shape = broadcast_shapes("multiply", &[&self.shape(), &other.shape()])?;
        match (self.shape(), other.shape()) {
            (_, [1, 1]) => self.scale(other.to_dense()?.flattened()),
            ([_, 1], [1, _]) => self.matmul_sparse(other),
            (own, [1, _]) if own == *shape => self.matmul_sparse(&other.as_diagonal()?),
            (own, [_, 1]) if own == *shape => other.transpose().as_diagonal()?.matmul_sparse(self),
            _ => other.multiply(self),
        }
    }

    /// Its element-wise product with an array of up to two axes. Both broadcast, and every entry stays stored.
    pub fn multiply_dense(&self, factors: &Array) -> Result<Self> {
        let [height, width] = broadcast_shapes("multiply", &[&self.shape(), factors.shape()])?[..] else {
            bail!(Shape, "multiply: a matrix has two axes, and the array has the shape {}", ShapeText(factors.shape()));
        };
        let repeated = |matrix: Self, height: usize| match matrix.shape()[0] == height {
            true => Ok(matrix),
            false => matrix.take_rows(&Array::zeros([height], DType::Int32, self.device())?),
        };
        let whole = repeated(repeated(self.clone(), height)?.transpose(), width)?.transpose();
        let factors = if factors.ndim() < 2 { factors.reshaped(&[1, factors.size()]) } else { factors.clone() };
        whole.map_given(|rows, is_transposed| {
            let factors = rows.pick_from(&if is_transposed { factors.transpose() } else { factors })?;
            Ok(rows.with_values(rows.values.try_multiply(factors)?))
        })
    }

    /// A square matrix with this single row on its diagonal.
    fn as_diagonal(&self) -> Result<Self> {
        let Rows { shape, columns, values, .. } = self.rows()?;
        Ok(Rows::from_ordered([shape[1]; 2], columns, columns, values.clone())?.into())
    }
}

impl Rows {
    /// The element at each entry's place in a table of its shape, or in one that broadcasts to that.
    fn pick_from(&self, table: &Array) -> Result<Array> {
        let places = match table.shape() {
            [1, 1] => return Ok(table.flattened()),
            [1, _] => self.columns.clone(),
            [_, 1] => self.entry_rows()?,
            _ => self.triplets()?.positions()?,
        };
        table.flattened().take(&places, 0)
    }
}
