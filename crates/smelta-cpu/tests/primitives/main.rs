//! The primitives on the CPU back end, at every SIMD level and on one thread and several, against plain code.

mod data;
mod histogram;
mod indexed;
mod lookup;
mod producer;
mod product;
mod scan;
mod select;
mod sort;
mod team;

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use smelta_core::{Backend, DeviceInfo};
use smelta_cpu::{Cpu, Simd};

fn open(simd: Simd, threads: usize, memory_limit: Option<usize>) -> Cpu {
    static INFO: LazyLock<DeviceInfo> = LazyLock::new(|| Cpu::describe(None));
    Cpu::new(DeviceInfo { driver: simd.name().into(), compute_units: threads, ..INFO.clone() }, memory_limit)
}

/// Every level on one thread and on three, and the best on more threads than most work has tasks.
fn devices() -> Vec<Cpu> {
    let choices = Simd::available().flat_map(|simd| [(simd, 1), (simd, 3)]).chain([(Simd::best(), 9)]);
    choices.map(|(simd, threads)| open(simd, threads, None)).collect()
}

/// Checks that a primitive gives what is expected on each device, in one launch.
fn check<T: PartialEq>(devices: &[Cpu], case: impl std::fmt::Debug, expected: &T, run: impl Fn(&Cpu) -> T) {
    for cpu in devices {
        let launches = cpu.counters().launches.load(Relaxed);
        assert!(run(cpu) == *expected, "{case:?} with {} on {} threads", cpu.info().driver, cpu.info().compute_units);
        assert_eq!(cpu.counters().launches.load(Relaxed), launches + 1);
    }
}
