//! Finds OpenCL devices, without making a context.

use std::sync::LazyLock;

use opencl3::device::{
    CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
    CL_FP_ROUND_TO_NEAREST, Device as Handle,
};
use opencl3::error_codes::ClError;
use opencl3::platform::{Platform, get_platforms};
use smelta_core::{Api, DeviceInfo, Shuffle, Unavailable, Vendor};

use crate::{Quirk, unavailable};

const INSTALL_DRIVER: &str = "install your GPU's OpenCL driver, or PoCL (pocl-opencl-icd) to run OpenCL on the CPU";
const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;

pub(super) struct Device {
    pub handle: Handle,
    info: DeviceInfo,
    place: [usize; 2],
}

pub(crate) fn discover() -> Result<Vec<DeviceInfo>, Unavailable> {
    Ok(all()?.iter().map(|device| device.info.clone()).collect())
}

/// For each OpenCL device, the number of its platform and its own number within that.
pub fn opencl_places() -> Vec<[usize; 2]> {
    all().unwrap_or_default().iter().map(|device| device.place).collect()
}

pub(super) fn all() -> Result<&'static [Device], Unavailable> {
    static DEVICES: LazyLock<Result<Vec<Device>, Unavailable>> = LazyLock::new(list);
    DEVICES.as_deref().map_err(Clone::clone)
}

fn platforms() -> Vec<Platform> {
    const DRIVERS: &str = "OCL_ICD_FILENAMES";
    let drivers = std::env::var_os(DRIVERS);
    let platforms = get_platforms().inspect_err(|error| tracing::debug!(%error, "clGetPlatformIDs failed"));
    // The loader that comes with CUDA cuts this list short where it lies, so child processes would lose devices.
    if let Some(drivers) = drivers.filter(|drivers| std::env::var_os(DRIVERS).as_ref() != Some(drivers)) {
        // SAFETY: the variable exists, so the C library only swaps a pointer, and frees nothing that a thread may be reading.
        unsafe { std::env::set_var(DRIVERS, drivers) };
    }
    platforms.unwrap_or_default()
}

fn list() -> Result<Vec<Device>, Unavailable> {
    if !cl3::is_opencl_runtime_available() {
        return Err(unavailable(
            "the OpenCL library wasn't found",
            "install an OpenCL loader (ocl-icd-libopencl1 on Debian and Ubuntu) and your GPU's OpenCL driver",
        ));
    }
    let platforms = platforms();
    if platforms.is_empty() {
        return Err(unavailable("OpenCL has no platform", INSTALL_DRIVER));
    }

    // One broken platform or device must not hide the others.
    let mut devices = Vec::new();
    for (number, platform) in platforms.iter().enumerate() {
        let handles = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default().into_iter().map(Handle::new);
        for (nth, handle) in handles.enumerate() {
            match describe(platform, handle, devices.len()) {
                Ok(Some(info)) => devices.push(Device { handle, info, place: [number, nth] }),
                Ok(None) => tracing::debug!(name = ?handle.name(), "skipping a device that can't run Smelta's kernels"),
                Err(error) => tracing::debug!(%error, "skipping an OpenCL device that can't be queried"),
            }
        }
    }
    if devices.is_empty() {
        let names: Vec<_> = platforms.iter().filter_map(|platform| platform.name().ok()).collect();
        let reason = format!(
            "no OpenCL platform ({}) has a device for OpenCL 1.2 or later, little-endian and with 64-bit integers",
            names.join(", ")
        );
        return Err(unavailable(reason, INSTALL_DRIVER));
    }
    Ok(devices)
}

fn describe(platform: &Platform, device: Handle, index: usize) -> Result<Option<DeviceInfo>, ClError> {
    let version = device.version()?;
    let too_old = ["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| version.starts_with(old));
    if too_old || !device.available()? || !device.compiler_available()? {
        return Ok(None);
    }
    let platform_name = platform.name()?;
    let extensions = device.extensions()?;
    let has = |name: &str| extensions.split_whitespace().any(|extension| extension == name);
    // Only the full profile promises 64-bit integers and rounding to the nearest.
    let has_integers = device.profile()? == "FULL_PROFILE" || has("cles_khr_int64");
    let float32 = device.single_fp_config()?;
    if !has_integers || float32 & CL_FP_ROUND_TO_NEAREST == 0 || !device.endian_little()? {
        return Ok(None);
    }
    // Other platforms drive NVIDIA's GPUs too, but only its own takes inline PTX.
    let shuffle = if platform_name == "NVIDIA CUDA" {
        Shuffle::Ptx
    } else if has("cl_intel_subgroups") {
        Shuffle::Intel
    } else if has("cl_khr_subgroup_shuffle") {
        Shuffle::Khronos
    } else {
        Shuffle::None
    };
    let kind = device.dev_type()?;
    let size = |bytes: u64| usize::try_from(bytes).unwrap_or(usize::MAX);
    let name = device.name()?.trim().to_owned();
    let info = DeviceInfo {
        api: Api::OpenCl,
        index,
        vendor: Vendor::from_description(&device.vendor().unwrap_or_default()),
        architecture: nvidia_architecture(device, has).or_else(|| amd_architecture(&name)).unwrap_or_default(),
        name,
        driver: format!("{platform_name} {}, {}", device.driver_version()?.trim(), platform.version()?.trim()),
        // A simulator claims every type at once.
        is_gpu: kind & CL_DEVICE_TYPE_GPU != 0 && kind & CL_DEVICE_TYPE_CPU == 0,
        // OpenCL 2.0 deprecated this query, so it may fail.
        unified_memory: device.host_unified_memory().unwrap_or(kind == CL_DEVICE_TYPE_CPU),
        compute_units: device.max_compute_units()? as usize,
        memory: size(device.global_mem_size()?),
        max_buffer: size(device.max_mem_alloc_size()?),
        max_group_size: device.max_work_group_size()?,
        max_axis_size: device.max_work_item_sizes()?.first().copied().unwrap_or(1),
        reported_simd_width: simd_width(device, has),
        local_memory: size(device.local_mem_size()?),
        max_argument_bytes: device.max_parameter_size()?,
        float64: has("cl_khr_fp64"),
        exact_division: float32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        shuffle,
        // OpenCL promises nothing of the kind, and Apple's and Arm's GPUs are known to hang.
        groups_make_progress: shuffle == Shuffle::Ptx,
    };
    let allows_sub_groups = Quirk::of(&info).is_none_or(|quirk| quirk.allows_sub_groups);
    Ok(Some(if allows_sub_groups { info } else { DeviceInfo { shuffle: Shuffle::None, ..info } }))
}

fn nvidia_architecture(device: Handle, has: impl Fn(&str) -> bool) -> Option<String> {
    let major = has("cl_nv_device_attribute_query").then(|| device.compute_capability_major_nv().ok())??;
    Some(format!("sm_{major}{}", device.compute_capability_minor_nv().ok()?))
}

/// AMD's runtimes name a device by its architecture and features, and Mesa may add the architecture in brackets.
fn amd_architecture(name: &str) -> Option<String> {
    let is_number = |text: &str| text.len() >= 3 && text.chars().all(|digit| digit.is_ascii_hexdigit());
    let mut words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words.find(|word| word.strip_prefix("gfx").is_some_and(is_number)).map(String::from)
}

fn simd_width(device: Handle, has: impl Fn(&str) -> bool) -> Option<usize> {
    let width = if has("cl_nv_device_attribute_query") {
        device.wrap_size_nv().ok().map(|width| width as usize)
    } else if has("cl_amd_device_attribute_query") {
        device.wavefront_width_amd().ok().map(|width| width as usize)
    } else if has("cl_intel_required_subgroup_size") {
        // The compiler picks one for each kernel, and a multiple of the widest suits them all.
        let sizes = device.get_data(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap_or_default();
        sizes.as_chunks().0.iter().map(|&bytes| usize::from_ne_bytes(bytes)).max()
    } else {
        None
    };
    // Before OpenCL 3.0 this query fails.
    width.or_else(|| device.preferred_work_group_size_multiple().ok()).filter(|&width| width > 0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn amds_architecture_is_found_in_a_name() {
        for (name, architecture) in [
            ("gfx1100", Some("gfx1100")),
            ("gfx90a:sramecc+:xnack-", Some("gfx90a")),
            ("AMD Radeon Graphics (radeonsi, gfx1151, LLVM 19.1.7)", Some("gfx1151")),
            ("Intel(R) Gen9 gfx", None),
        ] {
            assert_eq!(super::amd_architecture(name).as_deref(), architecture);
        }
    }
}
