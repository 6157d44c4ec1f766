//! Binary searches, many at a time and without branches, so that their waits for memory overlap.

use std::hint::select_unpredictable;

use super::keep_turns_apart;
use super::lookup::LookupArgs;
use crate::primitives::order::{Key, Order};

/// The searches that go in step.
pub const GROUP: usize = 64;

/// The loop of [`Lookup::Search`](smelta_core::Lookup::Search).
///
/// # Safety
/// The arguments are as their type documents. The table is consecutive, and the same for all lanes.
pub(super) unsafe fn search<K: Key, const AFTER_TIES: bool>(args: &LookupArgs) {
    // SAFETY: as the caller promises.
    let sorted = unsafe { std::slice::from_raw_parts(args.start::<K>(0), args.table.length) };
    let order = Order::new(args.dtype, false);
    let precedes = |key: K, code: K| if AFTER_TIES { order.code(key) <= code } else { order.code(key) < code };
    let (mut codes, mut counts) = ([K::ZERO; GROUP], [0; GROUP]);
    for first in (0..args.count).step_by(GROUP) {
        let codes = &mut codes[..GROUP.min(args.count - first)];
        // SAFETY: the operand has these lanes.
        (first..).zip(&mut *codes).for_each(|(lane, code)| *code = order.code(unsafe { args.operand(0, lane) }));
        // Needles often come in order, and then few elements lie among those of a group.
        let mut among = 0..sorted.len();
        if codes.is_sorted() {
            among.start = sorted.partition_point(|&key| precedes(key, codes[0]));
            among.end =
                among.start + sorted[among.start..].partition_point(|&key| precedes(key, codes[codes.len() - 1]));
        }
        count_before(&sorted[among.clone()], codes, &mut counts, precedes);
        for (lane, count) in (first..).zip(&counts[..codes.len()]) {
            // SAFETY: the results have these lanes.
            unsafe { args.results.cast::<i64>().add(lane).write((among.start + count) as i64) };
        }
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
