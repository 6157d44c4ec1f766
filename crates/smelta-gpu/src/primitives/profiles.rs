//! The parameters of scans and sorts. The heuristics' numbers were measured on an H100.

use serde::{Deserialize, Serialize};
use smelta_core::{Api, DType, DeviceInfo};

use crate::group::pieces::{Element, Order, rank_bytes};
use crate::prelude::has_warps;
use crate::profile::{ANY_GROUP, Family, Key, Profile, SIZE_BUCKETS, neighbours, powers_of_two};
use crate::routine::{Builtin, File};
use crate::script::{DRIVER_LOCAL_BYTES, group_size, local_memory};

/// The most work-items on one of NVIDIA's compute units.
const MAX_RESIDENT_ITEMS: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScanProfile {
    pub group_size: usize,
    /// The elements that a work-item holds at once.
    pub items: usize,
    /// Along rows, CUDA's compiler leaves registers for this many groups on a compute unit.
    /// Columns are cut into parts until each unit has that many.
    pub groups_per_unit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SortProfile {
    /// A short row that needs a larger group gets one, and then more items.
    pub group_size: usize,
    /// The keys that a work-item holds. In long rows it may hold fewer, to make room for a wide payload.
    pub items: usize,
    /// CUDA's compiler leaves registers for this many groups on a compute unit. With 0 it takes what it likes.
    pub groups_per_unit: usize,
}

impl Profile for ScanProfile {
    const FAMILY: Family = Family::Scan;
    const LAYOUTS: &[&str] = &["long_rows", "short_rows", "columns"];
    const BUCKETS: &[&str] = SIZE_BUCKETS;

    fn heuristic(key: Key, device: &DeviceInfo) -> Self {
        let (group_size, size) = (group_size(device, device.largest_group()), key.dtype.size());
        if key.layout == "columns" {
            return Self { group_size, items: 8, groups_per_unit: 512 / group_size };
        }
        let fitting = local_memory(device) / (group_size * size) - 1;
        Self { group_size, items: (fitting.min(176 / size.max(4)) - 1) | 1, groups_per_unit: 4 }
    }

    fn candidates(&self, key: Key, device: &DeviceInfo) -> Vec<Self> {
        if key.layout == "columns" {
            return neighbours(
                self,
                &[(|p| &mut p.groups_per_unit, 4), (|p| &mut p.items, 2), (|p| &mut p.group_size, 2)],
            );
        }
        let Self { group_size, items, groups_per_unit } = *self;
        // Each is a factor, in quarters, of the group and of the items.
        let scaled =
            [(2, 4), (4, 2), (4, 3), (8, 2), (4, 5), (2, 8), (1, 4), (1, 8), (4, 8), (4, 1)].map(|(group, each)| {
                let groups_per_unit = (groups_per_unit * 16 / (group * each)).clamp(1, 16);
                let group_size = group_size * group / 4;
                let groups_per_unit = groups_per_unit.min(MAX_RESIDENT_ITEMS / group_size.max(1)).max(1);
                Self { group_size, items: (items * each / 4) | 1, groups_per_unit }
            });
        let bounded =
            [groups_per_unit - 1, groups_per_unit + 1].map(|groups_per_unit| Self { groups_per_unit, ..*self });
        scaled.into_iter().chain(bounded.into_iter().filter(|_| device.api == Api::Cuda)).collect()
    }

    fn broken_rule(&self, key: Key) -> Option<String> {
        let Self { group_size, items, groups_per_unit } = *self;
        powers_of_two(&[("group_size", group_size, ANY_GROUP)]).or_else(|| match key.layout {
            "columns" => within("items", items, 1, 64).or_else(|| within("groups_per_unit", groups_per_unit, 1, 4096)),
            _ if items % 2 == 0 => Some(format!("items is {items}, and must be odd")),
            _ => within("items", items, 3, 127).or_else(|| within("groups_per_unit", groups_per_unit, 1, 32)),
        })
    }

    fn group_size(&self) -> usize {
        self.group_size
    }

    fn local_memory(&self, key: Key, _: &DeviceInfo) -> usize {
        match key.layout {
            "columns" => 0,
            _ => (self.items + 1) * self.group_size * key.dtype.size() + DRIVER_LOCAL_BYTES,
        }
    }

    fn weakness(&self, key: Key, device: &DeviceInfo) -> Option<String> {
        crowded(self.group_size, self.groups_per_unit, device).filter(|_| key.layout != "columns")
    }
}

impl SortProfile {
    pub(super) fn layout(is_long: bool, has_payload: bool) -> &'static str {
        Self::LAYOUTS[2 * usize::from(!is_long) + usize::from(has_payload)]
    }

    /// A kernel that leaves the registers that this asks for.
    pub(super) fn kernel(&self, file: File, group_size: usize) -> Builtin {
        match self.groups_per_unit {
            0 => Builtin::new(file, group_size),
            groups => Builtin::new(file, group_size).define("RESIDENT_GROUPS", groups),
        }
    }

    fn is_long(key: Key) -> bool {
        Self::LAYOUTS[..2].contains(&key.layout)
    }

    fn has_payload(key: Key) -> bool {
        key.layout == Self::layout(Self::is_long(key), true)
    }

    fn element(key: Key) -> Element {
        network_element(Order { dtype: key.dtype, descending: false }, Self::has_payload(key))
    }
}

impl Profile for SortProfile {
    const FAMILY: Family = Family::Sort;
    /// Short rows are those that one group's network can hold. Pairs have positions or values beside the keys.
    const LAYOUTS: &[&str] = &["long_rows", "long_pairs", "short_rows", "short_pairs"];
    const BUCKETS: &[&str] = SIZE_BUCKETS;

    fn heuristic(key: Key, device: &DeviceInfo) -> Self {
        let group_size = group_size(device, device.largest_group());
        if !Self::is_long(key) {
            // Small groups take turns at memory and at arithmetic better than large ones.
            let items = network_items(Self::element(key), group_size, device);
            return Self { group_size: group_size.min(128), items, groups_per_unit: 0 };
        }
        // As many as leave registers for two groups on a compute unit. Only CUDA's compiler can be held to that.
        let most = match (device.api, Self::has_payload(key)) {
            (Api::Cuda, false) => 36,
            (Api::Cuda, true) => 24,
            (_, false) => 32,
            (_, true) => 20,
        };
        let room = local_memory(device) - radix_overhead(group_size, size_of::<u32>(), device);
        Self { group_size, items: most.min(room / (group_size * key.dtype.size())), groups_per_unit: 2 }
    }

    fn candidates(&self, key: Key, device: &DeviceInfo) -> Vec<Self> {
        let Self { group_size, items, groups_per_unit } = *self;
        let bounds = [groups_per_unit + 1, groups_per_unit.saturating_sub(1), 2 * groups_per_unit.max(2)];
        let bounded = bounds.map(|groups_per_unit| Self { groups_per_unit, ..*self });
        let bounded = bounded.into_iter().filter(|_| device.api == Api::Cuda);
        if !Self::is_long(key) {
            let near = neighbours(self, &[(|p| &mut p.group_size, 2), (|p| &mut p.items, 2)]);
            return near.into_iter().chain(bounded).collect();
        }
        let sized = [
            Self { items: items + 4, ..*self },
            Self { items: items.saturating_sub(4), ..*self },
            Self { group_size: group_size / 2, groups_per_unit: groups_per_unit * 2, ..*self },
            Self { group_size: group_size / 2, items: (items * 2).min(64), ..*self },
            Self { group_size: group_size * 2, items: items / 2, ..*self },
            Self { items: items * 2 / 3, groups_per_unit: groups_per_unit * 3 / 2, ..*self },
            Self { group_size: group_size / 4, items: 64, ..*self },
        ];
        // Each tile has 1 KiB of counters, which must stay a small part of a sort's scratch.
        let tile_bytes = |profile: &Self| profile.group_size * profile.items * key.dtype.size();
        let least = tile_bytes(&Self::heuristic(key, device)).min(16 << 10);
        sized.into_iter().filter(|profile| tile_bytes(profile) >= least).chain(bounded).collect()
    }

    fn broken_rule(&self, key: Key) -> Option<String> {
        let Self { group_size, items, groups_per_unit } = *self;
        within("groups_per_unit", groups_per_unit, 0, 32).or_else(|| match Self::is_long(key) {
            true => powers_of_two(&[("group_size", group_size, 512)]).or_else(|| within("items", items, 1, 64)),
            false => powers_of_two(&[("group_size", group_size, ANY_GROUP), ("items", items, 32)]),
        })
    }

    fn group_size(&self) -> usize {
        self.group_size
    }

    fn local_memory(&self, key: Key, device: &DeviceInfo) -> usize {
        let Self { group_size, items, .. } = *self;
        if !Self::is_long(key) {
            return network_bytes(Self::element(key), items * group_size) + DRIVER_LOCAL_BYTES;
        }
        // Every sort with this key must have room for one item, with 64-bit positions and the widest payload.
        let usual = radix_overhead(group_size, size_of::<u32>(), device) + items * group_size * key.dtype.size();
        let widest = radix_overhead(group_size, size_of::<u64>(), device) + group_size * DType::Complex128.size();
        usual.max(widest) + DRIVER_LOCAL_BYTES
    }

    fn weakness(&self, _: Key, device: &DeviceInfo) -> Option<String> {
        crowded(self.group_size, self.groups_per_unit, device)
    }
}

/// What a network sorts. A tag is free beside a 16-bit key.
pub(super) fn network_element(order: Order, has_payload: bool) -> Element {
    Element { order, is_tagged: has_payload || order.dtype == DType::Float16 }
}

/// The most elements that a work-item of a network keeps in its registers, and its group in local memory.
pub(super) fn network_items(element: Element, group_size: usize, device: &DeviceInfo) -> usize {
    let mut items = 128 / element.size();
    while items > 1 && network_bytes(element, items * group_size) > local_memory(device) {
        items /= 2;
    }
    items
}

fn network_bytes(element: Element, count: usize) -> usize {
    count * element.size() * 33 / 32
}

/// The local memory of a radix pass, apart from its tile.
pub(super) fn radix_overhead(group_size: usize, index_size: usize, device: &DeviceInfo) -> usize {
    rank_bytes(group_size, has_warps(device, group_size)) + 256 * index_size
}

pub(super) fn within(name: &str, value: usize, least: usize, most: usize) -> Option<String> {
    (!(least..=most).contains(&value)).then(|| format!("{name} is {value}, and must be from {least} to {most}"))
}

fn crowded(group_size: usize, groups: usize, device: &DeviceInfo) -> Option<String> {
    (device.api == Api::Cuda && 2 * group_size * groups > MAX_RESIDENT_ITEMS)
        .then(|| format!("{groups} groups of {group_size} on a compute unit leave each work-item few registers"))
}
