//! The choice of a stencil's tile, by a model of its cost in instructions for one element.

use smallvec::{SmallVec, smallvec};

use super::{Stage, Stencil, with_halo};
use crate::{Api, DType, DeviceInfo, Instr, Shape};

/// The cost of a byte that goes to or from main memory, and of one that a neighbouring tile has just brought in.
const FAR_BYTE: f64 = 7.0;
const NEAR_BYTE: f64 = 3.0;
/// The cost of finding a cell, and reading or writing it.
const CELL: f64 = 4.0;
/// The bytes of a row of a tile that its start takes as long as.
const ROW_BYTES: f64 = 48.0;
/// An array of up to this size gets the tile of a larger one, so that a loop over small shapes builds one kernel.
const SMALL_SIZE: usize = 1 << 14;
/// Tiles take a whole axis that is as short as this, such as a picture's colours. Other lengths are powers of two.
const SHORT_AXIS: usize = 4;

struct Machine {
    /// The bytes of layers to aim for, and the most that there may be.
    room: usize,
    most: usize,
    /// The tiles that keep it busy.
    tiles: usize,
    /// The cost of starting a stage in a tile, and of a launch.
    stage: f64,
    launch: f64,
    /// The cells that the start of a row costs as much as, in a window and in a kernel that reaches a buffer.
    row: [f64; 2],
}

impl Machine {
    fn of(device: &DeviceInfo) -> Self {
        if device.api == Api::Cpu {
            // About half of a second-level cache. No result depends on the tiles, so they may follow the number of threads.
            return Self {
                room: 512 << 10,
                most: usize::MAX,
                tiles: device.compute_units,
                stage: 1e5,
                launch: 3e5,
                row: [32.0, 512.0],
            };
        }
        let room = device.local_memory_to_plan_for();
        Self { room, most: room, tiles: 2 * device.compute_units, stage: 8e3, launch: 1e8, row: [0.0; 2] }
    }
}

/// The strides of a box of cells in local memory, and its bytes. Each row takes an odd number of words, so that the
/// cells of a column lie in different banks.
pub(super) fn local_layout(lengths: &[usize], dtype: DType) -> (Shape, usize) {
    let (mut strides, mut cells): (Shape, usize) = (smallvec![0; lengths.len()], 1);
    let word = (4 / dtype.size()).max(1);
    for (stride, &length) in strides.iter_mut().zip(lengths).rev() {
        *stride = if cells > SHORT_AXIS { (cells.div_ceil(word) | 1).saturating_mul(word) } else { cells };
        cells = stride.saturating_mul(length);
    }
    (strides, (cells.saturating_mul(dtype.size()) / 16).saturating_add(1).saturating_mul(16))
}

/// Whether a device with local memory has room for a tile of one cell, and for the arguments.
pub(super) fn fits(stencil: &Stencil, device: &DeviceInfo) -> bool {
    bytes(stencil, &vec![1; stencil.extents().len()]) <= Machine::of(device).most
        && stencil.argument_bytes() <= device.max_argument_bytes
}

/// The tile and its cost. It grows from one cell, along whichever axis gains most.
pub(super) fn best_tile(stencil: &Stencil, device: &DeviceInfo) -> Option<(Shape, f64)> {
    let (machine, own) = (Machine::of(device), stencil.extents());
    let is_small = device.api != Api::Cpu && own.iter().product::<usize>() <= SMALL_SIZE;
    let side = 1 << (SMALL_SIZE.ilog2() as usize).div_ceil(own.len());
    let extents = if is_small { smallvec![side; own.len()] } else { own.clone() };
    let loads: Vec<_> = stencil.stages.iter().map(Load::of).collect();
    let cost = |tile: &[usize]| {
        let tiles: usize = extents.iter().zip(tile).map(|(extent, &length)| extent.div_ceil(length)).product();
        // A short last axis runs on into the one before it.
        let in_row =
            1 + usize::from(matches!((tile, &extents[..]), ([_, .., own], [.., all @ ..=SHORT_AXIS]) if own == all));
        let stages = loads
            .iter()
            .zip(&stencil.halos)
            .map(|(load, halo)| load.cost(tile, &with_halo(tile, halo), in_row, &machine));
        machine.launch + tiles.max(machine.tiles) as f64 * stages.map(|cost| cost + machine.stage).sum::<f64>()
    };

    let mut tile: Shape = smallvec![1; extents.len()];
    let least = bytes(stencil, &tile);
    // A window that is too large for the cache still needs tiles as large as itself.
    let room = machine.room.max(least.saturating_mul(4)).min(machine.most);
    let mut best = (least <= room).then(|| (tile.clone(), cost(&tile)))?;
    loop {
        let grown = (0..tile.len()).filter(|&axis| tile[axis] < extents[axis]).map(|axis| {
            let mut grown = tile.clone();
            let takes_all = extents[axis] <= SHORT_AXIS || device.api == Api::Cpu && extents[axis] < 2 * tile[axis];
            grown[axis] = if takes_all { extents[axis] } else { 2 * tile[axis] };
            grown
        });
        let costed = grown.filter(|tile| bytes(stencil, tile) <= room).map(|tile| (cost(&tile), tile));
        let Some((cost, next)) = costed.min_by(|one, other| one.0.total_cmp(&other.0)) else { return Some(best) };
        if cost < best.1 {
            best = (next.clone(), cost);
        }
        tile = next;
    }
}

/// The memory that the layers of a tile take. A lone kernel has none, and gets tiles as if it had.
fn bytes(stencil: &Stencil, tile: &[usize]) -> usize {
    let mut slots: SmallVec<[usize; 8]> = smallvec![0; stencil.slots()];
    for layer in &stencil.layers {
        let bytes = local_layout(&with_halo(tile, &stencil.halos[layer.stage]), layer.dtype).1;
        slots[layer.slot] = slots[layer.slot].max(bytes);
    }
    slots.into_iter().reduce(usize::saturating_add).unwrap_or(tile.iter().product::<usize>() * 4)
}

/// What a stage does for each cell.
struct Load {
    instructions: f64,
    /// The bytes that it moves to and from buffers, and the number of those.
    bytes: f64,
    buffers: f64,
}

impl Load {
    fn of(stage: &Stage) -> Self {
        let kernel = match stage {
            Stage::Window { window, .. } => {
                return Self { instructions: CELL + window.cost() as f64, bytes: 0.0, buffers: 0.0 };
            }
            Stage::Map { kernel, .. } => kernel,
        };
        let program = &kernel.program;
        let loads = program.values.iter().filter_map(|value| Some((value.instr.access()?, value.dtype)));
        let stores = program.stores.iter().map(|store| (store.access, program.value(store.value).dtype));
        let mut buffers: Vec<_> = loads
            .chain(stores)
            .filter_map(|(access, dtype)| Some((kernel.access(access).buffer?, dtype.size())))
            .collect();
        buffers.sort_unstable();
        buffers.dedup();
        let cost = |instr| if let Instr::Apply { op, .. } = instr { op.cost().into() } else { 1.0 };
        Self {
            instructions: CELL + program.values.iter().map(|value| cost(value.instr)).sum::<f64>(),
            bytes: buffers.iter().map(|&(_, size)| size as f64).sum(),
            buffers: buffers.len() as f64,
        }
    }

    /// The last `in_row` axes are consecutive in memory.
    fn cost(&self, tile: &[usize], region: &[usize], in_row: usize, machine: &Machine) -> f64 {
        let cells = |lengths: &[usize]| lengths.iter().map(|&length| length as f64).product::<f64>();
        let rows = cells(&region[..region.len() - in_row]);
        (cells(region) + rows * machine.row[usize::from(self.buffers > 0.0)]) * self.instructions
            + cells(region) * self.bytes * NEAR_BYTE
            + (cells(tile) * self.bytes + rows * self.buffers * ROW_BYTES) * FAR_BYTE
    }
}
