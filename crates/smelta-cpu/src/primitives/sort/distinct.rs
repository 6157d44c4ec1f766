//! A counting sort of rows with few distinct keys, such as labels, which packing with positions would make all differ.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use smelta_core::Payload;

use super::radix::{CHUNK, place_elements};
use super::{Job, payload_size};
use crate::primitives::order::{Key, Order};
use crate::primitives::team::{Shared, Team, nth_piece};

/// The shortest row that repays an attempt.
pub const SHORTEST: usize = 1 << 13;
/// The keys that tell whether a row seems to be in order.
const SAMPLES: usize = 64;
/// The most distinct codes in one thread's part of a row.
const MOST_CODES: usize = 256;
/// Enough that codes seldom collide.
const SLOTS: usize = 8 * MOST_CODES;

/// A hash table with a number for each code: first its count, and then its next place. That is 1 more than it
/// should be, since 0 marks an empty slot.
struct Table {
    slots: Box<[(i64, usize); SLOTS]>,
    used: Vec<usize>,
}

impl Table {
    /// The slot that has a code, or else the empty one that would.
    #[inline(always)]
    fn find(&self, code: i64) -> usize {
        let mixed = (code ^ code >> 32) as u64;
        let mut slot = (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize;
        while self.slots[slot].0 != code && self.slots[slot].1 != 0 {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }

    /// Counts the keys, unless too many are distinct.
    fn count<K: Key>(order: Order<K>, keys: &[K]) -> Option<Self> {
        let mut table = Self { slots: vec![(0, 0); SLOTS].try_into().ok()?, used: Vec::with_capacity(MOST_CODES) };
        for code in keys.iter().map(|&key| order.code(key).into()) {
            let slot = table.find(code);
            if table.slots[slot].1 == 0 {
                if table.used.len() == MOST_CODES {
                    return None;
                }
                table.slots[slot] = (code, 1);
                table.used.push(slot);
            }
            table.slots[slot].1 += 1;
        }
        Some(table)
    }
}

/// Sorts the row of these elements, if it has few distinct keys, and says whether it did.
///
/// # Safety
/// See [`super::Method`].
pub unsafe fn try_sort<K: Key>(job: &Job, team: Team, row: Range<usize>) -> bool {
    let (order, size, start) = (job.order::<K>(), payload_size(job.sort.payload), row.start);
    let from = job.given.cast::<K>().skip(start);
    let part = |nth| nth_piece(nth, row.len().div_ceil(team.size()), row.len());
    // SAFETY: the row is there.
    let keys = unsafe { from.slice(0..row.len()) };
    // A row that is in order is quicker packed, since it then isn't sorted at all.
    if keys.iter().step_by(keys.len() / SAMPLES).is_sorted_by_key(|&key| order.code(key)) {
        return false;
    }
    let counted = team.map(team.size(), &|nth| Table::count(order, &keys[part(nth)]));
    let Some(mut tables) = counted.into_iter().collect::<Option<Vec<_>>>() else { return false };

    let mut runs = Vec::new();
    for (nth, table) in tables.iter().enumerate() {
        runs.extend(table.used.iter().map(|&slot| (table.slots[slot].0, nth, slot)));
    }
    runs.sort_unstable();
    let mut place = 0;
    for (_, nth, slot) in runs {
        place += std::mem::replace(&mut tables[nth].slots[slot].1, place + 1) - 1;
    }

    let values = if let Payload::Values(values) = job.sort.payload {
        Some(Shared::from(values).skip(start * size))
    } else {
        None
    };
    let tables: Vec<_> = tables.into_iter().map(Mutex::new).collect();
    // SAFETY: the counts give each element a place of its own in the row.
    team.each(team.size(), &|nth| unsafe {
        let (table, mut places) = (&mut *tables[nth].lock().unwrap_or_else(PoisonError::into_inner), [0; CHUNK]);
        for (first, keys) in part(nth).step_by(CHUNK).zip(keys[part(nth)].chunks(CHUNK)) {
            let places = &mut places[..keys.len()];
            for (place, &key) in places.iter_mut().zip(keys) {
                let next = &mut table.slots[table.find(order.code(key).into())].1;
                *place = std::mem::replace(next, *next + 1) - 1;
            }
            if let Some(to) = job.keys {
                place_elements(to.skip(start * size_of::<K>()), places, Some(from.cast()), first, size_of::<K>());
            }
            if let Some(to) = job.payload {
                place_elements(to.skip(start * size), places, values, first, size);
            }
        }
    });
    true
}
