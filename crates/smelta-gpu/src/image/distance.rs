//! One axis of the Euclidean distance transform.

use smelta_core::{DType, DistancePass, Reduction};

use super::{kernel_after, real_bits, real_type, with_reals};
use crate::prelude::c_type;
use crate::primitives::Rows;
use crate::routine::{Builtin, File, kernel_file};
use crate::script::{Place, Script, Start};

/// The elements of a line that one word of bits stands for.
const SEGMENT: usize = 32;
/// Each search takes this many times as many places of a line as the one before.
const REFINEMENT: usize = 8;

/// Gives the results, and the places if they are wanted.
pub(super) fn spread(script: &mut Script, pass: &DistancePass) -> [Option<Place>; 2] {
    let size = pass.outer * pass.length * pass.inner;
    let results = script.allocate(size * if pass.takes_roots { real_type(script) } else { pass.dtype }.size());
    let places = pass.wants_places.then(|| script.allocate(size * size_of::<u32>()));
    let spread = if pass.values.dtype == DType::Bool { from_mask } else { from_squares };
    spread(script, pass, [results, places.unwrap_or(results)]);
    [Some(results), places]
}

fn kernel(script: &Script, pass: &DistancePass, file: File) -> Builtin {
    with_reals(script, file)
        .index_up_to(pass.outer * pass.length.next_multiple_of(SEGMENT) * pass.inner)
        .typedef("Square", c_type(pass.dtype))
        .define("IS_WHOLE", pass.dtype.is_integer())
}

/// Packs the false elements into bits, carries the nearest ones from segment to segment by a scan, and unpacks.
fn from_mask(script: &mut Script, pass: &DistancePass, [results, places]: [Place; 2]) {
    let DistancePass { values, outer, length, inner, .. } = *pass;
    let segments = length.div_ceil(SEGMENT);
    let (count, group_size) = (outer * segments * inner, script.group_size);
    let [words, ends] = [count, 2 * count].map(|count| script.allocate(count * size_of::<u32>()));
    let pack = Builtin::new(kernel_file!("pack_lines"), group_size).index_up_to(count * SEGMENT);
    let parameters = [count, length, segments, inner, values.offset];
    script.launch(pack, count.div_ceil(group_size), &[values.buffer.into(), words, ends], &parameters);
    let lines = Rows { op: Reduction::Max, dtype: DType::UInt32, rows: 2 * outer, length: segments };
    let carried = if segments > 1 { lines.scan_interleaved(script, inner, Start(ends, 0)) } else { ends };
    // Where lines lie side by side a work-item takes a segment. Otherwise it takes an element, so that stores coalesce.
    let items = if inner >= 8 { SEGMENT } else { 1 };
    let unpack = kernel(script, pass, kernel_after!("reals", "nearest_in_line"))
        .define("ITEMS", items)
        .define("WANTS_PLACES", pass.wants_places);
    let (pieces, spacing) = (length.div_ceil(items), real_bits(script, pass.spacing));
    let parameters = [outer * pieces * inner, pieces, count, length, segments, inner, spacing];
    script.launch(unpack, parameters[0].div_ceil(group_size), &[words, carried, results, places], &parameters);
}

/// Searches for a few places of each line, and then for ever more. The best element never moves back as the place moves
/// on, so each search is bounded by two earlier ones, and a launch tries each element about [`REFINEMENT`] times.
fn from_squares(script: &mut Script, pass: &DistancePass, [results, places]: [Place; 2]) {
    let DistancePass { values, outer, length, inner, spacing, .. } = *pass;
    let (mut coarse, mut coarse_count) = (results, 0);
    for level in (0..=(length.max(2) - 1).ilog(REFINEMENT)).rev() {
        let (step, is_last) = (REFINEMENT.pow(level), level == 0);
        let count = length.div_ceil(step);
        let total = outer * count * inner;
        let found = if is_last { places } else { script.allocate(total * size_of::<u32>()) };
        let search = kernel(script, pass, kernel_after!("reals", "search_line"))
            .typedef("Result", c_type(if is_last && pass.takes_roots { real_type(script) } else { pass.dtype }))
            .define("REFINEMENT", REFINEMENT)
            .define("IS_LAST", is_last)
            .define("TAKES_ROOTS", is_last && pass.takes_roots)
            .define("WANTS_PLACES", !is_last || pass.wants_places)
            .define("HAS_INNER", inner > 1);
        let parameters = [total, count, coarse_count, step, length, inner, values.offset, real_bits(script, spacing)];
        let buffers = [values.buffer.into(), coarse, results, found];
        script.launch(search, total.div_ceil(script.group_size), &buffers, &parameters);
        (coarse, coarse_count) = (found, count);
    }
}
