//! The functions that a producer adds to the source of a primitive.

use smelta_core::Instr;

use super::Emitter;
use super::indices::Point;
use crate::fused::ProducerSpec;
use crate::prelude::c_type;

/// About how many times a primitive's unrolled loops repeat the code.
const COPIES: u32 = 32;
/// The most elements whose operands a work-item fetches at once, and the most registers that those may take.
const MAX_BATCH: usize = 16;
const MAX_BATCH_WORDS: usize = 24;

pub(crate) fn producer_source(ProducerSpec { program, variant }: &ProducerSpec) -> String {
    let mut emitter = Emitter::new(program, variant);
    let is_fetched = |&id: &_| matches!(program.value(id).instr, Instr::Load { .. } | Instr::Index { .. });
    let fetched: Vec<_> = program.ids().filter(is_fetched).collect();
    emitter.locate_outer();
    emitter.compute(fetched.iter().copied(), |_| true);
    let fetch = std::mem::take(&mut emitter.body);

    let (mut fields, mut names, mut words) = (String::new(), String::new(), 0);
    for id in fetched {
        let (dtype, name) = (program.value(id).dtype, emitter.name(id, Point::default()));
        line!(emitter, "const {} {name} = operands.{name};", c_type(dtype));
        fields += &format!("{} {name}; ", c_type(dtype));
        names += &format!("{name}, ");
        words += dtype.size().div_ceil(4);
    }
    let result = program.stores[0].value;
    emitter.compute([result], |_| true);
    emitter.functions.repeat_calls(COPIES);

    let arguments: String = variant.buffers().iter().map(|buffer| format!("buffer{buffer}, ")).collect();
    let functions = include_str!("../producer.cl")
        .replace("$buffers", &emitter.buffers())
        .replace("$arguments", &arguments)
        .replace("$batch", &(MAX_BATCH_WORDS / words.max(1)).clamp(1, MAX_BATCH).to_string())
        .replace("$fields ", &fields)
        .replace("$names ", &names)
        .replace("$type", c_type(program.value(result).dtype))
        .replace("$result", &emitter.name(result, Point::default()))
        .replace("$fetch\n", &fetch)
        .replace("$compute\n", &emitter.body);
    // The primitive has `Parameters` of its own.
    format!("#define Parameters Producer\n{}#undef Parameters\n{functions}", emitter.common())
}
