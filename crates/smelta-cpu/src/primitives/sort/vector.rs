//! What the networks and the partition need of a vector.

use crate::primitives::order::Key;

/// Codes side by side. A set of lanes is a bit for each.
///
/// # Safety
/// For every method: the machine has the type's instructions, and an address has a whole vector.
pub trait Vector: Copy {
    type Code: Key;
    const LANES: usize;

    unsafe fn splat(code: Self::Code) -> Self;
    unsafe fn load(from: *const Self::Code) -> Self;
    unsafe fn store(self, to: *mut Self::Code);

    /// The lesser and the greater in each lane, but the other way round in the lanes `reversed`, a constant.
    unsafe fn order(self, other: Self, reversed: u32) -> (Self, Self);
    /// Takes the `lanes`, a constant, from `other`.
    unsafe fn blend(self, other: Self, lanes: u32) -> Self;
    /// Moves each lane to the one whose number differs in `bits`, a constant.
    unsafe fn swap_lanes(self, bits: usize) -> Self;
    /// Puts the greatest code in the first `count` lanes, or in all if there are fewer.
    unsafe fn pad(self, count: usize) -> Self;
    /// Moves each lane up by `count`. What the first lanes get is arbitrary.
    unsafe fn shift_up(self, count: usize) -> Self;

    /// The lanes that are below `other`'s.
    unsafe fn below(self, other: Self) -> u32;
    /// Stores the `lanes` from `front` on, and the others so that they end at `back`, all in order. It may overwrite
    /// a whole vector at each place, and the two are the same or apart.
    unsafe fn store_apart(self, lanes: u32, front: *mut Self::Code, back: *mut Self::Code);
}

/// A vector of one lane, for any machine and for the shortest rows.
#[derive(Clone, Copy)]
pub struct Single<K>(K);

impl<K: Key> Vector for Single<K> {
    type Code = K;
    const LANES: usize = 1;

    #[inline(always)]
    unsafe fn splat(code: K) -> Self {
        Self(code)
    }

    #[inline(always)]
    unsafe fn load(from: *const K) -> Self {
        // SAFETY: as the caller promises.
        Self(unsafe { *from })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut K) {
        // SAFETY: as the caller promises.
        unsafe { *to = self.0 }
    }

    #[inline(always)]
    unsafe fn order(self, other: Self, reversed: u32) -> (Self, Self) {
        std::hint::select_unpredictable((self.0 > other.0) == (reversed == 0), (other, self), (self, other))
    }

    #[inline(always)]
    unsafe fn blend(self, other: Self, lanes: u32) -> Self {
        if lanes == 0 { self } else { other }
    }

    #[inline(always)]
    unsafe fn swap_lanes(self, _: usize) -> Self {
        self
    }

    #[inline(always)]
    unsafe fn pad(self, count: usize) -> Self {
        std::hint::select_unpredictable(count == 0, self, Self(K::MAX))
    }

    #[inline(always)]
    unsafe fn shift_up(self, _: usize) -> Self {
        self
    }

    #[inline(always)]
    unsafe fn below(self, other: Self) -> u32 {
        (self.0 < other.0).into()
    }

    #[inline(always)]
    unsafe fn store_apart(self, _: u32, front: *mut K, back: *mut K) {
        // SAFETY: as the caller promises.
        unsafe { (*front, *back.sub(1)) = (self.0, self.0) }
    }
}
