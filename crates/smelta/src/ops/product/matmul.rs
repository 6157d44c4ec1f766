//! The matrix product.

use smelta_core::{Class, DType, Reduction, Result, Shape, ShapeText, bail};

use crate::Array;
use crate::graph::{Action, Recipe, Source};
use crate::operand::Input;
use crate::ops::layouts::{broadcast_shapes, check_shape};
use crate::ops::promote::{common_runtime, common_type_of, describe};

impl Array {
    /// The matrix product over the last two axes, with the axes before them broadcast. A vector on
    /// the left counts as a row and one on the right as a column, and the result lacks that axis.
    ///
    /// Views are read where they lie, and element-wise work on the result joins its kernel where it can.
    ///
    /// ```
    /// use smelta::{Array, Device};
    ///
    /// let a = Array::from_slice(&[1.0f32, 2.0, 3.0, 4.0], [2, 2], &Device::default())?;
    /// let b = a.matmul(&a.transpose())? + 0.5;
    /// assert_eq!(b.to_vec::<f32>()?, [5.5, 11.5, 11.5, 25.5]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        if let Some(product) = self.try_multiply_now(other) {
            return Ok(product);
        }
        let operands = [Input::Array(self), Input::Array(other)];
        let runtime = common_runtime("matmul", &operands)?;
        let dtype = common_type_of(&operands, self.device());
        if self.ndim() == 0 || other.ndim() == 0 {
            bail!(Shape, "matmul: each operand needs an axis, and they are {}", describe(&operands));
        }
        let left = if self.ndim() == 1 { self.expand_dims(0)? } else { self.clone() };
        let right = if other.ndim() == 1 { other.expand_dims(1)? } else { other.clone() };
        let ((left_batch, &[rows, depth]), (right_batch, &[right_depth, columns])) =
            (left.matrices(), right.matrices());
        if depth != right_depth {
            bail!(Shape, "matmul: {} don't fit: rows of {depth} meet columns of {right_depth}", describe(&operands));
        }
        let Ok(batch) = broadcast_shapes("matmul", &[left_batch, right_batch]) else {
            bail!(Shape, "matmul: the batch axes of {} don't broadcast", describe(&operands));
        };
        let batch_of = |matrix: [usize; 2]| batch.iter().copied().chain(matrix).collect::<Shape>();
        let shape = batch_of([rows, columns]);
        check_shape("matmul", &shape)?;

        // Times one vector, each element of a formula is read once, so it may as well be computed there.
        let fuses = |factor: &Self, others: usize| {
            others == 1
                && !matches!(dtype, DType::Bool | DType::Float16)
                && factor.layout().footprint() / depth == shape.iter().product::<usize>()
                && factor.is_elementwise()
                && factor.node.try_bypass()
        };
        let product = if depth == 0 || shape.contains(&0) {
            Self::zeros(&shape, dtype, self.device())?
        } else if depth == 1 {
            // A sum starts from +0, so it is never −0.
            let products = left.try_multiply(&right)?;
            if dtype.class() >= Class::Float { products + 0 } else { products }
        } else if fuses(&left, columns) {
            left.try_multiply(right.moveaxis(-1, -2)?)?.fold("matmul", Reduction::Sum, &(-1).into())?
        } else if fuses(&right, rows) {
            left.moveaxis(-1, -2)?.try_multiply(&right)?.fold("matmul", Reduction::Sum, &(-2).into())?
        } else {
            let factor =
                |array: &Self, matrix| array.as_factor(dtype)?.broadcast_to(batch_of(matrix)).map(Source::from);
            let factors = [factor(&left, [rows, depth])?, factor(&right, [depth, columns])?];
            Self::pending(runtime, dtype, &shape, Recipe::new(Action::Product, factors))
        };
        let kept = [(self.ndim() > 1).then_some(rows), (other.ndim() > 1).then_some(columns)];
        Ok(product.reshaped(&batch.iter().copied().chain(kept.into_iter().flatten()).collect::<Shape>()))
    }

    /// NumPy's `dot`: the sums of products over this array's last axis and the last but one of `other`, or its only one.
    /// An array with no axes scales the other.
    ///
    /// ```
    /// use smelta::{Array, Device};
    ///
    /// let x = Array::from_slice(&[1, 2, 3], [3], &Device::default())?;
    /// assert_eq!(x.dot(&x)?.item::<i32>()?, 14);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn dot(&self, other: &Self) -> Result<Self> {
        let axis = other.ndim().saturating_sub(2);
        let (Some(own), Some(others)) = (self.shape().last(), other.shape().get(axis)) else {
            return self.try_multiply(other);
        };
        if own != others {
            let (left, right) = (ShapeText(self.shape()), ShapeText(other.shape()));
            bail!(Shape, "dot: the shapes {left} and {right} don't match: {own} isn't {others}");
        }
        if axis == 0 { self.matmul(other) } else { self.tensordot(other, -1, axis as isize) }
    }

    /// The batch axes and the shape of each matrix.
    fn matrices(&self) -> (&[usize], &[usize; 2]) {
        self.shape().split_last_chunk().expect("it has two axes")
    }

    /// Whether it is a pending element-wise formula.
    fn is_elementwise(&self) -> bool {
        self.node.is_formula() && matches!(*self.node.recipe(), Some(Recipe { action: Action::Apply(_), .. }))
    }

    /// A factor's node is stored whole, so one that has to be computed covers just the distinct elements.
    fn as_factor(&self, dtype: DType) -> Result<Self> {
        if self.dtype() != dtype {
            self.without_repeats().astype(dtype)
        } else if self.node.is_pending() && self.is_part_of_node() {
            Ok(self.without_repeats().copied())
        } else {
            Ok(self.clone())
        }
    }
}
