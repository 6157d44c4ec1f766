//! The workloads that choose where a factorisation or a transform runs: in Smelta's kernels, the vendor's library or the host.

use smelta_core::{Class, DType, Result};
use smelta_gpu::profile::{Family, Key};

use super::workloads::{Workload, form};
use crate::Array;
use crate::fft::{Options, fft};
use crate::linalg::{self, Form, Triangle};

pub(super) fn workloads(family: Family, dtype: DType) -> impl Iterator<Item = Workload> {
    let is_inexact = dtype.class() >= Class::Float && dtype != DType::Float16;
    Key::all(family).filter(move |key| key.dtype == dtype && is_inexact).filter_map(workload)
}

fn workload(key: Key) -> Option<Workload> {
    if key.layout == "fft" {
        let length = [("small", 1 << 10), ("large", 1 << 18)].into_iter().find(|&(bucket, _)| bucket == key.bucket)?.1;
        let forms =
            vec![form("fft(A)", move |size| vec![vec![size / length, length]], |x| fft(&x[0], &Options::along(-1)))];
        let workload =
            Workload { key, importance: 0.1, sizes: [1 << 18, 1 << 24], growth: 1.0, nudge: |length| length, forms };
        return key.dtype.is_complex().then_some(workload);
    }
    let (name, compute): (_, fn(&[Array]) -> _) = match key.layout {
        "matmul" if key.family == Family::Offload => ("A @ A", |x| x[0].matmul(&x[0])),
        "lu" => ("lu(A)", |x| Ok(linalg::lu(&dominant(&x[0])?)?.u)),
        "solve" => ("solve(A, b)", |x| linalg::solve(&dominant(&x[0])?, &first_column(&x[0]))),
        "triangular" => {
            ("solve_triangular(A, A)", |x| linalg::solve_triangular(&dominant(&x[0])?, &x[0], Triangle::Lower))
        }
        "cholesky" => ("cholesky(A)", |x| linalg::cholesky(&dominant(&x[0])?)),
        "qr" => ("qr(A)", |x| Ok(linalg::qr(&dominant(&x[0])?, Form::Reduced)?.q)),
        "eigh" => ("eigh(A)", |x| Ok(linalg::eigh(&x[0])?.values)),
        "svd" => ("svd(A)", |x| Ok(linalg::svd(&x[0], Form::Reduced)?.values)),
        _ => return None,
    };
    // One run of Jacobi's kernel on a large matrix would take most of a budget.
    let is_spectral = matches!(key.layout, "eigh" | "svd");
    let [least, most] = match (key.family, key.bucket) {
        (Family::Offload, "32") => [8, 10],
        (Family::Offload, "128") => [12, 14],
        (Family::Offload, "batch") => [15, 20],
        (Family::VendorLibrary, "medium") => [14, if is_spectral { 14 } else { 18 }],
        _ if is_spectral => return None,
        (Family::Offload, "512") => [16, 18],
        (Family::Offload, "more") | (Family::VendorLibrary, "large") => [20, 22],
        _ => return None,
    };
    let is_batch = key.bucket == "batch";
    let shapes =
        move |size: usize| vec![if is_batch { vec![size >> 8, 16, 16] } else { vec![1 << (size.ilog2() / 2); 2] }];
    Some(Workload {
        key,
        importance: if matches!(key.layout, "matmul" | "solve") { 0.2 } else { 0.05 },
        sizes: [1 << least, 1 << most],
        growth: if is_batch { 1.0 } else { 1.5 },
        nudge: |length| if length < 1024 { length - 1 } else { length + 1 },
        forms: vec![form(name, shapes, compute)],
    })
}

/// With a diagonal that outweighs the rest, so that it is positive definite and well conditioned.
fn dominant(a: &Array) -> Result<Array> {
    let side = a.shape()[a.ndim() - 1];
    Ok(a + Array::eye(side, side, 0, a.dtype(), a.device())? * (8 * side) as f64)
}

fn first_column(a: &Array) -> Array {
    let mut layout = a.layout().clone();
    layout.narrow(a.ndim() - 1, 0, 1, 1);
    a.with_layout(layout)
}
