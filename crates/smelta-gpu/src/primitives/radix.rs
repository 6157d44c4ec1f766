//! A radix sort of long rows over the whole device: a pass for each byte of the keys, the lowest first.
//!
//! Passes alternate between the results and one scratch copy, and the last one ends in the results.

use smelta_core::{DType, Reduction};

use super::input::Source;
use super::profiles::{SortProfile, radix_overhead};
use super::scan::Rows;
use super::sort::{Cargo, Job};
use crate::group::pieces::Element;
use crate::prelude::{has_warps, raw_type};
use crate::routine::{Builtin, Piece, is_wide, kernel_file};
use crate::script::{Place, Script, Start};

const DIGITS: usize = 256;
/// Looking back has 30 bits for a position.
const MAX_LOOK_BACK_LENGTH: usize = (1 << 30) - 1;
/// The counters of rows shorter than this could add a tenth to the scratch, so a large sort takes those in two halves.
const SHORT_ROW: usize = 1 << 19;
const LARGE_BYTES: usize = 1 << 20;
/// The groups that count digits, for each compute unit.
const SPANS_PER_UNIT: usize = 16;

/// How the rows are cut into tiles.
struct Tiling {
    profile: SortProfile,
    group_size: usize,
    items: usize,
    tiles: usize,
    has_votes: bool,
    looks_back: bool,
    /// The type of positions in a row.
    index: DType,
    /// The bytes that move with each key.
    carried: usize,
}

/// The keys and the payload between two passes.
#[derive(Clone, Copy)]
struct Side {
    keys: Start,
    payload: Start,
}

impl Tiling {
    fn new(script: &Script, job: &Job, profile: SortProfile) -> Self {
        let group_size = profile.group_size;
        let index = if is_wide(job.length) { DType::UInt64 } else { DType::UInt32 };
        let carried = if matches!(job.cargo, Cargo::Positions) { index.size() } else { job.cargo.size().unwrap_or(0) };
        let has_votes = has_warps(script.device, group_size);
        let room = script.local_memory() - radix_overhead(group_size, index.size(), script.device);
        let fitting = room / (group_size * job.order.dtype.size().max(carried));
        // Wide counters beside narrow keys need long tiles, to stay a small part of the scratch.
        let most = fitting.min(if is_wide(job.length) { 48 } else { profile.items });
        // A row of a few tiles gets smaller ones, lest its last be nearly empty.
        let even = job.length.div_ceil(job.length.div_ceil(most * group_size) * group_size);
        let items = even.next_multiple_of(4).min(most);
        let looks_back = script.device.groups_make_progress && job.length <= MAX_LOOK_BACK_LENGTH;
        Self {
            profile,
            group_size,
            items,
            tiles: job.length.div_ceil(items * group_size),
            has_votes,
            looks_back,
            index,
            carried,
        }
    }
}

pub(super) fn sort(
    script: &mut Script,
    job: &Job,
    profile: SortProfile,
    sorted: Option<Place>,
    payload: Option<Place>,
) {
    let (tiling, key_size) = (Tiling::new(script, job, profile), job.order.dtype.size());
    let is_halved = job.length < SHORT_ROW && job.rows * job.length * key_size >= LARGE_BYTES;
    let batch = if is_halved { job.rows.div_ceil(2) } else { job.rows };
    let count = batch * job.length;

    // What a pass doesn't use may be anything.
    let unused = sorted.or(payload).expect("something is asked for");
    let mut spare = |size: usize, passes: usize| {
        Start(if size > 0 && key_size >= passes { script.allocate(count * size) } else { unused }, 0)
    };
    let scratch = Side { keys: spare(key_size, 2), payload: spare(tiling.carried, 2) };
    let spare_payload = spare(if sorted.is_none() { tiling.carried } else { 0 }, 3);
    let result_size = job.cargo.size().unwrap_or(0);
    let spare_keys = spare(if sorted.is_none() && result_size < key_size { key_size } else { 0 }, 3);

    let words = batch * tiling.tiles * DIGITS;
    let counters = match tiling.looks_back {
        true => [batch * key_size * DIGITS, DIGITS + words].map(|words| script.allocate(4 * words)),
        false => [script.allocate(words * tiling.index.size()); 2],
    };
    for first_row in (0..job.rows).step_by(batch) {
        let first = first_row * job.length;
        let Start(values, offset) = if let Cargo::Values(values, _) = job.cargo { values } else { Start(unused, 0) };
        let results =
            Side { keys: Start(sorted.unwrap_or(unused), first), payload: Start(payload.unwrap_or(unused), first) };
        // Until the last pass, this batch's part of the payload's result holds whatever fits.
        let lodged = |size: usize| Start(results.payload.0, first * (result_size / size.max(1)));
        let interim = match sorted {
            Some(_) => Side { payload: lodged(tiling.carried), ..results },
            None if result_size < key_size => Side { keys: spare_keys, payload: spare_payload },
            None => Side { keys: lodged(key_size), payload: spare_payload },
        };
        let sides = (0..key_size).rev().map(|left| match left {
            0 => results,
            _ if left % 2 == 1 => scratch,
            _ => interim,
        });
        let batch = Job { keys: job.keys.skip(first), rows: batch.min(job.rows - first_row), ..*job };
        passes(script, &batch, &tiling, counters, Start(values, offset + first), sides);
    }
}

fn passes(
    script: &mut Script,
    job: &Job,
    tiling: &Tiling,
    [ends, progress]: [Place; 2],
    mut values: Start,
    sides: impl Iterator<Item = Side>,
) {
    let (passes, groups) = (job.order.dtype.size(), job.rows * tiling.tiles);
    let kernel = tiling
        .profile
        .kernel(kernel_file!("radix_pass"), tiling.group_size)
        .define("ITEMS", tiling.items)
        .define("LOOKS_BACK", tiling.looks_back)
        .define("HAS_PAYLOAD", tiling.carried > 0)
        .define("GIVES_POSITIONS", matches!(job.cargo, Cargo::Positions))
        .typedef("Payload", raw_type(tiling.carried.max(1)))
        .index_up_to(job.length)
        .uses(Piece::Keys(Element { order: job.order, is_tagged: false }))
        .uses(Piece::Ranking { items: tiling.items, has_votes: tiling.has_votes });

    let mut keys = job.keys;
    for (pass, to) in sides.enumerate() {
        if tiling.looks_back && pass == 0 {
            super::clear(script, progress, 4 * DIGITS * (1 + groups));
        }
        if !tiling.looks_back || pass == 0 {
            count_digits(script, job, tiling, keys, pass, ends);
        }
        let is_last = pass == passes - 1;
        let flags = [pass == 0, is_last, job.wants_keys || !is_last].map(usize::from);
        let starts = [values, to.keys, to.payload];
        let places = [&starts.map(|start| start.0)[..], &[ends, progress]].concat();
        let parameters =
            [&[keys.offset()][..], &starts.map(|start| start.1), &[job.length, tiling.tiles, pass], &flags].concat();
        script.launch_with_profile(kernel.clone(), groups, &places, &parameters);
        keys.feed(script, raw_type(job.order.dtype.size()));
        (keys, values) = (to.keys.into(), to.payload);
    }
}

/// Fills `ends` as `radix_pass.cl` expects: for all passes if it looks back, and else for this one.
fn count_digits(script: &mut Script, job: &Job, tiling: &Tiling, keys: Source, pass: usize, ends: Place) {
    let tile = tiling.items * tiling.group_size;
    let (passes, span) = if tiling.looks_back {
        super::clear(script, ends, 4 * job.rows * job.order.dtype.size() * DIGITS);
        let spans = (SPANS_PER_UNIT * script.device.compute_units).div_ceil(job.rows);
        (job.order.dtype.size(), job.length.div_ceil(spans).next_multiple_of(tile))
    } else {
        (1, tile)
    };
    let spans = job.length.div_ceil(span);
    let kernel = Builtin::new(kernel_file!("count_digits"), script.group_size)
        .define("LOOKS_BACK", tiling.looks_back)
        .define("PASSES", passes)
        .index_up_to(job.length)
        .uses(Piece::Keys(Element { order: job.order, is_tagged: false }));
    script.launch(kernel, job.rows * spans, &[ends], &[keys.offset(), job.length, span, spans, 8 * pass]);
    keys.feed(script, raw_type(job.order.dtype.size()));

    let (rows, length) = if tiling.looks_back { (job.rows * passes, DIGITS) } else { (job.rows, DIGITS * spans) };
    Rows { op: Reduction::Sum, dtype: tiling.index, rows, length }.scan(script, Start(ends, 0), ends);
}
