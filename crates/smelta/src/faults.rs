//! Each call of the driver fails in turn, under each kind of operation. The CPU's result is the oracle.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smelta_core::{Api, DeviceInfo, ErrorKind};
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

fn are_near(values: &[f32], expected: &[f32]) -> bool {
    let is_near = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-3 * b.abs().max(1.0);
    values.len() == expected.len() && values.iter().zip(expected).all(is_near)
}

fn real_drivers() -> impl Iterator<Item = Arc<dyn Driver>> {
    let devices = Api::with_drivers().filter_map(|api| smelta_driver::discover(api).ok()).flatten();
    devices.map(|info| smelta_driver::open(&info).unwrap().into())
}

fn fresh_device(driver: Arc<dyn Driver>) -> Device {
    // No folder can be made within a file, so each kernel is built.
    let file = tempfile::NamedTempFile::new().unwrap();
    Device::on(Gpu::with_driver(driver, None, DiskCache::at(file.path(), 0)))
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
}

impl Trials {
    fn run(&self, failing: std::ops::Range<usize>, kind: ErrorKind) -> Outcome {
        let (device, held) = (fresh_device(self.faults.upon(self.real.clone())), self.faults.held.load(Relaxed));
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
        assert!(are_near(&values, &self.expected), "{failing:?}");

        drop((x, result));
        device.runtime().unwrap().backend.pool().trim();
        assert_eq!(self.faults.held.load(Relaxed), held, "calls {failing:?} leak");
        Outcome { has_failed, calls }
    }
}

fn survives_each_failure(operations: &[Operation]) {
    for real in real_drivers() {
        let faults = Arc::default();
        for (nth, &operation) in operations.iter().enumerate() {
            let mut x = Array::from_slice(&elements(), SHAPE, &Device::cpu()).unwrap();
            let expected = read(&operation(&mut x).unwrap()).unwrap();
            let trials = Trials { real: real.clone(), faults: Arc::clone(&faults), operation, expected };
            let clean = trials.run(0..0, ErrorKind::Driver);
            println!("operation {nth} makes {} calls of {}", clean.calls, real.info().id());
            assert!(!clean.has_failed && clean.calls > 0);
            for call in 0..clean.calls {
                let lasting = trials.run(call..usize::MAX, ErrorKind::Driver);
                assert!(lasting.has_failed, "call {call} failed unseen");
                // One failure may be made good, as when spare buffers are freed, or a build was only ahead of need.
                for kind in [ErrorKind::Driver, ErrorKind::OutOfMemory] {
                    trials.run(call..call + 1, kind);
                }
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
fn a_vendors_library_that_fails_is_done_without() {
    type Call = fn(&Array) -> Result<Array>;
    let calls: [(&str, Call); 8] = [
        ("product", |a| {
            a.slice(s![..9, 20..])?.astype(DType::Float16)?.matmul(&a.slice(s![20.., 20..])?.astype(DType::Float16)?)
        }),
        ("lu", |a| Ok(linalg::lu(a)?.u)),
        ("solve", |a| linalg::solve(a, a)),
        ("cholesky", linalg::cholesky),
        ("qr", |a| Ok(linalg::qr(a, linalg::Form::Reduced)?.r)),
        ("eigh", |a| Ok(linalg::eigh(a)?.values)),
        ("fft", |a| Ok(fft::fft(&a.slice(s![..2])?, &fft::Options::along(1))?.abs())),
        ("rfft", |a| Ok(fft::rfft(&a.slice(s![..2])?, &fft::Options::along(1))?.abs())),
    ];
    // A prime, and past what Smelta's own kernels are the quicker at.
    const SIDE: usize = 101;
    let element = |i: usize, j: usize| (i * j % 3) as f32 + if i == j { 400.0 } else { 0.0 };
    let elements: Vec<_> = (0..SIDE * SIDE).map(|nth| element(nth / SIDE, nth % SIDE)).collect();
    let on = |device: &Device| Array::from_slice(&elements, [SIDE; 2], device).unwrap();
    for real in real_drivers() {
        let as_cuda = |info: &mut DeviceInfo| (info.api, info.unified_memory) = (Api::Cuda, false);
        let faults = Arc::new(Faults { disguise: Some(as_cuda), has_broken_libraries: true, ..Faults::default() });
        let a = on(&fresh_device(faults.upon(real)));
        for (name, call) in calls {
            let [values, expected] = [&a, &on(&Device::cpu())].map(|a| read(&call(a).unwrap()).unwrap());
            assert!(faults.library_calls.swap(0, Relaxed) > 0, "{name} didn't ask the library");
            assert!(are_near(&values, &expected) && read(&a).unwrap() == elements, "{name}");
        }
        // Without the library, the host is the quicker at this spectrum.
        assert_eq!(a.device().stats().offloads, 1);
    }
}

#[test]
fn a_kernel_that_was_cached_under_other_options_is_built_again() {
    for real in real_drivers() {
        let folder = tempfile::tempdir().unwrap();
        let compiles = |extra_options| {
            let driver = Arc::new(Faults { extra_options, ..Faults::default() }).upon(real.clone());
            let device = Device::on(Gpu::with_driver(driver, None, DiskCache::at(folder.path(), 1 << 30)));
            assert_eq!(read(&(Array::from_slice(&[1f32, 2.0], [2], &device).unwrap() + 1)).unwrap(), [2.0, 3.0]);
            device.stats().compiles
        };
        assert_eq!(["", "", " -safe"].map(compiles), [1, 0, 1]);
    }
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
