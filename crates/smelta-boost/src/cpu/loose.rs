//! The loose entries by cell, so that a split needn't search each row's list.

use smelta_core::Result;

use crate::Host;
use crate::data::cells::Cells;
use crate::data::layout::{Layout, Place};
use crate::host::Slab;

pub(super) struct LooseByCell {
    /// Where each cell's rows start, and where the last one's end.
    starts: Vec<usize>,
    rows: Slab<u32>,
}

impl LooseByCell {
    pub fn new(host: Host, layout: &Layout, cells: &Cells) -> Result<Self> {
        let (mut starts, mut rows) = (vec![0; layout.cells + 2], host.slab(cells.loose.len())?);
        cells.loose.iter().for_each(|&cell| starts[cell as usize + 2] += 1);
        (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        // Each start moves up by a place as its cell is filled.
        for row in 0..cells.rows {
            for &cell in cells.loose_of(row) {
                rows[starts[cell as usize + 1]] = row as u32;
                starts[cell as usize + 1] += 1;
            }
        }
        Ok(Self { starts, rows })
    }

    /// How many entries a feature has.
    pub fn entries(&self, place: &Place) -> usize {
        self.starts[(place.offset + place.bins) as usize] - self.starts[place.offset as usize]
    }

    /// A bit for each of `rows` rows, set if its entry takes it another way than zero goes.
    pub fn exceptions(&self, place: &Place, goes_left: &[u8], rows: usize) -> Vec<u32> {
        let mut bits = vec![0; rows.div_ceil(32)];
        let bins = self.starts[place.offset as usize..].windows(2).zip(goes_left);
        for (ends, _) in bins.filter(|&(_, &side)| side != goes_left[place.zero_bin as usize]) {
            self.rows[ends[0]..ends[1]].iter().for_each(|&row| bits[row as usize / 32] |= 1 << (row % 32));
        }
        bits
    }
}
