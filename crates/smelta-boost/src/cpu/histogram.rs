//! Adding rows to a histogram.
//!
//! A chunk of rows is first gathered into *strips* of four lanes. A strip's part of the histogram fits the first-level
//! cache, where a whole one doesn't, and the rows are read in order.

use crate::data::cells::{Cell, Cells, with_cell};
use crate::data::layout::{BLOCK, Layout};
use crate::exact::{Scale, Slope, Sums};
use crate::host::prefetch;

/// The most rows that are added together.
pub(super) const CHUNK: usize = 2048;
pub(super) const STRIP: usize = 4;
/// The rows between strips, which keeps them in different sets of the cache.
const PITCH: usize = CHUNK + 16;
/// How many rows ahead their cells are asked for.
const AHEAD: usize = 24;

/// One thread's gathered rows.
pub(super) struct Scratch {
    slopes: Vec<Sums>,
    strips: Vec<u32>,
}

pub(super) struct Builder<'a> {
    pub layout: &'a Layout,
    pub cells: &'a Cells,
    pub slopes: &'a [Slope],
    pub scale: Scale,
    /// For each strip, whether the tree has any of its features.
    pub is_used: &'a [bool],
}

impl Scratch {
    pub fn new(layout: &Layout) -> Self {
        Self { slopes: vec![Sums::default(); CHUNK], strips: vec![0; BLOCK * PITCH * layout.cell_size / 4] }
    }
}

impl Builder<'_> {
    /// Adds up to a chunk of rows.
    pub fn add(&self, rows: &[u32], scratch: &mut Scratch, histogram: &mut [Sums]) {
        assert!(rows.len() <= CHUNK && histogram.len() == self.layout.cells);
        with_cell!(self.layout, C => self.add_lanes::<C>(rows, scratch, histogram));
        if !self.cells.loose.is_empty() {
            self.add_loose(rows, &scratch.slopes, histogram);
        }
    }

    fn add_lanes<C: Cell>(&self, rows: &[u32], scratch: &mut Scratch, histogram: &mut [Sums]) {
        let (layout, quantise) = (self.layout, self.scale.quantiser());
        let (slopes, strips): (_, &mut [[C; STRIP]]) = (&mut scratch.slopes[..rows.len()], bytemuck::cast_slice_mut(&mut scratch.strips));
        let later = |nth: usize, ahead: usize| rows[(nth + ahead).min(rows.len() - 1)] as usize;
        for (nth, (to, &row)) in slopes.iter_mut().zip(rows).enumerate() {
            prefetch(self.slopes.as_ptr().wrapping_add(later(nth, 2 * AHEAD)));
            *to = quantise(self.slopes[row as usize]);
        }

        let (all, across): (&[[C; STRIP]], _) = (bytemuck::cast_slice(&self.cells.lanes), layout.width / STRIP);
        for (block, is_used) in self.is_used.chunks(across).enumerate().filter(|(_, is_used)| is_used.contains(&true)) {
            let from = &all[layout.block_start(block, self.cells.rows) / STRIP..][..self.cells.rows * across];
            match across {
                2 => gather::<_, 2>(from, rows, strips),
                4 => gather::<_, 4>(from, rows, strips),
                6 => gather::<_, 6>(from, rows, strips),
                _ => gather::<_, 8>(from, rows, strips),
            }
            for strip in (0..is_used.len()).filter(|&strip| is_used[strip]) {
                let starts = &layout.lane_starts[block * layout.width + strip * STRIP..layout.lanes()];
                let cells = &strips[strip * PITCH..][..rows.len()];
                // SAFETY: each cell is below its lane's count, and the histogram has every lane's.
                unsafe {
                    match starts.len() {
                        1 => add_strip::<C, 1>(cells, slopes, starts, histogram),
                        2 => add_strip::<C, 2>(cells, slopes, starts, histogram),
                        3 => add_strip::<C, 3>(cells, slopes, starts, histogram),
                        _ => add_strip::<C, 4>(cells, slopes, starts, histogram),
                    }
                }
            }
        }
    }

    fn add_loose(&self, rows: &[u32], slopes: &[Sums], histogram: &mut [Sums]) {
        let Cells { starts, loose, .. } = self.cells;
        let later = |nth: usize, ahead: usize| rows[(nth + ahead).min(rows.len() - 1)] as usize;
        for (nth, (&row, &slope)) in rows.iter().zip(slopes).enumerate() {
            prefetch(&starts[later(nth, 16)]);
            prefetch(loose.as_ptr().wrapping_add(starts[later(nth, 8)] as usize));
            self.cells.loose_of(row as usize).iter().for_each(|&cell| histogram[cell as usize] += slope);
        }
    }
}

/// Copies the `N` strips of each of some rows.
fn gather<T: Copy, const N: usize>(from: &[T], rows: &[u32], strips: &mut [T]) {
    let (from, strips) = (from.as_chunks::<N>().0, &mut strips[..N * PITCH]);
    for (nth, &row) in rows.iter().enumerate().take(CHUNK) {
        prefetch(from.as_ptr().wrapping_add(*rows.get(nth + AHEAD).unwrap_or(&row) as usize));
        for (strip, &cells) in from[row as usize].iter().enumerate() {
            strips[strip * PITCH + nth] = cells;
        }
    }
}

/// Adds the first `N` lanes of a strip.
///
/// # Safety
/// Each lane's start and any of its cells add up to a position in the histogram.
#[inline(never)]
unsafe fn add_strip<C: Cell, const N: usize>(cells: &[[C; STRIP]], slopes: &[Sums], starts: &[u32], histogram: &mut [Sums]) {
    let histogram = histogram.as_mut_ptr();
    let lanes: [*mut Sums; N] = std::array::from_fn(|lane| histogram.wrapping_add(starts[lane] as usize));
    for (cells, &slope) in cells.iter().zip(slopes) {
        for (lane, &cell) in lanes.iter().zip(cells) {
            // SAFETY: as the caller promises.
            unsafe { *lane.add(cell.into() as usize) += slope };
        }
    }
}
