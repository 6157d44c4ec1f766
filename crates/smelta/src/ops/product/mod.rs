//! Products of matrices, vectors and tensors.

mod kron;
mod matmul;
mod tensordot;
mod vectors;
