//! The time that is left, and what can be done in it. Times are in seconds from the start.

use rustc_hash::FxHashMap;
use smelta_gpu::profile::Family;

/// The time that a winner's checks may take after an interruption.
const GRACE: f64 = 5.0;
/// More builds at once than this would each hold a result in the device's memory, for little gain.
const MAX_BATCH: usize = 8;

pub(super) struct Budget<'a> {
    clock: &'a dyn Fn() -> f64,
    is_interrupted: &'a mut dyn FnMut() -> bool,
    was_interrupted: bool,
    deadline: f64,
    /// What a recent batch took for each of its builds. It falls if the driver builds side by side.
    build: f64,
    set_up: f64,
    /// The family that those two are for, and the same for each family before it.
    family: Option<Family>,
    costs: FxHashMap<Family, (f64, f64)>,
}

impl<'a> Budget<'a> {
    pub fn new(seconds: f64, clock: &'a dyn Fn() -> f64, is_interrupted: &'a mut dyn FnMut() -> bool) -> Self {
        let (build, set_up, family, costs) = Default::default();
        Self { clock, is_interrupted, was_interrupted: false, deadline: seconds, build, set_up, family, costs }
    }

    pub fn now(&self) -> f64 {
        (self.clock)()
    }

    /// The time that is left, which an interruption cuts short.
    pub fn left(&mut self) -> f64 {
        if !self.was_interrupted && (self.is_interrupted)() {
            self.was_interrupted = true;
            self.deadline = self.deadline.min(self.now() + GRACE);
        }
        self.deadline - self.now()
    }

    pub fn was_interrupted(&self) -> bool {
        self.was_interrupted
    }

    /// Whether there is time to try a few candidates for a key of that family, and to check a winner.
    pub fn can_start(&mut self, family: Family) -> bool {
        // A sort takes several times as long to build as a sum. A new family is taken to be like the last.
        self.costs.extend(self.family.replace(family).map(|last| (last, (self.build, self.set_up))));
        (self.build, self.set_up) = self.costs.get(&family).copied().unwrap_or((self.build, self.set_up));
        self.left() > self.set_up + self.builds(8) && !self.was_interrupted
    }

    /// The time that so many builds are expected to take.
    pub fn builds(&self, count: usize) -> f64 {
        self.build * count as f64
    }

    /// How many kernels to build at once, within `seconds`. A batch can't be interrupted, so it is kept short.
    pub fn batch(&self, seconds: f64) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_BATCH);
        // Two at once are the least that show whether more would pay.
        let brief = if self.build > 0.0 { ((4.0 / self.build) as usize).max(2) } else { 2 };
        cores.min(brief).min((seconds / self.build) as usize).max(1)
    }

    /// Does `count` builds, and learns what they cost.
    pub fn building<T>(&mut self, count: usize, build: impl FnOnce() -> T) -> T {
        let (start, outcome) = (self.now(), build());
        self.build = revised(self.build, (self.now() - start) / count as f64);
        outcome
    }

    /// Prepares a key's cases, and learns what that costs.
    pub fn setting_up<T>(&mut self, set_up: impl FnOnce() -> T) -> T {
        let (start, outcome) = (self.now(), set_up());
        self.set_up = revised(self.set_up, self.now() - start);
        outcome
    }
}

/// Many kernels are found in a cache, so an estimate rises at once and falls slowly.
fn revised(estimate: f64, seen: f64) -> f64 {
    seen.max((estimate + seen) / 2.0)
}
