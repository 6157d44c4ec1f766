//! Differences of neighbours.

use smelta_core::{Class, DType, Result, Shape, ShapeText, bail};

use super::axes::resolve_axis;
use super::promote::common_runtime;
use crate::operand::Input;
use crate::{Array, concat};

impl Array {
    /// The differences of neighbours along an axis, taken `n` times. For bools, a difference is whether the two differ.
    ///
    /// `prepend` and `append` are joined on first, unless `n` is 0. One with no axes stands for a whole slice.
    ///
    /// ```
    /// # use smelta::{Array, Device, s};
    /// let x = Array::from_slice(&[1, 4, 9], [3], &Device::cpu())?;
    /// assert_eq!(x.diff(1, 0, None, None)?.to_vec::<i32>()?, [3, 5]);
    /// assert_eq!(x.diff(1, 0, None, Some(&x.slice(s![0])?))?.to_vec::<i32>()?, [3, 5, -8]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn diff(&self, n: usize, axis: isize, prepend: Option<&Self>, append: Option<&Self>) -> Result<Self> {
        let place = resolve_axis("diff", axis, self.ndim())?;
        if n == 0 {
            return Ok(self.clone());
        }
        let pieces = [prepend, Some(self), append].into_iter().flatten().map(|piece| self.fit_end(piece, place));
        let joined = concat(pieces.collect::<Result<Vec<_>>>()?, axis)?;
        (0..n.min(joined.shape()[place])).try_fold(joined, |x, _| {
            let [earlier, later] = [0, 1].map(|start| x.narrowed(place, start, x.shape()[place] - 1, 1));
            if x.dtype() == DType::Bool { later.try_not_equal(earlier) } else { later.try_subtract(earlier) }
        })
    }

    /// The differences of neighbours in the flattened array, between the elements of `first` and `last`.
    /// Those take its type, and mustn't be of a higher kind.
    ///
    /// ```
    /// # use smelta::{Array, Device, s};
    /// let x = Array::from_slice(&[1, 4, 9], [3], &Device::cpu())?;
    /// assert_eq!(x.ediff1d(Some(&x.slice(s![0])?), None)?.to_vec::<i32>()?, [1, 3, 5]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn ediff1d(&self, first: Option<&Self>, last: Option<&Self>) -> Result<Self> {
        let dtype = self.dtype();
        if dtype == DType::Bool {
            bail!(DType, "ediff1d: bools can't be subtracted; diff says whether they differ");
        }
        let kinds = [Class::Bool, Class::Unsigned, Class::Signed, Class::Float, Class::Complex];
        let kind = |dtype: DType| kinds.iter().position(|&class| class == dtype.class());
        let end = |end: &Self| {
            if kind(end.dtype()) > kind(dtype) {
                bail!(DType, "ediff1d: an end of {} can't become {dtype}", end.dtype());
            }
            end.flattened().astype(dtype)
        };
        let differences = self.flattened().diff(1, 0, None, None);
        concat([first.map(end), Some(differences), last.map(end)].into_iter().flatten().collect::<Result<Vec<_>>>()?, 0)
    }

    fn fit_end(&self, end: &Self, axis: usize) -> Result<Self> {
        common_runtime("diff", &[Input::Array(self), Input::Array(end)])?;
        let mut shape = Shape::from_slice(self.shape());
        shape[axis] = end.shape().get(axis).copied().unwrap_or(1);
        if end.ndim() > 0 && end.shape() != &shape[..] {
            let (own, other) = (ShapeText(end.shape()), ShapeText(self.shape()));
            bail!(Shape, "diff: an end of shape {own} doesn't match the shape {other} outside axis {axis}");
        }
        end.broadcast_to(shape)
    }
}
