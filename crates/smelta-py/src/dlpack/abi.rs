//! DLPack's structures, and the capsules that carry them.

use std::ffi::{CStr, c_void};
use std::ptr::{NonNull, null_mut};

use pyo3::ffi;
use pyo3::prelude::*;
use smelta::DType;
use smelta_core::Class;

pub const VERSION: [u32; 2] = [1, 0];
pub const READ_ONLY: u64 = 1;
pub const IS_COPIED: u64 = 2;

pub const CPU: i32 = 1;
pub const CUDA: i32 = 2;
pub const CUDA_HOST: i32 = 3;
pub const OPENCL: i32 = 4;
pub const CUDA_MANAGED: i32 = 13;

const CODES: [(Class, u8); 5] =
    [(Class::Signed, 0), (Class::Unsigned, 1), (Class::Float, 2), (Class::Complex, 5), (Class::Bool, 6)];

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

impl DataType {
    pub fn of(dtype: DType) -> Self {
        let (_, code) = CODES.into_iter().find(|&(class, _)| class == dtype.class()).expect("each class has a code");
        Self { code, bits: 8 * dtype.size() as u8, lanes: 1 }
    }

    pub fn dtype(self) -> Option<DType> {
        let (class, _) = CODES.into_iter().find(|&(_, code)| code == self.code)?;
        DType::of(class, usize::from(self.bits / 8)).filter(|_| self.lanes == 1 && self.bits.is_multiple_of(8))
    }
}

#[repr(C)]
pub struct Tensor {
    pub data: *mut c_void,
    /// Its kind, and its number.
    pub device: [i32; 2],
    pub ndim: i32,
    pub dtype: DataType,
    pub shape: *const i64,
    /// In elements. Null means row-major.
    pub strides: *const i64,
    pub byte_offset: u64,
}

type Deleter<T> = Option<unsafe extern "C" fn(*mut T)>;

/// The form before version 1.
#[repr(C)]
pub struct Legacy {
    tensor: Tensor,
    context: *mut c_void,
    deleter: Deleter<Self>,
}

#[repr(C)]
pub struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Deleter<Self>,
    flags: u64,
    tensor: Tensor,
}

/// A tensor with the means to release it.
pub trait Managed: Sized + 'static {
    /// A capsule's name before and after its tensor is taken.
    const NAMES: [&CStr; 2];
    /// Whether it can say that the memory is read-only.
    const HAS_FLAGS: bool;

    fn new(tensor: Tensor, flags: u64, deleter: Deleter<Self>) -> Self;
    fn deleter(&self) -> Deleter<Self>;
    /// The tensor and its flags, unless its version lays them out in another way.
    fn content(&self) -> Option<(&Tensor, u64)>;
}

impl Managed for Legacy {
    const NAMES: [&CStr; 2] = [c"dltensor", c"used_dltensor"];
    const HAS_FLAGS: bool = false;

    fn new(tensor: Tensor, _: u64, deleter: Deleter<Self>) -> Self {
        Self { tensor, context: null_mut(), deleter }
    }

    fn deleter(&self) -> Deleter<Self> {
        self.deleter
    }

    fn content(&self) -> Option<(&Tensor, u64)> {
        Some((&self.tensor, 0))
    }
}

impl Managed for Versioned {
    const NAMES: [&CStr; 2] = [c"dltensor_versioned", c"used_dltensor_versioned"];
    const HAS_FLAGS: bool = true;

    fn new(tensor: Tensor, flags: u64, deleter: Deleter<Self>) -> Self {
        Self { version: VERSION, context: null_mut(), deleter, flags, tensor }
    }

    fn deleter(&self) -> Deleter<Self> {
        self.deleter
    }

    fn content(&self) -> Option<(&Tensor, u64)> {
        (self.version[0] == VERSION[0]).then_some((&self.tensor, self.flags))
    }
}

/// A managed tensor that is released when this is dropped.
pub struct Owned<M: Managed>(NonNull<M>);

// SAFETY: DLPack lets any thread call a deleter, and nothing writes the structure.
unsafe impl<M: Managed> Send for Owned<M> {}
// SAFETY: as above.
unsafe impl<M: Managed> Sync for Owned<M> {}

impl<M: Managed> Drop for Owned<M> {
    fn drop(&mut self) {
        if let Some(deleter) = self.get().deleter() {
            // SAFETY: the tensor is ours, and isn't used again.
            unsafe { deleter(self.0.as_ptr()) }
        }
    }
}

impl<M: Managed> Owned<M> {
    /// One of ours, whose pointers are good for as long as `keeper` lasts.
    pub fn new<K: Send + 'static>(tensor: Tensor, flags: u64, keeper: K) -> Self {
        #[repr(C)]
        struct Kept<M, K>(M, K);

        unsafe extern "C" fn delete<M, K>(managed: *mut M) {
            // SAFETY: it is the first field of the box below, and is deleted once.
            drop(unsafe { Box::from_raw(managed.cast::<Kept<M, K>>()) });
        }
        let kept = Box::new(Kept(M::new(tensor, flags, Some(delete::<M, K>)), keeper));
        Self(NonNull::from(Box::leak(kept)).cast())
    }

    pub fn get(&self) -> &M {
        // SAFETY: it lasts until its deleter is called.
        unsafe { self.0.as_ref() }
    }

    /// Takes the tensor, if the object is a capsule that still has one of this form.
    pub fn take(capsule: &Bound<PyAny>) -> Option<Self> {
        let (capsule, [name, used]) = (capsule.as_ptr(), M::NAMES.map(CStr::as_ptr));
        // SAFETY: the object is live, the names are static, and by DLPack's rule renaming passes ownership.
        unsafe {
            let is_taken = ffi::PyCapsule_IsValid(capsule, name) != 0 && ffi::PyCapsule_SetName(capsule, used) == 0;
            is_taken.then(|| NonNull::new(ffi::PyCapsule_GetPointer(capsule, used).cast()).map(Self))?
        }
    }

    pub fn into_capsule(self, py: Python) -> PyResult<Bound<PyAny>> {
        unsafe extern "C" fn destroy<M: Managed>(capsule: *mut ffi::PyObject) {
            let name = M::NAMES[0].as_ptr();
            // SAFETY: under its first name, the capsule still owns the tensor.
            unsafe {
                if ffi::PyCapsule_IsValid(capsule, name) != 0 {
                    drop(NonNull::new(ffi::PyCapsule_GetPointer(capsule, name).cast::<M>()).map(Owned));
                }
            }
        }
        // SAFETY: the name is static, and the result is a new reference or null.
        let capsule = unsafe {
            let raw = ffi::PyCapsule_New(self.0.as_ptr().cast(), M::NAMES[0].as_ptr(), Some(destroy::<M>));
            Bound::from_owned_ptr_or_err(py, raw)?
        };
        std::mem::forget(self);
        Ok(capsule)
    }
}
