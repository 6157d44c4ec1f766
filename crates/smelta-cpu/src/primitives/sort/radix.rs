//! A counting sort of bytes, and two in turn for the halves of wider keys, with one copy of a row between them.

use std::ops::Range;

use smelta_core::{Backend, Payload, Result};

use super::{Job, payload_size};
use crate::primitives::order::{Key, Order};
use crate::primitives::team::{Shared, Team, nth_piece, with_size};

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
        let (from, to) = (row(Some(job.sort.keys.into()), values), row(job.keys, job.payload));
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
        let (order, parts, size) = (self.order, self.team.size(), self.payload_size);
        let digit = move |key: K| ((order.code(key) ^ K::MIN) >> shift).into() as usize % Self::DIGITS;
        let part = |nth| nth_piece(nth, self.length.div_ceil(parts), self.length);
        // SAFETY: each part has a table of its own, and the counts give each element a place of its own in the row.
        unsafe {
            let keys = from.keys.expect("a pass reads keys").slice(0..self.length);
            let table = |nth: usize| self.tables.skip(nth * Self::DIGITS).slice_mut(0..Self::DIGITS);
            self.team.each(parts, &|nth| {
                let counts = table(nth);
                counts.fill(0);
                keys[part(nth)].iter().for_each(|&key| counts[digit(key)] += 1);
            });
            let mut place = 0;
            for digit in 0..Self::DIGITS {
                for nth in 0..parts {
                    place += std::mem::replace(&mut table(nth)[digit], place);
                }
            }
            self.team.each(parts, &|nth| {
                let (keys, places, positions) = (&keys[part(nth)], table(nth), part(nth));
                match (from.payload, to.payload) {
                    (Some(values), Some(moved)) => with_size!(size, T => {
                        let carry = move |place, position| *moved.cast::<T>().at(place) = *values.cast().at(position);
                        distribute(keys, positions, places, to.keys, digit, carry)
                    }),
                    (None, Some(moved)) => {
                        let carry = move |place, position| *moved.cast().at(place) = position as i64;
                        distribute(keys, positions, places, to.keys, digit, carry)
                    }
                    (_, None) => distribute(keys, positions, places, to.keys, digit, |_, _| {}),
                }
            });
        }
    }
}

/// Moves each key to the next place for its digit, and calls `carry` with that place and the key's position.
unsafe fn distribute<K: Key>(
    keys: &[K],
    positions: Range<usize>,
    places: &mut [usize],
    to: Option<Shared<K>>,
    digit: impl Fn(K) -> usize,
    carry: impl Fn(usize, usize),
) {
    for (position, &key) in positions.zip(keys) {
        let next = &mut places[digit(key)];
        let place = std::mem::replace(next, *next + 1);
        if let Some(to) = to {
            // SAFETY: the caller has the place.
            unsafe { *to.at(place) = key };
        }
        carry(place, position);
    }
}
