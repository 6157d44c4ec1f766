//! The piece of a product that one call of a loop computes.

use std::ops::Range;

/// A stack of matrices in memory.
pub struct Stack<T> {
    pub start: *mut T,
    /// The steps, in elements, to the next matrix, row and column.
    pub strides: [isize; 3],
}

impl<T> Copy for Stack<T> {}

impl<T> Clone for Stack<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Stack<T> {
    #[inline(always)]
    pub fn cast<U>(self) -> Stack<U> {
        Stack { start: self.start.cast(), strides: self.strides }
    }

    /// The place of an element of the first matrix.
    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> *mut T {
        self.start.wrapping_offset(row as isize * self.strides[1] + column as isize * self.strides[2])
    }

    /// The same from the `nth` matrix on.
    #[inline(always)]
    fn skip(self, nth: usize) -> Self {
        Self { start: self.start.wrapping_offset(nth as isize * self.strides[0]), ..self }
    }
}

/// `sums = left × right` for `count` matrices. All their elements are there, nothing else uses those of `sums`, and
/// no length is 0. `Block<u8>` stands for one of any type.
#[derive(Clone, Copy)]
pub struct Block<T = u8> {
    pub left: Stack<T>,
    pub right: Stack<T>,
    /// Its columns are next to each other.
    pub sums: Stack<T>,
    pub count: usize,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    /// Whether the product is added to what `sums` holds.
    pub adds: bool,
}

impl Block {
    /// Each of its products, as a block of the type that it has.
    #[inline(always)]
    pub fn each<T>(&self) -> impl Iterator<Item = Block<T>> {
        let Self { left, right, sums, count, rows, depth, columns, adds } = *self;
        (0..count).map(move |nth| {
            let (left, right, sums) = (left.cast().skip(nth), right.cast().skip(nth), sums.cast().skip(nth));
            Block { left, right, sums, count: 1, rows, depth, columns, adds }
        })
    }
}

impl<T: Copy> Block<T> {
    /// The part of the product that some of the depth gives. Those after the first add to it.
    #[inline(always)]
    pub fn along(&self, depth: Range<usize>) -> Self {
        Self {
            left: Stack { start: self.left.at(0, depth.start), ..self.left },
            right: Stack { start: self.right.at(depth.start, 0), ..self.right },
            depth: depth.len(),
            adds: self.adds || depth.start > 0,
            ..*self
        }
    }
}
