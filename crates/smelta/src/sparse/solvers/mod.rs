//! Solvers, each written once in array operations.
//!
//! A step is a few *passes* over its vectors. Each pass is evaluated together with the scalars that follow from its
//! sums, so that those are the epilogue of its kernel.

mod basis;
mod bicgstab;
mod cg;
mod descent;
mod eigen;
mod gmres;
mod least_squares;
mod lu;
mod minres;
mod norms;
mod operators;
mod options;
mod progress;
mod system;
mod vectors;

pub use self::bicgstab::bicgstab;
pub use self::cg::cg;
pub use self::eigen::{EigenOptions, Eigenpairs, ShiftMode, SingularTriplets, Which, eigsh, svds};
pub use self::gmres::gmres;
pub use self::least_squares::{Fit, FitOptions, FitStop, lsmr, lsqr};
pub use self::lu::{Lu, spsolve};
pub use self::minres::minres;
pub use self::operators::FnOperator;
pub use self::options::{Solution, SolveOptions, Status};
