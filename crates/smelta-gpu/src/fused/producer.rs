//! An element-wise kernel as the input of a primitive, which asks for one element at a time.

use smelta_core::{Kernel, Program};

use super::parameters;
use super::tiling::{Grid, Tiling};
use super::variant::Variant;

/// All that a producer's source depends on.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct ProducerSpec {
    pub program: Program,
    /// Its store has no buffer.
    pub variant: Variant,
}

impl ProducerSpec {
    /// The spec of a kernel, and the bytes of its parameters.
    pub fn new(kernel: &Kernel) -> (Self, Vec<u8>) {
        let rank = kernel.extents.len();
        let mut variant = Variant { rank, row_start: rank, ..Variant::default() };
        variant.describe_accesses(kernel);
        variant.patterns[usize::from(kernel.program.stores[0].access)].buffer = None;
        let tiling = Tiling { variant, grid: Grid { blocks: kernel.extents.clone(), tile: [1, 1], ..Grid::default() } };
        let bytes = parameters(kernel, &tiling).bytes;
        (Self { program: kernel.program.clone(), variant: tiling.variant }, bytes)
    }
}
