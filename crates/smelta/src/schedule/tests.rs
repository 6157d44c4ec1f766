//! The planner's decisions on made-up devices, and the compilation of what it plans.

use std::sync::Arc;

use smelta_core::stencil::Stencil;
use smelta_core::{Api, Columns, DeviceInfo, Op, Packing, Shuffle};

use super::limits::{Memory, Target};
use super::{Reason, Step, Work, steps};
use crate::internal::{Input, apply};
use crate::ndimage::{
    BinaryOptions, FilterOptions, Footprint, Mode, binary_opening, gaussian_filter, median_filter, sobel,
    uniform_filter,
};
use crate::random::Generator;
use crate::sparse::product::Storage;
use crate::{Array, Axes, DType, Device, ReduceOp, s};

fn stored_as(shape: &[usize], dtype: DType) -> Array {
    let array = Array::ones(shape, dtype, &Device::lazy_cpu()).unwrap();
    array.eval().unwrap();
    array
}

fn stored(shape: &[usize]) -> Array {
    stored_as(shape, DType::Float32)
}

fn plan_on(device: &DeviceInfo, arrays: &[Array]) -> Vec<Step> {
    let nodes: Vec<_> = arrays.iter().map(|array| &array.node).collect();
    steps(&nodes, &Target { device, memory_limit: device.memory, fuse: true, is_frugal: false })
}

/// Why each kernel's first result is stored.
fn reasons_on(device: &DeviceInfo, array: Array) -> Vec<Reason> {
    plan_on(device, &[array]).iter().map(|step| step.outputs[0].reason).collect()
}

fn reasons(array: Array) -> Vec<Reason> {
    reasons_on(&DeviceInfo::made_up(), array)
}

fn softmax(x: &Array, axis: isize) -> Array {
    let e = (x - x.max(Axes::keep(axis)).unwrap()).exp();
    &e / e.sum(Axes::keep(axis)).unwrap()
}

fn nearest(points: &Array, centres: &Array) -> Array {
    (points.slice(s![.., NewAxis]).unwrap() - centres).square().sum(2).unwrap().argmin(1).unwrap()
}

fn balanced_sum(arrays: &[Array]) -> Array {
    match arrays {
        [only] => only.clone(),
        _ => balanced_sum(&arrays[..arrays.len() / 2]) + balanced_sum(&arrays[arrays.len() / 2..]),
    }
}

#[test]
fn arguments_are_cut_to_the_limit_of_each_device() {
    let inputs: Vec<_> = (0..100).map(|_| stored(&[4, 5])).collect();
    let chain = || inputs[1..].iter().fold(inputs[0].clone(), |sum, next| sum + next);
    for array in [chain(), balanced_sum(&inputs)] {
        let counts = [1024, 2048, 8192].map(|max_argument_bytes| {
            let device = DeviceInfo { max_argument_bytes, ..DeviceInfo::made_up() };
            let steps = plan_on(&device, std::slice::from_ref(&array));
            assert!(steps.iter().all(|step| step.work.kernels()[0].accesses.len() * 24 <= max_argument_bytes));
            assert!(steps.iter().rev().skip(1).all(|step| step.outputs[0].reason == Reason::Arguments));
            steps.len()
        });
        assert!(counts[0] > counts[1] && counts[1] > 1 && counts[2] == 1, "{counts:?}");
    }
}

#[test]
fn scalars_count_against_the_arguments() {
    let chain = || (0..200).fold(stored_as(&[8], DType::Float64), |x, step| x + step);
    let small = DeviceInfo { max_argument_bytes: 1024, ..DeviceInfo::made_up() };
    assert_eq!(reasons_on(&small, chain()), [Reason::Arguments, Reason::Requested]);
    assert_eq!(reasons(chain()), [Reason::Requested]);
}

#[test]
fn a_wide_graph_is_cut_by_its_count_of_nodes() {
    let x = stored(&[8]);
    let steps = plan_on(&DeviceInfo::made_up(), &[balanced_sum(&(0..2000).map(|_| x.sin()).collect::<Vec<_>>())]);
    assert!(steps.iter().all(|step| step.work.kernels()[0].program.values.len() < 600));
    assert!((8..30).contains(&steps.len()) && steps[0].outputs[0].reason == Reason::Length);
}

#[test]
fn a_broadcast_reduction_stays_in_one_kernel_only_if_the_rows_fill_the_device() {
    let rows = stored(&[40, 20_000]);
    let with_units = |compute_units| DeviceInfo { compute_units, ..DeviceInfo::made_up() };
    assert_eq!(reasons_on(&with_units(16), softmax(&rows, 1)), [Reason::Requested]);
    assert_eq!(reasons_on(&with_units(132), softmax(&rows, 1)).len(), 3);
    assert_eq!(reasons(&rows - rows.mean(..).unwrap()), [Reason::LongRow, Reason::Requested]);
    assert_eq!(reasons(softmax(&rows, 0)), [Reason::Requested]);
}

#[test]
fn a_nested_reduction_stores_no_broadcast() {
    assert_eq!(reasons(nearest(&stored(&[5000, 16]), &stored(&[50, 16]))), [Reason::Requested]);
    let steps = plan_on(&DeviceInfo::made_up(), &[nearest(&stored(&[500, 300]), &stored(&[50, 300]))]);
    assert_eq!(steps.iter().map(|step| step.outputs[0].node.layout.size()).collect::<Vec<_>>(), [500 * 50, 500]);
}

#[test]
fn a_value_is_stored_where_computing_it_again_costs_more() {
    let x = stored(&[300, 300]);
    let plus_transpose = |y: Array| &y + y.transpose();
    assert_eq!(reasons(plus_transpose(&x * 2.0)), [Reason::Requested]);
    assert_eq!(reasons(plus_transpose(x.lgamma())), [Reason::Shared, Reason::Requested]);
    assert_eq!(reasons(&x * (stored(&[300]) * 2.0)), [Reason::Requested]);
    let costly = &x * stored(&[300]).lgamma();
    assert_eq!(reasons(costly), [Reason::CostlyBroadcast, Reason::Requested]);
    let reshaped = |shape: &[isize]| plus_transpose(x.clone()).reshape(shape).unwrap() + 1.0;
    assert_eq!(reasons(reshaped(&[-1])), [Reason::Requested]);
    assert_eq!(reasons(reshaped(&[200, 450])), [Reason::Reshape, Reason::Requested]);
}

#[test]
fn memory_is_weighed_under_pressure_after_new_allocation() {
    let memory = |in_use, allocated| Memory { in_use, limit: 1600, allocated };
    assert!(memory(900, 100).is_short());
    assert!(!memory(700, 5000).is_short());
    assert!(!memory(900, 50).is_short());
}

#[test]
fn with_no_limit_in_sight_memory_is_weighed_as_it_grows() {
    let memory = |mebibytes: usize| Memory { in_use: mebibytes << 20, limit: usize::MAX, allocated: 64 << 20 };
    assert!(memory(130).has_grown(100 << 20, || 10) && !memory(120).has_grown(100 << 20, || 10));
    assert!(!memory(4).has_grown(0, || 10) && !memory(130).has_grown(100 << 20, || 1 << 20));
    assert_eq!([60, 20].map(|now| memory(now).lowered(100 << 20) >> 20), [100, 40]);
    assert!(memory(100).is_mostly(60 << 20) && !memory(100).is_mostly(40 << 20) && !memory(4).is_mostly(3 << 20));
}

fn distances(dtype: DType) -> Array {
    (stored_as(&[300, 1, 16], dtype) - stored_as(&[300, 16], dtype)).square().sum(2).unwrap()
}

#[test]
fn a_table_of_pairs_in_float16_keeps_its_source_short() {
    let device = DeviceInfo::made_up();
    let subtractions = |dtype| {
        let sources = smelta_gpu::sources(plan_on(&device, &[distances(dtype)])[0].work.kernels()[0], &device);
        sources[0].matches("= subtract_").count()
    };
    assert_eq!(subtractions(DType::Float32), 8 * 16);
    assert!(subtractions(DType::Float16) <= 2 * 16);
}

/// A GPU would have been given a formula of real operations instead.
fn divides_as_the_cpu_does(array: &Array) -> bool {
    let graph = super::Graph::snapshot(&[&array.node]);
    graph.items.iter().any(|item| matches!(item.action, Some(super::Action::Apply(Op::ComplexDivide))))
}

/// Pending arrays that between them take every way of tiling, and every operation in every type.
fn every_kernel_family() -> Vec<Vec<Array>> {
    let (square, odd, tall) = (stored(&[512, 512]), stored(&[333, 333]), stored(&[40_000, 16]));
    let huge = stored(&[7]).broadcast_to([1 << 30, 7]).unwrap();
    let shifted = |index| square.slice(index).unwrap();
    let padded = square.pad_constant([(1, 1), (1, 1)], 0).unwrap();
    let (knots, places) = (stored(&[300]), stored_as(&[5000], DType::Int64));
    let mut updated = stored(&[512, 512]);
    updated.set(s![0], shifted(s![1, ..])).unwrap();
    updated.set(s![1.., 0], 2).unwrap();
    let mut families: Vec<_> = [
        padded.sliding_window_view([3, 3], [0, 1]).unwrap().sum([2, 3]).unwrap(),
        (square.roll(1, 0).unwrap() * square.roll(-1, 1).unwrap()).sum(1).unwrap(),
        crate::stack([&knots + 1.0, &knots * 2.0], 1).unwrap(),
        square.interp(&knots, &knots, None, None).unwrap(),
        square.take(&places, 0).unwrap().sum(1).unwrap(),
        tall.reduceat(ReduceOp::Sum, &places, 0).unwrap(),
        updated,
        &square * 2.0,
        &square + square.transpose(),
        &odd + odd.transpose(),
        shifted(s![1.., 1..]) + shifted(s![..-1, ..-1]),
        softmax(&square, 1),
        softmax(&stored(&[300, 20_001]), 1),
        softmax(&square, 0),
        distances(DType::Float32),
        tall.var(0, 0.0).unwrap(),
        tall.argmax(..).unwrap(),
        nearest(&tall, &stored(&[10, 16])),
        &huge + 1.0,
        huge.argmin(0).unwrap(),
        Generator::new(1, square.device()).standard_normal([1000], DType::Float32).unwrap(),
        Generator::new(1, square.device()).random([1000], DType::Float32).unwrap().sum(..).unwrap(),
        Generator::new(1, square.device()).gamma(3, 1, [100_000]).unwrap(),
        square.frexp().unwrap().0,
        stored_as(&[64, 64], DType::Int64).bitwise_count().unwrap(),
        (0..30).fold(odd, |x, _| x.sin()),
    ]
    .map(|array| vec![array])
    .into();
    let packings = [Packing::Diagonals(5), Packing::Rows(Columns::Wide), Packing::Slices(Columns::Offsets)];
    for (packing, dtype) in packings.into_iter().zip([DType::Complex64, DType::Int64, DType::Float64]) {
        let types = packing.types(dtype);
        let storage = Storage::new(packing, types.into_iter().map(|dtype| stored_as(&[70_000], dtype)), 60_000, 5);
        families.push(vec![storage.unwrap().multiply(&stored_as(&[300], dtype)).unwrap().sum(..).unwrap()]);
    }
    for dtype in DType::ALL {
        let (x, y) = (stored_as(&[64, 64], dtype), stored_as(&[64, 64], dtype));
        let ops = Op::TABLE.iter().map(|&op| apply(op, &[Input::Array(&x), Input::Array(&y)][..op.arity()]));
        let reductions = [x.sum(1), x.prod(1), x.min(1), x.argmax(1)];
        let results = ops.chain(DType::ALL.map(|to| x.astype(to))).chain(reductions).flatten();
        families.push(results.filter(|result| !dtype.is_complex() || !divides_as_the_cpu_does(result)).collect());
    }
    families
}

#[test]
fn every_kernel_family_compiles_for_cuda() {
    let device = DeviceInfo { api: Api::Cuda, compute_units: 132, shuffle: Shuffle::Ptx, ..DeviceInfo::made_up() };
    let steps = every_kernel_family().into_iter().flat_map(|arrays| plan_on(&device, &arrays));
    for source in steps.flat_map(|step| smelta_gpu::sources(step.work.kernels()[0], &device)) {
        smelta_gpu::assert_compiles_for_cuda(&source);
    }
}

/// The stencils that a device would run for some filters of each kind.
fn stencils_on(device: &DeviceInfo) -> Vec<Arc<Stencil>> {
    let (options, x) = (FilterOptions::default(), stored(&[2000, 3000]));
    let edges = || {
        let smooth = gaussian_filter(&(&x * 2.0), &[1.0], &options)?;
        sobel(&smooth, 0, &options)?.try_hypot(sobel(&smooth, 1, &options)?)
    };
    let arrays = [
        edges(),
        gaussian_filter(&stored_as(&[90_000], DType::UInt8), &[80.0], &options.clone().mode(Mode::Wrap)),
        uniform_filter(&x, &[31], &options.clone().mode(Mode::Constant(1.0))),
        median_filter(&x, Footprint::Size(&[5]), &options.clone().mode(Mode::Mirror)),
        median_filter(&stored_as(&[200, 300], DType::Int64), Footprint::Size(&[11]), &options),
        binary_opening(&stored_as(&[50, 60, 70], DType::Bool), &BinaryOptions::default()),
    ];
    let stencil = |array: crate::Result<Array>| match &plan_on(device, &[array.unwrap()])[..] {
        [Step { work: Work::Stencil(stencil, _), .. }] => Some(stencil.clone()),
        _ => None,
    };
    arrays.into_iter().filter_map(stencil).collect()
}

#[test]
fn tiles_fit_every_kind_of_device() {
    for device in DeviceInfo::made_up_kinds() {
        let stencils = stencils_on(&device);
        assert!(stencils.len() >= 3, "{}", device.name);
        for stencil in stencils {
            let in_slot = |slot| {
                (0..stencil.layers.len())
                    .filter(|&layer| stencil.layers[layer].slot == slot)
                    .map(|layer| stencil.in_local_memory(layer).1)
                    .max()
            };
            assert!((0..stencil.slots()).filter_map(in_slot).sum::<usize>() <= device.local_memory);
            assert!(stencil.argument_bytes() <= device.max_argument_bytes);
        }
    }
}

#[test]
fn each_chain_of_filters_is_one_kernel_that_compiles_for_cuda() {
    let device = DeviceInfo::made_up_nvidia(Api::Cuda);
    let stencils = stencils_on(&device);
    assert_eq!(stencils.len(), 6);
    for stencil in stencils {
        smelta_gpu::assert_compiles_for_cuda(&smelta_gpu::stencil_source(&stencil, &device).unwrap());
    }
}
