//! What scripts promise before any device runs them.

use std::collections::HashSet;

use smelta_core::{
    Access, Allocator, Api, Bins, Buffer, DType, DeviceInfo, Edges, Elements, Histogram, IndexedAxis, Input, Instr,
    Kernel, Layout, Op, Pool, Producer, Program, Reduction, Repeats, Result, Scan, Scatter, Select, Shuffle, Store,
    Strided,
};

use super::sort::{Cargo, Job};
use crate::custom::Spec;
use crate::group::pieces::Order;
use crate::group::{Algorithm, Request, Task};
use crate::profile::Profiles;
use crate::script::{Place, Script, Start};

struct Nowhere;

impl Allocator for Nowhere {
    fn allocate(&self, _: usize) -> Result<u64> {
        Ok(0)
    }

    unsafe fn free(&self, _: u64, _: usize) {}
}

/// A buffer that has no memory.
pub(crate) fn buffer_on(device: &DeviceInfo) -> Buffer {
    Pool::new(Box::new(Nowhere), device, None).allocate(1 << 20).unwrap()
}

pub(crate) fn nvidia() -> DeviceInfo {
    DeviceInfo { api: Api::Cuda, shuffle: Shuffle::Ptx, groups_make_progress: true, ..DeviceInfo::made_up() }
}

fn job(dtype: DType, rows: usize, length: usize, wants_keys: bool, cargo: Cargo) -> Job<'static> {
    Job {
        keys: Start(Place::Given(0), 0).into(),
        order: Order { dtype, descending: false },
        rows,
        length,
        wants_keys,
        cargo,
    }
}

#[test]
fn a_sorts_scratch_is_at_most_a_tenth_more_than_its_keys_and_values() {
    let values = |size| Cargo::Values(Start(Place::Given(0), 0), size);
    let forms = [
        (true, Cargo::None),
        (false, Cargo::Positions),
        (true, Cargo::Positions),
        (true, values(1)),
        (true, values(16)),
    ];
    let shapes = [
        (1 << 20, 64),
        (2001, 2049),
        (1001, 4097),
        (999, 8193),
        (3, 500_000),
        (2, 1 << 19),
        (1, 1 << 20),
        (1, 1 << 33),
    ];
    for device in [nvidia(), DeviceInfo::made_up()] {
        for dtype in [DType::UInt8, DType::Float16, DType::Float32, DType::Int64] {
            for ((wants_keys, cargo), (rows, length)) in
                forms.into_iter().flat_map(|form| shapes.map(|shape| (form, shape)))
            {
                if length >> 31 > 0 && !wants_keys {
                    // Positions of 64 bits fill the result, so the keys have nowhere to lodge.
                    continue;
                }
                let profiles = Profiles::new(&device, None);
                let picker = profiles.picker();
                let mut script = Script::new(&picker);
                super::sort::sort(&mut script, &job(dtype, rows, length, wants_keys, cargo));
                let [keys, payload] = [dtype.size(), cargo.size().unwrap_or(0)].map(|size| rows * length * size);
                let scratch = script.sizes.iter().sum::<usize>() - payload - usize::from(wants_keys) * keys;
                assert!(10 * scratch <= 11 * (keys + payload), "{dtype} {rows} × {length}, {payload}: {scratch} bytes");
            }
        }
    }
}

#[test]
fn only_a_device_whose_groups_make_progress_has_them_wait() {
    for device in [nvidia(), DeviceInfo::made_up()] {
        let profiles = Profiles::new(&device, None);
        let picker = profiles.picker();
        let mut script = Script::new(&picker);
        super::sort::sort(&mut script, &job(DType::Float32, 1, 1 << 26, true, Cargo::None));
        let sources: Vec<_> = script.launches.iter().map(|launch| launch.routine.source(&device).unwrap()).collect();
        let waits = |source: &String| source.contains("#define LOOKS_BACK 1") || source.contains("#define MODE 3");
        assert_eq!(sources.iter().any(waits), device.groups_make_progress);
    }
}

/// One launch or more of each kernel and each of its modes.
fn write_every_family(script: &mut Script, buffer: &Buffer) {
    let elements = |dtype| Elements { buffer, offset: 0, dtype };
    let strided = |dtype| Strided { buffer, layout: Layout::contiguous(&[9000, 4, 3]).select_axes([0, 2, 1]), dtype };
    for job in [
        job(DType::Float32, 9, 1024, true, Cargo::None),
        job(DType::Float64, 9, 4, true, Cargo::Values(Start(Place::Given(0), 0), 16)),
        job(DType::Float32, 1, 1 << 26, true, Cargo::None),
        job(DType::Float32, 1, 1 << 26, false, Cargo::Positions),
        job(DType::Int8, 1, 1 << 33, false, Cargo::Positions),
    ] {
        super::sort::sort(script, &job);
    }
    for (dtype, op, inner) in
        [(DType::Float32, Reduction::Sum, 1), (DType::Complex128, Reduction::Prod, 1), (DType::Int8, Reduction::Max, 3)]
    {
        super::scan::scan(script, &Scan { values: elements(dtype).into(), op, outer: 2, length: 1 << 20, inner });
    }
    let sum = Repeats::Fold(Reduction::Sum);
    for (repeats, length) in [(Repeats::Never, 100), (Repeats::LastWins, 100), (sum, 100), (sum, 1 << 20)] {
        let axis = IndexedAxis { length, stride: 12 };
        let (values, indices, slice) = (strided(DType::Complex64), elements(DType::Int64), Layout::contiguous(&[3, 4]));
        super::scatter::scatter(script, &Scatter { values, indices, axis, slice, repeats }, buffer);
    }
    let select =
        Select { mask: elements(DType::Bool).into(), length: 9, values: Some(elements(DType::Int16)), count: None };
    let marked = super::compact::mark(script, &select);
    super::compact::keep(script, &select, marked, 1);
    let [even, uneven] = [1.0, 1.9].map(|middle| Edges::new(vec![0.0, middle, 2.0], DType::Float32));
    for (dtype, bins) in [
        (DType::Float32, Bins::Between(&even)),
        (DType::Float32, Bins::Between(&uneven)),
        (DType::UInt8, Bins::Integers(1 << 20)),
    ] {
        let edges = matches!(bins, Bins::Between(_)).then_some(Place::Given(0));
        super::histogram::histogram(script, &Histogram { values: elements(dtype).into(), count: 9, bins }, edges);
    }
}

/// `sin(x) * scalar + position` as `dtype`, over two axes.
fn formula(dtype: DType) -> Kernel {
    let (mut program, extents, float) = (Program::default(), [1 << 10, 1 << 11], DType::Float32);
    let [x, scalar] = [Instr::Load { access: 0, nth: 0 }, Instr::Scalar(0)].map(|instr| program.push(float, instr));
    let position = program.push(DType::Int64, Instr::Index { access: 1, nth: 0 });
    let (sine, position) = (program.apply(float, Op::Sin, &[x]), program.apply(float, Op::Cast, &[position]));
    let product = program.apply(float, Op::Multiply, &[sine, scalar]);
    let sum = program.apply(float, Op::Add, &[product, position]);
    let value = program.apply(dtype, Op::Cast, &[sum]);
    program.stores.push(Store { access: 2, value });
    let [load, counter, store] = [0, 0, 1].map(|buffer| Access::in_order(buffer, &extents));
    let accesses = vec![load, Access { buffer: None, ..counter }, store];
    Kernel { program, extents: extents[..].into(), row_start: 2, accesses, scalars: vec![[0; 16]] }
}

/// Each kernel that takes a producer, with one.
fn write_with_producers(script: &mut Script, buffer: &Buffer) {
    let (kernels, buffers, count) = ([DType::Float64, DType::Int32, DType::Bool].map(formula), &[buffer], 1 << 21);
    let [floats, integers, mask] = kernels.each_ref().map(|kernel| Input::Produced(Producer { kernel, buffers }));
    for length in [64, count] {
        let job = job(DType::Float64, count / length, length, true, Cargo::Positions);
        super::sort::sort(script, &Job { keys: floats.into(), ..job });
    }
    for inner in [1, 8] {
        super::scan::scan(
            script,
            &Scan { values: integers, op: Reduction::Sum, outer: 1, length: count / inner, inner },
        );
    }
    super::compact::mark(script, &Select { mask, length: count, values: None, count: None });
    let bins = Bins::Between(&Edges::new(vec![0.0, 1.0, 2.0], DType::Float64));
    super::histogram::histogram(script, &Histogram { values: floats, count, bins }, Some(Place::Given(0)));
}

/// A user's kernel that calls each kind of group primitive.
fn every_group_primitive() -> Spec {
    let plain = |task| Request::new(task, DType::Float32);
    let with_values = |task| Request { values: Some(DType::Complex128), ..plain(task) };
    let primitives = [
        ("total", plain(Task::Reduce(Reduction::Sum))),
        ("running", Request { width: Some(32), ..plain(Task::ExclusiveScan(Reduction::Max)) }),
        ("merge", Request { items: 3, ..with_values(Task::Sort) }),
        ("radix", Request { items: 3, algorithm: Some(Algorithm::Radix), ..plain(Task::Sort) }),
        ("cluster", Request { width: Some(8), ..with_values(Task::Sort) }),
        ("rank", Request { width: Some(16), ..plain(Task::Rank) }),
        ("joint", Request { items: 5000, ..plain(Task::JointSort) }),
    ];
    let source = "KERNEL void all(GLOBAL f32* x, GLOBAL c128* y, GLOBAL u8* spill) {
        LOCAL_SCRATCH(scratch, 32768);
        f32 keys[3] = {total(x[LOCAL_ID], scratch), running(x[LOCAL_ID], scratch), (f32)rank(x[LOCAL_ID], scratch)};
        c128 values[3] = {y[0], y[1], y[2]};
        merge(keys, values, scratch);
        radix(keys, scratch);
        cluster(keys, values, scratch);
        x[LOCAL_ID] = keys[0], y[LOCAL_ID] = values[0];
        joint(x, 5000, scratch, spill);
    }";
    let primitives = primitives.map(|(name, request)| (name.into(), request)).into();
    Spec { source: source.into(), entry: "all".into(), group_size: 96, defines: Vec::new(), primitives }
}

#[test]
fn every_family_compiles_for_cuda() {
    let device = nvidia();
    let buffer = buffer_on(&device);
    let profiles = Profiles::new(&device, None);
    let picker = profiles.picker();
    let mut script = Script::new(&picker);
    write_every_family(&mut script, &buffer);
    write_with_producers(&mut script, &buffer);
    let routines: HashSet<_> = script.launches.iter().map(|launch| &launch.routine).collect();
    let sources =
        routines.iter().map(|routine| routine.source(&device)).chain([every_group_primitive().source(&device)]);
    for source in sources.map(Result::unwrap) {
        crate::assert_compiles_for_cuda(&source);
    }
}
