//! A wave's partitions and histograms, shared among the host's threads.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use smelta_core::Result;
use smelta_cpu::{Shared, Team};

use super::Rows;
use super::histogram::{Builder, STRIP, Scratch};
use super::partition::Divider;
use crate::Host;
use crate::data::Schema;
use crate::data::cells::Cells;
use crate::exact::{Scale, Slope, Sums};
use crate::host::{ROWS, Shelf, Slab};
use crate::learner::{NONE, Pace, Wave};
use crate::setup::Setup;

/// The updates of a histogram that are worth waking a thread for.
const TASK: usize = 1 << 17;

pub(crate) struct HostRows {
    host: Host,
    schema: Arc<Schema>,
    cells: Arc<Cells>,
    /// The updates that a row makes, on average.
    row_cost: usize,
    divider: Divider,
    /// The tree's rows, leaf by leaf, and then as many again for scratch.
    order: Slab<u32>,
    drawn: usize,
    scale: Scale,
    is_used: Vec<bool>,
    scratch: Shelf<Scratch>,
    /// Histograms for threads that help with another's.
    partial: Shelf<Slab<Sums>>,
}

impl HostRows {
    pub fn new(Setup { host, data, .. }: &Setup) -> Result<Self> {
        let cells = data.to_host(*host)?;
        Ok(Self {
            divider: Divider::new(*host, &data.schema.layout, &cells)?,
            order: host.slab(2 * data.rows)?,
            row_cost: data.entries() / data.rows + 8,
            schema: data.schema.clone(),
            host: *host,
            drawn: 0,
            scale: Scale::default(),
            is_used: Vec::new(),
            scratch: Shelf::default(),
            partial: Shelf::default(),
            cells,
        })
    }

    /// Each member adds chunks of the rows to a histogram of its own, and the first's is `histogram`.
    fn fill(&self, team: Team, builder: &Builder, rows: &[u32], histogram: &mut [Sums]) {
        let length = histogram.len();
        let team = team.at_most(rows.len() * self.row_cost / (TASK + 4 * length));
        let chunk = rows
            .len()
            .div_ceil(if team.size() == 1 { 1 } else { team.size() * (rows.len() / ROWS / team.size()).clamp(1, 16) })
            .max(1);
        histogram.fill(Sums::default());
        let (first, filled) = (Shelf::default(), Shelf::default());
        first.put(&mut *histogram);
        team.deal(rows.len().div_ceil(chunk), &|chunks| {
            let mut own = None;
            let histogram = match first.take() {
                Some(histogram) => histogram,
                None => {
                    // A helper that finds no memory leaves its share to the rest.
                    let Some(slab) = self.partial.take().or_else(|| self.host.slab(length).ok()) else { return };
                    own.insert(slab).fill(Sums::default());
                    own.as_deref_mut().expect("it has just been set")
                }
            };
            let mut scratch = self.scratch.take().unwrap_or_else(|| Scratch::new(builder.layout));
            chunks.for_each(|nth| {
                builder.add(&rows[smelta_cpu::nth_piece(nth, chunk, rows.len())], &mut scratch, histogram)
            });
            self.scratch.put(scratch);
            own.into_iter().for_each(|slab| filled.put(slab));
        });
        let filled: Vec<_> = std::iter::from_fn(|| filled.take()).collect();
        if !filled.is_empty() {
            self.host.chunks(histogram, ROWS, &|start, totals| {
                for part in &filled {
                    totals.iter_mut().zip(&part[start..]).for_each(|(total, &part)| *total += part);
                }
            });
            filled.into_iter().for_each(|slab| self.partial.put(slab));
        }
    }
}

impl Rows for HostRows {
    fn start(&mut self, _: &[Slope], bag: Option<&[u32]>, scale: Scale, is_chosen: &[u8]) -> Result<()> {
        self.drawn = bag.map_or(self.cells.rows, <[u32]>::len);
        self.host.chunks(&mut self.order[..self.drawn], 4 * ROWS, &|start, order| match bag {
            Some(bag) => order.copy_from_slice(&bag[start..][..order.len()]),
            None => order.iter_mut().enumerate().for_each(|(nth, row)| *row = (start + nth) as u32),
        });
        self.is_used =
            self.schema.layout.lanes_of(is_chosen).chunks(STRIP).map(|lanes| lanes.contains(&true)).collect();
        self.scale = scale;
        Ok(())
    }

    fn build(&mut self, slopes: &[Slope], wave: &Wave, histograms: &mut [&mut [Sums]]) -> Result<Vec<u32>> {
        let (order, histograms) = (self.order.shared(), Shared::from(histograms.as_mut_ptr()));
        let (layout, cells, team) = (&self.schema.layout, &*self.cells, self.host.team);
        let builder = Builder { layout, cells, slopes, scale: self.scale, is_used: &self.is_used };
        let left_rows: Vec<_> = wave.expansions.iter().map(|leaf| AtomicU32::new(leaf.rows)).collect();
        let expand = |nth: usize, team: Team| {
            let leaf = &wave.expansions[nth];
            let range = leaf.start as usize..(leaf.start + leaf.rows) as usize;
            // SAFETY: leaves have different rows within the order, and each is expanded once, with its own histogram.
            let (rows, scratch, histogram) = unsafe {
                (order.slice_mut(range.clone()), order.skip(cells.rows).slice_mut(range), &mut **histograms.at(nth))
            };
            let mut lefts = rows.len();
            if leaf.feature != NONE {
                let (place, set) = (&layout.places[leaf.feature as usize], &wave.sets[leaf.set as usize..]);
                lefts = self.divider.divide(team, (layout, cells), place, set, rows, scratch);
                left_rows[nth].store(lefts as u32, Relaxed);
            }
            if leaf.is_searched != 0 {
                self.fill(team, &builder, [&rows[..lefts], &rows[lefts..]][leaf.smaller(lefts as u32)], histogram);
            }
        };

        // All threads take a leaf that is a large part of the wave. The others get one each, largest first.
        let rows_of = |nth: usize| wave.expansions[nth].rows as usize;
        let mut turns: Vec<_> = (0..left_rows.len()).collect();
        turns.sort_by_key(|&nth| Reverse(rows_of(nth)));
        let (mut turns, mut total) = (&turns[..], turns.iter().map(|&nth| rows_of(nth)).sum::<usize>());
        while let [largest, rest @ ..] = turns
            && rows_of(*largest) * team.size() * 3 > total * 2
            && rows_of(*largest) * self.row_cost >= 8 * TASK
        {
            expand(*largest, team);
            (turns, total) = (rest, total - rows_of(*largest));
        }
        let team = team.at_most(1 + (total * self.row_cost + turns.len() * layout.cells) / TASK);
        team.deal_in_order(turns.len(), &|taken| taken.for_each(|turn| expand(turns[turn], team.at_most(1))));
        Ok(left_rows.into_iter().map(AtomicU32::into_inner).collect())
    }

    fn order(&self) -> Option<&[u32]> {
        Some(&self.order[..self.drawn])
    }

    fn pace(&self) -> Pace {
        // Here a split that isn't taken costs as much as one that is, so waves only serve to keep threads busy.
        Pace { spare: 12 * (self.host.team.size() - 1), divisor: 4, lead: 1 }
    }
}
