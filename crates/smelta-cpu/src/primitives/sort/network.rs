//! Sorting networks, for rows that fit in a few vectors.
//!
//! The low bits of a code's rank are the number of its vector, and the high bits name its lane, so that most
//! comparisons are between whole vectors. Each lane is sorted by Batcher's odd-even network, the lanes are joined by
//! bitonic merges, and a transposition puts the codes in the order of memory.

use std::marker::PhantomData;

use super::vector::Vector;
use crate::loops::keep_turns_apart;
use crate::simd::{Loop, Machine};

/// `count` consecutive rows of `length` codes.
pub struct Rows<K> {
    pub start: *mut K,
    pub count: usize,
    pub length: usize,
}

/// Sorts rows that fill more than half of `N` vectors. `N` is a power of two from 2 to 16.
pub struct Network<V, const N: usize>(PhantomData<V>);

/// Repeats `$body` with `$I` as each constant that meets the condition. Only then do vectors stay in registers.
macro_rules! unroll {
    ($I:ident in vectors if $condition:expr => $body:expr) => {
        unroll!($I in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] if $condition => $body)
    };
    ($I:ident in [$($value:literal)+] if $condition:expr => $body:expr) => {{$({
        const $I: usize = $value;
        if const { $condition } {
            $body;
        }
    })+}};
}

const fn lacks(number: usize, bit: usize) -> bool {
    number & bit == 0
}

/// Whether the odd-even merge of sorted runs of `run` compares `nth` with the one `gap` later.
const fn odd_even_compares(run: usize, gap: usize, nth: usize) -> bool {
    nth / (2 * run) == (nth + gap) / (2 * run) && lacks(nth, gap) == (gap == run)
}

impl<V: Vector, const N: usize> Network<V, N> {
    const VECTOR_BITS: usize = N.ilog2() as usize;
    const LANE_BITS: usize = V::LANES.ilog2() as usize;

    /// The bit of a lane's number that the nth merge settles. A bit of the rank that is to end in the lane's
    /// number is at its final place from the start.
    const fn lane_bit(merge: usize) -> usize {
        if V::LANES == 1 { 0 } else { 1 << ((Self::VECTOR_BITS + merge) % Self::LANE_BITS) }
    }

    /// The bits that the merges up to this one settle.
    const fn lane_bits(merge: usize) -> usize {
        Self::lane_bit(merge) | if merge == 0 { 0 } else { Self::lane_bits(merge - 1) }
    }

    /// The lanes whose number has `bit`.
    const fn lanes_with(bit: usize) -> u32 {
        (u16::MAX as u32 / ((1 << bit) + 1)) << bit
    }

    /// The vector that ends with what belongs nth in memory.
    const fn holder(nth: usize) -> usize {
        let (mut vector, mut bit) = (0, Self::LANE_BITS);
        while bit < Self::LANE_BITS + Self::VECTOR_BITS {
            let place = if bit < Self::VECTOR_BITS { bit } else { bit % Self::LANE_BITS };
            vector |= (nth >> (bit - Self::LANE_BITS) & 1) << place;
            bit += 1;
        }
        vector
    }

    /// One step of the merges within each lane.
    #[inline(always)]
    unsafe fn odd_even_step<const RUN: usize, const GAP: usize>(v: &mut [V; N]) {
        // SAFETY: the caller has the instructions.
        unsafe {
            unroll!(I in vectors if I + GAP < N && odd_even_compares(RUN, GAP, I) => {
                (v[I], v[I + GAP]) = v[I].order(v[I + GAP], 0)
            });
        }
    }

    /// Orders each vector with the one `GAP` later.
    #[inline(always)]
    unsafe fn bitonic_step<const GAP: usize>(v: &mut [V; N]) {
        // SAFETY: the caller has the instructions.
        unsafe { unroll!(I in vectors if I < N && lacks(I, GAP) => (v[I], v[I + GAP]) = v[I].order(v[I + GAP], 0)) }
    }

    /// Orders the lanes of each vector that differ in the bit of an earlier merge.
    #[inline(always)]
    unsafe fn lane_step<const MERGE: usize>(v: &mut [V; N]) {
        let (bit, upper) = const { (Self::lane_bit(MERGE), Self::lanes_with(Self::lane_bit(MERGE))) };
        // SAFETY: the caller has the instructions.
        unsafe { unroll!(I in vectors if I < N => v[I] = v[I].order(v[I].swap_lanes(bit), upper).0) }
    }

    /// Joins pairs of sorted runs, each of `2^MERGE` lanes.
    #[inline(always)]
    unsafe fn merge<const MERGE: usize>(v: &mut [V; N]) {
        let (mirror, upper) = const { (Self::lane_bits(MERGE), Self::lanes_with(Self::lane_bit(MERGE))) };
        // SAFETY: the caller has the instructions.
        unsafe {
            unroll!(I in vectors if I < N / 2 => {
                let (first, last) = v[I].order(v[N - 1 - I].swap_lanes(mirror), upper);
                (v[I], v[N - 1 - I]) = (first, last.swap_lanes(mirror))
            });
            unroll!(EARLIER in [2 1 0] if EARLIER < MERGE => Self::lane_step::<EARLIER>(v));
            unroll!(GAP in [8 4 2 1] if GAP < N => Self::bitonic_step::<GAP>(v));
        }
    }

    /// Exchanges a bit of the vector's number with that bit of the lane's.
    #[inline(always)]
    unsafe fn transpose<const BIT: usize>(v: &mut [V; N]) {
        let upper = const { Self::lanes_with(BIT) };
        // SAFETY: the caller has the instructions.
        unsafe {
            unroll!(I in vectors if I < N && lacks(I, BIT) => {
                let (a, b) = (v[I], v[I + BIT]);
                (v[I], v[I + BIT]) = (a.blend(b.swap_lanes(BIT), upper), a.swap_lanes(BIT).blend(b, upper))
            });
        }
    }

    /// A vector that would pass the row's end is moved back to end there, and the lanes that it repeats are padded.
    /// Stores go from last to first, so that those lanes are overwritten.
    #[inline(always)]
    unsafe fn sort(row: *mut V::Code, length: usize) {
        let last = length - V::LANES;
        // SAFETY: the caller has the instructions, and no vector starts after `last`.
        unsafe {
            let v = &mut [V::splat(Default::default()); N];
            unroll!(I in vectors if I < N => {
                let place = I * V::LANES;
                let start = last.min(place);
                v[I] = if I < N / 2 { V::load(row.add(place)) } else { V::load(row.add(start)).pad(place - start) }
            });
            unroll!(RUN in [1 2 4 8] if RUN < N => {
                unroll!(GAP in [8 4 2 1] if GAP <= RUN => Self::odd_even_step::<RUN, GAP>(v))
            });
            unroll!(MERGE in [0 1 2 3] if MERGE < Self::LANE_BITS => Self::merge::<MERGE>(v));
            unroll!(BIT in [1 2 4 8] if BIT < N && BIT < V::LANES => Self::transpose::<BIT>(v));
            unroll!(I in vectors if I < N => {
                let (place, vector) = ((N - 1 - I) * V::LANES, v[const { Self::holder((N - 1) & !I) }]);
                let start = last.min(place);
                if I < N / 2 { vector.shift_up(place - start).store(row.add(start)) } else { vector.store(row.add(place)) }
            });
        }
    }
}

impl<V: Vector, const N: usize> Loop for Network<V, N> {
    type Args = Rows<V::Code>;

    #[inline(always)]
    unsafe fn run<M: Machine>(&Rows { start, count, length }: &Self::Args) {
        for row in 0..count {
            keep_turns_apart();
            // SAFETY: the row is there, and its length suits this network.
            unsafe { Self::sort(start.add(row * length), length) };
        }
    }
}
