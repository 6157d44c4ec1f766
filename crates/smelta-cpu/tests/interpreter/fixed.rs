//! What random kernels don't reach: rounding, every loop, huge sizes and refusals.

use std::sync::atomic::Ordering::Relaxed;

use half::f16;
use smelta_core::{Backend, Class, DType, DeviceInfo, ErrorKind, Id, Instr, Layout, Op, Reduction, Scalar, TypeRule};
use smelta_cpu::{Cpu, Simd};

use crate::builder::{Builder, elements, same};
use crate::random::Random;
use crate::reference::{cast, round};
use crate::{open, run};

/// The results of an operation on columns of operands.
fn map(cpu: &Cpu, op: Op, from: DType, to: DType, columns: &[Vec<Scalar>]) -> Vec<Scalar> {
    let layout = Layout::contiguous(&[columns[0].len()]);
    let mut builder = Builder::new(&layout.shape, 1);
    let mut load = |column: &Vec<Scalar>| {
        let buffer = builder.buffer(from, column.iter().copied());
        builder.load(buffer, &layout)
    };
    let operands: Vec<Id> = columns.iter().map(&mut load).collect();
    let result = builder.apply(to, op, &operands);
    let output = builder.store(&layout, result);
    elements(&run(cpu, &builder.kernel, &builder.memory)[output], to).take(layout.size()).collect()
}

/// Values at and around the edges of every type.
fn edges(dtype: DType) -> Vec<Scalar> {
    let near_powers = [0, 1, 3, 7, 8, 15, 16, 31, 32, 63, 64].into_iter().flat_map(|k| [(1 << k) - 1, 1 << k]);
    let integers = near_powers.flat_map(|x: i128| [x, -x]).map(Scalar::Int);
    let fractions = [0.0, 0.3, 2.5, 100.7, 800.0, 65519.9, 65520.0, 1e-7, 1e-42, 1e-310, 1e30, f64::INFINITY, f64::NAN];
    let floats = fractions.into_iter().flat_map(|x| [x, -x]).map(Scalar::Float);
    integers.chain(floats.filter(|_| dtype.is_float())).map(|value| round(value, dtype)).collect()
}

#[test]
fn casts_saturate_wrap_and_round_once() {
    let reals = || DType::ALL.into_iter().filter(|dtype| !dtype.is_complex());
    let halves = || (0..=u16::MAX).map(|bits| f16::from_bits(bits).to_f64());
    let ties = || halves().zip(halves().skip(1)).map(|(low, high)| (low + high) / 2.0);
    for cpu in Simd::available().map(|simd| open(simd, 1)) {
        let check = |from: DType, to: DType, inputs: Vec<Scalar>, expected: &dyn Fn(Scalar) -> Scalar| {
            for (input, actual) in inputs.iter().zip(map(&cpu, Op::Cast, from, to, std::slice::from_ref(&inputs))) {
                assert!(same(actual, expected(*input)), "{input} from {from} to {to} gave {actual}");
            }
        };
        for (from, to) in reals().flat_map(|from| reals().map(move |to| (from, to))) {
            check(from, to, edges(from), &|input| cast(input, to));
        }
        check(DType::Float16, DType::Float32, halves().map(Scalar::Float).collect(), &|input| input);
        check(DType::Float32, DType::Float16, ties().map(Scalar::Float).collect(), &|tie| round(tie, DType::Float16));
        // Just off a tie, the nearer neighbour wins, though the nearest `f32` is the tie itself.
        for factor in [1.0 - 1e-12, 1.0 + 1e-12] {
            let inputs = ties().map(|tie| Scalar::Float(tie * factor)).collect();
            check(DType::Float64, DType::Float16, inputs, &|input| round(input, DType::Float16));
        }
    }
}

#[test]
fn every_loop_of_the_table_agrees_at_every_level() {
    let cpus: Vec<_> = Simd::available().map(|simd| open(simd, 1)).collect();
    for (&op, dtype) in Op::TABLE.iter().flat_map(|op| DType::ALL.map(|dtype| (op, dtype))) {
        if dtype == DType::Float16 || op.c_source(dtype.class()).is_none() {
            continue;
        }
        let values = edges(dtype);
        let columns = [values.repeat(values.len()), values.iter().flat_map(|&y| vec![y; values.len()]).collect()];
        let to = if op.rule() == TypeRule::Test { DType::Bool } else { dtype };
        let results: Vec<_> = cpus.iter().map(|cpu| map(cpu, op, dtype, to, &columns[..op.arity()])).collect();
        // Without FMA the elementary functions are libm's, so this also checks the lanes that are declined.
        let epsilon = if dtype == DType::Float32 { f32::EPSILON.into() } else { f64::EPSILON };
        let close = |a: f64, b: f64| (a - b).abs() <= 4.0 * epsilon * b.abs().max(1e-38) && b.is_finite();
        let (baseline, others) = results.split_last().unwrap();
        for (at, (&a, &b)) in others.iter().flat_map(|other| other.iter().zip(baseline).enumerate()) {
            let rounds = to.class() == Class::Float && op.cost() >= 10;
            let (x, y) = (columns[0][at], columns[1][at]);
            assert!(same(a, b) || (rounds && close(a.parts().0, b.parts().0)), "{op:?}({x}, {y}) in {dtype}: {a}, {b}");
        }
    }
}

#[test]
fn float_sums_are_accurate_and_the_same_on_any_number_of_threads() {
    let mut random = Random(1);
    let values: Vec<f32> = (0..1 << 21).map(|_| 0.1 + random.below(4) as f32 / 1e4).collect();
    for (rows, columns) in [(1 << 21, 1), (699_050, 3), (32_768, 64), (1024, 2048), (7, 299_593)] {
        for strides in [[1, columns as isize], [rows as isize, 1]] {
            let mut builder = Builder::new(&[columns, rows], 1);
            builder.memory.push(bytemuck::cast_slice(&values).to_vec());
            builder.dtypes.push(DType::Float32);
            let mut layout = Layout { shape: [columns, rows][..].into(), strides: strides[..].into(), offset: 0 };
            let value = builder.load(0, &layout);
            let sum = builder.reduce(Reduction::Sum, value);
            layout.strides = [1, 0][..].into();
            let output = builder.store(&layout, sum);
            let [alone, shared] =
                [1, 3].map(|threads| run(&open(Simd::best(), threads), &builder.kernel, &builder.memory));
            assert!(alone[output] == shared[output]);
            for (column, sum) in elements(&alone[output], DType::Float32).take(columns).enumerate() {
                let terms = values[column * strides[0] as usize..].iter().step_by(strides[1] as usize).take(rows);
                let exact: f64 = terms.map(|&term| f64::from(term)).sum();
                assert!((sum.parts().0 / exact - 1.0).abs() < 5e-7, "{rows} × {columns}: {sum} for {exact}");
            }
        }
    }
}

#[test]
fn a_short_row_of_costly_terms_is_stored_and_summed_alike_on_any_number_of_threads() {
    for length in [9_001, 20_000, 62_500] {
        let inputs = || (0..length).map(|nth| nth as f64 / 1e3);
        let layout = Layout::contiguous(&[length]);
        let mut builder = Builder::new(&[length], 0);
        let buffer = builder.buffer(DType::Float64, inputs().map(Scalar::Float));
        let mut term = builder.load(buffer, &layout);
        for op in [Op::Sin, Op::Exp].repeat(3) {
            term = builder.apply(DType::Float64, op, &[term]);
        }
        let sum = builder.reduce(Reduction::Sum, term);
        let terms = builder.store(&layout, term);
        let total = builder.store(&Layout { strides: [0][..].into(), ..layout }, sum);
        let [alone, shared] = [1, 3].map(|threads| run(&open(Simd::best(), threads), &builder.kernel, &builder.memory));
        assert!(alone == shared);
        let expected = || inputs().map(|x| (0..3).fold(x, |x, _| x.sin().exp()));
        let close = |(actual, expected): (Scalar, f64)| (actual.parts().0 / expected - 1.0).abs() < 1e-11;
        assert!(elements(&alone[terms], DType::Float64).zip(expected()).all(close));
        assert!(close((elements(&alone[total], DType::Float64).next().unwrap(), expected().sum())));
    }
}

#[test]
fn short_runs_are_read_with_their_gaps_and_written_without_them() {
    for (height, run, pitch) in [(700, 30, 32), (129, 126, 128), (3000, 5, 7), (40, 500, 640)] {
        let at = |offset: isize| Layout { shape: [height, run][..].into(), strides: [pitch, 1][..].into(), offset };
        let mut builder = Builder::new(&[height, run], 2);
        let input = builder.buffer(DType::Int64, (0..=at(1).span().1 as i128).map(Scalar::Int));
        let (left, right) = (builder.load(input, &at(0)), builder.load(input, &at(1)));
        let access = builder.access(None, &Layout::contiguous(&[height, run]), 0);
        let index = builder.kernel.program.push(DType::Int64, Instr::Index { access, nth: 0 });
        let product = builder.apply(DType::Int64, Op::Multiply, &[left, right]);
        let result = builder.apply(DType::Int64, Op::Add, &[product, index]);
        let output = builder.store(&at(0), result);
        let after = crate::run(&open(Simd::best(), 3), &builder.kernel, &builder.memory);
        for (position, actual) in elements(&after[output], DType::Int64).enumerate() {
            let (line, column) = (position / pitch as usize, position % pitch as usize);
            let inside = line < height && column < run;
            let expected = if inside { position * (position + 1) + line * run + column } else { 77 };
            assert_eq!(actual, Scalar::Int(expected as i128), "{height} × {run} at {position}");
        }
    }
}

#[test]
fn short_folds_take_each_value_once_along_rows_and_across_them() {
    let mut random = Random(2);
    for (rows, length) in [(200, 16), (131, 17), (70, 47), (33, 100), (95, 129), (64, 300), (1000, 9)] {
        let values: Vec<i128> = (0..rows * length).map(|_| random.below(1 << 20) as i128).collect();
        for strides in [[length as isize, 1], [1, rows as isize]] {
            let mut builder = Builder::new(&[rows, length], 1);
            let input = builder.buffer(DType::Int32, values.iter().copied().map(Scalar::Int));
            let mut layout = Layout { shape: [rows, length][..].into(), strides: strides[..].into(), offset: 0 };
            let value = builder.load(input, &layout);
            let sum = builder.reduce(Reduction::Sum, value);
            layout.strides = [1, 0][..].into();
            let output = builder.store(&layout, sum);
            let terms = |row: usize| values[row * strides[0] as usize..].iter().step_by(strides[1] as usize);
            for simd in Simd::available() {
                let after = run(&open(simd, 1), &builder.kernel, &builder.memory);
                let expected = (0..rows).map(|row| Scalar::Int(terms(row).take(length).sum()));
                assert!(elements(&after[output], DType::Int32).take(rows).eq(expected), "{rows} × {length}");
            }
        }
    }
}

#[test]
fn a_row_may_have_more_than_two_to_the_32_indices_and_counts_as_one_launch() {
    let length = (1 << 32) + 5;
    let mut builder = Builder::new(&[length], 0);
    let one = builder.scalar(DType::Float32, Scalar::Int(1));
    let sum = builder.reduce(Reduction::Sum, one);
    let output = builder.store(&Layout::contiguous(&[1]).broadcast_to(&[length]).unwrap(), sum);
    let cpu = open(Simd::best(), 3);
    let after = run(&cpu, &builder.kernel, &builder.memory);
    assert_eq!(Scalar::from_bytes(&after[output], DType::Float32), Scalar::Float((length as f32).into()));
    assert_eq!(cpu.counters().launches.load(Relaxed), 1);
}

#[test]
fn a_long_program_with_many_live_values_runs_from_several_threads_at_once() {
    let (layout, terms) = (Layout::contiguous(&[5000]), 1000);
    let mut builder = Builder::new(&layout.shape, 1);
    let access = builder.access(None, &layout, 1);
    let indices: Vec<Id> =
        (0..terms).map(|nth| builder.kernel.program.push(DType::Int64, Instr::Index { access, nth })).collect();
    let twice = indices.iter().chain(&indices).copied();
    let total = twice.reduce(|total, index| builder.apply(DType::Int64, Op::Add, &[total, index])).unwrap();
    let output = builder.store(&layout, total);
    let (cpu, terms) = (open(Simd::best(), 3), i128::from(terms));
    let check = || {
        let after = run(&cpu, &builder.kernel, &builder.memory);
        let expected = (0..5000).map(|at| Scalar::Int(terms * (2 * at + terms - 1)));
        assert!(elements(&after[output], DType::Int64).take(5000).eq(expected));
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(check))));
}

#[test]
fn memory_that_the_system_refuses_and_copies_out_of_range_are_errors() {
    let cpu = Cpu::new(DeviceInfo { memory: 1 << 62, max_buffer: 1 << 62, ..Cpu::describe(None) }, None);
    assert_eq!(cpu.pool().allocate(1 << 60).err().unwrap().kind(), ErrorKind::OutOfMemory);
    let mut buffer = cpu.pool().allocate(256).unwrap();
    assert_eq!(buffer.memory() % 64, 0);
    assert_eq!(cpu.write(&mut buffer, &[0; 257]).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(cpu.read(&buffer, 250, &mut [0; 7]).unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn a_result_larger_than_the_caches_is_written_whole() {
    let layout = Layout { offset: 3, ..Layout::contiguous(&[(1 << 22) + 11]) };
    let mut builder = Builder::new(&layout.shape, 1);
    let access = builder.access(None, &layout, 0);
    let index = builder.kernel.program.push(DType::Int64, Instr::Index { access, nth: 0 });
    let output = builder.store(&layout, index);
    let after = run(&open(Simd::best(), 3), &builder.kernel, &builder.memory);
    let written = 3..3 + layout.size();
    for (at, element) in after[output].as_chunks().0.iter().enumerate() {
        assert_eq!(i64::from_le_bytes(*element), if written.contains(&at) { at as i64 } else { 77 });
    }
}
