//! Matrix products, against the interpreter's sums of the same terms.

use smelta_core::{Backend, Buffer, DType, Layout, Product, Result, Scalar};
use smelta_cpu::Cpu;

use crate::{check, devices};

/// Small whole numbers, so that every order of summation gives the same bits. Most are 0, or bools would all be true.
fn factor(cpu: &Cpu, dtype: DType, layout: &Layout) -> Buffer {
    let number = |nth: usize| (nth.wrapping_mul(0x9e37_79b9) >> 9) % 24;
    let element =
        |nth| Scalar::Int(number(nth).saturating_sub(21) as i128).to_bits(dtype).into_iter().take(dtype.size());
    let bytes: Vec<u8> = (0..layout.size()).flat_map(element).collect();
    let mut buffer = cpu.pool().allocate(bytes.len()).unwrap();
    cpu.write(&mut buffer, &bytes).unwrap();
    buffer
}

#[test]
fn every_loop_agrees_with_the_interpreter() {
    use DType::*;

    let devices = devices();
    let shapes = [[5, 3, 7, 2], [1, 70, 67, 90], [2, 41, 135, 1], [1, 1, 77, 203], [1, 9, 9001, 7], [1, 7, 37, 150]];
    for dtype in [Bool, Int8, UInt16, Int32, Int64, Float16, Float32, Float64, Complex64, Complex128] {
        for ([count, rows, depth, columns], is_turned) in shapes.into_iter().flat_map(|at| [(at, false), (at, true)]) {
            let layouts = [[rows, depth], [depth, columns]].map(|[height, width]| match is_turned {
                true => Layout::contiguous(&[count, width, height]).select_axes([0, 2, 1]),
                false => Layout::contiguous(&[count, height, width]),
            });
            let mut product = Product::new(dtype, &layouts[0], &layouts[1], [0, 1, 2]);
            product.normalize();
            let result = |cpu: &Cpu, run: &dyn Fn(&[&Buffer]) -> Result<()>| {
                let mut bytes = vec![0; count * rows * columns * dtype.size()];
                let [left, right] = layouts.each_ref().map(|layout| factor(cpu, dtype, layout));
                let mut sums = cpu.pool().allocate(bytes.len()).unwrap();
                cpu.write(&mut sums, &vec![1; bytes.len()]).unwrap();
                run(&[&left, &right, &sums]).unwrap();
                cpu.read(&sums, 0, &mut bytes).unwrap();
                bytes
            };
            // SAFETY: the buffers have the sizes of the factors and of the result.
            let expected = result(&devices[0], &|buffers| unsafe { devices[0].run(&product.as_reduction(), buffers) });
            check(&devices, (dtype, &layouts), &expected, |cpu| {
                // SAFETY: as above.
                result(cpu, &|buffers| unsafe { cpu.multiply(&product, buffers) })
            });
        }
    }
}
