//! An opened device.

use smelta_core::{Api, Backend, Result};
use smelta_cpu::Cpu;
use smelta_gpu::Gpu;

use crate::Device;
use crate::graph::watch::{Gate, WeakNodes};
use crate::schedule::{Gauges, Memo};
use crate::settings::settings;

pub(crate) struct Runtime {
    pub device: Device,
    pub backend: Box<dyn Backend>,
    /// The pending nodes that keep large buffers alive.
    pub watched: WeakNodes,
    pub gate: Gate,
    pub plans: Memo,
    pub gauges: Gauges,
    pub fuse: bool,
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
        Self::on(device, backend)
    }

    pub fn on(device: &Device, backend: Box<dyn Backend>) -> Result<Self> {
        let (watched, gate, plans, gauges) = Default::default();
        Ok(Self { device: device.clone(), backend, watched, gate, plans, gauges, fuse: settings()?.fuse })
    }
}
