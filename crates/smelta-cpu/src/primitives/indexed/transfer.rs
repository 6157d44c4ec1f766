//! The one loop of gathers and scatters: between elements in order, and elements that indices pick.

use std::ops::Range;

use smelta_core::{DType, IndexedAxis};

use super::walk::{Axis, Walk};
use crate::loops::prefetch;
use crate::memory::LINE;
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
    /// The elements in an item, which are consecutive on both sides and share an index.
    pub item: usize,
}

/// What is done with each item.
pub trait Action: Copy {
    /// # Safety
    /// Both items are there, and apart.
    unsafe fn apply(self, plain: *mut u8, picked: *mut u8);
}

impl Transfer {
    pub fn new(shape: &[usize], [plain, picked, indices]: [Side; 3], axis: IndexedAxis) -> Self {
        let sides = [plain, picked, indices];
        let in_bytes =
            |nth: usize| -> Axis<3> { (shape[nth], sides.map(|side| side.strides[nth] * side.size as isize)) };
        let mut walk = Walk::new((0..shape.len()).map(in_bytes));
        let (length, steps) = walk.fastest();
        let mut item = 1;
        if steps == [plain.size as isize, picked.size as isize, 0] && length * plain.size <= LONGEST_ITEM {
            walk.drop_fastest();
            item = length;
        }
        let axis = IndexedAxis { stride: axis.stride * picked.size as isize, ..axis };
        let has_wide_indices = indices.size == DType::Int64.size();
        Self { walk, starts: sides.map(|side| side.start), has_wide_indices, axis, item }
    }

    pub fn items(&self) -> usize {
        self.walk.size()
    }

    /// Acts on some items in order, if their indices are among those `wanted`, and says whether all were.
    ///
    /// # Safety
    /// The sides are there, and what the action writes is this thread's.
    pub unsafe fn run(&self, items: Range<usize>, wanted: Range<usize>, action: impl Action) -> bool {
        // SAFETY: as the caller promises.
        unsafe {
            match self.has_wide_indices {
                true => self.run_with::<i64>(items, wanted, action),
                false => self.run_with::<i32>(items, wanted, action),
            }
        }
    }

    unsafe fn run_with<I: Copy + Into<i64>>(
        &self,
        items: Range<usize>,
        wanted: Range<usize>,
        action: impl Action,
    ) -> bool {
        let (IndexedAxis { length, stride }, (_, steps)) = (self.axis, self.walk.fastest());
        let (least, most) = (wanted.start as u64, wanted.len() as u64);
        let (is_far, starts) = (length * stride.unsigned_abs() > FAR_BYTES, self.starts);
        let fetched = if self.item == 1 { 1 } else { stride.unsigned_abs().min(4 * LINE) };
        let mut all_wanted = true;
        self.walk.for_each_line(items, |offsets, count| {
            let at = move |side: usize, nth: usize| {
                starts[side].at(0).wrapping_offset(offsets[side] + nth as isize * steps[side])
            };
            let index = move |nth| {
                // SAFETY: the line has this index.
                let index: i64 = unsafe { *at(2, nth).cast::<I>() }.into();
                index + (index >> 63 & length as i64)
            };
            let picked = move |nth, index: i64| at(1, nth).wrapping_offset((index as isize).wrapping_mul(stride));
            let mut act = |nth: usize, index: i64| match (index as u64).wrapping_sub(least) < most {
                // SAFETY: the index is in range.
                true => unsafe { action.apply(at(0, nth), picked(nth, index)) },
                false => all_wanted = false,
            };
            if steps[2] == 0 {
                let index = index(0);
                return (0..count).for_each(|nth| act(nth, index));
            }
            let foreseen = if is_far { count.saturating_sub(AHEAD) } else { 0 };
            for nth in 0..foreseen {
                prefetch(picked(nth + AHEAD, index(nth + AHEAD)), fetched);
                act(nth, index(nth));
            }
            (foreseen..count).for_each(|nth| act(nth, index(nth)));
        });
        all_wanted
    }
}
