//! Work on neighbouring elements, done a tile at a time.
//!
//! A stencil is a series of *stages*, each of which is an element-wise kernel or a [`Window`]. The last stores the
//! results. The others write *layers*, which stay in a group's local memory or a core's cache, and cover one tile of
//! the results and the halo that later stages need.

mod chain;
mod network;
mod tiling;
mod window;

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use smallvec::{SmallVec, smallvec};

pub use self::chain::Chain;
pub use self::network::{Gate, Network};
pub use self::window::{Boundary, Combine, Strip, Symmetry, Window};
use crate::{DType, Instr, Kernel, Shape, Strides, Value};

/// A chain, and its tiles on one device. No buffer is both read and written.
pub struct Stencil {
    /// In the order in which they run. All have one rank.
    pub stages: Vec<Stage>,
    /// For each stage and axis, how far its first index lies from the tile's first, and its last from the tile's last.
    pub halos: Vec<Halo>,
    /// What the stages hand on.
    pub layers: Vec<Layer>,
    /// The lengths of a tile of the last stage's indices.
    pub tile: Shape,
    /// An estimate of its time, to compare with others on the same device.
    pub cost: f64,
    /// What a back end has worked out for it.
    prepared: OnceLock<Box<dyn Any + Send + Sync>>,
}

/// See [`Stencil::halos`].
pub type Halo = SmallVec<[Range<isize>; 4]>;

/// One pass over a tile.
#[derive(Clone)]
pub enum Stage {
    /// An element-wise kernel, with no look-up or random word, that isn't normalised.
    Map {
        /// Its scalars are only placeholders. A launch gives those of all the stages, one after another.
        kernel: Kernel,
        /// For each access, the layer that it reaches in place of a buffer.
        shifts: Vec<Option<Shift>>,
    },
    /// A window that slides over one layer.
    Window {
        #[allow(missing_docs)]
        window: Arc<Window>,
        /// The shape of the whole result.
        extents: Shape,
        /// The layer that it reads. It may overwrite the cells past the ends of that array.
        from: usize,
        /// The layer that it writes.
        to: usize,
    },
}

/// An access to the cell of a layer at a fixed distance from the kernel's index. A store's is zero.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Shift {
    pub layer: usize,
    pub by: Strides,
}

/// A tile of an array that is never whole.
#[derive(Clone, Copy)]
pub struct Layer {
    /// The type of its cells.
    pub dtype: DType,
    /// The stage that writes it, whose extents and halo it has.
    pub stage: usize,
    /// Layers that are never needed together share a slot of memory.
    pub slot: usize,
}

impl Stage {
    /// The shape of all its indices.
    pub fn extents(&self) -> &Shape {
        match self {
            Self::Map { kernel, .. } => &kernel.extents,
            Self::Window { extents, .. } => extents,
        }
    }

    /// Its kernel, if it is element-wise.
    pub fn kernel(&self) -> Option<&Kernel> {
        if let Self::Map { kernel, .. } = self { Some(kernel) } else { None }
    }

    /// The layers that it writes.
    fn writes(&self) -> SmallVec<[usize; 2]> {
        match self {
            Self::Map { kernel, shifts } => {
                let stored =
                    kernel.program.stores.iter().filter_map(|store| shifts[usize::from(store.access)].as_ref());
                stored.map(|shift| shift.layer).collect()
            }
            Self::Window { to, .. } => smallvec![*to],
        }
    }

    /// The layers that it reads, each with the distances from an index at which it may.
    fn reads(&self) -> Vec<(usize, Halo)> {
        match self {
            Self::Map { shifts, .. } => {
                let writes = self.writes();
                let loads = shifts.iter().flatten().filter(|shift| !writes.contains(&shift.layer));
                loads.map(|shift| (shift.layer, shift.by.iter().map(|&by| by..by).collect())).collect()
            }
            Self::Window { window, from, .. } => {
                vec![(*from, (0..window.sizes.len()).map(|axis| window.reach(axis)).collect())]
            }
        }
    }
}

impl Stencil {
    /// The shape of the last stage's indices.
    pub fn extents(&self) -> &Shape {
        self.stages.last().expect("there is a stage").extents()
    }

    /// The number of tiles along each axis.
    pub fn tiles(&self) -> Shape {
        self.extents().iter().zip(&self.tile).map(|(extent, &length)| extent.div_ceil(length)).collect()
    }

    /// The lengths of what a stage computes for a whole tile.
    pub fn region(&self, stage: usize) -> Shape {
        with_halo(&self.tile, &self.halos[stage])
    }

    /// The number of slots of memory.
    pub fn slots(&self) -> usize {
        self.layers.iter().map(|layer| layer.slot + 1).max().unwrap_or(0)
    }

    /// The strides of a layer in a GPU's local memory, and its bytes.
    pub fn in_local_memory(&self, layer: usize) -> (Shape, usize) {
        let Layer { dtype, stage, .. } = self.layers[layer];
        tiling::local_layout(&self.region(stage), dtype)
    }

    /// The most bytes of arguments that its kernel takes, apart from weights.
    pub fn argument_bytes(&self) -> usize {
        let rank = self.extents().len();
        let words = |stage: &Stage| match stage {
            Stage::Map { kernel, shifts } => {
                let in_buffers = shifts.iter().filter(|shift| shift.is_none()).count();
                let bounds: usize = kernel.accesses.iter().map(|access| access.guard.len()).sum();
                let is_unrolled = |value: &&Value| {
                    matches!(value.instr, Instr::Load { nth: 1.., .. } | Instr::Index { nth: 1.., .. })
                };
                let unrolled = kernel.program.values.iter().filter(is_unrolled).count();
                rank + in_buffers * (rank + 2) + 2 * bounds + 2 * kernel.scalars.len() + unrolled
            }
            Stage::Window { .. } => 2 * rank + 4,
        };
        8 * (rank + 4 + self.stages.iter().map(words).sum::<usize>())
    }

    /// What a back end works out once for all its launches.
    pub fn prepared<T: Any + Send + Sync>(&self, prepare: impl FnOnce() -> T) -> &T {
        self.prepared.get_or_init(|| Box::new(prepare())).downcast_ref().expect("a stencil is for one back end")
    }
}

fn with_halo(tile: &[usize], halo: &Halo) -> Shape {
    tile.iter().zip(halo).map(|(length, halo)| length + halo.len()).collect()
}
