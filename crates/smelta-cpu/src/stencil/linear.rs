//! Windows whose taps are taken one after another: weighted sums, means and extremes.

use smelta_core::stencil::{Combine, Symmetry, Window};
use smelta_core::{DType, Shape};

use super::runs::{Pass, Runs, for_keys};
use crate::loops::keep_turns_apart;
use crate::vector_math::Float;

/// A running fold of this many taps takes two passes.
const LONG_STRIP: usize = 9;

/// # Safety
/// The pass is as its type says, for this window.
pub unsafe fn weigh(pass: &Pass, window: &Window, weights: &[u64], symmetry: Option<Symmetry>) {
    // SAFETY: as the caller promises.
    unsafe {
        match pass.dtype {
            DType::Float32 => weigh_as::<f32, 64>(pass, window, weights, symmetry),
            _ => weigh_as::<f64, 32>(pass, window, weights, symmetry),
        }
    }
}

unsafe fn weigh_as<T: Float, const N: usize>(
    pass: &Pass,
    window: &Window,
    weights: &[u64],
    symmetry: Option<Symmetry>,
) {
    let cell = |tap| pass.from.cast::<T>().wrapping_add(window.distance(tap, pass.strides));
    let term = |(tap, &weight)| (cell(tap), cell(window.mirror_image(tap)), T::of(f64::from_bits(weight)));
    let terms: Vec<_> = window.taps().zip(weights).map(term).collect();
    let (single, paired) = terms.split_at(symmetry.map_or(terms.len(), |_| window.strips[0].length));
    let is_odd = symmetry == Some(Symmetry::Odd);
    // SAFETY: each tap's block lies in its slot.
    unsafe {
        each_block::<T, N>(
            pass,
            #[inline(always)]
            move |at| {
                let mut totals = [T::of(0.0); N];
                for &(cell, _, weight) in single {
                    keep_turns_apart();
                    let x = block::<T, N>(cell, at);
                    (0..N).for_each(|lane| totals[lane] = totals[lane] + x[lane] * weight);
                }
                for &(cell, image, weight) in paired {
                    keep_turns_apart();
                    let (x, y) = (block::<T, N>(cell, at), block::<T, N>(image, at));
                    match is_odd {
                        true => (0..N).for_each(|lane| totals[lane] = totals[lane] + (x[lane] - y[lane]) * weight),
                        false => (0..N).for_each(|lane| totals[lane] = totals[lane] + (x[lane] + y[lane]) * weight),
                    }
                }
                totals
            },
        );
    }
}

/// A mean or an extreme. A long strip is folded in pieces of about its square root, which its neighbours share.
///
/// # Safety
/// As for [`weigh`]. A running fold has a `spare` slot.
pub unsafe fn fold(pass: &Pass, window: &Window, spare: *mut u8) {
    let (count, size, axis) = (window.count(), pass.dtype.size(), window.axis());
    let cell = |tap| pass.from.wrapping_add(window.distance(tap, pass.strides) * size);
    let mut cells: Vec<_> = window.taps().map(cell).collect();
    // SAFETY: the pieces lie within the window, and their folds in a slot of the same strides.
    unsafe {
        if window.is_running_fold() && count >= LONG_STRIP {
            let (piece, mut lengths) = (count.isqrt(), Shape::from_slice(pass.lengths));
            let pieces = count / piece;
            lengths[axis] += (pieces - 1) * piece;
            fold_cells(&Pass { to: spare, lengths: &lengths, ..*pass }, &window.combine, &cells[..piece], 1);
            let folded =
                (0..pieces).map(|nth| spare.wrapping_add(nth * piece * pass.strides[axis] * size).cast_const());
            cells.splice(..pieces * piece, folded);
        }
        fold_cells(pass, &window.combine, &cells, count);
    }
}

/// A sum is divided by `divisor`.
unsafe fn fold_cells(pass: &Pass, combine: &Combine, cells: &[*const u8], divisor: usize) {
    unsafe fn mean<T: Float, const N: usize>(pass: &Pass, cells: &[*const u8], divisor: usize) {
        let divisor = T::of(divisor as f64);
        // SAFETY: as the caller promises.
        unsafe { reduce::<T, N>(pass, cells, |x, y| x + y, move |total| total / divisor) }
    }
    unsafe fn extreme<T: Ord + Copy, const N: usize>(pass: &Pass, cells: &[*const u8], combine: &Combine) {
        // SAFETY: as the caller promises.
        unsafe {
            match combine {
                Combine::Min => reduce::<T, N>(pass, cells, T::min, |least| least),
                _ => reduce::<T, N>(pass, cells, T::max, |greatest| greatest),
            }
        }
    }
    // SAFETY: as the caller promises.
    unsafe {
        match pass.dtype {
            DType::Float32 => mean::<f32, 64>(pass, cells, divisor),
            DType::Float64 => mean::<f64, 32>(pass, cells, divisor),
            _ => for_keys!(pass.dtype, extreme(pass, cells, combine)),
        }
    }
}

unsafe fn reduce<T: Copy, const N: usize>(
    pass: &Pass,
    cells: &[*const u8],
    combine: impl Fn(T, T) -> T + Copy,
    finish: impl Fn(T) -> T + Copy,
) {
    // SAFETY: each cell's block lies in its slot.
    unsafe {
        each_block::<T, N>(
            pass,
            #[inline(always)]
            move |at| {
                let mut totals = *block::<T, N>(cells[0].cast(), at);
                for cell in &cells[1..] {
                    keep_turns_apart();
                    let x = block::<T, N>(cell.cast(), at);
                    totals.iter_mut().zip(x).for_each(|(total, &x)| *total = combine(*total, x));
                }
                totals.iter_mut().for_each(|total| *total = finish(*total));
                totals
            },
        );
    }
}

#[inline(always)]
unsafe fn block<'a, T, const N: usize>(cell: *const T, at: usize) -> &'a [T; N] {
    // SAFETY: as the caller promises.
    unsafe { &*cell.add(at).cast() }
}

/// Stores what `compute` gives for the position of each block. One that overruns its run is overwritten by the next.
#[inline(always)]
unsafe fn each_block<T, const N: usize>(pass: &Pass, compute: impl Fn(usize) -> [T; N]) {
    let (runs, to) = (Runs::new(pass.lengths, pass.strides, pass.dtype), pass.to.cast::<T>());
    pass.simd.vectorize(
        #[inline(always)]
        move || {
            for &start in &runs.starts {
                for at in (start..start + runs.length).step_by(N) {
                    // SAFETY: the slot has room for a block past any row.
                    unsafe { to.add(at).cast::<[T; N]>().write(compute(at)) };
                }
            }
        },
    );
}
