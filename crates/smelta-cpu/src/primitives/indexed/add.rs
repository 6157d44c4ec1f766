//! Scatters that add. The values of an index are added in their order, within parts that the sizes alone decide.
//!
//! If an index may have many float32 values, they are summed as float64 before they meet the target, so that they
//! don't stall.

use std::marker::PhantomData;
use std::ops::Range;

use smelta_core::{Backend, Buffer, DType, Elements, IndexedAxis, Layout, Payload, Result, Scatter, Sort, Strided};

use super::transfer::{Action, Transfer};
use super::walk::Walk;
use super::{scattering, share_target, side};
use crate::Cpu;
use crate::loops::keep_turns_apart;
use crate::memory::LINE;
use crate::primitives::sort;
use crate::primitives::team::{PIECE, Shared, Team, nth_piece};

/// The most parts with totals of their own, and the fewest values in a part for each total.
const MOST_PARTS: usize = 64;
const VALUES_PER_TOTAL: usize = 32;
/// Sorting an index costs about as much as clearing and reading so many totals.
const TOTALS_PER_SORTED_INDEX: usize = 16;
/// The most float32 values that are added straight to an element.
const SHORT_SUM: u8 = 64;
/// The columns of a slice whose totals are kept at a time.
const STRIP: usize = 256;

trait Addend: Copy + Send + Sync + Into<Self::Total> {
    type Total: Addend;
    /// The total that changes nothing.
    const NOTHING: Self::Total;

    fn sum(self, other: Self) -> Self;
    fn plus(self, total: Self::Total) -> Self;
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Bool(u8);

impl Addend for Bool {
    type Total = Self;
    const NOTHING: Self = Self(0);

    fn sum(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn plus(self, total: Self) -> Self {
        self.sum(total)
    }
}

macro_rules! addends {
    ($($type:ty: $total:ty, $nothing:literal, $sum:path;)+) => {$(
        impl Addend for $type {
            type Total = $total;
            const NOTHING: $total = $nothing;

            fn sum(self, other: Self) -> Self {
                $sum(self, other)
            }

            fn plus(self, total: $total) -> Self {
                // Even adding nothing would change the bits of some NaNs.
                let is_nothing = total.to_ne_bytes() == Self::NOTHING.to_ne_bytes();
                if is_nothing { self } else { total.sum(self.into()) as Self }
            }
        }
    )+};
}

addends! {
    u8: u8, 0, u8::wrapping_add;
    u16: u16, 0, u16::wrapping_add;
    u32: u32, 0, u32::wrapping_add;
    u64: u64, 0, u64::wrapping_add;
    f32: f64, -0.0, std::ops::Add::add;
    f64: f64, -0.0, std::ops::Add::add;
}

/// Adds a `T` to a `Total`.
struct AddOne<T, Total>(PhantomData<(T, Total)>);
struct AddMany<T, Total>(PhantomData<(T, Total)>);

impl<T: Copy + Into<Total>, Total: Addend> Action for AddOne<T, Total> {
    #[inline(always)]
    unsafe fn apply(value: *mut u8, total: *mut u8, _: usize) {
        // SAFETY: as the caller promises.
        unsafe { *total.cast() = Total::sum(*total.cast(), (*value.cast::<T>()).into()) }
    }
}

impl<T: Copy + Into<Total>, Total: Addend> Action for AddMany<T, Total> {
    #[inline(never)]
    unsafe fn apply(values: *mut u8, totals: *mut u8, bytes: usize) {
        for nth in 0..bytes / size_of::<T>() {
            // SAFETY: as the caller promises.
            unsafe {
                AddOne::<T, Total>::apply(values.add(nth * size_of::<T>()), totals.add(nth * size_of::<Total>()), 0)
            };
        }
    }
}

/// Adds values to totals, as [`Transfer::run`] does.
unsafe fn add_items<T: Copy + Into<Total>, Total: Addend>(
    transfer: &Transfer,
    items: Range<usize>,
    wanted: Range<usize>,
) {
    // SAFETY: as the caller promises.
    unsafe {
        match transfer.item == size_of::<T>() {
            true => transfer.run::<AddOne<T, Total>>(items, wanted),
            false => transfer.run::<AddMany<T, Total>>(items, wanted),
        }
    };
}

/// # Safety
/// As for [`smelta_core::Primitives::scatter`].
pub unsafe fn run(cpu: &Cpu, scatter: &Scatter, target: &Buffer) -> Result<()> {
    let add = match (scatter.values.dtype.real(), scatter.values.dtype.size()) {
        (DType::Bool, _) => add::<Bool>,
        (DType::Float32, _) => add::<f32>,
        (DType::Float64, _) => add::<f64>,
        (_, 1) => add::<u8>,
        (_, 2) => add::<u16>,
        (_, 4) => add::<u32>,
        _ => add::<u64>,
    };
    let of_parts = scatter.values.dtype.is_complex().then(|| by_parts(scatter));
    // SAFETY: the parts of the elements are where the elements are.
    unsafe { add(cpu, of_parts.as_ref().unwrap_or(scatter), target) }
}

/// A scatter of complex numbers, as one of reals with a last axis for the two parts.
fn by_parts<'a>(scatter: &Scatter<'a>) -> Scatter<'a> {
    let doubled = |layout: &Layout| {
        let (shape, strides) = layout.axes().map(|(extent, stride)| (extent, 2 * stride)).chain([(2, 1)]).unzip();
        Layout { shape, strides, offset: 2 * layout.offset }
    };
    let Scatter { values, axis, slice, .. } = scatter;
    Scatter {
        values: Strided { buffer: values.buffer, layout: doubled(&values.layout), dtype: values.dtype.real() },
        axis: IndexedAxis { stride: 2 * axis.stride, ..*axis },
        slice: doubled(slice),
        ..*scatter
    }
}

unsafe fn add<T: Addend>(cpu: &Cpu, scatter: &Scatter, target: &Buffer) -> Result<()> {
    let (count, length) = (scatter.values.layout.shape[0], scatter.axis.length);
    let parts = (count / PIECE.max(length.saturating_mul(VALUES_PER_TOTAL))).clamp(1, MOST_PARTS);
    // SAFETY: as the caller promises, and no index goes to two tasks.
    unsafe {
        if parts == 1 && (size_of::<T>() == size_of::<T::Total>() || repeats_little(cpu, scatter)?) {
            let transfer = scattering(scatter, target.into(), size_of::<T>());
            share_target(cpu, scatter, &|indices| add_items::<T, T>(&transfer, 0..transfer.items(), indices));
            Ok(())
        } else if parts > 1 || length.saturating_mul(scatter.slice.size()) / TOTALS_PER_SORTED_INDEX <= count {
            add_through_totals::<T>(cpu, scatter, target, parts)
        } else {
            add_in_groups(cpu, scatter, target)
        }
    }
}

/// A scatter's index, counted from the start.
#[inline(always)]
unsafe fn index_at(scatter: &Scatter, nth: usize) -> i64 {
    // SAFETY: the caller has the index.
    let index = unsafe {
        match scatter.indices.dtype {
            DType::Int32 => (*Shared::<i32>::from(scatter.indices).at(nth)).into(),
            _ => *Shared::<i64>::from(scatter.indices).at(nth),
        }
    };
    index + (index >> 63 & scatter.axis.length as i64)
}

/// Whether every sum is surely short. Indices share counters, to keep those in the cache.
unsafe fn repeats_little(cpu: &Cpu, scatter: &Scatter) -> Result<bool> {
    let count = scatter.values.layout.shape[0];
    if count <= SHORT_SUM.into() {
        return Ok(true);
    }
    let bits = (count / 8).next_power_of_two().ilog2();
    let scratch = cpu.pool().allocate(1 << bits)?;
    // SAFETY: the scratch is this call's, and the caller has the indices.
    unsafe {
        let counters = Shared::<u8>::from(&scratch).slice_mut(0..1 << bits);
        counters.fill(0);
        Ok((0..count).all(|nth| {
            let hash = (index_at(scatter, nth) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits);
            counters[hash as usize] += 1;
            counters[hash as usize] <= SHORT_SUM
        }))
    }
}

/// Each part of the values is added to totals of its own, for every element of the target.
unsafe fn add_through_totals<T: Addend>(cpu: &Cpu, scatter: &Scatter, target: &Buffer, parts: usize) -> Result<()> {
    let (team, length, width) = (Team::of(cpu), scatter.axis.length, scatter.slice.size());
    let (cells, size) = (length * width, size_of::<T::Total>());
    let stride = cells.next_multiple_of(LINE);
    let scratch = cpu.pool().allocate(parts * stride * size)?;
    let totals = |part: usize| Shared::<T::Total>::from(&scratch).skip(part * stride);
    let (axis, slice) = (IndexedAxis { length, stride: width as isize }, Layout::contiguous(&scatter.slice.shape));
    let into_totals = Scatter { axis, slice, ..scatter.clone() };
    // SAFETY: each part has its own totals, and then each element of the target goes to one task.
    unsafe {
        team.each(parts, &|part| {
            totals(part).slice_mut(0..cells).fill(T::NOTHING);
            let transfer = scattering(&into_totals, totals(part).cast(), size);
            let count = scatter.values.layout.shape[0];
            let (indices, per_index) = (nth_piece(part, count.div_ceil(parts), count), transfer.items() / count);
            let items = indices.start * per_index..indices.end * per_index;
            add_items::<T, T::Total>(&transfer, items, 0..length);
        });
        let axes = [(length, scatter.axis.stride)].into_iter().chain(scatter.slice.axes());
        let walk = Walk::new(axes.map(|(extent, stride)| (extent, [stride])));
        let (_, [step]) = walk.fastest();
        team.pieces(cells, PIECE / parts, &|piece| {
            let sums = totals(0).slice_mut(piece.clone());
            for later in (1..parts).map(|part| totals(part).slice(piece.clone())) {
                sums.iter_mut().zip(later).for_each(|(sum, &later)| *sum = sum.sum(later));
            }
            let (mut sums, start) = (&sums[..], Shared::<T>::from(target).at(scatter.slice.offset as usize));
            walk.for_each_line(piece, &mut |[first], count| {
                for (nth, &sum) in (0..).zip(&sums[..count]) {
                    keep_turns_apart();
                    let element = start.offset(first + nth * step);
                    *element = (*element).plus(sum);
                }
                sums = &sums[count..];
            });
        });
    }
    Ok(())
}

/// Sorts the indices, and sums the float32 values of each. It suits a target that is large beside the indices.
unsafe fn add_in_groups(cpu: &Cpu, scatter: &Scatter, target: &Buffer) -> Result<()> {
    let Scatter { values, axis, slice, .. } = scatter;
    let (count, width) = (values.layout.shape[0], slice.size());
    let from_start = cpu.pool().allocate(count * size_of::<i64>())?;
    // SAFETY: the indices are in range, and a task takes a strip of the groups that start in its piece.
    unsafe {
        (0..count).for_each(|nth| *Shared::from(&from_start).at(nth) = index_at(scatter, nth));
        let keys = Elements { buffer: &from_start, offset: 0, dtype: DType::Int64 };
        let payload = Payload::Positions;
        let sorted =
            sort::run(cpu, &Sort { keys, rows: 1, length: count, descending: false, wants_keys: true, payload })?;
        let [indices, positions] = [&sorted.keys, &sorted.payload]
            .map(|buffer| Shared::<i64>::from(buffer.as_ref().expect("both were asked for")).slice(0..count));

        let axes = values.layout.axes().skip(1).zip(slice.axes()).map(|((extent, from), (_, to))| (extent, [from, to]));
        let walk = Walk::new(axes.collect::<Vec<_>>().into_iter());
        let (from, to) = (side(values).start.cast::<f32>(), Shared::<f32>::from(target).skip(slice.offset as usize));
        let (strips, piece) = (width.div_ceil(STRIP), PIECE / width.clamp(4, STRIP));
        let (steps, row_stride) = (walk.fastest().1, values.layout.strides[0]);
        Team::of(cpu).at_most(count * width.max(4) / PIECE).each(count.div_ceil(piece) * strips, &|task| {
            let groups = whole_groups(indices, nth_piece(task / strips, piece, count));
            walk.for_each_line(nth_piece(task % strips, STRIP, width), &mut |starts, columns| {
                let (totals, mut positions) = (&mut [f32::NOTHING; STRIP][..columns], positions[groups.clone()].iter());
                for group in indices[groups.clone()].chunk_by(i64::eq) {
                    for &position in positions.by_ref().take(group.len()) {
                        let row = from.at(0).offset(starts[0] + position as isize * row_stride);
                        (0..)
                            .zip(&mut *totals)
                            .for_each(|(nth, total)| *total += f64::from(*row.offset(nth * steps[0])));
                    }
                    let row = to.at(0).wrapping_offset(starts[1] + group[0] as isize * axis.stride);
                    for (nth, total) in (0..).zip(&mut *totals) {
                        let element = row.offset(nth * steps[1]);
                        *element = (*element).plus(std::mem::replace(total, f32::NOTHING));
                    }
                }
            });
        });
    }
    Ok(())
}

/// The runs of equal indices that start in a piece.
fn whole_groups(sorted: &[i64], piece: Range<usize>) -> Range<usize> {
    let next_start = |at: usize| if at == 0 { 0 } else { sorted.partition_point(|&index| index <= sorted[at - 1]) };
    next_start(piece.start)..next_start(piece.end)
}
