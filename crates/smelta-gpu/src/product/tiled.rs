//! One launch of the tiled kernel, as a pure function of a product and a profile.

use smallvec::SmallVec;
use smelta_core::{Access, DeviceInfo, Product};

use super::key::runs_along_depth;
use super::profile::Tiles;
use super::source::{Panel, Spec};
use crate::fused::{epilogue_tiling, is_vector, parameters};
use crate::profile::Profile;

/// The most terms that are added in sequence, so that a float32 sum never stalls.
const MAX_DEPTH: usize = 1 << 16;

/// Costs, in the multiply-adds that one compute unit does meanwhile: a launch, and a byte that goes through scratch.
const LAUNCH_COST: usize = 1_000_000;
const BYTE_COST: usize = 16;
/// Starting and finishing a tile costs as much as this many terms.
const TILE_TERMS: usize = 32;

pub(super) struct Launch {
    pub group_size: usize,
    pub groups: usize,
    /// The parts of the depth.
    pub parts: usize,
    /// The arguments: the numbers of the buffers, and then the bytes of `Factors` and `Parameters`.
    pub buffers: SmallVec<[usize; 8]>,
    pub factors: Vec<u8>,
    pub parameters: Vec<u8>,
}

impl Launch {
    pub fn whole(product: &Product, tiles: Tiles) -> (Spec, Self) {
        Self::new(product, tiles, None)
    }

    /// For a product that [only stores its sums](Product::storing_sums). Those of each part go an inner stride apart.
    pub fn split(product: &Product, tiles: Tiles, parts: usize) -> (Spec, Self) {
        Self::new(product, tiles, Some(parts))
    }

    fn new(whole: &Product, tiles: Tiles, split: Option<usize>) -> (Spec, Self) {
        let depth = whole.depth.div_ceil(split.unwrap_or(1)).next_multiple_of(tiles.depth).min(whole.depth);
        let (mut product, is_split, parts) = (whole.clone(), split.is_some(), whole.depth.div_ceil(depth));
        // The parts are the first batch axis. The kernel needs one, even of length 1.
        if is_split || product.batch().is_empty() {
            for factor in [&mut product.left, &mut product.right] {
                factor.strides.insert(0, if is_split { depth as isize * factor.inner_stride } else { 0 });
            }
            for access in &mut product.epilogue.accesses {
                access.strides.insert(0, if is_split { std::mem::take(&mut access.inner_stride) } else { 0 });
            }
            product.epilogue.extents.insert(0, parts);
            product.epilogue.row_start += 1;
        }

        let sum_type = product.dtype.sum_type();
        let column_lanes = tiles.columns.min(16 / sum_type.size());
        let blocks_per_item = tiles.slab_rows(sum_type) * tiles.columns / column_lanes / tiles.group_size();
        let row_lanes = blocks_per_item.clamp(1, 4).min(tiles.slab_rows(sum_type));
        let mut tiling = epilogue_tiling(&product.epilogue, [row_lanes, column_lanes]);
        let rows = product.row_axis();
        let sides = [(&product.left, rows, tiles.rows), (&product.right, rows + 1, tiles.columns)];
        // Distances within a panel are signed.
        tiling.variant.is_wide |= sides.iter().any(|&(factor, axis, side)| {
            factor.strides[axis].unsigned_abs() * side + factor.inner_stride.unsigned_abs() * tiles.depth >= 1 << 31
        });

        let counts = tiles.counts(&product);
        let mut factors = Vec::with_capacity(128);
        for (factor, axis, _) in sides {
            let starts = [factor.offset].into_iter().chain(factor.strides[..rows].iter().copied());
            factors.extend(starts.flat_map(|start| (start as i64).to_le_bytes()));
            for stride in [factor.strides[axis], factor.inner_stride] {
                factors.extend(&(stride as i64).to_le_bytes()[..if tiling.variant.is_wide { 8 } else { 4 }]);
            }
        }
        let last_depth = whole.depth - (parts - 1) * depth;
        factors.extend([counts[0], counts[1], depth, last_depth].iter().flat_map(|&each| (each as u32).to_le_bytes()));

        let buffer = |factor: &Access| factor.buffer.expect("a factor is stored");
        let panels = sides.map(|(factor, axis, side)| {
            let runs_along_depth = runs_along_depth(factor, axis);
            let run = (16 / sum_type.size()).min(if runs_along_depth { tiles.depth } else { side });
            let is_aligned = is_vector(factor, if runs_along_depth { rows + 2 } else { axis }, run);
            Panel { runs_along_depth, run: if is_aligned { run } else { 1 } }
        });
        let launch = Self {
            group_size: tiles.group_size(),
            groups: product.batch().iter().chain(&counts).product(),
            parts,
            buffers: [buffer(&product.left), buffer(&product.right)]
                .into_iter()
                .chain(tiling.variant.buffers())
                .collect(),
            factors,
            parameters: parameters(&product.epilogue, &tiling).bytes,
        };
        let (program, variant) = (product.epilogue.program, tiling.variant);
        (Spec { tiles, dtype: product.dtype, sum_type, panels, program, variant }, launch)
    }
}

pub(super) fn least_parts(product: &Product) -> usize {
    product.depth.div_ceil(MAX_DEPTH)
}

/// Into how many parts to split the depth, so that a product with few tiles fills the device.
pub(super) fn best_parts(product: &Product, tiles: &Tiles, device: &DeviceInfo) -> usize {
    let (units, least) = (device.compute_units, least_parts(product));
    let count: usize = product.batch().iter().chain(&tiles.counts(product)).product();
    let scratch_bytes = product.epilogue.outer_size() * product.dtype.sum_type().size();
    let cost = |parts: usize| {
        // A unit with too few groups to hide its waits takes nearly as long as with enough.
        let turns = (count * parts).div_ceil(units) as f64;
        let turns = turns.max(0.5 * (turns + tiles.resident_groups as f64));
        let terms = product.depth.div_ceil(parts).next_multiple_of(tiles.depth) + TILE_TERMS;
        let finish = if parts > 1 { LAUNCH_COST + parts * scratch_bytes / units * BYTE_COST } else { 0 };
        turns * (terms * tiles.rows * tiles.columns) as f64 + finish as f64
    };
    let most = (product.depth / (4 * tiles.depth)).max(least);
    let filling = (1..=2 * tiles.resident_groups + 2).map(|turns| (turns * units / count).clamp(least, most));
    [least].into_iter().chain(filling).min_by(|&one, &other| cost(one).total_cmp(&cost(other))).unwrap_or(least)
}
