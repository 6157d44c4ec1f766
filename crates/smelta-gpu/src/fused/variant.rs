//! All that a kernel's source depends on, apart from its program.

use smallvec::SmallVec;
use smelta_core::{Access, Bound, DType, Instr, Kernel, Lookup};

/// The widest load or store.
pub(super) const VECTOR_BYTES: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// The launch may have smaller groups.
    pub max_group_size: usize,
    /// Whether positions need 64 bits.
    pub is_wide: bool,
    pub rank: usize,
    pub row_start: usize,
    /// The outer indices of one work-item form a block over these axes, of which there are up to two.
    pub lanes: SmallVec<[Lanes; 2]>,
    /// Whether neighbouring work-items form a tile over those two axes, so that accesses along either are coalesced.
    pub is_tiled: bool,
    pub walk: Option<Walk>,
    pub patterns: SmallVec<[Pattern; 4]>,
    /// The axis of each distinct bound in the guards.
    pub bounds: SmallVec<[usize; 4]>,
    /// Whether work-items in the kernel's interior take a path of their own, which tests no guard.
    pub has_interior: bool,
}

/// The indices that one work-item takes along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lanes {
    pub axis: usize,
    pub count: usize,
    /// Whether they are adjacent, to be moved as a vector. If not, they are spread evenly over the
    /// axis, so that it is neighbouring work-items that take adjacent indices.
    pub is_packed: bool,
}

/// How a work-item goes along the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Walk {
    /// The adjacent indices in one block of the row.
    pub width: usize,
    /// Whether the last block of the row's last axis may be short.
    pub is_ragged: bool,
    /// The blocks in one step, whose loads are all in flight together.
    pub unroll: usize,
    /// Whether one step covers the row, so that values stay in registers from pass to pass.
    pub is_resident: bool,
    /// Whether the row is split in parts.
    pub is_split: bool,
}

/// What the source knows of an access.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern {
    pub buffer: Option<usize>,
    pub dtype: DType,
    /// The stride along each axis, and then the inner stride.
    pub steps: SmallVec<[Step; 8]>,
    /// The axis along which it moves whole vectors, counted as in `steps`, and their length.
    pub vector: Option<(usize, usize)>,
    /// Its bounds, as places in [`Variant::bounds`].
    pub guard: SmallVec<[usize; 2]>,
    /// Whether it is made in the interior, if there is one.
    pub is_inside: bool,
    pub has_table: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Zero,
    One,
    /// A parameter.
    Other,
}

impl Variant {
    /// The launch's buffers that the kernel takes, in the order of its signature.
    pub fn buffers(&self) -> SmallVec<[usize; 8]> {
        let mut buffers: SmallVec<[_; 8]> = self.patterns.iter().filter_map(|pattern| pattern.buffer).collect();
        buffers.sort_unstable();
        buffers.dedup();
        buffers
    }

    /// Fills in the patterns and the width of positions, once the lanes and the walk are chosen.
    pub(super) fn describe_accesses(&mut self, kernel: &Kernel) {
        let row_lanes = self.walk.map(|walk| Lanes { axis: self.rank - 1, count: walk.width, is_packed: true });
        let packed: SmallVec<[_; 3]> =
            self.lanes.iter().copied().chain(row_lanes).filter(|lanes| lanes.is_packed).collect();
        let mut highest = kernel.outer_size().max(kernel.row_size());
        let (bounds, interior) = (distinct_bounds(kernel), self.has_interior.then(|| kernel.interior()));
        self.bounds = bounds.iter().map(|bound| bound.axis).collect();
        self.patterns.clear();
        for (access, (dtype, unrolled)) in kernel.accesses.iter().zip(access_types(kernel)) {
            let inner = Lanes { axis: self.rank, count: 1 << unrolled.ilog2(), is_packed: true };
            let vector = packed.iter().chain([&inner]).find_map(|lanes| {
                let length = lanes.count.min(VECTOR_BYTES / dtype.size());
                (length > 1 && access.buffer.is_some() && is_vector(access, lanes.axis, length))
                    .then_some((lanes.axis, length))
            });
            let step = |stride| [Step::Zero, Step::One].get(stride as usize).copied().unwrap_or(Step::Other);
            self.patterns.push(Pattern {
                buffer: access.buffer,
                dtype,
                steps: strides(access).map(step).collect(),
                vector,
                guard: (0..bounds.len()).filter(|&nth| access.guard.contains(&bounds[nth])).collect(),
                is_inside: interior.as_ref().is_none_or(|interior| access.covers(interior) == Some(true)),
                has_table: access.table.is_some(),
            });

            let reach = |(axis, stride): (usize, isize)| match access.bound(axis) {
                Some(bound) => stride * (if stride < 0 { bound.start } else { bound.end - 1 }) as isize,
                None => (*kernel.extents.get(axis).unwrap_or(&unrolled) as isize - 1) * stride.max(0),
            };
            let in_table = access.table.map_or(0, |table| table.length as isize * table.stride.max(1));
            let last = access.offset + strides(access).enumerate().map(reach).sum::<isize>() + in_table;
            highest = highest.max(last as usize);
        }
        // Fast division needs the top bit clear, also for the idle work-items past the end.
        self.is_wide = highest >= 1 << 31 || self.is_tiled && highest >= 1 << 29;
    }
}

/// The bounds of all the guards, each once.
pub(super) fn distinct_bounds(kernel: &Kernel) -> Vec<Bound> {
    let mut bounds = Vec::new();
    for bound in kernel.accesses.iter().flat_map(|access| &access.guard) {
        bounds.extend((!bounds.contains(bound)).then_some(*bound));
    }
    bounds
}

/// The strides along each axis, and then the inner stride.
pub(super) fn strides(access: &Access) -> impl Iterator<Item = isize> {
    access.strides.iter().copied().chain([access.inner_stride])
}

/// Whether an access reaches aligned runs of `length` adjacent elements along an axis.
pub(crate) fn is_vector(access: &Access, axis: usize, length: usize) -> bool {
    let is_aligned = |position: isize| position % length as isize == 0;
    is_aligned(access.offset)
        && access.table.is_none_or(|table| is_aligned(table.stride))
        && strides(access)
            .enumerate()
            .all(|(other, stride)| if other == axis { stride == 1 } else { is_aligned(stride) })
}

/// For each access, its type and the length of its unrolled axis.
pub(super) fn access_types(kernel: &Kernel) -> SmallVec<[(DType, usize); 8]> {
    let mut types: SmallVec<[_; 8]> = smallvec::smallvec![(DType::Int64, 1); kernel.accesses.len()];
    for value in &kernel.program.values {
        let (access, nth, element) = match value.instr {
            Instr::Lookup { kind: Lookup::Search { .. }, access, nth, operands } => {
                (access, nth, kernel.program.value(operands[0]).dtype)
            }
            Instr::Load { access, nth }
            | Instr::Index { access, nth }
            | Instr::Table { access, nth }
            | Instr::Lookup { access, nth, .. } => (access, nth, value.dtype),
            _ => continue,
        };
        let (dtype, unrolled) = &mut types[usize::from(access)];
        (*dtype, *unrolled) = (element, (*unrolled).max(usize::from(nth) + 1));
    }
    for store in &kernel.program.stores {
        types[usize::from(store.access)].0 = kernel.program.value(store.value).dtype;
    }
    types
}
