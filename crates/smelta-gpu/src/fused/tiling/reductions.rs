//! The tilings of kernels with reductions.

use smelta_core::Api;

use super::{Chooser, Tiling, WARP, floor_power, group_limit};
use crate::fused::form::MatrixVector;
use crate::fused::profiles::{MatrixVectorProfile, ReductionProfile};
use crate::fused::variant::{Lanes, Walk};
use crate::profile::{Profile, size_bucket};

/// CUDA's groups may be this large if that keeps a row in registers. OpenCL drivers tend to cap each kernel at 256.
const LARGEST_GROUP: usize = 1024;
const LINE_BYTES: usize = 128;

/// The words of a matrix that a work-item may load at once. What follows the sums runs once, so it doesn't count.
const MATRIX_WORDS: usize = 128;

/// A work-item with more steps than this along its row is worth a second launch to relieve.
const MAX_STEPS_UNSPLIT: usize = 16;
/// A work-item adds at most this many steps in sequence, so that a sum stays a tree.
const MAX_STEPS: usize = 1024;

impl Chooser<'_> {
    pub(super) fn reduce(&mut self) {
        let can_split = self.kernel.can_split();
        let layout = match self.typed.prefers_columns(can_split) {
            true => "columns",
            false if can_split => "rows",
            false => "passes",
        };
        let bucket = size_bucket(self.kernel.outer_size() * self.kernel.row_size());
        if let Some(product) = self.typed.matrix_vector() {
            return self.matrix_vector(product, layout, bucket);
        }
        let profile: ReductionProfile = self.picker.pick(ReductionProfile::key(self.typed.main_type(), layout, bucket));
        self.set_group_size(profile.group_size);
        match layout {
            "columns" if !can_split && self.resident_columns(&profile) => {}
            "columns" => self.columns(&profile, self.column_lanes(&profile), can_split),
            "rows" => self.rows(&profile),
            _ => self.passes(&profile),
        }
    }

    /// A work-item takes several results, which share its loads of the vector, or of the matrix if there are several vectors.
    fn matrix_vector(&mut self, product: MatrixVector, layout: &'static str, bucket: &'static str) {
        let (extents, key) = (&self.kernel.extents, MatrixVectorProfile::key(product.dtype, layout, bucket));
        let own: MatrixVectorProfile = self.picker.pick(key);
        let profile = own.as_reduction(key);
        self.set_group_size(profile.group_size);
        let rows = match layout {
            "columns" => self.column_lanes(&profile),
            _ => {
                let count = if extents[product.rows_axis] >= 4 * own.results { own.results.min(self.room) } else { 1 };
                Lanes { axis: product.rows_axis, count, is_packed: true }
            }
        };
        if let Some(axis) = product.vectors_axis.filter(|&axis| axis != rows.axis && self.room > rows.count) {
            let count = extents[axis].next_power_of_two().min(4).min(self.room / rows.count);
            self.tiling.variant.lanes.push(Lanes { axis, count, is_packed: true });
        }
        let vectors = self.tiling.variant.lanes.first().map_or(1, |lanes| lanes.count);
        self.room = (MATRIX_WORDS / product.dtype.size().div_ceil(4) / vectors).max(rows.count);
        if layout == "columns" {
            return self.columns(&profile, rows, true);
        }
        self.room /= rows.count;
        self.tiling.variant.lanes.insert(0, rows);
        self.rows(&profile);
    }

    /// Memory runs along the row: neighbouring work-items share one, and take vectors of it.
    fn rows(&mut self, profile: &ReductionProfile) {
        let width = self.row_width(profile);
        let unroll = profile.unroll * if width > 1 || self.kernel.row_size() < 4 * WARP { 1 } else { 2 };
        self.set_walk(width, unroll.min(self.room / width));
        // With rows to spare, a warp for each needs no barrier.
        let enough = (self.wanted_items(profile) / self.count_blocks()).max(self.row_steps() / MAX_STEPS);
        let row_items = self.row_steps().min(enough.max(profile.side_by_side)).next_power_of_two();
        self.tiling.grid.row_items = row_items.min(profile.group_size);
        self.split_rows(profile);
    }

    /// The same with several passes. Takes the fewest elements for each work-item that keep the row in one group's registers.
    fn passes(&mut self, profile: &ReductionProfile) {
        let (width, largest, unroll) = (self.row_width(profile), self.largest_group(profile), profile.unroll);
        let is_short = self.kernel.row_size() < 4 * WARP && (width == 1 || self.kernel.row_size() <= 8);
        let fewest = unroll * if is_short { 1 } else { 2 };
        for (elements, most_items) in [(fewest, (largest / 2).max(profile.group_size)), (4 * unroll, largest)] {
            self.set_walk(width, (self.room / width).min((elements / width).max(2)));
            self.tiling.grid.row_items = self.row_steps().next_power_of_two();
            if self.tiling.grid.row_items <= most_items {
                self.tiling.variant.walk.iter_mut().for_each(|walk| walk.is_resident = true);
                break;
            }
        }
        let row_items = self.tiling.grid.row_items.min(largest);
        self.tiling.grid.row_items = row_items;
        self.resize_group(row_items.max(profile.group_size), largest);
    }

    /// Several passes down columns, if a group's registers can keep enough of them to fill a line of memory, or half of one.
    fn resident_columns(&mut self, profile: &ReductionProfile) -> bool {
        let (row, last, room) = (self.kernel.row_size(), self.kernel.row_start - 1, self.ample_room());
        let single = Lanes { axis: last, count: 1, is_packed: false };
        let lanes = self.packed_lanes(last, profile.adjacent_bytes, room / 4).unwrap_or(single);
        let in_line = (LINE_BYTES / self.typed.main_type().size() / lanes.count).clamp(2, WARP);
        let way = |(times, side_by_side): (usize, usize)| {
            let unroll = ((times * profile.unroll).min(room) / lanes.count).max(1);
            let row_items = row.div_ceil(unroll).next_power_of_two();
            (row_items, profile.group_size.max(row_items * side_by_side))
        };
        let largest = (self.largest_group(profile) / 2).max(profile.group_size);
        let ways = [(4, in_line), (4, in_line / 2), (8, in_line), (8, in_line / 2)].map(way);
        let Some(&(row_items, group_size)) = ways.iter().find(|&&(_, size)| size <= largest) else { return false };

        self.tiling.variant.lanes.push(lanes);
        self.set_walk(1, row.div_ceil(row_items).next_power_of_two());
        self.tiling.variant.walk.iter_mut().for_each(|walk| walk.is_resident = true);
        self.resize_group(group_size, group_size);
        (self.tiling.grid.row_items, self.tiling.grid.row_spacing) = (row_items, group_size / row_items);
        true
    }

    fn largest_group(&self, profile: &ReductionProfile) -> usize {
        let device = self.picker.device();
        let allowed = floor_power(self.picker.group_limit()).min(group_limit(device));
        if device.api == Api::Cuda { LARGEST_GROUP.min(allowed) } else { 1 }.max(profile.group_size)
    }

    /// If the usual build can't run groups of that size, it is built for those up to `largest`.
    fn resize_group(&mut self, size: usize, largest: usize) {
        self.tiling.grid.group_size = size;
        if size > self.tiling.variant.max_group_size {
            self.tiling.variant.max_group_size = largest;
        }
    }

    /// Memory runs across the rows, or they are very short: neighbouring work-items take neighbouring rows.
    fn columns(&mut self, profile: &ReductionProfile, lanes: Lanes, can_split: bool) {
        let ReductionProfile { group_size, unroll, .. } = *profile;
        self.tiling.variant.lanes.insert(0, lanes);
        let most =
            if self.kernel.row_size() < 8 { 1 } else { (4 * unroll / lanes.count).clamp(unroll / 2, 2 * unroll) };
        self.set_walk(1, (self.room / lanes.count / 2).min(most).max(1));

        let (items, steps) = (self.count_blocks(), self.row_steps());
        let wanted = floor_power(self.wanted_items(profile) / 2 / items);
        let wanted = wanted.max(steps.div_ceil(MAX_STEPS).next_power_of_two());
        let side_by_side = if self.is_small(profile) || !can_split { 4 } else { profile.side_by_side };
        let side_by_side = items.next_power_of_two().min(side_by_side);
        let row_items = wanted.min(floor_power(steps)).min((group_size / side_by_side).max(1));
        (self.tiling.grid.row_items, self.tiling.grid.row_spacing) = (row_items, group_size / row_items);
        if can_split {
            self.split_rows(profile);
        }
    }

    fn column_lanes(&self, profile: &ReductionProfile) -> Lanes {
        let lanes = self.outer_lanes(profile.adjacent_bytes, 4, self.room);
        // A small reduction gives up wide accesses to get more work-items on each row.
        let is_narrow = !lanes.is_packed && self.kernel.outer_size() < self.wanted_items(profile) / 2;
        Lanes { count: if self.is_small(profile) || is_narrow { 1 } else { lanes.count }, ..lanes }
    }

    fn is_small(&self, profile: &ReductionProfile) -> bool {
        self.kernel.outer_size() * self.kernel.row_size() <= self.wanted_items(profile)
    }

    fn wanted_items(&self, profile: &ReductionProfile) -> usize {
        self.picker.device().compute_units * profile.items_per_unit
    }

    /// The adjacent elements of the row that a work-item takes.
    fn row_width(&self, profile: &ReductionProfile) -> usize {
        let packed = |most| self.packed_lanes(self.kernel.extents.len() - 1, profile.adjacent_bytes, most);
        packed(self.room).or_else(|| packed(self.room.min(2))).map_or(1, |lanes| lanes.count)
    }

    /// The steps that one work-item alone would take along the row.
    fn row_steps(&mut self) -> usize {
        self.row_blocks().div_ceil(self.tiling.variant.walk.map_or(1, |walk| walk.unroll))
    }

    /// Splits long rows into enough parts to give the device the work-items that it wants.
    fn split_rows(&mut self, profile: &ReductionProfile) {
        let unroll = self.tiling.variant.walk.map_or(1, |walk| walk.unroll);
        let (blocks, step) = (self.row_blocks(), self.tiling.grid.row_items * unroll);
        let steps = blocks.div_ceil(step);
        let busy = self.count_blocks() * self.tiling.grid.row_items;
        let wanted = (self.wanted_items(profile) / busy).max(steps.div_ceil(MAX_STEPS));
        // A few short parts gain less than their totals cost to store and fold.
        let is_nearly_enough = wanted <= 4 && steps <= 4 * MAX_STEPS_UNSPLIT;
        if steps > MAX_STEPS_UNSPLIT && wanted > 1 && !is_nearly_enough {
            let Tiling { variant, grid } = &mut self.tiling;
            grid.part_blocks = steps.div_ceil(wanted).max(2) * step;
            grid.parts = blocks.div_ceil(grid.part_blocks);
            variant.walk = variant.walk.map(|walk| Walk { is_split: true, ..walk });
        }
    }

    fn set_walk(&mut self, width: usize, unroll: usize) {
        // One axis alone always counts as ragged, so that its length never calls for another build.
        let is_ragged = width > 1 && !matches!(self.kernel.extents[..], [_, .., last] if last % width == 0);
        self.tiling.variant.walk = Some(Walk { width, is_ragged, unroll, is_resident: false, is_split: false });
    }
}
