//! The work on images that doesn't fuse.

mod distance;
mod label;
mod spline;
#[cfg(test)]
mod tests;

use smelta_core::{Backend, Buffer, Components, DType, DistancePass, ImagePrimitives, Result, Spline};

use crate::Gpu;
use crate::prelude::c_type;
use crate::routine::{Builtin, File};
use crate::script::Script;

/// The [`File`] of a kernel, after the file that it shares with its like.
macro_rules! kernel_after {
    ($shared:literal, $entry:literal) => {
        $crate::routine::File {
            entry: $entry,
            text: concat!(include_str!(concat!($shared, ".cl")), include_str!(concat!($entry, ".cl"))),
        }
    };
}
use kernel_after;

// SAFETY, for each `perform`: a script reaches only what its request describes, which the caller vouches for, and what it allocates.
#[allow(unsafe_op_in_unsafe_fn)]
impl ImagePrimitives for Gpu {
    unsafe fn label(&self, components: &Components) -> Result<(Buffer, usize)> {
        let words = label::geometry(components);
        let mut geometry = self.pool().allocate(size_of_val(&words[..]))?;
        self.write(&mut geometry, bytemuck::cast_slice(&words))?;
        let buffers = self.perform(|script| label::label(script, components, (&geometry).into()).map(Some))?;
        let [labels, count] = buffers.map(|buffer| buffer.expect("both are new"));
        let mut bytes = [0; 8];
        self.read(&count, 0, &mut bytes)?;
        Ok((labels, u64::from_le_bytes(bytes) as usize))
    }

    unsafe fn spread_distances(&self, pass: &DistancePass) -> Result<(Buffer, Option<Buffer>)> {
        let [results, places] = self.perform(|script| distance::spread(script, pass))?;
        Ok((results.expect("they are new"), places))
    }

    unsafe fn interpolate(&self, spline: &Spline) -> Result<Buffer> {
        self.perform_one(|script| spline::interpolate(script, spline))
    }
}

/// The widest float of a script's device.
fn real_type(script: &Script) -> DType {
    if script.device.float64 { DType::Float64 } else { DType::Float32 }
}

/// A kernel that has that float as `Real`.
fn with_reals(script: &Script, file: File) -> Builtin {
    Builtin::new(file, script.group_size).typedef("Real", c_type(real_type(script)))
}

/// A parameter that `REAL` of `reals.cl` turns back into the number.
fn real_bits(script: &Script, number: f64) -> usize {
    if script.device.float64 { number.to_bits() as usize } else { (number as f32).to_bits() as usize }
}
