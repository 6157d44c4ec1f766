//! A counting sort of bytes, and two in turn for the halves of wider keys, with one copy of a row between them.

use std::ops::Range;

use smelta_core::{Backend, Payload, Result};

use super::{Job, payload_size};
use crate::primitives::order::{Key, Order};
use crate::primitives::team::{Shared, Team, nth_piece, with_size};

/// The keys that go through each step together.
pub const CHUNK: usize = 256;

/// The keys of a row and its payload, of which there may be none. In the input, no payload stands for positions.
#[derive(Clone, Copy)]
struct Row<K> {
    keys: Option<Shared<K>>,
    payload: Option<Shared<u8>>,
}

/// What the passes over some rows share.
struct Counting<'a, K> {
    team: Team<'a>,
    order: Order<K>,
    length: usize,
    payload_size: usize,
    /// A count for each digit, for each member of the team.
    tables: Shared<usize>,
}

/// # Safety
/// See [`super::Method`].
pub unsafe fn sort<K: Key>(job: &Job, team: Team, rows: Range<usize>) -> Result<()> {
    let (length, size, digits) = (job.sort.length, payload_size(job.sort.payload), Counting::<K>::DIGITS);
    // This keeps the tables a small part of the scratch.
    let team = team.at_most(length / (64 * digits));
    let tables = job.cpu.pool().allocate(team.size() * digits * size_of::<usize>())?;
    let counting = Counting { team, order: job.order::<K>(), length, payload_size: size, tables: (&tables).into() };
    let allocate = |size: usize| (K::BITS > 8 && size > 0).then(|| job.cpu.pool().allocate(length * size)).transpose();
    let (keys, payload) = (allocate(size_of::<K>())?, allocate(size)?);
    let between = Row { keys: keys.as_ref().map(Shared::from), payload: payload.as_ref().map(Shared::from) };
    let values = if let Payload::Values(values) = job.sort.payload { Some(values.into()) } else { None };
    for first in rows.map(|row| row * length) {
        let row = |keys: Option<Shared<u8>>, payload: Option<Shared<u8>>| Row {
            keys: keys.map(|keys| keys.cast().skip(first)),
            payload: payload.map(|payload| payload.skip(first * size)),
        };
        let (from, to) = (row(Some(job.given), values), row(job.keys, job.payload));
        // SAFETY: all three have a row, and the last two are this call's alone.
        unsafe {
            if K::BITS == 8 {
                counting.pass(from, to, 0);
            } else {
                counting.pass(from, between, 0);
                counting.pass(between, to, K::BITS / 2);
            }
        }
    }
    Ok(())
}

impl<K: Key> Counting<'_, K> {
    const DIGITS: usize = if K::BITS <= 16 { 1 << 8 } else { 1 << 16 };

    /// Moves a row into the order of the digit at `shift`.
    unsafe fn pass(&self, from: Row<K>, to: Row<K>, shift: u32) {
        let parts = self.team.size();
        // SAFETY: each part has a table of its own, and the counts give each element a place of its own in the row.
        unsafe {
            let keys = from.keys.expect("a pass reads keys");
            let table = |nth: usize| self.tables.skip(nth * Self::DIGITS).slice_mut(0..Self::DIGITS);
            self.team.each(parts, &|nth| {
                let counts = table(nth);
                counts.fill(0);
                self.for_each_chunk(keys, nth, shift, &mut |_, digits| {
                    digits.iter().for_each(|&digit| counts[usize::from(digit) % Self::DIGITS] += 1)
                });
            });
            let mut place = 0;
            for digit in 0..Self::DIGITS {
                for nth in 0..parts {
                    place += std::mem::replace(&mut table(nth)[digit], place);
                }
            }
            self.team.each(parts, &|nth| {
                let (next_places, mut places) = (table(nth), [0; CHUNK]);
                self.for_each_chunk(keys, nth, shift, &mut |first, digits| {
                    let places = &mut places[..digits.len()];
                    for (place, &digit) in places.iter_mut().zip(digits) {
                        let next = &mut next_places[usize::from(digit) % Self::DIGITS];
                        *place = std::mem::replace(next, *next + 1);
                    }
                    if let Some(moved) = to.keys {
                        place_elements(moved.cast(), places, Some(keys.cast()), first, size_of::<K>());
                    }
                    if let Some(moved) = to.payload {
                        place_elements(moved, places, from.payload, first, self.payload_size);
                    }
                });
            });
        }
    }

    /// Visits the digits of a part of the keys, a chunk at a time, with the position of the chunk's first.
    unsafe fn for_each_chunk(&self, keys: Shared<K>, part: usize, shift: u32, visit: &mut dyn FnMut(usize, &[u16])) {
        let (part, mut digits) = (nth_piece(part, self.length.div_ceil(self.team.size()), self.length), [0; CHUNK]);
        // SAFETY: the caller has the row.
        for (first, keys) in part.clone().step_by(CHUNK).zip(unsafe { keys.slice(part) }.chunks(CHUNK)) {
            for (digit, &key) in digits.iter_mut().zip(keys) {
                *digit = ((self.order.code(key) ^ K::MIN) >> shift).into() as u16;
            }
            visit(first, &digits[..keys.len()]);
        }
    }
}

/// Copies the elements from `first` on, or else writes their positions, to the given places.
#[inline(never)]
pub unsafe fn place_elements(to: Shared<u8>, places: &[usize], from: Option<Shared<u8>>, first: usize, size: usize) {
    let moves = places.iter().zip(first..);
    // SAFETY: the caller has the elements and the places.
    unsafe {
        match from {
            Some(from) => with_size!(size, T => {
                moves.for_each(|(&place, position)| *to.cast::<T>().at(place) = *from.cast().at(position))
            }),
            None => moves.for_each(|(&place, position)| *to.cast().at(place) = position as i64),
        }
    }
}
