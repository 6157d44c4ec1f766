//! Keeping what a mask marks, in two scripts: the host must learn the count before it can allocate the result.

use smelta_core::{DType, Reduction, Select};

use super::scan::Rows;
use crate::prelude::raw_type;
use crate::routine::{Builtin, Piece, kernel_file};
use crate::script::{Place, Script, Start};

const MARKS_PER_ITEM: usize = 16;

/// The number of tiles for groups of that size.
pub(super) fn tiles(select: &Select, group_size: usize) -> usize {
    (select.mask.offset % MARKS_PER_ITEM + select.length).div_ceil(MARKS_PER_ITEM * group_size)
}

/// Gives the running count of marks at the end of each tile, as 64 bits.
pub(super) fn count(script: &mut Script, select: &Select) -> Place {
    let length = tiles(select, script.group_size);
    let ends = script.allocate(8 * length);
    launch(script, &Select { values: None, ..*select }, ends, None);
    Rows { op: Reduction::Sum, dtype: DType::UInt64, rows: 1, length }.scan(script, Start(ends, 0), ends);
    ends
}

/// Gives the `count` elements that are kept. The `ends` were counted by groups of this script's size.
pub(super) fn keep(script: &mut Script, select: &Select, ends: Place, count: usize) -> Place {
    let results = script.allocate(count * result_size(select));
    launch(script, select, ends, Some(results));
    results
}

fn result_size(select: &Select) -> usize {
    select.values.map_or(size_of::<i64>(), |values| values.dtype.size())
}

fn launch(script: &mut Script, select: &Select, ends: Place, results: Option<Place>) {
    let kernel = Builtin::new(kernel_file!("compact"), script.group_size)
        .define("COUNTS", results.is_none())
        .define("HAS_VALUES", select.values.is_some())
        .typedef("Value", raw_type(result_size(select)))
        .uses(Piece::Fold(Reduction::Sum, DType::UInt32));
    let (Start(mask, offset), Start(values, value_offset)) =
        (select.mask.into(), select.values.unwrap_or(select.mask).into());
    script.launch(
        kernel,
        tiles(select, script.group_size),
        &[mask, ends, values, results.unwrap_or(ends)],
        &[offset / MARKS_PER_ITEM, offset % MARKS_PER_ITEM, select.length, value_offset],
    );
}
