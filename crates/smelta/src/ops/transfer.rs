//! Moving elements to, from and between devices.

use std::borrow::Cow;

use smelta_core::{Api, DType, Error, Result, Scalar, ShapeText, bail, error, fork};

use super::layouts::check_shape;
use crate::graph::{Action, Node, Recipe};
use crate::operand::Input;
use crate::schedule::limits::{MAX_EAGER_BYTES, MIN_SUMMARISED_BYTES};
use crate::{Array, Device, Element};

impl Array {
    /// Copies elements, given in row-major order, to a device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1u8, 2, 3, 4, 5, 6], [2, 3], &Device::cpu())?;
    /// assert_eq!(x.to_string(), "[[1 2 3]\n [4 5 6]]");
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn from_slice<T: Element>(elements: &[T], shape: impl AsRef<[usize]>, device: &Device) -> Result<Self> {
        Self::from_bytes(bytemuck::cast_slice(elements), T::DTYPE, shape.as_ref(), device)
    }

    /// Computes the elements and copies them to the host in row-major order. `T` must match the array's type.
    ///
    /// ```
    /// # use smelta::{Array, DType, Device};
    /// let x = Array::arange(0, 3, 1, DType::Int32, &Device::cpu())?;
    /// assert_eq!(x.to_vec::<i32>()?, [0, 1, 2]);
    /// assert!(x.to_vec::<f32>().is_err());
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if T::DTYPE != self.dtype() {
            bail!(DType, "an array of {} can't be read as {}; convert it with astype", self.dtype(), T::DTYPE);
        }
        let stored = self.readable()?;
        let mut elements = host_buffer::<T>(self.size())?;
        // SAFETY: these are the vector's own initialised bytes. Any bits are a valid number, and the
        // bools of a device are all 0 or 1.
        let bytes = unsafe { std::slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), size_of_val(&elements[..])) };
        stored.read_bytes(bytes)?;
        Ok(elements)
    }

    /// The one element of an array of size 1. `T` must match the array's type.
    ///
    /// ```
    /// # use smelta::{Array, Device, s};
    /// let x = Array::from_slice(&[10, 20, 30], [3], &Device::cpu())?;
    /// assert_eq!(x.slice(s![-1])?.item::<i32>()?, 30);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn item<T: Element>(&self) -> Result<T> {
        if self.size() != 1 {
            bail!(Shape, "item: the array must have one element, and has the shape {}", ShapeText(self.shape()));
        }
        Ok(self.to_vec()?[0])
    }

    /// Computes the array and copies it to another device.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let best = Device::default();
    /// let x = Array::from_slice(&[1, 2, 3], [3], &Device::cpu())?.to_device(&best)?;
    /// assert_eq!((x.device(), x.to_vec::<i32>()?), (&best, vec![1, 2, 3]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        if device == self.device() {
            return Ok(self.clone());
        }
        device.require("to_device", self.dtype())?;
        self.with_bytes(|bytes| Self::from_bytes(bytes, self.dtype(), self.shape(), device))
    }

    pub(crate) fn from_bytes(bytes: &[u8], dtype: DType, shape: &[usize], device: &Device) -> Result<Self> {
        check_shape("array", shape)?;
        device.require("array", dtype)?;
        if bytes.len() != shape.iter().product::<usize>() * dtype.size() {
            bail!(Shape, "array: {} elements don't fill the shape {}", bytes.len() / dtype.size(), ShapeText(shape));
        }
        if bytes.is_empty() {
            return Self::zeros(shape, dtype, device);
        }
        // Kernels rely on true being exactly 1, which foreign bytes don't promise.
        let bytes = match dtype == DType::Bool && bytes.iter().fold(0, |seen, byte| seen | byte) > 1 {
            true => bytes.iter().map(|&byte| byte.min(1)).collect(),
            false => Cow::Borrowed(bytes),
        };
        let runtime = device.runtime()?;
        runtime.make_room(bytes.len());
        let mut buffer = runtime.backend.pool().allocate(bytes.len())?;
        runtime.backend.write(&mut buffer, &bytes)?;
        let array = Self::whole(runtime, Node::stored(dtype, shape, buffer));
        array.note_range_of(&bytes);
        Ok(array)
    }

    /// An array whose bytes `fill` writes on the host. It isn't called unless the device has room, and on the CPU it
    /// writes the array's own buffer.
    pub(crate) fn filled_by(
        dtype: DType,
        shape: &[usize],
        device: &Device,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Self> {
        check_shape("array", shape)?;
        let (runtime, length) = (device.runtime()?, shape.iter().product::<usize>() * dtype.size());
        if length == 0 {
            return Self::zeros(shape, dtype, device);
        }
        runtime.make_room(length);
        let mut buffer = runtime.backend.pool().allocate(length)?;
        let fill = |bytes: &mut [u8]| {
            fill(bytes)?;
            if dtype == DType::Bool {
                bytes.iter_mut().for_each(|byte| *byte = (*byte).min(1));
            }
            Ok::<_, Error>(())
        };
        if device.info().api == Api::Cpu {
            // SAFETY: the CPU's buffers are initialised memory of the host, and nothing else has this one yet.
            fill(unsafe { std::slice::from_raw_parts_mut(buffer.memory() as *mut u8, length) })?;
        } else {
            let mut bytes = host_buffer(length)?;
            fill(&mut bytes)?;
            runtime.backend.write(&mut buffer, &bytes)?;
        }
        Ok(Self::whole(runtime, Node::stored(dtype, shape, buffer)))
    }

    /// Its bytes where they lie, if they are stored in order on the CPU. No write changes them while it is held.
    pub(crate) fn bytes_on_host(&self) -> Option<&[u8]> {
        let buffer = self.node.buffer.get().filter(|buffer| !buffer.is_shared())?;
        let size = self.dtype().size();
        (self.device().info().api == Api::Cpu && self.is_in_order()).then(|| {
            let start = buffer.memory() as usize + self.layout().offset as usize * size;
            // SAFETY: a view lies within its node's buffer, which is written only by the node's one holder.
            unsafe { std::slice::from_raw_parts(start as *const u8, self.size() * size) }
        })
    }

    /// A vector of the elements of `dtype` that are nearest to some numbers. One number is a constant, which fuses.
    pub(crate) fn from_scalars(numbers: &[Scalar], dtype: DType, device: &Device) -> Result<Self> {
        if let &[only] = numbers {
            return Self::full([1], Input::Scalar(only), dtype, device);
        }
        let bytes: Vec<u8> =
            numbers.iter().flat_map(|number| number.to_bits(dtype).into_iter().take(dtype.size())).collect();
        Self::from_bytes(&bytes, dtype, &[numbers.len()], device)
    }

    /// The elements of a small array, whatever their type.
    pub(crate) fn to_scalars(&self) -> Result<Vec<Scalar>> {
        if let Some(constant) = self.node.constant() {
            return Ok(vec![Scalar::from_bytes(&constant.bits, constant.dtype); self.size()]);
        }
        let dtype = self.dtype();
        Ok(self.to_bytes()?.chunks(dtype.size()).map(|bytes| Scalar::from_bytes(bytes, dtype)).collect())
    }

    /// Computes the array, and lends its bytes in row-major order. On the CPU they aren't copied.
    pub(crate) fn with_bytes<T>(&self, work: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let stored = self.readable()?;
        match stored.bytes_on_host() {
            Some(bytes) => work(bytes),
            None => work(&stored.to_bytes()?),
        }
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let stored = self.readable()?;
        let mut bytes = host_buffer(self.size() * self.dtype().size())?;
        stored.read_bytes(&mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn read_bytes(&self, bytes: &mut [u8]) -> Result<()> {
        if bytes.len() != self.size() * self.dtype().size() {
            bail!(Shape, "{} bytes can't take the elements of {self:?}", bytes.len());
        }
        if let Some(element) = (self.size() == 1).then(|| self.element_on_host(0)).flatten() {
            bytes.copy_from_slice(&element.bits[..bytes.len()]);
            return Ok(());
        }
        let is_ready = self.is_in_order() && !self.node.is_pending();
        let stored = if is_ready { Cow::Borrowed(self) } else { Cow::Owned(self.readable()?) };
        let Some(buffer) = stored.node.buffer.get() else { return Ok(()) };
        if self.size() == 1 {
            self.runtime().scheduler.note_wait();
        }
        self.runtime().backend.read(buffer, stored.layout().offset as usize * self.dtype().size(), bytes)
    }

    /// As [`Array::stored_in_order`], but a pending copy of such elements is read from where they lie.
    fn readable(&self) -> Result<Self> {
        if self.view.is_some() || !self.node.is_pending() {
            return self.stored_in_order();
        }
        // In a forked child, the recipe's lock may be held for good.
        fork::check(Api::Cpu)?;
        let original = match &*self.node.recipe() {
            Some(recipe @ Recipe { action: Action::Copy, .. }) => {
                recipe.arrays().next().map(|view| Self::new(self.runtime(), view.clone()))
            }
            _ => None,
        };
        let serves = |each: &Self| each.shape() == self.shape() && each.is_in_order() && !each.node.is_pending();
        original.filter(serves).map_or_else(|| self.stored_in_order(), Ok)
    }

    /// The same elements, in a form that doesn't keep a much larger array alive for good.
    pub(crate) fn without_base(self) -> Self {
        let is_small_part = self.view.is_some()
            && self.node.bytes() >= MIN_SUMMARISED_BYTES
            && self.size() <= self.node.layout.size() / 2
            && !self.node.buffer.get().is_some_and(|buffer| buffer.is_shared());
        // A pending copy costs no launch, and is stored if it comes to hold too much.
        if is_small_part { self.copied() } else { self }
    }

    pub(crate) fn is_short_run_on_host(&self) -> bool {
        self.device().info().api == Api::Cpu
            && self.size() * self.dtype().size() <= MAX_EAGER_BYTES
            && self.is_in_order()
    }

    /// The same array, as consecutive elements of a stored node.
    pub(crate) fn stored_in_order(&self) -> Result<Self> {
        let array = self.in_order();
        array.eval()?;
        Ok(array)
    }

    /// The same array, as consecutive elements of a stored node or as all of a pending one.
    pub(super) fn in_order(&self) -> Self {
        let is_part_of_pending = self.node.is_formula() && self.size() < self.node.layout.size();
        if is_part_of_pending || !self.layout().is_contiguous() { self.copied() } else { self.clone() }
    }
}

/// Zeros on the host. Lack of room is an error, where `vec!` would abort.
pub(crate) fn host_buffer<T: Element>(count: usize) -> Result<Vec<T>> {
    let zeros = bytemuck::allocation::try_zeroed_vec(count);
    zeros.map_err(|()| error!(OutOfMemory, "out of memory on the host: {count} elements of {} requested", T::DTYPE))
}
