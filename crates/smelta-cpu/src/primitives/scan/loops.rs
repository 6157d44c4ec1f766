//! The loops of a scan. Each result is what came before its block, folded with the running total within the block.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use crate::loops::keep_turns_apart;
use crate::simd::{Compiled, Loop, Machine, Simd};

/// The most columns in a line.
pub const WIDEST: usize = 1024;

pub trait Fold: Sized {
    type Value: Copy;
    type Total: Copy;
    /// Whether blocks may be folded apart.
    const REGROUPS: bool;

    fn widen(value: Self::Value) -> Self::Total;
    fn narrow(total: Self::Total) -> Self::Value;
    fn combine(total: Self::Total, value: Self::Total) -> Self::Total;

    /// Scans one or more consecutive values, and returns their total, in which `before` has no part.
    ///
    /// # Safety
    /// The machine has the instructions of `M`. If it `WRITES`, `to` has room for the results.
    #[inline(always)]
    unsafe fn scan<M: Machine, const WRITES: bool>(
        values: &[Self::Value],
        to: *mut Self::Value,
        before: Option<Self::Total>,
    ) -> Self::Total {
        let mut total = Self::widen(values[0]);
        if WRITES {
            // SAFETY: as the caller promises.
            unsafe { *to = result::<Self>(before, total) };
        }
        for (nth, &value) in values.iter().enumerate().skip(1) {
            total = Self::combine(total, Self::widen(value));
            if WRITES {
                // SAFETY: as the caller promises.
                unsafe { *to.add(nth) = result::<Self>(before, total) };
            }
        }
        total
    }
}

#[inline(always)]
fn result<F: Fold>(before: Option<F::Total>, total: F::Total) -> F::Value {
    F::narrow(before.map_or(total, |before| F::combine(before, total)))
}

/// `count` consecutive grids of `rows` rows, `stride` apart, of `width` values.
pub struct Block {
    pub from: *const u8,
    pub to: *mut u8,
    pub count: usize,
    pub rows: usize,
    pub width: usize,
    pub stride: usize,
    /// The total of what came before each column, or null.
    pub before: *const u8,
    /// Room for each column's total.
    pub totals: *mut u8,
}

/// Room for a total of any type for each column of a line.
#[repr(align(64))]
pub struct Totals(MaybeUninit<[[f64; 2]; WIDEST]>);

impl Totals {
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
    /// Leaves the same totals, and no results.
    pub total: Compiled<Block>,
    /// Folds so many later totals into the first ones.
    pub fold_totals: unsafe fn(*mut u8, *const u8, usize),
    pub total_size: usize,
    pub regroups: bool,
}

impl Loops {
    pub fn of<F: Fold>(simd: Simd) -> Self {
        Self {
            scan: simd.compile::<Run<F, true>>(),
            total: simd.compile::<Run<F, false>>(),
            fold_totals: fold_totals::<F>,
            total_size: size_of::<F::Total>(),
            regroups: F::REGROUPS,
        }
    }
}

unsafe fn fold_totals<F: Fold>(totals: *mut u8, later: *const u8, count: usize) {
    let (totals, later) = (totals.cast::<F::Total>(), later.cast::<F::Total>());
    for nth in 0..count {
        keep_turns_apart();
        // SAFETY: the caller has both.
        unsafe { *totals.add(nth) = F::combine(*totals.add(nth), *later.add(nth)) };
    }
}

struct Run<F, const WRITES: bool>(PhantomData<F>);

impl<F: Fold, const WRITES: bool> Loop for Run<F, WRITES> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<M: Machine>(&Block { from, to, count, rows, width, stride, before, totals }: &Block) {
        if !WRITES && !F::REGROUPS {
            return;
        }
        let (from, to) = (from.cast::<F::Value>(), to.cast::<F::Value>());
        // SAFETY: the grids and the totals are there and apart, and the first row sets each total.
        unsafe {
            let totals = slice::from_raw_parts_mut(totals.cast::<MaybeUninit<F::Total>>(), width);
            let before = (F::REGROUPS && !before.is_null()).then(|| slice::from_raw_parts(before.cast(), width));
            for first in (0..count).map(|grid| grid * rows * stride) {
                keep_turns_apart();
                if stride == 1 {
                    let (values, before) = (slice::from_raw_parts(from.add(first), rows), before.map(|all| all[0]));
                    totals[0].write(F::scan::<M, WRITES>(values, to.add(first), before));
                    continue;
                }
                for row in 0..rows {
                    keep_turns_apart();
                    let values = slice::from_raw_parts(from.add(first + row * stride), width);
                    let results =
                        if WRITES { slice::from_raw_parts_mut(to.add(first + row * stride), width) } else { &mut [] };
                    match row {
                        0 => fold_row::<F, WRITES>(values, results, totals, before, |_, value| value),
                        _ => fold_row::<F, WRITES>(values, results, totals, before, |total, value| {
                            F::combine(total.assume_init(), value)
                        }),
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn fold_row<F: Fold, const WRITES: bool>(
    values: &[F::Value],
    results: &mut [F::Value],
    totals: &mut [MaybeUninit<F::Total>],
    before: Option<&[F::Total]>,
    next: impl Fn(MaybeUninit<F::Total>, F::Total) -> F::Total,
) {
    for column in 0..values.len() {
        let total = next(totals[column], F::widen(values[column]));
        totals[column].write(total);
        if WRITES {
            results[column] = result::<F>(before.map(|before| before[column]), total);
        }
    }
}
