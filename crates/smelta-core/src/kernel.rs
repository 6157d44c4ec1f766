//! A program with the sizes, strides and scalars of one launch.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::{Bits, Bound, DType, Guard, IndexedAxis, Instr, Layout, Program, Shape, Store, Strides};

/// Runs a [`Program`] at every index of `extents`. The axes from `row_start` on form the *row*,
/// which reductions fold; those before are *outer*. Without reductions there is no row. No extent is 0.
///
/// A buffer may be both read and written in two ways only: at positions that never meet, or by
/// loads and one store that reach the same position at each index, with no reduction present.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// What to compute.
    pub program: Program,
    /// The length of each axis.
    pub extents: Shape,
    /// The first axis of the row.
    pub row_start: usize,
    /// Where the loads and stores go. None serves both a load and a store.
    pub accesses: Vec<Access>,
    /// The values of the program's scalars.
    pub scalars: Vec<Bits>,
}

/// Maps a kernel's index to the element `offset + Σ index × stride` of a buffer.
///
/// A store that doesn't move along the row is made once a row. One that ignores an outer axis has the same value all along it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// Its buffer among those of the launch. A counter has none, and nor has a mere test of a guard.
    pub buffer: Option<usize>,
    /// The position at index zero.
    pub offset: isize,
    /// The step along each axis of the kernel.
    pub strides: Strides,
    /// The step along an axis that the program has unrolled. In a [`Split`](crate::Split), the
    /// step of a partial result from one part to the next.
    pub inner_stride: isize,
    /// The indices at which it is made. Elsewhere a store does nothing, and a load gives a value that nothing may
    /// depend on.
    pub guard: Guard,
    /// The axis that a [`Lookup`](crate::Lookup) picks from. Such an access has no guard.
    pub table: Option<IndexedAxis>,
}

impl Access {
    /// Reaches a buffer from its start, in the row-major order of `extents`.
    pub fn in_order(buffer: usize, extents: &[usize]) -> Self {
        Self { buffer: Some(buffer), strides: Layout::contiguous(extents).strides, ..Self::default() }
    }

    /// Its guard's bound on an axis.
    pub fn bound(&self, axis: usize) -> Option<&Bound> {
        self.guard.iter().find(|bound| bound.axis == axis)
    }

    /// Whether it makes a difference where the index is along an axis.
    pub fn moves(&self, axis: usize) -> bool {
        self.strides[axis] != 0 || self.bound(axis).is_some()
    }

    /// How far apart in memory the neighbours along an axis are likely to be. A look-up's index is taken to move along
    /// the axes that its access doesn't.
    pub fn distance(&self, axis: usize) -> usize {
        self.table.filter(|_| self.strides[axis] == 0).map_or(self.strides[axis], |table| table.stride).unsigned_abs()
    }
}

/// How often a value changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Never: it is made of scalars.
    Uniform,
    /// From one row to the next.
    Outer,
    /// Along the row.
    Row,
}

impl Kernel {
    /// Copies `count` consecutive elements from the first buffer to the second.
    pub fn copy(dtype: DType, count: usize) -> Self {
        let mut program = Program::default();
        let value = program.push(dtype, Instr::Load { access: 0, nth: 0 });
        program.stores.push(Store { access: 1, value });
        let accesses = [0, 1].map(|buffer| Access::in_order(buffer, &[count])).into();
        let mut kernel =
            Self { program, extents: Shape::from_slice(&[count]), row_start: 1, accesses, scalars: Vec::new() };
        kernel.normalize();
        kernel
    }

    /// The number of rows.
    pub fn outer_size(&self) -> usize {
        self.extents[..self.row_start].iter().product()
    }

    /// The number of indices in a row.
    pub fn row_size(&self) -> usize {
        self.extents[self.row_start..].iter().product()
    }

    /// The access with that number.
    pub fn access(&self, access: u16) -> &Access {
        &self.accesses[usize::from(access)]
    }

    /// How often the position of an access changes: with the row or along it.
    pub fn access_level(&self, access: u16) -> Level {
        let along_row = (self.row_start..self.extents.len()).any(|axis| self.access(access).moves(axis));
        if along_row { Level::Row } else { Level::Outer }
    }

    /// The number of positions that an access reaches, leaving out its unrolled axis.
    pub fn footprint(&self, access: &Access) -> usize {
        let moving = (0..self.extents.len()).filter(|&axis| access.strides[axis] != 0);
        moving.map(|axis| access.bound(axis).map_or(self.extents[axis], Bound::length)).product()
    }

    /// How much the order in memory of an access matters: by its footprint, or for a look-up of whole slices, by every
    /// index. That is less than for a plain access at every index, whose order is certain.
    pub fn weight(&self, access: &Access) -> usize {
        let footprint = self.footprint(access);
        if access.table.is_some() && footprint > 1 { self.extents.iter().product::<usize>() - 1 } else { footprint }
    }

    /// The access whose order in memory matters most, with stores winning ties.
    fn dominant_access(&self) -> &Access {
        let is_store = |index: usize| self.program.stores.iter().any(|store| usize::from(store.access) == index);
        let accesses = self.accesses.iter().enumerate().filter(|(_, access)| access.buffer.is_some());
        let dominant = accesses.max_by_key(|&(index, access)| (self.weight(access), is_store(index), Reverse(index)));
        dominant.expect("a kernel has a store").1
    }

    /// Drops the axes of length 1, orders the rest as the dominant access lies in memory, and
    /// merges neighbours along which every access steps evenly. Back ends expect this form.
    /// No axis of length 1 may have a bound.
    pub fn normalize(&mut self) {
        let mut order: SmallVec<[usize; 8]> = (0..self.extents.len()).filter(|&axis| self.extents[axis] > 1).collect();
        if order.len() > 1 {
            let dominant = self.dominant_access();
            let row_is_ordered = self.program.reductions().any(|(_, op, _)| op.finds_position());
            order.sort_by_key(|&axis| {
                let in_row = axis >= self.row_start;
                // An axis that it ignores goes just outside its contiguous one, so that what is read again is still in cache.
                let rank = if dominant.distance(axis) == 0 { 3 } else { 2 * dominant.distance(axis) };
                (in_row, Reverse(if in_row && row_is_ordered { 0 } else { rank }))
            });
        }
        // Each merged axis is named by its last member, whose strides it takes.
        let mut merged = SmallVec::<[(usize, usize); 8]>::new();
        // Only its first member may have bounds.
        let mut firsts = SmallVec::<[usize; 8]>::new();
        for axis in order {
            let extent = self.extents[axis];
            let continues = |last: usize| {
                let steps_on = |access: &Access| {
                    access.strides[last] == access.strides[axis] * extent as isize && access.bound(axis).is_none()
                };
                (last < self.row_start) == (axis < self.row_start) && self.accesses.iter().all(steps_on)
            };
            match merged.last_mut() {
                Some((last, length)) if continues(*last) => (*last, *length) = (axis, *length * extent),
                _ => {
                    merged.push((axis, extent));
                    firsts.push(axis);
                }
            }
        }
        for access in &mut self.accesses {
            access.strides = merged.iter().map(|&(axis, _)| access.strides[axis]).collect();
            for bound in &mut access.guard {
                let axis = firsts.iter().position(|&first| first == bound.axis).expect("a bounded axis stays");
                let scale = merged[axis].1 / self.extents[bound.axis];
                *bound = Bound { axis, start: bound.start * scale, end: bound.end * scale };
            }
        }
        self.row_start = merged.iter().filter(|&&(axis, _)| axis < self.row_start).count();
        self.extents = merged.iter().map(|&(_, extent)| extent).collect();
    }
}
