//! Shares a kernel's indices among work-items, so that memory is read and written in whole lines
//! and the device is full. It is a pure function of the kernel, the device's description and a profile.

mod maps;
mod reductions;

use smallvec::SmallVec;
use smelta_core::{DeviceInfo, Kernel, Split};

use super::emit::SCRATCH_BYTES_PER_ITEM;
use super::form::{MAX_COST, Typed};
use super::variant::{Lanes, VECTOR_BYTES, Variant, is_vector};
use crate::profile::{LARGE, Picker};

/// The usual group. Smaller ones run the same build.
pub(super) const GROUP_SIZE: usize = 256;
/// The work-items whose accesses are coalesced.
pub(super) const WARP: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Tiling {
    pub variant: Variant,
    pub grid: Grid,
}

/// The side of a tiling that is given at launch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Grid {
    pub groups: usize,
    pub group_size: usize,
    /// For each axis, the blocks along it. On a tiled axis, the tiles.
    pub blocks: SmallVec<[usize; 4]>,
    /// For each of the variant's lanes, the blocks along its axis, which is the distance between spread lanes.
    pub lane_blocks: [usize; 2],
    /// The work-items along each side of a tile.
    pub tile: [usize; 2],
    /// The blocks of outer indices.
    pub items: usize,
    /// The work-items that share a row, and the distance between their local ids.
    pub row_items: usize,
    pub row_spacing: usize,
    pub parts: usize,
    /// The blocks in each part of the row.
    pub part_blocks: usize,
}

impl Tiling {
    pub fn choose(kernel: &Kernel, picker: &Picker) -> Self {
        let typed = Typed::new(kernel);
        let (rank, row_start, has_interior) = (kernel.extents.len(), kernel.row_start, typed.has_interior());
        let variant = Variant { rank, row_start, has_interior, ..Variant::default() };
        let grid = Grid { tile: [1, 1], row_items: 1, row_spacing: 1, parts: 1, ..Grid::default() };
        let mut chooser = Chooser { kernel, picker, room: typed.room(MAX_COST), typed, tiling: Self { variant, grid } };
        if kernel.row_start == kernel.extents.len() {
            chooser.map();
        } else {
            chooser.reduce();
        }
        chooser.finish()
    }

    /// If the rows are done in parts, the two kernels that do it and the tiling of the first.
    pub fn split(&self, kernel: &Kernel, buffers: usize) -> Option<(Split, Self)> {
        let split = (self.grid.parts > 1).then(|| kernel.split(self.grid.parts, buffers))?;
        let mut tiling = self.clone();
        tiling.variant.describe_accesses(&split.partial);
        tiling.variant.is_wide |= self.grid.parts * kernel.outer_size() >= 1 << 31;
        Some((split, tiling))
    }
}

struct Chooser<'a> {
    kernel: &'a Kernel,
    picker: &'a Picker<'a>,
    typed: Typed<'a>,
    /// The most indices that a work-item should compute at once.
    room: usize,
    tiling: Tiling,
}

impl Chooser<'_> {
    /// A large kernel earns back the time that more code takes to compile.
    fn ample_room(&self) -> usize {
        let is_large = self.kernel.outer_size() * self.kernel.row_size() >= LARGE;
        if is_large { self.typed.room(2 * MAX_COST) } else { self.room }
    }

    fn set_group_size(&mut self, size: usize) {
        let usual = GROUP_SIZE.min(group_limit(self.picker.device()));
        // A build for whole warps mustn't run in part of one.
        self.tiling.variant.max_group_size = if size < WARP { size } else { size.max(usual) };
        self.tiling.grid.group_size = size;
    }

    fn finish(mut self) -> Tiling {
        let items = self.count_blocks();
        if self.tiling.grid.parts == 1 {
            self.tiling.grid.part_blocks = self.row_blocks();
        }
        let Tiling { variant, grid } = &mut self.tiling;
        grid.groups = (items * grid.row_items).div_ceil(grid.group_size) * grid.parts;
        variant.describe_accesses(self.kernel);
        variant.is_wide |= grid.groups.saturating_mul(grid.group_size) >= 1 << 32;
        self.tiling
    }

    /// Divides each axis into blocks by the lanes and the walk, and returns the number of outer blocks.
    fn count_blocks(&mut self) -> usize {
        let Tiling { variant, grid } = &mut self.tiling;
        grid.blocks = self.kernel.extents.clone();
        for (nth, lanes) in variant.lanes.iter().enumerate() {
            let blocks = grid.blocks[lanes.axis].div_ceil(lanes.count);
            // Spread lanes start on a line of memory if their axis does.
            let is_padded = !lanes.is_packed && lanes.count > 1 && blocks >= 8 * WARP;
            grid.lane_blocks[nth] = if is_padded { blocks.next_multiple_of(WARP) } else { blocks };
            grid.blocks[lanes.axis] = grid.lane_blocks[nth].div_ceil(grid.tile[nth]);
        }
        if let (Some(walk), Some(last)) = (variant.walk, grid.blocks.last_mut()) {
            *last = last.div_ceil(walk.width);
        }
        grid.items = grid.blocks[..variant.row_start].iter().chain(&grid.tile).product();
        grid.items
    }

    fn row_blocks(&mut self) -> usize {
        self.count_blocks();
        self.tiling.grid.blocks[self.kernel.row_start..].iter().product()
    }

    /// Up to `bytes` of adjacent elements along an axis, if every access that moves along it can take them as vectors.
    fn packed_lanes(&self, axis: usize, bytes: usize, room: usize) -> Option<Lanes> {
        let mut moving = self.typed.accesses().filter(|(access, _)| access.strides[axis] != 0);
        let widest = moving.clone().map(|(_, dtype)| dtype.size()).max().unwrap_or(4);
        // Several vectors are worth taking only along an axis that has many.
        let bytes = if self.kernel.extents[axis] < 4 * WARP { bytes.min(VECTOR_BYTES) } else { bytes };
        let count = (bytes / widest).min(room);
        let length = count.min(VECTOR_BYTES / widest);
        let lanes = Lanes { axis, count, is_packed: true };
        (count > 1 && moving.all(|(access, _)| is_vector(access, axis, length))).then_some(lanes)
    }

    /// Vectors along the last outer axis, or else `spread` lanes over an axis that is long enough.
    fn outer_lanes(&self, bytes: usize, spread: usize, room: usize) -> Lanes {
        let outer = &self.kernel.extents[..self.kernel.row_start];
        let last = outer.len() - 1;
        self.packed_lanes(last, bytes, room).unwrap_or_else(|| {
            let longest = (0..=last).max_by_key(|&axis| outer[axis]).unwrap_or(last);
            let axis = if outer[last] >= 4 * WARP { last } else { longest };
            Lanes { axis, count: room.min(spread), is_packed: false }
        })
    }
}

/// The largest group that a device has the local memory for.
pub(super) fn group_limit(device: &DeviceInfo) -> usize {
    floor_power(device.largest_group().min(device.local_memory / SCRATCH_BYTES_PER_ITEM))
}

/// The greatest power of two that is at most `value`, or 1.
pub(super) fn floor_power(value: usize) -> usize {
    1 << value.max(1).ilog2()
}
