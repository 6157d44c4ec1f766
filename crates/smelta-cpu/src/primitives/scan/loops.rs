//! The loops of a scan. Each result is what came before its block, folded with the running total within the block.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use crate::loops::keep_turns_apart;
use crate::simd::{Compiled, Loop, Machine, Simd};

/// The most columns in a line.
pub const WIDEST: usize = 1024;
/// The fewest columns that go side by side in vectors.
const NARROWEST: usize = 8;
/// Fewer go one after another, through so many rows at a time.
const ROWS_IN_TURN: usize = 256;

pub trait Fold: Sized {
    type Value: Copy;
    type Total: Copy;
    /// The total of nothing.
    const IDENTITY: Self::Total;
    /// Whether blocks may be folded apart.
    const REGROUPS: bool;

    fn widen(value: Self::Value) -> Self::Total;
    fn narrow(total: Self::Total) -> Self::Value;
    fn combine(total: Self::Total, value: Self::Total) -> Self::Total;

    #[inline(always)]
    fn result(before: Self::Total, total: Self::Total) -> Self::Value {
        Self::narrow(if Self::REGROUPS { Self::combine(before, total) } else { total })
    }
}

/// `count` consecutive grids of `rows` rows, `stride` apart, of `width` values.
pub struct Block {
    pub from: *const u8,
    /// The same as `from`, or apart from it.
    pub to: *mut u8,
    pub count: usize,
    pub rows: usize,
    pub width: usize,
    pub stride: usize,
    /// The same as `stride`, or 0 if only the totals of one grid are wanted, and `to` has just a row.
    pub to_stride: usize,
    /// The total of what came before each column.
    pub before: *const u8,
    /// Gets each column's own total.
    pub totals: *mut u8,
}

/// Room for a value or a total of any type for each column of a line.
#[repr(align(64))]
pub struct Row(MaybeUninit<[[f64; 3]; WIDEST]>);

impl Row {
    #[inline(always)]
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    pub fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

/// The loops of one fold.
#[derive(Clone, Copy)]
pub struct Loops {
    pub scan: Compiled<Block>,
    /// Sets so many totals to that of nothing.
    pub clear: unsafe fn(*mut u8, usize),
    /// Folds so many later totals into the first ones.
    pub fold_totals: unsafe fn(*mut u8, *const u8, usize),
    pub total_size: usize,
    pub regroups: bool,
}

impl Loops {
    /// For values with `inner` columns.
    pub fn of<F: Fold>(simd: Simd, inner: usize) -> Self {
        const { assert!(size_of::<F::Total>() * WIDEST <= size_of::<Row>()) };
        Self {
            scan: if inner < NARROWEST { scan_columns_in_turn::<F> } else { simd.compile::<SideBySide<F>>() },
            clear: clear::<F>,
            fold_totals: fold_totals::<F>,
            total_size: size_of::<F::Total>(),
            regroups: F::REGROUPS,
        }
    }
}

#[inline(never)]
unsafe fn clear<F: Fold>(totals: *mut u8, count: usize) {
    // SAFETY: the caller has the room.
    (0..count).for_each(|nth| unsafe { totals.cast::<F::Total>().add(nth).write(F::IDENTITY) });
}

unsafe fn fold_totals<F: Fold>(totals: *mut u8, later: *const u8, count: usize) {
    let (totals, later) = (totals.cast::<F::Total>(), later.cast::<F::Total>());
    for nth in 0..count {
        keep_turns_apart();
        // SAFETY: the caller has both.
        unsafe { *totals.add(nth) = F::combine(*totals.add(nth), *later.add(nth)) };
    }
}

unsafe fn scan_columns_in_turn<F: Fold>(block: &Block) {
    let Block { count, rows, width, stride, to_stride, .. } = *block;
    let (before, totals) = (block.before.cast::<F::Total>(), block.totals.cast::<F::Total>());
    // SAFETY: the grids and the totals are there, and a column's first turn sets its total.
    unsafe {
        for first in (0..count).map(|grid| grid * rows * stride) {
            for row in (0..rows.div_ceil(ROWS_IN_TURN)).map(|turn| turn * ROWS_IN_TURN) {
                for column in 0..width {
                    let from = block.from.cast::<F::Value>().add(first + row * stride + column);
                    let to = block.to.cast::<F::Value>().add(first + row * to_stride + column);
                    let (before, mut total) =
                        (*before.add(column), if row == 0 { F::IDENTITY } else { *totals.add(column) });
                    for nth in 0..ROWS_IN_TURN.min(rows - row) {
                        keep_turns_apart();
                        total = F::combine(total, F::widen(*from.add(nth * stride)));
                        *to.add(nth * to_stride) = F::result(before, total);
                    }
                    totals.add(column).write(total);
                }
            }
        }
    }
}

struct SideBySide<F>(PhantomData<F>);

impl<F: Fold> Loop for SideBySide<F> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<M: Machine>(&Block { from, to, count, rows, width, stride, to_stride, before, totals }: &Block) {
        let mut copy = Row::new();
        let copy = copy.start().cast::<F::Value>();
        for first in (0..count).map(|grid| grid * rows * stride) {
            // SAFETY: the grids and the totals are there, and a row that its results replace is read from a copy.
            unsafe {
                clear::<F>(totals, width);
                for row in 0..rows {
                    keep_turns_apart();
                    let mut values = from.cast::<F::Value>().add(first + row * stride);
                    if from == to {
                        values.copy_to_nonoverlapping(copy, width);
                        values = copy;
                    }
                    fold_row::<F>(
                        slice::from_raw_parts(values, width),
                        slice::from_raw_parts_mut(
                            to.cast::<MaybeUninit<F::Value>>().add(first + row * to_stride),
                            width,
                        ),
                        slice::from_raw_parts(before.cast(), width),
                        slice::from_raw_parts_mut(totals.cast(), width),
                    );
                }
            }
        }
    }
}

#[inline(always)]
fn fold_row<F: Fold>(
    values: &[F::Value],
    results: &mut [MaybeUninit<F::Value>],
    before: &[F::Total],
    totals: &mut [F::Total],
) {
    for column in 0..values.len() {
        totals[column] = F::combine(totals[column], F::widen(values[column]));
        results[column].write(F::result(before[column], totals[column]));
    }
}
