//! The parameters of the three families of fused kernels. The heuristics' numbers were measured on an H100.

use serde::{Deserialize, Serialize};
use smelta_core::DeviceInfo;

use super::emit::SCRATCH_BYTES_PER_ITEM;
use super::tiling::{GROUP_SIZE, WARP, group_limit};
use super::variant::VECTOR_BYTES;
use crate::profile::{ANY_GROUP, Dial, Family, Key, Profile, SIZE_BUCKETS, neighbours, powers_of_two};

/// The work-items that keep one compute unit busy.
const FULL_UNIT: usize = 2048;

/// A kernel without reductions. Costly programs take less than it asks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ElementwiseProfile {
    pub group_size: usize,
    /// The adjacent bytes that a work-item takes of an aligned array.
    pub adjacent_bytes: usize,
    /// The elements that it takes of unaligned arrays, the rows of a stencil, or the side of a transposed block.
    pub lanes: usize,
}

/// A kernel with reductions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReductionProfile {
    pub group_size: usize,
    /// The adjacent bytes that a work-item takes of an aligned array.
    pub adjacent_bytes: usize,
    /// The vectors that it loads at once along the row. It loads twice as many single elements.
    pub unroll: usize,
    /// The work-items that should take adjacent memory, whether that runs along the rows or across them.
    pub side_by_side: usize,
    /// Rows are shared, and then split, until each compute unit has this many work-items.
    pub items_per_unit: usize,
}

/// A sum over the product of a matrix and a vector. The other fields are as for any reduction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MatrixVectorProfile {
    pub group_size: usize,
    /// The results of one work-item, which share its loads of the vector.
    pub results: usize,
    pub unroll: usize,
    pub side_by_side: usize,
    pub items_per_unit: usize,
}

impl Profile for ElementwiseProfile {
    const FAMILY: Family = Family::Elementwise;
    const LAYOUTS: &[&str] = &["flat", "transposed", "stencil"];
    const BUCKETS: &[&str] = SIZE_BUCKETS;

    fn heuristic(key: Key, device: &DeviceInfo) -> Self {
        let lanes = if key.layout == "stencil" || key.layout == "flat" && key.dtype.size() >= 8 { 2 } else { 4 };
        Self { group_size: GROUP_SIZE.min(group_limit(device)), adjacent_bytes: VECTOR_BYTES, lanes }
    }

    fn candidates(&self, key: Key, _: &DeviceInfo) -> Vec<Self> {
        let dials: [Dial<Self>; _] =
            [(|p| &mut p.adjacent_bytes, 2), (|p| &mut p.group_size, 2), (|p| &mut p.lanes, 2)];
        // Flat arrays are timed aligned, where lanes make no difference.
        neighbours(self, &dials[..if key.layout == "flat" { 2 } else { 3 }])
    }

    fn broken_rule(&self, _: Key) -> Option<String> {
        let Self { group_size, adjacent_bytes, lanes } = *self;
        powers_of_two(&[
            ("group_size", group_size, ANY_GROUP),
            ("adjacent_bytes", adjacent_bytes, 64),
            ("lanes", lanes, 8),
        ])
    }

    fn group_size(&self) -> usize {
        self.group_size
    }

    fn local_memory(&self, _: Key, _: &DeviceInfo) -> usize {
        0
    }

    fn weakness(&self, _: Key, device: &DeviceInfo) -> Option<String> {
        uncoalesced(self.adjacent_bytes, device)
    }
}

impl Profile for ReductionProfile {
    const FAMILY: Family = Family::Reduction;
    /// With `passes`, a result is broadcast back along its row.
    const LAYOUTS: &[&str] = &["rows", "columns", "passes"];
    const BUCKETS: &[&str] = SIZE_BUCKETS;

    fn heuristic(key: Key, device: &DeviceInfo) -> Self {
        Self {
            group_size: GROUP_SIZE.min(group_limit(device)),
            adjacent_bytes: VECTOR_BYTES,
            unroll: 4,
            side_by_side: WARP,
            items_per_unit: FULL_UNIT * if key.layout == "columns" { 2 } else { 8 },
        }
    }

    fn candidates(&self, key: Key, device: &DeviceInfo) -> Vec<Self> {
        let dials: [Dial<Self>; _] = [
            (|p| &mut p.unroll, 2),
            (|p| &mut p.group_size, 2),
            (|p| &mut p.adjacent_bytes, 2),
            (|p| &mut p.items_per_unit, 4),
            (|p| &mut p.side_by_side, 2),
        ];
        if key.layout == "passes" {
            return neighbours(self, &dials[..3]);
        }
        // A CPU runs a group's work-items in turn, and may do better with few that each go a long way.
        let few =
            [(1, 64), (8, 64)].map(|(side_by_side, items_per_unit)| Self { side_by_side, items_per_unit, ..*self });
        few.into_iter().filter(|_| !device.is_gpu).chain(neighbours(self, &dials)).collect()
    }

    fn broken_rule(&self, _: Key) -> Option<String> {
        powers_of_two(&[
            ("group_size", self.group_size, ANY_GROUP),
            ("adjacent_bytes", self.adjacent_bytes, 64),
            ("unroll", self.unroll, 16),
            ("side_by_side", self.side_by_side, 1024),
            ("items_per_unit", self.items_per_unit, 1 << 18),
        ])
    }

    fn group_size(&self) -> usize {
        self.group_size
    }

    fn local_memory(&self, _: Key, _: &DeviceInfo) -> usize {
        self.group_size * SCRATCH_BYTES_PER_ITEM
    }

    fn weakness(&self, _: Key, device: &DeviceInfo) -> Option<String> {
        let (items, width) = (self.items_per_unit, device.simd_width());
        (device.is_gpu && items < 8 * width)
            .then(|| format!("{items} work-items are too few to keep a compute unit busy"))
            .or_else(|| uncoalesced(self.adjacent_bytes, device))
    }
}

impl MatrixVectorProfile {
    /// What it has in common with any reduction. Down columns, a work-item's results are adjacent elements.
    pub(super) fn as_reduction(&self, key: Key) -> ReductionProfile {
        let Self { group_size, results, unroll, side_by_side, items_per_unit } = *self;
        let adjacent_bytes = if key.layout == "columns" { results * key.dtype.size() } else { VECTOR_BYTES };
        ReductionProfile { group_size, adjacent_bytes, unroll, side_by_side, items_per_unit }
    }
}

impl Profile for MatrixVectorProfile {
    const FAMILY: Family = Family::MatrixVector;
    /// Whether the matrix's memory runs along each sum, or across them.
    const LAYOUTS: &[&str] = &["rows", "columns"];
    const BUCKETS: &[&str] = SIZE_BUCKETS;

    fn heuristic(key: Key, device: &DeviceInfo) -> Self {
        let ReductionProfile { group_size, side_by_side, items_per_unit, .. } = Profile::heuristic(key, device);
        let (results, unroll) = match (key.layout, key.bucket) {
            ("columns", _) => (VECTOR_BYTES / key.dtype.size(), 4),
            (_, "large") => (4, 2),
            // A small matrix needs every work-item that it can give.
            _ => (1, 4),
        };
        Self { group_size, results, unroll, side_by_side, items_per_unit }
    }

    fn candidates(&self, _: Key, device: &DeviceInfo) -> Vec<Self> {
        let dials: [Dial<Self>; _] = [
            (|p| &mut p.items_per_unit, 4),
            (|p| &mut p.unroll, 2),
            (|p| &mut p.results, 2),
            (|p| &mut p.group_size, 2),
            (|p| &mut p.side_by_side, 2),
        ];
        let few =
            [(1, 64), (8, 64)].map(|(side_by_side, items_per_unit)| Self { side_by_side, items_per_unit, ..*self });
        let traded = [
            Self { results: self.results / 2, unroll: self.unroll * 2, ..*self },
            Self { results: self.results * 2, unroll: self.unroll / 2, ..*self },
        ];
        few.into_iter().filter(|_| !device.is_gpu).chain(neighbours(self, &dials)).chain(traded).collect()
    }

    fn broken_rule(&self, key: Key) -> Option<String> {
        powers_of_two(&[("results", self.results, 16)]).or_else(|| self.as_reduction(key).broken_rule(key))
    }

    fn group_size(&self) -> usize {
        self.group_size
    }

    fn local_memory(&self, key: Key, device: &DeviceInfo) -> usize {
        self.as_reduction(key).local_memory(key, device)
    }

    fn weakness(&self, key: Key, device: &DeviceInfo) -> Option<String> {
        self.as_reduction(key).weakness(key, device)
    }
}

fn uncoalesced(adjacent_bytes: usize, device: &DeviceInfo) -> Option<String> {
    (device.is_gpu && adjacent_bytes > 2 * VECTOR_BYTES)
        .then(|| format!("neighbouring work-items load {adjacent_bytes} bytes apart, so their loads don't coalesce"))
}
