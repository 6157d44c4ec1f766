//! An opened device.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use smelta_core::{Api, Backend, Result};
use smelta_cpu::Cpu;
use smelta_gpu::Gpu;

use crate::Device;
use crate::graph::watch::{Gate, WeakNodes};
use crate::schedule::limits::{Memory, Target};
use crate::schedule::{self, Memo, Pinned, Reason};
use crate::settings::settings;

pub(crate) struct Runtime {
    pub device: Device,
    pub backend: Box<dyn Backend>,
    /// The pending nodes that keep large buffers alive.
    pub watched: WeakNodes,
    pub gate: Gate,
    pub plans: Memo,
    /// The pool's clock when they were last weighed.
    weighed_at: AtomicUsize,
    fuse: bool,
}

impl Runtime {
    pub fn open(device: &Device) -> Result<Self> {
        let (settings, info) = (settings()?, device.info());
        let backend: Box<dyn Backend> = match info.api {
            Api::Cpu => Box::new(Cpu::new(info.clone(), settings.memory_limit)),
            _ => {
                let gpu = Gpu::open(info, settings.memory_limit)?.with_libraries(settings.vendor_libraries);
                gpu.profiles().start_from(settings.profiles);
                Box::new(gpu)
            }
        };
        tracing::info!(target: "smelta::devices", "opened {device}: {}, {}", info.name, info.driver);
        let (watched, gate, plans, weighed_at) = Default::default();
        Ok(Self { device: device.clone(), backend, watched, gate, plans, weighed_at, fuse: settings.fuse })
    }

    pub fn target(&self) -> Target<'_> {
        Target {
            device: self.backend.info(),
            memory_limit: self.backend.pool().limit(),
            fuse: self.fuse,
            is_frugal: false,
        }
    }

    pub fn pinned(&self) -> Pinned {
        Pinned::new(self.watched.revive(&self.gate))
    }

    /// Before `bytes` more are allocated, stores the pending values that hold more than they take, if memory is short.
    pub fn make_room(&self, bytes: usize) {
        let pool = self.backend.pool();
        let (in_use, clock) = (pool.in_use().saturating_add(bytes), pool.handed_out().wrapping_add(bytes));
        if (Memory { in_use, limit: pool.limit(), clock }).is_time_to_weigh(self.weighed_at.load(Relaxed)) {
            self.weighed_at.store(pool.handed_out(), Relaxed);
            for values in self.pinned().worth_storing(&self.target()) {
                schedule::store_early(&values.iter().collect::<Vec<_>>(), Reason::MemoryPressure);
            }
        }
    }
}
