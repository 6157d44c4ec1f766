//! Profiles of any family, for the files and the tuner, which needn't know their types.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;
use smelta_core::{DType, DeviceInfo};

use super::offload::OffloadProfile;
use super::{Family, Key, Profile};
use crate::fused::{ElementwiseProfile, MatrixVectorProfile, ReductionProfile};
use crate::primitives::{ScanProfile, ScatterProfile, SortProfile};
use crate::product::{LibraryProfile, Tiles};

/// A profile of any family. The keys that its methods take are of that family.
#[derive(Clone)]
pub struct Parameters(Arc<dyn AnyProfile>);

trait AnyProfile: Any + Send + Sync {
    fn json(&self) -> Value;
    fn why_invalid(&self, key: Key, device: &DeviceInfo) -> Option<String>;
    fn why_slow(&self, key: Key, device: &DeviceInfo) -> Option<String>;
    fn next_to_try(&self, key: Key, device: &DeviceInfo) -> Vec<Parameters>;
}

impl<P: Profile> AnyProfile for P {
    fn json(&self) -> Value {
        serde_json::to_value(self).expect("a profile is a struct of plain fields")
    }

    fn why_invalid(&self, key: Key, device: &DeviceInfo) -> Option<String> {
        self.invalid(key, device)
    }

    fn why_slow(&self, key: Key, device: &DeviceInfo) -> Option<String> {
        self.likely_slow(key, device)
    }

    fn next_to_try(&self, key: Key, device: &DeviceInfo) -> Vec<Parameters> {
        self.candidates(key, device).into_iter().map(Parameters::new).collect()
    }
}

/// What a family's [`Profile`] offers before there is a value of it.
pub(super) struct Kind {
    pub layouts: &'static [&'static str],
    pub buckets: &'static [&'static str],
    pub heuristic: fn(Key, &DeviceInfo) -> Parameters,
    pub parse: fn(&Value) -> serde_json::Result<Parameters>,
}

impl Kind {
    pub fn of(family: Family) -> Self {
        match family {
            Family::Elementwise => Self::new::<ElementwiseProfile>(),
            Family::Reduction => Self::new::<ReductionProfile>(),
            Family::MatrixVector => Self::new::<MatrixVectorProfile>(),
            Family::MatrixProduct => Self::new::<Tiles>(),
            Family::Scan => Self::new::<ScanProfile>(),
            Family::Sort => Self::new::<SortProfile>(),
            Family::Scatter => Self::new::<ScatterProfile>(),
            Family::VendorLibrary => Self::new::<LibraryProfile>(),
            Family::Offload => Self::new::<OffloadProfile>(),
        }
    }

    fn new<P: Profile>() -> Self {
        Self {
            layouts: P::LAYOUTS,
            buckets: P::BUCKETS,
            heuristic: |key, device| Parameters::new(P::heuristic(key, device)),
            parse: |value| P::deserialize(value).map(Parameters::new),
        }
    }
}

impl Key {
    /// Every key of a family.
    pub fn all(family: Family) -> impl Iterator<Item = Self> {
        let Kind { layouts, buckets, .. } = Kind::of(family);
        let shapes = layouts.iter().flat_map(move |&layout| buckets.iter().map(move |&bucket| (layout, bucket)));
        shapes.flat_map(move |(layout, bucket)| DType::ALL.map(|dtype| Self { family, dtype, layout, bucket }))
    }
}

impl Parameters {
    pub(crate) fn new(profile: impl Profile) -> Self {
        Self(Arc::new(profile))
    }

    /// What a device's limits alone suggest.
    pub fn heuristic(key: Key, device: &DeviceInfo) -> Self {
        (Kind::of(key.family).heuristic)(key, device)
    }

    pub(super) fn typed<P: Profile>(&self) -> P {
        *(&*self.0 as &dyn Any).downcast_ref().expect("a key's profiles are of its family")
    }

    /// Its fields, as a file has them.
    pub fn to_json(&self) -> Value {
        self.0.json()
    }

    /// Why it can't run on a device, if it can't.
    pub fn invalid(&self, key: Key, device: &DeviceInfo) -> Option<String> {
        self.0.why_invalid(key, device)
    }

    /// Why a valid profile is likely to be slow on a device, if it is.
    pub fn likely_slow(&self, key: Key, device: &DeviceInfo) -> Option<String> {
        self.0.why_slow(key, device)
    }

    /// What to try when this is the best so far, the most promising first. Some may be invalid.
    pub fn candidates(&self, key: Key, device: &DeviceInfo) -> Vec<Self> {
        self.0.next_to_try(key, device)
    }
}

impl PartialEq for Parameters {
    fn eq(&self, other: &Self) -> bool {
        self.to_json() == other.to_json()
    }
}

impl fmt::Display for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let json = self.to_json();
        let fields = json.as_object().into_iter().flatten().map(|(name, value)| format!("{name}={value}"));
        f.pad(&fields.collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Debug for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
