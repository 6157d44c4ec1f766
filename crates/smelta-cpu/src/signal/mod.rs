//! The work on signals that doesn't fuse.

mod blocks;
mod lanes;
mod polyphase;
mod recursion;

use num_complex::Complex;
use smelta_core::{Buffer, DType, OverlapSave, Polyphase, Recursion, Result, SegmentPowers, SignalPrimitives};

use crate::Cpu;

/// A block and its scratch fit a core's second cache.
const BLOCK_BYTES: usize = 256 << 10;

// SAFETY, for each call: the contract is the same, and the types are the request's.
#[allow(unsafe_op_in_unsafe_fn)]
impl SignalPrimitives for Cpu {
    fn longest_block(&self, dtype: DType) -> usize {
        BLOCK_BYTES / dtype.size()
    }

    unsafe fn overlap_save(&self, request: &OverlapSave) -> Result<Buffer> {
        match request.signals.values.dtype.is_double() {
            true => blocks::overlap_save(self.launch(), &self.plans.double, request),
            false => blocks::overlap_save(self.launch(), &self.plans.single, request),
        }
    }

    unsafe fn segment_powers(&self, request: &SegmentPowers) -> Result<(Buffer, usize)> {
        match request.signals.values.dtype.is_double() {
            true => blocks::segment_powers(self.launch(), &self.plans.double, request),
            false => blocks::segment_powers(self.launch(), &self.plans.single, request),
        }
    }

    unsafe fn polyphase(&self, request: &Polyphase) -> Result<Buffer> {
        match request.signals.values.dtype.is_double() {
            true => polyphase::run::<f64>(self.launch(), request),
            false => polyphase::run::<f32>(self.launch(), request),
        }
    }

    unsafe fn recur(&self, request: &Recursion) -> Result<[Buffer; 2]> {
        assert_eq!(request.signals.values.dtype, request.dtype);
        match request.dtype {
            DType::Float32 => recursion::run::<f32>(self.launch(), request),
            DType::Float64 => recursion::run::<f64>(self.launch(), request),
            DType::Complex64 => recursion::run::<Complex<f32>>(self.launch(), request),
            _ => recursion::run::<Complex<f64>>(self.launch(), request),
        }
    }
}
