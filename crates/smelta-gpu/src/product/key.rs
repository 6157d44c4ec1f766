//! The classes of products that share a profile.

use smelta_core::{Access, Product};

/// Whether the left factor, and then the right one, is as it would be in row-major order, or transposed.
pub(super) const LAYOUTS: &[&str] = &["nn", "nt", "tn", "tt"];

/// The most rows and columns in each result. Those with many of both are told apart by their amount of work.
#[rustfmt::skip]
pub(super) const BUCKETS: &[&str] = &[
    "16x16", "16x32", "16x64", "16xmany",
    "32x16", "32x32", "32x64", "32xmany",
    "64x16", "64x32", "64x64", "64xmany",
    "manyx16", "manyx32", "manyx64",
    "small", "medium", "large",
];

pub(super) fn layout(product: &Product) -> &'static str {
    let rows = product.row_axis();
    let is_transposed = [!runs_along_depth(&product.left, rows), runs_along_depth(&product.right, rows + 1)];
    LAYOUTS[2 * usize::from(is_transposed[0]) + usize::from(is_transposed[1])]
}

pub(super) fn bucket(product: &Product) -> &'static str {
    let (rows, columns, results) = (product.rows(), product.columns(), product.epilogue.outer_size());
    match [rows, columns].map(|side| [16, 32, 64].partition_point(|&most| most < side)) {
        [3, 3] if results.saturating_mul(product.depth) < 1 << 28 => "small",
        [3, 3] if results < 1 << 22 || rows.min(columns).min(product.depth) < 512 => "medium",
        [3, 3] => "large",
        [down, across] => BUCKETS[4 * down + across],
    }
}

/// The most rows and columns of a bucket, where it has a bound.
pub(super) fn sides(bucket: &str) -> [Option<usize>; 2] {
    bucket.split_once('x').map_or([None; 2], |(rows, columns)| [rows, columns].map(|side| side.parse().ok()))
}

/// Whether a factor's elements lie closer together along the depth than along `axis`.
pub(super) fn runs_along_depth(factor: &Access, axis: usize) -> bool {
    // A stride of 0 is the worst to run along.
    let distance = |stride: isize| stride.unsigned_abs().wrapping_sub(1);
    distance(factor.inner_stride) < distance(factor.strides[axis])
}
