//! An opened device.

use smelta_core::{Api, Backend, Result};
use smelta_cpu::Cpu;
use smelta_gpu::Gpu;

use crate::Device;
use crate::graph::early::IdleReductions;
use crate::schedule::limits::{Memory, Target};
use crate::settings::settings;

pub(crate) struct Runtime {
    pub device: Device,
    pub backend: Box<dyn Backend>,
    pub idle_reductions: IdleReductions,
    fuse: bool,
}

impl Runtime {
    pub fn open(device: &Device) -> Result<Self> {
        let (settings, info) = (settings()?, device.info());
        let backend: Box<dyn Backend> = match info.api {
            Api::Cpu => Box::new(Cpu::new(info.clone(), settings.memory_limit)),
            _ => Box::new(Gpu::open(info, settings.memory_limit)?),
        };
        tracing::info!(target: "smelta::devices", "opened {device}: {}, {}", info.name, info.driver);
        Ok(Self { device: device.clone(), backend, idle_reductions: IdleReductions::default(), fuse: settings.fuse })
    }

    pub fn memory(&self) -> Memory {
        let pool = self.backend.pool();
        Memory { in_use: pool.in_use(), limit: pool.limit(), clock: pool.handed_out() }
    }

    pub fn target(&self) -> Target<'_> {
        Target { device: self.backend.info(), memory_limit: self.backend.pool().limit(), fuse: self.fuse }
    }

    /// Before `bytes` more are allocated, lets go of inputs that only idle reductions hold, if memory is short.
    pub fn make_room(&self, bytes: usize) {
        let Memory { in_use, limit, clock } = self.memory();
        self.idle_reductions.relieve(Memory {
            in_use: in_use.saturating_add(bytes),
            limit,
            clock: clock.wrapping_add(bytes),
        });
    }
}
