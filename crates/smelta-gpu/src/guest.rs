//! The hand-written kernels of Smelta's other crates.

use std::sync::Arc;

use smelta_core::{Backend, Buffer, DeviceInfo, Result, bail};

use crate::Gpu;
use crate::kernel_cache::Slot;
use crate::prelude::dialect;
use crate::routine::Routine;

/// A kernel in the dialect that takes pointers and then one struct.
#[derive(Clone, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Source {
    pub entry: &'static str,
    /// A power of two. It is halved until the device and the built kernel accept it.
    pub group_size: usize,
    pub text: String,
}

impl Source {
    /// All that a device's compiler is given.
    pub fn whole(&self, device: &DeviceInfo) -> String {
        dialect(device, self.group_size) + &self.text
    }
}

/// A built kernel.
#[derive(Clone)]
pub struct Built {
    /// The work-items in each of its groups.
    pub group_size: usize,
    routine: Routine,
    slot: Arc<Slot>,
}

impl Gpu {
    /// Builds those of `sources` that are new, side by side.
    pub fn build_guests(&self, mut sources: Vec<Source>) -> Result<Vec<Built>> {
        let mut limits = vec![self.info().largest_group(); sources.len()];
        loop {
            let mut kernels = Vec::new();
            for (source, limit) in sources.iter_mut().zip(&limits) {
                let Some(log) = source.group_size.min(*limit).checked_ilog2().filter(|&log| log > 0) else {
                    bail!(Build, "kernel `{}` fits no group of two or more on {}", source.entry, self.info().id());
                };
                source.group_size = 1 << log;
                let routine = Routine::Guest(Arc::new(source.clone()));
                kernels.push(Built { group_size: source.group_size, slot: self.slot(&routine), routine });
            }
            self.build_ahead(kernels.iter().map(|kernel| (&*kernel.slot, &kernel.routine)));
            for (kernel, limit) in kernels.iter().zip(&mut limits) {
                *limit = self.built(&kernel.slot, &kernel.routine)?.max_group_size();
            }
            if kernels.iter().zip(&limits).all(|(kernel, &limit)| kernel.group_size <= limit) {
                return Ok(kernels);
            }
        }
    }

    /// Queues a kernel, unless there are no groups.
    ///
    /// # Safety
    /// The buffers and the struct match its signature, and it stays within those buffers, which are this device's.
    pub unsafe fn launch_guest(&self, kernel: &Built, groups: usize, buffers: &[&Buffer], fields: &[u8]) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        if groups > i32::MAX as usize {
            bail!(Shape, "kernel `{}` would need {groups} groups, and a launch has under 2^31", kernel.routine.entry());
        }
        let function = self.built(&kernel.slot, &kernel.routine)?;
        let pointers: Vec<_> = buffers.iter().map(|buffer| buffer.memory()).collect();
        // SAFETY: the caller's promise is passed on.
        self.queue(size_of_val(&pointers[..]) + fields.len(), || unsafe {
            function.launch(groups, kernel.group_size, &pointers, fields)
        })
    }
}
