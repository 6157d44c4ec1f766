//! A device's primitives, as safe calls on arrays.
//!
//! They run at the call, so each stores its inputs first, or computes one as it [reads](Array::read_in_order) it.
//! No array here is empty, and all are on one device.

use std::sync::Arc;

use smelta_core::{
    Api, Bins, Buffer, DType, Elements, Fourier, Histogram, IndexedAxis, Input, Layout, Part, Payload, Problem,
    Reduction, Repeats, Result, Scan, Scatter, Select, Sort, Strided, Transform,
};

use crate::Array;
use crate::graph::Node;

/// What moves with each key of a sort.
#[derive(Clone, Copy)]
pub(super) enum Carried<'a> {
    Nothing,
    Positions,
    /// They have the keys' shape.
    Values(&'a Array),
}

/// Sorts along the last axis, or just partitions it at some ascending `places`. It gives the keys, if they are wanted,
/// and what they carried.
pub(super) fn sort(
    keys: &Array,
    descending: bool,
    wants_keys: bool,
    carried: Carried,
    places: Option<&[usize]>,
) -> Result<(Option<Array>, Option<Array>)> {
    let values = if let Carried::Values(values) = carried { Some(values) } else { None };
    let values = values.map(Array::stored_in_order).transpose()?;
    let (payload, payload_type) = match (&values, carried) {
        (Some(values), _) => (Payload::Values(values.elements()), Some(values.dtype())),
        (_, Carried::Positions) => (Payload::Positions, Some(DType::Int64)),
        _ => (Payload::None, None),
    };
    let length = keys.shape()[keys.ndim() - 1];
    assert!(places.is_none_or(|places| places.is_sorted() && places.last().is_none_or(|&last| last < length)));
    let sorted = keys.read_in_order(|input| {
        let request = Sort { keys: input, rows: keys.size() / length, length, descending, wants_keys, payload };
        // The results, and as much again for scratch.
        keys.runtime().make_room(2 * keys.size() * (keys.dtype().size() + payload_type.map_or(0, DType::size)));
        let backend = &keys.runtime().backend;
        // SAFETY: the keys and the values are in order on this device, and have one shape. The places were checked.
        unsafe { places.map_or_else(|| backend.sort(&request), |places| backend.partition(&request, places)) }
    })?;
    let result = |(buffer, dtype)| keys.result(dtype, keys.shape(), buffer);
    let payload = sorted.payload.zip(payload_type).map(result);
    let payload = if values.is_none() { payload.map(|positions| positions.known_below(length)) } else { payload };
    Ok((sorted.keys.zip(Some(keys.dtype())).map(result), payload))
}

/// The running fold along an axis, in a type that [`Scan`] takes.
pub(super) fn scan(values: &Array, op: Reduction, axis: usize) -> Result<Array> {
    let shape = values.shape();
    let (outer, inner) = (shape[..axis].iter().product(), shape[axis + 1..].iter().product());
    let buffer = values.read_in_order(|input| {
        values.runtime().make_room(values.size() * values.dtype().size());
        // SAFETY: the values are in order on this device, and the three extents multiply to their size.
        unsafe { values.runtime().backend.scan(&Scan { values: input, op, outer, length: shape[axis], inner }) }
    })?;
    Ok(values.result(values.dtype(), shape, buffer))
}

/// Writes `values[i, j]` at the row-major position `slice(j) + indices[i] × axis.stride` of `target`.
///
/// # Safety
/// The indices are within the axis, those positions are within the target, and the rest is as [`Scatter`] says.
pub(super) unsafe fn scatter(
    target: &mut Array,
    slice: Layout,
    indices: Array,
    axis: IndexedAxis,
    values: Array,
    repeats: Repeats,
) -> Result<()> {
    // Once they are stored they no longer hold the target, which then needs no copy.
    let (indices, values) = (indices.stored_apart_from(target)?.stored_in_order()?, values.stored_apart_from(target)?);
    target.own_buffer()?;
    let request = Scatter { values: values.strided(), indices: indices.elements(), axis, slice, repeats };
    // SAFETY: all are stored on this device. Only `target`, which is borrowed exclusively, holds its node.
    unsafe { target.runtime().backend.scatter(&request, target.buffer()) }
}

/// The elements of `values` where a mask of their size is true, or else the row-major positions of those places.
pub(super) fn select(mask: &Array, values: Option<&Array>) -> Result<Array> {
    assert!(mask.dtype() == DType::Bool && values.is_none_or(|values| values.size() == mask.size()));
    if let Some(values) = values.filter(|values| values.node.is_pending()) {
        // One pass stores both, if the mask is computed from the values.
        crate::eval([mask, values].into_iter().filter(|array| array.view.is_none()))?;
    }
    let values = values.map(Array::stored_in_order).transpose()?;
    let dtype = values.as_ref().map_or(DType::Int64, Array::dtype);
    let kept = mask.read_in_order(|input| {
        let values = values.as_ref().map(Array::elements);
        let request = Select { mask: input, length: mask.size(), values, count: None };
        mask.runtime().make_room(mask.size() * dtype.size());
        // SAFETY: both are in order on this device, and have this length.
        unsafe { mask.runtime().backend.select(&request) }
    })?;
    match kept {
        Some((buffer, count)) => Ok(mask.result(dtype, &[count], buffer)),
        None => Array::zeros([0], dtype, mask.device()),
    }
}

/// How many values fall in each bin. They have a type that [`Bins`] takes.
pub(super) fn histogram(values: &Array, bins: Bins) -> Result<Array> {
    let buffer = values.read_in_order(|input| {
        values.runtime().make_room(bins.count() * DType::Int64.size());
        // SAFETY: the values are in order on this device, and there are this many.
        unsafe { values.runtime().backend.histogram(&Histogram { values: input, count: values.size(), bins }) }
    })?;
    Ok(values.result(DType::Int64, &[bins.count()], buffer))
}

/// The transform of each row, which has the type and the length that it takes. The array may have no rows.
pub(crate) fn fourier(rows: &Array, transform: Transform, length: usize, scale: f64) -> Result<Array> {
    let (mut shape, last) = (rows.layout().shape.clone(), rows.ndim() - 1);
    let given =
        std::mem::replace(&mut shape[last], if transform == Transform::FromReal { length / 2 + 1 } else { length });
    let dtype =
        if transform == Transform::ToReal { rows.dtype().real() } else { rows.dtype().promote(DType::Complex64) };
    if rows.size() == 0 {
        return Array::zeros(shape, dtype, rows.device());
    }
    let rows = rows.stored_in_order()?;
    let request = Fourier { values: rows.elements(), transform, rows: rows.size() / given, length, scale };
    assert!(request.row_lengths()[0] == given && rows.dtype().is_complex() == (transform != Transform::FromReal));
    rows.runtime().make_room(2 * request.result_bytes());
    // SAFETY: the rows are stored in order on this device, and have the type and the length that the transform takes.
    let buffer = unsafe { rows.runtime().backend.fourier(&request)? };
    Ok(rows.result(dtype, &shape, buffer))
}

/// A problem's outputs, each with the shape `[batch, rows, columns]`. The inputs have the types and sizes that it names.
pub(crate) fn factor(problem: &Problem, inputs: &[&Array]) -> Result<Vec<Array>> {
    let fits = |(input, part): (&&Array, Part)| {
        (input.dtype(), input.size() * part.dtype.size()) == (part.dtype, problem.bytes(part))
    };
    assert!(inputs.len() == problem.inputs().len() && inputs.iter().zip(problem.inputs()).all(fits));
    let inputs: Vec<_> = inputs.iter().map(|input| input.stored_in_order()).collect::<Result<_>>()?;
    let (runtime, parts) = (inputs[0].runtime(), problem.outputs());
    // The outputs, and a copy of the inputs to work in.
    runtime.make_room(problem.inputs().iter().chain(&parts).map(|&part| problem.bytes(part)).sum());
    let outputs: Vec<_> =
        parts.iter().map(|&part| runtime.backend.pool().allocate(problem.bytes(part))).collect::<Result<_>>()?;
    let elements: Vec<_> = inputs.iter().map(Array::elements).collect();
    // SAFETY: the inputs are stored in order on this device, and all have the sizes that the problem names.
    unsafe { crate::offload::factor(runtime, problem, &elements, &outputs.iter().collect::<Vec<_>>())? };
    let result = |(part, buffer): (&Part, Buffer)| {
        inputs[0].result(part.dtype, &[problem.batch, part.rows, part.columns], buffer)
    };
    Ok(parts.iter().zip(outputs).map(result).collect())
}

impl Array {
    /// Whether it is on the CPU, where reading a result waits for nothing else.
    pub(crate) fn is_on_host(&self) -> bool {
        self.device().info().api == Api::Cpu
    }

    /// Gives a primitive the elements in row-major order: as a producer if they are pending and that suits, or else stored.
    fn read_in_order<T>(&self, read: impl FnOnce(Input) -> Result<T>) -> Result<T> {
        let array = self.in_order();
        if let Some(deferred) = array.runtime().scheduler.defer(&array.node)? {
            return deferred.with_producer(|producer| read(Input::Produced(producer)));
        }
        array.eval()?;
        read(array.elements().into())
    }

    /// The same array as a view of a stored node. Of a pending node, just what the view reaches is computed.
    pub(super) fn stored(&self) -> Result<Self> {
        if self.node.is_formula() && self.is_part_of_node() {
            return self.stored_copy();
        }
        self.eval()?;
        Ok(self.clone())
    }

    /// A stored array that doesn't hold the node of `target`, unless it takes as much as copying that would.
    fn stored_apart_from(self, target: &Self) -> Result<Self> {
        if Arc::ptr_eq(&self.node, &target.node) && self.is_part_of_node() { self.stored_copy() } else { self.stored() }
    }

    pub(super) fn is_part_of_node(&self) -> bool {
        self.layout().footprint() < self.node.layout.size()
    }

    /// The array with each axis along which it is broadcast cut to length 1.
    pub(super) fn without_repeats(&self) -> Self {
        let mut distinct = self.layout().clone();
        distinct.shape = self.layout().axes().map(|(extent, stride)| if stride == 0 { 1 } else { extent }).collect();
        self.with_layout(distinct)
    }

    /// What broadcasting repeats is stored once.
    pub(crate) fn stored_copy(&self) -> Result<Self> {
        let copy = self.without_repeats().copied();
        copy.eval()?;
        copy.broadcast_to(self.shape())
    }

    fn buffer(&self) -> &Buffer {
        self.node.buffer.get().expect("a primitive's operands are stored, and aren't empty")
    }

    pub(crate) fn elements(&self) -> Elements<'_> {
        Elements { buffer: self.buffer(), offset: self.layout().offset as usize, dtype: self.dtype() }
    }

    fn strided(&self) -> Strided<'_> {
        Strided { buffer: self.buffer(), layout: self.layout().clone(), dtype: self.dtype() }
    }

    /// A primitive's result on this array's device.
    pub(crate) fn result(&self, dtype: DType, shape: &[usize], buffer: Buffer) -> Self {
        Self::whole(self.runtime(), Node::stored(dtype, shape, buffer))
    }
}
