//! The buffers and launches of one primitive.
//!
//! Writing a script needs only a device's description. Performing it builds every kernel side by
//! side and allocates every buffer before the first launch, so a lack of memory changes nothing.

use smallvec::SmallVec;
use smelta_core::{Backend, Buffer, DeviceInfo, Elements, Result, bail};
use smelta_driver::Memory;

use crate::Gpu;
use crate::routine::{Builtin, Routine};

/// The size of groups, where the device and the built kernels allow it.
const GROUP_SIZE: usize = 256;
/// The least local memory that a kernel may count on for each work-item.
const LOCAL_BYTES_PER_ITEM: usize = 128;

pub(crate) struct Script<'a> {
    pub device: &'a DeviceInfo,
    /// A power of two.
    pub group_size: usize,
    /// The bytes in each new buffer.
    pub sizes: Vec<usize>,
    pub launches: Vec<Launch>,
}

/// A buffer that was given, or the nth that the script allocates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Given(Memory),
    New(usize),
}

/// A buffer and a position in it.
#[derive(Clone, Copy)]
pub(crate) struct Start(pub Place, pub usize);

pub(crate) struct Launch {
    pub routine: Routine,
    group_size: usize,
    groups: usize,
    places: SmallVec<[Place; 8]>,
    /// The fields of the kernel's `Parameters`, which all have 64 bits.
    parameters: SmallVec<[u64; 16]>,
}

impl From<&Buffer> for Place {
    fn from(buffer: &Buffer) -> Self {
        Self::Given(buffer.memory())
    }
}

impl From<Elements<'_>> for Start {
    fn from(elements: Elements) -> Self {
        Self(elements.buffer.into(), elements.offset)
    }
}

impl<'a> Script<'a> {
    pub fn new(device: &'a DeviceInfo, group_limit: usize) -> Self {
        let group_size = 1 << group_limit.min(device.local_memory / LOCAL_BYTES_PER_ITEM).clamp(1, GROUP_SIZE).ilog2();
        Self { device, group_size, sizes: Vec::new(), launches: Vec::new() }
    }

    pub fn allocate(&mut self, bytes: usize) -> Place {
        self.sizes.push(bytes);
        Place::New(self.sizes.len() - 1)
    }

    pub fn launch(&mut self, kernel: Builtin, groups: usize, places: &[Place], parameters: &[usize]) {
        let parameters = parameters.iter().map(|&field| field as u64).collect();
        let (group_size, routine) = (kernel.group_size, Routine::Builtin(kernel));
        self.launches.push(Launch { routine, group_size, groups, places: places.into(), parameters });
    }

    /// Bytes of local memory to plan for. Some drivers take a little for themselves, and more only lowers occupancy.
    pub fn local_memory(&self) -> usize {
        self.device.local_memory.min(48 << 10) - 64
    }
}

impl Gpu {
    /// Performs the script that `write` writes, and returns the new buffers that it names.
    ///
    /// # Safety
    /// Each launch matches its kernel's signature and stays within its buffers, which belong to this device.
    pub(crate) unsafe fn perform<const N: usize>(
        &self,
        write: impl Fn(&mut Script) -> [Option<Place>; N],
    ) -> Result<[Option<Buffer>; N]> {
        let mut group_limit = self.info().largest_group();
        loop {
            let mut script = Script::new(self.info(), group_limit);
            let results = write(&mut script);
            let slots: Vec<_> = script.launches.iter().map(|launch| self.slot(&launch.routine)).collect();
            let kernels = || slots.iter().map(AsRef::as_ref).zip(script.launches.iter().map(|launch| &launch.routine));
            self.build_ahead(kernels());
            let functions: Vec<_> =
                kernels().map(|(slot, routine)| self.built(slot, routine)).collect::<Result<_>>()?;
            let launches = || functions.iter().zip(&script.launches);
            if let Some((function, _)) =
                launches().find(|(function, launch)| function.max_group_size() < launch.group_size)
            {
                if script.group_size == 1 {
                    bail!(Driver, "{} can't run a kernel in groups of any size", self.info().id());
                }
                // Its registers allow fewer work-items than the device does.
                group_limit = function.max_group_size().min(script.group_size / 2);
                continue;
            }

            let buffers: Vec<_> =
                script.sizes.iter().map(|&bytes| self.pool().allocate(bytes)).collect::<Result<_>>()?;
            let memory = |&place: &Place| match place {
                Place::Given(memory) => memory,
                Place::New(nth) => buffers[nth].memory(),
            };
            for (function, Launch { group_size, groups, places, parameters, .. }) in launches() {
                let pointers: SmallVec<[_; 8]> = places.iter().map(memory).collect();
                // SAFETY: the caller vouches for the launch.
                self.queue(8 * (places.len() + parameters.len()), || unsafe {
                    function.launch(*groups, *group_size, &pointers, bytemuck::cast_slice(parameters))
                })?;
            }
            let mut buffers: Vec<_> = buffers.into_iter().map(Some).collect();
            return Ok(results.map(|place| match place? {
                Place::New(nth) => buffers[nth].take(),
                Place::Given(_) => None,
            }));
        }
    }

    /// [`Gpu::perform`], for a script with one result.
    ///
    /// # Safety
    /// The same.
    pub(crate) unsafe fn perform_one(&self, write: impl Fn(&mut Script) -> Place) -> Result<Buffer> {
        // SAFETY: the caller's promise is passed on.
        let [result] = unsafe { self.perform(|script| [Some(write(script))])? };
        Ok(result.expect("the result is a new buffer"))
    }
}
