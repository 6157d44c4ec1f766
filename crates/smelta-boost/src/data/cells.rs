//! Binned rows in the host's memory.

use std::ops::Range;

use bytemuck::Pod;
use smelta_core::Result;
use smelta_cpu::Shared;

use super::Schema;
use super::layout::{Layout, NO_LANE, Place};
use super::table::{Form, Table, with_values};
use crate::Host;
use crate::host::Slab;

/// The rows that are binned together, a column at a time, while their values stay in the cache.
const CHUNK: usize = 256;

/// The type of a row's cell.
pub(crate) trait Cell: Pod + Into<u32> + Send + Sync {
    fn of(number: u32) -> Self;
}

macro_rules! cells {
    ($($type:ty),+) => {$(
        impl Cell for $type {
            #[inline(always)]
            fn of(number: u32) -> Self {
                number as Self
            }
        }
    )+};
}
cells!(u8, u16, u32);

/// Evaluates `$body` with `$C` as the type of a layout's cells.
macro_rules! with_cell {
    ($layout:expr, $C:ident => $body:expr) => {
        with_cell!($layout, $C, $body, 1 u8, 2 u16, _ u32)
    };
    ($layout:expr, $C:ident, $body:expr, $($size:tt $type:ty),+) => {
        match $layout.cell_size {$(
            $size => {
                type $C = $type;
                $body
            }
        )+}
    };
}
pub(crate) use with_cell;

pub(crate) struct Cells {
    pub rows: usize,
    /// Every cell is below its lane's count of cells.
    pub lanes: Slab<u8>,
    /// Where each row's loose entries start, and where the last one's end. It is empty if there are none.
    pub starts: Vec<u64>,
    /// Their cells in a histogram, ascending within a row.
    pub loose: Vec<u32>,
}

impl Cells {
    pub fn new(host: Host, schema: &Schema, table: &Table) -> Result<Self> {
        let mut lanes = host.slab::<u8>(schema.layout.bytes(table.rows))?;
        let start = lanes.shared();
        let pieces = host.map(table.rows, CHUNK * 8, &|rows| {
            let mut loose = Vec::new();
            for first in rows.clone().step_by(CHUNK) {
                let rows = first..rows.end.min(first + CHUNK);
                // SAFETY: the slab has the layout's bytes, and these rows are this task's.
                with_cell!(schema.layout, C => unsafe { fill::<C>(schema, table, rows, start.cast(), &mut loose) });
            }
            host.cpu.sort_integers(&mut loose);
            let mut counts = vec![0u32; if loose.is_empty() { 0 } else { rows.len() }];
            loose.iter().for_each(|entry| counts[(entry >> 32) as usize - rows.start] += 1);
            (rows.len(), counts, loose.iter().map(|&entry| entry as u32).collect::<Vec<_>>())
        });

        let mut cells = Self { rows: table.rows, lanes, starts: Vec::new(), loose: Vec::new() };
        let total = pieces.iter().map(|(.., loose)| loose.len()).sum();
        if total > 0 {
            cells.loose.reserve_exact(total);
            cells.starts.push(0);
            for (rows, counts, loose) in pieces {
                let mut end = cells.loose.len() as u64;
                cells.starts.extend((0..rows).map(|row| {
                    end += u64::from(*counts.get(row).unwrap_or(&0));
                    end
                }));
                cells.loose.extend(loose);
            }
        }
        Ok(cells)
    }

    #[inline(always)]
    pub fn loose_of(&self, row: usize) -> &[u32] {
        if self.starts.is_empty() { &[] } else { &self.loose[self.starts[row] as usize..self.starts[row + 1] as usize] }
    }

    /// A row's bin of a feature. `first_cell` is its lane's, if it has one. `gpu/rows.cl` has the same.
    #[inline(always)]
    pub fn bin<C: Cell>(&self, lanes: &[C], layout: &Layout, place: &Place, first_cell: usize, row: usize) -> u32 {
        if place.lane != NO_LANE {
            let cell: u32 = lanes[first_cell + row * layout.width].into();
            if cell.wrapping_sub(place.shift) < place.bins {
                return cell - place.shift;
            }
        }
        let entries = self.loose_of(row);
        let entry = entries.get(entries.partition_point(|&entry| entry < place.offset));
        entry.map(|entry| entry - place.offset).filter(|&bin| bin < place.bins).unwrap_or(place.zero_bin)
    }
}

/// Bins some rows. A loose entry is its row, followed by 32 bits of its cell.
///
/// # Safety
/// `lanes` has the layout's bytes for the table, and no other thread uses these rows' cells.
unsafe fn fill<C: Cell>(schema: &Schema, table: &Table, rows: Range<usize>, lanes: Shared<C>, loose: &mut Vec<i64>) {
    let (layout, width) = (&schema.layout, schema.layout.width);
    let mut blocks: Vec<_> = (0..layout.blocks())
        .map(|block| {
            let start = layout.block_start(block, table.rows);
            // SAFETY: as the caller promises.
            unsafe { lanes.slice_mut(start + rows.start * width..start + rows.end * width) }
        })
        .collect();
    blocks.iter_mut().for_each(|block| block.fill(C::of(0)));
    let mut put = |blocks: &mut [&mut [C]], place: &Place, row: usize, bin: u32| {
        if place.is_sparse != 0 && bin == place.zero_bin {
            return;
        }
        let (block, lane) = (place.lane as usize / width, place.lane as usize % width);
        match blocks.get_mut(block).map(|block| &mut block[(row - rows.start) * width + lane]) {
            Some(cell) if place.is_sparse == 0 || (*cell).into() == 0 => *cell = C::of(place.shift + bin),
            _ => loose.push((row as i64) << 32 | i64::from(place.offset + bin)),
        }
    };

    match table.form {
        Form::Dense([row_step, column_step]) => with_values!(table.values, values => {
            for (mapper, place) in schema.mappers.iter().zip(&layout.places) {
                let value = |row: usize| -> f64 { widen(values[row * row_step + mapper.column * column_step]) };
                if place.is_sparse == 0 {
                    let cells = blocks[place.lane as usize / width].chunks_exact_mut(width);
                    let lane = place.lane as usize % width;
                    cells.zip(rows.clone()).for_each(|(cells, row)| cells[lane] = C::of(mapper.bin(value(row))));
                } else {
                    rows.clone().filter(|&row| value(row) != 0.0).for_each(|row| put(&mut blocks, place, row, mapper.bin(value(row))));
                }
            }
        }),
        Form::Sparse { starts, columns } => {
            for &feature in &schema.dense_features {
                let place = &layout.places[feature];
                rows.clone().for_each(|row| put(&mut blocks, place, row, place.zero_bin));
            }
            for row in rows.clone() {
                for (position, &column) in (starts[row]..).zip(&columns[starts[row]..starts[row + 1]]) {
                    if let Some(feature) = schema.feature_of(column as usize) {
                        let bin = schema.mappers[feature].bin(table.values.get(position));
                        put(&mut blocks, &layout.places[feature], row, bin);
                    }
                }
            }
        }
    }
}

#[inline(always)]
pub(crate) fn widen(value: impl Into<f64>) -> f64 {
    value.into()
}
