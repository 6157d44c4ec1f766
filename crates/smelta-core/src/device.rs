//! What is known about a device. Plain data, so that policies can be tested on made-up ones.

use std::fmt;

/// The way a device is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    /// The native CPU back end.
    Cpu,
    /// NVIDIA's driver, with NVRTC as the compiler.
    Cuda,
    /// OpenCL 1.2 or later.
    OpenCl,
}

impl Api {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Cpu, Self::Cuda, Self::OpenCl];

    /// Those that have a driver, the preferred first.
    pub fn with_drivers() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|&api| api != Self::Cpu)
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::OpenCl => "opencl",
        })
    }
}

/// Who made a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Vendor {
    Nvidia,
    Amd,
    Intel,
    Arm,
    Apple,
    Qualcomm,
    Other,
}

impl Vendor {
    /// The vendor that a driver's or a processor's own words name.
    pub fn from_description(text: &str) -> Self {
        let text = text.to_ascii_lowercase().replace("advanced micro devices", "amd");
        let vendor_of = |word| match word {
            "nvidia" => Some(Self::Nvidia),
            "amd" | "authenticamd" => Some(Self::Amd),
            "intel" | "genuineintel" => Some(Self::Intel),
            "arm" => Some(Self::Arm),
            "apple" => Some(Self::Apple),
            "qualcomm" => Some(Self::Qualcomm),
            _ => None,
        };
        text.split(|c: char| !c.is_ascii_alphanumeric()).find_map(vendor_of).unwrap_or(Self::Other)
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nvidia => "nvidia",
            Self::Amd => "amd",
            Self::Intel => "intel",
            Self::Arm => "arm",
            Self::Apple => "apple",
            Self::Qualcomm => "qualcomm",
            Self::Other => "other",
        }
    }
}

/// How the work-items of a sub-group exchange registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    /// They can't: values go through local memory.
    None,
    /// NVIDIA's 32-wide warps, through inline PTX on either API.
    Ptx,
    /// `cl_intel_subgroups`.
    Intel,
    /// `cl_khr_subgroup_shuffle`.
    Khronos,
}

/// A device's identity, limits and capabilities.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// The way it is reached.
    pub api: Api,
    /// Its number among the devices of that API.
    pub index: usize,
    /// The product name.
    pub name: String,
    /// Who made it.
    pub vendor: Vendor,
    /// Such as `sm_90` or `gfx1100`, or empty if it is unknown.
    pub architecture: String,
    /// The versions of the driver and the compiler.
    pub driver: String,
    /// False for the host's processor, however it is reached.
    pub is_gpu: bool,
    /// Whether it shares the host's memory.
    pub unified_memory: bool,
    /// Multiprocessors, or threads on the CPU.
    pub compute_units: usize,
    /// Bytes of memory.
    pub memory: usize,
    /// The most bytes in one buffer.
    pub max_buffer: usize,
    /// The most work-items in a group of any shape. A launch must keep to [`largest_group`](Self::largest_group).
    pub max_group_size: usize,
    /// The most work-items along a group's first axis, the only one that launches use.
    pub max_axis_size: usize,
    /// The work-items that run in lockstep, if it says. See [`simd_width`](Self::simd_width).
    pub reported_simd_width: Option<usize>,
    /// Bytes of local memory that a group may use.
    pub local_memory: usize,
    /// The most bytes of arguments to one kernel.
    pub max_argument_bytes: usize,
    /// Whether it computes in float64.
    pub float64: bool,
    /// Whether float32 division and square roots are correctly rounded.
    pub exact_division: bool,
    /// Its sub-group shuffles.
    pub shuffle: Shuffle,
    /// Whether a group that has started keeps running while others wait for it, and they see its 64-bit stores whole.
    pub groups_make_progress: bool,
}

impl DeviceInfo {
    /// The bytes of local memory that some drivers take for themselves.
    pub const DRIVER_LOCAL_BYTES: usize = 64;

    /// The bytes of local memory that a kernel should plan for. More only lowers occupancy.
    pub fn local_memory_to_plan_for(&self) -> usize {
        self.local_memory.min(48 << 10) - Self::DRIVER_LOCAL_BYTES
    }

    /// The name that selects it: `cpu`, `cuda:0`, `opencl:1`.
    pub fn id(&self) -> String {
        match self.api {
            Api::Cpu => self.api.to_string(),
            api => format!("{api}:{}", self.index),
        }
    }

    /// The most work-items in a launch's group, which has one axis.
    pub fn largest_group(&self) -> usize {
        self.max_group_size.min(self.max_axis_size)
    }

    /// The work-items that run in lockstep: what the device reports, or else what is usual for its vendor.
    pub fn simd_width(&self) -> usize {
        self.reported_simd_width.unwrap_or(match self.vendor {
            _ if !self.is_gpu => 8,
            // RDNA's wavefronts have 32, and a multiple of GCN's 64 suits both.
            Vendor::Amd | Vendor::Qualcomm => 64,
            Vendor::Intel | Vendor::Arm => 16,
            Vendor::Nvidia | Vendor::Apple | Vendor::Other => 32,
        })
    }
}

/// Why an API offers no device, and what the user can do about it.
#[derive(Clone, Debug)]
pub struct Unavailable {
    /// What was found to be missing.
    pub reason: String,
    /// What to install or change.
    pub remedy: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vendors_are_known_by_whole_words() {
        for (text, vendor) in [
            ("NVIDIA Corporation", Vendor::Nvidia),
            ("Advanced Micro Devices, Inc.", Vendor::Amd),
            ("AuthenticAMD", Vendor::Amd),
            ("Intel(R) Corporation", Vendor::Intel),
            ("GenuineIntel", Vendor::Intel),
            ("ARM", Vendor::Arm),
            ("QUALCOMM", Vendor::Qualcomm),
            ("Mesa/X.org", Vendor::Other),
            ("Charm Intelligence", Vendor::Other),
        ] {
            assert_eq!(Vendor::from_description(text), vendor, "{text}");
        }
    }

    #[test]
    fn the_simd_width_is_the_devices_own_or_else_its_vendors() {
        let silent = |device| DeviceInfo { reported_simd_width: None, ..device };
        assert_eq!(DeviceInfo::made_up_amd().simd_width(), 32);
        assert_eq!(DeviceInfo::made_up_kinds().map(|device| silent(device).simd_width()), [32, 32, 64, 16, 16, 8]);
    }
}
