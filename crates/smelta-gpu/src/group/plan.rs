//! Whether a device can run a group primitive, by which algorithm, and in how much scratch.

use smelta_core::{DType, DeviceInfo, Reduction, Result, bail};

use super::pieces::{self, Element, Order};
use super::{Algorithm, Request, Task};
use crate::prelude::has_warps;

const CLUSTER_WIDTHS: [usize; 3] = [8, 16, 32];
const MAX_ITEMS: usize = 256;
/// A joint sort takes its range in tiles of up to this many keys for each work-item.
const MAX_TILE_ITEMS: usize = 16;
/// Twice a range's length must fit 32 bits.
const MAX_RANGE: usize = 1 << 30;
/// A radix pass costs the same whatever the number of keys, and a network grows with it. Radix is chosen from this many
/// keys in a work-item for each byte of a key.
const RADIX_ITEMS_PER_BYTE: usize = 8;
const ALIGNMENT: usize = 16;

/// How a [`Request`] is met, in groups of one size on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    /// Bytes of local scratch, a multiple of 16.
    pub local_bytes: usize,
    /// Bytes of global scratch for each group, a multiple of 16.
    pub global_bytes: usize,
    /// For a sort or a rank, how it is found.
    pub algorithm: Option<Algorithm>,
    pub(super) request: Request,
    pub(super) group_size: usize,
    pub(super) has_warps: bool,
    /// The keys that a work-item holds at once.
    pub(super) items: usize,
}

impl Request {
    /// The plan, or the reason that there is none.
    pub fn plan(&self, group_size: usize, device: &DeviceInfo) -> Result<Plan> {
        self.check(group_size, device)?;
        let has_warps = has_warps(device, group_size);
        let base =
            Plan { local_bytes: 0, global_bytes: 0, algorithm: None, request: *self, group_size, has_warps, items: 1 };
        let candidates: Vec<_> = match self.task {
            Task::Sort if self.width.is_none() => {
                self.algorithms(self.items).map(|how| base.sort(self.items, how)).collect()
            }
            Task::JointSort => {
                let most = self.items.div_ceil(group_size).min(MAX_TILE_ITEMS);
                let halves = std::iter::successors(Some(most), |&items| (items > 1).then_some(items.div_ceil(2)));
                halves.flat_map(|items| self.algorithms(items).map(move |how| base.sort(items, how).joint())).collect()
            }
            Task::Sort | Task::Rank => vec![base.cluster()],
            _ => vec![base.fold()],
        };

        let range_bytes = if self.is_local { self.items * (self.dtype.size() + self.value_size()) } else { 0 };
        let needed = |plan: &Plan| plan.local_bytes + range_bytes;
        match candidates.iter().find(|plan| needed(plan) <= device.local_memory) {
            Some(plan) => Ok(*plan),
            None => {
                let least = candidates.iter().map(needed).min().expect("there is always a candidate");
                let (name, id, limit) = (self.name(), device.id(), device.local_memory);
                bail!(InvalidArgument, "{name}: it needs {least} bytes of local memory, and {id} has {limit}")
            }
        }
    }

    /// The algorithms that may be used, the better first.
    fn algorithms(&self, items: usize) -> impl Iterator<Item = Algorithm> {
        let prefers_radix = items >= RADIX_ITEMS_PER_BYTE * self.dtype.size();
        let both =
            if prefers_radix { [Algorithm::Radix, Algorithm::Merge] } else { [Algorithm::Merge, Algorithm::Radix] };
        both.into_iter().filter(|&algorithm| self.algorithm.is_none_or(|wanted| wanted == algorithm))
    }

    fn name(&self) -> &'static str {
        match self.task {
            Task::Reduce(_) => "reduce",
            Task::InclusiveScan(_) | Task::ExclusiveScan(_) => "scan",
            Task::Sort => "sort",
            Task::JointSort => "joint_sort",
            Task::Rank => "rank",
        }
    }

    fn value_size(&self) -> usize {
        self.values.map_or(0, DType::size)
    }

    fn check(&self, group_size: usize, device: &DeviceInfo) -> Result<()> {
        let (name, id, dtype, items) = (self.name(), device.id(), self.dtype, self.items);
        if !(1..=device.largest_group()).contains(&group_size) {
            bail!(
                InvalidArgument,
                "{name}: a group on {id} has 1 to {} work-items, not {group_size}",
                device.largest_group()
            );
        }
        if let Some(double) =
            [Some(dtype), self.values].into_iter().flatten().find(|t| t.is_double() && !device.float64)
        {
            bail!(DType, "{name}: {id} has no {double}");
        }
        if let Some(width) = self.width {
            if !CLUSTER_WIDTHS.contains(&width) {
                bail!(InvalidArgument, "{name}: a cluster has 8, 16 or 32 work-items, not {width}");
            }
            if !group_size.is_multiple_of(width) {
                bail!(InvalidArgument, "{name}: a group of {group_size} doesn't divide into clusters of {width}");
            }
        }

        let plain = Self { width: self.width, ..Self::new(self.task, dtype) };
        let with_order = Self { descending: self.descending, algorithm: self.algorithm, ..plain };
        let (allowed, takes) = match self.task {
            Task::Reduce(op) | Task::InclusiveScan(op) | Task::ExclusiveScan(op) => {
                // An extreme of complex numbers has no identity to start from.
                let lacks_identity = dtype.is_complex() && matches!(op, Reduction::Min | Reduction::Max);
                if op.finds_position() || lacks_identity || op.combine().c_source(dtype.class()).is_none() {
                    bail!(DType, "{name}: {} isn't defined for {dtype}", op.name());
                }
                (plain, "a scope")
            }
            _ if dtype.is_complex() => bail!(DType, "{name}: {dtype} has no order"),
            Task::Rank if self.width.is_none() => bail!(InvalidArgument, "rank: its scope is a sub-group or a cluster"),
            Task::JointSort if self.width.is_some() => {
                bail!(InvalidArgument, "joint_sort: its scope is the work-group")
            }
            _ if self.width.is_some() && self.algorithm == Some(Algorithm::Radix) => {
                bail!(InvalidArgument, "{name}: radix is for whole work-groups")
            }
            Task::Rank => (with_order, "a scope and a direction"),
            Task::Sort if self.width.is_some() => (
                Self { values: self.values, ..with_order },
                "one key for each work-item of a cluster, values and a direction",
            ),
            Task::Sort => (Self { is_local: false, ..*self }, "keys in registers"),
            Task::JointSort => (Self { is_striped: false, ..*self }, "a range, values, a direction and an algorithm"),
        };
        if *self != allowed {
            bail!(InvalidArgument, "{name}: it takes only {takes}");
        }
        let most =
            if self.task == Task::JointSort { MAX_RANGE } else { MAX_ITEMS.min(Element::MAX_ORIGINS / group_size) };
        if !(1..=most).contains(&items) {
            bail!(InvalidArgument, "{name}: in a group of {group_size} it takes 1 to {most} items, not {items}");
        }
        Ok(())
    }
}

impl Plan {
    /// Equal integers are alike, so only floats and keys with something attached need tags.
    pub(super) fn element(&self) -> Element {
        let Request { dtype, descending, values, task, .. } = self.request;
        Element {
            order: Order { dtype, descending },
            is_tagged: dtype.is_float() || values.is_some() || task == Task::Rank,
        }
    }

    /// The type in which a reduction or scan is computed.
    pub(super) fn total_type(&self) -> DType {
        if self.request.dtype == DType::Float16 { DType::Float32 } else { self.request.dtype }
    }

    pub(super) fn stays_in_warp(&self) -> bool {
        self.has_warps && self.request.width.is_some()
    }

    /// A network takes a power of two of elements from each work-item.
    pub(super) fn slots(&self) -> usize {
        if self.algorithm == Some(Algorithm::Radix) { self.items } else { self.items.next_power_of_two() }
    }

    /// The bytes of a private sort's elements in local memory. A radix sort's counters follow.
    pub(super) fn tile_bytes(&self) -> usize {
        spaced_bytes(self.slots() * self.group_size, self.element().size())
    }

    /// The bytes of a joint sort's merged keys. Its merged values follow.
    pub(super) fn key_bytes(&self) -> usize {
        (self.request.items * self.request.dtype.size()).next_multiple_of(ALIGNMENT)
    }

    fn with_each_item(self, bytes: usize) -> Self {
        let local_bytes = if self.stays_in_warp() { 0 } else { self.group_size * bytes };
        Self { local_bytes: local_bytes.next_multiple_of(ALIGNMENT), ..self }
    }

    fn fold(self) -> Self {
        self.with_each_item(self.total_type().size())
    }

    fn cluster(self) -> Self {
        let bytes = self.element().size().max(self.request.value_size());
        Self { algorithm: Some(Algorithm::Merge), ..self.with_each_item(bytes) }
    }

    fn sort(self, items: usize, algorithm: Algorithm) -> Self {
        let plan = Self { items, algorithm: Some(algorithm), ..self };
        let counters =
            if algorithm == Algorithm::Radix { pieces::rank_bytes(self.group_size, self.has_warps) } else { 0 };
        let values = spaced_bytes(items * self.group_size, self.request.value_size());
        Self { local_bytes: (plan.tile_bytes() + counters).max(values).next_multiple_of(ALIGNMENT), ..plan }
    }

    fn joint(self) -> Self {
        if self.request.items <= self.items * self.group_size {
            return self;
        }
        let spill = self.key_bytes() + (self.request.items * self.request.value_size()).next_multiple_of(ALIGNMENT);
        if self.request.is_local {
            Self { local_bytes: self.local_bytes.max(spill), ..self }
        } else {
            Self { global_bytes: spill, ..self }
        }
    }
}

/// The bytes of `count` elements with a gap after each 32.
fn spaced_bytes(count: usize, size: usize) -> usize {
    ((count + (count - 1) / 32) * size).next_multiple_of(ALIGNMENT)
}
