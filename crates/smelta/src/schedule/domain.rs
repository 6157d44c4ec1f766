//! A kernel's index space, and the maps from it into arrays.

use std::ops::Range;

use smelta_core::{Layout, Shape, Strides};

/// A set of a domain's axes, as a bit mask.
pub(super) type AxisSet = u64;

/// The members of a bit mask, in rising order.
pub(super) fn members(set: AxisSet) -> impl Iterator<Item = usize> {
    (0..(AxisSet::BITS - set.leading_zeros()) as usize).filter(move |axis| set >> axis & 1 == 1)
}

/// The indices that a kernel runs over. No axis has length 1.
#[derive(Clone)]
pub(super) struct Domain {
    pub extents: Shape,
    /// The axes that its reductions fold.
    pub row: AxisSet,
    /// Whether those are the last axes of what is folded.
    pub row_is_last: bool,
    pub seams: Seams,
}

/// Where a domain is cut into boxes that are launched one by one. Each is an outer axis and an index along it, in rising order.
#[derive(Clone, Default)]
pub(super) struct Seams(Vec<(usize, usize)>);

impl Seams {
    pub fn add(&mut self, axis: usize, index: usize) {
        if let Err(place) = self.0.binary_search(&(axis, index)) {
            self.0.insert(place, (axis, index));
        }
    }

    pub fn axes(&self) -> AxisSet {
        self.0.iter().fold(0, |axes, &(axis, _)| axes | 1 << axis)
    }

    /// The lengths into which they cut an axis.
    pub fn lengths(&self, axis: usize, extent: usize) -> impl Iterator<Item = usize> {
        let ends = self.0.iter().filter(move |seam| seam.0 == axis).map(|seam| seam.1).chain([extent]);
        ends.scan(0, |start, end| Some(end - std::mem::replace(start, end)))
    }

    pub fn count_boxes(&self) -> usize {
        self.0.chunk_by(|one, next| one.0 == next.0).map(|along| along.len() + 1).product()
    }

    /// The indices of each box, along every axis of a domain with these extents.
    pub fn boxes(&self, extents: &[usize]) -> Vec<Vec<Range<usize>>> {
        let whole = extents.iter().map(|&extent| 0..extent).collect();
        let mut boxes: Vec<Vec<_>> = vec![whole];
        for &(axis, index) in &self.0 {
            for nth in 0..boxes.len() {
                if boxes[nth][axis].contains(&index) {
                    let mut rest = boxes[nth].clone();
                    (boxes[nth][axis].end, rest[axis].start) = (index, index);
                    boxes.push(rest);
                }
            }
        }
        boxes
    }
}

impl Domain {
    /// The domain of an array with this shape.
    pub fn of(shape: &[usize]) -> Self {
        let extents = shape.iter().copied().filter(|&extent| extent != 1).collect();
        Self { extents, row: 0, row_is_last: false, seams: Seams::default() }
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
    axes: AxisSet,
    /// The length and stride of an unrolled axis, or `(1, 0)`.
    pub inner: (usize, isize),
}

impl Map {
    pub fn new(offset: isize, mut strides: Strides, inner: (usize, isize)) -> Self {
        while strides.last() == Some(&0) {
            strides.pop();
        }
        let axes = strides.iter().rev().fold(0, |axes, &stride| axes << 1 | AxisSet::from(stride != 0));
        Self { offset, strides, axes, inner: if inner.1 == 0 { (1, 0) } else { inner } }
    }

    /// The map from [`Domain::of`] a layout's shape to that layout's positions.
    pub fn of(layout: &Layout) -> Self {
        let strides = layout.axes().filter(|&(extent, _)| extent != 1).map(|(_, stride)| stride).collect();
        Self::new(layout.offset, strides, (1, 0))
    }

    pub fn stride(&self, axis: usize) -> isize {
        self.strides.get(axis).copied().unwrap_or(0)
    }

    /// The axes along which it moves.
    pub fn axes(&self) -> AxisSet {
        self.axes
    }

    pub fn is_unrolled(&self) -> bool {
        self.inner.0 > 1
    }

    /// This map followed by `layout`, if strides can express that.
    pub fn then(&self, layout: &Layout, domain: &Domain) -> Option<Self> {
        let mut own = Layout {
            shape: Shape::from_slice(&domain.extents[..self.strides.len()]),
            strides: self.strides.clone(),
            offset: self.offset,
        };
        own.shape.push(self.inner.0);
        own.strides.push(self.inner.1);
        let Layout { mut strides, offset, .. } = layout.compose(&own)?;
        let inner = (self.inner.0, strides.pop()?);
        Some(Self::new(offset, strides, inner))
    }

    /// This map, also moving along the domain's row by `strides`.
    pub fn along_row(&self, domain: &Domain, strides: impl IntoIterator<Item = isize>) -> Self {
        let mut all: Strides = (0..domain.extents.len()).map(|axis| self.stride(axis)).collect();
        members(domain.row).zip(strides).for_each(|(axis, stride)| all[axis] = stride);
        Self::new(self.offset, all, self.inner)
    }

    /// This map, also moving along an unrolled axis.
    pub fn unrolled(self, inner: (usize, isize)) -> Self {
        Self { inner, ..self }
    }
}
