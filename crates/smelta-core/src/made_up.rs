//! Descriptions of devices that needn't be present, for tests of policies. Their limits are typical of each kind.

use crate::{Api, DeviceInfo, Shuffle, Vendor};

impl DeviceInfo {
    /// A middling GPU of no known vendor, for tests to vary.
    pub fn made_up() -> Self {
        Self {
            api: Api::OpenCl,
            index: 0,
            name: "Made-up GPU".into(),
            vendor: Vendor::Other,
            architecture: String::new(),
            driver: String::new(),
            is_gpu: true,
            unified_memory: false,
            compute_units: 32,
            memory: 8 << 30,
            max_buffer: 2 << 30,
            max_group_size: 1024,
            max_axis_size: 1024,
            reported_simd_width: None,
            local_memory: 48 << 10,
            max_argument_bytes: 4096,
            float64: true,
            exact_division: true,
            shuffle: Shuffle::None,
            groups_make_progress: false,
        }
    }

    /// A GPU with an H100's limits, through either API.
    pub fn made_up_nvidia(api: Api) -> Self {
        Self {
            api,
            name: "Made-up NVIDIA GPU".into(),
            vendor: Vendor::Nvidia,
            architecture: "sm_90".into(),
            compute_units: 132,
            memory: 80 << 30,
            max_buffer: if api == Api::Cuda { 80 << 30 } else { 20 << 30 },
            reported_simd_width: Some(32),
            shuffle: Shuffle::Ptx,
            groups_make_progress: true,
            ..Self::made_up()
        }
    }

    /// A discrete Radeon, whose groups are smaller than an axis may be.
    pub fn made_up_amd() -> Self {
        Self {
            name: "Made-up Radeon".into(),
            vendor: Vendor::Amd,
            architecture: "gfx1100".into(),
            compute_units: 48,
            max_group_size: 256,
            reported_simd_width: Some(32),
            local_memory: 64 << 10,
            max_argument_bytes: 1024,
            ..Self::made_up()
        }
    }

    /// An integrated Intel GPU without float64.
    pub fn made_up_intel() -> Self {
        Self {
            name: "Made-up Intel Graphics".into(),
            vendor: Vendor::Intel,
            unified_memory: true,
            compute_units: 96,
            max_group_size: 512,
            max_axis_size: 512,
            reported_simd_width: Some(32),
            local_memory: 64 << 10,
            max_argument_bytes: 2048,
            float64: false,
            shuffle: Shuffle::Intel,
            ..Self::made_up()
        }
    }

    /// A small Mali, which reports no SIMD width, and whose axes are shorter than its groups may be.
    pub fn made_up_mali() -> Self {
        Self {
            name: "Made-up Mali".into(),
            vendor: Vendor::Arm,
            unified_memory: true,
            compute_units: 4,
            memory: 2 << 30,
            max_buffer: 512 << 20,
            max_group_size: 384,
            max_axis_size: 128,
            local_memory: 16 << 10,
            max_argument_bytes: 1024,
            float64: false,
            exact_division: false,
            ..Self::made_up()
        }
    }

    /// An OpenCL runtime for the host's processor.
    pub fn made_up_cpu_runtime() -> Self {
        Self {
            name: "Made-up CPU".into(),
            vendor: Vendor::Intel,
            is_gpu: false,
            unified_memory: true,
            compute_units: 8,
            max_group_size: 4096,
            max_axis_size: 4096,
            reported_simd_width: Some(8),
            local_memory: 512 << 10,
            max_argument_bytes: 1024,
            ..Self::made_up()
        }
    }

    /// NVIDIA through CUDA and through OpenCL, then AMD, Intel, Mali and a CPU runtime.
    pub fn made_up_kinds() -> [Self; 6] {
        [
            Self::made_up_nvidia(Api::Cuda),
            Self::made_up_nvidia(Api::OpenCl),
            Self::made_up_amd(),
            Self::made_up_intel(),
            Self::made_up_mali(),
            Self::made_up_cpu_runtime(),
        ]
    }
}
