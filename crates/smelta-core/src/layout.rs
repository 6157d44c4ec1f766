//! Views as index arithmetic.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use crate::{Result, bail};

/// The most axes in an array.
pub const MAX_RANK: usize = 32;
/// The most elements in an array, so that bytes and positions never overflow.
const MAX_SIZE: usize = isize::MAX as usize / 32;

/// Refuses a shape with too many axes or elements.
pub fn check_shape(name: &str, shape: &[usize]) -> Result<()> {
    if shape.len() > MAX_RANK {
        bail!(Shape, "{name}: {} axes are more than the limit of {MAX_RANK}", shape.len());
    }
    let size = shape.iter().try_fold(1usize, |size, &extent| size.checked_mul(extent.max(1)));
    if size.is_none_or(|size| size > MAX_SIZE) {
        bail!(Shape, "{name}: the shape {} has more than the limit of {MAX_SIZE} elements", ShapeText(shape));
    }
    Ok(())
}

/// The length of each axis.
pub type Shape = SmallVec<[usize; 4]>;
/// The step along each axis, in elements.
pub type Strides = SmallVec<[isize; 4]>;

/// Maps an index within `shape` to the position `offset + Σ index × stride`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Layout {
    pub shape: Shape,
    pub strides: Strides,
    pub offset: isize,
}

impl Clone for Layout {
    /// Every recorded operation clones a layout, and `SmallVec::clone` goes element by element.
    #[inline]
    fn clone(&self) -> Self {
        Self { shape: copy_of(&self.shape), strides: copy_of(&self.strides), offset: self.offset }
    }
}

#[inline]
fn copy_of<T: Copy + Default>(values: &[T]) -> SmallVec<[T; 4]> {
    match values.len() {
        length @ ..=4 => {
            SmallVec::from_buf_and_len(std::array::from_fn(|nth| values.get(nth).copied().unwrap_or_default()), length)
        }
        _ => SmallVec::from_slice(values),
    }
}

impl Layout {
    /// Row-major order.
    #[inline]
    pub fn contiguous(shape: &[usize]) -> Self {
        let step = |axis: usize| shape.iter().skip(axis + 1).map(|&extent| extent.max(1) as isize).product();
        // Made in registers, it can be moved at once. A `SmallVec` that is filled in place stalls the next move.
        let strides = match shape.len() {
            rank @ ..=4 => Strides::from_buf_and_len([step(0), step(1), step(2), 1], rank),
            rank => (0..rank).map(step).collect(),
        };
        Self { shape: copy_of(shape), strides, offset: 0 }
    }

    /// The number of indices.
    #[inline]
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// Each axis's length and stride.
    #[inline]
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    /// The number of positions reached: the size, less what broadcasting repeats.
    #[inline]
    pub fn footprint(&self) -> usize {
        self.axes().map(|(extent, stride)| if stride == 0 { extent.min(1) } else { extent }).product()
    }

    /// The lowest and highest positions reached by a layout that isn't empty.
    #[inline]
    pub fn span(&self) -> (isize, isize) {
        self.axes().fold((self.offset, self.offset), |(low, high), (extent, stride)| {
            let reach = (extent as isize - 1) * stride;
            (low + reach.min(0), high + reach.max(0))
        })
    }

    /// Whether it reaches consecutive positions in row-major order.
    pub fn is_contiguous(&self) -> bool {
        self.size() == 0 || matches!(self.runs()[..], [] | [(_, 1)])
    }

    /// The axes from last to first, less those of length 1, with each run that steps evenly merged.
    fn runs(&self) -> SmallVec<[(usize, isize); 4]> {
        let mut runs = SmallVec::<[(usize, isize); 4]>::new();
        for (extent, stride) in self.axes().rev().filter(|&(extent, _)| extent != 1) {
            match runs.last_mut() {
                Some((length, step)) if *length as isize * *step == stride => *length *= extent,
                _ => runs.push((extent, stride)),
            }
        }
        runs
    }

    /// Repeats it over `shape`, if NumPy's broadcasting allows.
    pub fn broadcast_to(&self, shape: &[usize]) -> Option<Self> {
        let added = shape.len().checked_sub(self.shape.len())?;
        let mut strides: Strides = smallvec![0; added];
        for ((extent, stride), &wanted) in self.axes().zip(&shape[added..]) {
            strides.push(if extent == wanted { stride } else { (extent == 1).then_some(0)? });
        }
        Some(Self { shape: Shape::from_slice(shape), strides, offset: self.offset })
    }

    /// Keeps the given axes, in the given order. Any other stays at its first index.
    pub fn select_axes(&self, axes: impl IntoIterator<Item = usize>) -> Self {
        let (shape, strides) = axes.into_iter().map(|axis| (self.shape[axis], self.strides[axis])).unzip();
        Self { shape, strides, offset: self.offset }
    }

    /// Keeps `count` indices of `axis`, from `start`, `step` apart.
    pub fn narrow(&mut self, axis: usize, start: usize, count: usize, step: isize) {
        if count > 0 {
            self.offset += start as isize * self.strides[axis];
        }
        if count > 1 {
            self.strides[axis] *= step;
        }
        self.shape[axis] = count;
    }

    /// The same positions in the same order under another shape of the same size, if strides can say so.
    pub fn reshape(&self, shape: &[usize]) -> Option<Self> {
        let reshaped = Self::contiguous(shape);
        if self.size() == 0 { Some(reshaped) } else { self.compose(&reshaped) }
    }

    /// The layout that applies `outer`, takes the position as a row-major index within
    /// `self.shape`, and applies `self`. There is none where a step of `outer` would carry from
    /// one run of axes to the next.
    pub fn compose(&self, outer: &Self) -> Option<Self> {
        let runs = self.runs();
        let digits = |mut position: isize| {
            runs.iter().map(move |&(length, _)| {
                let digit = position % length as isize;
                position /= length as isize;
                digit
            })
        };
        let position = |flat| digits(flat).zip(&runs).map(|(digit, &(_, step))| digit * step).sum::<isize>();
        let mut ranges: SmallVec<[(isize, isize); 4]> = digits(outer.offset).map(|digit| (digit, digit)).collect();
        for (extent, stride) in outer.axes() {
            for ((low, high), digit) in ranges.iter_mut().zip(digits(stride)) {
                *(if digit < 0 { low } else { high }) += digit * (extent as isize - 1);
            }
        }
        let fits = ranges.iter().zip(&runs).all(|(&(low, high), &(length, _))| low >= 0 && high < length as isize);
        fits.then(|| Self {
            shape: outer.shape.clone(),
            strides: outer.axes().map(|(extent, stride)| if extent == 1 { 0 } else { position(stride) }).collect(),
            offset: self.offset + position(outer.offset),
        })
    }
}

/// Shows a shape as Python shows a tuple.
pub struct ShapeText<'a, T = usize>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for ShapeText<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extents: Vec<_> = self.0.iter().map(T::to_string).collect();
        write!(f, "({}{})", extents.join(", "), if extents.len() == 1 { "," } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn positions(layout: &Layout) -> Vec<isize> {
        layout.axes().fold(vec![layout.offset], |starts, (extent, stride)| {
            starts.iter().flat_map(|start| (0..extent as isize).map(move |i| start + i * stride)).collect()
        })
    }

    /// Every transpose, flip and stepped slice of a contiguous layout.
    fn views(shape: &[usize; 3]) -> Vec<Layout> {
        let mut views = Vec::new();
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let whole = Layout::contiguous(shape).select_axes(order);
            for axis in 0..3 {
                let extent = whole.shape[axis];
                for (start, count, step) in [(0, extent, 1), (extent - 1, extent, -1), (1, extent / 2, 2)] {
                    views.push(whole.clone());
                    views.last_mut().unwrap().narrow(axis, start, count, step);
                }
            }
        }
        views
    }

    #[test]
    fn a_composed_layout_reaches_what_the_two_reach_in_turn() {
        for inner in views(&[2, 4, 6]).into_iter().filter(|inner| inner.size() == 48) {
            let own_shape: [usize; 3] = inner.shape[..].try_into().unwrap();
            for shape in [own_shape, [4, 3, 4], [2, 2, 12]] {
                for outer in views(&shape) {
                    let inner_positions = positions(&inner);
                    let expected: Vec<_> = positions(&outer).iter().map(|&at| inner_positions[at as usize]).collect();
                    match inner.compose(&outer) {
                        Some(composed) => assert_eq!(positions(&composed), expected),
                        None => assert_ne!(shape, own_shape, "only a reshape can fail to compose"),
                    }
                }
            }
        }
    }
}
