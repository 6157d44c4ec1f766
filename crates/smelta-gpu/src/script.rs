//! The buffers and launches of one primitive.
//!
//! Writing a script needs only a device's description. Performing it builds every kernel side by
//! side and allocates every buffer before the first launch, so a lack of memory changes nothing.

use smallvec::SmallVec;
use smelta_core::{Backend, Buffer, DeviceInfo, Elements, Result};
use smelta_driver::Memory;

use crate::Gpu;
use crate::profile::Picker;
use crate::routine::{Builtin, Routine};

/// The size of groups, where the device and the built kernels allow it.
const GROUP_SIZE: usize = 256;
/// The least local memory that a kernel may count on for each work-item.
const LOCAL_BYTES_PER_ITEM: usize = 128;
/// Some drivers take a little local memory for themselves.
pub(crate) const DRIVER_LOCAL_BYTES: usize = DeviceInfo::DRIVER_LOCAL_BYTES;

pub(crate) struct Script<'a> {
    pub device: &'a DeviceInfo,
    pub picker: &'a Picker<'a>,
    /// For the kernels that have no profile. A power of two.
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
    pub has_profile: bool,
    pub group_size: usize,
    pub groups: usize,
    pub places: SmallVec<[Place; 8]>,
    /// The bytes of the structs that follow the pointers.
    pub structs: SmallVec<[SmallVec<[u8; 128]>; 2]>,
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
    pub fn new(picker: &'a Picker<'a>) -> Self {
        let device = picker.device();
        let group_size = group_size(device, picker.group_limit());
        Self { device, picker, group_size, sizes: Vec::new(), launches: Vec::new() }
    }

    pub fn allocate(&mut self, bytes: usize) -> Place {
        self.sizes.push(bytes);
        Place::New(self.sizes.len() - 1)
    }

    /// `parameters` are the fields of the kernel's `Parameters`, which all have 64 bits.
    pub fn launch(&mut self, kernel: Builtin, groups: usize, places: &[Place], parameters: &[usize]) {
        let structs = smallvec::smallvec![parameters.iter().flat_map(|&field| (field as u64).to_le_bytes()).collect()];
        let (group_size, routine) = (kernel.group_size, Routine::Builtin(kernel));
        self.launches.push(Launch { routine, has_profile: false, group_size, groups, places: places.into(), structs });
    }

    /// The same, for a kernel whose group is a picked profile's.
    pub fn launch_with_profile(&mut self, kernel: Builtin, groups: usize, places: &[Place], parameters: &[usize]) {
        self.launch(kernel, groups, places, parameters);
        self.launches.last_mut().expect("it has just been added").has_profile = true;
    }

    pub fn local_memory(&self) -> usize {
        local_memory(self.device)
    }
}

/// The usual size of groups on a device, within a limit.
pub(crate) fn group_size(device: &DeviceInfo, limit: usize) -> usize {
    1 << limit.min(device.local_memory / LOCAL_BYTES_PER_ITEM).clamp(1, GROUP_SIZE).ilog2()
}

/// Bytes of local memory to plan for. More only lowers occupancy.
pub(crate) fn local_memory(device: &DeviceInfo) -> usize {
    device.local_memory_to_plan_for()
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
        let mut picker = self.profiles().picker();
        loop {
            let mut script = Script::new(&picker);
            let results = write(&mut script);
            let slots: Vec<_> = script.launches.iter().map(|launch| self.slot(&launch.routine)).collect();
            let kernels = || slots.iter().map(AsRef::as_ref).zip(script.launches.iter().map(|launch| &launch.routine));
            self.build_ahead(kernels());
            let functions: Vec<_> =
                kernels().map(|(slot, routine)| self.built(slot, routine)).collect::<Result<_>>()?;
            let launches = || functions.iter().zip(&script.launches);
            let refused = launches().filter(|(function, launch)| function.max_group_size() < launch.group_size);
            // Those without a profile come first, since their limit may be all that is wrong with the rest.
            if let Some((function, launch)) = refused.min_by_key(|(_, launch)| launch.has_profile) {
                let (size, limit) = (launch.group_size, function.max_group_size());
                if launch.has_profile { picker.refuse(size, limit) } else { picker.narrow(size, limit) }?;
                continue;
            }

            let buffers: Vec<_> =
                script.sizes.iter().map(|&bytes| self.pool().allocate(bytes)).collect::<Result<_>>()?;
            let memory = |&place: &Place| match place {
                Place::Given(memory) => memory,
                Place::New(nth) => buffers[nth].memory(),
            };
            for (function, Launch { group_size, groups, places, structs, .. }) in launches() {
                let pointers: SmallVec<[_; 8]> = places.iter().map(memory).collect();
                let arguments: SmallVec<[_; 12]> =
                    pointers.iter().map(bytemuck::bytes_of).chain(structs.iter().map(|bytes| &bytes[..])).collect();
                // SAFETY: the caller vouches for the launch.
                self.queue(arguments.iter().map(|bytes| bytes.len()).sum(), || unsafe {
                    function.launch_with(*groups, *group_size, &arguments)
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
