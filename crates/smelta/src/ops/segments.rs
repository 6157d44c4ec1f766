//! Reductions over segments of different lengths.
//!
//! One index of a kernel folds one short segment. A long one is its two ragged ends and a segment of the totals of
//! whole blocks, and so on up. So no index has more than some hundreds of elements to fold, however the lengths vary.

use smelta_core::{DType, IndexedAxis, Layout, Lookup, MAX_RANK, Reduction, Result};

use super::apply::apply;
use crate::operand::Input;
use crate::{Array, try_where};

/// The elements in a block, as a power of two.
const BLOCK_BITS: usize = 5;
const BLOCK: usize = 1 << BLOCK_BITS;

impl Array {
    /// Folds `counts` elements along an axis from each of `starts`, in this array's type. Both are int64 vectors of one
    /// length, and the segments, which may overlap, are within the axis. An empty one gives the identity.
    pub(crate) fn reduce_segments(&self, op: Reduction, axis: usize, starts: &Self, counts: &Self) -> Result<Self> {
        let mut shape = self.layout().shape.clone();
        shape[axis] = starts.size();
        if self.size() == 0 || starts.size() == 0 {
            return Self::full(shape, Input::Scalar(op.identity(self.dtype())), self.dtype(), self.device());
        }
        if self.ndim() == MAX_RANK {
            // The blocks need an axis of their own.
            let [outer, inner] = [&shape[..axis], &shape[axis + 1..]].map(|lengths| lengths.iter().product());
            let lines = self.reshaped(&[outer, self.shape()[axis], inner]);
            return Ok(lines.reduce_segments(op, 1, starts, counts)?.reshaped(&shape));
        }
        let longest = *counts.range_within(0..=2 * BLOCK as i128)?.end();
        let mut aligned = vec![1; self.ndim() - axis];
        aligned[0] = starts.size();
        let (starts, ends) = (starts.reshaped(&aligned), starts.try_add(counts)?.reshaped(&aligned));
        let values = if self.dtype() == DType::Float16 { self.astype(DType::Float32)? } else { self.as_table() };
        values.fold_between(op, axis, [&starts, &ends], longest as usize)?.astype(self.dtype())
    }

    fn fold_between(&self, op: Reduction, axis: usize, [starts, ends]: [&Self; 2], longest: usize) -> Result<Self> {
        let table = IndexedAxis { length: self.shape()[axis], stride: self.layout().strides[axis] };
        let fold = |starts: &Self, ends: &Self| {
            let mut tables = self.layout().clone();
            (tables.shape[axis], tables.strides[axis]) = (starts.size(), 0);
            self.look_up(Lookup::Fold(op), tables, table, &[starts, ends])
        };
        if longest.min(table.length) <= 2 * BLOCK {
            return Ok(fold(starts, ends));
        }
        let mut blocks: Layout = self.layout().clone();
        (blocks.shape[axis], blocks.strides[axis]) = (table.length / BLOCK, table.stride * BLOCK as isize);
        blocks.shape.insert(axis + 1, BLOCK);
        blocks.strides.insert(axis + 1, table.stride);
        let totals = self.with_layout(blocks).fold(op.name(), op, &(axis as isize + 1).into())?;

        let (first, last) = ((starts + (BLOCK - 1)) >> BLOCK_BITS, ends >> BLOCK_BITS);
        let has_blocks = first.less(&last);
        let [head_ends, tail_starts] = [&first, &last].map(|block| try_where(&has_blocks, block * BLOCK, ends));
        let middle = totals.fold_between(op, axis, [&first, &last], longest / BLOCK)?;
        let combine = |left: &Self, right: &Self| apply(op.combine(), &[Input::Array(left), Input::Array(right)]);
        combine(&combine(&fold(starts, &head_ends?), &middle)?, &fold(&tail_starts?, ends))
    }
}
