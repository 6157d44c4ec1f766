//! Products that the vendor's library makes.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smelta_core::{Access, Api, Backend, DType, DeviceInfo, Problem, Product, Result, Task};
use smelta_driver::{Gemm, Matrices, Memory};

use super::key::{BUCKETS, sides};
use crate::Gpu;
use crate::profile::{Family, Key, Picker, Profile};

/// The library leaves an epilogue to a second pass over the result. With fewer terms than this, that costs more than it gains.
const MIN_DEPTH_BEFORE_EPILOGUE: usize = 1024;
/// Of a symmetric result with this many rows, half is still enough to fill a device.
const MIN_HALVED_SIDE: usize = 2048;

/// Whether the vendor's library is faster than Smelta's own kernel, where it is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LibraryProfile {
    pub is_faster: bool,
}

impl Profile for LibraryProfile {
    const FAMILY: Family = Family::VendorLibrary;
    const LAYOUTS: &[&str] = &["matmul", "lu", "solve", "cholesky", "qr", "eigh", "svd", "fft"];
    const BUCKETS: &[&str] = BUCKETS;

    /// It has the better kernels for large products, and the only ones that use matrix units for these types.
    fn heuristic(key: Key, device: &DeviceInfo) -> Self {
        let has_matrix_units = matches!(key.dtype, DType::Float16 | DType::Complex128);
        let is_faster = match key.bucket {
            "large" => true,
            // On these the host is faster than its SVD.
            "medium" if key.layout == "svd" => false,
            bucket if key.layout != "matmul" => bucket == "medium",
            "medium" => key.dtype != DType::Float32,
            bucket => has_matrix_units && sides(bucket).contains(&None),
        };
        Self { is_faster: is_faster && device.api == Api::Cuda }
    }

    fn candidates(&self, _: Key, _: &DeviceInfo) -> Vec<Self> {
        vec![Self { is_faster: !self.is_faster }]
    }

    fn broken_rule(&self, _: Key) -> Option<String> {
        None
    }

    fn group_size(&self) -> usize {
        0
    }

    fn local_memory(&self, _: Key, _: &DeviceInfo) -> usize {
        0
    }
}

impl LibraryProfile {
    /// The library takes one matrix at a time, so a batch that Smelta's kernels take side by side counts as small.
    pub fn key_of(problem: &Problem) -> Key {
        let side = problem.pivots();
        let most_in_turn = match problem.task {
            Task::Eigh { .. } | Task::Svd { .. } if side > 512 => usize::MAX,
            Task::Eigh { .. } | Task::Svd { .. } => side * side / 2048,
            _ => 1 + side / 2048,
        };
        let bucket = match side {
            _ if side <= 96 || problem.batch > most_in_turn => "small",
            ..1024 => "medium",
            _ => "large",
        };
        Self::key(problem.dtype, problem.task.name(), bucket)
    }
}

pub(super) fn is_faster(product: &Product, bucket: &'static str, picker: &Picker) -> bool {
    // On float16 it gains many times as much.
    let least_depth = MIN_DEPTH_BEFORE_EPILOGUE / if product.dtype == DType::Float16 { 16 } else { 1 };
    let key = LibraryProfile::key(product.dtype, "matmul", bucket);
    picker.device().api == Api::Cuda
        && (product.plain_store().is_some() || product.depth >= least_depth)
        && picker.peek::<LibraryProfile>(key).is_faster
}

impl Gpu {
    /// Starts nothing, and says so, unless the library is there and takes the factors as they lie.
    ///
    /// # Safety
    /// As for [`Backend::multiply`].
    pub(super) unsafe fn multiply_in_library(&self, product: &Product, buffers: &[Memory]) -> Result<bool> {
        let in_order = Access::in_order(buffers.len(), &product.epilogue.extents);
        let direct = product.plain_store().and_then(|store| describe(product, store, buffers));
        let Some(mut gemm) = describe(product, &in_order, buffers) else { return Ok(false) };
        let Some(library) = self.library() else { return Ok(false) };
        let is_halved = gemm.is_symmetric() && gemm.rows >= MIN_HALVED_SIDE && gemm.depth >= MIN_DEPTH_BEFORE_EPILOGUE;
        if let Some(gemm) = direct.filter(|_| !is_halved) {
            // SAFETY: it reaches just what the product does.
            return Ok(self.attempt(|| unsafe { library.multiply(&gemm) }));
        }

        // Smelta's own kernel needs no room for the product.
        let bytes = product.epilogue.outer_size() * product.dtype.size();
        let Ok(scratch) = self.pool().allocate(bytes) else { return Ok(false) };
        gemm.result.memory = scratch.memory();
        let buffers: SmallVec<[_; 8]> = buffers.iter().copied().chain([scratch.memory()]).collect();
        // SAFETY: the two reach what the product does, and scratch that holds all of it.
        unsafe {
            if !self.attempt(|| if is_halved { library.multiply_symmetric(&gemm) } else { library.multiply(&gemm) }) {
                return Ok(false);
            }
            let finish = if is_halved {
                product.finishing_symmetric(in_order)
            } else {
                product.finishing(in_order, product.dtype, 1)
            };
            self.run_fused(&finish, &buffers).map(|()| true)
        }
    }
}

/// The call that writes the product through `result`, if there is one. A buffer that isn't given is left null.
fn describe(product: &Product, result: &Access, buffers: &[Memory]) -> Option<Gemm> {
    let (axis, rows, columns, depth) = (product.row_axis(), product.rows(), product.columns(), product.depth);
    let batch = match product.batch() {
        [] => 1,
        &[batch] => batch,
        _ => return None,
    };
    let matrices = |access: &Access, shape: [usize; 2], strides: [isize; 2]| {
        let memory = buffers.get(access.buffer?).copied().unwrap_or(0);
        Matrices::new(memory, access.offset, if batch > 1 { access.strides[0] } else { 0 }, shape, strides)
    };
    let Product { left, right, dtype, .. } = product;
    let gemm = Gemm {
        dtype: *dtype,
        batch,
        rows,
        columns,
        depth,
        left: matrices(left, [rows, depth], [left.strides[axis], left.inner_stride])?,
        right: matrices(right, [depth, columns], [right.inner_stride, right.strides[axis + 1]])?,
        result: matrices(result, [rows, columns], [result.strides[axis], result.strides[axis + 1]])?,
    };
    gemm.is_possible().then_some(gemm)
}
