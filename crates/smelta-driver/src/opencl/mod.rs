//! OpenCL 1.2 and later.

mod devices;
mod function;
mod link;
mod queue;
mod serial;

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl3::command_queue::{enqueue_map_buffer, enqueue_unmap_mem_object};
use opencl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_SUCCESS, error_text,
};
use opencl3::memory::{
    CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_READ_WRITE, create_buffer, release_mem_object,
};
use opencl3::types::CL_NON_BLOCKING;
use smelta_core::{DeviceInfo, Error, ErrorKind, Result, error};

use crate::transfer::{Transfers, lanes_for};
use crate::{Driver, Function, Memory, Quirk, build_error, check_allocation, select};
pub(crate) use devices::discover;
pub use devices::opencl_places;
use function::OpenClFunction;
use link::OpenClLink;
use queue::{Event, Queue};
use serial::Serial;

/// Turns the code of a failed `call` into an error. Devices allocate lazily, so any call may lack memory.
fn failed(call: &'static str) -> impl Fn(i32) -> Error {
    move |code| match code {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY => {
            error!(OutOfMemory, "out of memory: {call} failed with {}", error_text(code))
        }
        _ => error!(Driver, "{call} failed with {} ({code})", error_text(code)),
    }
}

/// Checks the result of a call made straight on the library, which is `None` if it lacks the call.
#[inline]
fn check(call: &'static str, code: Option<i32>) -> Result<()> {
    match code {
        Some(CL_SUCCESS) => Ok(()),
        Some(code) => Err(failed(call)(code)),
        None => Err(error!(Driver, "the OpenCL library has no {call}")),
    }
}

/// One reference to an OpenCL object. Unlike opencl3's wrappers, it doesn't panic if the release
/// fails, as it may after a device fault.
struct Object {
    raw: *mut c_void,
    release: unsafe fn(*mut c_void) -> Result<(), i32>,
}

// SAFETY: OpenCL objects belong to no thread.
unsafe impl Send for Object {}
// SAFETY: every OpenCL call is thread-safe but `clSetKernelArg`, and kernels are kept behind a lock.
unsafe impl Sync for Object {}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: this reference is ours, and `release` is the call for its type.
        if let Err(code) = unsafe { (self.release)(self.raw) } {
            tracing::debug!(error = error_text(code), "couldn't release an OpenCL object");
        }
    }
}

struct OpenCl {
    info: DeviceInfo,
    options: String,
    transfers: Transfers<OpenClLink>,
    queue: Arc<Queue>,
}

pub(crate) fn open(info: &DeviceInfo) -> Result<Box<dyn Driver>> {
    let queue = Arc::new(Queue::new(select(devices::all(), info)?.handle)?);
    let quirk = Quirk::of(info);
    let division = info.exact_division.then_some("-cl-fp32-correctly-rounded-divide-sqrt");
    // Without -w, some compilers print a count of their warnings on stderr.
    let options = [Some("-cl-std=CL1.2 -w"), division, quirk.map(|quirk| quirk.build_options)];
    let options = options.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let thread_safe = quirk.is_none_or(|quirk| quirk.is_thread_safe);
    let lanes = if thread_safe { lanes_for(info) } else { 1 };
    let transfers = Transfers::new(OpenClLink::new(Arc::clone(&queue)), lanes);
    let driver: Box<dyn Driver> = Box::new(OpenCl { info: info.clone(), options, transfers, queue });
    Ok(if thread_safe { driver } else { Serial::new(driver) })
}

impl Driver for OpenCl {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn build_options(&self) -> &str {
        &self.options
    }

    fn allocate(&self, bytes: usize) -> Result<Memory> {
        check_allocation(&self.info, bytes)?;
        // SAFETY: the context is live, and no host memory is lent.
        let buffer = unsafe { create_buffer(self.queue.context.raw, CL_MEM_READ_WRITE, bytes, null_mut()) };
        Ok(buffer.map_err(failed("clCreateBuffer"))? as Memory)
    }

    unsafe fn free(&self, memory: Memory) {
        // OpenCL keeps a buffer until the commands that use it are done.
        drop(Object { raw: memory as _, release: release_mem_object });
    }

    unsafe fn upload(&self, memory: Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { self.transfers.upload(memory, offset, bytes) }
    }

    unsafe fn download(&self, memory: Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        if bytes.is_empty() {
            return self.synchronize();
        }
        // SAFETY: the caller vouches for the range.
        unsafe { self.transfers.download(memory, offset, bytes)? };
        self.queue.check()
    }

    unsafe fn map(&self, memory: Memory, bytes: usize, access: [bool; 2]) -> Result<u64> {
        let (queue, mut address) = (self.queue.commands.raw, null_mut());
        let access = match access {
            [_, false] => CL_MAP_READ,
            [true, true] => CL_MAP_READ | CL_MAP_WRITE,
            [false, true] => CL_MAP_WRITE_INVALIDATE_REGION,
        };
        // SAFETY: the caller vouches for the range.
        let event = unsafe {
            enqueue_map_buffer(queue, memory as _, CL_NON_BLOCKING, access, 0, bytes, &mut address, 0, null())
        };
        self.queue.watch(Event::new(event.map_err(failed("clEnqueueMapBuffer"))?), Vec::new())?;
        Ok(address as u64)
    }

    unsafe fn unmap(&self, memory: Memory, address: u64) -> Result<()> {
        // SAFETY: the caller vouches for the mapping.
        let event = unsafe { enqueue_unmap_mem_object(self.queue.commands.raw, memory as _, address as _, 0, null()) };
        self.queue.watch(Event::new(event.map_err(failed("clEnqueueUnmapMemObject"))?), Vec::new())
    }

    fn build(&self, source: &str, entry: &str) -> Result<Box<dyn Function>> {
        match OpenClFunction::from_source(&self.queue, source, entry, &self.options) {
            Ok(function) => Ok(Box::new(function)),
            Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(error),
            Err(error) => Err(build_error(&self.info, entry, &self.options, error)),
        }
    }

    unsafe fn load(&self, binary: &[u8], entry: &str) -> Result<Box<dyn Function>> {
        // SAFETY: the caller vouches for the binary.
        Ok(Box::new(unsafe { OpenClFunction::from_binary(&self.queue, binary, entry, &self.options)? }))
    }

    fn flush(&self) -> Result<()> {
        self.queue.flush()
    }

    fn synchronize(&self) -> Result<()> {
        self.queue.finish()
    }

    fn poll(&self) -> Result<()> {
        // Spinning would take a core from a device that is the CPU.
        self.queue.poll(if self.info.is_gpu { crate::EAGER_WAIT } else { std::time::Duration::from_micros(50) })
    }
}
