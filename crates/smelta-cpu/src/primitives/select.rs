//! Keeping what a mask picks: each piece is packed into bits and counted, and then fills its part of the result.

use smelta_core::{Backend, Buffer, Result, Select};

use super::input::deal_pieces;
use super::team::{PIECE, Shared, Team, nth_piece, with_size};
use crate::{Cpu, Simd};

/// The elements whose mask makes one word of bits.
const GROUP: usize = 64;
/// The elements that one task of the filling goes over. It moves much more memory for each than the packing does.
const SPAN: usize = PIECE / 8;

/// # Safety
/// As for [`smelta_core::Primitives::select`].
pub unsafe fn run(cpu: &Cpu, select: &Select) -> Result<Option<(Buffer, usize)>> {
    let (team, length) = (Team::of(cpu), select.length);
    let (pieces, words) = (length.div_ceil(PIECE), length.div_ceil(GROUP));
    let bits = cpu.pool().allocate(words * size_of::<u64>())?;
    let (bits, words_of) = (Shared::<u64>::from(&bits), |span| nth_piece(span, SPAN / GROUP, words));
    let mut ends = vec![0; length.div_ceil(SPAN)];
    let counts = Shared::from(ends.as_mut_ptr());
    // Packing a stored mask is so quick that only a long one repays a helper.
    let packers = if select.mask.producer().is_some() { team } else { team.at_most(pieces / 4) };
    // SAFETY: the caller vouches for the mask, and each piece has its own words and count.
    unsafe {
        deal_pieces(cpu, packers, select.mask, length, &|pieces| {
            for (nth, mask) in pieces {
                let spans = mask.slice(0..nth_piece(nth, PIECE, length).len()).chunks(SPAN);
                for (span, mask) in (nth * PIECE / SPAN..).zip(spans) {
                    *counts.at(span) = pack(cpu.simd, mask, bits.slice_mut(words_of(span)));
                }
            }
        })?;
    }
    let mut total = 0;
    for end in &mut ends {
        total += *end;
        *end = total;
    }
    if total == 0 {
        return Ok(None);
    }
    let result = cpu.pool().allocate(total * select.values.map_or(size_of::<i64>(), |values| values.dtype.size()))?;
    team.at_most((total + words) / SPAN).each(ends.len(), &|nth| {
        let (kept, first) = (nth.checked_sub(1).map_or(0, |before| ends[before])..ends[nth], nth * SPAN);
        // SAFETY: this part of the result is the span's, and there is a value for each element of the mask.
        unsafe {
            let mask = bits.slice(words_of(nth));
            match select.values {
                _ if kept.is_empty() => {}
                Some(values) => with_size!(values.dtype.size(), T => {
                    let values = Shared::<T>::from(values).skip(first);
                    fill(mask, Shared::from(&result).at(kept.start), move |nth| *values.at(nth))
                }),
                None => fill(mask, Shared::from(&result).at(kept.start), move |nth| (first + nth) as i64),
            }
        }
    });
    Ok(Some((result, total)))
}

/// Fills a word for each group of a mask, and gives the number of bits that it has set.
fn pack(simd: Simd, mask: &[u8], words: &mut [u64]) -> usize {
    let (groups, rest) = mask.as_chunks::<GROUP>();
    let mut last = [0; GROUP];
    last[..rest.len()].copy_from_slice(rest);
    words.iter_mut().zip(groups.iter().chain([&last])).for_each(|(word, group)| *word = bits_of(group));
    simd.vectorize(
        #[inline(always)]
        move || words.iter().fold(0, |count, word| count + word.count_ones() as usize),
    )
}

/// A bit for each byte that isn't zero.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn bits_of(group: &[u8; GROUP]) -> u64 {
    use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_setzero_si128};

    // SAFETY: every x86-64 has SSE2, and the load takes just these bytes.
    let zeros = |bytes: &[u8; 16]| unsafe {
        _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_setzero_si128())) as u64
    };
    !group.as_chunks().0.iter().enumerate().fold(0, |bits, (nth, bytes)| bits | zeros(bytes) << (16 * nth))
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn bits_of(group: &[u8; GROUP]) -> u64 {
    let ones = group.map(|byte| byte.min(1));
    let of_eight = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    ones.as_chunks().0.iter().enumerate().fold(0, |bits, (nth, bytes)| bits | of_eight(bytes) << (8 * nth))
}

/// # Safety
/// `to` has room for what the mask keeps.
unsafe fn fill<T>(mask: &[u64], mut to: *mut T, value: impl Fn(usize) -> T) {
    for (mut bits, first) in mask.iter().copied().zip((0..).step_by(GROUP)) {
        // SAFETY: one element is written for each that is kept.
        unsafe {
            if bits == u64::MAX {
                (0..GROUP).for_each(|nth| to.add(nth).write(value(first + nth)));
                to = to.add(GROUP);
                continue;
            }
            while bits != 0 {
                to.write(value(first + bits.trailing_zeros() as usize));
                (to, bits) = (to.add(1), bits & (bits - 1));
            }
        }
    }
}
