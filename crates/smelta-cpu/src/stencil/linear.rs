//! Windows whose taps are taken one after another: weighted sums, means and extremes.

use smelta_core::stencil::{Combine, Symmetry, Window};
use smelta_core::{Buffer, DType, Shape};

use super::runs::{Pass, Runs, block, for_keys, lanewise};
use crate::loops::keep_turns_apart;
use crate::vector_math::Float;

/// The earlier passes of a running fold, each of which takes a slot. Together with the last, they share out its taps
/// so that none has over about 16.
pub fn spare_slots(window: &Window) -> usize {
    if window.is_running_fold() && window.count() > 8 { (window.count().ilog(16) as usize).max(1) } else { 0 }
}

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
                    totals = lanewise(totals, block(cell, at), |total, x| total + x * weight);
                }
                for &(cell, image, weight) in paired {
                    keep_turns_apart();
                    let (x, y) = (block::<T, N>(cell, at), block::<T, N>(image, at));
                    let pairs = if is_odd { lanewise(x, y, |x, y| x - y) } else { lanewise(x, y, |x, y| x + y) };
                    totals = lanewise(totals, pairs, |total, pair| total + pair * weight);
                }
                totals
            },
        );
    }
}

/// A mean or an extreme. A long strip is folded in pieces that its neighbours share, and those in longer pieces.
///
/// # Safety
/// As for [`weigh`], with the window's [`spare_slots`].
pub unsafe fn fold(pass: &Pass, window: &Window, spares: &[&Buffer]) {
    let (count, size, axis, passes) = (window.count(), pass.dtype.size(), window.axis(), spare_slots(window));
    let cell = |tap| pass.from.wrapping_add(window.distance(tap, pass.strides) * size);
    // The first `pieces` cells are the folds of `length` taps each, and the others are what those left over.
    let (mut cells, mut pieces, mut length): (Vec<_>, _, _) = (window.taps().map(cell).collect(), count, 1);
    let radix = (count as f64).powf(1.0 / (passes + 1) as f64) as usize;
    for spare in &spares[..passes] {
        (pieces, length) = (pieces / radix, length * radix);
        let (to, mut lengths) = (spare.memory() as *mut u8, Shape::from_slice(pass.lengths));
        lengths[axis] += (pieces - 1) * length;
        // SAFETY: the pieces lie within the window, and their folds in a slot of the same strides.
        unsafe { fold_cells(&Pass { to, lengths: &lengths, ..*pass }, &window.combine, &cells[..radix], 1) };
        let folded = (0..pieces).map(|nth| to.wrapping_add(nth * length * pass.strides[axis] * size).cast_const());
        cells.splice(..pieces * radix, folded);
    }
    // SAFETY: as above.
    unsafe { fold_cells(pass, &window.combine, &cells, count) };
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
                let mut totals = block::<T, N>(cells[0].cast(), at);
                for cell in &cells[1..] {
                    keep_turns_apart();
                    totals = lanewise(totals, block(cell.cast(), at), combine);
                }
                lanewise(totals, totals, |total, _| finish(total))
            },
        );
    }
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
