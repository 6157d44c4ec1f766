//! How long a formula a thread is in the middle of.
//!
//! A step on a thousand elements takes longer on the tape than it takes to record for fusion, and far longer than within
//! a kernel. So a long run of element-wise steps is worth a build. The count is each thread's own, and so repeats.

use std::cell::Cell;

/// A step on fewer elements takes little more than its barrier.
const MIN_SIZE: usize = 256;
const LONG: u32 = 8;

thread_local!(static STREAK: Cell<u32> = const { Cell::new(0) });

/// Hears of an element-wise step.
#[inline]
pub(super) fn extend(size: usize) {
    STREAK.set(if size < MIN_SIZE { 0 } else { STREAK.get().saturating_add(1) });
}

/// Hears of any other work for the device.
#[inline]
pub(crate) fn end() {
    STREAK.set(0);
}

#[inline]
pub(super) fn is_long(size: usize) -> bool {
    size >= MIN_SIZE && STREAK.get() >= LONG
}
