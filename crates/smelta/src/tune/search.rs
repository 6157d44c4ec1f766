//! The search for one key's best profile. It climbs from the present one, and trusts no single timing.

use smelta_core::{DeviceInfo, Error, Result, bail};
use smelta_gpu::profile::{Family, Key, Parameters};

use super::budget::Budget;
use super::report::{Attempt, Outcome, Verdict};
use crate::measure::time_text;

/// A candidate whose first time is this many times the best is dropped.
const CLEAR_LOSS: f64 = 1.3;
/// A winner takes at most this share of the time of what it replaces,
const GAIN: f64 = 0.98;
/// and at most this on the key's other cases.
const LOSS_ELSEWHERE: f64 = 1.1;
/// The pairs of timings that choose a leader or compare other cases, and those that confirm a winner.
const ROUNDS: [usize; 2] = [5, 11];
/// Runs of this many seconds even out much noise by themselves, and get fewer.
const LONG_RUN: f64 = 0.05;
const LONG_RUNS_ROUNDS: [usize; 2] = [3, 5];
/// The share of the time left that a key may take to try its fewest candidates.
const MOST_OF_BUDGET: f64 = 0.25;
/// The most candidates that are checked, if the better ones fail.
const FINALISTS: usize = 4;

/// Where a key's candidates are run. Its case 0 is the one that is tuned.
pub(super) trait Lab {
    fn key(&self) -> Key;
    fn device(&self) -> &DeviceInfo;
    /// The profile that the key has now.
    fn incumbent(&self) -> &Parameters;
    /// Profiles that have won for similar keys.
    fn hints(&self) -> &[Parameters] {
        &[]
    }
    /// The number of cases, and of those at their start that are worth timing.
    fn cases(&self) -> [usize; 2];
    fn describe(&self, case: usize) -> String;
    /// Builds and runs each profile's kernels for a case, side by side, and tells whether the case has the key.
    fn build(&mut self, jobs: &[(&Parameters, usize)]) -> Vec<Result<bool>>;
    /// The seconds that one run takes.
    fn time(&mut self, profile: &Parameters, case: usize) -> Result<f64>;
    /// Whether it gives the reference's results on new operands.
    fn is_right(&mut self, profile: &Parameters, case: usize) -> Result<bool>;
}

/// Searches for about that `share` of the time that is left.
pub(super) fn search(lab: &mut dyn Lab, budget: &mut Budget, share: f64) -> Result<Outcome> {
    let (key, incumbent) = (lab.key(), lab.incumbent().clone());
    let mut search = Search { lab, budget, attempts: Vec::new(), incumbent: incumbent.clone(), before: 0.0 };
    search.before = search.least_time(&incumbent, f64::INFINITY)?;
    if search.time_to_sample() > search.budget.left() * share.max(MOST_OF_BUDGET) && search.before >= LONG_RUN {
        bail!(InvalidArgument, "at {} a run, it needs a longer budget", time_text(search.before));
    }
    let leader = search.climb(share);
    let winner = search.confirm_best(leader);
    let (winner, [after, before]) = winner.unwrap_or((incumbent.clone(), [search.before; 2]));
    let mut outcome = Outcome::new(key, search.lab.describe(0), [incumbent, winner], [before, after]);
    outcome.attempts = search.attempts;
    Ok(outcome)
}

struct Search<'a, 'b> {
    lab: &'a mut dyn Lab,
    budget: &'a mut Budget<'b>,
    attempts: Vec<Attempt>,
    incumbent: Parameters,
    before: f64,
}

/// Alternate timings of a challenger and a holder.
struct Duel(Vec<[f64; 2]>);

impl From<Error> for Verdict {
    fn from(cause: Error) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl Search<'_, '_> {
    /// Tries the candidates of the best profile so far, until none is left or the time is up, and gives the best.
    fn climb(&mut self, share: f64) -> Parameters {
        let [until, latest] =
            [share, share.max(MOST_OF_BUDGET)].map(|share| self.budget.now() + share * self.budget.left());
        // With too many keys for the budget, it is better to do the first well than all badly.
        let fewest = if self.lab.key().family == Family::MatrixProduct { 12 } else { 6 };
        let (mut leader, mut best, mut tried) = (self.incumbent.clone(), self.before, 0);
        loop {
            let spare = self.budget.left() - self.time_to_confirm();
            let is_share_spent = self.budget.now() >= if tried < fewest { latest } else { until };
            if self.budget.was_interrupted() || spare <= self.budget.builds(1) || is_share_spent {
                return leader;
            }
            let mut batch = self.untried(&leader);
            batch.truncate(self.budget.batch(spare));
            if batch.is_empty() {
                return leader;
            }
            tried += batch.len();
            let jobs: Vec<_> = batch.iter().map(|candidate| (candidate, 0)).collect();
            let builds = self.budget.building(jobs.len(), || self.lab.build(&jobs));
            for (candidate, built) in batch.into_iter().zip(builds) {
                let (seconds, verdict) = match built.and_then(|_| self.least_time(&candidate, best * CLEAR_LOSS)) {
                    Ok(seconds) if seconds > best * CLEAR_LOSS => (Some(seconds), Verdict::Dropped),
                    Ok(seconds) => (Some(seconds), Verdict::Timed),
                    Err(cause) => (None, cause.into()),
                };
                // A device's speed drifts, so one that looks better is timed beside the leader.
                if seconds.is_some_and(|seconds| seconds < best)
                    && let Ok(duel) = self.duel(&candidate, &leader, 0, self.rounds()[0])
                {
                    best = duel.least()[usize::from(!duel.is_won())];
                    leader = if duel.is_won() { candidate.clone() } else { leader };
                }
                self.record(candidate, seconds, verdict);
            }
        }
    }

    /// The valid candidates that haven't been tried, with the likely slow ones last.
    fn untried(&mut self, leader: &Parameters) -> Vec<Parameters> {
        let (key, mut untried) = (self.lab.key(), Vec::new());
        let heuristic = Parameters::heuristic(key, self.lab.device());
        // The leader may be a fluke, so what lay near the start stays on the list.
        let near = [leader, &self.incumbent].map(|profile| profile.candidates(key, self.lab.device())).concat();
        for candidate in [self.lab.hints(), &[heuristic], &near].concat() {
            let known = self.attempts.iter().map(|attempt| &attempt.parameters);
            if known.chain(&untried).chain([&self.incumbent]).all(|known| *known != candidate) {
                match candidate.invalid(key, self.lab.device()) {
                    Some(reason) => self.record(candidate, None, Verdict::Invalid(reason)),
                    None => untried.push(candidate),
                }
            }
        }
        untried.sort_by_cached_key(|candidate| candidate.likely_slow(key, self.lab.device()).is_some());
        untried
    }

    fn record(&mut self, parameters: Parameters, seconds: Option<f64>, verdict: Verdict) {
        let is_valid = !matches!(verdict, Verdict::Invalid(_));
        let likely_slow = is_valid.then(|| parameters.likely_slow(self.lab.key(), self.lab.device())).flatten();
        self.attempts.push(Attempt { parameters, seconds, likely_slow, verdict });
    }

    fn rounds(&self) -> [usize; 2] {
        if self.before < LONG_RUN { ROUNDS } else { LONG_RUNS_ROUNDS }
    }

    /// About what it takes to confirm a winner.
    fn time_to_confirm(&self) -> f64 {
        let [cases, timed] = self.lab.cases();
        self.budget.builds(cases + timed - 2) + self.time_to_sample()
    }

    /// The part of that which isn't spent on builds.
    fn time_to_sample(&self) -> f64 {
        let ([cases, timed], [short, long]) = (self.lab.cases(), self.rounds());
        (2 * (long + short * (timed - 1)) + 3 * cases) as f64 * self.before
    }

    /// The first to be confirmed of the leader and the others that beat the incumbent, with its time and the incumbent's.
    fn confirm_best(&mut self, leader: Parameters) -> Option<(Parameters, [f64; 2])> {
        if leader == self.incumbent {
            return None;
        }
        let time_of = |attempt: &Attempt| match attempt.seconds {
            _ if attempt.parameters == leader => Some(0.0),
            seconds => seconds.filter(|&seconds| seconds < self.before * GAIN),
        };
        let attempts = self.attempts.iter().enumerate();
        let mut finalists: Vec<_> = attempts.filter_map(|(nth, attempt)| Some((time_of(attempt)?, nth))).collect();
        finalists.sort_by(|one, other| one.0.total_cmp(&other.0));
        // A case that stops one finalist is likely to stop the next, so it moves to the front.
        let mut cases: Vec<_> = (1..self.lab.cases()[0]).collect();
        for (_, nth) in finalists.into_iter().take(FINALISTS) {
            let finalist = self.attempts[nth].parameters.clone();
            match self.confirm(&finalist, &mut cases) {
                Ok(times) => {
                    self.attempts[nth].verdict = Verdict::Won;
                    return Some((finalist, times));
                }
                // The rest are slower, and each would be another chance for luck.
                Err(verdict @ (Verdict::Noise | Verdict::Unchecked)) => {
                    self.attempts[nth].verdict = verdict;
                    return None;
                }
                Err(verdict) => self.attempts[nth].verdict = verdict,
            }
        }
        None
    }

    fn confirm(&mut self, finalist: &Parameters, cases: &mut [usize]) -> Result<[f64; 2], Verdict> {
        let (incumbent, timed) = (self.incumbent.clone(), self.lab.cases()[1]);
        self.go_on()?;
        let duel = self.duel(finalist, &incumbent, 0, self.rounds()[1])?;
        if !duel.is_won() {
            return Err(Verdict::Noise);
        }
        self.check(finalist, 0)?;
        let mut done = 0;
        while done < cases.len() {
            self.go_on()?;
            let left = self.budget.left();
            let batch = done..cases.len().min(done + (self.budget.batch(left) / 2).max(1));
            let own = cases[batch.clone()].iter().map(|&case| (finalist, case));
            let rival = own.clone().filter(|&(_, case)| case < timed).map(|(_, case)| (&incumbent, case));
            let jobs: Vec<_> = own.chain(rival).collect();
            let builds = self.budget.building(jobs.len(), || self.lab.build(&jobs));
            for (nth, has_key) in batch.clone().zip(builds) {
                let case = cases[nth];
                let mut passes = |has_key: bool| -> Result<(), Verdict> {
                    self.check(finalist, case)?;
                    if has_key
                        && case < timed
                        && self.duel(finalist, &incumbent, case, self.rounds()[0])?.is_clear_loss()
                    {
                        return Err(Verdict::LosesElsewhere(self.lab.describe(case)));
                    }
                    Ok(())
                };
                has_key.map_err(Verdict::from).and_then(&mut passes).inspect_err(|_| cases[..=nth].rotate_right(1))?;
            }
            done = batch.end;
        }
        Ok(duel.least())
    }

    fn go_on(&mut self) -> Result<(), Verdict> {
        if self.budget.left() > 0.0 { Ok(()) } else { Err(Verdict::Unchecked) }
    }

    fn check(&mut self, profile: &Parameters, case: usize) -> Result<(), Verdict> {
        if self.lab.is_right(profile, case)? { Ok(()) } else { Err(Verdict::Wrong(self.lab.describe(case))) }
    }

    /// The least of three times on the main case, or the first if that is over `hopeless`.
    fn least_time(&mut self, profile: &Parameters, hopeless: f64) -> Result<f64> {
        let first = self.time(profile, 0)?;
        if first > hopeless { Ok(first) } else { Ok(first.min(self.time(profile, 0)?).min(self.time(profile, 0)?)) }
    }

    fn duel(&mut self, challenger: &Parameters, holder: &Parameters, case: usize, rounds: usize) -> Result<Duel> {
        let round = |nth: usize| {
            // Whichever goes second may find the caches warmer.
            let mut times = [0.0; 2];
            for side in [nth % 2, 1 - nth % 2] {
                times[side] = self.time([challenger, holder][side], case)?;
            }
            Ok(times)
        };
        (0..rounds).map(round).collect::<Result<_>>().map(Duel)
    }

    fn time(&mut self, profile: &Parameters, case: usize) -> Result<f64> {
        let seconds = self.lab.time(profile, case)?;
        if !(seconds > 0.0 && seconds.is_finite()) {
            bail!(Driver, "a timing of {seconds} s can't be true");
        }
        Ok(seconds)
    }
}

impl Duel {
    fn least(&self) -> [f64; 2] {
        [0, 1].map(|side| self.0.iter().map(|times| times[side]).fold(f64::INFINITY, f64::min))
    }

    /// The challenger's time over the holder's: the median of the rounds, and that of their best times.
    fn ratios(&self) -> [f64; 2] {
        let mut ratios: Vec<_> = self.0.iter().map(|[challenger, holder]| challenger / holder).collect();
        ratios.sort_by(f64::total_cmp);
        [ratios[ratios.len() / 2], self.least()[0] / self.least()[1]]
    }

    fn is_won(&self) -> bool {
        let wins = self.0.iter().filter(|[challenger, holder]| challenger < holder).count();
        5 * wins >= 4 * self.0.len() && self.ratios().iter().all(|&ratio| ratio <= GAIN)
    }

    fn is_clear_loss(&self) -> bool {
        self.ratios().iter().all(|&ratio| ratio > LOSS_ELSEWHERE)
    }
}
