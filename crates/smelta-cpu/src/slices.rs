//! The loops of kernels, for code that keeps a few floats in a slice and needs a kernel's bits.

use smelta_core::{DType, Op, TypeRule};

use crate::Simd;
use crate::loops::CHUNK;
use crate::loops::map::{self, Chunks, MapArgs};

impl Simd {
    /// Applies a row of the op table that takes one float and gives one.
    pub fn apply_in_place(self, op: Op, values: &mut [f64]) {
        assert!(op.arity() == 1 && matches!(op.rule(), TypeRule::Same | TypeRule::Float) && op != Op::Cast);
        let run = map::find(self, op, DType::Float64, DType::Float64).expect("the operation takes floats");
        let apply = |chunks: &mut [[f64; CHUNK]]| {
            let (start, none) = (chunks.as_mut_ptr().cast(), Chunks { start: std::ptr::dangling_mut(), step: 0 });
            let operands = [Chunks { start, step: size_of::<[f64; CHUNK]>() }, none, none];
            // SAFETY: the loop takes one float64 and gives one, so it may work in place on these chunks.
            unsafe { run(&MapArgs { operands, results: start, count: chunks.len(), ahead: none }) }
        };
        let (whole, rest) = values.as_chunks_mut();
        apply(whole);
        if let Some(&first) = rest.first() {
            let mut last = [[first; CHUNK]];
            last[0][..rest.len()].copy_from_slice(rest);
            apply(&mut last);
            rest.copy_from_slice(&last[0][..rest.len()]);
        }
    }
}
