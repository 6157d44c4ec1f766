//! Primitives in tiny groups, which take small inputs through many tiles and levels, with and without looking back.

use smelta_core::{
    Access, Backend, Buffer, DType, DeviceInfo, Elements, Input, Instr, Kernel, Payload, Primitives, Producer, Program,
    Reduction, Scan, Select, Sort, Store,
};
use smelta_gpu::Gpu;

use crate::{Faults, on_each_device};

fn in_each_mode(test: impl Fn(&Gpu) + Copy) {
    // A runtime for CPUs gives each started group a thread, so there too a group can wait for an earlier one.
    let looks_back: fn(&mut DeviceInfo) = |info| info.groups_make_progress |= !info.is_gpu;
    let never_waits: fn(&mut DeviceInfo) = |info| info.groups_make_progress = false;
    for disguise in [looks_back, never_waits] {
        on_each_device(|| Faults { group_limit: Some(32), disguise: Some(disguise), ..Faults::default() }, test);
    }
}

pub fn numbers(count: usize) -> Vec<u32> {
    let next = |&state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    std::iter::successors(Some(1), next).map(|state| (state >> 32) as u32).take(count).collect()
}

pub fn upload<T: bytemuck::Pod>(gpu: &Gpu, values: &[T]) -> Buffer {
    let mut buffer = gpu.pool().allocate(size_of_val(values)).unwrap();
    gpu.write(&mut buffer, bytemuck::cast_slice(values)).unwrap();
    buffer
}

pub fn download<T: bytemuck::Pod>(gpu: &Gpu, buffer: &Buffer, count: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); count];
    gpu.read(buffer, 0, bytemuck::cast_slice_mut(&mut values)).unwrap();
    values
}

/// Gives some values as stored elements, and then as a producer that reads them from a buffer that has them backwards.
fn in_each_form<T: bytemuck::Pod>(gpu: &Gpu, values: &[T], dtype: DType, test: impl Fn(Input)) {
    test(Elements { buffer: &upload(gpu, values), offset: 0, dtype }.into());

    let (mut program, extents) = (Program::default(), [values.len()]);
    let value = program.push(dtype, Instr::Load { access: 0, nth: 0 });
    program.stores.push(Store { access: 1, value });
    let load = Access { offset: values.len() as isize - 1, strides: [-1][..].into(), ..Access::in_order(0, &extents) };
    let accesses = vec![load, Access::in_order(1, &extents)];
    let kernel = Kernel { program, extents: extents[..].into(), row_start: 1, accesses, scalars: Vec::new() };
    let backwards: Vec<_> = values.iter().rev().copied().collect();
    test(Input::Produced(Producer { kernel: &kernel, buffers: &[&upload(gpu, &backwards)] }));
}

#[test]
fn long_rows_sort_stably() {
    // Large enough to be taken in two halves, which are unequal.
    let (rows, length) = (3, 90_001);
    let keys: Vec<u32> = numbers(rows * length).iter().map(|key| key & 0x8103_1107).collect();
    let order_of = |row: &[u32]| {
        let mut order: Vec<i64> = (0..length as i64).collect();
        order.sort_by_key(|&at| row[at as usize]);
        order
    };
    let expected: Vec<_> = keys.chunks(length).flat_map(order_of).collect();
    in_each_mode(|gpu| {
        in_each_form(gpu, &keys, DType::UInt32, |keys| {
            for wants_keys in [false, true] {
                let sort = Sort { keys, rows, length, descending: false, wants_keys, payload: Payload::Positions };
                // SAFETY: the input has the rows.
                let order = unsafe { gpu.sort(&sort) }.unwrap().payload.unwrap();
                assert!(download::<i64>(gpu, &order, rows * length) == expected, "{}", gpu.info().id());
            }
        });
    });
}

#[test]
fn scans_cross_blocks_of_tiles() {
    let (outer, length) = (2, 300_000);
    let values: Vec<u64> = numbers(outer * length).into_iter().map(u64::from).collect();
    let running = |total: &mut u64, value: &u64| {
        *total += value;
        Some(*total)
    };
    let expected: Vec<_> = values.chunks(length).flat_map(|row| row.iter().scan(0, running)).collect();
    in_each_mode(|gpu| {
        in_each_form(gpu, &values, DType::UInt64, |values| {
            // SAFETY: the input has the rows.
            let sums = unsafe { gpu.scan(&Scan { values, op: Reduction::Sum, outer, length, inner: 1 }) }.unwrap();
            assert!(download::<u64>(gpu, &sums, outer * length) == expected, "{}", gpu.info().id());
        });
    });
}

#[test]
fn a_selection_cuts_the_same_tiles_in_both_steps() {
    let marks: Vec<u8> = numbers(5000).iter().map(|number| u8::from(number % 3 == 0)).collect();
    let expected: Vec<i64> = (0..5000).filter(|&at| marks[at as usize] == 1).collect();
    on_each_device(
        || Faults { group_limit: Some(32), ..Faults::default() },
        |gpu| {
            in_each_form(gpu, &marks, DType::Bool, |mask| {
                // SAFETY: the input has the mask.
                let (kept, count) =
                    unsafe { gpu.select(&Select { mask, length: 5000, values: None, count: None }) }.unwrap().unwrap();
                assert_eq!(download::<i64>(gpu, &kept, count), expected);
            });
        },
    );
}
