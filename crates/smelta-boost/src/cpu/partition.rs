//! Dividing a leaf's rows between its children, in their order.

use smelta_core::Result;
use smelta_cpu::{Shared, Team};

use super::copies::LaneCopies;
use super::loose::LooseByCell;
use crate::Host;
use crate::data::cells::{Cell, Cells, with_cell};
use crate::data::layout::{Layout, NO_LANE, Place};
use crate::host::{ROWS, prefetch};
use crate::learner::has_bit;

/// How many rows ahead a cell is asked for.
const AHEAD: usize = 48;

/// Reads one feature of many rows.
pub(super) struct Divider {
    copies: LaneCopies,
    loose: Option<LooseByCell>,
}

/// Which way a feature's rows go.
struct Test<'a, C> {
    place: &'a Place,
    lane: &'a [C],
    step: usize,
    /// 1 or 0 for each bin.
    goes_left: Vec<u8>,
    /// Of a sparse feature's loose entries, unless the leaf is too small to repay them.
    exceptions: Option<Vec<u32>>,
}

impl Divider {
    pub fn new(host: Host, layout: &Layout, cells: &Cells) -> Result<Self> {
        let loose = (!layout.is_plain()).then(|| LooseByCell::new(host, layout, cells)).transpose()?;
        Ok(Self { copies: LaneCopies::new(host, layout, cells.rows), loose })
    }

    /// Moves the rows whose bin is in `set` to the front, and counts them. `scratch` is as long as `rows`.
    pub fn divide(
        &self,
        team: Team,
        (layout, cells): (&Layout, &Cells),
        place: &Place,
        set: &[u32],
        rows: &mut [u32],
        scratch: &mut [u32],
    ) -> usize {
        assert_eq!(rows.len(), scratch.len());
        let goes_left: Vec<u8> = (0..place.bins).map(|bin| has_bit(set, bin).into()).collect();
        let is_repaid =
            |loose: &&LooseByCell| place.is_sparse != 0 && 8 * rows.len() > loose.entries(place) + cells.rows / 256;
        let exceptions =
            self.loose.as_ref().filter(is_repaid).map(|loose| loose.exceptions(place, &goes_left, cells.rows));
        let (count, unsorted, scratch) = (rows.len(), &*rows, Shared::from(scratch.as_mut_ptr()));
        let piece = |nth| smelta_cpu::nth_piece(nth, ROWS, count);
        let lefts = with_cell!(layout, C => {
            let (lane, step) = self.copies.lane::<C>(layout, cells, place, count);
            let test = Test { place, lane, step, goes_left, exceptions };
            team.map(count.div_ceil(ROWS), &|nth| {
                // SAFETY: each task has its own piece.
                test.divide(layout, cells, &unsorted[piece(nth)], unsafe { scratch.slice_mut(piece(nth)) })
            })
        });

        let lefts_before: Vec<_> =
            lefts.iter().scan(0, |total, left| Some(std::mem::replace(total, *total + left))).collect();
        let (total, rows) = (lefts.iter().sum(), Shared::from(rows.as_mut_ptr()));
        team.each(lefts.len(), &|nth| {
            let (piece, before) = (piece(nth), lefts_before[nth]);
            // SAFETY: the pieces' left rows fill the front without overlap, and their right rows the rest.
            unsafe {
                let (left, right) = scratch.slice(piece.clone()).split_at(lefts[nth]);
                rows.skip(before).slice_mut(0..left.len()).copy_from_slice(left);
                let to = rows.skip(total + piece.start - before).slice_mut(0..right.len());
                to.iter_mut().zip(right.iter().rev()).for_each(|(to, from)| *to = *from);
            }
        });
        total
    }
}

impl<C: Cell> Test<'_, C> {
    fn divide(&self, layout: &Layout, cells: &Cells, rows: &[u32], to: &mut [u32]) -> usize {
        let Self { place, lane, step, ref goes_left, ref exceptions } = *self;
        let (lanes, first): (&[C], _) = (bytemuck::cast_slice(&cells.lanes), layout.first_cell(place, cells.rows));
        let fetch = |row: usize| prefetch(lane.as_ptr().wrapping_add(row * step));
        let (goes_left, of_zero) = (&goes_left[..], goes_left[place.zero_bin as usize]);
        match exceptions.as_deref() {
            None if place.is_sparse == 0 => {
                to_both_ends(rows, to, fetch, |row| goes_left[lane[row * step].into() as usize])
            }
            None => {
                to_both_ends(rows, to, |_| {}, |row| goes_left[cells.bin(lanes, layout, place, first, row) as usize])
            }
            Some(bits) if place.lane == NO_LANE => {
                to_both_ends(rows, to, |_| {}, |row| of_zero ^ u8::from(has_bit(bits, row as u32)))
            }
            Some(bits) => {
                let by_cell: [u8; 256] = std::array::from_fn(|cell| {
                    *goes_left.get(cell.wrapping_sub(place.shift as usize)).unwrap_or(&of_zero)
                });
                // A shared lane has no more cells than that.
                to_both_ends(rows, to, fetch, |row| {
                    by_cell[lane[row * step].into() as usize % 256] ^ u8::from(has_bit(bits, row as u32))
                })
            }
        }
    }
}

/// Fills `to` from its start with the rows that go left, which it counts, and from its end with the others.
#[inline(always)]
fn to_both_ends(rows: &[u32], to: &mut [u32], fetch: impl Fn(usize), goes_left: impl Fn(usize) -> u8) -> usize {
    assert_eq!(rows.len(), to.len());
    let mut lefts = 0;
    let mut place = |nth: usize, row: u32| {
        // SAFETY: `lefts` is at most `nth`, which is below the length. Writing both saves a branch.
        unsafe {
            *to.get_unchecked_mut(lefts) = row;
            *to.get_unchecked_mut(rows.len() - 1 - nth + lefts) = row;
        }
        lefts += usize::from(goes_left(row as usize) & 1);
    };
    let fetching = rows.len().saturating_sub(AHEAD);
    for (nth, (&row, &later)) in rows.iter().zip(&rows[rows.len() - fetching..]).enumerate() {
        fetch(later as usize);
        place(nth, row);
    }
    (fetching..rows.len()).for_each(|nth| place(nth, rows[nth]));
    lefts
}
