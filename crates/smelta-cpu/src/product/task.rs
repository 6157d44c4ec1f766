//! One thread's way through a tile of a product.

use std::ops::Range;

use smallvec::SmallVec;
use smelta_core::{Access, Buffer, Layout, Product, Result, Shape};

use super::block::{Block, Stack};
use super::panel::Packer;
use super::plan::{Method, Plan};
use super::{dense, loops};
use crate::loops::copy::{Axis, Mover};
use crate::memory::LINE;
use crate::simd::Compiled;
use crate::{Cpu, interpreter};

/// Where a task's sums go.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// To their places, an inner stride apart for each part of the depth. The columns are side by side.
    Buffer(&'a Access),
    /// To the start of the thread's scratch memory, from which the epilogue reads them.
    Tile,
}

/// What the tasks of a product share.
pub struct Job<'a> {
    pub cpu: &'a Cpu,
    pub plan: &'a Plan,
    product: &'a Product,
    buffers: &'a [&'a Buffer],
    target: Target<'a>,
    multiply: Compiled<Block>,
    packers: [Option<Packer>; 2],
    /// The bytes of scratch memory for the tile, and then for the panels of the left and the right factor.
    scratch: [usize; 3],
}

impl<'a> Job<'a> {
    pub fn new(cpu: &'a Cpu, product: &'a Product, plan: &'a Plan, buffers: &'a [&Buffer], target: Target<'a>) -> Self {
        let multiply = dense::find(plan.dtype).filter(|_| plan.method == Method::Dense);
        let multiply = multiply.unwrap_or_else(|| loops::find(cpu.simd, plan.method, plan.dtype));
        let packers = plan.packings.map(|packing| Some(Packer::new(cpu.simd, packing?, product.dtype, plan.dtype)));
        let [count, rows, columns] = plan.tile();
        let tile = if let Target::Tile = target { count * rows * columns * plan.dtype.size() } else { 0 };
        let panel = |side: usize, lines| packers[side].map_or(0, |packer| packer.bytes([count, lines, plan.step]));
        let scratch = [tile.next_multiple_of(LINE), panel(0, rows), panel(1, columns)];
        Self { cpu, plan, product, buffers, target, multiply, packers, scratch }
    }

    pub fn scratch_bytes(&self) -> usize {
        self.scratch.iter().sum()
    }

    /// # Safety
    /// The product's and the target's accesses are valid, and no other thread does this task. `scratch` is the
    /// caller's alone, and has [`Job::scratch_bytes`] unless that is 0.
    pub unsafe fn run(&self, task: usize, scratch: Option<&Buffer>) -> Result<()> {
        let (plan, part) = (self.plan, task % self.plan.depth.pieces);
        let pieces = digits(plan.tile_number(task / plan.depth.pieces), plan.axes.iter().map(|axis| axis.pieces));
        let tile: SmallVec<[_; 4]> = plan.axes.iter().zip(pieces).map(|(axis, nth)| axis.piece(nth)).collect();
        let (origin, lengths): (Shape, Shape) = tile.iter().map(|range| (range.start, range.len())).unzip();

        let (scratch_start, in_scratch) = (scratch.map_or(0, Buffer::memory), Layout::contiguous(&lengths).strides);
        let (sums_start, mut sums) = match self.target {
            Target::Buffer(access) => (self.start_of(access), moved(access, &origin)),
            Target::Tile => {
                (scratch_start, Access { buffer: Some(self.buffers.len()), strides: in_scratch, ..Access::default() })
            }
        };
        sums.offset += part as isize * sums.inner_stride;
        let factors = [&self.product.left, &self.product.right].map(|factor| moved(factor, &origin));

        // The longest batch axis is left to the loops, which is quicker for small matrices.
        let row_axis = self.product.row_axis();
        let stacked = (0..row_axis).max_by_key(|&axis| lengths[axis]);
        let others = || (0..row_axis).map(|axis| if Some(axis) == stacked { 1 } else { lengths[axis] });
        for nth in 0..others().product() {
            let index = digits(nth, others());
            let stack = |access: &Access, start: u64, size: usize, [row, column]: [isize; 2]| Stack {
                start: (start as *mut u8).wrapping_offset(position(access, &index) * size as isize),
                strides: [stacked.map_or(0, |axis| access.strides[axis]), row, column],
            };
            let factors = [0, 1].map(|side| {
                let factor = &factors[side];
                let strides = [factor.strides[row_axis + side], factor.inner_stride];
                stack(factor, self.start_of(factor), self.product.dtype.size(), strides)
            });
            let sums = stack(&sums, sums_start, plan.dtype.size(), [sums.strides[row_axis], 1]);
            let lengths = [stacked.map_or(1, |axis| lengths[axis]), lengths[row_axis], lengths[row_axis + 1]];
            // SAFETY: the stacks lie within this task's tile.
            unsafe { self.sum(factors, sums, lengths, plan.depth.piece(part), scratch_start as *mut u8) };
        }

        if plan.is_mirrored && origin[0] != origin[1] {
            let (size, pitch) = (plan.dtype.size(), sums.strides[0]);
            let at = |offset: isize| (sums_start as *mut u8).wrapping_offset(offset * size as isize);
            let image = sums.offset + (origin[1] as isize - origin[0] as isize) * (pitch - 1);
            let axes =
                [Axis { length: lengths[1], to: pitch, from: 1 }, Axis { length: lengths[0], to: 1, from: pitch }];
            // SAFETY: the target has the whole square, and no task computes the tile's image.
            unsafe { Mover::new(self.cpu.simd, size).copy(at(image), at(sums.offset), &axes) };
        }

        let Target::Tile = self.target else { return Ok(()) };
        let mut narrowed = self.product.clone();
        narrowed.accesses_mut().for_each(|access| access.offset = position(access, &origin));
        narrowed.epilogue.extents = lengths;
        let buffers: SmallVec<[_; 8]> = self.buffers.iter().copied().chain(scratch).collect();
        // SAFETY: it reads the sums just made, and otherwise reaches this tile's share of what the epilogue does.
        unsafe { interpreter::run_alone(self.cpu, &narrowed.finishing(sums, plan.dtype, 1), &buffers) }
    }

    /// Multiplies factors whose axes are matrices, lines and depth, a panel at a time.
    unsafe fn sum(
        &self,
        factors: [Stack<u8>; 2],
        sums: Stack<u8>,
        [count, rows, columns]: [usize; 3],
        depth: Range<usize>,
        scratch: *mut u8,
    ) {
        // A last panel that is much shorter than the rest would be slow.
        let step = depth.len().div_ceil(depth.len().div_ceil(self.plan.step)).next_multiple_of(64).min(self.plan.step);
        for start in depth.clone().step_by(step) {
            let length = step.min(depth.end - start);
            let [left, mut right] = [(0, rows), (1, columns)].map(|(side, lines)| {
                let skipped = factors[side].strides[2] * (start * self.product.dtype.size()) as isize;
                let panel = Stack { start: factors[side].start.wrapping_offset(skipped), ..factors[side] };
                let place = scratch.wrapping_add(self.scratch[..=side].iter().sum());
                // SAFETY: the factor has this panel, and its place in the scratch memory has room for the largest.
                self.packers[side].map_or(panel, |packer| unsafe { packer.pack(panel, [count, lines, length], place) })
            });
            right.strides.swap(1, 2);
            let block = Block { left, right, sums, count, rows, depth: length, columns, adds: start > depth.start };
            // SAFETY: the plan has the factors copied unless they lie as this loop needs.
            unsafe { (self.multiply)(&block) };
        }
    }

    fn start_of(&self, access: &Access) -> u64 {
        self.buffers[access.buffer.expect("factors and results are stored")].memory()
    }
}

/// The index with the row-major position `number` in a shape.
fn digits(mut number: usize, shape: impl DoubleEndedIterator<Item = usize>) -> Shape {
    let mut index = Shape::new();
    for length in shape.rev() {
        index.push(number % length);
        number /= length;
    }
    index.reverse();
    index
}

/// The position that an access reaches at an index, which may leave out later axes.
fn position(access: &Access, index: &[usize]) -> isize {
    let steps = access.strides.iter().zip(index).map(|(stride, &nth)| stride.wrapping_mul(nth as isize));
    steps.fold(access.offset, isize::wrapping_add)
}

fn moved(access: &Access, origin: &[usize]) -> Access {
    Access { offset: position(access, origin), ..access.clone() }
}
