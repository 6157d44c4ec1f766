//! Finds CUDA devices, without making a context.

use std::ffi::CStr;
use std::sync::LazyLock;

use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute as Attribute};
use smelta_core::{Api, DeviceInfo, Result, Shuffle, Unavailable, Vendor};

use super::call;
use super::nvrtc::{self, Compiler};
use super::toolkit::versions_for;
use crate::unavailable;

const CHECK_DRIVER: &str = "check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES doesn't hide it";

pub(super) struct Device {
    pub handle: CUdevice,
    ordinal: usize,
    pub compiler: Compiler,
    /// The major versions of CUDA whose libraries it can run.
    pub versions: &'static [u32],
    info: DeviceInfo,
}

pub(crate) fn discover() -> Result<Vec<DeviceInfo>, Unavailable> {
    Ok(all()?.iter().map(|device| device.info.clone()).collect())
}

/// For each CUDA device, the number by which other libraries know it.
pub fn cuda_ordinals() -> Vec<usize> {
    all().unwrap_or_default().iter().map(|device| device.ordinal).collect()
}

pub(super) fn all() -> Result<&'static [Device], Unavailable> {
    static DEVICES: LazyLock<Result<Vec<Device>, Unavailable>> = LazyLock::new(list);
    DEVICES.as_deref().map_err(Clone::clone)
}

fn list() -> Result<Vec<Device>, Unavailable> {
    let (major, minor) = initialise()?;
    let broken = |error: smelta_core::Error| unavailable(error.to_string(), CHECK_DRIVER);
    let mut count = 0;
    // SAFETY: the driver is initialised.
    unsafe { call!(cuDeviceGetCount(&mut count)) }.map_err(broken)?;

    let mut devices = Vec::new();
    let mut why_none = unavailable("NVIDIA's driver lists no GPU", CHECK_DRIVER);
    for ordinal in 0..count {
        let (handle, architecture) = identify(ordinal).map_err(broken)?;
        let versions = versions_for(architecture, major);
        let Some(compiler) = Compiler::find(architecture, versions) else {
            why_none = unavailable(
                format!("no NVRTC (CUDA's compiler) was found that suits sm_{architecture} and a CUDA {major} driver"),
                &format!("use the same GPU through OpenCL, or pip install {}", nvrtc::package(versions)),
            );
            tracing::debug!(ordinal, reason = why_none.reason, "skipping a CUDA device");
            continue;
        };
        let driver = format!("CUDA {major}.{minor}, {compiler}");
        let info = describe(handle, devices.len(), architecture, driver).map_err(broken)?;
        devices.push(Device { handle, ordinal: ordinal as usize, compiler, versions, info });
    }
    if devices.is_empty() { Err(why_none) } else { Ok(devices) }
}

/// Loads the driver, and gives the CUDA version that it supports.
fn initialise() -> Result<(u32, u32), Unavailable> {
    // cudarc panics on a missing library or symbol, so presence and version are checked first.
    // SAFETY: this runs the initialisers of NVIDIA's library, which are sound.
    if !unsafe { sys::is_culib_present() } {
        return Err(unavailable("NVIDIA's driver library wasn't found", "with an NVIDIA GPU, install its driver"));
    }
    let broken = |error| unavailable(format!("NVIDIA's driver didn't start: {error}"), CHECK_DRIVER);
    let mut version = 0;
    // SAFETY: every driver has these two calls, and the first needs no initialisation.
    unsafe { call!(cuDriverGetVersion(&mut version)).and_then(|()| call!(cuInit(0))) }.map_err(broken)?;
    let (major, minor) = (version as u32 / 1000, version as u32 % 1000 / 10);
    if major < 12 {
        return Err(unavailable(
            format!("NVIDIA's driver supports CUDA {major}.{minor}, and 12.0 is needed"),
            "update the driver to 525 or later, or use the same GPU through OpenCL",
        ));
    }
    Ok((major, minor))
}

/// A device's handle and its architecture: 90 for sm_90.
fn identify(ordinal: i32) -> Result<(CUdevice, u32)> {
    let mut handle = 0;
    // SAFETY: the driver is initialised.
    unsafe { call!(cuDeviceGet(&mut handle, ordinal))? };
    let major = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    Ok((handle, (major * 10 + minor) as u32))
}

fn describe(device: CUdevice, index: usize, architecture: u32, driver: String) -> Result<DeviceInfo> {
    let mut name = [0_u8; 256];
    let mut memory = 0;
    // SAFETY: the driver is initialised, and is told a length that leaves the name its last NUL.
    unsafe {
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
        call!(cuDeviceTotalMem_v2(&mut memory, device))?;
    }
    Ok(DeviceInfo {
        api: Api::Cuda,
        index,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
        vendor: Vendor::Nvidia,
        architecture: format!("sm_{architecture}"),
        driver,
        is_gpu: true,
        unified_memory: attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
        compute_units: attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        memory,
        max_buffer: memory,
        max_group_size: attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        max_axis_size: attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
        reported_simd_width: Some(attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?),
        local_memory: attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
        max_argument_bytes: 4096,
        float64: true,
        exact_division: true,
        shuffle: Shuffle::Ptx,
        groups_make_progress: true,
    })
}

fn attribute(device: CUdevice, attribute: Attribute) -> Result<usize> {
    let mut value = 0;
    // SAFETY: the driver is initialised.
    unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device))? };
    Ok(value as usize)
}
