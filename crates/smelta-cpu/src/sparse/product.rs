//! The product of two sparse matrices by Gustavson's method: each thread sums a row of it in a dense vector.

use std::ops::Range;

use smelta_core::interrupt::Watch;
use smelta_core::{Backend, Buffer, Factors, Result};

use super::Arrays;
use crate::loops::keep_turns_apart;
use crate::loops::sparse::Number;
use crate::{Cpu, Shared, Team, nth_piece};

/// The rows in a task, unless that would leave few tasks.
const ROWS: usize = 256;
/// The columns that a word of the upper level of a [`Bitmap`] stands for.
const BLOCK: usize = 64 * 64;

/// Shares out the rows. Each thread has so many bytes of scratch, which start as zeros.
fn for_each_rows(
    cpu: &Cpu,
    Factors { left, longest, .. }: &Factors,
    bytes: usize,
    work: &(dyn Fn(Shared<u8>, Range<usize>) + Sync),
) -> Result<()> {
    let (height, team, watch) = (left.shape[0], Team::of(cpu), Watch::default());
    let rows = height.div_ceil(8 * team.size()).min(ROWS);
    let team = team.at_most(height * longest / 1024);
    team.deal_with_scratch(cpu.pool(), bytes, height.div_ceil(rows), &|scratch, tasks| {
        let scratch = Shared::<u8>::from(scratch.expect("it was asked for"));
        // SAFETY: it has this size, and is this thread's.
        unsafe { scratch.slice_mut(0..bytes).fill(0) };
        tasks.take_while(|_| !watch.should_stop()).for_each(|task| work(scratch, nth_piece(task, rows, height)));
    })?;
    watch.finish()
}

/// # Safety
/// As for [`count_entries`](smelta_core::SparsePrimitives::count_entries).
pub unsafe fn count(cpu: &Cpu, factors: &Factors) -> Result<Buffer> {
    let buffer = cpu.pool().allocate((factors.left.shape[0] + 1) * size_of::<i64>())?;
    let counts = Shared::<i64>::from(&buffer);
    // SAFETY: the buffer isn't empty.
    unsafe { counts.at(0).write(0) };
    // SAFETY: each column has a mark, which is one more than the last row to reach it, and each row has a count.
    for_each_rows(cpu, factors, factors.right.shape[1] * size_of::<u32>(), &|scratch, rows| unsafe {
        let (left, right, marks) =
            (Arrays::<()>::of(&factors.left), Arrays::<()>::of(&factors.right), scratch.cast::<u32>());
        for nth in rows {
            let (mark, mut count) = (nth as u32 + 1, 0);
            for &middle in left.row(nth).0 {
                for &column in right.row(middle as usize).0 {
                    count += i64::from(marks.at(column as usize).replace(mark) != mark);
                }
            }
            counts.at(nth + 1).write(count);
        }
    })?;
    Ok(buffer)
}

/// Calls `visit` with the rank of each of up to `N` distinct columns. Comparing every pair takes few vectors, and no branch.
#[inline(always)]
fn rank_by_counting<const N: usize>(columns: &[u32], mut visit: impl FnMut(usize, usize)) {
    let (mut padded, mut ranks) = ([0; N], [0; N]);
    padded[..columns.len()].copy_from_slice(bytemuck::cast_slice::<u32, i32>(columns));
    for &column in columns {
        for (rank, &other) in ranks.iter_mut().zip(&padded) {
            *rank += i32::from((column as i32) < other);
        }
        keep_turns_apart();
    }
    for (&column, &rank) in columns.iter().zip(&ranks) {
        visit(rank as usize, column as usize);
    }
}

/// Bits for columns, and bits for the words of those. Between uses all are clear.
struct Bitmap {
    columns: Shared<u64>,
    words: Shared<u64>,
}

impl Bitmap {
    /// Calls `visit` with the rank of each of some distinct columns, which it spoils. It sorts only their blocks.
    ///
    /// # Safety
    /// It has a bit for each.
    #[inline(always)]
    unsafe fn rank(&self, columns: &mut [u32], mut visit: impl FnMut(usize, usize)) {
        let ones = |mut word: u64| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros() as usize);
                word &= word.wrapping_sub(1);
                bit
            })
        };
        let (mut blocks, mut rank) = (0, 0);
        // SAFETY: as the caller promises.
        unsafe {
            for nth in 0..columns.len() {
                let column = columns[nth] as usize;
                *self.columns.at(column / 64) |= 1 << (column % 64);
                let words = self.words.at(column / BLOCK);
                columns[blocks] = (column / BLOCK) as u32;
                blocks += usize::from(words.replace(*words | 1 << (column / 64 % 64)) == 0);
            }
            columns[..blocks].sort_unstable();
            for block in columns[..blocks].iter().map(|&block| block as usize) {
                for word in ones(self.words.at(block).replace(0)).map(|bit| 64 * block + bit) {
                    for bit in ones(self.columns.at(word).replace(0)) {
                        visit(rank, 64 * word + bit);
                        rank += 1;
                    }
                }
            }
        }
    }
}

/// # Safety
/// As for [`multiply_rows`](smelta_core::SparsePrimitives::multiply_rows), with values of the type `T`.
pub unsafe fn multiply<T: Number>(cpu: &Cpu, factors: &Factors, starts: &Buffer, total: usize) -> Result<[Buffer; 2]> {
    let buffers = [cpu.pool().allocate(total * size_of::<u32>())?, cpu.pool().allocate(total * size_of::<T>())?];
    let (starts, columns, values) =
        (Shared::<i64>::from(starts), Shared::<u32>::from(&buffers[0]), Shared::<T>::from(&buffers[1]));
    let [left, right] = [&factors.left, &factors.right].map(Arrays::<T>::of);
    let width = factors.right.shape[1].next_multiple_of(64);
    // A sum and a mark for each column, a list of those that a row has reached, and the bitmap.
    let sizes = [width * size_of::<T>(), 4 * width, 4 * (width + 2), width / 8, 8 * width.div_ceil(BLOCK)];
    let places: [usize; 5] = std::array::from_fn(|nth| sizes[..nth].iter().sum());
    for_each_rows(cpu, factors, sizes.iter().sum(), &|scratch, rows| {
        cpu.simd.vectorize(
            // SAFETY: the scratch has those parts, and a row has as many places as were counted.
            #[inline(always)]
            move || unsafe {
                let [sums, marks, reached, bits, words] = places.map(|place| scratch.skip(place));
                let (sums, marks, reached) = (sums.cast::<T>(), marks.cast::<u32>(), reached.cast::<u32>());
                let bitmap = Bitmap { columns: bits.cast(), words: words.cast() };
                for nth in rows {
                    let ((middles, scales), mark, mut count) = (left.row(nth), nth as u32 + 1, 0);
                    for (&middle, &scale) in middles.iter().zip(scales) {
                        let (columns, values) = right.row(middle as usize);
                        for (&column, &value) in columns.iter().zip(values) {
                            *sums.at(column as usize) = *sums.at(column as usize) + scale * value;
                            reached.at(count).write(column);
                            count += usize::from(marks.at(column as usize).replace(mark) != mark);
                        }
                    }
                    let first = *starts.at(nth) as usize;
                    let place = |rank: usize, column: usize| {
                        columns.at(first + rank).write(column as u32);
                        values.at(first + rank).write(sums.at(column).replace(T::default()));
                    };
                    match count {
                        ..=16 => rank_by_counting::<16>(reached.slice(0..count), place),
                        17..=32 => rank_by_counting::<32>(reached.slice(0..count), place),
                        33..=64 => rank_by_counting::<64>(reached.slice(0..count), place),
                        _ => bitmap.rank(reached.slice_mut(0..count), place),
                    }
                }
            },
        )
    })?;
    Ok(buffers)
}
