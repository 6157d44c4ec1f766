//! The work on sparse matrices that doesn't fuse.

mod product;
mod triangular;

use std::num::Wrapping;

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

/// The columns and the values of a row.
///
/// # Safety
/// The matrix is as its type says, has that row, and has values of the type `T`.
#[inline(always)]
unsafe fn row<'a, T>(matrix: &Csr<'a>, row: usize) -> (&'a [u32], &'a [T]) {
    // SAFETY: as the caller promises.
    unsafe {
        let [start, end] = [row, row + 1].map(|row| *Shared::<u32>::from(matrix.starts).at(row) as usize);
        (Shared::from(matrix.columns).slice(start..end), Shared::from(matrix.values).slice(start..end))
    }
}
