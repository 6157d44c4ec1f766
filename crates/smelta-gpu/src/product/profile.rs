//! The parameters of the tiled kernel.

use serde::{Deserialize, Serialize};
use smelta_core::{DType, DeviceInfo, Product, Vendor};

use super::key::{BUCKETS, LAYOUTS, sides};
use crate::profile::{Family, Key, Profile, neighbours, powers_of_two};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tiles {
    /// The sums that a group makes, and the terms that it fetches at a time.
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    /// The sums that a work-item keeps in its registers.
    pub item_rows: usize,
    pub item_columns: usize,
    /// With two sets of panels in local memory, one is written while the other is read, which saves a barrier.
    pub buffers: usize,
    /// The groups that keep a compute unit busy. CUDA holds the kernel to few enough registers for that many.
    pub resident_groups: usize,
    /// Whether float64 goes through NVIDIA's matrix units.
    pub matrix_units: bool,
}

/// The 32-bit registers of a GPU's compute unit, as NVIDIA's have them.
const UNIT_REGISTERS: usize = 1 << 16;

impl Profile for Tiles {
    const FAMILY: Family = Family::MatrixProduct;
    const LAYOUTS: &[&str] = LAYOUTS;
    const BUCKETS: &[&str] = BUCKETS;

    fn heuristic(key: Key, device: &DeviceInfo) -> Self {
        let sum_type = key.dtype.sum_type();
        let mut tiles = Self::for_bucket(key.bucket);
        tiles.depth = (tiles.depth * 4 / sum_type.size()).max(8);
        // Narrow SIMD goes with few registers for each work-item.
        let most_bytes = match device.vendor {
            Vendor::Nvidia if device.is_gpu => 512,
            _ if device.is_gpu && device.simd_width() < 32 => 64,
            _ => 256,
        };
        while tiles.item_sums() * sum_type.size() > most_bytes {
            *if tiles.item_rows > tiles.item_columns { &mut tiles.item_rows } else { &mut tiles.item_columns } /= 2;
        }
        while tiles.group_size() > device.largest_group().min(256) {
            *if tiles.items_down() > tiles.items_across() { &mut tiles.rows } else { &mut tiles.columns } /= 2;
        }
        while tiles.local_memory(key, device) > device.local_memory.min(MAX_LOCAL_BYTES) && tiles.shrink() {}
        let in_units = tiles.in_matrix_units();
        if in_units.invalid(key, device).is_none() { in_units } else { tiles }.settled(key, device)
    }

    fn candidates(&self, key: Key, device: &DeviceInfo) -> Vec<Self> {
        // A larger share for each work-item, in a larger tile or in a smaller group.
        let (mut reshaped, own) = (Vec::new(), *self);
        for (down, across) in [(4, 2), (2, 4), (1, 2), (2, 1), (4, 1), (1, 4)] {
            let [rows, item_rows] = [own.rows, own.item_rows].map(|side| side * down / 2);
            let [columns, item_columns] = [own.columns, own.item_columns].map(|side| side * across / 2);
            reshaped.extend([
                Self { item_rows, item_columns, ..own },
                Self { rows, columns, ..own },
                Self { rows, columns, item_rows, item_columns, ..own },
            ]);
        }
        reshaped.push(if own.matrix_units { Self { matrix_units: false, ..own } } else { own.in_matrix_units() });
        reshaped.retain(|tiles| tiles.broken_rule(key).is_none());
        let mut candidates = neighbours(self, &[(|tiles| &mut tiles.depth, 2)]);
        candidates.splice(2..2, reshaped.into_iter().map(|tiles| tiles.settled(key, device)));
        candidates.push(Self { buffers: 3 - own.buffers, ..own });
        if device.is_gpu {
            let counts = [own.resident_groups * 2 / 3, (own.resident_groups * 4).div_ceil(3)];
            candidates.extend(counts.map(|resident_groups| Self { resident_groups, ..own }));
        }
        candidates
    }

    fn broken_rule(&self, key: Key) -> Option<String> {
        let broken = |is_broken: bool, rule: &str| is_broken.then(|| rule.to_string());
        let fills_warps =
            || self.item_rows >= 2 && self.item_columns >= 4 && self.items_down() >= 8 && self.items_across() >= 4;
        powers_of_two(&[
            ("rows", self.rows, 512),
            ("columns", self.columns, 512),
            ("depth", self.depth, 64),
            ("item_rows", self.item_rows, self.rows.min(32)),
            ("item_columns", self.item_columns, self.columns.min(32)),
            ("buffers", self.buffers, 2),
        ])
        .or_else(|| broken(self.depth < 4, "depth must be at least 4, which keeps the panels aligned"))
        .or_else(|| broken(self.item_sums() > 256, "a work-item keeps at most 256 sums"))
        .or_else(|| {
            let is_possible = (1..=32).contains(&self.resident_groups)
                && self.resident_groups <= 2048_usize.div_ceil(self.group_size());
            broken(!is_possible, "resident_groups must be from 1 to 32, with at most 2048 work-items in all")
        })
        .or_else(|| {
            let fetched = (self.rows + self.columns) * self.depth / self.group_size();
            broken(fetched > 512, "a work-item fetches at most 512 elements at a time")
        })
        .or_else(|| broken(self.panel_bytes(key.dtype.sum_type()) > MAX_LOCAL_BYTES, "the panels take at most 48 KiB"))
        .or_else(|| broken(self.matrix_units && key.dtype != DType::Float64, "matrix units are for float64"))
        .or_else(|| {
            let rule = "matrix units need warps of 8 by 4 work-items that each keep 2 by 4 sums";
            broken(self.matrix_units && !fills_warps(), rule)
        })
    }

    fn missing_feature(&self, device: &DeviceInfo) -> Option<String> {
        (self.matrix_units && crate::prelude::sm_version(device) < 90)
            .then(|| "it needs the float64 matrix units of NVIDIA's sm_90 or later".into())
    }

    fn group_size(&self) -> usize {
        self.items_down() * self.items_across()
    }

    fn local_memory(&self, key: Key, _: &DeviceInfo) -> usize {
        // Some drivers take a little for themselves.
        self.panel_bytes(key.dtype.sum_type()) + 64
    }

    fn weakness(&self, key: Key, device: &DeviceInfo) -> Option<String> {
        let is_past = |side: usize, most: Option<usize>| most.is_some_and(|most| side > most);
        let [most_rows, most_columns] = sides(key.bucket);
        let fetched = (self.rows + self.columns) * self.depth / self.group_size();
        if is_past(self.rows, most_rows) || is_past(self.columns, most_columns) {
            Some("its tile is larger than the matrices".into())
        } else if device.is_gpu && (self.item_sums() + fetched) * key.dtype.sum_type().size() / 4 > 192 {
            Some("a work-item's sums and the elements that it fetches won't fit its registers".into())
        } else {
            (self.rows * self.columns >= 4096 && self.item_sums() < 8)
                .then(|| "a work-item reads local memory about once for each multiplication".into())
        }
    }
}

/// The most local memory that CUDA lets a kernel declare.
const MAX_LOCAL_BYTES: usize = 48 << 10;

impl Tiles {
    /// For 32-bit sums on a large GPU. Thin products are bound by memory, and fetch longer lines.
    fn for_bucket(bucket: &str) -> Self {
        let [rows, columns, depth, item_rows, item_columns] = match sides(bucket) {
            [None, None] if bucket == "small" => [32, 64, 16, 4, 4],
            [None, None] if bucket == "medium" => [64, 128, 16, 8, 8],
            [None, None] => [128, 128, 16, 8, 8],
            [None, Some(16)] => [64, 16, 32, 4, 4],
            [Some(16), None] => [16, 64, 32, 4, 4],
            [None, Some(32)] => [128, 32, 32, 8, 4],
            [Some(32), None] => [32, 128, 32, 4, 8],
            [Some(16), Some(16)] => [16, 16, 16, 2, 4],
            [Some(rows), Some(columns)] if rows * columns < 64 * 64 => [rows, columns, 16, 4, 4],
            [rows, columns] => [rows.unwrap_or(128), columns.unwrap_or(128), 16, 8, 8],
        };
        Self { rows, columns, depth, item_rows, item_columns, buffers: 2, resident_groups: 1, matrix_units: false }
    }

    /// The same tile with each warp's work-items 8 down, as matrix units have them.
    fn in_matrix_units(self) -> Self {
        let item_rows = self.item_rows.min(self.rows / 8).max(1);
        Self { item_rows, item_columns: self.item_sums() / item_rows, matrix_units: true, ..self }
    }

    /// Takes less local memory, if it can.
    fn shrink(&mut self) -> bool {
        let (side, item_side) = if self.rows > self.columns {
            (&mut self.rows, &mut self.item_rows)
        } else {
            (&mut self.columns, &mut self.item_columns)
        };
        match () {
            _ if self.depth > 8 || *side == 1 && self.depth > 4 => self.depth /= 2,
            _ if *side > 1 => (*side, *item_side) = (*side / 2, (*side / 2).min(*item_side)),
            _ => return false,
        }
        true
    }

    /// With as many resident groups as leave a work-item the registers that it needs.
    fn settled(self, key: Key, device: &DeviceInfo) -> Self {
        let registers = match self.item_sums() * key.dtype.sum_type().size() / 4 {
            ..=8 => 80,
            9..=16 => 96,
            17..=32 => 128,
            33..=64 if self.group_size() >= 256 => 128,
            33..=64 => 168,
            _ => 255,
        };
        let fitting = UNIT_REGISTERS / (registers * self.group_size().max(32));
        Self { resident_groups: if device.is_gpu { fitting.max(1) } else { 1 }, ..self }
    }

    /// The same, fetching no more terms at a time than a shallow product has.
    pub(super) fn for_depth(self, depth: usize) -> Self {
        Self { depth: self.depth.min(depth.next_power_of_two().max(8)), ..self }
    }

    fn item_sums(&self) -> usize {
        self.item_rows * self.item_columns
    }

    fn items_down(&self) -> usize {
        self.rows / self.item_rows
    }

    fn items_across(&self) -> usize {
        self.columns / self.item_columns
    }

    /// The tiles down and across each matrix of a product.
    pub(super) fn counts(&self, product: &Product) -> [usize; 2] {
        [product.rows().div_ceil(self.rows), product.columns().div_ceil(self.columns)]
    }

    /// The sums after each line of local memory, which spread what is accessed together over the banks.
    pub(super) fn padding(&self, sum_type: DType) -> usize {
        if self.matrix_units { 4 } else { 16 / sum_type.size() }
    }

    fn panel_bytes(&self, sum_type: DType) -> usize {
        self.buffers * self.depth * (self.rows + self.columns + 2 * self.padding(sum_type)) * sum_type.size()
    }

    /// The rows of a finished tile that fit where the panels were.
    pub(super) fn slab_rows(&self, sum_type: DType) -> usize {
        let fitting = self.panel_bytes(sum_type) / sum_type.size() / (self.columns + self.padding(sum_type));
        self.rows.min(1 << fitting.ilog2())
    }
}
