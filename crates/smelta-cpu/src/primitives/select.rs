//! Keeping what a mask picks: each piece is counted, and then fills its part of the result.

use smelta_core::{Backend, Buffer, Result, Select};

use super::team::{PIECE, Shared, Team, nth_piece, with_size};
use crate::Cpu;

/// The elements whose mask makes one word of bits.
const GROUP: usize = 64;

/// # Safety
/// As for [`smelta_core::Primitives::select`].
pub unsafe fn run(cpu: &Cpu, select: &Select) -> Result<Option<(Buffer, usize)>> {
    // SAFETY: as the caller promises.
    let mask = unsafe { Shared::<u8>::from(select.mask).slice(0..select.length) };
    let (team, piece) = (Team::of(cpu), |nth| nth_piece(nth, PIECE, mask.len()));
    let pieces = mask.len().div_ceil(PIECE);
    // Counting is so quick that only a long mask repays a helper.
    let mut ends = team.at_most(pieces / 8).map(pieces, &|nth| count_kept(&mask[piece(nth)]));
    let mut total = 0;
    for end in &mut ends {
        total += *end;
        *end = total;
    }
    if total == 0 {
        return Ok(None);
    }
    let result = cpu.pool().allocate(total * select.values.map_or(size_of::<i64>(), |values| values.dtype.size()))?;
    team.each(pieces, &|nth| {
        let (kept, first) = (nth.checked_sub(1).map_or(0, |before| ends[before])..ends[nth], piece(nth).start);
        let mask = &mask[piece(nth)];
        // SAFETY: this part of the result is the piece's, and there is a value for each element of the mask.
        unsafe {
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

fn count_kept(mask: &[u8]) -> usize {
    // A sum that fits in a byte is made in whole vectors of bytes.
    let count = |bytes: &[u8]| usize::from(bytes.iter().map(|&byte| byte.min(1)).sum::<u8>());
    let (groups, rest) = mask.as_chunks::<128>();
    groups.iter().map(|group| count(group)).sum::<usize>() + count(rest)
}

/// A bit for each byte that isn't zero.
#[inline(always)]
fn bits_of(group: &[u8; GROUP]) -> u64 {
    let ones = group.map(|byte| byte.min(1));
    let of_eight = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    ones.as_chunks().0.iter().enumerate().fold(0, |bits, (nth, bytes)| bits | of_eight(bytes) << (8 * nth))
}

/// # Safety
/// `to` has room for what the mask keeps.
unsafe fn fill<T>(mask: &[u8], mut to: *mut T, value: impl Fn(usize) -> T) {
    let (groups, rest) = mask.as_chunks::<GROUP>();
    let mut last = [0; GROUP];
    last[..rest.len()].copy_from_slice(rest);
    for (group, first) in groups.iter().chain([&last]).zip((0..).step_by(GROUP)) {
        let mut bits = bits_of(group);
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
