//! Profiles from a tuned file, on every device.

use serde_json::{Value, json};
use smelta_core::{Backend, DType, Elements, Layout, Primitives, Product, Reduction, Scan};
use smelta_gpu::Gpu;

use crate::primitives::{download, numbers, upload};
use crate::{Faults, on_each_device};

/// Gives every key of a family those parameters.
fn tune_by_hand(gpu: &Gpu, family: &str, parameters: Value) {
    let table = json!({"device": gpu.info().name, "profiles": [{"family": family, "parameters": parameters}]});
    std::fs::write(gpu.profiles().file().unwrap().path(), json!({"format": 1, "tables": [table]}).to_string()).unwrap();
    gpu.profiles().reload();
}

/// Checks a product that runs as one reduction.
fn check_product(gpu: &Gpu, [rows, depth, columns]: [usize; 3], is_transposed: bool) {
    let [left, right] = [rows * depth, depth * columns].map(numbers);
    let layout = match is_transposed {
        true => Layout::contiguous(&[depth, rows]).select_axes([1, 0]),
        false => Layout::contiguous(&[rows, depth]),
    };
    let element = |at: usize| {
        let factor = |k: usize| left[at / columns * layout.strides[0] as usize + k * layout.strides[1] as usize];
        (0..depth).fold(0_u32, |sum, k| sum.wrapping_add(factor(k).wrapping_mul(right[k * columns + at % columns])))
    };
    let kernel = Product::new(DType::UInt32, &layout, &Layout::contiguous(&[depth, columns]), [0, 1, 2]).as_reduction();
    let guarded = vec![9_u32; rows * columns + 16];
    let buffers = [&left, &right, &guarded].map(|values| upload(gpu, values));
    // SAFETY: the buffers hold the factors and the result.
    unsafe { gpu.run(&kernel, &buffers.each_ref()) }.unwrap();
    let expected: Vec<_> = (0..rows * columns).map(element).chain([9; 16]).collect();
    assert!(download::<u32>(gpu, &buffers[2], guarded.len()) == expected, "{rows} × {depth} × {columns}");
}

#[test]
fn rows_that_share_a_vector_are_right_to_the_last() {
    on_each_device(Faults::default, |gpu| {
        let parameters = json!({"group_size": 32, "results": 8, "unroll": 1, "side_by_side": 8, "items_per_unit": 256});
        tune_by_hand(gpu, "matrix_vector", parameters);
        for (shape, is_transposed) in
            [([37, 9000, 1], false), ([67, 131, 3], false), ([260, 1001, 1], true), ([131, 70, 3], true)]
        {
            check_product(gpu, shape, is_transposed);
        }
    });
}

/// The faulty driver fails the test if a group is too large.
#[test]
fn a_profile_that_its_built_kernel_refuses_is_never_launched() {
    on_each_device(
        || Faults { group_limit: Some(32), ..Faults::default() },
        |gpu| {
            let parameters =
                json!({"group_size": 64, "results": 2, "unroll": 1, "side_by_side": 8, "items_per_unit": 64});
            tune_by_hand(gpu, "matrix_vector", parameters);
            check_product(gpu, [37, 100, 1], false);

            tune_by_hand(gpu, "scan", json!({"group_size": 64, "items": 3, "groups_per_unit": 1}));
            let values = Elements { buffer: &upload(gpu, &[1_u32; 500]), offset: 0, dtype: DType::UInt32 };
            // SAFETY: the buffer holds the row.
            let sums = unsafe {
                gpu.scan(&Scan { values: values.into(), op: Reduction::Sum, outer: 1, length: 500, inner: 1 })
            };
            assert!(download::<u32>(gpu, &sums.unwrap(), 500).into_iter().eq(1..=500));
        },
    );
}
