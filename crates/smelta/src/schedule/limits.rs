//! The thresholds of every cut, as pure functions of numbers and a device's description.

use smelta_core::stencil::Stencil;
use smelta_core::{Api, DeviceInfo, Kernel, Lookup};

/// The longest chain of pending operations. It bounds compile time, and a loop's cuts all give the same kernel.
pub(crate) const MAX_DEPTH: u32 = 256;

/// The instructions past which a kernel takes in no more nodes.
const MAX_LENGTH: usize = 512;
/// The same for nodes within a broadcast, where a cut would store far more than the inputs.
const MAX_LENGTH_IN_BROADCAST: usize = 4096;

/// A smaller value that slices share stays in the last-level cache, and gains nothing from tiles.
pub(crate) const MIN_TILED_BYTES: usize = 32 << 20;
/// The most stages in a stencil, which bounds its compile time.
const MAX_STAGES: usize = 16;

/// The most loads and stores in a kernel, where the device's arguments allow that many.
const MAX_ACCESSES: usize = 512;

/// Buffers smaller than this aren't worth watching for the pending work that keeps them alive.
pub(crate) const MIN_WATCHED_BYTES: usize = 16 << 10;
/// The same for work that is much smaller than the buffer. Below this, the graph's own nodes take as much.
pub(crate) const MIN_SUMMARISED_BYTES: usize = 512;

/// The most bytes in an operand or the result of an operation that the CPU does at the call.
pub(crate) const MAX_EAGER_BYTES: usize = 32 << 10;
/// On the CPU, a single operation up to this size and cost is stored without a plan.
pub(crate) const MAX_LONE_BYTES: usize = 128 << 10;
pub(crate) const MAX_LONE_COST: u32 = 8;
/// An array of one number, up to this size, is stored before a small write to it.
pub(crate) const MAX_FILLED_BYTES: usize = 16 << 20;
/// A small formula of counters and constants stays pending to this depth, since a large kernel could compute it for nothing.
pub(crate) const MAX_COUNTING_DEPTH: u32 = 8;
/// A pending formula of small arrays is computed step by step up to this depth. Only a deeper one is worth a kernel.
pub(crate) const MAX_STEPPED_DEPTH: u32 = 32;

/// What pending work may always hold, however little the program can reach.
const ALLOWANCE: usize = 8 << 20;

/// The bytes that a kernel moves in the time that a search of the graph takes over one node.
pub(crate) const BYTES_PER_NODE: usize = 1024;

/// The turns of a loop whose small results may wait, each on a large value that the program has dropped.
pub(crate) const MAX_BACKLOG: usize = 5;

/// The longest axis that is unrolled because its reduction fits in no other way.
const MAX_UNROLL: usize = 8;
/// The longest axis that is unrolled within a broadcast, where its operands are reused in registers.
const MAX_UNROLL_IN_BROADCAST: usize = 64;

/// The most pieces that guards choose among, and the most assignments that share a launch.
pub(crate) const MAX_PIECES: usize = 8;
/// The most distinct bounds in the guards of a kernel.
const MAX_BOUNDS: usize = 32;
/// The most pending operations in the value of an assignment that shares a launch with others.
pub(crate) const MAX_SHARING_LENGTH: usize = 24;

/// The most separate runs of a window that are unrolled, and the most single elements if it lies over a join.
pub(crate) const MAX_RUNS_IN_WINDOW: usize = 16;
pub(crate) const MAX_GUARDED_WINDOW: usize = 27;

/// Instructions that cost about as much as storing a value and loading it again.
const STORE_COST: u32 = 32;

/// The longest row that one work-group holds in its registers.
const GROUP_ROW: usize = 16384;

/// What a plan is made for.
pub(crate) struct Target<'a> {
    pub device: &'a DeviceInfo,
    pub memory_limit: usize,
    pub fuse: bool,
    /// Whether memory has just run out, so that nothing is stored only to save time later.
    pub is_frugal: bool,
}

/// The size of a kernel so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    pub instructions: usize,
    /// Loads and stores, counting every value not yet decided on as a load.
    pub accesses: usize,
    pub scalar_bytes: usize,
    /// The distinct bounds in its guards, and the tests of guards.
    pub bounds: usize,
    pub tests: usize,
    /// Whether its positions are sure to fit 32 bits.
    pub is_narrow: bool,
    /// The number and bytes of the values that are stored only for it to load.
    pub temporaries: usize,
    pub temporary_bytes: usize,
}

impl Budget {
    pub fn is_too_long(&self, in_broadcast: bool) -> bool {
        self.instructions > if in_broadcast { MAX_LENGTH_IN_BROADCAST } else { MAX_LENGTH }
            || self.accesses > MAX_ACCESSES
    }

    /// Whether its temporaries, which are all alive at once, should grow no more.
    pub fn has_enough_temporaries(&self, target: &Target) -> bool {
        let enough = if target.is_frugal { 0 } else { target.memory_limit / 8 };
        self.temporaries > 1 && self.temporary_bytes > enough
            || self.temporaries >= 4 && self.temporary_bytes > 32 << 20
    }

    pub fn add_temporary(&mut self, bytes: usize) {
        self.temporaries += 1;
        self.temporary_bytes = self.temporary_bytes.saturating_add(bytes);
    }

    /// Whether another result may join it and still have room for its own operands.
    pub fn is_half_empty(&self, rank: usize, target: &Target) -> bool {
        2 * self.instructions < MAX_LENGTH
            && 2 * self.accesses < MAX_ACCESSES
            && 2 * self.argument_bytes(rank) < target.device.max_argument_bytes
            && !self.has_enough_temporaries(target)
    }

    pub fn has_too_many_bounds(&self) -> bool {
        self.bounds > MAX_BOUNDS
    }

    /// The most bytes that its arguments take: a pointer, an offset and strides for each access, the ends of each
    /// bound, a divisor for each axis, and the launch's own sizes.
    pub fn argument_bytes(&self, rank: usize) -> usize {
        let guards = if self.bounds > 0 { 2 * (self.bounds + rank) + self.tests } else { 0 };
        let indices = self.accesses * (rank + 2) + guards + 10;
        8 * self.accesses + indices * if self.is_narrow { 4 } else { 8 } + self.scalar_bytes + 16 * rank + 32
    }
}

impl Target<'_> {
    /// Whether a reduction that is broadcast back should stay in its consumer's kernel. That gives
    /// each row to one group, so rows must be short, or contiguous and enough to fill the device.
    pub fn keeps_rows_whole(&self, rows: usize, row: usize, contiguous: bool) -> bool {
        // CUDA's groups can be twice as large.
        row <= if self.device.api == Api::Cuda { 512 } else { 256 }
            || rows * row <= GROUP_ROW
            || contiguous && (row <= GROUP_ROW || rows >= 2 * self.device.compute_units)
    }

    /// Whether one kernel should compute a value at each of several `shifts`. On a GPU, its repeated loads come from
    /// the cache and cost no more than instructions do.
    pub fn recomputes_shifts(&self, shifts: usize, cost: u32, reads: u32) -> bool {
        self.device.is_gpu && (shifts as u64 - 1) * (u64::from(cost) + u64::from(reads)) <= (2 * STORE_COST).into()
    }

    /// Whether a value of this size can be stored at all, beside its inputs.
    pub fn can_hold(&self, bytes: usize) -> bool {
        bytes <= (self.memory_limit / 2).min(self.device.max_buffer)
    }

    /// Whether a value may be stored when nothing forces that: it is small, or no larger than an input.
    pub fn can_spare(&self, bytes: usize, outgrows_inputs: bool) -> bool {
        !self.is_frugal && (!outgrows_inputs || bytes <= (self.memory_limit / 4).min(self.device.max_buffer))
    }
}

/// Whether a kernel's arguments leave room for those of a matrix product, and for a store of it.
pub(crate) fn fits_epilogue(kernel: &Kernel, device: &DeviceInfo) -> bool {
    let scalar_bytes = size_of_val(&kernel.scalars[..]);
    let budget = Budget { accesses: kernel.accesses.len() + 4, scalar_bytes, ..Budget::default() };
    budget.argument_bytes(kernel.extents.len() + 1) <= device.max_argument_bytes
}

/// Whether to run a stencil with so many `windows` in place of two steps that cost so much `apart`.
pub(crate) fn joins_stencils(stencil: &Stencil, windows: usize, apart: f64, device: &DeviceInfo) -> bool {
    // Kernels on their own have tuned tilings, which the model doesn't know.
    let gain = if windows == 0 { 1.25 } else { 1.0 };
    let kernels = stencil.stages.iter().filter_map(|stage| stage.kernel());
    stencil.stages.len() <= MAX_STAGES
        && kernels.map(|kernel| kernel.program.values.len()).sum::<usize>() <= MAX_LENGTH
        && stencil.argument_bytes() <= device.max_argument_bytes
        && stencil.cost * gain <= apart
}

/// Whether kernels over arrays of up to `size` elements are sure to have positions of 32 bits.
pub(crate) fn is_narrow(size: usize) -> bool {
    size <= 1 << 26
}

/// Whether one kernel should store a join by guards, which on a GPU computes every piece at every index.
pub(crate) fn joins_in_one_kernel(total_cost: u32, size: usize) -> bool {
    total_cost <= 2 * STORE_COST || size < 1 << 16
}

/// Whether assignments to `written` elements in all may share a kernel of `size` indices.
pub(crate) fn fills_enough(written: usize, size: usize) -> bool {
    size <= 2 * written + 1024
}

/// The cost of a look-up in a table of `length` elements, which has `bytes` in all.
pub(crate) fn lookup_cost(kind: Lookup, length: usize, bytes: usize) -> u32 {
    match kind {
        Lookup::Gather if bytes <= 256 << 10 => 4,
        Lookup::Gather => STORE_COST + 1,
        Lookup::Search { .. } => 6 * (length.ilog2() + 1),
        Lookup::Fold(_) => 2 * STORE_COST,
        Lookup::Dot(_) => 16 * STORE_COST,
    }
}

/// Whether to compute a formula of this cost at all of `size` places, of which a mask keeps `count`.
pub(crate) fn blends(cost: u32, count: usize, size: usize) -> bool {
    cost <= 2 * STORE_COST || count >= size / 8
}

/// Whether a mask keeps so few of `size` places that picking them takes less than reading them all.
pub(crate) fn is_sparse(count: usize, size: usize) -> bool {
    size >= 1 << 17 && count < size / 64
}

/// Whether a value may be written out for each of its `uses`, if each needs only a part of it.
pub(crate) fn repeats_code(uses: usize, cost: u32, length: u32) -> bool {
    (uses - 1).saturating_mul(cost.max(length) as usize) <= MAX_LENGTH / 2
}

/// Whether a value of `size` elements is mostly a broadcast of inputs with `source` elements.
pub(crate) fn expands(size: usize, source: usize) -> bool {
    source > 0 && size / 2 > source
}

/// Whether to store a value of this depth before building on it. The limit is lower at a good place:
/// just before a broadcast, so that the cut doesn't fall inside it, or where a loop was cut before.
pub(crate) fn too_deep(depth: u32, is_good_place: impl FnOnce() -> bool) -> bool {
    depth >= MAX_DEPTH || depth >= MAX_DEPTH / 2 && is_good_place()
}

/// Whether a reduction over one axis of `extent`, of an operand with `length` nodes, may be unrolled.
pub(crate) fn can_unroll(extent: usize, length: u32, in_broadcast: bool) -> bool {
    let (most, room) =
        if in_broadcast { (MAX_UNROLL_IN_BROADCAST, MAX_LENGTH_IN_BROADCAST) } else { (MAX_UNROLL, MAX_LENGTH) };
    extent <= most && extent * length as usize <= room / 2
}

/// Whether to compute a value at each of its `uses`, given its cost and how many full-size arrays it reads.
pub(crate) fn recomputes(uses: usize, cost: u32, reads: u32, is_broadcast: bool) -> bool {
    let again = uses as u64 - 1;
    again * u64::from(cost) <= STORE_COST.into() && again * u64::from(reads.saturating_sub(1)) <= 1
        || is_broadcast && uses <= 4 && cost <= 8 * STORE_COST
}

/// Whether a broadcast of this cost is quicker to compute again than to load.
pub(crate) fn beats_loading(cost: u32) -> bool {
    cost < STORE_COST / 4
}

/// Whether to compute a value for each of its `repeats` in a kernel of `size` indices. In a small
/// kernel that is quicker than another launch.
pub(crate) fn repeats_cheaply(cost: u32, repeats: usize, size: usize) -> bool {
    cost <= STORE_COST / 2 || repeats <= 4 || size < 1 << 16
}

/// Whether a value of `size` elements is a *summary* of its source: a reduction, a small part or the like.
#[inline]
pub(crate) fn is_summary(size: usize, source_size: usize, source_bytes: usize) -> bool {
    size <= source_size / 2 && source_bytes >= MIN_SUMMARISED_BYTES
}

/// Whether to keep track of a pending value of `bytes`, given the largest array that it keeps alive.
#[inline]
pub(crate) fn is_watched(bytes: usize, largest: usize) -> bool {
    largest >= MIN_WATCHED_BYTES || largest >= MIN_SUMMARISED_BYTES && bytes < largest / 8
}

/// Whether to search the graph's `nodes`, now that values of `summarised` bytes, the last of `latest`, have summaries.
pub(crate) fn is_time_to_seek_backlog(summarised: usize, latest: usize, nodes: impl FnOnce() -> usize) -> bool {
    summarised >= ALLOWANCE && summarised / (MAX_BACKLOG + 1) >= latest && summarised / BYTES_PER_NODE >= nodes()
}

/// The state of a device's pool, with the coming allocation counted in.
///
/// Finding out what the pending work pins takes a walk, so it waits for enough new allocation that the answer may have
/// changed.
#[derive(Clone, Copy)]
pub(crate) struct Memory {
    pub in_use: usize,
    pub limit: usize,
    /// The bytes allocated since the last walk.
    pub allocated: usize,
}

impl Memory {
    /// Whether it is time for a walk because the limit is near.
    pub fn is_short(&self) -> bool {
        self.in_use > self.limit || self.in_use > self.limit / 2 && self.allocated >= self.limit / 16
    }

    /// Whether it is time for a walk over so many `nodes` because the use has risen from `level`.
    pub fn has_grown(&self, level: usize, nodes: impl FnOnce() -> usize) -> bool {
        self.in_use.saturating_sub(level) > (level / 4).max(ALLOWANCE)
            && self.allocated / (BYTES_PER_NODE / 8) >= nodes()
    }

    /// The level follows the use down, but not through the ups and downs of each turn of a loop.
    pub fn lowered(&self, level: usize) -> usize {
        level.min(self.in_use.saturating_mul(2))
    }

    /// Whether `bytes` that the program can't reach are more than all the rest.
    pub fn is_mostly(&self, bytes: usize) -> bool {
        bytes > ALLOWANCE.max(self.in_use / 2)
    }
}
