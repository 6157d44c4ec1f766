//! The test of convergence, which stays on the device, and the loop that looks at it now and then.

use smelta_core::{DType, Result, interrupt};

use super::options::Callback;
use super::vectors::{known, pass, read, read_all};
use crate::{Array, eval, where_};

/// The most steps between two looks.
const MAX_BATCH: usize = 32;

/// A method whose steps need no wait.
pub(super) trait Method {
    /// Takes a step, and [records](Progress::record) it. Unless `progress` was active, the results must stay as they
    /// are.
    fn step(&mut self, progress: &mut Progress) -> Result<()>;

    /// The iterate, which may be pending.
    fn x(&self) -> &Array;
}

/// Whether a method has stopped, and when and why.
pub(super) struct Progress {
    /// Whether no step so far has met a reason to stop.
    pub active: Array,
    /// That reason's place in the list, from 1.
    reason: Array,
    /// The step that met it, or else the next one.
    last_step: Array,
    /// What has to fall to the target, or −1 once it has stopped. So a look reads just this.
    distance: Array,
    /// The steps that have been started, which on a GPU may be more than count.
    started: usize,
    /// The reason, if the host could tell without a wait. The arrays are then left alone.
    verdict: Option<usize>,
}

impl Progress {
    fn new(like: &Array) -> Result<Self> {
        let full = |value: i32, dtype| Array::full([], value, dtype, like.device());
        let (active, distance) = (full(1, DType::Bool)?, full(0, like.dtype().real())?);
        let (reason, last_step) = (full(0, DType::Int64)?, full(1, DType::Int64)?);
        eval([&active, &reason, &last_step])?;
        Ok(Self { active, reason, last_step, distance, started: 0, verdict: None })
    }

    /// Ends a step, whose `reasons` to stop are flags in order of precedence. The last pass runs, with its `results`.
    pub fn record(&mut self, reasons: &[Array], distance: Array, results: &[&Array]) -> Result<()> {
        self.started += 1;
        if reasons[0].is_on_host() {
            pass(results.iter().copied().chain(reasons))?;
            for (nth, flag) in reasons.iter().enumerate().rev() {
                self.verdict = known(flag).map_or_else(|| flag.item(), Ok)?.then_some(nth).or(self.verdict);
            }
            return Ok(());
        }
        let none = Array::zeros([], DType::Int64, distance.device())?;
        let reason = reasons.iter().enumerate().rfold(none, |later, (nth, flag)| where_(flag, nth + 1, later));
        self.reason = where_(&self.active, reason, &self.reason);
        self.active = self.reason.equal(0);
        self.last_step = where_(&self.active, self.started + 1, &self.last_step);
        self.distance = where_(&self.active, distance, -1);
        eval(results.iter().copied().chain([&self.reason, &self.active, &self.last_step, &self.distance]))
    }

    /// How the method has ended, or else its distance.
    fn look(&self) -> Result<Result<Ending, f64>> {
        if self.active.is_on_host() {
            return Ok(self.verdict.map(|reason| Ending { reason: Some(reason), steps: self.started }).ok_or(f64::NAN));
        }
        let distance = read(&self.distance)?;
        if distance != -1.0 {
            return Ok(Err(distance));
        }
        let facts = read_all(&[self.reason.clone(), self.last_step.clone()])?;
        Ok(Ok(Ending { reason: Some(facts[0].re as usize - 1), steps: facts[1].re as usize }))
    }
}

/// How a method ended.
pub(super) struct Ending {
    /// The place of its reason in the list, or none if it ran out of steps.
    pub reason: Option<usize>,
    pub steps: usize,
}

/// Takes up to `limit` steps. `target` is the distance at which the method is expected to stop.
pub(super) fn drive(method: &mut impl Method, limit: usize, target: f64, callback: Callback<Array>) -> Result<Ending> {
    let mut progress = Progress::new(method.x())?;
    let mut pace = Pace::new(method.x().is_on_host() || callback.is_some());
    while progress.started < limit {
        for _ in 0..pace.batch().min(limit - progress.started) {
            interrupt::check()?;
            method.step(&mut progress)?;
        }
        callback.map_or(Ok(()), |callback| callback(method.x()))?;
        match progress.look()? {
            Ok(ending) => return Ok(ending),
            Err(distance) => pace.observe(progress.started, distance, target),
        }
    }
    Ok(Ending { reason: None, steps: limit })
}

/// How many steps to take before the next look. A look idles a GPU, and steps past the last are wasted.
pub(super) struct Pace {
    looks_always: bool,
    batch: usize,
    /// The steps and the distance at the last look.
    last: (usize, f64),
}

impl Pace {
    pub fn new(looks_always: bool) -> Self {
        Self { looks_always, batch: 2, last: (0, f64::NAN) }
    }

    pub fn batch(&self) -> usize {
        if self.looks_always { 1 } else { self.batch }
    }

    /// Batches double, but take only half of the steps that seem to remain, since convergence often speeds up.
    pub fn observe(&mut self, steps: usize, distance: f64, target: f64) {
        if self.looks_always {
            return;
        }
        let (earlier, then) = std::mem::replace(&mut self.last, (steps, distance));
        let rate = (then / distance).ln() / (steps - earlier) as f64;
        let remaining = if rate > 0.0 { (distance / target).ln() / rate } else { f64::INFINITY };
        self.batch = ((remaining / 2.0).ceil() as usize).min(steps).clamp(1, MAX_BATCH);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The looks and the wasted steps, if the distance falls steadily to its target in `needed` steps.
    fn cost(needed: usize) -> (usize, usize) {
        let (mut pace, mut steps, mut looks) = (Pace::new(false), 0, 0);
        while steps < needed {
            (steps, looks) = (steps + pace.batch(), looks + 1);
            pace.observe(steps, 1e-8f64.powf(steps as f64 / needed as f64), 1e-8);
        }
        (looks, steps - needed)
    }

    #[test]
    fn steady_convergence_takes_few_looks_and_wastes_at_most_a_step() {
        for needed in 1..2000 {
            let (looks, wasted) = cost(needed);
            assert!(looks <= 12 + needed / MAX_BATCH && wasted <= 1, "{needed}: {looks} looks, {wasted} wasted");
        }
    }
}
