//! Finding binned rows' leaves.

use std::ops::Range;

use crate::data::cells::{Cells, with_cell};
use crate::data::layout::Layout;
use crate::learner::{Shape, has_bit};
use crate::model::{BATCH, descend};

/// Calls `visit` with a row and its leaf, for a range of `rows`, or else of all the rows.
pub(super) fn leaves(
    layout: &Layout,
    cells: &Cells,
    shape: &Shape,
    rows: Option<&[u32]>,
    range: Range<usize>,
    visit: &mut dyn FnMut(usize, usize),
) {
    let place_of = |feature: u32| layout.places[feature as usize];
    let sources: Vec<_> = shape.forks.iter().map(|fork| place_of(fork.feature)).collect();
    let first_cells: Vec<_> = sources.iter().map(|place| layout.first_cell(place, cells.rows)).collect();
    for first in range.clone().step_by(BATCH) {
        let batch: [usize; BATCH] = std::array::from_fn(|nth| {
            rows.and_then(|rows| rows.get(first + nth)).map_or(first + nth, |&row| row as usize)
        });
        let places = &mut [!0; BATCH][..BATCH.min(range.end - first)];
        if !shape.forks.is_empty() {
            with_cell!(layout, C => {
                let lanes: &[C] = bytemuck::cast_slice(&cells.lanes);
                descend(places, |number, nth| {
                    let fork = &shape.forks[number];
                    let bin = cells.bin(lanes, layout, &sources[number], first_cells[number], batch[nth]);
                    fork.children[usize::from(!has_bit(&shape.sets[fork.set as usize..], bin))]
                });
            });
        }
        batch.into_iter().zip(places).for_each(|(row, place)| visit(row, !*place as usize));
    }
}
