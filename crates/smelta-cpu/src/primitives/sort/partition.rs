//! Partitioning codes in place, a vector at a time.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::vector::Vector;
use crate::loops::keep_turns_apart;
use crate::simd::{Loop, Machine};

/// The vectors that are read from one end at a time.
const BLOCK: usize = 8;

/// Codes that fill two blocks or more. Those below the threshold are to come first, and be counted.
pub struct Split<K> {
    pub start: *mut K,
    pub length: usize,
    pub threshold: K,
    pub below: Cell<usize>,
}

pub struct Partition<V>(PhantomData<V>);

/// The places that are not yet filled, between the low codes and the high ones.
struct Gap<V: Vector> {
    front: *mut V::Code,
    length: usize,
    threshold: V,
}

impl<V: Vector> Gap<V> {
    /// Places the first `count` codes of a vector.
    #[inline(always)]
    unsafe fn place(&mut self, vector: V, count: usize) {
        // SAFETY: the caller has the instructions, and room for a vector at each end.
        unsafe {
            // The spare lanes follow the low codes, and are overwritten later.
            let lanes = vector.below(self.threshold) | ((1 << V::LANES) - (1 << count));
            vector.store_apart(lanes, self.front, self.front.add(self.length));
            let low = lanes.count_ones() as usize - (V::LANES - count);
            (self.front, self.length) = (self.front.add(low), self.length - count);
        }
    }
}

impl<V: Vector> Loop for Partition<V> {
    type Args = Split<V::Code>;

    #[inline(always)]
    unsafe fn run<M: Machine>(split: &Self::Args) {
        let block = BLOCK * V::LANES;
        // SAFETY: a block from each end is set aside, which leaves two blocks of room. Reading from the end with
        // less gives both a block or more to write. At last the gap is a whole number of vectors, and all free.
        unsafe {
            let (start, end) = (split.start, split.start.add(split.length));
            let read = |from: *mut V::Code| from.cast::<[V; BLOCK]>().read_unaligned();
            let mut gap = Gap { front: start, length: split.length, threshold: V::splat(split.threshold) };
            let (mut first, mut last) = (start.add(block), end.sub(block));
            let mut aside = [MaybeUninit::uninit(); 3];
            aside[0].write(read(start));
            let mut held = read(last);
            for _ in 2..split.length / block {
                keep_turns_apart();
                let from_front = first.offset_from_unsigned(gap.front) <= block;
                let from = std::hint::select_unpredictable(from_front, first, last.sub(block));
                let step = usize::from(from_front) * block;
                (first, last) = (first.add(step), last.sub(block).add(step));
                // Placing a block one turn after it is read keeps the next choice of end from waiting on the read.
                for vector in std::mem::replace(&mut held, read(from)) {
                    gap.place(vector, V::LANES);
                }
            }
            aside[1].write(held);
            aside[2].write(read(first));
            let (aside, count) = (aside.as_ptr().cast::<V>(), 2 * block + split.length % block);
            gap.place(*aside.add(count / V::LANES), count % V::LANES);
            for nth in 0..count / V::LANES {
                keep_turns_apart();
                gap.place(*aside.add(nth), V::LANES);
            }
            split.below.set(gap.front.offset_from_unsigned(start));
        }
    }
}
