//! Joining windows and element-wise kernels into one series of stages.

use std::sync::{Arc, OnceLock};

use smallvec::smallvec;

use super::{Halo, Layer, Shift, Stage, Stencil, Window, tiling};
use crate::{Access, Api, DType, DeviceInfo, Instr, Kernel, Layout, Op, Program, Store, Strides};

/// Stages whose tiles haven't been chosen.
#[derive(Clone)]
pub struct Chain {
    stages: Vec<Stage>,
    /// The type of each layer. Some may have fallen out of use.
    dtypes: Vec<DType>,
}

impl Chain {
    /// A window over the elements at `input` in buffer 0, whose results fill buffer 1 in row-major order.
    pub fn of_window(window: Window, dtype: DType, input: &Layout, extents: &[usize]) -> Self {
        let layer = |layer| Some(Shift { layer, by: smallvec![0; extents.len()] });
        let source =
            Access { buffer: Some(0), offset: input.offset, strides: input.strides.clone(), ..Access::default() };
        let unused = Access { strides: smallvec![0; extents.len()], ..Access::default() };
        let stages = vec![
            Stage::Map { kernel: copy(dtype, &input.shape, [source, unused.clone()]), shifts: vec![None, layer(0)] },
            Stage::Window { window: Arc::new(window), extents: extents.into(), from: 0, to: 1 },
            Stage::Map {
                kernel: copy(dtype, extents, [unused, Access::in_order(1, extents)]),
                shifts: vec![layer(1), None],
            },
        ];
        Self { stages, dtypes: vec![dtype; 2] }
    }

    /// A kernel that isn't normalised, if it can be a stage.
    pub fn of_kernel(kernel: &Kernel) -> Option<Self> {
        let is_plain = |instr| {
            !matches!(instr, Instr::Lookup { .. } | Instr::Reduce { .. } | Instr::Apply { op: Op::RandomWord, .. })
        };
        (!kernel.extents.is_empty() && kernel.program.values.iter().all(|value| is_plain(value.instr))).then(|| {
            let shifts = vec![None; kernel.accesses.len()];
            Self { stages: vec![Stage::Map { kernel: kernel.clone(), shifts }], dtypes: Vec::new() }
        })
    }

    /// Its element-wise stages' kernels.
    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.stages.iter().filter_map(Stage::kernel)
    }

    /// The number of its windows.
    pub fn windows(&self) -> usize {
        self.stages.len() - self.kernels().count()
    }

    /// Gives its buffers other numbers.
    pub fn renumber(&mut self, number: impl Fn(usize) -> usize) {
        for stage in &mut self.stages {
            if let Stage::Map { kernel, .. } = stage {
                kernel.accesses.iter_mut().for_each(|access| access.buffer = access.buffer.map(&number));
            }
        }
    }

    /// Both chains as one, in which the buffers that the first writes become layers. That takes each to be written
    /// whole and in order, and read only at fixed distances from the index.
    pub fn then(mut self, second: &Self) -> Option<Self> {
        let (first_layer, first_stages) = (self.dtypes.len(), self.stages.len());
        self.dtypes.extend(&second.dtypes);
        self.stages.extend(second.stages.iter().cloned());
        self.stages[first_stages..].iter_mut().for_each(|stage| stage.rename_layers(|layer| first_layer + layer));

        let (earlier, later) = self.stages.split_at_mut(first_stages);
        let Some(Stage::Map { kernel: writer, shifts }) = earlier.last_mut() else { unreachable!("a kernel stores") };
        for store in &writer.program.stores {
            let (number, layer) = (usize::from(store.access), self.dtypes.len());
            let buffer = writer.accesses[number].buffer?;
            if writer.accesses[number] != Access::in_order(buffer, &writer.extents) {
                return None;
            }
            self.dtypes.push(writer.program.value(store.value).dtype);
            writer.accesses[number].buffer = None;
            shifts[number] = Some(Shift { layer, by: smallvec![0; writer.extents.len()] });
            for stage in later.iter_mut() {
                let Stage::Map { kernel, shifts } = stage else { continue };
                for (access, shift) in kernel.accesses.iter_mut().zip(shifts) {
                    if access.buffer.take_if(|own| *own == buffer).is_some() {
                        *shift = Some(Shift { layer, by: as_shift(access, &kernel.extents, &writer.extents)? });
                    }
                }
            }
        }
        self.drop_copies();
        Some(self)
    }

    /// Drops each stage that copies a layer as it is, or loads what an earlier stage has.
    fn drop_copies(&mut self) {
        let mut nth = 0;
        while nth < self.stages.len() {
            let Some((from, to)) = self.original_of(nth) else {
                nth += 1;
                continue;
            };
            self.stages.remove(nth);
            self.stages
                .iter_mut()
                .for_each(|stage| stage.rename_layers(|layer| if layer == to { from } else { layer }));
        }
    }

    /// The layer that has what a stage copies, and the layer of the copy.
    fn original_of(&self, nth: usize) -> Option<(usize, usize)> {
        let (source, shift, to) = self.stages[nth].as_copy()?;
        let mut alike = self.stages[..nth].iter().filter(|stage| stage.extents() == self.stages[nth].extents());
        let from = match shift {
            Some(Shift { layer, by }) => {
                (by.iter().all(|&by| by == 0) && alike.any(|stage| stage.writes().contains(layer))).then_some(*layer)
            }
            None => alike.filter_map(Stage::as_copy).find(|other| other.0 == source).map(|other| other.2),
        };
        Some((from?, to))
    }

    /// The stencil with the best tiles for a device, unless the least of them is too large for it.
    pub fn tiled(&self, device: &DeviceInfo) -> Option<Stencil> {
        let mut stencil = self.untiled()?;
        (stencil.tile, stencil.cost) = tiling::best_tile(&stencil, device)?;
        Some(stencil)
    }

    /// Whether a device can run it. This is much quicker than choosing the tiles.
    pub fn fits(&self, device: &DeviceInfo) -> bool {
        device.api == Api::Cpu || self.untiled().is_some_and(|stencil| tiling::fits(&stencil, device))
    }

    /// Numbers the layers, gives them slots, and works out the halos.
    fn untiled(&self) -> Option<Stencil> {
        let mut stages = self.stages.clone();
        let written: Vec<_> = stages.iter().flat_map(Stage::writes).collect();
        let number = |old| written.iter().position(|&layer| layer == old).expect("a layer in use is written");
        stages.iter_mut().for_each(|stage| stage.rename_layers(number));
        let reads: Vec<_> = stages.iter().map(Stage::reads).collect();

        let (mut layers, mut last_readers) = (Vec::new(), Vec::<usize>::new());
        for (nth, stage) in stages.iter().enumerate() {
            for layer in stage.writes() {
                let last_reader = reads.iter().rposition(|reads| reads.iter().any(|read| read.0 == layer))?;
                let slot = last_readers.iter().position(|&reader| reader < nth).unwrap_or(last_readers.len());
                last_readers.resize(last_readers.len().max(slot + 1), 0);
                last_readers[slot] = last_reader;
                layers.push(Layer { dtype: self.dtypes[written[layer]], stage: nth, slot });
            }
        }

        let mut halos: Vec<Option<Halo>> = vec![None; stages.len()];
        *halos.last_mut()? = Some(smallvec![0..0; stages[0].extents().len()]);
        for (nth, reads) in reads.iter().enumerate().rev() {
            let own = halos[nth].clone()?;
            for (layer, reach) in reads {
                let needs = own.iter().zip(reach).map(|(own, reach)| own.start + reach.start..own.end + reach.end);
                let halo = halos[layers[*layer].stage].get_or_insert_with(|| needs.clone().collect());
                for (halo, need) in halo.iter_mut().zip(needs) {
                    *halo = halo.start.min(need.start)..halo.end.max(need.end);
                }
            }
        }
        let halos = halos.into_iter().collect::<Option<_>>()?;
        Some(Stencil { stages, halos, layers, tile: smallvec![], cost: 0.0, prepared: OnceLock::new() })
    }
}

impl Stage {
    fn rename_layers(&mut self, name: impl Fn(usize) -> usize) {
        match self {
            Self::Map { shifts, .. } => shifts.iter_mut().flatten().for_each(|shift| shift.layer = name(shift.layer)),
            Self::Window { from, to, .. } => (*from, *to) = (name(*from), name(*to)),
        }
    }

    /// If it only copies into a layer: its load, the layer that this reaches if any, and the layer of the copy.
    fn as_copy(&self) -> Option<(&Access, Option<&Shift>, usize)> {
        let Self::Map { kernel, shifts } = self else { return None };
        let ([value], [store]) = (&kernel.program.values[..], &kernel.program.stores[..]) else { return None };
        let Instr::Load { access, nth: 0 } = value.instr else { return None };
        let to = shifts[usize::from(store.access)].as_ref()?.layer;
        Some((kernel.access(access), shifts[usize::from(access)].as_ref(), to))
    }
}

fn copy(dtype: DType, extents: &[usize], accesses: [Access; 2]) -> Kernel {
    let mut program = Program::default();
    let value = program.push(dtype, Instr::Load { access: 0, nth: 0 });
    program.stores.push(Store { access: 1, value });
    Kernel {
        program,
        extents: extents.into(),
        row_start: extents.len(),
        accesses: accesses.into(),
        scalars: Vec::new(),
    }
}

/// The distance along each axis from a kernel's index to the element that it loads of a row-major array of `shape`,
/// if that is the same for every index.
fn as_shift(access: &Access, extents: &[usize], shape: &[usize]) -> Option<Strides> {
    let strides = Layout::contiguous(shape).strides;
    if access.strides != strides || access.inner_stride != 0 {
        return None;
    }
    let range = |axis: usize| access.bound(axis).map_or(0..extents[axis], |bound| bound.start..bound.end);
    let corner = access.offset + (0..shape.len()).map(|axis| range(axis).start as isize * strides[axis]).sum::<isize>();
    let shift = |axis: usize| {
        let first = (corner / strides[axis].max(1)) as usize % shape[axis];
        (first + range(axis).len() <= shape[axis]).then(|| first as isize - range(axis).start as isize)
    };
    (0..shape.len()).map(shift).collect()
}
