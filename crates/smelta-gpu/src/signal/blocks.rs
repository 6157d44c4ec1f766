//! Work on the transforms of a row's blocks, each of which stays in local memory from its samples to its results.

use smelta_core::{DType, OverlapSave, SegmentPowers, Signals};

use crate::fourier::{capacity, with_stages};
use crate::prelude::c_type;
use crate::routine::{Builtin, File, kernel_file};
use crate::script::{Place, Script};

/// The groups for each compute unit, beyond which each sums more segments.
const GROUPS_PER_UNIT: usize = 16;
/// The most times that a group fills its lines.
const MAX_TURNS: usize = 64;

pub(super) fn overlap_save(script: &mut Script, request: &OverlapSave, twiddles: Place) -> Place {
    let &OverlapSave { signals, spectra, is_for_each_row, taps, points, first, count } = request;
    let Signals { values, rows, length } = signals;
    let (result, per_row) = (script.allocate(rows * count * values.dtype.size()), request.transforms());
    let (kernel, lines) = kernel(kernel_file!("overlap_save"), script, values.dtype, points);
    script.launch(
        kernel.index_up_to((first + count + length + 2 * points).max(rows * per_row)),
        (rows * per_row).div_ceil(lines),
        &[values.buffer.into(), spectra.buffer.into(), twiddles, result],
        [
            [values.offset, length, spectra.offset, if is_for_each_row { points } else { 0 }, taps],
            [first, count, per_row, rows * per_row, request.step()],
        ]
        .as_flattened(),
    );
    result
}

/// The partial sums, and how many each row has.
pub(super) fn segment_powers(script: &mut Script, request: &SegmentPowers, twiddles: Place) -> (Place, usize) {
    let &SegmentPowers { signals: Signals { values, rows, length }, window, width, points, hop, segments, .. } =
        request;
    let (kernel, lines) = kernel(kernel_file!("segment_powers"), script, values.dtype, points);
    let fillings = request.transforms().div_ceil(lines);
    let turns = (rows * fillings / (GROUPS_PER_UNIT * script.device.compute_units)).clamp(1, MAX_TURNS.min(fillings));
    let runs = fillings.div_ceil(turns);
    let sums = script.allocate(rows * runs * points * window.dtype.size());
    script.launch(
        kernel.define("IS_CENTRED", request.is_centred).index_up_to(segments + 2 * lines * turns),
        rows * runs,
        &[values.buffer.into(), window.buffer.into(), twiddles, sums],
        &[values.offset, length, window.offset, width, hop, segments, runs, turns],
    );
    (sums, runs)
}

/// A kernel, and the transforms that its groups make at a time. Each has at least one work-item.
fn kernel(file: File, script: &Script, samples: DType, points: usize) -> (Builtin, usize) {
    let dtype = samples.promote(DType::Complex64);
    let lines = (capacity(script.device, dtype) / 2 / points).clamp(1, script.group_size);
    let kernel = with_stages(file, script, dtype, points, lines);
    (kernel.define("IS_PAIRED", !samples.is_complex()).typedef("Sample", c_type(samples)), lines)
}
