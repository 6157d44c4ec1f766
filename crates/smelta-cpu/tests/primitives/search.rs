use smelta_core::{DType, Primitives, Search};
use smelta_cpu::Cpu;

use crate::data::{Data, Random, real_types};
use crate::{check, devices};

fn search(cpu: &Cpu, sorted: &Data, needles: &Data, after_ties: bool) -> Data {
    let (buffers, length, count) = ([sorted.upload(cpu), needles.upload(cpu)], sorted.len(), needles.len());
    let (sorted, needles) = (sorted.within(&buffers[0]), needles.within(&buffers[1]));
    // SAFETY: the buffers hold both.
    let result = unsafe { cpu.search(&Search { sorted, length, needles, count, after_ties }) };
    Data::download(cpu, result.unwrap(), DType::Int64, count)
}

fn in_order(data: &Data) -> Data {
    let (values, mut order) = (data.values(), Vec::from_iter(0..data.len()));
    order.sort_by(|&a, &b| values[a].order(values[b]));
    data.pick(order)
}

#[test]
fn needles_of_every_type_in_order_or_not() {
    let (devices, random) = (devices(), &mut Random(1));
    for dtype in real_types() {
        for (length, count) in [(1, 70), (2, 1), (7, 64), (64, 65), (1000, 9000)] {
            let (sorted, needles) =
                (in_order(&Data::awkward(dtype, length, random)), Data::awkward(dtype, count, random));
            let elements = sorted.values();
            for needles in [in_order(&needles), needles] {
                for after_ties in [false, true] {
                    let before = |needle| elements.partition_point(|&x| x < needle || (after_ties && x == needle));
                    let expected = Data::from_positions(needles.values().into_iter().map(before));
                    check(&devices, (dtype, length, after_ties), &expected, |cpu| {
                        search(cpu, &sorted, &needles, after_ties)
                    });
                }
            }
        }
    }
}

#[test]
fn elements_out_of_order_give_results_in_range() {
    let random = &mut Random(2);
    let (elements, needles) = (Data::random(DType::Int32, 100, random), Data::random(DType::Int32, 999, random));
    for needles in [in_order(&needles), needles] {
        let found = search(&devices()[0], &elements, &needles, false);
        assert!((0..found.len()).all(|nth| found.bits(nth) <= 100));
    }
}
