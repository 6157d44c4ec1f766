//! What the Python module and the command need beyond the public API. Nothing here is stable.

use std::io::{Read, Write};

use smelta_core::{Api, Computed, Constant, DeviceInfo, Layout, Op, Result, Unavailable};
pub use smelta_core::{BlockingHook, overlap};
pub use smelta_files::market::Reader as MarketReader;
pub use smelta_gpu::{DiskCache, add_library_root};

pub use crate::device::{after_fork, before_exit};
use crate::graph::Node;
pub use crate::io::destination::{is_stream, write as write_whole};
use crate::io::{about, io_error, npy};
pub use crate::linalg::factor::triangular_factor;
pub use crate::measure::{bench, time_text};
pub use crate::offload::note_offload;
pub use crate::operand::Input;
pub use crate::ops::at_hand::{
    AtHand, Fresh, Number, apply_at_hand, apply_to_numbers, gather_at_hand, multiply_at_hand,
};
pub use crate::ops::axes::resolve_axis;
pub use crate::ops::compare::isclose;
pub use crate::ops::diagonals::fill_diagonal;
pub use crate::ops::eager::point;
pub use crate::ops::einsum::subscripts::{Sublist, Subscripts};
pub use crate::ops::floats::greatest_float;
pub use crate::ops::formulas;
pub use crate::ops::layouts;
pub use crate::ops::masked::{fit_mask, masked_variance};
pub use crate::ops::nan::{not_nan, replace_nan};
pub use crate::ops::pad_ends::{Border, pad_ends};
pub use crate::ops::parts::ComplexPart;
pub use crate::ops::pick::at::apply_at;
pub use crate::ops::pick::gather::pick;
pub use crate::ops::pick::ravel::{ravel_multi_index, unravel_index};
pub use crate::ops::pick::scatter::{put, put_along_axis, put_cyclically, scatter_add, set_picked, set_where};
pub use crate::ops::promote::{common_type, weak_type};
pub use crate::ops::quantile::fractions::{Fractions, Nans};
pub use crate::ops::scan::cumulative;
pub use crate::ops::sequences::{geometric_type, logspace, type_between};
pub use crate::ops::unique::unique;
pub use crate::print::{python_repr, text};
use crate::random::Generator;
pub use crate::sparse::market::{read_market, write_market};
use crate::{Array, DType, Device, Index};

/// Applies a row of the op table to operands, of which at least one is an array.
pub fn apply(op: Op, operands: &[Input]) -> Result<Array> {
    crate::ops::apply::apply(op, operands)
}

/// The elements of `array` at the row-major positions that `layout` gives.
pub fn window(array: &Array, layout: &Layout) -> Result<Array> {
    array.finish_update_for(layout.size());
    array.window(layout)
}

/// The same for an operand that the caller drops before its next write, so that a few stored elements needn't be copied.
#[inline]
pub fn window_for_call(array: Array, layout: Layout) -> Result<Array> {
    array.into_window_for_call(layout)
}

/// The row-major positions in an array of the elements that a basic index picks.
#[inline]
pub fn slice_of_positions(array: &Array, index: &[Index]) -> Result<Layout> {
    match array.view {
        None => layouts::slice(array.layout(), index),
        Some(_) => layouts::slice(&Layout::contiguous(array.shape()), index),
    }
}

/// Assigns to those elements. The layout reaches none of them twice.
pub fn set_window(array: &mut Array, layout: &Layout, value: Input) -> Result<()> {
    array.set_window(layout, value)
}

/// An array from its elements' bytes in row-major order.
pub fn from_bytes(bytes: &[u8], dtype: DType, shape: &[usize], device: &Device) -> Result<Array> {
    Array::from_bytes(bytes, dtype, shape, device)
}

/// Computes an array, and fills `bytes`, which has its size, with its elements in row-major order.
pub fn read_bytes(array: &Array, bytes: &mut [u8]) -> Result<()> {
    array.read_bytes(bytes)
}

/// The elements of a small array, whatever their type.
pub fn to_scalars(array: &Array) -> Result<Vec<smelta_core::Scalar>> {
    array.to_scalars()
}

/// Whether reading it is just a short copy on the host, once any single small operation is done here.
pub fn is_quick_to_read(array: &Array) -> bool {
    array.is_short_run_on_host() && try_eval(array)
}

/// Whether a device is the CPU, and does work on so many bytes at the call.
#[inline]
pub fn is_quick_on(device: &Device, bytes: usize) -> bool {
    device.info().api == Api::Cpu && device.opened().is_some_and(|runtime| runtime.scheduler.eager(bytes).is_some())
}

/// Whether it is stored on the CPU, or was small enough to store here without waiting.
pub fn try_eval(array: &Array) -> bool {
    array.device().info().api == Api::Cpu
        && (!array.node.is_pending() || array.runtime().scheduler.try_store(&array.node))
}

/// Whether it is stored on the CPU.
#[inline]
pub fn is_stored_on_host(array: &Array) -> bool {
    array.device().info().api == Api::Cpu && !array.node.is_pending()
}

/// Whether two arrays are clones of one value.
#[inline]
pub fn is_same(array: &Array, other: &Array) -> bool {
    std::sync::Arc::ptr_eq(&array.node, &other.node) && array.view == other.view
}

/// Whether a device is open. Opening one may take seconds.
pub fn is_open(device: &Device) -> bool {
    device.opened().is_some()
}

/// Opens it now.
pub fn open(device: &Device) -> Result<()> {
    device.runtime().map(drop)
}

/// The element at a row-major position, if the host has it.
#[inline]
pub fn element_on_host(array: &Array, position: usize) -> Option<Constant> {
    array.element_on_host(position)
}

/// The same, if the array is stored.
#[inline(always)]
pub fn stored_element(array: &Array, position: usize) -> Option<Constant> {
    array.stored_element(position)
}

/// That element as an array with no axes, if taking it is a small step at most. The position is in range.
#[inline]
pub fn element_on_device(array: &Array, position: usize) -> Option<Array> {
    array.element_on_device(position)
}

/// Before so many elements are read, runs a pending assignment to the array, if they can then be read at the call.
#[inline]
pub fn finish_update_for(array: &Array, elements: usize) {
    array.finish_update_for(elements);
}

/// An array with no axes whose value is known. It takes no memory, and reaches kernels as an argument.
#[inline]
pub fn constant(constant: Constant, device: &Device) -> Result<Array> {
    let node = Node::computed(constant.dtype, Layout::contiguous(&[]), Computed::One(constant));
    Ok(Array::whole(device.runtime()?, node))
}

/// A complex array from its parts, which are both float32 or both float64, and broadcast.
pub fn from_parts(real: Array, imaginary: Array) -> Array {
    Array::from_parts(real, imaginary)
}

/// The same elements, in a form that doesn't keep a much larger array alive for good.
#[inline]
pub fn without_base(array: Array) -> Array {
    array.without_base()
}

/// Reads one `.npy` array from a stream, which errors call `name`, and leaves what follows unread.
/// `length` is that of the stream, if it is known.
pub fn load_from(source: &mut dyn Read, length: Option<u64>, name: &str, device: &Device) -> Result<Array> {
    npy::read(source, length, device).map_err(|cause| about("load", name, &cause))
}

/// Writes a `.npy` array to a stream, which errors call `name`.
pub fn save_to(sink: &mut dyn Write, name: &str, array: &Array) -> Result<()> {
    let written = array.with_bytes(|elements| npy::write(sink, array, elements).map_err(io_error));
    written.map_err(|cause| about("save", name, &cause))
}

/// Whether a kernel may write to each of its arguments, of which there must be `count`.
pub fn written_arguments(kernel: &crate::Kernel, count: usize) -> Result<Vec<bool>> {
    kernel.check_count(count)?;
    Ok(kernel.parameters()?.iter().map(|parameter| parameter.passing == smelta_gpu::custom::Passing::Write).collect())
}

/// A generator's seed, and the calls that it has served.
pub fn generator_state(generator: &Generator) -> (u64, u64) {
    (generator.seed, generator.draws)
}

/// The generator that has that state.
pub fn resume_generator(seed: u64, draws: u64, device: &Device) -> Generator {
    let mut generator = Generator::new(seed, device);
    generator.draws = draws;
    generator
}

/// [`Generator::uniform`] for a range that may descend.
pub fn uniform_either_way(
    generator: &mut Generator,
    [low, high]: [Input; 2],
    shape: &[usize],
    dtype: DType,
) -> Result<Array> {
    generator.between(low, high, shape, dtype, false)
}

/// Installs the wrapper around kernels that an operation runs early, because the graph has to be cut.
pub fn set_blocking_hook(hook: BlockingHook) {
    _ = smelta_core::BLOCKING_HOOK.set(hook);
}

/// A device's limits and capabilities.
pub fn device_info(device: &Device) -> &'static DeviceInfo {
    device.info()
}

/// The devices of one API, or why there are none.
pub fn devices_of(api: Api) -> Result<Vec<Device>, Unavailable> {
    Device::of_api(api)
}
