//! One call at a time, for a driver that lacks the thread safety that OpenCL promises.

use std::mem::ManuallyDrop;
use std::sync::Mutex;

use smelta_core::{DeviceInfo, Result};

use crate::transfer::lock;
use crate::{Driver, Function, Memory};

static TURN: Mutex<()> = Mutex::new(());

/// A driver or a function that is only used, and dropped, under one lock.
pub(super) struct Serial<T: ?Sized>(ManuallyDrop<Box<T>>);

impl<T: ?Sized> Serial<T> {
    pub fn new(inner: Box<T>) -> Box<Self> {
        Box::new(Self(ManuallyDrop::new(inner)))
    }

    fn with<R>(&self, call: impl FnOnce(&T) -> R) -> R {
        let _turn = lock(&TURN);
        call(&self.0)
    }
}

impl<T: ?Sized> Drop for Serial<T> {
    fn drop(&mut self) {
        let _turn = lock(&TURN);
        // SAFETY: the field isn't used again.
        unsafe { ManuallyDrop::drop(&mut self.0) }
    }
}

impl Driver for Serial<dyn Driver> {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn build_options(&self) -> &str {
        self.0.build_options()
    }

    fn allocate(&self, bytes: usize) -> Result<Memory> {
        self.with(|driver| driver.allocate(bytes))
    }

    unsafe fn free(&self, memory: Memory) {
        // SAFETY: the caller's contract is the same.
        self.with(|driver| unsafe { driver.free(memory) })
    }

    unsafe fn upload(&self, memory: Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        self.with(|driver| unsafe { driver.upload(memory, offset, bytes) })
    }

    unsafe fn download(&self, memory: Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        self.with(|driver| unsafe { driver.download(memory, offset, bytes) })
    }

    unsafe fn map(&self, memory: Memory, bytes: usize, access: [bool; 2]) -> Result<u64> {
        // SAFETY: the caller's contract is the same.
        self.with(|driver| unsafe { driver.map(memory, bytes, access) })
    }

    unsafe fn unmap(&self, memory: Memory, address: u64) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        self.with(|driver| unsafe { driver.unmap(memory, address) })
    }

    fn build(&self, source: &str, entry: &str) -> Result<Box<dyn Function>> {
        Ok(Serial::new(self.with(|driver| driver.build(source, entry))?))
    }

    unsafe fn load(&self, binary: &[u8], entry: &str) -> Result<Box<dyn Function>> {
        // SAFETY: the caller's contract is the same.
        Ok(Serial::new(self.with(|driver| unsafe { driver.load(binary, entry) })?))
    }

    fn flush(&self) -> Result<()> {
        self.with(|driver| driver.flush())
    }

    fn synchronize(&self) -> Result<()> {
        self.with(|driver| driver.synchronize())
    }
}

impl Function for Serial<dyn Function> {
    fn max_group_size(&self) -> usize {
        self.0.max_group_size()
    }

    fn binary(&self) -> Result<Vec<u8>> {
        self.with(|function| function.binary())
    }

    unsafe fn launch_with(&self, groups: usize, group_size: usize, arguments: &[&[u8]]) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        self.with(|function| unsafe { function.launch_with(groups, group_size, arguments) })
    }
}
