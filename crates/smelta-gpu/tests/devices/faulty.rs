//! A real driver that is made to misbehave.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smelta_core::{Api, DeviceInfo, Result, bail};
use smelta_driver::{Driver, Function, Memory};
use smelta_gpu::{DiskCache, Gpu};

#[derive(Default)]
pub struct Faults {
    /// The limit that each kernel puts on its groups.
    pub group_limit: Option<usize>,
    /// Changes what the device says of itself.
    pub disguise: Option<fn(&mut DeviceInfo)>,
    /// Each of these happens once.
    pub spoils_source: AtomicBool,
    pub launch_lacks_memory: AtomicBool,
}

struct Faulty<T: ?Sized>(Arc<Faults>, Box<T>, DeviceInfo);

// SAFETY, for both traits: each call passes its caller's promise on to the real driver.
#[allow(unsafe_op_in_unsafe_fn)]
impl Driver for Faulty<dyn Driver> {
    fn info(&self) -> &DeviceInfo {
        &self.2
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
        Ok(Box::new(Faulty(self.0.clone(), self.1.build(&format!("{source}{extra}"), entry)?, self.2.clone())))
    }

    unsafe fn load(&self, binary: &[u8], entry: &str) -> Result<Box<dyn Function>> {
        Ok(Box::new(Faulty(self.0.clone(), self.1.load(binary, entry)?, self.2.clone())))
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

pub fn on_each_device(faults: impl Fn() -> Faults, test: impl Fn(&Gpu)) {
    for info in [Api::Cuda, Api::OpenCl].into_iter().filter_map(|api| smelta_driver::discover(api).ok()).flatten() {
        let cache = tempfile::tempdir().unwrap();
        let (faults, mut disguised) = (faults(), info.clone());
        faults.disguise.inspect(|disguise| disguise(&mut disguised));
        let driver = Faulty(Arc::new(faults), smelta_driver::open(&info).unwrap(), disguised);
        test(&Gpu::with_driver(Arc::new(driver), None, DiskCache::at(cache.path(), 1 << 30)));
    }
}
