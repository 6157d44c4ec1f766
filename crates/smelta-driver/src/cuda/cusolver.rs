//! cuSOLVER's dense routines, loaded at run time if they are installed.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::CUstream;
use libloading::Library;
use smelta_core::{DType, Result, bail, error};

use super::Context;
use super::search::Search;
use super::toolkit::Component;
use crate::transfer::lock;
use crate::{Call, Columns, Lapack, Memory};

type Handle = *mut c_void;

// Values from `cusolver_common.h` and `cublas_api.h`.
const ALLOCATION_FAILED: c_int = 2;
const LOWER: c_int = 0;
const NOT_TRANSPOSED: c_int = 0;

pub(super) struct Cusolver {
    library: &'static Library,
    handle: Mutex<Handle>,
    context: Arc<Context>,
}

// SAFETY: any thread may use a handle while its context is current.
unsafe impl Send for Cusolver {}
// SAFETY: the handle is behind a lock.
unsafe impl Sync for Cusolver {}

/// Calls `cusolverDn` and a name, whose C signature is given by the types beside the arguments.
macro_rules! invoke {
    ($library:expr, $name:expr, $($argument:expr => $type:ty),* $(,)?) => {{
        let name = format!("cusolverDn{}", $name);
        match $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(name.as_bytes()) {
            Ok(function) => check(&name, function($($argument as $type),*)),
            Err(_) => Err(error!(Driver, "cuSOLVER has no {name}")),
        }
    }};
}

impl Cusolver {
    /// The best cuSOLVER among those major `versions` of CUDA.
    pub fn open(context: &Arc<Context>, versions: &[u32]) -> Option<Self> {
        Search::new().load(Component::Cusolver, versions).find_map(|library| {
            let opened = Self::new(library, context);
            opened.inspect_err(|error| tracing::info!(target: "smelta::devices", "no cuSOLVER: {error}")).ok()
        })
    }

    fn new(library: &'static Library, context: &Arc<Context>) -> Result<Self> {
        let (_current, mut handle): (_, Handle) = (context.enter()?, null_mut());
        // SAFETY: the context is current, and the signature is that of `cusolverDn.h`.
        unsafe { invoke!(library, "Create", &mut handle => *mut Handle)? };
        let cusolver = Self { library, handle: Mutex::new(handle), context: Arc::clone(context) };
        // SAFETY: the same, and the stream is that context's.
        unsafe { invoke!(library, "SetStream", handle => Handle, context.stream => CUstream)? };
        Ok(cusolver)
    }
}

#[rustfmt::skip]
impl Lapack for Cusolver {
    unsafe fn workspace_bytes(&self, dtype: DType, call: &Call) -> Result<usize> {
        let (_current, handle) = (self.context.enter()?, lock(&self.handle));
        let (library, h, name) = (self.library, *handle, name(dtype, call) + "_bufferSize");
        let mut elements: c_int = 0;
        let size = &raw mut elements;
        // SAFETY: the context is current, the signatures are those of `cusolverDn.h`, and the caller vouches for the rest.
        unsafe {
            match *call {
                Call::Solve { .. } => Ok(()),
                Call::Lu { a, .. } | Call::Qr { a, .. } => invoke!(library, name, h => Handle,
                    a.rows => c_int, a.columns => c_int, a.memory => Memory, a.pitch => c_int, size => *mut c_int),
                Call::Cholesky { a } => invoke!(library, name, h => Handle,
                    LOWER => c_int, a.rows => c_int, a.memory => Memory, a.pitch => c_int, size => *mut c_int),
                Call::FormQ { a, scales, count } => invoke!(library, name, h => Handle,
                    a.rows => c_int, a.columns => c_int, count => c_int, a.memory => Memory, a.pitch => c_int,
                    scales => Memory, size => *mut c_int),
                Call::Eigh { a, values, wants_vectors } => invoke!(library, name, h => Handle,
                    wants_vectors => c_int, LOWER => c_int, a.rows => c_int, a.memory => Memory, a.pitch => c_int,
                    values => Memory, size => *mut c_int),
                Call::Svd { a, .. } => invoke!(library, name, h => Handle,
                    a.rows => c_int, a.columns => c_int, size => *mut c_int),
            }?;
        }
        let elements = usize::try_from(elements).map_err(|_| error!(Driver, "the matrix is too large for cuSOLVER"))?;
        Ok(elements * dtype.size())
    }

    unsafe fn run(&self, dtype: DType, call: &Call, (work, bytes): (Memory, usize), status: Memory) -> Result<()> {
        let (_current, handle) = (self.context.enter()?, lock(&self.handle));
        let (library, h, name, size) = (self.library, *handle, name(dtype, call), bytes / dtype.size());
        // SAFETY: as above.
        unsafe {
            match *call {
                Call::Lu { a, pivots } => invoke!(library, name, h => Handle,
                    a.rows => c_int, a.columns => c_int, a.memory => Memory, a.pitch => c_int,
                    work => Memory, pivots => Memory, status => Memory),
                Call::Solve { a, pivots, b } => invoke!(library, name, h => Handle,
                    NOT_TRANSPOSED => c_int, a.rows => c_int, b.columns => c_int, a.memory => Memory, a.pitch => c_int,
                    pivots => Memory, b.memory => Memory, b.pitch => c_int, status => Memory),
                Call::Cholesky { a } => invoke!(library, name, h => Handle,
                    LOWER => c_int, a.rows => c_int, a.memory => Memory, a.pitch => c_int,
                    work => Memory, size => c_int, status => Memory),
                Call::Qr { a, scales } => invoke!(library, name, h => Handle,
                    a.rows => c_int, a.columns => c_int, a.memory => Memory, a.pitch => c_int, scales => Memory,
                    work => Memory, size => c_int, status => Memory),
                Call::FormQ { a, scales, count } => invoke!(library, name, h => Handle,
                    a.rows => c_int, a.columns => c_int, count => c_int, a.memory => Memory, a.pitch => c_int,
                    scales => Memory, work => Memory, size => c_int, status => Memory),
                Call::Eigh { a, values, wants_vectors } => invoke!(library, name, h => Handle,
                    wants_vectors => c_int, LOWER => c_int, a.rows => c_int, a.memory => Memory, a.pitch => c_int,
                    values => Memory, work => Memory, size => c_int, status => Memory),
                Call::Svd { a, values, vectors } => {
                    let (job, [u, v]) = vectors.map_or((b'N', [Columns { memory: 0, ..a }; 2]), |both| (b'A', both));
                    invoke!(library, name, h => Handle,
                        job => i8, job => i8, a.rows => c_int, a.columns => c_int, a.memory => Memory, a.pitch => c_int,
                        values => Memory, u.memory => Memory, u.pitch => c_int, v.memory => Memory, v.pitch => c_int,
                        work => Memory, size => c_int, 0 => Memory, status => Memory)
                }
            }
        }
    }
}

impl Drop for Cusolver {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and its work is done.
        self.context.release(|| unsafe { invoke!(self.library, "Destroy", *lock(&self.handle) => Handle) });
    }
}

/// LAPACK's name for a call.
fn name(dtype: DType, call: &Call) -> String {
    let letter = [['S', 'D'], ['C', 'Z']][usize::from(dtype.is_complex())][usize::from(dtype.is_double())];
    let routine = match (call, dtype.is_complex()) {
        (Call::Lu { .. }, _) => "getrf",
        (Call::Solve { .. }, _) => "getrs",
        (Call::Cholesky { .. }, _) => "potrf",
        (Call::Qr { .. }, _) => "geqrf",
        (Call::FormQ { .. }, false) => "orgqr",
        (Call::FormQ { .. }, true) => "ungqr",
        (Call::Eigh { .. }, false) => "syevd",
        (Call::Eigh { .. }, true) => "heevd",
        (Call::Svd { .. }, _) => "gesvd",
    };
    format!("{letter}{routine}")
}

fn check(call: &str, status: c_int) -> Result<()> {
    match status {
        0 => Ok(()),
        ALLOCATION_FAILED => bail!(OutOfMemory, "out of memory in {call}"),
        _ => bail!(Driver, "{call} failed with status {status}"),
    }
}
