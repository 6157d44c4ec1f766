//! A box of cells as runs of consecutive ones.

use smelta_core::DType;

use crate::simd::Simd;

/// The loops take this many bytes at a time, which is a few vectors.
pub const BLOCK_BYTES: usize = 256;

/// A box of results, and the cells that they come of. Both lie in slots with the same strides, in which up to a
/// block past any row may be read, and written on the side of the results.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub simd: Simd,
    pub dtype: DType,
    /// The corner of the first result's window.
    pub from: *const u8,
    pub to: *mut u8,
    pub lengths: &'a [usize],
    pub strides: &'a [usize],
}

/// Runs of one length that cover a box. They take in the gaps between short rows, whose cells mean nothing.
pub struct Runs {
    /// In rising order.
    pub starts: Vec<usize>,
    pub length: usize,
}

impl Runs {
    pub fn new(lengths: &[usize], strides: &[usize], dtype: DType) -> Self {
        let (block, mut axes, mut length) = (BLOCK_BYTES / dtype.size(), lengths.len(), 1usize);
        while axes > 0 && strides[axes - 1] <= length.next_multiple_of(block) + length / 16 {
            axes -= 1;
            length += (lengths[axes] - 1) * strides[axes];
        }
        Self { starts: positions(&lengths[..axes], strides), length }
    }
}

/// The position of each index of a box, in row-major order.
pub fn positions(lengths: &[usize], strides: &[usize]) -> Vec<usize> {
    lengths.iter().zip(strides).fold(vec![0], |starts, (&length, stride)| {
        starts.iter().flat_map(|start| (0..length).map(move |nth| start + nth * stride)).collect()
    })
}

/// # Safety
/// A block lies `at` so many elements past `cell`.
#[inline(always)]
pub unsafe fn block<T: Copy, const N: usize>(cell: *const T, at: usize) -> [T; N] {
    // SAFETY: as the caller promises.
    unsafe { *cell.add(at).cast() }
}

/// Blocks go by value, since the compiler makes scalar code of those that might overlap.
#[inline(always)]
pub fn lanewise<T: Copy, const N: usize>(mut x: [T; N], y: [T; N], combine: impl Fn(T, T) -> T) -> [T; N] {
    for lane in 0..N {
        x[lane] = combine(x[lane], y[lane]);
    }
    x
}

/// Calls a function that is generic in an unsigned type and the number of those in a block.
macro_rules! for_keys {
    ($dtype:expr, $function:ident $arguments:tt) => {
        match $dtype.size() {
            1 => $function::<u8, 256> $arguments,
            2 => $function::<u16, 128> $arguments,
            4 => $function::<u32, 64> $arguments,
            _ => $function::<u64, 32> $arguments,
        }
    };
}
pub(super) use for_keys;
