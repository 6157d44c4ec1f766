//! The leaves' histograms on the host, and the search of them.

mod categories;
mod thresholds;

use smelta_core::Result;
use smelta_cpu::{Shared, Simd};

use self::thresholds::Thresholds;
use crate::exact::Sums;
use crate::grow::{Search, method};
use crate::host::Slab;
use crate::learner::{NONE, Outcome, Split, Wave};
use crate::setup::Setup;

/// The cells in a task.
const CELLS: usize = 8192;

struct Slot {
    histogram: Slab<Sums>,
    /// For each feature, whether it can split this leaf. If not, LightGBM doesn't try it further down.
    is_open: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Histograms {
    slots: Vec<Slot>,
    /// For each feature, whether the tree has it.
    pub is_chosen: Vec<u8>,
}

impl Histograms {
    /// The histogram of each expansion's new slot.
    pub fn new_slots(&mut self, setup: &Setup, wave: &Wave) -> Result<Vec<&mut [Sums]>> {
        let (layout, needed) =
            (&setup.data.schema.layout, wave.expansions.iter().map(|leaf| leaf.new_slot as usize + 1).max());
        while self.slots.len() < needed.unwrap_or(0) {
            self.slots.push(Slot { histogram: setup.host.slab(layout.cells)?, is_open: vec![0; layout.places.len()] });
        }
        let slots = Shared::from(self.slots.as_mut_ptr());
        // SAFETY: those slots are there, and each expansion has its own.
        Ok(wave
            .expansions
            .iter()
            .map(|leaf| unsafe { &mut (&mut (*slots.at(leaf.new_slot as usize)).histogram)[..] })
            .collect())
    }

    /// Makes the larger children's histograms of their parents', and searches both children.
    pub fn search(&mut self, setup: &Setup, wave: &Wave, left_rows: &[u32]) -> Vec<Outcome> {
        let layout = &setup.data.schema.layout;
        let mut parts = |slot: u32| {
            let Slot { histogram, is_open } = &mut self.slots[slot as usize];
            (histogram.shared(), Shared::from(is_open.as_mut_ptr()))
        };
        let slots: Vec<_> = wave.expansions.iter().map(|leaf| [parts(leaf.new_slot), parts(leaf.slot)]).collect();
        let (features, pieces) = (layout.places.len(), layout.cells.div_ceil(CELLS));
        let simd = Simd::best();
        let team = setup.host.team.at_most(1 + layout.cells * slots.len() / CELLS);
        let found = team.map(slots.len() * pieces, &|task| {
            let (nth, (thresholds, splits)) = (task / pieces, Default::default());
            let leaf = &wave.expansions[nth];
            let rows = [left_rows[nth], leaf.rows - left_rows[nth]];
            let searches =
                [0, 1].map(|side| Search::new(&wave.rules, &leaf.children[side], rows[side], &setup.habits[0]));
            let mut searcher =
                Searcher { setup, wave, small_side: leaf.smaller(rows[0]), searches, thresholds, splits };
            for feature in smelta_cpu::nth_piece(task % pieces, features.div_ceil(pieces), features)
                .filter(|_| leaf.is_searched != 0)
            {
                let place = &layout.places[feature];
                let cells = place.offset as usize..(place.offset + place.bins) as usize;
                // SAFETY: the slots are this expansion's, and the feature is this task's. The root uses only the new one.
                let part = |(histogram, is_open): (Shared<Sums>, Shared<u8>)| unsafe {
                    (histogram.slice_mut(cells.clone()), &mut *is_open.at(feature))
                };
                let (smaller, larger) = (part(slots[nth][0]), (leaf.feature != NONE).then(|| part(slots[nth][1])));
                *smaller.1 = larger.as_ref().map_or(self.is_chosen[feature], |larger| *larger.1);
                if *smaller.1 != 0 {
                    simd.vectorize(
                        #[inline(always)]
                        || searcher.feature(feature, smaller, larger),
                    );
                }
            }
            searcher.splits
        });

        let mut found = found.into_iter();
        let outcome = |&left_rows| {
            let mut splits = [Vec::new(), Vec::new()];
            for piece in found.by_ref().take(pieces) {
                splits.iter_mut().zip(piece).for_each(|(all, some)| all.extend(some));
            }
            Outcome { left_rows, splits }
        };
        left_rows.iter().map(outcome).collect()
    }
}

/// A feature's bins in a leaf, and whether it is open there.
type Part<'a> = (&'a mut [Sums], &'a mut u8);

/// One task's search of an expansion's children.
struct Searcher<'a> {
    setup: &'a Setup,
    wave: &'a Wave,
    small_side: usize,
    searches: [Search; 2],
    thresholds: Thresholds,
    splits: [Vec<Split>; 2],
}

impl Searcher<'_> {
    #[inline(always)]
    fn feature(&mut self, feature: usize, smaller: Part, mut larger: Option<Part>) {
        let Self { setup, wave, small_side, ref mut searches, ref mut thresholds, ref mut splits } = *self;
        let (place, habit) = (&setup.data.schema.layout.places[feature], &setup.habits[feature]);
        let zero_bin = place.zero_bin as usize;
        if place.is_sparse != 0 {
            smaller.0[zero_bin] = searches[small_side].leaf.sums - smaller.0.iter().copied().sum();
        }
        if let Some((bins, _)) = &mut larger {
            bins.iter_mut().zip(&*smaller.0).for_each(|(bin, &small)| *bin = *bin - small);
        }
        for (side, (bins, is_open)) in
            [(small_side, smaller)].into_iter().chain(larger.map(|part| (1 - small_side, part)))
        {
            let search = searches[side].turn_to(habit);
            let best = match habit.method {
                method::ONE_CATEGORY => categories::one_against_the_rest(search, bins),
                method::SORTED_CATEGORIES => categories::from_either_end(search, bins),
                _ => thresholds.best(search, bins, zero_bin),
            };
            *is_open = best.is_some().into();
            let Some(mut split) = best.filter(|split| split.candidate.gain > 0.0) else { continue };
            split.candidate.feature = feature as u32;
            match splits[side].last_mut().filter(|_| !wave.wants_all) {
                Some(last) if split.candidate.gain > last.candidate.gain => *last = split,
                Some(_) => {}
                None => splits[side].push(split),
            }
        }
    }
}

/// The best split so far.
#[derive(Clone, Copy)]
struct Best {
    score: f64,
    left: Sums,
    left_rows: i32,
    /// Which one it is, by the scan's own numbering.
    mark: Option<usize>,
}

impl Best {
    fn none(search: &Search) -> Self {
        Self { score: search.bar, left: Sums::default(), left_rows: 0, mark: None }
    }

    /// Of equal splits, the first stays.
    #[inline(always)]
    fn consider(&mut self, search: &Search, left: Sums, left_rows: i32, mark: usize) {
        let score = search.score(left, left_rows);
        if score > self.score {
            *self = Self { score, left, left_rows, mark: Some(mark) };
        }
    }

    fn split(&self, search: &Search, threshold: usize, missing_goes_left: bool, categories: Vec<u32>) -> Split {
        let (gain, threshold, missing_goes_left) =
            (search.gain(self.score), threshold as u32, missing_goes_left.into());
        let candidate = crate::learner::Candidate {
            left: self.left,
            left_rows: self.left_rows,
            feature: 0,
            gain,
            threshold,
            missing_goes_left,
        };
        Split { candidate, categories }
    }
}
