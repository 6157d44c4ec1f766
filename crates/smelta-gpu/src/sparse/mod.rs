//! The work on sparse matrices that doesn't fuse.

mod conjugate_gradients;
#[cfg(test)]
mod tests;

use smelta_core::{Backend, Buffer, Csr, DType, Factors, Result, SparsePrimitives, Triangular};

pub use self::conjugate_gradients::Descent;
use crate::Gpu;
use crate::prelude::{c_type, has_warps};
use crate::primitives::clear;
use crate::routine::{Builtin, Piece, kernel_file};
use crate::script::{Place, Script};

/// The most launches of a substitution between two looks at whether it has ended.
const MAX_LAUNCHES: usize = 64;

impl SparsePrimitives for Gpu {
    unsafe fn count_entries(&self, factors: &Factors) -> Result<Buffer> {
        // SAFETY: the kernel reads the factors, and writes a count for each row.
        unsafe { self.perform_one(|script| count(script, factors)) }
    }

    unsafe fn multiply_rows(&self, factors: &Factors, starts: &Buffer, total: usize) -> Result<[Buffer; 2]> {
        // SAFETY: the kernel writes as many entries in each row as it counted.
        let buffers = unsafe { self.perform(|script| fill(script, factors, starts.into(), total).map(Some))? };
        Ok(buffers.map(|buffer| buffer.expect("they are new")))
    }

    unsafe fn substitute(&self, system: &Triangular) -> Result<Buffer> {
        let size = system.matrix.shape[0] * system.count;
        let x = self.pool().allocate(size * system.dtype.size())?;
        let waits = std::cell::Cell::new(false);
        // SAFETY: each launch has a solution and a stamp for each element of the right sides.
        unsafe {
            let marks = self.perform(|script| {
                let marks = [size, 2].map(|words| {
                    let place = script.allocate(words * size_of::<u32>());
                    clear(script, place, words * size_of::<u32>());
                    place
                });
                waits.set(substitute(script, system, (&x).into(), marks, 1));
                marks.map(Some)
            })?;
            let [stamps, state] = marks.map(|buffer| buffer.expect("they are new"));
            // Each launch solves the first group that is left, at the least.
            let mut launches = 1;
            while !waits.get() {
                let mut last_stuck = [0; 4];
                self.read(&state, 4, &mut last_stuck)?;
                if u32::from_le_bytes(last_stuck) as usize != launches {
                    break;
                }
                let more = launches + 1..=launches + launches.min(MAX_LAUNCHES);
                self.perform(|script| {
                    for launch in more.clone() {
                        substitute(script, system, (&x).into(), [(&stamps).into(), (&state).into()], launch);
                    }
                    []
                })?;
                launches = *more.end();
            }
        }
        Ok(x)
    }
}

fn places(matrix: &Csr) -> [Place; 3] {
    [matrix.starts, matrix.columns, matrix.values].map(Place::from)
}

fn count(script: &mut Script, factors: &Factors) -> Place {
    let counts = script.allocate((factors.left.shape[0] + 1) * size_of::<i64>());
    merge(script, factors, DType::Float32, &[counts]);
    counts
}

fn fill(script: &mut Script, factors: &Factors, starts: Place, total: usize) -> [Place; 2] {
    let [columns, values] = [size_of::<u32>(), factors.dtype.size()].map(|size| script.allocate(total * size));
    // Only unsigned integers are sure to wrap.
    let dtype = if factors.dtype == DType::Int64 { DType::UInt64 } else { factors.dtype };
    merge(script, factors, dtype, &[starts, columns, values]);
    [columns, values]
}

fn merge(script: &mut Script, factors: &Factors, dtype: DType, results: &[Place]) {
    assert!(factors.longest <= Factors::MAX_MERGED);
    let merged = if factors.longest > 16 { Factors::MAX_MERGED } else { factors.longest.next_multiple_of(8) };
    let group_size = script.group_size.min(128);
    let kernel = Builtin::new(kernel_file!("merge_rows"), group_size)
        .define("FILLS", results.len() > 1)
        .define("MERGED", merged)
        .define("IS_COMPLEX", dtype.is_complex())
        .typedef("T", c_type(dtype));
    let (height, places) = (factors.left.shape[0], [&places(&factors.left)[..], &places(&factors.right), results]);
    script.launch(kernel, height.div_ceil(group_size), &places.concat(), &[height]);
}

/// Says whether the groups wait for one another, so that one launch is enough.
fn substitute(script: &mut Script, system: &Triangular, x: Place, [stamps, state]: [Place; 2], launch: usize) -> bool {
    let (Triangular { matrix, is_lower, count, dtype, .. }, group_size) = (*system, script.group_size);
    let waits = script.device.groups_make_progress && has_warps(script.device, group_size);
    let kernel = Builtin::new(kernel_file!("substitute"), group_size)
        .define("WAITS", waits)
        .define("IS_COMPLEX", dtype.is_complex())
        .typedef("T", c_type(dtype))
        .typedef("R", c_type(dtype.real()))
        .uses(Piece::Numbers);
    let places = [&places(&matrix)[..], &[system.diagonal.into(), system.right_sides.into(), x, stamps, state]];
    let height = matrix.shape[0];
    script.launch(
        kernel,
        height.div_ceil(group_size) * count,
        &places.concat(),
        &[height, count, is_lower.into(), launch],
    );
    waits
}
