//! The search against a made-up device with its own clock, and the cases on the real ones.

use std::cell::Cell;

use smelta_core::{DType, DeviceInfo, Result, bail};
use smelta_gpu::profile::{Family, Key, Parameters};

use super::budget::Budget;
use super::lab::DeviceLab;
use super::report::{Outcome, Verdict};
use super::search::{Lab, search};
use super::{Report, Tuner};
use crate::measure::{Form, Workload};
use crate::{Array, Device};

const KEY: Key = Key { family: Family::Elementwise, dtype: DType::Float32, layout: "flat", bucket: "large" };

/// A profile's group size and adjacent bytes. The incumbent's are 256 and 16.
type Point = (u64, u64);

fn point(profile: &Parameters) -> Point {
    let field = |name: &str| profile.to_json()[name].as_u64().unwrap();
    (field("group_size"), field("adjacent_bytes"))
}

/// Milliseconds, which are least at (64, 32).
fn bowl((group, bytes): Point) -> f64 {
    1.0 + 0.1 * f64::from(group.ilog2().abs_diff(6)) + 0.13 * f64::from(bytes.ilog2().abs_diff(5))
}

struct MadeUp<'a> {
    device: DeviceInfo,
    incumbent: Parameters,
    clock: &'a Cell<f64>,
    milliseconds: &'a dyn Fn(Point, usize) -> f64,
    is_wrong: fn(Point, usize) -> bool,
    builds: fn(Point) -> bool,
    built: Vec<(Point, usize)>,
    timed: Vec<Point>,
}

impl<'a> MadeUp<'a> {
    fn new(clock: &'a Cell<f64>, milliseconds: &'a dyn Fn(Point, usize) -> f64) -> Self {
        let device = DeviceInfo::made_up_amd();
        let (incumbent, built, timed) = (Parameters::heuristic(KEY, &device), Vec::new(), Vec::new());
        Self { device, incumbent, clock, milliseconds, is_wrong: |_, _| false, builds: |_| true, built, timed }
    }

    fn tune_for(&mut self, seconds: f64, interrupted_at: f64) -> Outcome {
        let clock = self.clock;
        let (now, mut is_interrupted) = (|| clock.get(), || clock.get() >= interrupted_at);
        search(self, &mut Budget::new(seconds, &now, &mut is_interrupted), 1.0).unwrap()
    }

    fn tune(&mut self) -> Outcome {
        self.tune_for(1e9, f64::INFINITY)
    }
}

impl Lab for MadeUp<'_> {
    fn key(&self) -> Key {
        KEY
    }

    fn device(&self) -> &DeviceInfo {
        &self.device
    }

    fn incumbent(&self) -> &Parameters {
        &self.incumbent
    }

    fn cases(&self) -> [usize; 2] {
        [3, 2]
    }

    fn describe(&self, case: usize) -> String {
        format!("case {case}")
    }

    /// Each takes a second, one after another.
    fn build(&mut self, jobs: &[(&Parameters, usize)]) -> Vec<Result<bool>> {
        let build = |&(profile, case): &(&Parameters, usize)| {
            assert_eq!(profile.invalid(KEY, &self.device), None);
            self.clock.update(|now| now + 1.0);
            self.built.push((point(profile), case));
            if !(self.builds)(point(profile)) {
                bail!(OutOfMemory, "no room");
            }
            Ok(true)
        };
        jobs.iter().map(build).collect()
    }

    fn time(&mut self, profile: &Parameters, case: usize) -> Result<f64> {
        self.timed.push(point(profile));
        Ok((self.milliseconds)(point(profile), case) / 1e3)
    }

    fn is_right(&mut self, profile: &Parameters, case: usize) -> Result<bool> {
        Ok(!(self.is_wrong)(point(profile), case))
    }
}

fn verdict(outcome: &Outcome, wanted: Point) -> Verdict {
    outcome.attempts.iter().find(|attempt| point(&attempt.parameters) == wanted).unwrap().verdict.clone()
}

#[test]
fn it_climbs_to_the_best_past_invalid_failing_and_slow_candidates() {
    let (clock, time) = (Cell::new(0.0), |at: Point, _| if at.1 == 8 { 9.0 } else { bowl(at) });
    let mut lab = MadeUp { builds: |at| at.1 != 4, ..MadeUp::new(&clock, &time) };
    let outcome = lab.tune();
    assert_eq!(point(&outcome.winner), (64, 32));
    assert_eq!([outcome.before, outcome.after].map(|time| time.as_micros()), [1330, 1000]);
    assert!(matches!(verdict(&outcome, (512, 32)), Verdict::Invalid(reason) if reason.contains("allows 256")));
    assert_eq!(verdict(&outcome, (64, 8)), Verdict::Dropped);
    assert_eq!(lab.timed.iter().filter(|&&at| at == (64, 8)).count(), 1);

    let mut lab = MadeUp { builds: |at| at.1 != 4, ..MadeUp::new(&clock, &|_, _| 1.0) };
    let outcome = lab.tune();
    assert_eq!(verdict(&outcome, (256, 4)), Verdict::Failed("no room".into()));
    let order: Vec<_> = lab.built.iter().map(|&(at, _)| at).collect();
    assert_eq!(order, [(256, 32), (256, 8), (128, 16), (256, 4), (64, 16), (256, 64)], "the likely slow one is last");
}

#[test]
fn a_fast_candidate_that_is_wrong_on_any_case_never_wins() {
    let cases: [fn(Point, usize) -> bool; _] =
        [|at, case| at == (128, 16) && case == 0, |at, case| at == (128, 16) && case == 2];
    for (is_wrong, case) in cases.into_iter().zip(["case 0", "case 2"]) {
        let (clock, time) = (Cell::new(0.0), |at, _| if at == (128, 16) { 0.001 } else { bowl(at) });
        let outcome = MadeUp { is_wrong, ..MadeUp::new(&clock, &time) }.tune();
        assert_eq!(verdict(&outcome, (128, 16)), Verdict::Wrong(case.into()));
        assert!(bowl(point(&outcome.winner)) < bowl((256, 16)) && point(&outcome.winner) != (128, 16));
    }
}

#[test]
fn a_timing_that_cant_be_true_never_wins() {
    for untrue in [0.0, -1.0, f64::NAN] {
        let (clock, time) = (Cell::new(0.0), |at, _| if at == (128, 16) { untrue } else { 1.0 });
        let outcome = MadeUp::new(&clock, &time).tune();
        assert!(matches!(verdict(&outcome, (128, 16)), Verdict::Failed(_)));
        assert_eq!(point(&outcome.winner), (256, 16));
    }
}

#[test]
fn noise_seldom_replaces_the_incumbent_and_doesnt_hide_a_real_gain() {
    let (clock, state) = (Cell::new(0.0), Cell::new(1_u64));
    let noise = || {
        state.update(|state| state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
        1.0 + 0.2 * (state.get() >> 40) as f64 / f64::from(1 << 24)
    };
    let wins = |gain: f64| {
        let time = |at, _| noise() * if at == (128, 16) { gain } else { 1.0 };
        (0..200).filter(|_| point(&MadeUp::new(&clock, &time).tune().winner) != (256, 16)).count()
    };
    let [by_luck, by_merit] = [1.0, 0.8].map(wins);
    assert!(by_luck <= 3 && by_merit == 200, "{by_luck} and {by_merit}");
}

#[test]
fn a_winner_that_clearly_loses_on_another_case_gives_way_to_the_next() {
    let (clock, time) = (Cell::new(0.0), |at: Point, case| if case == 1 && at == (64, 32) { 2.0 } else { bowl(at) });
    let outcome = MadeUp::new(&clock, &time).tune();
    assert_eq!(verdict(&outcome, (64, 32)), Verdict::LosesElsewhere("case 1".into()));
    assert_eq!(outcome.after.as_micros(), 1100);
}

#[test]
fn slow_builds_keep_to_the_budget_and_leave_time_to_check_a_winner() {
    for seconds in [0.5, 6.0, 8.0, 11.0] {
        let clock = Cell::new(0.0);
        let outcome = MadeUp::new(&clock, &|at, _| bowl(at)).tune_for(seconds, f64::INFINITY);
        assert!(clock.get() <= seconds.max(2.0), "{} of {seconds}", clock.get());
        assert_eq!(outcome.after < outcome.before, seconds > 1.0);
    }
}

#[test]
fn the_end_of_a_budget_goes_to_families_that_build_quickly() {
    let clock = Cell::new(0.0);
    let (now, mut never) = (|| clock.get(), || false);
    let mut budget = Budget::new(10.0, &now, &mut never);
    for (family, seconds) in [(Family::Reduction, 0.25), (Family::Sort, 3.0)] {
        assert!(budget.can_start(family));
        budget.building(1, || clock.update(|now| now + seconds));
    }
    assert_eq!(
        [Family::Sort, Family::Reduction, Family::Sort].map(|family| budget.can_start(family)),
        [false, true, false]
    );
}

#[test]
fn an_interruption_ends_the_search_and_keeps_the_leader() {
    let clock = Cell::new(0.0);
    let outcome = MadeUp::new(&clock, &|at, _| bowl(at)).tune_for(1e9, 1.0);
    assert_eq!(point(&outcome.winner), (256, 32));
    assert!(clock.get() <= 5.0);
}

#[test]
fn every_key_has_a_workload_and_each_family_comes_early() {
    for &family in Family::ALL {
        let keys: Vec<_> = Workload::all(family, DType::Int8).iter().map(|workload| workload.key).collect();
        // Only floats are factored and transformed.
        let is_route = matches!(family, Family::VendorLibrary | Family::Offload);
        let inexact = Workload::all(family, DType::Complex64);
        let is_covered = |key: Key| match is_route {
            true => inexact.iter().any(|workload| workload.key.layout == key.layout),
            false => keys.contains(&key),
        };
        assert!(Key::all(family).filter(|key| key.dtype == DType::Int8).all(is_covered), "{family}");
    }
    let first = &Tuner::new(&Device::cpu()).workloads().unwrap()[..9];
    let comes_early = |&family: &Family| first.iter().any(|workload| workload.key.family == family);
    assert!(
        Family::ALL
            .iter()
            .filter(|&&family| !matches!(family, Family::VendorLibrary | Family::Offload))
            .all(comes_early)
    );
    assert!(first.iter().all(|workload| workload.key.dtype.is_float() && workload.key.bucket != "small"));
}

#[test]
fn the_cpu_has_nothing_to_tune() {
    let report: Report = Tuner::new(&Device::cpu()).run().unwrap();
    assert!(report.outcomes.is_empty() && report.file.is_none());
    assert!(report.to_string().starts_with("There is nothing to tune on cpu"));
}

fn compiling_devices() -> impl Iterator<Item = Device> {
    Device::all().into_iter().filter(|device| *device != Device::cpu())
}

#[test]
fn the_check_finds_one_wrong_element_and_leaves_the_users_device_alone() {
    let spoilt = |x: &[Array]| {
        let mut sum = x[0].try_add(&x[1])?;
        if *sum.device() != Device::cpu() && sum.size() % 2 == 1 {
            sum.set(crate::s![-1], 99)?;
        }
        Ok(sum)
    };
    let small = Workload::all(Family::Elementwise, DType::Float32).swap_remove(1);
    let workload =
        Workload { forms: vec![Form { compute: spoilt, ..small.forms[0].clone() }], sizes: [1 << 10; 2], ..small };
    for device in compiling_devices() {
        let private = device.private_twin();
        let mut lab = DeviceLab::new(&workload, &device, &private).unwrap();
        let profile = lab.incumbent().clone();
        assert_eq!([0, 1].map(|case| lab.is_right(&profile, case).unwrap()), [true, false]);
        assert!(private != device && private.stats().launches > 0 && device.stats().launches == 0);
    }
}

/// It builds thousands of kernels. `SMELTA_TEST_KEYS` picks keys by words of their text, such as `sort float32`.
#[test]
#[ignore = "slow: run it after a change to a profile"]
fn every_first_candidate_is_right_on_every_case() {
    let wanted = std::env::var("SMELTA_TEST_KEYS").unwrap_or("float32".into());
    let is_wanted = |key: String| wanted.split_whitespace().all(|word| key.contains(word));
    for device in compiling_devices() {
        let private = device.private_twin();
        let families = Family::ALL.iter().filter(|&&family| !matches!(family, Family::VendorLibrary | Family::Offload));
        let workloads = families.flat_map(|&family| DType::ALL.map(|dtype| Workload::all(family, dtype)));
        for workload in workloads.flatten().filter(|workload| is_wanted(workload.key.to_string())) {
            let (key, workload) = (workload.key, Workload { sizes: [workload.sizes[0]; 2], ..workload });
            let mut lab = match DeviceLab::new(&workload, &device, &private) {
                Err(cause) if key.dtype != DType::Float32 && cause.kind() != crate::ErrorKind::Build => {
                    eprintln!("{device}, {key}: skipped: {cause}");
                    continue;
                }
                lab => lab.unwrap(),
            };
            let mut candidates = lab.incumbent().candidates(key, device.info());
            candidates.retain(|candidate| candidate.invalid(key, device.info()).is_none());
            for (candidate, case) in
                candidates.iter().flat_map(|each| (0..lab.cases()[0]).map(move |case| (each, case))).collect::<Vec<_>>()
            {
                let place = format!("{device}, {key}, {candidate}, {}", lab.describe(case));
                match lab.build(&[(candidate, case)]).remove(0) {
                    Err(cause) => assert!(cause.to_string().contains("the built kernel allows"), "{place}: {cause}"),
                    Ok(has_key) => assert!(has_key && lab.is_right(candidate, case).unwrap(), "{place}: {has_key}"),
                }
            }
            eprintln!("{device}, {key}: {} candidates", candidates.len());
        }
    }
}
