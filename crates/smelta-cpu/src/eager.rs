//! Single operations on a few elements, for which planning a kernel would take longer than the arithmetic.
//!
//! They call the loops that kernels do, so an element-wise result has the same bits either way.

use std::cell::Cell;
use std::cell::RefCell;
use std::mem::MaybeUninit;

use smallvec::SmallVec;
use smelta_core::{
    Backend, Bits, Buffer, Computed, Constant, DType, Eager, IndexedAxis, Layout, Lookup, Op, Packing, Reduction,
    Values,
};

use crate::loops::CHUNK;
use crate::loops::copy::{Axis, Mover};
use crate::loops::fold::{self, FoldArgs};
use crate::loops::lookup::{self, LookupArgs};
use crate::loops::map::{self, Chunks, MapArgs};
use crate::{Cpu, product};

const NO_CHUNKS: Chunks = Chunks { start: std::ptr::dangling_mut(), step: 0 };

/// Room for a chunk of the widest type.
type Chunk = MaybeUninit<[u128; CHUNK]>;

/// Room that is aligned for any type, and stays initialised, as spare lanes must be.
#[derive(Default)]
struct Room(Vec<u128>);

impl Room {
    #[inline]
    fn of(&mut self, bytes: usize) -> *mut u8 {
        let length = bytes.div_ceil(size_of::<u128>());
        if self.0.len() < length {
            self.0.resize(length, 0);
        }
        self.0.as_mut_ptr().cast()
    }
}

/// Lends this thread's room for three operands.
#[inline]
fn with_rooms<T>(work: impl FnOnce(&mut [Room; 3]) -> Option<T>) -> Option<T> {
    thread_local!(static ROOMS: RefCell<[Room; 3]> = const { RefCell::new([const { Room(Vec::new()) }; 3]) });
    ROOMS.try_with(|rooms| work(&mut rooms.borrow_mut())).ok()?
}

/// The address of the first element.
#[inline]
fn start_of(values: &Values) -> *const u8 {
    match values {
        Values::Stored(buffer, layout, dtype) => {
            (buffer.memory() as *const u8).wrapping_offset(layout.offset * dtype.size() as isize)
        }
        Values::Repeated(constant) => constant.bits.as_ptr(),
    }
}

/// Whether a layout is `count` consecutive positions.
#[inline]
fn is_run(layout: &Layout, count: usize) -> bool {
    let step = |size: usize, (length, stride)| (length == 1 || stride == size as isize).then_some(size * length);
    layout.axes().rev().try_fold(1, step) == Some(count)
}

type Axes = SmallVec<[Axis; 4]>;

/// Leaves out the axes of length 1, and merges each run that steps evenly on both sides.
#[inline]
fn merged(axes: impl Iterator<Item = Axis>) -> Axes {
    let mut runs = Axes::new();
    for axis in axes.filter(|axis| axis.length > 1) {
        match runs.last_mut() {
            Some(last)
                if (last.to, last.from) == (axis.to * axis.length as isize, axis.from * axis.length as isize) =>
            {
                *last = Axis { length: last.length * axis.length, ..axis }
            }
            _ => runs.push(axis),
        }
    }
    runs
}

/// The axes of a copy into consecutive places, of values that are broadcast to `shape` and taken in an order of its axes.
#[inline]
fn packing(values: &Values, shape: &[usize], order: impl Iterator<Item = usize>) -> Axes {
    let axis = |axis| Axis { length: shape[axis], to: 0, from: values.stride(axis, shape.len()) };
    let (mut axes, mut step) = (merged(order.map(axis)), 1);
    for axis in axes.iter_mut().rev() {
        (axis.to, step) = (step, step * axis.length as isize);
    }
    axes
}

impl Cpu {
    /// Where the elements of a packing lie side by side, with `lanes` readable from there. That is in `room` if need be.
    #[inline]
    unsafe fn packed(&self, values: &Values, axes: &[Axis], lanes: usize, room: &mut Room) -> *mut u8 {
        let size = values.dtype().size();
        if let (Values::Stored(buffer, layout, _), [] | [Axis { from: 1, .. }]) = (values, axes)
            && (layout.offset as usize + lanes) * size <= buffer.capacity()
        {
            return start_of(values).cast_mut();
        }
        let copy = room.of(lanes * size);
        // SAFETY: the caller has the elements, which are no more than the lanes.
        unsafe { Mover::new(self.simd, size).copy(copy, start_of(values), axes) };
        copy
    }

    /// The values, broadcast to a shape of `count` elements, as an element-wise loop takes them.
    #[inline]
    unsafe fn chunks(&self, values: &Values, shape: &[usize], count: usize, room: &mut Room) -> Chunks {
        let (size, lanes) = (values.dtype().size(), count.next_multiple_of(CHUNK));
        // SAFETY: the caller has the elements, and the room is asked for before it is used.
        unsafe {
            let start = match values {
                Values::Stored(_, layout, _) if count > 1 && is_run(layout, count) => {
                    self.packed(values, &[Axis { length: count, to: 1, from: 1 }], lanes, room)
                }
                Values::Stored(_, layout, _) if layout.footprint() > 1 => {
                    self.packed(values, &packing(values, shape, 0..shape.len()), lanes, room)
                }
                _ => {
                    let start = room.of(CHUNK * size);
                    Mover::new(self.simd, size).splat(start, start_of(values));
                    return Chunks { start, step: 0 };
                }
            };
            Chunks { start, step: CHUNK * size }
        }
    }

    /// The sum of a matrix's lines, each times an element of a vector. They are read in place, `stride` apart.
    #[inline]
    unsafe fn add_scaled_lines(
        &self,
        vector: Values,
        matrix: Values,
        lengths @ [lines, length]: [usize; 2],
        stride: isize,
    ) -> Option<Computed> {
        let product = product::Unplanned::of_rows(self.simd, matrix.dtype(), lengths, stride)?;
        // SAFETY: the caller has both, with each line's elements side by side, and the results have room for the sums.
        with_rooms(|[room, ..]| unsafe {
            let scales = self.packed(&vector, &packing(&vector, &[lines], 0..1), lines, room);
            self.computed(length, matrix.dtype(), |sums| product.run(scales, start_of(&matrix).cast_mut(), sums))
        })
    }

    /// The `count` results that `fill` writes. It has room for a whole number of chunks.
    #[inline]
    fn computed(&self, count: usize, dtype: DType, fill: impl FnOnce(*mut u8)) -> Option<Computed> {
        if count == 1 {
            return Some(Computed::One(first_result(dtype, fill)));
        }
        let results = self.pool().allocate(count.next_multiple_of(CHUNK) * dtype.size()).ok()?;
        fill(results.memory() as *mut u8);
        Some(Computed::Many(results))
    }
}

/// The first of the results that `fill` writes, given room for a chunk.
#[inline]
fn first_result(dtype: DType, fill: impl FnOnce(*mut u8)) -> Constant {
    let mut results = Chunk::uninit();
    let start = results.as_mut_ptr().cast::<Bits>();
    // SAFETY: the chunk has room for these bits, and they are initialised before they are read.
    unsafe {
        start.write(Bits::default());
        fill(start.cast());
        Constant::from_bytes(&*start, dtype)
    }
}

impl Eager for Cpu {
    fn apply_to_constants(&self, op: Op, operands: &[Constant], dtype: DType) -> Option<Constant> {
        let run = map::find(self.simd, op, operands[0].dtype, dtype)?;
        let (mut rooms, mut chunks) = ([Chunk::uninit(); 3], [NO_CHUNKS; 3]);
        for ((operand, chunks), room) in operands.iter().zip(&mut chunks).zip(&mut rooms) {
            chunks.start = room.as_mut_ptr().cast();
            // SAFETY: there is room for a chunk of any type.
            unsafe { Mover::new(self.simd, operand.dtype.size()).splat(chunks.start, operand.bits.as_ptr()) };
        }
        assert_eq!(operands.len(), op.arity());
        // SAFETY: each operand has a chunk, and so have the results.
        let fill = |results| unsafe { run(&MapArgs { operands: chunks, results, count: 1, ahead: NO_CHUNKS }) };
        Some(first_result(dtype, fill))
    }

    unsafe fn apply(&self, op: Op, operands: &[Values], shape: &[usize], dtype: DType) -> Option<Computed> {
        let (run, count) = (map::find(self.simd, op, operands[0].dtype(), dtype)?, shape.iter().product());
        with_rooms(|rooms| {
            let mut chunks = [NO_CHUNKS; 3];
            for ((operand, chunks), room) in operands.iter().zip(&mut chunks).zip(rooms) {
                // SAFETY: as the caller promises.
                *chunks = unsafe { self.chunks(operand, shape, count, room) };
            }
            let args = |results| MapArgs { operands: chunks, results, count: count.div_ceil(CHUNK), ahead: NO_CHUNKS };
            // SAFETY: each operand has those chunks, and the results have room for them.
            self.computed(count, dtype, |results| unsafe { run(&args(results)) })
        })
    }

    fn count(&self, end: usize) -> Option<Computed> {
        self.computed(end, DType::Int64, |to| {
            // SAFETY: the results have room.
            (0..end).for_each(|nth| unsafe { to.cast::<i64>().add(nth).write(nth as i64) })
        })
    }

    unsafe fn reduce(&self, op: Reduction, values: Values, shape: &[usize], axes: u32) -> Option<Computed> {
        let (dtype, is_folded) = (values.dtype(), |axis: &usize| axes >> axis & 1 == 1);
        let (kept, folded) = ((0..shape.len()).filter(|axis| !is_folded(axis)), (0..shape.len()).filter(is_folded));
        let count: usize = kept.clone().map(|axis| shape[axis]).product();
        let width: usize = folded.clone().map(|axis| shape[axis]).product();
        let (loops, axes) = (fold::find(self.simd, op, dtype)?, packing(&values, shape, kept.chain(folded)));
        let fill = |to, constant: Constant| {
            let (mover, line) = (Mover::new(self.simd, constant.dtype.size()), Axis { length: count, to: 1, from: 0 });
            // SAFETY: it is called only with room for `count` such elements.
            unsafe { mover.copy(to, constant.bits.as_ptr(), &[line]) }
        };
        with_rooms(|[room, extremes, _]| {
            // SAFETY: the caller has the values.
            let values = unsafe { self.packed(&values, &axes, count * width, room) };
            self.computed(count, if op.finds_position() { DType::Int64 } else { dtype }, |results| {
                let totals = if op.finds_position() { extremes.of(count * dtype.size()) } else { results };
                fill(totals, Constant::new(op.identity(dtype), dtype));
                if op.finds_position() {
                    fill(results, Constant { bits: Bits::default(), dtype: DType::Int64 });
                }
                // SAFETY: there is a row of values and a total for each result.
                unsafe { (loops.rows)(&FoldArgs { totals, values, count, width, positions: results.cast(), first: 0 }) }
            })
        })
    }

    unsafe fn count_true(&self, bools: Values) -> Option<usize> {
        let Values::Stored(_, layout, DType::Bool) = bools else { return None };
        let count = layout.size();
        // SAFETY: the caller has the elements, and they are side by side.
        let bytes = is_run(layout, count).then(|| unsafe { std::slice::from_raw_parts(start_of(&bools), count) })?;
        // Totals of one byte fill a vector with lanes, and a block is too short for them to wrap.
        let in_block = |block: &[u8]| block.iter().fold(0u8, |total, &byte| total.wrapping_add(byte.min(1)));
        let (blocks, rest) = bytes.as_chunks::<224>();
        Some(blocks.iter().map(|block| usize::from(in_block(block))).sum::<usize>() + usize::from(in_block(rest)))
    }

    unsafe fn look_up(
        &self,
        kind: Lookup,
        starts: Values,
        table: IndexedAxis,
        operands: &[Values],
    ) -> Option<Computed> {
        let Values::Stored(buffer, layout, dtype) = starts else { return None };
        let (run, count) = (lookup::find(self.simd, kind, dtype)?, layout.size());
        with_rooms(|[room, rooms @ ..]| {
            let mut chunks = [NO_CHUNKS; 2];
            for ((operand, chunks), room) in operands.iter().zip(&mut chunks).zip(rooms) {
                // SAFETY: as the caller promises.
                *chunks = unsafe { self.chunks(operand, &layout.shape, count, room) };
            }
            let identity =
                if let Lookup::Fold(op) = kind { op.identity(dtype).to_bits(dtype) } else { Bits::default() };
            let (buffer, starts) = (buffer.memory() as *const u8, positions(layout, room));
            let args = |results| LookupArgs {
                buffer,
                dtype,
                table,
                starts,
                operands: chunks,
                results,
                count,
                run: 1,
                steps: [0; 2],
                tables: LookupArgs::NO_TABLES,
                identity,
            };
            let result_type = if matches!(kind, Lookup::Search { .. }) { DType::Int64 } else { dtype };
            // SAFETY: each lane has a table and its operands.
            self.computed(count, result_type, |results| unsafe { run(&args(results)) })
        })
    }

    unsafe fn multiply_sparse(&self, packing: Packing, tables: &[Values], rows: usize, x: Values) -> Option<Computed> {
        let Values::Stored(buffer, layout, dtype) = x else { return None };
        let run = lookup::find(self.simd, Lookup::Dot(packing), dtype)?;
        let mut matrix = LookupArgs::NO_TABLES;
        for (table, values) in matrix.iter_mut().zip(tables) {
            let Values::Stored(buffer, layout, _) = values else { return None };
            *table = (buffer.memory() as *const u8, layout.size());
        }
        // A vector's results are one run, and a matrix's are a run for each row. Only a run's first start and row are read.
        let (runs, length, steps) = match (&layout.shape[..], &layout.strides[..]) {
            (&[_, count], &[_, stride]) if count > 1 => (rows, count, [stride, 0]),
            _ => (1, rows, [0, 1]),
        };
        let firsts = [layout.offset as i64, 0].map(Cell::new);
        let [starts, row] = firsts.each_ref().map(|first| Chunks { start: first.as_ptr().cast(), step: 0 });
        self.computed(runs * length, dtype, |results| {
            let mut args = LookupArgs {
                buffer: buffer.memory() as *const u8,
                dtype,
                table: IndexedAxis { length: layout.shape[0], stride: layout.strides[0] },
                starts,
                operands: [row; 2],
                results,
                count: length,
                run: length,
                steps,
                tables: matrix,
                identity: Bits::default(),
            };
            for nth in 0..runs {
                firsts[1].set(nth as i64);
                args.results = results.wrapping_add(nth * length * dtype.size());
                // SAFETY: as the caller promises.
                unsafe { run(&args) };
            }
        })
    }

    unsafe fn multiply(&self, left: Values, right: Values) -> Option<Computed> {
        let (Values::Stored(_, one, dtype), Values::Stored(_, other, _)) = (left, right) else { return None };
        // SAFETY: as the caller promises.
        let scaled = unsafe {
            match (&one.shape[..], &one.strides[..], &other.shape[..], &other.strides[..]) {
                ([_], _, &[depth, count], &[stride, 1]) => self.add_scaled_lines(left, right, [depth, count], stride),
                (&[count, depth], &[1, stride], [_], _) => self.add_scaled_lines(right, left, [depth, count], stride),
                _ => None,
            }
        };
        if scaled.is_some() {
            return scaled;
        }
        let (rows, columns) = (one.shape.iter().rev().nth(1), other.shape.get(1));
        let lengths @ [rows, depth, columns] = [*rows.unwrap_or(&1), other.shape[0], *columns.unwrap_or(&1)];
        let product = product::Unplanned::find(self.simd, dtype, lengths)?;
        with_rooms(|[first, second, _]| {
            // SAFETY: the caller has the factors, and the results have room for the sums.
            unsafe {
                let left = self.packed(&left, &packing(&left, &one.shape, 0..one.shape.len()), rows * depth, first);
                let by_columns = packing(&right, &other.shape, (0..other.shape.len()).rev());
                let right = self.packed(&right, &by_columns, depth * columns, second);
                self.computed(rows * columns, dtype, |sums| product.run(left, right, sums))
            }
        })
    }

    unsafe fn write(&self, buffer: &Buffer, region: &Layout, values: Values) -> bool {
        let (dtype, rank) = (values.dtype(), region.shape.len());
        if let (0, Values::Repeated(constant)) = (rank, &values) {
            let to = start_of(&Values::Stored(buffer, region, dtype)).cast_mut();
            // SAFETY: the region is that one element.
            unsafe { to.copy_from_nonoverlapping(constant.bits.as_ptr(), dtype.size()) };
            return true;
        }
        let axis = |(axis, (length, to))| Axis { length, to, from: values.stride(axis, rank) };
        let (to, axes) =
            (start_of(&Values::Stored(buffer, region, dtype)), merged(region.axes().enumerate().map(axis)));
        // SAFETY: as the caller promises.
        unsafe { Mover::new(self.simd, dtype.size()).copy(to.cast_mut(), start_of(&values), &axes) };
        true
    }
}

/// The positions that a layout reaches, as int64s in `room`.
fn positions(layout: &Layout, room: &mut Room) -> Chunks {
    let is_one = layout.footprint() == 1;
    let count = if is_one { CHUNK } else { layout.size() };
    let start = room.of(count * size_of::<i64>());
    // SAFETY: the room has so many, and is initialised and aligned.
    let positions = unsafe { std::slice::from_raw_parts_mut(start.cast::<i64>(), count) };
    positions.fill(layout.offset as i64);
    let mut done = 1;
    for (length, stride) in layout.axes().rev().filter(|_| !is_one) {
        (done..done * length).for_each(|nth| positions[nth] = positions[nth - done] + stride as i64);
        done *= length;
    }
    Chunks { start, step: if is_one { 0 } else { CHUNK * size_of::<i64>() } }
}
