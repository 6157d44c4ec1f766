//! What products promise before any device runs them.

use smelta_core::{Access, Api, DType, DeviceInfo, Layout, Product};

use super::tiled::{Launch, best_parts};
use super::{Tiles, key};
use crate::profile::Profile;

fn product(dtype: DType, [rows, depth, columns]: [usize; 3], layout: &str) -> Product {
    let matrix = |shape: [usize; 2], is_transposed| match is_transposed {
        true => Layout::contiguous(&[shape[1], shape[0]]).select_axes([1, 0]),
        false => Layout::contiguous(&shape),
    };
    let (left, right) =
        (matrix([rows, depth], layout.starts_with('t')), matrix([depth, columns], layout.ends_with('t')));
    Product::new(dtype, &left, &right, [0, 1, 2])
}

fn heuristic(product: &Product, device: &DeviceInfo) -> Tiles {
    Tiles::heuristic(Tiles::key(product.dtype, key::layout(product), key::bucket(product)), device)
}

#[test]
fn a_key_names_the_layout_and_the_sides() {
    for &layout in key::LAYOUTS {
        assert_eq!(key::layout(&product(DType::Float32, [5, 6, 7], layout)), layout);
    }
    let shapes = [[16, 9, 17], [65, 9, 64], [33, 9, 1000], [65, 999, 65], [1024; 3], [4096, 64, 4096], [2048; 3]];
    let buckets = shapes.map(|shape| key::bucket(&product(DType::Float32, shape, "nn")));
    assert_eq!(buckets, ["16x32", "manyx64", "64xmany", "small", "medium", "medium", "large"]);
}

#[test]
fn the_depth_is_split_only_to_fill_the_device_or_keep_sums_short() {
    let device = DeviceInfo::made_up_nvidia(Api::Cuda);
    let parts = |shape| {
        let product = product(DType::Float32, shape, "nn");
        best_parts(&product, &heuristic(&product, &device), &device)
    };
    assert_eq!([[4096; 3], [64; 3], [1 << 20, 100, 8]].map(parts), [1; 3]);
    assert!(parts([32, 1 << 20, 32]) >= device.compute_units);
    assert!(parts([8192, 1 << 20, 8192]) >= 16);
}

#[test]
fn matrix_units_are_used_for_float64_where_they_exist() {
    let (hopper, product) = (DeviceInfo::made_up_nvidia(Api::OpenCl), product(DType::Float64, [4096; 3], "nn"));
    let (tiles, key) = (heuristic(&product, &hopper), Tiles::key(DType::Float64, "nn", "large"));
    assert!(tiles.matrix_units);
    for other in [DeviceInfo { architecture: "sm_86".into(), ..hopper.clone() }, DeviceInfo::made_up_amd()] {
        assert!(!heuristic(&product, &other).matrix_units);
        assert!(tiles.invalid(key, &other).unwrap().contains("sm_90"));
    }
    assert!(tiles.invalid(Tiles::key(DType::Int64, "nn", "large"), &hopper).unwrap().contains("float64"));
    assert!(Tiles { rows: 32, ..tiles }.invalid(key, &hopper).unwrap().contains("warps"));
    assert!(Tiles { depth: 2, ..tiles }.invalid(key, &hopper).unwrap().contains("aligned"));
    assert!(Tiles { rows: 4, ..tiles }.invalid(key, &hopper).unwrap().contains("item_rows"));
}

#[test]
fn every_kind_of_product_compiles_for_cuda() {
    let device = DeviceInfo::made_up_nvidia(Api::Cuda);
    let kinds = [
        (DType::Float32, [20, 100, 20], "nn"),
        (DType::Float64, [21, 101, 21], "tt"),
        (DType::Float16, [16, 1 << 33, 16], "nt"),
        (DType::Complex64, [16, 16, 16], "tn"),
        (DType::Complex128, [9, 9, 9], "nn"),
        (DType::Int8, [16, 16, 16], "nn"),
        (DType::Bool, [9, 9, 9], "nn"),
    ];
    for (dtype, shape, layout) in kinds {
        let product = product(dtype, shape, layout);
        let tiles = heuristic(&product, &device);
        let scratch = Access { inner_stride: 1 << 10, ..Access::in_order(3, &product.epilogue.extents) };
        let (spec, _) = match best_parts(&product, &tiles, &device) {
            1 => Launch::whole(&product, tiles),
            parts => Launch::split(&product.storing_sums(scratch), tiles, parts),
        };
        match tiles.matrix_units {
            true => smelta_driver::assert_compiles_for_sm(&spec.source(&device), 90),
            false => crate::assert_compiles_for_cuda(&spec.source(&device)),
        }
    }
}
