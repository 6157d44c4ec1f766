//! From a fused kernel to its launches, which are kept for the kernels that a loop repeats.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use smelta_core::{Backend, Bits, Buffer, Kernel, Recent, Result};
use smelta_driver::Memory;

use crate::Gpu;
use crate::fused::{self, Tiling};
use crate::kernel_cache::Slot;

/// The instructions of all the kernels that are kept.
const MAX_INSTRUCTIONS: usize = 1 << 17;

/// One call of a built kernel.
struct Launch {
    slot: Arc<Slot>,
    groups: usize,
    group_size: usize,
    /// The numbers of the buffers that it takes.
    buffers: SmallVec<[usize; 8]>,
    parameters: fused::Parameters,
    /// Roughly the instructions that it runs.
    work: u64,
}

/// What runs a kernel: one launch, or more if its rows are split.
#[derive(Default)]
struct Launches {
    all: Vec<Launch>,
    /// The bytes of the buffers that they need after the kernel's own.
    scratch: Vec<usize>,
}

/// Launches by the hash of what they depend on. A kernel that has come only once has none, so that a loop over sizes
/// doesn't pay for copies.
pub(crate) struct LaunchCache(Mutex<Recent<u64, Option<Repeated>>>);

/// A kernel that has come again, with its launches.
type Repeated = Arc<(Kernel, Launches)>;

impl Default for LaunchCache {
    fn default() -> Self {
        Self(Mutex::new(Recent::new(MAX_INSTRUCTIONS)))
    }
}

/// All of a kernel but the values of its scalars.
fn form(kernel: &Kernel) -> impl Eq + std::hash::Hash {
    (&kernel.program, &kernel.extents, kernel.row_start, &kernel.accesses)
}

impl Gpu {
    /// # Safety
    /// As for [`Backend::run`].
    pub(crate) unsafe fn run_fused(&self, kernel: &Kernel, buffers: &[Memory]) -> Result<()> {
        let cache = || self.launches.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key =
            self.profiles().edition().map(|edition| FxBuildHasher.hash_one((edition, buffers.len(), form(kernel))));
        let seen = key.and_then(|key| cache().get(&key).cloned());
        if let Some(Some(known)) = &seen
            && let (first, launches) = &**known
            && form(first) == form(kernel)
            // The halves of a split kernel number its scalars anew.
            && (launches.all.len() == 1 || first.scalars.iter().eq(&kernel.scalars))
        {
            let scalars = (launches.all.len() == 1).then_some(&kernel.scalars[..]);
            // SAFETY: they were made for a kernel that reaches the same elements.
            return unsafe { self.launch_all(launches, buffers, scalars) };
        }

        let mut launches = Launches::default();
        self.add_launches(kernel, buffers.len(), &mut launches)?;
        // SAFETY: the caller vouches for the kernel and its buffers.
        unsafe { self.launch_all(&launches, buffers, None)? };
        if let Some(key) = key.filter(|_| !matches!(seen, Some(Some(_)))) {
            let known = seen.map(|_| Arc::new((kernel.clone(), launches)));
            let weight = if known.is_some() { 16 + kernel.program.values.len() } else { 4 };
            let _evicted = cache().insert(key, known, weight);
        }
        Ok(())
    }

    /// Chooses the tiling of a kernel that has so many `buffers`, and builds what that calls for.
    fn add_launches(&self, kernel: &Kernel, buffers: usize, launches: &mut Launches) -> Result<()> {
        let mut picker = self.profiles().picker();
        loop {
            let whole = Tiling::choose(kernel, &picker);
            let split = whole.split(kernel, buffers);
            let (kernel, tiling) = split.as_ref().map_or((kernel, &whole), |(split, tiling)| (&split.partial, tiling));
            let (slot, grid) = (self.build_fused(&kernel.program, &tiling.variant)?, &tiling.grid);
            if slot.built().max_group_size() < grid.group_size {
                picker.refuse(grid.group_size, slot.built().max_group_size())?;
                continue;
            }
            let indices = kernel.outer_size().saturating_mul(kernel.row_size());
            launches.all.push(Launch {
                slot,
                groups: grid.groups,
                group_size: grid.group_size,
                buffers: tiling.variant.buffers(),
                parameters: fused::parameters(kernel, tiling),
                work: indices.saturating_mul(kernel.program.values.len()) as u64,
            });
            let Some((split, _)) = &split else { return Ok(()) };
            launches.scratch.extend(split.scratch.iter().map(|dtype| grid.parts * kernel.outer_size() * dtype.size()));
            return self.add_launches(&split.finish, buffers + split.scratch.len(), launches);
        }
    }

    /// # Safety
    /// As for [`Backend::run`] with the kernel of these launches. Any `scalars` are numbered as in each one's program.
    unsafe fn launch_all(&self, launches: &Launches, buffers: &[Memory], scalars: Option<&[Bits]>) -> Result<()> {
        let scratch: Vec<_> =
            launches.scratch.iter().map(|&bytes| self.pool().allocate(bytes)).collect::<Result<_>>()?;
        let memory = |buffer: usize| {
            buffers.get(buffer).copied().unwrap_or_else(|| Buffer::memory(&scratch[buffer - buffers.len()]))
        };
        for Launch { slot, groups, group_size, buffers, parameters, work } in &launches.all {
            let pointers: SmallVec<[_; 8]> = buffers.iter().copied().map(memory).collect();
            let mut bytes = SmallVec::<[u8; 1024]>::new();
            bytes.extend_from_slice(&parameters.bytes);
            scalars.into_iter().for_each(|scalars| parameters.write_scalars(scalars, &mut bytes));
            // SAFETY: the arguments are laid out by the same variant as the function's signature, and the scratch has
            // the size that the launches ask for.
            self.queue_work(*work, size_of_val(&pointers[..]) + bytes.len(), || unsafe {
                slot.built().launch(*groups, *group_size, &pointers, &bytes)
            })?;
        }
        Ok(())
    }
}
