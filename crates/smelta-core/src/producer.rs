//! Inputs that a primitive computes as it reads them.

use std::ops::Range;

use crate::{Access, Buffer, DType, Elements, Instr, Kernel, Layout, Store};

/// What a primitive reads: consecutive elements, which may never be in memory.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Input<'a> {
    Stored(Elements<'a>),
    Produced(Producer<'a>),
}

/// The elements that an element-wise kernel would store. A primitive may compute each of them several times.
#[derive(Clone, Copy)]
pub struct Producer<'a> {
    /// One that [`Producer::accepts`].
    pub kernel: &'a Kernel,
    /// Those that it loads. Its store names the next.
    pub buffers: &'a [&'a Buffer],
}

impl<'a> From<Elements<'a>> for Input<'a> {
    fn from(elements: Elements<'a>) -> Self {
        Self::Stored(elements)
    }
}

impl<'a> Input<'a> {
    /// The type of the elements.
    pub fn dtype(self) -> DType {
        match self {
            Self::Stored(elements) => elements.dtype,
            Self::Produced(Producer { kernel, .. }) => kernel.program.value(kernel.program.stores[0].value).dtype,
        }
    }

    /// Its producer, unless it is stored.
    pub fn producer(self) -> Option<Producer<'a>> {
        if let Self::Produced(producer) = self { Some(producer) } else { None }
    }
}

impl Producer<'_> {
    /// Whether a normalized kernel is element-wise code with no guard or look-up, and one store, which fills a buffer in row-major order.
    pub fn accepts(kernel: &Kernel) -> bool {
        let [Store { access, .. }] = kernel.program.stores[..] else { return false };
        let Access { offset, strides, .. } = kernel.access(access);
        let is_plain =
            |instr| matches!(instr, Instr::Load { .. } | Instr::Index { .. } | Instr::Scalar(_) | Instr::Apply { .. });
        kernel.program.values.iter().all(|value| is_plain(value.instr))
            && kernel.accesses.iter().all(|access| access.guard.is_empty())
            && !kernel.extents.is_empty()
            && (*offset, strides) == (0, &Layout::contiguous(&kernel.extents).strides)
    }

    /// The kernels that store a range of the elements, from the position `first` on. Each takes a box of indices.
    pub fn kernels_for(self, range: Range<usize>, first: usize) -> impl Iterator<Item = Kernel> {
        let (whole, store, mut next) = (self.kernel, self.kernel.program.stores[0].access, range.start);
        let step = move |axis: usize| whole.access(store).strides[axis] as usize;
        std::iter::from_fn(move || {
            let left = range.end - next;
            // The largest box that starts here is a run along this axis, with all of the later ones.
            let along = (0..whole.extents.len()).find(|&axis| next.is_multiple_of(step(axis)) && step(axis) <= left)?;
            let mut kernel = whole.clone();
            for axis in 0..=along {
                let index = next / step(axis) % whole.extents[axis];
                kernel.extents[axis] =
                    if axis < along { 1 } else { (left / step(axis)).min(whole.extents[axis] - index) };
                kernel.accesses.iter_mut().for_each(|access| access.offset += index as isize * access.strides[axis]);
            }
            kernel.accesses[usize::from(store)].offset = (first + next - range.start) as isize;
            next += kernel.outer_size();
            kernel.normalize();
            Some(kernel)
        })
    }
}
