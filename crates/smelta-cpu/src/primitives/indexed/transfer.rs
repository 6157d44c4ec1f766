//! The one loop of scatters: from elements in order, to elements that indices pick.

use std::ops::Range;
use std::ptr::null_mut;

use smelta_core::{DType, IndexedAxis};

use super::walk::{Axis, Walk};
use crate::loops::{keep_turns_apart, prefetch};
use crate::primitives::team::Shared;

/// The most bytes of a contiguous slice that move as one item.
const LONGEST_ITEM: usize = 64 << 10;
/// An indexed axis that spans more bytes is unlikely to be in a near cache.
const FAR_BYTES: usize = 1 << 20;
/// How many indices ahead an item is asked for.
const AHEAD: usize = 16;

/// Elements that are reached through a stride for each axis.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub start: Shared<u8>,
    pub size: usize,
    pub strides: &'a [isize],
}

/// Strides are in bytes, for the plain side, the picked side and the indices.
pub struct Transfer {
    walk: Walk<3>,
    starts: [Shared<u8>; 3],
    has_wide_indices: bool,
    axis: IndexedAxis,
    /// The bytes on the plain side of an item, whose elements are consecutive on both sides and share an index.
    pub item: usize,
}

/// What is done with each item.
pub trait Action {
    /// # Safety
    /// Both items are there, and apart. The plain one has so many `bytes`.
    unsafe fn apply(plain: *mut u8, picked: *mut u8, bytes: usize);
}

impl Transfer {
    pub fn new(shape: &[usize], [plain, picked, indices]: [Side; 3], axis: IndexedAxis) -> Self {
        let sides = [plain, picked, indices];
        let in_bytes =
            |nth: usize| -> Axis<3> { (shape[nth], sides.map(|side| side.strides[nth] * side.size as isize)) };
        let mut walk = Walk::new((0..shape.len()).map(in_bytes));
        let (length, steps) = walk.fastest();
        let mut item = plain.size;
        if steps == [plain.size as isize, picked.size as isize, 0] && length * plain.size <= LONGEST_ITEM {
            walk.drop_fastest();
            item *= length;
        }
        let axis = IndexedAxis { stride: axis.stride * picked.size as isize, ..axis };
        let has_wide_indices = indices.size == DType::Int64.size();
        Self { walk, starts: sides.map(|side| side.start), has_wide_indices, axis, item }
    }

    pub fn items(&self) -> usize {
        self.walk.size()
    }

    /// Acts on some items in order, if their indices are among those `wanted`.
    ///
    /// # Safety
    /// The sides are there, and what the action writes is this thread's.
    pub unsafe fn run<A: Action>(&self, items: Range<usize>, wanted: Range<usize>) {
        let act = if self.has_wide_indices { act_along::<i64, A> } else { act_along::<i32, A> };
        // SAFETY: as the caller promises.
        unsafe { self.run_lines(items, wanted, act) }
    }

    unsafe fn run_lines(&self, items: Range<usize>, wanted: Range<usize>, act: unsafe fn(&Line)) {
        let (axis, (_, steps), item) = (self.axis, self.walk.fastest(), self.item);
        let is_far = steps[2] != 0 && axis.length * axis.stride.unsigned_abs() > FAR_BYTES;
        let mut line = Line { starts: [null_mut(); 3], steps, count: 0, item, axis, wanted, is_far };
        self.walk.for_each_line(items, &mut |offsets, count| {
            line.starts = std::array::from_fn(|side| self.starts[side].at(0).wrapping_offset(offsets[side]));
            line.count = count;
            // SAFETY: the line is a part of what the caller vouches for.
            unsafe { act(&line) };
        });
    }
}

/// Items along the fastest axis.
struct Line {
    starts: [*mut u8; 3],
    steps: [isize; 3],
    count: usize,
    item: usize,
    axis: IndexedAxis,
    wanted: Range<usize>,
    is_far: bool,
}

unsafe fn act_along<I: Copy + Into<i64>, A: Action>(line: &Line) {
    let Line { starts: [mut plain, mut picked, mut indices], steps, count, item, axis, .. } = *line;
    let (least, most) = (line.wanted.start, line.wanted.len());
    let foreseen = if line.is_far { count.saturating_sub(AHEAD) } else { 0 };
    // SAFETY: the line has these indices, and an item is touched only if its index is in range.
    unsafe {
        let read = |place: *mut u8| {
            let index: i64 = (*place.cast::<I>()).into();
            (index + (index >> 63 & axis.length as i64)) as isize
        };
        for nth in 0..count {
            keep_turns_apart();
            if nth < foreseen {
                let [picked, indices] =
                    [(picked, 1), (indices, 2)].map(|(at, side)| at.wrapping_offset(AHEAD as isize * steps[side]));
                prefetch(picked.wrapping_offset(read(indices).wrapping_mul(axis.stride)), 1);
            }
            let index = read(indices);
            if (index as usize).wrapping_sub(least) < most {
                A::apply(plain, picked.wrapping_offset(index * axis.stride), item);
            }
            plain = plain.wrapping_offset(steps[0]);
            (picked, indices) = (picked.wrapping_offset(steps[1]), indices.wrapping_offset(steps[2]));
        }
    }
}
