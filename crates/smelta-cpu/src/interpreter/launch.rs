//! All that can be worked out about a kernel before its buffers are known.

use smallvec::SmallVec;
use smelta_core::{Buffer, Instr, Kernel, Result, Split};

use super::boxes::{self, Bands};
use super::plan::Plan;
use super::tiling::{Span, Tiling};
use super::{TASK_WORK, compile, registers};
use crate::simd::Simd;

/// The bounds on a tile's lanes: enough to repay the dispatch of a step, and no more than helps.
pub const FEWEST_LANES: usize = 128;
pub const MOST_LANES: usize = 8192;
/// Each lane of a sparse product sums a row, so a few thousand are worth sharing among threads.
const SPARSE_LANES: usize = 1024;
/// The most bytes of registers. Outgrowing the first-level cache a little costs less than shorter loops do.
const REGISTER_BYTES: usize = 56 << 10;
/// The longest row that is one tile if it takes several passes, which then share their values.
const WHOLE_ROW: usize = 16 << 10;
/// The bytes of registers in such a tile or a transposing one, for the second-level cache.
const LARGE_REGISTER_BYTES: usize = 512 << 10;

/// Rows are split until there are this many tasks, whatever the number of threads.
const ENOUGH_TASKS: usize = 128;
/// A part of a row has at least a task's work, or this many indices.
const INDICES_IN_PART: usize = 1 << 14;
/// A row with room for fewer parts doesn't repay the kernel that folds them.
const FEWEST_PARTS: usize = 4;
/// The fewest tiles in a part if each lane has a total, since those must be reset, folded and handed over.
const TILES_IN_PART: usize = 12;

/// What a launch depends on besides its kernel.
#[derive(PartialEq, Eq, Hash)]
pub struct Setting {
    pub simd: Simd,
    /// Whether the kernel may be cut into others.
    may_cut: bool,
    /// For each buffer, the first that has the same memory.
    aliases: SmallVec<[usize; 8]>,
}

impl Setting {
    pub fn new(simd: Simd, may_cut: bool, buffers: &[&Buffer]) -> Self {
        let alias = |buffer: &&Buffer| buffers.iter().take_while(|other| other.memory() != buffer.memory()).count();
        Self { simd, may_cut, aliases: buffers.iter().map(alias).collect() }
    }

    /// A number that two buffers share just if they share memory. Scratch buffers come after those that it knows.
    pub fn memory(&self, buffer: usize) -> usize {
        self.aliases.get(buffer).copied().unwrap_or(buffer)
    }
}

/// How a kernel runs.
pub enum Launch {
    Whole(Plan),
    /// Each row is folded in parts of so many tiles, by the plan of the partial kernel.
    Split {
        split: Box<Split>,
        plan: Plan,
        parts: usize,
        tiles_in_part: usize,
    },
    /// Boxes with rows, which run one after another.
    Boxes(Vec<Kernel>),
    Bands(Bands),
}

impl Launch {
    pub fn new(kernel: &Kernel, setting: &Setting) -> Result<Self> {
        match setting.may_cut.then(|| boxes::cut(kernel)).flatten() {
            Some(boxes) if kernel.row_size() > 1 => return Ok(Self::Boxes(boxes)),
            Some(boxes) => return Bands::new(boxes, kernel.outer_size(), setting).map(Self::Bands),
            None => {}
        }
        let is_sparse = kernel.program.values.iter().any(|value| matches!(value.instr, Instr::Table { .. }));
        let plan = plan(kernel, setting, if is_sparse { SPARSE_LANES } else { MOST_LANES })?;
        let tiling = &plan.tiling;
        let (outer_tiles, row_tiles) = (tiling.count(tiling.outer_axes()), tiling.count(tiling.row_axes()));
        let indices = INDICES_IN_PART.min(TASK_WORK.div_ceil(plan.work_per_index));
        let fewest =
            indices.div_ceil(tiling.lanes_of(Span::Tile)).max(if tiling.along_row { 1 } else { TILES_IN_PART });
        let wanted = (ENOUGH_TASKS / outer_tiles).min(row_tiles / fewest);
        if !setting.may_cut || wanted < 2 || row_tiles < FEWEST_PARTS * fewest || !kernel.can_split() {
            return Ok(Self::Whole(plan));
        }
        let tiles_in_part = row_tiles.div_ceil(wanted);
        let parts = row_tiles.div_ceil(tiles_in_part);
        let split = Box::new(kernel.split(parts, setting.aliases.len()));
        let mut plan = compile::compile(&split.partial, setting, plan.tiling)?;
        registers::allocate(&mut plan);
        Ok(Self::Split { split, plan, parts, tiles_in_part })
    }

    /// The number of kernels that it runs.
    pub fn kernels(&self) -> usize {
        match self {
            Self::Whole(_) => 1,
            Self::Split { .. } => 2,
            Self::Boxes(boxes) => boxes.len(),
            Self::Bands(bands) => bands.boxes(),
        }
    }
}

/// Plans with the largest tiles, of up to about so many lanes, whose registers fit in the cache.
pub fn plan(kernel: &Kernel, setting: &Setting, mut lanes: usize) -> Result<Plan> {
    let revisits_row = kernel.row_size() > FEWEST_LANES && !kernel.can_split();
    let mut whole_row = if revisits_row { WHOLE_ROW } else { 0 };
    loop {
        let mut plan = compile::compile(kernel, setting, Tiling::choose(kernel, lanes, whole_row))?;
        let (bytes, taken) = (registers::allocate(&mut plan), plan.tiling.lanes_of(Span::Tile));
        let room = if taken > lanes { LARGE_REGISTER_BYTES } else { REGISTER_BYTES };
        if bytes > room && taken > lanes && kernel.row_size() <= whole_row {
            whole_row = 0;
        } else if bytes > room && lanes.min(taken) > FEWEST_LANES {
            lanes = (lanes.min(taken.next_power_of_two()) / bytes.div_ceil(room).next_power_of_two()).max(FEWEST_LANES);
        } else {
            return Ok(plan);
        }
    }
}
