//! Each call of the driver fails in turn, under each kind of operation. The CPU's result is the oracle.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smelta_core::{Api, ErrorKind};
use smelta_driver::Driver;
use smelta_driver::faulty::{Faults, INJECTED};
use smelta_gpu::{DiskCache, Gpu};

use crate::boost::{self, Dataset, Params, Table};
use crate::{Array, Binning, DType, Device, Order, Result, fft, linalg, s};

/// It changes its argument only in its last step, if at all.
type Operation = fn(&mut Array) -> Result<Array>;

/// Large enough for buffers to be reused in place, and for a sort to take several passes.
const SHAPE: [usize; 2] = [80, 128];

fn elements() -> Vec<f32> {
    (0..SHAPE[0] * SHAPE[1]).map(|nth| (nth * 7919 % 61) as f32).collect()
}

fn read(result: &Array) -> Result<Vec<f32>> {
    result.astype(DType::Float32)?.to_vec()
}

struct Trials {
    real: Arc<dyn Driver>,
    faults: Arc<Faults>,
    operation: Operation,
    expected: Vec<f32>,
}

/// What one run on a fresh device came to.
struct Outcome {
    has_failed: bool,
    calls: usize,
    /// The allocations that outlast every array: the tables of a transform.
    kept: usize,
}

impl Trials {
    fn run(&self, failing: std::ops::Range<usize>, kind: ErrorKind) -> Outcome {
        // No folder can be made within a file, so each kernel is built.
        let file = tempfile::NamedTempFile::new().unwrap();
        let gpu = Gpu::with_driver(self.faults.upon(self.real.clone()), None, DiskCache::at(file.path(), 0));
        let (device, held) = (Device::on(Box::new(gpu)), self.faults.held.load(Relaxed));
        let mut x = Array::from_slice(&elements(), SHAPE, &device).unwrap();

        self.faults.fail(failing.clone(), kind);
        let result = (self.operation)(&mut x);
        let values = result.as_ref().map_err(Clone::clone).and_then(read);
        let calls = self.faults.calls.load(Relaxed);
        self.faults.heal();

        let has_failed = values.is_err();
        let values = values.unwrap_or_else(|error| {
            assert!(error.kind() == kind && error.to_string().contains(INJECTED), "calls {failing:?}: {error}");
            let result = result.clone().unwrap_or_else(|_| {
                assert!(read(&x).unwrap() == elements(), "calls {failing:?}: the input changed, after `{error}`");
                (self.operation)(&mut x).unwrap()
            });
            read(&result).unwrap()
        });
        let is_near = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-3 * b.abs().max(1.0);
        assert!(values.len() == self.expected.len() && values.iter().zip(&self.expected).all(is_near), "{failing:?}");

        drop((x, result));
        device.runtime().unwrap().backend.pool().trim();
        Outcome { has_failed, calls, kept: self.faults.held.load(Relaxed) - held }
    }
}

fn survives_each_failure(operations: &[Operation]) {
    for info in Api::with_drivers().filter_map(|api| smelta_driver::discover(api).ok()).flatten() {
        let (real, faults): (Arc<dyn Driver>, Arc<_>) = (smelta_driver::open(&info).unwrap().into(), Arc::default());
        for (nth, &operation) in operations.iter().enumerate() {
            let mut x = Array::from_slice(&elements(), SHAPE, &Device::cpu()).unwrap();
            let expected = read(&operation(&mut x).unwrap()).unwrap();
            let trials = Trials { real: real.clone(), faults: Arc::clone(&faults), operation, expected };
            let clean = trials.run(0..0, ErrorKind::Driver);
            println!("operation {nth} makes {} calls of {}", clean.calls, info.id());
            assert!(!clean.has_failed && clean.calls > 0);
            for call in 0..clean.calls {
                let lasting = trials.run(call..usize::MAX, ErrorKind::Driver);
                assert!(lasting.has_failed, "call {call} failed unseen");
                // One failure may be made good, as when spare buffers are freed, or a build was only ahead of need.
                let brief = [ErrorKind::Driver, ErrorKind::OutOfMemory].map(|kind| trials.run(call..call + 1, kind));
                assert!(brief.iter().chain([&lasting]).all(|outcome| outcome.kept == clean.kept), "call {call} leaks");
            }
        }
    }
}

fn indices(like: &Array) -> Result<Array> {
    Array::from_slice(&[3i64, 0, 3, 79], [4], like.device())
}

#[test]
fn fused_kernels_and_copies() {
    survives_each_failure(&[
        |x| (&*x - x.mean(0)?).square().sum(..),
        |x| x.to_device(&Device::cpu())?.to_device(x.device()),
        |x| crate::concat([&*x + 1, x.flip(0)?], 0),
        |x| Ok(x.roll(1, 0)? + &*x),
        |x| {
            let donor = &*x + 1;
            donor.eval().map(|()| donor * 2)
        },
    ]);
}

#[test]
fn assignments() {
    survives_each_failure(&[
        |x| x.set(s![..2], x.slice(s![1..3])? + 1).map(|()| x.clone()),
        |x| x.set(s![1..-1, 1..-1], x.slice(s![2.., 2..])? + 1).map(|()| x.clone()),
        |x| x.set(s![&indices(x)?], 1).map(|()| x.clone()),
        |x| x.scatter_add(&indices(x)?, 1, 0).map(|()| x.clone()),
    ]);
}

#[test]
fn primitives() {
    survives_each_failure(&[
        |x| x.reshape([-1])?.sort(0, Order::Ascending),
        |x| x.reshape([-1])?.cumulative_sum(0),
        |x| x.take(&indices(x)?, 0),
        |x| x.slice(s![&x.greater(30)]),
        |x| Ok(x.histogram(&Binning::even(7))?.0),
    ]);
}

#[test]
fn linear_algebra_and_transforms() {
    survives_each_failure(&[
        |x| x.matmul(&x.transpose()),
        |x| {
            let diagonal = Array::eye(80, 80, 0, DType::Float32, x.device())? * 9000;
            linalg::solve(&(x.slice(s![.., ..80])? + diagonal), x)
        },
        |x| Ok(fft::rfft(x, &fft::Options::along(1))?.real()),
    ]);
}

#[test]
fn boosting() {
    survives_each_failure(&[|x| {
        let params = Params::new().set("num_leaves", 3).set("min_data_in_leaf", 5).set("device_type", "cpu");
        let elements = elements();
        let table = Table::from_rows(&elements[..400], 2)?;
        let data = Dataset::new(&table, &params)?.with_labels(&elements[400..600])?;
        let predictions = boost::one_round_on(x.device(), &params, &data)?.predict(&table)?;
        Array::from_slice(&predictions, [predictions.len()], &Device::cpu())
    }]);
}
