//! The same matrix with other values, on another device, in another shape, or as a dense array.

use smelta_core::{DType, Repeats, Result, ShapeText, bail};

use super::indices::{check_arrays, index_type};
use super::rows::Rows;
use super::{Matrix, Triplets};
use crate::operand::Input;
use crate::ops::layouts::check_shape;
use crate::{Array, Device};

impl Matrix {
    /// The same places with other values, in the order of [`Matrix::csr`].
    pub fn with_values(&self, values: &Array) -> Result<Self> {
        self.rows()?.with_checked_values(values.clone()).map(Self::from)
    }

    /// Applies an element-wise function to the stored values. The absent ones stay zero.
    ///
    /// ```
    /// # use smelta::{DType, Device, sparse::Matrix};
    /// let doubled = Matrix::identity(2, DType::Float32, &Device::default())?.map_values(|values| Ok(values * 2))?;
    /// assert_eq!(doubled.to_dense()?.to_vec::<f32>()?, [2.0, 0.0, 0.0, 2.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn map_values(&self, function: impl FnOnce(&Array) -> Result<Array>) -> Result<Self> {
        self.map_given(|rows, _| rows.with_checked_values(function(&rows.values)?))
    }

    /// With its values converted.
    pub fn astype(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() { Ok(self.clone()) } else { self.map_values(|values| values.astype(dtype)) }
    }

    /// Its complex conjugate.
    pub fn conj(&self) -> Result<Self> {
        if self.dtype().is_complex() { self.map_values(Array::try_conj) } else { Ok(self.clone()) }
    }

    /// Without its stored zeros.
    pub fn without_zeros(&self) -> Result<Self> {
        self.map_given(|rows, _| rows.without_zeros())
    }

    /// A copy on a device, or itself if it is there.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        if device == self.device() {
            return Ok(self.clone());
        }
        self.map_given(|Rows { shape, starts, columns, values, .. }, _| {
            Rows::new(*shape, &starts.to_device(device)?, &columns.to_device(device)?, values.to_device(device)?)
        })
    }

    /// All of its elements, as an array with two axes.
    pub fn to_dense(&self) -> Result<Array> {
        let shape = self.shape();
        check_shape("sparse", &shape)?;
        let mut dense = Array::zeros([shape[0] * shape[1]], self.dtype(), self.device())?;
        if self.nnz() > 0 {
            let entries = self.given_triplets()?;
            dense.scatter_in_range(&entries.positions()?, Input::Array(&entries.values), Repeats::Never)?;
        }
        dense.reshape(shape)
    }

    /// Its entries in the order that they are stored, which takes no sort.
    pub(super) fn given_triplets(&self) -> Result<Triplets> {
        let (rows, is_transposed) = self.given();
        rows.triplets().map(|entries| if is_transposed { entries.transpose() } else { entries })
    }

    /// Changes the rows that it was made from. The change is told whether those are its columns.
    pub(super) fn map_given(&self, change: impl FnOnce(&Rows, bool) -> Result<Rows>) -> Result<Self> {
        let (rows, is_transposed) = self.given();
        Ok(Self::from(change(rows, is_transposed)?).transposed_if(is_transposed))
    }

    pub(super) fn transposed_if(&self, is_transposed: bool) -> Self {
        if is_transposed { self.transpose() } else { self.clone() }
    }
}

impl Rows {
    fn with_checked_values(&self, values: Array) -> Result<Self> {
        check_values(self.shape, &self.columns, &values)?;
        Ok(self.with_values(values))
    }

    pub fn without_zeros(&self) -> Result<Self> {
        self.values.eval()?;
        let keeps = self.values.not_equal(false);
        if keeps.all(..)?.item()? { Ok(self.clone()) } else { self.filter(&keeps) }
    }
}

impl Triplets {
    /// The same places with other values.
    pub fn with_values(&self, values: &Array) -> Result<Self> {
        check_values(self.shape, &self.columns, values)?;
        Ok(Self { values: values.clone(), ..self.clone() })
    }

    /// The same entries in a shape of the same size, with the elements taken row by row.
    pub fn reshape(&self, shape: [usize; 2]) -> Result<Self> {
        if shape[0].checked_mul(shape[1]) != Some(element_count(self.shape)?) {
            bail!(Shape, "reshape: a matrix of shape {} can't take {}", ShapeText(&self.shape), ShapeText(&shape));
        }
        let (positions, width) = (self.positions()?, shape[1].max(1));
        let dtype = index_type(shape[0].max(shape[1]));
        let (rows, columns) = (positions.try_floor_divide(width)?, positions.try_remainder(width)?);
        Ok(Self { shape, rows: rows.astype(dtype)?, columns: columns.astype(dtype)?, values: self.values.clone() })
    }

    /// Each entry's row-major position.
    pub(super) fn positions(&self) -> Result<Array> {
        let dtype = index_type(element_count(self.shape)?.max(self.shape[1]));
        self.rows.astype(dtype)?.try_multiply(self.shape[1])?.try_add(self.columns.astype(dtype)?)
    }
}

/// The elements in a shape, zeros included, if int64 can count them.
pub(super) fn element_count(shape: [usize; 2]) -> Result<usize> {
    match shape[0].checked_mul(shape[1]) {
        Some(count) if count < isize::MAX as usize => Ok(count),
        _ => bail!(Shape, "sparse: the shape {} has too many elements to number them", ShapeText(&shape)),
    }
}

fn check_values(shape: [usize; 2], indices: &Array, values: &Array) -> Result<()> {
    check_arrays(shape, [("values", values), ("indices", indices), ("indices", indices)])?;
    if values.size() != indices.size() {
        bail!(Shape, "sparse: {} values have {} indices", values.size(), indices.size());
    }
    Ok(())
}
