//! Sparse matrices, their products, and iterative solvers.

mod build;
mod convert;
mod elementwise;
mod indices;
mod join;
pub(crate) mod market;
mod matrix;
mod merge;
mod operator;
mod preconditioners;
pub(crate) mod product;
mod reduce;
mod row_loops;
mod rows;
mod runs;
mod select;
mod solvers;
mod triangular;
mod triplets;

pub use smelta_files::market::{Field, Symmetry};

pub use self::market::{MarketOptions, MatrixMarket, read_matrix_market, write_matrix_market};
pub use self::matrix::{Compressed, Matrix};
pub use self::operator::Operator;
pub use self::preconditioners::{Preconditioner, amg, block_jacobi, chebyshev, ic0, ilu0, jacobi};
pub use self::solvers::*;
pub use self::triangular::Triangle;
pub use self::triplets::Triplets;
