//! Guards, which confine an access to a box of a kernel's indices, and cutting a kernel along their edges.

use std::ops::Range;

use smallvec::SmallVec;

use crate::{Access, Kernel};

/// Some consecutive indices along an axis: at least one, and not all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub struct Bound {
    pub axis: usize,
    pub start: usize,
    pub end: usize,
}

/// A box of indices, as at most one bound on each axis.
///
/// It is usually empty. Copying or comparing an empty `Vec` hands the C library a dangling pointer, on which its
/// AVX-512 code stalls for hundreds of cycles.
pub type Guard = SmallVec<[Bound; 1]>;

impl Bound {
    /// How many indices it has.
    pub fn length(&self) -> usize {
        self.end - self.start
    }
}

/// A box of indices: a range along each axis.
pub type Ranges = SmallVec<[Range<usize>; 4]>;

impl Access {
    /// Whether all of a box is within its guard, or none of it, unless that differs from index to index.
    pub fn covers(&self, ranges: &[Range<usize>]) -> Option<bool> {
        let mut bounds = self.guard.iter().map(|bound| (bound, &ranges[bound.axis]));
        if bounds.clone().any(|(bound, range)| range.end <= bound.start || bound.end <= range.start) {
            return Some(false);
        }
        bounds.all(|(bound, range)| bound.start <= range.start && range.end <= bound.end).then_some(true)
    }
}

impl Kernel {
    /// Whether some access has a guard.
    pub fn is_guarded(&self) -> bool {
        self.accesses.iter().any(|access| !access.guard.is_empty())
    }

    /// The ranges into which the ends of the bounds cut an axis, in rising order.
    pub fn stretches(&self, axis: usize) -> Vec<Range<usize>> {
        let bounds = self.accesses.iter().filter_map(|access| access.bound(axis));
        let mut ends: Vec<_> =
            bounds.flat_map(|bound| [bound.start, bound.end]).chain([0, self.extents[axis]]).collect();
        ends.sort_unstable();
        ends.dedup();
        ends.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// The largest box that no guard's edge runs through.
    pub fn interior(&self) -> Ranges {
        let longest = |axis| self.stretches(axis).into_iter().max_by_key(Range::len).expect("no extent is 0");
        (0..self.extents.len()).map(longest).collect()
    }

    /// The normalised kernel for a box of the indices that has whole rows, unless it stores nothing there.
    pub fn within(&self, ranges: &[Range<usize>]) -> Option<Self> {
        let mut kernel = Self {
            program: self.program.assuming(|access| self.access(access).covers(ranges)),
            extents: ranges.iter().map(Range::len).collect(),
            row_start: self.row_start,
            accesses: self.accesses.clone(),
            scalars: self.scalars.clone(),
        };
        kernel.program.stores.first()?;
        kernel.drop_unused();
        for access in &mut kernel.accesses {
            let starts = ranges.iter().zip(&access.strides).map(|(range, stride)| range.start as isize * stride);
            access.offset += starts.sum::<isize>();
            access.guard.retain_mut(|bound| {
                let range = &ranges[bound.axis];
                let place = |index: usize| index.clamp(range.start, range.end) - range.start;
                (bound.start, bound.end) = (place(bound.start), place(bound.end));
                bound.length() < range.len()
            });
        }
        if kernel.program.reductions().next().is_none() {
            kernel.row_start = kernel.extents.len();
        }
        kernel.normalize();
        Some(kernel)
    }
}
