//! Substitution in a triangular system. Each row waits for earlier ones, so only right sides are shared among threads.

use std::ops::Sub;

use num_complex::Complex;
use smelta_core::interrupt::Watch;
use smelta_core::{Backend, Buffer, Result, Triangular};

use super::Arrays;
use crate::loops::sparse::Number;
use crate::{Cpu, Shared, Team};

/// The right sides that share a pass over the matrix.
const TOGETHER: usize = 16;

pub trait Field: Number + Sub<Output = Self> {
    fn over(self, divisor: Self) -> Self;
}

macro_rules! fields {
    ($($real:ty),+) => {$(
        impl Field for $real {
            fn over(self, divisor: Self) -> Self {
                self / divisor
            }
        }

        impl Field for Complex<$real> {
            /// Scaling first keeps the divisor's square in range.
            fn over(self, divisor: Self) -> Self {
                let size = divisor.re.abs().max(divisor.im.abs());
                self.unscale(size) / divisor.unscale(size)
            }
        }
    )+};
}
fields!(f32, f64);

/// # Safety
/// As for [`substitute`](smelta_core::SparsePrimitives::substitute), with values of the type `T`.
pub unsafe fn substitute<T: Field>(cpu: &Cpu, system: &Triangular) -> Result<Buffer> {
    let (Triangular { matrix, is_lower, count, .. }, height, watch) =
        (*system, system.matrix.shape[0], Watch::default());
    let buffer = cpu.pool().allocate(height * count * size_of::<T>())?;
    let [x, right_sides, diagonal] = [&buffer, system.right_sides, system.diagonal].map(Shared::<T>::from);
    let matrix = Arrays::<T>::of(&matrix);
    // SAFETY: each task has columns of its own, and reads only the rows of them that it has written.
    Team::of(cpu).pieces(count, TOGETHER, &|sides| unsafe {
        for done in (0..height).take_while(|done| done % (1 << 16) != 0 || !watch.should_stop()) {
            let nth = if is_lower { done } else { height - 1 - done };
            let (columns, values) = matrix.row(nth);
            let entries = columns.iter().map(|&column| column as usize).zip(values);
            for side in sides.clone() {
                let less = |rest: T, (column, &value): (usize, &T)| rest - value * *x.at(column * count + side);
                let given = *right_sides.at(nth * count + side);
                // The latest solution is needed last.
                let rest = match is_lower {
                    true => entries.clone().take_while(|&(column, _)| column < nth).fold(given, less),
                    false => entries.clone().rev().take_while(|&(column, _)| column > nth).fold(given, less),
                };
                x.at(nth * count + side).write(rest.over(*diagonal.at(nth)));
            }
        }
    });
    watch.finish().map(|()| buffer)
}
