//! Sums that compute their own terms, which spares the pass that would store those.

use std::marker::PhantomData;
use std::ops::AddAssign;
use std::slice;

use smelta_core::{DType, Op};

use super::fold::RUN;
use super::keep_turns_apart;
use crate::simd::{Compiled, Loop, Machine, Simd};
use crate::vector_math::Float;

/// The shortest row that repays these loops' start.
pub const SHORTEST_ROW: usize = 128;

/// `count` running totals, and for each `width` consecutive elements of both operands. They may be the same one.
pub struct SumArgs {
    pub totals: *mut u8,
    pub operands: [*const u8; 2],
    pub count: usize,
    pub width: usize,
}

impl SumArgs {
    /// Each total, with its row of each operand.
    #[inline(always)]
    unsafe fn rows<'a, Total: 'a, T: 'a>(&self) -> impl Iterator<Item = (&'a mut Total, (&'a [T], &'a [T]))> {
        let Self { totals, operands: [x, y], count, width } = *self;
        // SAFETY: they are there, as the type documents, and the totals are apart from the rest.
        unsafe {
            let rows = |start: *const u8| slice::from_raw_parts(start.cast::<T>(), count * width).chunks_exact(width);
            slice::from_raw_parts_mut(totals.cast(), count).iter_mut().zip(rows(x).zip(rows(y)))
        }
    }
}

/// The loop that sums `op` of operands of the type `from`, in the type `to`, if there is one.
pub fn find(simd: Simd, op: Op, from: DType, to: DType) -> Option<Compiled<SumArgs>> {
    Some(match (op, from, to) {
        (Op::Multiply | Op::Square, _, DType::Float32) => simd.compile::<Products<f32, 64>>(),
        (Op::Multiply | Op::Square, _, DType::Float64) => simd.compile::<Products<f64, 32>>(),
        (Op::Cast, DType::Bool, DType::Int32 | DType::UInt32) => simd.compile::<Count<u32>>(),
        (Op::Cast, DType::Bool, DType::Int64 | DType::UInt64) => simd.compile::<Count<u64>>(),
        _ => return None,
    })
}

/// Each product is rounded, and they are added as a tree of runs in `N` lanes.
struct Products<T, const N: usize>(PhantomData<T>);

impl<T: Float, const N: usize> Loop for Products<T, N> {
    type Args = SumArgs;

    #[inline(always)]
    unsafe fn run<M: Machine>(args: &SumArgs) {
        // SAFETY: the arguments are valid.
        for (total, (x, y)) in unsafe { args.rows::<T, T>() } {
            let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<N>(), y.as_chunks::<N>());
            // These stay in memory, or the folds below would have each run kept in narrow vectors.
            let mut lanes = [T::of(0.0); N];
            let lanes = std::hint::black_box(&mut lanes);
            for (x, y) in x.chunks(RUN).zip(y.chunks(RUN)) {
                let mut run = [T::of(0.0); N];
                for (x, y) in x.iter().zip(y) {
                    keep_turns_apart();
                    for lane in 0..N {
                        run[lane] = run[lane] + x[lane] * y[lane];
                    }
                }
                for lane in 0..N {
                    lanes[lane] = lanes[lane] + run[lane];
                }
            }
            for (lane, (&x, &y)) in lanes.iter_mut().zip(x_rest.iter().zip(y_rest)) {
                *lane = *lane + x * y;
            }
            for half in [32, 16, 8, 4, 2, 1] {
                for lane in 0..if half < N { half } else { 0 } {
                    lanes[lane] = lanes[lane] + lanes[lane + half];
                }
            }
            *total = *total + lanes[0];
        }
    }
}

/// Counts bools in bytes, for as long as those can't wrap.
struct Count<T>(PhantomData<T>);

impl<T: From<u32> + AddAssign> Loop for Count<T> {
    type Args = SumArgs;

    #[inline(always)]
    unsafe fn run<M: Machine>(args: &SumArgs) {
        const LANES: usize = 64;
        // SAFETY: the arguments are valid.
        for (total, (row, _)) in unsafe { args.rows::<T, u8>() } {
            let (vectors, rest) = row.as_chunks::<LANES>();
            let mut count = rest.iter().map(|&byte| u32::from(byte != 0)).sum::<u32>();
            for run in vectors.chunks(u8::MAX.into()) {
                let mut lanes = [0u8; LANES];
                for vector in run {
                    keep_turns_apart();
                    for lane in 0..LANES {
                        lanes[lane] += vector[lane].min(1);
                    }
                }
                count += std::hint::black_box(lanes).iter().map(|&lane| u32::from(lane)).sum::<u32>();
            }
            *total += T::from(count);
        }
    }
}
