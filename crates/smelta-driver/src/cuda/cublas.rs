//! cuBLAS, loaded at run time if it is installed.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::CUstream;
use libloading::Library;
use smelta_core::{DType, Result, Scalar, bail};

use super::Context;
use super::search::Search;
use super::toolkit::Component;
use crate::transfer::lock;
use crate::{Blas, Gemm, Matrices, Memory};

type Handle = *mut c_void;

// Values from `cublas_api.h` and `library_types.h`.
const ALLOCATION_FAILED: c_int = 3;
const DISALLOW_REDUCED_PRECISION_REDUCTION: c_int = 16;
const COMPUTE_32F: c_int = 68;
const COMPUTE_64F: c_int = 70;
const FILL_MODE_LOWER: c_int = 0;
const DEFAULT_ALGORITHM: c_int = -1;

const SYRK_TYPES: [(DType, &str); 4] = [
    (DType::Float32, "cublasSsyrk_v2"),
    (DType::Float64, "cublasDsyrk_v2"),
    (DType::Complex64, "cublasCsyrk_v2"),
    (DType::Complex128, "cublasZsyrk_v2"),
];

pub(super) struct Cublas {
    calls: Calls,
    /// Threads that share a handle share its workspace, so they take turns.
    handle: Mutex<Handle>,
    context: Arc<Context>,
}

// SAFETY: any thread may use a handle while its context is current.
unsafe impl Send for Cublas {}
// SAFETY: the handle is behind a lock.
unsafe impl Sync for Cublas {}

impl Cublas {
    /// The best cuBLAS among those major `versions` of CUDA.
    pub fn open(context: &Arc<Context>, versions: &[u32]) -> Option<Self> {
        Search::new().load(Component::Cublas, versions).filter_map(Calls::resolve).find_map(|calls| {
            let opened = Self::new(calls, context);
            opened.inspect_err(|error| tracing::info!(target: "smelta::devices", "no cuBLAS: {error}")).ok()
        })
    }

    fn new(calls: Calls, context: &Arc<Context>) -> Result<Self> {
        let (_current, mut handle) = (context.enter()?, null_mut());
        // SAFETY: the context is current.
        check("cublasCreate", unsafe { (calls.create)(&mut handle) })?;
        let cublas = Self { calls, handle: Mutex::new(handle), context: Arc::clone(context) };
        // SAFETY: the handle and the stream belong to the current context.
        unsafe {
            check("cublasSetStream", (calls.set_stream)(handle, context.stream))?;
            check("cublasSetMathMode", (calls.set_math_mode)(handle, DISALLOW_REDUCED_PRECISION_REDUCTION))?;
        }
        Ok(cublas)
    }
}

impl Blas for Cublas {
    unsafe fn multiply(&self, gemm: &Gemm) -> Result<()> {
        let (data_type, compute_type, scale_type) = match gemm.dtype {
            DType::Float16 => (2, COMPUTE_32F, DType::Float32),
            DType::Float32 => (0, COMPUTE_32F, gemm.dtype),
            DType::Float64 => (1, COMPUTE_64F, gemm.dtype),
            DType::Complex64 => (4, COMPUTE_32F, gemm.dtype),
            DType::Complex128 => (5, COMPUTE_64F, gemm.dtype),
            other => bail!(DType, "cuBLAS has no products of {other}"),
        };
        let ([one, zero], start) = (one_and_zero(scale_type), |matrices| start(matrices, gemm.dtype));
        // cuBLAS is column-major, so it makes the transposed result from the factors in the other order.
        let Gemm { right: a, left: b, result: c, .. } = *gemm;
        let (_current, handle) = (self.context.enter()?, lock(&self.handle));
        // SAFETY: the context is current, the scales are read before it returns, and the caller vouches for the rest.
        #[rustfmt::skip]
        let status = unsafe {
            (self.calls.gemm)(
                *handle, a.is_transposed.into(), b.is_transposed.into(),
                gemm.columns as c_int, gemm.rows as c_int, gemm.depth as c_int, &one,
                start(a), data_type, a.pitch as c_int, a.batch_stride as i64,
                start(b), data_type, b.pitch as c_int, b.batch_stride as i64, &zero,
                start(c), data_type, c.pitch as c_int, c.batch_stride as i64,
                gemm.batch as c_int, compute_type, DEFAULT_ALGORITHM,
            )
        };
        check("cublasGemmStridedBatchedEx", status)
    }

    unsafe fn multiply_symmetric(&self, gemm: &Gemm) -> Result<()> {
        let Gemm { right: a, result: c, dtype, .. } = *gemm;
        let Some(nth) = SYRK_TYPES.iter().position(|&(other, _)| other == dtype) else {
            bail!(DType, "cuBLAS has no symmetric products of {dtype}");
        };
        let ([one, zero], _current, handle) = (one_and_zero(dtype), self.context.enter()?, lock(&self.handle));
        // SAFETY: as for `multiply`. The lower triangle by columns is the upper one by rows.
        #[rustfmt::skip]
        let status = unsafe {
            (self.calls.syrk[nth])(
                *handle, FILL_MODE_LOWER, a.is_transposed.into(), gemm.columns as c_int, gemm.depth as c_int,
                &one, start(a, dtype), a.pitch as c_int, &zero, start(c, dtype), c.pitch as c_int,
            )
        };
        check(SYRK_TYPES[nth].1, status)
    }
}

fn one_and_zero(dtype: DType) -> [u128; 2] {
    [1, 0].map(|scale| u128::from_le_bytes(Scalar::Int(scale).to_bits(dtype)))
}

fn start(matrices: Matrices, dtype: DType) -> Memory {
    matrices.memory + (matrices.offset * dtype.size()) as Memory
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and its work is done.
        self.context.release(|| check("cublasDestroy", unsafe { (self.calls.destroy)(*lock(&self.handle)) }));
    }
}

fn check(call: &str, status: c_int) -> Result<()> {
    match status {
        0 => Ok(()),
        ALLOCATION_FAILED => bail!(OutOfMemory, "out of memory in {call}"),
        _ => bail!(Driver, "{call} failed with status {status}"),
    }
}

/// The part of `cublas_api.h` that is used.
#[derive(Clone, Copy)]
struct Calls {
    create: unsafe extern "C" fn(*mut Handle) -> c_int,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
    set_stream: unsafe extern "C" fn(Handle, CUstream) -> c_int,
    set_math_mode: unsafe extern "C" fn(Handle, c_int) -> c_int,
    gemm: StridedBatchedGemm,
    syrk: [Syrk; 4],
}

#[rustfmt::skip]
type Syrk = unsafe extern "C" fn(
    Handle, c_int, c_int, c_int, c_int,
    *const u128, Memory, c_int, *const u128, Memory, c_int,
) -> c_int;

#[rustfmt::skip]
type StridedBatchedGemm = unsafe extern "C" fn(
    Handle, c_int, c_int,
    c_int, c_int, c_int, *const u128,
    Memory, c_int, c_int, i64,
    Memory, c_int, c_int, i64, *const u128,
    Memory, c_int, c_int, i64,
    c_int, c_int, c_int,
) -> c_int;

impl Calls {
    fn resolve(library: &'static Library) -> Option<Self> {
        // SAFETY: the library is cuBLAS, whose calls have these types, and it stays loaded.
        unsafe {
            let [s, d, c, z] = SYRK_TYPES.map(|(_, name)| library.get(name).ok().map(|call| *call));
            Some(Self {
                create: *library.get(b"cublasCreate_v2").ok()?,
                destroy: *library.get(b"cublasDestroy_v2").ok()?,
                set_stream: *library.get(b"cublasSetStream_v2").ok()?,
                set_math_mode: *library.get(b"cublasSetMathMode").ok()?,
                gemm: *library.get(b"cublasGemmStridedBatchedEx").ok()?,
                syrk: [s?, d?, c?, z?],
            })
        }
    }
}
