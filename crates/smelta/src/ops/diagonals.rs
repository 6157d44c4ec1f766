//! Matrices that are made or changed along their diagonals, and the indices of their triangles.

use std::iter::once;
use std::ops::Range;

use smelta_core::{Api, DType, Layout, MAX_RANK, Result, ShapeText, bail};

use super::layouts::{self, check_shape};
use super::promote::common_runtime;
use crate::operand::Input;
use crate::{Array, Device, Operand, Side, linalg};

/// A diagonal's number is 0 for the main one, and counts up above it.
impl Array {
    /// The identity matrix.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// assert_eq!(Array::identity(2, DType::Int32, &Device::cpu())?.to_vec::<i32>()?, [1, 0, 0, 1]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn identity(side: usize, dtype: DType, device: &Device) -> Result<Self> {
        Self::eye(side, side, 0, dtype, device)
    }

    /// A matrix with ones up to a diagonal, and zeros above it.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// assert_eq!(Array::tri(2, 3, 0, DType::Int32, &Device::cpu())?.to_vec::<i32>()?, [1, 0, 0, 1, 1, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn tri(rows: usize, columns: usize, diagonal: isize, dtype: DType, device: &Device) -> Result<Self> {
        Self::ones([rows, columns], dtype, device)?.tril(diagonal)
    }

    /// A diagonal of a matrix, or the matrix with a vector as that diagonal.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let matrix = Array::from_slice(&[1, 2], [2], &Device::cpu())?.diag(0)?;
    /// assert_eq!((matrix.to_vec::<i32>()?, matrix.diag(0)?.to_vec::<i32>()?), (vec![1, 0, 0, 2], vec![1, 2]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn diag(&self, diagonal: isize) -> Result<Self> {
        match self.ndim() {
            1 => self.diagflat(diagonal),
            2 => linalg::diagonal(self, diagonal),
            _ => bail!(Shape, "diag: the array must be a vector or a matrix, not of shape {}", ShapeText(self.shape())),
        }
    }

    /// The matrix with all of this array's elements as a diagonal.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[7], [1, 1], &Device::cpu())?;
    /// assert_eq!(x.diagflat(1)?.to_vec::<i32>()?, [0, 7, 0, 0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn diagflat(&self, diagonal: isize) -> Result<Self> {
        let side = self.size().saturating_add(diagonal.unsigned_abs());
        check_shape("diag", &[side, side])?;
        let mut matrix = Self::zeros([side, side], self.dtype(), self.device())?;
        matrix.set_window(&layouts::diagonal(matrix.layout(), diagonal)?, Input::Array(&self.flattened()))?;
        Ok(matrix)
    }

    /// Assigns to the elements whose indices are all equal. Too few values are repeated.
    /// With `wraps`, the diagonal of a tall matrix starts again after a gap of one row.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let mut x = Array::zeros([2, 2], DType::Int32, &Device::cpu())?;
    /// x.fill_diagonal(5, false)?;
    /// assert_eq!(x.to_vec::<i32>()?, [5, 0, 0, 5]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn fill_diagonal(&mut self, values: impl Operand, wraps: bool) -> Result<()> {
        fill_diagonal(self, &Layout::contiguous(self.shape()), values.as_input(), wraps)
    }

    /// The int64 indices of a main diagonal of some length, for each of `ndim` axes.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// assert_eq!(Array::diag_indices(3, 2, &Device::cpu())?[1].to_vec::<i64>()?, [0, 1, 2]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn diag_indices(length: usize, ndim: usize, device: &Device) -> Result<Vec<Self>> {
        if ndim > MAX_RANK {
            bail!(Shape, "diag_indices: {ndim} axes are more than the limit of {MAX_RANK}");
        }
        Ok(vec![Self::arange(0, length, 1, DType::Int64, device)?; ndim])
    }

    /// The int64 rows and columns of a matrix's elements up to a diagonal, in row-major order.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let (rows, columns) = Array::tril_indices(2, 2, 0, &Device::cpu())?;
    /// assert_eq!((rows.to_vec::<i64>()?, columns.to_vec::<i64>()?), (vec![0, 1, 1], vec![0, 0, 1]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn tril_indices(rows: usize, columns: usize, diagonal: isize, device: &Device) -> Result<(Self, Self)> {
        check_shape("tril_indices", &[rows, columns])?;
        indices_of_runs(rows, columns, device, |row| 0..(row + 1).saturating_add_signed(diagonal).min(columns))
    }

    /// The same for the elements from a diagonal on.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let (rows, columns) = Array::triu_indices(3, 3, 1, &Device::cpu())?;
    /// assert_eq!((rows.to_vec::<i64>()?, columns.to_vec::<i64>()?), (vec![0, 0, 1], vec![1, 2, 2]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn triu_indices(rows: usize, columns: usize, diagonal: isize, device: &Device) -> Result<(Self, Self)> {
        check_shape("triu_indices", &[rows, columns])?;
        indices_of_runs(rows, columns, device, |row| row.saturating_add_signed(diagonal).min(columns)..columns)
    }
}

/// [`Array::fill_diagonal`] for a window on `array`.
pub fn fill_diagonal(array: &mut Array, window: &Layout, values: Input, wraps: bool) -> Result<()> {
    common_runtime("fill_diagonal", &[Input::Array(array), values])?;
    let shape = &window.shape[..];
    if shape.len() < 2 || shape.len() > 2 && shape.iter().any(|&length| length != shape[0]) {
        let shape = ShapeText(shape);
        bail!(Shape, "fill_diagonal: the array must be a matrix, or have axes of one length, not {shape}");
    }
    // Assigns to a region, whose first element has that place among all that are assigned.
    let mut assign = |region: &Layout, start: usize| match values {
        Input::Array(values) if values.size() == 0 => Ok(()),
        Input::Array(values) if values.size() == 1 => array.set_window(region, Input::Array(&values.reshaped(&[]))),
        Input::Array(values) => {
            let chosen = match values.flattened() {
                all if start + region.size() <= all.size() => all.narrowed(0, start, region.size(), 1),
                all => all.take_in_range(&((all.counter(&[region.size()]) + start) % all.size()), 0)?,
            };
            array.set_window(region, Input::Array(&chosen.reshaped(&region.shape)))
        }
        number => array.set_window(region, number),
    };
    let (rows, columns) = (shape[0], shape[1]);
    let mut diagonal = window.select_axes([0]);
    (diagonal.shape[0], diagonal.strides[0]) = (rows.min(columns), window.strides.iter().sum());
    if !wraps || rows <= columns + 1 {
        return assign(&diagonal, 0);
    }
    let (turns, stride) = (rows / (columns + 1), (columns + 1) as isize * window.strides[0]);
    let mut whole_turns = diagonal.clone();
    whole_turns.shape.insert(0, turns);
    whole_turns.strides.insert(0, stride);
    assign(&whole_turns, 0)?;
    (diagonal.shape[0], diagonal.offset) = (rows % (columns + 1), diagonal.offset + turns as isize * stride);
    assign(&diagonal, turns * columns)
}

/// The rows and columns of a run of elements in each row. Their number is known here, so nothing waits for the device.
fn indices_of_runs(
    rows: usize,
    columns: usize,
    device: &Device,
    run: impl Fn(usize) -> Range<usize>,
) -> Result<(Array, Array)> {
    // The host goes through the rows, so it first refuses more than it could hold.
    let _room = Device::cpu().runtime()?.backend.pool().reserve(rows.saturating_mul(DType::Int64.size()))?;
    let count: usize = if columns == 0 { 0 } else { (0..rows).map(|row| run(row).len()).sum() };
    let (of_rows, of_columns) = if count == 0 {
        return Array::zeros([0], DType::Int64, device).map(|none| (none.clone(), none));
    } else if device.info().api == Api::Cpu {
        let of_rows = from_runs(count, device, (0..rows).map(|row| run(row).map(move |_| row)))?;
        (of_rows, from_runs(count, device, (0..rows).map(run))?)
    } else {
        // An element finds its row among the places at which the runs end, and its column by counting back from there.
        let ends = (0..rows).scan(0, |end, row| {
            *end += run(row).len();
            Some(once(*end))
        });
        let ends = from_runs(rows, device, ends)?;
        let stops = from_runs(rows, device, (0..rows).map(|row| once(run(row).end)))?;
        let places = ends.counter(&[count]);
        let of_rows = ends.narrowed(0, 0, rows - 1, 1).searchsorted(&places, Side::Right)?;
        let of_columns = places + (stops - ends).take_in_range(&of_rows, 0)?;
        (of_rows, of_columns)
    };
    Ok((of_rows.known_below(rows), of_columns.known_below(columns)))
}

/// An int64 vector of the indices in some runs, which together have that length.
fn from_runs(
    length: usize,
    device: &Device,
    runs: impl Iterator<Item = impl ExactSizeIterator<Item = usize>>,
) -> Result<Array> {
    Array::filled_by(DType::Int64, &[length], device, |bytes| {
        let mut rest = bytes.as_chunks_mut().0;
        for run in runs {
            let slots;
            (slots, rest) = rest.split_at_mut(run.len());
            slots.iter_mut().zip(run).for_each(|(slot, index)| *slot = (index as i64).to_ne_bytes());
        }
        Ok(())
    })
}
