//! Stencils. A group takes a tile through all the stages, with its layers in local memory.

mod map;
mod parameters;
mod source;
mod window;

use std::sync::Arc;

use smallvec::SmallVec;
use smelta_core::stencil::Stencil;
use smelta_core::{Backend, Bits, Buffer, DeviceInfo, Result, bail};

use self::source::Source;
use crate::routine::Routine;
use crate::{Gpu, guest, script};

const ENTRY: &str = "stencil";

/// A stencil's kernel for one size of group.
struct Prepared {
    routine: Routine,
    group_size: usize,
    source: Source,
}

impl Prepared {
    fn new(stencil: &Stencil, device: &DeviceInfo, limit: usize) -> Self {
        let group_size = script::group_size(device, limit);
        let mut source = Source::new(stencil, device, group_size);
        let text = std::mem::take(&mut source.text);
        Self { routine: Routine::Guest(Arc::new(guest::Source { entry: ENTRY, group_size, text })), group_size, source }
    }
}

/// The source of a stencil's kernel. The device needn't be present.
pub fn stencil_source(stencil: &Stencil, device: &DeviceInfo) -> Result<String> {
    Prepared::new(stencil, device, device.largest_group()).routine.source(device)
}

impl Gpu {
    /// # Safety
    /// As for [`Backend::sweep`].
    pub(crate) unsafe fn run_stencil(&self, stencil: &Stencil, scalars: &[Bits], buffers: &[&Buffer]) -> Result<()> {
        let usual = stencil.prepared(|| Prepared::new(stencil, self.info(), self.info().largest_group()));
        // SAFETY: the caller's promise is passed on.
        unsafe { self.launch_stencil(stencil, usual, scalars, buffers) }
    }

    unsafe fn launch_stencil(
        &self,
        stencil: &Stencil,
        Prepared { routine, group_size, source }: &Prepared,
        scalars: &[Bits],
        buffers: &[&Buffer],
    ) -> Result<()> {
        let groups: usize = stencil.tiles().iter().product();
        if groups > i32::MAX as usize {
            bail!(Shape, "a filter would need {groups} groups, and a launch has under 2^31");
        }
        let slot = self.slot(routine);
        let function = self.built(&slot, routine)?;
        if function.max_group_size() < *group_size && *group_size > 1 {
            let narrower = Prepared::new(stencil, self.info(), function.max_group_size());
            // SAFETY: the caller's promise is passed on.
            return unsafe { self.launch_stencil(stencil, &narrower, scalars, buffers) };
        }

        let mut table = (!source.table.is_empty()).then(|| self.pool().allocate(source.table.len())).transpose()?;
        table.iter_mut().try_for_each(|table| self.write(table, &source.table))?;
        let taken = source.buffers.iter().map(|&number| buffers[number]).chain(&table);
        let pointers: SmallVec<[_; 8]> = taken.map(Buffer::memory).collect();
        let mut fields = source.parameters.bytes.clone();
        for (number, place) in &source.parameters.scalars {
            fields[place.clone()].copy_from_slice(&scalars[*number][..place.len()]);
        }
        // SAFETY: the source was written with these arguments, and reaches only what the stencil does.
        self.queue(size_of_val(&pointers[..]) + fields.len(), || unsafe {
            function.launch(groups, *group_size, &pointers, &fields)
        })
    }
}
