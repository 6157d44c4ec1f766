//! Plain loops over rows, for large matrices on the CPU. There the array operations that other devices use for the same
//! work take over twice as long, since they look up each entry's row.

use std::ops::Range;
use std::sync::Mutex;

use smelta_core::{DType, Result};
use smelta_cpu::{Team, nth_piece};

use super::rows::{Rows, running_starts};
use crate::Array;
use crate::runtime::Engine;

/// With fewer entries, the array operations are done at the call.
pub(super) const MIN_ENTRIES: usize = 1 << 12;
/// The tasks that the rows are divided among.
const TASKS: usize = 64;

/// Calls a function that is generic over the bytes in a value.
macro_rules! by_size {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {
        match $dtype.size() {
            1 => $function::<1>($($argument),*),
            2 => $function::<2>($($argument),*),
            4 => $function::<4>($($argument),*),
            8 => $function::<8>($($argument),*),
            _ => $function::<16>($($argument),*),
        }
    };
}

/// A stored matrix's memory.
#[derive(Clone, Copy)]
struct Memory<'a> {
    starts: &'a [i32],
    columns: &'a [i32],
    values: &'a [u8],
}

impl<'a> Memory<'a> {
    fn of(rows: &'a Rows) -> Self {
        Self { starts: integers(&rows.starts), columns: integers(&rows.columns), values: bytes(&rows.values) }
    }

    fn span(self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }
}

/// The threads of an array on the CPU.
fn team(array: &Array) -> Team<'static> {
    let Engine::Cpu(cpu) = &array.runtime().engine else { unreachable!("these loops are for the CPU") };
    Team::of(cpu)
}

fn bytes(array: &Array) -> &[u8] {
    array.bytes_on_host().expect("it is stored in order, and not shared")
}

fn integers(array: &Array) -> &[i32] {
    bytemuck::cast_slice(bytes(array))
}

impl Rows {
    /// Whether the loops here take it.
    pub fn suits_loops(&self) -> bool {
        self.values.is_on_host() && self.columns.dtype() == DType::Int32 && self.count() >= MIN_ENTRIES
    }

    /// As [`Rows::aligned`], for two that suit the loops and have one type.
    pub fn aligned_by_loops(&self, other: &Self) -> Result<[Self; 2]> {
        let (stored, dtype, height) = ([self.stored()?, other.stored()?], self.values.dtype(), self.shape[0]);
        let pair = stored.each_ref().map(Memory::of);
        let lengths = team(&self.values).map(TASKS, &|task| {
            let length = |row| {
                let mut count = 0i64;
                merge(pair, row, |_, _| count += 1);
                count
            };
            nth_piece(task, height.div_ceil(TASKS), height).map(length).collect::<Vec<_>>()
        });
        let starts = running_starts(&Array::from_slice(&lengths.concat(), [height], self.values.device())?)?;
        let fill = |rows, parts: [&mut [u8]; 3]| by_size!(dtype, fill_union(pair, rows, parts));
        let [columns, own, other] = filled(&starts, [DType::Int32, dtype, dtype], &fill)?;
        let own = Self::new(self.shape, &starts, &columns, own)?;
        let other = own.with_values(other);
        Ok([own, other])
    }

    /// As [`Rows::take_rows`], given where the result's rows start.
    pub fn take_rows_by_loops(&self, chosen: &Array, starts: &Array) -> Result<Self> {
        let (stored, chosen) = (self.stored()?, chosen.astype(DType::Int32)?.copied().stored_in_order()?);
        let (memory, dtype, listed) = (Memory::of(&stored), self.values.dtype(), integers(&chosen));
        let fill = |rows: Range<usize>, parts: [&mut [u8]; 2]| by_size!(dtype, copy_rows(memory, &listed[rows], parts));
        let [columns, values] = filled(starts, [DType::Int32, dtype], &fill)?;
        Self::new([chosen.size(), self.shape[1]], starts, &columns, values)
    }
}

/// Visits each column that either matrix has in a row, with the entry of each that is there.
#[inline(always)]
fn merge(pair: [Memory; 2], row: usize, mut visit: impl FnMut(i32, [Option<usize>; 2])) {
    let [mut first, mut second] = pair.map(|memory| memory.span(row));
    while first.start < first.end && second.start < second.end {
        let (own, other) = (pair[0].columns[first.start], pair[1].columns[second.start]);
        visit(own.min(other), [(own <= other).then_some(first.start), (other <= own).then_some(second.start)]);
        first.start += usize::from(own <= other);
        second.start += usize::from(other <= own);
    }
    first.for_each(|entry| visit(pair[0].columns[entry], [Some(entry), None]));
    second.for_each(|entry| visit(pair[1].columns[entry], [None, Some(entry)]));
}

fn fill_union<const N: usize>(pair: [Memory; 2], rows: Range<usize>, [columns, own, other]: [&mut [u8]; 3]) {
    let (columns, sources) = (columns.as_chunks_mut().0, pair.map(|memory| memory.values.as_chunks::<N>().0));
    let (targets, mut at) = ([own, other].map(|bytes| bytes.as_chunks_mut::<N>().0), 0);
    for row in rows {
        merge(pair, row, |column, entries| {
            columns[at] = column.to_ne_bytes();
            for side in 0..2 {
                // Which side has the entry is hard to predict, so it is chosen without a branch.
                let value = &sources[side][entries[side].unwrap_or(0)];
                targets[side][at] = *std::hint::select_unpredictable(entries[side].is_some(), value, &[0; N]);
            }
            at += 1;
        });
    }
}

fn copy_rows<const N: usize>(memory: Memory, rows: &[i32], [columns, values]: [&mut [u8]; 2]) {
    let (columns, mut at): (&mut [i32], _) = (bytemuck::cast_slice_mut(columns), 0);
    for span in rows.iter().map(|&row| memory.span(row as usize)) {
        let end = at + span.len();
        values[at * N..end * N].copy_from_slice(&memory.values[span.start * N..span.end * N]);
        columns[at..end].copy_from_slice(&memory.columns[span]);
        at = end;
    }
}

type Fill<'a, const K: usize> = &'a (dyn Fn(Range<usize>, [&mut [u8]; K]) + Sync);

/// Vectors with an element for each entry of the rows that these int64 `starts` bound. Each call of `fill` is given
/// some rows, and their part of each vector.
fn filled<const K: usize>(starts: &Array, dtypes: [DType; K], fill: Fill<K>) -> Result<[Array; K]> {
    let starts = starts.stored_in_order()?;
    let (bounds, height): (&[i64], _) = (bytemuck::cast_slice(bytes(&starts)), starts.size() - 1);
    let (count, piece) = (bounds[height] as usize, height.div_ceil(TASKS));
    let arrays = with_new_vectors(&dtypes, count, Vec::new(), &mut |mut rests| {
        let parts_from = |first: usize| {
            let entries = (bounds[height.min(first + piece)] - bounds[first]) as usize;
            let part = |nth: usize| rests[nth].split_off_mut(..entries * dtypes[nth].size()).expect("they add up");
            Mutex::new(Some(std::array::from_fn(part)))
        };
        let tasks: Vec<_> = (0..height).step_by(piece).map(parts_from).collect();
        team(&starts).pieces(height, piece, &|rows| {
            let parts = tasks[rows.start / piece].lock().ok().and_then(|mut parts| parts.take());
            fill(rows, parts.expect("each task has its own"));
        });
    })?;
    Ok(arrays.try_into().expect("there is one for each type"))
}

/// Has `fill` write new vectors of these types, whose memory joins that in `open`.
fn with_new_vectors(
    dtypes: &[DType],
    count: usize,
    open: Vec<&mut [u8]>,
    fill: &mut dyn FnMut(Vec<&mut [u8]>),
) -> Result<Vec<Array>> {
    let Some((&dtype, later)) = dtypes.split_first() else {
        fill(open);
        return Ok(Vec::new());
    };
    let mut others = Vec::new();
    let first = Array::filled_by(dtype, &[count], &crate::Device::cpu(), |bytes| {
        let open = open.into_iter().map(|earlier| &mut *earlier).chain([bytes]).collect();
        with_new_vectors(later, count, open, fill).map(|made| others = made)
    })?;
    others.insert(0, first);
    Ok(others)
}
