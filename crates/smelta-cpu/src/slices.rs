//! The loops of kernels, for code that keeps a few floats in a slice and needs a kernel's bits.

use smelta_core::{DType, Op, Sampler, TypeRule};

use crate::Simd;
use crate::loops::map::{self, Chunks, MapArgs};
use crate::loops::{CHUNK, samplers};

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

    /// A number for each word, as [`Op::Sample`] gives it. A parameter has an element for each word, or one for all.
    pub fn sample(self, sampler: Sampler, words: &[u64], parameters: [&[f64]; 2], results: &mut [f64]) {
        match words.len() {
            ..=samplers::FEW => self.sample_by::<{ samplers::FEW }>(sampler, words, parameters, results),
            _ => self.sample_by::<CHUNK>(sampler, words, parameters, results),
        }
    }

    fn sample_by<const N: usize>(self, sampler: Sampler, words: &[u64], parameters: [&[f64]; 2], results: &mut [f64]) {
        /// Those from a place on. Lanes past the end repeat the last.
        fn chunk<T: Copy, const N: usize>(items: &[T], start: usize) -> [T; N] {
            let rest = &items[start.min(items.len() - 1)..];
            let mut chunk = [rest[rest.len().min(N) - 1]; N];
            chunk[..rest.len().min(N)].copy_from_slice(&rest[..rest.len().min(N)]);
            chunk
        }
        let (run, once) = (samplers::find::<N>(self, sampler), |start| Chunks { start, step: 0 });
        for (results, start) in results.chunks_mut(N).zip((0..).step_by(N)) {
            let mut words = chunk::<_, N>(words, start);
            let [mut y, mut z] = parameters.map(|parameter| chunk::<_, N>(parameter, start));
            let operands = [words.as_mut_ptr().cast(), y.as_mut_ptr().cast(), z.as_mut_ptr().cast()].map(once);
            // SAFETY: each operand is a chunk of this loop's lanes, and the results may replace one.
            unsafe { run(&MapArgs { operands, results: operands[1].start, count: 1, ahead: operands[0] }) };
            results.copy_from_slice(&y[..results.len()]);
        }
    }
}
