//! Copies of single lanes, in which a feature's cells share cache lines. They are made when a split first needs one.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Host;
use crate::data::cells::{Cell, Cells};
use crate::data::layout::{Layout, Place};
use crate::host::{ROWS, Slab};

/// The bytes that copies may always take.
const BYTES: usize = 32 << 20;

pub(super) struct LaneCopies {
    host: Host,
    copies: Vec<OnceLock<Option<Slab<u8>>>>,
    /// How many more may be made.
    allowance: AtomicUsize,
    /// The rows from which a leaf is worth one of them.
    least_rows: usize,
}

impl LaneCopies {
    pub fn new(host: Host, layout: &Layout, rows: usize) -> Self {
        // The largest leaves are split on few features, so a third of the lanes serve most rows.
        let allowance =
            (BYTES / (rows * layout.cell_size)).max(if layout.is_narrow() { layout.lanes() / 3 } else { 0 });
        let least_rows = if allowance >= layout.lanes() { 0 } else { rows / 8 };
        Self {
            host,
            copies: (0..layout.lanes()).map(|_| OnceLock::new()).collect(),
            allowance: allowance.into(),
            least_rows,
        }
    }

    /// A feature's lane for the split of so many rows, and the step from one row's cell to the next's.
    pub fn lane<'a, C: Cell>(
        &'a self,
        layout: &Layout,
        cells: &'a Cells,
        place: &Place,
        rows: usize,
    ) -> (&'a [C], usize) {
        let lane: &[C] = &bytemuck::cast_slice(&cells.lanes)[layout.first_cell(place, cells.rows)..];
        let make = || {
            self.allowance.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).ok()?;
            let mut copy = self.host.slab(cells.rows * size_of::<C>()).ok()?;
            self.host.chunks(bytemuck::cast_slice_mut::<_, C>(&mut copy), ROWS, &|start, copy| {
                copy.iter_mut()
                    .zip(lane[start * layout.width..].iter().step_by(layout.width))
                    .for_each(|(to, from)| *to = *from);
            });
            Some(copy)
        };
        let copy = self
            .copies
            .get(place.lane as usize)
            .and_then(|copy| if rows < self.least_rows { copy.get() } else { Some(copy.get_or_init(make)) });
        copy.and_then(Option::as_ref).map_or((lane, layout.width), |copy| (bytemuck::cast_slice(copy), 1))
    }
}
