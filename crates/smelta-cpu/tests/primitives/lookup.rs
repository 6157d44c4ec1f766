use smelta_core::{Access, Backend, DType, IndexedAxis, Instr, Kernel, Lookup, Program, Shape, Store};
use smelta_cpu::Cpu;

use crate::data::{Data, OFFSET, Random, real_types};
use crate::{check, devices};

/// Runs a kernel that only looks up each operand in one table.
fn look_up(cpu: &Cpu, kind: Lookup, table: &Data, operands: &Data) -> Data {
    let (count, dtype) = (operands.len(), if kind == Lookup::Gather { table.dtype } else { DType::Int64 });
    let mut program = Program::default();
    let operand = program.push(operands.dtype, Instr::Load { access: 1, nth: 0 });
    let value = program.push(dtype, Instr::Lookup { kind, access: 0, nth: 0, operands: [operand, 0, 0] });
    program.stores.push(Store { access: 2, value });
    let mut accesses = [0, 1, 2].map(|buffer| Access::in_order(buffer, &[count]));
    (accesses[0].strides[0], accesses[0].table) = (0, Some(IndexedAxis { length: table.len(), stride: 1 }));
    accesses[..2].iter_mut().for_each(|access| access.offset = OFFSET as isize);
    let extents = Shape::from_slice(&[count]);
    let mut kernel = Kernel { program, extents, row_start: 1, accesses: accesses.into(), scalars: Vec::new() };
    kernel.normalize();
    let result = cpu.pool().allocate(count * dtype.size()).unwrap();
    // SAFETY: the buffers hold what the accesses reach.
    unsafe { cpu.run(&kernel, &[&table.upload(cpu), &operands.upload(cpu), &result]) }.unwrap();
    Data::download(cpu, result, dtype, count)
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
                        look_up(cpu, Lookup::Search { after_ties }, &sorted, &needles)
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
        let found = look_up(&devices()[0], Lookup::Search { after_ties: false }, &elements, &needles);
        assert!((0..found.len()).all(|nth| found.bits(nth) <= 100));
    }
}

#[test]
fn gathers_of_every_size_count_from_either_end() {
    let (devices, random) = (devices(), &mut Random(3));
    for dtype in [DType::UInt8, DType::Int16, DType::Float32, DType::Int64, DType::Complex128] {
        for (length, count) in [(1, 1), (50, 33), (140_000, 70_000)] {
            let table = Data::random(dtype, length, random);
            let picks: Vec<_> = (0..count).map(|_| random.below(length)).collect();
            let indices = Data::from_positions(picks.iter().map(|pick| pick.wrapping_sub(length * random.below(2))));
            check(&devices, (dtype, length), &table.pick(picks), |cpu| look_up(cpu, Lookup::Gather, &table, &indices));
        }
    }
}

#[test]
fn an_index_out_of_range_gives_an_element_of_the_table() {
    let indices = [300, -301, i64::MAX, i64::MIN, 1 << 32, 1 << 62].map(|index| index as u64);
    let (table, indices) = (Data::from_positions([7; 300]), Data::from_bits(DType::Int64, indices));
    check(&devices(), (), &Data::from_positions([7; 6]), |cpu| look_up(cpu, Lookup::Gather, &table, &indices));
}
