//! The products that arithmetic bounds, by faer.

use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::traits::math_utils::{one, zero};
use faer::{Accum, MatMut, MatRef, Par};
use num_complex::Complex;
use smelta_core::DType;

use super::block::Block;
use crate::simd::Compiled;

/// A whole number of faer's tiles. Left to itself, it cuts a deep and tall block into strips that each end in a third
/// of a tile, which takes as long as a whole one.
const STRIP_BYTES: usize = 384;
const DEEP: usize = 384;
const TALL: usize = 128;

/// The loop for a type, if faer has one. It takes any strides, and picks its own instructions.
pub fn find(dtype: DType) -> Option<Compiled<Block>> {
    Some(match dtype {
        DType::Float32 => multiply::<f32>,
        DType::Float64 => multiply::<f64>,
        DType::Complex64 => multiply::<Complex<f32>>,
        DType::Complex128 => multiply::<Complex<f64>>,
        _ => return None,
    })
}

unsafe fn multiply<T: ComplexField>(blocks: &Block) {
    for Block { left, right, sums, rows, depth, columns, adds, .. } in blocks.each::<T>() {
        // SAFETY: a block's elements are there, and its sums are ours alone.
        let (mut sums, left, right) = unsafe {
            (
                MatMut::from_raw_parts_mut(sums.start, rows, columns, sums.strides[1], sums.strides[2]),
                MatRef::from_raw_parts(left.start, rows, depth, left.strides[1], left.strides[2]),
                MatRef::from_raw_parts(right.start, depth, columns, right.strides[1], right.strides[2]),
            )
        };
        // faer's complex sums come out as −0 where NumPy's are +0, unless they are added to that.
        if !adds && !T::IS_REAL {
            sums.fill(zero());
        }
        let accumulation = if adds || !T::IS_REAL { Accum::Add } else { Accum::Replace };
        let width = if T::IS_REAL && depth >= DEEP && rows >= TALL { STRIP_BYTES / size_of::<T>() } else { columns };
        for first in (0..columns).step_by(width) {
            let width = width.min(columns - first);
            let (sums, right) = (sums.as_mut().subcols_mut(first, width), right.subcols(first, width));
            matmul(sums, accumulation, left, right, one::<T>(), Par::Seq);
        }
    }
}
