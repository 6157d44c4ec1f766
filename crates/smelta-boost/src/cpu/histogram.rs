//! Adding rows to a histogram.
//!
//! A chunk of rows is first gathered into *strips* of four lanes. A strip's part of the histogram fits the first-level
//! cache, where a whole one doesn't, and the rows are read in order. Meanwhile the next chunk's rows are fetched, which
//! would otherwise take as long again.

use crate::data::cells::{Cell, Cells, with_cell};
use crate::data::layout::{BLOCK, Layout};
use crate::exact::{Scale, Slope, Sums};
use crate::host::prefetch;

/// The most rows that are added together.
const CHUNK: usize = 1024;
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

/// Rows that will soon be gathered, at least one, and where they lie.
#[derive(Clone, Copy)]
struct Coming<'a> {
    rows: &'a [u32],
    cells: *const u8,
    row_bytes: usize,
    slopes: *const Slope,
}

impl Scratch {
    pub fn new(layout: &Layout) -> Self {
        Self { slopes: vec![Sums::default(); CHUNK], strips: vec![0; BLOCK * PITCH * layout.cell_size / 4] }
    }
}

impl Builder<'_> {
    pub fn add(&self, rows: &[u32], scratch: &mut Scratch, histogram: &mut [Sums]) {
        assert_eq!(histogram.len(), self.layout.cells);
        let mut chunks = rows.chunks(CHUNK).peekable();
        while let Some(rows) = chunks.next() {
            let (slopes, quantise) = (&mut scratch.slopes[..rows.len()], self.scale.quantiser());
            for (nth, (to, &row)) in slopes.iter_mut().zip(rows).enumerate() {
                prefetch(self.slopes.as_ptr().wrapping_add(*rows.get(nth + AHEAD).unwrap_or(&row) as usize));
                *to = quantise(self.slopes[row as usize]);
            }
            let next = chunks.peek().unwrap_or(&rows);
            with_cell!(self.layout, C => self.add_lanes::<C>([rows, next], slopes, bytemuck::cast_slice_mut(&mut scratch.strips), histogram));
            if !self.cells.loose.is_empty() {
                self.add_loose(rows, slopes, histogram);
            }
        }
    }

    fn add_lanes<C: Cell>(
        &self,
        [rows, next]: [&[u32]; 2],
        slopes: &[Sums],
        strips: &mut [[C; STRIP]],
        histogram: &mut [Sums],
    ) {
        let (layout, all): (_, &[[C; STRIP]]) = (self.layout, bytemuck::cast_slice(&self.cells.lanes));
        let across = layout.width / STRIP;
        let cells_of =
            |block: usize| &all[layout.block_start(block, self.cells.rows) / STRIP..][..self.cells.rows * across];
        let mut blocks =
            self.is_used.chunks(across).enumerate().filter(|(_, is_used)| is_used.contains(&true)).peekable();
        let first_block = blocks.peek().map_or(0, |&(block, _)| block);
        while let Some((block, is_used)) = blocks.next() {
            match across {
                2 => gather::<_, 2>(cells_of(block), rows, strips),
                4 => gather::<_, 4>(cells_of(block), rows, strips),
                6 => gather::<_, 6>(cells_of(block), rows, strips),
                _ => gather::<_, 8>(cells_of(block), rows, strips),
            }
            let (next_block, next) = blocks.peek().map_or((first_block, next), |&(block, _)| (block, rows));
            let used = || (0..is_used.len()).filter(|&strip| is_used[strip]);
            let share = next.len().div_ceil(used().count());
            for (nth, strip) in used().enumerate() {
                let starts = &layout.lane_starts[block * layout.width + strip * STRIP..layout.lanes()];
                let cells = &strips[strip * PITCH..][..rows.len()];
                let coming = Coming {
                    rows: &next[(nth * share).min(next.len() - share)..][..share],
                    cells: cells_of(next_block).as_ptr().cast(),
                    row_bytes: layout.width * size_of::<C>(),
                    slopes: self.slopes.as_ptr(),
                };
                // SAFETY: each cell is below its lane's count, and the histogram has every lane's.
                unsafe {
                    match starts.len() {
                        1 => add_strip::<C, 1>(cells, slopes, starts, coming, histogram),
                        2 => add_strip::<C, 2>(cells, slopes, starts, coming, histogram),
                        3 => add_strip::<C, 3>(cells, slopes, starts, coming, histogram),
                        _ => add_strip::<C, 4>(cells, slopes, starts, coming, histogram),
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
unsafe fn add_strip<C: Cell, const N: usize>(
    cells: &[[C; STRIP]],
    slopes: &[Sums],
    starts: &[u32],
    coming: Coming,
    histogram: &mut [Sums],
) {
    let histogram = histogram.as_mut_ptr();
    let lanes: [*mut Sums; N] = std::array::from_fn(|lane| histogram.wrapping_add(starts[lane] as usize));
    let add = |cells: &[C; STRIP], slope: Sums| {
        for (lane, &cell) in lanes.iter().zip(cells) {
            // SAFETY: as the caller promises.
            unsafe { *lane.add(cell.into() as usize) += slope };
        }
    };
    let ((runs, last_cells), (slope_runs, last_slopes)) = (cells.as_chunks::<4>(), slopes.as_chunks::<4>());
    // The fetches are spread evenly, since only a few can be under way. The pace has 16 bits after the point.
    let pace = (coming.rows.len() << 16) / runs.len().max(1);
    for (nth, (cells, slopes)) in runs.iter().zip(slope_runs).enumerate() {
        let row = coming.rows[(nth * pace) >> 16] as usize;
        prefetch(coming.cells.wrapping_add(row * coming.row_bytes));
        prefetch(coming.slopes.wrapping_add(row));
        cells.iter().zip(slopes).for_each(|(cells, &slope)| add(cells, slope));
    }
    last_cells.iter().zip(last_slopes).for_each(|(cells, &slope)| add(cells, slope));
}
