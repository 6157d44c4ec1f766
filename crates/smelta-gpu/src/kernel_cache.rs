//! Builds each kernel once.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use rustc_hash::FxBuildHasher;
use smelta_core::{Program, Recent, Result, error};
use smelta_driver::{Driver, Function};

use crate::disk_cache::{DiskCache, Key};
use crate::fused::Variant;
use crate::routine::Routine;

/// The most programs, and the most routines. One that was forgotten comes back from disk.
const MAX_PROGRAMS: usize = 4096;

type Variants = Vec<(Variant, Arc<Slot>)>;

pub(crate) struct KernelCache {
    programs: Mutex<Recent<Program, Variants>>,
    /// The hashes of the programs that [`KernelCache::is_new`] has been asked about.
    seen: Mutex<Recent<u64, ()>>,
    routines: Mutex<Recent<Routine, Arc<Slot>>>,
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

    pub fn built(&self) -> &dyn Function {
        self.function.get().expect("it has been built").as_ref()
    }
}

impl KernelCache {
    pub fn new(disk: DiskCache) -> Self {
        let (programs, seen, routines) =
            (Recent::new(MAX_PROGRAMS), Recent::new(MAX_PROGRAMS), Recent::new(MAX_PROGRAMS));
        Self { programs: programs.into(), seen: seen.into(), routines: routines.into(), disk }
    }

    /// A quick guess at whether a program has yet to be built: true the first time that it is asked.
    pub fn is_new(&self, program: &Program) -> bool {
        let (hash, mut seen) =
            (FxBuildHasher.hash_one(program), self.seen.lock().unwrap_or_else(PoisonError::into_inner));
        let is_new = seen.get(&hash).is_none();
        if is_new {
            seen.insert(hash, (), 1);
        }
        is_new
    }

    pub fn slot(&self, program: &Program, variant: &Variant) -> Arc<Slot> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(built) = programs.get(program) {
            let place = built.iter().position(|(known, _)| known == variant).unwrap_or_else(|| {
                built.push((variant.clone(), Arc::default()));
                built.len() - 1
            });
            return built[place].1.clone();
        }
        let slot = Arc::<Slot>::default();
        let evicted = programs.insert(program.clone(), vec![(variant.clone(), slot.clone())], 1);
        // Unloading waits for the device, which other threads needn't do.
        drop((programs, evicted));
        slot
    }

    pub fn routine_slot(&self, routine: &Routine) -> Arc<Slot> {
        let mut routines = self.routines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(slot) = routines.get(routine) {
            return slot.clone();
        }
        let slot = Arc::<Slot>::default();
        let evicted = routines.insert(routine.clone(), slot.clone(), 1);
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
        Ok(slot.built())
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
