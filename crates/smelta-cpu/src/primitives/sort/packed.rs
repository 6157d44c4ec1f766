//! Sorting 64-bit words that hold a key's code above its position, which breaks ties and finds what the key carries.
//!
//! If the codes span more bits than the positions leave, the leading bits are sorted first, and then each run that
//! ties in those is sorted by the rest.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use smelta_core::{Backend, Payload, Result};

use super::quick::Quicksort;
use super::{Job, TASK, distinct, payload_size};
use crate::primitives::order::{Key, Order};
use crate::primitives::team::{PIECE, Shared, Team, nth_piece, with_size};
use crate::simd::Simd;

/// # Safety
/// See [`super::Method`].
pub unsafe fn sort<K: Key>(job: &Job, team: Team, rows: Range<usize>) -> Result<()> {
    let (simd, length) = (job.cpu.simd, job.sort.length);
    let quicksort = Quicksort::new(simd);
    // The words lie where the payload will, if that has their size.
    let in_result = job.payload.filter(|_| payload_size(job.sort.payload) == size_of::<i64>());
    let most = job.batch_rows().min(rows.len()) * length;
    let scratch = in_result.is_none().then(|| job.cpu.pool().allocate(most * size_of::<i64>())).transpose()?;
    for batch in job.batches(rows) {
        // Whether counting succeeds may depend on the number of threads, and a partition must not.
        let may_count = length >= distinct::SHORTEST && job.places.is_none();
        // SAFETY: as the caller promises, and a batch of long rows has just one.
        if may_count && unsafe { distinct::try_sort::<K>(job, team, batch.clone()) } {
            continue;
        }
        let words = in_result.map(|payload| payload.cast().skip(batch.start)).or(scratch.as_ref().map(Shared::from));
        let words: Shared<i64> = words.expect("there is one place or the other");
        let position_bits = batch.len().next_power_of_two().ilog2();
        // SAFETY: the inputs, the results and the words have the batch, and each piece goes to one task.
        unsafe {
            let keys = job.given.cast().slice(batch.clone());
            let packer = Packer { simd, quicksort: &quicksort, order: job.order::<K>(), keys, position_bits };
            packer.sort(team, words.slice_mut(0..batch.len()), length, job.places);
            team.pieces(batch.len(), PIECE, &|piece| {
                unpack::<K>(job, batch.start, piece, words, packer.position_mask())
            });
        }
    }
    Ok(())
}

/// The keys of a batch.
#[derive(Clone, Copy)]
struct Packer<'a, K> {
    simd: Simd,
    quicksort: &'a Quicksort<i64>,
    order: Order<K>,
    keys: &'a [K],
    position_bits: u32,
}

/// The bits of a code, less `least`, that a word holds.
#[derive(Clone, Copy)]
struct Digit {
    least: i64,
    /// The bits that are left for later.
    shift: u32,
    /// The bits that aren't yet sorted, these included.
    mask: u64,
}

impl<K: Key> Packer<'_, K> {
    fn position_mask(self) -> i64 {
        (1 << self.position_bits) - 1
    }

    /// As many as fit of the last `bits` bits.
    fn digit(self, least: i64, bits: u32) -> Digit {
        Digit { least, shift: (bits + self.position_bits).saturating_sub(64), mask: u64::MAX.unbounded_shr(64 - bits) }
    }

    #[inline(always)]
    fn word(self, digit: Digit, key: K, position: usize) -> i64 {
        let bits = (self.order.code(key).into().wrapping_sub(digit.least) as u64 & digit.mask) >> digit.shift;
        (bits << self.position_bits | position as u64) as i64 ^ i64::MIN
    }

    /// Leaves the positions of each row's keys in the low bits of its words: in order, or partitioned at some places.
    fn sort(self, team: Team, words: &mut [i64], length: usize, wanted: Option<&[usize]>) {
        let (least, most) = if K::BITS + self.position_bits <= 64 { (K::MIN, K::MAX) } else { self.extremes(team) };
        let digit = self.digit(least.into(), 64 - most.into().wrapping_sub(least.into()).leading_zeros());
        let places = Shared::from(words.as_mut_ptr());
        team.pieces(words.len(), PIECE, &|piece| {
            // SAFETY: each piece goes to one task.
            let (first, keys, words) = (piece.start, &self.keys[piece.clone()], unsafe { places.slice_mut(piece) });
            self.simd.vectorize(
                #[inline(always)]
                move || {
                    for (nth, (word, &key)) in words.iter_mut().zip(keys).enumerate() {
                        *word = self.word(digit, key, first + nth);
                    }
                },
            )
        });
        let settle = |sorted: &mut [i64]| {
            if digit.shift > 0 {
                self.settle_ties(team, sorted, digit);
            }
        };
        if let Some(wanted) = wanted {
            let ties = if digit.shift > 0 { self.position_mask() } else { 0 };
            return self.quicksort.select(team, words, wanted, ties, &settle);
        }
        self.quicksort.sort_rows(team, words, length);
        words.chunks_exact_mut(length).for_each(settle);
    }

    /// The least code and the greatest.
    fn extremes(self, team: Team) -> (K, K) {
        let of_pieces = team.map(self.keys.len().div_ceil(PIECE), &|nth| {
            let keys = &self.keys[nth_piece(nth, PIECE, self.keys.len())];
            self.simd.vectorize(
                #[inline(always)]
                move || {
                    let (mut least, mut most) = (K::MAX, K::MIN);
                    for &key in keys {
                        (least, most) = (least.min(self.order.code(key)), most.max(self.order.code(key)));
                    }
                    (least, most)
                },
            )
        });
        of_pieces.into_iter().fold((K::MAX, K::MIN), |all, piece| (all.0.min(piece.0), all.1.max(piece.1)))
    }

    /// Sorts each run of words that tie in a digit.
    fn settle_ties(self, team: Team, words: &mut [i64], sorted: Digit) {
        let (next, bits) = (self.digit(sorted.least, sorted.shift), self.position_bits);
        if team.size() == 1 {
            return for_each_run(words, bits, |run| self.sort_run(team, run, next));
        }
        let (mut pieces, mut rest) = (Vec::new(), words);
        while let Some(&last) = rest[..rest.len().min(PIECE)].last() {
            let end = rest.partition_point(|word| word >> bits <= last >> bits);
            pieces.extend(rest.split_off_mut(..end));
        }
        let (count, pieces, long_runs) = (pieces.len(), Mutex::new(pieces), Mutex::new(Vec::new()));
        team.each(count, &|_| {
            let piece = pieces.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
            for_each_run(piece, bits, |run| match run.len() / TASK < 2 * team.size() {
                true => self.sort_run(team.at_most(1), run, next),
                false => long_runs.lock().unwrap_or_else(PoisonError::into_inner).push(run),
            });
        });
        for run in long_runs.into_inner().unwrap_or_else(PoisonError::into_inner) {
            self.sort_run(team, run, next);
        }
    }

    fn sort_run(self, team: Team, run: &mut [i64], digit: Digit) {
        let (length, words) = (run.len(), Shared::from(run.as_mut_ptr()));
        team.pieces(length, PIECE, &|piece| {
            // SAFETY: each piece goes to one task.
            for word in unsafe { words.slice_mut(piece) } {
                let position = (*word & self.position_mask()) as usize;
                *word = self.word(digit, self.keys[position], position);
            }
        });
        if !run.is_sorted() {
            self.quicksort.sort_rows(team, run, length);
        }
        if digit.shift > 0 {
            self.settle_ties(team, run, digit);
        }
    }
}

/// Visits each run of two or more words that differ only in their low `bits`.
fn for_each_run<'a>(mut words: &'a mut [i64], bits: u32, mut visit: impl FnMut(&'a mut [i64])) {
    while let Some(start) = words.windows(2).position(|pair| (pair[0] ^ pair[1]) >> bits == 0) {
        let length = words[start..].iter().take_while(|&word| (word ^ words[start]) >> bits == 0).count();
        let (run, rest) = words[start..].split_at_mut(length);
        visit(run);
        words = rest;
    }
}

/// Writes the results for a piece of the batch that starts at `batch`.
///
/// # Safety
/// Those results are this thread's, and the words hold positions in the batch.
unsafe fn unpack<K: Key>(job: &Job, batch: usize, piece: Range<usize>, words: Shared<i64>, mask: i64) {
    /// `to` may be `words`.
    unsafe fn fetch<T: Copy + Send>(
        to: Shared<T>,
        from: Shared<T>,
        words: Shared<i64>,
        piece: Range<usize>,
        mask: i64,
    ) {
        for nth in piece {
            // SAFETY: as the caller promises.
            unsafe { *to.at(nth) = *from.at((*words.at(nth) & mask) as usize) };
        }
    }

    let length = job.sort.length;
    // SAFETY: as the caller promises.
    unsafe {
        if let Some(keys) = job.keys {
            let from = job.given.cast::<K>().skip(batch);
            fetch(keys.cast().skip(batch), from, words, piece.clone(), mask);
        }
        match (job.sort.payload, job.payload) {
            (Payload::Values(values), Some(to)) => with_size!(values.dtype.size(), T => {
                fetch::<T>(to.cast().skip(batch), Shared::from(values).skip(batch), words, piece, mask)
            }),
            // A piece is whole rows, or a part of the only one.
            (Payload::Positions, _) => {
                words.slice_mut(piece).chunks_mut(length).enumerate().for_each(|(row, words)| {
                    words.iter_mut().for_each(|word| *word = (*word & mask) - (row * length) as i64)
                })
            }
            _ => {}
        }
    }
}
