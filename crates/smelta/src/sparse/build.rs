//! Matrices from dense arrays, diagonals, random draws and Kronecker products.

use smelta_core::{Class, DType, Result, ShapeText, bail};

use super::convert::element_count;
use super::indices::index_type;
use super::rows::{Rows, rows_of, running_starts};
use super::{Matrix, Triplets};
use crate::operand::Input;
use crate::ops::promote::common_runtime;
use crate::random::Generator;
use crate::{Array, Device, s, stack};

impl Matrix {
    /// A matrix with no entries.
    pub fn zeros(shape: [usize; 2], dtype: DType, device: &Device) -> Result<Self> {
        let none = Array::zeros([0], DType::Int32, device)?;
        let Triplets { values, .. } = Triplets::new(shape, &none, &none, &none.astype(dtype)?)?;
        Ok(Rows::new(shape, &Array::zeros([shape[0] + 1], DType::Int32, device)?, &none, values)?.into())
    }

    /// A square matrix with ones on its diagonal.
    pub fn identity(side: usize, dtype: DType, device: &Device) -> Result<Self> {
        Self::eye([side, side], 0, dtype, device)
    }

    /// Ones on the diagonal that is `offset` above the main one.
    pub fn eye(shape: [usize; 2], offset: isize, dtype: DType, device: &Device) -> Result<Self> {
        let (zeros, ([row, column], length)) = (Self::zeros([0, shape[1]], dtype, device)?, diagonal_of(shape, offset));
        let starts = Array::arange(0, shape[0].saturating_add(1), 1, DType::Int64, device)?.try_subtract(row)?;
        let columns = Array::arange(column, column + length, 1, DType::Int64, device)?;
        let ones = Array::ones([length], zeros.dtype(), device)?;
        Ok(Rows::new(shape, &starts.try_clip(0, length)?, &columns, ones)?.into())
    }

    /// The elements of an array with two axes that aren't zero.
    pub fn from_dense(dense: &Array) -> Result<Self> {
        let &[height, width] = dense.shape() else {
            bail!(Shape, "sparse: a matrix has two axes, and the array has the shape {}", ShapeText(dense.shape()));
        };
        Self::from_table([height, width], dense, &dense.not_equal(false), |_, places| Ok(places))
    }

    /// From diagonals, each with its offset above the main one. A single number fills its diagonal, and what is past a
    /// diagonal's end is left out. Every place on those diagonals is stored, zeros too.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device, sparse::Matrix};
    /// let number = |value| Array::full([], value, DType::Float32, &Device::default());
    /// let laplacian = Matrix::from_diagonals([3, 3], &[(-1, number(-1)?), (0, number(2)?), (1, number(-1)?)])?;
    /// assert_eq!((laplacian.nnz(), laplacian.diagonal(0)?.to_vec::<f32>()?), (7, vec![2.0; 3]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn from_diagonals(shape: [usize; 2], diagonals: &[(isize, Array)]) -> Result<Self> {
        let mut diagonals: Vec<_> = diagonals.iter().collect();
        diagonals.sort_by_key(|(offset, _)| offset);
        if let Some(pair) = diagonals.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            bail!(InvalidArgument, "diags: the offset {} is given twice", pair[0].0);
        }
        let line = |&(offset, ref values): &(isize, Array)| {
            let ([row, _], length) = diagonal_of(shape, offset);
            let values = match values.shape() {
                [] | [1] => values.broadcast_to([length])?,
                &[given] if given >= length => values.slice(s![..length])?,
                given => {
                    let given = ShapeText(given);
                    bail!(
                        Shape,
                        "diags: diagonal {offset} has {length} elements, and its values have the shape {given}"
                    )
                }
            };
            values.pad_constant([(row, shape[0] - row - length)], false)
        };
        let table = stack(diagonals.iter().map(|diagonal| line(diagonal)).collect::<Result<Vec<_>>>()?, 1)?;
        let offsets: Vec<_> = diagonals.iter().map(|(offset, _)| *offset as i64).collect();
        let offsets = Array::from_slice(&offsets, [offsets.len()], table.device())?;
        let columns = table.counter(&[shape[0], 1]) + &offsets;
        let keeps = columns.greater_equal(0) & columns.less(shape[1]);
        Self::from_table(shape, &table, &keeps, |rows, places| rows.try_add(offsets.take_in_range(&places, 0)?))
    }

    /// From a table with a row for each of its own. `columns` is given the rows and columns there of what it `keeps`.
    fn from_table(
        shape: [usize; 2],
        table: &Array,
        keeps: &Array,
        columns: impl FnOnce(Array, Array) -> Result<Array>,
    ) -> Result<Self> {
        if table.size() == 0 || table.dtype() == DType::Float16 {
            return Self::zeros(shape, table.dtype(), table.device());
        }
        let (width, elements) = (table.shape()[1], table.flattened());
        let (kept, starts) = (keeps.flattened().true_positions()?, running_starts(&keeps.sum(1)?)?);
        let values = elements.take_in_range(&kept, 0)?;
        values.eval()?;
        let rows = kept.floor_divide(width);
        Ok(Rows::new(shape, &starts, &columns(rows.clone(), &kept - rows * width)?, values)?.into())
    }

    /// Its Kronecker product with another.
    pub fn kron(&self, other: &Self) -> Result<Self> {
        check_devices("kron", [self, other])?;
        let times = |axis: usize| element_count([self.shape()[axis], other.shape()[axis]]);
        let (shape, count) = ([times(0)?, times(1)?], element_count([self.nnz(), other.nnz()])?);
        if count == 0 {
            return Self::zeros(shape, self.dtype().promote(other.dtype()), self.device());
        }
        let (outer, inner, dtype) = (self.rows()?, other.rows()?, index_type(count.max(shape[0]).max(shape[1])));
        let lengths = outer.lengths()?.astype(dtype)?.expand_dims(1)?.try_multiply(inner.lengths()?)?;
        let starts = running_starts(&lengths.flattened())?.astype(dtype)?;
        let rows = rows_of(&starts, count)?;
        let nth = counter(count, dtype, self.device())? - starts.take_in_range(&rows, 0)?;
        let outer_rows = rows.floor_divide(inner.shape[0]);
        let inner_rows = rows - &outer_rows * inner.shape[0];
        let length = inner.lengths()?.take_in_range(&inner_rows, 0)?;
        let turns = nth.floor_divide(&length);
        let first = outer.starts.take_in_range(&outer_rows, 0)? + &turns;
        let second = inner.starts.take_in_range(&inner_rows, 0)? + nth - turns * length;
        let corners = outer.columns.take_in_range(&first, 0)?.astype(dtype)? * inner.shape[1];
        let columns = (corners + inner.columns.take_in_range(&second, 0)?).astype(dtype)?;
        let values = outer.values.take_in_range(&first, 0)?.try_multiply(inner.values.take_in_range(&second, 0)?)?;
        crate::eval([&columns, &values])?;
        Ok(Rows::new(shape, &starts, &columns, values)?.into())
    }

    /// The Kronecker sum of two square matrices, `kron(I, self) + kron(other, I)`.
    pub fn kronsum(&self, other: &Self) -> Result<Self> {
        let identity = |matrix: &Self| match matrix.shape() {
            [height, width] if height == width => Self::identity(height, matrix.dtype(), matrix.device()),
            shape => bail!(Shape, "kronsum: a matrix of shape {} isn't square", ShapeText(&shape)),
        };
        identity(other)?.kron(self)?.add(&other.kron(&identity(self)?)?)
    }
}

impl Triplets {
    /// `count` entries at distinct random places. Floats, and both parts of complex numbers, are uniform from 0 to 1.
    /// Integers are uniform over their type, and bools are true.
    pub fn random(shape: [usize; 2], count: usize, dtype: DType, generator: &mut Generator) -> Result<Self> {
        let size = element_count(shape)?;
        let positions = generator.choice_distinct(size, [count], None)?;
        let values = match dtype.class() {
            Class::Bool => Array::ones([count], dtype, generator.device())?,
            Class::Float => generator.random([count], dtype)?,
            Class::Complex => {
                Array::from_parts(generator.random([count], dtype.real())?, generator.random([count], dtype.real())?)
            }
            _ => generator.integers(i64::MIN..=i64::MAX, [count], DType::Int64)?.astype(dtype)?,
        };
        Self::new([1, size], &positions.zeros_like(), &positions, &values)?.reshape(shape)
    }
}

/// The first place of the diagonal that is `offset` above the main one, and its length.
pub(super) fn diagonal_of(shape: [usize; 2], offset: isize) -> ([usize; 2], usize) {
    let first = if offset < 0 { [offset.unsigned_abs(), 0] } else { [0, offset as usize] };
    let first = [first[0].min(shape[0]), first[1].min(shape[1])];
    (first, (shape[0] - first[0]).min(shape[1] - first[1]))
}

/// The integers from 0 up to `count`.
pub(super) fn counter(count: usize, dtype: DType, device: &Device) -> Result<Array> {
    Array::arange(0, count, 1, dtype, device)
}

pub(super) fn check_devices<'a>(name: &str, matrices: impl IntoIterator<Item = &'a Matrix>) -> Result<()> {
    let values: Vec<_> = matrices.into_iter().map(|matrix| Input::Array(&matrix.given().0.values)).collect();
    common_runtime(name, &values).map(drop)
}
