//! A loaded CUDA kernel.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
use cudarc::driver::sys::{CUfunction, CUmodule};
use smallvec::SmallVec;
use smelta_core::{Result, bail};

use super::{Context, call};
use crate::{Function, c_string};

pub(super) struct CudaFunction {
    context: Arc<Context>,
    module: CUmodule,
    function: CUfunction,
    max_group_size: usize,
    /// A cubin, or PTX with its final NUL.
    image: Vec<u8>,
}

// SAFETY: any thread may use a module and its functions.
unsafe impl Send for CudaFunction {}
// SAFETY: a launch carries its own arguments, so concurrent ones share no state.
unsafe impl Sync for CudaFunction {}

impl CudaFunction {
    /// # Safety
    /// `image` is intact output of NVRTC: the driver isn't told its length.
    pub unsafe fn load(context: &Arc<Context>, image: &[u8], entry: &str) -> Result<Self> {
        let entry = c_string(entry, "kernel's name")?;
        let _current = context.enter()?;
        // A copy has the allocator's alignment, which the ELF reader needs, and outlives lazy loading.
        let image = image.to_vec();
        let mut module = null_mut();
        // SAFETY: the context is current, and the caller vouches for the image.
        unsafe { call!(cuModuleLoadData(&mut module, image.as_ptr().cast()))? };
        let mut loaded = Self { context: Arc::clone(context), module, function: null_mut(), max_group_size: 0, image };
        let mut threads = 0;
        // SAFETY: the context is current, and the module is loaded in it.
        unsafe {
            call!(cuModuleGetFunction(&mut loaded.function, module, entry.as_ptr()))?;
            call!(cuFuncGetAttribute(&mut threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, loaded.function))?;
        }
        loaded.max_group_size = threads as usize;
        Ok(loaded)
    }
}

impl Function for CudaFunction {
    fn max_group_size(&self) -> usize {
        self.max_group_size
    }

    fn binary(&self) -> Result<Vec<u8>> {
        Ok(self.image.clone())
    }

    unsafe fn launch_with(&self, groups: usize, group_size: usize, arguments: &[&[u8]]) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        let (Ok(grid), Ok(block)) = (u32::try_from(groups), u32::try_from(group_size)) else {
            bail!(Driver, "a launch of {groups} groups of {group_size} is too large");
        };
        let mut arguments: SmallVec<[*mut c_void; 64]> =
            arguments.iter().map(|bytes| bytes.as_ptr().cast_mut().cast()).collect();
        let stream = self.context.stream;
        let _current = self.context.enter()?;
        // SAFETY: the caller vouches for the arguments, which the driver only reads, before it returns.
        unsafe {
            call!(cuLaunchKernel(self.function, grid, 1, 1, block, 1, 1, 0, stream, arguments.as_mut_ptr(), null_mut()))
        }
    }
}

impl Drop for CudaFunction {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and its launches are done.
        self.context.release(|| unsafe { call!(cuModuleUnload(self.module)) });
    }
}
