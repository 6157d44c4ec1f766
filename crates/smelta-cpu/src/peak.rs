//! Arithmetic and nothing else, to measure the most that the cores can do.

use std::hint::black_box;
use std::marker::PhantomData;

use smelta_core::DType;

use crate::simd::{Loop, Machine};
use crate::vector_math::Float;
use crate::{Cpu, Team};

/// The multiply-adds of each chain in one step.
const REPEATS: usize = 64;

/// `LANES` independent chains, for a number of steps.
struct Chains<F, const LANES: usize>(PhantomData<F>);

impl<F: Float, const LANES: usize> Loop for Chains<F, LANES> {
    type Args = usize;

    #[inline(always)]
    unsafe fn run<M: Machine>(&steps: &usize) {
        let (factor, term) = black_box((F::of(0.75), F::of(0.125)));
        let mut chains = black_box([F::of(1.0); LANES]);
        for _ in 0..steps * REPEATS {
            for chain in &mut chains {
                *chain = if M::FMA { chain.mul_add(factor, term) } else { *chain * factor + term };
            }
        }
        black_box(chains);
    }
}

impl Cpu {
    /// Does `steps` steps of float32 or float64 multiply-adds on every thread, and gives the number in each step.
    /// It keeps up to `vectors` vectors of 64 bytes in flight: 6, or else 12.
    pub fn multiply_adds(&self, dtype: DType, vectors: usize, steps: usize) -> usize {
        let (run, lanes) = match (dtype, vectors <= 6) {
            (DType::Float32, true) => (self.simd.compile::<Chains<f32, 96>>(), 96),
            (DType::Float32, false) => (self.simd.compile::<Chains<f32, 192>>(), 192),
            (_, true) => (self.simd.compile::<Chains<f64, 48>>(), 48),
            (_, false) => (self.simd.compile::<Chains<f64, 96>>(), 96),
        };
        let tasks = 16 * self.threads.count();
        // SAFETY: the loop was compiled for this machine, and any number of steps will do.
        Team::of(self).each(tasks, &|_| unsafe { run(&steps) });
        tasks * lanes * REPEATS
    }
}
