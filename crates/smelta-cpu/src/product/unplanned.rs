//! Products that are too small to plan.

use smelta_core::DType;

use super::block::{Block, Stack};
use super::loops::{self, SHORT};
use super::plan::{LONG_LINE, Method};
use crate::simd::{Compiled, Simd};

/// The most multiplications in a product of several columns that these loops do sooner than faer's, with its plan.
const MOST_TERMS: usize = 8 << 10;

/// One call of a loop.
pub struct Unplanned {
    multiply: Compiled<Block>,
    lengths: [usize; 3],
    /// The right factor's steps from row to row, and from column to column.
    right_strides: [isize; 2],
}

impl Unplanned {
    /// For so many rows, such a depth, and so many columns. The right factor lies column by column.
    #[inline]
    pub fn find(simd: Simd, dtype: DType, lengths @ [rows, depth, columns]: [usize; 3]) -> Option<Self> {
        let method = if depth < LONG_LINE { Method::Small } else { Method::Dots };
        (dtype != DType::Float16 && (columns <= SHORT || rows * depth * columns <= MOST_TERMS)).then(|| Self {
            multiply: loops::find(simd, method, dtype),
            lengths,
            right_strides: [1, depth as isize],
        })
    }

    /// For a vector times a matrix whose rows lie `stride` apart, each with its elements side by side.
    #[inline]
    pub fn of_rows(simd: Simd, dtype: DType, [depth, columns]: [usize; 2], stride: isize) -> Option<Self> {
        (dtype != DType::Float16 && columns >= 2 * SHORT).then(|| Self {
            multiply: loops::find(simd, Method::Strips, dtype),
            lengths: [1, depth, columns],
            right_strides: [stride, 1],
        })
    }

    /// # Safety
    /// The left factor lies row by row and the right one as it was said to, and there is room for the sums.
    #[inline]
    pub unsafe fn run(&self, left: *mut u8, right: *mut u8, sums: *mut u8) {
        let [rows, depth, columns] = self.lengths;
        let stack = |start, [row, column]: [isize; 2]| Stack { start, strides: [0, row, column] };
        let (left, sums) = (stack(left, [depth as isize, 1]), stack(sums, [columns as isize, 1]));
        let right = stack(right, self.right_strides);
        // SAFETY: as the caller promises, and the loop was chosen for the way that the factors lie.
        unsafe { (self.multiply)(&Block { left, right, sums, count: 1, rows, depth, columns, adds: false }) }
    }
}
