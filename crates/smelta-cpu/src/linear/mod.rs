//! Factorisations, on faer. As in NumPy, single precision is widened and the results are rounded.

mod eig;
mod elimination;
mod operand;
mod qr;
mod spectral;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use num_complex::Complex;
use smelta_core::{Buffer, Elements, Problem, Result, Task, error};

use self::operand::{Number, Operand};
use crate::Cpu;

/// A matrix of fewer multiplications than this isn't worth sharing among threads. Smaller ones are handed out that much at a time.
const SHARED_WORK: usize = 1 << 22;
const CHUNK_WORK: usize = 1 << 17;

/// # Safety
/// As for [`Primitives::factor`](smelta_core::Primitives::factor).
pub unsafe fn run(cpu: &Cpu, problem: &Problem, inputs: &[Elements], outputs: &[&Buffer]) -> Result<()> {
    let starts = inputs.iter().map(|input| input.buffer.memory() as usize + input.offset * input.dtype.size());
    let starts = starts.chain(outputs.iter().map(|output| output.memory() as usize));
    let operands: Vec<_> = starts.zip(problem.inputs().into_iter().chain(problem.outputs())).collect();
    let factor = |nth: usize, par: Par| {
        // SAFETY: the caller vouches for the buffers, and each matrix of the batch is taken once.
        let operands: Vec<_> =
            operands.iter().map(|&(start, part)| unsafe { Operand::new(start, part, nth) }).collect();
        match problem.dtype.is_complex() {
            true => factor::<Complex<f64>>(problem.task, &operands, par),
            false => factor::<f64>(problem.task, &operands, par),
        }
    };

    let widest = operands.iter().map(|(_, part)| part.columns).max().unwrap_or(1);
    let work = (problem.rows * widest).saturating_mul(problem.pivots());
    if work >= SHARED_WORK && problem.batch < cpu.threads.count() {
        return cpu.threads.within(|threads| {
            (0..problem.batch).try_for_each(|nth| factor(nth, if threads > 1 { Par::rayon(threads) } else { Par::Seq }))
        });
    }
    let (chunk, next, failure) = (CHUNK_WORK.div_ceil(work + 256), AtomicUsize::new(0), OnceLock::new());
    cpu.threads.share(problem.batch.div_ceil(chunk), &|| {
        let firsts =
            std::iter::repeat_with(|| next.fetch_add(chunk, Relaxed)).take_while(|&first| first < problem.batch);
        let mut matrices = firsts.flat_map(|first| first..problem.batch.min(first + chunk));
        _ = matrices.try_for_each(|nth| factor(nth, Par::Seq)).map_err(|error| failure.set(error));
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// The operands are one matrix's inputs and then its outputs.
fn factor<T: Number>(task: Task, operands: &[Operand], par: Par) -> Result<()> {
    let (a, rest) = operands.split_first().expect("every task has a matrix");
    match task {
        Task::Lu => elimination::lu::<T>(a, rest, par),
        Task::Solve { .. } => elimination::solve::<T>(a, rest, par),
        Task::Triangular { is_lower, has_unit_diagonal, .. } => {
            elimination::triangular::<T>(a, is_lower, has_unit_diagonal, rest, par)
        }
        Task::Cholesky => elimination::cholesky::<T>(a, rest, par),
        Task::Qr { .. } => qr::qr::<T>(a, rest, par),
        Task::Eigh { .. } => spectral::eigh::<T>(a, rest, par),
        Task::Svd { .. } => spectral::svd::<T>(a, rest, par),
        Task::Eig { .. } => eig::eig(a, T::IS_REAL, rest, par),
    }
}

fn with_scratch<R>(need: StackReq, work: impl FnOnce(&mut MemStack) -> R) -> Result<R> {
    let mut memory =
        MemBuffer::try_new(need).map_err(|_| error!(OutOfMemory, "out of memory on cpu for a factorisation"))?;
    Ok(work(MemStack::new(&mut memory)))
}
