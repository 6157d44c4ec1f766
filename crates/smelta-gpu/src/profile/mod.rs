//! The parameters of each family of kernels, and where they come from.
//!
//! A family's typed parameters implement `Profile`. A launch names its [`Key`], and a `Picker` gives it the first valid
//! profile among the user's tuned file, the shipped tables and the family's heuristic.

mod choice;
mod file;
mod key;
mod offload;
mod parameters;
mod table;
#[cfg(test)]
mod tests;
mod trial;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smelta_core::{DType, DeviceInfo};

pub(crate) use self::choice::Picker;
pub use self::choice::{Profiles, Source};
pub use self::file::TunedFile;
pub use self::key::{Family, Key, LARGE};
pub(crate) use self::key::{SIZE_BUCKETS, size_bucket};
pub use self::offload::family_on_trial;
pub use self::parameters::Parameters;
pub use self::trial::{profile_used, with_candidate};

/// One family's parameters. Any that are valid for a key must give right results for every shape with that key.
pub(crate) trait Profile: Copy + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {
    const FAMILY: Family;
    /// The names that its keys may have.
    const LAYOUTS: &[&str];
    const BUCKETS: &[&str];

    /// A valid profile from the device's limits alone, however low its limit on groups is.
    fn heuristic(key: Key, device: &DeviceInfo) -> Self;

    /// What to try when this is the best so far, the most promising first. The tuner asks again of each new best, and
    /// leaves out what is invalid or has been tried.
    fn candidates(&self, key: Key, device: &DeviceInfo) -> Vec<Self>;

    /// The family's own rule that it breaks. Files may hold any numbers, so this bounds those that the rest multiply.
    fn broken_rule(&self, key: Key) -> Option<String>;

    /// What it needs of a device besides room, if the device lacks it.
    fn missing_feature(&self, _device: &DeviceInfo) -> Option<String> {
        None
    }

    /// The work-items in a group.
    fn group_size(&self) -> usize;

    /// The bytes of local memory that a group needs.
    fn local_memory(&self, key: Key, device: &DeviceInfo) -> usize;

    /// The family's own reason to expect it to be slow.
    fn weakness(&self, _key: Key, _device: &DeviceInfo) -> Option<String> {
        None
    }

    fn key(dtype: DType, layout: &'static str, bucket: &'static str) -> Key {
        debug_assert!(Self::LAYOUTS.contains(&layout) && Self::BUCKETS.contains(&bucket));
        Key { family: Self::FAMILY, dtype, layout, bucket }
    }

    /// Why it can't run on a device, if it can't. Once its kernel is built, [`exceeds_kernel`] has the last word.
    fn invalid(&self, key: Key, device: &DeviceInfo) -> Option<String> {
        let past = |needed: usize, what: &str, most: usize| {
            (needed > most).then(|| format!("it needs {needed} {what}, and the device allows {most}"))
        };
        self.broken_rule(key)
            .or_else(|| self.missing_feature(device))
            .or_else(|| past(self.group_size(), "work-items in a group", device.max_group_size))
            .or_else(|| past(self.group_size(), "work-items along one axis", device.max_axis_size))
            .or_else(|| past(self.local_memory(key, device), "bytes of local memory", device.local_memory))
    }

    /// Why a valid profile is likely to be slow on a device, if it is.
    fn likely_slow(&self, key: Key, device: &DeviceInfo) -> Option<String> {
        let (size, width) = (self.group_size(), device.simd_width());
        (!size.is_multiple_of(width))
            .then(|| format!("its group of {size} isn't a multiple of the SIMD width, {width}"))
            .or_else(|| self.weakness(key, device))
    }
}

/// Why a built kernel, whose registers may allow fewer work-items than the device does, can't run in such groups.
pub(crate) fn exceeds_kernel(group_size: usize, kernel_limit: usize) -> Option<String> {
    (group_size > kernel_limit)
        .then(|| format!("it needs {group_size} work-items in a group, and the built kernel allows {kernel_limit}"))
}

/// A rule: that each named value is a power of two, up to its bound.
pub(crate) fn powers_of_two(fields: &[(&str, usize, usize)]) -> Option<String> {
    let (name, value, most) = fields.iter().find(|(_, value, most)| !value.is_power_of_two() || value > most)?;
    Some(format!("{name} is {value}, and must be a power of two up to {most}"))
}

/// A bound on groups that is past any device's, for [`powers_of_two`].
pub(crate) const ANY_GROUP: usize = 1 << 16;

/// One field of a profile, and the factor by which it is worth changing.
pub(crate) type Dial<P> = (fn(&mut P) -> &mut usize, usize);

/// The profiles that differ from `best` in one field: by its factor either way, and then by the square of that.
pub(crate) fn neighbours<P: Copy>(best: &P, dials: &[Dial<P>]) -> Vec<P> {
    let mut profiles = Vec::new();
    for power in [1, 2] {
        for (field, factor) in dials {
            let (mut more, mut less) = (*best, *best);
            *field(&mut more) *= factor.pow(power);
            *field(&mut less) /= factor.pow(power);
            profiles.extend([more, less]);
        }
    }
    profiles
}
