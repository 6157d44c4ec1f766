//! The work on signals that doesn't fuse.

mod blocks;
mod polyphase;
mod recursion;
#[cfg(test)]
mod tests;

use std::cell::Cell;

use smelta_core::{Backend, Buffer, DType, OverlapSave, Polyphase, Recursion, Result, SegmentPowers, SignalPrimitives};

use self::recursion::Plan;
use crate::Gpu;
use crate::fourier::{Table, capacity};

// SAFETY, for each `perform`: a script reaches only what its request describes, which the caller vouches for, the
// tables that are made for it here, and what it allocates.
#[allow(unsafe_op_in_unsafe_fn)]
impl SignalPrimitives for Gpu {
    fn longest_block(&self, dtype: DType) -> usize {
        capacity(self.info(), dtype)
    }

    unsafe fn overlap_save(&self, request: &OverlapSave) -> Result<Buffer> {
        let twiddles = self.table(Table::Twiddles(request.points), request.spectra.dtype)?;
        self.perform_one(|script| blocks::overlap_save(script, request, (&*twiddles).into()))
    }

    unsafe fn segment_powers(&self, request: &SegmentPowers) -> Result<(Buffer, usize)> {
        let (dtype, runs) = (request.window.dtype.promote(DType::Complex64), Cell::new(0));
        let twiddles = self.table(Table::Twiddles(request.points), dtype)?;
        let sums = self.perform_one(|script| {
            let (sums, count) = blocks::segment_powers(script, request, (&*twiddles).into());
            runs.set(count);
            sums
        })?;
        Ok((sums, runs.get()))
    }

    unsafe fn polyphase(&self, request: &Polyphase) -> Result<Buffer> {
        self.perform_one(|script| polyphase::polyphase(script, request))
    }

    unsafe fn recur(&self, request: &Recursion) -> Result<[Buffer; 2]> {
        let plan = Plan::new(self.info(), request);
        let mut table = self.pool().allocate(size_of_val(&plan.table[..]))?;
        self.write(&mut table, bytemuck::cast_slice(&plan.table))?;
        let buffers = self.perform(|script| plan.write(script, request, (&table).into()).map(Some))?;
        Ok(buffers.map(|buffer| buffer.expect("they are new")))
    }
}
