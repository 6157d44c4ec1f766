//! Products of matrices, vectors and tensors.

mod matmul;
mod tensordot;
mod vectors;
