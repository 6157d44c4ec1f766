//! The work on sparse matrices that doesn't fuse.

mod product;
mod triangular;

use std::num::Wrapping;
use std::slice::from_raw_parts;

use num_complex::Complex;
use smelta_core::{Buffer, Csr, DType, Factors, Result, SparsePrimitives, Triangular};

use crate::{Cpu, Shared};

impl SparsePrimitives for Cpu {
    unsafe fn count_entries(&self, factors: &Factors) -> Result<Buffer> {
        // SAFETY: the contract is the same.
        unsafe { product::count(self.launch(), factors) }
    }

    unsafe fn multiply_rows(&self, factors: &Factors, starts: &Buffer, total: usize) -> Result<[Buffer; 2]> {
        let multiply = match factors.dtype {
            DType::Float32 => product::multiply::<f32>,
            DType::Float64 => product::multiply::<f64>,
            DType::Complex64 => product::multiply::<Complex<f32>>,
            DType::Complex128 => product::multiply::<Complex<f64>>,
            _ => product::multiply::<Wrapping<i64>>,
        };
        // SAFETY: the contract is the same.
        unsafe { multiply(self.launch(), factors, starts, total) }
    }

    unsafe fn substitute(&self, system: &Triangular) -> Result<Buffer> {
        let substitute = match system.dtype {
            DType::Float32 => triangular::substitute::<f32>,
            DType::Float64 => triangular::substitute::<f64>,
            DType::Complex64 => triangular::substitute::<Complex<f32>>,
            _ => triangular::substitute::<Complex<f64>>,
        };
        // SAFETY: the contract is the same.
        unsafe { substitute(self.launch(), system) }
    }
}

/// The addresses of a matrix's arrays.
#[derive(Clone, Copy)]
struct Arrays<T> {
    starts: Shared<u32>,
    columns: Shared<u32>,
    values: Shared<T>,
}

impl<T> Arrays<T> {
    fn of(matrix: &Csr) -> Self {
        Self { starts: matrix.starts.into(), columns: matrix.columns.into(), values: matrix.values.into() }
    }

    /// The columns and the values of a row.
    ///
    /// # Safety
    /// The matrix outlives them, has that row, and has values of the type `T`.
    #[inline(always)]
    unsafe fn row<'a>(&self, row: usize) -> (&'a [u32], &'a [T]) {
        // SAFETY: as the caller promises.
        unsafe {
            let (start, end) = (*self.starts.at(row) as usize, *self.starts.at(row + 1) as usize);
            (from_raw_parts(self.columns.at(start), end - start), from_raw_parts(self.values.at(start), end - start))
        }
    }
}
