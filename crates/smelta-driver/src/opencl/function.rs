//! A built OpenCL kernel.

use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use cl3::kernel::{CL_KERNEL_WORK_GROUP_SIZE, create_kernel, get_kernel_work_group_info, release_kernel};
use cl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BUILD_LOG, build_program, create_program_with_binary, create_program_with_source,
    get_program_build_info, get_program_info, release_program,
};
use opencl3::types::cl_mem;
use smelta_core::{Error, Result, bail, error};

use super::{Object, Queue, check, failed};
use crate::transfer::lock;
use crate::{Function, Memory, c_string};

// A buffer is passed as the bytes of its `Memory`.
const _: () = assert!(size_of::<cl_mem>() == size_of::<Memory>());

pub(super) struct OpenClFunction {
    /// Arguments are state of the kernel, so setting them and queueing it are one step.
    kernel: Mutex<Object>,
    program: Object,
    queue: Arc<Queue>,
    max_group_size: usize,
}

impl OpenClFunction {
    pub fn from_source(queue: &Arc<Queue>, source: &str, entry: &str, options: &str) -> Result<Self> {
        // OpenCL takes a length of 0 to mean "up to the NUL", so the text must never be empty.
        let source = format!("{}\n", c_string(source, "source")?.to_string_lossy());
        let raw =
            create_program_with_source(queue.context.raw, &[&source]).map_err(failed("clCreateProgramWithSource"))?;
        Self::build(queue, Object { raw, release: release_program }, entry, options)
    }

    /// # Safety
    /// `binary` is intact, and came from the same kind of device and driver.
    pub unsafe fn from_binary(queue: &Arc<Queue>, binary: &[u8], entry: &str, options: &str) -> Result<Self> {
        // SAFETY: the device is the context's, and the caller vouches for the binary.
        let raw = unsafe { create_program_with_binary(queue.context.raw, &[queue.device.id()], &[binary]) }
            .map_err(failed("clCreateProgramWithBinary"))?;
        Self::build(queue, Object { raw, release: release_program }, entry, options)
    }

    fn build(queue: &Arc<Queue>, program: Object, entry: &str, options: &str) -> Result<Self> {
        let device = queue.device.id();
        build_program(program.raw, &[device], &c_string(options, "option")?, None, null_mut()).map_err(|code| {
            let log = get_program_build_info(program.raw, device, CL_PROGRAM_BUILD_LOG).map(String::from);
            let error = failed("clBuildProgram")(code);
            Error::new(error.kind(), format!("{}\n{error}", log.unwrap_or_default().trim_end()))
        })?;
        let raw = create_kernel(program.raw, &c_string(entry, "kernel's name")?).map_err(failed("clCreateKernel"))?;
        let kernel = Object { raw, release: release_kernel };
        let max_group_size = get_kernel_work_group_info(kernel.raw, device, CL_KERNEL_WORK_GROUP_SIZE)
            .map_err(failed("clGetKernelWorkGroupInfo"))?
            .into();
        Ok(Self { kernel: Mutex::new(kernel), program, queue: Arc::clone(queue), max_group_size })
    }
}

impl Function for OpenClFunction {
    fn max_group_size(&self) -> usize {
        self.max_group_size
    }

    fn binary(&self) -> Result<Vec<u8>> {
        let binaries = get_program_info(self.program.raw, CL_PROGRAM_BINARIES).map_err(failed("clGetProgramInfo"))?;
        let binary = Vec::<Vec<u8>>::from(binaries).into_iter().find(|binary| !binary.is_empty());
        binary.ok_or_else(|| error!(Driver, "the OpenCL driver keeps no binary of this kernel"))
    }

    unsafe fn launch_with(&self, groups: usize, group_size: usize, arguments: &[&[u8]]) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        let Some(items) = groups.checked_mul(group_size) else {
            bail!(Driver, "a launch of {groups} groups of {group_size} is too large");
        };
        let Queue { library, commands, .. } = &*self.queue;
        let kernel = lock(&self.kernel);
        for (index, bytes) in arguments.iter().enumerate() {
            check(
                "clSetKernelArg",
                library.clSetKernelArg(kernel.raw, index as u32, bytes.len(), bytes.as_ptr().cast()),
            )?;
        }
        let code = library.clEnqueueNDRangeKernel(
            commands.raw,
            kernel.raw,
            1,
            null(),
            &items,
            &group_size,
            0,
            null(),
            null_mut(),
        );
        check("clEnqueueNDRangeKernel", code)
    }
}
