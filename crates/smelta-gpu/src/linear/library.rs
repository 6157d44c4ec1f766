//! Factorisations that the vendor's library makes, one matrix at a time, between copies to and from column-major order.

use std::sync::atomic::Ordering::Relaxed;

use smelta_core::{Api, Backend, Buffer, Elements, ErrorKind, Problem, Result, Task, bail};
use smelta_driver::{Call, Columns, Lapack, Memory};

use super::Operands;
use super::steps::{Fill, Fills, LOWER, Steps, UPPER, WHOLE};
use super::view::View;
use crate::Gpu;
use crate::backend::log_fallback;
use crate::product::LibraryProfile;
use crate::script::Place;

impl Gpu {
    /// Whether the vendor's library would take a problem. Asking may load it.
    pub fn has_library_for(&self, problem: &Problem) -> bool {
        self.library_for(problem).is_some()
    }

    /// The vendor's library, if it is there and is the faster on this problem.
    fn library_for(&self, problem: &Problem) -> Option<&dyn Lapack> {
        let is_possible = self.info().api == Api::Cuda
            && !matches!(problem.task, Task::Triangular { .. } | Task::Eig { .. })
            && problem
                .inputs()
                .into_iter()
                .chain(problem.outputs())
                .all(|part| View::pitch(part.rows) * part.columns < 1 << 31);
        (is_possible && self.profiles().picker().peek::<LibraryProfile>(LibraryProfile::key_of(problem)).is_faster)
            .then(|| self.lapack())
            .flatten()
    }

    /// Has the vendor's library do a problem that it would take, and says whether it did. It works on copies, so
    /// the inputs outlast its failure, and another way can fill the outputs.
    ///
    /// # Safety
    /// As for [`Primitives::factor`](smelta_core::Primitives::factor).
    pub unsafe fn factor_in_library(
        &self,
        problem: &Problem,
        inputs: &[Elements],
        outputs: &[&Buffer],
    ) -> Result<bool> {
        let Some(library) = self.library_for(problem) else { return Ok(false) };
        // SAFETY: the caller's promise is passed on.
        match unsafe { self.call_library(library, problem, &Operands::of(problem, inputs, outputs)) } {
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            outcome => Ok(outcome.inspect_err(log_fallback).is_ok()),
        }
    }

    /// # Safety
    /// The operands are the problem's, on this device.
    unsafe fn call_library(&self, library: &dyn Lapack, problem: &Problem, operands: &Operands) -> Result<()> {
        let (Operands { inputs, outputs }, size) = (operands, problem.rows);
        let mut job = Job { gpu: self, library, problem, buffers: Vec::new() };
        let statuses = match problem.task {
            Task::Cholesky => outputs[1].place,
            _ => job.allocate(size_of::<i32>())?,
        };
        match problem.task {
            Task::Lu | Task::Solve { .. } => {
                let (work, pivots) =
                    (job.copy_of(inputs[0], WHOLE)?, job.allocate(problem.pivots() * size_of::<i32>())?);
                let pivots_of = |nth: usize| address(pivots, nth * problem.pivots() * size_of::<i32>());
                job.call(statuses, |nth| Call::Lu { a: job.columns(work, nth), pivots: pivots_of(nth) })?;
                let Some(&sides) = inputs.get(1) else {
                    return job.steps(|steps| {
                        steps.copy(work, outputs[0], WHOLE);
                        steps.row_order(pivots, work, outputs[1].place, outputs[2].place);
                    });
                };
                let sides = job.copy_of(sides, WHOLE)?;
                job.call(statuses, |nth| Call::Solve {
                    a: job.columns(work, nth),
                    pivots: pivots_of(nth),
                    b: job.columns(sides, nth),
                })?;
                job.steps(|steps| {
                    steps.copy(sides, outputs[0], WHOLE);
                    steps.clear_failures(outputs[1].place);
                    steps.note_failures(work, false, outputs[1].place);
                })
            }
            Task::Cholesky => {
                let work = job.copy_of(inputs[0], LOWER)?;
                job.call(statuses, |nth| Call::Cholesky { a: job.columns(work, nth) })?;
                job.steps(|steps| {
                    steps.copy(work, outputs[0], LOWER);
                    steps.note_failures(work, true, statuses);
                })
            }
            Task::Qr { q_columns } => {
                let room = job.matrices(size, problem.columns.max(q_columns))?;
                let [work, q] = [problem.columns, q_columns].map(|columns| room.part(0..size, 0..columns));
                let bytes = problem.pivots() * problem.dtype.size();
                let scales = job.allocate(bytes)?;
                job.steps(|steps| steps.copy(inputs[0], work, WHOLE))?;
                job.call(statuses, |nth| Call::Qr { a: job.columns(work, nth), scales: address(scales, nth * bytes) })?;
                job.steps(|steps| steps.copy(work, outputs[0], UPPER))?;
                let Some(&output) = outputs.get(1) else { return Ok(()) };
                let count = problem.pivots();
                job.call(statuses, |nth| Call::FormQ {
                    a: job.columns(q, nth),
                    scales: address(scales, nth * bytes),
                    count,
                })?;
                job.steps(|steps| steps.copy(q, output, WHOLE))
            }
            Task::Eigh { wants_vectors } => {
                let work = job.copy_of(inputs[0], [Fill::Same, Fill::RealPart, Fill::Zero])?;
                job.call(statuses, |nth| Call::Eigh {
                    a: job.columns(work, nth),
                    values: job.values(outputs[0], nth),
                    wants_vectors,
                })?;
                job.check_convergence(statuses)?;
                job.steps(|steps| outputs[1..].iter().for_each(|&vectors| steps.copy(work, vectors, WHOLE)))
            }
            Task::Svd { wants_vectors } => {
                // A row-major matrix is its transpose to the library, whose U and Vᴴ are then ours the other way round.
                let work = job.copy_of(inputs[0].transposed(), WHOLE)?;
                let vectors = |nth| [2, 1].map(|which| job.columns(outputs[which].transposed(), nth));
                job.call(statuses, |nth| Call::Svd {
                    a: job.columns(work, nth),
                    values: job.values(outputs[0], nth),
                    vectors: wants_vectors.then(|| vectors(nth)),
                })?;
                job.check_convergence(statuses)
            }
            Task::Triangular { .. } | Task::Eig { .. } => unreachable!("the library isn't asked for these"),
        }
    }
}

/// One problem on its way through the library. Every view and place that it is given is the problem's or its own.
struct Job<'a> {
    gpu: &'a Gpu,
    library: &'a dyn Lapack,
    problem: &'a Problem,
    buffers: Vec<Buffer>,
}

impl Job<'_> {
    /// Room for `bytes` for each matrix.
    fn allocate(&mut self, bytes: usize) -> Result<Place> {
        self.buffers.push(self.gpu.pool().allocate(self.problem.batch * bytes)?);
        Ok((&self.buffers[self.buffers.len() - 1]).into())
    }

    fn matrices(&mut self, rows: usize, columns: usize) -> Result<View> {
        Ok(View::column_major(self.allocate(View::pitch(rows) * columns * self.problem.dtype.size())?, rows, columns))
    }

    fn copy_of(&mut self, source: View, fills: Fills) -> Result<View> {
        let copy = self.matrices(source.rows, source.columns)?;
        self.steps(|steps| steps.copy(source, copy, fills)).map(|()| copy)
    }

    fn steps(&self, write: impl Fn(&mut Steps)) -> Result<()> {
        let Problem { dtype, batch, .. } = *self.problem;
        // SAFETY: steps stay within their views.
        let performed = unsafe {
            self.gpu.perform(|script| {
                write(&mut Steps { script, dtype, batch });
                []
            })
        };
        performed.map(|[]| ())
    }

    /// Makes a call for each matrix.
    fn call(&self, statuses: Place, call: impl Fn(usize) -> Call) -> Result<()> {
        let (library, dtype) = (self.library, self.problem.dtype);
        // SAFETY: each call reaches its own matrix's part of the views, and a workspace of the size that it asks for.
        unsafe {
            let bytes = library.workspace_bytes(dtype, &call(0))?;
            let workspace = self.gpu.pool().allocate(bytes)?;
            (0..self.problem.batch).try_for_each(|nth| {
                let status = address(statuses, nth * size_of::<i32>());
                // It may have overwritten its matrix, so it isn't tried again.
                library.run(dtype, &call(nth), (workspace.memory(), bytes), status)?;
                self.gpu.counters().launches.fetch_add(1, Relaxed);
                Ok(())
            })
        }
    }

    fn columns(&self, view: View, nth: usize) -> Columns {
        let start = (view.offset + nth as isize * view.batch_stride) as usize * self.problem.dtype.size();
        Columns {
            memory: address(view.place, start),
            rows: view.rows,
            columns: view.columns,
            pitch: view.column_stride as usize,
        }
    }

    fn values(&self, view: View, nth: usize) -> Memory {
        address(view.place, nth * view.columns * self.problem.dtype.real().size())
    }

    fn check_convergence(&self, statuses: Place) -> Result<()> {
        let buffer = self.buffers.iter().find(|&buffer| Place::from(buffer) == statuses).expect("they are the job's");
        let mut words = vec![0_i32; self.problem.batch];
        self.gpu.read(buffer, 0, bytemuck::cast_slice_mut(&mut words))?;
        if let Some(nth) = words.iter().position(|&status| status != 0) {
            let name = self.problem.task.name();
            bail!(Driver, "{name}: cuSOLVER didn't converge on matrix {nth}");
        }
        Ok(())
    }
}

fn address(place: Place, bytes: usize) -> Memory {
    let Place::Given(memory) = place else { unreachable!("the library is given buffers that exist") };
    memory + bytes as Memory
}
