//! A primitive gives the same bits for a producer as for the elements that it would store.

use smelta_core::DType::{self, *};
use smelta_core::{
    Access, Bins, Histogram, Input, Instr, Kernel, Payload, Primitives, Producer, Program, Reduction, Scan, Select,
    Sort, Store,
};
use smelta_cpu::Cpu;

use crate::data::{Data, Random};
use crate::scan::SHAPES;
use crate::{check, devices};

/// Loads elements of a shape from `offset` on, with the middle axis reversed, so that no axes merge.
fn flipping(dtype: DType, shape @ [_, length, inner]: [usize; 3], offset: usize) -> Kernel {
    let mut program = Program::default();
    let value = program.push(dtype, Instr::Load { access: 0, nth: 0 });
    program.stores.push(Store { access: 1, value });
    let mut load = Access { offset: (offset + (length - 1) * inner) as isize, ..Access::in_order(0, &shape) };
    load.strides[1] *= -1;
    let accesses = vec![load, Access::in_order(1, &shape)];
    let mut kernel = Kernel { program, extents: shape[..].into(), row_start: 3, accesses, scalars: Vec::new() };
    kernel.normalize();
    kernel
}

/// `run` gets an input with as many elements as `data` has.
fn compare<T: PartialEq>(devices: &[Cpu], data: &Data, shape: [usize; 3], run: impl Fn(&Cpu, Input) -> T) {
    let [_, length, inner] = shape;
    let flip = |nth: usize| nth - nth / inner % length * inner + (length - 1 - nth / inner % length) * inner;
    let flipped = data.pick((0..data.len()).map(flip));
    let expected = run(&devices[0], flipped.within(&flipped.upload(&devices[0])).into());
    check(devices, (data.dtype, shape), &expected, |cpu| {
        let buffer = data.upload(cpu);
        let kernel = flipping(data.dtype, shape, data.within(&buffer).offset);
        assert!(Producer::accepts(&kernel));
        run(cpu, Input::Produced(Producer { kernel: &kernel, buffers: &[&buffer] }))
    });
}

#[test]
fn scans() {
    let (devices, random) = (devices(), &mut Random(1));
    for &shape @ [outer, length, inner] in &SHAPES[1..] {
        for (dtype, op) in [(Float32, Reduction::Sum), (Complex128, Reduction::Sum), (Float64, Reduction::Prod)] {
            let count = outer * length * inner;
            let numbers = (0..count * dtype.size() / dtype.real().size()).map(|_| 0.999 + random.fraction() / 500.0);
            compare(&devices, &Data::from_numbers(dtype, numbers), shape, |cpu, values| {
                // SAFETY: the input has the shape.
                let result = unsafe { cpu.scan(&Scan { values, op, outer, length, inner }) };
                Data::download(cpu, result.unwrap(), dtype, count)
            });
        }
    }
}

#[test]
fn sorts() {
    let (devices, random) = (devices(), &mut Random(2));
    for shape @ [rows, across, along] in [[700, 9, 7], [4, 301, 233], [1, 401, 350]] {
        for (dtype, payload) in [(Float32, Payload::None), (Float64, Payload::Positions), (Int16, Payload::Positions)] {
            let (length, count) = (across * along, rows * across * along);
            compare(&devices, &Data::awkward(dtype, count, random), shape, |cpu, keys| {
                // SAFETY: the input has the rows.
                let sorted =
                    unsafe { cpu.sort(&Sort { keys, rows, length, descending: true, wants_keys: true, payload }) };
                let sorted = sorted.unwrap();
                [(sorted.keys, dtype), (sorted.payload, Int64)]
                    .map(|(buffer, dtype)| Some(Data::download(cpu, buffer?, dtype, count)))
            });
        }
    }
}

#[test]
fn selections_and_histograms() {
    let (devices, random, shape, count) = (devices(), &mut Random(3), [3, 301, 233], 3 * 301 * 233);
    compare(&devices, &Data::from_bits(Bool, (0..count).map(|_| random.bits() & 1)), shape, |cpu, mask| {
        // SAFETY: the mask has that length.
        let (positions, kept) =
            unsafe { cpu.select(&Select { mask, length: count, values: None, count: None }) }.unwrap().unwrap();
        Data::download(cpu, positions, Int64, kept)
    });
    compare(&devices, &Data::random(UInt16, count, random), shape, |cpu, values| {
        // SAFETY: there are that many values.
        let counts = unsafe { cpu.histogram(&Histogram { values, count, bins: Bins::Integers(9000) }) };
        Data::download(cpu, counts.unwrap(), Int64, 9000)
    });
}
