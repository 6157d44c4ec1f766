//! Two layouts of one shape, as `walk.cl` takes them.

use smallvec::SmallVec;
use smelta_core::Layout;

use crate::fused::reciprocal;
use crate::routine::{Builtin, Piece, is_wide};

pub(super) struct Walk {
    offsets: [isize; 2],
    /// Each axis's extent and strides. There is at least one.
    axes: SmallVec<[(usize, [isize; 2]); 4]>,
}

impl Walk {
    /// Merges what axes it can, but leaves the first `kept` as they are.
    pub fn new(layouts: [&Layout; 2], kept: usize) -> Self {
        let mut axes = SmallVec::<[(usize, [isize; 2]); 4]>::new();
        for (axis, &extent) in layouts[0].shape.iter().enumerate().filter(|&(axis, &extent)| axis < kept || extent > 1)
        {
            let strides = layouts.map(|layout| layout.strides[axis]);
            match axes[kept.min(axis)..].last_mut() {
                Some(last) if last.1 == strides.map(|stride| stride * extent as isize) => {
                    *last = (last.0 * extent, strides)
                }
                _ => axes.push((extent, strides)),
            }
        }
        if axes.is_empty() {
            axes.push((1, [0, 0]));
        }
        Self { offsets: layouts.map(|layout| layout.offset), axes }
    }

    pub fn size(&self) -> usize {
        self.axes.iter().map(|&(extent, _)| extent).product()
    }

    /// Joins neighbouring elements of `size` bytes into larger ones, up to 16, where the layouts that `move_data` allow it,
    /// and any other stands still. `step` is a further stride in them. Returns how many it joined.
    pub fn widen(&mut self, size: usize, moves_data: [bool; 2], step: isize) -> usize {
        let ((extent, strides), outer) = self.axes.split_last_mut().expect("there is an axis");
        if *strides != moves_data.map(isize::from) {
            return 1;
        }
        let others = outer.iter_mut().map(|(_, strides)| strides).chain([&mut self.offsets]);
        let mut scaled: SmallVec<[_; 8]> =
            others.flat_map(|pair| pair.iter_mut().zip(moves_data)).filter(|pair| pair.1).map(|pair| pair.0).collect();
        let bits = scaled.iter().fold(*extent as isize | step | (16 / size) as isize, |bits, value| bits | **value);
        let factor = 1 << bits.trailing_zeros();
        scaled.iter_mut().for_each(|value| **value /= factor as isize);
        *extent /= factor;
        factor
    }

    /// Adds the walk to a kernel whose positions stay below `reach`.
    pub fn add_to(&self, kernel: Builtin, reach: usize) -> Builtin {
        kernel.define("RANK", self.axes.len()).index_up_to(reach.max(self.size())).uses(Piece::Walk)
    }

    /// The fields of a struct that has `first`, and then the walk.
    pub fn after(&self, first: &[usize]) -> Vec<usize> {
        let axis = |&(extent, [one, other]): &(usize, [isize; 2])| {
            let [multiplier, shift] = if is_wide(extent) { [0, 0] } else { reciprocal(extent as u64) };
            [extent, (shift << 32 | multiplier) as usize, one as usize, other as usize]
        };
        let head = [self.size(), self.offsets[0] as usize, self.offsets[1] as usize];
        first.iter().copied().chain(head).chain(self.axes.iter().flat_map(axis)).collect()
    }
}
