//! Products of vectors. They are formulas, so they fuse with what is around them.

use smelta_core::{DType, Result, bail};

use crate::Array;
use crate::operand::Input;
use crate::ops::axes::resolve_axis;
use crate::ops::layouts;
use crate::ops::promote::{common_runtime, common_type_of, describe};

impl Array {
    /// The dot products of the vectors along `axis` of each array, with this one's conjugated. The other axes
    /// broadcast, and the type is that of `self * other`.
    ///
    /// ```
    /// use smelta::{Array, Device};
    ///
    /// let x = Array::from_slice(&[1, 2, 3, 4], [2, 2], &Device::default())?;
    /// assert_eq!(x.vecdot(&x, -1)?.to_vec::<i32>()?, [5, 25]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn vecdot(&self, other: &Self, axis: isize) -> Result<Self> {
        let are_real_vectors = (self.ndim(), other.ndim()) == (1, 1) && !self.dtype().is_complex();
        if are_real_vectors
            && matches!(axis, -1 | 0)
            && let Some(product) = self.try_multiply_now(other)
        {
            return Ok(product);
        }
        let operands = [Input::Array(self), Input::Array(other)];
        let dtype = common_type_of(&operands, &common_runtime("vecdot", &operands)?.device);
        let summed = if dtype == DType::Float16 { DType::Float32 } else { dtype };
        let vectors = |x: &Self| x.moveaxis(resolve_axis("vecdot", axis, x.ndim())? as isize, -1)?.astype(summed);
        let (left, right) = (vectors(self)?, vectors(other)?);
        if left.shape().last() != right.shape().last() {
            bail!(Shape, "vecdot: {} differ in length along axis {axis}", describe(&operands));
        }
        if layouts::broadcast_shapes("vecdot", &[left.shape(), right.shape()]).is_err() {
            bail!(Shape, "vecdot: the other axes of {} don't broadcast together", describe(&operands));
        }
        let terms = left.conjugated().try_multiply(right)?;
        if dtype == DType::Bool { terms.any(-1) } else { terms.sum(-1)?.astype(dtype) }
    }

    /// The matrix of the products of each element of this array with each of `other`, in row-major order.
    ///
    /// ```
    /// use smelta::{Array, Device};
    ///
    /// let x = Array::from_slice(&[1, 10], [2], &Device::default())?;
    /// assert_eq!(x.outer(&x)?.to_vec::<i32>()?, [1, 10, 10, 100]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn outer(&self, other: &Self) -> Result<Self> {
        common_runtime("outer", &[Input::Array(self), Input::Array(other)])?;
        layouts::check_shape("outer", &[self.size(), other.size()])?;
        self.reshaped(&[self.size(), 1]).try_multiply(other.flattened())
    }
}
