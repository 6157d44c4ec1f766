//! The kernel that plays a tape.

use std::fmt::Write;
use std::sync::Arc;

use smelta_core::{DeviceInfo, Result};
use smelta_driver::Memory;

use super::{CONSTANT_SLOT, capacity, cases};
use crate::Gpu;
use crate::kernel_cache::Slot;
use crate::prelude::prelude;
use crate::routine::Routine;

pub(crate) const ENTRY: &str = "play";

/// The bytes of local memory that each work-item's total takes.
const TOTAL_BYTES: usize = 16;

/// The built kernel.
#[derive(Clone)]
pub(crate) struct Player {
    slot: Arc<Slot>,
    /// A power of two.
    pub(super) group_size: usize,
}

/// The largest group that is worth having. A CPU runs its work-items one after another, the idle ones too.
fn largest_group(device: &DeviceInfo) -> usize {
    let room = device.local_memory.saturating_sub(2 * super::MAX_BYTES) / TOTAL_BYTES;
    let wanted = if device.is_gpu { 512 } else { 8 };
    1 << device.largest_group().min(room).clamp(1, wanted).ilog2()
}

pub(crate) fn source(device: &DeviceInfo) -> String {
    let (slots, lines) = capacity(device);
    let mut text = prelude(device, largest_group(device));
    let numbers = [("IS_GPU", device.is_gpu.into()), ("SLOTS", slots), ("LINES", lines), ("CONSTANT", CONSTANT_SLOT)];
    numbers.iter().for_each(|(name, number)| _ = writeln!(text, "#define {name} {number}"));
    for (name, count) in [("SLOT", slots), ("LINE", lines)] {
        let each: String = (0..count).map(|nth| format!(" DO({nth})")).collect();
        _ = writeln!(text, "#define FOR_EACH_{name}(DO){each}");
    }
    text + include_str!("../dialect.cl") + &cases::source(device.float64) + include_str!("tape.cl")
}

impl Player {
    pub(super) fn build(gpu: &Gpu) -> Result<Self> {
        let routine = Routine::Tape;
        let slot = gpu.slot(&routine);
        let most = gpu.built(&slot, &routine)?.max_group_size().min(largest_group(gpu.queue.info()));
        Ok(Self { slot, group_size: 1 << most.max(1).ilog2() })
    }

    /// # Safety
    /// The arguments are as many as [`capacity`] says, and the steps stay within their buffers.
    pub(super) unsafe fn launch(&self, buffers: &[Memory], lines: &[u8]) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.slot.built().launch(1, self.group_size, buffers, lines) }
    }
}

#[cfg(test)]
mod tests {
    use smelta_core::Api;

    use super::*;

    #[test]
    fn it_compiles_for_cuda() {
        crate::assert_compiles_for_cuda(&source(&DeviceInfo::made_up_nvidia(Api::Cuda)));
    }
}
