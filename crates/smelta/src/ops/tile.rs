//! Repeating a whole array.

use smelta_core::{Layout, Result, Shape};

use super::layouts::check_shape;
use crate::Array;

impl Array {
    /// Repeats the whole array along each axis. The shorter of its shape and `repetitions` gains leading ones.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let tiled = Array::from_slice(&[1, 2], [2], &Device::cpu())?.tile([2, 2])?;
    /// assert_eq!((tiled.shape(), tiled.to_vec::<i32>()?), (&[2, 4][..], vec![1, 2, 1, 2, 1, 2, 1, 2]));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn tile(&self, repetitions: impl AsRef<[usize]>) -> Result<Self> {
        let rank = self.ndim().max(repetitions.as_ref().len());
        let widened = |lengths: &[usize]| Shape::from_vec([&vec![1; rank - lengths.len()], lengths].concat());
        let (own, counts) = (widened(self.shape()), widened(repetitions.as_ref()));
        let shape: Shape = own.iter().zip(&counts).map(|(length, &count)| length.saturating_mul(count)).collect();
        check_shape("tile", &shape)?;
        if shape.contains(&0) {
            return Self::zeros(shape, self.dtype(), self.device());
        }
        // Each count is a broadcast axis just outside the one that it repeats. Axes of length 1 would only use up the rank.
        let source = self.reshaped(&own);
        let axes = source.layout().axes().zip(counts).flat_map(|(axis, count)| [(count, 0), axis]);
        let (lengths, strides) = axes.filter(|&(length, _)| length > 1).unzip();
        let spread = Layout { shape: lengths, strides, offset: source.layout().offset };
        check_shape("tile", &spread.shape)?;
        Ok(source.with_layout(spread).reshaped(&shape))
    }
}
