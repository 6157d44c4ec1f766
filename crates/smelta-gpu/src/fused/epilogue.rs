//! An element-wise kernel as the end of a matrix product, whose last two axes are the rows and columns.

use smallvec::smallvec;
use smelta_core::Kernel;

use super::form::{MAX_COST, Typed};
use super::tiling::{Grid, Tiling};
use super::variant::{Lanes, VECTOR_BYTES, Variant, is_vector};

/// Gives each work-item a block of up to `most` rows, which are far apart, and adjacent columns.
pub(crate) fn epilogue_tiling(kernel: &Kernel, most: [usize; 2]) -> Tiling {
    let typed = Typed::new(kernel);
    let (rank, room) = (kernel.extents.len(), typed.room(MAX_COST));
    let mut moving = typed.accesses().filter(|(access, _)| access.strides[rank - 1] != 0);
    let widest = moving.clone().map(|(_, dtype)| dtype.size()).max().unwrap_or(1);
    let columns = most[1].min(VECTOR_BYTES / widest).min(room);
    let columns = if moving.all(|(access, _)| is_vector(access, rank - 1, columns)) { columns } else { 1 };
    let mut variant = Variant {
        rank,
        row_start: rank,
        lanes: smallvec![
            Lanes { axis: rank - 1, count: columns, is_packed: true },
            Lanes { axis: rank - 2, count: most[0].min(room / columns), is_packed: false },
        ],
        ..Variant::default()
    };
    variant.describe_accesses(kernel);
    Tiling { variant, grid: Grid { blocks: kernel.extents.clone(), tile: [1, 1], ..Grid::default() } }
}
