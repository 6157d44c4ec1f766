//! Copying a part of a factor into the order and the type that a loop needs.

use smelta_core::{DType, Op};

use super::block::Stack;
use super::plan::Packing;
use crate::loops::CHUNK;
use crate::loops::copy::{Axis, Mover};
use crate::loops::map::{self, Chunks, MapArgs};
use crate::memory::LINE;
use crate::simd::{Compiled, Simd};

/// The copier of one factor, whose axes are taken as matrices, lines and depth.
#[derive(Clone, Copy)]
pub struct Packer {
    packing: Packing,
    mover: Mover,
    /// The bytes in an element of the copy.
    size: usize,
    /// The loop that widens float16.
    widen: Option<Compiled<MapArgs>>,
}

impl Packer {
    pub fn new(simd: Simd, packing: Packing, from: DType, to: DType) -> Self {
        let widen = (from != to).then(|| map::find(simd, Op::Cast, from, to).expect("every real type has its casts"));
        Self { packing, mover: Mover::new(simd, from.size()), size: to.size(), widen }
    }

    /// The strides of a copy, and its elements with their padding.
    fn layout(&self, [count, lines, depth]: [usize; 3]) -> ([isize; 3], usize) {
        // An odd number of cache lines from one run to the next spreads the runs over the cache.
        let line = LINE / self.size;
        let pitch = |run: usize| if run < 4 * line { run } else { (run.div_ceil(line) | 1) * line };
        let (strides, each) = match self.packing {
            Packing::AlongDepth => ([pitch(depth), 1], lines * pitch(depth)),
            Packing::AcrossDepth => ([1, pitch(lines)], depth * pitch(lines)),
        };
        ([each, strides[0], strides[1]].map(|stride| stride as isize), (count * each).next_multiple_of(2 * CHUNK))
    }

    /// The scratch memory for a panel of these lengths or less, in whole cache lines.
    pub fn bytes(&self, lengths: [usize; 3]) -> usize {
        self.layout(lengths).1 * (self.size + if self.widen.is_some() { self.mover.size } else { 0 })
    }

    /// # Safety
    /// The source has those elements. `scratch` is aligned, initialised and the caller's alone, and has [`Self::bytes`].
    pub unsafe fn pack(&self, source: Stack<u8>, lengths: [usize; 3], scratch: *mut u8) -> Stack<u8> {
        let (strides, elements) = self.layout(lengths);
        let order = if self.packing == Packing::AlongDepth { [0, 1, 2] } else { [0, 2, 1] };
        let axes = order.map(|axis| Axis { length: lengths[axis], to: strides[axis], from: source.strides[axis] });
        let copy = if self.widen.is_some() { scratch.wrapping_add(elements * self.size) } else { scratch };
        // SAFETY: the scratch memory has room for the copy, and after it for a narrow one, both in whole chunks.
        unsafe {
            self.mover.copy(copy, source.start, &axes);
            if let Some(widen) = self.widen {
                let operands = [Chunks { start: copy, step: CHUNK * self.mover.size }; 3];
                let ahead = Chunks { start: std::ptr::null_mut(), step: 0 };
                widen(&MapArgs { operands, results: scratch, count: elements / CHUNK, ahead });
            }
        }
        Stack { start: scratch, strides }
    }
}
