//! Kernels on the CPU back end, at every SIMD level, against naive evaluation.

mod builder;
mod fixed;
mod random;
mod reference;

use smelta_core::{Backend, Buffer, DeviceInfo, Kernel};
use smelta_cpu::{Cpu, Simd};

fn open(simd: Simd, threads: usize) -> Cpu {
    Cpu::new(DeviceInfo { driver: simd.name().into(), ..Cpu::describe(Some(threads)) }, None)
}

/// Runs a kernel on copies of `memory`, and returns what they hold afterwards.
fn run(cpu: &Cpu, kernel: &Kernel, memory: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let upload = |bytes: &Vec<u8>| {
        let mut buffer = cpu.pool().allocate(bytes.len()).unwrap();
        cpu.write(&mut buffer, bytes).unwrap();
        buffer
    };
    let buffers: Vec<Buffer> = memory.iter().map(upload).collect();
    let mut kernel = kernel.clone();
    kernel.normalize();
    // SAFETY: the builder sizes each buffer for its accesses.
    unsafe { cpu.run(&kernel, &buffers.iter().collect::<Vec<_>>()) }.unwrap();
    let mut after = memory.to_vec();
    buffers.iter().zip(&mut after).for_each(|(buffer, bytes)| cpu.read(buffer, 0, bytes).unwrap());
    after
}
