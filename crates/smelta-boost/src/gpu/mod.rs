//! Binning, training and prediction on CUDA and OpenCL. The kernels lie beside their host code.

mod cells;
mod integers;
mod kernels;
mod learner;
mod objective;
mod predict;
mod rows;
mod sampling;
mod search;
#[cfg(test)]
mod tests;

use smelta_core::{Backend, Result, bail};
use smelta_gpu::Gpu;

pub(crate) use self::cells::DeviceCells;
pub use self::cells::DeviceTable;
pub(crate) use self::integers::IntegerRows;
pub(crate) use self::learner::DeviceLearner;
pub use self::predict::predict;
use crate::exact::Sums;
use crate::learner::Pace;
use crate::setup::Setup;

/// The most leaves in a wave.
const WAVE: usize = 512;

/// The boldest pace for which the device has the `bytes`.
fn fit_pace(gpu: &Gpu, setup: &Setup, bytes: impl Fn(Pace) -> usize) -> Result<Pace> {
    let free = gpu.pool().limit() - gpu.pool().in_use();
    let histograms =
        |pace: Pace| pace.slots(setup.leaves).saturating_mul(setup.data.schema.layout.cells * size_of::<Sums>());
    // A wait for the host costs more than a few splits that aren't taken.
    let mut pace = Pace { spare: (setup.leaves * 3 / 4).min(WAVE), divisor: 2, lead: 16 };
    while pace.spare > 0 && (bytes(pace) > free / 4 * 3 || histograms(pace) > gpu.info().max_buffer) {
        pace.spare /= 2;
    }
    if bytes(pace) > free {
        let (needed, device) = (bytes(pace), gpu.info().id());
        bail!(OutOfMemory, "boost: training needs {needed} bytes on {device}, which has {free} free");
    }
    Ok(pace)
}
