//! Vectors of 32-bit and 64-bit codes in AVX2 and AVX-512.
//!
//! Lanes move as 32-bit words, whatever their size. The compiler turns each constant move into the best shuffle.

use std::arch::x86_64::*;
use std::marker::PhantomData;

use super::vector::Vector;
use crate::primitives::order::Key;

/// Defines methods that call intrinsics. Since each has the features itself, it is optimised once, and not at each of
/// its many uses, which would take the compiler much longer.
macro_rules! methods {
    ($features:literal: $(fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)+) => {$(
        #[inline]
        #[target_feature(enable = $features)]
        unsafe fn $name($($parameters)*) $(-> $result)? {
            // SAFETY: the caller has the instructions, and a whole vector at any address.
            #[allow(unused_unsafe)]
            unsafe { $body }
        }
    )+};
}

/// The words in a code.
const fn words<K>() -> usize {
    size_of::<K>() / 4
}

#[derive(Clone, Copy)]
pub struct Avx2<K>(__m256i, PhantomData<K>);

/// For each set of lanes, the words of those lanes and then the words of the others.
#[repr(align(32))]
struct Arrangements<const SETS: usize>([[u32; 8]; SETS]);

static OF_8_LANES: Arrangements<256> = Arrangements::new();
static OF_4_LANES: Arrangements<16> = Arrangements::new();

impl<const SETS: usize> Arrangements<SETS> {
    const fn new() -> Self {
        let (mut table, words, mut set) = ([[0; 8]; SETS], 8 / SETS.ilog2(), 0);
        while set < SETS {
            let (mut places, mut word) = ([(set.count_ones() * words) as usize, 0], 0);
            while word < 8 {
                let place = &mut places[set >> (word / words) & 1];
                table[set][*place] = word;
                *place += 1;
                word += 1;
            }
            set += 1;
        }
        Self(table)
    }
}

impl<K: Key> Avx2<K> {
    #[inline(always)]
    fn new(vector: __m256i) -> Self {
        Self(vector, PhantomData)
    }

    methods! { "avx2":
        fn word_numbers() -> __m256i {
            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)
        }

        fn mask(lanes: u32) -> __m256i {
            let bits = match words::<K>() {
                1 => _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128),
                _ => _mm256_setr_epi32(1, 1, 2, 2, 4, 4, 8, 8),
            };
            _mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32(lanes as i32), bits), bits)
        }

        fn pick(self, other: Self, mask: __m256i) -> Self {
            Self::new(_mm256_blendv_epi8(self.0, other.0, mask))
        }

        fn permute(self, words: __m256i) -> Self {
            Self::new(_mm256_permutevar8x32_epi32(self.0, words))
        }
    }
}

impl<K: Key> Vector for Avx2<K> {
    type Code = K;
    const LANES: usize = 8 / words::<K>();

    methods! { "avx2":
        fn splat(code: K) -> Self {
            let code: i64 = code.into();
            Self::new(if words::<K>() == 1 { _mm256_set1_epi32(code as i32) } else { _mm256_set1_epi64x(code) })
        }

        fn load(from: *const K) -> Self {
            Self::new(_mm256_loadu_si256(from.cast()))
        }

        fn store(self, to: *mut K) {
            _mm256_storeu_si256(to.cast(), self.0)
        }

        fn order(self, other: Self, reversed: u32) -> (Self, Self) {
            if words::<K>() == 1 {
                let least = Self::new(_mm256_min_epi32(self.0, other.0));
                let most = Self::new(_mm256_max_epi32(self.0, other.0));
                (least.blend(most, reversed), most.blend(least, reversed))
            } else {
                let swapped = _mm256_xor_si256(_mm256_cmpgt_epi64(self.0, other.0), Self::mask(reversed));
                (self.pick(other, swapped), other.pick(self, swapped))
            }
        }

        fn blend(self, other: Self, lanes: u32) -> Self {
            self.pick(other, Self::mask(lanes))
        }

        fn swap_lanes(self, bits: usize) -> Self {
            self.permute(_mm256_xor_si256(Self::word_numbers(), _mm256_set1_epi32((bits * words::<K>()) as i32)))
        }

        fn pad(self, count: usize) -> Self {
            let first = _mm256_cmpgt_epi32(_mm256_set1_epi32((count * words::<K>()) as i32), Self::word_numbers());
            self.pick(Self::splat(K::MAX), first)
        }

        fn shift_up(self, count: usize) -> Self {
            self.permute(_mm256_sub_epi32(Self::word_numbers(), _mm256_set1_epi32((count * words::<K>()) as i32)))
        }

        fn below(self, other: Self) -> u32 {
            match words::<K>() {
                1 => _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(other.0, self.0))) as u32,
                _ => _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(other.0, self.0))) as u32,
            }
        }

        fn store_apart(self, lanes: u32, front: *mut K, back: *mut K) {
            let table = if words::<K>() == 1 { OF_8_LANES.0.as_ptr() } else { OF_4_LANES.0.as_ptr() };
            let arranged = self.permute(_mm256_load_si256(table.add(lanes as usize).cast()));
            arranged.store(front);
            arranged.store(back.sub(Self::LANES));
        }
    }
}

#[derive(Clone, Copy)]
pub struct Avx512<K>(__m512i, PhantomData<K>);

impl<K: Key> Avx512<K> {
    #[inline(always)]
    fn new(vector: __m512i) -> Self {
        Self(vector, PhantomData)
    }

    methods! { "avx512f,avx512dq,popcnt":
        fn word_numbers() -> __m512i {
            _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
        }

        fn permute(self, words: __m512i) -> Self {
            Self::new(_mm512_permutexvar_epi32(words, self.0))
        }

        fn compress(self, lanes: u32) -> Self {
            // Some processors make the form that zeroes the other lanes wait for its destination.
            Self::new(match words::<K>() {
                1 => _mm512_mask_compress_epi32(self.0, lanes as u16, self.0),
                _ => _mm512_mask_compress_epi64(self.0, lanes as u8, self.0),
            })
        }
    }
}

impl<K: Key> Vector for Avx512<K> {
    type Code = K;
    const LANES: usize = 16 / words::<K>();

    methods! { "avx512f,avx512dq,popcnt":
        fn splat(code: K) -> Self {
            let code: i64 = code.into();
            Self::new(if words::<K>() == 1 { _mm512_set1_epi32(code as i32) } else { _mm512_set1_epi64(code) })
        }

        fn load(from: *const K) -> Self {
            Self::new(_mm512_loadu_si512(from.cast()))
        }

        fn store(self, to: *mut K) {
            _mm512_storeu_si512(to.cast(), self.0)
        }

        fn order(self, other: Self, reversed: u32) -> (Self, Self) {
            let (least, most) = match words::<K>() {
                1 => (_mm512_min_epi32(self.0, other.0), _mm512_max_epi32(self.0, other.0)),
                _ => (_mm512_min_epi64(self.0, other.0), _mm512_max_epi64(self.0, other.0)),
            };
            let (least, most) = (Self::new(least), Self::new(most));
            (least.blend(most, reversed), most.blend(least, reversed))
        }

        fn blend(self, other: Self, lanes: u32) -> Self {
            Self::new(match words::<K>() {
                1 => _mm512_mask_blend_epi32(lanes as u16, self.0, other.0),
                _ => _mm512_mask_blend_epi64(lanes as u8, self.0, other.0),
            })
        }

        fn swap_lanes(self, bits: usize) -> Self {
            self.permute(_mm512_xor_si512(Self::word_numbers(), _mm512_set1_epi32((bits * words::<K>()) as i32)))
        }

        fn pad(self, count: usize) -> Self {
            self.blend(Self::splat(K::MAX), (1 << count.min(Self::LANES)) - 1)
        }

        fn shift_up(self, count: usize) -> Self {
            self.permute(_mm512_sub_epi32(Self::word_numbers(), _mm512_set1_epi32((count * words::<K>()) as i32)))
        }

        fn below(self, other: Self) -> u32 {
            match words::<K>() {
                1 => _mm512_cmplt_epi32_mask(self.0, other.0).into(),
                _ => _mm512_cmplt_epi64_mask(self.0, other.0).into(),
            }
        }

        fn store_apart(self, lanes: u32, front: *mut K, back: *mut K) {
            // Compressing straight to memory is very slow on some processors.
            let others = Self::LANES - lanes.count_ones() as usize;
            let their_words = ((1u32 << (others * words::<K>())) - 1) as u16;
            self.compress(lanes).store(front);
            _mm512_mask_storeu_epi32(back.sub(others).cast(), their_words, self.compress(!lanes).0);
        }
    }
}
