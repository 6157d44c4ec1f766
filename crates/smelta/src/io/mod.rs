//! Arrays in NumPy's `.npy` files.
//!
//! ```
//! use smelta::{Array, Device, io};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("x.npy");
//! let device = Device::default();
//! io::save(&path, &Array::from_slice(&[1i32, 2, 3], [3], &device)?)?;
//! assert_eq!(io::load(&path, &device)?.to_vec::<i32>()?, [1, 2, 3]);
//! # Ok::<(), smelta::Error>(())
//! ```

pub(crate) mod destination;
pub(crate) mod npy;

use std::fs::File;
use std::path::Path;

use smelta_core::{Error, Result};
pub(crate) use smelta_files::io_error;

use crate::{Array, Device};

/// Reads a `.npy` file of any version, byte order and axis order onto a device.
///
/// Pickles, `.npz` archives and types that aren't a [`DType`](crate::DType) are refused.
///
/// ```
/// # use smelta::{Array, DType, Device, io};
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("x.npy");
/// io::save(&path, &Array::ones([2, 3], DType::UInt8, &Device::cpu())?)?;
/// let x = io::load(&path, &Device::cpu())?;
/// assert_eq!((x.shape(), x.dtype()), (&[2, 3][..], DType::UInt8));
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Array> {
    let path = path.as_ref();
    let read = || {
        let mut file = File::open(path).map_err(io_error)?;
        let length = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        npy::read(&mut file, length, device)
    };
    read().map_err(|cause| about("load", path.display(), &cause))
}

/// Computes an array and writes it to a `.npy` file in row-major order, just as NumPy would.
///
/// A file is replaced whole or not at all, and keeps its permissions. Symbolic links are followed.
/// Pipes and devices, such as `/dev/stdout`, are written directly.
///
/// ```
/// # use smelta::{Array, Device, io};
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("x.npy");
/// io::save(&path, &Array::from_slice(&[7u8, 8, 9], [3], &Device::cpu())?)?;
/// assert!(std::fs::read(&path).unwrap().ends_with(&[7, 8, 9]));
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn save(path: impl AsRef<Path>, array: &Array) -> Result<()> {
    let path = path.as_ref();
    let write = |elements: &[u8]| destination::write(path, |file| npy::write(file, array, elements)).map_err(io_error);
    array.with_bytes(write).map_err(|cause| about("save", path.display(), &cause))
}

/// Leads an error with the operation and the file.
pub(crate) fn about(operation: &str, file: impl std::fmt::Display, cause: &Error) -> Error {
    Error::new(cause.kind(), format!("{operation}: {file}: {cause}"))
}
