//! The loops for what faer lacks or does slowly: integers, bools, vectors and very small matrices.

use std::marker::PhantomData;

use num_complex::Complex;
use smelta_core::DType;

use super::block::Block;
use super::plan::Method;
use crate::loops::keep_turns_apart;
use crate::simd::{Compiled, Loop, Machine, Simd};

/// The rows that are done together, to share each load from the right factor.
const ROWS: usize = 4;
/// The lanes of the narrowest vector that is worth having.
pub const SHORT: usize = 4;

/// The loop for a method and the type of the sums.
pub fn find(simd: Simd, method: Method, dtype: DType) -> Compiled<Block> {
    /// `STRIP` elements of each of several rows stay in registers, or `LONG` of one.
    fn of<T: Ring, const STRIP: usize, const LONG: usize>(simd: Simd, method: Method) -> Compiled<Block> {
        match method {
            Method::Dots => simd.compile::<Dots<T, STRIP, LONG>>(),
            Method::Strips => simd.compile::<Strips<T, STRIP, LONG>>(),
            _ => simd.compile::<Small<T>>(),
        }
    }
    // Signed integers wrap to the same bits as unsigned ones.
    match (dtype, dtype.size()) {
        (DType::Complex64, _) => of::<Complex<f32>, 8, 16>(simd, method),
        (DType::Complex128, _) => of::<Complex<f64>, 4, 8>(simd, method),
        (DType::Float32, _) => of::<f32, 16, 32>(simd, method),
        (DType::Float64, _) => of::<f64, 8, 16>(simd, method),
        (DType::Bool, _) => of::<Truth, 32, 64>(simd, method),
        (_, 1) => of::<u8, 16, 32>(simd, method),
        (_, 2) => of::<u16, 16, 32>(simd, method),
        (_, 4) => of::<u32, 16, 32>(simd, method),
        _ => of::<u64, 8, 16>(simd, method),
    }
}

/// As `std::array::from_fn`, which isn't always inlined.
macro_rules! array {
    ($length:expr, |$nth:ident| $element:expr) => {{
        let $nth = 0;
        let mut elements = [$element; $length];
        for $nth in 1..$length {
            elements[$nth] = $element;
        }
        elements
    }};
}

trait Ring: Copy {
    const ZERO: Self;

    fn plus(self, other: Self) -> Self;

    /// `self + x × y`.
    fn plus_product<M: Machine>(self, x: Self, y: Self) -> Self;
}

/// A bool as the byte that holds it, which vectorises better.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Truth(u8);

macro_rules! rings {
    ($($($T:ty),+: $zero:expr, |$sum:ident, $x:ident, $y:ident| $plus:expr, $plus_product:expr;)+) => {$($(
        impl Ring for $T {
            const ZERO: Self = $zero;

            #[inline(always)]
            fn plus(self, $x: Self) -> Self {
                let $sum = self;
                $plus
            }

            #[inline(always)]
            fn plus_product<M: Machine>(self, $x: Self, $y: Self) -> Self {
                let $sum = self;
                $plus_product
            }
        }
    )+)+};
}

rings! {
    Truth: Self(0), |sum, x, y| Self(sum.0 | x.0), Self(sum.0 | x.0 & y.0);
    u8, u16, u32, u64: 0, |sum, x, y| sum.wrapping_add(x), sum.wrapping_add(x.wrapping_mul(y));
    f32, f64: 0.0, |sum, x, y| sum + x, if M::FMA { x.mul_add(y, sum) } else { sum + x * y };
    Complex<f32>, Complex<f64>: Self::new(0.0, 0.0), |sum, x, y| sum + x, Self::new(
        sum.re.plus_product::<M>(x.re, y.re).plus_product::<M>(-x.im, y.im),
        sum.im.plus_product::<M>(x.re, y.im).plus_product::<M>(x.im, y.re),
    );
}

#[inline(always)]
fn add_scaled<T: Ring, M: Machine, const N: usize>(totals: &mut [T; N], scale: T, values: &[T; N]) {
    for lane in 0..N {
        totals[lane] = totals[lane].plus_product::<M>(scale, values[lane]);
    }
}

/// Stores the first `N` of `values` side by side, or adds them to what is there.
#[inline(always)]
unsafe fn put<T: Ring, const N: usize>(place: *mut T, values: &[T], adds: bool) {
    // SAFETY: the caller has the places.
    let place = unsafe { &mut *place.cast::<[T; N]>() };
    if adds {
        *place = array!(N, |lane| place[lane].plus(values[lane]));
    } else {
        *place = array!(N, |lane| values[lane]);
    }
}

/// Squares of four rows and columns, with any strides.
struct Small<T>(PhantomData<T>);

impl<T: Ring> Loop for Small<T> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<M: Machine>(blocks: &Block) {
        for block in blocks.each::<T>() {
            for column in (0..block.columns).step_by(ROWS) {
                for row in (0..block.rows).step_by(ROWS) {
                    // SAFETY: the square starts within the block.
                    unsafe { square::<T, M>(&block, row, column) };
                }
            }
        }
    }
}

/// Past an edge it reads the last row or column again, and stores nothing.
#[inline(always)]
unsafe fn square<T: Ring, M: Machine>(block: &Block<T>, row: usize, column: usize) {
    let Block { left, right, sums, rows, depth, columns, adds, .. } = *block;
    let tops = array!(ROWS, |nth| right.at(0, (column + nth).min(columns - 1)));
    let starts = array!(ROWS, |nth| left.at((row + nth).min(rows - 1), 0));
    let mut totals = [[T::ZERO; ROWS]; ROWS];
    // SAFETY: every row and column is within the block.
    unsafe {
        for step in 0..depth as isize {
            keep_turns_apart();
            let across = array!(ROWS, |nth| tops[nth].offset(step * right.strides[1]).read());
            for nth in 0..ROWS {
                add_scaled::<T, M, ROWS>(&mut totals[nth], starts[nth].offset(step * left.strides[2]).read(), &across);
            }
        }
        for (totals, row) in totals.iter().zip(row..rows) {
            let place = sums.at(row, 0).add(column);
            match columns - column {
                1 => put::<T, 1>(place, totals, adds),
                2 => put::<T, 2>(place, totals, adds),
                3 => put::<T, 3>(place, totals, adds),
                _ => put::<T, ROWS>(place, totals, adds),
            }
        }
    }
}

/// Sums of multiples of the right factor's rows, whose elements are next to each other.
struct Strips<T, const STRIP: usize, const LONG: usize>(PhantomData<T>);

impl<T: Ring, const STRIP: usize, const LONG: usize> Loop for Strips<T, STRIP, LONG> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<M: Machine>(blocks: &Block) {
        let run = match blocks.columns {
            // The hardware fetches ahead along only so many long rows at once. Many results repay the wait.
            columns if columns * size_of::<T>() > 512 && blocks.rows <= 3 * ROWS => 8,
            // A narrow strip is one chain of additions, so the processor has to overlap several.
            columns if columns < STRIP => 16,
            _ => 64,
        };
        let grouped = if blocks.columns < STRIP { 0 } else { blocks.rows / ROWS * ROWS };
        for whole in blocks.each::<T>() {
            for start in (0..whole.depth).step_by(run) {
                let block = whole.along(start..whole.depth.min(start + run));
                // SAFETY: the rows are the block's, and are as long as a strip.
                unsafe {
                    for row in (0..grouped).step_by(ROWS) {
                        strips::<T, M, ROWS, STRIP>(&block, row);
                    }
                    for row in grouped..block.rows {
                        match block.columns {
                            columns if columns >= LONG => strips::<T, M, 1, LONG>(&block, row),
                            columns if columns >= STRIP => strips::<T, M, 1, STRIP>(&block, row),
                            SHORT.. => strips::<T, M, 1, SHORT>(&block, row),
                            _ => strips::<T, M, 1, 1>(&block, row),
                        }
                    }
                }
            }
        }
    }
}

/// Does `R` rows, `N` columns at a time. The last strip overlaps its neighbour, whose sums it leaves as they are.
#[inline(always)]
unsafe fn strips<T: Ring, M: Machine, const R: usize, const N: usize>(block: &Block<T>, row: usize) {
    let starts = array!(R, |nth| block.left.at(row + nth, 0));
    for wanted in (0..block.columns).step_by(N) {
        let (mut totals, column) = ([[T::ZERO; N]; R], wanted.min(block.columns - N));
        // SAFETY: the caller has `R` rows of at least `N` columns.
        unsafe {
            for step in 0..block.depth {
                keep_turns_apart();
                let across = block.right.at(step, 0).add(column).cast::<[T; N]>().read();
                for nth in 0..R {
                    let scale = starts[nth].offset(step as isize * block.left.strides[2]).read();
                    add_scaled::<T, M, N>(&mut totals[nth], scale, &across);
                }
            }
            if block.adds && column < wanted {
                // Lanes that are picked at run time have to be in memory, so only a copy is.
                let mut fresh = std::hint::black_box(totals);
                fresh.iter_mut().for_each(|lanes| lanes[..wanted - column].fill(T::ZERO));
                totals = fresh;
            }
            for (nth, totals) in totals.iter().enumerate() {
                put::<T, N>(block.sums.at(row + nth, 0).add(column), totals, block.adds);
            }
        }
    }
}

/// Dot products of rows and columns, each of whose elements are next to each other.
struct Dots<T, const STRIP: usize, const LONG: usize>(PhantomData<T>);

impl<T: Ring, const STRIP: usize, const LONG: usize> Loop for Dots<T, STRIP, LONG> {
    type Args = Block;

    #[inline(always)]
    unsafe fn run<M: Machine>(blocks: &Block) {
        let groups = blocks.rows / ROWS;
        for block in blocks.each::<T>() {
            // SAFETY: the rows and the column lie within the block.
            unsafe {
                // Rows that are far apart make long streams, even if each is short.
                for row in 0..groups {
                    for column in 0..block.columns {
                        dots::<T, M, ROWS, STRIP>(&block, array!(ROWS, |nth| row + nth * groups), column);
                    }
                }
                for row in groups * ROWS..block.rows {
                    for column in 0..block.columns {
                        dots::<T, M, 1, LONG>(&block, [row], column);
                    }
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn dots<T: Ring, M: Machine, const R: usize, const N: usize>(block: &Block<T>, rows: [usize; R], column: usize) {
    let (starts, top) = (array!(R, |nth| block.left.at(rows[nth], 0)), block.right.at(0, column));
    let (mut lanes, full) = ([[T::ZERO; N]; R], block.depth / N * N);
    // SAFETY: the caller has the rows and the column.
    unsafe {
        for step in (0..full).step_by(N) {
            keep_turns_apart();
            add_products::<T, M, R, N>(&mut lanes, starts, top, step);
        }
        // Left in sight, the folds below would have the lanes above kept in narrow vectors.
        let mut stored = lanes;
        let stored = std::hint::black_box(&mut stored);
        let (mut few, most) = (array!(R, |nth| fold(stored[nth])), block.depth / SHORT * SHORT);
        for step in (full..most).step_by(SHORT) {
            keep_turns_apart();
            add_products::<T, M, R, SHORT>(&mut few, starts, top, step);
        }
        let mut totals = array!(R, |nth| [few[nth][0].plus(few[nth][2]).plus(few[nth][1].plus(few[nth][3]))]);
        for step in most..block.depth {
            keep_turns_apart();
            add_products::<T, M, R, 1>(&mut totals, starts, top, step);
        }
        for nth in 0..R {
            put::<T, 1>(block.sums.at(rows[nth], column), &totals[nth], block.adds);
        }
    }
}

/// Adds, lane by lane, the products of `N` elements of each row and of the column, from `step` on.
#[inline(always)]
unsafe fn add_products<T: Ring, M: Machine, const R: usize, const N: usize>(
    lanes: &mut [[T; N]; R],
    rows: [*mut T; R],
    column: *mut T,
    step: usize,
) {
    // SAFETY: the caller has those elements.
    let read = |line: *mut T| unsafe { line.add(step).cast::<[T; N]>().read() };
    let down = read(column);
    for nth in 0..R {
        let along = read(rows[nth]);
        for lane in 0..N {
            lanes[nth][lane] = lanes[nth][lane].plus_product::<M>(along[lane], down[lane]);
        }
    }
}

/// Folds a power of two of lanes into a short vector, as a tree.
#[inline(always)]
fn fold<T: Ring, const N: usize>(mut lanes: [T; N]) -> [T; SHORT] {
    macro_rules! halve_to {
        ($($half:literal),+) => {$(
            for lane in 0..if $half < N { $half } else { 0 } {
                lanes[lane] = lanes[lane].plus(lanes[lane + $half]);
            }
        )+};
    }
    halve_to!(32, 16, 8, 4);
    array!(SHORT, |lane| lanes[lane])
}
