//! Transforms that the vendor's library makes.

use smallvec::smallvec;
use smelta_core::{
    Access, Api, Backend, Buffer, Fourier, Instr, Kernel, Op, Program, Result, Scalar, Store, Transform,
};
use smelta_driver::{Memory, Signal};

use crate::Gpu;
use crate::backend::log_fallback;
use crate::product::LibraryProfile;
use crate::profile::Profile;

impl Gpu {
    /// Starts nothing, and says so, unless the library is there, takes the request, and is the faster.
    ///
    /// # Safety
    /// As for [`Primitives::fourier`](smelta_core::Primitives::fourier), and `result` has room for the result.
    pub(super) unsafe fn fourier_in_library(
        &self,
        request: &Fourier,
        is_one_pass: bool,
        result: &Buffer,
    ) -> Result<bool> {
        let &Fourier { values, transform, rows, length, scale } = request;
        let (dtype, start) = (request.complex_type(), values.offset * values.dtype.size());
        let key = LibraryProfile::key(dtype, "fft", if is_one_pass { "small" } else { "large" });
        // Its transforms to real rows overwrite their input, and scaling would double the time of one pass.
        let is_wanted = self.info().api == Api::Cuda
            && transform != Transform::ToReal
            && (scale == 1.0 || !is_one_pass)
            && start.is_multiple_of(dtype.size())
            && rows * length < 1 << 31
            && self.profiles().picker().peek::<LibraryProfile>(key).is_faster;
        let Some(library) = is_wanted.then(|| self.fft()).flatten() else { return Ok(false) };
        let (signal, source) = (Signal { dtype, transform, rows, length }, values.buffer.memory() + start as Memory);
        let workspace = library.workspace_bytes(signal).and_then(|bytes| self.pool().allocate(bytes));
        let Ok(workspace) = workspace.inspect_err(log_fallback) else { return Ok(false) };
        let room = (workspace.memory(), workspace.capacity());
        // SAFETY: the caller vouches for both ends, and the workspace is ours.
        if !self.attempt(|| unsafe { library.transform(signal, source, result.memory(), room) }) {
            return Ok(false);
        }
        if scale != 1.0 {
            let (real, mut program) = (dtype.real(), Program::default());
            let operands = [Instr::Load { access: 0, nth: 0 }, Instr::Scalar(0)].map(|instr| program.push(real, instr));
            let value = program.apply(real, Op::Multiply, &operands);
            program.stores.push(Store { access: 1, value });
            let extents = smallvec![request.result_bytes() / real.size()];
            let (accesses, scalars) = (vec![Access::in_order(0, &[2]); 2], vec![Scalar::Float(scale).to_bits(real)]);
            // SAFETY: it loads and stores each part of the result in place.
            unsafe { self.run(&Kernel { program, extents, row_start: 1, accesses, scalars }, &[result])? };
        }
        Ok(true)
    }
}
