//! Triangular systems.

use smelta_core::{DType, Result, ShapeText, Triangular, bail};

use super::Matrix;
use super::product::product_type;
use super::rows::{Rows, unshared};
use crate::Array;

/// The side of a matrix's diagonal that has its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triangle {
    /// Below the diagonal.
    Lower,
    /// Above it.
    Upper,
}

impl Matrix {
    /// Solves a triangular system for a vector, or for each column of a matrix. Entries on the other side of the
    /// diagonal aren't read, and nor are those on it if it `has_unit_diagonal`. A zero on the diagonal is an error.
    pub fn solve_triangular(&self, b: &Array, triangle: Triangle, has_unit_diagonal: bool) -> Result<Array> {
        let shape @ [height, width] = self.shape();
        if height != width || !matches!(b.shape(), &[length] | &[length, _] if length == height) {
            let (own, other) = (ShapeText(&shape), ShapeText(b.shape()));
            bail!(
                Shape,
                "solve_triangular: the matrix must be square and fit the right side, and they are {own} and {other}"
            );
        }
        let dtype = product_type(&self.given().0.values, b)?;
        let dtype = if dtype.is_float() || dtype.is_complex() { dtype } else { self.device().default_float() };
        let rows = self.rows()?;
        let diagonal = if has_unit_diagonal { Array::ones([height], dtype, self.device())? } else { self.diagonal(0)? };
        if !has_unit_diagonal && let Some(row) = first_zero(&diagonal)? {
            bail!(LinearAlgebra, "solve_triangular: the matrix is singular, with a zero on the diagonal in row {row}");
        }
        rows.substitute(triangle, &diagonal, &b.astype(dtype)?)
    }
}

/// The first place at which a vector has a zero.
pub(super) fn first_zero(vector: &Array) -> Result<Option<i64>> {
    let is_zero = vector.equal(0);
    if is_zero.any(..)?.item()? { is_zero.argmax(..)?.item().map(Some) } else { Ok(None) }
}

impl Rows {
    /// Solves a system with this square matrix's entries on one side of a diagonal, in the type of `b`, which isn't an
    /// integer's.
    pub fn substitute(&self, triangle: Triangle, diagonal: &Array, b: &Array) -> Result<Array> {
        let (dtype, diagonal) = (b.dtype(), diagonal.astype(b.dtype())?);
        if self.count() == 0 || b.size() == 0 {
            return b.transpose().try_divide(diagonal).map(|x| x.transpose());
        }
        if self.starts.dtype() != DType::Int32 || b.size() >= 1 << 31 {
            bail!(Shape, "solve_triangular: the matrix and the right side must each have fewer than 2^31 entries");
        }
        let rows = self.with_values(self.values.astype(dtype)?).stored()?;
        let [diagonal, right_sides] = [diagonal, b.clone()].map(unshared);
        crate::eval([&diagonal, &right_sides])?;
        let system = Triangular {
            matrix: rows.csr(),
            is_lower: triangle == Triangle::Lower,
            diagonal: diagonal.elements().buffer,
            right_sides: right_sides.elements().buffer,
            count: b.size() / self.shape[0],
            dtype,
        };
        b.runtime().make_room(2 * b.size() * dtype.size());
        // SAFETY: all are whole nodes on this device, with these types and shapes.
        let x = unsafe { b.runtime().backend.substitute(&system)? };
        Ok(b.result(dtype, b.shape(), x))
    }
}
