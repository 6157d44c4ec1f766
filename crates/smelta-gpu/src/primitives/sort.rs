//! Sorting rows: short ones each within a group, and long ones by [`radix`](super::radix).

use smelta_core::{DType, Payload, Sort};

use super::input::Source;
use super::profiles::{SortProfile, network_element, network_items};
use crate::group::pieces::Order;
use crate::prelude::raw_type;
use crate::profile::{Profile, size_bucket};
use crate::routine::{Piece, kernel_file};
use crate::script::{Place, Script, Start};

/// A [`Sort`] whose buffers a script can name.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub keys: Source<'a>,
    pub order: Order,
    pub rows: usize,
    pub length: usize,
    pub wants_keys: bool,
    pub cargo: Cargo,
}

#[derive(Clone, Copy)]
pub(super) enum Cargo {
    None,
    Positions,
    /// With the bytes in each.
    Values(Start, usize),
}

impl<'a> From<&Sort<'a>> for Job<'a> {
    fn from(&Sort { keys, rows, length, descending, wants_keys, payload }: &Sort<'a>) -> Self {
        let cargo = match payload {
            Payload::None => Cargo::None,
            Payload::Positions => Cargo::Positions,
            Payload::Values(values) => Cargo::Values(values.into(), values.dtype.size()),
        };
        let dtype = if keys.dtype() == DType::Bool { DType::UInt8 } else { keys.dtype() };
        Self { keys: keys.into(), order: Order { dtype, descending }, rows, length, wants_keys, cargo }
    }
}

impl Cargo {
    /// The bytes in each element of the result.
    pub fn size(self) -> Option<usize> {
        match self {
            Self::None => None,
            Self::Positions => Some(size_of::<i64>()),
            Self::Values(_, size) => Some(size),
        }
    }
}

/// Gives the sorted keys and the payload, as far as they are wanted.
pub(super) fn sort(script: &mut Script, job: &Job) -> [Option<Place>; 2] {
    let count = job.rows * job.length;
    let sorted = job.wants_keys.then(|| script.allocate(count * job.order.dtype.size()));
    let payload = job.cargo.size().map(|size| script.allocate(count * size));

    let element = network_element(job.order, payload.is_some());
    let width = job.length.next_power_of_two();
    let is_long = width > network_items(element, script.group_size, script.device) * script.group_size;
    let key = SortProfile::key(job.order.dtype, SortProfile::layout(is_long, payload.is_some()), size_bucket(count));
    let profile: SortProfile = script.picker.pick(key);
    if is_long {
        super::radix::sort(script, job, profile, sorted, payload);
        return [sorted, payload];
    }

    let group_size = (width / profile.items).min(script.group_size).max(profile.group_size);
    let items = profile.items.max(width / group_size);
    let kernel = profile
        .kernel(kernel_file!("sort_rows"), group_size)
        .define("ITEMS", items)
        .define("LOG_RUN", width.min(items).ilog2() as usize)
        .define("IS_PADDED", job.length < width)
        .define("IS_TAGGED", element.is_tagged)
        .define("MAKES_ROOM", !element.is_tagged && job.order.dtype.is_float())
        .define("WANTS_KEYS", job.wants_keys)
        .define("GIVES_POSITIONS", matches!(job.cargo, Cargo::Positions))
        .define("HAS_VALUES", matches!(job.cargo, Cargo::Values(..)))
        .typedef("Payload", raw_type(job.cargo.size().unwrap_or(1)))
        .uses(Piece::Keys(element))
        .uses(Piece::Network { items });
    let any_result = sorted.or(payload).expect("something is asked for");
    let Start(values, value_offset) =
        if let Cargo::Values(values, _) = job.cargo { values } else { Start(any_result, 0) };
    // A group that the row decided says nothing against the profile.
    let launch = if group_size == profile.group_size { Script::launch_with_profile } else { Script::launch };
    launch(
        script,
        kernel,
        job.rows.div_ceil(items * group_size / width),
        &[values, sorted.unwrap_or(any_result), payload.unwrap_or(any_result)],
        &[job.keys.offset(), value_offset, job.rows, job.length, width.ilog2() as usize],
    );
    job.keys.feed(script, raw_type(job.order.dtype.size()));
    [sorted, payload]
}
