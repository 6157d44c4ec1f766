//! The loops of [`Lookup::Dot`](smelta_core::Lookup::Dot). None fuses a multiplication with an addition.

use std::marker::PhantomData;
use std::num::Wrapping;
use std::ops::{Add, Mul};

use num_complex::Complex;
use smelta_core::{Columns, DType, Packing};

use super::lookup::LookupArgs;
use super::{keep_turns_apart, prefetch};
use crate::simd::{Compiled, Loop, Machine, Simd};

/// How many entries ahead the row of a dense matrix is asked for.
const AHEAD: usize = 8;

/// The loop for values of `dtype`. Slices are only for GPUs.
pub fn find(simd: Simd, packing: Packing, dtype: DType) -> Option<Compiled<LookupArgs>> {
    /// `N` sums fill several registers.
    fn of<T: Number, const N: usize>(simd: Simd, packing: Packing) -> Option<Compiled<LookupArgs>> {
        Some(match packing {
            Packing::Diagonals(_) => simd.compile::<Dots<Diagonals<T>, N>>(),
            Packing::Rows(Columns::Offsets) => simd.compile::<Dots<Rows<T, i32, i16>, N>>(),
            Packing::Rows(Columns::Narrow) => simd.compile::<Dots<Rows<T, i32, i32>, N>>(),
            Packing::Rows(Columns::Wide) => Simd::portable::<Dots<Rows<T, i64, i64>, N>>(),
            Packing::Slices(_) => return None,
        })
    }
    match dtype {
        DType::Float32 => of::<f32, 32>(simd, packing),
        DType::Float64 => of::<f64, 32>(simd, packing),
        DType::Complex64 => of::<Complex<f32>, 8>(simd, packing),
        DType::Complex128 => of::<Complex<f64>, 8>(simd, packing),
        DType::Int64 => of::<Wrapping<i64>, 8>(simd, packing),
        _ => None,
    }
}

/// What a matrix holds. Its default is zero, and has no bit set.
pub trait Number: Copy + Send + Default + Add<Output = Self> + Mul<Output = Self> {
    /// Whether it has no bit set, which on a diagonal marks a place with no entry.
    fn is_absent(self) -> bool;
}

macro_rules! numbers {
    ($($T:ty: |$x:ident| $bits:expr;)+) => {$(
        impl Number for $T {
            #[inline(always)]
            fn is_absent(self) -> bool {
                let $x = self;
                $bits == 0
            }
        }
    )+};
}

numbers! {
    f32: |x| x.to_bits();
    f64: |x| x.to_bits();
    Complex<f32>: |z| z.re.to_bits() | z.im.to_bits();
    Complex<f64>: |z| z.re.to_bits() | z.im.to_bits();
    Wrapping<i64>: |x| x.0;
}

/// A matrix in its tables. The methods rely on those being as its [`Packing`] says, and on it having such rows.
trait Packed: Sized {
    type T: Number;

    fn new(args: &LookupArgs) -> Self;

    /// Calls `visit` with each entry's value and column, and with a column that is likely to come soon.
    unsafe fn entries(&self, row: isize, visit: impl FnMut(Self::T, isize, isize));

    /// The products of up to `count` consecutive rows with a contiguous vector, if it has a quicker way for that. It
    /// says how many it did.
    #[inline(always)]
    unsafe fn blocks<const N: usize>(&self, _row: isize, _count: usize, _x: *const Self::T, _: *mut Self::T) -> usize {
        0
    }
}

struct Rows<T, Start, Column> {
    starts: *const Start,
    columns: *const [Column],
    values: *const T,
}

impl<T: Number, Start: Copy + Into<i64>, Column: Copy + Into<i64>> Packed for Rows<T, Start, Column> {
    type T = T;

    #[inline(always)]
    fn new(&LookupArgs { tables: [starts, columns, values], .. }: &LookupArgs) -> Self {
        let columns = std::ptr::slice_from_raw_parts(columns.0.cast(), columns.1);
        Self { starts: starts.0.cast(), columns, values: values.0.cast() }
    }

    #[inline(always)]
    unsafe fn entries(&self, row: isize, mut visit: impl FnMut(T, isize, isize)) {
        let (base, last) = (if size_of::<Column>() == 2 { row } else { 0 }, self.columns.len() - 1);
        // SAFETY: a row has a start and an end, between which there are entries.
        unsafe {
            let column = |entry: usize| base + self.columns.cast::<Column>().add(entry).read().into() as isize;
            let [start, end] = [row, row + 1].map(|row| self.starts.offset(row).read().into() as usize);
            for entry in start..end {
                visit(self.values.add(entry).read(), column(entry), column(last.min(entry + AHEAD)));
            }
        }
    }
}

struct Diagonals<T> {
    values: *const T,
    /// Each one's offset, and where its values start.
    diagonals: *const [[i64; 2]],
    width: usize,
}

impl<T: Number> Packed for Diagonals<T> {
    type T = T;

    #[inline(always)]
    fn new(&LookupArgs { tables: [values, diagonals, _], table, .. }: &LookupArgs) -> Self {
        let diagonals = std::ptr::slice_from_raw_parts(diagonals.0.cast(), diagonals.1 / 2);
        Self { values: values.0.cast(), diagonals, width: table.length }
    }

    #[inline(always)]
    unsafe fn entries(&self, row: isize, mut visit: impl FnMut(T, isize, isize)) {
        // SAFETY: a diagonal has a value for each of its places within the matrix.
        unsafe {
            for &[offset, start] in &*self.diagonals {
                let column = row + offset as isize;
                if (column as usize) < self.width
                    && let value = self.values.offset(row + start as isize).read()
                    && !value.is_absent()
                {
                    visit(value, column, column + 1);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn blocks<const N: usize>(&self, row: isize, count: usize, x: *const T, results: *mut T) -> usize {
        let zero = T::default();
        for done in (0..count / N).map(|block| block * N) {
            let (row, mut sums) = (row + done as isize, [zero; N]);
            // SAFETY: as in `entries`, and the vector has an element for each column.
            unsafe {
                for &[offset, start] in &*self.diagonals {
                    let (first, start) = (row + offset as isize, row + start as isize);
                    let (values, x) = (self.values.wrapping_offset(start), x.wrapping_offset(first));
                    let term = |nth: usize| {
                        let value = values.wrapping_add(nth).read();
                        let product = value * x.wrapping_add(nth).read();
                        if value.is_absent() { zero } else { product }
                    };
                    if first >= 0 && first as usize + N <= self.width {
                        for (nth, sum) in sums.iter_mut().enumerate() {
                            *sum = *sum + term(nth);
                        }
                    } else if first > -(N as isize) && first < self.width as isize {
                        // Only constant indices leave the sums in registers.
                        let mut terms = [zero; N];
                        let within = (-first).max(0) as usize..N.min((self.width as isize - first) as usize);
                        within.for_each(|nth| terms[nth] = term(nth));
                        for (sum, &term) in sums.iter_mut().zip(&terms) {
                            *sum = *sum + term;
                        }
                    }
                    keep_turns_apart();
                }
                results.add(done).cast::<[T; N]>().write(sums);
            }
        }
        count / N * N
    }
}

struct Dots<P, const N: usize>(PhantomData<P>);

impl<P: Packed, const N: usize> Loop for Dots<P, N> {
    type Args = LookupArgs;

    #[inline(always)]
    unsafe fn run<M: Machine>(args: &LookupArgs) {
        let (matrix, run, [x_step, row_step], stride) = (P::new(args), args.run, args.steps, args.table.stride);
        for lane in (0..args.count).step_by(run) {
            // SAFETY: the lanes of a run have rows and vectors that are these steps apart.
            unsafe {
                let (row, x) = (args.operand::<i64>(0, lane) as isize, args.start::<P::T>(lane));
                let results = args.results.cast::<P::T>().add(lane);
                if (x_step, row_step, stride) == (0, 1, 1) {
                    for nth in matrix.blocks::<N>(row, run, x, results)..run {
                        results.add(nth).write(dot(&matrix, row + nth as isize, x, 1));
                    }
                    continue;
                }
                let mut done = 0;
                if (x_step, row_step) == (1, 0) {
                    strips::<P, N>(&matrix, row, (x, stride), results, &mut done, run);
                    strips::<P, 8>(&matrix, row, (x, stride), results, &mut done, run);
                    strips::<P, 4>(&matrix, row, (x, stride), results, &mut done, run);
                    strips::<P, 2>(&matrix, row, (x, stride), results, &mut done, run);
                }
                for nth in done as isize..run as isize {
                    results.offset(nth).write(dot(&matrix, row + nth * row_step, x.offset(nth * x_step), stride));
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn dot<P: Packed>(matrix: &P, row: isize, x: *const P::T, stride: isize) -> P::T {
    let mut sum = P::T::default();
    // SAFETY: the caller has the row, and a vector with an element for each column.
    unsafe {
        matrix.entries(row, |value, column, _| {
            sum = sum + value * x.offset(column * stride).read();
            // An unrolled loop has two ends to mispredict, and each discards the loads that were under way.
            keep_turns_apart();
        });
    }
    sum
}

/// Multiplies a row by `N` adjacent vectors at a time, from those that are `done`, while so many of `count` are left.
#[inline(always)]
unsafe fn strips<P: Packed, const N: usize>(
    matrix: &P,
    row: isize,
    (x, stride): (*const P::T, isize),
    results: *mut P::T,
    done: &mut usize,
    count: usize,
) {
    while *done + N <= count {
        let (x, mut sums) = (x.wrapping_add(*done), [P::T::default(); N]);
        // SAFETY: the caller has the row, the vectors, and room for their results.
        unsafe {
            matrix.entries(
                row,
                #[inline(always)]
                |value, column, soon| {
                    prefetch(x.wrapping_offset(soon.wrapping_mul(stride)), size_of::<[P::T; N]>());
                    let line = &*x.offset(column * stride).cast::<[P::T; N]>();
                    for (sum, &element) in sums.iter_mut().zip(line) {
                        *sum = *sum + value * element;
                    }
                    keep_turns_apart();
                },
            );
            results.add(*done).cast::<[P::T; N]>().write(sums);
        }
        *done += N;
    }
}
