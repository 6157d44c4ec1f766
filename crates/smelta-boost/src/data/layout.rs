//! Where each feature's bins are kept, in the rows and in a histogram.
//!
//! A *lane* holds a cell for every row. A dense feature has a lane to itself, whose cells are its bins. Sparse features
//! that no sampled row has together share a lane, in which 0 says that all are zero. Any other value of a sparse feature
//! is a *loose* entry in a list for its row. So no value is lost, and the layout changes no tree.

use std::cmp::Reverse;

use bytemuck::{Pod, Zeroable};
use smelta_core::{Result, bail};

use super::survey::{Finding, SPARSE};

/// The lane of a feature that has only loose entries.
pub(crate) const NO_LANE: u32 = u32::MAX;
/// The lanes whose cells are side by side come in multiples of this.
pub(crate) const TILE: usize = 8;
/// The most lanes whose cells are side by side.
pub(crate) const BLOCK: usize = 32;
/// The most cells in a shared lane, so that it fits a byte.
const BUNDLE_CELLS: u32 = 256;
/// The bundles that a feature is tried in.
const OPEN_BUNDLES: usize = 64;

/// Where a feature is kept. `gpu/types.cl` has the same.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Place {
    pub lane: u32,
    /// The cell in that lane for its bin 0.
    pub shift: u32,
    /// The cell in a histogram for its bin 0.
    pub offset: u32,
    pub bins: u32,
    pub zero_bin: u32,
    /// If not 0, the zero bin is kept nowhere: its sums are what the other bins leave.
    pub is_sparse: u32,
}

#[derive(Clone)]
pub(crate) struct Layout {
    pub places: Vec<Place>,
    /// Where each lane's cells start in a histogram, and where the last one's end.
    pub lane_starts: Vec<u32>,
    /// The cells in a histogram.
    pub cells: usize,
    /// The bytes in a row's cell: 1, 2 or 4.
    pub cell_size: usize,
    /// The lanes whose cells are side by side. Each such block has all the rows, one after another.
    pub width: usize,
}

/// Sparse features that might share a lane.
struct Bundle {
    features: Vec<usize>,
    cells: u32,
    rows: usize,
    /// A bit for each sampled row that one of them has.
    taken: Vec<u64>,
}

impl Layout {
    pub(super) fn new(findings: &[Finding], sampled: usize, may_bundle: bool) -> Result<Self> {
        let is_dense = |&feature: &usize| findings[feature].occupied.is_none();
        let mut lanes: Vec<_> = (0..findings.len()).filter(is_dense).map(|feature| vec![feature]).collect();
        if may_bundle {
            lanes.extend(bundle(findings, sampled));
        }
        let total: usize = findings.iter().map(|finding| finding.mapper.bins as usize + 2).sum();
        if total > i32::MAX as usize {
            bail!(InvalidArgument, "boost: the features have {total} bins in all, and 2^31 is the most: lower max_bin");
        }

        let place = |Finding { mapper, occupied }: &Finding| {
            let is_sparse = occupied.is_some().into();
            Place { lane: NO_LANE, shift: 0, offset: 0, bins: mapper.bins, zero_bin: mapper.zero_bin, is_sparse }
        };
        let mut places: Vec<_> = findings.iter().map(place).collect();
        let (mut lane_starts, mut cells) = (vec![0], 0);
        for (lane, features) in lanes.iter().enumerate() {
            let start = cells;
            cells += places[features[0]].is_sparse;
            for &feature in features {
                places[feature] = Place { lane: lane as u32, shift: cells - start, offset: cells, ..places[feature] };
                cells += places[feature].bins;
            }
            // A GPU writes two cells at a time.
            cells = cells.next_multiple_of(2);
            lane_starts.push(cells);
        }
        for place in places.iter_mut().filter(|place| place.lane == NO_LANE) {
            place.offset = cells;
            cells += place.bins;
        }
        let cell_size = match lane_starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0) {
            0..=256 => 1,
            257..=65536 => 2,
            _ => 4,
        };
        let width = lanes.len().div_ceil(lanes.len().div_ceil(BLOCK).max(1)).max(1).next_multiple_of(TILE);
        Ok(Self { places, lane_starts, cells: cells.next_multiple_of(2) as usize, cell_size, width })
    }

    pub fn lanes(&self) -> usize {
        self.lane_starts.len() - 1
    }

    pub fn blocks(&self) -> usize {
        self.lanes().div_ceil(self.width)
    }

    /// Whether partitions take enough of the time to be worth a second copy of the lanes.
    pub fn is_narrow(&self) -> bool {
        self.blocks() <= 2
    }

    /// Whether every feature is dense, and so has the lane of its own number.
    pub fn is_plain(&self) -> bool {
        self.places.iter().all(|place| place.is_sparse == 0)
    }

    /// The bytes in the lanes of so many rows.
    pub fn bytes(&self, rows: usize) -> usize {
        self.blocks() * rows * self.width * self.cell_size
    }

    /// The position of a block's first cell.
    pub fn block_start(&self, block: usize, rows: usize) -> usize {
        block * rows * self.width
    }

    /// The position of a feature's cell for row 0, if it has a lane. Each later row's is [`Self::width`] further.
    pub fn first_cell(&self, place: &Place, rows: usize) -> usize {
        let lane = if place.lane == NO_LANE { 0 } else { place.lane as usize };
        self.block_start(lane / self.width, rows) + lane % self.width
    }

    /// For each lane, whether it holds one of the chosen features.
    pub fn lanes_of(&self, is_chosen: &[u8]) -> Vec<bool> {
        let mut lanes = vec![false; self.lanes()];
        for (place, _) in
            self.places.iter().zip(is_chosen).filter(|(place, chosen)| **chosen != 0 && place.lane != NO_LANE)
        {
            lanes[place.lane as usize] = true;
        }
        lanes
    }
}

/// Gathers sparse features, fullest first, and keeps the bundles that are dense enough to be worth a lane.
fn bundle(findings: &[Finding], sampled: usize) -> Vec<Vec<usize>> {
    let with_rows =
        findings.iter().enumerate().filter_map(|(feature, found)| Some((feature, found.occupied.as_ref()?)));
    // A bundle has at most half as many features as cells, so it needs one that is this full.
    let dense = sampled as f64 * SPARSE;
    let may_lead = |rows: &[u32]| rows.len() as f64 * f64::from(BUNDLE_CELLS / 2) >= dense;
    let mut sparse: Vec<_> = with_rows.filter(|&(feature, _)| findings[feature].mapper.bins < BUNDLE_CELLS).collect();
    sparse.sort_by_key(|(_, rows)| Reverse(rows.len()));

    let mut bundles: Vec<Bundle> = Vec::new();
    for (feature, rows) in sparse {
        let (bins, first_open) = (findings[feature].mapper.bins, bundles.len().saturating_sub(OPEN_BUNDLES));
        let fits = |bundle: &Bundle| {
            let is_free = |&row: &u32| bundle.taken[row as usize / 64] >> (row % 64) & 1 == 0;
            bundle.cells + bins <= BUNDLE_CELLS && rows.iter().all(is_free)
        };
        let bundle = match bundles[first_open..].iter().position(fits) {
            Some(nth) => &mut bundles[first_open + nth],
            None if may_lead(rows) => {
                if bundles.len() >= OPEN_BUNDLES {
                    bundles[first_open].taken = Vec::new();
                }
                bundles.push_mut(Bundle {
                    features: Vec::new(),
                    cells: 1,
                    rows: 0,
                    taken: vec![0; sampled.div_ceil(64)],
                })
            }
            None => continue,
        };
        bundle.features.push(feature);
        (bundle.cells, bundle.rows) = (bundle.cells + bins, bundle.rows + rows.len());
        rows.iter().for_each(|&row| bundle.taken[row as usize / 64] |= 1 << (row % 64));
    }
    bundles.into_iter().filter(|bundle| bundle.rows as f64 >= dense).map(|bundle| bundle.features).collect()
}
