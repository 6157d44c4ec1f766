//! Builds each kernel once.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smelta_core::{Program, Result, error};
use smelta_driver::{Driver, Function};

use crate::disk_cache::{DiskCache, Key};
use crate::fused::Variant;
use crate::routine::Routine;

/// Past this many programs the cache starts afresh, and those still in use come back from disk.
const MAX_PROGRAMS: usize = 4096;

type Variants = Vec<(Variant, Arc<Slot>)>;

pub(crate) struct KernelCache {
    programs: Mutex<FxHashMap<Program, Variants>>,
    /// The hashes of the programs that [`KernelCache::is_news`] has been asked about.
    heard_of: Mutex<FxHashSet<u64>>,
    routines: Mutex<FxHashMap<Routine, Arc<Slot>>>,
    disk: DiskCache,
}

/// One kernel. A thread that needs it waits only for its own build, and a failed build is tried again.
#[derive(Default)]
pub(crate) struct Slot {
    function: OnceLock<Box<dyn Function>>,
    building: Mutex<()>,
}

impl Slot {
    pub fn is_built(&self) -> bool {
        self.function.get().is_some()
    }
}

impl KernelCache {
    pub fn new(disk: DiskCache) -> Self {
        Self { programs: Mutex::default(), heard_of: Mutex::default(), routines: Mutex::default(), disk }
    }

    /// A quick guess at whether a program has yet to be built: true the first time that it is asked.
    pub fn is_news(&self, program: &Program) -> bool {
        let mut heard_of = self.heard_of.lock().unwrap_or_else(PoisonError::into_inner);
        if heard_of.len() >= MAX_PROGRAMS {
            heard_of.clear();
        }
        heard_of.insert(FxBuildHasher.hash_one(program))
    }

    pub fn slot(&self, program: &Program, variant: &Variant) -> Arc<Slot> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, slot)) =
            programs.get(program).and_then(|built| built.iter().find(|(known, _)| known == variant))
        {
            return slot.clone();
        }
        let evicted = (programs.len() >= MAX_PROGRAMS).then(|| std::mem::take(&mut *programs));
        let slot = Arc::<Slot>::default();
        programs.entry(program.clone()).or_default().push((variant.clone(), slot.clone()));
        // Unloading waits for the device, which other threads needn't do.
        drop((programs, evicted));
        slot
    }

    pub fn routine_slot(&self, routine: &Routine) -> Arc<Slot> {
        let mut routines = self.routines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(slot) = routines.get(routine) {
            return slot.clone();
        }
        let evicted = (routines.len() >= MAX_PROGRAMS).then(|| std::mem::take(&mut *routines));
        let slot = routines.entry(routine.clone()).or_default().clone();
        drop((routines, evicted));
        slot
    }

    /// The slot's kernel, from the disk or the compiler if this is its first use.
    pub fn function<'a>(
        &self,
        slot: &'a Slot,
        driver: &dyn Driver,
        compiles: &AtomicU64,
        entry: &str,
        source: impl FnOnce() -> Result<String>,
    ) -> Result<&'a dyn Function> {
        if slot.function.get().is_none() {
            let _building = slot.building.lock().unwrap_or_else(PoisonError::into_inner);
            if slot.function.get().is_none() {
                let source = source()?;
                _ = slot.function.set(with_deep_stack(|| self.build(driver, compiles, entry, &source))?);
            }
        }
        Ok(slot.function.get().expect("it has just been built").as_ref())
    }

    fn build(&self, driver: &dyn Driver, compiles: &AtomicU64, entry: &str, source: &str) -> Result<Box<dyn Function>> {
        let (start, device) = (Instant::now(), driver.info());
        tracing::trace!(target: "smelta::source", "for {}:\n{source}", device.id());
        let key =
            Key::new(&[&device.api.to_string(), &device.name, &device.driver, driver.build_options(), entry, source]);
        // SAFETY: the entry's checksum shows it intact, and its key names this device and driver.
        if let Some(Ok(function)) = self.disk.get(&key).map(|binary| unsafe { driver.load(&binary, entry) }) {
            tracing::debug!(target: "smelta::builds", "loaded a kernel for {} in {:.1?}", device.id(), start.elapsed());
            return Ok(function);
        }
        let function = driver.build(source, entry)?;
        compiles.fetch_add(1, Relaxed);
        // Some drivers compile again to give a binary.
        match self.disk.has_folder().then(|| function.binary()) {
            Some(Ok(binary)) => self.disk.put(&key, &binary),
            Some(Err(error)) => tracing::debug!(target: "smelta::builds", "a kernel can't be cached: {error}"),
            None => tracing::warn!("the kernel cache has no folder, and none can be made"),
        }
        tracing::debug!(target: "smelta::builds", "compiled a kernel for {} in {:.1?}", device.id(), start.elapsed());
        Ok(function)
    }
}

/// Calls `build` on each of `kernels`, on all cores.
pub(crate) fn side_by_side<T: Sync>(kernels: &[T], build: impl Fn(&T) + Sync) {
    let next = AtomicUsize::new(0);
    let build_some = || std::iter::from_fn(|| kernels.get(next.fetch_add(1, Relaxed))).for_each(&build);
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(kernels.len());
    std::thread::scope(|scope| {
        (1..threads).for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, build_some));
        build_some();
    });
}

/// Compilers recurse deeply, and the thread that first needs a kernel may have a small stack.
fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().name("smelta-build".into()).stack_size(64 << 20).spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| error!(Build, "no thread could be started to build a kernel: {cause}"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
