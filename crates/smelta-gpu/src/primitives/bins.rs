//! Folding by index into a small target, with no sort: each group folds a span of the values into a table of *bins* in
//! local memory, and a second launch folds the groups' totals into the target.
//!
//! A bin is an element of the target: an index, and a place in the slice.

use serde::{Deserialize, Serialize};
use smelta_core::{Buffer, Class, DType, DeviceInfo, Layout, Reduction, Scalar, Scatter};

use super::profiles::within;
use super::walk::Walk;
use crate::prelude::c_type;
use crate::profile::{Family, Key, Profile, SIZE_BUCKETS, neighbours, powers_of_two, size_bucket};
use crate::routine::{Builtin, Piece, kernel_file};
use crate::script::{Script, group_size};

/// The work-items that meet at a bin are the bits of a word.
const MAX_GROUP_SIZE: usize = 32;
/// More bins than this have a profile of their own, since their tables leave room for few groups.
const FEW_BINS: usize = 2048;
/// Tables grow in steps of this many cells, so that few kernels are built.
const CELL_STEP: usize = 512;
/// A compute unit runs no more groups than this at once, however small their tables.
const MAX_GROUPS_PER_UNIT: usize = 32;
/// In a longer span a float sum would lose accuracy.
const MAX_SPAN: usize = 1 << 15;
/// The neighbouring bins whose totals a group of the second launch folds.
const COLUMNS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScatterProfile {
    pub group_size: usize,
    /// The values that a work-item loads at once.
    pub items: usize,
    /// The values are cut into spans until each compute unit has this many KiB of tables.
    pub kib_per_unit: usize,
    /// Bins that overflow a table are cut into ranges, each of which reads all the values. Past this many it sorts.
    pub max_ranges: usize,
}

impl Profile for ScatterProfile {
    const FAMILY: Family = Family::Scatter;
    const LAYOUTS: &[&str] = &["few_bins", "many_bins"];
    const BUCKETS: &[&str] = SIZE_BUCKETS;

    fn heuristic(_: Key, device: &DeviceInfo) -> Self {
        let group_size = group_size(device, device.largest_group().min(MAX_GROUP_SIZE));
        Self { group_size, items: 8, kib_per_unit: 192, max_ranges: 4 }
    }

    fn candidates(&self, key: Key, _: &DeviceInfo) -> Vec<Self> {
        let mut near = neighbours(self, &[(|p| &mut p.items, 2), (|p| &mut p.kib_per_unit, 2)]);
        if key.layout == "many_bins" {
            near.extend(neighbours(self, &[(|p| &mut p.max_ranges, 2)]));
        }
        near
    }

    fn broken_rule(&self, _: Key) -> Option<String> {
        powers_of_two(&[("group_size", self.group_size, MAX_GROUP_SIZE), ("items", self.items, 32)])
            .or_else(|| within("kib_per_unit", self.kib_per_unit, 1, 4096))
            .or_else(|| within("max_ranges", self.max_ranges, 0, 64))
    }

    fn group_size(&self) -> usize {
        self.group_size
    }

    /// A table is cut to fit the device.
    fn local_memory(&self, _: Key, _: &DeviceInfo) -> usize {
        0
    }

    /// The largest group is no worse for being narrower than the device's SIMD.
    fn likely_slow(&self, _: Key, device: &DeviceInfo) -> Option<String> {
        let (size, width) = (self.group_size, device.simd_width().min(MAX_GROUP_SIZE));
        (size < width).then(|| format!("its group of {size} leaves SIMD lanes idle"))
    }
}

/// How the bins are laid out in local memory.
pub(super) struct Table {
    profile: ScatterProfile,
    /// The room for bins and their copies.
    cells: usize,
    /// The groups that share the bins among them, for each span of the values.
    ranges: usize,
    groups_per_unit: usize,
}

impl Table {
    /// The table for a scatter, if its target is small enough.
    pub fn for_request(script: &Script, Scatter { values, axis, slice, .. }: &Scatter) -> Option<Self> {
        let (bins, size) = (axis.length.checked_mul(slice.size())?, values.dtype.size());
        let layout = ScatterProfile::LAYOUTS[usize::from(bins > FEW_BINS)];
        let key = ScatterProfile::key(values.dtype, layout, size_bucket(values.layout.size()));
        let profile: ScatterProfile = script.picker.pick(key);

        // One value's worth is left for alignment.
        let (room, cell_size) = (script.local_memory().checked_sub((profile.group_size + 1) * size)?, size + 4);
        let most_cells = room / cell_size;
        let ranges = (bins <= profile.max_ranges * most_cells).then(|| bins.div_ceil(most_cells))?;
        let cells = bins.div_ceil(ranges).next_multiple_of(CELL_STEP).min(most_cells);
        let groups_per_unit = ((profile.kib_per_unit << 10) / (cells * cell_size)).clamp(1, MAX_GROUPS_PER_UNIT);
        Some(Self { profile, cells, ranges, groups_per_unit })
    }

    /// `walk` is the one that `scatter.cl` would take.
    pub fn fold(&self, script: &mut Script, request: &Scatter, op: Reduction, walk: &Walk, target: &Buffer) {
        let Scatter { values, indices, axis, slice, .. } = request;
        let (dtype, count, bins) = (values.dtype, walk.size(), axis.length * slice.size());
        let kernel = |file, group_size| {
            Builtin::new(file, group_size).typedef("Value", c_type(dtype)).uses(Piece::Fold(op, dtype))
        };
        let (ScatterProfile { group_size, items, .. }, [low, high]) = (self.profile, nothing(op, dtype));

        // A span fills the device once, and is long enough to repay clearing its table.
        let wanted_spans = (self.groups_per_unit * script.device.compute_units / self.ranges).max(1);
        let span = count.div_ceil(wanted_spans).max(self.cells).next_multiple_of(items * group_size).min(MAX_SPAN);
        let (spans, range) = (count.div_ceil(span), bins.div_ceil(self.ranges));
        let log_copies = (self.cells / range).min(group_size).ilog2() as usize;
        let partial = script.allocate(spans * bins * dtype.size());
        let first = kernel(kernel_file!("fold_bins"), group_size)
            .define("BATCH", items)
            .define("CELLS", self.cells)
            .typedef("Key", c_type(indices.dtype));
        let in_inputs = [indices.offset, values.layout.strides[0] as usize, axis.length, slice.size()];
        script.launch_with_profile(
            walk.add_to(first, values.buffer.capacity() / dtype.size()),
            spans * self.ranges,
            &[values.buffer.into(), indices.buffer.into(), partial],
            &walk.after(&[&[low, high][..], &in_inputs, &[span, self.ranges, range, log_copies]].concat()),
        );

        let (shape, strides) = [(axis.length, axis.stride)].into_iter().chain(slice.axes()).unzip();
        let in_target = Layout { shape, strides, offset: slice.offset };
        let (walk, columns) = (Walk::new([&in_target; 2], 0), COLUMNS.min(script.group_size));
        let second = kernel(kernel_file!("merge_bins"), script.group_size).define("COLUMNS", columns);
        script.launch(
            walk.add_to(second, target.capacity() / dtype.size()),
            bins.div_ceil(columns),
            &[target.into(), partial],
            &walk.after(&[low, high, spans]),
        );
    }
}

/// The two words of the total that changes nothing. For a sum of floats that is −0.
fn nothing(op: Reduction, dtype: DType) -> [usize; 2] {
    let value = match (op, dtype.class()) {
        (Reduction::Sum, Class::Float) => Scalar::Float(-0.0),
        (Reduction::Sum, Class::Complex) => Scalar::Complex(-0.0, -0.0),
        _ => op.identity(dtype),
    };
    bytemuck::cast::<_, [u64; 2]>(value.to_bits(dtype)).map(|word| word as usize)
}
