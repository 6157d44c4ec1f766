//! Linear algebra on the last two axes of arrays. Any axes before those are a batch.
//!
//! ```
//! use smelta::{Array, Device, linalg};
//!
//! let device = Device::default();
//! let a = Array::from_slice(&[2.0f32, 1.0, 1.0, 3.0], [2, 2], &device)?;
//! let b = Array::from_slice(&[3.0f32, 4.0], [2], &device)?;
//! assert_eq!(linalg::solve(&a, &b)?.to_vec::<f32>()?, [1.0, 1.0]);
//! # Ok::<(), smelta::Error>(())
//! ```
//!
//! Bools and integers become the default float, and float16 is computed in float32. A matrix that a function
//! can't take is an error of the kind [`LinearAlgebra`](crate::ErrorKind::LinearAlgebra), which names the
//! matrix and the pivot. To find that out, those functions wait for the device.

mod batch;
mod elementary;
pub(crate) mod factor;
mod norm;
mod rank;
mod solve;
mod spectral;

pub use self::elementary::{cross, diagonal, matrix_power, trace};
pub use self::factor::{Form, LogDeterminant, Lu, Qr, cholesky, det, lu, qr, slogdet};
pub use self::norm::{MatrixNorm, matrix_norm, vector_norm};
pub use self::rank::{LeastSquares, lstsq, matrix_rank, pinv};
pub use self::solve::{Triangle, inv, solve, solve_triangular};
pub use self::spectral::{Eigen, Svd, eig, eigh, eigvals, eigvalsh, svd, svdvals};
