//! Which profile a launch gets.

use std::cell::Cell;
use std::fmt;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use smelta_core::{DeviceInfo, Result, bail};

use super::table::{self, Table};
use super::{Key, Parameters, Profile, TunedFile, exceeds_kernel, trial};

/// Files in the tuned file's format.
pub(super) const SHIPPED: &[&str] = &[include_str!("shipped/nvidia.json")];

/// Where a profile comes from. The first that has a valid one is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// The user's tuned file.
    Tuned,
    /// A shipped table that names the device.
    Device,
    /// A shipped table that names its architecture.
    Architecture,
    /// A shipped table that names its vendor.
    Vendor,
    /// The device's limits.
    Heuristic,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tuned => "the tuned file",
            Self::Device => "the device's table",
            Self::Architecture => "the architecture's table",
            Self::Vendor => "the vendor's table",
            Self::Heuristic => "the heuristic",
        })
    }
}

/// The profiles of one device. Files are read when the first is needed.
pub struct Profiles {
    device: DeviceInfo,
    file: Option<TunedFile>,
    shipped: &'static [&'static str],
    state: RwLock<State>,
    reloads: AtomicU64,
}

struct State {
    first: Source,
    /// Those that serve the device, in the order of their sources.
    tables: Option<Vec<(Source, Table)>>,
    /// For each key that has been asked for, its valid profiles in order. The last is the heuristic's.
    choices: FxHashMap<Key, Vec<(Source, Parameters)>>,
}

impl Profiles {
    /// The profiles for a device, which needn't be present.
    pub fn new(device: &DeviceInfo, file: Option<TunedFile>) -> Self {
        Self::with_shipped(device, file, SHIPPED)
    }

    pub(crate) fn with_shipped(device: &DeviceInfo, file: Option<TunedFile>, shipped: &'static [&str]) -> Self {
        let state = State { first: Source::Tuned, tables: None, choices: FxHashMap::default() };
        Self { device: device.clone(), file, shipped, state: RwLock::new(state), reloads: AtomicU64::new(0) }
    }

    /// The user's tuned file, unless there is no folder to keep one in.
    pub fn file(&self) -> Option<&TunedFile> {
        self.file.as_ref()
    }

    /// Passes over the sources before `first` from now on.
    pub fn start_from(&self, first: Source) {
        self.state.write().unwrap_or_else(PoisonError::into_inner).first = first;
        self.reload();
    }

    /// Forgets its choices, so that the tuned file is read again.
    pub fn reload(&self) {
        let mut state = self.state.write().unwrap_or_else(PoisonError::into_inner);
        state.tables = None;
        state.choices.clear();
        self.reloads.fetch_add(1, Relaxed);
    }

    /// A number that stays the same while its choices do. There is none on a thread that is trying a candidate.
    pub(crate) fn edition(&self) -> Option<u64> {
        trial::key().is_none().then(|| self.reloads.load(Relaxed))
    }

    /// A key's valid profiles, in the order in which a launch tries them.
    #[cfg(test)]
    pub fn choices(&self, key: Key) -> Vec<(Source, Parameters)> {
        self.with_choices(key, <[_]>::to_vec)
    }

    /// For one launch, or for the launches of one script.
    pub(crate) fn picker(&self) -> Picker<'_> {
        let group_limit = self.device.largest_group();
        Picker { profiles: self, refusals: 0, group_limit, has_fallback: false.into(), is_on_trial: false.into() }
    }

    fn with_choices<T>(&self, key: Key, read: impl FnOnce(&[(Source, Parameters)]) -> T) -> T {
        if let Some(choices) = self.state.read().unwrap_or_else(PoisonError::into_inner).choices.get(&key) {
            return read(choices);
        }
        let State { first, tables, choices } = &mut *self.state.write().unwrap_or_else(PoisonError::into_inner);
        let tables = tables.get_or_insert_with(|| self.tables(*first));
        read(choices.entry(key).or_insert_with(|| self.choose(key, tables)))
    }

    fn tables(&self, first: Source) -> Vec<(Source, Table)> {
        let file = self.file.as_ref().filter(|_| first == Source::Tuned);
        let (tuned, warnings) = file.map(|file| file.table(&self.device)).unwrap_or_default();
        warnings.into_iter().for_each(warn_once);
        let shipped = self.shipped.iter().flat_map(|text| table::parse(text.as_bytes()).expect("a test parses it"));
        let shipped = shipped.filter_map(|table| Some((table.serves(&self.device)?, table)));
        let mut tables: Vec<_> = tuned.map(|table| (Source::Tuned, table)).into_iter().chain(shipped).collect();
        tables.retain(|&(source, _)| source >= first);
        tables.sort_by_key(|(source, table)| (*source, table.api.is_none()));
        tables
    }

    fn choose(&self, key: Key, tables: &[(Source, Table)]) -> Vec<(Source, Parameters)> {
        let (device, mut choices) = (self.device.id(), Vec::new());
        for (source, table) in tables {
            for profile in table.profiles_for(key) {
                match profile.invalid(key, &self.device) {
                    None => choices.push((*source, profile)),
                    Some(why) => {
                        tracing::info!(target: "smelta::profiles", "{device}: {key}: not from {source}: {why}")
                    }
                }
            }
        }
        choices.push((Source::Heuristic, Parameters::heuristic(key, &self.device)));
        tracing::info!(target: "smelta::profiles", "{device}: {key}: {}, from {}", choices[0].1, choices[0].0);
        choices
    }
}

/// Few programs listen to `tracing`, and a user who has tuned must learn that it no longer counts.
fn warn_once(warning: String) {
    static GIVEN: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut given = GIVEN.lock().unwrap_or_else(PoisonError::into_inner);
    if !given.contains(&warning) {
        _ = writeln!(std::io::stderr(), "smelta: warning: {warning}");
        given.push(warning);
    }
}

/// Picks profiles for a launch, and others each time that a built kernel refuses them.
///
/// A refusal is forgotten after the launch: it may be one program's alone, and results mustn't depend on what ran before.
pub(crate) struct Picker<'a> {
    profiles: &'a Profiles,
    refusals: usize,
    group_limit: usize,
    /// Whether, since the last refusal, it has picked from a table, or a tuner's candidate.
    has_fallback: Cell<bool>,
    is_on_trial: Cell<bool>,
}

impl<'a> Picker<'a> {
    pub fn device(&self) -> &'a DeviceInfo {
        &self.profiles.device
    }

    /// The most work-items in a group that no profile decides.
    pub fn group_limit(&self) -> usize {
        self.group_limit
    }

    pub fn pick<P: Profile>(&self, key: Key) -> P {
        let usual = self.pick_as_usual(key);
        trial::candidate(key, usual).inspect(|_| self.is_on_trial.set(true)).unwrap_or(usual)
    }

    fn pick_as_usual<P: Profile>(&self, key: Key) -> P {
        let (source, profile) = self.profiles.with_choices(key, |choices| {
            let (source, profile) = &choices[self.refusals.min(choices.len() - 1)];
            (*source, profile.typed::<P>())
        });
        if source != Source::Heuristic {
            self.has_fallback.set(true);
        } else if profile.group_size() > self.group_limit {
            return P::heuristic(key, &DeviceInfo { max_group_size: self.group_limit, ..self.device().clone() });
        }
        profile
    }

    /// The first choice for a key that no built kernel can refuse.
    pub fn peek<P: Profile>(&self, key: Key) -> P {
        let usual = self.profiles.with_choices(key, |choices| choices[0].1.typed());
        trial::candidate(key, usual).unwrap_or(usual)
    }

    /// Whether it has picked a tuner's candidate.
    pub fn is_on_trial(&self) -> bool {
        self.is_on_trial.get()
    }

    /// Hears that a picked profile's kernel can't run in groups of `group_size`. The next pick is from the next source,
    /// and after the last it is the heuristic's for smaller groups.
    pub fn refuse(&mut self, group_size: usize, kernel_limit: usize) -> Result<()> {
        let why = || exceeds_kernel(group_size, kernel_limit).unwrap_or_default();
        if self.is_on_trial.get() {
            bail!(Build, "{}", why());
        }
        if !self.has_fallback.get() {
            return self.narrow(group_size, kernel_limit);
        }
        tracing::debug!(target: "smelta::profiles", "{}: trying the next source: {}", self.device().id(), why());
        self.has_fallback.set(false);
        self.refusals += 1;
        Ok(())
    }

    /// The same, for a kernel that has no profile.
    pub fn narrow(&mut self, group_size: usize, kernel_limit: usize) -> Result<()> {
        let limit = kernel_limit.min(group_size - 1).min(self.group_limit - 1);
        if limit == 0 {
            bail!(Driver, "{} can't run a kernel in groups of any size", self.device().id());
        }
        self.has_fallback.set(false);
        self.group_limit = limit;
        Ok(())
    }
}
