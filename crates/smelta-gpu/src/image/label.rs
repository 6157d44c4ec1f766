//! Connected components, by union-find on runs of true elements. `forest.cl` describes the data.

use smelta_core::{Components, DType, Reduction};

use super::kernel_after;
use crate::prelude::raw_type;
use crate::primitives::Rows;
use crate::routine::{Builtin, is_wide};
use crate::script::{Place, Script, Start};

const BITS: usize = 32;
/// The vectors of 16 bytes of labels that a work-item writes.
const PAINTED: usize = 4;

/// What `join_runs.cl` needs to know of the shape and the neighbours. Mesa can't index a kernel's arguments in a loop.
pub(super) fn geometry(request: &Components) -> Vec<u64> {
    let steps = request
        .neighbours
        .iter()
        .flat_map(|step| [step.distance as u64, u64::from(step.after) << 32 | u64::from(step.before)]);
    request.shape.iter().rev().map(|&length| length as u64).chain(steps).collect()
}

/// Gives the labels, and their count as 64 bits.
pub(super) fn label(script: &mut Script, request: &Components, geometry: Place) -> [Place; 2] {
    let Components { mask, shape, joins_along_rows, neighbours, dtype } = *request;
    let (size, group_size) = (shape.iter().product::<usize>(), script.group_size);
    let (length, width) = (size.div_ceil(BITS), shape[shape.len() - 1]);
    let (index, groups) = (if is_wide(size) { DType::UInt64 } else { DType::UInt32 }, length.div_ceil(group_size));
    let [words, roots, counts] = [8, 4, index.size()].map(|bytes| script.allocate(length * bytes));
    // Runs that aren't cut by the ends of rows have gaps between them.
    let most_runs = if joins_along_rows { BITS.min(BITS / 2 + BITS.div_ceil(width)) } else { BITS };
    let parents = script.allocate(most_runs * length * index.size());
    let vectors = (size * dtype.size()).div_ceil(16);
    let [labels, count] = [16 * vectors, 8].map(|bytes| script.allocate(bytes));
    let kernel = |file| Builtin::new(file, group_size).index_up_to(size).define("IS_WIDE", is_wide(size));

    let parameters = [length, size, width, mask.offset / 16, joins_along_rows.into()];
    let places = [mask.buffer.into(), words, parents];
    script.launch(kernel(kernel_after!("forest", "find_runs")), groups, &places, &parameters);
    let parameters = [length, size, width, joins_along_rows.into(), shape.len(), neighbours.len()];
    script.launch(kernel(kernel_after!("forest", "join_runs")), groups, &[words, parents, geometry], &parameters);
    script.launch(kernel(kernel_after!("forest", "find_roots")), groups, &[words, parents, roots, counts], &[length]);
    Rows { op: Reduction::Sum, dtype: index, rows: 1, length }.scan(script, Start(counts, 0), counts);
    let places = [words, parents, roots, counts, count];
    script.launch(kernel(kernel_after!("forest", "number_runs")), groups, &places, &[length]);
    let paint = kernel(kernel_after!("forest", "paint_runs")).typedef("Label", raw_type(dtype.size()));
    let groups = vectors.div_ceil(PAINTED * group_size);
    script.launch(paint.define("ITEMS", PAINTED), groups, &[words, parents, labels], &[length, vectors]);
    [labels, count]
}
