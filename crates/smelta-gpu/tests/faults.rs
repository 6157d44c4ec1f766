//! The back end on a real driver that is made to misbehave.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smelta_core::{
    Access, Api, Backend, DType, DeviceInfo, ErrorKind, Instr, Kernel, Program, Reduction, Result, Store, bail,
};
use smelta_driver::{Driver, Function, Memory};
use smelta_gpu::{DiskCache, Gpu};

#[derive(Default)]
struct Faults {
    /// The limit that each kernel puts on its groups.
    group_limit: Option<usize>,
    /// Each of these happens once.
    spoils_source: AtomicBool,
    launch_lacks_memory: AtomicBool,
}

struct Faulty<T: ?Sized>(Arc<Faults>, Box<T>);

// SAFETY, for both traits: each call passes its caller's promise on to the real driver.
#[allow(unsafe_op_in_unsafe_fn)]
impl Driver for Faulty<dyn Driver> {
    fn info(&self) -> &DeviceInfo {
        self.1.info()
    }

    fn build_options(&self) -> &str {
        self.1.build_options()
    }

    fn allocate(&self, bytes: usize) -> Result<Memory> {
        self.1.allocate(bytes)
    }

    unsafe fn free(&self, memory: Memory) {
        self.1.free(memory)
    }

    unsafe fn upload(&self, memory: Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        self.1.upload(memory, offset, bytes)
    }

    unsafe fn download(&self, memory: Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.1.download(memory, offset, bytes)
    }

    fn build(&self, source: &str, entry: &str) -> Result<Box<dyn Function>> {
        let extra = if self.0.spoils_source.swap(false, Relaxed) { "no_such_type x;" } else { "" };
        Ok(Box::new(Faulty(self.0.clone(), self.1.build(&format!("{source}{extra}"), entry)?)))
    }

    unsafe fn load(&self, binary: &[u8], entry: &str) -> Result<Box<dyn Function>> {
        Ok(Box::new(Faulty(self.0.clone(), self.1.load(binary, entry)?)))
    }

    fn synchronize(&self) -> Result<()> {
        self.1.synchronize()
    }
}

#[allow(unsafe_op_in_unsafe_fn)]
impl Function for Faulty<dyn Function> {
    fn max_group_size(&self) -> usize {
        self.1.max_group_size().min(self.0.group_limit.unwrap_or(usize::MAX))
    }

    fn binary(&self) -> Result<Vec<u8>> {
        self.1.binary()
    }

    unsafe fn launch_with(&self, groups: usize, group_size: usize, arguments: &[&[u8]]) -> Result<()> {
        assert!(group_size <= self.max_group_size());
        if self.0.launch_lacks_memory.swap(false, Relaxed) {
            bail!(OutOfMemory, "no room for the launch");
        }
        self.1.launch_with(groups, group_size, arguments)
    }
}

fn on_each_device(faults: impl Fn() -> Faults, test: impl Fn(&Gpu)) {
    for info in [Api::Cuda, Api::OpenCl].into_iter().filter_map(|api| smelta_driver::discover(api).ok()).flatten() {
        let cache = tempfile::tempdir().unwrap();
        let driver = Faulty(Arc::new(faults()), smelta_driver::open(&info).unwrap());
        test(&Gpu::with_driver(Arc::new(driver), None, DiskCache::at(cache.path(), 1 << 30)));
    }
}

/// Sums the numbers below `count` on the device.
fn sum_below(gpu: &Gpu, count: u32) -> Result<u32> {
    let mut program = Program::default();
    let operand = program.push(DType::UInt32, Instr::Load { access: 0, nth: 0 });
    let value = program.push(DType::UInt32, Instr::Reduce { op: Reduction::Sum, operand });
    program.stores.push(Store { access: 1, value });
    let access =
        |buffer, stride| Access { buffer: Some(buffer), offset: 0, strides: vec![stride].into(), inner_stride: 0 };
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
fn a_launch_that_lacks_memory_is_tried_again_once_spare_buffers_are_freed() {
    on_each_device(
        || Faults { launch_lacks_memory: true.into(), ..Faults::default() },
        |gpu| {
            drop(gpu.pool().allocate(1 << 20).unwrap());
            assert_eq!(sum_below(gpu, 10).unwrap(), 45);
        },
    );
}
