//! Factorisations and products that run on the host in place of a device.

mod policy;

use std::sync::atomic::Ordering::Relaxed;

use smelta_core::{Backend, Buffer, Elements, Problem, Product, Result};
use smelta_gpu::profile::{Family, family_on_trial};
use smelta_gpu::{Gpu, Loan};

use self::policy::{Job, Setting};
use crate::Device;
use crate::runtime::Runtime;
use crate::schedule::Offload;
use crate::settings::{Mode, settings};

/// Does a problem on a back end or in its place. If the vendor's library fails, it goes where it would without one.
///
/// # Safety
/// As for [`Primitives::factor`](smelta_core::Primitives::factor).
pub(crate) unsafe fn factor(
    runtime: &Runtime,
    problem: &Problem,
    inputs: &[Elements],
    outputs: &[&Buffer],
) -> Result<()> {
    let Problem { task, dtype, batch, rows, columns } = *problem;
    let widest = problem.inputs().iter().map(|part| part.columns).max().unwrap_or(columns);
    let job = Job { routine: task.name(), dtype, batch, sides: [rows, widest, problem.pivots()] };
    // SAFETY: the caller's promise is passed on.
    let on_device = || unsafe { runtime.backend.factor(problem, inputs, outputs) };
    let Some(gpu) = runtime.gpu() else { return on_device() };
    let mut host = offloading(gpu, job, || gpu.has_library_for(problem))?;
    if host.is_none() && gpu.has_library_for(problem) {
        // SAFETY: the caller's promise is passed on.
        if unsafe { gpu.factor_in_library(problem, inputs, outputs)? } {
            return Ok(());
        }
        host = offloading(gpu, job, || false)?;
    }
    let Some(host) = host else { return on_device() };
    let read = inputs.iter().zip(problem.inputs()).map(|(input, part)| {
        let start = input.offset * dtype.size();
        Loan { buffer: input.buffer, bytes: start..start + problem.bytes(part), is_read: true, is_written: false }
    });
    let filled = outputs.iter().zip(problem.outputs());
    let filled =
        filled.map(|(buffer, part)| Loan { buffer, bytes: 0..problem.bytes(part), is_read: false, is_written: true });
    // SAFETY: the loans are the problem's own bytes, and the host's buffers have them in the same places.
    unsafe {
        gpu.lend(&read.chain(filled).collect::<Vec<_>>(), host, |buffers| {
            let (read, filled) = buffers.split_at(inputs.len());
            let inputs: Vec<_> = inputs.iter().zip(read).map(|(&input, buffer)| Elements { buffer, ..input }).collect();
            host.factor(problem, &inputs, &filled.iter().collect::<Vec<_>>())
        })
    }
}

impl Offload for Gpu {
    unsafe fn multiply_anywhere(&self, product: &Product, buffers: &[&Buffer], first_output: usize) -> Result<()> {
        let sides = [product.rows(), product.columns(), product.depth];
        let job = Job { routine: "matmul", dtype: product.dtype, batch: product.batch().iter().product(), sides };
        let Some(host) = offloading(self, job, || false)? else {
            // SAFETY: the caller's promise is passed on.
            return unsafe { self.multiply(product, buffers) };
        };
        // A store may cover only part of its buffer, so each is read too.
        let loan = |(nth, &buffer): (usize, _)| Loan {
            buffer,
            bytes: 0..Buffer::capacity(buffer),
            is_read: true,
            is_written: nth >= first_output,
        };
        let loans: Vec<_> = buffers.iter().enumerate().map(loan).collect();
        // SAFETY: the host's buffers stand for the whole of the device's.
        unsafe { self.lend(&loans, host, |buffers| host.multiply(product, &buffers.iter().collect::<Vec<_>>())) }
    }
}

/// The host, if a job should go there from the device. That is counted and logged.
fn offloading(gpu: &Gpu, job: Job, has_library: impl Fn() -> bool) -> Result<Option<&'static dyn Backend>> {
    let mode = match family_on_trial() {
        None => settings()?.offload,
        Some(Family::Offload) => Mode::Auto,
        Some(_) => Mode::Never,
    };
    let (cpu, Job { routine, dtype, batch, sides }) = (Device::cpu(), job);
    let setting = Setting {
        mode,
        device: gpu.info(),
        system: std::env::consts::OS,
        host_threads: cpu.info().compute_units,
        has_library: mode == Mode::Auto && has_library(),
        prefers_host: gpu.profiles().prefers_host(routine, dtype, batch, job.work()),
    };
    let Some(reason) = policy::reason(job, setting) else { return Ok(None) };
    let (device, how) = (gpu.info().id(), if gpu.lends_in_place() { "in place" } else { "on copies" });
    let [rows, columns, _] = sides;
    tracing::info!(target: "smelta::offloads", "{device}: {routine} of {batch} {dtype} {rows}x{columns} runs on the host, {how}: {reason}");
    gpu.counters().offloads.fetch_add(1, Relaxed);
    Ok(Some(&*cpu.runtime()?.backend))
}

/// Counts and logs a function that another library ran on the host, on copies of so many bytes.
pub fn note_offload(name: &str, device: &Device, bytes: usize) -> Result<()> {
    tracing::info!(target: "smelta::offloads", "{device}: {name} runs on the host, on copies of {bytes} bytes");
    device.runtime()?.backend.counters().offloads.fetch_add(1, Relaxed);
    Ok(())
}
