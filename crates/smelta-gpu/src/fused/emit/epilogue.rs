//! The parts that an epilogue adds to the source of a matrix product.

use smelta_core::{DType, Op, Product, Program};

use super::Emitter;
use super::indices::Varies;
use crate::fused::variant::Variant;
use crate::prelude::c_type;

pub(crate) struct EpilogueSource {
    /// `index_t`, `Parameters` and the functions that it calls.
    pub common: String,
    /// Its buffers, as they stand in a signature.
    pub buffers: String,
    /// Turns `item` into the indices `batch`.
    pub batch: String,
    /// Does the block that starts at `row` and `column`, whose sums are `given`.
    pub body: String,
}

/// The sums have the type `sum_type`. A work-item's rows are `ROW_LANE_SPACING` apart.
pub(crate) fn epilogue_source(program: &Program, variant: &Variant, sum_type: DType) -> EpilogueSource {
    let mut emitter = Emitter::new(program, variant);
    let batch_rank = variant.rank - 2;
    (0..batch_rank).rev().for_each(|axis| emitter.take_digit(&format!("i{axis}_0"), "item", axis, axis == 0));
    let indices: Vec<_> = (0..batch_rank).map(|axis| format!("i{axis}_0")).collect();
    line!(emitter, "const i64 batch[] = {{(i64){}}};", indices.join(", (i64)"));
    let batch = std::mem::take(&mut emitter.body);

    emitter.indent = 3;
    for (lanes, (first, step)) in variant.lanes.iter().zip([("column", "1"), ("row", "ROW_LANE_SPACING")]) {
        emitter.locate_lanes(*lanes, first, step);
    }
    let dtype = program.value(Product::VALUE).dtype;
    for point in emitter.points(Varies::OUTER) {
        let sum = format!("given[{}].at[{}]", point.0[1], point.0[0]);
        let value = if dtype == sum_type { sum } else { emitter.functions.apply(Op::Cast, sum_type, dtype, &[sum]) };
        line!(emitter, "const {} {} = {value};", c_type(dtype), emitter.name(Product::VALUE, point));
    }
    emitter.known[usize::from(Product::VALUE)] = true;
    emitter.compute_and_store();
    EpilogueSource { common: emitter.common(), buffers: emitter.buffers(), batch, body: emitter.body }
}
