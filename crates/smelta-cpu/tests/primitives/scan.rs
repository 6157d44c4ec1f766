use num_complex::Complex;
use smelta_core::DType::*;
use smelta_core::{Primitives, Reduction, Scan};
use smelta_cpu::Cpu;

use crate::data::{Data, Random, Value, real_types};
use crate::{check, devices};

/// Both sides of where lines are cut into blocks, for 4-byte and 8-byte values, and of where columns go side by side or make strips.
pub const SHAPES: [[usize; 3]; 17] = [
    [1, 1, 1],
    [5, 3, 1],
    [20000, 7, 1],
    [1, 32768, 1],
    [1, 32769, 1],
    [1, 65536, 1],
    [2, 65537, 1],
    [1, 300_001, 1],
    [3, 1, 5],
    [2, 40001, 3],
    [1, 128, 1024],
    [1, 129, 1025],
    [2, 70, 2050],
    [1, 700, 300],
    [70, 50, 40],
    [9, 257, 7],
    [9, 2, 8],
];

fn scan(cpu: &Cpu, values: &Data, op: Reduction, [outer, length, inner]: [usize; 3]) -> Data {
    let buffer = values.upload(cpu);
    // SAFETY: the buffer has the shape.
    let result = unsafe { cpu.scan(&Scan { values: values.within(&buffer).into(), op, outer, length, inner }) };
    Data::download(cpu, result.unwrap(), values.dtype, values.len())
}

fn running<T: Copy>(mut values: Vec<T>, [_, length, inner]: [usize; 3], fold: impl Fn(T, T) -> T) -> Vec<T> {
    for nth in (0..values.len()).filter(|nth| nth / inner % length > 0) {
        values[nth] = fold(values[nth - inner], values[nth]);
    }
    values
}

#[test]
fn integers_wrap() {
    let (devices, random) = (devices(), &mut Random(1));
    for shape in SHAPES {
        for dtype in [Int32, UInt64] {
            let words: Vec<_> = (0..shape.iter().product()).map(|_| random.bits() | 1).collect();
            let values = Data::from_bits(dtype, words.clone());
            for (op, fold) in
                [(Reduction::Sum, u64::wrapping_add as fn(_, _) -> _), (Reduction::Prod, u64::wrapping_mul)]
            {
                let expected = Data::from_bits(dtype, running(words.clone(), shape, fold));
                check(&devices, (dtype, op, shape), &expected, |cpu| scan(cpu, &values, op, shape));
            }
        }
    }
}

#[test]
fn float_sums_are_accurate_never_fall_and_have_the_same_bits_everywhere() {
    let (devices, random) = (devices(), &mut Random(2));
    for shape in SHAPES {
        for (dtype, tolerance) in [(Float32, 1e-7), (Float64, 1e-12)] {
            let numbers = (0..shape.iter().product()).map(|_| (random.fraction() - 0.5).max(0.0).powi(9));
            let values = Data::from_numbers(dtype, numbers);
            let first = scan(&devices[0], &values, Reduction::Sum, shape);
            let (sums, expected) = (first.floats(), running(values.floats(), shape, |a, b| a + b));
            let is_near = |(sum, expected): (&f64, f64)| (sum - expected).abs() <= tolerance * expected + 1e-44;
            assert!(sums.iter().zip(expected).all(is_near), "{dtype} {shape:?}");
            assert!(running(sums.clone(), shape, f64::max) == sums, "{dtype} {shape:?}");
            check(&devices, (dtype, shape), &first, |cpu| scan(cpu, &values, Reduction::Sum, shape));
        }
    }
}

#[test]
fn float32_sums_do_not_stall() {
    let devices = devices();
    for shape @ [_, length, inner] in [[1, 1000, 1], [1, 200_000, 1], [1, 1000, 3], [1, 200_000, 3]] {
        let start = f64::from(1 << 24);
        let values = Data::from_numbers(Float32, (0..length * inner).map(|nth| if nth < inner { start } else { 1.0 }));
        let expected = Data::from_numbers(Float32, (0..length * inner).map(|nth| start + (nth / inner) as f64));
        check(&devices, shape, &expected, |cpu| scan(cpu, &values, Reduction::Sum, shape));
    }
}

#[test]
fn negative_zeros_sum_to_negative_zero() {
    let devices = devices();
    for shape in SHAPES {
        let values = Data::from_numbers(Float32, vec![-0.0; shape.iter().product()]);
        check(&devices, shape, &values, |cpu| scan(cpu, &values, Reduction::Sum, shape));
    }
}

#[test]
fn complex_numbers() {
    let (devices, random) = (devices(), &mut Random(3));
    let units = [Complex::new(1.0, 0.0), Complex::i(), Complex::new(-1.0, 0.0), -Complex::i()];
    for shape in [[2, 9, 1], [1, 40000, 1], [2, 30, 600]] {
        let numbers: Vec<Complex<f64>> = (0..shape.iter().product()).map(|_| units[random.below(4)]).collect();
        for (op, fold) in [(Reduction::Sum, (|a, b| a + b) as fn(_, _) -> _), (Reduction::Prod, |a, b| a * b)] {
            for dtype in [Complex64, Complex128] {
                let data =
                    |numbers: &[Complex<f64>]| Data::from_numbers(dtype, numbers.iter().flat_map(|z| [z.re, z.im]));
                let (values, expected) = (data(&numbers), data(&running(numbers.clone(), shape, fold)));
                check(&devices, (dtype, op, shape), &expected, |cpu| scan(cpu, &values, op, shape));
            }
        }
    }
}

#[test]
fn a_product_that_reaches_zero_stays_there() {
    let (devices, shape) = (devices(), [1, 200_000, 1]);
    for dtype in [Float32, Float64] {
        let values = Data::from_numbers(dtype, (0..200_000).map(f64::from));
        let expected = Data::from_numbers(dtype, vec![0.0; 200_000]);
        check(&devices, dtype, &expected, |cpu| scan(cpu, &values, Reduction::Prod, shape));
    }
}

#[test]
fn extremes_keep_the_first_nan() {
    let (devices, random) = (devices(), &mut Random(4));
    for dtype in real_types().filter(|&dtype| dtype != Float16) {
        for shape in [[50, 9, 1], [3, 9, 70], [1, 280_000 / dtype.size(), 1], [1, 280_000 / dtype.size() / 5, 5]] {
            let count = shape.iter().product();
            let mut values = Data::awkward(dtype, count, random);
            // A long line starts with no NaN, so that blocks pass numbers on too.
            let calm = Data::from_numbers(dtype, (0..count / 1000 * 600).map(|_| random.fraction() * 100.0));
            values.bytes[..calm.bytes.len()].copy_from_slice(&calm.bytes);
            let ranks = values.values();
            for op in [Reduction::Min, Reduction::Max] {
                let winners = running((0..count).collect(), shape, |best, next| match (ranks[best], ranks[next]) {
                    (Value::Nan, _) => best,
                    (_, Value::Nan) => next,
                    (a, b) if (op == Reduction::Min && a < b) || (op == Reduction::Max && a > b) => best,
                    _ => next,
                });
                check(&devices, (dtype, op, shape), &values.pick(winners), |cpu| scan(cpu, &values, op, shape));
            }
        }
    }
}
