//! Whether work goes to the host, as a pure function.

use smelta_core::{DType, DeviceInfo};

use crate::settings::Mode;

/// Up to this size, a GPU's Jacobi kernel works in local memory.
const SMALL_SIDE: usize = 32;
/// Past this one it does so much more arithmetic than the host's methods that no batch makes up for it.
const LARGE_SIDE: usize = 256;
/// Multiplications that repay an integrated GPU's launches.
const INTEGRATED_WORK: usize = 1 << 30;
/// Multiplications that repay mapping a product's buffers.
const MAPPED_PRODUCT_WORK: usize = 1 << 14;

/// A product or a factorisation.
#[derive(Clone, Copy)]
pub(super) struct Job {
    /// `matmul`, or a task's name.
    pub routine: &'static str,
    pub dtype: DType,
    pub batch: usize,
    /// Each matrix's rows and columns, and its depth or its pivots.
    pub sides: [usize; 3],
}

/// All else that the choice depends on.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub mode: Mode,
    pub device: &'a DeviceInfo,
    /// As `std::env::consts::OS` names it.
    pub system: &'a str,
    pub host_threads: usize,
    /// Whether the vendor's library would take the job.
    pub has_library: bool,
    /// What the tuner has measured.
    pub prefers_host: Option<bool>,
}

impl Job {
    /// About the multiplications for each matrix.
    pub fn work(&self) -> usize {
        self.sides.into_iter().fold(1, usize::saturating_mul)
    }
}

/// Why a job should go to the host, if it should.
pub(super) fn reason(job: Job, setting: Setting) -> Option<&'static str> {
    let Setting { mode, device, system, host_threads, has_library, prefers_host } = setting;
    let (Job { routine, dtype, batch, sides: [rows, columns, side] }, is_product) = (job, job.routine == "matmul");
    let (work, is_shared) = (job.work().saturating_mul(batch), device.unified_memory);
    let is_beyond_jacobi = side > LARGE_SIDE || side > SMALL_SIDE && batch <= 4 * host_threads;
    match mode {
        _ if routine == "eig" => Some("only the host has a method for it"),
        Mode::Never => None,
        Mode::Always => Some("SMELTA_OFFLOAD=always"),
        _ if is_shared && system == "macos" && !is_product => {
            Some("macOS leaves factorisations in shared memory to the host")
        }
        // Memory bounds a product with a vector, and the host's is no faster.
        _ if is_product && rows.min(columns) == 1 => None,
        _ if prefers_host.is_some() => (prefers_host == Some(true)).then_some("the tuner found the host faster"),
        _ if is_shared && !device.is_gpu => {
            (!is_product || work >= MAPPED_PRODUCT_WORK).then_some("the device is the host's own processor")
        }
        _ if is_product && is_shared && dtype.is_double() && work >= MAPPED_PRODUCT_WORK => {
            Some("an integrated GPU has less float64 arithmetic than the host")
        }
        _ if is_product || has_library => None,
        _ if matches!(routine, "eigh" | "svd") && is_beyond_jacobi => {
            Some("the device's method suits only batches of small matrices")
        }
        _ if is_shared && (dtype.is_double() || work < INTEGRATED_WORK && batch < 16 * device.compute_units) => {
            Some("the host shares the device's memory, and is the faster at this size and type")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use smelta_core::Api;

    use super::*;

    fn on(device: &DeviceInfo) -> Setting<'_> {
        Setting { mode: Mode::Auto, device, system: "linux", host_threads: 8, has_library: false, prefers_host: None }
    }

    fn offloads(routine: &'static str, batch: usize, side: usize, setting: Setting) -> bool {
        reason(Job { routine, dtype: DType::Float32, batch, sides: [side; 3] }, setting).is_some()
    }

    #[test]
    fn a_discrete_gpu_gives_up_only_the_spectra_that_its_kernel_is_slow_at() {
        let device = DeviceInfo::made_up_nvidia(Api::Cuda);
        let kept = [("matmul", 1, 8), ("solve", 1, 8), ("solve", 1, 4096), ("svd", 1, 32), ("svd", 1000, 64)];
        assert!(kept.iter().all(|&(routine, batch, side)| !offloads(routine, batch, side, on(&device))));
        assert!(offloads("svd", 1, 64, on(&device)) && offloads("eigh", 1000, 512, on(&device)));
        assert!(!offloads("svd", 1, 512, Setting { has_library: true, ..on(&device) }));
        assert!(!offloads("solve", 1, 8, Setting { system: "macos", ..on(&device) }));
    }

    #[test]
    fn shared_memory_treats_products_and_factorisations_apart() {
        let gpu = DeviceInfo { unified_memory: true, ..DeviceInfo::made_up() };
        let processor = DeviceInfo { is_gpu: false, ..gpu.clone() };
        let cases = [("solve", 1, 64), ("solve", 1, 4096), ("solve", 100_000, 8), ("matmul", 1, 64), ("matmul", 1, 8)];
        let outcomes = |setting| cases.map(|(routine, batch, side)| offloads(routine, batch, side, setting));
        assert_eq!(outcomes(on(&gpu)), [true, false, false, false, false]);
        assert_eq!(outcomes(Setting { system: "macos", ..on(&gpu) }), [true, true, true, false, false]);
        assert_eq!(outcomes(on(&processor)), [true, true, true, true, false]);
        assert!(reason(Job { routine: "qr", dtype: DType::Float64, batch: 1, sides: [4096; 3] }, on(&gpu)).is_some());
    }

    #[test]
    fn an_integrated_gpu_leaves_double_products_to_the_host_unless_it_was_measured_quicker() {
        let (discrete, integrated) =
            (DeviceInfo::made_up(), DeviceInfo { float64: true, ..DeviceInfo::made_up_intel() });
        for dtype in [DType::Float64, DType::Complex128] {
            let offloads =
                |sides, setting| reason(Job { routine: "matmul", dtype, batch: 1, sides }, setting).is_some();
            assert!(offloads([1024; 3], on(&integrated)) && !offloads([1024; 3], on(&discrete)));
            assert!(!offloads([8; 3], on(&integrated)) && !offloads([1024, 1, 1024], on(&integrated)));
            assert!(!offloads([1024; 3], Setting { prefers_host: Some(false), ..on(&integrated) }));
        }
    }

    #[test]
    fn a_measurement_overrides_the_rules_and_the_variable_overrides_that() {
        let device = DeviceInfo::made_up();
        let measured = |on_host| Setting { prefers_host: Some(on_host), ..on(&device) };
        assert!(offloads("solve", 1, 8, measured(true)) && !offloads("svd", 1, 64, measured(false)));
        let [always, never] =
            [Setting { mode: Mode::Always, ..measured(false) }, Setting { mode: Mode::Never, ..measured(true) }];
        assert!(
            offloads("matmul", 1, 4096, always) && !offloads("svd", 1, 4096, never) && offloads("eig", 1, 2, never)
        );
    }
}
