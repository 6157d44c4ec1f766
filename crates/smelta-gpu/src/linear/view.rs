//! Batches of matrices within buffers.

use std::ops::Range;

use smelta_core::{Access, Layout};

use crate::script::{Place, Start};

/// Positions count elements.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub place: Place,
    pub rows: usize,
    pub columns: usize,
    pub offset: isize,
    pub batch_stride: isize,
    pub row_stride: isize,
    pub column_stride: isize,
}

impl View {
    pub fn row_major(Start(place, offset): Start, rows: usize, columns: usize) -> Self {
        let [offset, batch_stride, row_stride] = [offset, rows * columns, columns].map(|count| count as isize);
        Self { place, rows, columns, offset, batch_stride, row_stride, column_stride: 1 }
    }

    /// The layout that factorisations work in. Its columns can be read as vectors.
    pub fn column_major(place: Place, rows: usize, columns: usize) -> Self {
        Self::row_major(Start(place, 0), columns, Self::pitch(rows)).transposed().part(0..rows, 0..columns)
    }

    /// The distance between the columns of that layout. At a large power of two, a row would crowd one set of the cache.
    pub fn pitch(rows: usize) -> usize {
        let pitch = rows.next_multiple_of(4);
        if pitch.is_multiple_of(256) { pitch + 16 } else { pitch }
    }

    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        debug_assert!(rows.end <= self.rows && columns.end <= self.columns);
        let offset = self.offset + rows.start as isize * self.row_stride + columns.start as isize * self.column_stride;
        Self { offset, rows: rows.len(), columns: columns.len(), ..self }
    }

    /// The rows before `row`, and the rest.
    pub fn split_rows(self, row: usize) -> [Self; 2] {
        [0..row, row..self.rows].map(|rows| self.part(rows, 0..self.columns))
    }

    pub fn split_columns(self, column: usize) -> [Self; 2] {
        self.transposed().split_rows(column).map(Self::transposed)
    }

    /// The blocks that meet just before the element `(at, at)`.
    pub fn quarters(self, at: usize) -> [[Self; 2]; 2] {
        self.split_rows(at).map(|half| half.split_columns(at))
    }

    pub fn transposed(self) -> Self {
        let Self { rows, columns, row_stride, column_stride, .. } = self;
        Self { rows: columns, columns: rows, row_stride: column_stride, column_stride: row_stride, ..self }
    }

    pub fn upside_down(self) -> Self {
        Self { offset: self.offset + (self.rows as isize - 1) * self.row_stride, row_stride: -self.row_stride, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0 || self.columns == 0
    }

    /// The fields of a kernel's `View`.
    pub fn fields(&self) -> [usize; 4] {
        [self.offset, self.batch_stride, self.row_stride, self.column_stride].map(|field| field as usize)
    }

    pub fn layout(&self, batch: usize) -> Layout {
        let strides = [self.batch_stride, self.row_stride, self.column_stride];
        Layout { shape: [batch, self.rows, self.columns][..].into(), strides: strides[..].into(), offset: self.offset }
    }

    pub fn access(&self, buffer: usize) -> Access {
        Access { buffer: Some(buffer), offset: self.offset, strides: self.layout(1).strides, ..Access::default() }
    }
}
