//! The tilings of kernels without reductions.

use smallvec::smallvec;

use super::{Chooser, WARP, floor_power};
use crate::fused::form::Map;
use crate::fused::profiles::ElementwiseProfile;
use crate::fused::variant::{Lanes, is_vector};
use crate::profile::{Profile, size_bucket};

impl Chooser<'_> {
    /// Each work-item loads a small block, computes it and stores it.
    pub(super) fn map(&mut self) {
        let (room, form) = (self.ample_room(), self.typed.map(self.ample_room()));
        let layout = match form {
            Map::Flat | Map::Pairs(_) => "flat",
            Map::Transposed(_) => "transposed",
            Map::Stencil => "stencil",
        };
        let key = ElementwiseProfile::key(self.typed.main_type(), layout, size_bucket(self.kernel.outer_size()));
        let ElementwiseProfile { group_size, adjacent_bytes, lanes } = self.picker.pick(key);
        self.set_group_size(group_size);
        let Some(last) = self.kernel.extents.len().checked_sub(1) else { return };
        match form {
            Map::Flat => self.tiling.variant.lanes = smallvec![self.outer_lanes(adjacent_bytes, lanes, room)],
            Map::Transposed(across) => {
                self.transpose(last, across, floor_power(room.isqrt()).min(lanes), adjacent_bytes);
            }
            Map::Pairs(sharing) => self.tiling.variant.lanes = smallvec![sharing],
            Map::Stencil => {
                // Rows that are taken together find their neighbours in the first-level cache.
                let rows = Lanes { axis: last - 1, count: lanes.min(room / 2), is_packed: true };
                let spread = Lanes { axis: last, count: 2, is_packed: false };
                let along = self.packed_lanes(last, adjacent_bytes, room / rows.count).unwrap_or(spread);
                self.tiling.variant.lanes = [along, rows].into();
            }
        }
    }

    /// Memory runs along two axes. Each work-item turns a block of up to `side` by `side` in its
    /// registers, and a group's blocks form a tile, so no local memory is needed.
    fn transpose(&mut self, last: usize, across: usize, side: usize, adjacent_bytes: usize) {
        let extents = &self.kernel.extents;
        let lanes = [last, across].map(|axis| {
            let mut along = self.typed.accesses().filter(|(access, _)| access.strides[axis].abs() == 1);
            let widest = along.clone().map(|(_, dtype)| dtype.size()).max().unwrap_or(1);
            let count = side.min(adjacent_bytes / widest).max(1);
            // Without vectors, it is neighbouring work-items that have to take adjacent elements of the last axis.
            let has_lanes =
                extents[axis] >= 4 * side && (axis == across || along.all(|(a, _)| is_vector(a, axis, count)));
            Lanes { axis, count: if has_lanes { count } else { 1 }, is_packed: true }
        });
        let [width, height] = lanes.map(|lanes| extents[lanes.axis].div_ceil(lanes.count).next_power_of_two());
        let height = height.min(WARP);
        let widest = if lanes[0].count > 1 && height > 1 { WARP / 2 } else { WARP };
        self.tiling.grid.tile = [width.min(widest), height];
        self.tiling.variant.lanes = lanes.into();
        self.tiling.variant.is_tiled = true;
    }
}
