//! Scatters that fold. The values of an index are folded in their order, within parts that the sizes alone decide.
//!
//! If an index may have many float32 values, they are summed as float64 before they meet the target, so that they
//! don't stall.

use std::marker::PhantomData;
use std::ops::Range;

use smelta_core::{
    Backend, Buffer, DType, Elements, IndexedAxis, Layout, Payload, Reduction, Result, Scatter, Sort, Strided,
};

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

/// A value, whose type says how it is folded. Plain numbers are summed.
trait Term: Copy + Send + Sync + Into<Self::Total> {
    type Total: Term;
    /// The total that changes nothing.
    const NOTHING: Self::Total;

    fn combine(self, other: Self) -> Self;
    fn with_total(self, total: Self::Total) -> Self;
    fn is_nothing(total: Self::Total) -> bool;
}

macro_rules! sums {
    ($($type:ty: $total:ty, $nothing:literal, $sum:path;)+) => {$(
        impl Term for $type {
            type Total = $total;
            const NOTHING: $total = $nothing;

            fn combine(self, other: Self) -> Self {
                $sum(self, other)
            }

            fn with_total(self, total: $total) -> Self {
                total.combine(self.into()) as Self
            }

            fn is_nothing(total: $total) -> bool {
                total.to_ne_bytes() == Self::NOTHING.to_ne_bytes()
            }
        }
    )+};
}

sums! {
    u8: u8, 0, u8::wrapping_add;
    u16: u16, 0, u16::wrapping_add;
    u32: u32, 0, u32::wrapping_add;
    u64: u64, 0, u64::wrapping_add;
    f32: f64, -0.0, std::ops::Add::add;
    f64: f64, -0.0, std::ops::Add::add;
}

/// A number of which the greatest is kept, or else the least. NaN beats both.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Extreme<T, const IS_MAX: bool>(T);

macro_rules! extremes {
    ($($type:ty),+ => $least:ident, $greatest:ident) => {$(
        impl<const IS_MAX: bool> Term for Extreme<$type, IS_MAX> {
            type Total = Self;
            const NOTHING: Self = Self(if IS_MAX { <$type>::$least } else { <$type>::$greatest });

            fn combine(self, other: Self) -> Self {
                let is_better = if IS_MAX { self.0 > other.0 } else { self.0 < other.0 };
                let is_nan = self.0.partial_cmp(&self.0).is_none();
                if is_better | is_nan { self } else { other }
            }

            fn with_total(self, total: Self) -> Self {
                self.combine(total)
            }

            fn is_nothing(total: Self) -> bool {
                total.0 == Self::NOTHING.0
            }
        }
    )+};
}

extremes!(i8, i16, i32, i64, u8, u16, u32, u64 => MIN, MAX);
extremes!(f32, f64 => NEG_INFINITY, INFINITY);

/// Folds a total into an element, unless it is nothing: even adding that would change the bits of some NaNs.
///
/// # Safety
/// If the total is something, the element is there and is this thread's.
unsafe fn absorb<T: Term>(element: *mut T, total: T::Total) {
    if !T::is_nothing(total) {
        // SAFETY: as the caller promises.
        unsafe { *element = (*element).with_total(total) }
    }
}

/// Folds a `T` into a `Total`.
struct FoldOne<T, Total>(PhantomData<(T, Total)>);
struct FoldMany<T, Total>(PhantomData<(T, Total)>);

impl<T: Copy + Into<Total>, Total: Term> Action for FoldOne<T, Total> {
    #[inline(always)]
    unsafe fn apply(value: *mut u8, total: *mut u8, _: usize) {
        // SAFETY: as the caller promises.
        unsafe { *total.cast() = Total::combine(*total.cast(), (*value.cast::<T>()).into()) }
    }
}

impl<T: Copy + Into<Total>, Total: Term> Action for FoldMany<T, Total> {
    #[inline(never)]
    unsafe fn apply(values: *mut u8, totals: *mut u8, bytes: usize) {
        for nth in 0..bytes / size_of::<T>() {
            // SAFETY: as the caller promises.
            unsafe {
                FoldOne::<T, Total>::apply(values.add(nth * size_of::<T>()), totals.add(nth * size_of::<Total>()), 0)
            };
        }
    }
}

/// Folds values into totals, as [`Transfer::run`] does.
unsafe fn fold_items<T: Copy + Into<Total>, Total: Term>(
    transfer: &Transfer,
    items: Range<usize>,
    wanted: Range<usize>,
) {
    // SAFETY: as the caller promises.
    unsafe {
        match transfer.item == size_of::<T>() {
            true => transfer.run::<FoldOne<T, Total>>(items, wanted),
            false => transfer.run::<FoldMany<T, Total>>(items, wanted),
        }
    };
}

/// # Safety
/// As for [`smelta_core::Primitives::scatter`].
pub unsafe fn run(cpu: &Cpu, scatter: &Scatter, op: Reduction, target: &Buffer) -> Result<()> {
    let dtype = scatter.values.dtype;
    let fold = match (op, dtype.real(), dtype.size()) {
        (Reduction::Min, ..) => extremes::<false>(dtype),
        (Reduction::Max, ..) | (_, DType::Bool, _) => extremes::<true>(dtype),
        (_, DType::Float32, _) => fold::<f32>,
        (_, DType::Float64, _) => fold::<f64>,
        (.., 1) => fold::<u8>,
        (.., 2) => fold::<u16>,
        (.., 4) => fold::<u32>,
        _ => fold::<u64>,
    };
    let of_parts = scatter.values.dtype.is_complex().then(|| by_parts(scatter));
    // SAFETY: the parts of the elements are where the elements are.
    unsafe { fold(cpu, of_parts.as_ref().unwrap_or(scatter), target) }
}

fn extremes<const IS_MAX: bool>(dtype: DType) -> unsafe fn(&Cpu, &Scatter, &Buffer) -> Result<()> {
    match dtype {
        DType::Int8 => fold::<Extreme<i8, IS_MAX>>,
        DType::Int16 => fold::<Extreme<i16, IS_MAX>>,
        DType::Int32 => fold::<Extreme<i32, IS_MAX>>,
        DType::Int64 => fold::<Extreme<i64, IS_MAX>>,
        DType::Bool | DType::UInt8 => fold::<Extreme<u8, IS_MAX>>,
        DType::UInt16 => fold::<Extreme<u16, IS_MAX>>,
        DType::UInt32 => fold::<Extreme<u32, IS_MAX>>,
        DType::UInt64 => fold::<Extreme<u64, IS_MAX>>,
        DType::Float32 => fold::<Extreme<f32, IS_MAX>>,
        DType::Float64 => fold::<Extreme<f64, IS_MAX>>,
        other => unreachable!("no scatter takes the extremes of {other}"),
    }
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

unsafe fn fold<T: Term>(cpu: &Cpu, scatter: &Scatter, target: &Buffer) -> Result<()> {
    let (count, length) = (scatter.values.layout.shape[0], scatter.axis.length);
    let parts = (count / PIECE.max(length.saturating_mul(VALUES_PER_TOTAL))).clamp(1, MOST_PARTS);
    // SAFETY: as the caller promises, and no index goes to two tasks.
    unsafe {
        if parts == 1 && (size_of::<T>() == size_of::<T::Total>() || repeats_little(cpu, scatter)?) {
            let transfer = scattering(scatter, target.into(), size_of::<T>());
            share_target(cpu, scatter, &|indices| fold_items::<T, T>(&transfer, 0..transfer.items(), indices));
            Ok(())
        } else if parts > 1 || length.saturating_mul(scatter.slice.size()) / TOTALS_PER_SORTED_INDEX <= count {
            fold_through_totals::<T>(cpu, scatter, target, parts)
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

/// Each part of the values is folded into totals of its own, for every element of the target.
unsafe fn fold_through_totals<T: Term>(cpu: &Cpu, scatter: &Scatter, target: &Buffer, parts: usize) -> Result<()> {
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
            fold_items::<T, T::Total>(&transfer, items, 0..length);
        });
        let axes = [(length, scatter.axis.stride)].into_iter().chain(scatter.slice.axes());
        let walk = Walk::new(axes.map(|(extent, stride)| (extent, [stride])));
        let (_, [step]) = walk.fastest();
        team.pieces(cells, PIECE / parts, &|piece| {
            let sums = totals(0).slice_mut(piece.clone());
            for later in (1..parts).map(|part| totals(part).slice(piece.clone())) {
                sums.iter_mut().zip(later).for_each(|(sum, &later)| *sum = sum.combine(later));
            }
            let (mut sums, start) = (&sums[..], Shared::<T>::from(target).at(scatter.slice.offset as usize));
            walk.for_each_line(piece, &mut |[first], count| {
                for (nth, &sum) in (0..).zip(&sums[..count]) {
                    keep_turns_apart();
                    absorb(start.offset(first + nth * step), sum);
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
        let keys = Elements { buffer: &from_start, offset: 0, dtype: DType::Int64 }.into();
        let payload = Payload::Positions;
        let sorted =
            sort::run(cpu, &Sort { keys, rows: 1, length: count, descending: false, wants_keys: true, payload }, None)?;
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
                        absorb(row.offset(nth * steps[1]), std::mem::replace(total, f32::NOTHING));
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
