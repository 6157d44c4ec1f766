//! The product of two sparse matrices by Gustavson's method: each thread sums a row of it in a dense vector.

use smelta_core::interrupt::Watch;
use smelta_core::{Backend, Buffer, Factors, Result};

use super::row;
use crate::loops::sparse::Number;
use crate::{Cpu, Shared, Team, nth_piece};

/// The rows in a task, unless that would leave few tasks.
const ROWS: usize = 256;
/// The columns that a word of the upper level of [`Marks`] stands for.
const BLOCK: usize = 64 * 64;

/// Shares out the rows. Each thread first has `start` make its state, from so many bytes of zeros.
fn for_each_row<State>(
    cpu: &Cpu,
    Factors { left, longest, .. }: &Factors,
    bytes: usize,
    start: impl Fn(Shared<u8>) -> State + Sync,
    work: impl Fn(&mut State, usize) + Sync,
) -> Result<()> {
    let (height, team, watch) = (left.shape[0], Team::of(cpu), Watch::default());
    let rows = height.div_ceil(8 * team.size()).min(ROWS);
    let team = team.at_most(height * longest / 1024);
    team.deal_with_scratch(cpu.pool(), bytes, height.div_ceil(rows), &|scratch, tasks| {
        let scratch = Shared::<u8>::from(scratch.expect("it was asked for"));
        // SAFETY: it has this size, and is this thread's.
        unsafe { scratch.slice_mut(0..bytes).fill(0) };
        let mut state = start(scratch);
        for task in tasks.take_while(|_| !watch.should_stop()) {
            nth_piece(task, rows, height).for_each(|row| work(&mut state, row));
        }
    })?;
    watch.finish()
}

/// # Safety
/// As for [`count_entries`](smelta_core::SparsePrimitives::count_entries).
pub unsafe fn count(cpu: &Cpu, factors @ Factors { left, right, .. }: &Factors) -> Result<Buffer> {
    let buffer = cpu.pool().allocate((left.shape[0] + 1) * size_of::<i64>())?;
    let counts = Shared::<i64>::from(&buffer);
    // SAFETY: each column has a mark, which is one more than the last row to reach it, and each row has a count.
    let count_row = |marks: &mut Shared<u32>, nth: usize| unsafe {
        let (mark, mut count) = (nth as u32 + 1, 0);
        for &middle in row::<()>(left, nth).0 {
            for &column in row::<()>(right, middle as usize).0 {
                count += i64::from(marks.at(column as usize).replace(mark) != mark);
            }
        }
        counts.at(nth + 1).write(count);
    };
    // SAFETY: the buffer isn't empty.
    unsafe { counts.at(0).write(0) };
    for_each_row(cpu, factors, right.shape[1] * size_of::<u32>(), Shared::cast, count_row)?;
    Ok(buffer)
}

/// The columns that a row has reached, as bits in two levels, which give them in order with next to no sorting.
struct Marks {
    columns: Shared<u64>,
    /// A bit for each word of those that isn't zero.
    words: Shared<u64>,
    /// The words of this level that aren't zero.
    blocks: Vec<u32>,
}

impl Marks {
    /// # Safety
    /// There is such a column.
    #[inline(always)]
    unsafe fn mark(&mut self, column: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            *self.columns.at(column / 64) |= 1 << (column % 64);
            let words = self.words.at(column / BLOCK);
            if *words == 0 {
                self.blocks.push((column / BLOCK) as u32);
            }
            *words |= 1 << (column / 64 % 64);
        }
    }

    /// Visits the marked columns in order, and clears them.
    #[inline(always)]
    fn drain(&mut self, mut visit: impl FnMut(usize)) {
        let ones = |mut word: u64| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros() as usize);
                word &= word.wrapping_sub(1);
                bit
            })
        };
        self.blocks.sort_unstable();
        for block in self.blocks.drain(..).map(|block| block as usize) {
            // SAFETY: these words were marked.
            unsafe {
                for word in ones(self.words.at(block).replace(0)).map(|bit| 64 * block + bit) {
                    ones(self.columns.at(word).replace(0)).for_each(|bit| visit(64 * word + bit));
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
    let width = factors.right.shape[1].next_multiple_of(64);
    let start = |scratch: Shared<u8>| {
        let columns = scratch.skip(width * size_of::<T>()).cast();
        (scratch.cast::<T>(), Marks { columns, words: columns.skip(width / 64), blocks: Vec::new() })
    };
    // SAFETY: each column has a sum and a mark, and a row has as many places as were counted.
    let multiply_row = |(sums, marks): &mut (Shared<T>, Marks), nth: usize| unsafe {
        let (middles, scales) = row::<T>(&factors.left, nth);
        for (&middle, &scale) in middles.iter().zip(scales) {
            let (columns, values) = row::<T>(&factors.right, middle as usize);
            for (&column, &value) in columns.iter().zip(values) {
                *sums.at(column as usize) = *sums.at(column as usize) + scale * value;
                marks.mark(column as usize);
            }
        }
        let mut place = *starts.at(nth) as usize;
        marks.drain(|column| {
            columns.at(place).write(column as u32);
            values.at(place).write(sums.at(column).replace(T::default()));
            place += 1;
        });
    };
    for_each_row(cpu, factors, width * size_of::<T>() + width / 8 + 8 * width.div_ceil(BLOCK), start, multiply_row)?;
    Ok(buffers)
}
