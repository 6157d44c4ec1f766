//! Counting values by bin.

use smelta_core::{Bins, DType, Edges, Histogram, Scalar};

use super::input::Source;
use crate::prelude::c_type;
use crate::routine::{Builtin, kernel_file};
use crate::script::{Place, Script};

/// One copy of the counts for each bank of local memory.
const MAX_COPIES: usize = 32;
/// Enough for all the copies of 256 bins, and of the one for what falls in none.
const MAX_TALLIES: usize = 257 * MAX_COPIES;
const GROUPS_PER_UNIT: usize = 100;
/// A group takes enough values to repay clearing its tallies, and too few to overflow one.
const SPANS: [usize; 2] = [1 << 14, 1 << 30];

/// What `histogram.cl` reads as its edges.
pub(super) fn edge_bytes(edges: &Edges, dtype: DType) -> Vec<u8> {
    let spacing = edges.even.map_or([0.0; 2], |even| [even.scale, even.margin]);
    let bytes = |&number: &f64| Scalar::Float(number).to_bits(dtype).into_iter().take(dtype.size());
    edges.values.iter().chain(&spacing).flat_map(bytes).collect()
}

pub(super) fn histogram(
    script: &mut Script,
    &Histogram { values, count, bins }: &Histogram,
    edges: Option<Place>,
) -> Place {
    let (c_type, values) = (c_type(values.dtype()), Source::from(values));
    let counts = super::zeros(script, bins.count() * size_of::<i64>());
    let tallies = (script.local_memory() / 4).min(MAX_TALLIES);
    let copies = (tallies / (bins.count() + 1)).min(MAX_COPIES);
    let kernel = Builtin::new(kernel_file!("histogram"), script.group_size)
        .define("TALLIES", if copies > 0 { tallies } else { 0 })
        .define("HAS_EDGES", edges.is_some())
        .define("IS_EVEN", matches!(bins, Bins::Between(Edges { even: Some(_), .. })))
        .typedef("Value", c_type);
    let span = count.div_ceil(GROUPS_PER_UNIT * script.device.compute_units).next_multiple_of(SPANS[0]).min(SPANS[1]);
    script.launch(
        kernel,
        count.div_ceil(span),
        &[edges.unwrap_or(counts), counts],
        &[values.offset(), count, span, bins.count(), copies.max(1).ilog2() as usize],
    );
    values.feed(script, c_type);
    counts
}
