//! Factorisations, on faer. As in NumPy, single precision is widened and the results are rounded.

mod eig;
mod elimination;
mod operand;
mod qr;
mod spectral;
mod workspace;

use std::sync::OnceLock;

use faer::Par;
use num_complex::Complex;
use smelta_core::{Backend, Buffer, Elements, ErrorKind, Problem, Result, Task};

use self::operand::{Number, Operand};
use self::workspace::Workspace;
use crate::{Cpu, Team, nth_piece, packing};

/// A matrix of fewer multiplications than this isn't worth sharing among threads. Smaller ones are handed out that much at a time.
const SHARED_WORK: usize = 1 << 22;
const CHUNK_WORK: usize = 1 << 17;
/// With less work than this, faer packs no factors.
const PACKED_WORK: usize = 1 << 10;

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
        let space = Workspace { pool: cpu.pool(), par };
        match problem.dtype.is_complex() {
            true => factor::<Complex<f64>>(problem.task, &operands, space),
            false => factor::<f64>(problem.task, &operands, space),
        }
    };

    let widest = operands.iter().map(|(_, part)| part.columns).max().unwrap_or(1);
    let work = (problem.rows * widest).saturating_mul(problem.pivots());
    let prepare_thread = || if work >= PACKED_WORK { packing::claim(cpu.pool()) } else { Ok(()) };
    prepare_thread()?;
    if work >= SHARED_WORK && problem.batch < cpu.threads.count() {
        return cpu.threads.within(
            || prepare_thread().is_ok(),
            |threads| {
                (0..problem.batch)
                    .try_for_each(|nth| factor(nth, if threads > 1 { Par::rayon(threads) } else { Par::Seq }))
            },
        );
    }
    let chunk = CHUNK_WORK.div_ceil(work + 256);
    let share_among = |team: Team| {
        let failure = OnceLock::new();
        team.deal(problem.batch.div_ceil(chunk), &|chunks| {
            if prepare_thread().is_ok() {
                let mut matrices = chunks.flat_map(|nth| nth_piece(nth, chunk, problem.batch));
                _ = matrices.try_for_each(|nth| factor(nth, Par::Seq)).map_err(|error| failure.set(error));
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    };
    match share_among(Team::of(cpu)) {
        // There may be room for one matrix at a time.
        Err(error) if error.kind() == ErrorKind::OutOfMemory && problem.batch > 1 => {
            share_among(Team::of(cpu).at_most(1))
        }
        outcome => outcome,
    }
}

/// The operands are one matrix's inputs and then its outputs.
fn factor<T: Number>(task: Task, operands: &[Operand], space: Workspace) -> Result<()> {
    let (a, rest) = operands.split_first().expect("every task has a matrix");
    match task {
        Task::Lu => elimination::lu::<T>(a, rest, space),
        Task::Solve { .. } => elimination::solve::<T>(a, rest, space),
        Task::Triangular { is_lower, has_unit_diagonal, .. } => {
            elimination::triangular::<T>(a, is_lower, has_unit_diagonal, rest, space)
        }
        Task::Cholesky => elimination::cholesky::<T>(a, rest, space),
        Task::Qr { .. } => qr::qr::<T>(a, rest, space),
        Task::Eigh { .. } => spectral::eigh::<T>(a, rest, space),
        Task::Svd { .. } => spectral::svd::<T>(a, rest, space),
        Task::Eig { .. } => eig::eig(a, T::IS_REAL, rest, space),
    }
}
