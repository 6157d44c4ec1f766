//! Recursive filters, parallel along each row where that is sound.

use smelta_core::{Carrier, Cascade, DeviceInfo, Recursion, Signals};

use crate::prelude::c_type;
use crate::routine::{Builtin, File, Piece, kernel_file};
use crate::script::{Place, Script};

/// The work-items that keep a compute unit busy.
const ITEMS_PER_UNIT: usize = 1024;
const MIN_CHUNK: usize = 32;
const MAX_CHUNK: usize = 256;
/// The parts of samples that each work-item takes through local memory at a time.
const STEP: usize = 16;
const MAX_GROUP_SIZE: usize = 128;
/// The samples of a row that a serial launch takes. A display's watchdog would end a launch that took seconds, and
/// Mesa's llvmpipe leaves its loops after 65,535 turns.
const SPAN: usize = 4096;
/// The bytes of a number in a table or a state.
const WIDE: usize = 8;

/// The numbers are those of `recur.cl`.
#[derive(Clone, Copy)]
enum Stage {
    Survey = 0,
    Carry = 1,
    Filter = 2,
    Whole = 3,
}

pub(super) struct Plan {
    /// The samples that a work-item takes.
    chunk: usize,
    /// As `recur.cl` describes it.
    pub table: Vec<u64>,
}

impl Plan {
    pub fn new(device: &DeviceInfo, request: &Recursion) -> Self {
        let &Recursion { signals: Signals { rows, length, .. }, cascade, .. } = request;
        let items = device.compute_units * ITEMS_PER_UNIT;
        let chunk = (rows * length / items).next_power_of_two().clamp(MIN_CHUNK, MAX_CHUNK);
        // On a shorter row, a work-item would be done before the host had made a carrier.
        let is_worth_chunks = rows < items / 4 && length > (2 * chunk).max(cascade.states().saturating_pow(3));
        let carrier = is_worth_chunks.then(|| Carrier::new(&cascade, chunk, length)).flatten();
        // Pairs of floats have only the range of one.
        let is_in_range = |entry: &f64| device.float64 || entry.abs() < 1e30;
        let carrier = carrier.filter(|carrier| carrier.into_basis.iter().all(is_in_range));

        let sides = cascade.coefficients.chunks((cascade.order + 1) * cascade.parts());
        let signed = sides.zip([1.0, -1.0].iter().cycle()).flat_map(|(side, sign)| side.iter().map(move |x| x * sign));
        let matrices = carrier.iter().flat_map(|carrier| [&carrier.into_basis, &carrier.out_of_basis, &carrier.powers]);
        let bits = |x: f64| match device.float64 {
            true => x.to_bits(),
            false => bytemuck::cast([x as f32, (x - f64::from(x as f32)) as f32]),
        };
        let table = signed.chain(matrices.flatten().copied()).map(bits).collect();
        Self { chunk: if carrier.is_some() { chunk } else { length }, table }
    }

    /// The filtered rows, and the delays at their ends.
    pub fn write(&self, script: &mut Script, request: &Recursion, table: Place) -> [Place; 2] {
        let &Recursion { signals: Signals { values, rows, length }, cascade, initial, .. } = request;
        let [results, finals] = request.result_bytes().map(|bytes| script.allocate(bytes));
        let inputs = [values.buffer.into(), initial.map_or(table, |initial| initial.buffer.into()), table];
        let offsets = [values.offset, initial.map_or(0, |initial| initial.offset), initial.is_some().into()];
        let states = cascade.states();
        let room = script.local_memory() / (states.max(STEP + 1) * WIDE + 2 * size_of::<u64>());
        let group_size = 1 << room.clamp(1, script.group_size.min(MAX_GROUP_SIZE)).ilog2();

        if states > Cascade::MAX_CARRIED {
            assert_eq!(cascade.sections(), 1);
            let ring = script.allocate(rows * (states + cascade.parts()) * WIDE);
            let group_size = cascade.order.next_power_of_two().min(script.group_size);
            for span in spans(length, SPAN.div_ceil(cascade.order.div_ceil(group_size))) {
                script.launch(
                    kernel(kernel_file!("recur_together"), group_size, request),
                    rows,
                    &[&inputs[..], &[ring, results, finals]].concat(),
                    &[&offsets[..], &[length, cascade.order], &span].concat(),
                );
            }
            return [results, finals];
        }

        let chunks = length.div_ceil(self.chunk);
        let team = chunks.next_power_of_two().min(group_size);
        let tiles = chunks.div_ceil(team);
        let groups = (rows * tiles * team).div_ceil(group_size);
        let stages: &[_] = match (chunks, tiles) {
            (1, _) => &[Stage::Whole],
            (_, ..=2) => &[Stage::Survey, Stage::Filter],
            _ => &[Stage::Survey, Stage::Carry, Stage::Filter],
        };
        let kept = [(groups * group_size, chunks > 1 || length > SPAN), (rows * tiles, chunks > 1)];
        let between = kept.map(|(count, is_used)| if is_used { script.allocate(count * states * WIDE) } else { table });
        for (&stage, span) in stages.iter().flat_map(|stage| spans(self.chunk, SPAN).map(move |span| (stage, span))) {
            let kernel = kernel(kernel_file!("recur"), group_size, request)
                .define("STAGE", stage as usize)
                .define("SECTIONS", cascade.sections())
                .define("ORDER", cascade.order)
                .define("STEP", STEP)
                .index_up_to(rows * (length + team * self.chunk.min(MAX_CHUNK)) * cascade.parts());
            script.launch(
                kernel,
                if matches!(stage, Stage::Carry) { rows } else { groups },
                &[&inputs[..], &between, &[results, finals]].concat(),
                &[&offsets[..], &[rows, length, self.chunk, team.ilog2() as usize, tiles], &span].concat(),
            );
        }
        [results, finals]
    }
}

/// The first sample and the end of each launch.
fn spans(length: usize, span: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..length).step_by(span).map(move |first| [first, length.min(first + span)])
}

fn kernel(file: File, group_size: usize, request: &Recursion) -> Builtin {
    Builtin::new(file, group_size)
        .define("PARTS", request.cascade.parts())
        .typedef("In", c_type(request.signals.values.dtype.real()))
        .typedef("Out", c_type(request.dtype.real()))
        .uses(Piece::Delays)
}
