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
}

impl Unplanned {
    /// For so many rows, such a depth, and so many columns.
    #[inline]
    pub fn find(simd: Simd, dtype: DType, lengths @ [rows, depth, columns]: [usize; 3]) -> Option<Self> {
        let method = if depth < LONG_LINE { Method::Small } else { Method::Dots };
        (dtype != DType::Float16 && (columns <= SHORT || rows * depth * columns <= MOST_TERMS))
            .then(|| Self { multiply: loops::find(simd, method, dtype), lengths })
    }

    /// # Safety
    /// The left factor lies row by row and the right one column by column, and there is room for the sums.
    #[inline]
    pub unsafe fn run(&self, left: *mut u8, right: *mut u8, sums: *mut u8) {
        let [rows, depth, columns] = self.lengths;
        let stack = |start, row: usize, column: usize| Stack { start, strides: [0, row as isize, column as isize] };
        let (left, right, sums) = (stack(left, depth, 1), stack(right, 1, depth), stack(sums, columns, 1));
        // SAFETY: as the caller promises, and both loops take factors that lie along the depth.
        unsafe { (self.multiply)(&Block { left, right, sums, count: 1, rows, depth, columns, adds: false }) }
    }
}
