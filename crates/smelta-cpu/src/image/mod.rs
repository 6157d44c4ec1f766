//! The work on images that doesn't fuse.

mod distance;
mod label;
mod spline;
mod taps;

use smelta_core::{Buffer, Components, DType, DistancePass, ImagePrimitives, Result, Spline};

use crate::Cpu;

impl ImagePrimitives for Cpu {
    unsafe fn label(&self, components: &Components) -> Result<(Buffer, usize)> {
        // SAFETY: the contract is the same.
        unsafe { label::run(self.launch(), components) }
    }

    unsafe fn spread_distances(&self, pass: &DistancePass) -> Result<(Buffer, Option<Buffer>)> {
        let run = if pass.dtype == DType::UInt32 { distance::run::<u32> } else { distance::run::<f64> };
        // SAFETY: the contract is the same.
        unsafe { run(self.launch(), pass) }
    }

    unsafe fn interpolate(&self, spline: &Spline) -> Result<Buffer> {
        assert_eq!(spline.coefficients.dtype, spline.dtype);
        let run = if spline.dtype == DType::Float32 { spline::run::<f32> } else { spline::run::<f64> };
        // SAFETY: the contract is the same.
        unsafe { run(self.launch(), spline) }
    }
}
