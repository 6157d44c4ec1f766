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

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::OpenCl => "opencl",
        })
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
    /// The most work-items in a one-dimensional group.
    pub max_group_size: usize,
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
    /// The name that selects it: `cpu`, `cuda:0`, `opencl:1`.
    pub fn id(&self) -> String {
        match self.api {
            Api::Cpu => self.api.to_string(),
            api => format!("{api}:{}", self.index),
        }
    }

    /// A middling GPU that doesn't exist, for tests of policies to vary.
    pub fn made_up() -> Self {
        Self {
            api: Api::OpenCl,
            index: 0,
            name: "Made-up GPU".into(),
            driver: String::new(),
            is_gpu: true,
            unified_memory: false,
            compute_units: 32,
            memory: 8 << 30,
            max_buffer: 2 << 30,
            max_group_size: 1024,
            local_memory: 48 << 10,
            max_argument_bytes: 4096,
            float64: true,
            exact_division: true,
            shuffle: Shuffle::None,
            groups_make_progress: false,
        }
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
