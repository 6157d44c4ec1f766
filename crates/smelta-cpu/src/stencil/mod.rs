//! Stencils. A thread takes a tile through all the stages, with its layers in the second-level cache.
//!
//! Every layer has the same strides, so a window is a loop over consecutive cells with a fixed distance to each tap.

mod linear;
mod network;
mod runs;
mod sliding;

use std::sync::OnceLock;

use smallvec::{SmallVec, smallvec};
use smelta_core::interrupt::Watch;
use smelta_core::stencil::{Combine, Shift, Stage, Stencil, Window};
use smelta_core::{Backend, Bits, Buffer, DType, Kernel, Ranges, Result, Shape, Strides};

use self::network::Selection;
use self::runs::{BLOCK_BYTES, Pass};
use crate::loops::copy::{Axis, Mover};
use crate::{Cpu, Team, interpreter};

/// What is the same for every tile.
struct Plan {
    strides: Shape,
    /// The bytes in each slot. Those after the layers' serve running folds.
    slots: Vec<usize>,
    /// For each stage, its network, if it has one.
    selections: Vec<Option<Selection>>,
}

impl Plan {
    fn new(stencil: &Stencil) -> Self {
        let regions: Vec<_> = (0..stencil.stages.len()).map(|stage| stencil.region(stage)).collect();
        let (mut strides, mut cells): (Shape, usize) = (smallvec![0; stencil.tile.len()], 1);
        for (axis, stride) in strides.iter_mut().enumerate().rev() {
            // Long rows start on a cache line, and in different sets of the cache.
            *stride = if cells >= 256 { (cells.div_ceil(16) | 1) * 16 } else { cells };
            cells = *stride * regions.iter().map(|region| region[axis]).max().expect("there is a stage");
        }
        let selection = |(stage, region): (&Stage, &Shape)| match *stage {
            Stage::Window { ref window, from, .. } => {
                Selection::new(window, stencil.layers[from].dtype, region, &strides)
            }
            Stage::Map { .. } => None,
        };
        let selections: Vec<_> = stencil.stages.iter().zip(&regions).map(selection).collect();
        cells += selections.iter().flatten().map(Selection::overrun).max().unwrap_or(0);

        let mut slots = vec![0; stencil.slots()];
        for layer in &stencil.layers {
            let spares = match &stencil.stages[layer.stage] {
                Stage::Window { window, .. } => stencil.slots()..stencil.slots() + linear::spare_slots(window),
                Stage::Map { .. } => 0..0,
            };
            slots.resize(slots.len().max(spares.end), 0);
            for slot in spares.chain([layer.slot]) {
                slots[slot] = slots[slot].max(cells * layer.dtype.size() + 2 * BLOCK_BYTES);
            }
        }
        Self { strides, slots, selections }
    }
}

/// # Safety
/// As for [`Backend::sweep`].
pub unsafe fn run(cpu: &Cpu, stencil: &Stencil, scalars: &[Bits], buffers: &[&Buffer]) -> Result<()> {
    let (plan, tiles) = (stencil.prepared(|| Plan::new(stencil)), stencil.tiles());
    let (failure, watch) = (OnceLock::new(), Watch::default());
    let work = |tasks: &mut dyn Iterator<Item = usize>| {
        let slots = plan.slots.iter().map(|&bytes| cpu.pool().allocate(bytes)).collect::<Result<SmallVec<[_; 4]>>>()?;
        let all: SmallVec<[_; 8]> = buffers.iter().copied().chain(&slots).collect();
        for mut number in tasks.take_while(|_| failure.get().is_none() && !watch.should_stop()) {
            let mut ranges: Ranges = smallvec![0..0; tiles.len()];
            for (axis, range) in ranges.iter_mut().enumerate().rev() {
                let start = number % tiles[axis] * stencil.tile[axis];
                *range = start..stencil.extents()[axis].min(start + stencil.tile[axis]);
                number /= tiles[axis];
            }
            let tile = Tile { cpu, stencil, plan, buffers: &all, first_slot: buffers.len(), ranges };
            // SAFETY: the caller vouches for the buffers, the slots are this thread's, and each tile is taken once.
            unsafe { tile.run(scalars)? };
        }
        Ok(())
    };
    Team::of(cpu).deal(tiles.iter().product(), &|tasks| _ = work(tasks).map_err(|error| failure.set(error)));
    failure.into_inner().map_or_else(|| watch.finish(), Err)
}

/// One thread's tile. Its unsafe methods need the stencil's buffers to be valid, and the slots to be the thread's own.
struct Tile<'a> {
    cpu: &'a Cpu,
    stencil: &'a Stencil,
    plan: &'a Plan,
    /// The stencil's, and then the slots.
    buffers: &'a [&'a Buffer],
    first_slot: usize,
    /// Its indices in the last stage.
    ranges: Ranges,
}

impl Tile<'_> {
    unsafe fn run(&self, mut scalars: &[Bits]) -> Result<()> {
        for (nth, (stage, halo)) in self.stencil.stages.iter().zip(&self.stencil.halos).enumerate() {
            let ranges = self.ranges.iter().zip(halo).zip(stage.extents()).map(|((range, halo), &extent)| {
                let moved = |index: usize, by| index.saturating_add_signed(by).min(extent);
                moved(range.start, halo.start)..moved(range.end, halo.end)
            });
            let ranges: Ranges = ranges.collect();
            let is_needed = ranges.iter().all(|range| !range.is_empty());
            // SAFETY: the ranges lie within the stage's extents, and within the region of each layer that it reaches.
            unsafe {
                match *stage {
                    Stage::Map { ref kernel, ref shifts } => {
                        let own = scalars.split_off(..kernel.scalars.len()).expect("each stage has its scalars");
                        if is_needed {
                            self.map(Kernel { scalars: own.to_vec(), ..kernel.clone() }, shifts, &ranges)?;
                        }
                    }
                    Stage::Window { ref window, from, to, .. } if is_needed => {
                        self.slide(window, self.plan.selections[nth].as_ref(), [from, to], &ranges);
                    }
                    Stage::Window { .. } => {}
                }
            }
        }
        Ok(())
    }

    /// The position in a layer's slot of the element at an index of its whole array.
    fn position(&self, layer: usize, index: &[isize]) -> isize {
        let halo = &self.stencil.halos[self.stencil.layers[layer].stage];
        let place = |axis: usize| index[axis] - self.ranges[axis].start as isize - halo[axis].start;
        self.plan.strides.iter().enumerate().map(|(axis, &stride)| place(axis) * stride as isize).sum()
    }

    fn address(&self, layer: usize, index: &[isize]) -> *mut u8 {
        let own = self.stencil.layers[layer];
        let start = self.buffers[self.first_slot + own.slot].memory() as *mut u8;
        start.wrapping_offset(self.position(layer, index) * own.dtype.size() as isize)
    }

    unsafe fn map(&self, mut kernel: Kernel, shifts: &[Option<Shift>], ranges: &Ranges) -> Result<()> {
        for (access, shift) in kernel.accesses.iter_mut().zip(shifts) {
            if let Some(Shift { layer, by }) = shift {
                access.buffer = Some(self.first_slot + self.stencil.layers[*layer].slot);
                access.offset = self.position(*layer, by);
                access.strides = self.plan.strides.iter().map(|&stride| stride as isize).collect();
            }
        }
        let is_on_chip = shifts.iter().all(Option::is_some) && !kernel.is_guarded();
        let Some(mut part) = kernel.within(ranges) else { return Ok(()) };
        let span =
            ranges.iter().zip(&self.plan.strides).map(|(range, stride)| (range.len() - 1) * stride).sum::<usize>() + 1;
        // One long run is quicker than many rows, though it takes in the gaps between them.
        if is_on_chip && 2 * span <= 3 * part.outer_size() {
            (part.extents, part.row_start) = (smallvec![span], 1);
            part.accesses.iter_mut().for_each(|access| access.strides = smallvec![1]);
            part.normalize();
        }
        // SAFETY: it reaches its own share of the buffers, and cells of the layers' regions.
        unsafe { interpreter::run_alone(self.cpu, &part, self.buffers) }
    }

    unsafe fn slide(&self, window: &Window, selection: Option<&Selection>, [from, to]: [usize; 2], ranges: &Ranges) {
        let dtype = self.stencil.layers[from].dtype;
        let starts: Strides = ranges.iter().map(|range| range.start as isize).collect();
        let corner: Strides = starts.iter().zip(&window.before).map(|(start, before)| start - before).collect();
        let lengths: Shape = ranges.iter().map(|range| range.len()).collect();
        let read: Shape = lengths.iter().zip(&window.sizes).map(|(length, size)| length + size - 1).collect();
        let pass = Pass {
            simd: self.cpu.simd,
            dtype,
            from: self.address(from, &corner),
            to: self.address(to, &starts),
            lengths: &lengths,
            strides: &self.plan.strides,
        };
        // SAFETY: the layers' regions cover these boxes, and their slots have room for the loops to overrun.
        unsafe {
            self.extend(window, dtype, from, ranges);
            match (&window.combine, selection) {
                (_, Some(selection)) => selection.run(&pass),
                (&Combine::Rank(rank), None) => sliding::run(&pass, window, rank, &read),
                (Combine::Weighted { weights, symmetry }, _) => linear::weigh(&pass, window, weights, *symmetry),
                _ => linear::fold(&pass, window, &self.buffers[self.first_slot + self.stencil.slots()..]),
            }
        }
    }

    /// Fills the cells of a layer that lie past the ends of its array, and within a window's reach of some indices.
    unsafe fn extend(&self, window: &Window, dtype: DType, layer: usize, ranges: &Ranges) {
        let reached = ranges.iter().enumerate().map(|(axis, range)| (range, window.reach(axis)));
        let (corner, lengths): (Strides, Shape) =
            reached.map(|(range, reach)| (range.start as isize + reach.start, range.len() + reach.len())).unzip();
        let extents = self.stencil.stages[self.stencil.layers[layer].stage].extents();
        let (mover, constant) = (Mover::new(self.cpu.simd, dtype.size()), u128::from_le_bytes(window.constant));
        for (axis, boundary) in window.boundaries.iter().enumerate() {
            let Some(boundary) = boundary else { continue };
            let (start, end) = (corner[axis], corner[axis] + lengths[axis] as isize);
            let slab = |index: isize| {
                let mut corner = corner.clone();
                corner[axis] = index;
                self.address(layer, &corner)
            };
            for index in (start..end.min(0)).chain(start.max(extents[axis] as isize)..end) {
                let source = boundary.source(index, extents[axis]);
                let others = lengths.iter().zip(&self.plan.strides).enumerate().filter(|&(other, _)| other != axis);
                let axes = others.map(|(_, (&length, &stride))| Axis {
                    length,
                    to: stride as isize,
                    from: if source.is_some() { stride as isize } else { 0 },
                });
                let from = source.map_or((&raw const constant).cast(), |source| slab(source).cast_const());
                // SAFETY: the window's reach keeps the source within the layer's region.
                unsafe { mover.copy(slab(index), from, &axes.collect::<SmallVec<[_; 4]>>()) };
            }
        }
    }
}
