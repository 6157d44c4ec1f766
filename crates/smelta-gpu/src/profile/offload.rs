//! What the tuner has found of where a routine runs sooner.

use serde::{Deserialize, Serialize};
use smelta_core::{DType, DeviceInfo};

use super::{Family, Key, Profile, Profiles, trial};

/// A batch of this many has a bucket of its own, if its matrices are small.
const BATCH: usize = 64;

/// Whether the host is the faster, with any copies counted. It is null until that has been measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OffloadProfile {
    on_host: Option<bool>,
}

impl Profile for OffloadProfile {
    const FAMILY: Family = Family::Offload;
    const LAYOUTS: &[&str] = &["matmul", "lu", "solve", "triangular", "cholesky", "qr", "eigh", "svd"];
    /// The longest side of a square matrix with as much work.
    const BUCKETS: &[&str] = &["32", "128", "512", "more", "batch"];

    fn heuristic(_: Key, _: &DeviceInfo) -> Self {
        Self { on_host: None }
    }

    fn candidates(&self, _: Key, _: &DeviceInfo) -> Vec<Self> {
        [true, false].map(|on_host| Self { on_host: Some(on_host) }).into()
    }

    fn broken_rule(&self, _: Key) -> Option<String> {
        None
    }

    fn group_size(&self) -> usize {
        0
    }

    fn local_memory(&self, _: Key, _: &DeviceInfo) -> usize {
        0
    }
}

impl Profiles {
    /// Whether the host was measured to be the faster at a routine, on a `batch` of matrices that each take `work` multiplications.
    pub fn prefers_host(&self, routine: &'static str, dtype: DType, batch: usize, work: usize) -> Option<bool> {
        let bucket = match [32_usize, 128, 512].partition_point(|side| side.pow(3) < work) {
            0 if batch >= BATCH => "batch",
            // No such batch is measured.
            _ if batch >= BATCH => return None,
            nth => OffloadProfile::BUCKETS[nth],
        };
        let key = OffloadProfile::LAYOUTS.contains(&routine).then(|| OffloadProfile::key(dtype, routine, bucket))?;
        self.picker().peek::<OffloadProfile>(key).on_host
    }
}

/// The family that this thread is timing for the tuner or the benchmark.
pub fn family_on_trial() -> Option<Family> {
    trial::key().map(|key| key.family)
}
