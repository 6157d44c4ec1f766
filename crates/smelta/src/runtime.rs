//! An opened device.

use std::sync::Arc;

use smelta_core::{Api, Backend, Result};
use smelta_cpu::Cpu;
use smelta_gpu::{Gpu, Recorder};

use crate::Device;
use crate::schedule::Scheduler;
use crate::settings::settings;

pub(crate) struct Runtime {
    pub device: Device,
    pub backend: Arc<dyn Backend>,
    /// The same back end, for what only its kind can do, such as building users' kernels.
    pub engine: Engine,
    pub scheduler: Scheduler,
}

pub(crate) enum Engine {
    Cpu(Arc<Cpu>),
    Gpu(Arc<Gpu>),
}

impl Runtime {
    pub fn open(device: &Device, may_be_eager: bool) -> Result<Self> {
        let (settings, info) = (settings()?, device.info());
        let engine = match info.api {
            Api::Cpu => Engine::Cpu(Cpu::new(info.clone(), settings.memory_limit).into()),
            _ => {
                let gpu = Gpu::open(info, settings.memory_limit)?.with_libraries(settings.vendor_libraries);
                gpu.profiles().start_from(settings.profiles);
                Engine::Gpu(gpu.into())
            }
        };
        tracing::info!(target: "smelta::devices", "opened {device}: {}, {}", info.name, info.driver);
        let mut runtime = Self::on(device, engine)?;
        if may_be_eager && settings.eager {
            runtime.scheduler.eager = match &runtime.engine {
                Engine::Cpu(cpu) => Some(cpu.clone()),
                Engine::Gpu(gpu) => {
                    let host = Device::cpu().runtime()?.scheduler.eager.clone();
                    host.map(|host| Arc::new(Recorder::new(gpu.clone(), host)) as _)
                }
            };
        }
        Ok(runtime)
    }

    pub fn on(device: &Device, engine: Engine) -> Result<Self> {
        let (backend, offload): (Arc<dyn Backend>, _) = match &engine {
            Engine::Cpu(cpu) => (cpu.clone(), None),
            Engine::Gpu(gpu) => (gpu.clone(), Some(gpu.clone() as _)),
        };
        let scheduler = Scheduler::new(backend.clone(), offload, settings()?.fuse);
        Ok(Self { device: device.clone(), backend, engine, scheduler })
    }

    #[inline]
    pub fn gpu(&self) -> Option<&Gpu> {
        if let Engine::Gpu(gpu) = &self.engine { Some(gpu) } else { None }
    }

    /// As [`Scheduler::make_room`].
    pub fn make_room(&self, bytes: usize) {
        self.scheduler.make_room(bytes);
    }
}
