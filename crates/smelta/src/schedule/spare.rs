//! Room that each thread keeps from one plan to the next.
//!
//! A snapshot and its description take blocks of some kilobytes. The C library is slow to give those, since it first
//! merges all the small ones that have been freed.

use std::cell::Cell;
use std::thread::LocalKey;

const MAX_BYTES: usize = 64 << 10;

pub(super) type Spare<T> = LocalKey<Cell<Vec<T>>>;

/// An empty vector, which may have room already.
#[inline]
pub(super) fn take<T>(spare: &'static Spare<T>) -> Vec<T> {
    spare.try_with(Cell::take).unwrap_or_default()
}

#[inline]
pub(super) fn give_back<T>(spare: &'static Spare<T>, mut vector: Vec<T>) {
    vector.clear();
    if vector.capacity() * size_of::<T>() <= MAX_BYTES {
        _ = spare.try_with(|spare| spare.set(vector));
    }
}
