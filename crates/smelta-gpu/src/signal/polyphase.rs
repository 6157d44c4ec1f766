//! Resampling.

use smelta_core::{Polyphase, Signals};

use crate::prelude::c_type;
use crate::routine::{Builtin, kernel_file};
use crate::script::{Place, Script};

/// The results that share each load of a tap.
const REPEATS: usize = 8;
/// The fewest neighbouring results that work-items take side by side.
const MIN_PERIOD: usize = 128;
const MAX_TEAM: usize = 32;

pub(super) fn polyphase(script: &mut Script, request: &Polyphase) -> Place {
    let &Polyphase { signals: Signals { values, rows, length }, filter, taps, up, down, first, count } = request;
    let (result, group_size) = (script.allocate(rows * count * values.dtype.size()), script.group_size);
    // Where results are far apart in the signal, a team shares the taps of each, and so reads neighbouring samples.
    let team = 1 << (down / up / 2).min(taps / up).clamp(1, MAX_TEAM.min(group_size)).ilog2();
    let cycles = MIN_PERIOD.min(count.div_ceil(REPEATS)).div_ceil(up);
    let (period, stride) = (cycles * up, cycles * down);
    let width = period.min(count);
    let per_row = count.div_ceil(period * REPEATS) * width;
    let reach = first + taps + length + count + (period + stride) * REPEATS + width * down + count.div_ceil(up) * down;
    let kernel = Builtin::new(kernel_file!("polyphase"), group_size)
        .define("REPEATS", REPEATS)
        .define("TEAM", team)
        .typedef("T", c_type(values.dtype))
        .index_up_to(reach.max(rows * per_row * team));
    script.launch(
        kernel,
        (rows * per_row * team).div_ceil(group_size),
        &[values.buffer.into(), filter.buffer.into(), result],
        &[values.offset, length, filter.offset, taps, up, down, first, count, period, stride, width, per_row, rows],
    );
    result
}
