//! Between the row-major matrices of a problem and faer's, which are column-major and in double precision.

use std::ops::Range;

use faer::MatRef;
use faer::traits::ComplexField;
use num_complex::{Complex, ComplexFloat};
use smelta_core::{DType, Part, Result};

use super::workspace::{Matrix, Workspace};

/// The side of the squares in which a matrix is turned, so that both orders stay in the cache.
const TILE: usize = 16;

pub trait Number: ComplexField<Real = f64> + ComplexFloat<Real = f64> + Send + Sync {
    fn from_parts(re: f64, im: f64) -> Self;

    fn of(re: f64) -> Self {
        Self::from_parts(re, 0.0)
    }

    fn over_real(self, divisor: f64) -> Self {
        Self::from_parts(self.re() / divisor, self.im() / divisor)
    }

    fn largest_part(self) -> f64 {
        f64::max(f64::abs(self.re()), f64::abs(self.im()))
    }

    /// Scaling first keeps the square of a complex divisor in range.
    fn over(self, divisor: Self) -> Self {
        let size = divisor.largest_part();
        if Self::IS_REAL { self / divisor } else { self.over_real(size) / divisor.over_real(size) }
    }
}

impl Number for f64 {
    fn from_parts(re: f64, _: f64) -> Self {
        re
    }
}

impl Number for Complex<f64> {
    fn from_parts(re: f64, im: f64) -> Self {
        Self::new(re, im)
    }
}

/// One matrix's share of an input or an output.
pub struct Operand {
    start: usize,
    dtype: DType,
    pub rows: usize,
    pub columns: usize,
    /// The elements from one row to the next.
    pitch: usize,
}

impl Operand {
    /// # Safety
    /// `start` is the address of more than `nth` such parts. While this lives, no one else writes that one, or reads it if this does.
    pub unsafe fn new(start: usize, Part { dtype, rows, columns }: Part, nth: usize) -> Self {
        Self { start: start + nth * rows * columns * dtype.size(), dtype, rows, columns, pitch: columns }
    }

    /// # Safety
    /// It has these columns. While the panel lives, no one else writes them, or reads them if it does.
    pub unsafe fn panel(&self, columns: Range<usize>) -> Self {
        Self { start: self.start + columns.start * self.dtype.size(), columns: columns.len(), ..*self }
    }

    pub fn read<T: Number>(&self, space: Workspace) -> Result<Matrix<T>> {
        let mut matrix = space.with_capacity::<T>(self.rows, self.columns)?;
        let (start, pitch) = (matrix.as_ptr_mut() as usize, matrix.col_stride() as usize);
        let read = |columns: Range<usize>| {
            // SAFETY: the room is reserved, and each column is in one range.
            let put = |i: usize, j: usize, x: T| unsafe { (start as *mut T).add(i + j * pitch).write(x) };
            match self.dtype {
                DType::Float32 => self.each(columns, |i, j, x: f32| put(i, j, T::of(x.into()))),
                DType::Float64 => self.each(columns, |i, j, x: f64| put(i, j, T::of(x))),
                DType::Complex64 => {
                    self.each(columns, |i, j, z: [f32; 2]| put(i, j, T::from_parts(z[0].into(), z[1].into())))
                }
                _ => self.each(columns, |i, j, z: [f64; 2]| put(i, j, T::from_parts(z[0], z[1]))),
            }
        };
        space.share(self.columns, &read);
        // SAFETY: every element has just been written.
        unsafe { matrix.set_dims(self.rows, self.columns) };
        Ok(matrix)
    }

    pub fn write<T: Number>(&self, matrix: MatRef<T>) {
        self.fill(|i, j| matrix[(i, j)]);
    }

    /// Integers and bools are given as real numbers.
    pub fn fill<T: Number>(&self, element: impl Fn(usize, usize) -> T) {
        let parts = |i, j| [element(i, j).re(), element(i, j).im()];
        match self.dtype {
            DType::Bool => self.set(|i, j| u8::from(element(i, j).re() != 0.0)),
            DType::Int32 => self.set(|i, j| element(i, j).re() as i32),
            DType::Int64 => self.set(|i, j| element(i, j).re() as i64),
            DType::Float32 => self.set(|i, j| element(i, j).re() as f32),
            DType::Float64 => self.set(|i, j| element(i, j).re()),
            DType::Complex64 => self.set(|i, j| parts(i, j).map(|part| part as f32)),
            _ => self.set(parts),
        }
    }

    fn set<E>(&self, element: impl Fn(usize, usize) -> E) {
        // SAFETY: each address is that of one of its elements.
        self.addresses(0..self.columns, |i, j, address: *mut E| unsafe { address.write(element(i, j)) });
    }

    fn each<E: Copy>(&self, columns: Range<usize>, mut visit: impl FnMut(usize, usize, E)) {
        // SAFETY: each address is that of one of its elements.
        self.addresses(columns, |i, j, address: *mut E| visit(i, j, unsafe { address.read() }));
    }

    fn addresses<E>(&self, columns: Range<usize>, mut visit: impl FnMut(usize, usize, *mut E)) {
        assert_eq!(size_of::<E>(), self.dtype.size());
        for top in (0..self.rows).step_by(TILE) {
            for j in columns.clone() {
                for i in top..self.rows.min(top + TILE) {
                    visit(i, j, (self.start as *mut E).wrapping_add(i * self.pitch + j));
                }
            }
        }
    }
}
