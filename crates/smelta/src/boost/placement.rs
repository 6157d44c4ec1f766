//! Which device trains.

use smelta_boost::Host;
use smelta_boost::params::Config;
use smelta_core::{Api, ErrorKind, Result, bail};
use smelta_gpu::Gpu;

use super::internal::Notice;
use crate::Device;
use crate::runtime::Engine;

/// Below this many values, starting a GPU and waiting for it take longer than the CPU's whole work.
const SMALL: usize = 2_000_000;

pub(crate) fn host(threads: i32) -> Result<Host> {
    let Engine::Cpu(cpu) = &Device::cpu().runtime()?.engine else { unreachable!("it is the CPU") };
    Ok(Host::new(cpu, threads))
}

/// The back end of a device that isn't the CPU.
pub(super) fn gpu(device: &Device) -> Result<Option<&'static Gpu>> {
    (*device != Device::cpu()).then(|| device.gpu()).transpose()
}

pub(super) struct Placement {
    pub device: Device,
    /// Whether it was Smelta's choice, and so may give way to the CPU.
    is_automatic: bool,
}

impl Placement {
    /// For data of so many `values`, which came from the device `home` if not from the host.
    pub fn new(config: &Config, values: usize, home: Option<&Device>, notices: &mut Vec<Notice>) -> Result<Self> {
        match named(config) {
            Ok(Some(device)) => return Ok(Self { device, is_automatic: false }),
            Ok(None) => {}
            // LightGBM passes over these ids unless a GPU is asked for.
            Err(cause) if config.device_type == "auto" => notices.push(Notice::warning(format!(
                "gpu_platform_id and gpu_device_id are passed over ({})",
                cause.to_string().trim_start_matches("boost: ")
            ))),
            Err(cause) => return Err(cause),
        }
        let mut device = home.cloned().map_or_else(Device::try_default, Ok)?;
        if values < SMALL {
            notices.push(Notice::info(format!(
                "device_type=auto takes the CPU, since the data is small: {values} values, under {SMALL}"
            )));
            device = Device::cpu();
        } else {
            notices.push(Notice::info(format!("device_type=auto takes {device}, {}", device.name())));
        }
        Ok(Self { device, is_automatic: true })
    }

    /// Does `work` on the device or, if that has no room and wasn't asked for, from now on on the CPU.
    pub fn attempt<T>(&mut self, notices: &mut Vec<Notice>, mut work: impl FnMut(&Device) -> Result<T>) -> Result<T> {
        match work(&self.device) {
            Err(error)
                if error.kind() == ErrorKind::OutOfMemory && self.is_automatic && self.device != Device::cpu() =>
            {
                notices.push(Notice::warning(format!(
                    "device_type=auto takes the CPU, since {} has too little memory ({error})",
                    self.device
                )));
                self.device = Device::cpu();
                work(&self.device)
            }
            outcome => outcome,
        }
    }
}

/// The device that the parameters ask for, if they do.
fn named(config: &Config) -> Result<Option<Device>> {
    let [platform, number] = [config.gpu_platform_id, config.gpu_device_id].map(|id| usize::try_from(id).ok());
    let device = match (config.device_type.as_str(), platform, number) {
        ("auto", None, None) => return Ok(None),
        ("opencl", None, None) => Device::best_gpu(Api::OpenCl).map_or_else(|| Device::new("opencl"), Ok),
        (name, None, None) | (name @ "cpu", ..) => Device::new(name),
        ("auto" | "gpu" | "opencl", Some(platform), number) => {
            let (places, wanted) = (smelta_gpu::opencl_places(), [platform, number.unwrap_or(0)]);
            let Some(index) = places.iter().position(|&place| place == wanted) else {
                bail!(
                    Device,
                    "boost: no OpenCL device has [gpu_platform_id, gpu_device_id] = {wanted:?}; there are {places:?}"
                );
            };
            Device::new(&format!("{}:{index}", Api::OpenCl))
        }
        ("auto", _, Some(number)) => Device::new(&format!("gpu:{number}")),
        (kind @ ("gpu" | "cuda" | "opencl"), _, number) => Device::new(&format!("{kind}:{}", number.unwrap_or(0))),
        (name, ..) => bail!(
            InvalidArgument,
            "boost: device_type={name} names one device, so gpu_platform_id and gpu_device_id can't be set"
        ),
    };
    device.map(Some).map_err(|cause| smelta_core::Error::new(cause.kind(), format!("boost: device_type: {cause}")))
}
