//! Arrays whose memory another library can write.
//!
//! Laziness relies on stored elements never changing, so no pending value may outlast a call while it holds a *shared*
//! array. Whoever keeps one reads it only between [`read`] and [`detach`], and writes it by [`change`].

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smelta_core::{Api, Buffer, DType, Layout, Result, bail, blocking, interrupt};

use crate::graph::Node;
use crate::operand::Input;
use crate::ops::layouts::check_shape;
use crate::ops::parts::ComplexPart;
use crate::{Array, Device};

/// Kernels expect a buffer to start and end on such a boundary, and may read what lies within. No page is smaller.
const BOUNDARY: u64 = 256;

/// Whether another library can write its memory.
#[inline]
pub fn is_shared(array: &Array) -> bool {
    array.node.buffer.get().is_some_and(|buffer| buffer.is_shared())
}

/// Whether it has as many distinct elements as an array of `shape`.
pub fn is_as_large(array: &Array, shape: &[usize]) -> bool {
    shape.iter().try_fold(1usize, |size, &length| size.checked_mul(length)) == Some(array.layout().footprint())
}

/// An array on another library's memory, which lasts until `keeper` is dropped. The layout has no offset.
///
/// # Safety
/// The elements that the layout reaches from `address` are there, on that CPU or CUDA device, and are aligned to their size.
pub unsafe fn adopt(
    address: u64,
    mut layout: Layout,
    dtype: DType,
    device: &Device,
    keeper: Box<dyn Send + Sync>,
) -> Result<Array> {
    check_shape("from_dlpack", &layout.shape)?;
    if layout.size() == 0 {
        return Array::zeros(&layout.shape, dtype, device);
    }
    let (runtime, size, (first, last)) = (device.runtime()?, dtype.size() as i64, layout.span());
    let start = address.wrapping_add_signed(first as i64 * size) / BOUNDARY * BOUNDARY;
    let end = address.wrapping_add_signed((last as i64 + 1) * size).next_multiple_of(BOUNDARY);
    layout.offset = ((address - start) / size as u64) as isize;
    // SAFETY: the caller vouches for the elements, and the margins are in their pages. Nothing writes to those.
    let buffer = unsafe { Buffer::adopted(start, (end - start) as usize, keeper) };
    let length = buffer.capacity() / dtype.size();
    Ok(Array::whole(runtime, Node::stored(dtype, &[length], buffer)).with_layout(layout))
}

/// Some elements that are lent to another library. Their array is shared until this is dropped.
pub struct Loan(Array);

impl Loan {
    /// Lends those at a window's row-major positions in `array`, unless strides can't reach them.
    pub fn new(array: &mut Array, window: &Layout) -> Result<Option<Self>> {
        if window.size() == 0 {
            return Ok(Some(Self(array.window(window)?)));
        }
        if !is_shared(array) {
            array.own_buffer()?;
        }
        let Some(layout) = array.layout().compose(window) else { return Ok(None) };
        array.elements().buffer.add_borrower();
        Ok(Some(Self(array.at(layout))))
    }

    /// Lends just one part of each complex element.
    #[must_use]
    pub fn of_part(mut self, part: ComplexPart) -> Self {
        self.0 = match self.0.size() {
            0 => part.of(&self.0),
            _ => self.0.interleaved().at(part.within(self.0.layout())),
        };
        self
    }

    /// The same bytes as another type, in an array that keeps the loan. The last axis makes up for a change of size.
    pub fn reinterpreted(self, dtype: DType) -> Result<Array> {
        let (from, to, mut layout) = (self.dtype().size() as isize, dtype.size() as isize, self.0.layout().clone());
        let (runtime, device) = (self.0.runtime(), self.0.device().clone());
        layout.strides.iter_mut().chain([&mut layout.offset]).for_each(|step| *step *= from);
        if from != to {
            let Some((length, stride)) = layout.shape.last_mut().zip(layout.strides.last_mut()) else {
                bail!(Shape, "view: an array with no axes can only be viewed as a type of its own size");
            };
            if *length > 1 && *stride != from || *length as isize * from % to != 0 {
                bail!(Shape, "view: the last axis must be contiguous, and its bytes a multiple of {to}");
            }
            (*length, *stride) = (*length * from as usize / to as usize, to);
        }
        let zeros = Array::zeros(&layout.shape, dtype, &device)?;
        let Some(buffer) = self.0.node.buffer.get().filter(|_| layout.size() > 0) else { return Ok(zeros) };
        if layout.offset % to != 0 || layout.axes().any(|(length, stride)| length > 1 && stride % to != 0) {
            bail!(Shape, "view: the elements aren't aligned to {to} bytes; take a view of a copy");
        }
        layout.strides.iter_mut().chain([&mut layout.offset]).for_each(|step| *step /= to);
        let (memory, capacity) = (buffer.memory(), buffer.capacity());
        // SAFETY: the loan holds that buffer.
        let buffer = unsafe { Buffer::adopted(memory, capacity, Box::new(self)) };
        Ok(Array::whole(runtime, Node::stored(dtype, &[capacity / dtype.size()], buffer)).with_layout(layout))
    }

    /// The elements' type.
    pub fn dtype(&self) -> DType {
        self.0.dtype()
    }

    /// The elements' address or OpenCL buffer, or 0 if there are none, and their layout from there.
    pub fn place(&self) -> (u64, &Layout) {
        (self.0.node.buffer.get().map_or(0, |buffer| buffer.memory()), self.0.layout())
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(buffer) = self.0.node.buffer.get() {
            // The borrower lets go as soon as its kernels are queued. After a failure, nothing runs anyway.
            // It may or may not hold Python's lock, whatever the calls around it did, so that is left alone.
            _ = wait_for_others(&self.0);
            buffer.remove_borrower();
        }
    }
}

/// Elements on the CPU that another library may read where they lie. While it lasts, a write in Smelta goes to a copy.
pub struct Snapshot(Array);

impl Snapshot {
    /// Computes a clone of some variable's value. There is no snapshot if a copy would serve better.
    ///
    /// Some libraries write to memory that is marked read-only, as SciPy does when it may overwrite an input. That must
    /// reach no value but the variable's own.
    pub fn new(array: Array) -> Result<Option<Self>> {
        let array = array.without_base().stored_in_order()?;
        let (node, pool) = (&array.node, array.runtime().backend.pool());
        let is_alone = Arc::strong_count(node) <= 2 + node.snapshots.load(Relaxed) as usize;
        let is_lent = is_alone && pool.in_use() <= pool.limit() / 4 && array.bytes_on_host().is_some();
        Ok(is_lent.then(|| {
            array.node.snapshots.fetch_add(1, Relaxed);
            Self(array)
        }))
    }

    /// The elements in row-major order.
    pub fn bytes(&self) -> &[u8] {
        self.0.bytes_on_host().expect("nothing lends a buffer that a snapshot holds")
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        self.0.node.snapshots.fetch_sub(1, Relaxed);
    }
}

/// Waits for what other libraries have started on the array's device.
fn wait_for_others(array: &Array) -> Result<()> {
    array.runtime().backend.wait_for_others()
}

/// Computes what was made from shared arrays, and waits until they have been read.
pub fn detach(result: Array) -> Result<Array> {
    let store = || if is_shared(&result) { result.stored_copy() } else { result.eval().map(|()| result.clone()) };
    blocking(|| finish(&result, store))
}

/// A window on a shared array, to compute from. The result must go through [`detach`].
pub fn read(array: &Array, window: &Layout) -> Result<Array> {
    blocking(|| wait_for_others(array))?;
    if array.dtype() != DType::Bool {
        return array.window(window);
    }
    // Kernels rely on true being exactly 1, which another library doesn't promise.
    let bytes = Array::whole(array.runtime(), array.node.reinterpreted(DType::UInt8, &array.node.layout.shape))
        .with_layout(array.layout().clone());
    bytes.window(window)?.astype(DType::Bool)
}

/// A shared array's own memory under another shape of the same size, if strides can say so.
pub fn reshape(array: &Array, shape: &[usize]) -> Option<Array> {
    Some(array.at(array.layout().reshape(shape)?))
}

/// Makes a change to a window on a shared array, in place. What it writes isn't shared.
pub fn change(array: &Array, window: &Layout, change: impl FnOnce(&mut Array, &Layout) -> Result<()>) -> Result<()> {
    let region = if window.size() == 0 { Some(window.clone()) } else { array.layout().compose(window) };
    let mut memory = Array::whole(array.runtime(), array.node.clone());
    if let Some(region) = region {
        wait_for_others(array)?;
        return finish(array, || change(&mut memory, &region));
    }
    // Strides can't describe the window within the other library's memory.
    let mut copy = detach(read(array, &Layout::contiguous(array.shape()))?)?;
    change(&mut copy, window)?;
    finish(array, || memory.set_window(array.layout(), Input::Array(&copy)))
}

/// Even if `work` fails, none of its kernels may be left to run later.
fn finish<T>(array: &Array, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = work();
    interrupt::deferred(|| array.device().synchronize()).and(outcome)
}

/// The number by which CUDA knows a device, or OpenCL's index.
pub fn ordinal(device: &Device) -> usize {
    let info = device.info();
    if info.api == Api::Cuda { smelta_gpu::cuda_ordinals()[info.index] } else { info.index }
}

/// The handle of a CUDA device's stream.
pub fn stream(device: &Device) -> Result<Option<usize>> {
    Ok(device.runtime()?.backend.stream())
}

/// Has another library's CUDA stream wait for what has been started so far. On any other device, this thread waits.
///
/// # Safety
/// On CUDA, `stream` is a live stream's handle, or 1 or 2 for the default streams.
pub unsafe fn hand_over(device: &Device, stream: usize) -> Result<()> {
    // SAFETY: as the caller promises.
    unsafe { device.runtime()?.backend.hand_over(stream) }
}
