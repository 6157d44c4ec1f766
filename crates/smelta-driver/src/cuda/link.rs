//! CUDA's copies and pinned memory.

use std::ptr::null_mut;
use std::slice;
use std::sync::Arc;

use cudarc::driver::sys::{CUevent, CUevent_flags};
use smelta_core::Result;

use super::{Context, call};
use crate::Memory;
use crate::transfer::{Link, Slot};

impl Context {
    /// # Safety
    /// Both ranges stay valid until the driver is done with them.
    unsafe fn queue_upload(&self, memory: Memory, offset: usize, host: *const u8, len: usize) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the caller vouches for the ranges.
        unsafe { call!(cuMemcpyHtoDAsync_v2(memory + offset as u64, host.cast(), len, self.stream)) }
    }

    /// # Safety
    /// Both ranges stay valid until the driver is done with them.
    unsafe fn queue_download(&self, memory: Memory, offset: usize, host: *mut u8, len: usize) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the caller vouches for the ranges.
        unsafe { call!(cuMemcpyDtoHAsync_v2(host.cast(), memory + offset as u64, len, self.stream)) }
    }
}

impl Link for Arc<Context> {
    type Slot = Pinned;

    fn pin(&self, len: usize) -> Result<Pinned> {
        let _current = self.enter()?;
        let mut host = null_mut();
        // SAFETY: the context is current, and only what was allocated is cleared.
        unsafe {
            call!(cuMemHostAlloc(&mut host, len, 0))?;
            host.cast::<u8>().write_bytes(0, len);
        }
        let mut slot = Pinned { context: Arc::clone(self), host: host.cast(), len, done: null_mut() };
        // SAFETY: the context is current.
        unsafe { call!(cuEventCreate(&mut slot.done, CUevent_flags::CU_EVENT_DISABLE_TIMING as u32))? };
        Ok(slot)
    }

    unsafe fn send(&self, memory: Memory, offset: usize, bytes: Vec<u8>) -> Result<()> {
        // SAFETY: a `Vec` is pageable memory, which the driver has copied by the time it returns.
        unsafe { self.queue_upload(memory, offset, bytes.as_ptr(), bytes.len()) }
    }

    unsafe fn write(&self, memory: Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the wait below keeps `bytes` borrowed, even if another library has pinned them.
        unsafe { self.queue_upload(memory, offset, bytes.as_ptr(), bytes.len())? };
        self.synchronize()
    }

    unsafe fn read(&self, memory: Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the wait below keeps `bytes` borrowed until they are written.
        unsafe { self.queue_download(memory, offset, bytes.as_mut_ptr(), bytes.len())? };
        self.synchronize()
    }
}

pub(super) struct Pinned {
    context: Arc<Context>,
    host: *mut u8,
    len: usize,
    /// Recorded after each copy. Before the first, waiting on it returns at once.
    done: CUevent,
}

// SAFETY: the slot owns its memory and its event, and any thread may use them.
unsafe impl Send for Pinned {}

impl Pinned {
    fn record(&mut self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the event and the stream are live, and of the current context.
        unsafe { call!(cuEventRecord(self.done, self.context.stream)) }
    }
}

impl Slot for Pinned {
    fn wait(&mut self) -> Result<&mut [u8]> {
        let _current = self.context.enter()?;
        // SAFETY: once the event has passed, nothing else uses the slot's `len` initialised bytes.
        unsafe {
            call!(cuEventSynchronize(self.done))?;
            Ok(slice::from_raw_parts_mut(self.host, self.len))
        }
    }

    unsafe fn start_upload(&mut self, memory: Memory, offset: usize, len: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range, and the slot waits before it is lent or freed.
        unsafe { self.context.queue_upload(memory, offset, self.host, len)? };
        self.record()
    }

    unsafe fn start_download(&mut self, memory: Memory, offset: usize, len: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range, and the slot waits before it is lent or freed.
        unsafe { self.context.queue_download(memory, offset, self.host, len)? };
        self.record()
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the memory and the event are ours, and the copies that used them are done.
        self.context.release(|| unsafe {
            let freed = call!(cuMemFreeHost(self.host.cast()));
            if self.done.is_null() { freed } else { freed.and(call!(cuEventDestroy_v2(self.done))) }
        });
    }
}
