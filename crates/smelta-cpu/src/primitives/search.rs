//! Binary searches, many at a time and without branches, so that their waits for memory overlap.

use std::hint::select_unpredictable;
use std::ops::Range;

use smelta_core::{Backend, Buffer, Result, Search};

use super::order::{Key, Order};
use super::team::{Shared, Team};
use crate::Cpu;
use crate::loops::keep_turns_apart;

/// The searches that go in step.
pub const GROUP: usize = 64;
/// The needles in a task.
const TASK: usize = 1 << 12;

/// # Safety
/// As for [`smelta_core::Primitives::search`].
pub unsafe fn run(cpu: &Cpu, search: &Search) -> Result<Buffer> {
    let result = cpu.pool().allocate(search.count * size_of::<i64>())?;
    let find = match search.sorted.dtype.size() {
        1 => find::<i8>,
        2 => find::<i16>,
        4 => find::<i32>,
        _ => find::<i64>,
    };
    // SAFETY: the caller vouches for the inputs, and each piece goes to one task.
    Team::of(cpu).pieces(search.count, TASK, &|piece| unsafe { find(search, piece, (&result).into()) });
    Ok(result)
}

unsafe fn find<K: Key>(search: &Search, piece: Range<usize>, results: Shared<i64>) {
    // SAFETY: as the caller promises.
    let (sorted, needles, results) = unsafe {
        let sorted = Shared::<K>::from(search.sorted).slice(0..search.length);
        (sorted, Shared::<K>::from(search.needles).slice(piece.clone()), results.slice_mut(piece))
    };
    let order = Order::new(search.sorted.dtype, false);
    let precedes = |key: K, code: K| if search.after_ties { order.code(key) <= code } else { order.code(key) < code };
    let (mut codes, mut counts) = ([K::ZERO; GROUP], [0; GROUP]);
    for (needles, results) in needles.chunks(GROUP).zip(results.chunks_mut(GROUP)) {
        let codes = &mut codes[..needles.len()];
        codes.iter_mut().zip(needles).for_each(|(code, &needle)| *code = order.code(needle));
        // Needles often come in order, and then few elements lie among those of a group.
        let mut among = 0..sorted.len();
        if codes.is_sorted() {
            among.start = sorted.partition_point(|&key| precedes(key, codes[0]));
            among.end =
                among.start + sorted[among.start..].partition_point(|&key| precedes(key, codes[codes.len() - 1]));
        }
        match search.after_ties {
            true => count_before(&sorted[among.clone()], codes, &mut counts, |key, code| order.code(key) <= code),
            false => count_before(&sorted[among.clone()], codes, &mut counts, |key, code| order.code(key) < code),
        }
        results.iter_mut().zip(&counts).for_each(|(result, count)| *result = (among.start + count) as i64);
    }
}

/// Counts the elements that precede each of a group of needles.
#[inline(always)]
pub fn count_before<T: Copy, N: Copy>(
    sorted: &[T],
    needles: &[N],
    counts: &mut [usize; GROUP],
    precedes: impl Fn(T, N) -> bool,
) {
    counts.fill(0);
    // Each answer is its count so far, or up to `unknown` more.
    let mut unknown = sorted.len();
    while unknown > 0 {
        let step = unknown.div_ceil(2);
        for (count, &needle) in counts.iter_mut().zip(needles) {
            keep_turns_apart();
            // SAFETY: the steps add up to the length.
            let element = unsafe { *sorted.get_unchecked(*count + step - 1) };
            *count = select_unpredictable(precedes(element, needle), *count + step, *count);
        }
        unknown -= step;
    }
}
