//! A wave's partitions and histograms on a device. They take only integers.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use smelta_core::{Backend, Buffer, DeviceInfo, Result};
use smelta_gpu::Gpu;

use super::cells::DeviceCells;
use super::kernels::{Draft, Kernels, download, draft, fields, upload, word};
use crate::data::Schema;
use crate::data::layout::{Layout, TILE};
use crate::exact::{Scale, Sums};
use crate::learner::{Expansion, NONE, Wave};
use crate::setup::Setup;

/// The rows that each work-item of `partition.cl` takes.
const ITEMS: usize = 8;
/// The areas of `rows.cl` that aren't in the order of rows.
const IN_BAG: u32 = 2;
const ALL_ROWS: u32 = 3;
/// The fewest rows that repay a group's clearing and writing of its counters.
const PART_ROWS: usize = 2048;
/// The histogram's groups for each compute unit, which leave few idle at the end of a launch.
const GROUPS_PER_UNIT: usize = 16;
/// The most passes over a tile's rows, one for each window of its cells.
const WINDOWS: usize = 16;
/// The rows from which the lanes outgrow a cache.
const BY_LANE_ROWS: usize = 1 << 17;

/// An expansion, and what the kernels need to share it out.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Task {
    expansion: Expansion,
    /// The first of its groups in the partition, and of its parts in the histogram.
    first_chunk: u32,
    first_part: u32,
    /// The areas that its rows are in, and its children's.
    from: u32,
    to: u32,
    /// Its children's rows, which the partition counts.
    pub counts: [u32; 2],
}

pub(super) struct DeviceRows {
    pub kernels: Arc<Kernels>,
    schema: Arc<Schema>,
    pub cells: Arc<DeviceCells>,
    by_lane: Option<Buffer>,
    has_loose: bool,
    pub places: Buffer,
    lane_starts: Buffer,
    /// Two areas of a row number for each row. It is free for scratch between trees.
    pub order: Buffer,
    /// The drawn rows, unless all are.
    pub bag: Option<Buffer>,
    pub histograms: Buffer,
    /// The first lane and the first cell of each tile that the tree uses.
    tiles: Vec<[u32; 2]>,
    tile_buffer: Buffer,
    scale: Scale,
}

/// The cells of each lane that a group counts at once: 16, 64 or 256, if the local memory has room.
pub(super) fn window(layout: &Layout, device: &DeviceInfo) -> usize {
    let widest = layout.lane_starts.windows(2).map(|ends| (ends[1] - ends[0]) as usize).max().unwrap_or(0);
    let room = (device.local_memory.saturating_sub(64) / (TILE * size_of::<Sums>())).saturating_sub(1).max(2);
    [16, 64].into_iter().find(|&cells| cells >= widest).unwrap_or(256).min(1 << room.ilog2())
}

fn tiles(layout: &Layout, device: &DeviceInfo, is_used: &[bool]) -> Vec<[u32; 2]> {
    let (window, mut tiles) = (window(layout, device), Vec::new());
    for (first, lanes) in (0..).step_by(TILE).zip(is_used.chunks(TILE)) {
        let used = (first..first + lanes.len()).filter(|&lane| is_used[lane]);
        let cells = used.map(|lane| layout.lane_starts[lane + 1] - layout.lane_starts[lane]).max().unwrap_or(0);
        match (cells as usize).div_ceil(window) {
            0..=WINDOWS => tiles.extend((0..cells).step_by(window).map(|cell| [first as u32, cell])),
            _ => tiles.push([first as u32, NONE]),
        }
    }
    tiles
}

/// The size of the partition's copy of the lanes, or 0 if it isn't worth one.
fn by_lane_bytes(Setup { data, .. }: &Setup) -> usize {
    let layout = &data.schema.layout;
    if data.rows >= BY_LANE_ROWS && layout.is_narrow() { layout.lanes() * data.rows * layout.cell_size } else { 0 }
}

impl DeviceRows {
    pub fn drafts(setup: &Setup, device: &DeviceInfo, has_unit_hessians: bool) -> Vec<(&'static str, Draft)> {
        let layout = &setup.data.schema.layout;
        let counting = |draft: Draft| draft.reading(layout).flag("HAS_UNIT_HESSIANS", has_unit_hessians);
        let has_wide_lanes = tiles(layout, device, &vec![true; layout.lanes()]).iter().any(|tile| tile[1] == NONE);
        let mut drafts = vec![("clear", draft!("clear", 256))];
        let mut partition = draft!("partition", 256).flag("BY_MARKS", false);
        if by_lane_bytes(setup) > 0 {
            drafts.push(("by_lane", draft!("by_lane", 256).reading(layout)));
            partition = partition.reading(&Layout { width: 1, ..layout.clone() });
        } else {
            partition = partition.reading(layout);
        }
        drafts.push(("partition", partition));
        if layout.lanes() > 0 {
            let histogram = counting(draft!("histogram", 256)).define("BINS", window(layout, device));
            drafts.push(("histogram", histogram.flag("HAS_WIDE_LANES", has_wide_lanes)));
        }
        if setup.data.loose_entries() > 0 {
            drafts.push(("loose", counting(draft!("loose", 256))));
        }
        drafts
    }

    /// The bytes that it takes, with its data and with room for a bag.
    pub fn bytes(setup: &Setup, gpu: &Gpu, slots: usize) -> usize {
        let histograms = slots.saturating_mul(setup.data.schema.layout.cells * size_of::<Sums>());
        histograms.saturating_add(setup.data.bytes_to_move(gpu) + by_lane_bytes(setup) + setup.data.rows * 12)
    }

    pub fn new(kernels: Arc<Kernels>, setup: &Setup, slots: usize) -> Result<Self> {
        let (gpu, layout) = (kernels.gpu, &setup.data.schema.layout);
        let cells = setup.data.to_device(setup.host, gpu)?;
        let by_lane = Some(by_lane_bytes(setup))
            .filter(|&bytes| bytes > 0)
            .map(|bytes| gpu.pool().allocate(bytes))
            .transpose()?;
        if let Some(copy) = &by_lane {
            // SAFETY: both have each lane's cell for each row.
            unsafe {
                kernels.launch_over(
                    "by_lane",
                    cells.rows,
                    &[copy, &cells.lanes],
                    &fields![cells.rows, layout.lanes()],
                )?
            };
        }
        Ok(Self {
            cells,
            by_lane,
            has_loose: setup.data.loose_entries() > 0,
            places: upload(gpu, &layout.places)?,
            lane_starts: upload(gpu, &layout.lane_starts)?,
            order: gpu.pool().allocate(2 * setup.data.rows * size_of::<u32>())?,
            histograms: gpu.pool().allocate(slots * layout.cells * size_of::<Sums>())?,
            tile_buffer: gpu.pool().allocate(0)?,
            schema: setup.data.schema.clone(),
            tiles: Vec::new(),
            scale: Scale::default(),
            bag: None,
            kernels,
        })
    }

    pub fn start_tree(&mut self, scale: Scale, is_chosen: &[u8]) -> Result<()> {
        let (gpu, layout) = (self.kernels.gpu, &self.schema.layout);
        let tiles = tiles(layout, gpu.info(), &layout.lanes_of(is_chosen));
        if tiles != self.tiles {
            (self.tile_buffer, self.tiles) = (upload(gpu, &tiles)?, tiles);
        }
        self.scale = scale;
        Ok(())
    }

    /// Makes the bag of the rows whose mark is 1, with the kernel `compact`, and counts them.
    pub fn draw(&mut self, marks: &Buffer) -> Result<u32> {
        let (gpu, rows) = (self.kernels.gpu, self.cells.rows);
        let bag = self.bag.take().map_or_else(|| gpu.pool().allocate(rows * size_of::<u32>()), Ok)?;
        let expansion = Expansion { rows: rows as u32, ..Expansion::default() };
        let tasks = upload(gpu, &[Task { expansion, from: ALL_ROWS, ..Task::default() }])?;
        let buffers = [&bag, &tasks, &self.order, marks, marks, marks, marks, marks];
        // SAFETY: the bag and the marks have an entry for each row, and this variant reads none of the other buffers.
        unsafe { self.kernels.launch_over("compact", rows.div_ceil(ITEMS), &buffers, &fields![rows, 1])? };
        self.bag = Some(bag);
        Ok(download::<Task>(gpu, &tasks, 1)?[0].counts[0])
    }

    /// Queues a wave's partitions and histograms, and gives the buffer of its tasks.
    ///
    /// # Safety
    /// The slopes have every row's from `first_slope` on. The leaves' rows and new slots are within those that it has.
    pub unsafe fn build(&self, wave: &Wave, slopes: &Buffer, first_slope: usize) -> Result<Buffer> {
        let (kernels, layout, DeviceCells { rows, lanes, starts, loose, .. }) =
            (&*self.kernels, &self.schema.layout, &*self.cells);
        // The smaller child has at most half of the rows.
        let built_rows = |leaf: &Expansion| (leaf.rows >> u32::from(leaf.feature != NONE)) as usize;
        let searched = || wave.expansions.iter().filter(|leaf| leaf.is_searched != 0);
        let wanted_groups = GROUPS_PER_UNIT * kernels.gpu.info().compute_units;
        let part_rows = (searched().map(built_rows).sum::<usize>() * self.tiles.len())
            .div_ceil(wanted_groups)
            .clamp(PART_ROWS, 1 << 30);

        let (chunk, root_area) =
            (ITEMS * kernels.group_size("partition"), if self.bag.is_some() { IN_BAG } else { ALL_ROWS });
        let (mut chunks, mut parts, mut tasks) = (0, 0, Vec::new());
        for &expansion in &wave.expansions {
            let Expansion { depth, rows, .. } = expansion;
            let (first_chunk, first_part) = (chunks as u32, parts as u32);
            let from = if depth == 0 { root_area } else { (depth - 1) % 2 };
            let (to, counts) = if expansion.feature == NONE { (from, [rows, 0]) } else { (depth % 2, [0; 2]) };
            tasks.push(Task { expansion, first_chunk, first_part, from, to, counts });
            chunks += if expansion.feature == NONE { 0 } else { (rows as usize).div_ceil(chunk) };
            parts += if expansion.is_searched == 0 { 0 } else { built_rows(&expansion).div_ceil(part_rows).max(1) };
        }
        let count = tasks.len();
        let tasks = upload(kernels.gpu, &[bytemuck::cast_slice(&tasks), &wave.sets[..]].concat())?;

        let (order, histograms, bag) = (&self.order, &self.histograms, self.bag.as_ref().unwrap_or(&self.order));
        let adds_in_place = !layout.is_plain() || self.tiles.iter().any(|tile| tile[1] == NONE);
        let (clearing, scale, tiles) = (layout.cells.div_ceil(4096), word(self.scale), self.tiles.len());
        // SAFETY: as the caller promises. Each task has the chunks and parts that it needs, and the sets follow the tasks.
        unsafe {
            let buffers =
                [order, &tasks, bag, bag, self.by_lane.as_ref().unwrap_or(lanes), starts, loose, &self.places];
            kernels.launch("partition", chunks, &buffers, &fields![*rows, count])?;
            if adds_in_place || searched().any(|leaf| built_rows(leaf) > part_rows) {
                kernels.launch(
                    "clear",
                    count * clearing,
                    &[histograms, &tasks],
                    &fields![layout.cells, clearing, part_rows, adds_in_place],
                )?;
            }
            if tiles > 0 {
                let buffers = [histograms, &tasks, &self.tile_buffer, &self.lane_starts, slopes, order, bag, lanes];
                let fields = fields![*rows, first_slope, scale, count, tiles, part_rows, layout.cells, layout.lanes()];
                kernels.launch("histogram", parts * tiles, &buffers, &fields)?;
            }
            if self.has_loose {
                let shares = part_rows / 128;
                let fields = fields![*rows, first_slope, scale, count, shares, part_rows, layout.cells];
                kernels.launch(
                    "loose",
                    parts * shares,
                    &[histograms, &tasks, slopes, order, bag, starts, loose],
                    &fields,
                )?;
            }
        }
        Ok(tasks)
    }
}
