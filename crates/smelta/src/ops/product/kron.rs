//! The Kronecker product.

use smelta_core::{Result, Shape};

use crate::Array;
use crate::operand::Input;
use crate::ops::layouts::check_shape;
use crate::ops::promote::common_runtime;

impl Array {
    /// The Kronecker product: a block for each element, which is that element times `other`.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1, 10], [2], &Device::cpu())?;
    /// assert_eq!(x.kron(&(&x + 1))?.to_vec::<i32>()?, [2, 11, 20, 110]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn kron(&self, other: &Self) -> Result<Self> {
        common_runtime("kron", &[Input::Array(self), Input::Array(other)])?;
        let rank = self.ndim().max(other.ndim());
        let (mut outer, mut inner, mut shape) = (Shape::new(), Shape::new(), Shape::new());
        for axis in 0..rank {
            let [blocks, within] =
                [self, other].map(|x| (axis + x.ndim()).checked_sub(rank).map_or(1, |own| x.shape()[own]));
            shape.push(blocks.saturating_mul(within));
            // Axes of length 1 would only use up the rank.
            for lengths in [(blocks, 1), (1, within)].into_iter().filter(|&lengths| lengths != (1, 1)) {
                outer.push(lengths.0);
                inner.push(lengths.1);
            }
        }
        check_shape("kron", &shape)?;
        check_shape("kron", &outer)?;
        Ok(self.reshaped(&outer).try_multiply(other.reshaped(&inner))?.reshaped(&shape))
    }
}
