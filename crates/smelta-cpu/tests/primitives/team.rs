//! Dealing tasks among threads.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use smelta_cpu::{Simd, Team};

use crate::open;

#[test]
fn each_task_is_done_once_whoever_else_calls() {
    let cpu = open(Simd::best(), 7, None);
    let call_often = || {
        for turn in 0..500 {
            let done: Vec<_> = (0..turn % 41).map(|_| AtomicUsize::new(0)).collect();
            Team::of(&cpu).at_most(turn % 8).each(done.len(), &|task| {
                done[task].fetch_add(1, Relaxed);
                thread::yield_now();
            });
            assert!(done.iter().all(|times| times.load(Relaxed) == 1));
        }
    };
    thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(call_often)));
}

#[test]
fn every_helper_wakes_from_its_sleep_and_outlives_a_panic() {
    let (cpu, all) = (open(Simd::best(), 14, None), Barrier::new(14));
    for culprit in [Some(13), Some(0), None] {
        let work = |member| {
            all.wait();
            assert_ne!(Some(member), culprit);
        };
        assert_eq!(panic::catch_unwind(AssertUnwindSafe(|| Team::of(&cpu).share(&work))).is_err(), culprit.is_some());
        thread::sleep(Duration::from_millis(5));
    }
}
