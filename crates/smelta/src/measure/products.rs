//! The workloads of matrix products. Their keys say which factors are transposed, and bound the result's sides.

use smelta_core::{DType, Result};
use smelta_gpu::profile::{Family, Key};

use super::workloads::{Form, Workload, form};
use crate::Array;

/// The matrices in a batch, and the rows, depth and columns of each product.
type Dimensions = [usize; 4];

pub(super) fn workloads(family: Family, dtype: DType) -> Vec<Workload> {
    let is_library = family == Family::VendorLibrary;
    let workload = |key: Key| {
        let (weight, sizes, mut forms) = in_bucket(key.bucket, if is_library { "nn" } else { key.layout });
        if is_library {
            // One choice serves every layout.
            forms.push(in_bucket(key.bucket, "nt").2.remove(0));
        }
        let importance = weight
            * match key.layout {
                "nn" => 1.0,
                "tt" => 0.1,
                _ if is_library => 0.2,
                _ => 0.25,
            };
        let growth = if key.bucket.contains('x') { 1.0 } else { 1.5 };
        // A side of 64 or less is its bucket's bound, and a longer one may be its least.
        let nudge = |length| if length > 64 { length + 1 } else { length - usize::from(length > 2) };
        Workload { key, importance, sizes, growth, nudge, forms }
    };
    Key::all(family).filter(|key| key.dtype == dtype && (!is_library || key.layout == "matmul")).map(workload).collect()
}

/// A product of matrices that are square, or nearly.
pub(super) fn square(layout: &'static str) -> Form {
    product(layout, |size| [1, size / side(size), side(size), side(size)])
}

fn side(size: usize) -> usize {
    1 << (size.ilog2() / 2)
}

/// A bucket's importance, sizes and forms.
fn in_bucket(bucket: &str, layout: &'static str) -> (f64, [usize; 2], Vec<Form>) {
    let bounds = bucket.split_once('x').map(|(rows, columns)| [rows, columns].map(|side| side.parse::<usize>().ok()));
    match (bucket, bounds) {
        ("large", _) => {
            let deep = product(layout, |size| {
                let side = side(size).max(2048);
                [1, side, size / side, side]
            });
            (3.0, [1 << 20, 1 << 24], vec![deep, product(layout, |size| [1, (size / 2048).max(4096), 512, 1024])])
        }
        ("medium", _) => {
            let batch = product(layout, |size| [size >> 14, 256, 256, 256]);
            (1.3, [1 << 19, 1 << 21], vec![square(layout), batch, product(layout, |size| [1, size >> 7, 32, 4096])])
        }
        (_, Some([Some(rows), Some(columns)])) => {
            let depth = rows.max(columns);
            let batch = product(layout, move |size| [size / (depth * depth), rows, depth, columns]);
            let deep = product(layout, move |size| [1, rows, size / depth, columns]);
            (if rows == columns { 0.25 } else { 0.05 }, [1 << 16, 1 << 25], vec![batch, deep])
        }
        (_, Some([rows, columns])) => {
            let thin = |depth: fn(usize) -> usize| {
                product(layout, move |size| {
                    let many = size / depth(size);
                    [1, rows.unwrap_or(many), depth(size), columns.unwrap_or(many)]
                })
            };
            (0.25, [1 << 16, 1 << 25], vec![thin(side), thin(|_| 64), thin(|_| 8)])
        }
        (_, None) => (0.3, [1 << 14, 1 << 18], vec![square(layout), product(layout, |size| [size >> 13, 96, 96, 96])]),
    }
}

fn product(layout: &'static str, dimensions: impl Fn(usize) -> Dimensions + Send + Sync + 'static) -> Form {
    fn turned(x: &Array) -> Result<Array> {
        x.moveaxis(-1, -2)
    }
    let (name, compute): (_, fn(&[Array]) -> _) = match layout {
        "nn" => ("A @ B", |x| x[0].matmul(&x[1])),
        "nt" => ("A @ B.T", |x| x[0].matmul(&turned(&x[1])?)),
        "tn" => ("A.T @ B", |x| turned(&x[0])?.matmul(&x[1])),
        _ => ("A.T @ B.T", |x| turned(&x[0])?.matmul(&turned(&x[1])?)),
    };
    let shapes = move |size| {
        let [batch, rows, depth, columns] = dimensions(size);
        let shape = |(order, [down, across]): (char, [usize; 2])| {
            let matrix = if order == 't' { [across, down] } else { [down, across] };
            (batch > 1).then_some(batch).into_iter().chain(matrix).collect()
        };
        layout.chars().zip([[rows, depth], [depth, columns]]).map(shape).collect()
    };
    form(name, shapes, compute)
}
