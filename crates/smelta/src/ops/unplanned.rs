//! Sums that the CPU does at the call although their operands are too large for other small work. The operands are
//! stored and the results are few, so there is nothing to fuse, and a plan would take as long as the loop.

use smelta_core::{DType, Eager, Layout, Values};

use crate::Array;
use crate::graph::Node;
use crate::schedule::limits::MAX_LONE_BYTES;

/// The most terms that one thread adds sooner than several could be given their shares.
const MAX_TERMS: usize = 128 << 10;
/// The fewest results for which the CPU adds up a matrix's lines in place.
const MIN_LINE: usize = 8;

impl Array {
    /// As [`Array::matmul`], if it can be done at the call.
    pub(crate) fn try_multiply_now(&self, other: &Self) -> Option<Self> {
        self.try_multiply_matrices(other).or_else(|| self.try_multiply_with_vector(other))
    }

    fn try_multiply_with_vector(&self, other: &Self) -> Option<Self> {
        let ((eager, left), (_, right)) = (self.terms_on_host()?, other.terms_on_host()?);
        let has_lines =
            |matrix: &Self, axis: usize| matrix.layout().strides[axis] == 1 && matrix.shape()[axis] >= MIN_LINE;
        let (depths, shape, is_in_place) = match (self.shape(), other.shape()) {
            (&[one], &[another]) => ([one, another], &[][..], true),
            (&[_, one], &[another]) => ([one, another], &self.shape()[..1], self.is_in_order() || has_lines(self, 0)),
            (&[one], &[another, _]) => ([one, another], &other.shape()[1..], has_lines(other, 1)),
            _ => return None,
        };
        let (dtype, longest) = (self.dtype(), shape.iter().fold(depths[0], |most, &length| most.max(length)));
        let suits = depths[0] == depths[1] && dtype == other.dtype() && std::ptr::eq(self.runtime(), other.runtime());
        if !(suits && is_in_place && longest * dtype.size() <= MAX_LONE_BYTES) {
            return None;
        }
        // SAFETY: they are matrices or vectors of one type and device that fit, and aren't empty.
        let sums = unsafe { eager.multiply(left, right) }?;
        Some(Self::whole(self.runtime(), Node::computed(dtype, Layout::contiguous(shape), sums)))
    }

    /// How many of its elements are true, if they are bools that can be counted at the call.
    pub(super) fn try_count_true(&self) -> Option<usize> {
        let (eager, bools) = self.terms_on_host().filter(|_| self.dtype() == DType::Bool)?;
        // SAFETY: they are on that device, and there is at least one.
        unsafe { eager.count_true(bools) }
    }

    /// Whether a sum of so many terms would be done at the call, once they are stored.
    pub(crate) fn sums_at_call(&self, terms: usize) -> bool {
        (1..=MAX_TERMS).contains(&terms) && self.is_on_host() && self.runtime().scheduler.eager(0).is_some()
    }

    fn terms_on_host(&self) -> Option<(&dyn Eager, Values<'_>)> {
        let buffer = self.node.buffer.get().filter(|buffer| !buffer.is_shared() && self.sums_at_call(self.size()))?;
        Some((self.runtime().scheduler.eager(0)?, Values::Stored(buffer, self.layout(), self.dtype())))
    }
}
