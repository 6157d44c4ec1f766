//! A kernel's index space, and the maps from it into arrays.

use std::ops::Range;

use smallvec::SmallVec;
use smelta_core::{Bound, Guard, IndexedAxis, Layout, Shape, Strides};

/// A set of a domain's axes, as a bit mask.
pub(super) type AxisSet = u64;

/// The members of a bit mask, in rising order.
pub(super) fn members(set: AxisSet) -> impl Iterator<Item = usize> {
    (0..(AxisSet::BITS - set.leading_zeros()) as usize).filter(move |axis| set >> axis & 1 == 1)
}

/// A set once an axis has been made into two.
pub(super) fn with_axis_split(set: AxisSet, axis: usize) -> AxisSet {
    set & ((2 << axis) - 1) | set >> axis << (axis + 1)
}

/// The indices that a kernel runs over. No axis has length 1.
#[derive(Clone)]
pub(super) struct Domain {
    pub extents: Shape,
    /// The axes that its reductions fold.
    pub row: AxisSet,
    /// Whether those are the last axes of what is folded.
    pub row_is_last: bool,
    /// Whether some of its stores have guards. Such a kernel has no row.
    pub is_ragged: bool,
}

impl Domain {
    /// The domain of an array with this shape.
    pub fn of(shape: &[usize]) -> Self {
        let extents = shape.iter().copied().filter(|&extent| extent != 1).collect();
        Self { extents, row: 0, row_is_last: false, is_ragged: false }
    }

    /// The least domain that has a corner for each of some regions.
    pub fn around<'a>(regions: impl Iterator<Item = &'a Layout>) -> Self {
        let mut domains = regions.map(|region| Self::of(&region.shape));
        let first = domains.next().expect("there is a region");
        domains.fold(first, |one, other| {
            let is_ragged = one.is_ragged || one.extents != other.extents;
            let (mut long, short) = if one.extents.len() < other.extents.len() { (other, one) } else { (one, other) };
            long.extents
                .iter_mut()
                .rev()
                .zip(short.extents.iter().rev())
                .for_each(|(own, &other)| *own = other.max(*own));
            Self { is_ragged, ..long }
        })
    }

    /// The same indices, with an axis made into two, of which the second has length `inner`.
    pub fn split(&self, axis: usize, inner: usize) -> Self {
        let mut domain = Self { row: with_axis_split(self.row, axis), ..self.clone() };
        domain.extents[axis] /= inner;
        domain.extents.insert(axis + 1, inner);
        domain
    }

    pub fn axes(&self) -> AxisSet {
        (1 << self.extents.len()) - 1
    }

    pub fn size(&self, axes: AxisSet) -> usize {
        members(axes).map(|axis| self.extents[axis]).product()
    }

    /// The same indices, with some axes as the row.
    pub fn with_row(&self, row: AxisSet) -> Self {
        let row_is_last = row.trailing_zeros() + row.count_ones() == self.extents.len() as u32;
        Self { row, row_is_last, ..self.clone() }
    }

    /// More indices: a row is added after the present axes.
    pub fn extended(&self, row: impl IntoIterator<Item = usize>, row_is_last: bool) -> Self {
        let mut domain = Self { row_is_last, ..self.clone() };
        domain.extents.extend(row);
        domain.row = domain.axes() & !self.axes();
        domain
    }
}

/// Takes an index of a domain to a row-major position in a node.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Map {
    pub offset: isize,
    /// Trailing zeros are left off, so that a map stays the same when its domain gains a row.
    strides: Strides,
    /// The length and stride of an unrolled axis, or `(1, 0)`.
    pub inner: (usize, isize),
    /// The box of indices for which it holds, by rising axis.
    pub guard: Guard,
    /// The axis that is picked from, if it leads to the start of a table.
    pub table: Option<IndexedAxis>,
}

impl Map {
    fn new(offset: isize, mut strides: Strides, inner: (usize, isize), guard: Guard) -> Self {
        while strides.last() == Some(&0) {
            strides.pop();
        }
        Self { offset, strides, inner: if inner.1 == 0 { (1, 0) } else { inner }, guard, table: None }
    }

    /// The map from [`Domain::of`] a layout's shape to that layout's positions.
    pub fn of(layout: &Layout) -> Self {
        let strides = layout.axes().filter(|&(extent, _)| extent != 1).map(|(_, stride)| stride).collect();
        Self::new(layout.offset, strides, (1, 0), Guard::new())
    }

    /// The same from its corner of a domain that was made [around](Domain::around) it.
    pub fn in_corner(layout: &Layout, domain: &Domain) -> Self {
        let mut axes: Vec<_> = layout.axes().filter(|&(extent, _)| extent != 1).collect();
        axes.splice(..0, vec![(1, 0); domain.extents.len() - axes.len()]);
        let bounds = axes.iter().enumerate().map(|(axis, &(end, _))| Bound { axis, start: 0, end });
        let guard = bounds.filter(|bound| bound.end < domain.extents[bound.axis]).collect();
        Self::new(layout.offset, axes.iter().map(|&(_, stride)| stride).collect(), (1, 0), guard)
    }

    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    pub fn stride(&self, axis: usize) -> isize {
        self.strides.get(axis).copied().unwrap_or(0)
    }

    /// The axes along which its position changes.
    pub fn moving_axes(&self) -> AxisSet {
        self.strides.iter().rev().fold(0, |axes, &stride| axes << 1 | AxisSet::from(stride != 0))
    }

    /// The axes along which it doesn't just repeat itself.
    pub fn axes(&self) -> AxisSet {
        self.guard.iter().fold(self.moving_axes(), |axes, bound| axes | 1 << bound.axis)
    }

    pub fn is_unrolled(&self) -> bool {
        self.inner.0 > 1
    }

    /// The indices along an axis for which it holds.
    pub fn range(&self, axis: usize, domain: &Domain) -> Range<usize> {
        self.guard
            .iter()
            .find(|bound| bound.axis == axis)
            .map_or(0..domain.extents[axis], |bound| bound.start..bound.end)
    }

    /// Its positions, from the first corner of its box. The last axis is the unrolled one.
    pub fn positions(&self, domain: &Domain) -> Layout {
        let mut own = Layout {
            shape: Shape::from_slice(&domain.extents[..self.strides.len()]),
            strides: self.strides.clone(),
            offset: self.offset,
        };
        for bound in self.guard.iter().filter(|bound| bound.axis < self.strides.len()) {
            own.narrow(bound.axis, bound.start, bound.length(), 1);
        }
        own.shape.push(self.inner.0);
        own.strides.push(self.inner.1);
        own
    }

    /// Whether the axes along which it moves take it to each of `size` positions once, as a plain store's must.
    pub fn reaches_each_once(&self, size: usize, domain: &Domain) -> bool {
        let mut axes: SmallVec<[_; 4]> =
            members(self.moving_axes()).map(|axis| (self.stride(axis).unsigned_abs(), domain.extents[axis])).collect();
        axes.sort_unstable();
        let covered =
            axes.into_iter().try_fold(1, |covered, (step, extent)| (step == covered).then_some(covered * extent));
        covered == Some(size) && !self.is_unrolled() && self.guard.is_empty() && self.table.is_none()
    }

    /// This map followed by `layout`, if strides can express that.
    pub fn then(&self, layout: &Layout, domain: &Domain) -> Option<Self> {
        let Layout { mut strides, offset, .. } = layout.compose(&self.positions(domain))?;
        let inner = (self.inner.0, strides.pop()?);
        let mut map = Self::new(offset, strides, inner, self.guard.clone());
        map.offset -= self.guard.iter().map(|bound| bound.start as isize * map.stride(bound.axis)).sum::<isize>();
        // Neighbours along the last axis would load the same element, which without a guard several pieces can share.
        let moving = map.moving_axes();
        let is_needed = |axis: usize| moving >> axis & 1 == 1 || moving != 0 && axis + 1 < domain.extents.len();
        map.guard.retain(|bound| domain.is_ragged || is_needed(bound.axis));
        Some(map)
    }

    /// This map to the starts of tables, unless some of them need a guard.
    pub fn to_tables(&self, table: IndexedAxis) -> Option<Self> {
        let is_safe = self.guard.iter().all(|bound| self.stride(bound.axis) == 0);
        is_safe.then(|| Self { guard: Guard::new(), table: Some(table), ..self.clone() })
    }

    /// Confines it to some of the indices along an axis for which it holds.
    pub fn confine(&mut self, axis: usize, Range { start, end }: Range<usize>, domain: &Domain) {
        self.guard.retain(|bound| bound.axis != axis);
        self.guard.extend((end - start < domain.extents[axis]).then_some(Bound { axis, start, end }));
        self.guard.sort_unstable();
    }

    /// This map, also moving along the domain's row by `strides`.
    pub fn along_row(&self, domain: &Domain, strides: impl IntoIterator<Item = isize>) -> Self {
        let mut all: Strides = (0..domain.extents.len()).map(|axis| self.stride(axis)).collect();
        members(domain.row).zip(strides).for_each(|(axis, stride)| all[axis] = stride);
        Self::new(self.offset, all, self.inner, self.guard.clone())
    }

    /// This map, `distance` further on and also moving along an unrolled axis.
    pub fn unrolled(&self, distance: isize, inner: (usize, isize)) -> Self {
        Self::new(self.offset + distance, self.strides.clone(), inner, self.guard.clone())
    }

    /// The same map, which has no guard, from a domain that has been [split](Domain::split).
    pub fn split(&self, axis: usize, inner: usize) -> Self {
        let mut map = self.clone();
        if axis < map.strides.len() {
            map.strides.insert(axis, self.stride(axis) * inner as isize);
        }
        map
    }
}
