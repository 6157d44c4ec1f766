//! Stretches of rows side by side, so that each lane of a vector filters one of its own.

use std::ops::Range;

use crate::loops::copy::{Axis, Mover};
use crate::{Shared, Simd};

/// Rows, each of which is cut into `per_row` lines that start `pitch` apart. Lines are numbered across the rows.
#[derive(Clone, Copy)]
pub struct Lines<T> {
    start: Shared<T>,
    length: usize,
    per_row: usize,
    pitch: usize,
    mover: Mover,
}

impl<T: Copy + Default> Lines<T> {
    pub fn new(simd: Simd, start: Shared<T>, length: usize, per_row: usize, pitch: usize) -> Self {
        Self { start, length, per_row, pitch, mover: Mover::new(simd, size_of::<T>()) }
    }

    /// Fills a tile with up to `N` lines, from `offset` into each. It has zeros where they are outside their rows.
    ///
    /// # Safety
    /// The lines' rows are there.
    pub unsafe fn read<const N: usize>(&self, lines: Range<usize>, offset: isize, tile: &mut [[T; N]]) {
        let (start, height) = (tile.as_mut_ptr().cast::<T>(), tile.len());
        if lines.len() < N || lines.clone().any(|line| self.within_row(line, offset, height).1.len() < height) {
            tile.fill([T::default(); N]);
        }
        self.each_grid(lines, offset, height, N, &|in_rows, in_tile, axes| {
            // SAFETY: the grid is within the rows and the tile.
            unsafe { self.mover.copy(start.add(in_tile).cast(), in_rows.cast(), &axes) }
        });
    }

    /// The reverse, for the places that are within the rows.
    ///
    /// # Safety
    /// The lines' rows are there, and nothing else uses those places.
    pub unsafe fn write<const N: usize>(&self, lines: Range<usize>, offset: usize, tile: &[[T; N]]) {
        self.each_grid(lines, offset as isize, tile.len(), N, &|in_rows, in_tile, axes| {
            let axes = axes.map(|Axis { length, to, from }| Axis { length, to: from, from: to });
            // SAFETY: the grid is within the rows and the tile.
            unsafe { self.mover.copy(in_rows.cast(), tile.as_flattened()[in_tile..].as_ptr().cast(), &axes) }
        });
    }

    /// The position at which a line's part of a tile starts, and the places of the tile that are within its row.
    fn within_row(&self, line: usize, offset: isize, height: usize) -> (isize, Range<usize>) {
        let place = (line % self.per_row * self.pitch) as isize + offset;
        let [first, end] = [-place, self.length as isize - place].map(|end| end.clamp(0, height as isize) as usize);
        ((line / self.per_row * self.length) as isize + place, first..end)
    }

    /// Calls `copy` for each run of lines that lie alike, with its start on each side and the axes from rows to tile.
    fn each_grid(
        &self,
        lines: Range<usize>,
        offset: isize,
        height: usize,
        lanes: usize,
        copy: &dyn Fn(*mut T, usize, [Axis; 2]),
    ) {
        assert!(lines.len() <= lanes);
        let (mut line, gap) = (lines.start, if self.per_row == 1 { self.length } else { self.pitch } as isize);
        while line < lines.end {
            let (position, places) = self.within_row(line, offset, height);
            let is_alike = |&nth: &usize| {
                self.within_row(line + nth, offset, height) == (position + nth as isize * gap, places.clone())
            };
            let count = (0..lines.end - line).take_while(is_alike).count();
            if !places.is_empty() {
                let axes = [
                    Axis { length: count, to: 1, from: gap },
                    Axis { length: places.len(), to: lanes as isize, from: 1 },
                ];
                let first = self.start.at((position + places.start as isize) as usize);
                copy(first, places.start * lanes + line - lines.start, axes);
            }
            line += count;
        }
    }
}
