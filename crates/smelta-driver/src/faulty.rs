//! A real driver that is made to misbehave, for the tests of the layers above.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use smelta_core::{DType, DeviceInfo, Error, ErrorKind, Result};

use crate::{Blas, Call, Driver, Fft, Function, Gemm, Lapack, Memory, Signal};

/// The message of the failures that [`Faults::fail`] causes.
pub const INJECTED: &str = "a failure was injected";

/// What goes wrong, and what has been asked of the driver.
#[derive(Default)]
pub struct Faults {
    /// The limit that each kernel puts on its groups.
    pub group_limit: Option<usize>,
    /// Changes what the device says of itself.
    pub disguise: Option<fn(&mut DeviceInfo)>,
    /// Whether the next build's source is spoilt.
    pub spoils_source: AtomicBool,
    /// Whether it has a vendor's libraries, each call of which spoils what it may write and then fails.
    pub has_broken_libraries: bool,
    /// The calls of those.
    pub library_calls: AtomicUsize,
    /// What it adds to the build options that it reports.
    pub extra_options: &'static str,
    /// The calls that fail, and how.
    pub failing: Mutex<Option<(Range<usize>, ErrorKind)>>,
    /// The calls so far that can fail.
    pub calls: AtomicUsize,
    /// The allocations and mappings that haven't been given back.
    pub held: AtomicUsize,
    /// The real kernels, so that a test may start afresh many times.
    pub built: Mutex<HashMap<String, Arc<dyn Function>>>,
}

impl Faults {
    /// Counts calls from 0 again, and has these fail.
    pub fn fail(&self, calls: Range<usize>, kind: ErrorKind) {
        self.calls.store(0, Relaxed);
        *self.failing.lock().unwrap() = Some((calls, kind));
    }

    /// Lets all further calls through.
    pub fn heal(&self) {
        *self.failing.lock().unwrap() = None;
    }

    /// The real driver, with these faults.
    pub fn upon(self: &Arc<Self>, real: Arc<dyn Driver>) -> Arc<dyn Driver> {
        let mut info = real.info().clone();
        self.disguise.inspect(|disguise| disguise(&mut info));
        let options = format!("{}{}", real.build_options(), self.extra_options);
        Arc::new(FaultyDriver { faults: self.clone(), real, info, options })
    }

    fn admit(&self, call: &str) -> Result<()> {
        let nth = self.calls.fetch_add(1, Relaxed);
        match &*self.failing.lock().unwrap() {
            Some((calls, kind)) if calls.contains(&nth) => Err(Error::new(*kind, format!("{call}: {INJECTED}"))),
            _ => Ok(()),
        }
    }
}

struct FaultyDriver {
    faults: Arc<Faults>,
    real: Arc<dyn Driver>,
    info: DeviceInfo,
    options: String,
}

struct FaultyFunction {
    faults: Arc<Faults>,
    real: Arc<dyn Function>,
}

// SAFETY, for every trait: each call passes its caller's promise on to the real driver.
#[allow(unsafe_op_in_unsafe_fn)]
impl Driver for FaultyDriver {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn build_options(&self) -> &str {
        &self.options
    }

    fn allocate(&self, bytes: usize) -> Result<Memory> {
        self.faults.admit("allocate")?;
        self.real.allocate(bytes).inspect(|_| _ = self.faults.held.fetch_add(1, Relaxed))
    }

    unsafe fn free(&self, memory: Memory) {
        self.faults.held.fetch_sub(1, Relaxed);
        self.real.free(memory)
    }

    unsafe fn upload(&self, memory: Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        self.faults.admit("upload").and_then(|()| self.real.upload(memory, offset, bytes))
    }

    unsafe fn download(&self, memory: Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.faults.admit("download").and_then(|()| self.real.download(memory, offset, bytes))
    }

    unsafe fn map(&self, memory: Memory, bytes: usize, access: [bool; 2]) -> Result<u64> {
        self.faults.admit("map")?;
        self.real.map(memory, bytes, access).inspect(|_| _ = self.faults.held.fetch_add(1, Relaxed))
    }

    unsafe fn unmap(&self, memory: Memory, address: u64) -> Result<()> {
        self.faults.held.fetch_sub(1, Relaxed);
        self.real.unmap(memory, address).and(self.faults.admit("unmap"))
    }

    fn build(&self, source: &str, entry: &str) -> Result<Box<dyn Function>> {
        self.faults.admit("build")?;
        let extra = if self.faults.spoils_source.swap(false, Relaxed) { "no_such_type x;" } else { "" };
        let source = format!("{source}{extra}");
        let known = self.faults.built.lock().unwrap().get(&source).cloned();
        let real = known.map_or_else(|| self.real.build(&source, entry).map(Arc::from), Ok)?;
        self.faults.built.lock().unwrap().insert(source, real.clone());
        Ok(Box::new(FaultyFunction { faults: self.faults.clone(), real }))
    }

    unsafe fn load(&self, binary: &[u8], entry: &str) -> Result<Box<dyn Function>> {
        self.faults.admit("load")?;
        Ok(Box::new(FaultyFunction { faults: self.faults.clone(), real: self.real.load(binary, entry)?.into() }))
    }

    fn blas(&self) -> Option<&dyn Blas> {
        self.faults.has_broken_libraries.then_some(self)
    }

    fn lapack(&self) -> Option<&dyn Lapack> {
        self.faults.has_broken_libraries.then_some(self)
    }

    fn fft(&self) -> Option<&dyn Fft> {
        self.faults.has_broken_libraries.then_some(self)
    }

    fn synchronize(&self) -> Result<()> {
        self.faults.admit("synchronize").and_then(|()| self.real.synchronize())
    }
}

#[allow(unsafe_op_in_unsafe_fn)]
impl Function for FaultyFunction {
    fn max_group_size(&self) -> usize {
        self.real.max_group_size().min(self.faults.group_limit.unwrap_or(usize::MAX))
    }

    fn binary(&self) -> Result<Vec<u8>> {
        self.real.binary()
    }

    unsafe fn launch_with(&self, groups: usize, group_size: usize, arguments: &[&[u8]]) -> Result<()> {
        assert!(group_size <= self.max_group_size());
        self.faults.admit("launch").and_then(|()| self.real.launch_with(groups, group_size, arguments))
    }
}

#[allow(unsafe_op_in_unsafe_fn)]
impl FaultyDriver {
    /// # Safety
    /// `memory` is a live allocation with that many elements.
    unsafe fn spoil_and_fail(&self, memory: Memory, count: usize, dtype: DType) -> Result<()> {
        self.faults.library_calls.fetch_add(1, Relaxed);
        self.real.upload(memory, 0, &vec![0xff; count * dtype.size()])?;
        Err(Error::new(ErrorKind::Driver, format!("library: {INJECTED}")))
    }
}

#[allow(unsafe_op_in_unsafe_fn)]
impl Blas for FaultyDriver {
    unsafe fn multiply(&self, gemm: &Gemm) -> Result<()> {
        self.spoil_and_fail(gemm.result.memory, gemm.columns, gemm.dtype)
    }
}

#[allow(unsafe_op_in_unsafe_fn)]
impl Lapack for FaultyDriver {
    unsafe fn workspace_bytes(&self, _: DType, _: &Call) -> Result<usize> {
        Ok(1024)
    }

    unsafe fn run(&self, dtype: DType, call: &Call, _: (Memory, usize), status: Memory) -> Result<()> {
        let (Call::Lu { a, .. }
        | Call::Solve { a, .. }
        | Call::Cholesky { a }
        | Call::Qr { a, .. }
        | Call::FormQ { a, .. }
        | Call::Eigh { a, .. }
        | Call::Svd { a, .. }) = call;
        self.real.upload(status, 0, &1_i32.to_ne_bytes())?;
        self.spoil_and_fail(a.memory, a.pitch * a.columns, dtype)
    }
}

#[allow(unsafe_op_in_unsafe_fn)]
impl Fft for FaultyDriver {
    fn workspace_bytes(&self, _: Signal) -> Result<usize> {
        Ok(1024)
    }

    unsafe fn transform(&self, signal: Signal, _: Memory, target: Memory, _: (Memory, usize)) -> Result<()> {
        self.spoil_and_fail(target, signal.length / 2, signal.dtype)
    }
}
