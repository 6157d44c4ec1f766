//! Finding and opening devices.

mod choice;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use smelta_core::{Api, DType, DeviceInfo, Error, Result, Unavailable, bail, error, fork};
use smelta_cpu::Cpu;
use smelta_gpu::Gpu;

use crate::runtime::Runtime;
use crate::settings::settings;

/// Where arrays live and kernels run: `cpu`, `cuda:N` or `opencl:N`.
///
/// It is a cheap handle. The device is opened when its first array is made, and stays open.
///
/// ```
/// # use smelta::{Array, DType, Device};
/// let device = Device::new("gpu").unwrap_or_else(|_| Device::cpu());
/// let x = Array::zeros([3], DType::Float32, &device)?;
/// assert_eq!(x.device(), &device);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(&'static Slot);

struct Slot {
    info: DeviceInfo,
    runtime: OnceLock<Result<Runtime>>,
    twin: OnceLock<Box<Slot>>,
    is_twin: bool,
}

impl Slot {
    fn new(info: DeviceInfo) -> Self {
        Self { info, runtime: OnceLock::new(), twin: OnceLock::new(), is_twin: false }
    }
}

/// The devices of each API. An API's library is loaded only when its devices are asked for.
static SLOTS: [OnceLock<Result<Vec<Slot>, Unavailable>>; Api::ALL.len()] = [const { OnceLock::new() }; _];

/// Running totals for one device.
///
/// ```
/// # use smelta::{Array, Device};
/// let x = Array::from_slice(&[0f32; 1000], [1000], &Device::cpu())?;
/// let stats = x.device().stats();
/// assert!(4000 <= stats.bytes_in_use && stats.bytes_in_use <= stats.peak_bytes);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Kernels launched. On `cpu`, a program run is a launch.
    pub launches: u64,
    /// Kernels compiled from source. Those found in the disk cache don't count.
    pub compiles: u64,
    /// Operations that ran on the host in place of the device.
    pub offloads: u64,
    /// Bytes in the buffers of live arrays.
    pub bytes_in_use: usize,
    /// The most that `bytes_in_use` has been.
    pub peak_bytes: usize,
}

impl Device {
    /// The native CPU back end, which is always there.
    ///
    /// ```
    /// # use smelta::Device;
    /// assert_eq!(Device::cpu().to_string(), "cpu");
    /// ```
    pub fn cpu() -> Self {
        Self::of_api(Api::Cpu).expect("the CPU is always available").remove(0)
    }

    /// Every device: the CPU, then CUDA's, then OpenCL's.
    ///
    /// ```
    /// # use smelta::Device;
    /// assert_eq!(Device::all()[0], Device::cpu());
    /// ```
    pub fn all() -> Vec<Self> {
        Api::ALL.into_iter().flat_map(|api| Self::of_api(api).unwrap_or_default()).collect()
    }

    /// The product name, such as `NVIDIA H100 80GB HBM3`.
    ///
    /// ```
    /// # use smelta::Device;
    /// for device in Device::all() {
    ///     println!("{device} is {}", device.name());
    ///     assert!(!device.name().is_empty());
    /// }
    /// ```
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// Whether it is a GPU. The host's processor isn't, even through OpenCL.
    ///
    /// ```
    /// # use smelta::Device;
    /// assert!(!Device::cpu().is_gpu());
    /// ```
    pub fn is_gpu(&self) -> bool {
        self.0.info.is_gpu
    }

    /// Whether it can hold arrays of `dtype`. Some OpenCL devices lack float64, and so complex128.
    ///
    /// ```
    /// # use smelta::{DType, Device};
    /// assert!(Device::cpu().supports(DType::Complex128));
    /// ```
    pub fn supports(&self, dtype: DType) -> bool {
        self.0.info.float64 || !dtype.is_double()
    }

    /// float64, or float32 on a device without it.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let integers = Array::arange(0, 4, 1, DType::Int32, &Device::cpu())?;
    /// assert_eq!(integers.mean(..)?.dtype(), integers.device().default_float());
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn default_float(&self) -> DType {
        self.nearest_supported(DType::Float64)
    }

    /// What it has done so far in this process.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let device = Device::cpu();
    /// let x = Array::linspace(0, 1, 100_000, DType::Float32, &device)?;
    /// let before = device.stats().launches;
    /// (x.sin() * x.cos()).sum(..)?.eval()?;
    /// assert_eq!(device.stats().launches - before, 1);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn stats(&self) -> Stats {
        self.opened().map_or_else(Stats::default, |Runtime { backend, .. }| Stats {
            launches: backend.counters().launches.load(Relaxed),
            compiles: backend.counters().compiles.load(Relaxed),
            offloads: backend.counters().offloads.load(Relaxed),
            bytes_in_use: backend.pool().in_use(),
            peak_bytes: backend.pool().peak(),
        })
    }

    /// Waits for the kernels that it has been given. Pending arrays stay pending.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let device = Device::cpu();
    /// let total = Array::arange(0, 1000, 1, DType::Int64, &device)?.sum(..)?;
    /// let start = std::time::Instant::now();
    /// total.eval()?;
    /// device.synchronize()?;
    /// println!("the sum took {:?}", start.elapsed());
    /// assert_eq!(total.item::<i64>()?, 499_500);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn synchronize(&self) -> Result<()> {
        self.opened().map_or(Ok(()), |runtime| runtime.backend.synchronize())
    }

    pub(crate) fn of_api(api: Api) -> Result<Vec<Self>, Unavailable> {
        // Another thread may have been in the midst of finding them.
        if api != Api::Cpu && fork::check(Api::Cpu).is_err() {
            return Err(Unavailable { reason: "this process was forked".into(), remedy: "spawn it instead".into() });
        }
        let slots = SLOTS[api as usize].get_or_init(|| {
            // A bad setting is reported when the device is opened.
            let threads = settings().ok().and_then(|settings| settings.threads);
            let found = if api == Api::Cpu { Ok(vec![Cpu::describe(threads)]) } else { smelta_gpu::discover(api) };
            let found =
                found.inspect_err(|why| tracing::info!(target: "smelta::devices", "no {api}: {}", why.reason))?;
            Ok(found.into_iter().map(Slot::new).collect())
        });
        slots.as_ref().map(|slots| slots.iter().map(Self).collect()).map_err(Clone::clone)
    }

    pub(crate) fn info(&self) -> &'static DeviceInfo {
        &self.0.info
    }

    pub(crate) fn runtime(&self) -> Result<&'static Runtime> {
        fork::check(Api::Cpu)?;
        self.0.runtime.get_or_init(|| Runtime::open(self, !self.0.is_twin)).as_ref().map_err(Clone::clone)
    }

    /// The same hardware with a queue, a pool and a graph of its own, which users' arrays never reach. It is for
    /// measuring kernels, so even small work goes to those.
    pub(crate) fn private_twin(&self) -> Self {
        Self(self.0.twin.get_or_init(|| Box::new(Slot { is_twin: true, ..Slot::new(self.info().clone()) })))
    }

    /// A device of its own, on a back end that a test has made.
    #[cfg(test)]
    pub(crate) fn on(gpu: Gpu) -> Self {
        Self::leaked(smelta_core::Backend::info(&gpu).clone(), crate::runtime::Engine::Gpu(gpu.into()))
    }

    /// A CPU that leaves even small work to the planner.
    #[cfg(test)]
    pub(crate) fn lazy_cpu() -> Self {
        static CPU: OnceLock<Device> = OnceLock::new();
        let info = Self::cpu().info();
        CPU.get_or_init(|| Self::leaked(info.clone(), crate::runtime::Engine::Cpu(Cpu::new(info.clone(), None).into())))
            .clone()
    }

    #[cfg(test)]
    fn leaked(info: DeviceInfo, engine: crate::runtime::Engine) -> Self {
        let device = Self(Box::leak(Box::new(Slot::new(info))));
        device.0.runtime.get_or_init(|| Runtime::on(&device, engine));
        device
    }

    /// The back end of a CUDA or OpenCL device.
    pub(crate) fn gpu(&self) -> Result<&'static Gpu> {
        self.runtime()?.gpu().ok_or_else(|| self.has_no_compiler())
    }

    pub(crate) fn has_no_compiler(&self) -> Error {
        error!(Device, "{self} has no compiler, so it can't run a Kernel; use a cuda or opencl device")
    }

    #[inline]
    pub(crate) fn opened(&self) -> Option<&'static Runtime> {
        self.0.runtime.get()?.as_ref().ok()
    }

    /// `dtype`, or its single-precision form on a device without float64.
    pub(crate) fn nearest_supported(&self, dtype: DType) -> DType {
        match dtype {
            _ if self.supports(dtype) => dtype,
            DType::Complex128 => DType::Complex64,
            _ => DType::Float32,
        }
    }

    pub(crate) fn require(&self, operation: &str, dtype: DType) -> Result<()> {
        if !self.supports(dtype) {
            let single = self.nearest_supported(dtype);
            bail!(DType, "{operation}: {self} ({}) has no {dtype}; use {single}, or another device", self.name());
        }
        Ok(())
    }
}

/// Waits for the kernels that every device has been given. Pending arrays stay pending.
///
/// ```
/// # use smelta::{Array, DType, Device};
/// let pending = Array::linspace(0, 1, 100, DType::Float32, &Device::cpu())?.exp();
/// let before = pending.device().stats().launches;
/// smelta::synchronize()?;
/// assert_eq!(pending.device().stats().launches, before);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn synchronize() -> Result<()> {
    usable_devices().try_for_each(|device| device.synchronize())
}

/// Waits for OpenCL runtimes for CPUs. PoCL compiles a kernel at its first launch, on a thread that crashes if the
/// process ends meanwhile.
pub fn before_exit() {
    usable_devices().filter(|device| !device.is_gpu()).for_each(|device| _ = device.synchronize());
}

/// Those that have been found, and not lost in a fork.
fn usable_devices() -> impl Iterator<Item = Device> {
    let slots = SLOTS.iter().filter_map(|slots| slots.get()?.as_ref().ok()).flatten();
    slots.filter(|slot| fork::check(slot.info.api).is_ok()).map(Device)
}

/// Gives up, in a forked child, the drivers that the parent had started. Unless it `was_alone` within Smelta, its other
/// threads may have left locks held, so all is given up.
pub fn after_fork(was_alone: bool) {
    let has_started = |api: Api| api != Api::Cpu && SLOTS[api as usize].get().is_some_and(Result::is_ok);
    Api::ALL.into_iter().filter(|&api| !was_alone || has_started(api)).for_each(fork::lose);
}

impl Default for Device {
    /// As [`Device::try_default`].
    ///
    /// # Panics
    /// If a `SMELTA_*` variable makes no sense, or names a device that doesn't exist.
    #[track_caller]
    fn default() -> Self {
        match Self::try_default() {
            Ok(device) => device,
            Err(error) => panic!("{error}"),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::new(name)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.info.id())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}
