//! Keeping what a mask marks, in two scripts: the host must learn the count before it can allocate the result.

use smelta_core::{DType, Reduction, Select};

use super::input::Source;
use super::scan::Rows;
use crate::prelude::raw_type;
use crate::routine::{Builtin, Piece, kernel_file};
use crate::script::{Place, Script, Start};

const MARKS_PER_ITEM: usize = 16;

/// How far into its vector the mask starts.
fn skipped(select: &Select) -> usize {
    Source::from(select.mask).offset() % MARKS_PER_ITEM
}

/// The number of tiles for groups of that size.
pub(super) fn tiles(select: &Select, group_size: usize) -> usize {
    (skipped(select) + select.length).div_ceil(MARKS_PER_ITEM * group_size)
}

/// Gives the marks as bits, and their running count at the end of each tile, as 64 bits.
pub(super) fn mark(script: &mut Script, select: &Select) -> [Place; 2] {
    let (length, mask) = (tiles(select, script.group_size), Source::from(select.mask));
    let [marks, ends] = [script.group_size * MARKS_PER_ITEM / 8, 8].map(|bytes| script.allocate(length * bytes));
    let kernel = Builtin::new(kernel_file!("mark"), script.group_size).uses(Piece::Fold(Reduction::Sum, DType::UInt32));
    script.launch(kernel, length, &[marks, ends], &[mask.offset() / MARKS_PER_ITEM, skipped(select), select.length]);
    mask.feed(script, "u8");
    Rows { op: Reduction::Sum, dtype: DType::UInt64, rows: 1, length }.scan(script, Start(ends, 0), ends);
    [marks, ends]
}

/// Gives the `count` elements that are kept. The marks were counted by groups of this script's size.
pub(super) fn keep(script: &mut Script, select: &Select, [marks, ends]: [Place; 2], count: usize) -> Place {
    let size = select.values.map_or(size_of::<i64>(), |values| values.dtype.size());
    let results = script.allocate(count * size);
    let kernel = Builtin::new(kernel_file!("compact"), script.group_size)
        .define("HAS_VALUES", select.values.is_some())
        .typedef("Value", raw_type(size))
        .uses(Piece::Fold(Reduction::Sum, DType::UInt32));
    let Start(values, offset) = select.values.map_or(Start(ends, 0), Start::from);
    script.launch(
        kernel,
        tiles(select, script.group_size),
        &[marks, ends, values, results],
        &[skipped(select), offset, count],
    );
    results
}
