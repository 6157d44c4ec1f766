//! Filters that combine the elements in a window around each place.

use std::ops::Range;

use smallvec::SmallVec;

use crate::{Bits, Shape, Strides};

/// What stands past the ends of `a b c d`. The pattern repeats as far as need be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Boundary {
    /// `c b a | a b c d`
    Reflect,
    /// `d c b | a b c d`
    Mirror,
    /// `a a a | a b c d`
    Nearest,
    /// The window's constant.
    Constant,
}

impl Boundary {
    /// The index within an axis whose element stands at `index`, unless the constant does.
    pub fn source(self, index: isize, length: usize) -> Option<isize> {
        let last = length as isize - 1;
        match self {
            Self::Reflect => Some(index.rem_euclid(2 * last + 2)).map(|phase| phase.min(2 * last + 1 - phase)),
            Self::Mirror => Some(index.rem_euclid((2 * last).max(1))).map(|phase| phase.min(2 * last - phase)),
            Self::Nearest => Some(index.clamp(0, last)),
            Self::Constant => (0..=last).contains(&index).then_some(index),
        }
    }
}

/// A box that slides over an array, the places in it that count, and how their elements are combined.
/// The result has the input's type.
#[derive(Clone, Debug, Hash)]
pub struct Window {
    /// The box's length along each axis. At least one is over 1.
    pub sizes: Shape,
    /// The result at `i` comes of the box that starts at `i - before`.
    pub before: Strides,
    /// For each axis, what stands past its ends, if the box ever crosses them. Unless that is a constant, the
    /// result is as long as the input, and the box covers the result's own place.
    pub boundaries: SmallVec<[Option<Boundary>; 4]>,
    /// The element for [`Boundary::Constant`].
    pub constant: Bits,
    /// The places that count, which are called *taps*, in the order in which they are combined. There is at least one.
    pub strips: Vec<Strip>,
    /// What is made of their elements.
    pub combine: Combine,
}

/// Taps that follow one another along the [axis](Window::axis) of their window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Strip {
    /// The row-major position of the first in the box.
    pub first: usize,
    /// How many there are.
    pub length: usize,
}

/// The first two take float32 or float64, and the rest take unsigned integers.
#[derive(Clone, Debug, Hash)]
pub enum Combine {
    /// The sum of each element times its weight.
    Weighted {
        /// The bits of a float64 for each tap.
        weights: Vec<u64>,
        /// With one, each tap after the first strip stands for its mirror image too.
        symmetry: Option<Symmetry>,
    },
    /// The mean of a single strip.
    Mean,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// The one that so many others come before in order.
    Rank(usize),
}

/// Whether the element at a tap's mirror image is added or subtracted before the weight is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Symmetry {
    Even,
    Odd,
}

impl Window {
    /// The last axis along which the box is longer than 1.
    pub fn axis(&self) -> usize {
        self.sizes.iter().rposition(|&size| size > 1).expect("a window has several places")
    }

    /// The number of taps.
    pub fn count(&self) -> usize {
        self.strips.iter().map(|strip| strip.length).sum()
    }

    /// The row-major position in the box of each tap.
    pub fn taps(&self) -> impl Iterator<Item = usize> {
        self.strips.iter().flat_map(|strip| strip.first..strip.first + strip.length)
    }

    /// The position that is opposite another through the centre of the box.
    pub fn mirror_image(&self, position: usize) -> usize {
        self.sizes.iter().product::<usize>() - 1 - position
    }

    /// How far a position lies from the first, in an array with these strides.
    pub fn distance(&self, mut position: usize, strides: &[usize]) -> usize {
        let mut distance = 0;
        for (size, stride) in self.sizes.iter().zip(strides).rev() {
            distance += position % size * stride;
            position /= size;
        }
        distance
    }

    /// Whether it folds one strip with no weights, so that neighbours can share most of their work.
    pub fn is_running_fold(&self) -> bool {
        self.strips.len() == 1 && matches!(self.combine, Combine::Mean | Combine::Min | Combine::Max)
    }

    /// How far before and after its own index a result's elements may lie along an axis. What is reflected
    /// past one end comes from as far on the other side.
    pub fn reach(&self, axis: usize) -> Range<isize> {
        let (before, after) = (self.before[axis], self.sizes[axis] as isize - 1 - self.before[axis]);
        match self.boundaries[axis] {
            Some(Boundary::Reflect | Boundary::Mirror) => -before.max(after)..before.max(after),
            _ => -before..after,
        }
    }

    /// The same window over just some of the axes. Along the others it doesn't move.
    #[must_use]
    pub fn select_axes(&self, axes: &[usize]) -> Self {
        Self {
            sizes: axes.iter().map(|&axis| self.sizes[axis]).collect(),
            before: axes.iter().map(|&axis| self.before[axis]).collect(),
            boundaries: axes.iter().map(|&axis| self.boundaries[axis]).collect(),
            ..self.clone()
        }
    }

    /// Roughly the instructions for each result.
    pub fn cost(&self) -> usize {
        let count = self.count();
        match self.combine {
            Combine::Weighted { symmetry: Some(_), .. } => 2 * count,
            Combine::Rank(_) => count * (count.ilog2() as usize).pow(2) / 4,
            _ if self.is_running_fold() => 3 + count / 4,
            _ => count,
        }
    }
}
