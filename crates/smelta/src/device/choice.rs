//! Which device a name stands for, and which is the default.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::OnceLock;

use smelta_core::{Api, DType, DeviceInfo, Result, Unavailable, bail, error};
use smelta_gpu::DiskCache;
use smelta_gpu::profile::{Profiles, Source, TunedFile};

use super::Device;
use crate::settings::settings;

/// A card with fewer compute units is one for driving a display, such as a GT 1030.
const MIN_DEFAULT_UNITS: usize = 5;

thread_local! {
    static SCOPED_DEFAULT: RefCell<Option<Device>> = const { RefCell::new(None) };
}

impl Device {
    /// The device that a name stands for, in either case of letters.
    ///
    /// | Name | Device |
    /// |---|---|
    /// | `cpu`, `cuda:N`, `opencl:N` | the one with that id. Without a number, `N` is 0 |
    /// | `gpu`, `gpu:N` | the best GPU, or the one that is `N` places behind it |
    /// | `H100`, `opencl:H100` | the one whose [product name](Device::name) has that in it |
    ///
    /// A card that both CUDA and OpenCL reach counts once, as CUDA's. A name that fits no device, or several, is an
    /// error that lists them.
    ///
    /// ```
    /// # use smelta::{Device, ErrorKind};
    /// assert_eq!(Device::new("cpu")?, Device::cpu());
    /// assert_eq!(Device::new("cuda:999").unwrap_err().kind(), ErrorKind::Device);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn new(name: &str) -> Result<Self> {
        let (kind, selector) = parse(name);
        let devices = match kind {
            Kind::Api(api) => Self::of_api(api).map_err(|Unavailable { reason, remedy }| {
                error!(Device, "there is no device {name}: {reason}; {remedy}")
            })?,
            Kind::Gpu | Kind::Any => Self::all(),
        };
        let chosen = choose(name, kind, selector, &devices.iter().map(Self::info).collect::<Vec<_>>())?;
        Ok(Self::described_by(chosen))
    }

    /// The device of the innermost [`Device::as_default`] on this thread, or else the one that `SMELTA_DEVICE` names,
    /// or else the best GPU that has float64, or else the CPU. An integrated or very small GPU counts only if the
    /// [tuner](crate::tune) has found it quicker than the CPU at large float64 products.
    ///
    /// ```
    /// # use smelta::Device;
    /// let device = Device::try_default()?; // an error if SMELTA_DEVICE names no device
    /// assert!(Device::all().contains(&device));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn try_default() -> Result<Self> {
        static DEFAULT: OnceLock<Result<Device>> = OnceLock::new();
        let choose = || match &settings()?.device {
            Some(name) => Self::new(name).map_err(|cause| error!(Device, "SMELTA_DEVICE: {cause}")),
            None => Ok(Api::with_drivers().find_map(Self::default_of).unwrap_or_else(Self::cpu)),
        };
        SCOPED_DEFAULT.with_borrow(Clone::clone).map_or_else(|| DEFAULT.get_or_init(choose).clone(), Ok)
    }

    /// Calls `work` with this device as the default on this thread. The earlier default returns afterwards, even if
    /// `work` panics. Other threads, those that `work` starts included, keep their own.
    ///
    /// ```
    /// use smelta::{Array, DType, Device};
    ///
    /// let x = Device::cpu().as_default(|| Array::ones([3], DType::Float32, &Device::default()))?;
    /// assert_eq!(*x.device(), Device::cpu());
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn as_default<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Device>);

        impl Drop for Restore {
            fn drop(&mut self) {
                SCOPED_DEFAULT.set(self.0.take());
            }
        }

        let _restore = Restore(SCOPED_DEFAULT.replace(Some(self.clone())));
        work()
    }

    fn default_of(api: Api) -> Option<Self> {
        let devices: Vec<_> = Self::of_api(api).ok()?.iter().map(Self::info).collect();
        default_gpu(&devices, |info| was_measured_quicker(info, DiskCache::from_environment().directory()))
            .map(Self::described_by)
    }

    pub(crate) fn best_gpu(api: Api) -> Option<Self> {
        let devices: Vec<_> = Self::of_api(api).ok()?.iter().map(Self::info).collect();
        gpus(&devices).into_iter().next().map(Self::described_by)
    }

    fn described_by(info: &DeviceInfo) -> Self {
        Self::of_api(info.api).unwrap_or_default().swap_remove(info.index)
    }
}

/// The devices among which a name chooses.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Api(Api),
    Gpu,
    Any,
}

/// The kind that a name starts with, and the number or the part of a product name that follows.
fn parse(name: &str) -> (Kind, &str) {
    let (prefix, selector) = name.split_once(':').unwrap_or((name, "0"));
    match Api::ALL.into_iter().find(|api| api.to_string().eq_ignore_ascii_case(prefix)) {
        Some(api) => (Kind::Api(api), selector),
        None if prefix.eq_ignore_ascii_case("gpu") => (Kind::Gpu, selector),
        None => (Kind::Any, name),
    }
}

fn choose<'a>(name: &str, kind: Kind, selector: &str, devices: &[&'a DeviceInfo]) -> Result<&'a DeviceInfo> {
    let candidates = if kind == Kind::Gpu { gpus(devices) } else { distinct(devices) };
    let index = selector.parse::<usize>().ok();
    if let Some(index) = index.filter(|&index| kind != Kind::Any && index < 100) {
        let missing = || error!(Device, "there is no device {name} among {}", list(devices));
        return candidates.get(index).copied().ok_or_else(missing);
    }
    // "4090" is part of a product's name, but "0" is someone's index, and would be found in "H100".
    let part = selector.trim().to_lowercase();
    let is_name = !part.is_empty() && index.is_none_or(|number| number >= 100);
    let mut found: Vec<_> =
        candidates.into_iter().filter(|info| is_name && info.name.to_lowercase().contains(&part)).collect();
    if found.iter().any(|info| info.name.to_lowercase() == part) {
        found.retain(|info| info.name.to_lowercase() == part);
    }
    match found[..] {
        [one] => Ok(one),
        [] => bail!(
            Device,
            "unknown device {name:?}: give cpu, gpu:N, cuda:N, opencl:N, or part of a product name among {}",
            list(devices)
        ),
        _ => bail!(Device, "the device name {name:?} is ambiguous: it fits {}", list(&found)),
    }
}

/// The devices, less OpenCL's way to the cards that CUDA reaches.
fn distinct<'a>(devices: &[&'a DeviceInfo]) -> Vec<&'a DeviceInfo> {
    let cuda_has = |name: &str| devices.iter().any(|info| info.api == Api::Cuda && info.name == name);
    devices.iter().copied().filter(|info| !(info.api == Api::OpenCl && cuda_has(&info.name))).collect()
}

/// The GPUs, best first: those with float64, then CUDA's, then discrete ones, then those with the most memory.
fn gpus<'a>(devices: &[&'a DeviceInfo]) -> Vec<&'a DeviceInfo> {
    let mut gpus: Vec<_> = distinct(devices).into_iter().filter(|info| info.is_gpu).collect();
    gpus.sort_by_key(|info| (!info.float64, info.api != Api::Cuda, info.unified_memory, Reverse(info.memory >> 30)));
    gpus
}

/// The best GPU that a NumPy program, whose floats are float64, is likely to gain on.
fn default_gpu<'a>(devices: &[&'a DeviceInfo], is_quicker: impl Fn(&DeviceInfo) -> bool) -> Option<&'a DeviceInfo> {
    let is_weak = |info: &DeviceInfo| info.unified_memory || info.compute_units < MIN_DEFAULT_UNITS;
    gpus(devices).into_iter().find(|info| info.float64 && (!is_weak(info) || is_quicker(info)))
}

/// Whether the tuned file keeps large float64 products on the device. Asking doesn't open it.
fn was_measured_quicker(device: &DeviceInfo, cache_folder: Option<&Path>) -> bool {
    let profiles = Profiles::new(device, cache_folder.map(TunedFile::in_folder));
    profiles.start_from(settings().map_or(Source::Tuned, |settings| settings.profiles));
    profiles.prefers_host("matmul", DType::Float64, 1, usize::MAX) == Some(false)
}

fn list(devices: &[&DeviceInfo]) -> String {
    devices.iter().map(|info| format!("{} ({})", info.id(), info.name)).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn gpu(api: Api, index: usize, name: &str, memory: usize) -> DeviceInfo {
        DeviceInfo { api, index, name: name.into(), memory: memory << 30, ..DeviceInfo::made_up() }
    }

    /// The id that a name gives on a machine with a bit of everything, or the error.
    fn chosen(name: &str) -> String {
        let machine = [
            DeviceInfo { is_gpu: false, ..gpu(Api::Cpu, 0, "AMD EPYC", 512) },
            gpu(Api::Cuda, 0, "NVIDIA RTX 4090", 24),
            gpu(Api::Cuda, 1, "NVIDIA H100", 80),
            gpu(Api::Cuda, 2, "NVIDIA RTX 4090 D", 24),
            DeviceInfo { float64: false, ..gpu(Api::OpenCl, 0, "Mali-G78", 256) },
            DeviceInfo { unified_memory: true, ..gpu(Api::OpenCl, 1, "Intel Iris", 128) },
            gpu(Api::OpenCl, 2, "NVIDIA H100", 80),
            gpu(Api::OpenCl, 3, "AMD Radeon", 96),
            DeviceInfo { is_gpu: false, ..gpu(Api::OpenCl, 4, "cpu-znver3", 512) },
        ];
        let (kind, selector) = parse(name);
        let devices: Vec<_> =
            machine.iter().filter(|info| !matches!(kind, Kind::Api(api) if api != info.api)).collect();
        choose(name, kind, selector, &devices).map_or_else(|error| error.to_string(), DeviceInfo::id)
    }

    #[test]
    fn gpus_are_counted_once_and_best_first() {
        let ranked = ["gpu", "GPU:1", "gpu:2", "gpu:3", "gpu:4", "gpu:5"].map(chosen);
        assert_eq!(ranked, ["cuda:1", "cuda:0", "cuda:2", "opencl:3", "opencl:1", "opencl:0"]);
        assert!(chosen("gpu:6").starts_with("there is no device gpu:6 among cpu (AMD EPYC), cuda:0"));
    }

    #[test]
    fn a_weak_gpu_is_the_default_only_if_it_was_measured_quicker() {
        let integrated = DeviceInfo { unified_memory: true, compute_units: 24, ..gpu(Api::OpenCl, 0, "UHD 630", 12) };
        let small = DeviceInfo { compute_units: 3, ..gpu(Api::OpenCl, 1, "GT 1030", 2) };
        let single = DeviceInfo { float64: false, ..gpu(Api::OpenCl, 2, "Arc", 16) };
        let strong = gpu(Api::OpenCl, 3, "Radeon", 1);
        let default =
            |devices: &[_], quicker: &str| default_gpu(devices, |info| info.name == quicker).map(|info| info.index);
        let weak = [&integrated, &small, &single];
        assert_eq!(
            ["", "UHD 630", "GT 1030", "Arc"].map(|quicker| default(&weak, quicker)),
            [None, Some(0), Some(1), None]
        );
        assert_eq!(default(&[&integrated, &small, &single, &strong], "UHD 630"), Some(3));
    }

    #[test]
    fn the_measurement_is_the_tuned_files_verdict_on_large_double_products() {
        let (device, folder) = (DeviceInfo::made_up(), tempfile::tempdir().unwrap());
        assert!(!was_measured_quicker(&device, Some(folder.path())));
        let verdicts = [("float64", true), ("float32", false), ("float64", false)].map(|(dtype, on_host)| {
            let profile = json!({
                "family": "offload", "dtype": dtype, "layout": "matmul", "bucket": "more", "parameters": {"on_host": on_host}
            });
            let table = json!({"api": "opencl", "device": device.name, "driver": device.driver, "profiles": [profile]});
            std::fs::write(folder.path().join("tuned.json"), json!({"format": 1, "tables": [table]}).to_string()).unwrap();
            was_measured_quicker(&device, Some(folder.path()))
        });
        assert_eq!(verdicts, [false, false, true]);
    }

    #[test]
    fn a_name_is_an_id_or_part_of_one_products() {
        for (name, id) in [
            ("cpu", "cpu"),
            ("cuda", "cuda:0"),
            ("opencl:2", "opencl:2"),
            ("h100", "cuda:1"),
            ("opencl:H100", "opencl:2"),
            ("gpu:AMD", "opencl:3"),
            ("NVIDIA RTX 4090", "cuda:0"),
        ] {
            assert_eq!(chosen(name), id, "{name}");
        }
    }

    #[test]
    fn a_name_that_fits_several_or_none_lists_them() {
        assert!(chosen("AMD").ends_with("is ambiguous: it fits cpu (AMD EPYC), opencl:3 (AMD Radeon)"));
        assert!(chosen("4090").contains("ambiguous"));
        for name in ["abacus", "", " ", "1", "cuda:", "cuda:-1", "cuda:Radeon"] {
            let message = chosen(name);
            assert!(message.starts_with("unknown device") && message.contains("cuda:1 (NVIDIA H100)"), "{message}");
        }
    }

    #[test]
    fn a_scope_nests_keeps_to_its_thread_and_survives_a_panic() {
        let scoped = || SCOPED_DEFAULT.with_borrow(Clone::clone);
        let (outer, inner) = (Device::all().pop().unwrap(), Device::cpu());
        outer.as_default(|| {
            assert_eq!(inner.as_default(Device::default), inner);
            assert!(std::panic::catch_unwind(|| Device::cpu().as_default(|| panic!("on purpose"))).is_err());
            assert_eq!(Device::default(), outer);
            assert_eq!(std::thread::spawn(scoped).join().unwrap(), None);
        });
        assert_eq!(scoped(), None);
    }
}
