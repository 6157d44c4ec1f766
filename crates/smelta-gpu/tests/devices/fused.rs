//! Fused kernels on a driver that misbehaves.

use smelta_core::{Access, Backend, DType, ErrorKind, Instr, Kernel, Program, Reduction, Result, Store};
use smelta_gpu::Gpu;

use crate::{Faults, on_each_device};

/// Sums the numbers below `count` on the device.
fn sum_below(gpu: &Gpu, count: u32) -> Result<u32> {
    let mut program = Program::default();
    let operand = program.push(DType::UInt32, Instr::Load { access: 0, nth: 0 });
    let value = program.push(DType::UInt32, Instr::Reduce { op: Reduction::Sum, operand });
    program.stores.push(Store { access: 1, value });
    let access = |buffer, stride| Access { buffer: Some(buffer), strides: vec![stride].into(), ..Access::default() };
    let (extents, accesses) = (vec![count as usize].into(), vec![access(0, 1), access(1, 0)]);
    let kernel = Kernel { program, extents, row_start: 0, accesses, scalars: vec![] };

    let bytes: Vec<u8> = (0..count).flat_map(u32::to_le_bytes).collect();
    let (mut input, output) = (gpu.pool().allocate(bytes.len())?, gpu.pool().allocate(4)?);
    gpu.write(&mut input, &bytes)?;
    // SAFETY: the kernel reads `count` words of the input, and writes one of the output.
    unsafe { gpu.run(&kernel, &[&input, &output])? };
    let mut sum = [0; 4];
    gpu.read(&output, 0, &mut sum)?;
    Ok(u32::from_le_bytes(sum))
}

#[test]
fn a_kernels_own_limit_on_its_groups_is_kept() {
    on_each_device(
        || Faults { group_limit: Some(64), ..Faults::default() },
        |gpu| assert_eq!([301, 90_000].map(|count| sum_below(gpu, count).unwrap()), [45_150, 4_049_955_000]),
    );
}

#[test]
fn a_failed_build_is_reported_with_its_log_and_tried_again() {
    on_each_device(
        || Faults { spoils_source: true.into(), ..Faults::default() },
        |gpu| {
            let error = sum_below(gpu, 10).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Build);
            assert!([&gpu.info().id(), "no_such_type"].iter().all(|part| error.to_string().contains(part)), "{error}");
            assert_eq!(sum_below(gpu, 10).unwrap(), 45);
        },
    );
}

#[test]
fn a_call_that_lacks_memory_is_tried_again_once_spare_buffers_are_freed() {
    // After the spare buffer's allocation come two more, an upload, a build, a launch and a download.
    for call in 1..=6 {
        on_each_device(
            || Faults { failing: Some((call..call + 1, ErrorKind::OutOfMemory)).into(), ..Faults::default() },
            |gpu| {
                drop(gpu.pool().allocate(1 << 20).unwrap());
                assert_eq!(sum_below(gpu, 10).unwrap(), 45);
            },
        );
    }
}
