//! Exchanging arrays with other libraries, with no copy.

mod abi;

use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use smelta::sharing::{self, Loan};
use smelta::{Device, internal};
use smelta_core::{Api, Layout, MAX_RANK, Shape};

use self::abi::{DataType, Legacy, Managed, Owned, Tensor, Versioned};
use crate::array::{Access, PyArray};
use crate::device::{DeviceArg, PyDevice};
use crate::error::{Result, raise};
use crate::gil::released;

/// CUDA's name for the stream that libraries use unless they are told otherwise.
const LEGACY_STREAM: usize = 1;

fn refuse<T>(message: String) -> Result<T> {
    Err(PyBufferError::new_err(message).into())
}

fn place_of(device: &Device) -> (i32, i32) {
    let kind = match internal::device_info(device).api {
        Api::Cpu => abi::CPU,
        Api::Cuda => abi::CUDA,
        Api::OpenCl => abi::OPENCL,
    };
    (kind, sharing::ordinal(device) as i32)
}

/// The device that can use another library's memory at a place.
fn device_at(kind: i32, number: i32) -> Option<Device> {
    match kind {
        abi::CPU | abi::CUDA_HOST => Some(Device::cpu()),
        abi::CUDA | abi::CUDA_MANAGED => {
            internal::devices_of(Api::Cuda).ok()?.into_iter().find(|device| place_of(device).1 == number)
        }
        _ => None,
    }
}

fn lend<M: Managed>(loan: Loan, device: &Device, flags: u64) -> Owned<M> {
    let ((memory, layout), (kind, number)) = (loan.place(), place_of(device));
    let offset = if memory == 0 { 0 } else { layout.offset as u64 * loan.dtype().size() as u64 };
    // PyTorch and JAX ignore the offset, which only a handle needs.
    let (data, byte_offset) = if kind == abi::OPENCL { (memory, offset) } else { (memory + offset, 0) };
    // Some consumers take a stride of 0 for a broadcast even where the length is 1.
    let plain = Layout::contiguous(&layout.shape);
    let strides = layout.axes().zip(plain.strides).map(|((length, own), plain)| if length > 1 { own } else { plain });
    let numbers: Vec<i64> =
        layout.shape.iter().map(|&length| length as isize).chain(strides).map(|n| n as i64).collect();
    let (shape, strides) = numbers.split_at(layout.shape.len());
    let tensor = Tensor {
        data: data as *mut _,
        device: [kind, number],
        ndim: shape.len() as i32,
        dtype: DataType::of(loan.dtype()),
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset,
    };
    Owned::new(tensor, flags, (loan, numbers))
}

#[pymethods]
impl PyArray {
    /// DLPack's kind of device, and its number.
    fn __dlpack_device__(&self, py: Python) -> (i32, i32) {
        place_of(&self.device(py).0)
    }

    /// Computes the array, and lends its memory to another library. A write on either side shows on the other.
    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> Result<Bound<'py, PyAny>> {
        let own = self.device(py).0;
        let device = match dl_device.filter(|&place| place != place_of(&own)) {
            None => own.clone(),
            Some((kind @ (abi::CPU | abi::CUDA), number)) if let Some(device) = device_at(kind, number) => device,
            Some(place) => {
                return refuse(format!("__dlpack__: Smelta has no device of DLPack's kind and number {place:?}"));
            }
        };
        if stream.is_some_and(|stream| stream < -1 || stream >= 0 && place_of(&device).0 != abi::CUDA) {
            raise!(InvalidArgument, "__dlpack__: {} isn't a stream of {device}", stream.unwrap_or_default());
        }
        let is_versioned = max_version.is_some_and(|(major, _)| major >= abi::VERSION[0]);
        let can_lend = copy != Some(true) && device == own && (is_versioned || self.access() != Access::ReadOnly);
        // PyTorch ends the process on a stride that is negative.
        let runs_forwards = |loan: &Loan| loan.place().1.axes().all(|(length, stride)| length <= 1 || stride >= 0);
        let (loan, flags) = match if can_lend { self.lend(py)?.filter(runs_forwards) } else { None } {
            Some(loan) => (loan, if self.access() == Access::Writable { 0 } else { abi::READ_ONLY }),
            None if copy == Some(false) => {
                let cause = match () {
                    () if device != own => format!("it is on {own}, not {device}"),
                    () if self.scalar().is_some() => "it is a scalar, which never changes".into(),
                    () if can_lend => "strides that aren't negative can't describe it".into(),
                    () => "it is read-only, which this version of DLPack can't say".into(),
                };
                return refuse(format!("__dlpack__: the array needs a copy, since {cause}, and copy is False"));
            }
            None => self.compute(py, |value| {
                let mut moved = value.to_device(&device)?;
                drop(value);
                let whole = Layout::contiguous(moved.shape());
                // A write to a copy that nobody asked for would be lost.
                let flags = abi::IS_COPIED | if copy.is_none() && device == own { abi::READ_ONLY } else { 0 };
                Ok((Loan::new(&mut moved, &whole)?.expect("a new array is row-major"), flags))
            })?,
        };
        if stream != Some(-1) {
            let stream = stream.map_or(LEGACY_STREAM, |stream| stream.unsigned_abs().max(LEGACY_STREAM));
            // SAFETY: by the protocol, the consumer vouches for its stream.
            released(py, || unsafe { sharing::hand_over(&device, stream) })?;
        }
        Ok(match is_versioned {
            true => lend::<Versioned>(loan, &device, flags).into_capsule(py)?,
            false => lend::<Legacy>(loan, &device, flags).into_capsule(py)?,
        })
    }
}

/// Whether no two indices can reach one element.
fn is_one_to_one(layout: &Layout) -> bool {
    let mut axes: Vec<_> = layout.axes().filter(|&(length, _)| length > 1).collect();
    axes.sort_by_key(|&(_, stride)| stride.unsigned_abs());
    let reach = |reach: usize, (length, stride): (usize, isize)| {
        (stride.unsigned_abs() > reach).then(|| reach + (length - 1) * stride.unsigned_abs())
    };
    layout.size() == 0 || axes.into_iter().try_fold(0, reach).is_some()
}

fn layout_of(tensor: &Tensor) -> Result<Layout> {
    let Some(rank) = usize::try_from(tensor.ndim).ok().filter(|&rank| rank <= MAX_RANK) else {
        return refuse(format!("from_dlpack: the array has {} axes, and the limit is {MAX_RANK}", tensor.ndim));
    };
    // SAFETY: the producer promises that many lengths, and as many strides unless they are null.
    let numbers = |start: *const i64| (0..rank).map(move |axis| unsafe { start.add(axis).read() });
    let shape: Shape = numbers(tensor.shape).map(|length| length as usize).collect();
    smelta_core::check_shape("from_dlpack", &shape)?;
    let mut layout = Layout::contiguous(&shape);
    if !tensor.strides.is_null() {
        for ((stride, given), &length) in layout.strides.iter_mut().zip(numbers(tensor.strides)).zip(&shape) {
            *stride = if length > 1 { given as isize } else { *stride };
        }
    }
    Ok(layout)
}

fn adopt<M: Managed>(py: Python, owned: Owned<M>) -> Result<Option<PyArray>> {
    let Some((tensor, flags)) = owned.get().content() else {
        return refuse(format!("from_dlpack: the array isn't in version {} of DLPack", abi::VERSION[0]));
    };
    let Some(dtype) = tensor.dtype.dtype() else {
        return refuse(format!("from_dlpack: Smelta has no type for DLPack's {:?}; convert it first", tensor.dtype));
    };
    let [kind, number] = tensor.device;
    let Some(device) = released(py, || device_at(kind, number)) else {
        return refuse(format!("from_dlpack: Smelta has no device of DLPack's kind and number {:?}", (kind, number)));
    };
    let (layout, address) = (layout_of(tensor)?, tensor.data as u64 + tensor.byte_offset);
    if layout.size() > 0 && !address.is_multiple_of(dtype.size() as u64) {
        return Ok(None);
    }
    let access = match flags & abi::READ_ONLY == 0 && is_one_to_one(&layout) {
        true if M::HAS_FLAGS => Access::Writable,
        // JAX's memory, for one, comes like this and is immutable.
        true => Access::Undeclared,
        false => Access::ReadOnly,
    };
    // SAFETY: the producer vouches for the elements until the deleter is called, and their alignment was just checked.
    let array =
        PyArray::mutable(released(py, || unsafe { sharing::adopt(address, layout, dtype, &device, Box::new(owned)) })?);
    Ok(Some(array.with_access(access)))
}

/// The array in a capsule, unless its elements aren't aligned to their size.
#[pyfunction]
fn _adopt(capsule: &Bound<PyAny>) -> Result<Option<PyArray>> {
    match (Owned::<Versioned>::take(capsule), Owned::<Legacy>::take(capsule)) {
        (Some(owned), _) => adopt(capsule.py(), owned),
        (_, Some(owned)) => adopt(capsule.py(), owned),
        _ => raise!(DType, "from_dlpack: expected a DLPack capsule that hasn't been used, not {}", capsule.repr()?),
    }
}

#[pyfunction]
fn _device_at(py: Python, kind: i32, number: i32) -> Option<PyDevice> {
    released(py, || device_at(kind, number)).map(PyDevice)
}

#[pyfunction]
fn _stream(py: Python, device: DeviceArg) -> Result<Option<usize>> {
    Ok(released(py, || sharing::stream(&device.0))?)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _adopt, _device_at, _stream);
    Ok(())
}
